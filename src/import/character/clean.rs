//! Giving a character a clean rig, in the best of the poses that its file offers.

use std::sync::Arc;

use nalgebra::{Matrix3, Matrix4};

use super::{Character, NodeLink, bind, stand};
use crate::Result;
use crate::body::mapping::{Choice, Evidence, Unmapped};
use crate::body::reading::{self, Reading};
use crate::document::MeshPart;
use crate::math::{Placed, Quat, Transform, Vec3, angle_between, transform, unit_or};
use crate::profile::{Numbered, Profile};
use crate::rig::{Bone, Joint, JointId, Rig, SkinVertex};

/// No body has fewer joints.
const FEWEST_JOINTS: usize = 3;

/// What reading a character's skeleton gave.
#[derive(Debug)]
pub(super) struct Found {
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

/// A character as it is stored, with all that is needed to read it in any pose.
pub(super) struct StoredCharacter<'a> {
    pub character: &'a Character,
    pub parts: Vec<MeshPart>,
    /// Each joint's world matrix in the file.
    pub matrices: Vec<Matrix4<f32>>,
    chosen: Vec<Choice>,
}

/// A pose, as each stored joint's world transform, with the skin and the reading that it gives.
pub(super) struct Posed {
    pub world: Vec<Transform>,
    pub skin: Vec<SkinVertex>,
    pub reading: Reading,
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
        let Posed { mut skin, reading: Reading { rig, origins, bones, refusal, .. }, .. } = best;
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
            Found { is_changed: rig != self.skeleton, stored: (self.skeleton, self.links), chosen, bones, skin };
        Self { skeleton: rig, links, found: Some(Arc::new(found)), ..self }
    }

    /// The skeleton as the file has it, and its links, if the clean rig differs from that.
    pub(crate) fn stored_skeleton(&self) -> Option<&(Rig, Vec<NodeLink>)> {
        self.found.as_deref().filter(|found| found.is_changed).map(|found| &found.stored)
    }

    /// The file's nodes, parents first, unless the joints' own rotations are all the keys that they need.
    pub(crate) fn stored_nodes(&self) -> Option<Vec<StoredNode>> {
        let Found { stored: (stored, links), is_changed, bones, .. } = self.found.as_deref()?;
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

impl StoredCharacter<'_> {
    pub fn rig(&self) -> &Rig {
        &self.character.skeleton
    }

    /// Reads the skeleton in a pose, unless that is not made of usable numbers.
    pub fn posed(&self, world: &[Transform]) -> Option<Posed> {
        let rig = self.rig();
        let joints = rig.joints().iter().enumerate().map(|(id, joint)| {
            let stays = |joint: JointId| world[joint] == rig.rest_world()[joint];
            let rest = if stays(id) && joint.parent.is_none_or(stays) { joint.rest } else { rig.to_local(id, world) };
            Joint { rest, ..joint.clone() }
        });
        Some(self.read(&Rig::new(rig.name(), joints.collect(), Vec::new(), &[]).ok()?))
    }

    fn read(&self, rig: &Rig) -> Posed {
        let (links, skin) = (&self.character.links, self.skin(rig.rest_world()));
        let (in_skin, has_mesh): (Vec<_>, Vec<_>) = links.iter().map(|link| (link.in_skin, link.has_mesh)).unzip();
        let evidence = Evidence { in_skin: &in_skin, has_mesh: &has_mesh, vertices: &skin, chosen: &self.chosen };
        Posed { reading: reading::read(rig, &evidence), world: rig.rest_world().to_vec(), skin }
    }

    /// The mesh in a pose.
    pub fn skin(&self, world: &[Transform]) -> Vec<SkinVertex> {
        let mut by_node = self.matrices.clone();
        for (joint, (link, rest)) in self.character.links.iter().zip(self.rig().rest_world()).enumerate() {
            let moved = (world[joint] != *rest).then(|| (world[joint] * rest.inverse()).to_homogeneous());
            by_node[link.node] = moved.map_or(self.matrices[joint], |moved| moved * self.matrices[joint]);
        }
        self.character.skin_of(&self.parts, &by_node)
    }

    /// The transform that a joint has when its node has this world matrix. `None` if that is flat or mirrored.
    pub fn frame(&self, joint: JointId, matrix: &Matrix4<f32>) -> Option<Transform> {
        let axes = linear(matrix) * stretch(&self.rig().rest_world()[joint], &self.matrices[joint]).try_inverse()?;
        (axes.determinant() > 0.0).then(|| transform(matrix.column(3).xyz(), rotation_in(&axes)))
    }

    /// Moves the joints that a new pose has changed, so that it stands where the file's own pose does, unless it
    /// stands on that level or on y = 0 already.
    pub fn settle(&self, world: &mut [Transform]) {
        let mut is_moved = Vec::<bool>::new();
        for (joint, link) in self.rig().joints().iter().zip(&self.character.links) {
            let is_posed = world[is_moved.len()] != self.rig().rest_world()[is_moved.len()];
            is_moved.push(is_posed || link.in_skin && joint.parent.is_some_and(|parent| is_moved[parent]));
        }
        let is_listed = |joint: &JointId| self.character.links[*joint].in_skin;
        let is_on_bone = Vec::from_iter(
            (0..world.len()).map(|it| is_listed(&it) || self.rig().lineage(it).filter(is_listed).nth(1).is_some()),
        );
        let span = |world: &[Transform]| {
            let (skin, links) = (self.skin(world), &self.character.links);
            // A skinned figure may have scenery under its root.
            let is_skinned = skin.iter().any(|vertex| links[vertex.heaviest_joint()].in_skin);
            let is_of_figure = |joint: JointId| if is_skinned { is_on_bone[joint] } else { is_moved[joint] };
            let heights = || skin.iter().filter(|it| is_of_figure(it.heaviest_joint())).map(|it| it.position.y);
            Some((heights().reduce(f32::min)?, heights().reduce(f32::max)?))
        };
        let Some(((low, high), (floor, _))) = span(world).zip(span(self.rig().rest_world())) else { return };
        if low.abs().min((low - floor).abs()) > 0.05 * (high - low) {
            let moved = world.iter_mut().zip(&is_moved).filter(|(_, is_moved)| **is_moved);
            moved.for_each(|(posed, _)| {
                posed.translation.y += if floor.abs() < 0.05 * (high - low) { -low } else { floor - low }
            });
        }
    }
}

pub(super) fn linear(matrix: &Matrix4<f32>) -> Matrix3<f32> {
    matrix.fixed_view::<3, 3>(0, 0).into()
}

/// The rotation of some axes that may be scaled or a little skewed.
pub(super) fn rotation_in(axes: &Matrix3<f32>) -> Quat {
    let y = unit_or(axes.column(1).into(), Vec3::y());
    let z = unit_or(axes.column(0).cross(&y), crate::math::perpendicular(y));
    crate::math::normalized(Quat::from_basis_unchecked(&[y.cross(&z), y, z]).into_inner())
}

/// What a node's world matrix has beside the transform of its joint.
fn stretch(frame: &Transform, matrix: &Matrix4<f32>) -> Matrix3<f32> {
    frame.rotation.inverse().to_rotation_matrix() * linear(matrix)
}
