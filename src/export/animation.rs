//! One baked glTF animation, not yet placed in a document.

use serde_json::value::RawValue;

use super::origin::Origin;
use super::reduce::Kept;
use super::track::{Property, Track};
use crate::clip::Camera;
use crate::document::{POINTER, zoom_pointer};

/// A node's property. Its keys are among its [`Animation::runs`] or, once those are laid out, a file's accessors.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Channel {
    pub node: usize,
    pub property: Property,
    pub times: usize,
    pub values: usize,
}

/// A run of keys in [`Animation::data`], which becomes one accessor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Run {
    pub start: usize,
    pub count: usize,
    /// Numbers in a key.
    pub width: usize,
    pub is_times: bool,
}

impl Run {
    /// Where its numbers are in [`Animation::data`].
    pub fn numbers(&self) -> std::ops::Range<usize> {
        self.start..self.start + self.count * self.width
    }
}

/// The linear keys of one property of a node.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct NodeKeys {
    /// The node's index.
    pub node: usize,
    /// `translation`, `rotation`, `scale` or `weights`.
    pub path: &'static str,
    /// In seconds.
    pub times: Vec<f32>,
    /// As glTF has them.
    pub values: Vec<f32>,
}

/// Times in seconds, each with the camera's pose. It is never empty.
pub(super) type CameraKeys = Vec<(f32, Camera)>;

/// Keys for the nodes of one document.
#[derive(Debug, Clone)]
pub struct Animation {
    pub(super) name: String,
    pub(super) origin: Origin,
    pub(super) extras: Box<RawValue>,
    pub(super) channels: Vec<Channel>,
    pub(super) runs: Vec<Run>,
    pub(super) data: Vec<f32>,
    /// The precision that its rotations need, if they are compressed.
    pub(super) rotation_bits: u32,
    /// Its camera, until that has a node.
    pub(super) camera: Option<CameraKeys>,
}

impl Animation {
    /// Lays tracks out end to end. Those that keep the same frames share their `times`.
    pub(super) fn new(origin: Origin, extras: Box<RawValue>, times: &[f32], tracks: Vec<Track>) -> Self {
        let mut lists = Vec::<&Kept>::new();
        let list_of = tracks.iter().map(|track| {
            lists.iter().position(|&kept| *kept == track.kept).unwrap_or_else(|| {
                lists.push(&track.kept);
                lists.len() - 1
            })
        });
        let list_of: Vec<_> = list_of.collect();
        let length = lists.iter().map(|kept| kept.count(times.len())).sum::<usize>()
            + tracks.iter().map(|track| track.values.len()).sum::<usize>();
        let mut animation = Self {
            name: origin.clip.clone(),
            origin,
            extras,
            channels: Vec::with_capacity(tracks.len()),
            runs: Vec::with_capacity(lists.len() + tracks.len()),
            data: Vec::with_capacity(length),
            rotation_bits: 16,
            camera: None,
        };
        let mut runs_of_times = Vec::new();
        for (Track { node, property, kept, values }, list) in tracks.into_iter().zip(list_of) {
            if list == runs_of_times.len() {
                runs_of_times.push(animation.add_run(&kept.pick(times.to_vec()), 1, true));
            }
            let values = animation.add_run(&values, property.width(), false);
            animation.channels.push(Channel { node, property, times: runs_of_times[list], values });
        }
        animation
    }

    /// Returns its index.
    pub(super) fn add_run(&mut self, values: &[f32], width: usize, is_times: bool) -> usize {
        self.runs.push(Run { start: self.data.len(), count: values.len() / width, width, is_times });
        self.data.extend_from_slice(values);
        self.runs.len() - 1
    }

    /// The name that it asks for.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The keys of its nodes.
    pub(crate) fn keys(&self) -> Vec<NodeKeys> {
        let run = |index: usize| self.data[self.runs[index].numbers()].to_vec();
        let keys = self.channels.iter().filter_map(|&Channel { node, property, times, values }| {
            Some(NodeKeys { node, path: path_of(property)?, times: run(times), values: run(values) })
        });
        keys.collect()
    }

    /// Takes on the channels of an animation whose nodes were moved to `first_node` onward.
    pub(crate) fn absorb(&mut self, other: Self, first_node: usize) {
        let (runs, data) = (self.runs.len(), self.data.len());
        self.channels.extend(other.channels.into_iter().map(|Channel { node, property, times, values }| Channel {
            node: node + first_node,
            property,
            times: times + runs,
            values: values + runs,
        }));
        self.runs.extend(other.runs.into_iter().map(|run| Run { start: run.start + data, ..run }));
        self.data.extend(other.data);
    }

    /// Removes its morph weights, which are written last.
    pub(super) fn drop_weights(&mut self) {
        self.channels.retain(|channel| channel.property != Property::Weights);
        self.runs.truncate(self.channels.last().map_or(0, |channel| channel.values + 1));
        self.data.truncate(self.runs.last().map_or(0, |run| run.numbers().end));
    }

    /// Appends its record, followed by a comma.
    pub(super) fn write_record(&self, text: &mut String) {
        text.push_str(&format!("{{\"name\":{},\"channels\":[", serde_json::Value::from(self.name.as_str())));
        for (index, channel) in self.channels.iter().enumerate() {
            number(text, if index == 0 { "{\"sampler\":" } else { ",{\"sampler\":" }, index);
            let Some(path) = path_of(channel.property) else {
                let pointer = serde_json::json!({ POINTER: { "pointer": zoom_pointer(channel.node) } });
                text.push_str(&format!(",\"target\":{{\"path\":\"pointer\",\"extensions\":{pointer}}}}}"));
                continue;
            };
            number(text, ",\"target\":{\"node\":", channel.node);
            text.extend([",\"path\":\"", path, "\"}}"]);
        }
        text.push_str("],\"samplers\":[");
        for (index, channel) in self.channels.iter().enumerate() {
            number(text, if index == 0 { "{\"input\":" } else { ",{\"input\":" }, channel.times);
            number(text, ",\"output\":", channel.values);
            text.push('}');
        }
        text.extend(["],\"extras\":", self.extras.get(), "},"]);
    }
}

fn path_of(property: Property) -> Option<&'static str> {
    match property {
        Property::Translation => Some("translation"),
        Property::Rotation => Some("rotation"),
        Property::Scale => Some("scale"),
        Property::Weights => Some("weights"),
        Property::FieldOfView => None,
    }
}

#[inline(always)]
pub(super) fn number(text: &mut String, before: &str, value: usize) {
    text.push_str(before);
    text.push_str(itoa::Buffer::new().format(value));
}
