//! What every importer takes and gives.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use super::{Character, IkMode, MmdModel};
use crate::clip::Clip;
use crate::names::stem_of;
use crate::profile::Profile;
use crate::rig::Rig;
use crate::{Error, Files, Result, Warning};

/// What some formats need beside the file.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// Corrections to its bone map, and to how a BVH take is read.
    pub profile: Option<Profile>,
    /// A character whose rest pose stands in for that of a glTF file with the same joint names.
    pub reference: Option<Arc<Character>>,
    /// Where a path leads, and what a glTF or FBX file may refer to. By default that is the disk, or for bytes nothing.
    pub files: Option<Files>,
    /// The model that MMD motions and poses play on, in place of the built-in standard rig.
    pub model: Option<MmdModel>,
    /// Whether the IK chains of an MMD model are solved.
    pub ik: IkMode,
    /// Whether a VMD's camera is read, so that a file with nothing else is a clip, to be [merged](crate::SourceClip::merge).
    pub with_camera: bool,
    /// Whether a BVH take that is opened by its path is read again when decoded, to save memory.
    pub reread: bool,
}

/// What an importer makes of a file. Clips are decoded one by one, so a damaged one costs only itself.
pub(super) struct Contents {
    pub format: &'static str,
    pub rigs: Vec<Rig>,
    /// Whether the format has several rigs, so that outputs need their names.
    pub names_rigs: bool,
    pub entries: Vec<Entry>,
    pub warnings: Vec<Warning>,
    pub decoder: Box<dyn Decode>,
}

impl Contents {
    /// Of a format that holds one clip, which is named after its file.
    pub fn of_one_clip(format: &'static str, path: &Path, rig: Rig, decoder: impl Decode) -> Self {
        let entries = vec![Entry { name: stem_of(path), id: None, kind: ClipKind::Motion { rig: 0 } }];
        Self { format, rigs: vec![rig], names_rigs: false, entries, warnings: Vec::new(), decoder: Box::new(decoder) }
    }
}

/// The part of an importer that turns an entry into a clip.
pub(super) trait Decode: Any + Send + Sync {
    /// Decodes entry `index`, which is called `name` and plays on rig `rig_index`.
    fn decode(&self, index: usize, name: &str, rig_index: usize, rig: &Rig) -> Result<Clip>;

    /// How long an entry lasts, without decoding it. Only formats that hold many clips need say.
    fn seconds(&self, _index: usize) -> Option<f64> {
        None
    }

    /// The character that it comes in.
    fn character(&self) -> Option<&Character> {
        None
    }

    /// A decoder of the same clips for the joints of `host`, if that is the same character.
    fn on_host(&self, _host: &Character) -> Option<Box<dyn Decode>> {
        None
    }
}

/// One clip in a source's list.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// Its name, or the file's stem if it has none.
    pub name: String,
    /// The number that its game knows it by.
    pub id: Option<usize>,
    /// What it is.
    pub kind: ClipKind,
}

/// What a clip is. `rig` is an index into [`Source::rigs`](crate::Source::rigs).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are described above")]
pub enum ClipKind {
    /// Motion for a whole body.
    Motion { rig: usize },
    /// Motion for an arm or the upper body, meant to be laid over another clip.
    Overlay { rig: usize },
    /// A stand-in for an unused slot.
    Placeholder { rig: usize },
    /// An object's animation of this many `frames`, which cannot be read.
    Object { frames: usize },
    /// Something too damaged to tell.
    Damaged(Error),
}

impl Entry {
    /// The rig that it plays on, as an index into [`Source::rigs`](crate::Source::rigs).
    pub fn rig(&self) -> Option<usize> {
        match self.kind {
            ClipKind::Motion { rig } | ClipKind::Overlay { rig } | ClipKind::Placeholder { rig } => Some(rig),
            ClipKind::Object { .. } | ClipKind::Damaged(_) => None,
        }
    }
}

/// The error for a character that was given as a source.
pub(super) fn no_motion(why: &str) -> Error {
    Error::unrelated(format!("{why}; to put clips on it, give it as a character")).see(&["onto"])
}
