//! An upper body: two arms and a head on a spine, with no legs below.

use super::candidate::BodyCandidate;
use super::limbs::{self, Pair};
use super::skeleton::Skeleton;
use super::{Bones, Evidence, add_found, best, given_bones};
use crate::math::{Vec3, unit_or};
use crate::rig::{Bone, JointId, Rig};

/// The bones of a figure that has no legs, if it is one.
pub(crate) fn map_upper_body(rig: &Rig, evidence: &Evidence) -> Option<Bones> {
    let mut bones = given_bones(rig, evidence).ok()?;
    let skeleton = Skeleton::new(rig, evidence, &bones);
    let [arms, legs] = limbs::pairs(&skeleton);
    let arms = arms.into_iter().filter(|arms| arms.is_whole() && arms.asymmetry < 1.5 && arms.score > -1.5);
    let bodies = arms.filter_map(|arms| BodyCandidate::upper(&skeleton, arms, hips(&skeleton, &arms)?));
    let body = best(bodies, |body| body.arms.score + 3.0 * body.arms.length.ln())?;
    let is_of_body = |joint: JointId| {
        body.arms.limbs.iter().any(|arm| rig.carries(arm.upper, joint) || rig.carries(joint, arm.upper))
    };
    let is_leg = |leg: &limbs::LimbCandidate| {
        !is_of_body(leg.upper) && !skeleton[leg.upper].hint.extra && leg.length() > 0.6 * body.arms.length
    };
    if legs.iter().any(|legs| legs.is_whole() && legs.limbs.iter().all(is_leg)) {
        return None;
    }
    add_found(rig, evidence, &mut bones, body.upper_bones(&skeleton));
    let has_leg = bones.keys().any(|bone| matches!(bone, Bone::UpperLeg(_)));
    (super::missing(&bones).len() == 2 && !has_leg).then_some(bones)
}

/// The lowest joint of an upright spine below some arms, unless something like a leg hangs beside it.
fn hips(skeleton: &Skeleton, arms: &Pair) -> Option<JointId> {
    let is_of_spine = |&joint: &JointId| {
        let rise = arms.middle - skeleton[joint].position;
        skeleton[joint].is_bone
            && unit_or(rise, Vec3::zeros()).y > 0.85
            && (0.25..1.5).contains(&(rise.y / arms.length))
    };
    let spine = skeleton.rig.lineage(arms.fork).filter(is_of_spine);
    let hips = spine.filter(|&joint| skeleton.has_flesh(joint) || !skeleton.weighted).last()?;
    let is_upright = skeleton
        .between(hips, arms.fork)
        .all(|joint| skeleton.along(hips, arms.fork, skeleton[joint].position).1 < 0.3);
    let across = unit_or(arms.across, Vec3::x());
    let is_of_leg = |joint: JointId| {
        let offset = skeleton.offset(hips, joint);
        offset.y < -0.2 * arms.length
            && offset.dot(&across).abs() > 0.05 * arms.across.norm()
            && (skeleton.has_flesh(joint) || !skeleton.weighted)
            && !skeleton[joint].hint.extra
            && arms.limbs.iter().all(|arm| !skeleton.rig.carries(arm.upper, joint))
    };
    (is_upright && !skeleton.bones().any(is_of_leg)).then_some(hips)
}
