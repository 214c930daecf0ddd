//! Either kind of body, for callers that take whatever a skeleton turns out to be.

use super::{CreatureMotion, CreatureRetargeter, Footing, Motion, Posed, RetargetOptions, Retargeted, Retargeter};
use crate::body::{Body, either};
use crate::clip::Clip;
use crate::rig::{JointId, Rig};
use crate::solve::{Contact, Poses};
use crate::{Error, Result};

/// A solved source clip of a [`Body`], analysed for retargeting.
#[derive(Debug, Clone)]
pub enum BodyMotion<'a> {
    /// A humanoid's.
    Humanoid(Box<Motion<'a>>),
    /// A creature's.
    Creature(CreatureMotion<'a>),
}

/// Turns motions of one [`Body`] into clips for another of its kind.
#[derive(Debug, Clone)]
pub enum BodyRetargeter<'a> {
    /// Between humanoids.
    Humanoid(Retargeter<'a>),
    /// Between creatures.
    Creature(CreatureRetargeter<'a>),
}

fn mismatch() -> Error {
    Error::new("a humanoid's clip does not play on a creature, nor a creature's on a humanoid")
}

impl<'a> BodyMotion<'a> {
    /// Analyses the poses that `clip` gave on the skeleton of `body`. `mirror` swaps left and right.
    pub fn new(body: &'a Body, clip: &'a Clip, poses: &'a Poses, mirror: bool) -> Self {
        match body {
            Body::Humanoid(body) => Self::Humanoid(Box::new(Motion::new(body, clip, poses, mirror))),
            Body::Creature(body) => Self::Creature(CreatureMotion::new(body, clip, poses, mirror)),
        }
    }

    /// When each of the source's feet is planted.
    pub fn contacts(&self) -> Vec<Contact> {
        either!(self, motion => motion.contacts())
    }

    /// The source's own body and poses, if it is a humanoid.
    pub fn posed(&self) -> Option<Posed<'_>> {
        if let Self::Humanoid(motion) = self { Some(motion.posed()) } else { None }
    }

    /// How the source's own feet meet the ground.
    pub fn footing(&self) -> Footing {
        either!(self, motion => motion.footing())
    }
}

impl<'a> BodyRetargeter<'a> {
    /// Pairs the joints of two bodies of one kind.
    pub fn new(source: &Body, target: &'a Body, options: RetargetOptions) -> Result<Self> {
        match (source, target) {
            (Body::Humanoid(source), Body::Humanoid(target)) => {
                Retargeter::new(source, target, options).map(Self::Humanoid)
            }
            (Body::Creature(source), Body::Creature(target)) => {
                CreatureRetargeter::new(source, target, options).map(Self::Creature)
            }
            _ => Err(mismatch()),
        }
    }

    /// The rig that its clips are for.
    pub fn rig(&self) -> &Rig {
        either!(self, retargeter => retargeter.rig())
    }

    /// For each joint of [`Self::rig`], the joint of the target's skeleton that it stands for.
    pub fn origins(&self) -> &[Option<JointId>] {
        either!(self, retargeter => retargeter.origins())
    }

    /// The target's body with poses that this made, if it is a humanoid.
    pub fn posed<'b>(&'b self, result: &'b Retargeted) -> Option<Posed<'b>> {
        if let Self::Humanoid(retargeter) = self { Some(retargeter.posed(result)) } else { None }
    }

    /// Makes a clip for the target from a motion of this retargeter's source, and solves it.
    pub fn retarget(&self, motion: &BodyMotion) -> Result<Retargeted> {
        match (self, motion) {
            (Self::Humanoid(retargeter), BodyMotion::Humanoid(motion)) => retargeter.retarget(motion),
            (Self::Creature(retargeter), BodyMotion::Creature(motion)) => retargeter.retarget(motion),
            _ => Err(mismatch()),
        }
    }
}
