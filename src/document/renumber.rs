//! Moving the indices in one document's records, so that they can follow another's.

use std::collections::HashSet;

use serde_json::Value;

use super::{Json, draco};

pub(super) const LIGHTS: &str = "KHR_lights_punctual";

/// The lists that are copied, each with the keys that hold indices into it.
pub(super) const LISTS: [(&str, &[&str]); 11] = [
    ("buffers", &["buffer"]),
    ("bufferViews", &["bufferView"]),
    ("accessors", &["indices", "inverseBindMatrices"]),
    ("images", &["source"]),
    ("samplers", &["sampler"]),
    ("textures", &["index"]),
    ("materials", &["material"]),
    ("meshes", &["mesh"]),
    ("cameras", &["camera"]),
    ("skins", &["skin"]),
    ("nodes", &["children", "joints", "skeleton"]),
];

pub(super) struct Renumbering {
    /// How far each list's indices move.
    offsets: [usize; LISTS.len()],
    light_offset: usize,
    /// Extensions with data at the top of the guest, which belongs to that one avatar or scene.
    top_level: HashSet<String>,
}

/// The records of a document's punctual lights.
pub(super) fn lights(json: &Json) -> Vec<Value> {
    json.extension(LIGHTS).and_then(|block| block["lights"].as_array().cloned()).unwrap_or_default()
}

/// Moves an index, or a list of them.
fn shift(value: &mut Value, by: usize) {
    if let Some(index) = value.as_u64() {
        *value = index.saturating_add(by as u64).into();
    }
    value.as_array_mut().into_iter().flatten().for_each(|index| shift(index, by));
}

impl Renumbering {
    pub fn new(host: &Json, added: &Json) -> Self {
        Self {
            offsets: LISTS.map(|(list, _)| host.list(list).len()),
            light_offset: lights(host).len(),
            top_level: added.extension_blocks().into_keys().collect(),
        }
    }

    pub fn offset(&self, list: &str) -> usize {
        LISTS.iter().position(|(name, _)| *name == list).map_or(0, |index| self.offsets[index])
    }

    /// Whether an extension still means something without the guest's animations and top-level blocks.
    pub fn keeps(&self, extension: &str) -> bool {
        let needs_avatar = extension.starts_with("VRM") && !extension.starts_with("VRMC_materials");
        let is_left = needs_avatar || extension == "KHR_animation_pointer" || self.top_level.contains(extension);
        extension == LIGHTS || !is_left
    }

    /// Moves every index in a record of a list, or in a part of one.
    pub fn apply(&self, list: &str, record: &mut Value) {
        let shift_accessors = |attributes: &mut Value| {
            for (_, index) in attributes.as_object_mut().into_iter().flatten() {
                shift(index, self.offset("accessors"));
            }
        };
        let Value::Object(fields) = record else {
            return record.as_array_mut().into_iter().flatten().for_each(|item| self.apply(list, item));
        };
        for (key, value) in fields {
            match (key.as_str(), LISTS.iter().find(|(_, keys)| keys.contains(&key.as_str()))) {
                ("extras", _) => {}
                ("extensions", _) => {
                    if let Some(blocks) = value.as_object_mut() {
                        blocks.retain(|name, _| self.keeps(name));
                        blocks.iter_mut().for_each(|(name, block)| self.apply_to_extension(list, name, block));
                    }
                }
                ("attributes", _) => shift_accessors(value),
                ("targets", _) => value.as_array_mut().into_iter().flatten().for_each(shift_accessors),
                (_, Some((indexed, _))) if !value.is_object() => shift(value, self.offset(indexed)),
                _ => self.apply(list, value),
            }
        }
    }

    /// Most extensions name their indices as the core does.
    fn apply_to_extension(&self, list: &str, name: &str, block: &mut Value) {
        let (key, offset) = match name {
            LIGHTS => ("light", self.light_offset),
            // Its attributes are numbers of its own.
            draco::EXTENSION => ("bufferView", self.offset("bufferViews")),
            // A node's levels are nodes, and a material's are materials.
            "MSFT_lod" => ("ids", self.offset(list)),
            _ => return self.apply(list, block),
        };
        block.get_mut(key).into_iter().for_each(|indices| shift(indices, offset));
    }
}
