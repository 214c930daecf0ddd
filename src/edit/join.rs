//! Putting one take after another.
//!
//! Joint rotations cross-fade as usual. Hands and feet cross-fade as goals, and a foot blends its
//! steps, not its places: so one that stands still in both takes stays still, wherever each has it.

use super::Editor;
use super::take::{Frame, Take};
use crate::Result;
use crate::math::{Placed, Transform, Vec3, about, blend, smoothstep, transform, twist_angle};
use crate::rig::{Bone, JointId};

/// A take is a closed loop if it ends this near its first pose, as a share of the leg.
const CLOSED: f32 = 0.02;
/// A foot makes up what a fade left it behind over its next swing, or as many as add up to this share of the leg.
const CATCH_UP: f32 = 0.4;
/// How much more say a planted foot has in a fade than one in the air.
const PLANTED_SAY: f32 = 12.0;
/// A foot is planted below the first of these shares of its fastest step, and in the air above the second.
const LIFT_OFF: [f32; 2] = [0.08, 0.3];
/// A foot's fastest step counts as at least this share of the leg, so that one that only trembles stays planted.
const LEAST_STEP: f32 = 0.01;
/// The most that the body is lowered to keep a foot within reach, as a share of the leg.
const MOST_DROP: f32 = 0.2;

/// Where a hand or foot should be on each frame of a take.
struct Trace(Vec<Transform>);

impl Trace {
    /// The move onto a frame, or off the first.
    fn step(&self, frame: usize) -> Vec3 {
        let frame = frame.max(1).min(self.0.len() - 1);
        self.0[frame].position() - self.0[frame.saturating_sub(1)].position()
    }

    /// From 0 to 1. The clip's rate is unknown here, so steps are measured against the `fastest`.
    fn in_air(&self, frame: usize, fastest: f32) -> f32 {
        smoothstep(LIFT_OFF[0], LIFT_OFF[1], self.step(frame).norm() / fastest)
    }

    /// Its frames from `first` on, for a foot that is `behind` it there and makes that up only while it moves anyway.
    fn caught_up_with(&self, first: usize, behind: Vec3, fastest: f32, leg: f32) -> Vec<Transform> {
        let swings = (first..self.0.len()).map(|frame| self.step(frame).norm() * self.in_air(frame, fastest));
        let mut stride = 0.0;
        for swung in swings.clone() {
            if swung == 0.0 && stride >= CATCH_UP * leg {
                break;
            }
            stride += swung;
        }
        let mut travelled = 0.0;
        let path = self.0[first..].iter().zip(swings).map_while(|(own, swung)| {
            travelled += swung;
            let left = smoothstep(f32::max(stride, CATCH_UP * leg), 0.0, travelled);
            (left != 0.0).then(|| transform(own.position() + behind * left, own.rotation))
        });
        path.collect()
    }
}

impl Editor<'_> {
    /// Plays a take again after `whole`: straight on if it is a closed loop, and otherwise with a fade.
    pub(super) fn repeat(&self, whole: &mut Take, mut again: Take, overlap: usize) -> Result<()> {
        let (anchor, moving) = (self.anchor(whole), self.moving(&whole.driven));
        let (end, start) = (&whole.frames[whole.frames.len() - 1..], &again.frames[..1]);
        // A loop that climbs goes on climbing.
        let mut placement = self.line_up(end, start, anchor);
        placement.translation.vector +=
            end[0].world[anchor].position() - (placement * start[0].world[anchor]).position();
        let gaps = (0..moving.len())
            .filter(|&joint| moving[joint])
            .map(|joint| ((placement * start[0].world[joint]).position() - end[0].world[joint].position()).norm());
        if gaps.fold(0.0, f32::max) > CLOSED * self.rig.leg_length() {
            return self.join(whole, again, overlap);
        }
        let rise = placement.translation.vector.dot(&self.up);
        if rise.abs() < CLOSED * self.rig.leg_length() {
            placement.translation.vector -= self.up * rise;
        }
        again.place(&placement);
        append(whole, again, 1, |_| 0.0);
        Ok(())
    }

    /// Fades from the last `overlap` steps of `whole` into the first of `next`.
    pub(super) fn join(&self, whole: &mut Take, mut next: Take, overlap: usize) -> Result<()> {
        // A single pose is held for as long as the fade needs.
        let length = |take: &Take| if take.frames.len() == 1 { 2 * overlap + 1 } else { take.frames.len() };
        self.check_size(length(whole) + length(&next))?;
        whole.hold_until(length(whole));
        next.hold_until(length(&next));
        whole.driven.iter_mut().zip(&next.driven).for_each(|(driven, other)| *driven |= other);
        let shared = 1 + overlap.min(whole.frames.len().min(next.frames.len()) / 2);
        let (start, moving) = (whole.frames.len() - shared, self.moving(&whole.driven));
        next.place(&self.line_up(&whole.frames[start..], &next.frames[..shared], self.anchor(whole)));
        let progress =
            |frame: usize| if shared == 1 { 1.0 } else { smoothstep(0.0, (shared - 1) as f32, frame as f32) };

        let paths: Vec<_> = (0..self.ends.len())
            .map(|end| self.end_path(end, &whole.frames[start..], &next.frames, &progress))
            .collect();
        for (index, (old, new)) in whole.frames[start..].iter().zip(&mut next.frames).enumerate() {
            let mut world = Vec::<Transform>::with_capacity(moving.len());
            for joint in 0..moving.len() {
                let [old, new] = [old, &*new].map(|frame| self.local(&frame.world, &moving, joint));
                let mut placed = self.rig.to_world(joint, &mix(&old, &new, progress(index)), &world);
                if let Some(end) = self.ends.iter().position(|end| end.joint == joint) {
                    placed.rotation = paths[end][index].rotation;
                }
                world.push(placed);
            }
            new.world = world;
        }
        for (index, frame) in next.frames.iter_mut().enumerate() {
            for (end, path) in paths.iter().enumerate().filter(|(_, path)| index < path.len()) {
                frame.reach[end] = path[index].position() - frame.world[self.ends[end].joint].position();
            }
        }
        self.lower_hips(&mut next, &moving, shared);
        whole.looping = false;
        append(whole, next, shared, progress);
        Ok(())
    }

    /// The joint whose place and heading stand for the body's.
    fn anchor(&self, take: &Take) -> JointId {
        let hips = self.body.and_then(|body| body.map().bones.get(&Bone::Hips).copied());
        hips.or_else(|| take.driven.iter().position(|&driven| driven)).unwrap_or(0)
    }

    /// The level move and turn that bring the frames `new` onto the frames `old`, on average.
    fn line_up(&self, old: &[Frame], new: &[Frame], anchor: JointId) -> Transform {
        let turns = old.iter().zip(new).map(|(old, new)| {
            let heading = |frame: &Frame| {
                twist_angle(frame.world[anchor].rotation * self.rig.rest_world()[anchor].rotation.inverse(), self.up)
            };
            (heading(old) - heading(new)).sin_cos()
        });
        let (sin, cos) = turns.fold((0.0, 0.0), |sum, turn| (sum.0 + turn.0, sum.1 + turn.1));
        let turn = about(self.up, f32::atan2(sin, cos));
        let gap = old
            .iter()
            .zip(new)
            .map(|(old, new)| old.world[anchor].position() - turn * new.world[anchor].position())
            .sum::<Vec3>()
            / old.len() as f32;
        transform(self.level(gap), turn)
    }

    fn level(&self, vector: Vec3) -> Vec3 {
        vector - self.up * vector.dot(&self.up)
    }

    /// Where a hand or foot goes from the start of a fade until it is back on the new take's own path.
    fn end_path(&self, end: usize, old: &[Frame], new: &[Frame], progress: &dyn Fn(usize) -> f32) -> Vec<Transform> {
        let (joint, leg, shared) = (self.ends[end].joint, self.rig.leg_length(), old.len());
        let goal =
            |frame: &Frame| transform(frame.world[joint].position() + frame.reach[end], frame.world[joint].rotation);
        let [old, new] = [old, new].map(|frames| Trace(frames.iter().map(goal).collect()));
        if !self.ends[end].is_foot {
            return (0..shared).map(|index| mix(&old.0[index], &new.0[index], progress(index))).collect();
        }
        let steps = [&old, &new].into_iter().flat_map(|trace| (1..trace.0.len()).map(|index| trace.step(index)));
        let fastest = steps.map(|step| step.norm()).fold(LEAST_STEP * leg, f32::max);

        let (mut path, mut share) = (vec![old.0[0]], 0.0f32);
        for index in 1..shared {
            let say = |trace: &Trace| 1.0 + PLANTED_SAY * (1.0 - trace.in_air(index, fastest));
            let (stay, go) = ((1.0 - progress(index)) * say(&old), progress(index) * say(&new));
            share = share.max(go / (stay + go));
            let blended = mix(&old.0[index], &new.0[index], share);
            let stepped = path[index - 1].position() + old.step(index).lerp(&new.step(index), share);
            path.push(transform(blended.position() + self.level(stepped - blended.position()), blended.rotation));
        }
        let behind = path[shared - 1].position() - new.0[shared - 1].position();
        path.extend(new.caught_up_with(shared, behind, fastest, leg));
        path
    }

    /// Lowers the body, smoothly, wherever a foot's goal has gone out of its leg's reach.
    fn lower_hips(&self, take: &mut Take, moving: &[bool], ease: usize) {
        let legs = || {
            self.ends
                .iter()
                .enumerate()
                .filter(|(_, end)| end.is_foot)
                .filter_map(|(index, end)| Some((index, &self.rig.chains()[end.chain?])))
        };
        let needed = take.frames.iter().map(|frame| {
            let drops = legs().filter(|(end, _)| frame.reach[*end] != Vec3::zeros()).map(|(end, chain)| {
                let [hip, knee, ankle] =
                    [chain.links[0], chain.links[1], chain.tip].map(|joint| frame.world[joint].position());
                let (to_goal, length) = (ankle + frame.reach[end] - hip, (knee - hip).norm() + (ankle - knee).norm());
                let reach = (length + (ankle - hip).norm()) / 2.0;
                (-to_goal.dot(&self.up) - (reach * reach - self.level(to_goal).norm_squared()).max(0.0).sqrt())
                    .min(MOST_DROP * length)
            });
            drops.fold(0.0, f32::max)
        });
        let needed: Vec<_> = needed.collect();
        for (index, frame) in take.frames.iter_mut().enumerate() {
            let near = needed.iter().enumerate().take(index + ease + 1).skip(index.saturating_sub(ease));
            // The first frame has to meet the take before, so the easing toward it is shorter.
            let eased = near.map(|(other, drop)| {
                drop * smoothstep(
                    ease.min(if other > index { other } else { ease }) as f32,
                    0.0,
                    other.abs_diff(index) as f32,
                )
            });
            let step = self.up * eased.filter(|drop| drop.is_finite()).fold(0.0, f32::max);
            frame
                .world
                .iter_mut()
                .zip(moving)
                .filter(|(_, moving)| **moving)
                .for_each(|(joint, _)| joint.translation.vector -= step);
            legs().for_each(|(end, _)| frame.reach[end] += step);
        }
    }
}

fn mix(old: &Transform, new: &Transform, share: f32) -> Transform {
    transform(old.position().lerp(&new.position(), share), blend(old.rotation, new.rotation, share))
}

/// Replaces the last `shared` frames of `whole` with the first of `next`, and goes on with the rest.
fn append(whole: &mut Take, mut next: Take, shared: usize, progress: impl Fn(usize) -> f32) {
    let (start, length) = (whole.frames.len() - shared, whole.frames.len() - shared + next.frames.len());
    next.morphs.keys().for_each(|name| _ = whole.morphs.entry(name.clone()).or_default());
    for (name, weights) in &mut whole.morphs {
        weights.resize(length, 0.0);
        let added = next.morphs.remove(name).unwrap_or_default().into_iter().chain(std::iter::repeat(0.0));
        for (frame, (weight, added)) in weights[start..].iter_mut().zip(added).enumerate() {
            *weight += (added - *weight) * if frame < shared { progress(frame) } else { 1.0 };
        }
    }
    whole.events.extend(next.events.into_iter().map(|(frame, event)| (frame + start as f32, event)));
    whole.frames.truncate(start);
    whole.frames.append(&mut next.frames);
}
