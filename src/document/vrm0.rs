//! What VRM 0.x needs that glTF and VRM 1.0 do not.

use serde_json::{Value, json};

use super::{Document, as_index, items};
use crate::Result;

impl Document {
    /// Whether it is an avatar of VRM 0.x. Players read a file that has both versions as 1.0.
    pub fn is_vrm0(&self) -> bool {
        let blocks = self.json.extension_blocks();
        blocks.contains_key("VRM") && !blocks.contains_key("VRMC_vrm")
    }

    /// Gives each material its record in `materialProperties`, which UniVRM indexes unchecked.
    ///
    /// The `added`'s materials and textures have been added, from these indices on. A VRM 0.x brings its own records.
    pub(super) fn merge_material_properties(
        &mut self,
        added: &Self,
        first_material: usize,
        first_texture: usize,
    ) -> Result<()> {
        let Some(mut vrm) = self.json.extension("VRM").filter(Value::is_object) else { return Ok(()) };
        let guest_vrm = added.json.extension("VRM").unwrap_or_default();
        let mut records = Vec::new();
        for (index, material) in self.json.all::<Value>("materials")?.iter().enumerate() {
            let known = match index.checked_sub(first_material) {
                None => items(&vrm["materialProperties"]).get(index).cloned(),
                Some(index) => {
                    items(&guest_vrm["materialProperties"]).get(index).map(|it| with_textures_moved(it, first_texture))
                }
            };
            records.push(known.unwrap_or_else(|| plain_properties(material)));
        }
        vrm["materialProperties"] = records.into();
        self.json.set_extension("VRM", &vrm);
        Ok(())
    }
}

fn with_textures_moved(properties: &Value, by: usize) -> Value {
    let mut properties = properties.clone();
    let textures = properties.get_mut("textureProperties").and_then(Value::as_object_mut);
    for (_, texture) in textures.into_iter().flatten() {
        if let Some(index) = as_index(texture) {
            *texture = index.saturating_add(by).into();
        }
    }
    properties
}

/// The record that tells a player to draw a material as glTF does.
fn plain_properties(material: &Value) -> Value {
    let render_queue = match material["alphaMode"].as_str() {
        Some("BLEND") => 3000,
        Some("MASK") => 2450,
        _ => 2000,
    };
    json!({
        "name": material["name"].as_str().unwrap_or_default(),
        "shader": "VRM_USE_GLTFSHADER",
        "renderQueue": render_queue,
        "floatProperties": {},
        "vectorProperties": {},
        "textureProperties": {},
        "keywordMap": {},
        "tagMap": {},
    })
}
