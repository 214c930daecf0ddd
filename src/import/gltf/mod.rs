//! The animations of a glTF, VRM or VRM Animation file as a source of clips.
//!
//! They play on the file's own skeleton, in its own axes and units.

mod reference;
mod timing;

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;
use simba::simd::{SimdBool, SimdPartialOrd, SimdValue};

use super::Character;
use super::source::{ClipKind, Contents, Decode, Entry, ImportOptions};
use crate::clip::{Clip, PointTrack, RotationTrack, ScalarTrack, Timing};
use crate::document::{MorphTarget, Property, as_index, named_expressions};
use crate::math::{Frames, Placed, Quat, Transform, Vec3, Wide, angle_between, reflected, splat};
use crate::names::clip_names;
use crate::rig::{JointId, Rig};
use crate::solve::check_size;
use crate::{Error, Result};

/// Changes below this are rounding: radians, or a share of the rig's size.
const UNCHANGED: f32 = 2e-6;

struct Animations {
    character: Character,
    /// By node.
    joints: Vec<JointId>,
    /// The nodes whose translation along X is the weight of an expression.
    expressions: HashMap<usize, String>,
    /// The joints that a reference file has moved, as the clips find them.
    unposed: Vec<(JointId, Transform)>,
}

pub(super) fn read(bytes: Vec<u8>, path: &Path, options: &ImportOptions) -> Result<Contents> {
    let own = Character::from_bytes(bytes, path, options.access)?;
    let names = own.document().given_animation_names()?;
    if names.is_empty() {
        return Err(Error::unrelated("it has no animations; a character goes after --onto"));
    }
    let names = clip_names(names, own.skeleton().name());
    let entries = names.into_iter().map(|name| Entry { name, id: None, kind: ClipKind::Motion { rig: 0 } });
    let entries = entries.collect();

    let character = match &options.reference {
        Some(reference) => reference::posed_like(&own, reference)?,
        None => own.clone(),
    };
    let rests = own.skeleton().joints().iter().zip(character.skeleton().joints()).enumerate();
    let unposed =
        rests.filter(|(_, (own, posed))| own.rest != posed.rest).map(|(id, (own, _))| (id, own.rest)).collect();
    let block = character.document().json.extension("VRMC_vrm_animation").unwrap_or_default();
    let expressions = named_expressions(&block)
        .filter_map(|(name, record)| Some((as_index(&record["node"])?, name.clone())))
        .collect();

    let (rigs, joints) = (vec![character.skeleton().clone().showing_own_axes()], character.joints_by_node());
    let decoder = Box::new(Animations { character, joints, expressions, unposed });
    Ok(Contents { format: "glTF animations", rigs, names_rigs: false, entries, warnings: Vec::new(), decoder })
}

impl Decode for Animations {
    fn decode(&self, index: usize, name: &str, _: usize, rig: &Rig) -> Result<Clip> {
        let document = self.character.document();
        let animation = document.animation(index)?;
        if animation.compressed > 0 {
            return Err(Error::new("its keys are missing, or compressed in a way that ikbake does not read"));
        }
        let timing = Timing::lasting(timing::frame_rate(&animation), animation.duration.into())?;
        check_size(timing, rig.joints().len() + animation.channels.len())?;
        let mut clip = Clip::new(name, timing);
        clip.looping = loops(name, document.json.get("animations", index)?);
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
        let mut morph_targets = HashMap::new();
        for channel in &animation.channels {
            let joint = self.joints[channel.node];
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
                    }
                }
                (Property::Scale | Property::Other, _) => {}
            }
        }
        Ok(clip)
    }

    fn seconds(&self, index: usize) -> Option<f64> {
        self.character.document().animation_seconds(index).map(f64::from)
    }

    fn character(&self) -> Option<&Character> {
        Some(&self.character)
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

#[derive(serde::Deserialize)]
struct Extras {
    #[serde(default)]
    extras: Value,
}

/// Whether ikbake marked an animation as a loop, or its name does, in the way that Godot reads.
fn loops(name: &str, record: Extras) -> bool {
    let name = name.to_lowercase();
    let named = ["loop", "cycle"].into_iter().any(|word| name.starts_with(word) || name.ends_with(word));
    record.extras["loop"].as_bool().unwrap_or(named)
}
