//! The `bake` job: clips in, glTF files out.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::bank::Bank;
use super::cast::{Bodiless, Target};
use super::files::{self, Inputs};
use super::job::{Job, Progress};
use super::report::Notes;
use super::run::run;
use super::sink::{Actor, Form, Sink, Solved};
use super::vrma::VrmAnimations;
use crate::export::{Animation, Container, Family, Stage, Tolerance};
use crate::review::Quality;
use crate::{Error, Result, Warning};

/// An output with one of these extensions is meant as a file, and a folder of that name would be a surprise.
const NOT_WRITTEN: [&str; 8] = ["fbx", "bvh", "dae", "blend", "vmd", "pmx", "png", "gif"];

/// Where and how baked clips are written.
#[derive(Debug, Clone, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct BakeOptions {
    /// A `.glb`, `.gltf` or `.vrm` file for one character, or a folder for any number.
    /// A `.vrma` file takes one clip as VRM Animation, and a `.motn` file takes all as a Shenmue bank.
    pub output: PathBuf,
    /// How far dropping needless keys may move a joint.
    pub tolerance: Tolerance,
    /// Whether the files in a folder are `.gltf`, not `.glb`.
    #[serde(rename = "gltf")]
    pub text: bool,
    /// Whether each clip gets a file of its own, `CHARACTER@CLIP.glb`.
    pub split: bool,
    /// Whether files hold only the skeleton and the new animations.
    pub no_mesh: bool,
    /// Whether a folder gets a `.vrma` file for each clip.
    pub vrma: bool,
    /// The name or number of the rig family that a bank is made for, if not Ryo's.
    pub family: Option<String>,
    /// How far fitting a bank's keys may move a joint.
    pub bank_tolerance: Tolerance,
}

impl Default for BakeOptions {
    fn default() -> Self {
        Self::to("out")
    }
}

impl BakeOptions {
    /// The defaults, with this output.
    pub fn to(output: impl Into<PathBuf>) -> Self {
        Self {
            output: output.into(),
            tolerance: Tolerance::default(),
            text: false,
            split: false,
            no_mesh: false,
            vrma: false,
            family: None,
            bank_tolerance: Family::USUAL_TOLERANCE,
        }
    }

    /// The extension of the output, if it names one file.
    pub(super) fn named_file(&self) -> Option<&'static str> {
        self.has_extension_among(["glb", "gltf", "vrm", "vrma", "motn"])
    }

    fn has_extension_among<const N: usize>(&self, known: [&'static str; N]) -> Option<&'static str> {
        let is_folder = self.output.to_string_lossy().ends_with(std::path::is_separator);
        let extension = self.output.extension().filter(|_| !is_folder)?;
        known.into_iter().find(|known| extension.eq_ignore_ascii_case(known))
    }

    /// The output itself if it names a file, or else the file called `stem` in it. That is never an input.
    pub(super) fn path_for(&self, stem: &str, extension: &str, partial: bool, inputs: &Inputs) -> Result<PathBuf> {
        let mut path = if self.named_file().is_some() {
            self.output.clone()
        } else {
            self.output.join(format!("{stem}.{extension}"))
        };
        inputs.refuse(&path)?;
        if partial {
            path.set_extension(format!("partial.{extension}"));
            inputs.refuse(&path)?;
        }
        Ok(path)
    }

    fn check(&self) -> Result<()> {
        let (named, is_tolerable) = (self.named_file(), |tolerance: Tolerance| (0.0..=1.0).contains(&tolerance.0));
        let fault = if !is_tolerable(self.tolerance) || !is_tolerable(self.bank_tolerance) {
            "--tolerance must be from 0 to 1000 mm"
        } else if self.has_extension_among(NOT_WRITTEN).is_some() && !self.output.is_dir() {
            "-o names a format that `bake` does not write; use .glb, .gltf, .vrm, .vrma or .motn, or end a folder with /"
        } else if named.is_some_and(|extension| self.split || (self.text && extension != "gltf")) {
            "--split and --gltf need -o to be a folder"
        } else if self.vrma && (self.text || named.is_some_and(|extension| extension != "vrma")) {
            "--vrma needs -o to be a folder, and cannot go with --gltf"
        } else if self.family.is_some() && named != Some("motn") {
            "--family needs -o to be a .motn file"
        } else {
            return Ok(());
        };
        Err(Error::usage(fault))
    }
}

/// What a bake did.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BakeReport {
    /// The files written.
    pub outputs: Vec<BakedFile>,
    /// Failures, warnings and what was left out.
    #[serde(flatten)]
    pub notes: Notes,
}

/// One file that was written.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BakedFile {
    /// Where it is.
    #[serde(serialize_with = "crate::error::path_as_text")]
    pub path: PathBuf,
    /// The character in it.
    pub character: String,
    /// Its size.
    pub bytes: usize,
    /// Whether some clips failed, so that this is `NAME.partial.glb` and `NAME.glb` was left alone.
    pub partial: bool,
    /// Whether it is a `.vrm` avatar, whose own animations VRM players pass over.
    pub avatar: bool,
    /// The clips baked into it.
    pub clips: Vec<BakedClip>,
}

/// One animation of a file.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BakedClip {
    /// Its name in the file.
    pub name: String,
    /// How well it came out.
    #[serde(flatten)]
    pub quality: Quality,
}

/// Solves a job's clips on its characters, and writes them in the format that the output asks for.
///
/// An `Err` means that the call itself is wrong, or that a profile is. Anything else that fails is
/// listed in the report's notes, and the rest is still written.
pub fn bake(job: &Job, options: &BakeOptions, progress: Progress) -> Result<BakeReport> {
    options.check()?;
    let (written, mut notes, _) = match options.named_file() {
        Some("motn") => Bank::new(job, options).and_then(|(bank, job)| run(&job, &bank, progress)),
        named if options.vrma || named == Some("vrma") => run(job, &VrmAnimations(options), progress),
        _ => run(job, options, progress),
    }?;
    let (outputs, warnings): (Vec<Vec<_>>, Vec<_>) = written.into_iter().unzip();
    notes.warnings.extend(warnings.into_iter().flatten());
    for (file, clip) in
        outputs.iter().flatten().flat_map(|file: &BakedFile| file.clips.iter().map(move |clip| (file, clip)))
    {
        notes.warnings.extend(
            clip.quality
                .pins_missed
                .iter()
                .map(|pin| Error::new(pin.to_string()).in_clip(&clip.name).in_file(&file.path)),
        );
    }
    Ok(BakeReport { outputs: outputs.into_iter().flatten().collect(), notes })
}

impl Form<'_> {
    /// The document that its animations go into.
    pub(super) fn stage(&self, no_mesh: bool) -> Result<Stage> {
        if let (Self::Own { .. }, Some(character)) = (self, self.character()) {
            return if no_mesh { Stage::skeleton(character) } else { Stage::character(character).map(Stage::cleared) };
        }
        match self {
            Self::Own { source, rig } if no_mesh => Ok(Stage::bare(&source.rigs()[*rig])),
            Self::Own { source, rig } => Stage::for_source(source, *rig),
            Self::Character(Target { character, .. }) | Self::Bodiless(Bodiless { character, .. }) => {
                if no_mesh {
                    Stage::skeleton(character)
                } else {
                    Stage::character(character)
                }
            }
        }
    }
}

impl Actor<'_> {
    /// The document that its animations go into, with its partners and props. The ground is in it only to be `seen`.
    pub(super) fn stage(&self, no_mesh: bool, seen: bool) -> Result<Stage> {
        match self.form {
            Form::Character(_) if no_mesh && self.set.has_guests() => {
                Err(Error::usage("--no-mesh cannot go with props or partners"))
            }
            Form::Character(target) => self.set.furnish(self.form.stage(no_mesh)?, target, seen),
            Form::Own { .. } | Form::Bodiless(_) => self.form.stage(no_mesh),
        }
    }
}

impl Solved<'_> {
    pub(super) fn animate(&self, tolerance: Tolerance) -> Result<Animation> {
        let source = files::name_of(self.source.path());
        let mut animation = self.puppet.animate(self.clip, self.poses, self.contacts, &source, tolerance)?;
        for guest in self.guests {
            animation.absorb(
                guest.puppet.animate(self.clip, &guest.poses, &guest.contacts, &source, tolerance)?,
                guest.first_node,
            );
        }
        Ok(animation)
    }
}

/// What became of one actor's clips.
pub(super) type Written = (Vec<BakedFile>, Vec<Warning>);

pub(super) struct Keyed {
    index: usize,
    animation: Animation,
    quality: Quality,
}

impl Sink for BakeOptions {
    type Item = Keyed;
    type Done = Written;

    fn output(&self) -> Option<&Path> {
        Some(&self.output)
    }

    fn needs_whole_cast(&self) -> bool {
        self.named_file().is_some()
    }

    fn expect(&self, actors: usize) -> Result<()> {
        if actors > 1 && self.named_file().is_some() {
            let message = format!(
                "it names one file, and this job has {actors} characters; give -o a folder, or narrow the job with --clip or --onto"
            );
            return Err(Error::usage(message).in_file(&self.output));
        }
        Ok(())
    }

    fn take(&self, _: &Actor, solved: &Solved) -> Result<Keyed> {
        let mut quality = Quality::measure(solved.rig, solved.poses, solved.footing);
        quality.pins_missed = solved.pins_missed.to_vec();
        Ok(Keyed { index: solved.index, animation: solved.animate(self.tolerance)?, quality })
    }

    fn finish(&self, actor: &Actor, clips: Vec<Keyed>, whole: bool, inputs: &Inputs) -> Result<Self::Done> {
        let stage = actor.stage(self.no_mesh, false)?;
        let is_vrm = actor.form.character().is_some_and(|character| character.is_vrm() && !self.no_mesh);
        let extension = self.named_file().unwrap_or(if self.text {
            "gltf"
        } else if is_vrm {
            "vrm"
        } else {
            "glb"
        });
        if extension == "vrm" && !is_vrm {
            return Err(
                Error::usage("only a VRM avatar with its mesh can be written as .vrm; use .glb").in_file(&self.output)
            );
        }
        let container = if extension == "gltf" { Container::Text } else { Container::Binary };

        let write = |stem: &str, clips: Vec<Keyed>, partial: bool| {
            let path = self.path_for(stem, extension, partial, inputs)?;
            let wanted: Vec<_> = clips.iter().map(|clip| clip.animation.name().to_owned()).collect();
            let (animations, qualities): (Vec<_>, Vec<_>) =
                clips.into_iter().map(|clip| (clip.animation, clip.quality)).unzip();
            let file = stage.finish(animations, container, files::folder_for(&path)?)?;
            files::replace(&path, |out| file.write_to(out))?;
            let renamed = wanted.iter().zip(file.names()).filter(|(wanted, name)| wanted != name);
            let warnings: Vec<_> = renamed
                .map(|(wanted, name)| {
                    Error::new(format!("the name is taken, so it is called `{name}`")).in_clip(wanted).in_file(&path)
                })
                .collect();
            let clips = file
                .names()
                .iter()
                .zip(qualities)
                .map(|(name, quality)| BakedClip { name: name.clone(), quality })
                .collect();
            Ok((
                BakedFile {
                    path,
                    character: actor.name.clone(),
                    bytes: file.size(),
                    partial,
                    avatar: extension == "vrm",
                    clips,
                },
                warnings,
            ))
        };
        let written: Vec<_> = if self.split {
            clips
                .into_par_iter()
                .map(|clip| write(&format!("{}@{}", actor.name, actor.clip_files[clip.index]), vec![clip], false))
                .collect::<Result<_>>()?
        } else {
            vec![write(&actor.name, clips, !whole)?]
        };
        let (files, warnings): (Vec<_>, Vec<_>) = written.into_iter().unzip();
        Ok((files, stage.warnings().iter().cloned().chain(warnings.into_iter().flatten()).collect()))
    }
}
