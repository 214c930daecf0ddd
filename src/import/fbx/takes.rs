//! Takes, sampled on their frames, as glTF animations.

use std::collections::HashSet;

use ikbake_formats::fbx::EXTRAS_PROPERTY;
use serde_json::{Value, json};
use ufbx::{AnimCurve, AnimStack, Node, Scene};

use super::names::clip_names;
use super::nodes::{Nodes, Parts};
use super::shapes;
use crate::clip::{FRAME_RATES, Timing};
use crate::document::component::F32;
use crate::document::{Builder, plain};
use crate::{Error, Result, parallel};

/// The most values worked out for one file: one for each frame, layer and moving node or morph target.
const MOST_SAMPLES: usize = 30_000_000;
/// The rate of a file that states none that can be used.
const USUAL_RATE: f32 = 30.0;
/// Values that differ by less than this share are the same but for rounding.
const ROUNDING: f32 = 1e-6;

pub(super) struct Take {
    /// Its index among the scene's stacks.
    pub stack: usize,
    pub name: String,
    /// The time of its first frame in the file, in seconds.
    pub start: f64,
    timing: Timing,
    extras: Value,
}

fn curves(stack: &AnimStack) -> impl Iterator<Item = &AnimCurve> {
    let properties = stack.layers.iter().flat_map(|layer| layer.anim_props.iter());
    properties.flat_map(|property| keyed(&property.anim_value))
}

fn keyed(value: &ufbx::AnimValue) -> impl Iterator<Item = &AnimCurve> {
    value.curves.iter().flatten().map(|curve| &**curve).filter(|curve| !curve.keyframes.is_empty())
}

pub(crate) fn has_curves(stack: &AnimStack) -> bool {
    curves(stack).next().is_some()
}

/// The takes that have curves, in a file with this `stem`.
pub(super) fn list(scene: &Scene, stem: &str) -> Result<Vec<Take>> {
    let stacks: Vec<_> = scene.anim_stacks.iter().filter(|stack| has_curves(stack)).collect();
    let given: Vec<_> = stacks.iter().map(|stack| stack.element.name.as_ref()).collect();
    let objects = scene.nodes.iter().map(|node| node.element.name.as_ref()).collect();
    let mut takes = Vec::new();
    for (stack, name) in stacks.into_iter().zip(clip_names(&given, stem, &objects)) {
        let baked = ufbx::find_prop(&stack.element.props, EXTRAS_PROPERTY)
            .and_then(|property| serde_json::from_str::<Value>(&property.value_str).ok())
            .filter(Value::is_object);
        let name = if baked.is_some() { stack.element.name.to_string() } else { name };
        let mut extras = baked.unwrap_or_else(|| json!({}));
        let rate = extras["frameRate"].as_f64().unwrap_or(scene.settings.frames_per_second) as f32;
        let rate = if FRAME_RATES.contains(&rate) { rate } else { USUAL_RATE };
        extras["frameRate"] = rate.into();
        let (start, end) = span(stack);
        let timing = Timing::lasting(rate, end - start).map_err(|error| error.in_clip(&name))?;
        takes.push(Take { stack: stack.element.typed_id as usize, name, start, timing, extras });
    }
    Ok(takes)
}

/// Keys may run far past the span that a take states, so they set it only if it states none.
fn span(stack: &AnimStack) -> (f64, f64) {
    if stack.time_end > stack.time_begin {
        return (stack.time_begin, stack.time_end);
    }
    let spans = curves(stack).map(|curve| (curve.min_time, curve.max_time));
    spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}

/// The ids of the elements that have curves in a take, and of those whose curves change.
struct Keyed {
    all: HashSet<u32>,
    changing: HashSet<u32>,
}

impl Keyed {
    fn of(stack: &AnimStack) -> Self {
        let mut found = Self { all: HashSet::new(), changing: HashSet::new() };
        for layer in &stack.layers {
            for property in layer.anim_props.iter() {
                for curve in keyed(&property.anim_value) {
                    found.all.insert(property.element.element_id);
                    // A cubic curve bends between equal keys if they have slopes.
                    let (keys, first) = (&curve.keyframes, curve.keyframes[0].value);
                    if layer.weight_is_animated
                        || keys.iter().any(|key| key.value != first || key.left.dy != 0.0 || key.right.dy != 0.0)
                    {
                        found.changing.insert(property.element.element_id);
                    }
                }
            }
        }
        found
    }

    /// A scale helper has a say in the transforms of its siblings and of the helpers below it.
    fn moves(&self, node: &Node) -> bool {
        let beside_helper = node.parent.as_ref().is_some_and(|parent| parent.scale_helper.is_some());
        beside_helper || self.changing.contains(&node.element.element_id)
    }

    fn drives(&self, targets: &[shapes::MorphTarget]) -> bool {
        targets.iter().any(|target| self.all.contains(&target.channel.element.element_id))
    }
}

/// Adds an animation for each take. The nodes rest in `rest`, and those `with_meshes` may have morph targets.
pub(super) fn add(
    builder: &mut Builder,
    scene: &ufbx::SceneRoot,
    takes: &[Take],
    rest: &[Parts],
    with_meshes: &[usize],
) -> Result<()> {
    let nodes = Nodes::of(scene)?.all();
    let morphed =
        with_meshes.iter().filter_map(|&node| Some((node, shapes::morph_targets(nodes[node].mesh.as_ref()?))));
    let morphed: Vec<_> = morphed.filter(|(_, targets)| !targets.is_empty()).collect();

    let (mut keyed, mut samples) = (Vec::new(), 0usize);
    for take in takes {
        let stack = &scene.anim_stacks[take.stack];
        let own = Keyed::of(stack);
        let targets = morphed.iter().map(|(_, targets)| if own.drives(targets) { targets.len() } else { 0 });
        let moving = 1 + nodes.iter().filter(|node| own.moves(node)).count() + targets.sum::<usize>();
        let per_layer = moving.saturating_mul(take.timing.frames()).saturating_add(nodes.len());
        samples = samples.saturating_add(per_layer.saturating_mul(stack.layers.len()));
        if samples > MOST_SAMPLES {
            return Err(Error::new(format!(
                "moving joints times frames is over {MOST_SAMPLES} in its takes; export fewer or shorter ones"
            )));
        }
        keyed.push(own);
    }

    for (take, keyed) in takes.iter().zip(keyed) {
        let frames = take.timing.frames();
        let time = |frame: usize| take.start + take.timing.time(frame);
        let sampled = parallel::each(frames, nodes.len(), |index| {
            let (anim, node) = (&scene.anim_stacks[take.stack].anim, &scene.nodes[index + 1]);
            let count = if keyed.moves(node) { frames } else { 1 };
            Vec::from_iter((0..count).map(|frame| Parts::from(ufbx::evaluate_transform(anim, node, time(frame)))))
        });
        let mut animation = Animation::new(builder, take.timing);
        for (node, keys) in sampled.iter().enumerate() {
            animation.add_node(node, keys, &rest[node], keyed.all.contains(&nodes[node].element.element_id));
        }
        for (node, targets) in morphed.iter().filter(|(_, targets)| keyed.drives(targets)) {
            let anim = &scene.anim_stacks[take.stack].anim;
            let on_frame = |frame| {
                let time = time(frame);
                targets.iter().map(move |target| target.weight(ufbx::evaluate_blend_weight(anim, target.channel, time)))
            };
            animation.add(*node, "weights", "SCALAR", &Vec::from_iter((0..frames).flat_map(on_frame)), frames);
        }
        animation.finish(take).map_err(|error| error.in_clip(&take.name))?;
    }
    Ok(())
}

/// A glTF animation under construction.
struct Animation<'a> {
    builder: &'a mut Builder,
    timing: Timing,
    /// The accessors of the times of every frame, and of the first and last alone.
    times: [Option<usize>; 2],
    channels: Vec<Value>,
    samplers: Vec<Value>,
    is_finite: bool,
}

impl<'a> Animation<'a> {
    fn new(builder: &'a mut Builder, timing: Timing) -> Self {
        Self { builder, timing, times: [None; 2], channels: Vec::new(), samplers: Vec::new(), is_finite: true }
    }

    /// Keys whatever leaves its rest value, and the rotation of a node that `has_curves`.
    fn add_node(&mut self, node: usize, keys: &[Parts], rest: &Parts, has_curves: bool) {
        let mut rotations: Vec<_> = keys.iter().map(|key| key.rotation).collect();
        let mut previous = nalgebra::Vector4::from(rest.rotation);
        for key in &mut rotations {
            let own = nalgebra::Vector4::from(*key);
            previous = if own.dot(&previous) < 0.0 { -own } else { own };
            *key = previous.into();
        }
        let (translations, scales) = keys.iter().map(|key| (key.translation, key.scale)).unzip();
        self.add_unless_resting(node, "translation", translations, Some(rest.translation));
        self.add_unless_resting(node, "rotation", rotations, (!has_curves).then_some(rest.rotation));
        self.add_unless_resting(node, "scale", scales, Some(rest.scale));
    }

    fn add_unless_resting<const N: usize>(
        &mut self,
        node: usize,
        path: &str,
        mut keys: Vec<[f32; N]>,
        rest: Option<[f32; N]>,
    ) {
        let first = keys[0];
        let margin = ROUNDING * first.iter().fold(0.0, |most: f32, value| most.max(value.abs()));
        let is_first = |key: &[f32; N]| key.iter().zip(first).all(|(a, b)| (a - b).abs() <= margin);
        if keys.iter().all(is_first) {
            if rest.as_ref().is_some_and(is_first) {
                return;
            }
            keys = vec![first; self.timing.frames().min(2)];
        }
        self.add(node, path, if N == 4 { "VEC4" } else { "VEC3" }, keys.as_flattened(), keys.len());
    }

    /// Adds a channel of `count` keys: one on every frame, or on the first and last.
    fn add(&mut self, node: usize, path: &str, shape: &str, values: &[f32], count: usize) {
        let (timing, is_sparse) = (self.timing, count < self.timing.frames());
        let input = *self.times[usize::from(is_sparse)].get_or_insert_with(|| {
            let step = if is_sparse { timing.frames() - 1 } else { 1 };
            let times: Vec<_> = (0..count).map(|key| timing.time(key * step) as f32).collect();
            let mut record = plain("SCALAR", F32);
            (record["min"], record["max"]) = (json!([times[0]]), json!([times[count - 1]]));
            self.builder.accessor(&times, None, record)
        });
        self.is_finite &= values.iter().all(|value| value.is_finite());
        let output = match shape {
            "VEC4" => self.builder.accessor(values.as_chunks::<4>().0, None, plain(shape, F32)),
            "VEC3" => self.builder.accessor(values.as_chunks::<3>().0, None, plain(shape, F32)),
            _ => self.builder.accessor(values, None, plain(shape, F32)),
        };
        self.channels.push(json!({ "sampler": self.samplers.len(), "target": { "node": node, "path": path } }));
        self.samplers.push(json!({ "input": input, "output": output }));
    }

    /// A take that moves only lights or materials is left out.
    fn finish(self, take: &Take) -> Result<()> {
        if !self.is_finite {
            return Err(Error::new("it has a key that is not a number; export it again"));
        }
        if !self.channels.is_empty() {
            let mut record = json!({ "name": take.name, "extras": take.extras });
            (record["channels"], record["samplers"]) = (self.channels.into(), self.samplers.into());
            self.builder.json.push("animations", &record);
        }
        Ok(())
    }
}
