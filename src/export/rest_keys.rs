//! Giving every baked clip in a file the same channels.
//!
//! Godot and Blender leave a joint or a morph as the last clip had it unless the next one keys it too. So a clip gets one
//! key, at rest, for whatever only the others move. All of those keys share one buffer view, which ends the file, and an
//! accessor for each distinct value.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::animation::{Channel, Property};
use super::earlier::Slot;
use crate::document::{Document, Node, as_index, component};
use crate::{Error, Result};

/// Marks the buffer view, so that a later bake can take these keys out again.
pub(super) const VIEW_NAME: &str = "ikbake rest keys";

/// The most channels in the baked clips of one file, which is near a gigabyte of JSON.
const MOST_CHANNELS: usize = 10_000_000;

/// A node, and the index of one of [`PROPERTIES`].
type Target = (usize, usize);

/// Each property, with its path and the type of its accessors.
const PROPERTIES: [(Property, &str, &str); 3] = [
    (Property::Translation, "translation", "VEC3"),
    (Property::Rotation, "rotation", "VEC4"),
    (Property::Weights, "weights", "SCALAR"),
];

/// An animation's record, with its channels and samplers apart.
struct Record<'a> {
    fields: IndexMap<String, &'a RawValue>,
    channels: Vec<&'a RawValue>,
    samplers: Vec<&'a RawValue>,
}

#[derive(Deserialize, Serialize)]
struct ChannelRecord<'a> {
    sampler: usize,
    #[serde(borrow)]
    target: TargetRecord<'a>,
}

#[derive(Deserialize, Serialize)]
struct TargetRecord<'a> {
    node: usize,
    path: &'a str,
}

#[derive(Deserialize, Serialize)]
struct SamplerRecord {
    input: usize,
    output: usize,
}

fn raw(value: &impl Serialize) -> Result<Box<RawValue>> {
    to_raw_value(value).map_err(|cause| Error::new(cause.to_string()))
}

fn parse<'a, T: Deserialize<'a>>(record: &'a RawValue) -> Option<T> {
    serde_json::from_str(record.get()).ok()
}

impl<'a> Record<'a> {
    fn new(record: &'a RawValue) -> Option<Self> {
        let fields: IndexMap<String, &RawValue> = parse(record)?;
        Some(Self { channels: parse(fields.get("channels")?)?, samplers: parse(fields.get("samplers")?)?, fields })
    }

    fn to_raw(&self) -> Result<Box<RawValue>> {
        let (channels, samplers) = (raw(&self.channels)?, raw(&self.samplers)?);
        let mut fields = self.fields.clone();
        fields.extend([("channels".to_owned(), &*channels), ("samplers".to_owned(), &*samplers)]);
        raw(&fields)
    }

    fn targets(&self) -> Vec<Target> {
        let targets = self.channels.iter().filter_map(|channel| {
            let TargetRecord { node, path } = parse::<ChannelRecord>(channel)?.target;
            Some((node, PROPERTIES.iter().position(|property| property.1 == path)?))
        });
        targets.collect()
    }

    /// Removes the channels at its end that are timed by the accessor `time`. `None` if any other uses it or a later one.
    fn without_rest_keys(mut self, time: usize) -> Option<Self> {
        let samplers: Vec<SamplerRecord> = self.samplers.iter().map(|sampler| parse(sampler)).collect::<Option<_>>()?;
        let own = samplers.iter().take_while(|sampler| sampler.input.max(sampler.output) < time).count();
        let is_rest = |channel: &&RawValue| parse::<ChannelRecord>(channel).is_some_and(|it| it.sampler >= own);
        self.samplers.truncate(own);
        self.channels.retain(|channel| !is_rest(channel));
        (samplers[own..].iter().all(|sampler| sampler.input == time) && own > 0).then_some(self)
    }
}

/// The keys at rest that the clips of a file need.
pub(super) struct RestKeys {
    /// The time of every key, and then the values.
    data: Vec<f32>,
    /// The record of each accessor, but for its buffer view. The first is the time.
    accessors: Vec<Value>,
}

impl RestKeys {
    /// Adds the missing channels to the baked clips among `slots`. `None` if there are none.
    ///
    /// The accessors must go after the document's and those of the pending clips.
    pub fn add(document: &Document, slots: &mut [Slot]) -> Result<Option<Self>> {
        let keyed: Vec<_> = slots.iter().map(baked_targets).collect();
        let all = BTreeSet::from_iter(keyed.iter().flatten().flatten().copied());
        let (clips, each) = (keyed.iter().flatten().count(), all.len());
        if clips.saturating_mul(each) > MOST_CHANNELS {
            return Err(Error::new(format!(
                "{clips} clips of {each} channels each are over the limit of {MOST_CHANNELS}; put fewer clips in one file"
            )));
        }
        let mut first_accessor = document.json.list("accessors").len();
        let time = first_accessor + slots.iter().map(pending_accessors).sum::<usize>();

        let mut keys = Self::new();
        let (mut by_target, mut by_value) = (HashMap::new(), HashMap::new());
        for (slot, keyed) in slots.iter_mut().zip(keyed) {
            let mut missing = Vec::new();
            for &target in keyed.iter().flat_map(|keyed| all.iter().filter(|it| keyed.binary_search(it).is_err())) {
                let accessor = *by_target.entry(target).or_insert_with(|| {
                    let value = rest_value(document, target)?;
                    let bits: Vec<_> = value.iter().map(|number| number.to_bits()).collect();
                    Some(*by_value.entry((target.1, bits)).or_insert_with(|| time + keys.push(target.1, &value)))
                });
                missing.extend(accessor.map(|accessor| (target, accessor)));
            }
            add_channels(slot, &missing, time, first_accessor)?;
            first_accessor += pending_accessors(slot);
        }
        Ok((!by_value.is_empty()).then_some(keys))
    }

    fn new() -> Self {
        let time = json!({ "componentType": component::F32, "count": 1, "type": "SCALAR", "min": [0], "max": [0] });
        Self { data: vec![0.0], accessors: vec![time] }
    }

    /// Stores a key of a property, and returns its place among the accessors.
    fn push(&mut self, property: usize, value: &[f32]) -> usize {
        let (property, _, shape) = PROPERTIES[property];
        let count = if property == Property::Weights { value.len() } else { 1 };
        let start = size_of_val(self.data.as_slice());
        self.accessors
            .push(json!({ "byteOffset": start, "componentType": component::F32, "count": count, "type": shape }));
        self.data.extend(value);
        self.accessors.len() - 1
    }

    /// Gives the document their buffer view, whose record `store` makes. Appends the records of their accessors to
    /// `accessors`, each followed by a comma.
    pub fn write(self, document: &mut Document, store: impl FnOnce(Vec<u8>) -> Value, accessors: &mut String) {
        let mut view = store(bytemuck::cast_slice(&self.data).to_vec());
        view["name"] = VIEW_NAME.into();
        let view = document.json.push("bufferViews", &view);
        for mut accessor in self.accessors {
            accessor["bufferView"] = view.into();
            accessors.extend([&accessor.to_string(), ","]);
        }
    }

    /// Takes an earlier bake's keys at rest back out of a document, if they still end it. After another tool has
    /// rewritten the file, they stay as channels like any other.
    pub fn remove(document: &mut Document) -> Result<()> {
        let Some((time, start)) = find(document) else { return Ok(()) };
        let mut records = Vec::new();
        for record in document.json.list("animations") {
            let Some(record) = Record::new(record).and_then(|record| record.without_rest_keys(time)) else {
                return Ok(());
            };
            records.push(record.to_raw()?);
        }
        *document.json.list_mut("animations") = records;
        document.json.list_mut("accessors").truncate(time);
        document.json.list_mut("bufferViews").pop();
        document.buffers[0].iter_mut().for_each(|buffer| buffer.truncate(start));
        Ok(())
    }
}

/// The first accessor and the first byte of the keys at rest that end a document.
fn find(document: &Document) -> Option<(usize, usize)> {
    let json = &document.json;
    let last = json.list("bufferViews").len().checked_sub(1)?;
    let view: Value = json.get("bufferViews", last).ok()?;
    let (start, length) = (as_index(&view["byteOffset"])?, as_index(&view["byteLength"])?);
    let ends_buffer = start.checked_add(length) == Some(document.buffers.first()?.as_ref()?.len());
    if view["name"] != VIEW_NAME || view["buffer"] != 0 || !ends_buffer {
        return None;
    }
    let is_in_view = |index: &usize| json.get::<Value>("accessors", *index).is_ok_and(|it| it["bufferView"] == last);
    let time = (0..json.list("accessors").len()).rev().take_while(is_in_view).last()?;
    // The time has no offset. Without it here, some of the accessors have been moved.
    json.get::<Value>("accessors", time).ok()?["byteOffset"].is_null().then_some((time, start))
}

fn pending_accessors(slot: &Slot) -> usize {
    if let Slot::Pending(animation) = slot { animation.runs.len() } else { 0 }
}

/// What a clip keys, in order, if ikbake baked it.
fn baked_targets(slot: &Slot) -> Option<Vec<Target>> {
    slot.origin()?;
    let mut targets = match slot {
        Slot::Kept { record, .. } => Record::new(record)?.targets(),
        Slot::Pending(animation) => {
            let place = |channel: &Channel| PROPERTIES.iter().position(|property| property.0 == channel.property);
            animation.channels.iter().filter_map(|channel| Some((channel.node, place(channel)?))).collect()
        }
    };
    targets.sort_unstable();
    Some(targets)
}

/// `None` if the document has no such node, or the node no morph targets.
fn rest_value(document: &Document, (node, property): Target) -> Option<Vec<f32>> {
    let at_rest = Node::from_record(&document.json.get("nodes", node).ok()?);
    match PROPERTIES[property].0 {
        Property::Translation => Some(at_rest.translation.as_slice().to_vec()),
        Property::Rotation => Some(at_rest.rotation.coords.as_slice().to_vec()),
        Property::Weights => Some(document.rest_weights(node)).filter(|weights| !weights.is_empty()),
    }
}

/// Adds a channel for each of the `missing` targets, which come with the accessors of their values.
fn add_channels(slot: &mut Slot, missing: &[(Target, usize)], time: usize, first_accessor: usize) -> Result<()> {
    match slot {
        _ if missing.is_empty() => {}
        Slot::Pending(animation) => {
            animation.channels.extend(missing.iter().map(|&((node, property), values)| Channel {
                node,
                property: PROPERTIES[property].0,
                times: time - first_accessor,
                values: values - first_accessor,
            }));
        }
        Slot::Kept { record: text, .. } => {
            let Some(mut record) = Record::new(text) else { return Ok(()) };
            let (mut channels, mut samplers) = (Vec::new(), Vec::new());
            for (sampler, &((node, property), output)) in (record.samplers.len()..).zip(missing) {
                channels.push(raw(&ChannelRecord {
                    sampler,
                    target: TargetRecord { node, path: PROPERTIES[property].1 },
                })?);
                samplers.push(raw(&SamplerRecord { input: time, output })?);
            }
            record.channels.extend(channels.iter().map(Box::as_ref));
            record.samplers.extend(samplers.iter().map(Box::as_ref));
            *text = record.to_raw()?;
        }
    }
    Ok(())
}
