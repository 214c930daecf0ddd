//! MikuMikuDance motions and poses, from poses of a model's own rig.

mod bones;
mod thin;

use ikbake_formats::mmd::vmd::{BoneKey, Curves, DisplayKey, IkSwitch, MorphKey, Vmd};
use ikbake_formats::mmd::vpd::{BonePose, MorphPose, Vpd};
use ikbake_formats::mmd::{FRAME_RATE, Name, NameTable, is_encodable};

use self::bones::Layout;
use self::thin::morph_frames;
use super::Tolerance;
use super::face::Face;
use crate::clip::Timing;
use crate::import::{ImportOptions, MmdModel, Source, to_mmd};
use crate::math::{Frames, Transform, Wide};
use crate::names::some_of;
use crate::profile::MorphMap;
use crate::rig::{JointId, STANDARD_LEG};
use crate::solve::{FRAMES_AT_ONCE, Poses, SolveOptions, Solver};
use crate::{Error, Result, Warning, parallel};

/// The most bone keys and morph keys that the 32-bit MMD holds for a model.
const MOST_KEYS: [usize; 2] = [300_000, 20_000];
/// The error allowed in a morph's weight.
const WEIGHT_TOLERANCE: f32 = 0.005;
/// How far a model's own IK may move a knee or an ankle from its pose and stay on, in metres.
const LEG_ERROR: f32 = 0.004;
/// How often the tolerance is doubled at most, to get under those limits.
const MOST_DOUBLINGS: i32 = 10;
/// Follows the end of a VMD's signature, where readers take no notice of it.
const VMD_MARK: (usize, &[u8]) = (26, b"ikbk");
/// Ends a VPD.
const VPD_MARK: &[u8] = b"// ikbake\r\n";

/// Whether ikbake wrote a VMD or a VPD.
pub(crate) fn is_own_mmd(file: &[u8]) -> bool {
    file.get(VMD_MARK.0..).is_some_and(|rest| rest.starts_with(VMD_MARK.1)) || file.ends_with(VPD_MARK)
}

/// Poses of an MMD model's own rig, to be written as a motion or as one pose.
pub(crate) struct MmdMotion<'a> {
    model: &'a MmdModel,
    layout: Layout<'a>,
    /// The frames that are written, and where the joints are on those.
    timing: Timing,
    worlds: Vec<Vec<Transform>>,
    /// The model's morphs that move, with their weights on those frames.
    morphs: Vec<(String, Vec<f32>)>,
    warnings: Vec<Warning>,
}

impl<'a> MmdMotion<'a> {
    /// The tolerance that suits a VMD, whose keys are meant to be edited.
    pub const USUAL_TOLERANCE: Tolerance = Tolerance(0.002);

    /// For a clip with this `own` timing and these `morphs`, or for its first frame if it `is_pose`. It has no poses yet.
    pub fn new(
        model: &'a MmdModel,
        own: Timing,
        morphs: &[(String, Frames<Wide>)],
        map: &MorphMap,
        is_pose: bool,
    ) -> Result<Self> {
        let steps = if is_pose { 0 } else { (own.duration() * f64::from(FRAME_RATE)).round() as usize };
        let (timing, worlds) = (Timing::new(FRAME_RATE, steps + 1)?, vec![Vec::new(); model.rig().joints().len()]);
        let mut warnings = Vec::new();
        let morphs = weights_on(model, morphs, map, [own, timing], !is_pose, &mut warnings);
        Ok(Self { model, layout: Layout::new(model), timing, worlds, morphs, warnings })
    }

    /// Adds the `poses` of the clip from the time `start` on. If they are its `last`, they hold until the motion ends.
    pub fn add(&mut self, poses: &Poses, start: f64, is_last: bool) {
        for (joint, track) in self.worlds.iter_mut().enumerate().filter(|(joint, _)| self.layout.reads(*joint)) {
            let times = (track.len()..self.timing.frames()).map(|frame| (self.timing.time(frame) - start).max(0.0));
            let times = times.take_while(|&time| is_last || time <= poses.timing().duration());
            track.extend(times.map(|time| poses.world_at(joint, time)));
        }
    }

    /// A VMD at 30 frames a second, with as few keys as keep each joint near the tolerance.
    pub fn to_vmd(&self, tolerance: Tolerance) -> Result<(Vec<u8>, Vec<Warning>)> {
        let (rig, layout, timing, mut warnings) = (self.model.rig(), &self.layout, self.timing, Vec::new());
        let mut tracks = layout.tracks(&self.worlds, timing.frames(), tolerance.0 * rig.leg_length() / STANDARD_LEG);
        if self.model.is_standard() {
            layout.hinge_knees(&mut tracks);
        }
        let bones = within_limit(MOST_KEYS[0], "bone", &mut warnings, |slack| {
            let keys = parallel::each(timing.frames(), tracks.len(), |index| {
                let ((joint, track), name) = (&tracks[index], Name::new(&rig.joints()[tracks[index].0].name));
                let mut keys = track.keys(slack);
                // One bone marks the length. The others need no key at the end of a last hold.
                let is_held = |keys: &[(usize, _)]| {
                    matches!(keys, [.., (from, _), (to, _)]
                    if track.shifts[*from] == track.shifts[*to] && track.turns[*from] == track.turns[*to])
                };
                if *joint != tracks[0].0 && is_held(&keys) {
                    keys.pop();
                }
                Vec::from_iter(keys.into_iter().map(|(frame, curves)| {
                    let (translation, rotation) = to_mmd(track.shifts[frame], track.turns[frame]);
                    BoneKey { name, frame: frame as u32, translation, rotation, curves: Curves::new(curves) }
                }))
            });
            keys.concat()
        })?;
        if !bones.iter().all(|key| key.translation.iter().chain(&key.rotation).all(|value| value.is_finite())) {
            return Err(Error::new(
                "its poses are not numbers; look for a zero scale or an absurd value in the inputs",
            ));
        }

        warnings.extend_from_slice(&self.warnings);
        let morphs = within_limit(MOST_KEYS[1], "morph", &mut warnings, |slack| {
            let keys = self.morphs.iter().flat_map(|(name, weights)| {
                let key =
                    |frame: usize| MorphKey { name: Name::new(name), frame: frame as u32, weight: weights[frame] };
                morph_frames(weights, WEIGHT_TOLERANCE * slack).into_iter().map(key)
            });
            keys.collect()
        })?;
        let mut motion = Vmd { model: Name::new(self.model.title()), bones, morphs, ..Vmd::default() };
        let mut file = self.with_switches(&mut motion, layout.goals_to_switch_off(false))?;
        // MMD's IK gives a knee only a forward bend about X, which cannot straighten a leg that is built crooked.
        if !self.model.is_standard() {
            let error = self.worst_leg_error(file.clone())?;
            if error > LEG_ERROR.max(2.0 * tolerance.0) {
                file = self.with_switches(&mut motion, layout.goals_to_switch_off(true))?;
                warnings.push(Error::new(format!(
                    "the model's leg IK would move a knee by {:.0} mm, so the motion switches it off; \
                     the foot goals are there to switch it on for another model",
                    error * 1e3
                )));
            }
        }
        Ok((file, warnings))
    }

    /// The file of a motion in which the chains of these goals are off.
    fn with_switches(&self, motion: &mut Vmd, off: impl Iterator<Item = JointId>) -> Result<Vec<u8>> {
        let switch =
            |goal: JointId| IkSwitch { name: Name::new(&self.model.rig().joints()[goal].name), enabled: false };
        let ik: Vec<_> = off.map(switch).collect();
        motion.displays = Vec::from_iter((!ik.is_empty()).then_some(DisplayKey { frame: 0, visible: true, ik }));
        let mut file = motion.to_bytes()?;
        file[VMD_MARK.0..][..VMD_MARK.1.len()].copy_from_slice(VMD_MARK.1);
        Ok(file)
    }

    /// The farthest that a VMD puts a knee or an ankle of the model from where it should be.
    fn worst_leg_error(&self, file: Vec<u8>) -> Result<f32> {
        let options = ImportOptions { model: Some(self.model.clone()), ..ImportOptions::default() };
        let source = Source::from_bytes(file, "", &options)?;
        let (clip, rig) = source.clip(0)?;
        let (solver, frames) = (Solver::new(rig, &clip, SolveOptions::default())?, clip.timing.frames());
        (0..frames).step_by(FRAMES_AT_ONCE).try_fold(0.0, |worst: f32, first| {
            let played = solver.poses_in(clip.timing, first..frames.min(first + FRAMES_AT_ONCE))?;
            Ok(worst.max(self.layout.worst_leg_error(&played, &self.worlds, first)))
        })
    }

    /// A VPD of the first frame.
    pub fn to_vpd(&self) -> Result<(Vec<u8>, Vec<Warning>)> {
        let rig = self.model.rig();
        let bones = self.layout.tracks(&self.worlds, 1, 0.0).into_iter().map(|(joint, track)| {
            let (translation, rotation) = to_mmd(track.shifts[0], track.turns[0]);
            BonePose { name: rig.joints()[joint].name.clone(), translation, rotation }
        });
        let bones: Vec<_> = bones.collect();
        let morphs = self.morphs.iter().filter(|(_, weights)| weights[0] != 0.0);
        let morphs = morphs.map(|(name, weights)| MorphPose { name: name.clone(), weight: weights[0] }).collect();
        let pose = Vpd { model: format!("{}.osm", self.model.title()), declared_bones: bones.len(), bones, morphs };
        Ok(([&pose.to_bytes()?, VPD_MARK].concat(), self.warnings.clone()))
    }
}

/// The weights of those of a `model`'s morphs that a clip's `morphs` move, resampled from its `own` frames. Those that a
/// file whose names `are_cut` cannot tell from an earlier one are left out.
fn weights_on(
    model: &MmdModel,
    morphs: &[(String, Frames<Wide>)],
    map: &MorphMap,
    [own, timing]: [Timing; 2],
    are_cut: bool,
    warnings: &mut Vec<Warning>,
) -> Vec<(String, Vec<f32>)> {
    let names = if model.is_standard() { Face::mmd_names() } else { model.morph_names() };
    let [mut moved, lost] = Face::named(&names).with_overrides(map).weights_by_name(&names, morphs);
    // With no model given, any name may be one that the user's has.
    if model.is_standard() {
        moved.extend(lost);
    } else if !lost.is_empty() {
        let lost = some_of(lost.iter().map(|(name, _)| *name));
        warnings.push(Error::new(format!("the model has no morphs for {lost}")));
    }
    let table = NameTable::new(names.iter().map(String::as_str).chain(moved.iter().map(|(name, _)| *name)));
    let is_found = |name: &str| !are_cut || table.find(&Name::<15>::new(name)) == table.find_text(name);
    let unnamed: Vec<_> = moved.extract_if(.., |(name, _)| !is_encodable(name) || !is_found(name)).collect();
    if !unnamed.is_empty() {
        let names = some_of(unnamed.iter().map(|(name, _)| *name));
        warnings.push(Error::new(format!(
            "morphs are left out whose names are not Shift-JIS, or are another's in their first 15 bytes: {names}"
        )));
    }
    let resampled = |weights: &[f32], frame: usize| {
        let (before, share) = own.locate(timing.time(frame));
        weights[before] + (weights.get(before + 1).unwrap_or(&weights[before]) - weights[before]) * share
    };
    let on_frames = |weights: &[f32]| (0..timing.frames()).map(|frame| resampled(weights, frame)).collect();
    moved.iter().map(|(name, weights)| ((*name).to_owned(), on_frames(weights))).collect()
}

/// The keys that `thin` gives with the least slack that leaves at `most` so many.
fn within_limit<K>(
    most: usize,
    kind: &str,
    warnings: &mut Vec<Warning>,
    thin: impl Fn(f32) -> Vec<K>,
) -> Result<Vec<K>> {
    for slack in (0..=MOST_DOUBLINGS).map(|doublings| 2f32.powi(doublings)) {
        let keys = thin(slack);
        if keys.len() <= most {
            let message = format!("MMD holds {most} {kind} keys, so they are thinned at {slack} times the tolerance");
            warnings.extend((slack > 1.0).then(|| Error::new(message)));
            return Ok(keys);
        }
    }
    Err(Error::new(format!("it needs more than the {most} {kind} keys that MMD holds; shorten the clip")))
}
