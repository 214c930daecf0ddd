//! A character made ready to draw.

use std::collections::{BTreeMap, BTreeSet};

use nalgebra::Matrix4;

use super::body::Meshes;
use crate::document::{MeshPart, NodeTree, SkinJoint};
use crate::error::suggestion;
use crate::export::Stage;
use crate::import::Character;
use crate::math::{Aabb, Quat, Vec3, transform};
use crate::rig::{Bone, Joint, Rig, Shown, Side};
use crate::{Error, Result, Warning};

/// What is known of how a character stands at rest.
#[derive(Debug, Clone, Default)]
pub(crate) struct Upright {
    /// Turns +Y onto its up and +Z onto the way that it faces.
    pub axes: Quat,
    /// Its humanoid bones, as joints of [`Character::skeleton`]. If there are none, the skeleton's own roles count.
    pub bones: BTreeMap<Bone, usize>,
    /// The floor's height along its up. Without one, the floor is at the level of the soles.
    pub floor: Option<f32>,
    /// The first of the nodes at the end of its file that are scenery, which the camera need not take in.
    pub scenery_from: Option<usize>,
}

/// A character's meshes and textures, read once for any number of clips and frames.
#[derive(Debug, Clone)]
pub(crate) struct Drawable<'a> {
    /// The name under it, which starts as its file's stem.
    pub label: String,
    pub(super) character: &'a Character,
    clips: Vec<String>,
    /// Its skeleton, with its humanoid bones as roles.
    rig: Rig,
    pub(super) tree: NodeTree,
    pub(super) body: Meshes,
    /// A few of its vertices that stand for all in framing.
    pub(super) outline: Vec<MeshPart>,
    /// The nodes that are drawn as its skeleton, each with the one that it hangs from.
    pub(super) joints: Vec<(usize, Option<usize>)>,
    /// From its file's world to one in which it stands on y = 0 and faces +Z.
    pub(super) upright: Matrix4<f32>,
    /// Its height at rest, or most of its length if that is more, in its file's units.
    pub(super) size: f32,
}

impl<'a> Drawable<'a> {
    /// Reads its meshes. If they are compressed or there are none, a mannequin stands in.
    pub fn new(character: &'a Character, upright: Upright) -> Result<Self> {
        let mut figure = Self::read(character, &upright).map_err(|error| error.in_file(character.path()))?;
        figure.body.warnings.iter_mut().for_each(|warning| *warning = warning.clone().in_file(character.path()));
        Ok(figure)
    }

    fn read(character: &'a Character, upright: &Upright) -> Result<Self> {
        let (document, tree) = (character.document(), character.document().node_tree()?);
        let (rest, turn) = (tree.world_matrices(), upright.axes.inverse().to_homogeneous());
        let turned: Vec<_> = rest.iter().map(|matrix| turn * matrix).collect();
        let (rig, node_of) = (upright_rig(character, upright, &turned)?, |joint: usize| character.links()[joint].node);
        let joints: Vec<_> = rig.shown_joints().map(|(joint, parent)| (node_of(joint), parent.map(node_of))).collect();

        let parts = document.mesh_parts(&tree)?;
        let body = if parts.compressed == 0 && has_body(&parts.readable, &rig) {
            Meshes::new(document, &tree, parts.readable)?
        } else {
            let mut body = mannequin(&rig, &joints, &turned)?;
            let why = "its mesh is compressed, so a mannequin is drawn in its place";
            body.warnings.extend((parts.compressed > 0).then(|| Error::new(why)));
            body
        };
        let framed =
            body.surfaces.iter().filter(|surface| upright.scenery_from.is_none_or(|first| surface.part.node < first));
        let outline: Vec<_> = framed.map(|surface| outline(&surface.part)).collect();
        let bounds = Aabb::of(outline.iter().flat_map(|part| part.posed(&turned)));

        let feet = Side::BOTH.map(|side| rig.joint_for(Bone::Foot(side)));
        let in_feet =
            (0..rig.joints().len()).filter(|&joint| feet.iter().flatten().any(|&foot| rig.carries(foot, joint)));
        let soles = lowest(&body, &turned, &in_feet.map(node_of).collect());
        let floor = upright.floor.or(soles).unwrap_or(bounds.low.y);
        let size = bounds.size().y.max(0.6 * bounds.size().max());
        Ok(Self {
            label: character.skeleton().name().to_owned(),
            clips: document.animation_names()?,
            upright: turn.append_translation(&(-floor * Vec3::y())),
            size: if size.is_normal() { size } else { 1.0 },
            character,
            rig,
            tree,
            body,
            outline,
            joints,
        })
    }

    /// The names of its file's animations.
    pub fn clips(&self) -> &[String] {
        &self.clips
    }

    /// What could not be drawn as it is in the file.
    pub fn warnings(&self) -> &[Warning] {
        &self.body.warnings
    }

    /// The node of a VRM bone, or of a joint with this name.
    pub(super) fn node_called(&self, name: &str) -> Result<usize> {
        let by_bone = Bone::named(name).and_then(|bone| self.rig.joint_for(bone));
        let joint = by_bone.or_else(|| self.rig.joints_called(name).first().copied());
        let node = joint.map(|joint| self.character.links()[joint].node).filter(|&node| node < self.tree.nodes.len());
        node.ok_or_else(|| {
            let bones = Vec::from_iter(self.rig.joints().iter().filter_map(|joint| Some(joint.role?.to_string())));
            let names = self.rig.joints().iter().map(|joint| &joint.name).chain(&bones).map(String::as_str);
            let message = format!("it has no joint `{name}` for a close-up{}", suggestion(name, names));
            Error::usage(message).in_file(self.character.path())
        })
    }

    /// Whether a node rests left of its middle.
    pub(super) fn is_on_left(&self, node: usize) -> bool {
        let world = self.tree.world_matrices();
        let across = |node: usize| (self.upright * world[node])[(0, 3)];
        across(node) - self.joints.first().map_or(0.0, |&(top, _)| across(top)) > 0.01 * self.size
    }

    /// How far the skin that mostly goes with a node lies from it at rest.
    pub(super) fn reach_of(&self, node: usize) -> f32 {
        let (world, mut reach) = (self.tree.world_matrices(), 0.0f32);
        for part in &self.outline {
            for (vertex, point) in part.posed(&world).enumerate() {
                if part.palette[main_slot(part, vertex)].node == node {
                    reach = reach.max((point - world[node].column(3).xyz()).norm());
                }
            }
        }
        reach.min(self.size)
    }
}

/// The character's skeleton, placed by `world` and unturned. It shows the humanoid, or else the skin's joints.
fn upright_rig(character: &Character, upright: &Upright, world: &[Matrix4<f32>]) -> Result<Rig> {
    let (mut joints, links) = (character.skeleton().joints().to_vec(), character.links());
    if !upright.bones.is_empty() {
        let roles: BTreeMap<_, _> = upright.bones.iter().map(|(&bone, &joint)| (joint, bone)).collect();
        joints.iter_mut().enumerate().for_each(|(index, joint)| joint.role = roles.get(&index).copied());
    }
    let (humanoid, skinned) = (joints.iter().any(|joint| joint.role.is_some()), links.iter().any(|link| link.in_skin));
    // A helper has no node, and is not drawn.
    let has_node = |joint: &usize| links[*joint].node < world.len();
    let place = |joint: usize| {
        let node = character.skeleton().lineage(joint).find(has_node).map(|joint| links[joint].node);
        node.map_or(Vec3::zeros(), |node| world[node].column(3).xyz())
    };
    let upright = joints.into_iter().enumerate().map(|(index, joint)| {
        let offset = place(index) - joint.parent.map(place).unwrap_or_default();
        let shown = if humanoid { joint.role.is_some() } else { links[index].in_skin || !skinned };
        let shown = if shown && has_node(&index) { Shown::InPlace } else { Shown::Hidden };
        let role = joint.role.filter(|_| has_node(&index));
        Joint { rest: transform(offset, Quat::identity()), shown, role, ..joint }
    });
    Rig::tree("", upright.collect())
}

/// Whether the meshes are more than a prop or two on a bare humanoid.
fn has_body(parts: &[MeshPart], rig: &Rig) -> bool {
    const FEWEST_PIECES: usize = 6;
    let joints: usize = parts.iter().map(|part| part.palette.len()).sum();
    joints >= if rig.joint_for(Bone::Hips).is_some() { FEWEST_PIECES } else { 1 }
}

/// A mannequin for a rig, carried by the nodes that its shown joints stand for, which rest at `world`.
fn mannequin(rig: &Rig, joints: &[(usize, Option<usize>)], world: &[Matrix4<f32>]) -> Result<Meshes> {
    let document = Stage::mannequin(rig).into_document();
    let tree = document.node_tree()?;
    let mut body = Meshes::new(&document, &tree, document.mesh_parts(&tree)?.readable)?;
    for joint in body.surfaces.iter_mut().flat_map(|surface| &mut surface.part.palette) {
        let (node, _) = joints[joint.node];
        *joint = SkinJoint { node, inverse_bind: world[node].try_inverse().unwrap_or_default() };
    }
    Ok(body)
}

/// The slot that weighs most on a vertex.
fn main_slot(part: &MeshPart, vertex: usize) -> usize {
    let influence = &part.influences[vertex];
    influence.slots[nalgebra::Vector4::from(influence.weights).imax()].into()
}

/// The height of the lowest vertex that one of `nodes` carries.
fn lowest(body: &Meshes, world: &[Matrix4<f32>], nodes: &BTreeSet<usize>) -> Option<f32> {
    let heights = body.surfaces.iter().map(|surface| &surface.part).filter(|_| !nodes.is_empty()).flat_map(|part| {
        let carried = |(vertex, _): &(usize, Vec3)| nodes.contains(&part.palette[main_slot(part, *vertex)].node);
        part.posed(world).enumerate().filter(carried).map(|(_, point)| point.y)
    });
    heights.filter(|height| height.is_finite()).reduce(f32::min)
}

/// A part cut down to the vertices that lie farthest in 14 directions, among those of each joint.
fn outline(part: &MeshPart) -> MeshPart {
    let mut extremes = BTreeMap::<usize, [[(f32, usize); 2]; 7]>::new();
    for (vertex, &[x, y, z]) in part.positions.iter().enumerate() {
        let reaches = [x, y, z, x + y + z, x + y - z, x - y + z, x - y - z];
        let ends = extremes.entry(main_slot(part, vertex)).or_insert_with(|| reaches.map(|at| [(at, vertex); 2]));
        for ([least, most], reach) in ends.iter_mut().zip(reaches) {
            if reach < least.0 {
                *least = (reach, vertex);
            } else if reach > most.0 {
                *most = (reach, vertex);
            }
        }
    }
    let kept: BTreeSet<_> = extremes.values().flatten().flatten().map(|&(_, vertex)| vertex).collect();
    let (positions, influences) = kept.iter().map(|&vertex| (part.positions[vertex], part.influences[vertex])).unzip();
    MeshPart {
        positions,
        influences,
        palette: part.palette.clone(),
        primitive: part.primitive.clone(),
        node: part.node,
    }
}
