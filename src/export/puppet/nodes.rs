//! Keys for a file whose nodes do not hang, rest or scale as the joints of its clean rig do.
//!
//! Each node is given the local transform that puts it, in a player, where its joint is in the world.

use nalgebra::{Matrix3, Rotation3};

use super::{Binding, NodeFrame, Puppet, reaches};
use crate::import::{Character, StoredNode};
use crate::math::{Placed, Quat, Transform, Vec3, Wide, arc, normalized, splat, transform, twist_between, unit_or};
use crate::rig::{JointId, Rig};
use crate::solve::{Contact, Driven, Poses};

/// How uneven a scale may be through the rounding in a file.
const ROUNDING: f32 = 2e-5;

/// A node that may need keys, or that carries one that does.
#[derive(Debug, Clone, PartialEq)]
struct FileNode {
    stored: StoredNode,
    /// The joint of the posed rig that it moves with, and its place in that joint's frame.
    leader: Option<JointId>,
    offset: Transform,
    /// Whether that joint stands for the node itself.
    is_leader: bool,
    /// Whether its parent in the file does not put it in its place, whatever the clip.
    is_displaced: bool,
    always_keyed: bool,
    /// Two directions, each in its joint's frame and in the frame that the node's rotation acts on. Under an uneven
    /// scale, the first is matched exactly and the second as well as can be.
    directions: [[Vec3; 2]; 2],
    /// From its own axes to its joint's, if it and all above it are scaled evenly and not mirrored.
    axes: Option<Quat>,
    /// The mean scale of its parent's frame.
    unit: f32,
    reach: f32,
}

/// Parents first.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::export) struct FileNodes {
    nodes: Vec<FileNode>,
    /// From the file's world to that of the poses.
    space: Transform,
    size: f32,
}

/// A node's place in the world of the poses.
#[derive(Clone, Copy)]
enum Placement {
    /// Apart from an even scale.
    Even(Transform<Wide>),
    /// `inverse` is the way from that world's axes into the node's frame.
    Uneven { origin: Vec3<Wide>, inverse: Matrix3<Wide> },
}

impl FileNodes {
    /// `origins` has, for each joint of `rig`, the joint of the character's skeleton that it stands for.
    pub fn new(character: &Character, rig: &Rig, origins: &[Option<JointId>], size: f32) -> Option<Self> {
        let (stored, skeleton) = (character.stored_nodes()?, character.skeleton());
        let (rest, mut leaders) = (skeleton.rest_world(), vec![None; skeleton.joints().len()]);
        let mut bound = origins.iter().enumerate().filter_map(|(joint, origin)| Some((joint, (*origin)?)));
        bound.clone().for_each(|(joint, origin)| leaders[origin] = Some((joint, origin)));
        let space = bound.next().map(|(joint, origin)| rig.rest_world()[joint] * rest[origin].inverse())?;
        let (mut bones, reaches) = (vec![Vec3::zeros(); rest.len()], reaches(skeleton));
        for (joint, spec) in skeleton.joints().iter().enumerate() {
            let Some(parent) = spec.parent else { continue };
            if leaders[joint].is_some() && bones[parent] == Vec3::zeros() {
                bones[parent] = rest[joint].position() - rest[parent].position();
            }
            leaders[joint] = leaders[joint].or(leaders[parent]);
        }

        let mut nodes = Vec::<Option<FileNode>>::new();
        for own in &stored {
            let (leader, above) = (leaders[own.joint], own.parent.map(|parent| &stored[parent]));
            let is_leader = leader.is_some_and(|(_, origin)| origin == own.joint);
            let carried_by = if is_leader { skeleton.joints()[own.joint].parent } else { Some(own.joint) };
            let is_carried = carried_by.and_then(|it| leaders[it]) == above.and_then(|above| leaders[above.joint]);
            // A level foot stays level, since both of its directions are.
            let first = bones[own.joint].iamax();
            let from_joint = own.stretch.try_inverse().filter(|_| own.parent.is_none_or(|it| nodes[it].is_some()));
            let node = from_joint.map(|from_joint| FileNode {
                stored: own.clone(),
                leader: leader.map(|(joint, _)| joint),
                offset: leader.map_or(space * rest[own.joint], |(_, origin)| rest[origin].inv_mul(&rest[own.joint])),
                is_leader,
                is_displaced: !is_carried || !own.is_at_rest || own.is_sheared && is_leader,
                always_keyed: leader
                    .is_some_and(|(it, _)| is_leader && rig.joints()[it].role.is_some_and(|role| !role.is_detail())),
                directions: [first, if first == 0 { 2 } else { 0 }].map(|axis| {
                    let in_joint = rest[own.joint].rotation.inverse() * Vec3::ith(axis, 1.0);
                    [in_joint, (from_joint * in_joint).component_mul(&own.scale).normalize()]
                }),
                axes: even_axes(&own.stretch)
                    .filter(|_| own.parent.is_none_or(|it| nodes[it].as_ref().is_some_and(|it| it.axes.is_some()))),
                unit: above.map_or(1.0, |above| above.stretch.determinant().abs().cbrt()),
                reach: reaches[own.joint].min(4.0 * size),
            });
            nodes.push(node);
        }
        Some(Self { nodes: needed(nodes), space, size })
    }

    /// The puppet that keys the nodes that these poses move, with their local transforms as its poses, and the
    /// nodes that are planted.
    pub fn localize(&self, poses: &Poses, contacts: &[Contact]) -> (Puppet, Poses, Vec<Contact>) {
        let (mut bindings, mut keyed, mut binding_of) = (Vec::new(), Vec::new(), Vec::<Option<usize>>::new());
        for (index, node) in self.nodes.iter().enumerate() {
            let driven = node.leader.filter(|_| node.is_leader).map(|it| poses.driven()[it]).unwrap_or_default();
            let above = node.stored.parent.and_then(|parent| binding_of[parent]);
            let is_last_chance = index + 1 == self.nodes.len() && bindings.is_empty();
            if !(node.is_displaced || node.always_keyed || driven.rotation || driven.translation || is_last_chance) {
                binding_of.push(above);
                continue;
            }
            binding_of.push(Some(bindings.len()));
            keyed.push(index);
            bindings.push(Binding {
                node: node.stored.node,
                joint: bindings.len(),
                parent: None,
                above,
                reach: node.reach,
                always_keyed: true,
                indirect: node.is_displaced || driven.translation,
                rest_offset: node.stored.translation * node.unit,
                frame: NodeFrame::Scaled(Vec3::repeat(node.unit)),
            });
        }

        let driven = vec![Driven { rotation: true, translation: false }; keyed.len()];
        let local_poses = Poses::placed(poses.timing(), driven, |block, placed| {
            let locals = self.place(poses.block(block));
            for (own, &node) in placed.iter_mut().zip(&keyed) {
                *own = locals[node];
                own.rotation.renormalize_fast();
            }
        });
        let contacts = contacts.iter().filter_map(|contact| {
            let planted = self.nodes.iter().position(|node| node.is_leader && node.leader == Some(contact.joint))?;
            Some(Contact { joint: binding_of[planted]?, frames: contact.frames.clone() })
        });
        (Puppet::of_bindings(bindings, self.size), local_poses, contacts.collect())
    }

    /// Finds each node's rotation, and its translation in the world's units, on one block.
    fn place(&self, world: &[Transform<Wide>]) -> Vec<Transform<Wide>> {
        let mut locals = Vec::with_capacity(self.nodes.len());
        let mut placements = Vec::<Placement>::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let offset: Transform<Wide> = splat(node.offset);
            let wanted = match node.leader {
                Some(leader) if node.is_leader => world[leader],
                Some(leader) => world[leader] * offset,
                None => offset,
            };
            let parent = node.stored.parent.map_or(Placement::Even(splat(self.space)), |parent| placements[parent]);
            let (local, placement) = node.place(&wanted, parent);
            locals.push(local);
            placements.push(placement);
        }
        locals
    }
}

impl FileNode {
    /// The local transform that puts it where its joint is `wanted`, and where it then is.
    #[inline(always)]
    fn place(&self, wanted: &Transform<Wide>, parent: Placement) -> (Transform<Wide>, Placement) {
        let unit = splat::<Wide>(self.unit);
        let unturn = |rotation: Quat<Wide>| rotation.inverse().to_rotation_matrix().into_inner();
        let (origin, inverse) = match (parent, self.axes) {
            (Placement::Even(parent), Some(axes)) => {
                let own = transform(wanted.position(), wanted.rotation * splat::<Quat<Wide>>(axes));
                return (parent.inv_mul(&own), Placement::Even(own));
            }
            (Placement::Even(parent), None) => (parent.position(), unturn(parent.rotation) / unit),
            (Placement::Uneven { origin, inverse }, _) => (origin, inverse),
        };
        let [(first, to_first), (second, to_second)] = self.directions.map(|[in_joint, in_node]| {
            let in_world = wanted.rotation * splat::<Vec3<Wide>>(in_joint);
            (splat(in_node), unit_or(inverse * in_world * unit, splat(in_node)))
        });
        let aimed = arc(first, to_first);
        let rotation = twist_between(to_first, aimed * second, to_second) * aimed;
        let local = transform(inverse * (wanted.position() - origin) * unit, rotation);
        let unscale = Matrix3::from_diagonal(&self.stored.scale.map(|scale| splat::<Wide>(1.0 / scale)));
        (local, Placement::Uneven { origin: wanted.position(), inverse: unscale * unturn(rotation) * inverse })
    }
}

/// The rotation in a matrix that has nothing else but an even scale.
fn even_axes(matrix: &Matrix3<f32>) -> Option<Quat> {
    let unscaled = matrix / matrix.determinant().abs().cbrt();
    let axes = normalized(Quat::from_rotation_matrix(&Rotation3::from_matrix_unchecked(unscaled)).into_inner());
    ((axes.to_rotation_matrix().matrix() - unscaled).amax() < ROUNDING).then_some(axes)
}

/// Only the nodes that may need keys, and those that carry them.
fn needed(mut nodes: Vec<Option<FileNode>>) -> Vec<FileNode> {
    let mut is_needed = vec![false; nodes.len()];
    for index in (0..nodes.len()).rev() {
        let Some(node) = &mut nodes[index] else { continue };
        // Under an uneven scale, only keys put a node where those below it count on it being.
        node.is_displaced |= is_needed[index] && node.stored.is_sheared;
        is_needed[index] |= node.is_leader || node.is_displaced;
        let reach = node.reach + node.stored.translation.norm() * node.unit;
        if let Some(parent) = node.stored.parent.filter(|_| is_needed[index]) {
            is_needed[parent] = true;
            nodes[parent].iter_mut().for_each(|parent| parent.reach = parent.reach.max(reach));
        }
    }
    let (mut kept, mut places) = (Vec::<FileNode>::new(), vec![0; nodes.len()]);
    for (index, node) in nodes.into_iter().enumerate().filter(|(index, _)| is_needed[*index]) {
        places[index] = kept.len();
        kept.extend(node.map(|mut node| {
            node.stored.parent = node.stored.parent.map(|parent| places[parent]);
            node
        }));
    }
    kept
}
