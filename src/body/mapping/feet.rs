//! Feet that hang apart from their legs, toes, and the way that feet point.

use super::candidate::BodyCandidate;
use super::limbs::LimbCandidate;
use super::skeleton::Skeleton;
use super::{best, misfit, when};
use crate::math::Vec3;
use crate::rig::{Bone, JointId, Side};

/// Gives the legs the feet that an IK rig keeps under its root, if both have one.
pub(super) fn find_detached(skeleton: &Skeleton, body: &mut BodyCandidate) {
    let [first, second] = body.legs.limbs;
    if let (Some(a), Some(b)) = (detached(skeleton, body, &first, &second), detached(skeleton, body, &second, &first))
        && a != b
    {
        [body.legs.limbs[0].end, body.legs.limbs[1].end] = [Some(a), Some(b)];
    }
}

fn detached(skeleton: &Skeleton, body: &BodyCandidate, leg: &LimbCandidate, other: &LimbCandidate) -> Option<JointId> {
    let knee = leg.lower.filter(|&knee| skeleton[knee].is_bone)?;
    let has_foot = leg.end.is_some_and(|end| skeleton[end].is_bone);
    if leg
        .end
        .is_some_and(|end| has_foot && (skeleton.has_flesh(end) || skeleton[end].levels > 1 || !skeleton.weighted))
    {
        return None;
    }
    let thigh = skeleton.distance(leg.upper, knee);
    let (ankle, spread) = match leg.end {
        Some(tip) => (skeleton[tip].position, 0.1 * thigh),
        None => (skeleton[knee].position - body.up * thigh, 0.35 * thigh),
    };
    let away = |joint: JointId| (skeleton[joint].position - ankle).norm();
    let is_free = |&joint: &JointId| {
        away(joint) < 2.2 * spread
            && skeleton.distance(joint, leg.last()) < skeleton.distance(joint, other.last())
            && (skeleton.has_flesh(joint) || !has_foot)
            && !skeleton.rig.carries(leg.upper, joint)
            && !skeleton.rig.carries(joint, leg.upper)
            && skeleton.fork(joint, leg.upper).is_some_and(|fork| skeleton[joint].depth - skeleton[fork].depth <= 3)
    };
    let score = |&joint: &JointId| {
        skeleton.support(joint, Bone::Foot(Side::Left)) + when(skeleton.has_flesh(joint), 1.0)
            - misfit(away(joint), spread)
    };
    best(skeleton.bones().filter(is_free), score)
}

/// The bone at the ball of a foot: ahead of the ankle, unlike a heel or a helper.
pub(super) fn toes(skeleton: &Skeleton, foot: JointId, forward: Vec3) -> Option<JointId> {
    let size = skeleton[foot].reach;
    let ahead = |joint: JointId| skeleton.offset(foot, joint).dot(&forward) / size;
    let is_toes = |&joint: &JointId| {
        skeleton[joint].is_bone && skeleton.distance(foot, joint) > 0.2 * size && ahead(joint) > -0.2
    };
    let score = |&joint: &JointId| {
        skeleton.support(joint, Bone::Toes(Side::Left)) + 0.3 * ahead(joint) + when(skeleton[joint].reach > 0.0, 0.3)
            - 0.5 * skeleton[joint].depth as f32
    };
    best(skeleton.below(foot, 3).into_iter().filter(is_toes), score)
}

/// From -1 to 1: how surely a leg's foot points along `forward`, by its joints or else by its skin.
pub(super) fn pointing(skeleton: &Skeleton, leg: &LimbCandidate, forward: Vec3, leg_length: f32) -> f32 {
    let Some(foot) = leg.end.map(|foot| &skeleton[foot]) else { return 0.0 };
    // The bone of a foot with no toes may point any way, and its skin does not.
    let has_toes = foot.children.iter().any(|&child| skeleton[child].mass > 0.0 || skeleton[child].bones_below > 0);
    let toward = if !has_toes && foot.mass > 0.0 { foot.centroid } else { foot.far_end };
    ((toward - foot.position).dot(&forward) / (0.06 * leg_length)).clamp(-1.0, 1.0)
}
