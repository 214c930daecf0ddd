//! Adding a root joint above a skeleton. Nothing that the file has is moved or renumbered.

use nalgebra::Matrix4;
use serde_json::{Value, json};

use crate::document::{Document, as_index, component, items};
use crate::{Error, Result};

/// A new root gets the first of these that is free.
const NAMES: [&str; 3] = ["root", "root_motion", "ikbake_root"];

impl Document {
    /// Adds a last node above a top-level `node`, and returns its index.
    pub fn add_root_above(&mut self, node: usize) -> Result<usize> {
        let nodes = self.node_tree()?.nodes;
        let is_taken =
            |name: &str| nodes.iter().any(|it| it.name.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(name)));
        let name = NAMES.into_iter().find(|name| !is_taken(name)).unwrap_or(NAMES[NAMES.len() - 1]);
        let root = self.json.push("nodes", &json!({ "name": name, "children": [node] }));
        for scene in 0..self.json.list("scenes").len() {
            self.json.edit("scenes", scene, |scene| {
                let listed = scene.get_mut("nodes").and_then(Value::as_array_mut).into_iter().flatten();
                listed.filter(|listed| **listed == node).for_each(|listed| *listed = root.into());
            })?;
        }
        Ok(root)
    }

    /// If its last node is a root that was [added](Self::add_root_above), the node below that.
    pub fn below_added_root(&self) -> Option<usize> {
        let last: Value = self.json.get("nodes", self.json.list("nodes").len().checked_sub(1)?).ok()?;
        let is_added = last.as_object()?.len() == 2 && NAMES.contains(&last["name"].as_str()?);
        if let (true, [below]) = (is_added, items(&last["children"])) { as_index(below) } else { None }
    }

    /// Makes a `root` at the origin the last joint of each skin that it carries. Engines read root motion from a joint.
    pub fn add_to_skins(&mut self, root: usize) -> Result<()> {
        let tree = self.node_tree()?;
        let is_carried =
            |&node: &usize| std::iter::successors(Some(node), |&it| tree.nodes[it].parent).any(|it| it == root);
        for (index, joints) in self.skin_joints(tree.nodes.len())?.into_iter().enumerate() {
            if joints.is_empty() || !joints.iter().all(is_carried) {
                continue;
            }
            let mut skin: Value = self.json.get("skins", index)?;
            if let Some(accessor) = as_index(&skin["inverseBindMatrices"]) {
                let (mut matrices, identity) =
                    (self.elements::<16>(accessor)?, bytemuck::cast(Matrix4::<f32>::identity().data.0));
                matrices.resize(joints.len(), identity);
                matrices.push(identity);
                skin["inverseBindMatrices"] = self.add_matrices(&matrices)?.into();
            }
            skin["joints"] = joints.into_iter().chain([root]).collect();
            if !skin["skeleton"].is_null() {
                skin["skeleton"] = root.into();
            }
            self.json.edit("skins", index, |old| *old = skin.as_object().cloned().unwrap_or_default())?;
        }
        Ok(())
    }

    /// Returns their accessor.
    fn add_matrices(&mut self, matrices: &[[f32; 16]]) -> Result<usize> {
        let buffer = self.buffers.iter().position(Option::is_some).ok_or_else(|| Error::new("its skin has no data"))?;
        let mut data = self.buffers[buffer].as_deref().unwrap_or_default().to_vec();
        data.resize(data.len().next_multiple_of(4), 0);
        let view = json!({ "buffer": buffer, "byteOffset": data.len(), "byteLength": size_of_val(matrices) });
        data.extend_from_slice(bytemuck::cast_slice(matrices));
        self.replace_buffer(buffer, data)?;
        let view = self.json.push("bufferViews", &view);
        let accessor =
            json!({ "bufferView": view, "componentType": component::F32, "count": matrices.len(), "type": "MAT4" });
        Ok(self.json.push("accessors", &accessor))
    }
}
