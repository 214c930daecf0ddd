//! A stand-in skin for a skeleton that has no mesh, so that its loose limbs can be linked too.

use crate::body::mapping::{Evidence, NamedPart, Skeleton};
use crate::math::{Aabb, Vec3};
use crate::rig::{Rig, SkinVertex};

/// The radius of the stand-in, as a share of the skeleton's extent.
const RADIUS: f32 = 0.012;
/// The fewest joints whose names must say what they are. Places alone do not tell what hangs from what.
const FEWEST_NAMED: usize = 12;

/// A small ball of vertices on each joint that is named as a part of the body, if there are enough of those.
pub(super) fn stand_in_skin(rig: &Rig, evidence: &Evidence) -> Option<Vec<SkinVertex>> {
    let skeleton = Skeleton::new(rig, evidence, &Default::default());
    let is_part = |&joint: &usize| {
        skeleton[joint].hint.part.is_some() && !skeleton[joint].hint.extra && !skeleton[joint].hint.twist
    };
    let joints = Vec::from_iter(skeleton.bones().filter(is_part));
    let extent = Aabb::around(joints.iter().map(|&joint| skeleton[joint].position))?.diagonal();
    let mut vertices = Vec::new();
    for &joint in &joints {
        let is_finger = matches!(skeleton[joint].hint.part, Some(NamedPart::Digit(_)));
        let radius = RADIUS * extent * if is_finger { 0.3 } else { 1.0 };
        let offsets = (0..3).flat_map(|axis| [Vec3::ith(axis, radius), Vec3::ith(axis, -radius)]);
        vertices.extend(offsets.map(|offset| SkinVertex::rigid(joint, skeleton[joint].position + offset)));
    }
    (joints.len() >= FEWEST_NAMED).then_some(vertices)
}
