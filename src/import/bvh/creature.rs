//! A standing pose for a take that is no humanoid.
//!
//! A creature's rest pose is its reference, and the zero pose of a take may be a bundle of straight lines.

use crate::import::rest_pose::figure::Frame;
use crate::math::{Placed, Quat, Transform, Vec3, about, angle_between, normalized, quantile, twist_angle};
use crate::rig::{Joint, JointId, Rig};

/// A zero pose stands if its joints are on average this near their usual rotations.
const NEAR_USUAL: f32 = 25f32.to_radians();
/// A joint that comes within this share of the body's height of the floor is part of a foot.
const FOOT_HEIGHT: f32 = 0.06;

/// The world rotations of the usual pose in some upright `frames`. Feet are as they are when they are down.
pub(super) fn usual_pose(frames: &[Frame]) -> Option<Vec<Quat>> {
    let heights = || frames.iter().flatten().map(|joint| joint.position().y);
    let (floor, top) = (quantile(heights(), 0.01)?, quantile(heights(), 0.99)?);
    let unturns: Vec<_> = frames
        .iter()
        .map(|frame| about(Vec3::y(), -twist_angle(frame[0].rotation * frames[0][0].rotation.inverse(), Vec3::y())))
        .collect();
    let usual = |joint: JointId| {
        let height = |frame: &Frame| frame[joint].position().y;
        let low = quantile(frames.iter().map(height), 0.4).unwrap_or(floor);
        let is_foot = low < floor + FOOT_HEIGHT * (top - floor);
        let down = frames.iter().zip(&unturns).filter(|(frame, _)| !is_foot || height(frame) <= low);
        let rotations = down.map(|(frame, unturn)| (unturn * frame[joint].rotation).into_inner());
        rotations.reduce(|sum, next| if sum.dot(&next) < 0.0 { sum - next } else { sum + next }).map(normalized)
    };
    (0..frames[0].len()).map(usual).collect()
}

/// Whether some joints rest much as these world rotations have them, whichever way they head.
pub(super) fn is_near(zero: &[Joint], usual: &[Quat]) -> bool {
    let apart = zero.iter().zip(usual).map(|(joint, &world)| match joint.parent {
        Some(parent) => angle_between(usual[parent] * joint.rest.rotation, world),
        None => (world * joint.rest.rotation.inverse() * Vec3::y()).angle(&Vec3::y()),
    });
    apart.sum::<f32>() <= NEAR_USUAL * zero.len() as f32
}

/// Puts a skeleton over the origin, with its lowest joint as low as those of the `frames` usually get.
pub(super) fn ground(joints: &mut [Joint], rig: &Rig, frames: &[Frame]) {
    let lowest = |pose: &[Transform]| pose.iter().map(|joint| joint.position().y).fold(f32::MAX, f32::min);
    let level = quantile(frames.iter().map(|frame| lowest(frame)), 0.5).unwrap_or_default();
    let root = rig.rest_position(0);
    let shift = Vec3::new(-root.x, level - lowest(rig.rest_world()), -root.z);
    joints.iter_mut().filter(|joint| joint.parent.is_none()).for_each(|joint| joint.rest.translation.vector += shift);
}
