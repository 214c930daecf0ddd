//! A take whose root never moves, so that only its feet can give its path.

use super::support_points::SupportPoints;
use super::{Take, filtered};
use crate::body::figure::view::{BodyView, Seen};
use crate::math::{Vec3, smoothstep};
use crate::motion::Motion;
use crate::rig::{Bone, JointId};

/// A root that stays within this is fixed.
const FIXED: f32 = 0.001;
/// A path that stays within this is not worth having.
const LEAST_PATH: f32 = 0.04;
/// It rounds the corner where one foot takes over from the other.
const SMOOTHING_SECONDS: f32 = 0.04;
/// A foot that is this much higher than the lowest has about a third of its say.
const SAY_HEIGHT: f32 = 0.008;
/// A foot that is this far over the body's lowest point no longer carries it.
const LIFTED: f32 = 0.1;
/// Feet cannot move the ground farther than this without taking steps.
const LONGEST_REACH: f32 = 1.2;

/// The shift on each frame that puts the body on the floor and holds its feet, if its root is fixed and that matters.
pub(super) fn path(take: &Take, points: &SupportPoints) -> Option<Vec<Vec3>> {
    let (figure, timeline) = (take.body.figure(), &points.timeline);
    let view = BodyView::new(figure, take.poses, Seen::Directly);
    let is_fixed = |joint: JointId| {
        let places = view.each(|block| view.position(joint, block));
        places.iter().all(|place| (place - places.get(0)).norm() < FIXED * figure.size)
    };
    // Where legs hang from a marker on the floor, that stands still in sound clips too.
    let hips = *take.body.humanoid()?.map().bones.get(&Bone::Hips)?;
    if !(is_fixed(figure.body_root) && is_fixed(hips)) {
        return None;
    }
    let mut path = level_path(&Motion::new(take.body, take.clip, take.poses, false), points);
    let heights = filtered(&points.lowest, |values| timeline.blur(values, SMOOTHING_SECONDS));
    path.iter_mut().zip(heights).for_each(|(shift, height)| shift.y = -height);
    path.iter().any(|shift| shift.amax() > LEAST_PATH).then_some(path)
}

/// Undoes the sliding of the lowest feet. A cycle in place keeps only its sway, and ends where it began.
fn level_path(motion: &Motion, points: &SupportPoints) -> Vec<Vec3> {
    let timeline = &points.timeline;
    let ground_step = motion.ground_velocity / timeline.rate;
    let mut path = vec![Vec3::zeros()];
    for step in 0..timeline.steps() {
        let mean = |height: &dyn Fn(usize) -> f32| (height(step) + height(step + 1)) / 2.0;
        let lowest_foot = mean(&|frame| points.lowest_foot(frame).y);
        let (mut slide, mut says) = (Vec3::zeros(), 0.0);
        for (foot, support) in points.feet.iter().zip(&motion.feet) {
            let say = ((lowest_foot - mean(&|frame| foot[frame].y)) / SAY_HEIGHT).exp().max(f32::EPSILON);
            slide += (support.slip.get(step) + ground_step) * say;
            says += say;
        }
        let carried = smoothstep(LIFTED, LIFTED / 2.0, lowest_foot - mean(&|frame| points.lowest[frame]));
        path.push(path[step] - slide * carried / says);
    }
    let travel = path[timeline.steps()];
    if timeline.looped || (ground_step != Vec3::zeros() && travel.norm() > LONGEST_REACH) {
        path.iter_mut()
            .enumerate()
            .for_each(|(frame, shift)| *shift -= travel * frame as f32 / timeline.steps() as f32);
    }
    path
}
