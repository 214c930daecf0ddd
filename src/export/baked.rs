//! Baked animations read back from their glTF, for the formats that are converted from it.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::{Animation, Container, Stage, baked_by_ikbake};
use crate::clip::Timing;
use crate::document::{self, Document, NodeTree, Property};
use crate::import::timing_of;
use crate::names::make_unique;
use crate::solve::check_size;
use crate::{Error, Result};

/// A finished file of another format than glTF.
#[derive(Debug, Clone)]
pub(crate) struct ConvertedFile {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// The names that the new animations got, in the order given. A name that was taken has a suffix.
    pub names: Vec<String>,
}

/// An animation that ikbake baked, now or earlier.
pub(super) struct Take {
    pub name: String,
    pub extras: Value,
    pub animation: document::Animation,
    pub timing: Timing,
}

pub(super) struct Baked {
    pub document: Document,
    pub tree: NodeTree,
    pub takes: Vec<Take>,
    /// The names that the new takes got.
    names: Vec<String>,
    /// By node: whether a skin lists it or a take turns or moves it.
    pub is_joint: Vec<bool>,
}

impl Baked {
    pub fn new(stage: &Stage, animations: Vec<Animation>) -> Result<Self> {
        let file = stage.finish(animations, Container::Binary, Path::new("."))?;
        let (names, bytes) = (file.names().to_vec(), file.to_bytes());
        drop(file);
        let document = Document::parse(bytes, Path::new(""), Default::default())?;
        let tree = document.node_tree()?;
        let mut is_joint = vec![false; tree.nodes.len()];
        document.skin_joints(tree.nodes.len())?.into_iter().flatten().for_each(|joint| is_joint[joint] = true);

        #[derive(serde::Deserialize)]
        struct Label {
            #[serde(default)]
            name: String,
            extras: Value,
        }
        let mut takes = Vec::new();
        for (index, _) in baked_by_ikbake(&document)?.into_iter().enumerate().filter(|(_, baked)| *baked) {
            let (Label { name, extras }, animation) =
                (document.json.get("animations", index)?, document.animation(index)?);
            let timing = timing_of(&animation, &extras)?;
            let moving = animation.channels.iter().filter(|channel| channel.times().len() > 1);
            check_size(timing, BTreeSet::from_iter(moving.map(|channel| channel.node)).len())?;
            for channel in animation.channels.iter().filter(|channel| channel.property != Property::Weights) {
                is_joint[channel.node] = true;
            }
            takes.push(Take { name, extras, animation, timing });
        }
        Ok(Self { document, tree, takes, names, is_joint })
    }

    /// Frees its keys, to make room for the file.
    pub fn into_names(self) -> Vec<String> {
        self.names
    }

    /// Adds to some `nodes` all that are above them.
    pub fn with_ancestors(&self, mut nodes: Vec<bool>) -> Vec<bool> {
        for &node in self.tree.order.iter().rev() {
            if let Some(parent) = self.tree.nodes[node].parent {
                nodes[parent] |= nodes[node];
            }
        }
        nodes
    }
}

/// Refuses keys that overflowed on the way to a file's units.
pub(super) fn check_finite<'a>(values: impl IntoIterator<Item = &'a f32>, take: &Take) -> Result<()> {
    if values.into_iter().all(|value| value.is_finite()) {
        return Ok(());
    }
    Err(Error::new("its keys are not numbers; look for a zero scale or an absurd value in the inputs")
        .in_clip(&take.name))
}

/// A distinct name for each node, in which `clean` has replaced what a format cannot hold. Those with meshes choose last.
pub(super) fn node_names(tree: &NodeTree, clean: impl Fn(&str) -> String) -> Vec<String> {
    let mut order: Vec<_> = (0..tree.nodes.len()).collect();
    order.sort_by_key(|&node| tree.nodes[node].mesh.is_some());
    let name_of = |&node: &usize| match tree.nodes[node].name.as_deref() {
        Some(name) if !name.is_empty() => clean(name),
        _ => format!("node{node}"),
    };
    let mut names: Vec<_> = order.iter().map(name_of).collect();
    make_unique(&mut names, [], str::to_owned);
    let mut named: Vec<_> = order.into_iter().zip(names).collect();
    named.sort_unstable();
    named.into_iter().map(|(_, name)| name).collect()
}
