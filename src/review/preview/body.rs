//! A document's meshes as one list of triangles, and where a pose puts their vertices.

use gltf::json::mesh::Semantic;
use nalgebra::Matrix4;

use super::material::{Material, Paints, Rgba, Uv, encoded};
use crate::document::{Document, MeshPart, NodeTree, attribute};
use crate::math::Vec3;
use crate::{Error, Result, Warning};

/// The most triangles in a character, however often its meshes are used.
const MOST_TRIANGLES: usize = 16_000_000;
/// The most offsets read from all its morph targets.
const MOST_MORPH_OFFSETS: usize = 200_000_000;

#[derive(Debug, Clone, Copy)]
pub(super) struct Triangle {
    /// Indices among all the body's vertices.
    corners: [u32; 3],
    pub surface: u32,
}

impl Triangle {
    /// What a list that has an entry for each vertex holds for its corners.
    #[inline(always)]
    pub fn pick<T: Copy>(&self, list: &[T]) -> [T; 3] {
        let [a, b, c] = self.corners;
        [list[a as usize], list[b as usize], list[c as usize]]
    }
}

#[derive(Debug, Clone)]
struct Morph {
    /// The weight that it has unless its node gives another.
    weight: f32,
    /// The vertices that it moves, and how far.
    offsets: Vec<(u32, Vec3)>,
}

/// One primitive on one node.
#[derive(Debug, Clone)]
pub(super) struct Surface {
    pub part: MeshPart,
    pub material: Material,
    /// Zero where the mesh has none, which asks for flat shading.
    normals: Vec<[f32; 3]>,
    morphs: Vec<Morph>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Meshes {
    pub surfaces: Vec<Surface>,
    pub triangles: Vec<Triangle>,
    /// For each vertex.
    pub uvs: Vec<Uv>,
    /// For each vertex, its own colour times its material's.
    pub colours: Vec<Rgba>,
    pub warnings: Vec<Warning>,
}

/// A body's vertices in one pose.
#[derive(Debug, Default)]
pub(super) struct Skinned {
    pub points: Vec<Vec3>,
    /// Not of unit length.
    pub normals: Vec<Vec3>,
    /// For each surface, whether it is turned inside out, so that its front faces run clockwise.
    pub mirrored: Vec<bool>,
}

impl Meshes {
    pub fn new(document: &Document, tree: &NodeTree, parts: Vec<MeshPart>) -> Result<Self> {
        let (mut body, mut paints, mut morph_offsets) = (Self::default(), Paints::new(document), 0);
        for part in parts {
            let corners = document.triangles(&part)?;
            if corners.is_empty() {
                continue;
            }
            morph_offsets += part.positions.len() * part.primitive.targets.as_ref().map_or(0, Vec::len);
            if body.triangles.len() + corners.len() > MOST_TRIANGLES || morph_offsets > MOST_MORPH_OFFSETS {
                return Err(Error::new(format!(
                    "its meshes have over {MOST_TRIANGLES} triangles or {MOST_MORPH_OFFSETS} morph offsets"
                )));
            }
            let (first, surface) = (body.uvs.len() as u32, body.surfaces.len() as u32);
            body.triangles
                .extend(corners.iter().map(|corners| Triangle { corners: corners.map(|at| first + at), surface }));

            let material = paints.material(part.primitive.material.map(|material| material.value()))?;
            let uvs = per_vertex(document, &part, Semantic::TexCoords(material.uv_set), [0.0; 2])?;
            body.uvs.extend(uvs.iter().map(|&uv| (material.uv_transform * Uv::from(uv).push(1.0)).xy()));
            let tint = |colour: [f32; 4]| if colour == [1.0; 4] { colour.into() } else { encoded(colour.into()) };
            let colours = per_vertex(document, &part, Semantic::Colors(0), [1.0; 4])?;
            body.colours.extend(colours.into_iter().map(|colour| tint(colour).component_mul(&material.colour)));
            let normals = per_vertex(document, &part, Semantic::Normals, [0.0; 3])?;
            body.surfaces.push(Surface { morphs: morphs(document, tree, &part)?, part, material, normals });
        }
        Ok(Self { warnings: paints.warnings, ..body })
    }

    /// Morphs and skins every vertex. `tree` has the morph weights, and `world` each node's matrix.
    pub fn skinned(&self, tree: &NodeTree, world: &[Matrix4<f32>]) -> Skinned {
        let room = || Vec::with_capacity(self.uvs.len());
        let mut skinned = Skinned { points: room(), normals: room(), mirrored: Vec::new() };
        for Surface { part, normals, morphs, .. } in &self.surfaces {
            let first = skinned.points.len();
            skinned.points.extend(part.positions.iter().map(|&position| Vec3::from(position)));
            let points = &mut skinned.points[first..];
            for (target, morph) in morphs.iter().enumerate() {
                let weight = tree.nodes.get(part.node).and_then(|node| node.weights.get(target));
                let weight = *weight.unwrap_or(&morph.weight);
                if weight != 0.0 {
                    morph.offsets.iter().for_each(|(vertex, offset)| points[*vertex as usize] += offset * weight);
                }
            }
            let matrices = part.matrices(world);
            for ((point, &normal), influence) in points.iter_mut().zip(normals).zip(&part.influences) {
                let matrix = crate::rig::skinned(influence.shares(), |slot| matrices[slot]);
                *point = (matrix * point.push(1.0)).xyz();
                skinned.normals.push((matrix * Vec3::from(normal).push(0.0)).xyz());
            }
            let joint = &matrices[usize::from(part.influences[0].slots[0])];
            skinned.mirrored.push(joint.fixed_view::<3, 3>(0, 0).determinant() < 0.0);
        }
        skinned
    }
}

/// An attribute of each vertex, with `blank` standing in for whatever the mesh lacks.
fn per_vertex<const N: usize>(
    document: &Document,
    part: &MeshPart,
    name: Semantic,
    blank: [f32; N],
) -> Result<Vec<[f32; N]>> {
    let mut elements = vec![blank; part.positions.len()];
    if let Some(accessor) = attribute(&part.primitive, name)
        && !document.is_compressed(accessor)?
    {
        let (values, width) = document.floats(accessor)?;
        for (element, values) in elements.iter_mut().zip(values.chunks_exact(width)) {
            element.iter_mut().zip(values).for_each(|(part, value)| *part = *value);
        }
    }
    Ok(elements)
}

fn morphs(document: &Document, tree: &NodeTree, part: &MeshPart) -> Result<Vec<Morph>> {
    let (Some(targets), Some(mesh)) = (&part.primitive.targets, tree.nodes[part.node].mesh) else {
        return Ok(Vec::new());
    };
    let weights = document.mesh_weights(mesh)?;
    let morphs = targets.iter().enumerate().map(|(index, target)| {
        let offsets = document.morph_offsets(target)?;
        let moved = (0..part.positions.len() as u32).zip(offsets).filter(|(_, offset)| *offset != [0.0; 3]);
        let offsets = moved.map(|(vertex, offset)| (vertex, offset.into())).collect();
        Ok(Morph { weight: weights.get(index).copied().unwrap_or(0.0), offsets })
    });
    morphs.collect()
}
