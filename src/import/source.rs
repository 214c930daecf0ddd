//! A file of clips, opened but not yet decoded.

use std::any::Any;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use ikbake_formats::Kind;

use super::bodies::{Mapped, find_bare_body};
use super::contents::{ClipKind, Contents, Decode, Entry, ImportOptions, no_motion};
use super::{Character, bvh, mmd, motn};
use crate::clip::Clip;
use crate::files::known;
use crate::names::stem_of;
use crate::profile::{Profile, TakeSettings};
use crate::rig::Rig;
use crate::script::Script;
use crate::{Access, Error, Files, Result, Warning};

/// A file of clips, with the rigs that they play on, in glTF's space. It is cheap to clone.
///
/// ```
/// let bank = ikbake::Source::open("samples/moves.motn")?;
/// assert_eq!(bank.entries()[0].name, bank.find("walk")?.name());
/// # Ok::<(), ikbake::Error>(())
/// ```
#[derive(Clone)]
pub struct Source {
    path: Arc<Path>,
    contents: Arc<Contents>,
    profile: Option<Arc<Profile>>,
    /// By rig, found when first asked for.
    bodies: Arc<[OnceLock<Result<Mapped>>]>,
}

/// What a source can make use of, so that its users need not know its format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Abilities {
    /// Whether its clips act on a character's own joints, whatever they are.
    pub plays_on_any_rig: bool,
    /// Whether its clips may have IK goals.
    pub has_goals: bool,
    /// Whether any of its chains is seeded in closed form.
    pub has_seeds: bool,
    /// Whether it comes with a mesh, so that it could be a character too.
    pub has_mesh: bool,
    /// Whether it heeds [`ImportOptions::reference`].
    pub takes_reference: bool,
    /// Whether it heeds [`ImportOptions::model`] and [`ImportOptions::ik`].
    pub takes_model: bool,
    /// Whether it heeds a profile's `[bvh]` table.
    pub takes_settings: bool,
}

impl Source {
    /// What it can make use of.
    pub fn abilities(&self) -> Abilities {
        let (is_script, chains) = (self.script().is_some(), || self.rigs().iter().flat_map(Rig::chains));
        Abilities {
            plays_on_any_rig: is_script,
            has_goals: is_script || chains().next().is_some(),
            has_seeds: is_script || chains().any(|chain| chain.rules.seed),
            has_mesh: self.character().is_some_and(Character::has_mesh),
            takes_reference: self.character().is_some(),
            takes_model: self.is_mmd(),
            takes_settings: self.take_settings().is_some(),
        }
    }

    /// Opens a file, which is recognised by its content.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &ImportOptions::default())
    }

    /// Like [`Self::open`]. Formats that have no use for an option pass over it.
    pub fn open_with(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        let files = options.files.clone().unwrap_or(Access::OwnFolder.into());
        let path = &known::main_file(&files, path.as_ref(), "a motion", known::MOTIONS)?;
        let (kind, bytes) = known::read_known(&files, path, "a motion")?;
        Self::read(kind, bytes, path, files, options)
    }

    /// Reads a file that is in memory. Clips that have no name take the stem of its `name`.
    pub fn from_bytes(bytes: Vec<u8>, name: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        let (path, files) = (name.as_ref(), options.files.clone().unwrap_or_default());
        let kind = known::recognise(&bytes, path, "a motion")?;
        Self::read(kind, bytes, path, files, &ImportOptions { reread: false, ..options.clone() })
    }

    fn read(kind: Kind, bytes: Vec<u8>, path: &Path, files: Files, options: &ImportOptions) -> Result<Self> {
        let contents = match kind {
            Kind::Bvh => bvh::read(bytes, path, files, options),
            Kind::Glb | Kind::Json | Kind::Fbx => {
                Character::read(kind, bytes, path, files)?.with_eyes_for_gaze()?.into_clips(options)
            }
            Kind::Motn => motn::read(bytes),
            Kind::Vmd | Kind::Vpd => super::vmd::read(kind, &bytes, path, options),
            Kind::Pose => super::script::read(&bytes, path),
            Kind::Rig => Err(no_motion("it is rig text, which holds no motion")),
            Kind::Pmx | Kind::Pmd => Err(no_motion("it is an MMD model, which holds no motion").see(&["model"])),
            _ => Err(no_motion("it holds no motion that ikbake reads")),
        };
        let mut contents = contents.map_err(|error| error.in_file(path))?;
        contents.warnings.iter_mut().for_each(|warning| *warning = warning.clone().in_file(path));
        let bodies = contents.rigs.iter().map(|_| OnceLock::new()).collect();
        Ok(Self {
            path: path.into(),
            contents: contents.into(),
            profile: options.profile.clone().map(Arc::new),
            bodies,
        })
    }

    /// Its decoder, if it is of that format.
    fn decoder<D: Decode>(&self) -> Option<&D> {
        (&*self.contents.decoder as &dyn Any).downcast_ref()
    }

    /// Whether the other is a clone of it.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.contents, &other.contents)
    }

    /// The profile that it was opened with.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_deref()
    }

    /// The body in one of its rigs, or why that has none.
    pub(crate) fn body(&self, rig: usize) -> Result<&Mapped> {
        // No lock may be held meanwhile, so two threads may both find it.
        if self.bodies[rig].get().is_none() {
            _ = self.bodies[rig].set(match self.character() {
                Some(character) => character.find_body(self.profile(), &[]),
                None => find_bare_body(&self.rigs()[rig], self.profile()),
            });
        }
        self.bodies[rig].wait().as_ref().map_err(Clone::clone)
    }

    /// Where it was read from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What to call one of its rigs as a character: the stem of the file or of its model, and the
    /// rig's name if the format has several.
    pub fn character_name(&self, rig: usize) -> String {
        let stem = stem_of(self.character_file());
        if self.contents.names_rigs { format!("{stem}_{}", self.rigs()[rig].name()) } else { stem }
    }

    /// The file of the model or character that its clips play on, or else its own.
    pub fn character_file(&self) -> &Path {
        self.model().map(mmd::MmdModel::path).or(self.character().map(Character::path)).unwrap_or(&self.path)
    }

    /// Gives newly opened FBX sources the character of the first that has a mesh, or else of the first, if it is
    /// theirs too.
    pub fn share_character(mut sources: Vec<&mut Self>) {
        sources.retain(|source| source.character().is_some_and(Character::is_fbx));
        let host = sources.iter().filter_map(|source| source.character()).min_by_key(|it| !it.has_mesh());
        let Some(host) = host.filter(|_| sources.len() > 1).cloned() else { return };
        for source in sources.into_iter().filter(|source| source.path() != host.path()) {
            if let Some(contents) = Arc::get_mut(&mut source.contents)
                && let Some(decoder) = contents.decoder.on_host(&host)
            {
                (contents.decoder, contents.rigs) = (decoder, vec![host.skeleton().clone().showing_own_axes()]);
            }
        }
    }

    /// The name of its format.
    pub fn format(&self) -> &'static str {
        self.contents.format
    }

    /// The rigs that its clips play on. Humanoids have roles on their joints.
    pub fn rigs(&self) -> &[Rig] {
        &self.contents.rigs
    }

    /// The MMD model that its clips play on, if one was given.
    pub fn model(&self) -> Option<&mmd::MmdModel> {
        self.mmd_model().filter(|model| !model.is_standard())
    }

    /// The same, or the standard rig, if it is a VMD or a VPD.
    pub(crate) fn mmd_model(&self) -> Option<&mmd::MmdModel> {
        self.decoder().map(|motion: &mmd::ModelMotion| &motion.model)
    }

    /// Its records, if it is a Shenmue bank.
    pub(crate) fn bank(&self) -> Option<&motn::Bank> {
        self.decoder()
    }

    /// Its clips, in the file's order.
    pub fn entries(&self) -> &[Entry] {
        &self.contents.entries
    }

    /// Whether it is a VMD or a VPD.
    pub(crate) fn is_mmd(&self) -> bool {
        self.mmd_model().is_some()
    }

    /// For a glTF or FBX file, the character whose skeleton is its rig.
    pub fn character(&self) -> Option<&Character> {
        self.contents.decoder.character()
    }

    /// For a BVH take, all that was worked out from its data or given in its profile.
    pub fn take_settings(&self) -> Option<TakeSettings> {
        self.decoder().map(|take: &bvh::BvhTake| take.settings)
    }

    /// For a pose script, its commands, which can play on any rig.
    pub(crate) fn script(&self) -> Option<&Script> {
        self.decoder().map(|it: &super::script::OnFigure| &it.script)
    }

    /// What was odd about the file.
    pub fn warnings(&self) -> &[Warning] {
        &self.contents.warnings
    }

    /// How long one of the file's own clips lasts, if the format tells that cheaply.
    pub(crate) fn seconds(&self, index: usize) -> Option<f64> {
        self.contents.decoder.seconds(index)
    }

    /// Decodes the clip at an index of [`Self::entries`], and returns it with its rig.
    pub fn clip(&self, index: usize) -> Result<(Clip, &Rig)> {
        let rig_index = self.rig_of(index)?;
        let (name, rig) = (&self.entries()[index].name, &self.rigs()[rig_index]);
        let decoded = self.contents.decoder.decode(index, name, rig_index, rig);
        Ok((decoded.map_err(|error| error.in_clip(name).in_file(&self.path))?, rig))
    }

    /// Decodes the first clip with this name, and returns it with its rig.
    pub fn clip_named(&self, name: &str) -> Result<(Clip, &Rig)> {
        self.clip(self.entry_named(name)?)
    }

    /// The index of the rig that an entry plays on, or why it cannot be played.
    pub(crate) fn rig_of(&self, index: usize) -> Result<usize> {
        let entry = self.entries().get(index).ok_or_else(|| Error::new(format!("there is no clip {index}")))?;
        let rig = match &entry.kind {
            ClipKind::Damaged(error) => Err(error.clone()),
            _ => entry.rig().ok_or_else(|| Error::new("it animates an object, in a layout that is not known")),
        };
        rig.map_err(|error| error.in_clip(&entry.name).in_file(&self.path))
    }

    pub(crate) fn entry_named(&self, name: &str) -> Result<usize> {
        let names = || self.entries().iter().map(|entry| entry.name.as_str());
        names().position(|other| other == name).ok_or_else(|| {
            let hint = crate::error::suggestion(name, names());
            Error::new(format!("there is no clip `{name}`{hint}")).in_file(&self.path)
        })
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Source").field("path", &self.path).field("format", &self.format()).finish_non_exhaustive()
    }
}
