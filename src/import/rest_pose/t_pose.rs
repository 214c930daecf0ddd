//! A T-pose for a take whose zero pose is not a body, as when every bone lies along its own X.
//!
//! Each joint starts from its average rotation in its parent, and its bone is aimed where a T-pose
//! has it. Such skeletons are nearly always built square to the world, so a joint that is then
//! nearly square is made exactly so, which removes the lean of the take itself.

use nalgebra::Quaternion;

use super::figure::{Frame, TakeBody};
use crate::math::{Placed, Quat, Vec3, angle_between, arc, normalized, twist_between};
use crate::profile::Direction;
use crate::rig::{Bone, JointId, Rig, Side};

/// How far a joint may be turned to make it square, and how far that may take its bone off its aim.
const MOST_SQUARING: f32 = 35f32.to_radians();
const MOST_OFF_AIM: f32 = 10f32.to_radians();

/// The middle of some rotations that lie close together.
pub(super) fn average(rotations: impl Iterator<Item = Quat>) -> Quat {
    normalized(rotations.fold(Quaternion::default(), |sum: Quaternion<f32>, rotation| {
        sum + rotation.into_inner() * sum.dot(&rotation).signum()
    }))
}

/// Each joint's world rotation in a T-pose that faces +Z. `frames` have +Y up.
pub(in crate::import) fn t_pose(zero: &Rig, figure: &TakeBody, frames: &[Frame]) -> Vec<Quat> {
    let mut bone_of = vec![None; zero.joints().len()];
    figure.bones.iter().for_each(|(&bone, &joint)| bone_of[joint] = Some(bone));
    let top = figure.joint(Bone::Head).unwrap_or(figure.bones[&Bone::UpperArm(Side::Left)]);
    // The average of something that a joint sees, in its own frame.
    let seen_by = |joint: JointId, vector: &dyn Fn(&Frame) -> Vec3| -> Vec3 {
        frames.iter().map(|frame| frame[joint].rotation.inverse() * vector(frame)).sum()
    };
    let between = |from: JointId, to: JointId, frame: &Frame| frame[to].position() - frame[from].position();
    let toward = |from: JointId, to: Option<JointId>| {
        let to = to.or_else(|| (from..bone_of.len()).find(|&child| zero.joints()[child].parent == Some(from)));
        let has_length = |&to: &JointId| (zero.rest_position(to) - zero.rest_position(from)).norm() > 0.01 * figure.leg;
        to.filter(has_length).map_or(Vec3::zeros(), |to| seen_by(from, &|frame| between(from, to, frame)))
    };

    let mut world = Vec::<Quat>::with_capacity(bone_of.len());
    for (joint, spec) in zero.joints().iter().enumerate() {
        let local = average(frames.iter().map(|frame| match spec.parent {
            Some(parent) => frame[parent].rotation.inverse() * frame[joint].rotation,
            None => frame[joint].rotation,
        }));
        let start = spec.parent.map_or(local, |parent| world[parent] * local);
        let next = |bone| toward(joint, figure.joint(bone));
        let bend = |middle, end| match figure.joint(middle).zip(figure.joint(end)) {
            Some((middle, end)) => {
                seen_by(joint, &|frame| between(joint, middle, frame).cross(&between(middle, end, frame)))
            }
            None => Vec3::zeros(),
        };
        // A limb that is always straight shows no hinge.
        let hinge = |middle, end| {
            Some(bend(middle, end))
                .filter(|bend| bend.norm() > 0.01 * figure.leg.powi(2) * frames.len() as f32)
                .unwrap_or_default()
        };
        let (sideways, unsteered) = (|side: Side| Vec3::x() * side.sign(), (Vec3::zeros(), Vec3::zeros()));
        // Two directions in the joint's frame, each with the way that it must point. The first is its bone.
        let stiff = figure.stiff_limbs.iter().find(|(limb, _)| *limb == joint);
        let (aim, steer) = match bone_of[joint] {
            // With no hinge to show its roll, a limb is let down the way that it swung up.
            _ if stiff.is_some() => ((stiff.map_or(Vec3::zeros(), |limb| limb.1), -Vec3::y()), unsteered),
            Some(Bone::Hips) => {
                let across =
                    |frame: &Frame| figure.pair(Bone::UpperLeg, frame).into_iter().reduce(|left, right| left - right);
                let across = seen_by(joint, &|frame| across(frame).unwrap_or_default());
                ((across, Vec3::x()), (seen_by(joint, &|frame| figure.trunk(frame)), Vec3::y()))
            }
            Some(Bone::Shoulder(side)) => ((next(Bone::UpperArm(side)), sideways(side)), unsteered),
            Some(Bone::UpperArm(side)) => (
                (next(Bone::LowerArm(side)), sideways(side)),
                (hinge(Bone::LowerArm(side), Bone::Hand(side)), Vec3::y() * -side.sign()),
            ),
            Some(Bone::LowerArm(side)) => ((next(Bone::Hand(side)), sideways(side)), unsteered),
            Some(Bone::Hand(side)) => (
                (next(Bone::Finger(side, crate::rig::Finger::Middle, crate::rig::Segment::Base)), sideways(side)),
                unsteered,
            ),
            Some(Bone::UpperLeg(side)) => {
                ((next(Bone::LowerLeg(side)), -Vec3::y()), (hinge(Bone::LowerLeg(side), Bone::Foot(side)), Vec3::x()))
            }
            Some(Bone::LowerLeg(side)) => ((next(Bone::Foot(side)), -Vec3::y()), unsteered),
            Some(Bone::Foot(side)) => {
                world.push(twist_between(Vec3::y(), start * next(Bone::Toes(side)), Vec3::z()) * start);
                continue;
            }
            Some(Bone::Head) => ((Vec3::zeros(), Vec3::y()), unsteered),
            _ if zero.carries(joint, top) && !zero.carries(joint, figure.bones[&Bone::Hips]) => {
                let above = zero.lineage(top).take_while(|&above| above != joint).last();
                ((toward(joint, above), Vec3::y()), unsteered)
            }
            _ if spec.parent.is_none() => (unsteered, unsteered),
            _ => {
                world.push(start);
                continue;
            }
        };
        let aimed = arc(start * aim.0, aim.1) * start;
        let steered = twist_between(aim.1, aimed * steer.0, steer.1) * aimed;
        let keeps_aim = |square: &Quat| (square * aim.0).angle(&aim.1) < MOST_OFF_AIM;
        world.push(squared(steered).filter(keeps_aim).unwrap_or(steered));
    }
    world
}

/// The rotation that takes each axis onto an axis, if one is near.
fn squared(rotation: Quat) -> Option<Quat> {
    let [x, y] = [Vec3::x(), Vec3::y()].map(|axis| Direction::nearest(rotation * axis).vector());
    let square = (x.dot(&y) == 0.0).then(|| Quat::from_basis_unchecked(&[x, y, x.cross(&y)]))?;
    (angle_between(square, rotation) < MOST_SQUARING).then_some(square)
}
