//! The animations of a glTF, VRM, VRM Animation or FBX file as a source of clips.
//!
//! They play on the file's own skeleton, in its own axes and units.

mod clean_rig;
mod gaze;
mod host;
mod reference;
mod timing;

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use simba::simd::{SimdBool, SimdPartialOrd, SimdValue};

pub(crate) use self::timing::timing_of;
use super::Character;
use super::contents::{ClipKind, Contents, Decode, Entry, ImportOptions, no_motion};
use crate::clip::{Clip, PointTrack, RotationTrack, ScalarTrack, ScaleCurve};
use crate::document::{MorphTarget, Node, Property, as_index, named_expressions};
use crate::math::{Frames, Placed, Quat, Transform, Vec3, Wide, angle_between, reflected, splat};
use crate::names::clip_names;
use crate::rig::{JointId, Rig};
use crate::solve::check_size;
use crate::{Error, Result};

/// Changes below this are rounding: radians, or a share of the rig's size.
const UNCHANGED: f32 = 2e-6;
/// The same for a scale, as a share of it. Exporters leave more noise there.
const UNSCALED: f32 = 1e-4;

struct Animations {
    /// The file that holds them.
    own: Character,
    /// What they play on: the same, or that in a reference's pose, or another file of the same character.
    character: Character,
    /// By node of `own`, the joint of `character`.
    joints: Vec<Option<JointId>>,
    /// The nodes whose translation along X is the weight of an expression.
    expressions: HashMap<usize, String>,
    /// The node whose rotation is the gaze.
    gaze: Option<usize>,
    /// The joints that rest elsewhere in `character`, as the clips find them.
    unposed: Vec<(JointId, Transform)>,
}

fn read(own: Character, options: &ImportOptions) -> Result<Contents> {
    let names = own.document().given_animation_names()?;
    if names.is_empty() {
        return Err(no_motion("it has no animations"));
    }
    let names = clip_names(names, own.skeleton().name());
    let entries = names.into_iter().map(|name| Entry { name, id: None, kind: ClipKind::Motion { rig: 0 } });
    let entries = entries.collect();

    let character = match &options.reference {
        Some(reference) => reference::posed_like(&own, reference)?,
        None => own.clone(),
    };
    let format = if own.is_fbx() { "FBX takes" } else { "glTF animations" };
    let rigs = vec![character.skeleton().clone().showing_own_axes()];
    let matches: Vec<_> = (0..own.links().len()).map(Some).collect();
    let decoder = Box::new(Animations::new(own, character, &matches));
    Ok(Contents { format, rigs, names_rigs: false, entries, warnings: Vec::new(), decoder })
}

impl Animations {
    /// `matches` has the joint of `character` for each of `own`'s.
    fn new(own: Character, character: Character, matches: &[Option<JointId>]) -> Self {
        let mut unposed = Vec::new();
        for (joint, &found) in own.skeleton().joints().iter().zip(matches) {
            let moved = found.filter(|&found| character.skeleton().joints()[found].rest != joint.rest);
            unposed.extend(moved.map(|found| (found, joint.rest)));
        }
        let block = own.document().json.extension("VRMC_vrm_animation").unwrap_or_default();
        let expressions = named_expressions(&block)
            .filter_map(|(name, record)| Some((as_index(&record["node"])?, name.clone())))
            .collect();
        let joints = own.joints_by_node().into_iter().map(|joint| matches[joint]).collect();
        Self { own, character, joints, expressions, gaze: gaze::node(&block), unposed }
    }
}

impl Decode for Animations {
    fn decode(&self, index: usize, name: &str, _: usize, rig: &Rig) -> Result<Clip> {
        let document = self.own.document();
        let animation = document.animation(index)?;
        if animation.compressed > 0 {
            return Err(Error::new("its keys are missing, or compressed in a way that ikbake does not read"));
        }
        let Extras { extras } = document.json.get("animations", index)?;
        let timing = timing_of(&animation, &extras)?;
        check_size(timing, animation.channels.len())?;
        let mut clip = Clip::new(name, timing);
        clip.looping = loops(name, &extras);
        // A step that an exporter put on a frame must not be missed by rounding.
        let time = |frame: usize| (timing.time(frame) * (1.0 + 2e-7) + 1e-6) as f32;
        let weights = |weight: &dyn Fn(f32) -> f32| {
            ScalarTrack::Frames(Frames::from_fn(timing.frames(), |frame| weight(time(frame))))
        };

        for &(joint, rest) in &self.unposed {
            clip.rotations.push((joint, RotationTrack::Constant(rest.rotation)));
            clip.translations.push((joint, PointTrack::Constant(rest.position())));
        }
        let unmoved = UNCHANGED * rig.leg_length();
        let (mut morph_targets, mut driven_targets) = (HashMap::new(), HashSet::new());
        for channel in &animation.channels {
            let Some(joint) = self.joints[channel.node] else { continue };
            let scale = self.character.links()[joint].parent_scale;
            match (channel.property, self.expressions.get(&channel.node)) {
                (Property::Translation, Some(name)) => {
                    clip.morphs.push((name.clone(), weights(&|time| channel.vector_at(time).x.clamp(0.0, 1.0))));
                }
                (Property::Translation, None) => {
                    let keys =
                        Frames::from_fn(timing.frames(), |frame| channel.vector_at(time(frame)).component_mul(&scale));
                    clip.translations.retain(|(other, _)| *other != joint);
                    let rest = rig.joints()[joint].rest.position();
                    if keys.iter().any(|key: Vec3| (key - rest).norm() > unmoved) {
                        clip.translations.push((joint, PointTrack::Frames(keys)));
                    }
                }
                (Property::Rotation, _) if self.gaze == Some(channel.node) => {
                    gaze::key(&mut clip, rig, |frame| channel.rotation_at(time(frame)));
                }
                (Property::Rotation, _) => {
                    let keys =
                        Frames::from_fn(timing.frames(), |frame| reflected(channel.rotation_at(time(frame)), scale));
                    let first: Quat = keys.get(0);
                    let is_first =
                        |&block: &Quat<Wide>| angle_between(splat(first), block).simd_lt(Wide::splat(UNCHANGED)).all();
                    let still = keys.blocks().iter().all(is_first);
                    clip.rotations.retain(|(other, _)| *other != joint);
                    clip.rotations.push((
                        joint,
                        if still { RotationTrack::Constant(first) } else { RotationTrack::Frames(keys) },
                    ));
                }
                (Property::Weights, _) => {
                    check_size(timing, clip.morphs.len() + channel.width())?;
                    let targets =
                        morph_targets.entry(channel.node).or_insert_with(|| document.morph_targets(channel.node));
                    let driven = targets.iter().skip(channel.first_target).take(channel.width());
                    for (index, target) in driven.cloned().enumerate() {
                        let track = weights(&|time| channel.weights_at(time).nth(index).unwrap_or(0.0));
                        add_morph(&mut clip, target, track);
                        driven_targets.insert((channel.node, channel.first_target + index));
                    }
                }
                // A file with no mesh is shown as a mannequin, which has other nodes.
                (Property::Scale, _) if self.character.has_mesh() => {
                    let node = self.character.links()[joint].node;
                    let rest = Node::from_record(&self.character.document().json.get("nodes", node)?).scale;
                    let is_scaled = |&time: &f32| !channel.vector_at(time).relative_eq(&rest, 0.0, UNSCALED);
                    if channel.times().iter().any(is_scaled) {
                        clip.morphs.extend((0..3).map(|axis| {
                            let track = weights(&|time| channel.vector_at(time)[axis] - rest[axis]);
                            (ScaleCurve { node, axis, rest: rest[axis] }.name(), track)
                        }));
                    }
                }
                (Property::Scale | Property::Other, _) => {}
            }
        }
        if !driven_targets.is_empty() {
            hold_namesakes(&mut clip, &self.own, &driven_targets)?;
        }
        Ok(clip)
    }

    fn seconds(&self, index: usize) -> Option<f64> {
        self.own.document().animation_seconds(index).map(f64::from)
    }

    fn character(&self) -> Option<&Character> {
        Some(&self.character)
    }

    fn on_host(&self, host: &Character) -> Option<Box<dyn Decode>> {
        let matches = host::matching_joints(&self.own, host)?;
        Some(Box::new(Self::new(self.own.clone(), host.clone(), &matches)))
    }
}

/// A track goes by its target's name, which carries over to other characters. If there is none, or another mesh
/// moves a target of that name differently, it goes by the target's address.
fn add_morph(clip: &mut Clip, target: MorphTarget, track: ScalarTrack) {
    match clip.morphs.iter().find(|(name, _)| *name == target.name) {
        Some((_, namesake)) if *namesake == track => {}
        None if !target.name.is_empty() => clip.morphs.push((target.name, track)),
        _ => clip.morphs.push((target.address, track)),
    }
}

/// A name drives every target that has it, so those that the animation leaves alone are held at rest by their addresses.
/// `driven` has the node and the index of each of the others.
fn hold_namesakes(clip: &mut Clip, file: &Character, driven: &HashSet<(usize, usize)>) -> Result<()> {
    let names: HashSet<_> = clip.morphs.iter().map(|(name, _)| name.clone()).collect();
    for link in file.links().iter().filter(|link| link.has_mesh) {
        for (index, target) in file.document().morph_targets(link.node).into_iter().enumerate() {
            if names.contains(&target.name) && !driven.contains(&(link.node, index)) {
                clip.morphs.push((target.address, ScalarTrack::Constant(target.rest)));
            }
        }
        check_size(clip.timing, clip.morphs.len())?;
    }
    Ok(())
}

#[derive(serde::Deserialize)]
struct Extras {
    #[serde(default)]
    extras: Value,
}

/// Whether ikbake marked an animation as a loop, or its name does, in the way that Godot reads.
fn loops(name: &str, extras: &Value) -> bool {
    let name = name.to_lowercase();
    let named = ["loop", "cycle"].into_iter().any(|word| name.starts_with(word) || name.ends_with(word));
    extras["loop"].as_bool().unwrap_or(named)
}
