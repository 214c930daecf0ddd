//! What a skeleton is: which joint is which, its reference pose, its skin and its shape.

pub(crate) mod creature;
pub(crate) mod figure;
pub(crate) mod humanoid;
pub(crate) mod mapping;
pub(crate) mod reading;
mod standing;

pub(crate) use creature::{Anatomy, BodyChain, Creature};
pub(crate) use humanoid::Humanoid;

use crate::math::Quat;
use crate::rig::{JointId, Rig};

/// What was found in a skeleton.
#[derive(Debug, Clone)]
pub(crate) enum Body {
    /// A person, or something built like one.
    Humanoid(Box<Humanoid>),
    /// Anything else with a spine.
    Creature(Box<Creature>),
}

/// The same expression for both variants of an enum.
macro_rules! either {
    ($value:expr, $it:ident => $result:expr) => {
        match $value {
            Self::Humanoid($it) => $result,
            Self::Creature($it) => $result,
        }
    };
}

/// A [`Body`] of either kind, borrowed.
#[derive(Debug, Clone, Copy)]
pub(crate) enum BodyRef<'a> {
    /// A person.
    Humanoid(&'a Humanoid),
    /// Anything else.
    Creature(&'a Creature),
}

impl<'a> From<&'a Body> for BodyRef<'a> {
    fn from(body: &'a Body) -> Self {
        match body {
            Body::Humanoid(body) => Self::Humanoid(body),
            Body::Creature(body) => Self::Creature(body),
        }
    }
}

impl<'a> From<&'a Humanoid> for BodyRef<'a> {
    fn from(body: &'a Humanoid) -> Self {
        Self::Humanoid(body)
    }
}

impl<'a> From<&'a Creature> for BodyRef<'a> {
    fn from(body: &'a Creature) -> Self {
        Self::Creature(body)
    }
}

impl<'a> BodyRef<'a> {
    pub(crate) fn humanoid(self) -> Option<&'a Humanoid> {
        if let Self::Humanoid(body) = self { Some(body) } else { None }
    }

    pub(crate) fn rig(self) -> &'a Rig {
        either!(self, body => body.rig())
    }

    pub(crate) fn figure(self) -> &'a figure::Figure {
        either!(self, body => &body.figure)
    }
}

impl Body {
    /// The humanoid, if it is one.
    pub fn humanoid(&self) -> Option<&Humanoid> {
        if let Self::Humanoid(body) = self { Some(body) } else { None }
    }

    /// The creature, if it is one.
    pub fn creature(&self) -> Option<&Creature> {
        if let Self::Creature(body) = self { Some(body) } else { None }
    }

    /// The skeleton.
    pub fn rig(&self) -> &Rig {
        either!(self, body => body.rig())
    }

    /// Turns +Y onto its up and +Z onto the way that it faces, in the rig's world.
    pub fn axes(&self) -> Quat {
        either!(self, body => body.figure.axes)
    }

    /// The level of its soles at rest, along its up axis.
    pub fn floor(&self) -> f32 {
        either!(self, body => body.floor())
    }

    /// Whether it can play the clips of `source`.
    pub fn suits(&self, source: &Self) -> bool {
        match (self, source) {
            (Self::Humanoid(_), Self::Humanoid(_)) => true,
            (Self::Creature(own), Self::Creature(source)) => own.suits(source),
            _ => false,
        }
    }

    /// The lowest joint that carries the whole body.
    pub(crate) fn body_root(&self) -> JointId {
        either!(self, body => body.body_root())
    }
}
