//! Indices of -1, which early UniVRM and UniGLTF wrote where glTF leaves the key out.

use serde_json::{Map, Value};

use super::Json;
use super::renumber::LISTS;
use crate::Result;

impl Json {
    /// Removes each index of -1, so that the document can be read here and is valid when it is written.
    pub(super) fn remove_unset_indices(&mut self) -> Result<()> {
        for (list, _) in LISTS {
            for index in 0..self.list(list).len() {
                if has_minus_one(self.list(list)[index].get()) {
                    self.edit(list, index, remove_unset)?;
                }
            }
        }
        Ok(())
    }
}

/// Whether some key in a record's text may have the value -1. Few do, and the rest are not worth parsing.
fn has_minus_one(text: &str) -> bool {
    memchr::memchr_iter(b'-', text.as_bytes()).any(|at| {
        let after = text[at..].strip_prefix("-1").unwrap_or_default();
        text[..at].trim_end().ends_with(':') && after.trim_start().starts_with([',', '}'])
    })
}

fn remove_unset(record: &mut Map<String, Value>) {
    record.retain(|key, value| {
        let is_index = LISTS.iter().any(|(_, keys)| keys.contains(&key.as_str()));
        let is_texture = key.ends_with("Texture");
        !((is_index && *value == -1) || (is_texture && value["index"] == -1))
    });
    for (key, value) in record {
        let parts = match value {
            Value::Array(items) => items.as_mut_slice(),
            single => std::slice::from_mut(single),
        };
        for part in parts.iter_mut().filter_map(Value::as_object_mut) {
            match key.as_str() {
                "extras" | "extensions" => {}
                "attributes" | "targets" => part.retain(|_, accessor| *accessor != -1),
                _ => remove_unset(part),
            }
        }
    }
}
