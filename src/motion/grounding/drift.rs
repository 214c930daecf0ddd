//! Telling a floor that drifts from ground that really is higher or lower.
//!
//! Drift moves the whole body. A real change of level leaves something still while it happens, as the other foot is on
//! stairs and the hips are on a seat, or else it is a leap to another place.

use std::ops::{Range, RangeInclusive};

use super::support_points::SupportPoints;
use super::{SOUND, extent, filtered};
use crate::math::Vec3;
use crate::motion::Timeline;
use crate::motion::stance::{SAME_LEVEL, runs};

/// The ground under a body changes faster than this, in metres a second, when it steps or leaps to another level.
const STEPPING: f32 = 0.05;
const LEAPING: f32 = 0.4;
/// A point that holds the body rises at less than this share of the ground's speed, and slides slower than this.
const HOLDING_SHARE: f32 = 0.33;
const HOLDING_SPEED: f32 = 0.3;
/// A leap is real if it covers this much, either in height or over the ground. Capture can jump by less on the spot.
const LEAST_LEAP: f32 = 0.25;
const LEAP_SECONDS: f32 = 0.3;
/// Steps nearer to each other than this are one climb, in which no drift is looked for.
const CLIMB_SECONDS: f32 = 1.0;
const STEP_SECONDS: f32 = 0.2;
const SMOOTHING_SECONDS: f32 = 0.07;
/// A clip that is shorter than this, or a loop, may be meant to be in the air throughout.
const SHORT_SECONDS: f32 = 3.0;
/// A take is at fault if it stands off its floor for this long, or for a quarter of the time that it stands.
const FAULT_SECONDS: f32 = 0.5;

/// How far the floor has drifted up on each frame.
pub(super) fn heights(points: &SupportPoints) -> Vec<f32> {
    let (ground, climbing) = (&points.ground, climbing(points));
    // Between climbs the real level is constant, and across one the drift is.
    let (mut stretches, mut drift) = (Vec::new(), 0.0);
    for frames in runs(&climbing, false) {
        let level = ground[frames.start] - drift;
        drift = ground[frames.end - 1] - level;
        stretches.push((frames, level));
    }
    // The ground that comes nearest to the take's own floor is the floor.
    let nearest = (0..ground.len()).min_by(|&a, &b| ground[a].abs().total_cmp(&ground[b].abs())).unwrap_or(0);
    let floor = stretches.iter().find(|(frames, _)| frames.contains(&nearest)).map_or(0.0, |&(_, level)| level);

    let mut heights = vec![None; ground.len()];
    for (frames, level) in stretches {
        let level = if (level - floor).abs() < SAME_LEVEL { 0.0 } else { level - floor };
        frames.for_each(|frame| heights[frame] = Some(ground[frame] - level));
    }
    filtered(&bridged(&heights), |values| points.timeline.blur(values, SMOOTHING_SECONDS))
}

/// Whether a take that has drifted by these `heights` stands too far from its floor, for too long.
pub(super) fn is_fault(points: &SupportPoints, heights: &[f32]) -> bool {
    let timeline = &points.timeline;
    let standing = points.standing_on_ground();
    let may_be_in_air = timeline.looped || timeline.frames < timeline.span(SHORT_SECONDS);
    if may_be_in_air && extent(standing.clone().map(|frame| heights[frame])) < SOUND {
        return false;
    }
    let off = standing.clone().filter(|&frame| heights[frame].abs().min(points.ground[frame].abs()) > SOUND).count();
    off > timeline.span(FAULT_SECONDS).min(standing.count() / 4)
}

/// The frames around each real change of level.
fn climbing(points: &SupportPoints) -> Vec<bool> {
    let (timeline, ground) = (&points.timeline, &points.ground);
    // Capture jitters at high rates, so speeds are taken over a thirtieth of a second at least.
    let later = |frame: usize| (frame + timeline.span(1.0 / 30.0).max(1)).min(timeline.steps());
    let per_second = |frame: usize| timeline.rate / (later(frame) - frame) as f32;
    let speeds =
        Vec::from_iter((0..timeline.steps()).map(|at| (ground[later(at)] - ground[at]).abs() * per_second(at)));
    let height = |steps: &Range<usize>| (ground[later(steps.end - 1)] - ground[steps.start]).abs();

    let leaping = Vec::from_iter(speeds.iter().map(|&speed| speed > LEAPING));
    let mut changes = runs(&leaping, true);
    changes.retain(|steps| {
        let around = widened(steps, timeline, LEAP_SECONDS);
        let distance = (points.hips[*around.end()] - points.hips[*around.start()]).xz().norm();
        height(steps).max(distance) > LEAST_LEAP
    });
    for track in points.feet.iter().chain(&points.wrists).chain([&points.hips]) {
        let holds = |(frame, &speed): (usize, &f32)| {
            let own: Vec3 = (track[later(frame)] - track[frame]) * per_second(frame);
            speed > STEPPING && own.y.abs() < HOLDING_SHARE * speed && own.xz().norm() < HOLDING_SPEED
        };
        changes.extend(runs(&Vec::from_iter(speeds.iter().enumerate().map(holds)), true));
    }

    // Poor capture puts knees and hands through the floor, so a small change counts only with a foot at its bottom.
    let starts_or_ends_on_foot = |steps: &Range<usize>| {
        let (first, last) = (steps.start, later(steps.end - 1));
        points.is_on_foot(if ground[first] < ground[last] { first } else { last })
    };
    changes.retain(|steps| height(steps) > if starts_or_ends_on_foot(steps) { SAME_LEVEL } else { LEAST_LEAP });

    let mut climbing = vec![false; timeline.frames];
    for steps in &changes {
        climbing[widened(steps, timeline, STEP_SECONDS)].fill(true);
    }
    for pause in runs(&climbing, false) {
        if pause.len() < timeline.span(CLIMB_SECONDS).min(timeline.frames) {
            climbing[pause].fill(true);
        }
    }
    climbing
}

/// Fills each gap with a straight line between its ends, or with its one end. With no value at all, it gives zeros.
fn bridged(values: &[Option<f32>]) -> Vec<f32> {
    let mut filled = Vec::with_capacity(values.len());
    for (frame, value) in values.iter().enumerate() {
        let Some(value) = *value else { continue };
        let (before, steps) = (filled.last().copied().unwrap_or(value), frame + 1 - filled.len());
        filled.extend((1..=steps).map(|step| before + (value - before) * step as f32 / steps as f32));
    }
    filled.resize(values.len(), filled.last().copied().unwrap_or(0.0));
    filled
}

/// The frames in `run`, and those so many seconds to each side of it.
fn widened(run: &Range<usize>, timeline: &Timeline, seconds: f32) -> RangeInclusive<usize> {
    run.start.saturating_sub(timeline.span(seconds))..=(run.end + timeline.span(seconds)).min(timeline.steps())
}
