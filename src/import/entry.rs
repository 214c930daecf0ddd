//! A source's list of clips.

use crate::Error;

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
