//! What becomes of a clip's travel over the ground.
//!
//! A clip is fitted where its source goes, on a ground that stands still. Its goals and rotations are then moved
//! rigidly, frame by frame, so an engine that moves the character back gets exactly the fitted feet.

use simba::simd::SimdValue;

use super::Retargeter;
use crate::clip::{Clip, PointTrack, RotationTrack};
use crate::math::{Frames, Placed, Transform, Vec3, Wide, about, advanced, splat, transform};
use crate::motion::{Motion, ground_steps};
use crate::rig::{JointId, Step};

/// Where a clip's travel goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Travel {
    /// Keep it on the hips
    #[default]
    Hips,
    /// Put it and the turn on a root joint, for engines that read root motion; the hips keep the sway
    Root,
    /// Remove it and the turn, and keep the sway
    InPlace,
    /// Keep it on the hips, and give a cycle that runs in place the travel that its feet imply
    FromFeet,
    /// Put it on a root joint, with the travel that the feet imply for a cycle that runs in place
    RootFromFeet,
}

impl Travel {
    /// Whether it needs a root joint.
    pub fn is_on_root(self) -> bool {
        matches!(self, Self::Root | Self::RootFromFeet)
    }

    pub(super) fn is_from_feet(self) -> bool {
        matches!(self, Self::FromFeet | Self::RootFromFeet)
    }
}

/// Where a body goes in one clip.
pub(super) struct RootPath {
    /// How far the ground moves on each step, as the fit sees it.
    pub ground_steps: Frames<Vec3<Wide>>,
    /// From the space of the fit to that of the output, on the clip's first frame.
    pub to_start: Transform,
    /// The same on each frame, if they differ.
    to_output: Option<Frames<Transform<Wide>>>,
    /// The root joint of the target's rig, if it takes the travel, and how it moves from rest in the output.
    root: Option<(JointId, Frames<Transform<Wide>>)>,
}

impl RootPath {
    /// Adds to the `shift` of the carried body any travel that comes from its feet.
    pub fn new(retargeter: &Retargeter, travel: Travel, motion: &Motion, shift: &mut Frames<Vec3<Wide>>) -> Self {
        let (timing, figure) = (motion.timing(), retargeter.body.figure());
        let treadmill = motion.ground_velocity * figure.size;
        let (mut ground_steps, mut added) = (ground_steps(timing, treadmill), motion.view.each(|_| Vec3::zeros()));
        if travel.is_from_feet() {
            let start = motion.excerpt.as_ref().map_or(0.0, |excerpt| excerpt.start);
            added = Frames::from_fn(timing.frames(), |frame| -treadmill * (start + timing.time(frame)) as f32);
            let added = added.blocks();
            shift.update(|block, shift| *shift += added[block]);
            ground_steps.update(|block, step| *step += advanced(&added[block], added.get(block + 1)) - added[block]);
        }
        if matches!(travel, Travel::Hips | Travel::FromFeet) {
            return Self { ground_steps, to_start: Transform::identity(), to_output: None, root: None };
        }

        let (path, pivot) = (motion.path(), splat::<Vec3<Wide>>(figure.centre_at_rest));
        let move_to = |place: Vec3<Wide>, heading: Wide, added: Vec3<Wide>| {
            let (turn, moved) = (about(splat(Vec3::y()), heading), place * splat::<Wide>(figure.size) + added);
            transform(pivot + moved - turn * pivot, turn)
        };
        let moves =
            motion.view.each(|it| move_to(path.places.blocks()[it], path.headings.blocks()[it], added.blocks()[it]));
        let (place, heading) = motion.start_of(&path);
        let start = move_to(splat(place), splat(heading), Vec3::zeros()).extract(0).inverse();
        let to_start: Transform<Wide> = splat(start);
        let to_output =
            motion.view.each(|it| if travel.is_on_root() { to_start } else { moves.blocks()[it].inverse() });
        let root = retargeter.options.root.filter(|_| travel.is_on_root()).map(|root| retargeter.target.joints[root]);
        let root = root.map(|root| (root, motion.view.each(|block| to_start * moves.blocks()[block])));
        Self { ground_steps, to_start: start, to_output: Some(to_output), root }
    }

    /// From the space of the fit to that of the output, on a frame.
    pub fn to_output(&self, frame: usize) -> Transform {
        self.to_output.as_ref().map_or(Transform::identity(), |to_output| to_output.get(frame))
    }

    /// Moves a fitted `clip`, whose body root is in this `place`, to the output. Returns whether that changed it.
    pub fn apply(&self, retargeter: &Retargeter, place: &Frames<Vec3<Wide>>, clip: &mut Clip) -> bool {
        let Some(to_output) = self.to_output.as_ref().map(Frames::blocks) else { return false };
        let (rig, frames) = (retargeter.rig(), place.len());
        let is_in_world = retargeter.keyed_in_world();
        for (joint, track) in &mut clip.rotations {
            if let (true, RotationTrack::Frames(track)) = (is_in_world[*joint], track) {
                track.update(|block, rotation| *rotation = to_output[block].rotation * *rotation);
            }
        }
        for goal in &mut clip.goals {
            if let Some(PointTrack::Frames(points)) = &mut goal.point {
                points.update(|block, point| *point = to_output[block].place(*point));
            }
        }

        let mut place = Frames::from_blocks(frames, |block| to_output[block].place(place.blocks()[block]));
        clip.translations.clear();
        if let Some((root, moves)) = &self.root {
            place.update(|block, place| *place = moves.blocks()[block].localize(*place));
            let (parent, rest) = (retargeter.parent_at_rest(*root), splat::<Transform<Wide>>(rig.rest_world()[*root]));
            let local = |block: usize| parent.inverse() * moves.blocks()[block] * rest;
            clip.translations.push((*root, PointTrack::Frames(Frames::from_blocks(frames, |it| local(it).position()))));
            clip.rotations.push((*root, RotationTrack::Frames(Frames::from_blocks(frames, |it| local(it).rotation))));
        }
        clip.translations.push(retargeter.body_root_keys(&place));
        true
    }
}

impl Retargeter<'_> {
    /// The translation that puts the body root in this `place`, while the joints above it rest.
    pub(super) fn body_root_keys(&self, place: &Frames<Vec3<Wide>>) -> (JointId, PointTrack) {
        let body_root = self.target.joints[self.body.figure().body_root];
        let parent = self.parent_at_rest(body_root);
        (
            body_root,
            PointTrack::Frames(Frames::from_blocks(place.len(), |block| parent.localize(place.blocks()[block]))),
        )
    }

    /// For each joint of its rig, whether a clip keys its rotation in the world.
    pub(super) fn keyed_in_world(&self) -> Vec<bool> {
        let mut is_in_world = vec![false; self.rig().joints().len()];
        for step in self.rig().steps() {
            if let Step::Orient(joint) = step {
                is_in_world[joint] = true;
            }
        }
        is_in_world
    }

    fn parent_at_rest(&self, joint: JointId) -> Transform<Wide> {
        let rig = self.rig();
        splat(rig.joints()[joint].parent.map_or(Transform::identity(), |parent| rig.rest_world()[parent]))
    }
}
