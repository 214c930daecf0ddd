//! Storing the keys of a file's baked animations: in as few accessors and buffer views as can be, at its end.
//!
//! Players keep a joint or a morph as the last clip had it unless the next one keys it too. So a clip also gets one
//! key, at rest, for whatever only the others move.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

#[cfg(feature = "meshopt")]
use optimesh::{vertexcodec, vertexfilter};
use serde_json::{Value, json};

use super::animation::{Animation, Channel, Run, number};
use super::origin::VIEW_NAME;
use super::track::Property;
use crate::document::{Document, Node};
use crate::{Error, Result};

/// The name of the accessor that times the keys at rest, so that a later bake can take them out again.
pub(super) const REST_NAME: &str = "ikbake rest";
pub(super) const MESHOPT: &str = "EXT_meshopt_compression";

/// The most channels in the baked clips of one file, which is near a gigabyte of JSON.
const MOST_CHANNELS: usize = 10_000_000;
/// Only times, and runs of values this short, are worth comparing with the others.
const MOST_SHARED_KEYS: usize = 2;

/// How the keys of a glTF file are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Compression {
    /// As floats
    #[default]
    None,
    /// With rotations in 16 bits, which core glTF allows
    Quantize,
    /// With EXT_meshopt_compression, which needs a decoder in the player
    Meshopt,
}

/// The contents of one buffer view, in pieces so that keys need not be copied.
#[derive(Default)]
pub(super) struct Stream {
    pub pieces: Vec<Vec<f32>>,
    /// In bytes.
    length: usize,
}

/// The keys of all of a file's baked animations, with the records that go with them.
pub(super) struct Layout {
    compression: Compression,
    /// By the bytes in an element, under meshopt. Otherwise there is one.
    streams: BTreeMap<usize, Stream>,
    first_view: usize,
    next_accessor: usize,
    /// The records of the accessors, each followed by a comma.
    accessors: String,
    /// The accessors that may be shared, by their width, whether they are times, and their bits.
    known: HashMap<(usize, bool, Vec<u32>), usize>,
    /// The accessor of the time of the keys at rest, once there is one.
    rest_time: Option<usize>,
    /// What any of the animations keys, with the value at rest and its accessor once it has one. It is sorted.
    targets: Vec<RestKey>,
}

struct RestKey {
    node: usize,
    property: Property,
    at_rest: Vec<f32>,
    accessor: Option<usize>,
}

impl Layout {
    /// For these `animations`, whose accessors and views will follow the document's.
    pub fn new(document: &Document, animations: &[&Animation], compression: Compression) -> Result<Self> {
        if compression == Compression::Meshopt && !cfg!(feature = "meshopt") {
            return Err(Error::usage("ikbake was built without its `meshopt` feature"));
        }
        let mut keyed = BTreeSet::new();
        keyed.extend(animations.iter().flat_map(|animation| &animation.channels).map(|it| (it.node, it.property)));
        let (clips, each) = (animations.len(), keyed.len());
        if clips.saturating_mul(each) > MOST_CHANNELS {
            return Err(Error::new(format!(
                "{clips} clips of {each} channels each are over the limit of {MOST_CHANNELS}; put fewer clips in one file"
            )));
        }
        let targets = keyed.into_iter().filter_map(|(node, property)| {
            Some(RestKey { node, property, at_rest: rest_value(document, node, property)?, accessor: None })
        });
        let (runs, mut streams) = (animations.iter().flat_map(|animation| &animation.runs), BTreeMap::new());
        streams.extend(runs.map(|run| (stream_of(compression, run.width), Stream::default())));
        Ok(Self {
            compression,
            streams,
            first_view: document.json.list("bufferViews").len(),
            next_accessor: document.json.list("accessors").len(),
            accessors: String::new(),
            known: HashMap::new(),
            rest_time: None,
            targets: targets.collect(),
        })
    }

    /// Takes an animation's keys, and appends its record to `records`, followed by a comma.
    pub fn add(&mut self, mut animation: Animation, records: &mut String) {
        let (mut data, bits) = (std::mem::take(&mut animation.data), animation.rotation_bits);
        let mut kept = Vec::new();
        let accessors = animation.runs.iter().map(|run| {
            let (accessor, is_new) = self.accessor(run, &data[run.numbers()]);
            kept.extend(is_new.then_some(*run));
            accessor
        });
        let accessors: Vec<_> = accessors.collect();
        if self.compression == Compression::None {
            compact(&mut data, kept.iter().map(Run::numbers));
            self.streams.entry(0).or_default().pieces.push(data);
        } else {
            kept.iter().for_each(|run| self.store(run.width, &data[run.numbers()], bits));
        }

        for channel in &mut animation.channels {
            (channel.times, channel.values) = (accessors[channel.times], accessors[channel.values]);
        }
        let mut is_keyed = vec![false; self.targets.len()];
        for channel in &animation.channels {
            let found =
                self.targets.binary_search_by_key(&(channel.node, channel.property), |it| (it.node, it.property));
            found.into_iter().for_each(|target| is_keyed[target] = true);
        }
        for target in (0..is_keyed.len()).filter(|&target| !is_keyed[target]) {
            animation.channels.push(self.key_at_rest(target));
        }
        animation.write_record(records);
    }

    fn key_at_rest(&mut self, target: usize) -> Channel {
        let times = self.rest_time.unwrap_or_else(|| {
            let accessor = self.new_accessor(&Run { start: 0, count: 1, width: 1, is_times: true }, &[0.0]);
            self.accessors.insert_str(self.accessors.len() - "},".len(), &format!(",\"name\":\"{REST_NAME}\""));
            self.store(1, &[0.0], 16);
            accessor
        });
        let RestKey { node, property, accessor, .. } = self.targets[target];
        let values = accessor.unwrap_or_else(|| {
            let (value, width) = (std::mem::take(&mut self.targets[target].at_rest), property.width());
            let (accessor, is_new) =
                self.accessor(&Run { start: 0, count: value.len() / width, width, is_times: false }, &value);
            if is_new {
                self.store(width, &value, 16);
            }
            accessor
        });
        (self.rest_time, self.targets[target].accessor) = (Some(times), Some(values));
        Channel { node, property, times, values }
    }

    /// The accessor of a run, and whether it is new, so that its `numbers` must be stored next.
    fn accessor(&mut self, run: &Run, numbers: &[f32]) -> (usize, bool) {
        if run.is_times || run.count <= MOST_SHARED_KEYS {
            let key = (run.width, run.is_times, bytemuck::cast_slice(numbers).to_vec());
            let accessor = *self.known.entry(key).or_insert(self.next_accessor);
            if accessor != self.next_accessor {
                return (accessor, false);
            }
        }
        (self.new_accessor(run, numbers), true)
    }

    /// A bank has 40,000 of these. Filling in text is several times as fast as serializing records.
    fn new_accessor(&mut self, run: &Run, numbers: &[f32]) -> usize {
        let (key, text) = (stream_of(self.compression, run.width), &mut self.accessors);
        number(text, "{\"bufferView\":", self.first_view + self.streams.range(..key).count());
        let stream = self.streams.entry(key).or_default();
        number(text, ",\"byteOffset\":", stream.length);
        stream.length += run.count * element_bytes(self.compression, run.width);
        let is_quantized = run.width == 4 && self.compression != Compression::None;
        text.push_str(if is_quantized {
            ",\"componentType\":5122,\"normalized\":true"
        } else {
            ",\"componentType\":5126"
        });
        number(text, ",\"count\":", run.count);
        text.push_str(match run.width {
            3 => ",\"type\":\"VEC3\"",
            4 => ",\"type\":\"VEC4\"",
            _ => ",\"type\":\"SCALAR\"",
        });
        if run.is_times {
            // As f64, so that readers which parse to doubles see exactly the stored values.
            let [min, max] = [0, run.count - 1].map(|key| Value::from(f64::from(numbers[key])));
            text.push_str(&format!(",\"min\":[{min}],\"max\":[{max}]"));
        }
        text.push_str("},");
        self.next_accessor += 1;
        self.next_accessor - 1
    }

    /// Appends a copy of some keys to their stream. Under meshopt, rotations get so many `bits`.
    fn store(&mut self, width: usize, numbers: &[f32], bits: u32) {
        let mut words = numbers.to_vec();
        if width == 4 && self.compression != Compression::None {
            words.truncate(numbers.len() / 2);
            let halves: &mut [i16] = bytemuck::cast_slice_mut(&mut words);
            if self.compression == Compression::Meshopt {
                #[cfg(feature = "meshopt")]
                vertexfilter::encode_filter_quat(halves, bits, numbers);
            } else {
                halves.iter_mut().zip(numbers).for_each(|(half, number)| *half = (number * 32767.0).round() as i16);
            }
        }
        self.streams.entry(stream_of(self.compression, width)).or_default().pieces.push(words);
    }

    /// Gives the document the buffer views, and returns the records of the accessors, each followed by a comma.
    ///
    /// `store` appends pieces to a buffer, and makes the record of a view of so many of their bytes.
    pub fn finish(self, document: &mut Document, mut store: impl FnMut(Vec<Vec<f32>>, usize) -> Value) -> String {
        let (fallback, mut unpacked) = (document.json.list("buffers").len(), 0);
        for (stride, Stream { pieces, length }) in self.streams {
            let mut view = if self.compression == Compression::Meshopt {
                let (words, bytes) = pack(&pieces.concat(), stride);
                let mut packing = store(vec![words], bytes);
                (packing["byteStride"], packing["count"]) = (stride.into(), (length / stride).into());
                packing["mode"] = "ATTRIBUTES".into();
                if stride == element_bytes(self.compression, 4) {
                    packing["filter"] = "QUATERNION".into();
                }
                let start = unpacked;
                unpacked += length;
                json!({ "buffer": fallback, "byteOffset": start, "byteLength": length, "extensions": { MESHOPT: packing } })
            } else {
                store(pieces, length)
            };
            view["name"] = VIEW_NAME.into();
            document.json.push("bufferViews", &view);
        }
        if unpacked > 0 {
            let buffer =
                json!({ "byteLength": unpacked, "name": VIEW_NAME, "extensions": { MESHOPT: { "fallback": true } } });
            document.json.push("buffers", &buffer);
            ["extensionsUsed", "extensionsRequired"].into_iter().for_each(|list| document.json.declare(list, MESHOPT));
        }
        self.accessors
    }
}

fn element_bytes(compression: Compression, width: usize) -> usize {
    if width == 4 && compression != Compression::None { 8 } else { 4 * width }
}

fn stream_of(compression: Compression, width: usize) -> usize {
    if compression == Compression::Meshopt { element_bytes(compression, width) } else { 0 }
}

/// Keeps only some stretches of `data`, which are in order.
fn compact(data: &mut Vec<f32>, kept: impl Iterator<Item = Range<usize>>) {
    let mut length = 0;
    for range in kept {
        data.copy_within(range.clone(), length);
        length += range.len();
    }
    data.truncate(length);
}

/// Elements of `stride` bytes in meshopt's first version, which the extension asks for. The bytes are counted too.
#[cfg(feature = "meshopt")]
fn pack(words: &[f32], stride: usize) -> (Vec<f32>, usize) {
    let count = size_of_val(words) / stride;
    let mut packed = vec![0.0; vertexcodec::encode_vertex_buffer_bound(count, stride).div_ceil(4)];
    let (to, from) = (bytemuck::cast_slice_mut(&mut packed), bytemuck::cast_slice(words));
    let length = vertexcodec::encode_vertex_buffer_level(to, from, count, stride, 2, 0);
    packed.truncate(length.div_ceil(4));
    (packed, length)
}

/// [`Layout::new`] has refused meshopt.
#[cfg(not(feature = "meshopt"))]
fn pack(_: &[f32], _: usize) -> (Vec<f32>, usize) {
    Default::default()
}

/// `None` if the document has no such node, or the node no morph targets.
fn rest_value(document: &Document, node: usize, property: Property) -> Option<Vec<f32>> {
    let at_rest = || Some(Node::from_record(&document.json.get("nodes", node).ok()?));
    match property {
        Property::Translation => Some(at_rest()?.translation.as_slice().to_vec()),
        Property::Rotation => Some(at_rest()?.rotation.coords.as_slice().to_vec()),
        Property::Scale => Some(at_rest()?.scale.as_slice().to_vec()),
        Property::FieldOfView => Some(vec![document.own_camera()?.yfov]),
        Property::Weights => Some(document.rest_weights(node)).filter(|weights| !weights.is_empty()),
    }
}
