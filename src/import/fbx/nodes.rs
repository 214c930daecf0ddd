//! The nodes of a scene, numbered as glTF nodes.

use serde_json::{Value, json};
use ufbx::{Node, Scene, Transform};

use super::{rotation, vector};
use crate::document::Builder;
use crate::import::SCENE_ROOT;
use crate::rig::MOST_JOINTS;
use crate::{Error, Result};

/// Every node but the scene's root, parents first. ufbx lists the root first, and the others by depth.
#[derive(Clone, Copy)]
pub(crate) struct Nodes<'a>(&'a [ufbx::Ref<Node>]);

/// A transform as glTF stores it.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub translation: [f32; 3],
    pub rotation: [f32; 4],
    pub scale: [f32; 3],
}

impl From<Transform> for Parts {
    fn from(transform: Transform) -> Self {
        Self {
            translation: vector(transform.translation).cast().into(),
            rotation: rotation(transform.rotation).coords.cast().into(),
            scale: vector(transform.scale).cast().into(),
        }
    }
}

impl<'a> Nodes<'a> {
    pub fn of(scene: &'a Scene) -> Result<Self> {
        let nodes = scene.nodes.get(1..).unwrap_or_default();
        if nodes.is_empty() {
            return Err(Error::new(
                "this FBX file has no objects, or is text whose line ends were lost; export it again",
            ));
        }
        if nodes.len() > MOST_JOINTS {
            return Err(Error::new(format!("it has over {MOST_JOINTS} nodes; export the character without its scene")));
        }
        Ok(Self(nodes))
    }

    pub fn all(self) -> &'a [ufbx::Ref<Node>] {
        self.0
    }

    /// `None` for the scene's root.
    pub fn index(node: &Node) -> Option<usize> {
        (node.element.typed_id as usize).checked_sub(1)
    }

    pub fn parent(node: &Node) -> Option<usize> {
        Self::index(node.parent.as_ref()?)
    }

    /// The record of each node, resting in `pose`.
    pub(super) fn records(self, pose: &[Parts]) -> Vec<Value> {
        let mut records = Vec::with_capacity(self.0.len());
        for (node, Parts { translation, rotation, scale }) in self.0.iter().zip(pose) {
            let mut record = json!({ "translation": translation, "rotation": rotation, "scale": scale });
            if !node.element.name.is_empty() {
                record["name"] = node.element.name.as_ref().into();
            }
            if !node.children.is_empty() {
                record["children"] = node.children.iter().filter_map(|child| Self::index(child)).collect();
            }
            records.push(record);
        }
        records
    }

    /// Adds the records. `with_root` puts them all under one more, which comes last.
    pub fn add(self, builder: &mut Builder, records: Vec<Value>, with_root: bool) {
        for record in &records {
            builder.json.push("nodes", record);
        }
        builder.roots = (0..self.0.len()).filter(|&index| Self::parent(&self.0[index]).is_none()).collect();
        if with_root {
            builder.roots = vec![builder.json.push("nodes", &json!({ "name": SCENE_ROOT, "children": builder.roots }))];
        }
    }
}
