//! The meshes of a document, and where a pose puts their vertices.

use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use nalgebra::Matrix4;

use super::{Document, NodeTree};
use crate::math::Vec3;
use crate::{Error, Result};

/// The most vertices read from one document, however often its meshes are used.
pub(super) const MOST_VERTICES: usize = 16_000_000;

/// A node that carries vertices.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Carrier {
    pub node: usize,
    /// From the mesh's space into the node's.
    pub inverse_bind: Matrix4<f32>,
}

/// The carriers of one vertex, as slots of its part's palette, with weights that add up to 1.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Influence {
    pub slots: [u16; 4],
    pub weights: [f32; 4],
}

/// One primitive on one node. A rigid mesh is a skin with a single carrier.
#[derive(Debug, Clone)]
pub(crate) struct Part {
    /// The node that holds its mesh.
    pub node: usize,
    pub primitive: Primitive,
    pub palette: Vec<Carrier>,
    pub positions: Vec<[f32; 3]>,
    pub influences: Vec<Influence>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct MeshParts {
    pub readable: Vec<Part>,
    /// How many more there are in a compressed form.
    pub compressed: usize,
}

impl Part {
    /// For each slot of its palette, the way from the mesh's space into the world.
    pub fn matrices(&self, world: &[Matrix4<f32>]) -> Vec<Matrix4<f32>> {
        self.palette.iter().map(|carrier| world[carrier.node] * carrier.inverse_bind).collect()
    }

    /// Its vertices in the world, given every node's world matrix.
    pub fn posed(&self, world: &[Matrix4<f32>]) -> impl Iterator<Item = Vec3> {
        let matrices = self.matrices(world);
        self.positions.iter().zip(&self.influences).map(move |(&position, influence)| {
            let point = Vec3::from(position).push(1.0);
            let shares = influence.slots.iter().zip(influence.weights).filter(|(_, weight)| *weight > 0.0);
            shares.map(|(&slot, weight)| (matrices[usize::from(slot)] * point).xyz() * weight).sum()
        })
    }
}

/// The names of the morph targets in a mesh's record. Exporters put them on the mesh or on its first primitive.
pub(crate) fn target_names(mesh: &serde_json::Value) -> impl Iterator<Item = &str> {
    let lists =
        [mesh, &mesh["primitives"][0]].into_iter().filter_map(|owner| owner["extras"]["targetNames"].as_array());
    lists.filter(|names| !names.is_empty()).take(1).flatten().map(|name| name.as_str().unwrap_or_default())
}

/// The accessor of one of a primitive's attributes.
pub(crate) fn attribute(primitive: &Primitive, semantic: Semantic) -> Option<usize> {
    primitive.attributes.get(&Checked::Valid(semantic)).map(|accessor| accessor.value())
}

impl Document {
    pub fn mesh_parts(&self, tree: &NodeTree) -> Result<MeshParts> {
        let (mut parts, mut vertex_count) = (MeshParts::default(), 0);
        let shown = self.shown_nodes(tree)?;
        for (index, node) in tree.nodes.iter().enumerate() {
            let Some(mesh) = node.mesh.filter(|_| shown[index]) else { continue };
            let skin = node.skin.map(|skin| self.json.get::<gltf::json::Skin>("skins", skin)).transpose()?;
            for primitive in self.json.get::<gltf::json::Mesh>("meshes", mesh)?.primitives {
                let Some(part) = self.part(index, &primitive, skin.as_ref())? else {
                    parts.compressed += usize::from(attribute(&primitive, Semantic::Positions).is_some());
                    continue;
                };
                vertex_count += part.positions.len() + part.palette.len();
                if vertex_count > MOST_VERTICES {
                    return Err(Error::new(format!("its meshes have over {MOST_VERTICES} vertices")));
                }
                let fits =
                    |influence: &Influence| influence.slots.iter().all(|&slot| usize::from(slot) < part.palette.len());
                let sound = part.influences.len() == part.positions.len() && part.influences.iter().all(fits);
                if !sound || part.palette.iter().any(|carrier| carrier.node >= tree.nodes.len()) {
                    return Err(Error::new(format!(
                        "the weights of meshes[{mesh}] do not match its vertices or its skin"
                    )));
                }
                parts.readable.push(part);
            }
        }
        Ok(parts)
    }

    /// The corners of a part's triangles. Points and lines have none.
    pub fn triangles(&self, part: &Part) -> Result<Vec<[u32; 3]>> {
        let count = part.positions.len() as u32;
        let indices: Vec<u32> = match part.primitive.indices {
            Some(accessor) => self.floats(accessor.value())?.0.into_iter().map(|index| index as u32).collect(),
            None => (0..count).collect(),
        };
        let runs = indices.windows(3);
        let mut triangles = match part.primitive.mode {
            Checked::Valid(Mode::Triangles) => indices.as_chunks().0.to_vec(),
            Checked::Valid(Mode::TriangleStrip) => {
                runs.enumerate().map(|(at, run)| [run[0], run[1 + at % 2], run[2 - at % 2]]).collect()
            }
            Checked::Valid(Mode::TriangleFan) => runs.map(|run| [run[1], run[2], indices[0]]).collect(),
            _ => Vec::new(),
        };
        triangles.retain(|corners| corners.iter().all(|&corner| corner < count));
        Ok(triangles)
    }

    /// Every triangle that can be read, in the world.
    pub fn triangles_at_rest(&self) -> Result<Vec<[Vec3; 3]>> {
        let (tree, mut triangles) = (self.node_tree()?, Vec::new());
        let world = tree.world_matrices();
        for part in self.mesh_parts(&tree)?.readable {
            let corners: Vec<_> = part.posed(&world).collect();
            triangles.extend(
                self.triangles(&part)?.into_iter().map(|triangle| triangle.map(|corner| corners[corner as usize])),
            );
            if triangles.len() > 2 * MOST_VERTICES {
                return Err(Error::new(format!("its meshes have over {} triangles", 2 * MOST_VERTICES)));
            }
        }
        Ok(triangles)
    }

    /// `None` if it has no vertices that can be read.
    fn part(&self, node: usize, primitive: &Primitive, skin: Option<&gltf::json::Skin>) -> Result<Option<Part>> {
        let wanted =
            [Semantic::Positions, Semantic::Joints(0), Semantic::Weights(0)].map(|name| attribute(primitive, name));
        let inverse_binds = skin.and_then(|skin| skin.inverse_bind_matrices).map(|accessor| accessor.value());
        for &accessor in wanted.iter().chain([&inverse_binds]).flatten() {
            if self.is_compressed(accessor)? {
                return Ok(None);
            }
        }
        let Some(positions) = wanted[0].map(|accessor| self.elements(accessor)).transpose()? else { return Ok(None) };
        let ([_, Some(slots), Some(weights)], Some(skin)) = (wanted, skin) else {
            let influences = vec![Influence { slots: [0; 4], weights: [1.0, 0.0, 0.0, 0.0] }; positions.len()];
            return Ok(Some(Part {
                node,
                primitive: primitive.clone(),
                palette: vec![Carrier { node, inverse_bind: Matrix4::identity() }],
                positions,
                influences,
            }));
        };
        let matrices = inverse_binds.map(|accessor| self.elements::<16>(accessor)).transpose()?.unwrap_or_default();
        let palette = skin.joints.iter().enumerate().map(|(slot, joint)| Carrier {
            node: joint.value(),
            inverse_bind: matrices.get(slot).map_or(Matrix4::identity(), |columns| Matrix4::from_column_slice(columns)),
        });
        let influences =
            self.elements::<4>(slots)?.into_iter().zip(self.elements::<4>(weights)?).map(|(slots, weights)| {
                let total: f32 = weights.iter().sum();
                // Exporters leave junk in the slots that have no weight.
                let slots = std::array::from_fn(|index| if weights[index] > 0.0 { slots[index] as u16 } else { 0 });
                Influence {
                    slots,
                    weights: if total > 0.0 { weights.map(|weight| weight / total) } else { [1.0, 0.0, 0.0, 0.0] },
                }
            });
        Ok(Some(Part {
            node,
            primitive: primitive.clone(),
            palette: palette.collect(),
            positions,
            influences: influences.collect(),
        }))
    }
}
