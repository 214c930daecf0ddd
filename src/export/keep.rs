//! Keeping the animations of an earlier output in a new one.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value, json};

use super::earlier::take_slots;
use super::stage::Stage;
use crate::document::{Document, as_index, items};
use crate::names::make_unique;
use crate::{Error, Result};

/// How far two skeletons' world matrices may differ, as a share of their size, and be the same.
const SAME_REST: f32 = 1e-4;

impl Stage {
    /// Takes on the animations of an earlier output for the same skeleton, apart from the character's own.
    pub(crate) fn keep_clips_of(&mut self, earlier: Document) -> Result<()> {
        let earlier = &earlier;
        // Its clips may have root motion where the new ones have none.
        let has_more = earlier.json.list("nodes").len() == self.document.json.list("nodes").len() + 1;
        let is_at_top = |node: &usize| self.document.node_tree().is_ok_and(|tree| tree.roots().any(|top| top == *node));
        if let Some(node) = earlier.below_added_root().filter(|node| has_more && is_at_top(node)) {
            let root = self.document.add_root_above(node)?;
            self.document.add_to_skins(root)?;
        }
        self.document.take_camera_of(earlier)?;
        let own = take_slots(&mut self.document.clone())?;
        let own_places: HashMap<_, _> = own.iter().zip(0..).map(|(it, at)| ((it.name(), it.origin()), at)).collect();
        let mut kept = Vec::new();
        for (index, slot) in take_slots(&mut earlier.clone())?.iter().enumerate() {
            let place = own_places.get(&(slot.name(), slot.origin())).copied();
            if place.is_none() || slot.origin().is_some() {
                kept.push((earlier.json.get::<Value>("animations", index)?, place));
            }
        }
        check_targets(kept.iter().flat_map(|(record, _)| items(&record["channels"])), earlier, &self.document)?;

        let added = kept.iter().filter(|(_, place)| place.is_none());
        let mut names: Vec<_> = added.map(|(record, _)| record["name"].as_str().unwrap_or("clip").into()).collect();
        make_unique(&mut names, own.iter().filter_map(|slot| slot.name()), str::to_owned);
        let mut names = names.into_iter();

        let document = &mut self.document;
        if !matches!(document.buffers.first(), Some(Some(_))) {
            document.json.push("buffers", &json!({}));
            document.buffers.push(Some(Default::default()));
        }
        let buffer = document.buffers.iter().position(Option::is_some).unwrap_or_default();
        let mut data = document.buffers[buffer].as_deref().unwrap_or_default().to_vec();
        // The keys of baked clips go last, from where they can be taken out and laid out afresh.
        let mut records = Vec::from_iter(kept.iter_mut().map(|(record, _)| record));
        records.sort_by_key(|record| record["extras"]["ikbake"].is_object());
        records.into_iter().try_for_each(|record| copy_keys(record, earlier, document, buffer, &mut data))?;
        for (mut record, place) in kept {
            match place {
                Some(index) => document.json.edit("animations", index, |old| {
                    *old = record.as_object().cloned().unwrap_or_default();
                })?,
                None => {
                    record["name"] = names.next().into();
                    document.json.push("animations", &record);
                }
            }
        }
        document.replace_buffer(buffer, data)
    }
}

/// Checks that the channels of one document mean the same in another.
fn check_targets<'a>(channels: impl Iterator<Item = &'a Value>, from: &Document, to: &Document) -> Result<()> {
    let unfit = |why: &str| Error::new(format!("its clips cannot be kept, since {why}; write to another file"));
    let mut targets = BTreeSet::new();
    let camera = from.own_camera().filter(|camera| to.own_camera().is_some_and(|own| own.camera == camera.camera));
    for channel in channels.filter(|channel| camera.is_none_or(|camera| !camera.is_zoomed_by(channel))) {
        let node = as_index(&channel["target"]["node"]).ok_or_else(|| unfit("one animates more than nodes"))?;
        targets.insert((node, channel["target"]["path"] == "weights"));
    }
    let trees = [from.node_tree()?, to.node_tree()?];
    let worlds = trees.each_ref().map(|tree| tree.world_matrices());
    for (node, is_morphed) in targets {
        let is_same = trees[0].nodes.get(node).zip(trees[1].nodes.get(node)).is_some_and(|(old, new)| {
            let (rest, new_rest) = (worlds[0][node], worlds[1][node]);
            old.name == new.name && (rest - new_rest).norm() <= SAME_REST * rest.norm()
        });
        if !is_same {
            return Err(unfit("they are for another skeleton"));
        }
        if is_morphed && morph_count(from, node) != morph_count(to, node) {
            return Err(unfit("they are for a mesh with other morphs"));
        }
    }
    Ok(())
}

fn morph_count(document: &Document, node: usize) -> Option<usize> {
    let mesh = as_index(&document.json.get::<Value>("nodes", node).ok()?["mesh"])?;
    Some(items(&document.json.get::<Value>("meshes", mesh).ok()?["primitives"][0]["targets"]).len())
}

/// Appends an animation's keys to `data` as one view of a `buffer`, and points its record at them.
fn copy_keys(record: &mut Value, from: &Document, to: &mut Document, buffer: usize, data: &mut Vec<u8>) -> Result<()> {
    const ENDS: [&str; 2] = ["input", "output"];
    data.resize(data.len().next_multiple_of(4), 0);
    let (start, view) = (data.len(), to.json.list("bufferViews").len());
    let samplers = record.get_mut("samplers").and_then(Value::as_array_mut).filter(|list| !list.is_empty());
    let samplers = samplers.ok_or_else(|| Error::new("one of its animations has no keys"))?;
    let used: BTreeSet<_> = samplers.iter().flat_map(|it| ENDS.map(|end| as_index(&it[end]))).flatten().collect();
    let mut moved = HashMap::new();
    for index in used {
        let old: Map<_, _> = from.json.get("accessors", index)?;
        let mut accessor = json!({ "bufferView": view, "byteOffset": data.len() - start, "componentType": 5126 });
        for (key, value) in
            old.into_iter().filter(|(key, _)| ["count", "type", "min", "max", "name"].contains(&key.as_str()))
        {
            accessor[key] = value;
        }
        data.extend_from_slice(bytemuck::cast_slice(&from.floats(index)?.0));
        moved.insert(index, to.json.push("accessors", &accessor));
    }
    for sampler in samplers {
        for end in ENDS {
            let index = as_index(&sampler[end]).ok_or_else(|| Error::new("one of its animations lacks keys"))?;
            sampler[end] = moved[&index].into();
        }
    }
    to.json.push("bufferViews", &json!({ "buffer": buffer, "byteOffset": start, "byteLength": data.len() - start }));
    Ok(())
}
