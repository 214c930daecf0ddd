//! Clips that a job joins from parts.

use serde::Deserialize;

use crate::clip::Span;
use crate::edit::Edit;

/// Clips joined into one.
#[derive(Debug, Clone, PartialEq, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Sequence {
    /// The new clip's name.
    pub name: String,
    /// The clips, in order. The first gives the rig and the frame rate.
    pub parts: Vec<SequencePart>,
    /// The seconds that each cross-fade lasts, in place of the job's.
    pub fade: Option<f32>,
}

/// One clip of a [`Sequence`].
#[derive(Debug, Clone, PartialEq, Default, Deserialize)]
#[serde(from = "PartFields")]
#[non_exhaustive]
pub struct SequencePart {
    /// The name of a clip of the job's sources, or `FILE:CLIP` where several have that name.
    pub clip: String,
    /// What is done to it.
    pub edit: Edit,
}

/// A job file has these side by side.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct PartFields {
    clip: String,
    trim: Option<Span>,
    speed: Option<f32>,
    #[serde(default)]
    make_loop: bool,
    repeat: Option<usize>,
    overlay: Option<String>,
}

impl From<PartFields> for SequencePart {
    fn from(PartFields { clip, trim, speed, make_loop, repeat, overlay }: PartFields) -> Self {
        Self { clip, edit: Edit { trim, speed, make_loop, repeat, overlay } }
    }
}
