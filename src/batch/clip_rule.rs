//! A job file's `[[clip]]` tables: settings for some clips, and clips that are cut from others.

use std::path::Path;

use serde::Deserialize;

use crate::clip::{Mark, Span};
use crate::edit::Edit;
use crate::names::{Selection, name_of};
use crate::retarget::{Hands, Travel};
use crate::{ClipOptions, SourceClip};

/// Settings for the clips that have a name. What it leaves out stays as the job, or an earlier rule, has it.
#[derive(Debug, Clone, PartialEq, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct ClipRule {
    /// The name of the clips, with `*` and `?` as wildcards. With [`Self::from`], it is the name of a new clip, in which
    /// `*` stands for the name of the one that it is made from.
    pub name: String,
    /// The clips to make new ones from: a name, which may have wildcards, or `FILE:CLIP`.
    pub from: Option<String>,
    /// The part to keep.
    pub trim: Option<Span>,
    /// How many times as fast it plays.
    pub speed: Option<f32>,
    /// Whether it becomes a loop.
    pub make_loop: Option<bool>,
    /// How many times it plays.
    pub repeat: Option<usize>,
    /// The name of a clip whose arms or upper body replace its own.
    pub overlay: Option<String>,
    /// Where its travel goes.
    pub travel: Option<Travel>,
    /// Whether left and right are swapped.
    pub mirror: Option<bool>,
    /// What its fingers do.
    pub hands: Option<Hands>,
}

/// All that is done to one clip.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Settings {
    pub options: ClipOptions,
    pub edit: Edit,
}

impl ClipRule {
    pub(super) fn names(&self, clip: &str) -> bool {
        self.from.is_none() && (self.name == clip || Selection::new(std::slice::from_ref(&self.name)).picks(clip))
    }

    pub(super) fn apply(&self, Settings { options, edit }: &mut Settings) {
        options.travel = self.travel.unwrap_or(options.travel);
        options.mirror = self.mirror.unwrap_or(options.mirror);
        options.hands = self.hands.unwrap_or(options.hands);
        edit.trim = self.trim.or(edit.trim);
        edit.speed = self.speed.or(edit.speed);
        edit.make_loop = self.make_loop.unwrap_or(edit.make_loop);
        edit.repeat = self.repeat.or(edit.repeat);
        edit.overlay = self.overlay.clone().or(edit.overlay.take());
    }
}

impl Settings {
    /// Gives a `clip` these settings, apart from the edit. Its job may have a `ground`.
    pub fn give_to(&self, ground: Option<&Path>, clip: &mut SourceClip) {
        clip.options = ClipOptions { always_retarget: clip.options.always_retarget, ..self.options };
        // Only clips that are to be written have their folder's code.
        if clip.origin.folder.is_some() {
            clip.origin.variant = self.variant(ground);
        }
    }

    /// The options that make another clip of a source's, as opposed to baking the same one better.
    /// Outputs store these words, so they must not change.
    fn variant(&self, ground: Option<&Path>) -> Vec<String> {
        let Self { options, edit } = self;
        let travel = match options.travel {
            Travel::Hips => None,
            Travel::Root => Some("root"),
            Travel::InPlace => Some("in-place"),
            Travel::FromFeet => Some("from-feet"),
            Travel::RootFromFeet => Some("root-from-feet"),
        };
        let mark = |mark| match mark {
            Mark::Frame(frame) => format!("{frame}"),
            Mark::Share(share) => format!("{}%", share * 100.0),
        };
        let words = [
            options.mirror.then(|| "mirror".to_owned()),
            travel.map(|travel| format!("travel {travel}")),
            edit.trim.map(|span| format!("trim {}..{}", mark(span.from), mark(span.to))),
            edit.speed.map(|speed| format!("speed {speed}")),
            edit.make_loop.then(|| "loop".to_owned()),
            edit.repeat.map(|times| format!("repeat {times}")),
            edit.overlay.as_ref().map(|clip| format!("overlay {clip}")),
            ground.map(|mesh| format!("ground {}", name_of(mesh))),
        ];
        words.into_iter().flatten().collect()
    }
}
