//! Reading a character's skeleton in any pose.

use nalgebra::{Matrix3, Matrix4};

use super::Character;
use crate::body::mapping::{Choice, Evidence};
use crate::body::reading::{self, Reading};
use crate::document::MeshPart;
use crate::math::{Quat, Transform, Vec3, linear, transform, unit_or};
use crate::rig::{JointId, Rig, SkinVertex};

/// A character as it is stored, with all that is needed to read it in any pose.
pub(super) struct StoredCharacter<'a> {
    pub character: &'a Character,
    pub parts: Vec<MeshPart>,
    /// Each joint's world matrix in the file.
    pub matrices: Vec<Matrix4<f32>>,
    pub chosen: Vec<Choice>,
}

/// A pose, as each stored joint's world transform, with the skin and the reading that it gives.
pub(super) struct ReadPose {
    pub world: Vec<Transform>,
    pub skin: Vec<SkinVertex>,
    pub reading: Reading,
}

impl StoredCharacter<'_> {
    pub fn rig(&self) -> &Rig {
        &self.character.skeleton
    }

    /// Reads the skeleton in a pose, unless that is not made of usable numbers.
    pub fn posed(&self, world: &[Transform]) -> Option<ReadPose> {
        let rig = self.rig();
        let stays = |joint: JointId| world[joint] == rig.rest_world()[joint];
        let posed = rig.with_rest(|id, joint| {
            if stays(id) && joint.parent.is_none_or(stays) { joint.rest } else { rig.to_local(id, world) }
        });
        Some(self.read(&posed.ok()?))
    }

    pub fn read(&self, rig: &Rig) -> ReadPose {
        let (links, skin) = (&self.character.links, self.skin(rig.rest_world()));
        let (in_skin, has_mesh): (Vec<_>, Vec<_>) = links.iter().map(|link| (link.in_skin, link.has_mesh)).unzip();
        let evidence = Evidence { in_skin: &in_skin, has_mesh: &has_mesh, vertices: &skin, chosen: &self.chosen };
        ReadPose { reading: reading::read(rig, &evidence), world: rig.rest_world().to_vec(), skin }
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
            let lift = if floor.abs() < 0.05 * (high - low) { -low } else { floor - low };
            for (posed, _) in world.iter_mut().zip(&is_moved).filter(|(_, is_moved)| **is_moved) {
                posed.translation.y += lift;
            }
        }
    }
}

/// The rotation of some axes that may be scaled or a little skewed.
pub(super) fn rotation_in(axes: &Matrix3<f32>) -> Quat {
    let y = unit_or(axes.column(1).into(), Vec3::y());
    let z = unit_or(axes.column(0).cross(&y), crate::math::perpendicular(y));
    crate::math::normalized(Quat::from_basis_unchecked(&[y.cross(&z), y, z]).into_inner())
}

/// What a node's world matrix has beside the transform of its joint.
pub(super) fn stretch(frame: &Transform, matrix: &Matrix4<f32>) -> Matrix3<f32> {
    frame.rotation.inverse().to_rotation_matrix() * linear(matrix)
}
