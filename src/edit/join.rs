//! Putting one take after another.
//!
//! Joint rotations cross-fade as usual. Hands and feet cross-fade as goals, and a foot blends its
//! steps, not its places: so one that stands still in both takes stays still, wherever each has it.
//! The fit then plants it, and lowers the hips if the leg cannot reach.

use std::ops::Range;

use simba::simd::SimdValue;

use super::Editor;
use super::take::Take;
use crate::Result;
use crate::math::{LANES, Placed, Transform, Vec3, about, mix, smoothstep, transform, twist_angle};
use crate::motion::round_between;
use crate::rig::{Bone, JointId};

/// A foot makes up what a fade left it behind over its next swing, or as many as add up to this share of the leg.
const CATCH_UP: f32 = 0.4;
/// How much more say a planted foot has in a fade than one in the air.
const PLANTED_SAY: f32 = 12.0;
/// Where a hand or foot should be on each frame of a take.
struct Trace {
    goals: Vec<Transform>,
    planted: Vec<f32>,
}

impl Trace {
    /// The move onto a frame, or off the first.
    fn step(&self, frame: usize) -> Vec3 {
        let frame = frame.max(1).min(self.goals.len() - 1);
        self.goals[frame].position() - self.goals[frame.saturating_sub(1)].position()
    }

    /// Its frames from `first` on, for a foot that is `behind` it there and makes that up only while it moves anyway.
    fn caught_up_with(&self, first: usize, behind: Vec3, leg: f32) -> Vec<Transform> {
        let swings = (first..self.goals.len()).map(|frame| self.step(frame).norm() * (1.0 - self.planted[frame]));
        let mut stride = 0.0;
        for swung in swings.clone() {
            if swung == 0.0 && stride >= CATCH_UP * leg {
                break;
            }
            stride += swung;
        }
        let mut travelled = 0.0;
        let path = self.goals[first..].iter().zip(swings).map_while(|(own, swung)| {
            travelled += swung;
            let left = smoothstep(f32::max(stride, CATCH_UP * leg), 0.0, travelled);
            (left != 0.0).then(|| transform(own.position() + behind * left, own.rotation))
        });
        path.collect()
    }
}

impl Editor<'_> {
    /// Plays a take so many `times`: straight on if it is a loop, and otherwise with a fade between.
    pub(super) fn repeat(&self, mut take: Take, times: usize, rate: f32, overlap: usize) -> Result<Take> {
        let (_, seam) = self.seam(&take);
        let loops = seam.loops(take.looping);
        if loops && !seam.is_closed(false) {
            self.close(&mut take, rate);
        }
        take.keeps_root = false;
        let (mut whole, anchor) = (take.clone(), self.anchor(&take));
        let (overlap, [held_before, held_after]) =
            if loops || overlap == 0 { (overlap, [0; 2]) } else { self.way_back(&take, rate, overlap) };
        self.check_size(
            (take.frames() + held_before + held_after - overlap.min(take.frames() / 2)).saturating_mul(times),
        )?;
        for _ in 1..times {
            let mut again = take.clone();
            if loops {
                again.place(&round_between(&take.poses.world(anchor, 0), &whole.first_and_last(anchor)[1], self.up));
                append(&mut whole, again, 1, |_| 0.0);
            } else {
                whole.hold_until(whole.frames() + held_after);
                again.hold_before(held_before);
                self.join(&mut whole, again, overlap)?;
            }
        }
        Ok(whole)
    }

    /// Fades from the last `overlap` steps of `whole` into the first of `next`.
    pub(super) fn join(&self, whole: &mut Take, mut next: Take, overlap: usize) -> Result<()> {
        // A single pose is held for as long as the fade needs.
        let length = |take: &Take| if take.frames() == 1 { 2 * overlap + 1 } else { take.frames() };
        self.check_size(length(whole) + length(&next))?;
        whole.hold_until(length(whole));
        next.hold_until(length(&next));
        (0..self.rig.joints().len()).filter(|&joint| next.drives(joint)).for_each(|joint| whole.poses.drive(joint));
        whole.keeps_root = false;
        let shared = 1 + overlap.min(whole.frames().min(next.frames()) / 2);
        let (start, moving) = (whole.frames() - shared, self.moving(whole));
        next.place(&self.line_up(whole, &next, start));
        let progress =
            |frame: usize| if shared == 1 { 1.0 } else { smoothstep(0.0, (shared - 1) as f32, frame as f32) };

        let paths = Vec::from_iter((0..self.ends.len()).map(|end| self.end_path(end, whole, &next, start, &progress)));
        for (frame, old) in whole.ends[start..].iter().enumerate() {
            let mut world = Vec::<Transform>::with_capacity(moving.len());
            for joint in 0..moving.len() {
                let local = |take: &Take, at: usize| self.local(take, &moving, joint, at / LANES).extract(at % LANES);
                let blended = mix(&local(whole, start + frame), &local(&next, frame), progress(frame));
                let mut placed = self.rig.to_world(joint, &blended, &world);
                if let Some(end) = self.ends.iter().position(|end| end.joint == joint) {
                    placed.rotation = paths[end][frame].rotation;
                }
                world.push(placed);
            }
            world.into_iter().enumerate().for_each(|(joint, world)| next.poses.set_world(joint, frame, world));
            next.ends[frame].planted.iter_mut().zip(old.planted).for_each(|(new, old)| *new = old.min(*new));
        }
        for (end, path) in paths.iter().enumerate() {
            for (frame, goal) in path.iter().enumerate() {
                next.ends[frame].reach[end] = goal.position() - next.poses.position(self.ends[end].joint, frame);
            }
        }
        whole.looping = false;
        append(whole, next, shared, progress);
        Ok(())
    }

    /// The joint whose place and heading stand for the body's.
    pub(super) fn anchor(&self, take: &Take) -> JointId {
        let hips = self.body.and_then(|body| body.map().bones.get(&Bone::Hips).copied());
        hips.or_else(|| (0..self.rig.joints().len()).find(|&joint| take.drives(joint))).unwrap_or(0)
    }

    /// How far the `anchor` has turned from rest about the vertical.
    pub(super) fn heading(&self, take: &Take, frame: usize, anchor: JointId) -> f32 {
        twist_angle(
            take.poses.world(anchor, frame).rotation * self.rig.rest_world()[anchor].rotation.inverse(),
            self.up,
        )
    }

    /// The level move and turn that bring the first frames of `new` onto those of `old` from `start` on, on average.
    fn line_up(&self, old: &Take, new: &Take, start: usize) -> Transform {
        let (anchor, shared) = (self.anchor(old), 0..old.frames() - start);
        let turns =
            shared.clone().map(|at| (self.heading(old, start + at, anchor) - self.heading(new, at, anchor)).sin_cos());
        let (sin, cos) = turns.fold((0.0, 0.0), |sum, turn| (sum.0 + turn.0, sum.1 + turn.1));
        let turn = about(self.up, f32::atan2(sin, cos));
        let gaps =
            shared.clone().map(|at| old.poses.position(anchor, start + at) - turn * new.poses.position(anchor, at));
        let gap = gaps.sum::<Vec3>() / shared.len() as f32;
        transform(self.level(gap), turn)
    }

    pub(super) fn level(&self, vector: Vec3) -> Vec3 {
        vector - self.up * vector.dot(&self.up)
    }

    /// Where a hand or foot goes from the `start` of a fade until it is back on the new take's own path.
    fn end_path(
        &self,
        end: usize,
        old: &Take,
        new: &Take,
        start: usize,
        progress: &dyn Fn(usize) -> f32,
    ) -> Vec<Transform> {
        let (joint, leg, shared) = (self.ends[end].joint, self.rig.leg_length(), old.frames() - start);
        let trace = |take: &Take, frames: Range<usize>| Trace {
            planted: take.ends[frames.clone()].iter().map(|ends| ends.planted[end]).collect(),
            goals: frames.map(|frame| take.goal(end, joint, frame)).collect(),
        };
        let (old, new) = (trace(old, start..old.frames()), trace(new, 0..new.frames()));
        if !self.ends[end].is_foot {
            return (0..shared).map(|index| mix(&old.goals[index], &new.goals[index], progress(index))).collect();
        }
        let (mut path, mut share) = (vec![old.goals[0]], 0.0f32);
        for index in 1..shared {
            let say = |trace: &Trace| 1.0 + PLANTED_SAY * trace.planted[index];
            let (stay, go) = ((1.0 - progress(index)) * say(&old), progress(index) * say(&new));
            share = share.max(go / (stay + go));
            let blended = mix(&old.goals[index], &new.goals[index], share);
            let stepped = path[index - 1].position() + old.step(index).lerp(&new.step(index), share);
            path.push(transform(blended.position() + self.level(stepped - blended.position()), blended.rotation));
        }
        let behind = path[shared - 1].position() - new.goals[shared - 1].position();
        path.extend(new.caught_up_with(shared, behind, leg));
        path
    }
}

/// Replaces the last `shared` frames of `whole` with the first of `next`, and goes on with the rest.
fn append(whole: &mut Take, mut next: Take, shared: usize, progress: impl Fn(usize) -> f32) {
    let (start, length) = (whole.frames() - shared, whole.frames() - shared + next.frames());
    next.morphs.keys().for_each(|name| _ = whole.morphs.entry(name.clone()).or_default());
    for (name, weights) in &mut whole.morphs {
        weights.resize(length, 0.0);
        let added = next.morphs.remove(name).unwrap_or_default().into_iter().chain(std::iter::repeat(0.0));
        for (frame, (weight, added)) in weights[start..].iter_mut().zip(added).enumerate() {
            *weight += (added - *weight) * if frame < shared { progress(frame) } else { 1.0 };
        }
    }
    whole.events.extend(next.events.into_iter().map(|(frame, event)| (frame + start as f32, event)));
    whole.poses.splice(start, &next.poses);
    whole.ends.splice(start.., next.ends);
}
