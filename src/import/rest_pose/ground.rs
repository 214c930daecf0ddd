//! How a take's feet stand, and where its floor is. Frames here have +Y up.

use super::figure::{Frame, TakeBody};
use super::t_pose::average;
use crate::math::{Placed, Quat, Transform, Vec3, about, arc, quantile, unit_or};
use crate::rig::{Bone, JointId, Rig, Side};

// Lengths are shares of the leg.
/// The height of an adult's ankle over the sole, and the most that is believed of a skeleton.
const USUAL_ANKLE: f32 = 0.08;
const HIGHEST_ANKLE: f32 = 0.16;
/// How far inside the body a joint that is not a foot's lies.
const FLESH: f32 = 0.04;
/// Lowest points this near each other are on one floor.
const SAME_FLOOR: f32 = 0.025;

/// A zero pose whose feet are this near to flat is taken as it is.
const NEARLY_FLAT: f32 = 4f32.to_radians();
/// The steepest that a flat foot slopes from the ankle to the ball. A take that shows more stays on its toes.
const STEEPEST_INSTEP: f32 = 38f32.to_radians();

/// One foot, with the frames on which it is most likely to be flat on the ground.
pub(in crate::import) struct Foot<'a> {
    ankle: JointId,
    /// The toes, or else the End Site, or else the ankle again.
    ball: JointId,
    flat: Vec<&'a Frame>,
}

impl<'a> Foot<'a> {
    pub fn new(zero: &Rig, figure: &TakeBody, side: Side, frames: &'a [Frame]) -> Self {
        let [_, knee, ankle] = figure.leg_joints(side);
        let child = || (ankle..zero.joints().len()).find(|&joint| zero.joints()[joint].parent == Some(ankle));
        let ball = figure.joint(Bone::Toes(side)).or_else(child).unwrap_or(ankle);
        let stands = |frame: &&Frame| unit_or(frame[knee].position() - frame[ankle].position(), Vec3::zeros()).y > 0.8;
        // On the heel the ball is higher, and on the toes the ankle is.
        let height = |frame: &Frame| frame[ankle].position().y + frame[ball].position().y;
        let mut flat: Vec<_> = frames.iter().filter(stands).collect();
        flat.sort_by(|a, b| height(a).total_cmp(&height(b)));
        flat.truncate(flat.len().div_ceil(5));
        Self { ankle, ball, flat }
    }

    /// Turns the foot of a rest pose, given as world rotations, to lie as it does when it is flat.
    /// Returns whether that changed it.
    pub fn level(&self, zero: &Rig, rest: &mut [Quat]) -> bool {
        let ups: Vec<_> = self.flat.iter().map(|frame| frame[self.ankle].rotation.inverse() * Vec3::y()).collect();
        let up = Vec3::from_fn(|axis, _| quantile(ups.iter().map(|up| up[axis]), 0.5).unwrap_or_default());
        let mut turn = arc(rest[self.ankle] * up, Vec3::y());
        let instep = rest[self.ankle] * (zero.rest_position(self.ball) - zero.rest_position(self.ankle));
        let slope = |instep: Vec3| (-instep.y).atan2(instep.xz().norm());
        if slope(turn * instep) > STEEPEST_INSTEP.max(slope(instep) + NEARLY_FLAT) {
            let across = unit_or(Vec3::y().cross(&(turn * instep)), Vec3::x());
            turn = about(across, slope(instep).min(STEEPEST_INSTEP) - slope(turn * instep)) * turn;
        }
        if turn.angle() < NEARLY_FLAT {
            return false;
        }
        let toes =
            average(self.flat.iter().map(|frame| frame[self.ankle].rotation.inverse() * frame[self.ball].rotation));
        let toe_turn = turn * rest[self.ankle] * toes * rest[self.ball].inverse();
        for joint in (self.ankle..rest.len()).filter(|&joint| zero.carries(self.ankle, joint)) {
            rest[joint] = if zero.carries(self.ball, joint) { toe_turn } else { turn } * rest[joint];
        }
        true
    }
}

/// The level of the soles in a rest pose.
///
/// A take that stands believably on its own zero plane shows how thick they are. Any other gets an adult's ankles.
pub(in crate::import) fn sole_level(rig: &Rig, figure: &TakeBody, feet: &[Foot; 2]) -> f32 {
    let in_foot = |joint: &JointId| feet.iter().any(|foot| rig.carries(foot.ankle, *joint));
    let lowest =
        (0..rig.joints().len()).filter(in_foot).map(|joint| rig.rest_position(joint).y).fold(f32::MAX, f32::min);
    let ankles = feet.iter().map(|foot| rig.rest_position(foot.ankle).y).sum::<f32>() / 2.0;
    let heights = feet.iter().flat_map(|foot| foot.flat.iter().map(|frame| frame[foot.ankle].position().y));
    let believable = |height: &f32| (USUAL_ANKLE / 2.0..HIGHEST_ANKLE).contains(&(height / figure.leg));
    lowest.min(ankles - quantile(heights, 0.5).filter(believable).unwrap_or(USUAL_ANKLE * figure.leg))
}

/// The level that the body's lowest point keeps coming back to. `sole_level` is that of `rig` at rest.
pub(in crate::import) fn floor(
    rig: &Rig,
    figure: &TakeBody,
    feet: &[Foot; 2],
    sole_level: f32,
    frames: &[Frame],
) -> f32 {
    let under = |foot: &Foot, joint: JointId| {
        let above = rig.rest_position(joint);
        (foot.ankle, rig.rest_world()[foot.ankle].localize(Vec3::new(above.x, sole_level, above.z)))
    };
    let soles: Vec<_> = feet.iter().flat_map(|foot| [under(foot, foot.ankle), under(foot, foot.ball)]).collect();
    let others =
        figure.bones.iter().filter(|(bone, _)| !bone.is_detail() && !matches!(bone, Bone::Foot(_) | Bone::Toes(_)));
    let lowest = |frame: &[Transform]| {
        let of_body = others.clone().map(|(_, &joint)| frame[joint].position().y - FLESH * figure.leg);
        soles.iter().map(|&(ankle, point)| frame[ankle].place(point).y).chain(of_body).fold(f32::MAX, f32::min)
    };
    let levels: Vec<_> = frames.iter().map(|frame| lowest(frame)).collect();
    let low = quantile(levels.iter().copied(), 0.1).unwrap_or_default();
    quantile(levels.into_iter().filter(|level| (level - low).abs() < SAME_FLOOR * figure.leg), 0.5).unwrap_or(low)
}
