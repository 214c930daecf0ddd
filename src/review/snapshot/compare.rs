//! Finding what changed between two snapshots.

use std::collections::HashMap;

use serde::Serialize;

use super::{JointTrack, Row, STEPS_PER_METRE, STEPS_PER_WEIGHT, Snapshot, on_frame, rotation};
use crate::math::{Vec3, angle_between};

/// How far a pose may differ before it counts as changed.
///
/// A difference of one in the last digit of each stored number never counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Margin {
    /// For the place of any joint.
    pub millimetres: f32,
    /// For the rotation of any joint. Morph weights may differ by a hundredth for each degree.
    pub degrees: f32,
}

/// Just over what a difference of one in the last digit of three stored numbers adds up to.
const LAST_DIGITS: Margin = Margin { millimetres: 0.18, degrees: 0.018 };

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
}

impl Change {
    /// Its size in multiples of the margin, for putting the worst first. Changes of structure are the largest.
    pub fn severity(&self, margin: Margin) -> f32 {
        let (distance, angle) =
            (margin.millimetres.max(LAST_DIGITS.millimetres), margin.degrees.max(LAST_DIGITS.degrees));
        match *self {
            Self::Moved { millimetres, degrees, .. } => (millimetres / distance).max(degrees / angle),
            Self::Morphed { weight, .. } => weight / (angle / 100.0).max(1.5 / STEPS_PER_WEIGHT),
            _ => f32::INFINITY,
        }
    }
}

fn moved(joint: &str, frame: Option<usize>, old: &Row, new: &Row) -> Change {
    let step = Vec3::from_fn(|axis, _| old[axis].abs_diff(new[axis]) as f32);
    let (millimetres, degrees) =
        (step.norm() * 1e3 / STEPS_PER_METRE, angle_between(rotation(old), rotation(new)).to_degrees());
    Change::Moved { joint: joint.to_owned(), frame, millimetres, degrees, frames_changed: 0 }
}

/// The worst of the changes that pass the margin, and how many do.
fn worst(changes: impl Iterator<Item = Change>, margin: Margin) -> Option<(Change, usize)> {
    changes.filter(|change| change.severity(margin) > 1.0).fold(None, |worst, change| match worst {
        Some((worst, count)) if Change::severity(&worst, margin) >= change.severity(margin) => Some((worst, count + 1)),
        _ => Some((change, worst.map_or(1, |(_, count)| count + 1))),
    })
}

/// The frames on which two tracks are not the same to the last digit.
fn differing<'a, T: PartialEq>(
    old: &'a [T],
    new: &'a [T],
    frames: usize,
) -> impl Iterator<Item = (usize, &'a T, &'a T)> {
    let frames = if old == new { 0 } else { frames };
    (0..frames)
        .filter_map(|frame| Some((frame, on_frame(old, frame)?, on_frame(new, frame)?)))
        .filter(|(_, old, new)| old != new)
}

/// Each joint comes with its snapshot.
fn compare_joint(joints: [(&Snapshot, &JointTrack); 2], frames: usize, margin: Margin) -> Option<Change> {
    let [(_, old), (_, new)] = joints;
    // If it only goes along in both, any change shows in the joint that carries it.
    let moves = !(old.rows.is_empty() && new.rows.is_empty());
    let [before, now] =
        joints.map(|(snapshot, joint)| if moves { snapshot.rows_of(joint) } else { Default::default() });
    let on_frames =
        differing(&before, &now, frames).map(|(frame, before, now)| moved(&new.name, Some(frame), before, now));
    let at_rest =
        || worst((old.rest != new.rest).then(|| moved(&new.name, None, &old.rest, &new.rest)).into_iter(), margin);
    let (mut change, count) = worst(on_frames, margin).or_else(at_rest)?;
    if let Change::Moved { frame: Some(_), frames_changed, .. } = &mut change {
        *frames_changed = count;
    }
    Some(change)
}

/// Pairs tracks by name, and compares each pair.
fn compare_tracks<T>(
    old: &[T],
    new: &[T],
    name: impl Fn(&T) -> &String,
    compare: impl Fn(&T, &T) -> Option<Change>,
) -> Vec<Change> {
    let mut unmatched: HashMap<_, _> = old.iter().map(|track| (name(track), track)).collect();
    let changes = new.iter().filter_map(|track| match unmatched.remove(name(track)) {
        Some(before) => compare(before, track),
        None => Some(Change::TrackAdded { joint: name(track).clone() }),
    });
    let mut changes: Vec<_> = changes.collect();
    changes.extend(
        old.iter()
            .map(&name)
            .filter(|name| unmatched.contains_key(name))
            .map(|name| Change::TrackGone { joint: name.clone() }),
    );
    changes
}

impl Snapshot {
    /// What differs from an `old` snapshot by more than the margin: at most one change a joint, worst first.
    pub fn changes_since(&self, old: &Self, margin: Margin) -> Vec<Change> {
        let frames = if old.rate == self.rate { old.frames.min(self.frames) } else { 1 };
        let mut changes = compare_tracks(
            &old.joints,
            &self.joints,
            |joint| &joint.name,
            |before, now| compare_joint([(old, before), (self, now)], frames, margin),
        );
        changes.extend(compare_tracks(
            &old.morphs,
            &self.morphs,
            |morph| &morph.0,
            |(_, old), (name, new)| {
                let changes = differing(old, new, frames).map(|(frame, [old], [new])| Change::Morphed {
                    joint: name.clone(),
                    frame,
                    weight: old.abs_diff(*new) as f32 / STEPS_PER_WEIGHT,
                });
                Some(worst(changes, margin)?.0)
            },
        ));
        if (old.frames, old.rate) != (self.frames, self.rate) {
            changes.insert(0, Change::Timing { frames: [old.frames, self.frames], rate: [old.rate, self.rate] });
        }
        changes.sort_by(|a, b| b.severity(margin).total_cmp(&a.severity(margin)));
        changes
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
