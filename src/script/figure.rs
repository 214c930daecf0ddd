//! The built-in figure, which scripts play on when no character is given.

use super::limb::anatomical_words;
use crate::Result;
use crate::math::Vec3;
use crate::rig::{Bone, Joint, Limit, Range, Rig, Side, StandingRig};

/// A bone, the one that it hangs from, its place from there in metres, and the degrees allowed to `fwd`, `turn` and `side`.
type Row = (Bone, Bone, [f32; 3], [[f32; 2]; 3]);

const HIPS_HEIGHT: f32 = 0.98;

const TRUNK: [Row; 4] = [
    (Bone::Spine, Bone::Hips, [0.0, 0.1, 0.0], [[-30.0, 60.0], [-40.0, 40.0], [-30.0, 30.0]]),
    (Bone::Chest, Bone::Spine, [0.0, 0.16, 0.0], [[-30.0, 60.0], [-60.0, 60.0], [-30.0, 30.0]]),
    (Bone::Neck, Bone::Chest, [0.0, 0.24, 0.0], [[-40.0, 40.0], [-40.0, 40.0], [-30.0, 30.0]]),
    (Bone::Head, Bone::Neck, [0.0, 0.09, 0.0], [[-50.0, 50.0], [-80.0, 80.0], [-40.0, 40.0]]),
];

/// Places are those of the left side.
fn limbs(side: Side) -> [Row; 8] {
    use Bone::*;
    [
        (Shoulder(side), Chest, [0.03, 0.19, 0.0], [[-25.0, 25.0], [-15.0, 15.0], [-15.0, 40.0]]),
        (UpperArm(side), Shoulder(side), [0.15, 0.0, 0.0], [[-60.0, 135.0], [-100.0, 100.0], [-100.0, 100.0]]),
        (LowerArm(side), UpperArm(side), [0.28, 0.0, 0.0], [[0.0, 150.0], [-90.0, 90.0], [0.0, 0.0]]),
        (Hand(side), LowerArm(side), [0.25, 0.0, 0.0], [[-35.0, 35.0], [-45.0, 45.0], [-80.0, 80.0]]),
        (UpperLeg(side), Hips, [0.09, -0.05, 0.0], [[-50.0, 130.0], [-60.0, 60.0], [-30.0, 90.0]]),
        (LowerLeg(side), UpperLeg(side), [0.0, -0.43, 0.0], [[-150.0, 0.0], [-20.0, 20.0], [0.0, 0.0]]),
        (Foot(side), LowerLeg(side), [0.0, -0.42, 0.0], [[-60.0, 40.0], [-35.0, 35.0], [-25.0, 25.0]]),
        (Toes(side), Foot(side), [0.0, -0.06, 0.13], [[-30.0, 70.0], [0.0, 0.0], [0.0, 0.0]]),
    ]
}

/// An adult in a T-pose, with VRM bone names and a range on each axis of each limb.
pub fn figure() -> Result<StandingRig> {
    let joint =
        |bone: Bone, parent, at: Vec3| Joint { role: Some(bone), ..Joint::new(bone.to_string(), parent, at.into()) };
    let mut joints = vec![joint(Bone::Hips, None, Vec3::y() * HIPS_HEIGHT)];
    for (bone, parent, [x, y, z], degrees) in TRUNK.into_iter().chain(Side::BOTH.into_iter().flat_map(limbs)) {
        let mut ranges = [Range::FULL_TURN; 3];
        for ((axis, sign), ends) in anatomical_words(bone).into_iter().zip(degrees) {
            let [first, second] = ends.map(|degrees| degrees.to_radians() * sign as f32);
            ranges[axis] = Range::new(first.min(second), first.max(second));
        }
        let parent = joints.iter().position(|joint| joint.role == Some(parent));
        let at = Vec3::new(x * bone.side().map_or(1.0, Side::sign), y, z);
        joints.push(Joint { limit: Limit::PerAxis(ranges), ..joint(bone, parent, at) });
    }
    Ok(StandingRig { floor: 0.0, ..StandingRig::new(Rig::tree("figure", joints)?) })
}
