//! Morph targets: what they are called, and how they shape a mesh at rest.

use serde::Deserialize;
use serde_json::Value;

use super::json::{as_index, items};
use super::{Document, MeshPart, NodeTree};
use crate::math::Vec3;
use crate::{Error, Result};

/// The most offsets applied to the meshes of one document.
const MOST_OFFSETS: usize = 200_000_000;
const ADDRESS_PREFIX: &str = "/nodes/";

/// One morph target on one node.
#[derive(Debug, Clone)]
pub(crate) struct MorphTarget {
    /// Empty if it has none. Other meshes may use the same one.
    pub name: String,
    /// A name that is its alone, and that another character is unlikely to have.
    pub address: String,
    /// Its weight where no animation drives it.
    pub rest: f32,
}

impl MorphTarget {
    /// The targets of a node, given its index, its record and its mesh's.
    pub fn all(index: usize, node: &Value, mesh: &Value) -> Vec<Self> {
        let primitives = items(&mesh["primitives"]);
        let count = primitives.iter().map(|primitive| items(&primitive["targets"]).len()).find(|&count| count > 0);
        // Exporters put the names on the mesh or on its primitives.
        let mut lists = [mesh].into_iter().chain(primitives).map(|owner| items(&owner["extras"]["targetNames"]));
        let names = lists.find(|names| !names.is_empty()).unwrap_or_default();
        let owner = node["name"].as_str().or(mesh["name"].as_str()).unwrap_or_default();
        let targets = (0..count.unwrap_or(0)).map(|target| Self {
            name: names.get(target).and_then(Value::as_str).unwrap_or_default().to_owned(),
            address: format!("{ADDRESS_PREFIX}{index}/weights/{target}#{owner:.40}"),
            rest: node["weights"][target].as_f64().or(mesh["weights"][target].as_f64()).unwrap_or(0.0) as f32,
        });
        targets.collect()
    }

    /// Whether a morph's name is the [`address`](Self::address) of a target.
    pub fn is_address(morph: &str) -> bool {
        morph.starts_with(ADDRESS_PREFIX)
    }
}

impl Document {
    /// The morph weights that a mesh has where its node gives none.
    pub fn mesh_weights(&self, mesh: usize) -> Result<Vec<f32>> {
        #[derive(Deserialize)]
        struct Mesh {
            weights: Option<Vec<f32>>,
        }
        Ok(self.json.get::<Mesh>("meshes", mesh)?.weights.unwrap_or_default())
    }

    /// How far a morph target moves each vertex. It is empty if that cannot be read.
    pub fn morph_offsets(&self, target: &gltf::json::mesh::MorphTarget) -> Result<Vec<[f32; 3]>> {
        match target.positions.map(|accessor| accessor.value()) {
            Some(accessor) if !self.is_compressed(accessor)? => self.elements(accessor),
            _ => Ok(Vec::new()),
        }
    }

    /// The morph targets of a node. One that is not valid has none.
    pub fn morph_targets(&self, node: usize) -> Vec<MorphTarget> {
        let record = self.json.get::<Value>("nodes", node).unwrap_or_default();
        let mesh = as_index(&record["mesh"]).and_then(|mesh| self.json.get::<Value>("meshes", mesh).ok());
        MorphTarget::all(node, &record, &mesh.unwrap_or_default())
    }

    /// The weight at rest of each of a node's morph targets.
    pub fn rest_weights(&self, node: usize) -> Vec<f32> {
        self.morph_targets(node).iter().map(|target| target.rest).collect()
    }

    /// The [parts](Self::mesh_parts) that can be read, shaped by the morph weights that they rest with.
    pub fn parts_at_rest(&self, tree: &NodeTree) -> Result<Vec<MeshPart>> {
        let (mut parts, mut offset_count) = (self.mesh_parts(tree)?.readable, 0);
        let meshes = (0..self.json.list("meshes").len()).map(|it| self.mesh_weights(it)).collect::<Result<Vec<_>>>()?;
        for part in &mut parts {
            let node = &tree.nodes[part.node];
            let of_mesh = node.mesh.map_or(&[][..], |mesh| &meshes[mesh]);
            let weights = if node.weights.is_empty() { of_mesh } else { &node.weights };
            for (target, &weight) in part.primitive.targets.iter().flatten().zip(weights).filter(|it| *it.1 != 0.0) {
                let offsets = self.morph_offsets(target)?;
                offset_count += offsets.len();
                if offset_count > MOST_OFFSETS {
                    return Err(Error::new(format!("its meshes have over {MOST_OFFSETS} morph offsets")));
                }
                for (position, offset) in part.positions.iter_mut().zip(offsets) {
                    *position = (Vec3::from(*position) + Vec3::from(offset) * weight).into();
                }
            }
        }
        Ok(parts)
    }
}
