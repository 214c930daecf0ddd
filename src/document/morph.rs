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

#[derive(Deserialize)]
struct MeshWeights {
    weights: Option<Vec<f32>>,
}

impl Document {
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
        let meshes = self.json.all::<MeshWeights>("meshes")?;
        for part in &mut parts {
            let node = &tree.nodes[part.node];
            let of_mesh = node.mesh.and_then(|mesh| meshes[mesh].weights.as_deref()).unwrap_or_default();
            let weights = if node.weights.is_empty() { of_mesh } else { &node.weights };
            for (target, &weight) in part.primitive.targets.iter().flatten().zip(weights) {
                let Some(accessor) = target.positions.filter(|_| weight != 0.0) else { continue };
                if self.is_compressed(accessor.value())? {
                    continue;
                }
                let offsets = self.elements::<3>(accessor.value())?;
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
