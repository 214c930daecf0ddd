//! The copies of a mesh that `EXT_mesh_gpu_instancing` puts on one node.

use nalgebra::{Matrix4, Quaternion};
use serde_json::Value;

use super::tree::compose;
use super::{Document, as_index};
use crate::math::normalized;
use crate::{Error, Result};

/// The most copies of meshes in one document.
pub(super) const MOST_INSTANCES: usize = 1_000_000;

impl Document {
    /// Where each copy of a node's mesh lies in the node's space, if there is `room` for them. Most nodes have one.
    pub(super) fn instances(&self, node: usize, room: usize) -> Result<Vec<Matrix4<f32>>> {
        let record: Value = self.json.get("nodes", node)?;
        let attributes = &record["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
        let translations = self.instance_attribute::<3>(&attributes["TRANSLATION"])?;
        let rotations = self.instance_attribute::<4>(&attributes["ROTATION"])?;
        let scales = self.instance_attribute::<3>(&attributes["SCALE"])?;
        let count = translations.len().max(rotations.len()).max(scales.len()).max(1);
        if count > room {
            return Err(Error::new(format!("it has over {MOST_INSTANCES} instances of meshes")));
        }
        let matrices = (0..count).map(|copy| {
            compose(
                translations.get(copy).copied().unwrap_or_default().into(),
                normalized(Quaternion::from(rotations.get(copy).copied().unwrap_or([0.0, 0.0, 0.0, 1.0]))),
                scales.get(copy).copied().unwrap_or([1.0; 3]).into(),
            )
        });
        Ok(matrices.collect())
    }

    fn instance_attribute<const N: usize>(&self, accessor: &Value) -> Result<Vec<[f32; N]>> {
        as_index(accessor).map_or(Ok(Vec::new()), |accessor| self.elements(accessor))
    }
}
