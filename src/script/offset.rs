//! A script's last pose, added to other poses.

use ikbake_formats::pose::{Action, Command, Script};

use super::limb::{Angles, ScriptJoint, anatomical_words, rotation_of};
use super::pose::{ScriptJoints, ScriptPose, error_at};
use crate::Result;
use crate::math::{Quat, Transform, Vec3, Wide, arc, splat, transform};
use crate::rig::{Bone, StandingRig};
use crate::solve::Poses;

/// Turns and moves that are added to every frame of a clip.
#[derive(Debug, Clone)]
pub(crate) struct Offset {
    turns: Vec<(ScriptJoint, Quat)>,
    travel: Option<Transform>,
}

/// Every command in the order that it runs, with its repeats.
fn commands_run(script: &Script) -> impl Iterator<Item = &Command> {
    script.keys.iter().flat_map(|key| &script.lines[key.line])
}

/// The stance after all of a script's keys, whatever the limits.
fn last_stance(script: &Script, limbs: &ScriptJoints) -> ScriptPose {
    let mut pose = ScriptPose::start(limbs, false);
    for command in commands_run(script) {
        pose.run(&command.action, limbs, false);
    }
    pose
}

impl Offset {
    /// Adds up a script's commands on a subject.
    pub fn new(script: &Script, standing: &StandingRig) -> Result<Self> {
        let limbs = ScriptJoints::of(script, standing)?;
        let pose = last_stance(script, &limbs);
        let turns = limbs.all.into_iter().zip(&pose.angles).map(|(limb, &angles)| {
            let turn = limb.rotation(angles);
            (limb, turn)
        });
        Ok(Self { turns: turns.collect(), travel: super::moves_figure(script).then(|| pose.travel(standing)) })
    }

    /// Adds it to poses of the same subject. A joint stops at its limit.
    pub fn apply(&self, standing: &StandingRig, poses: &mut Poses) {
        let (rig, before) = (&standing.rig, standing.detached.first().map(|_| poses.clone()));
        let joints: Vec<_> = self.turns.iter().map(|(limb, _)| limb.joint).collect();
        poses.edit(rig, &joints, false, |at| {
            let (limb, turn) = &self.turns[at.index];
            let (spec, turn) = (&rig.joints()[limb.joint], splat::<Quat<Wide>>(*turn));
            let rest: Quat<Wide> = splat(spec.rest.rotation);
            let posed = rest.inverse() * at.local.rotation;
            // An arm's axes swing with it but do not roll, so that `side` is outward however its elbow points.
            let swing = limb.arm.map_or(posed, |along| arc(splat(along), posed * splat::<Vec3<Wide>>(along)));
            transform(at.local.translation.vector, rest * spec.limit.offer(swing * turn * swing.inverse() * posed))
        });
        for (&(joint, leader), before) in standing.detached.iter().zip(before.iter().cycle()) {
            if joints.iter().any(|&turned| rig.carries(turned, leader)) {
                poses.edit(rig, &[joint], true, |at| {
                    let old = before.block(at.block);
                    let old_parent = rig.joints()[joint].parent.map_or(Transform::identity(), |parent| old[parent]);
                    at.parent.inverse() * at.world[leader] * old[leader].inverse() * old_parent * at.local
                });
            }
        }
        if let Some(travel) = self.travel.map(splat::<Transform<Wide>>) {
            let mut moved = standing.body_roots.clone();
            let left_behind =
                |joint: &usize| !standing.body_roots.iter().any(|&body_root| rig.carries(body_root, *joint));
            moved.extend(standing.detached.iter().map(|pair| pair.0).filter(left_behind));
            poses.edit(rig, &moved, true, |at| at.parent.inverse() * travel * at.parent * at.local);
        }
    }
}

/// The turns that a script gives to a humanoid's bones in a T-pose, about the figure's own axes.
pub(crate) fn reference_turns(script: &Script, standing: &StandingRig) -> Result<Vec<(Bone, Quat)>> {
    let mut turns = std::collections::BTreeMap::new();
    for command in commands_run(script) {
        match &command.action {
            Action::Reset => turns.clear(),
            Action::Figure(_) => return Err(error_at(command, "a reference pose only has limbs to turn")),
            Action::Limb { limb, axis, degrees } => {
                let joint = super::limb::find(standing, limb).map_err(|message| error_at(command, message))?;
                let bone = standing.rig.joints()[joint].role;
                let bone = bone.ok_or_else(|| error_at(command, format!("`{limb}` is not mapped to a VRM bone")))?;
                let (axis, sign) = anatomical_words(bone)[*axis as usize];
                turns.entry(bone).or_insert(Angles::zeros())[axis] += sign * degrees;
            }
        }
    }
    Ok(turns.into_iter().map(|(bone, angles)| (bone, rotation_of(angles))).collect())
}
