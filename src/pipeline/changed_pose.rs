//! The picture of a pose that differs from its snapshot.

use super::solved::SolvedClip;
use crate::Result;
use crate::math::{Quat, Vec3};
use crate::review::preview::{StickFigure, compare_poses};
use crate::review::snapshot::{Change, Snapshot};

/// One frame of a clip, before and now.
#[derive(Debug, Clone)]
pub struct ChangedPose {
    /// When it is, and what has moved.
    caption: String,
    /// Where the joint that changed most is now.
    worst: Option<Vec3>,
    /// Each joint's place, with +Y up and +Z ahead, and its parent.
    figures: [(Vec<Vec3>, Vec<Option<usize>>); 2],
}

impl SolvedClip {
    /// The frame of a `change` from an `old` snapshot to its `new` one, if that is a joint that moved.
    pub fn changed_pose(&self, change: &Change, old: &Snapshot, new: &Snapshot) -> Option<ChangedPose> {
        let Change::Moved { joint, frame, millimetres, degrees, .. } = change else { return None };
        let when = frame.map_or("at rest".into(), |frame| format!("frame {frame}"));
        let upright = self.target.rigged().map_or(Quat::identity(), |rigged| rigged.axes().inverse());
        let worst = frame.map_or_else(|| new.rest_position(joint), |frame| new.position(joint, frame));
        let figure = |of: &Snapshot| of.figure(*frame).into_iter().map(|(at, parent)| (upright * at, parent)).unzip();
        Some(ChangedPose {
            caption: format!("{when}: {joint} {millimetres:.1} mm, {degrees:.1}°"),
            worst: worst.map(|position| upright * position),
            figures: [figure(old), figure(new)],
        })
    }
}

impl ChangedPose {
    /// A PNG of the old pose over the new one, from three sides. Its caption starts with the `title`.
    pub fn draw(&self, title: &str) -> Result<Vec<u8>> {
        let [old, new] = self.figures.each_ref().map(|(positions, parents)| StickFigure { positions, parents });
        compare_poses(old, new, self.worst, &format!("{title}, {}", self.caption))
    }
}
