//! Finding what changed between two snapshots.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{JointTrack, RELEASE, STEPS_PER_WEIGHT, Snapshot, Track, position, skin};
use crate::math::{Placed, Transform, angle_between};

/// How far a pose may differ before it counts as changed.
///
/// What the rounding of stored numbers can add up to never counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Margin {
    /// For the place of any joint.
    pub millimetres: f32,
    /// For the rotation of any joint. Morph weights may differ by a hundredth for each degree.
    pub degrees: f32,
}

/// Just over what the rounding of three stored numbers adds up to, in any version of the format.
const ROUNDING: Margin = Margin { millimetres: 0.18, degrees: 0.018 };
/// What rounded turns add to that, in millimetres for each metre of bones that they swing.
const ROUNDING_PER_METRE: f32 = 0.06;

impl Default for Margin {
    /// Rounding alone moves the knee of a straight leg by a few tenths of each.
    fn default() -> Self {
        Self { millimetres: 0.5, degrees: 0.25 }
    }
}

/// One way in which a clip differs from its snapshot.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "change", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Change {
    /// The clip has no snapshot.
    ClipAdded,
    /// There is a snapshot, and no such clip.
    ClipGone,
    /// The clip has another length or frame rate.
    Timing {
        /// The number of frames, before and now.
        frames: [usize; 2],
        /// The frame rate, before and now.
        rate: [f32; 2],
    },
    /// A joint or a morph is new.
    TrackAdded {
        /// Its name.
        joint: String,
    },
    /// A joint or a morph is no longer there.
    TrackGone {
        /// Its name.
        joint: String,
    },
    /// A joint is somewhere else, or turned another way.
    Moved {
        /// Its name.
        joint: String,
        /// The frame on which it differs most, or `None` for the rest pose.
        frame: Option<usize>,
        /// How far it moved there.
        millimetres: f32,
        /// How far it turned there.
        degrees: f32,
        /// On how many frames it differs.
        frames_changed: usize,
    },
    /// A morph has another weight.
    Morphed {
        /// Its name.
        joint: String,
        /// The frame on which it differs most.
        frame: usize,
        /// By how much.
        weight: f32,
    },
    /// A joint carries other vertices of the skin, or holds them in other places.
    Skin {
        /// Its name.
        joint: String,
        /// How much their centre or their spread changed, or `None` if it gained, lost or traded its skin.
        millimetres: Option<f32>,
    },
}

/// Something beside the clip that differs between two snapshots, and that may account for their changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// The character's joints, or where they rest.
    RestPose,
    /// Which vertices its joints carry.
    Skin,
    /// The release of ikbake.
    Release,
}

impl Change {
    /// Its size in multiples of the margin, for putting the worst first. Changes of structure are the largest.
    pub fn severity(&self, margin: Margin) -> f32 {
        let (distance, angle) = (margin.millimetres.max(ROUNDING.millimetres), margin.degrees.max(ROUNDING.degrees));
        match *self {
            Self::Moved { millimetres, degrees, .. } => (millimetres / distance).max(degrees / angle),
            Self::Morphed { weight, .. } => weight / (angle / 100.0).max(1.5 / STEPS_PER_WEIGHT),
            Self::Skin { millimetres: Some(millimetres), .. } => millimetres / distance,
            _ => f32::INFINITY,
        }
    }
}

/// How far apart two transforms are.
#[derive(Clone, Copy)]
struct Gap {
    millimetres: f32,
    degrees: f32,
}

impl Gap {
    fn between(old: &Transform, new: &Transform) -> Self {
        let millimetres = (old.position() - new.position()).norm() * 1e3;
        Self { millimetres, degrees: angle_between(old.rotation, new.rotation).to_degrees() }
    }

    fn severity(self, margin: Margin) -> f32 {
        self.of("", None, 0).severity(margin)
    }

    fn of(self, joint: &str, frame: Option<usize>, frames_changed: usize) -> Change {
        let Self { millimetres, degrees } = self;
        Change::Moved { joint: joint.to_owned(), frame, millimetres, degrees, frames_changed }
    }
}

/// The tracks of two snapshots, paired by name.
struct Paired {
    /// Indices into the old and the new.
    pairs: Vec<[usize; 2]>,
    /// Those that are in only one of them.
    unpaired: Vec<Change>,
}

impl Paired {
    fn by_name<T>(old: &[T], new: &[T], name: impl Fn(&T) -> &String) -> Self {
        let mut unmatched: HashMap<_, _> = old.iter().map(&name).zip(0..).collect();
        let (mut pairs, mut unpaired) = (Vec::new(), Vec::new());
        for (index, name) in new.iter().map(&name).enumerate() {
            match unmatched.remove(name) {
                Some(before) => pairs.push([before, index]),
                None => unpaired.push(Change::TrackAdded { joint: name.clone() }),
            }
        }
        let gone = old.iter().map(&name).filter(|name| unmatched.contains_key(name));
        unpaired.extend(gone.map(|name| Change::TrackGone { joint: name.clone() }));
        Self { pairs, unpaired }
    }
}

fn rest_change(old: &JointTrack, new: &JointTrack, margin: Margin) -> Option<Change> {
    let gap = (old.rest != new.rest).then(|| Gap::between(&old.rest_pose(), &new.rest_pose()))?;
    (gap.severity(margin) > 1.0).then(|| gap.of(&new.name, None, 0))
}

/// `indices` has the mean index of each joint's vertices, before and now.
fn skin_change(old: &JointTrack, new: &JointTrack, indices: &[HashSet<i64>; 2], margin: Margin) -> Option<Change> {
    let change = |millimetres| Change::Skin { joint: new.name.clone(), millimetres };
    let (Some(before), Some(now)) = (&old.skin, &new.skin) else {
        return (old.skin != new.skin).then(|| change(None));
    };
    let moved = change(Some(skin::millimetres_between(before, now)));
    if moved.severity(margin) > 1.0 {
        return Some(moved);
    }
    // An exporter may put vertices in another order, so other indices count only if joints have traded them.
    let [was, is] = [before, now].map(skin::mean_index);
    (was.abs_diff(is) > 1 && indices[0].contains(&is) && indices[1].contains(&was)).then(|| change(None))
}

fn morph_change(name: &str, old: &Track<1>, new: &Track<1>, frames: usize, margin: Margin) -> Option<Change> {
    let gaps =
        (0..frames.min(old.0.len().max(new.0.len()))).map(|frame| (frame, old.on(frame)[0].abs_diff(new.on(frame)[0])));
    let (frame, steps) = gaps.rev().max_by_key(|&(_, steps)| steps)?;
    let change = Change::Morphed { joint: name.to_owned(), frame, weight: steps as f32 / STEPS_PER_WEIGHT };
    (change.severity(margin) > 1.0).then_some(change)
}

impl Snapshot {
    /// What differs from an `old` snapshot by more than the margin, worst first. A joint has at most one change
    /// of its pose, and one of its skin.
    pub fn changes_since(&self, old: &Self, margin: Margin) -> Vec<Change> {
        let frames = if old.rate == self.rate { old.frames.min(self.frames) } else { 1 };
        let mut changes = Vec::new();
        if (old.frames, old.rate) != (self.frames, self.rate) {
            changes.push(Change::Timing { frames: [old.frames, self.frames], rate: [old.rate, self.rate] });
        }
        if old.joints != self.joints {
            let joints = Paired::by_name(&old.joints, &self.joints, |joint| &joint.name);
            changes.extend(self.moves_since(old, &joints.pairs, frames, margin));
            changes.extend(self.skin_changes_since(old, &joints, margin));
            changes.extend(joints.unpaired);
        }
        let morphs = Paired::by_name(&old.morphs, &self.morphs, |morph| &morph.0);
        for [before, now] in morphs.pairs {
            let (name, weights) = &self.morphs[now];
            changes.extend(morph_change(name, &old.morphs[before].1, weights, frames, margin));
        }
        changes.extend(morphs.unpaired);
        changes.sort_by(|a, b| b.severity(margin).total_cmp(&a.severity(margin)));
        changes
    }

    /// What beside the clip differs from an `old` snapshot.
    pub fn causes_since(&self, old: &Self, margin: Margin) -> Vec<Cause> {
        let joints = Paired::by_name(&old.joints, &self.joints, |joint| &joint.name);
        let causes = [
            (Cause::RestPose, self.rests_otherwise(old, &joints.pairs, margin)),
            (Cause::Skin, !self.skin_changes_since(old, &joints, margin).is_empty()),
            (Cause::Release, old.release.as_deref() != Some(RELEASE)),
        ];
        causes.into_iter().filter(|&(_, differs)| differs).map(|(cause, _)| cause).collect()
    }

    fn rests_otherwise(&self, old: &Self, pairs: &[[usize; 2]], margin: Margin) -> bool {
        pairs.iter().any(|&[before, now]| rest_change(&old.joints[before], &self.joints[now], margin).is_some())
    }

    fn skin_changes_since(&self, old: &Self, joints: &Paired, margin: Margin) -> Vec<Change> {
        // The skin goes along with the rest pose, so a change to that would be listed twice.
        if old.release.is_none() || self.release.is_none() || self.rests_otherwise(old, &joints.pairs, margin) {
            return Vec::new();
        }
        let indices =
            [old, self].map(|it| it.joints.iter().flat_map(|joint| &joint.skin).map(skin::mean_index).collect());
        let pairs = joints.pairs.iter();
        pairs
            .filter_map(|&[before, now]| skin_change(&old.joints[before], &self.joints[now], &indices, margin))
            .collect()
    }

    /// Each joint's worst frame in the world or, if it has none past the margin, its change at rest.
    fn moves_since(&self, old: &Self, pairs: &[[usize; 2]], frames: usize, margin: Margin) -> Vec<Change> {
        let margins = self.margins(margin);
        let lengths = old.joints.iter().chain(&self.joints).map(|joint| joint.turns.0.len().max(joint.shifts.0.len()));
        let distinct_frames = frames.min(lengths.max().unwrap_or(0));
        // Where nothing moves, one frame stands for all.
        let frames_each = frames / distinct_frames.max(1);
        let mut worst = vec![None::<(Gap, usize)>; pairs.len()];
        let mut frames_changed = vec![0; pairs.len()];
        for frame in 0..distinct_frames {
            let (old_pose, pose) = (old.pose(frame), self.pose(frame));
            for (pair, &[before, now]) in pairs.iter().enumerate() {
                // If it only goes along in both, any change shows in the joint that carries it.
                if !(old.joints[before].is_posed() || self.joints[now].is_posed()) || old_pose[before] == pose[now] {
                    continue;
                }
                let gap = Gap::between(&old_pose[before], &pose[now]);
                let severity = gap.severity(margins[now]);
                if severity > 1.0 {
                    frames_changed[pair] += frames_each;
                    if worst[pair].is_none_or(|(worst, _)| severity > worst.severity(margins[now])) {
                        worst[pair] = Some((gap, frame));
                    }
                }
            }
        }
        let changes = pairs.iter().zip(worst).zip(frames_changed).filter_map(|((&[before, now], worst), count)| {
            let (before, now) = (&old.joints[before], &self.joints[now]);
            match worst {
                Some((gap, frame)) => Some(gap.of(&now.name, Some(frame), count)),
                None => rest_change(before, now, margin),
            }
        });
        changes.collect()
    }

    /// The margin of each joint. It is wider only where bones so long that rounded turns would pass it lie above.
    fn margins(&self, margin: Margin) -> Vec<Margin> {
        let mut swung = Vec::<Option<f32>>::new();
        for joint in &self.joints {
            let length = joint.parent.and_then(|parent| {
                let above = &self.joints[parent];
                let shift = joint.shifts.0.iter().map(|steps| position(steps).norm()).fold(0.0, f32::max);
                let bone = (position(&joint.rest) - position(&above.rest)).norm() + shift;
                let turns = above.turns.0.iter().any(|turn| *turn != [0; 3]);
                swung[parent].or(turns.then_some(0.0)).map(|length| length + bone)
            });
            swung.push(length);
        }
        let least = swung.into_iter().map(|metres| ROUNDING.millimetres + ROUNDING_PER_METRE * metres.unwrap_or(0.0));
        least.map(|least| Margin { millimetres: margin.millimetres.max(least), ..margin }).collect()
    }
}

/// Snapshots match if they are within the margin. Any other values must be equal, as usual.
#[cfg(feature = "insta")]
impl insta::Comparator for Margin {
    fn matches(&self, reference: &insta::Snapshot, test: &insta::Snapshot) -> bool {
        let parse = |snapshot: &insta::Snapshot| Snapshot::parse(snapshot.as_text()?.to_string().as_bytes()).ok();
        match parse(reference).zip(parse(test)) {
            Some((old, new)) => new.changes_since(&old, *self).is_empty(),
            None => insta::DefaultComparator.matches(reference, test),
        }
    }

    fn dyn_clone(&self) -> Box<dyn insta::Comparator> {
        Box::new(*self)
    }
}
