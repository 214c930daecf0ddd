//! Giving a character a clean rig, in the best of the poses that its file offers.

use std::sync::Arc;

use nalgebra::{Matrix3, Matrix4};

use super::stored::{ReadPose, StoredCharacter, stretch};
use super::{Character, NodeLink, bind, stand};
use crate::Result;
use crate::body::mapping::{Choice, Unmapped};
use crate::body::reading::Reading;
use crate::math::{Placed, Transform, Vec3, angle_between};
use crate::profile::{Numbered, Profile};
use crate::rig::{Bone, JointId, Rig, SkinVertex};

/// No body has fewer joints.
const FEWEST_JOINTS: usize = 3;

/// What reading a character's skeleton gave.
#[derive(Debug)]
pub(super) struct Cleaned {
    /// The skeleton as the file has it, with its links.
    pub stored: (Rig, Vec<NodeLink>),
    pub is_changed: bool,
    /// The user's choices, as joints of that skeleton.
    pub chosen: Vec<Choice>,
    pub bones: std::result::Result<Vec<Choice>, Unmapped>,
    pub skin: Vec<SkinVertex>,
}

/// One of a file's nodes, as the keys that pose it need it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StoredNode {
    pub node: usize,
    /// Its joint in the clean rig.
    pub joint: JointId,
    /// Its parent in the file, as a place in the same list.
    pub parent: Option<usize>,
    pub translation: Vec3,
    pub scale: Vec3,
    /// From the node's frame into its joint's: all the scale that reaches it.
    pub stretch: Matrix3<f32>,
    /// Whether it rests as the file has it, seen from its parent there.
    pub is_at_rest: bool,
    /// Whether an uneven scale above it distorts it as it turns.
    pub is_sheared: bool,
}

impl Character {
    /// The same character, read with the bones that a profile chooses.
    pub fn with_profile(self, profile: Option<&Profile>) -> Result<Self> {
        let Some(profile) = profile.filter(|_| self.found.is_some()) else { return Ok(self) };
        let stored = self.as_stored();
        let numbers = Vec::from_iter(stored.links.iter().map(|link| link.node));
        let chosen = profile.bones(Numbered { rig: &stored.skeleton, numbers: &numbers })?;
        // A profile that only repeats what was found must not steer the search.
        let found = self.bones().and_then(std::result::Result::ok).unwrap_or_default();
        let is_found = |&(bone, joint): &Choice| {
            let node = joint.map(|joint| stored.links[joint].node);
            found.iter().any(|&(own, at)| own == bone && at.map(|at| self.links[at].node) == node)
        };
        Ok(if chosen.iter().all(is_found) { self } else { stored.cleaned(chosen) })
    }

    /// The same character as the source of its own clips. If `decoded_on` was given a pose to rest in, it is that one.
    pub(in crate::import) fn into_source(self, decoded_on: Option<&Self>, profile: Option<&Profile>) -> Result<Self> {
        let character = decoded_on.filter(|it| it.keeps_pose).map_or(self, |posed| posed.clone().cleaned(Vec::new()));
        Ok(Self { is_source: true, ..character.with_profile(profile)? })
    }

    /// The same character with its skeleton as the file has it.
    pub(crate) fn as_stored(&self) -> Self {
        let mut stored = Self { found: None, ..self.clone() };
        self.found.iter().for_each(|found| (stored.skeleton, stored.links) = found.stored.clone());
        stored
    }

    /// Each humanoid bone's joint, or why there is no humanoid. `None` for a skeleton that is taken as it is stored.
    pub(crate) fn bones(&self) -> Option<std::result::Result<&[Choice], Unmapped>> {
        self.found.as_ref().map(|found| found.bones.as_deref().map_err(Clone::clone))
    }

    /// Reads a character that is as it is stored. One whose mesh is damaged stays so, and fails where that is needed.
    pub(in crate::import) fn cleaned(self, chosen: Vec<Choice>) -> Self {
        let parts = (self.links.len() >= FEWEST_JOINTS).then(|| self.document.parts_at_rest(&self.tree).ok());
        let Some(parts) = parts.flatten() else { return self };
        let by_node = self.tree.world_matrices();
        let matrices = self.links.iter().map(|link| by_node[link.node]).collect();
        let in_file = StoredCharacter { character: &self, parts, matrices, chosen };
        let mut best = in_file.read(&self.skeleton);
        if !self.rests_in_t_pose() && !self.keeps_pose {
            best = bind::better_pose(&in_file, &best).unwrap_or(best);
            best = stand::better_pose(&in_file, &best).unwrap_or(best);
        }

        let chosen = in_file.chosen;
        let ReadPose { mut skin, reading: Reading { rig, origins, bones, refusal, .. }, .. } = best;
        let (mut ids, mut links, mut next_node) = (vec![0; self.links.len()], Vec::new(), self.links.len());
        for (joint, origin) in origins.into_iter().enumerate() {
            origin.into_iter().for_each(|origin| ids[origin] = joint as u32);
            let helper = NodeLink { node: next_node, in_skin: false, has_mesh: false, parent_scale: Vec3::repeat(1.0) };
            next_node += usize::from(origin.is_none());
            links.push(origin.map_or(helper, |origin| self.links[origin]));
        }
        skin.iter_mut().for_each(|vertex| vertex.joints = vertex.joints.map(|joint| ids[joint as usize]));
        let bones = refusal.map_or_else(|| Ok(Bone::all().map(|it| (it, bones.get(&it).copied())).collect()), Err);
        let found =
            Cleaned { is_changed: rig != self.skeleton, stored: (self.skeleton, self.links), chosen, bones, skin };
        Self { skeleton: rig, links, found: Some(Arc::new(found)), ..self }
    }

    /// The skeleton as the file has it, and its links, if the clean rig differs from that.
    pub(crate) fn stored_skeleton(&self) -> Option<&(Rig, Vec<NodeLink>)> {
        self.found.as_deref().filter(|found| found.is_changed).map(|found| &found.stored)
    }

    /// The file's nodes, parents first, unless the joints' own rotations are all the keys that they need.
    pub(crate) fn stored_nodes(&self) -> Option<Vec<StoredNode>> {
        let Cleaned { stored: (stored, links), is_changed, bones, .. } = self.found.as_deref()?;
        let is_uneven = |link: &NodeLink| super::is_uneven(link.parent_scale);
        let mut mapped = bones.iter().flatten().filter_map(|(_, joint)| *joint);
        let shears = !self.is_source && mapped.any(|joint| is_uneven(&self.links[joint]));
        if !is_changed && !shears {
            return None;
        }
        let (by_node, matrices, size) = (self.joints_by_node(), self.tree.world_matrices(), self.skeleton.leg_length());
        let mut nodes = Vec::<StoredNode>::new();
        for ((spec, link), frame) in stored.joints().iter().zip(links).zip(stored.rest_world()) {
            let (joint, own, world) = (by_node[link.node], &self.tree.nodes[link.node], self.skeleton.rest_world());
            let rest = spec.parent.map_or(world[joint], |parent| world[nodes[parent].joint].inv_mul(&world[joint]));
            let moved = (rest.position() - spec.rest.position()).norm()
                / size.min(10.0 * spec.rest.position().norm()).max(0.01 * size);
            nodes.push(StoredNode {
                node: link.node,
                joint,
                parent: spec.parent,
                translation: own.translation,
                scale: own.scale,
                stretch: stretch(frame, &matrices[link.node]),
                is_at_rest: angle_between(rest.rotation, spec.rest.rotation) < 1e-4 && moved < 1e-4,
                is_sheared: shears && (is_uneven(link) || spec.parent.is_some_and(|parent| nodes[parent].is_sheared)),
            });
        }
        Some(nodes)
    }

    /// The node that a joint is or, for a helper, hangs from, with its world matrix when the skeleton is at rest.
    pub(crate) fn node_at_rest(&self, joint: JointId) -> (usize, Matrix4<f32>) {
        let joint = self.skeleton.lineage(joint).find(|&it| self.links[it].node < self.node_count()).unwrap_or(0);
        let node = self.links[joint].node;
        let stored = self
            .stored_skeleton()
            .and_then(|(rig, links)| Some(rig.rest_world()[links.iter().position(|it| it.node == node)?]));
        let moved = stored.map_or(Transform::identity(), |stored| self.skeleton.rest_world()[joint] * stored.inverse());
        (node, moved.to_homogeneous() * self.tree.world_matrices()[node])
    }
}
