//! The keys of a VMD or VPD, matched by name to a model's bones and morphs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ikbake_formats::mmd::vmd::{BoneKey, CameraKey, Curves, Vmd};
use ikbake_formats::mmd::vpd::Vpd;
use ikbake_formats::mmd::{FRAME_RATE, Name};

use super::arms::{ArmGoal, side_of};
use super::model::Model;
use super::{camera, usable};
use crate::names::some_of;
use crate::{Error, Result, Warning, parallel};

/// The last frame that a key may be on: an hour in.
const LAST_FRAME: u32 = 3600 * FRAME_RATE as u32;

#[derive(Default)]
pub(super) struct MotionKeys {
    pub last_frame: u32,
    /// By bone of the model, in order of frame and never empty.
    pub bones: BTreeMap<usize, Vec<BoneKey>>,
    /// Frames and weights, under the model's name for the morph if it has one.
    pub morphs: BTreeMap<String, Vec<(f32, f32)>>,
    /// By goal bone, whether its IK is on from each frame. Of two on one frame, the later holds.
    pub switches: HashMap<usize, Vec<(f32, f32)>>,
    /// By the name of each bone whose physics it turns off, frames and the share of its keyed pose.
    pub physics_switches: Vec<(String, Vec<(f32, f32)>)>,
    /// The goals of arms that it moves and the model lacks, at most one a side.
    pub arm_goals: Vec<ArmGoal>,
    /// In order of frame.
    pub cameras: Vec<CameraKey>,
    /// The bones that it moves and the model lacks.
    unmatched: Vec<String>,
    unusable_keys: usize,
    /// The bones that a pose promises and does not have.
    missing_bones: usize,
}

impl MotionKeys {
    pub fn from_vmd(file: &[u8], model: &Model, with_camera: bool) -> Result<Self> {
        let vmd = Vmd::read(file)?;
        let mut cameras =
            if with_camera { Vec::from_iter(vmd.camera_track().into_iter().copied()) } else { Vec::new() };
        let unusable_keys = cameras.extract_if(.., |key| !camera::is_usable(key)).count();
        if vmd.bones.is_empty() && vmd.morphs.is_empty() && cameras.is_empty() {
            return Err(match (vmd.cameras.len(), vmd.lights.len() + vmd.shadows.len()) {
                (0, 0) => Error::unrelated("this VMD has no bone or morph keys"),
                (0, _) => {
                    Error::unrelated("this VMD only sets the lighting, and moves no bones; pass the dance's own VMD")
                }
                (keys, _) => Error::unrelated(format!(
                    "this is a camera motion ({keys} keys), and moves no bones; merge it with the dance's own VMD"
                ))
                .see(&["merge"]),
            });
        }
        let last_frame = vmd.last_frame().max(cameras.last().map(|key| key.frame)).unwrap_or(0);
        if last_frame > LAST_FRAME {
            return Err(Error::new(format!(
                "it has a key on frame {last_frame}, and the limit is {LAST_FRAME} (an hour); delete stray keys or split it"
            )));
        }
        let (mut motion, records) = (Self { last_frame, cameras, unusable_keys, ..Self::default() }, &model.records);
        let (tracks, frames) = (vmd.bone_tracks(), last_frame as usize);
        for keys in parallel::each(frames, tracks.len(), |track| Vec::from_iter(tracks[track].iter().copied().copied()))
        {
            let (name, bone) = (keys[0].name.to_string(), records.bone_names.find(&keys[0].name));
            if keys.iter().any(|key| key.curves.physics_off()) {
                let own = bone.map_or(&name, |bone| &records.pmx.bones[bone].names.local);
                motion.physics_switches.push((own.clone(), keyed_shares(&keys)));
            }
            motion.add_bone(name, bone, keys);
        }
        for track in vmd.morph_tracks() {
            let keys = track.iter().map(|key| (key.frame as f32, key.weight)).collect();
            motion.add_morph(model, track[0].name.to_string(), records.morph_names.find(&track[0].name), keys);
        }
        let displays = vmd.display_track();
        for (place, key) in displays.iter().enumerate() {
            let switch_off = |switches: &mut Vec<_>| {
                switches.extend(switches.is_empty().then_some((0.0, 1.0)));
                switches.push((key.frame as f32, 0.0));
                // A chain that the next key does not turn off is on again.
                switches.extend(displays.get(place + 1).map(|next| (next.frame as f32, 1.0)));
            };
            let off = || key.ik.iter().filter(|ik| !ik.enabled).map(|ik| &ik.name);
            for goal in off().filter_map(|name| records.bone_names.find(name)).collect::<BTreeSet<_>>() {
                switch_off(motion.switches.entry(goal).or_default());
            }
            for goal in &mut motion.arm_goals {
                if off().any(|name| side_of(&name.to_string()) == Some(goal.side)) {
                    switch_off(&mut goal.switches);
                }
            }
        }
        Ok(motion)
    }

    pub fn from_vpd(file: &[u8], model: &Model) -> Result<Self> {
        let (vpd, records) = (Vpd::read(file)?, &model.records);
        let mut motion = Self { missing_bones: vpd.declared_bones.saturating_sub(vpd.bones.len()), ..Self::default() };
        for pose in vpd.bones {
            let (bone, translation, rotation) =
                (records.bone_names.find_text(&pose.name), pose.translation, pose.rotation);
            let key = BoneKey { name: Name::default(), frame: 0, translation, rotation, curves: Curves::default() };
            motion.add_bone(pose.name, bone, vec![key]);
        }
        for pose in vpd.morphs {
            let morph = records.morph_names.find_text(&pose.name);
            motion.add_morph(model, pose.name, morph, vec![(0.0, pose.weight)]);
        }
        Ok(motion)
    }

    fn add_bone(&mut self, name: String, bone: Option<usize>, mut keys: Vec<BoneKey>) {
        self.unusable_keys += keys.extract_if(.., |key| !usable(key.translation.iter().chain(&key.rotation))).count();
        // Editors key every bone of the model that a motion was made on, moved or not.
        let moves = keys.iter().any(|key| key.translation != [0.0; 3] || key.rotation[..3] != [0.0; 3]);
        match bone {
            Some(bone) if moves => drop(self.bones.insert(bone, keys)),
            None if moves => match side_of(&name).filter(|_| keys.iter().any(|key| key.translation != [0.0; 3])) {
                Some(side) if self.arm_goals.iter().all(|goal| goal.side != side) => {
                    self.arm_goals.push(ArmGoal { side, keys, switches: Vec::new() });
                }
                _ => self.unmatched.push(name),
            },
            _ => {}
        }
    }

    fn add_morph(&mut self, model: &Model, name: String, morph: Option<usize>, mut keys: Vec<(f32, f32)>) {
        self.unusable_keys += keys.extract_if(.., |key| !usable([&key.1])).count();
        if keys.iter().any(|key| key.1 != 0.0) {
            self.morphs.insert(morph.map_or(name, |morph| model.records.pmx.morphs[morph].names.local.clone()), keys);
        }
    }

    /// A motion keys the sleeves, hair and skirt of the model that it was made on, and plays well without them.
    /// So only the `standard` bones of a body are missed, unless nothing else is moved.
    pub fn warnings(&self, standard: &Model, on_standard_rig: bool) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let is_of_body = |name: &str| !name.ends_with('先') && standard.records.bone_names.find_text(name).is_some();
        let unmatched = self.unmatched.iter().map(String::as_str);
        let missed: Vec<_> = unmatched.filter(|name| self.bones.is_empty() || is_of_body(name)).collect();
        if !missed.is_empty() {
            let names = some_of(missed);
            warnings.push(if on_standard_rig {
                Error::new(format!("it moves bones that the standard rig lacks ({names}); give its own model"))
                    .see(&["model"])
            } else {
                Error::new(format!("it moves bones that the model lacks ({names})"))
            });
        }
        if !self.arm_goals.is_empty() {
            let why = "so the arms reach for them from a parent that is guessed; its own model would play it exactly";
            warnings.push(Error::new(format!("it moves arm IK goals that the model lacks, {why}")));
        }
        if self.cameras.iter().any(|key| key.lens.is_some_and(|lens| lens.projection != 0)) {
            warnings.push(Error::new("its camera is orthographic at times, and is written in perspective throughout"));
        }
        if self.unusable_keys > 0 {
            warnings.push(Error::new(format!("keys that hold no usable numbers are left out: {}", self.unusable_keys)));
        }
        if self.missing_bones > 0 {
            warnings.push(Error::new(format!(
                "it may be cut short: its header promises {} more bones",
                self.missing_bones
            )));
        }
        warnings
    }
}

/// A bone blends from its simulated pose toward a key that turns its physics off, and is let go at once by the next
/// that does not.
fn keyed_shares(keys: &[BoneKey]) -> Vec<(f32, f32)> {
    let mut shares = vec![(0.0, 0.0)];
    for key in keys {
        let frame = key.frame as f32;
        if shares.last().is_some_and(|&(_, share)| share == 1.0) {
            shares.push((frame, 1.0));
        }
        shares.push((frame, f32::from(key.curves.physics_off())));
    }
    shares
}
