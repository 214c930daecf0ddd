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
mod write;

use std::borrow::Cow;

pub use compare::{Change, Margin};

use crate::math::{LANES, Lanes, Placed, Quat, Transform, Vec3, Wide, canonical, splat, transform};
use crate::names::make_unique;
use crate::rig::{JointId, Rig};
use crate::solve::Poses;

/// The version of the format that is written. Every earlier one must stay readable.
const VERSION: u32 = 1;

/// A position in tenths of a millimetre, and a rotation vector in hundredths of a degree.
type Row = [i32; 6];
/// The decimals of each number in a [`Row`], and of a morph weight.
const DECIMALS: [u32; 6] = [1, 1, 1, 2, 2, 2];
const WEIGHT_DECIMALS: u32 = 3;
const STEPS_PER_METRE: f32 = 1e4;
const STEPS_PER_RADIAN: f32 = 100f32.to_degrees();
const STEPS_PER_WEIGHT: f32 = 1e3;
/// More than rounding changes a bone's length by, in metres.
const RIGID: f32 = 1e-3;

/// What a snapshot is of.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Subject {
    /// The name of the file that the clip is in.
    pub source: String,
    /// The clip's name.
    pub clip: String,
    /// The name of the character's file, unless the clip is on its own rig.
    pub onto: Option<String>,
}

/// One joint: where it rests, and where it is on each frame.
#[derive(Debug, Clone, PartialEq, Eq)]
struct JointTrack {
    name: String,
    parent: Option<usize>,
    rest: Row,
    /// A row a frame, one if it holds still, or none if it only goes along with its parent.
    rows: Vec<Row>,
}

/// The poses of one clip on one character, in the world. It displays as its text.
#[derive(Debug, Clone, PartialEq)]
pub struct Snapshot {
    subject: Subject,
    frames: usize,
    rate: f32,
    joints: Vec<JointTrack>,
    /// A weight a frame, or one if it holds still.
    morphs: Vec<(String, Vec<[i32; 1]>)>,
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
}

impl Snapshot {
    /// Records poses of `rig`, turned by `to_file` into the output's own axes.
    pub(crate) fn take(subject: Subject, joints: Vec<Recorded>, rig: &Rig, poses: &Poses, to_file: Quat) -> Self {
        let (timing, to_file) = (poses.timing(), splat::<Quat<Wide>>(to_file));
        let mut names: Vec<_> = joints.iter().map(|joint| joint.name.clone()).collect();
        make_unique(&mut names, [], str::to_owned);
        let tracks = joints.into_iter().zip(names).map(|(joint, name)| {
            let mut rows = Vec::new();
            if let Some(posed) = joint.posed {
                let from_rest = (to_file * splat::<Quat<Wide>>(rig.rest_world()[posed].rotation)).inverse();
                rows.reserve_exact(timing.blocks() * LANES);
                for block in 0..timing.blocks() {
                    let world = &poses.block(block)[posed];
                    let columns = in_steps(transform(to_file * world.position(), to_file * world.rotation * from_rest));
                    let columns = columns.map(|column| column.0.round_int().to_array());
                    rows.extend((0..LANES).map(|lane| std::array::from_fn(|column| columns[column][lane])));
                }
                rows.truncate(timing.frames());
            }
            JointTrack { name, parent: joint.parent, rest: row(joint.rest), rows: collapsed(rows) }
        });
        let morphs = poses.morphs().iter().map(|(name, weights)| {
            (
                name.clone(),
                collapsed(weights.iter().map(|weight| [(weight * STEPS_PER_WEIGHT).round() as i32]).collect()),
            )
        });
        Self {
            subject,
            frames: timing.frames(),
            rate: timing.rate(),
            joints: tracks.collect(),
            morphs: morphs.collect(),
        }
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

    /// Where a joint is on a frame, in metres, to a tenth of a millimetre.
    pub fn position(&self, joint: &str, frame: usize) -> Option<Vec3> {
        on_frame(&self.rows_of(self.joints.iter().find(|track| track.name == joint)?), frame).map(position)
    }

    /// A joint's own rows or, if it has none, those that it gets from going along with the joints above it.
    fn rows_of<'a>(&self, joint: &'a JointTrack) -> Cow<'a, [Row]> {
        if !joint.rows.is_empty() {
            return Cow::Borrowed(&joint.rows);
        }
        let mut above = std::iter::successors(joint.parent, |&above| self.joints[above].parent);
        let rest = position(&joint.rest);
        let Some(carrier) = above.find_map(|above| Some(&self.joints[above]).filter(|it| !it.rows.is_empty())) else {
            return Cow::Owned(vec![row(rest.into())]);
        };
        let carried =
            |own: &Row| row(transform(position(own), rotation(own)) * Transform::from(rest - position(&carrier.rest)));
        carrier.rows.iter().map(carried).collect()
    }

    pub(crate) fn rest_position(&self, joint: &str) -> Option<Vec3> {
        self.joints.iter().find(|track| track.name == joint).map(|track| position(&track.rest))
    }

    /// The number of frames.
    pub fn frames(&self) -> usize {
        self.frames
    }

    /// What it is of.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// Each moving joint's position on a frame, in metres, with the index of its parent among them.
    /// With no frame, every joint at rest.
    ///
    /// A joint that has slid nearer to its parent or away from it, as hips do over a root, is given none.
    pub fn figure(&self, frame: Option<usize>) -> Vec<(Vec3, Option<usize>)> {
        let (mut figure, mut places) = (Vec::<(Vec3, Vec3, _)>::new(), Vec::<Option<usize>>::new());
        for joint in &self.joints {
            let (row, parent) = (
                frame.map_or(Some(&joint.rest), |frame| on_frame(&joint.rows, frame)),
                joint.parent.and_then(|parent| places[parent]),
            );
            places.push(row.map(|_| figure.len()).or(parent));
            let Some((now, rest)) = row.map(|row| (position(row), position(&joint.rest))) else { continue };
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
            [joint.name.as_bytes(), bytemuck::bytes_of(&joint.rest), bytemuck::cast_slice(&joint.rows)]
                .iter()
                .for_each(|part| sum.update(part));
        }
        for (name, weights) in &self.morphs {
            [name.as_bytes(), bytemuck::cast_slice(weights)].iter().for_each(|part| sum.update(part));
        }
        sum.finalize()
    }
}

/// A transform in the units of a [`Row`].
#[inline(always)]
fn in_steps<T: Lanes>(transform: Transform<T>) -> [T; 6] {
    let (position, rotation) = (transform.position() * T::splat(STEPS_PER_METRE), canonical(transform.rotation));
    let sin = rotation.imag().norm().at_least(splat(1e-12));
    let turn = rotation.imag() * (sin.arc_tangent(rotation.w) / sin * splat(2.0 * STEPS_PER_RADIAN));
    [position.x, position.y, position.z, turn.x, turn.y, turn.z].map(|steps| steps.within(-2e9, 2e9))
}

fn row(transform: Transform) -> Row {
    in_steps(transform).map(|steps| steps.round() as i32)
}

fn position(row: &Row) -> Vec3 {
    Vec3::from_fn(|axis, _| row[axis] as f32 / STEPS_PER_METRE)
}

fn rotation(row: &Row) -> Quat {
    Quat::from_scaled_axis(Vec3::from_fn(|axis, _| row[3 + axis] as f32 / STEPS_PER_RADIAN))
}

fn collapsed<T: PartialEq>(mut rows: Vec<T>) -> Vec<T> {
    if rows.iter().all(|row| *row == rows[0]) {
        rows.truncate(1);
    }
    rows
}

fn on_frame<T>(rows: &[T], frame: usize) -> Option<&T> {
    rows.get(frame).or(rows.last())
}
