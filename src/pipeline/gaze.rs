//! A clip's gaze on a character.

use crate::clip::Clip;
use crate::document::{GAZE_PRESETS, Gaze};
use crate::import::Character;
use crate::math::{Frames, Quat, Wide, splat, transform};
use crate::rig::{Bone, Rig, Side};
use crate::solve::Poses;

pub(super) fn mirror_gaze(clip: &mut Clip) {
    let [.., left, right] = GAZE_PRESETS;
    for (name, _) in clip.morphs.iter_mut().filter(|(name, _)| name == left || name == right) {
        *name = if name == left { right } else { left }.into();
    }
}

/// Turns an avatar's eyes only as far as its range maps say. Its `rig` faces +Z.
pub(super) fn map_gaze(character: &Character, rig: &Rig, poses: &mut Poses) {
    let Some(look_at) = Gaze::of(poses.morphs()).and_then(|_| character.document().look_at()) else { return };
    for side in Side::BOTH {
        let Some((eye, gaze)) = rig.joint_for(Bone::Eye(side)).zip(Gaze::of(poses.morphs())) else { continue };
        let (in_world, rest) = (rig.rest_world()[eye].rotation, rig.joints()[eye].rest);
        let turns = Frames::<Quat<Wide>>::from_fn(poses.timing().frames(), |frame| {
            rest.rotation * in_world.inverse() * gaze.turn(frame, look_at.of_eye(side)) * in_world
        });
        poses.edit(rig, &[eye], false, |it| transform(splat(rest.translation.vector), turns.blocks()[it.block]));
    }
}
