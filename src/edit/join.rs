//! Putting one take after another.
//!
//! Joint rotations cross-fade as usual. Hands and feet cross-fade as goals, and a foot blends its
//! steps, not its places: so one that stands still in both takes stays still, wherever each has it.

use super::Editor;
use super::take::{Frame, Take};
use crate::Result;
use crate::math::{Placed, Transform, Vec3, blend, smoothstep, transform, twist_angle};
use crate::rig::JointId;

/// A take is a closed loop if it ends this near its first pose, as a share of the leg.
const CLOSED: f32 = 0.02;
/// A foot makes up what a fade left it behind over its next swing, or as many as add up to this share of the leg.
const CATCH_UP: f32 = 0.4;
/// How much more say a planted foot has in a fade than one in the air.
const PLANTED_SAY: f32 = 12.0;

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
        let hips = self.body.and_then(|body| body.map().bones.get(&crate::rig::Bone::Hips).copied());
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
        let turn = self.turn(f32::atan2(sin, cos));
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
        let (joint, leg) = (self.ends[end].joint, self.rig.leg_length());
        let at = |frames: &[Frame], index: usize| {
            let frame = &frames[index.min(frames.len() - 1)];
            transform(frame.world[joint].position() + frame.reach[end], frame.world[joint].rotation)
        };
        if !self.ends[end].is_foot {
            return (0..old.len()).map(|index| mix(&at(old, index), &at(new, index), progress(index))).collect();
        }
        // Steps are compared with the clip's rate unknown, so in shares of the fastest that this foot goes.
        let step = |frames: &[Frame], index: usize| {
            let index = index.clamp(1, frames.len().max(2) - 1);
            at(frames, index).position() - at(frames, index - 1).position()
        };
        let brisk = (1..old.len())
            .map(|index| step(old, index).norm())
            .chain((1..new.len()).map(|index| step(new, index).norm()))
            .fold(0.01 * leg, f32::max);
        let in_air = |frames: &[Frame], index: usize| smoothstep(0.08, 0.3, step(frames, index).norm() / brisk);

        let mut path = vec![at(old, 0)];
        let mut share = 0.0f32;
        for index in 1..old.len() {
            let say = |frames: &[Frame]| 1.0 + PLANTED_SAY * (1.0 - in_air(frames, index));
            let (stay, go) = ((1.0 - progress(index)) * say(old), progress(index) * say(new));
            share = share.max(go / (stay + go));
            let blended = mix(&at(old, index), &at(new, index), share);
            let stepped = path[index - 1].position() + step(old, index).lerp(&step(new, index), share);
            path.push(transform(blended.position() + self.level(stepped - blended.position()), blended.rotation));
        }
        // What is left over is made up only while the foot is moving anyway.
        let (behind, mut travelled) = (path[old.len() - 1].position() - at(new, old.len() - 1).position(), 0.0);
        let swung = |index: usize| step(new, index).norm() * in_air(new, index);
        let mut stride = 0.0;
        for swung in (old.len()..new.len()).map(swung) {
            if swung == 0.0 && stride >= CATCH_UP * leg {
                break;
            }
            stride += swung;
        }
        for index in old.len()..new.len() {
            travelled += swung(index);
            let left = smoothstep(f32::max(stride, CATCH_UP * leg), 0.0, travelled);
            if left == 0.0 {
                break;
            }
            path.push(transform(at(new, index).position() + behind * left, at(new, index).rotation));
        }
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
                    .min(0.2 * length)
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
