//! FBX polygons, which have attributes at each corner, as triangles over shared vertices.

use ufbx::{Matrix, Mesh, MeshPart, VertexVec2};

use super::vector;
use crate::import::texture::to_linear;
use crate::math::Vec3;
use crate::rig::FARTHEST;

const NONE: u32 = u32::MAX;
/// A point that has been split this often gets a new vertex for each corner, which keeps the search short.
const MOST_COMPARED: usize = 16;

/// What may differ between the corners at one point.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Corner {
    pub normal: [f32; 3],
    pub uv: [f32; 2],
    pub colour: [f32; 3],
}

/// Which of a mesh's attributes a primitive takes.
pub(super) struct Attributes<'a> {
    pub uvs: Option<&'a VertexVec2>,
    pub uv_transform: Option<Matrix>,
    pub colours: bool,
}

#[derive(Default)]
pub(super) struct Triangles {
    /// By vertex: its point in the mesh.
    pub points: Vec<u32>,
    /// By vertex.
    pub corners: Vec<Corner>,
    /// Three vertices for each triangle.
    pub indices: Vec<u32>,
}

/// Room to work in, for the parts of one mesh.
pub(super) struct Triangulator<'a> {
    mesh: &'a Mesh,
    /// By point: the last vertex made for it in this part.
    latest: Vec<u32>,
    polygon: Vec<u32>,
}

impl<'a> Triangulator<'a> {
    pub fn new(mesh: &'a Mesh) -> Self {
        Self { mesh, latest: vec![NONE; mesh.vertices.len()], polygon: vec![0; 3 * mesh.max_face_triangles.max(1)] }
    }

    pub fn triangles(&mut self, part: &MeshPart, attributes: &Attributes) -> Triangles {
        let (mesh, mut made) = (self.mesh, Triangles::default());
        // By vertex: the one made before it for the same point.
        let mut earlier = Vec::<u32>::new();
        for face in part.face_indices.iter().filter_map(|&face| mesh.faces.get(face as usize)) {
            let count = 3 * ufbx::triangulate_face(&mut self.polygon, mesh, *face) as usize;
            for &index in &self.polygon[..count] {
                let (point, corner) = (mesh.vertex_indices[index as usize], corner(mesh, index as usize, attributes));
                let latest = &mut self.latest[point as usize];
                let known = |vertex: u32| (vertex != NONE).then_some(vertex);
                let at_point = std::iter::successors(known(*latest), |&vertex| known(earlier[vertex as usize]));
                let same = at_point.take(MOST_COMPARED).find(|&vertex| made.corners[vertex as usize] == corner);
                made.indices.push(same.unwrap_or(made.points.len() as u32));
                if same.is_none() {
                    earlier.push(std::mem::replace(latest, made.points.len() as u32));
                    made.points.push(point);
                    made.corners.push(corner);
                }
            }
        }
        made.points.iter().for_each(|&point| self.latest[point as usize] = NONE);
        made
    }
}

/// A number that glTF can hold.
pub(super) fn usable(number: f64) -> f32 {
    if number.abs() < f64::from(FARTHEST) { number as f32 } else { 0.0 }
}

fn value_at<T: Copy>(values: &[T], indices: &[u32], index: usize) -> Option<T> {
    values.get(*indices.get(index)? as usize).copied()
}

fn corner(mesh: &Mesh, index: usize, attributes: &Attributes) -> Corner {
    let normal = value_at(&mesh.vertex_normal.values, &mesh.vertex_normal.indices, index).unwrap_or_default();
    let normal = vector(normal).map(usable).try_normalize(1e-9).unwrap_or(Vec3::y());

    let uv = attributes.uvs.and_then(|uvs| value_at(&uvs.values, &uvs.indices, index)).unwrap_or_default();
    let uv = ufbx::Vec3 { x: uv.x, y: uv.y, z: 0.0 };
    let uv = attributes.uv_transform.as_ref().map_or(uv, |transform| ufbx::transform_position(transform, uv));

    let colour = value_at(&mesh.vertex_color.values, &mesh.vertex_color.indices, index).filter(|_| attributes.colours);
    let colour = colour.map_or([1.0; 3], |it| [it.x, it.y, it.z].map(|value| to_linear(usable(value).max(0.0))));
    // FBX counts V from the bottom of an image, and glTF from the top.
    Corner { normal: normal.into(), uv: [usable(uv.x), usable(1.0 - uv.y)], colour }
}
