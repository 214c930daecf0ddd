//! What to solve: the options that `bake`, `preview` and `snapshot` share.

use std::path::{Path, PathBuf};

use super::clip_rule::{ClipRule, Settings};
use super::sequence::Sequence;
use super::workspace::Workspace;
use crate::edit::Edit;
use crate::follow::ChainSpec;
use crate::import::IkMode;
use crate::names::Selection;
use crate::retarget::{Hands, Travel};
use crate::solve::SolveOptions;
use crate::toml_file::TomlFile;
use crate::wheel::WheelSpec;
use crate::{
    Access, Cancel, Character, ClipOptions, Error, Files, Partner, PinRule, Profile, Prop, Result, TargetOptions,
};

/// Clips, the characters to put them on, and how.
#[derive(Debug, Clone, PartialEq, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Job {
    /// Files of clips, or folders to search for them.
    #[serde(rename = "sources")]
    pub clips: Vec<PathBuf>,
    /// Patterns with `*` and `?`, in any letter case, that pick clips by name, or ids. With none, all are taken.
    #[serde(rename = "clips")]
    pub select: Vec<String>,
    /// Characters, or folders to search for them. With none, each source rig is its own character.
    pub onto: Vec<PathBuf>,
    /// The PMX or PMD model that MMD motions play on. With none, they play on a built-in standard rig.
    pub model: Option<PathBuf>,
    /// Whether the IK chains of MMD motions are solved.
    pub ik: IkMode,
    /// Profiles. Each applies to the file that it names.
    pub profiles: Vec<PathBuf>,
    /// A character whose rest pose stands in for that of each glTF file of clips.
    pub reference: Option<PathBuf>,
    /// Frames a second, in place of each clip's own.
    #[serde(rename = "fps")]
    pub frame_rate: Option<f32>,
    /// How source clips are solved.
    #[serde(rename = "solver")]
    pub solve: SolveOptions,
    /// Where travel goes, on characters.
    pub travel: Travel,
    /// Whether left and right are swapped, on characters.
    pub mirror: bool,
    /// What fingers do.
    pub hands: Hands,
    /// Whether only rotations and travel are carried to characters, with no planted feet or touching hands.
    pub no_cleanup: bool,
    /// Pose commands that are added to every frame, such as `ulArm s 10, urArm s 10`.
    pub offsets: Vec<String>,
    /// Joints that follow the body, on each character that has them.
    pub follow: Vec<ChainSpec>,
    /// Whether a VRM's spring bones are simulated.
    pub springs: bool,
    /// Whether an MMD model's rigid bodies are left as they are keyed.
    pub no_physics: bool,
    /// Whether follow chains start at rest even in a clip that loops.
    pub no_loop: bool,
    /// Joints that are wheels, on each character that has them.
    #[serde(rename = "wheel")]
    pub wheels: Vec<WheelSpec>,
    /// What is done to each picked clip.
    pub edit: Edit,
    /// Settings for single clips, and new clips that are cut from others. Later rules win.
    #[serde(rename = "clip")]
    pub clip_rules: Vec<ClipRule>,
    /// Whether the picked clips are laid into one that plays them all at once, such as a body, a face and a camera.
    pub merge: bool,
    /// Whether the picked clips are joined into one, in the order of the patterns.
    pub join: bool,
    /// The seconds that a cross-fade lasts. The default is 0.25.
    pub fade: Option<f32>,
    /// More clips, each joined from parts. With these and no patterns, no other clip is taken.
    #[serde(rename = "sequence")]
    pub sequences: Vec<Sequence>,
    /// A glTF mesh to walk on, in the output's coordinates.
    pub ground: Option<PathBuf>,
    /// Models that are written into each output.
    #[serde(rename = "prop")]
    pub props: Vec<Prop>,
    /// Other characters that are written into each output.
    #[serde(rename = "partner")]
    pub partners: Vec<Partner>,
    /// What hands, feet and gazes are held on.
    #[serde(rename = "pin")]
    pub pins: Vec<PinRule>,
    /// Files in memory, which its paths may name.
    #[serde(skip)]
    pub workspace: Workspace,
    /// Which files a model may refer to. Only the user can widen it, not a job file.
    #[serde(skip)]
    pub access: Access,
    /// Whether files that ikbake did not write may be replaced. Only the user can allow it, not a job file.
    #[serde(skip)]
    pub force: bool,
    /// The number of threads. With none, there is one for each core. Results never depend on it.
    #[serde(skip)]
    pub threads: Option<std::num::NonZeroUsize>,
    /// Stops the job. Outputs that are finished by then stay, and no other is touched.
    #[serde(skip)]
    pub cancel: Cancel,
}

impl Job {
    /// All the clips of these files or folders, on their own rigs.
    pub fn new(clips: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { clips: clips.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Adds a pattern that picks clips.
    pub fn clip(mut self, pattern: impl Into<String>) -> Self {
        self.select.push(pattern.into());
        self
    }

    /// Adds a character, or a folder of them.
    pub fn onto(mut self, character: impl Into<PathBuf>) -> Self {
        self.onto.push(character.into());
        self
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.clips.is_empty() {
            return Err(Error::usage("no clips were given"));
        }
        self.clip_options().check()?;
        if self.ground.is_some() && (self.no_cleanup || self.any_clip(|clip| clip.options.travel == Travel::InPlace)) {
            return Err(Error::usage(
                "--ground plants feet where they walk, so it cannot go with --no-cleanup or --travel in-place",
            ));
        }
        if self.merge && self.join {
            return Err(Error::usage("--merge plays clips at once and --join in turn, so they cannot go together"));
        }
        self.check_lists()?;
        self.target_options().check()
    }

    /// Refuses lists whose cost, for every clip, is far more than their length.
    fn check_lists(&self) -> Result<()> {
        let lists = [
            ("partners", self.partners.len(), 64),
            ("props", self.props.len(), 256),
            ("[[clip]] tables", self.clip_rules.len(), 1000),
            ("pins", self.pins.len(), 1000),
            ("follow chains", self.follow.len(), 1000),
            ("wheels", self.wheels.len(), 1000),
            ("parts of sequences", self.sequences.iter().map(|sequence| sequence.parts.len()).sum(), 10_000),
        ];
        match lists.into_iter().find(|(_, count, most)| count > most) {
            Some((what, count, most)) => {
                Err(Error::usage(format!("the job has {count} {what}, and may have {most}; split it into several")))
            }
            None => Ok(()),
        }
    }

    pub(super) fn clip_options(&self) -> ClipOptions {
        let Self { solve: solver, frame_rate, travel, mirror, hands, no_cleanup, no_loop, .. } = *self;
        ClipOptions {
            window: None,
            solver,
            frame_rate,
            travel,
            mirror,
            hands,
            no_cleanup,
            no_loop,
            always_retarget: self.retargets_always(),
        }
    }

    /// The options that all its targets share, apart from the scene.
    pub(super) fn target_options(&self) -> TargetOptions {
        let Self { offsets, follow, springs, no_physics, wheels, .. } = self.clone();
        TargetOptions {
            root_motion: self.any_clip(|clip| clip.options.travel.is_on_root()),
            offsets,
            follow,
            springs,
            no_physics,
            wheels,
            ..Default::default()
        }
    }

    /// The settings of the clip with this `name`, which the rule at an index may have made.
    pub(super) fn settings_of(&self, name: &str, made_by: Option<usize>) -> Settings {
        let mut settings = Settings { options: self.clip_options(), edit: self.edit.clone() };
        for (index, rule) in self.clip_rules.iter().enumerate() {
            if made_by == Some(index) || rule.names(name) {
                rule.apply(&mut settings);
            }
        }
        settings
    }

    /// Whether any clip's settings may pass a `test`.
    pub(super) fn any_clip(&self, test: impl Fn(&Settings) -> bool) -> bool {
        let (travel, mirror, hands) = (self.travel, self.mirror, self.hands);
        let common =
            Settings { options: ClipOptions { travel, mirror, hands, ..Default::default() }, edit: self.edit.clone() };
        let under = |rule: &ClipRule| {
            let mut settings = common.clone();
            rule.apply(&mut settings);
            settings
        };
        test(&common) || self.clip_rules.iter().any(|rule| test(&under(rule)))
    }

    /// Whether a rule asks for a source's clip by its very name.
    pub(super) fn has_rule_for(&self, clip: &str) -> bool {
        self.clip_rules.iter().any(|rule| rule.from.is_none() && rule.name.eq_ignore_ascii_case(clip))
    }

    /// Whether it only picks clips, and changes nothing about them.
    pub(super) fn is_plain(&self) -> bool {
        let Self { clips, select, workspace, access, force, threads, cancel, .. } = self.clone();
        *self == Self { clips, select, workspace, access, force, threads, cancel, ..Self::default() }
    }

    /// Whether it has a ground, props, partners or pins.
    pub(super) fn has_scene(&self) -> bool {
        self.ground.is_some() || !(self.props.is_empty() && self.partners.is_empty() && self.pins.is_empty())
    }

    /// Whether it asks for what only retargeting does, so that a source's own rig has to be a target too.
    pub(super) fn retargets_always(&self) -> bool {
        self.has_scene()
            || self.any_clip(|clip| clip.options.moves_body() || clip.edit.make_loop)
            || self.join
            || self.sequences.iter().any(|sequence| sequence.parts.len() > 1)
    }

    pub(super) fn has_edits(&self) -> bool {
        self.join
            || self.merge
            || self.any_clip(|clip| clip.edit != Edit::default())
            || self.cuts_clips()
            || !self.sequences.is_empty()
    }

    fn cuts_clips(&self) -> bool {
        self.clip_rules.iter().any(|rule| rule.from.is_some())
    }

    /// Whether it may use clips that its patterns do not pick.
    pub(super) fn names_clips(&self) -> bool {
        self.any_clip(|clip| clip.edit.overlay.is_some())
            || self.cuts_clips()
            || !self.sequences.is_empty()
            || !self.partners.is_empty()
    }

    /// Every file and folder that it reads.
    pub(super) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let lists = [&mut self.clips, &mut self.onto, &mut self.profiles].into_iter().flatten();
        let singles = [&mut self.model, &mut self.reference, &mut self.ground].into_iter().flatten();
        lists
            .chain(singles)
            .chain(self.props.iter_mut().map(|prop| &mut prop.file))
            .chain(self.partners.iter_mut().map(|partner| &mut partner.file))
    }

    /// Where a path leads: into memory, or else to the disk.
    pub(super) fn files_at(&self, path: &Path) -> Files {
        self.workspace.at(path).unwrap_or(self.access.into())
    }

    pub(super) fn character(&self, path: &Path) -> Result<Character> {
        self.workspace.open(path, &(), || Character::open_in(self.files_at(path), path))
    }

    pub(super) fn toml(&self, path: &Path) -> Result<TomlFile> {
        let Some(files) = self.workspace.at(path) else { return TomlFile::read(path) };
        TomlFile::new(files.read(path).map_err(|cause| Error::io("read", path, cause))?, path)
    }

    pub(super) fn profile(&self, path: &Path) -> Result<Profile> {
        Profile::parse(self.toml(path)?)
    }

    pub(super) fn selection(&self) -> Selection<'_> {
        Selection::new(&self.select)
    }

    /// Runs `work` on this job's threads.
    pub(super) fn on_threads<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        crate::parallel::install(self.threads, work)
    }
}
