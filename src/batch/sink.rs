//! What a job's solved clips are handed to.

use std::ops::Range;
use std::path::Path;

use super::cast::{Bodiless, Target};
use super::ensemble::Guest;
use super::files::{Found, Inputs};
use super::reels::Pick;
use super::set::Set;
use crate::Result;
use crate::clip::Clip;
use crate::export::Puppet;
use crate::import::{Access, Character, Source};
use crate::math::Quat;
use crate::retarget::{Footing, Posed};
use crate::review::MissedPin;
use crate::rig::Rig;
use crate::solve::{Contact, Poses};

/// A character that gets an output.
pub(super) struct Actor<'a> {
    /// Safe as a file name, and unique in the job.
    pub name: String,
    pub form: Form<'a>,
    /// What is around it.
    pub set: &'a Set,
    pub clips: Vec<Pick>,
    /// The clips' names, as file names that are unique for this actor.
    pub clip_files: Vec<String>,
}

impl Actor<'_> {
    /// The name of a file in a format that holds one clip. A take is its own character, and needs its name only once.
    pub fn stem_for_clip(&self, index: usize) -> String {
        let clip = &self.clip_files[index];
        let is_take = *clip == self.name || (self.clips.len() == 1 && matches!(self.form, Form::Own { .. }));
        if is_take { self.name.clone() } else { format!("{}@{clip}", self.name) }
    }

    /// The same actor with only the clips of some reels, if it has any.
    pub fn with_clips_of(&self, reels: &Range<usize>) -> Option<Self> {
        let kept = self.clips.iter().zip(&self.clip_files).filter(|(clip, _)| reels.contains(&clip.reel));
        let (clips, clip_files): (Vec<_>, _) = kept.map(|(&clip, file)| (clip, file.clone())).unzip();
        (!clips.is_empty()).then(|| Self { name: self.name.clone(), clips, clip_files, ..*self })
    }
}

#[derive(Clone, Copy)]
pub(super) enum Form<'a> {
    /// One of a source's own rigs.
    Own {
        source: &'a Source,
        rig: usize,
    },
    Character(&'a Target),
    Bodiless(&'a Bodiless),
}

impl Form<'_> {
    /// The character whose file its animations go into. A source with no mesh gets a mannequin instead.
    pub fn character(&self) -> Option<&Character> {
        match self {
            Self::Own { source, .. } => source.character().filter(|character| character.has_mesh()),
            Self::Character(target) => Some(&target.character),
            Self::Bodiless(bodiless) => Some(&bodiless.character),
        }
    }

    /// From the space that clips are retargeted in to its file's.
    pub fn axes(&self) -> Quat {
        if let Self::Character(target) = self { target.body.axes() } else { Quat::identity() }
    }

    /// The file that it comes from.
    pub fn path(&self) -> &Path {
        match self {
            Self::Own { source, .. } => source.path(),
            Self::Character(target) => target.character.path(),
            Self::Bodiless(bodiless) => bodiless.character.path(),
        }
    }
}

/// One clip, solved on one actor.
pub(super) struct Solved<'a> {
    /// Its place among the actor's clips.
    pub index: usize,
    pub source: &'a Source,
    pub clip: &'a Clip,
    pub rig: &'a Rig,
    pub puppet: &'a Puppet,
    pub poses: &'a Poses,
    pub contacts: &'a [Contact],
    pub footing: Option<Footing>,
    /// The same poses as a humanoid's, if the actor is one.
    pub body: Option<Posed<'a>>,
    /// The partners, and the props that move.
    pub guests: &'a [Guest<'a>],
    pub pins_missed: &'a [MissedPin],
    /// From the space of its poses to its file's.
    pub to_file: Quat,
}

impl<'a> Solved<'a> {
    /// Poses in their file's own space, with nothing more known of them.
    pub fn plain(
        index: usize,
        source: &'a Source,
        clip: &'a Clip,
        rig: &'a Rig,
        puppet: &'a Puppet,
        poses: &'a Poses,
    ) -> Self {
        let (contacts, footing, body, guests, pins_missed, to_file) = Default::default();
        Self { index, source, clip, rig, puppet, poses, contacts, footing, body, guests, pins_missed, to_file }
    }
}

/// What becomes of solved clips.
pub(super) trait Sink: Sync {
    type Item: Send;
    type Done: Send;

    /// Where results go. It is not searched for inputs.
    fn output(&self) -> Option<&Path> {
        None
    }

    /// Whether a file in a folder of inputs is its own output from an earlier run on these characters.
    fn wrote_earlier(&self, _file: &Path, _characters: &[Found]) -> bool {
        false
    }

    /// How many of the job's clips it wants, if not all.
    fn most_clips(&self) -> Option<usize> {
        None
    }

    /// Whether it has no use for other clips than whole ones of humanoids, even on their own rigs.
    fn needs_humanoids(&self) -> bool {
        false
    }

    /// Opens one of the job's characters.
    fn open_character(&self, path: &Path, access: Access) -> Result<Character> {
        Character::open(path, access)
    }

    /// Whether it must be told of all actors before it takes any clip.
    fn needs_whole_cast(&self) -> bool {
        false
    }

    /// Whether each clip goes to a file of its own, so that an actor may be finished a few clips at a time.
    fn writes_each_clip(&self) -> bool {
        false
    }

    /// Sees some actors' number before any of their clips are solved.
    fn expect(&self, _actors: usize) -> Result<()> {
        Ok(())
    }

    fn take(&self, actor: &Actor, solved: &Solved) -> Result<Self::Item>;

    /// Gets an actor's clips in order. They are not `whole` if any that it should have failed.
    fn finish(&self, actor: &Actor, items: Vec<Self::Item>, whole: bool, inputs: &Inputs) -> Result<Self::Done>;
}
