//! Hidden joints for bones that a figure lacks: the legs of an upper body, and a hand for fingers that have none.

use super::hierarchy::Hierarchy;
use crate::body::mapping::{Bones, Evidence, Unmapped, map_bones, map_upper_body};
use crate::math::{Quat, Vec3, transform, unit_or};
use crate::rig::{Bone, JointId, Rig, Side, SkinVertex};

/// The height of the hips, in lengths from them to a shoulder: the usual one, and those that are believed.
const USUAL_HIP_HEIGHT: f32 = 2.1;
const HIP_HEIGHTS: std::ops::Range<f32> = 0.8..3.2;

/// The bones of a humanoid or of its upper body alone, and whether it has legs.
pub(super) fn map(rig: &Rig, evidence: &Evidence) -> Result<(Bones, bool), Unmapped> {
    match map_bones(rig, evidence) {
        Ok(map) => Ok((map.bones, true)),
        Err(refusal @ Unmapped::Inconsistent(_)) => Err(refusal),
        Err(refusal) => map_upper_body(rig, evidence).map(|bones| (bones, false)).ok_or(refusal),
    }
}

/// Stands an upper body on legs that reach the bottom of its mesh or the ground, if either is where feet could be.
pub(super) fn add_legs(tree: &mut Hierarchy, bones: &mut Bones, vertices: &[SkinVertex]) {
    let (hips, [left, right]) = (bones[&Bone::Hips], Side::BOTH.map(|side| bones[&Bone::UpperArm(side)]));
    let (top, trunk) = (tree.position(hips), tree.distance(hips, left));
    let across = tree.position(left) - tree.position(right);
    let across = unit_or(Vec3::new(across.x, 0.0, across.z), Vec3::x());
    let bottom = vertices.iter().map(|vertex| vertex.position.y).reduce(f32::min);
    let mut heights = bottom.into_iter().chain([0.0]).map(|floor| top.y - floor);
    let height = heights.find(|height| HIP_HEIGHTS.contains(&(height / trunk))).unwrap_or(USUAL_HIP_HEIGHT * trunk);
    for side in Side::BOTH {
        let mut parent = hips;
        for (bone, drop) in [(Bone::UpperLeg(side), 0.05), (Bone::LowerLeg(side), 0.49), (Bone::Foot(side), 0.93)] {
            let position = top + (across * 0.07 * side.sign() - Vec3::y() * drop) * height;
            parent = tree.add_helper(bone, parent, transform(position, Quat::identity()));
            bones.insert(bone, parent);
        }
    }
}

/// Gives the fingers that hang from a forearm a hand amid their roots, unless the user has left it out.
pub(super) fn add_hands(tree: &mut Hierarchy, bones: &mut Bones, chosen: &[(Bone, Option<JointId>)]) {
    for side in Side::BOTH {
        let is_settled = bones.contains_key(&Bone::Hand(side)) || chosen.contains(&(Bone::Hand(side), None));
        let Some(&forearm) = bones.get(&Bone::LowerArm(side)).filter(|_| !is_settled) else { continue };
        let fingers = bones.iter().filter(|(bone, _)| matches!(bone, Bone::Finger(own, ..) if *own == side));
        let fingers = Vec::from_iter(fingers.map(|(_, &joint)| joint));
        let Some(&first) = fingers.first() else { continue };
        let carries_all =
            |&joint: &JointId| !fingers.contains(&joint) && fingers.iter().all(|&it| tree.carries(joint, it));
        let base = tree.lineage(first).find(carries_all).unwrap_or(forearm);
        let mut roots =
            Vec::from_iter(fingers.iter().filter_map(|&it| tree.lineage(it).find(|&it| tree.parent(it) == Some(base))));
        roots.sort_unstable();
        roots.dedup();
        let wrist = roots.iter().map(|&root| tree.position(root)).sum::<Vec3>() / roots.len() as f32;
        let hand = tree.add_helper(Bone::Hand(side), base, transform(wrist, tree.world[forearm].rotation));
        roots.into_iter().for_each(|root| _ = tree.hang(root, hand));
        bones.insert(Bone::Hand(side), hand);
    }
}
