//! Primitives that are packed with `KHR_draco_mesh_compression`.

use std::collections::{BTreeMap, HashMap};

#[cfg(feature = "draco")]
use draco_core::{DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};
use gltf::json::Accessor;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use serde::Deserialize;

use super::Document;
use super::mesh::MOST_VERTICES;

pub(super) const EXTENSION: &str = "KHR_draco_mesh_compression";

/// The most numbers that the primitives of one document may unpack to: a gibibyte.
const MOST_NUMBERS: usize = 1 << 28;

/// The numbers of each packed accessor, by its index.
pub(super) type Unpacked = HashMap<usize, Vec<f32>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Packing {
    buffer_view: usize,
    /// The id of each attribute in the packed mesh.
    attributes: BTreeMap<Checked<Semantic>, u32>,
}

impl Packing {
    fn of(primitive: &Primitive) -> Option<Self> {
        Self::deserialize(primitive.extensions.as_ref()?.others.get(EXTENSION)?).ok()
    }
}

impl Document {
    /// The numbers of an accessor, if it is packed and can be read. All are unpacked once, on first use.
    pub(super) fn unpacked_accessor(&self, index: usize) -> Option<&[f32]> {
        self.unpacked_accessors().get(&index).map(Vec::as_slice)
    }

    /// Whether it has packed primitives, and they cannot be read.
    pub(crate) fn has_unreadable_draco(&self) -> bool {
        let is_packed = |mesh: &serde_json::value::RawValue| mesh.get().contains(EXTENSION);
        self.json.list("meshes").iter().any(|mesh| is_packed(mesh)) && self.unpacked_accessors().is_empty()
    }

    fn unpacked_accessors(&self) -> &Unpacked {
        self.unpacked.accessors.get_or_init(|| self.unpack_primitives().unwrap_or_default())
    }

    /// `None` if any is damaged or they are too large. The skeleton can be animated all the same.
    #[cfg(feature = "draco")]
    fn unpack_primitives(&self) -> Option<Unpacked> {
        let (mut unpacked, mut room) = (Unpacked::new(), MOST_NUMBERS);
        let meshes = self.json.all::<gltf::json::Mesh>("meshes").ok()?;
        for primitive in meshes.iter().flat_map(|mesh| &mesh.primitives) {
            let Some(packing) = Packing::of(primitive) else { continue };
            // The decoder gives a list of triangles, which a strip's readers would misread.
            let indices = primitive.indices.filter(|_| primitive.mode == Checked::Valid(Mode::Triangles))?;
            let mesh = decode(&self.view(packing.buffer_view).ok()?.0)?;
            room = room.checked_sub(3 * mesh.num_faces())?;
            unpacked.insert(indices.value(), mesh.faces().iter().flatten().map(|corner| corner.0 as f32).collect());
            for (name, &id) in &packing.attributes {
                let index = primitive.attributes.get(name)?.value();
                let Checked::Valid(shape) = self.json.get::<Accessor>("accessors", index).ok()?.type_ else {
                    return None;
                };
                room = room.checked_sub(mesh.num_points().checked_mul(shape.multiplicity())?)?;
                unpacked
                    .insert(index, mesh.attribute_by_unique_id(id)?.read_f32s(mesh.num_points(), shape.multiplicity()));
            }
        }
        Some(unpacked)
    }

    #[cfg(not(feature = "draco"))]
    fn unpack_primitives(&self) -> Option<Unpacked> {
        None
    }
}

#[cfg(feature = "draco")]
fn decode(packed: &[u8]) -> Option<Mesh> {
    let limits =
        DecodeLimits::default().with_max_faces(MOST_VERTICES as u64).with_max_decoded_bytes(4 * MOST_NUMBERS as u64);
    let mut mesh = Mesh::new();
    MeshDecoder::new().decode(&mut DecoderBuffer::new(packed).with_limits(limits), &mut mesh).ok()?;
    Some(mesh)
}
