//! What becomes of a clip's travel over the ground.

use super::Retargeter;
use crate::body::view::View;
use crate::clip::{PointTrack, Timing};
use crate::math::{Frames, Placed, Transform, Vec3, Wide, advanced, splat};
use crate::motion::{Motion, Timeline, ground_steps};
use crate::rig::JointId;

/// Sway is what is faster than this, in seconds. A stride takes about one.
const SWAY_SECONDS: f32 = 0.7;

/// Where a clip's travel goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Travel {
    /// Keep it on the hips
    #[default]
    Hips,
    /// Put it on a root joint, for engines that read root motion; the hips keep the sway
    Root,
    /// Remove it, and keep the sway
    InPlace,
    /// Keep it on the hips, and give a cycle that runs in place the travel that its feet imply
    FromFeet,
}

/// Where a body goes in one clip.
pub(super) struct Journey {
    /// How far the ground moves on each step, as the output sees it.
    pub ground_steps: Frames<Vec3<Wide>>,
    /// The part of the travel that a root joint takes, if there is one.
    on_root: Option<Frames<Vec3<Wide>>>,
}

impl Journey {
    /// Adds to the `shift` of a `carried` body, or takes from it, what `travel` asks for.
    pub fn new(travel: Travel, motion: &Motion, carried: &View, shift: &mut Frames<Vec3<Wide>>) -> Self {
        let (timing, treadmill) = (motion.timing(), motion.ground_velocity * carried.figure.size);
        let steady = || {
            let hips = carried.each(|block| carried.centre(block) + shift.blocks()[block]);
            steady_path(&motion.timeline, timing, &hips)
        };
        let (added, on_root) = match travel {
            Travel::InPlace => (Some(steady()).map(|path| carried.each(|block| -path.blocks()[block])), None),
            Travel::FromFeet => {
                (Some(Frames::from_fn(timing.frames(), |at| -treadmill * timing.time(at) as f32)), None)
            }
            Travel::Root => (None, Some(steady())),
            Travel::Hips => (None, None),
        };
        let mut ground_steps = ground_steps(timing, treadmill);
        if let Some(added) = added {
            let added = added.blocks();
            shift.update(|block, shift| *shift += added[block]);
            ground_steps.update(|block, step| *step += advanced(&added[block], added.get(block + 1)) - added[block]);
        }
        Self { ground_steps, on_root }
    }

    /// The translations that put the target's carrier in this `place`.
    pub fn keys(&self, retargeter: &Retargeter, place: &Frames<Vec3<Wide>>) -> Vec<(JointId, PointTrack)> {
        let (rig, ids) = (retargeter.rig(), &retargeter.target.joints);
        // Joints above the carrier never turn, so a move in the world is a move in the rest frame of the parent.
        let key = |joint: JointId, place: &(dyn Fn(usize) -> Vec3<Wide> + Sync)| {
            let parent = rig.joints()[joint].parent.map_or(Transform::identity(), |parent| rig.rest_world()[parent]);
            let parent = splat::<Transform<Wide>>(parent);
            (
                joint,
                PointTrack::Frames(Frames::from_blocks(self.ground_steps.len(), |block| parent.localize(place(block)))),
            )
        };
        let (carrier, place) = (ids[retargeter.body.figure().carrier], place.blocks());
        match retargeter.options.root.map(|root| ids[root]).zip(self.on_root.as_ref()) {
            Some((root, path)) => vec![
                key(root, &|block| splat::<Vec3<Wide>>(rig.rest_position(root)) + path.blocks()[block]),
                key(carrier, &|block| place[block] - path.blocks()[block]),
            ],
            None => vec![key(carrier, &|block| place[block])],
        }
    }
}

/// The level path of the hips without their sway, from 0 on the first frame.
fn steady_path(timeline: &Timeline, timing: Timing, hips: &Frames<Vec3<Wide>>) -> Frames<Vec3<Wide>> {
    let level = |frame: usize| (hips.get(frame) - hips.get(0)).component_mul(&Vec3::new(1.0, 0.0, 1.0));
    let along = |frame: usize| (timing.time(frame) / timing.duration().max(f64::MIN_POSITIVE)) as f32;
    let straight = |frame: usize| level(timeline.steps()) * along(frame);
    // A short cycle travels at one speed, and all the rest is sway.
    if timeline.looped && timing.duration() < f64::from(3.0 * SWAY_SECONDS) {
        return Frames::from_fn(timeline.frames, straight);
    }
    // Smooth what is left over from a straight line, and pin both ends, so that the totals agree.
    let detour =
        timeline.blur_points(&Frames::from_fn(timeline.frames, |frame| level(frame) - straight(frame)), SWAY_SECONDS);
    let pinned = |frame: usize| detour.get(0).lerp(&detour.get(timeline.steps()), along(frame));
    Frames::from_fn(timeline.frames, |frame| straight(frame) + detour.get(frame) - pinned(frame))
}
