//! What kind of body a clip or a target has, which decides what plays on what.

use std::path::Path;

use super::clip::SourceClip;
use super::target::{Form, Target};
use crate::body::Body;
use crate::body::mapping::Unmapped;
use crate::import::{Mapped, not_humanoid};
use crate::{Error, Result, Warning};

/// What was found in a skeleton.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum BodyKind {
    /// A person, or something built like one.
    Humanoid,
    /// Anything else with a spine.
    Creature,
    /// A prop or a scene.
    Other,
    /// Perhaps a humanoid, whose bones need a profile.
    Unmapped,
}

impl BodyKind {
    /// Whether clips can be retargeted from it and onto it.
    pub fn is_body(self) -> bool {
        matches!(self, Self::Humanoid | Self::Creature)
    }

    fn of(found: &Mapped) -> Self {
        match found.as_deref() {
            Ok(Body::Humanoid(_)) => Self::Humanoid,
            Ok(Body::Creature(_)) => Self::Creature,
            Err(Unmapped::NotHumanoid(_)) => Self::Other,
            Err(_) => Self::Unmapped,
        }
    }
}

fn mismatch(found: &Mapped, path: &Path) -> Warning {
    match found.as_deref() {
        Ok(Body::Humanoid(_)) => {
            Error::new("it is a humanoid, and pairs with no creature. If it is one, list its `[chains]` in a profile")
                .in_file(path)
        }
        Ok(Body::Creature(body)) => not_humanoid(body).in_file(path),
        Err(reason) => reason.in_file(path),
    }
}

impl SourceClip {
    /// What its rig is. It fails only if its source's skin or profile is unsound.
    pub fn body_kind(&self) -> Result<BodyKind> {
        self.source.body(self.rig).map(BodyKind::of)
    }

    /// Why it does not play on a body of another kind, and what to do if its own was mistaken.
    pub fn mismatch(&self) -> Warning {
        self.source.body(self.rig).map_or_else(|error| error, |found| mismatch(found, self.source.path()))
    }
}

impl Target {
    /// What it is.
    pub fn body_kind(&self) -> BodyKind {
        match &*self.form {
            Form::Own(clip) => clip.body_kind().unwrap_or(BodyKind::Unmapped),
            Form::Character(rigged) => BodyKind::of(&rigged.body),
        }
    }

    /// Why the clips that it does not [suit](Self::suits) do not play on it, and what to do if its kind was mistaken.
    pub fn mismatch(&self) -> Warning {
        match &*self.form {
            Form::Own(clip) => clip.mismatch(),
            Form::Character(rigged) => mismatch(&rigged.body, self.path()),
        }
    }
}
