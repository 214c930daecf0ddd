//! Snapshots: solved poses as stable text, to tell when they change.
//!
//! With the `insta` feature, a [`Margin`] is an insta comparator, so a test can hold a pose without
//! failing on rounding:
//!
//! ```no_run
//! use ikbake::batch::{Job, take_snapshots};
//! use ikbake::review::snapshot::Margin;
//!
//! let snapshots = take_snapshots(&Job::new(["moves.motn"]).clip("walk").onto("hero.glb"))?;
//! insta::with_settings!({ comparator => Box::new(Margin::default()) }, {
//!     insta::assert_snapshot!(snapshots[0]);
//! });
//! # Ok::<(), ikbake::Error>(())
//! ```

mod compare;
mod read;
mod skin;
mod track;
mod version1;
mod write;

use std::collections::HashMap;

pub use compare::{Cause, Change, Margin};
pub(crate) use skin::{SkinShape, skin_shapes};
use track::Track;

use crate::math::{LANES, Lanes, Placed, Quat, Transform, Vec3, Wide, canonical, splat, transform};
use crate::names::make_unique;
use crate::rig::{JointId, Rig};
use crate::solve::Poses;

/// The version of the format that is written. Every earlier one must stay readable.
const VERSION: u32 = 2;
/// The release of ikbake that is running.
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Values are whole steps: hundredths of a millimetre, and thousandths of a degree or of a weight.
const STEPS_PER_METRE: f32 = 1e5;
const STEPS_PER_RADIAN: f32 = 1000f32.to_degrees();
const STEPS_PER_WEIGHT: f32 = 1e3;
const LENGTH_DECIMALS: u32 = 2;
const ANGLE_DECIMALS: u32 = 3;
const WEIGHT_DECIMALS: u32 = 3;
const REST_DECIMALS: [u32; 6] =
    [LENGTH_DECIMALS, LENGTH_DECIMALS, LENGTH_DECIMALS, ANGLE_DECIMALS, ANGLE_DECIMALS, ANGLE_DECIMALS];
/// The largest value that is stored, in steps.
const MOST_STEPS: f32 = 1e14;
/// A joint that never shifts by more steps than this shows only rounding, and is stored with no shift.
const UNSHIFTED: i64 = 3;
/// More than rounding changes a bone's length by, in metres.
const RIGID: f32 = 1e-3;

/// What a snapshot is of.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Header {
    /// The name of the file that the clip is in.
    pub source: String,
    /// The clip's name.
    pub clip: String,
    /// The name of the character's file, unless the clip is on its own rig.
    pub onto: Option<String>,
    /// Where the clip's file is. Only a snapshot in a folder has this, from version 2.
    pub source_location: Option<Location>,
    /// The same for the character's file.
    pub onto_location: Option<Location>,
    /// Whether its job joined the clip from others, so that the source has none of its name.
    pub joined: bool,
}

/// Where an input is, as paths from the folder of snapshots.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Location {
    /// The file.
    pub file: String,
    /// The innermost folder that holds all its job's inputs of this kind.
    pub root: String,
}

/// One joint: where it rests, and how it moves against its base, which is the nearest posed joint above it.
///
/// An edit to one joint so leaves the tracks of those below it as they are.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
struct JointTrack {
    name: String,
    parent: Option<usize>,
    /// A position and a rotation vector, in the world.
    rest: [i64; 6],
    skin: Option<SkinShape>,
    /// Rotation vectors from rest. Empty if the joint is not posed, and only goes along with its base.
    turns: Track<3>,
    /// How far it is from where its base would hold it. Empty if it stays there.
    shifts: Track<3>,
}

/// The poses of one clip on one character. It displays as its text.
#[derive(Debug, Clone, PartialEq)]
pub struct Snapshot {
    header: Header,
    /// The release that took it. Version 1 has neither this nor the skin.
    release: Option<String>,
    frames: usize,
    rate: f32,
    joints: Vec<JointTrack>,
    morphs: Vec<(String, Track<1>)>,
}

/// A joint to record.
#[derive(Debug, Clone)]
pub(crate) struct Recorded {
    pub name: String,
    /// An index into the recorded joints.
    pub parent: Option<usize>,
    pub rest: Transform,
    /// Its joint in the rig that was posed.
    pub posed: Option<JointId>,
    pub skin: Option<SkinShape>,
}

impl Snapshot {
    /// Records poses of `rig`, turned by `to_file` into the output's own axes.
    pub(crate) fn take(header: Header, recorded: Vec<Recorded>, rig: &Rig, poses: &Poses, to_file: Quat) -> Self {
        let timing = poses.timing();
        let mut names: Vec<_> = recorded.iter().map(|joint| joint.name.clone()).collect();
        make_unique(&mut names, [], str::to_owned);
        let bases = bases(recorded.iter().map(|joint| (joint.parent, joint.posed.is_some())));
        let mut joints: Vec<_> = recorded
            .iter()
            .zip(names)
            .map(|(&Recorded { parent, rest, skin, .. }, name)| {
                let rest = in_steps(rest).map(|steps| steps.round() as i64);
                JointTrack { name, parent, rest, skin, ..Default::default() }
            })
            .collect();

        let from_rest: Vec<Quat<Wide>> = recorded
            .iter()
            .map(|joint| joint.posed.map_or(Quat::identity(), |posed| to_file * rig.rest_world()[posed].rotation))
            .map(|rest| splat(rest.inverse()))
            .collect();
        let to_file = splat::<Quat<Wide>>(to_file);
        let mut world = vec![Transform::<Wide>::identity(); joints.len()];
        for block in 0..timing.blocks() {
            let lanes = LANES.min(timing.frames() - block * LANES);
            for (index, joint) in recorded.iter().enumerate() {
                let Some(posed) = joint.posed else { continue };
                let own = &poses.block(block)[posed];
                world[index] = transform(to_file * own.position(), to_file * own.rotation * from_rest[index]);
                let (base, origin) = match bases[index] {
                    Some(base) => (world[base], recorded[base].rest.position()),
                    None => (Transform::identity(), Vec3::zeros()),
                };
                let steps = steps_against(base, world[index], splat(joint.rest.position() - origin));
                let columns = steps.map(|column| column.0.round().to_array());
                (0..lanes).for_each(|lane| joints[index].push(columns.map(|column| column[lane] as i64)));
            }
        }
        joints.iter_mut().for_each(JointTrack::collapse);

        let morphs = poses.morphs().iter().map(|(name, weights)| {
            let steps = weights.iter().map(|weight| (weight * STEPS_PER_WEIGHT).clamp(-MOST_STEPS, MOST_STEPS));
            let mut track = Track(steps.map(|steps| [steps.round() as i64]).collect());
            track.collapse();
            (name.clone(), track)
        });
        let (frames, rate) = (timing.frames(), timing.rate());
        Self { header, release: Some(RELEASE.into()), frames, rate, joints, morphs: morphs.collect() }
    }

    /// Adds the joints of another character in the same scene, as `name/joint`.
    pub(crate) fn absorb(&mut self, name: &str, other: Self) {
        let first = self.joints.len();
        self.joints.extend(other.joints.into_iter().map(|joint| JointTrack {
            name: format!("{name}/{}", joint.name),
            parent: joint.parent.map(|parent| parent + first),
            ..joint
        }));
    }

    /// Goes on with the `next` window of its clip, which starts on its last frame.
    pub(crate) fn append(&mut self, next: &Self) {
        for (joint, more) in self.joints.iter_mut().zip(&next.joints) {
            joint.turns.append(self.frames, &more.turns, next.frames);
            joint.shifts.append(self.frames, &more.shifts, next.frames);
        }
        for ((_, weights), (_, more)) in self.morphs.iter_mut().zip(&next.morphs) {
            weights.append(self.frames, more, next.frames);
        }
        self.frames += next.frames - 1;
    }

    /// Takes over each line of `old` that differs only by rounding, so that a diff shows real changes alone.
    pub fn keep_lines_of(&mut self, old: &Self) {
        if old.release.is_none() {
            return;
        }
        let old_joints: HashMap<_, _> = old.joints.iter().map(|joint| (&joint.name, joint)).collect();
        for joint in &mut self.joints {
            let Some(old) = old_joints.get(&joint.name) else { continue };
            track::keep_if_close(std::slice::from_mut(&mut joint.rest), &[old.rest]);
            track::keep_if_close(joint.skin.as_mut_slice(), old.skin.as_slice());
            joint.turns.keep_lines_of(&old.turns, self.frames);
            joint.shifts.keep_lines_of(&old.shifts, self.frames);
        }
        let old_morphs: HashMap<_, _> = old.morphs.iter().map(|(name, weights)| (name, weights)).collect();
        for (name, weights) in &mut self.morphs {
            if let Some(old) = old_morphs.get(name) {
                weights.keep_lines_of(old, self.frames);
            }
        }
    }

    /// Where a joint is on a frame, in metres, to a tenth of a millimetre.
    pub fn position(&self, joint: &str, frame: usize) -> Option<Vec3> {
        let index = self.joints.iter().position(|track| track.name == joint)?;
        Some(self.pose(frame)[index].position())
    }

    /// Each joint's place in the world on a frame, and its turn from rest.
    fn pose(&self, frame: usize) -> Vec<Transform> {
        let mut world = Vec::<Transform>::with_capacity(self.joints.len());
        for joint in &self.joints {
            // A parent that is not posed has its base's turn, so it can stand in for that.
            let (above, origin) = match joint.parent {
                Some(parent) => (world[parent], self.joints[parent].rest_pose().position()),
                None => (Transform::identity(), Vec3::zeros()),
            };
            let offset = position(&joint.rest) - origin + position(&joint.shifts.on(frame));
            world.push(above * transform(offset, rotation(&joint.turns.on(frame))));
        }
        world
    }

    pub(crate) fn rest_position(&self, joint: &str) -> Option<Vec3> {
        self.joints.iter().find(|track| track.name == joint).map(|track| position(&track.rest))
    }

    /// The number of frames.
    pub fn frames(&self) -> usize {
        self.frames
    }

    /// What it is of.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// What it is of, to add where its inputs are.
    pub fn header_mut(&mut self) -> &mut Header {
        &mut self.header
    }

    /// Each moving joint's position on a frame, in metres, with the index of its parent among them.
    /// With no frame, every joint at rest.
    ///
    /// A joint that has slid nearer to its parent or away from it, as hips do over a root, is given none.
    pub fn figure(&self, frame: Option<usize>) -> Vec<(Vec3, Option<usize>)> {
        let pose = frame.map(|frame| self.pose(frame));
        let (mut figure, mut places) = (Vec::<(Vec3, Vec3, _)>::new(), Vec::<Option<usize>>::new());
        for (index, joint) in self.joints.iter().enumerate() {
            let parent = joint.parent.and_then(|parent| places[parent]);
            if pose.is_some() && !joint.is_posed() {
                places.push(parent);
                continue;
            }
            places.push(Some(figure.len()));
            let rest = position(&joint.rest);
            let now = pose.as_ref().map_or(rest, |pose| pose[index].position());
            let is_bone = |&parent: &usize| {
                let (above, above_at_rest, _) = figure[parent];
                ((now - above).norm() - (rest - above_at_rest).norm()).abs() < RIGID
            };
            figure.push((now, rest, parent.filter(is_bone)));
        }
        figure.into_iter().map(|(now, _, parent)| (now, parent)).collect()
    }

    /// A checksum of the values, which line ends and spacing do not change.
    fn checksum(&self) -> u32 {
        let mut sum = crc32fast::Hasher::new();
        sum.update(format!("{} {}", self.frames, self.rate).as_bytes());
        for joint in &self.joints {
            sum.update(joint.name.as_bytes());
            sum.update(&joint.parent.map_or(-1, |parent| parent as i64).to_le_bytes());
            sum.update(bytemuck::bytes_of(&joint.rest));
            sum.update(bytemuck::cast_slice(joint.skin.as_slice()));
            sum.update(bytemuck::cast_slice(&joint.turns.0));
            sum.update(bytemuck::cast_slice(&joint.shifts.0));
        }
        for (name, weights) in &self.morphs {
            sum.update(name.as_bytes());
            sum.update(bytemuck::cast_slice(&weights.0));
        }
        sum.finalize()
    }
}

impl JointTrack {
    fn is_posed(&self) -> bool {
        !self.turns.0.is_empty()
    }

    fn rest_pose(&self) -> Transform {
        transform(position(&self.rest), rotation(&self.rest[3..]))
    }

    /// Adds a frame, from [`steps_against`].
    #[inline(always)]
    fn push(&mut self, steps: [i64; 6]) {
        self.shifts.0.push([steps[0], steps[1], steps[2]]);
        self.turns.0.push([steps[3], steps[4], steps[5]]);
    }

    fn collapse(&mut self) {
        if self.shifts.0.as_flattened().iter().all(|steps| steps.abs() <= UNSHIFTED) {
            self.shifts = Track::default();
        }
        self.shifts.collapse();
        self.turns.collapse();
    }
}

/// The nearest posed joint above each joint, from each one's parent and whether it is posed.
fn bases(joints: impl Iterator<Item = (Option<usize>, bool)>) -> Vec<Option<usize>> {
    let (mut bases, mut posed) = (Vec::new(), Vec::<bool>::new());
    for (parent, is_posed) in joints {
        bases.push(parent.and_then(|parent| if posed[parent] { Some(parent) } else { bases[parent] }));
        posed.push(is_posed);
    }
    bases
}

/// A joint's shift and turn against its base. Each comes as a place in the world and a turn from rest, and `offset`
/// is between them at rest.
#[inline(always)]
fn steps_against<T: Lanes>(base: Transform<T>, own: Transform<T>, offset: Vec3<T>) -> [T; 6] {
    let undo = base.rotation.inverse();
    in_steps(transform(undo * (own.position() - base.position()) - offset, undo * own.rotation))
}

/// A position and a rotation vector, in steps.
#[inline(always)]
fn in_steps<T: Lanes>(transform: Transform<T>) -> [T; 6] {
    let (position, rotation) = (transform.position() * T::splat(STEPS_PER_METRE), canonical(transform.rotation));
    let sin = rotation.imag().norm().at_least(splat(1e-12));
    let turn = rotation.imag() * (sin.arc_tangent(rotation.w) / sin * splat(2.0 * STEPS_PER_RADIAN));
    [position.x, position.y, position.z, turn.x, turn.y, turn.z].map(|steps| steps.within(-MOST_STEPS, MOST_STEPS))
}

fn position(steps: &[i64]) -> Vec3 {
    Vec3::from_fn(|axis, _| steps[axis] as f32 / STEPS_PER_METRE)
}

fn rotation(steps: &[i64]) -> Quat {
    Quat::from_scaled_axis(Vec3::from_fn(|axis, _| steps[axis] as f32 / STEPS_PER_RADIAN))
}
