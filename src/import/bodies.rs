//! Finding the body in a source's rig or in a character, with the corrections of its profile.

use std::sync::Arc;

use super::Character;
use crate::Result;
use crate::body::mapping::{Choice, Evidence, Unmapped};
use crate::body::{Anatomy, Body, Creature, Humanoid};
use crate::math::Quat;
use crate::profile::{Numbered, Profile};
use crate::rig::{Bone, Rig, StandingRig};

/// A body, or why a skeleton that is sound has none.
pub(crate) type Mapped<B = Arc<Body>> = std::result::Result<B, Unmapped>;

pub(crate) fn not_humanoid(body: &Creature) -> Unmapped {
    Unmapped::NotHumanoid(format!("it is a creature with {} legs", body.leg_count()))
}

/// The number of each joint's node in a bake of the rig itself. Hidden joints have none.
pub(crate) fn node_numbers(rig: &Rig) -> Vec<usize> {
    let mut numbers = vec![usize::MAX; rig.joints().len()];
    rig.shown_joints().enumerate().for_each(|(node, (joint, _))| numbers[joint] = node);
    numbers
}

/// Finds the body in a rig that has no file of nodes and no skin, with the corrections of its profile.
pub(crate) fn find_bare_body(rig: &Rig, profile: Option<&Profile>) -> Result<Mapped> {
    corrected_body(Numbered { rig, numbers: &node_numbers(rig) }, Evidence::default(), None, Vec::new(), profile)
}

/// `read` has the bones of a skeleton that has been read already. `reference` has the turns to the T-pose that the file's format settles.
fn corrected_body(
    skeleton: Numbered,
    evidence: Evidence,
    read: Option<Mapped<&[Choice]>>,
    mut reference: Vec<(Bone, Quat)>,
    profile: Option<&Profile>,
) -> Result<Mapped> {
    if let Some(profile) = profile.filter(|profile| profile.is_for_creature()) {
        let creature = Creature::new(skeleton.rig, &evidence, &profile.anatomy(skeleton)?);
        return creature
            .map(|body| Ok(Body::Creature(body.into()).into()))
            .map_err(|error| error.in_file(profile.path()));
    }
    let chosen = profile.map_or(Ok(Vec::new()), |profile| profile.bones(skeleton))?;
    reference.extend(profile.map_or(Ok(Vec::new()), Profile::reference)?);
    let humanoid = match read.unwrap_or(Ok(&chosen)) {
        Ok(chosen) => humanoid(skeleton, &Evidence { chosen, ..evidence }, reference, profile)?,
        Err(refusal) => Err(refusal),
    };
    let reason = match humanoid {
        Ok(body) => return Ok(Ok(Body::Humanoid(body.into()).into())),
        Err(reason) => reason,
    };
    // What may be a humanoid with a bone missing is not, if it stands on more than two legs.
    let is_no_humanoid = |body: &Creature| matches!(reason, Unmapped::NotHumanoid(_)) || body.leg_count() > 2;
    let creature = chosen.is_empty().then(|| Creature::new(skeleton.rig, &evidence, &Anatomy::default()).ok());
    Ok(creature.flatten().filter(is_no_humanoid).map(|body| Body::Creature(body.into()).into()).ok_or(reason))
}

/// A profile's pose commands go on from the T-pose that is found, so the body is measured again after them.
fn humanoid(
    skeleton: Numbered,
    evidence: &Evidence,
    mut reference: Vec<(Bone, Quat)>,
    profile: Option<&Profile>,
) -> Result<Mapped<Humanoid>> {
    let body = Humanoid::new(skeleton.rig, evidence, &reference);
    let (Ok(found), Some(profile)) = (&body, profile.filter(|profile| profile.has_reference_pose())) else {
        return Ok(body);
    };
    let further = profile.reference_pose(&StandingRig { numbers: skeleton.numbers.to_vec(), ..found.standing() })?;
    reference.extend(further.into_iter().map(|(bone, turn)| (bone, turn * found.reference()[&bone])));
    Ok(Humanoid::new(skeleton.rig, evidence, &reference))
}

impl Character {
    /// Finds its body, with the corrections of its profile. It may be a copy of the skeleton of one of the `creatures`.
    pub(crate) fn find_body(&self, profile: Option<&Profile>, creatures: &[&Creature]) -> Result<Mapped> {
        let (rig, links) = (self.skeleton(), self.links());
        let numbers: Vec<_> = links.iter().map(|link| link.node).collect();
        let (in_skin, has_mesh): (Vec<_>, Vec<_>) = links.iter().map(|link| (link.in_skin, link.has_mesh)).unzip();
        let evidence = Evidence { in_skin: &in_skin, has_mesh: &has_mesh, vertices: &self.skin()?, chosen: &[] };
        if let Some(copy) = creatures.iter().filter(|_| profile.is_none()).find_map(|it| it.stand_copy(rig, &evidence))
        {
            return Ok(Ok(Body::Creature(copy.into()).into()));
        }
        corrected_body(Numbered { rig, numbers: &numbers }, evidence, self.bones(), fingers_at_rest(self), profile)
    }
}

/// A format that promises a T-pose has its fingers in place already, wherever the nodes beyond their tips lie.
fn fingers_at_rest(character: &Character) -> Vec<(Bone, Quat)> {
    if !character.rests_in_t_pose() {
        return Vec::new();
    }
    let bones = character.skeleton().joints().iter().filter_map(|joint| joint.role);
    bones.filter(|bone| matches!(bone, Bone::Finger(..))).map(|bone| (bone, Quat::identity())).collect()
}
