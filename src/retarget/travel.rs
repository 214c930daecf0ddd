//! What becomes of a clip's travel over the ground.

use super::motion::ground_steps;
use super::timeline::Timeline;
use crate::clip::{Clip, PointTrack, Timing};
use crate::math::{Frames, Placed, Transform, Vec3, Wide, splat};
use crate::rig::{JointId, Rig};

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

type ByBlock<'a> = dyn Fn(usize) -> Vec3<Wide> + Sync + 'a;

/// Where a body goes in one clip.
pub(super) struct Journey<'a> {
    pub timeline: &'a Timeline,
    /// On a standard leg.
    pub ground_velocity: Vec3,
    pub size: f32,
    /// How far the body is moved from where it rests.
    pub shift: &'a Frames<Vec3<Wide>>,
    /// Where its hips are in a block, before that.
    pub hips: &'a ByBlock<'a>,
}

impl Journey<'_> {
    /// Keys the `carrier` and the `root`, which are joints of `rig`, each with where it rests.
    /// Returns what `travel` added to the body's place, and how the ground then moves on each step.
    pub fn key(
        &self,
        travel: Travel,
        rig: &Rig,
        carrier: (JointId, Vec3),
        root: Option<(JointId, Vec3)>,
        clip: &mut Clip,
    ) -> (Option<Frames<Vec3<Wide>>>, Frames<Vec3<Wide>>) {
        let timing = clip.timing;
        let frames = |values: &(dyn Fn(usize) -> Vec3 + Sync)| Frames::<Vec3<Wide>>::from_fn(timing.frames(), values);
        let blocks = |values: &ByBlock| Frames::from_blocks(timing.frames(), values);
        let steady =
            || steady_path(self.timeline, timing, &blocks(&|block| (self.hips)(block) + self.shift.blocks()[block]));
        let treadmill = self.ground_velocity * self.size;
        let (added, on_root) = match (travel, root) {
            (Travel::InPlace, _) => (Some(steady()).map(|path| blocks(&|block| -path.blocks()[block])), None),
            (Travel::FromFeet, _) => (Some(frames(&|frame| -treadmill * timing.time(frame) as f32)), None),
            (Travel::Root, Some(root)) => (None, Some((root, steady()))),
            _ => (None, None),
        };
        // Joints above the carrier never turn, so a move in the world is a move in the rest frame of the parent.
        let mut key = |(joint, rest): (JointId, Vec3), moved: &ByBlock| {
            let parent = rig.joints()[joint].parent.map_or(Transform::identity(), |parent| rig.rest_world()[parent]);
            let (parent, rest) = (splat::<Transform<Wide>>(parent), splat::<Vec3<Wide>>(rest));
            clip.translations.push((joint, PointTrack::Frames(blocks(&|block| parent.localize(rest + moved(block))))));
        };
        let or_zero =
            |path: Option<&Frames<Vec3<Wide>>>, block: usize| path.map_or(Vec3::zeros(), |path| path.blocks()[block]);
        on_root.iter().for_each(|(root, path)| key(*root, &|block| path.blocks()[block]));
        key(carrier, &|block| {
            self.shift.blocks()[block] + or_zero(added.as_ref(), block)
                - or_zero(on_root.as_ref().map(|(_, path)| path), block)
        });

        let own = ground_steps(timing, self.ground_velocity, self.size);
        let steps = added.as_ref().map(|added| frames(&|step| own.get(step) + added.get(step + 1) - added.get(step)));
        (added, steps.unwrap_or(own))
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
