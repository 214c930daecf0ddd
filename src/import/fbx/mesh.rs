//! The meshes and skins of a scene's nodes.

use std::collections::HashMap;

use indexmap::IndexMap;
use nalgebra::Matrix4;
use serde_json::{Value, json};
use ufbx::{ElementType, Mesh, Node, SkinDeformer};

use super::geometry::{Attributes, Triangles, Triangulator, usable};
use super::material::{Materials, base_texture};
use super::nodes::Nodes;
use super::{matrix, shapes, vector};
use crate::document::component::{F32, U16};
use crate::document::{Builder, bounded, plain};
use crate::import::morphs::Morphs;
use crate::{Error, Result, Warning};

/// The most triangles and points converted. A mesh counts again for each node that skins or colours it differently.
const MOST_ELEMENTS: usize = 50_000_000;
/// The most joints that move one vertex.
const MOST_WEIGHTS: usize = 8;
/// Weights are passed on to points that have none across at least this many polygons.
const WIDEST_GAP: usize = 8;

/// The index of a glTF mesh, and of its skin.
type Converted = (usize, Option<usize>);

pub(super) struct Meshes<'a> {
    nodes: Nodes<'a>,
    materials: Materials<'a>,
    /// By node: its highest ancestor below the scene's root.
    tops: Vec<usize>,
    /// The glTF mesh and skin for each mesh and list of materials, if it has triangles.
    made: HashMap<(u32, Vec<u32>), Option<Converted>>,
    elements: usize,
    need_common_root: bool,
}

/// The joints of each point of a mesh, heaviest first, as slots of its skin.
struct Weights {
    slots: Vec<[u16; MOST_WEIGHTS]>,
    shares: Vec<[f32; MOST_WEIGHTS]>,
}

impl Weights {
    /// Gives the few points that a rigger missed the weights of their neighbours. They would stay behind as the figure
    /// travels, and tear it. A large part with no weights is meant to stay.
    fn fill_gaps(&mut self, mesh: &Mesh) {
        let missed = self.shares.iter().filter(|shares| shares[0] == 0.0).count();
        for _ in (0..missed.min(WIDEST_GAP)).filter(|_| 4 * missed < mesh.vertices.len()) {
            for face in mesh.faces.iter() {
                let corners =
                    mesh.vertex_indices.iter().skip(face.index_begin as usize).take(face.num_indices as usize);
                let points = corners.map(|&point| point as usize);
                let Some(from) = points.clone().find(|&point| self.shares[point][0] > 0.0) else { continue };
                for point in points {
                    if self.shares[point][0] == 0.0 {
                        (self.slots[point], self.shares[point]) = (self.slots[from], self.shares[from]);
                    }
                }
            }
        }
    }
}

impl<'a> Meshes<'a> {
    pub fn new(nodes: &Nodes<'a>, materials: Materials<'a>) -> Self {
        let mut tops = Vec::<usize>::new();
        for (index, node) in nodes.all().iter().enumerate() {
            tops.push(Nodes::parent(node).and_then(|parent| tops.get(parent).copied()).unwrap_or(index));
        }
        Self { nodes: *nodes, materials, tops, made: HashMap::new(), elements: 0, need_common_root: false }
    }

    /// Whether some skin's joints have no ancestor in common, which glTF wants. That is the node after the last.
    pub fn need_common_root(&self) -> bool {
        self.need_common_root
    }

    pub fn into_warnings(self) -> Vec<Warning> {
        self.materials.into_warnings()
    }

    /// Adds the mesh of a node, if it shows one, and names it in the node's `record`.
    pub fn add(&mut self, builder: &mut Builder, index: usize, record: &mut Value) -> Result<()> {
        let node = &self.nodes.all()[index];
        let Some(mesh) = node.mesh.as_ref().filter(|_| is_shown(node)) else { return Ok(()) };
        let key = (mesh.element.element_id, node.materials.iter().map(|it| it.element.element_id).collect());
        let made = match self.made.get(&key) {
            Some(&made) => made,
            None => self.convert(builder, node, mesh)?,
        };
        self.made.insert(key, made);
        if let Some((mesh, skin)) = made {
            record["mesh"] = mesh.into();
            if let Some(skin) = skin {
                record["skin"] = skin.into();
            }
        }
        Ok(())
    }

    fn convert(&mut self, builder: &mut Builder, node: &Node, mesh: &Mesh) -> Result<Option<Converted>> {
        if mesh.num_triangles == 0 || mesh.vertices.is_empty() {
            return Ok(None);
        }
        self.elements += mesh.num_triangles + mesh.vertices.len();
        if self.elements > MOST_ELEMENTS {
            return Err(Error::new(format!("it has over {MOST_ELEMENTS} triangles and points; export it in parts")));
        }
        let deformer = mesh.skin_deformers.iter().find(|skin| !skin.weights.is_empty());
        let (skin, weights) = deformer.map(|deformer| self.skin(builder, node, mesh, deformer)).unzip();
        let targets = shapes::morph_targets(mesh);
        let mut morphs = Morphs::new(targets.iter().map(|it| it.offsets(mesh.vertices.len())), mesh.vertices.len())?;

        let (mut triangulator, mut primitives) = (Triangulator::new(mesh), Vec::new());
        for part in mesh.material_parts.iter().filter(|part| part.num_triangles > 0) {
            let material = node.materials.get(part.index as usize).map(|material| &**material);
            let texture = material.and_then(base_texture);
            let named_set = texture.and_then(|texture| mesh.uv_sets.iter().find(|set| *set.name == *texture.uv_set));
            let attributes = Attributes {
                uvs: Some(named_set.map_or(&mesh.vertex_uv, |set| &set.vertex_uv)).filter(|uvs| uvs.exists),
                uv_transform: texture.filter(|texture| texture.has_uv_transform).map(|texture| texture.texture_to_uv),
                // Under a texture, vertex colours are masks for a shader, and glTF would tint with them.
                colours: mesh.vertex_color.exists && texture.is_none(),
            };
            let triangles = triangulator.triangles(part, &attributes);
            let mut primitive = json!({
                "attributes": vertex_attributes(builder, mesh, &triangles, &attributes, weights.as_ref()),
                "indices": builder.indices(&triangles.indices, triangles.points.len()),
                "material": self.materials.add(builder, material, attributes.uvs.is_some()),
            });
            if !targets.is_empty() {
                primitive["targets"] = morphs.targets(builder, &triangles.points)?.into();
            }
            primitives.push(primitive);
        }
        let mut record = json!({ "name": *node.element.name, "primitives": primitives });
        if !targets.is_empty() {
            record["weights"] = targets.iter().map(|target| target.weight(target.channel.weight)).collect();
            record["extras"] = json!({ "targetNames": Vec::from_iter(targets.iter().map(shapes::MorphTarget::name)) });
        }
        Ok(Some((builder.json.push("meshes", &record), skin)))
    }

    fn skin(&mut self, builder: &mut Builder, node: &Node, mesh: &Mesh, skin: &SkinDeformer) -> (usize, Weights) {
        let root = self.nodes.all().len();
        // By node: its inverse bind matrix.
        let mut joints = IndexMap::<usize, Matrix4<f64>>::new();
        let mut slot_for = |node: Option<usize>, inverse_bind: Matrix4<f64>| {
            let entry = joints.entry(node.unwrap_or(root));
            let slot = entry.index() as u16;
            entry.or_insert(inverse_bind);
            slot
        };
        let clusters = skin.clusters.iter().map(|cluster| {
            slot_for(cluster.bone_node.as_deref().and_then(Nodes::index), matrix(&cluster.geometry_to_bone))
        });
        let slot_of_cluster: Vec<_> = clusters.collect();

        let mut weights = Weights { slots: Vec::new(), shares: Vec::new() };
        for point in 0..mesh.vertices.len() {
            let listed = skin.vertices.get(point).and_then(|vertex| {
                skin.weights.get(vertex.weight_begin as usize..)?.get(..vertex.num_weights as usize)
            });
            let (mut slots, mut shares, mut filled) = ([0; MOST_WEIGHTS], [0.0; MOST_WEIGHTS], 0);
            for weight in listed.unwrap_or_default().iter().filter(|it| usable(it.weight) > 1e-6).take(MOST_WEIGHTS) {
                let Some(&slot) = slot_of_cluster.get(weight.cluster_index as usize) else { continue };
                let place = slots[..filled].iter().position(|&other| other == slot).unwrap_or(filled);
                (slots[place], filled) = (slot, filled.max(place + 1));
                shares[place] += weight.weight as f32;
            }
            let total = shares.iter().sum::<f32>().max(f32::MIN_POSITIVE);
            weights.slots.push(slots);
            weights.shares.push(shares.map(|share| share / total));
        }
        weights.fill_gaps(mesh);
        // A point with no weight stays with its node. The parent stands in, so that no joint holds a mesh.
        for (slots, shares) in weights.slots.iter_mut().zip(&mut weights.shares).filter(|(_, it)| it[0] == 0.0) {
            (slots[0], shares[0]) = (slot_for(Nodes::parent(node), matrix(&node.node_to_parent)), 1.0);
        }

        let mut tops = joints.keys().map(|&joint| self.tops.get(joint));
        let first = tops.next().flatten();
        self.need_common_root |= first.is_none() || tops.any(|top| top != first);
        let inverses: Vec<_> = joints.values().map(|inverse| bytemuck::cast(inverse.map(usable).data.0)).collect();
        let record =
            json!({ "joints": Vec::from_iter(joints.keys()), "inverseBindMatrices": builder.matrices(&inverses) });
        (builder.json.push("skins", &record), weights)
    }
}

/// Hidden meshes and lesser levels of detail would be drawn over the rest.
fn is_shown(node: &Node) -> bool {
    let lineage = || std::iter::successors(Some(node), |node| node.parent.as_deref());
    let is_lesser_level = |node: &Node| {
        let group = node.parent.as_ref().filter(|parent| parent.attrib_type == ElementType::LodGroup);
        group.is_some_and(|group| group.children[0].element.element_id != node.element.element_id)
    };
    // A level is a mesh, or a group of them.
    node.visible && !lineage().take(3).any(is_lesser_level)
}

fn vertex_attributes(
    builder: &mut Builder,
    mesh: &Mesh,
    triangles: &Triangles,
    wanted: &Attributes,
    weights: Option<&Weights>,
) -> Value {
    let points = || triangles.points.iter().map(|&point| point as usize);
    let positions: Vec<[f32; 3]> = points().map(|point| vector(mesh.vertices[point]).map(usable).into()).collect();
    let normals: Vec<_> = triangles.corners.iter().map(|corner| corner.normal).collect();
    let mut attributes = json!({
        "POSITION": builder.attribute(&positions, bounded(positions.iter().map(|&position| position.into()))),
        "NORMAL": builder.attribute(&normals, plain("VEC3", F32)),
    });
    if wanted.uvs.is_some() {
        let uvs: Vec<_> = triangles.corners.iter().map(|corner| corner.uv).collect();
        attributes["TEXCOORD_0"] = builder.attribute(&uvs, plain("VEC2", F32)).into();
    }
    if wanted.colours {
        let colours: Vec<_> = triangles.corners.iter().map(|corner| corner.colour).collect();
        attributes["COLOR_0"] = builder.attribute(&colours, plain("VEC3", F32)).into();
    }
    let Some(weights) = weights else { return attributes };
    for set in 0..MOST_WEIGHTS / 4 {
        let shares: Vec<_> = points().map(|point| weights.shares[point].as_chunks::<4>().0[set]).collect();
        if shares.iter().all(|shares| shares[0] == 0.0) {
            break;
        }
        let slots: Vec<_> = points().map(|point| weights.slots[point].as_chunks::<4>().0[set]).collect();
        attributes[format!("JOINTS_{set}")] = builder.attribute(&slots, plain("VEC4", U16)).into();
        attributes[format!("WEIGHTS_{set}")] = builder.attribute(&shares, plain("VEC4", F32)).into();
    }
    attributes
}
