//! A motion as a [`Clip`] for a model's rig.

use std::collections::{BTreeMap, HashMap};

use ikbake_formats::mmd::FRAME_RATE;
use ikbake_formats::mmd::pmx::{BoneOffset, Offsets};
use ikbake_formats::mmd::vmd::{Bezier, BoneKey};
use nalgebra::Quaternion;

use super::model::Model;
use super::motion::MotionKeys;
use super::rig::fixed_axis;
use super::{IkMode, arms, point, rotation, usable};
use crate::clip::{
    Clip, Curve, Ease, Eased, EasedKey, Goal, PointTrack, RotationTrack, ScalarTrack, Timing, physics_switch,
};
use crate::math::{Frames, LANES, Placed, Quat, Vec3, Wide, power, splat};
use crate::rig::JointId;
use crate::solve::check_size;
use crate::{Error, Result, parallel};

/// The most steps of IK, append bones and bone morphs in a whole clip, which take some seconds.
/// A six-minute dance on a model with 200 loops has about a fortieth of this.
const MOST_WORK: usize = 500_000_000;

/// A morph that moves bones, with the weights that add up to its own, each with its ratio.
struct BoneMorph<'a> {
    offsets: &'a [BoneOffset],
    weights: Vec<(&'a ScalarTrack, f32)>,
}

pub(super) fn convert(name: &str, motion: &MotionKeys, model: &Model, ik: IkMode) -> Result<Clip> {
    let (rig, bones) = (&model.skeleton.rig, &model.records.pmx.bones);
    let mut clip = Clip::new(name, Timing::new(FRAME_RATE, motion.last_frame as usize + 1)?);
    let weights = |keys: &[(f32, f32)]| {
        let start = (keys[0].0 > 0.0).then_some((0.0, 0.0));
        ScalarTrack::Curve(Curve::linear(start.into_iter().chain(keys.iter().copied())))
    };
    clip.morphs = motion.morphs.iter().map(|(name, keys)| (name.clone(), weights(keys))).collect();
    let bone_morphs = bone_morphs(&clip.morphs, model);
    check_size(clip.timing, rig.joints().len() + clip.morphs.len())?;
    check_work(model, &bone_morphs, clip.timing)?;

    let (mut rotations, mut translations) = (BTreeMap::new(), BTreeMap::new());
    let keyed: Vec<_> = motion.bones.iter().collect();
    let tracks = parallel::each(clip.timing.frames(), keyed.len(), |index| {
        let ((&bone, keys), joint) = (keyed[index], model.skeleton.joints[*keyed[index].0]);
        (joint, rotation_track(keys, fixed_axis(&bones[bone])), point_track(keys, rig.joints()[joint].rest.position()))
    });
    for (joint, rotation, translation) in tracks {
        rotations.extend(rotation.map(|track| (joint, track)));
        translations.extend(translation.map(|track| (joint, track)));
    }
    // Each goes in front of the rotation so far, so the model's first ends up outermost.
    for morph in bone_morphs.iter().rev() {
        morph.apply(model, clip.timing, &mut rotations, &mut translations);
    }
    (clip.rotations, clip.translations) = (rotations.into_iter().collect(), translations.into_iter().collect());

    let switches: HashMap<_, _> =
        motion.switches.iter().map(|(&goal, keys)| (model.skeleton.joints[goal], keys)).collect();
    for (chain, spec) in rig.chains().iter().enumerate().filter(|_| ik != IkMode::Off) {
        let keys = spec.goal_joint.and_then(|goal| switches.get(&goal)).filter(|_| ik == IkMode::Keyed);
        let weight =
            keys.map_or(ScalarTrack::Constant(1.0), |keys| ScalarTrack::Curve(Curve::stepped(keys.iter().copied())));
        clip.goals.push(Goal { chain, point: None, weight, leeway: f32::INFINITY });
    }
    for goal in motion.arm_goals.iter().filter(|_| ik != IkMode::Off) {
        let track = |rest| point_track(&goal.keys, rest);
        let switches = if ik == IkMode::Keyed { &goal.switches[..] } else { &[] };
        arms::reach(goal.side, track, switches, rig, &mut clip)?;
    }
    for (bone, shares) in &motion.physics_switches {
        clip.morphs.push((physics_switch(bone), ScalarTrack::Curve(Curve::linear(shares.iter().copied()))));
    }
    clip.morphs.extend(super::camera::curves(&motion.cameras));
    Ok(clip)
}

fn check_work(model: &Model, bone_morphs: &[BoneMorph], timing: Timing) -> Result<()> {
    let rig = &model.skeleton.rig;
    let ik: usize = rig.chains().iter().map(|chain| chain.links.len() * chain.rules.sweeps as usize).sum();
    let morphs: usize = bone_morphs.iter().map(|morph| morph.offsets.len() + morph.weights.len()).sum();
    let steps = ik + morphs + rig.plan().len();
    if steps.saturating_mul(timing.frames()) > MOST_WORK {
        return Err(Error::new(format!(
            "{} frames of {steps} steps each are over the limit of {MOST_WORK}; split it, or lower the model's IK loops",
            timing.frames()
        )));
    }
    Ok(())
}

/// MMD keeps a key at rest on frame 0, unless a motion has its own there.
fn eased<V: Copy, const EASES: usize>(
    keys: &[BoneKey],
    rest: V,
    convert: impl Fn(&BoneKey) -> (V, [Bezier; EASES]),
) -> Option<Eased<V, EASES>> {
    let start = (keys[0].frame > 0).then_some(EasedKey { frame: 0.0, value: rest, eases: [Ease::LINEAR; EASES] });
    let share = |byte: u8| f32::from(byte) / f32::from(Bezier::ONE);
    let keys = keys.iter().map(|key| {
        let (value, curves) = convert(key);
        let eases =
            curves.map(|Bezier { x1, y1, x2, y2 }| Ease { times: [x1, x2].map(share), values: [y1, y2].map(share) });
        EasedKey { frame: key.frame as f32, value, eases }
    });
    Eased::new(start.into_iter().chain(keys).collect())
}

/// `None` if the bone never turns.
fn rotation_track(keys: &[BoneKey], fixed_axis: Option<Vec3>) -> Option<RotationTrack> {
    keys.iter().find(|key| key.rotation[..3] != [0.0; 3])?;
    let convert = |key: &BoneKey| {
        let turn = rotation(key.rotation);
        // The whole angle is kept, and laid along the axis.
        let along = |axis: Vec3| axis * turn.imag().norm() * if axis.dot(&turn.imag()) < 0.0 { -1.0 } else { 1.0 };
        let turn = fixed_axis.map_or(turn, |axis| Quat::new_unchecked(Quaternion::from_parts(turn.w, along(axis))));
        (turn, [key.curves.channels()[3]])
    };
    eased(keys, Quat::identity(), convert).map(RotationTrack::Eased)
}

/// `None` if the bone never moves.
fn point_track(keys: &[BoneKey], rest: Vec3) -> Option<PointTrack> {
    keys.iter().find(|key| key.translation != [0.0; 3])?;
    let convert = |key: &BoneKey| {
        let [x, y, z, _] = key.curves.channels();
        (rest + point(key.translation), [x, y, z])
    };
    eased(keys, rest, convert).map(PointTrack::Eased)
}

/// The bone morphs that are keyed, directly or through a group, in the model's order.
fn bone_morphs<'a>(keyed: &'a [(String, ScalarTrack)], model: &'a Model) -> Vec<BoneMorph<'a>> {
    let morphs = &model.records.pmx.morphs;
    let mut keyed: HashMap<_, _> = keyed.iter().map(|(name, track)| (name, track)).collect();
    let mut weights = vec![Vec::new(); morphs.len()];
    for (index, morph) in morphs.iter().enumerate() {
        let Some(track) = keyed.remove(&morph.names.local) else { continue };
        super::morph::members(morphs, index).for_each(|(member, ratio)| weights[member].push((track, ratio)));
    }
    let moving = morphs.iter().zip(weights).filter_map(|(morph, weights)| match &morph.offsets {
        Offsets::Bone(offsets) if !weights.is_empty() => Some(BoneMorph { offsets, weights }),
        _ => None,
    });
    moving.collect()
}

impl BoneMorph<'_> {
    /// Folds it into the tracks of its bones, frame by frame. It turns a bone in its parent's frame, after the keys.
    fn apply(
        &self,
        model: &Model,
        timing: Timing,
        rotations: &mut BTreeMap<JointId, RotationTrack>,
        translations: &mut BTreeMap<JointId, PointTrack>,
    ) {
        let moment = |block: usize| timing.moment::<Wide>(block * LANES, &timing);
        let weights = Frames::from_blocks(timing.frames(), |block| {
            let share = |(track, ratio): &(&ScalarTrack, f32)| track.sample(&moment(block)) * splat(*ratio);
            self.weights.iter().map(share).fold(Wide::ZERO, |sum, share| sum + share)
        });
        for offset in self.offsets.iter().filter(|offset| usable(offset.translation.iter().chain(&offset.rotation))) {
            let Some(joint) = offset.bone.get().map(|bone| model.skeleton.joints[bone]) else { continue };
            let (turn, shift): (Quat<Wide>, Vec3<Wide>) =
                (splat(rotation(offset.rotation)), splat(point(offset.translation)));
            let track = rotations.entry(joint).or_insert(RotationTrack::Constant(Quat::identity()));
            *track = RotationTrack::Frames(Frames::from_blocks(timing.frames(), |block| {
                power(turn, weights.blocks()[block]) * track.sample(&moment(block))
            }));
            let rest = model.skeleton.rig.joints()[joint].rest.position();
            let track = translations.entry(joint).or_insert(PointTrack::Constant(rest));
            *track = PointTrack::Frames(Frames::from_blocks(timing.frames(), |block| {
                track.sample(&moment(block)) + shift * weights.blocks()[block]
            }));
        }
    }
}
