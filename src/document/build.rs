//! Making a new document, for a rig that comes with no glTF of its own.

use nalgebra::{Matrix4, RowVector4};
use serde_json::{Value, json};

use super::{Document, Json};
use crate::math::{Aabb, Placed, Vec3};
use crate::rig::Rig;

/// glTF's numbers for the types of an accessor's components.
pub(crate) mod component {
    pub const U8: u32 = 5121;
    pub const U16: u32 = 5123;
    pub const U32: u32 = 5125;
    pub const F32: u32 = 5126;
}

/// glTF's numbers for what a buffer view holds.
const VERTEX_DATA: u32 = 34962;
const INDEX_DATA: u32 = 34963;

/// The start of an accessor's record for positions, with the bounds that glTF wants of them.
pub(crate) fn bounded(points: impl Iterator<Item = Vec3>) -> Value {
    let Aabb { low: min, high: max } = Aabb::of(points);
    json!({ "type": "VEC3", "componentType": component::F32, "min": min.as_slice(), "max": max.as_slice() })
}

/// The start of an accessor's record for elements of a `shape`, such as `VEC3`.
pub(crate) fn plain(shape: &str, component: u32) -> Value {
    json!({ "type": shape, "componentType": component })
}

/// A document under construction, with one buffer.
#[derive(Debug)]
pub(crate) struct Builder {
    pub json: Json,
    buffer: Vec<u8>,
    /// The nodes at the top of the scene.
    pub roots: Vec<usize>,
}

impl Builder {
    pub fn new() -> Self {
        let mut json = Json::default();
        json.set_field("asset", &json!({ "version": "2.0", "generator": "ikbake" }));
        Self { json, buffer: Vec::new(), roots: Vec::new() }
    }

    /// Starts with a node for each of the rig's shown joints, in their order, at their [`Rig::shown_rest`].
    pub fn with_skeleton(rig: &Rig) -> Self {
        let mut builder = Self::new();
        let (mut node_of, mut nodes) = (vec![0; rig.joints().len()], Vec::<(Value, Vec<usize>)>::new());
        for (node, (joint, parent)) in rig.shown_joints().enumerate() {
            node_of[joint] = node;
            let rest = parent.map(|parent| rig.shown_rest(parent)).unwrap_or_default().inv_mul(&rig.shown_rest(joint));
            let mut record = json!({ "name": rig.joints()[joint].name, "translation": rest.position().as_slice() });
            if rest.rotation.imag().norm() > 1e-7 {
                // Rounding can take a component past 1, which glTF forbids.
                record["rotation"] = rest.rotation.coords.map(|part| part.clamp(-1.0, 1.0)).as_slice().into();
            }
            nodes.push((record, Vec::new()));
            parent.map_or(&mut builder.roots, |parent| &mut nodes[node_of[parent]].1).push(node);
        }
        for (mut node, children) in nodes {
            if !children.is_empty() {
                node["children"] = children.into();
            }
            builder.json.push("nodes", &node);
        }
        builder
    }

    /// Stores bytes, and returns the index of their buffer view. `target` is glTF's number for vertex or index data.
    pub fn view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        let mut view = json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len() });
        if let Some(target) = target {
            view["target"] = target.into();
        }
        self.buffer.extend(bytes);
        self.json.push("bufferViews", &view)
    }

    /// Stores elements, completes their accessor's record, and returns its index.
    pub fn accessor<T: bytemuck::Pod>(&mut self, elements: &[T], target: Option<u32>, mut record: Value) -> usize {
        record["bufferView"] = self.view(bytemuck::cast_slice(elements), target).into();
        record["count"] = elements.len().into();
        self.json.push("accessors", &record)
    }

    /// An accessor with an element for each vertex.
    pub fn attribute<T: bytemuck::Pod>(&mut self, elements: &[T], record: Value) -> usize {
        self.accessor(elements, Some(VERTEX_DATA), record)
    }

    /// An accessor of the corners of triangles, as narrow as the number of `vertices` allows.
    pub fn indices(&mut self, corners: &[u32], vertices: usize) -> usize {
        if vertices >= u16::MAX.into() {
            return self.accessor(corners, Some(INDEX_DATA), plain("SCALAR", component::U32));
        }
        let corners: Vec<_> = corners.iter().map(|&corner| corner as u16).collect();
        self.accessor(&corners, Some(INDEX_DATA), plain("SCALAR", component::U16))
    }

    /// Adds a skin of these nodes, each bound at a world matrix, and returns its index.
    pub fn skin(&mut self, joints: impl Iterator<Item = (usize, Matrix4<f32>)>) -> usize {
        let (nodes, world): (Vec<_>, Vec<_>) = joints.unzip();
        let inverses = world.iter().map(|matrix| {
            let mut inverse = matrix.try_inverse().unwrap_or_else(Matrix4::identity);
            inverse.set_row(3, &RowVector4::new(0.0, 0.0, 0.0, 1.0));
            bytemuck::cast(inverse.data.0)
        });
        let accessor = self.matrices(&inverses.collect::<Vec<_>>());
        self.json.push("skins", &json!({ "joints": nodes, "inverseBindMatrices": accessor }))
    }

    /// An accessor of matrices, each by columns.
    pub fn matrices(&mut self, matrices: &[[f32; 16]]) -> usize {
        self.accessor(matrices, None, plain("MAT4", component::F32))
    }

    pub fn finish(mut self) -> Document {
        self.json.push("scenes", &json!({ "nodes": self.roots }));
        self.json.set_field("scene", &0.into());
        self.json.push("buffers", &json!({ "byteLength": self.buffer.len() }));
        Document { json: self.json, buffers: vec![Some(self.buffer.into())], ..Document::default() }
    }
}
