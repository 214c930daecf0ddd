//! The reference pose: a T-pose, palms down and feet flat, that any rest pose can be turned into.
//!
//! Two rigs in this pose look alike, so a joint's turn away from it means the same on both. The
//! torso, head and feet are taken as they rest. Limbs and fingers are straightened.

use std::collections::BTreeMap;

use super::Limb;
use crate::body::mapping::BoneMap;
use crate::math::{Placed, Quat, Transform, Vec3, about, angle_between, arc, smoothstep, twist_angle, twist_between};
use crate::rig::{Bone, Finger, JointId, Rig, Segment, Side};

/// A turn given by the user that is this close to the one found is only that one, rounded.
const ROUNDING: f32 = 0.02f32.to_radians();

/// For each mapped bone, the turn that it adds to its parent's. A foot does not inherit its leg's.
pub(super) fn bone_turns(
    rig: &Rig,
    map: &BoneMap,
    rest: &[Transform],
    arms: &[Limb; 2],
    legs: &[Limb; 2],
    given: &[(Bone, Quat)],
) -> BTreeMap<Bone, Quat> {
    let mut turns: BTreeMap<_, _> = map.bones.keys().map(|&bone| (bone, Quat::identity())).collect();
    let at = |bone| map.bones.get(&bone).map(|&joint: &JointId| rest[joint].position());
    for side in Side::BOTH {
        let (arm, leg) = (&arms[side as usize], &legs[side as usize]);
        let ([upper_arm, forearm], [thigh, shin]) = (straighten(arm, rest), straighten(leg, rest));
        let palm = at(Bone::Finger(side, Finger::Index, Segment::Base)).zip(at(Bone::Finger(
            side,
            Finger::Little,
            Segment::Base,
        )));
        let roll =
            palm.map_or(Quat::identity(), |(index, little)| palm_down(forearm * upper_arm * (index - little), arm));
        let mut found = vec![
            (Bone::UpperArm(side), upper_arm),
            (Bone::LowerArm(side), roll * forearm),
            (Bone::UpperLeg(side), thigh),
            (Bone::LowerLeg(side), shin),
        ];
        for finger in Finger::ALL {
            let straight = if finger == Finger::Thumb { arm.direction + Vec3::z() } else { arm.direction };
            let mut inherited = roll * forearm * upper_arm;
            for bone in Segment::ALL.map(|segment| Bone::Finger(side, finger, segment)) {
                let Some(&joint) = map.bones.get(&bone) else { continue };
                let is_near = |child: JointId| rig.joints()[child].rest.position().norm() < 0.5 * arm.length;
                let next =
                    (joint..rest.len()).find(|&child| rig.joints()[child].parent == Some(joint) && is_near(child));
                let turn = next.map_or(Quat::identity(), |next| {
                    arc(inherited * (rest[next].position() - rest[joint].position()), straight)
                });
                inherited = turn * inherited;
                found.push((bone, turn));
            }
        }
        turns.extend(found.into_iter().filter(|(bone, _)| map.bones.contains_key(bone)));
    }
    for &(bone, turn) in given {
        if let Some(found) = turns.get_mut(&bone).filter(|found| angle_between(**found, turn) > ROUNDING) {
            *found = turn;
        }
    }
    turns
}

/// Each joint's whole turn. Joints with no bone go along with their parents.
pub(super) fn joint_turns(rig: &Rig, map: &BoneMap, bone_turns: &BTreeMap<Bone, Quat>) -> Vec<Quat> {
    let mut bone_of = vec![None; rig.joints().len()];
    map.bones.iter().for_each(|(&bone, &joint)| bone_of[joint] = Some(bone));
    let mut turns = Vec::<Quat>::with_capacity(bone_of.len());
    for (joint, bone) in rig.joints().iter().zip(bone_of) {
        let inherited = joint
            .parent
            .filter(|_| !matches!(bone, Some(Bone::Foot(_))))
            .map_or(Quat::identity(), |parent| turns[parent]);
        turns.push(bone.map_or(inherited, |bone| bone_turns[&bone] * inherited));
    }
    turns
}

/// The turns of a limb's two bones.
fn straighten(limb: &Limb, rest: &[Transform]) -> [Quat; 2] {
    let (top, middle) = (rest[limb.upper].position(), rest[limb.lower].position());
    if !limb.is_hinged() {
        return [arc(limb.tip - top, limb.direction), Quat::identity()];
    }
    let (upper_bone, lower_bone) = (middle - top, limb.tip - middle);
    let mut upper = arc(upper_bone, limb.direction);
    // A clear bend at rest shows how the hinge lies. A slight or sideways one is only the model's build.
    let roll =
        twist_angle(twist_between(limb.direction, upper * upper_bone.cross(&lower_bone), limb.hinge), limb.direction);
    let clearly_bent = smoothstep(12f32.to_radians(), 30f32.to_radians(), upper_bone.angle(&lower_bone));
    let plausible = smoothstep(80f32.to_radians(), 55f32.to_radians(), roll.abs());
    upper = about(limb.direction, roll * clearly_bent * plausible) * upper;
    [upper, arc(upper * lower_bone, limb.direction)]
}

/// The roll of the forearm for a hand that rests palm forward or up. `across` runs from the little
/// finger to the index. Knuckles slope a little in any hand, and that is left alone.
fn palm_down(across: Vec3, arm: &Limb) -> Quat {
    let roll = twist_angle(twist_between(arm.direction, across, Vec3::z()), arm.direction);
    about(arm.direction, roll * smoothstep(35f32.to_radians(), 60f32.to_radians(), roll.abs()))
}
