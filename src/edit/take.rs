//! A clip as plain poses, which can be cut and blended, and the way back to a clip.

use std::collections::BTreeMap;

use super::Editor;
use crate::Result;
use crate::clip::{Clip, Event, Goal, Moment, PointTrack, RotationTrack, ScalarTrack, Timing};
use crate::math::{Frames, Placed, Transform, Vec3, angle_between, smoothstep};
use crate::rig::{JointId, Rig};
use crate::solve::Solver;

#[derive(Debug, Clone)]
pub(super) struct Frame {
    pub world: Vec<Transform>,
    /// For each limb, how far its goal is from where its joints put its end.
    pub reach: [Vec3; 4],
}

#[derive(Debug, Clone)]
pub(super) struct Take {
    /// Never empty.
    pub frames: Vec<Frame>,
    /// The joints that its clips move.
    pub driven: Vec<bool>,
    /// A weight for each frame.
    pub morphs: BTreeMap<String, Vec<f32>>,
    /// Each with its frame in the take.
    pub events: Vec<(f32, Event)>,
    pub looping: bool,
}

impl Take {
    /// Poses `rig` at each time. `posed` gives the solver's joint for each of the rig's, and `to_rig` its space.
    pub fn sample(
        solver: &Solver,
        clip: &Clip,
        times: &[f32],
        rig: &Rig,
        to_rig: Transform,
        posed: impl Fn(JointId) -> Option<JointId>,
    ) -> Self {
        let (mut pose, joints) = (solver.pose(0.0), rig.joints());
        let frames = times.iter().map(|&time| {
            solver.pose_into(time, &mut pose);
            let mut world = Vec::with_capacity(joints.len());
            for (index, joint) in joints.iter().enumerate() {
                world.push(
                    posed(index)
                        .map_or_else(|| rig.to_world(index, &joint.rest, &world), |posed| to_rig * pose.world[posed]),
                );
            }
            Frame { world, reach: [Vec3::zeros(); 4] }
        });
        let last = (clip.timing.frames() - 1) as f32;
        let morphs = clip.morphs.iter().map(|(name, track)| {
            (name.clone(), times.iter().map(|time| track.sample(&Moment::at(time.min(last)))).collect())
        });
        let driven = (0..joints.len())
            .map(|joint| posed(joint).is_some_and(|posed| solver.driven()[posed] != Default::default()));
        Self {
            frames: frames.collect(),
            driven: driven.collect(),
            morphs: morphs.collect(),
            events: Vec::new(),
            looping: false,
        }
    }

    /// Keeps its last pose until it has this many frames.
    pub fn hold_until(&mut self, frames: usize) {
        let last = self.frames.len() - 1;
        self.frames.resize(frames, self.frames[last].clone());
        self.morphs.values_mut().for_each(|weights| weights.resize(frames, weights[last]));
    }

    /// Moves all of it rigidly.
    pub fn place(&mut self, by: &Transform) {
        for Frame { world, reach } in &mut self.frames {
            world.iter_mut().for_each(|joint| *joint = by * *joint);
            *reach = reach.map(|reach| by.rotation * reach);
        }
    }
}

impl Editor<'_> {
    /// For each joint, whether it goes with the body. The others, such as the nodes above a
    /// character's hips, stay at rest, so travel is always on the topmost joints that do.
    pub(super) fn moving(&self, driven: &[bool]) -> Vec<bool> {
        let carrier = self.body.map(crate::retarget::Humanoid::carrier);
        let mut moving = Vec::<bool>::with_capacity(driven.len());
        for (index, joint) in self.rig.joints().iter().enumerate() {
            let own = carrier.map_or(driven[index], |carrier| {
                index == carrier || (driven[index] && !self.rig.carries(index, carrier))
            });
            moving.push(own || joint.parent.is_some_and(|parent| moving[parent]));
        }
        moving
    }

    /// A joint's transform in its parent's frame.
    pub(super) fn local(&self, world: &[Transform], moving: &[bool], joint: JointId) -> Transform {
        let spec = &self.rig.joints()[joint];
        match spec.parent {
            _ if !moving[joint] => spec.rest,
            Some(parent) => (if moving[parent] { world } else { self.rig.rest_world() })[parent].inv_mul(&world[joint]),
            None => world[joint],
        }
    }

    pub(super) fn to_clip(&self, name: &str, take: &Take, rate: f32) -> Result<Clip> {
        let (count, moving, size) = (take.frames.len(), self.moving(&take.driven), self.rig.leg_length());
        let mut clip = Clip::new(name, Timing::new(rate, count)?);
        // World positions round more the farther a take travels.
        let far = take
            .frames
            .iter()
            .flat_map(|frame| frame.world.last())
            .map(|joint| joint.position().norm())
            .fold(size, f32::max);
        for (joint, spec) in self.rig.joints().iter().enumerate().filter(|(joint, _)| moving[*joint]) {
            let local: Vec<_> = take.frames.iter().map(|frame| self.local(&frame.world, &moving, joint)).collect();
            if self.ends.iter().any(|end| end.joint == joint && end.chain.is_some()) {
                clip.rotations.push((
                    joint,
                    RotationTrack::Frames(Frames::from_fn(count, |frame| take.frames[frame].world[joint].rotation)),
                ));
            } else if take.driven[joint]
                || local.iter().any(|local| angle_between(local.rotation, spec.rest.rotation) > 1e-5)
            {
                clip.rotations
                    .push((joint, RotationTrack::Frames(Frames::from_fn(count, |frame| local[frame].rotation))));
            }
            if local.iter().any(|local| (local.position() - spec.rest.position()).norm() > 1e-5 * size + 1e-6 * far) {
                clip.translations
                    .push((joint, PointTrack::Frames(Frames::from_fn(count, |frame| local[frame].position()))));
            }
        }
        for (index, end) in self.ends.iter().enumerate() {
            let weight =
                Frames::from_fn(count, |frame| smoothstep(1e-6, 1e-5, take.frames[frame].reach[index].norm() / size));
            let point = Frames::from_fn(count, |frame| {
                take.frames[frame].world[end.joint].position() + take.frames[frame].reach[index]
            });
            let chain = end.chain.filter(|_| weight.iter().any(|weight| weight > 0.0));
            clip.goals.extend(chain.map(|chain| Goal {
                weight: ScalarTrack::Frames(weight),
                ..Goal::new(chain, PointTrack::Frames(point))
            }));
        }
        let morphs = take.morphs.iter().map(|(name, weights)| {
            (
                name.clone(),
                ScalarTrack::Frames(Frames::from_fn(count, |frame| weights.get(frame).copied().unwrap_or(0.0))),
            )
        });
        clip.morphs = morphs.collect();
        clip.events = take
            .events
            .iter()
            .map(|(frame, event)| Event { time: frame / rate, frame: frame.round() as u32, ..event.clone() })
            .collect();
        clip.events.sort_by_key(|event| event.frame);
        clip.looping = take.looping;
        Ok(clip)
    }
}
