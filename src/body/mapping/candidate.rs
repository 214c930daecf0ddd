//! A pair of arms and a pair of legs that may be a body.

use super::limbs::Pair;
use super::misfit;
use super::skeleton::Skeleton;
use crate::math::Vec3;
use crate::rig::{Bone, JointId};

/// The most that a head adds to a score.
pub(super) const HEAD: f32 = 3.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct BodyCandidate {
    pub arms: Pair,
    pub legs: Pair,
    /// The lowest joint that carries all four limbs.
    pub root: JointId,
    pub head: Option<JointId>,
    /// From between the thighs toward between the upper arms.
    pub up: Vec3,
    /// The distance between those two points.
    pub torso: f32,
    /// The part of its cost that comes of being lopsided.
    pub asymmetry: f32,
    pub score: f32,
}

impl BodyCandidate {
    /// What a head adds to its score.
    pub fn head_score(&self, skeleton: &Skeleton, head: JointId) -> f32 {
        let aside =
            (skeleton[head].position - self.arms.middle).dot(&self.arms.across) / self.arms.across.norm_squared();
        (HEAD + skeleton.support(head, Bone::Head).min(0.0) - misfit(aside, 0.1)).max(0.0)
    }

    pub fn leg_length(&self) -> f32 {
        if self.legs.length > 0.0 { self.legs.length } else { self.torso }
    }
}
