//! The humanoid bones that a document declares.

use serde_json::Value;

use super::{Document, as_index};
use crate::rig::{Bone, Finger};

impl Document {
    /// The bone map of a VRM or a VRM Animation, as node indices.
    pub fn declared_bones(&self) -> Vec<(Bone, usize)> {
        let bones_in =
            |extension| self.json.extension(extension).and_then(|block| block.pointer("/humanoid/humanBones").cloned());
        let entry = |name: &str, record: &Value| Some((Bone::named(name)?, as_index(&record["node"])?));
        if let Some(Value::Object(bones)) = bones_in("VRMC_vrm").or_else(|| bones_in("VRMC_vrm_animation")) {
            return bones.iter().filter_map(|(name, record)| entry(name, record)).collect();
        }
        let Some(Value::Array(bones)) = bones_in("VRM") else { return Vec::new() };
        let old_entries = bones.iter().filter_map(|record| {
            // VRM 0.x names the thumb's bones as it does a finger's.
            let name = record["bone"].as_str()?;
            let (bone, node) = entry(&name.replace("Thumb", "Index"), record)?;
            Some(match bone {
                Bone::Finger(side, _, segment) if name.contains("Thumb") => {
                    (Bone::Finger(side, Finger::Thumb, segment), node)
                }
                _ => (bone, node),
            })
        });
        old_entries.collect()
    }
}
