//! Reading a document's animations, and playing them on its nodes.
//!
//! Files in use break the rules in small ways, so nothing is taken on trust that the data can tell:
//! bounds are ignored, spare keys are dropped, and a channel that drives no node is passed over.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use nalgebra::Quaternion;
use serde::Deserialize;

use super::{Document, NodeTree};
use crate::math::{Quat, Vec3, normalized, power};
use crate::{Error, Result};

/// The most numbers read for one animation: a gibibyte.
const MOST_NUMBERS: usize = 1 << 28;
/// A time this share of the way to the next key is only rounding away from the last.
const ON_KEY: f32 = 1e-4;

/// What a channel drives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    /// Something that an extension defines.
    #[serde(other)]
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Interpolation {
    Step,
    CubicSpline,
    #[default]
    #[serde(other)]
    Linear,
}

#[derive(Deserialize)]
struct Record {
    #[serde(default)]
    channels: Vec<ChannelRecord>,
    #[serde(default)]
    samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
struct ChannelRecord {
    sampler: usize,
    target: ChannelTarget,
}

#[derive(Deserialize)]
struct ChannelTarget {
    node: Option<usize>,
    path: Property,
    extensions: Option<serde_json::Value>,
}

/// What a [`ChannelTarget`] drives.
#[derive(Clone, Copy)]
struct NodeProperty {
    node: usize,
    property: Property,
    /// The index of a morph target, if it drives that weight alone.
    morph_target: Option<usize>,
}

impl ChannelTarget {
    /// `KHR_animation_pointer` writes it as `/nodes/3/rotation`, or as `/nodes/3/weights/0`.
    fn resolve(&self) -> Option<NodeProperty> {
        let Some(pointer) = self.extensions.as_ref().and_then(|it| it["KHR_animation_pointer"]["pointer"].as_str())
        else {
            return Some(NodeProperty { node: self.node?, property: self.path, morph_target: None });
        };
        let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
        let (property, morph_target) = match path.strip_prefix("weights/") {
            Some(index) => (Property::Weights, Some(index.parse().ok()?)),
            None => (serde_json::from_value(path.into()).ok()?, None),
        };
        Some(NodeProperty { node: node.parse().ok()?, property, morph_target })
    }
}

#[derive(Deserialize)]
struct Sampler {
    input: usize,
    output: usize,
    #[serde(default)]
    interpolation: Interpolation,
}

/// The keys of one property of one node.
#[derive(Debug, Clone)]
pub(crate) struct Channel {
    pub node: usize,
    pub property: Property,
    /// The morph target that the first of its weights is for.
    pub first_target: usize,
    interpolation: Interpolation,
    times: Arc<[f32]>,
    values: Arc<[f32]>,
    /// Keys that have both a time and a value. Never 0.
    count: usize,
    /// Numbers in a value.
    width: usize,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Animation {
    pub channels: Vec<Channel>,
    /// The time of its last key, in seconds.
    pub duration: f32,
    /// How many more channels there are in a compressed form.
    pub compressed: usize,
    /// The weights at rest of each node whose morph targets are driven one by one.
    rest_weights: HashMap<usize, Vec<f32>>,
}

impl Interpolation {
    /// A spline's key has a slope on each side of its value.
    fn values_in_a_key(self) -> usize {
        if self == Self::CubicSpline { 3 } else { 1 }
    }
}

impl Channel {
    /// `None` if it has no whole key.
    fn new(target: NodeProperty, interpolation: Interpolation, times: Arc<[f32]>, values: Arc<[f32]>) -> Option<Self> {
        let (NodeProperty { node, property, morph_target }, per_key) = (target, interpolation.values_in_a_key());
        let width = match property {
            Property::Rotation => 4,
            Property::Weights if morph_target.is_some() => 1,
            Property::Weights => values.len().checked_div(times.len() * per_key)?,
            _ => 3,
        };
        let count = times.len().min(values.len().checked_div(width * per_key)?);
        let first_target = morph_target.unwrap_or(0);
        (count > 0).then_some(Self { node, property, first_target, interpolation, times, values, count, width })
    }

    /// The times of its keys, in seconds.
    pub fn times(&self) -> &[f32] {
        &self.times[..self.count]
    }

    /// The numbers in a value.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The keys on either side of a time, and how far the time is from the first to the second.
    fn straddle(&self, time: f32) -> (usize, usize, f32) {
        let next = self.times().partition_point(|&key| key <= time);
        let (before, after) = (next.saturating_sub(1), next.min(self.count - 1));
        let span = self.times[after] - self.times[before];
        let moves = span > 0.0 && self.interpolation != Interpolation::Step;
        (before, after, if moves { (time - self.times[before]) / span } else { 0.0 })
    }

    fn component(&self, (before, after, share): (usize, usize, f32), index: usize) -> f32 {
        let stored = |value: usize| self.values[value * self.width + index];
        if self.interpolation != Interpolation::CubicSpline {
            return stored(before) + (stored(after) - stored(before)) * share;
        }
        let (span, rest) = (self.times[after] - self.times[before], 1.0 - share);
        let [from, leaving, arriving, to] = [3 * before + 1, 3 * before + 2, 3 * after, 3 * after + 1].map(stored);
        from + (to - from) * share * share * (3.0 - 2.0 * share)
            + span * share * rest * (leaving * rest - arriving * share)
    }

    /// The value of a translation or a scale.
    pub fn vector_at(&self, time: f32) -> Vec3 {
        let place = self.straddle(time);
        Vec3::from_fn(|axis, _| self.component(place, axis))
    }

    /// The value of a rotation.
    pub fn rotation_at(&self, time: f32) -> Quat {
        let place @ (before, after, share) = self.straddle(time);
        if self.interpolation == Interpolation::CubicSpline {
            return normalized(Quaternion::from(std::array::from_fn(|index| self.component(place, index))));
        }
        let [from, to] = [before, after].map(|key| self.values.as_chunks::<4>().0[key]);
        let start = normalized(from.into());
        if share < ON_KEY || from == to {
            return start;
        }
        start * power(start.inverse() * normalized(to.into()), share)
    }

    /// The weight of each morph target that it drives.
    pub fn weights_at(&self, time: f32) -> impl Iterator<Item = f32> {
        let place = self.straddle(time);
        (0..self.width).map(move |target| self.component(place, target))
    }
}

impl Animation {
    /// Sets what it drives to its value at a time in seconds. `tree` is its own document's.
    pub fn apply(&self, time: f32, tree: &mut NodeTree) {
        for (&node, weights) in &self.rest_weights {
            tree.nodes[node].weights.clone_from(weights);
        }
        for channel in &self.channels {
            let node = &mut tree.nodes[channel.node];
            match channel.property {
                Property::Translation => node.translation = channel.vector_at(time),
                Property::Rotation => node.rotation = channel.rotation_at(time),
                Property::Scale => node.scale = channel.vector_at(time),
                Property::Weights => {
                    node.weights.resize(node.weights.len().max(channel.first_target + channel.width), 0.0);
                    let driven = node.weights[channel.first_target..].iter_mut();
                    driven.zip(channel.weights_at(time)).for_each(|(weight, value)| *weight = value);
                }
                Property::Other => {}
            }
        }
    }
}

impl Document {
    /// The name of each animation. One that has none is called by its index, as `animation0`.
    pub fn animation_names(&self) -> Result<Vec<String>> {
        let names = self.given_animation_names()?.into_iter().enumerate();
        Ok(names.map(|(index, name)| name.unwrap_or_else(|| format!("animation{index}"))).collect())
    }

    /// The name of each animation that has one.
    pub fn given_animation_names(&self) -> Result<Vec<Option<String>>> {
        #[derive(Deserialize)]
        struct Named {
            name: Option<String>,
        }
        let records = self.json.all::<Named>("animations")?.into_iter();
        Ok(records.map(|record| record.name.filter(|name| !name.is_empty())).collect())
    }

    /// The time of an animation's last key, without reading any values.
    pub fn animation_seconds(&self, index: usize) -> Option<f32> {
        let record: Record = self.json.get("animations", index).ok()?;
        let inputs: HashSet<_> = record.samplers.iter().map(|sampler| sampler.input).collect();
        inputs.into_iter().filter_map(|input| self.floats(input).ok()?.0.pop()).reduce(f32::max)
    }

    /// Reads the keys of one animation.
    pub fn animation(&self, index: usize) -> Result<Animation> {
        let record: Record = self.json.get("animations", index)?;
        let fault = |what: String| Error::new(format!("animations[{index}] {what}"));
        let (mut shared, mut total) = (HashMap::<usize, Arc<[f32]>>::new(), 0);
        let mut numbers = |accessor: usize| match shared.entry(accessor) {
            Entry::Occupied(known) => Ok(Some(known.get().clone())),
            Entry::Vacant(place) => {
                let Some(values) = self.floats_unless_compressed(accessor)? else { return Ok(None) };
                total += values.len();
                if total > MOST_NUMBERS {
                    return Err(fault(format!("has over {MOST_NUMBERS} numbers in its keys; split it")));
                }
                if !values.iter().all(|value| value.is_finite()) {
                    return Err(fault(format!("has a key that is not a number, in accessors[{accessor}]")));
                }
                Ok(Some(place.insert(values.into()).clone()))
            }
        };
        let mut animation = Animation::default();
        for ChannelRecord { sampler, target } in record.channels {
            // glTF says to ignore a channel that has no node.
            if target.path == Property::Other && target.node.is_some() && target.extensions.is_none() {
                return Err(fault("has a channel whose path is not translation, rotation, scale or weights".into()));
            }
            let is_known =
                |it: &NodeProperty| it.node < self.json.list("nodes").len() && it.property != Property::Other;
            let Some(target) = target.resolve().filter(is_known) else { continue };
            if let Some(morph_target) = target.morph_target {
                let at_rest =
                    animation.rest_weights.entry(target.node).or_insert_with(|| self.rest_weights(target.node));
                if morph_target >= at_rest.len() {
                    continue;
                }
            }
            let sampler = record.samplers.get(sampler).ok_or_else(|| fault(format!("lacks its sampler {sampler}")))?;
            let (Some(times), Some(values)) = (numbers(sampler.input)?, numbers(sampler.output)?) else {
                animation.compressed += 1;
                continue;
            };
            if !times.is_sorted() {
                return Err(fault(format!("has key times that run backward, in accessors[{}]", sampler.input)));
            }
            animation.channels.extend(Channel::new(target, sampler.interpolation, times, values));
        }
        let ends = animation.channels.iter().flat_map(|channel| channel.times().last());
        animation.duration = ends.copied().fold(0.0, f32::max);
        Ok(animation)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::document::Builder;
    use crate::math::{about, angle_between};

    /// A document of one node, whose animation has keys at 1 s and 3 s.
    fn document(target: Value, interpolation: &str, mut output: Value, bytes: &[u8]) -> Document {
        let mut builder = Builder::new();
        builder.json.push("nodes", &json!({}));
        let times = builder.view(bytemuck::cast_slice(&[1.0f32, 3.0]), None);
        let times = json!({ "bufferView": times, "componentType": 5126, "count": 2, "type": "SCALAR", "max": [9] });
        output["bufferView"] = builder.view(bytes, None).into();
        let [input, output] = [times, output].map(|accessor| builder.json.push("accessors", &accessor));
        let samplers = [json!({ "input": input, "output": output, "interpolation": interpolation })];
        builder
            .json
            .push("animations", &json!({ "samplers": samplers, "channels": [{ "sampler": 0, "target": target }] }));
        builder.finish()
    }

    fn with_floats(path: &str, interpolation: &str, values: &[f32]) -> Document {
        let output = json!({ "componentType": 5126, "count": values.len(), "type": "SCALAR" });
        document(json!({ "node": 0, "path": path }), interpolation, output, bytemuck::cast_slice(values))
    }

    fn play(document: &Document, time: f32) -> crate::document::tree::Node {
        let mut tree = document.node_tree().unwrap();
        document.animation(0).unwrap().apply(time, &mut tree);
        tree.nodes.remove(0)
    }

    #[test]
    fn each_interpolation_follows_the_specification() {
        let weights = |document: &Document| [0.0, 1.5, 3.0, 7.0].map(|time| play(document, time).weights[0]);
        assert_eq!(weights(&with_floats("weights", "LINEAR", &[2.0, 6.0])), [2.0, 3.0, 6.0, 6.0]);
        assert_eq!(weights(&with_floats("weights", "STEP", &[2.0, 6.0])), [2.0, 2.0, 6.0, 6.0]);
        // A spline with the values and slopes of t³ is t³.
        let cube = with_floats("weights", "CUBICSPLINE", &[0.0, 1.0, 3.0, 27.0, 27.0, 0.0]);
        assert_eq!(weights(&cube), [1.0, 3.375, 27.0, 27.0]);
        assert_eq!(cube.animation(0).unwrap().duration, 3.0);
    }

    #[test]
    fn quantised_rotations_turn_evenly_and_the_short_way() {
        let output = json!({ "componentType": 5122, "normalized": true, "count": 2, "type": "VEC4" });
        let keys: [i16; 8] = [0, 0, 0, 32767, 0, -23170, 0, -23170];
        let document =
            document(json!({ "node": 0, "path": "rotation" }), "LINEAR", output, bytemuck::cast_slice(&keys));
        assert!(angle_between(play(&document, 1.5).rotation, about(Vec3::y(), 22.5f32.to_radians())) < 1e-4);
    }

    #[test]
    fn a_pointer_to_a_nodes_transform_is_a_channel() {
        let pointing = |pointer: &str| {
            let target =
                json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
            let output = json!({ "componentType": 5126, "count": 2, "type": "VEC3" });
            document(target, "LINEAR", output, bytemuck::cast_slice(&[0f32, 0.0, 0.0, 2.0, 4.0, 6.0]))
        };
        assert_eq!(play(&pointing("/nodes/0/translation"), 2.0).translation, Vec3::new(1.0, 2.0, 3.0));
        assert!(pointing("/materials/0/emissiveFactor").animation(0).unwrap().channels.is_empty());
    }

    #[test]
    fn odd_channels_are_passed_over_and_bad_numbers_refused() {
        let output = json!({ "componentType": 5126, "count": 2, "type": "VEC3" });
        for target in [json!({ "path": "pointer" }), json!({ "path": "scale" }), json!({ "node": 4, "path": "scale" })]
        {
            assert!(document(target, "LINEAR", output.clone(), &[0; 24]).animation(0).unwrap().channels.is_empty());
        }
        let one_key_short = with_floats("translation", "LINEAR", &[1.0, 2.0, 3.0]);
        assert_eq!(play(&one_key_short, 2.0).translation, Vec3::new(1.0, 2.0, 3.0));
        assert!(with_floats("weights", "LINEAR", &[0.0, f32::NAN]).animation(0).is_err());
    }
}
