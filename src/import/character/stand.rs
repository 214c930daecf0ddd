//! A standing pose for a skeleton that rests in the middle of a motion and has no bind pose to go back to.
//!
//! It is worked out from the file's clips, or from that one pose, as it is for a BVH take.

use super::stored::{ReadPose, StoredCharacter};
use crate::body::reading::limb_end;
use crate::import::rest_pose::figure::{self, Frame, TakeBody};
use crate::import::rest_pose::ground::{self, Foot};
use crate::import::rest_pose::t_pose;
use crate::math::{Placed, Quat, Transform, Vec3, transform};
use crate::profile::Direction;
use crate::rig::{Bone, JointId, Side};

/// A bare skeleton is posed from this on. A mesh may be built stooped, so it is posed only if it stands lopsided.
const POSED: f32 = 0.1;
const STRIDING: f32 = 0.15;
/// About how many frames are sampled, and from how many clips at most.
const FRAMES: usize = 64;
const MOST_CLIPS: usize = 4;
/// A file with more nodes is a scene.
const MOST_JOINTS: usize = 2000;

/// The standing pose, if it is needed and makes a better body than the best pose so far.
pub(super) fn better_pose(in_file: &StoredCharacter, best: &ReadPose) -> Option<ReadPose> {
    let (reading, is_bare) = (&best.reading, best.skin.is_empty());
    let is_posed =
        if is_bare { reading.posedness > POSED || reading.refusal.is_some() } else { reading.stride > STRIDING };
    if !is_posed || reading.is_creature || reading.rig.joints().len() > MOST_JOINTS {
        return None;
    }
    let rig = &reading.rig;
    let mut frames = sampled(in_file, best);
    if frames.is_empty() {
        frames.extend((!is_bare).then(|| rig.rest_world().to_vec()));
    }
    // With every joint unturned, offsets are in the joints' own frames, as they are in a take.
    let zero = rig.with_rest(|_, joint| joint.rest.position().into()).ok().filter(|_| !frames.is_empty())?;
    let mut figure = match reading.refusal {
        Some(_) if is_bare => TakeBody::in_frames(&zero, &frames, &[])?,
        _ => TakeBody::new(&zero, reading.bones.clone(), 1.0, None),
    };
    figure.stiff_limbs = stiff_limbs(best, &figure);

    let up = if is_bare { figure.up(&frames) } else { Direction::PlusY };
    let ahead = reading.axes * Vec3::z();
    let facing = figure::facing((!is_bare || ahead.z < -0.87).then_some(reading.axes), up);
    let axes = Quat::from_basis_unchecked(&[up.vector().cross(&facing.vector()), up.vector(), facing.vector()]);
    frames.iter_mut().flatten().for_each(|joint| *joint = axes.inverse() * *joint);
    let mut rotations = t_pose(&zero, &figure, &frames);
    let feet = Side::BOTH.map(|side| Foot::new(&zero, &figure, side, &frames));
    if frames.len() > 1 && Side::BOTH.into_iter().all(|side| figure.joint(Bone::Foot(side)).is_some()) {
        feet.iter().for_each(|foot| _ = foot.level(&zero, &mut rotations));
    }

    let body_root =
        rig.lineage(figure.bones[&Bone::Hips]).find(|&it| figure.bones.values().all(|&bone| rig.carries(it, bone)))?;
    let mut world = Vec::<Transform>::new();
    for (id, joint) in rig.joints().iter().enumerate() {
        let own = rig.to_world(id, &joint.rest, &world);
        // What is no bone, and leads to none, stays on its part as it rests.
        let is_turned = rig.carries(body_root, id)
            && figure.bones.iter().any(|(bone, &it)| !bone.is_detail() && rig.carries(id, it));
        world.push(if is_turned { transform(own.position(), axes * rotations[id]) } else { own });
    }
    if is_bare {
        let upright = rig.with_rest(|id, joint| match joint.parent {
            Some(_) => rig.to_local(id, &world),
            None => axes.inverse() * world[id],
        });
        let upright = upright.ok()?;
        let middle = figure.pair(Bone::UpperLeg, upright.rest_world()).iter().sum::<Vec3>() / 2.0;
        let shift = axes * Vec3::new(middle.x, ground::sole_level(&upright, &figure, &feet), middle.z);
        (body_root..world.len())
            .filter(|&it| rig.carries(body_root, it))
            .for_each(|it| world[it].translation.vector -= shift);
    }

    let mut stored = best.world.clone();
    for (joint, origin) in reading.origins.iter().enumerate().filter(|(joint, _)| rig.carries(body_root, *joint)) {
        origin.iter().for_each(|&origin| stored[origin] = world[joint]);
    }
    in_file.settle(&mut stored);
    let posed = in_file.posed(&stored)?;
    let is_better = reading.refusal.is_some() || posed.reading.posedness < reading.posedness;
    (posed.reading.refusal.is_none() && is_better).then_some(posed)
}

/// Frames from all over the file's first clips, as world transforms of the clean rig.
fn sampled(in_file: &StoredCharacter, best: &ReadPose) -> Vec<Frame> {
    let (character, rig) = (in_file.character, &best.reading.rig);
    let clips = (0..MOST_CLIPS).filter_map(|index| character.document.animation(index).ok());
    let clips = Vec::from_iter(clips.filter(|clip| clip.compressed == 0));
    let (mut frames, count) = (Vec::new(), FRAMES / clips.len().max(1));
    for clip in &clips {
        let mut tree = character.tree.clone();
        for sample in 0..count {
            clip.apply(clip.duration * sample as f32 / count as f32, &mut tree);
            let (matrices, mut frame) = (tree.world_matrices(), Frame::new());
            for (id, origin) in best.reading.origins.iter().enumerate() {
                let own = origin.and_then(|origin| in_file.frame(origin, &matrices[character.links[origin].node]));
                frame.push(own.unwrap_or_else(|| rig.to_world(id, &rig.joints()[id].rest, &frame)));
            }
            frames.push(frame);
        }
    }
    frames
}

/// Each limb of one bone, with the way that it points in its own frame.
fn stiff_limbs(best: &ReadPose, figure: &TakeBody) -> Vec<(JointId, Vec3)> {
    let limbs = Side::BOTH
        .into_iter()
        .flat_map(|side| [[Bone::UpperArm(side), Bone::LowerArm(side)], [Bone::UpperLeg(side), Bone::LowerLeg(side)]]);
    let stiff = limbs.filter(|[_, lower]| figure.joint(*lower).is_none()).filter_map(|[upper, _]| {
        let (joint, rig) = (figure.joint(upper)?, &best.reading.rig);
        Some((joint, rig.rest_world()[joint].localize(limb_end(rig, joint, &best.reading.sample)?)))
    });
    stiff.collect()
}
