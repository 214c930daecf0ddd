//! The speed of the ground under a cycle that runs in place.

use super::support::Strides;
use super::timeline::Timeline;
use crate::math::{Frames, Vec3, Wide, quantile};

/// The slowest that such a ground moves.
const SLOWEST: f32 = 0.2;
/// A foot is down for at least this share of a stride, even in a gallop.
const LEAST_DUTY: f32 = 0.25;
/// A foot this near the lowest that any comes is down.
const DOWN: f32 = 0.035;

/// The velocity of the ground, if the `hips` stay put and nearly all `feet` move one way while they are down.
pub(super) fn ground_velocity(timeline: &Timeline, hips: &Frames<Vec3<Wide>>, feet: &[Strides]) -> Option<Vec3> {
    let (steps, seconds) = (timeline.steps(), timeline.steps() as f32 / timeline.rate);
    if seconds < 0.25 || (hips.get(steps) - hips.get(0)).xz().norm() > 0.12 * seconds.max(0.5) {
        return None;
    }
    let slips = Vec::from_iter(feet.iter().map(Strides::slip));
    let strokes = Vec::from_iter(feet.iter().zip(&slips).filter_map(|(foot, slip)| stroke(timeline, foot, slip)));
    let mean = strokes.iter().sum::<Vec3>() / strokes.len().max(1) as f32;
    let agrees = |velocity: Vec3| velocity.dot(&mean) > 0.3 * mean.norm_squared();
    let agreeing = strokes.iter().filter(|&&stroke| agrees(stroke)).count();
    if mean.norm() < SLOWEST || agreeing < 2 || 4 * agreeing < 3 * strokes.len() {
        return None;
    }

    // Feet that slide for a while and stand for the rest, as in getting up, are on no treadmill.
    let height = |foot: &Strides, step: usize| foot.clearance.get(step).max(foot.clearance.get(step + 1));
    let lowest = feet.iter().flat_map(|foot| foot.clearance.iter()).fold(f32::MAX, f32::min).max(0.0);
    let (mut supported, mut carried) = (0, 0);
    for step in 0..steps {
        let mut down = feet.iter().zip(&slips).filter(|(foot, _)| height(foot, step) < lowest + DOWN).peekable();
        supported += usize::from(down.peek().is_some());
        carried += usize::from(down.any(|(_, slip)| agrees(slip.get(step) * timeline.rate)));
    }
    (5 * carried >= 3 * supported).then_some(mean)
}

/// A foot's usual velocity while it is lowest, if it comes down at all.
fn stroke(timeline: &Timeline, foot: &Strides, slip: &Frames<Vec3<Wide>>) -> Option<Vec3> {
    // A toe may drag through the floor on its way forward, so the ankle has a say.
    let height = |frame: usize| foot.joint.get(frame).y + foot.clearance.get(frame).max(0.0);
    let mut steps = Vec::from_iter((0..timeline.steps()).map(|step| (height(step) + height(step + 1), step)));
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    steps.truncate((steps.len() as f32 * LEAST_DUTY).ceil() as usize);
    if foot.clearance.get(steps.first()?.1) > 0.1 {
        return None;
    }
    let median = |axis: usize| quantile(steps.iter().map(|&(_, step)| slip.get(step)[axis] * timeline.rate), 0.5);
    Some(Vec3::new(median(0)?, median(1)?, median(2)?))
}
