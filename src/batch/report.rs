//! What happened in a job, beside its results.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::error::escape_unicode_controls;
use crate::{Error, Result, Warning};

/// A report as JSON, in which no name from a file can drive a terminal.
pub fn to_json(report: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(report).map_err(|cause| Error::new(cause.to_string()))?;
    Ok(escape_unicode_controls(&text))
}

/// Why something was rightly left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LeftOut {
    /// A clip that animates an object, in a layout that is not known.
    ObjectClip,
    /// A stand-in for an unused slot of a bank, which no pattern picked.
    Placeholder,
    /// A clip for part of the body, which no pattern picked.
    Overlay,
    /// A clip whose rig is not a humanoid, for a character of another kind.
    NonHumanoidClip,
    /// A humanoid's clip, for a creature that has other clips to play.
    HumanoidClip,
    /// A character that is not a humanoid, and that no clip suits.
    NonHumanoidCharacter,
    /// A file in a folder of inputs that an earlier run wrote there.
    EarlierOutput,
}

impl LeftOut {
    /// A count of these, in words.
    pub fn counted(self, count: usize) -> String {
        let noun = match self {
            Self::ObjectClip => "object clip",
            Self::Placeholder => "placeholder",
            Self::Overlay => "partial overlay",
            Self::NonHumanoidClip => "non-humanoid clip",
            Self::HumanoidClip => "humanoid clip",
            Self::NonHumanoidCharacter => "non-humanoid character",
            Self::EarlierOutput => "earlier output",
        };
        format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
    }
}

/// What went wrong or was passed over. The rest of a job goes on regardless.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub struct Notes {
    /// Inputs, clips and outputs that failed.
    pub errors: Vec<Error>,
    /// What was worked around, and names that had to change.
    pub warnings: Vec<Warning>,
    /// How much was left out, and why. It is not a failure.
    pub left_out: BTreeMap<LeftOut, usize>,
}

impl Notes {
    pub(super) fn leave_out(&mut self, reason: LeftOut) {
        *self.left_out.entry(reason).or_default() += 1;
    }

    pub(super) fn took_only(&mut self, taken: usize, clips: usize) {
        self.warnings
            .push(Error::new(format!("only the first {taken} of {clips} clips are taken; pick others with --clip")));
    }

    /// What was left out, in words. Empty if nothing was.
    pub fn left_out_in_words(&self) -> String {
        self.left_out.iter().map(|(reason, &count)| reason.counted(count)).collect::<Vec<_>>().join(", ")
    }
}
