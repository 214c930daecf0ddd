//! What is decided once for the whole of a clip that is solved in windows.

use std::sync::Arc;

use super::path::Path;
use super::{Motion, ground_take};
use crate::body::BodyRef;
use crate::clip::{Clip, Timing};
use crate::math::{Frames, Placed, Transform, Vec3, Wide, mix, transform};
use crate::solve::Poses;

#[derive(Debug)]
pub(crate) struct Overview {
    /// The frames that it was made from, which may be fewer than the clip's.
    timing: Timing,
    pub is_looped: bool,
    pub(super) ground_velocity: Vec3,
    pub(super) path: Path,
    /// If the floor needs correcting: how far that shifts the body's root on each frame, and the turn about it.
    corrections: Option<Vec<Transform>>,
}

/// The place of one window in its clip.
#[derive(Debug, Clone)]
pub(crate) struct Excerpt {
    pub overview: Arc<Overview>,
    /// The time of its first frame, in seconds.
    pub start: f64,
}

impl Overview {
    /// From `poses` of all of a `clip`.
    pub fn new(body: BodyRef, clip: &Clip, mut poses: Poses, corrects_floor: bool, mirror: bool) -> Self {
        let (timing, root) = (poses.timing(), body.figure().body_root);
        let before = Vec::from_iter((0..timing.frames()).map(|frame| poses.world(root, frame)));
        let corrections = (corrects_floor && ground_take(body, clip, &mut poses)).then(|| {
            Vec::from_iter(before.iter().enumerate().map(|(frame, before)| {
                let after = poses.world(root, frame);
                transform(after.position() - before.position(), after.rotation * before.rotation.inverse())
            }))
        });
        let motion = Motion::new(body, clip, &poses, mirror);
        let (is_looped, ground_velocity) = (motion.timeline.looped, motion.ground_velocity);
        Self { timing, is_looped, ground_velocity, path: motion.path(), corrections }
    }
}

impl Excerpt {
    /// The overview's frames on either side of a `frame` of the window, and how far it is from the first to the second.
    fn locate(&self, window: Timing, frame: usize) -> (usize, usize, f32) {
        let timing = self.overview.timing;
        let (before, share) = timing.locate(self.start + window.time(frame));
        (before, (before + 1).min(timing.frames() - 1), share)
    }

    /// Gives the window's `poses` the whole clip's floor.
    pub fn correct_floor(&self, body: BodyRef, poses: &mut Poses) {
        let Some(corrections) = &self.overview.corrections else { return };
        let moves = Frames::<Transform<Wide>>::from_fn(poses.timing().frames(), |frame| {
            let (before, after, share) = self.locate(poses.timing(), frame);
            let (own, pivot) =
                (mix(&corrections[before], &corrections[after], share), poses.position(body.figure().body_root, frame));
            transform(pivot - own.rotation * pivot + own.position(), own.rotation)
        });
        poses.carry(|block| moves.blocks()[block]);
    }

    /// The whole clip's path, on the frames of the `window`.
    pub(super) fn path(&self, window: Timing) -> Path {
        let Path { places, headings } = &self.overview.path;
        let on_frames = Vec::from_iter((0..window.frames()).map(|frame| {
            let (before, after, share) = self.locate(window, frame);
            places.get(before).push(headings.get(before)).lerp(&places.get(after).push(headings.get(after)), share)
        }));
        Path {
            places: Frames::from_fn(window.frames(), |frame| on_frames[frame].xyz()),
            headings: Frames::from_fn(window.frames(), |frame| on_frames[frame].w),
        }
    }
}
