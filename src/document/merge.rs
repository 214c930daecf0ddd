//! Putting one document into another, to make a scene.

use nalgebra::Matrix4;
use serde_json::{Map, Value, json};

use super::Document;
use super::renumber::{LIGHTS, LISTS, Renumbering, lights};
use crate::{Error, Result};

/// Where a document goes in another.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mount<'a> {
    /// The name of the new node that holds it.
    pub name: &'a str,
    /// The node to hang it from. With none, it joins the scene.
    pub parent: Option<usize>,
    pub matrix: Matrix4<f32>,
}

impl Document {
    /// Appends another document's scene under a new node, without its animations, and returns how far
    /// its image indices moved. Nothing that this one has is renumbered.
    pub fn merge(&mut self, added: &Self, mount: &Mount) -> Result<usize> {
        self.ensure_scene()?;
        let renumbering = Renumbering::new(&self.json, &added.json);
        for (list, _) in LISTS {
            for mut record in added.json.all::<Value>(list)? {
                renumbering.apply(list, &mut record);
                self.json.push(list, &record);
            }
        }
        self.buffers.extend(added.buffers.iter().cloned());
        self.unpacked = Default::default();
        self.merge_extensions(added, &renumbering)?;
        self.merge_material_properties(added, renumbering.offset("materials"), renumbering.offset("textures"))?;
        // Most licences of models ask that the notice go wherever the model does.
        added.copyright().into_iter().for_each(|notice| self.add_copyright(&notice));
        added.terms().into_iter().for_each(|terms| self.merge_terms(&terms));
        let roots = added.shown_roots()?.into_iter().map(|node| node + renumbering.offset("nodes"));
        self.mount(roots.collect(), mount)?;
        Ok(renumbering.offset("images"))
    }

    fn merge_extensions(&mut self, added: &Self, renumbering: &Renumbering) -> Result<()> {
        for list in ["extensionsUsed", "extensionsRequired"] {
            let names = added.json.all::<String>(list)?.into_iter();
            names.filter(|name| renumbering.keeps(name)).for_each(|name| self.json.declare(list, &name));
        }
        let added = lights(&added.json);
        if !added.is_empty() {
            let all = [lights(&self.json), added].concat();
            self.json.set_extension(LIGHTS, &json!({ "lights": all }));
        }
        Ok(())
    }

    fn copyright(&self) -> Option<String> {
        self.json.field::<gltf::json::Asset>("asset")?.copyright
    }

    pub(super) fn add_copyright(&mut self, notice: &str) {
        let joined = match self.copyright() {
            Some(own) if own.contains(notice) => return,
            Some(own) => format!("{own}; {notice}"),
            None => notice.to_owned(),
        };
        let mut asset: Map<_, _> = self.json.field("asset").unwrap_or_default();
        asset.insert("copyright".into(), joined.into());
        self.json.set_field("asset", &asset.into());
    }

    /// Adds the node that holds `roots`.
    fn mount(&mut self, roots: Vec<usize>, mount: &Mount) -> Result<()> {
        if !mount.matrix.iter().all(|value| value.is_finite()) {
            return Err(Error::new(format!(
                "`{}` has no usable place; look at its `at` and `turn`, and for a zero scale",
                mount.name
            )));
        }
        let mut holder = json!({ "name": mount.name, "children": roots });
        if mount.matrix != Matrix4::identity() {
            holder["matrix"] = mount.matrix.as_slice().into();
        }
        let holder = self.json.push("nodes", &holder);
        // Below a joint that is scaled unevenly the matrix has a shear, which glTF forbids.
        self.split_matrix(holder)?;
        let (list, index, key) =
            mount.parent.map_or(("scenes", self.default_scene(), "nodes"), |parent| ("nodes", parent, "children"));
        self.json.append(list, index, key, holder)
    }
}
