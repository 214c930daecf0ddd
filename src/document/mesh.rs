//! The meshes of a document, and where a pose puts their vertices.

use gltf::json::Skin;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use nalgebra::Matrix4;

use super::instances::MOST_INSTANCES;
use super::skin::{Influence, SkinJoint, weight_sets};
use super::{Document, NodeTree, attribute};
use crate::math::Vec3;
use crate::rig::skinned;
use crate::{Error, Result};

/// The most vertices read from one document, however often its meshes are used.
pub(super) const MOST_VERTICES: usize = 16_000_000;

/// One primitive on one node, or one instance of it. A rigid mesh is a skin with a single joint.
#[derive(Debug, Clone)]
pub(crate) struct MeshPart {
    /// The node that holds its mesh.
    pub node: usize,
    pub primitive: Primitive,
    pub palette: Vec<SkinJoint>,
    pub positions: Vec<[f32; 3]>,
    pub influences: Vec<Influence>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct MeshParts {
    pub readable: Vec<MeshPart>,
    /// How many more there are in a compressed form.
    pub compressed: usize,
}

impl MeshPart {
    fn is_sound(&self) -> bool {
        let mut slots = self.influences.iter().flat_map(|influence| influence.slots);
        self.influences.len() == self.positions.len() && slots.all(|slot| usize::from(slot) < self.palette.len())
    }

    fn moved(mut self, in_mesh_space: &Matrix4<f32>) -> Self {
        self.palette.iter_mut().for_each(|joint| joint.inverse_bind *= in_mesh_space);
        self
    }

    /// For each slot of its palette, the way from the mesh's space into the world.
    pub fn matrices(&self, world: &[Matrix4<f32>]) -> Vec<Matrix4<f32>> {
        self.palette.iter().map(|joint| world[joint.node] * joint.inverse_bind).collect()
    }

    /// Its vertices in the world, given every node's world matrix.
    pub fn posed(&self, world: &[Matrix4<f32>]) -> impl Iterator<Item = Vec3> {
        let matrices = self.matrices(world);
        self.positions.iter().zip(&self.influences).map(move |(&position, influence)| {
            let point = Vec3::from(position).push(1.0);
            skinned(influence.shares(), |slot| (matrices[slot] * point).xyz())
        })
    }
}

impl Document {
    /// The parts that the default scene shows, with no morph target applied.
    pub fn mesh_parts(&self, tree: &NodeTree) -> Result<MeshParts> {
        let (mut parts, shown) = (MeshParts::default(), self.shown_nodes(tree)?);
        let (mut vertex_count, mut instance_count) = (0usize, 0);
        for (index, node) in tree.nodes.iter().enumerate() {
            let Some(mesh) = node.mesh.filter(|_| shown[index] && !node.is_hidden) else { continue };
            let skin = node.skin.map(|skin| self.json.get::<Skin>("skins", skin)).transpose()?;
            let instances = self.instances(index, MOST_INSTANCES - instance_count)?;
            instance_count += instances.len();
            for primitive in self.json.get::<gltf::json::Mesh>("meshes", mesh)?.primitives {
                let has_vertices = attribute(&primitive, Semantic::Positions).is_some();
                let Some(part) = self.part(index, primitive, skin.as_ref())? else {
                    parts.compressed += usize::from(has_vertices);
                    continue;
                };
                let added = (part.positions.len() + part.palette.len()).saturating_mul(instances.len());
                vertex_count = vertex_count.saturating_add(added);
                if vertex_count > MOST_VERTICES {
                    return Err(Error::new(format!("its meshes have over {MOST_VERTICES} vertices")));
                }
                if !part.is_sound() {
                    return Err(Error::new(format!(
                        "the weights of meshes[{mesh}] do not match its vertices or its skin"
                    )));
                }
                let copies = std::iter::repeat_n(part, instances.len()).zip(&instances);
                parts.readable.extend(copies.map(|(part, instance)| part.moved(instance)));
            }
        }
        Ok(parts)
    }

    /// The corners of a part's triangles. Points and lines have none.
    pub fn triangles(&self, part: &MeshPart) -> Result<Vec<[u32; 3]>> {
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
        for part in self.parts_at_rest(&tree)? {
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
    fn part(&self, node: usize, primitive: Primitive, skin: Option<&Skin>) -> Result<Option<MeshPart>> {
        let Some(positions) = attribute(&primitive, Semantic::Positions) else { return Ok(None) };
        let sets = weight_sets(&primitive);
        let inverse_binds = skin.and_then(|skin| skin.inverse_bind_matrices).map(|accessor| accessor.value());
        for &accessor in [&positions].into_iter().chain(sets.as_flattened()).chain(&inverse_binds) {
            if self.is_compressed(accessor)? {
                return Ok(None);
            }
        }
        let positions = self.elements(positions)?;
        let (palette, influences) = match skin.filter(|_| !sets.is_empty()) {
            Some(skin) => (self.palette(skin)?, self.influences(&sets)?),
            None => {
                (vec![SkinJoint { node, inverse_bind: Matrix4::identity() }], vec![Influence::RIGID; positions.len()])
            }
        };
        Ok(Some(MeshPart { node, primitive, palette, positions, influences }))
    }
}
