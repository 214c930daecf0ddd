//! A clip while it is edited: its poses with what goes along with their frames, and the way back to a clip.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::Editor;
use crate::Result;
use crate::clip::{Clip, Event, Goal, Moment, PointTrack, RotationTrack, ScalarTrack, Timing};
use crate::math::{Block, Frames, Placed, Quat, Transform, Vec3, Wide, angle_between, smoothstep, splat, transform};
use crate::rig::JointId;
use crate::solve::{Driven, Poses};

/// A turn in radians, or a move as a share of the leg, that is too small to need keys.
const SLIGHT: f32 = 1e-5;
/// The share of a length that rounding may change.
const ROUNDING: f32 = 1e-6;

/// The hands and feet on one frame.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Ends {
    /// How far each one's goal is from where its joints put it.
    pub reach: [Vec3; 4],
    /// 1 for a planted foot, easing to 0 as it lifts.
    pub planted: [f32; 4],
}

#[derive(Debug, Clone)]
pub(crate) struct Take {
    pub poses: Poses,
    /// By frame.
    pub ends: Vec<Ends>,
    /// In a long take that is not blended, the frames before those, which are keyed already to save memory.
    pub keyed: KeyedFrames,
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
pub(crate) struct KeyedFrames {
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
    /// The `poses` that a `clip` has at some `times`.
    pub fn new(poses: Poses, clip: &Clip, times: &[f32]) -> Self {
        let last = (clip.timing.frames() - 1) as f32;
        let morphs = clip.morphs.iter().map(|(name, track)| {
            (name.clone(), times.iter().map(|time| track.sample(&Moment::at(time.min(last)))).collect())
        });
        let (ends, keyed) = (vec![Ends::default(); times.len()], KeyedFrames::default());
        Self { poses, ends, keyed, morphs: morphs.collect(), events: Vec::new(), looping: false, keeps_root: true }
    }

    pub fn frames(&self) -> usize {
        self.ends.len()
    }

    /// Whether its clips move a joint.
    pub fn drives(&self, joint: JointId) -> bool {
        self.poses.driven()[joint] != Driven::default()
    }

    /// A joint on its first frame and its last.
    pub fn first_and_last(&self, joint: JointId) -> [Transform; 2] {
        [0, self.frames() - 1].map(|frame| self.poses.world(joint, frame))
    }

    /// Where a limb's last `joint` should be on a frame.
    pub fn goal(&self, end: usize, joint: JointId, frame: usize) -> Transform {
        let own = self.poses.world(joint, frame);
        transform(own.position() + self.ends[frame].reach[end], own.rotation)
    }

    /// Makes it so many `frames` long, each of which is the one of its own that `source` names.
    fn pick(&mut self, frames: usize, source: impl Fn(usize) -> usize + Sync) {
        self.poses = self.poses.picked(frames, &source);
        self.ends = (0..frames).map(|frame| self.ends[source(frame)]).collect();
        for weights in self.morphs.values_mut() {
            *weights = (0..frames).map(|frame| weights[source(frame)]).collect();
        }
    }

    /// Keeps only these frames.
    pub fn cut(&mut self, kept: RangeInclusive<usize>) {
        self.pick(kept.end() - kept.start() + 1, |frame| kept.start() + frame);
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
        let own = self.frames();
        if frames > own {
            let last = self.poses.picked(frames - own, |_| own - 1);
            self.poses.splice(own, &last);
            self.ends.resize(frames, self.ends[own - 1]);
            self.morphs.values_mut().for_each(|weights| weights.resize(frames, weights[own - 1]));
        }
    }

    /// Keeps its first pose for this many frames more.
    pub fn hold_before(&mut self, frames: usize) {
        if frames == 0 {
            return;
        }
        self.pick(self.frames() + frames, |frame| frame.saturating_sub(frames));
        self.events.iter_mut().for_each(|(frame, _)| *frame += frames as f32);
    }

    /// Moves all of it rigidly.
    pub fn place(&mut self, by: &Transform) {
        self.poses.carry(|_| splat(*by));
        self.ends.iter_mut().for_each(|ends| ends.reach = ends.reach.map(|reach| by.rotation * reach));
    }
}

impl Editor<'_> {
    /// For each joint, whether it goes with the body. The others, such as the nodes above a
    /// character's hips, stay at rest, so travel is always on the topmost joints that do.
    pub(super) fn moving(&self, take: &Take) -> Vec<bool> {
        let body_root = self.body.map(crate::body::Humanoid::body_root);
        let mut moving = Vec::<bool>::with_capacity(self.rig.joints().len());
        for (index, joint) in self.rig.joints().iter().enumerate() {
            let own = body_root.map_or(take.drives(index), |body_root| {
                index == body_root || (take.drives(index) && (take.keeps_root || !self.rig.carries(index, body_root)))
            });
            moving.push(own || joint.parent.is_some_and(|parent| moving[parent]));
        }
        moving
    }

    /// Sends a limb's end along a `path`, and turns it and all that it carries that way.
    pub(super) fn set_goals(&self, take: &mut Take, end: usize, path: &[Transform]) {
        let joint = self.ends[end].joint;
        let carried = Vec::from_iter((joint..self.rig.joints().len()).filter(|&below| self.rig.carries(joint, below)));
        for (frame, goal) in path.iter().enumerate() {
            let own = take.poses.world(joint, frame);
            let turn = transform(own.position(), goal.rotation) * own.inverse();
            carried.iter().for_each(|&below| take.poses.set_world(below, frame, turn * take.poses.world(below, frame)));
            take.ends[frame].reach[end] = goal.position() - own.position();
        }
    }

    /// A joint's transform in its parent's frame, on a block.
    pub(super) fn local(&self, take: &Take, moving: &[bool], joint: JointId, block: usize) -> Transform<Wide> {
        let (spec, world) = (&self.rig.joints()[joint], take.poses.block(block));
        match spec.parent {
            _ if !moving[joint] => splat(spec.rest),
            Some(parent) if !moving[parent] => {
                splat::<Transform<Wide>>(self.rig.rest_world()[parent]).inv_mul(&world[joint])
            }
            _ => self.rig.to_local(joint, world),
        }
    }

    pub(crate) fn to_clip(&self, name: &str, mut take: Take, rate: f32) -> Result<Clip> {
        self.key_joints(&mut take);
        let KeyedFrames { frames: count, rotations, translations } = std::mem::take(&mut take.keyed);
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
        let (count, moving, size) = (take.frames(), self.moving(take), self.rig.leg_length());
        // World positions round more the farther a take travels.
        let distances = (0..count).map(|frame| take.poses.position(moving.len() - 1, frame).norm());
        let least_move = SLIGHT * size + ROUNDING * distances.fold(size, f32::max);
        let KeyedFrames { frames: before, mut rotations, mut translations } = std::mem::take(&mut take.keyed);
        for (joint, spec) in self.rig.joints().iter().enumerate().filter(|(joint, _)| moving[*joint]) {
            let mut local = Frames::from_blocks(count, |block| self.local(take, &moving, joint, block));
            local.hold_last();
            let is_end = self.ends.iter().any(|end| end.joint == joint && end.chain.is_some());
            let turns = || local.map(|it| angle_between(it.rotation, splat(spec.rest.rotation))).any_above(SLIGHT);
            if is_end || take.drives(joint) || rotations.contains_key(&joint) || turns() {
                let in_world = || Frames::from_fn(count, |frame| take.poses.world(joint, frame).rotation);
                let track = if is_end { in_world() } else { local.map(|local| local.rotation) };
                extend(&mut rotations, joint, before, spec.rest.rotation, track);
            }
            let rest = splat::<Vec3<Wide>>(spec.rest.position());
            if translations.contains_key(&joint) || local.map(|it| (it.position() - rest).norm()).any_above(least_move)
            {
                extend(&mut translations, joint, before, spec.rest.position(), local.map(Placed::position));
            }
        }
        take.keyed = KeyedFrames { frames: before + count, rotations, translations };
    }

    /// The goal of a hand or foot, if a blend has moved it from where its joints put it.
    fn goal(&self, take: &Take, end: usize) -> Option<Goal> {
        let (size, joint) = (self.rig.leg_length(), self.ends[end].joint);
        let weight =
            Frames::from_fn(take.frames(), |at| smoothstep(ROUNDING, SLIGHT, take.ends[at].reach[end].norm() / size));
        let chain = self.ends[end].chain.filter(|_| weight.any_above(0.0))?;
        let point = Frames::from_fn(take.frames(), |at| take.goal(end, joint, at).position());
        Some(Goal { weight: ScalarTrack::Frames(weight), ..Goal::new(chain, PointTrack::Frames(point)) })
    }
}
