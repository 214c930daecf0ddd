//! Putting one document into another, to make a scene.

use nalgebra::{Matrix4, RowVector4};
use serde_json::{Value, json};

use super::Document;
use crate::{Error, Result};

/// The lists that are copied, each with the keys that hold indices into it.
const LISTS: [(&str, &[&str]); 11] = [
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
/// Extensions whose data is at the top of a document, and so belongs to one avatar or scene.
const NOT_COPIED: [&str; 5] =
    ["VRM", "KHR_lights_punctual", "KHR_materials_variants", "KHR_xmp", "KHR_animation_pointer"];

fn is_copied(extension: &str) -> bool {
    !NOT_COPIED.iter().any(|prefix| extension.starts_with(prefix))
}

/// Where a document goes in another.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mount<'a> {
    /// The name of the new node that holds it.
    pub name: &'a str,
    /// The node to hang it from. With none, it joins the scene.
    pub parent: Option<usize>,
    pub matrix: Matrix4<f32>,
}

/// How far each list's indices move.
struct Offsets([usize; LISTS.len()]);

impl Offsets {
    fn of(&self, list: &str) -> usize {
        LISTS.iter().position(|(name, _)| *name == list).map_or(0, |index| self.0[index])
    }

    /// Moves every index in a record. Known extensions name their indices as the core does.
    fn apply(&self, record: &mut Value, in_extension: bool) {
        let shift = |value: &mut Value, by: usize| match value {
            Value::Array(indices) => indices.iter_mut().for_each(|index| {
                *index = index.as_u64().map_or(index.clone(), |index| index.saturating_add(by as u64).into())
            }),
            _ => *value = value.as_u64().map_or(value.clone(), |index| index.saturating_add(by as u64).into()),
        };
        let shift_accessors = |attributes: &mut Value| {
            attributes.as_object_mut().into_iter().flatten().for_each(|(_, index)| shift(index, self.of("accessors")))
        };
        let Value::Object(fields) = record else {
            return record.as_array_mut().into_iter().flatten().for_each(|item| self.apply(item, in_extension));
        };
        for (key, value) in fields {
            match (key.as_str(), LISTS.iter().find(|(_, keys)| keys.contains(&key.as_str()))) {
                ("extras", _) => {}
                ("extensions", _) => {
                    if let Some(blocks) = value.as_object_mut() {
                        blocks.retain(|name, _| is_copied(name));
                        // Draco's attributes are numbers of its own.
                        blocks.iter_mut().for_each(|(name, block)| self.apply(block, name.contains("draco")));
                    }
                }
                ("attributes", _) if !in_extension => shift_accessors(value),
                ("targets", _) => value.as_array_mut().into_iter().flatten().for_each(shift_accessors),
                (_, Some((list, _))) if !value.is_object() => shift(value, self.of(list)),
                _ => self.apply(value, in_extension),
            }
        }
    }
}

impl Document {
    /// Appends another document's scene under a new node, without its animations, and returns how far
    /// its image indices moved. Nothing that this one has is renumbered.
    pub fn merge(&mut self, other: &Self, mount: &Mount) -> Result<usize> {
        let offsets = Offsets(LISTS.map(|(list, _)| self.json.list(list).len()));
        self.ensure_scene()?;
        for (list, _) in LISTS {
            for mut record in other.json.all::<Value>(list)? {
                offsets.apply(&mut record, false);
                self.json.push(list, &record);
            }
        }
        self.buffers.extend(other.buffers.iter().cloned());
        for list in ["extensionsUsed", "extensionsRequired"] {
            let known = self.json.all::<String>(list)?;
            for name in
                other.json.all::<String>(list)?.into_iter().filter(|name| is_copied(name) && !known.contains(name))
            {
                self.json.push(list, &name.into());
            }
        }

        let roots: Vec<_> = other.shown_roots()?.into_iter().map(|node| node + offsets.of("nodes")).collect();
        let (mut holder, mut matrix) = (json!({ "name": mount.name, "children": roots }), mount.matrix);
        matrix.set_row(3, &RowVector4::new(0.0, 0.0, 0.0, 1.0));
        if !matrix.iter().all(|value| value.is_finite()) {
            return Err(Error::new(format!(
                "`{}` has no usable place; look at its `at` and `turn`, and for a zero scale",
                mount.name
            )));
        }
        if matrix != Matrix4::identity() {
            holder["matrix"] = matrix.as_slice().into();
        }
        let holder = self.json.push("nodes", &holder);
        let (list, index, key) =
            mount.parent.map_or(("scenes", self.default_scene(), "nodes"), |parent| ("nodes", parent, "children"));
        self.json.edit(list, index, |record| {
            record
                .entry(key)
                .or_insert(json!([]))
                .as_array_mut()
                .into_iter()
                .for_each(|nodes| nodes.push(holder.into()))
        })?;
        Ok(offsets.of("images"))
    }
}
