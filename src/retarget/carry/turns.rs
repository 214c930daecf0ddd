//! A target's preferred rotations, while a clip is being made for it.

use crate::body::figure::Figure;
use crate::body::figure::view::BodyView;
use crate::clip::{Clip, RotationTrack};
use crate::math::{Frames, Quat, Wide, blend, splat};
use crate::parallel;
use crate::rig::JointId;

/// Where one target joint's turn comes from.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::retarget) struct Recipe {
    pub joint: JointId,
    /// Source joints and their weights.
    pub sources: Vec<(JointId, f32)>,
    /// Fingers, eyes and the jaw move only in clips that move them.
    pub optional: bool,
}

impl Recipe {
    /// There must be a source, and each must have some weight.
    pub fn new(joint: JointId, sources: Vec<(JointId, f32)>) -> Self {
        Self { joint, sources, optional: false }
    }
}

/// How the joints of a target's skeleton turn from their reference pose.
///
/// They are stored as the world rotations of a clip, so that solving it copies nothing.
pub(in crate::retarget) struct Turns {
    pub clip: Clip,
    /// By joint, if it turns: its place among the clip's rotations, and its rotation in the reference pose.
    tracks: Vec<Option<(usize, Quat)>>,
}

impl Turns {
    /// Follows the recipes. `ids` has the joint of the rig to solve on for each of the `target`'s.
    pub fn following(name: &str, source: &BodyView, recipes: &[Recipe], target: &Figure, ids: &[JointId]) -> Self {
        let followed = parallel::each(source.frames(), recipes.len(), |index| {
            let (recipe, (first, mut total)) = (&recipes[index], recipes[index].sources[0]);
            if recipe.optional && !source.drives(first) {
                return None;
            }
            let reference = target.reference[recipe.joint];
            let mut mixed = source.each(source.turning(first, reference));
            for &(joint, weight) in &recipe.sources[1..] {
                total += weight;
                let (other, share) = (source.turning(joint, reference), splat(weight / total));
                mixed.update(|block, rotation| *rotation = blend(*rotation, other(block), share));
            }
            Some((recipe.joint, reference, mixed))
        });
        let (mut clip, mut tracks) = (Clip::new(name, source.poses.timing()), vec![None; ids.len()]);
        clip.rotations.reserve(recipes.len());
        for (joint, reference, mixed) in followed.into_iter().flatten() {
            tracks[joint] = Some((clip.rotations.len(), reference));
            clip.rotations.push((ids[joint], RotationTrack::Frames(mixed)));
        }
        Self { clip, tracks }
    }

    /// Gives a joint these rotations in the world, whether or not it has a recipe. `id` is its joint in the rig to solve on.
    pub fn insert(&mut self, joint: JointId, id: JointId, reference: Quat, world: Frames<Quat<Wide>>) {
        match self.world_mut(joint) {
            Some((old, _)) => *old = world,
            None => {
                self.tracks[joint] = Some((self.clip.rotations.len(), reference));
                self.clip.rotations.push((id, RotationTrack::Frames(world)));
            }
        }
    }

    pub fn has(&self, joint: JointId) -> bool {
        self.tracks[joint].is_some()
    }

    /// The joints that turn.
    pub fn joints(&self) -> Vec<JointId> {
        (0..self.tracks.len()).filter(|&joint| self.has(joint)).collect()
    }

    /// A joint's turn on a block. One that has no recipe does not turn.
    #[inline(always)]
    pub fn of(&self, joint: JointId, block: usize) -> Quat<Wide> {
        match self.tracks[joint].map(|(place, reference)| (&self.clip.rotations[place].1, reference)) {
            Some((RotationTrack::Frames(world), reference)) => {
                world.blocks()[block] * splat::<Quat<Wide>>(reference.inverse())
            }
            _ => Quat::identity(),
        }
    }

    pub fn set(&mut self, joint: JointId, block: usize, turn: Quat<Wide>) {
        if let Some((world, reference)) = self.world_mut(joint) {
            world.blocks_mut()[block] = turn * splat::<Quat<Wide>>(reference);
        }
    }

    /// Gives a joint that turns the rotations in the world that `rotation` has for each block.
    pub fn replace(&mut self, joint: JointId, rotation: impl Fn(usize) -> Quat<Wide> + Sync) {
        if let Some((world, _)) = self.world_mut(joint) {
            world.update(|block, world| *world = rotation(block));
        }
    }

    /// Turns a joint further, about the figure's axes.
    pub fn turn(&mut self, joint: JointId, further: &Frames<Quat<Wide>>) {
        if let Some((world, _)) = self.world_mut(joint) {
            world.update(|block, rotation| *rotation = further.blocks()[block] * *rotation);
        }
    }

    /// Gives a joint the turn that `change` makes of each block's index and present turn. It may read other joints.
    pub fn change(&mut self, joint: JointId, change: impl Fn(&Self, usize, Quat<Wide>) -> Quat<Wide> + Sync) {
        let Some((place, reference)) = self.tracks[joint] else { return };
        let mut track = std::mem::replace(&mut self.clip.rotations[place].1, RotationTrack::Constant(reference));
        if let RotationTrack::Frames(world) = &mut track {
            let reference = splat::<Quat<Wide>>(reference);
            world.update(|block, world| *world = change(self, block, *world * reference.inverse()) * reference);
        }
        self.clip.rotations[place].1 = track;
    }

    fn world_mut(&mut self, joint: JointId) -> Option<(&mut Frames<Quat<Wide>>, Quat)> {
        let (place, reference) = self.tracks[joint]?;
        if let RotationTrack::Frames(world) = &mut self.clip.rotations[place].1 {
            Some((world, reference))
        } else {
            None
        }
    }
}
