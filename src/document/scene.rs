//! The scene that a viewer shows, which may hold only some of a document's nodes.

use serde::Deserialize;
use serde_json::json;

use super::{Document, NodeTree};
use crate::Result;

#[derive(Deserialize, Default)]
struct SceneRecord {
    #[serde(default)]
    nodes: Vec<usize>,
}

impl Document {
    /// The index of the scene that is shown on loading.
    pub(super) fn default_scene(&self) -> usize {
        self.json.field("scene").unwrap_or(0)
    }

    /// For each node, whether it is in the default scene, and not in another or only a level of detail.
    ///
    /// All count if that scene is missing or empty, or has none of the file's skins.
    pub fn shown_nodes(&self, tree: &NodeTree) -> Result<Vec<bool>> {
        let mut root_of = vec![0; tree.nodes.len()];
        for &node in &tree.order {
            root_of[node] = tree.nodes[node].parent.map_or(node, |parent| root_of[parent]);
        }
        let (mut is_shown_root, skins) = (vec![false; root_of.len()], self.skin_joints(root_of.len())?);
        let scene: SceneRecord = self.json.get("scenes", self.default_scene()).unwrap_or_default();
        scene.nodes.iter().filter_map(|&node| root_of.get(node)).for_each(|&root| is_shown_root[root] = true);

        let mut has_subject = skins.is_empty() && is_shown_root.contains(&true);
        for joints in skins {
            // Some exporters leave joints out of the scene.
            if joints.iter().any(|&joint| is_shown_root[root_of[joint]]) {
                joints.iter().for_each(|&joint| is_shown_root[root_of[joint]] = true);
                has_subject = true;
            }
        }
        Ok(root_of.iter().map(|&root| is_shown_root[root] || !has_subject).collect())
    }

    /// The shown nodes that have no parent.
    pub(super) fn shown_roots(&self) -> Result<Vec<usize>> {
        let tree = self.node_tree()?;
        let shown = self.shown_nodes(&tree)?;
        Ok(tree.roots().filter(|&root| shown[root]).collect())
    }

    /// Puts the nodes into a scene, if there is none.
    pub(super) fn ensure_scene(&mut self) -> Result<()> {
        if self.json.list("scenes").is_empty() {
            let scene = json!({ "nodes": self.shown_roots()? });
            let scene = self.json.push("scenes", &scene);
            self.json.set_field("scene", &scene.into());
        }
        Ok(())
    }
}
