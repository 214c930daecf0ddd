//! A clip as plain poses, which can be cut and blended, and the way back to a clip.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::Editor;
use crate::Result;
use crate::clip::{Clip, Event, Goal, Moment, PointTrack, RotationTrack, ScalarTrack, Timing};
use crate::math::{Block, Frames, Placed, Quat, Transform, Vec3, Wide, angle_between, smoothstep, transform};
use crate::rig::{JointId, Rig};
use crate::solve::Solver;

/// A turn in radians, or a move as a share of the leg, that is too small to need keys.
const SLIGHT: f32 = 1e-5;
/// The share of a length that rounding may change.
const ROUNDING: f32 = 1e-6;

#[derive(Debug, Clone)]
pub(crate) struct Frame {
    pub world: Vec<Transform>,
    /// For each limb, how far its goal is from where its joints put its end.
    pub reach: [Vec3; 4],
    /// For each limb, 1 while it is a planted foot, easing to 0 as it lifts.
    pub planted: [f32; 4],
}

impl Frame {
    /// Where a limb's last `joint` should be.
    pub fn goal(&self, end: usize, joint: JointId) -> Transform {
        transform(self.world[joint].position() + self.reach[end], self.world[joint].rotation)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Take {
    /// Never empty.
    pub frames: Vec<Frame>,
    /// In a long take that is not blended, the frames before those, which are keyed already to save memory.
    pub keyed: Keys,
    /// The joints that its clips move.
    pub driven: Vec<bool>,
    /// A weight for each frame.
    pub morphs: BTreeMap<String, Vec<f32>>,
    /// Each with its frame in the take.
    pub events: Vec<(f32, Event)>,
    pub looping: bool,
    /// Whether the joints above the hips move as they were keyed. Once a take is blended, the hips take their travel.
    pub keeps_root: bool,
}

/// The keys of the joints that leave their rest.
#[derive(Debug, Clone, Default)]
pub(crate) struct Keys {
    pub frames: usize,
    rotations: BTreeMap<JointId, Frames<Quat<Wide>>>,
    translations: BTreeMap<JointId, Frames<Vec3<Wide>>>,
}

/// Adds `more` to the track of a `joint`. One that is new was at `rest` for so many frames `before`.
fn extend<V: Block>(
    tracks: &mut BTreeMap<JointId, Frames<V>>,
    joint: JointId,
    before: usize,
    rest: V::Element,
    more: Frames<V>,
) {
    match before {
        0 => drop(tracks.insert(joint, more)),
        _ => tracks.entry(joint).or_insert_with(|| Frames::from_fn(before, |_| rest)).append(more),
    }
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
            Frame { world, reach: [Vec3::zeros(); 4], planted: [0.0; 4] }
        });
        let last = (clip.timing.frames() - 1) as f32;
        let morphs = clip.morphs.iter().map(|(name, track)| {
            (name.clone(), times.iter().map(|time| track.sample(&Moment::at(time.min(last)))).collect())
        });
        let driven = (0..joints.len())
            .map(|joint| posed(joint).is_some_and(|posed| solver.driven()[posed] != Default::default()));
        Self {
            frames: frames.collect(),
            keyed: Keys::default(),
            driven: driven.collect(),
            morphs: morphs.collect(),
            events: Vec::new(),
            looping: false,
            keeps_root: true,
        }
    }

    /// Its first frame and its last.
    pub fn ends(&self) -> [&Frame; 2] {
        [&self.frames[0], &self.frames[self.frames.len() - 1]]
    }

    /// Keeps only these frames.
    pub fn cut(&mut self, kept: RangeInclusive<usize>) {
        self.frames = self.frames[kept.clone()].to_vec();
        self.morphs.values_mut().for_each(|weights| *weights = weights[kept.clone()].to_vec());
        self.keep_events(*kept.start() as f32, *kept.end() as f32);
    }

    /// Keeps the events between two frames, and counts from the first. A hand still has the shape that it took earlier.
    pub fn keep_events(&mut self, from: f32, to: f32) {
        // An event on the first or the last frame must not be lost to rounding.
        let is_kept =
            |frame: f32, event: &Event| frame < to + 0.01 && (frame > from - 0.01 || event.kind == Event::HAND_SHAPE);
        self.events.retain(|(frame, event)| is_kept(*frame, event));
        self.events.iter_mut().for_each(|(frame, _)| *frame = (*frame - from).max(0.0));
    }

    /// Keeps its last pose until it has this many frames.
    pub fn hold_until(&mut self, frames: usize) {
        let last = self.frames.len() - 1;
        self.frames.resize(frames, self.frames[last].clone());
        self.morphs.values_mut().for_each(|weights| weights.resize(frames, weights[last]));
    }

    /// Keeps its first pose for this many frames more.
    pub fn hold_before(&mut self, frames: usize) {
        self.frames.splice(..0, vec![self.frames[0].clone(); frames]);
        self.morphs.values_mut().for_each(|weights| drop(weights.splice(..0, vec![weights[0]; frames])));
        self.events.iter_mut().for_each(|(frame, _)| *frame += frames as f32);
    }

    /// Moves all of it rigidly.
    pub fn place(&mut self, by: &Transform) {
        for Frame { world, reach, .. } in &mut self.frames {
            world.iter_mut().for_each(|joint| *joint = by * *joint);
            *reach = reach.map(|reach| by.rotation * reach);
        }
    }
}

impl Editor<'_> {
    /// For each joint, whether it goes with the body. The others, such as the nodes above a
    /// character's hips, stay at rest, so travel is always on the topmost joints that do.
    pub(super) fn moving(&self, take: &Take) -> Vec<bool> {
        let (body_root, driven) = (self.body.map(crate::body::Humanoid::body_root), &take.driven);
        let mut moving = Vec::<bool>::with_capacity(driven.len());
        for (index, joint) in self.rig.joints().iter().enumerate() {
            let own = body_root.map_or(driven[index], |body_root| {
                index == body_root || (driven[index] && (take.keeps_root || !self.rig.carries(index, body_root)))
            });
            moving.push(own || joint.parent.is_some_and(|parent| moving[parent]));
        }
        moving
    }

    /// Sends a limb's end to a `goal`, and turns it and all that it carries that way.
    pub(super) fn set_goal(&self, frame: &mut Frame, end: usize, goal: &Transform) {
        let (joint, own) = (self.ends[end].joint, frame.world[self.ends[end].joint]);
        let turn = transform(own.position(), goal.rotation) * own.inverse();
        for below in (joint..frame.world.len()).filter(|&below| self.rig.carries(joint, below)) {
            frame.world[below] = turn * frame.world[below];
        }
        frame.reach[end] = goal.position() - own.position();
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

    pub(crate) fn to_clip(&self, name: &str, mut take: Take, rate: f32) -> Result<Clip> {
        self.key_joints(&mut take);
        let Keys { frames: count, rotations, translations } = std::mem::take(&mut take.keyed);
        let mut clip = Clip::new(name, Timing::new(rate, count)?);
        clip.rotations.extend(rotations.into_iter().map(|(joint, track)| (joint, RotationTrack::Frames(track))));
        clip.translations.extend(translations.into_iter().map(|(joint, track)| (joint, PointTrack::Frames(track))));
        clip.goals.extend((0..self.ends.len()).filter_map(|end| self.goal(&take, end)));
        for (name, weights) in &take.morphs {
            clip.morphs.push((name.clone(), ScalarTrack::Frames(Frames::from_fn(count, |frame| weights[frame]))));
        }
        for (frame, event) in &take.events {
            clip.events.push(Event { time: frame / rate, frame: frame.round() as u32, ..event.clone() });
        }
        clip.events.sort_by_key(|event| event.frame);
        clip.looping = take.looping;
        Ok(clip)
    }

    /// Adds its frames to those that are keyed. A hand or foot that a chain places is turned in the world.
    pub(super) fn key_joints(&self, take: &mut Take) {
        let (count, moving, size) = (take.frames.len(), self.moving(take), self.rig.leg_length());
        // World positions round more the farther a take travels.
        let places = take.frames.iter().flat_map(|frame| frame.world.last()).map(Placed::position);
        let least_move = SLIGHT * size + ROUNDING * places.map(|place| place.norm()).fold(size, f32::max);
        let Keys { frames: before, rotations, translations } = &mut take.keyed;
        for (joint, spec) in self.rig.joints().iter().enumerate().filter(|(joint, _)| moving[*joint]) {
            let local: Vec<_> = take.frames.iter().map(|frame| self.local(&frame.world, &moving, joint)).collect();
            let is_end = self.ends.iter().any(|end| end.joint == joint && end.chain.is_some());
            let turns = || local.iter().any(|local| angle_between(local.rotation, spec.rest.rotation) > SLIGHT);
            if is_end || take.driven[joint] || rotations.contains_key(&joint) || turns() {
                let rotation =
                    |frame: usize| if is_end { take.frames[frame].world[joint] } else { local[frame] }.rotation;
                extend(rotations, joint, *before, spec.rest.rotation, Frames::from_fn(count, rotation));
            }
            let moves = || local.iter().any(|local| (local.position() - spec.rest.position()).norm() > least_move);
            if translations.contains_key(&joint) || moves() {
                let positions = Frames::from_fn(count, |frame| local[frame].position());
                extend(translations, joint, *before, spec.rest.position(), positions);
            }
        }
        *before += count;
    }

    /// The goal of a hand or foot, if a blend has moved it from where its joints put it.
    fn goal(&self, take: &Take, end: usize) -> Option<Goal> {
        let (frames, size, joint) = (&take.frames, self.rig.leg_length(), self.ends[end].joint);
        let weight =
            Frames::from_fn(frames.len(), |at| smoothstep(ROUNDING, SLIGHT, frames[at].reach[end].norm() / size));
        let chain = self.ends[end].chain.filter(|_| weight.any_above(0.0))?;
        let point = Frames::from_fn(frames.len(), |at| frames[at].goal(end, joint).position());
        Some(Goal { weight: ScalarTrack::Frames(weight), ..Goal::new(chain, PointTrack::Frames(point)) })
    }
}
