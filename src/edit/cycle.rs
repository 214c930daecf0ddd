//! Making a loop: finding the best whole cycle in a take, and closing the seam between its ends.
//!
//! Lengths are metres on a standard leg.

use std::ops::RangeInclusive;

use super::Editor;
use super::take::Take;
use crate::math::{Frames, Placed, Quat, Transform, Vec3, about, smoothstep, transform, twist_angle};
use crate::motion::{LEAST_TURN, Seam, close_track, round_between, swing_progress};
use crate::rig::{Bone, JointId, Side};

/// How long a cycle may be, in seconds.
const PERIODS: RangeInclusive<f32> = 0.3..=8.0;
/// Cycles that are shorter than this are no better for it.
const USUAL_PERIOD: f32 = 0.8;
/// Poses are compared at about this many a second.
const SEARCH_RATE: f32 = 30.0;
/// A difference in speed counts as the distance that it makes in these seconds.
const SPEED_SECONDS: f32 = 0.1;
/// What any seam costs, so that standing still is no cycle, and what each radian of turn adds.
const LEAST_GAP: f32 = 0.01;
const GAP_PER_RADIAN: f32 = 0.05;
/// A cycle that turns by less than this is from a take that curves.
const WIDEST_CURVE: f32 = 80f32.to_radians();
/// The most joints that are compared.
const MOST_COMPARED: usize = 16;
/// The time on each side of the seam over which speeds are matched.
const EASE_SECONDS: f32 = 0.2;
/// A foot that closing the joints moves by less than this is left to the fit, which plants it without bending the knee.
const SLIGHT_SLIP: f32 = 0.04;
/// The speed at which a repeat fades back to its first pose, and the most seconds that it takes.
const FADE_SPEED: f32 = 0.5;
const LONGEST_FADE: f32 = 1.5;
/// A body whose joints are all slower than this is at rest.
const AT_REST: f32 = 0.35;
/// A body whose hips and feet all end this much higher, or lower, is climbing.
const LEAST_CLIMB: f32 = 0.08;

impl Editor<'_> {
    /// What one round of a take does to the body, and how nearly it then meets itself.
    pub(super) fn seam(&self, take: &Take) -> (Transform, Seam) {
        let (anchor, moving) = (self.anchor(take), self.moving(take));
        let [first, last] = take.first_and_last(anchor);
        let round = round_between(&first, &last, self.up);
        let joints =
            (0..moving.len()).filter(|&joint| moving[joint] && (joint == anchor || !self.rig.carries(joint, anchor)));
        let points = joints.map(|joint| take.first_and_last(joint).map(|it| it.position()));
        (round, Seam::new(&round, points, self.size()))
    }

    /// The frames of the best cycle: one that ends as it begins, with much movement between, and soon.
    /// `None` if the take never comes back to a pose.
    pub(super) fn best_cycle(&self, take: &Take, rate: f32) -> Option<RangeInclusive<usize>> {
        let (stride, joints) = ((rate / SEARCH_RATE).round().max(1.0) as usize, self.compared_joints(take));
        let frames = (0..take.frames()).step_by(stride);
        let states = Vec::from_iter(frames.map(|frame| self.state(take, &joints, frame, stride, rate)));
        let (mut best, mut lowest) = (None, f32::MAX);
        for (start, (first_heading, first)) in states.iter().enumerate() {
            let mut departure = 0.0;
            for (steps, (heading, state)) in states[start..].iter().enumerate().skip(1) {
                let seconds = (steps * stride) as f32 / rate;
                if seconds > *PERIODS.end() {
                    break;
                }
                let gap = gap_between(first, state);
                departure += gap;
                let (movement, turn) = (departure / steps as f32, heading.angle_to(first_heading));
                let cost = (gap + LEAST_GAP + GAP_PER_RADIAN * turn) / movement * seconds.max(USUAL_PERIOD).powf(0.75);
                if seconds >= *PERIODS.start() && gap < 0.8 * movement && cost < lowest {
                    (best, lowest) = (Some(start * stride..=(start + steps) * stride), cost);
                }
            }
        }
        best
    }

    /// How a take that is no loop gets from its end back to its start: the steps of the fade, which are at least
    /// `shortest`, and how many frames its first and its last pose are held for.
    ///
    /// A body at rest takes the time that it needs. One that is moving fades where its two ends are in step.
    pub(super) fn way_back(&self, take: &Take, rate: f32, shortest: usize) -> (usize, [usize; 2]) {
        let (joints, last, longest) = (self.compared_joints(take), take.frames() - 1, (LONGEST_FADE * rate) as usize);
        let window = longest.max(shortest).min(last / 2);
        let states =
            |first: usize| Vec::from_iter((first..=first + window).map(|at| self.state(take, &joints, at, 1, rate).1));
        let (start, end) = (states(0), states(last - window));
        let is_still = [&start[0], &end[window]]
            .map(|state| state.iter().skip(1).step_by(2).all(|speed| speed.norm() < AT_REST * SPEED_SECONDS));
        if is_still.contains(&true) {
            let needed = (gap_between(&start[0], &end[window]) / FADE_SPEED * rate) as usize;
            let steps = needed.min(longest).max(shortest);
            return (steps, is_still.map(|is_still| if is_still { steps - shortest } else { 0 }));
        }
        let cost = |steps: usize| {
            let gaps = start.iter().zip(&end[window - steps..]).map(|(start, end)| gap_between(start, end));
            (LEAST_GAP + gaps.sum::<f32>() / (steps + 1) as f32) / (steps as f32).sqrt()
        };
        let costs = (shortest..=window).map(|steps| (cost(steps), steps));
        (costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(shortest, |best| best.1), [0; 2])
    }

    fn compared_joints(&self, take: &Take) -> Vec<JointId> {
        if let Some(body) = self.body {
            let limbs = [Bone::LowerLeg, Bone::Foot, Bone::LowerArm, Bone::Hand];
            let bones = limbs.into_iter().flat_map(|bone| Side::BOTH.map(bone)).chain([Bone::Hips, Bone::Head]);
            return bones.filter_map(|bone| body.bone(bone)).collect();
        }
        let moving = self.moving(take);
        let all = Vec::from_iter((0..moving.len()).filter(|&joint| moving[joint]));
        all.iter().copied().step_by(all.len().div_ceil(MOST_COMPARED).max(1)).collect()
    }

    /// The body's heading on a frame, and the place and the speed of each of some joints as the body sees them.
    fn state(&self, take: &Take, joints: &[JointId], frame: usize, stride: usize, rate: f32) -> (Quat, Vec<Vec3>) {
        let (anchor, place) = (self.anchor(take), |joint: JointId, at: usize| take.poses.position(joint, at));
        let heading = about(self.up, self.heading(take, frame, anchor));
        let (before, after) = (frame.saturating_sub(stride), (frame + stride).min(take.frames() - 1));
        let per_step = SPEED_SECONDS * rate / (after - before).max(1) as f32;
        let parts = joints.iter().flat_map(|&joint| {
            [place(joint, frame) - place(anchor, frame), (place(joint, after) - place(joint, before)) * per_step]
        });
        (heading, parts.map(|part| heading.inverse() * part / self.size()).collect())
    }

    /// Unbends the path of a cycle, unless it turns so far that the turn is the point of it.
    pub(super) fn straighten(&self, take: &mut Take) {
        let (anchor, steps) = (self.anchor(take), take.frames() - 1);
        let [first, last] = take.first_and_last(anchor);
        let turn = twist_angle(round_between(&first, &last, self.up).rotation, self.up);
        if turn.abs() > WIDEST_CURVE {
            return;
        }
        let unturned = |frame: f32| about(self.up, -turn * frame / steps as f32);
        let (mut was, mut place) = (first.position(), first.position());
        let moves = Frames::from_fn(take.frames(), |frame| {
            let own = take.poses.position(anchor, frame);
            place += unturned(frame as f32 - 0.5) * (own - std::mem::replace(&mut was, own));
            transform(place - unturned(frame as f32) * own, unturned(frame as f32))
        });
        take.poses.carry(|block| moves.blocks()[block]);
    }

    /// Makes a take end as it begins, in pose and in speed. The difference is shared among all its frames, and
    /// a foot takes its share while it is in the air.
    pub(super) fn close(&self, take: &mut Take, rate: f32) {
        take.keeps_root = false;
        let (steps, moving, round) = (take.frames() - 1, self.moving(take), self.steady_round(take));
        if steps == 0 {
            return;
        }
        let ease = ((EASE_SECONDS * rate).round() as usize).min(steps / 2);
        let evenly = Vec::from_iter((0..=steps).map(|frame| frame as f32 / steps as f32));
        let feet = Vec::from_iter((0..self.ends.len()).filter(|&end| self.ends[end].is_foot).map(|end| {
            let mut path = Vec::from_iter((0..=steps).map(|frame| take.goal(end, self.ends[end].joint, frame)));
            let planted = Vec::from_iter(take.ends.iter().map(|ends| ends.planted[end]));
            close_track(&mut path, &round, &swing_progress(&planted), ease);
            (end, path)
        }));

        // Children first, so that each joint is closed in the frame that its parent had.
        let joints = (0..moving.len()).filter(|&joint| moving[joint]);
        let joints = Vec::from_iter(joints.map(|it| (it, self.rig.joints()[it].parent.filter(|&above| moving[above]))));
        for &(joint, parent) in joints.iter().rev() {
            let world = |joint: JointId, frame: usize| take.poses.world(joint, frame);
            let local = |frame| parent.map_or(world(joint, frame), |it| world(it, frame).inv_mul(&world(joint, frame)));
            let mut track = Vec::from_iter((0..=steps).map(local));
            close_track(&mut track, &if parent.is_some() { Transform::identity() } else { round }, &evenly, ease);
            track.into_iter().enumerate().for_each(|(frame, local)| take.poses.set_world(joint, frame, local));
        }
        for block in 0..take.poses.timing().blocks() {
            let world = take.poses.block_mut(block);
            for (joint, parent) in joints.iter().filter_map(|&(joint, parent)| Some((joint, parent?))) {
                world[joint] = world[parent] * world[joint];
            }
        }

        let slight = SLIGHT_SLIP * self.size();
        for (end, path) in feet {
            let slip = |frame: usize| path[frame].position() - take.poses.position(self.ends[end].joint, frame);
            if (0..=steps).any(|frame| slip(frame).norm() > slight) {
                self.set_goals(take, end, &path);
            }
        }
        for weights in take.morphs.values_mut() {
            let (gap, middle) = (weights[0] - weights[steps], (weights[0] + weights[steps]) / 2.0);
            let last = weights.len() - 1;
            for (frame, weight) in weights.iter_mut().enumerate() {
                let near = |end: usize| smoothstep(ease.max(1) as f32, 0.0, frame.abs_diff(end) as f32);
                *weight += gap / 2.0 * (near(last) - near(0));
            }
            (weights[0], weights[last]) = (middle, middle);
        }
    }

    /// What a round does once it is closed. A slight turn or rise is only drift, and a body that takes no step stays put.
    fn steady_round(&self, take: &Take) -> Transform {
        let anchor = self.anchor(take);
        let [first, last] = take.first_and_last(anchor);
        let feet = || (0..self.ends.len()).filter(|&end| self.ends[end].is_foot);
        if feet().next().is_some() && feet().all(|end| take.ends.iter().all(|ends| ends.planted[end] > 0.99)) {
            return Transform::identity();
        }
        let mut turn = round_between(&first, &last, self.up).rotation;
        if twist_angle(turn, self.up).abs() < LEAST_TURN {
            turn = Quat::identity();
        }
        let rise = |joint: JointId| {
            let [first, last] = take.first_and_last(joint);
            (last.position() - first.position()).dot(&self.up)
        };
        let mut rises = feet().map(|end| rise(self.ends[end].joint)).chain([rise(anchor)]);
        let climbs = rises.all(|own| own * rise(anchor).signum() > LEAST_CLIMB * self.size());
        let travel = last.position() - turn * first.position();
        transform(if climbs { travel } else { self.level(travel) }, turn)
    }
}

/// How far apart two [states](Editor::state) are, for the usual joint.
fn gap_between(first: &[Vec3], second: &[Vec3]) -> f32 {
    let squares: f32 = first.iter().zip(second).map(|(a, b)| (a - b).norm_squared()).sum();
    (2.0 * squares / first.len().max(1) as f32).sqrt()
}
