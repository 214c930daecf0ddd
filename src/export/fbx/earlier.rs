//! The takes of an FBX file that ikbake wrote: listing them, and keeping them in its next version.

use std::collections::HashMap;
use std::path::Path;

use ikbake_formats::fbx::{EXTRAS_PROPERTY, Fbx, Node, is_marked};
use serde_json::Value;

use super::objects::{clean, object_name};
use crate::document::as_index;
use crate::export::baked::node_names;
use crate::export::{Listed, Origin, Stage, baked_by_ikbake};
use crate::import::Character;
use crate::{Error, Result};

/// Rest poses are the same if their matrices differ by less than this share.
const SAME_REST: f32 = 1e-3;

/// The takes of a file, if ikbake was the last to write it.
pub(crate) fn list_own_fbx(file: &[u8]) -> Option<Vec<Listed>> {
    if !is_marked(file) {
        return None;
    }
    let origin = |stack: &Node| {
        let entries = &stack.child("Properties70")?.children;
        let extras = entries.iter().find(|entry| entry.text(0) == Some(EXTRAS_PROPERTY.as_bytes()))?.text(4)?;
        Origin::in_extras(serde_json::from_slice(extras).ok()?)
    };
    let file =
        Fbx::read_without(file, &["Geometry", "Video", "AnimationCurveNode", "AnimationCurve", "Connections"]).ok()?;
    let stacks = file.root.child("Objects")?.children.iter().filter(|object| object.is("AnimationStack"));
    let listed = |stack| Listed { name: String::from_utf8_lossy(object_name(stack)).into(), origin: origin(stack) };
    Some(stacks.map(listed).collect())
}

impl Stage {
    /// Takes on the baked takes of an FBX file of the same skeleton.
    pub(crate) fn keep_takes_of(&mut self, file: Vec<u8>, path: &Path) -> Result<()> {
        let mut earlier = Character::from_bytes(file, path, crate::Files::default())?.document().clone();
        let trees = [earlier.node_tree()?, self.document.node_tree()?];
        let ([old_names, names], [old_rest, rest]) =
            (trees.each_ref().map(|tree| node_names(tree, clean)), trees.each_ref().map(|tree| tree.world_matrices()));
        let by_name: HashMap<_, _> = names.iter().zip(0usize..).collect();
        let same_node = |old: usize| {
            let node = *by_name.get(&old_names[old])?;
            ((old_rest[old] - rest[node]).norm() <= SAME_REST * rest[node].norm()).then_some(node)
        };

        // A file numbers its nodes in its own way, so the takes are first given the stage's.
        let (records, baked) = (earlier.json.all::<Value>("animations")?, baked_by_ikbake(&earlier)?);
        earlier.json.list_mut("animations").clear();
        for (mut record, _) in records.into_iter().zip(baked).filter(|(_, baked)| *baked) {
            for channel in record["channels"].as_array_mut().into_iter().flatten() {
                let node = as_index(&channel["target"]["node"]).and_then(same_node).ok_or_else(|| {
                    Error::new("its clips cannot be kept, since they are for another skeleton; write to another file")
                })?;
                channel["target"]["node"] = node.into();
            }
            earlier.json.push("animations", &record);
        }
        for list in ["nodes", "meshes"] {
            *earlier.json.list_mut(list) = self.document.json.list(list).to_vec();
        }
        self.keep_clips_of(earlier)
    }
}
