//! The pose that a skin was bound in, for a file whose nodes were saved in the middle of an action.
//!
//! Inverse bind matrices give that pose in the space of the mesh. The file does not say where that space lies in the
//! world: it may be the world itself, that of the mesh's node or of the armature, or one that compression has scaled.

use nalgebra::{Matrix3, Matrix4};

use super::stored::{ReadPose, StoredCharacter, rotation_in};
use crate::body::mapping::best;
use crate::math::{Placed, Quat, Transform, Vec3, angle_between, arc, linear};
use crate::profile::Direction;
use crate::rig::{Bone, JointId, Side};

/// The two poses are one if no joint turns by more than this between them. Nodes that are only moved give the figure
/// other proportions, which are kept.
const SAME_TURN: f32 = 1f32.to_radians();
/// How much squarer the bind pose must stand to be preferred.
const MARGIN: f32 = 0.03;
/// A head or a trunk that the nodes turn by more than this is posed, although the joints' places do not show it.
const POSED_TURN: f32 = 8f32.to_radians();
/// The most spaces that are tried.
const MOST_SPACES: usize = 3;

/// For each joint that has one, its matrix when it was bound, in the space of the main skin's mesh.
struct BindPose<'a> {
    in_file: &'a StoredCharacter<'a>,
    matrices: Vec<Option<Matrix4<f32>>>,
    /// A joint amid the skin, and the way from the mesh's space into the world as that joint has it.
    centre: JointId,
    by_centre: Matrix4<f32>,
}

/// The bind pose, if it makes a better body than the nodes' own.
pub(super) fn better_pose(in_file: &StoredCharacter, nodes: &ReadPose) -> Option<ReadPose> {
    let mut bind = BindPose::new(in_file, nodes).filter(BindPose::differs)?;
    bind.centre_on_hips(nodes);
    let posed = bind.placed(nodes)?;
    let (own, other) = (&posed.reading, &nodes.reading);
    let is_better = match (&own.refusal, &other.refusal) {
        (None, Some(_)) => true,
        (Some(_), None) => false,
        (Some(_), Some(_)) => own.posedness + MARGIN < 0.5 * other.posedness,
        (None, None) if own.posedness + MARGIN < other.posedness => own.completeness + 2.0 > other.completeness,
        (None, None) => {
            let is_turned = |bone| {
                own.origin_of(bone)
                    .is_some_and(|it| angle_between(posed.world[it].rotation, nodes.world[it].rotation) > POSED_TURN)
            };
            let is_posed = [Bone::Head, Bone::Chest].into_iter().any(is_turned);
            own.posedness < other.posedness + MARGIN && (is_posed || own.completeness > other.completeness + 0.9)
        }
    };
    (is_better && has_same_bones(&posed, nodes)).then_some(posed)
}

/// Whether its limbs are as long as the nodes have them, as they are not if the matrices are wrong.
fn has_same_bones(bind: &ReadPose, nodes: &ReadPose) -> bool {
    let bones = Side::BOTH
        .into_iter()
        .flat_map(|side| [Bone::LowerArm, Bone::Hand, Bone::LowerLeg, Bone::Foot].map(|bone| bone(side)));
    let mut ends =
        bones.filter_map(|bone| Some([bind.reading.origin_of(bone.parent()?)?, bind.reading.origin_of(bone)?]));
    ends.all(|[top, end]| {
        let [a, b] = [bind, nodes].map(|pose| (pose.world[end].position() - pose.world[top].position()).norm());
        a.min(b) > 0.7 * a.max(b)
    })
}

impl<'a> BindPose<'a> {
    fn new(in_file: &'a StoredCharacter<'a>, nodes: &ReadPose) -> Option<Self> {
        let (character, count) = (in_file.character, in_file.matrices.len());
        let mut is_weighted = vec![false; count];
        nodes.skin.iter().flat_map(|vertex| vertex.shares()).for_each(|(joint, _)| is_weighted[joint] = true);
        let by_node = character.joints_by_node();
        // Exporters fill in the identity for a joint that they know nothing of.
        let known = |palette: Vec<crate::document::SkinJoint>| {
            let joints = palette.into_iter().map(|joint| (by_node[joint.node], joint.inverse_bind));
            let joints = joints.filter(|&(joint, matrix)| {
                character.links[joint].in_skin && (is_weighted[joint] || matrix != Matrix4::identity())
            });
            Vec::from_iter(joints.filter_map(|(joint, matrix)| Some((joint, matrix.try_inverse()?))))
        };
        let mut skins = Vec::from_iter(character.document.palettes().into_iter().map(known));
        skins
            .sort_by_cached_key(|skin| std::cmp::Reverse(skin.iter().filter(|(joint, _)| is_weighted[*joint]).count()));

        let main = skins.first()?;
        let middle = main.iter().map(|(_, matrix)| matrix.column(3).xyz()).sum::<Vec3>() / main.len() as f32;
        let nearness = |(joint, matrix): &&(JointId, Matrix4<f32>)| {
            -(matrix.column(3).xyz() - middle).norm() * if is_weighted[*joint] { 1.0 } else { 100.0 }
        };
        let &(centre, at_centre) = best(main, nearness)?;
        let by_centre = in_file.matrices[centre] * at_centre.try_inverse()?;
        let mut bind = Self { in_file, matrices: vec![None; count], centre, by_centre };
        for skin in &skins {
            let to_main = bind.way_to_main(skin, main).unwrap_or_else(Matrix4::identity);
            skin.iter().for_each(|&(joint, matrix)| _ = bind.matrices[joint].get_or_insert(to_main * matrix));
        }
        Some(bind)
    }

    /// From the space of one skin's mesh to the main one's: by a joint that they share, or else by one that the nodes
    /// have in the same place, if most are.
    fn way_to_main(&self, skin: &[(JointId, Matrix4<f32>)], main: &[(JointId, Matrix4<f32>)]) -> Option<Matrix4<f32>> {
        const MOST_TRIED: usize = 16;
        let world = &self.in_file.matrices;
        if let Some((own, known)) = skin.iter().find_map(|&(joint, own)| Some((own, self.matrices[joint]?))) {
            return Some(known * own.try_inverse()?);
        }
        let tried = skin.iter().step_by(skin.len() / MOST_TRIED + 1);
        let twins = Vec::from_iter(tried.clone().filter_map(|&(joint, own)| {
            let (twin, known) = main.iter().find(|(other, _)| {
                world[*other].relative_eq(&world[joint], 1e-3 * linear(&world[joint]).amax(), 1e-3)
            })?;
            Some(known * world[*twin].try_inverse()? * world[joint] * own.try_inverse()?)
        }));
        twins.last().copied().filter(|_| 2 * twins.len() > tried.count())
    }

    /// The pose, with the mesh's space placed by `to_world`. Joints that no skin knows go along with their parents.
    fn pose(&self, to_world: &Matrix4<f32>) -> Vec<Transform> {
        let (rig, mut world) = (self.in_file.rig(), Vec::<Transform>::new());
        for (id, joint) in rig.joints().iter().enumerate() {
            let bound = self.matrices[id].and_then(|matrix| self.in_file.frame(id, &(to_world * matrix)));
            world.push(bound.unwrap_or_else(|| rig.to_world(id, &joint.rest, &world)));
        }
        world
    }

    fn differs(&self) -> bool {
        let (rest, pose) = (self.in_file.rig().rest_world(), self.pose(&self.by_centre));
        let mut bound = (0..rest.len()).filter(|&joint| self.matrices[joint].is_some());
        bound.any(|joint| angle_between(rest[joint].rotation, pose[joint].rotation) > SAME_TURN)
    }

    /// A thigh lies amid the skin too, but only the hips say how the figure as a whole is placed.
    fn centre_on_hips(&mut self, nodes: &ReadPose) {
        let in_bind_pose =
            || self.in_file.posed(&self.pose(&self.squared(Quat::identity())?))?.reading.origin_of(Bone::Hips);
        let hips = nodes.reading.origin_of(Bone::Hips).or_else(in_bind_pose);
        if let Some((hips, inverse)) = hips.and_then(|hips| Some((hips, self.matrices[hips]?.try_inverse()?))) {
            (self.centre, self.by_centre) = (hips, self.in_file.matrices[hips] * inverse);
        }
    }

    /// The pose in the first likely space in which it stands upright, or else stood where the nodes are.
    fn placed(&self, nodes: &ReadPose) -> Option<ReadPose> {
        let up = |posed: &ReadPose| posed.reading.axes * Vec3::y();
        let settled = |to_world: &Matrix4<f32>| {
            let mut world = self.pose(to_world);
            self.in_file.settle(&mut world);
            self.in_file.posed(&world)
        };
        for space in self.likely_spaces() {
            let posed = settled(&space)?;
            let is_upright = match posed.reading.bones.is_empty() {
                true => nodes.reading.bones.is_empty() && self.turn_from_centre(&space) < 45f32.to_radians(),
                false => up(&posed).y > 0.99 || nodes.reading.refusal.is_none() && up(&posed).dot(&up(nodes)) > 0.99,
            };
            if is_upright {
                return Some(posed);
            }
        }
        let square = self.squared(Quat::identity())?;
        let posed = settled(&square)?;
        if up(&posed).y > 0.99 { Some(posed) } else { settled(&self.squared(arc(up(&posed), Vec3::y()))?) }
    }

    /// The spaces of the file that have the scale of the mesh's, with those first that are turned least from it.
    fn likely_spaces(&self) -> Vec<Matrix4<f32>> {
        let (in_file, by_node) = (self.in_file, self.in_file.character.joints_by_node());
        let meshes = in_file.parts.iter().filter(|part| part.palette.len() > 1).map(|part| by_node[part.node]).take(1);
        let armatures = in_file.rig().lineage(self.centre).filter(|&joint| !in_file.character.links[joint].in_skin);
        let mut spaces = Vec::from_iter(armatures.chain(meshes).map(|joint| in_file.matrices[joint]));
        spaces.insert(0, Matrix4::identity());
        let volume = linear(&self.by_centre).determinant();
        spaces.retain(|space| {
            (0.7..1.4).contains(&(linear(space).determinant() / volume))
                && self.turn_from_centre(space) < 135f32.to_radians()
        });
        let distance = |space: &Matrix4<f32>| {
            let bound = self.matrices[self.centre].unwrap_or_default();
            ((space * bound).column(3) - in_file.matrices[self.centre].column(3)).xz().norm()
        };
        spaces.sort_by(|a, b| {
            self.turn_from_centre(a).total_cmp(&self.turn_from_centre(b)).then(distance(a).total_cmp(&distance(b)))
        });
        spaces.dedup();
        spaces.truncate(MOST_SPACES);
        spaces
    }

    fn turn_from_centre(&self, space: &Matrix4<f32>) -> f32 {
        rotation_in(&(linear(&self.by_centre) * linear(space).try_inverse().unwrap_or_default())).angle()
    }

    /// The space that the centre gives, made square to the world and then turned by `turn` about that joint.
    fn squared(&self, turn: Quat) -> Option<Matrix4<f32>> {
        let own = linear(&self.by_centre);
        let scale = own.determinant().cbrt();
        let y = Direction::nearest(own.column(1) / scale).vector();
        let x = Direction::nearest((own.column(0) - y * own.column(0).dot(&y)) / scale).vector();
        let axes = turn.to_rotation_matrix() * Matrix3::from_columns(&[x, y, x.cross(&y)]) * scale;
        let (bound, at) =
            (self.matrices[self.centre]?.column(3).xyz(), self.in_file.matrices[self.centre].column(3).xyz());
        Some(axes.to_homogeneous().append_translation(&(at - axes * bound)))
    }
}
