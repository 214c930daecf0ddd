//! Turning solved poses into the keys of a glTF animation.

use serde::Serialize;

use super::animation::Animation;
use super::origin::Origin;
use super::puppet::{Binding, Puppet};
use super::track::{Allowance, Track};
use crate::clip::{Clip, Event};
use crate::solve::{Contact, Poses};
use crate::{Error, Result, parallel};

/// The angle allowed with each metre of distance allowed: 0.03° with 0.1 mm.
const RADIANS_PER_METRE: f32 = 300.0f32.to_radians();
/// How far dropped keys may move a planted foot, in metres. More would show as creep.
const PLANTED_TOLERANCE: f32 = 1e-5;
/// The share of the distance allowed that goes to translations. Rotations get the rest.
const TRANSLATION_SHARE: f32 = 0.25;

/// The tolerance that packed rotations need all 16 bits for. Each doubling of it saves one.
const FINEST_PACKED: f32 = 2e-4;

/// The error allowed in a morph's weight with each metre of distance allowed: 0.002 with 0.1 mm.
const WEIGHT_PER_METRE: f32 = 20.0;

/// How far dropping keys may move any joint, in metres on a figure with a 0.85 m leg.
///
/// The angle allowed grows with it: 0.03° at the default of 0.1 mm.
///
/// A job file gives it in millimetres.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Tolerance(pub f32);

impl Tolerance {
    /// A tolerance of so many millimetres.
    pub fn millimetres(millimetres: f64) -> Self {
        Self((millimetres / 1e3) as f32)
    }
}

impl<'de> serde::Deserialize<'de> for Tolerance {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        f64::deserialize(from).map(Self::millimetres)
    }
}

impl Default for Tolerance {
    fn default() -> Self {
        Self(1e-4)
    }
}

#[derive(Serialize)]
struct Extras<'a> {
    #[serde(rename = "loop")]
    looping: bool,
    #[serde(rename = "frameRate")]
    frame_rate: f32,
    #[serde(rename = "groundSpeed", skip_serializing_if = "Option::is_none")]
    ground_speed: Option<f32>,
    events: &'a [Event],
    ikbake: &'a Origin,
}

impl Puppet {
    /// Keys the poses of `clip`, which came from `source`: a file's name, or an [`Origin`].
    ///
    /// Joints are kept from creeping on the frames of their `contacts`, whatever the tolerance.
    pub fn animate(
        &self,
        clip: &Clip,
        poses: &Poses,
        contacts: &[Contact],
        source: impl Into<Origin>,
        tolerance: Tolerance,
    ) -> Result<Animation> {
        let origin = Origin { clip: clip.name.clone(), ..source.into() };
        let extras = Extras {
            looping: clip.looping,
            frame_rate: poses.timing().rate(),
            ground_speed: clip.ground_speed,
            events: &clip.events,
            ikbake: &origin,
        };
        let extras = serde_json::value::to_raw_value(&extras).map_err(|cause| Error::new(cause.to_string()))?;
        let times: Vec<_> = (0..poses.timing().frames()).map(|frame| poses.timing().time(frame) as f32).collect();
        let (joints, morphs) = parallel::both(
            times.len(),
            || self.joint_tracks(poses, &times, contacts, tolerance),
            || self.morph_tracks(poses, &times, tolerance),
        );
        let tracks = joints.and_then(|joints| Ok(joints.into_iter().chain(morphs?).collect()));
        let animation = Animation::new(origin, extras, &times, tracks.map_err(|error| error.in_clip(&clip.name))?);
        let spare_bits = (tolerance.0 / FINEST_PACKED).max(1.0).log2().min(4.0) as u32;
        Ok(Animation { rotation_bits: 16 - spare_bits, ..animation })
    }

    fn joint_tracks(
        &self,
        poses: &Poses,
        times: &[f32],
        contacts: &[Contact],
        tolerance: Tolerance,
    ) -> Result<Vec<Track>> {
        if let Some(nodes) = &self.nodes {
            let (puppet, poses, contacts) = nodes.localize(poses, contacts);
            return puppet.joint_tracks(&poses, times, &contacts, tolerance);
        }
        let turns =
            |binding: &Binding| binding.always_keyed || binding.indirect || poses.driven()[binding.joint].rotation;
        let moves = |binding: &Binding| binding.indirect || poses.driven()[binding.joint].translation;
        let (turns_in_line, moves_in_line) = (self.most_in_line(turns), self.most_in_line(moves));
        let planted = self.planted_frames(contacts, times.len());
        let allowance = |index: usize, per_metre: f32| Allowance {
            free: tolerance.0 * per_metre,
            planted: tolerance.0.min(PLANTED_TOLERANCE) * per_metre,
            planted_frames: &planted[index],
        };
        let translation = |index: usize| {
            let allowed = allowance(index, self.size * TRANSLATION_SHARE / moves_in_line[index]);
            Track::translation(&self.bindings[index], poses, times, allowed)
        };
        let rotation = |index: usize| {
            let per_metre = RADIANS_PER_METRE.min(self.size * (1.0 - TRANSLATION_SHARE) / self.bindings[index].reach);
            Track::rotation(
                &self.bindings[index],
                poses,
                times,
                allowance(index, per_metre / turns_in_line[index].max(1.0)),
            )
        };
        let by_binding = parallel::each(times.len(), self.bindings.len(), |index| {
            let binding = &self.bindings[index];
            let moved = if moves(binding) { translation(index)? } else { None };
            Result::Ok([moved, turns(binding).then(|| rotation(index)).transpose()?])
        });
        let mut tracks = Vec::with_capacity(by_binding.len() + 1);
        for own in by_binding {
            tracks.extend(own?.into_iter().flatten());
        }
        // An animation needs a channel, even if nothing moves.
        if let Some(last) = self.bindings.len().checked_sub(1).filter(|_| tracks.is_empty()) {
            tracks.push(rotation(last)?);
        }
        // Players take a clip's length from its last key, so the first channel always spans it.
        tracks.first_mut().into_iter().for_each(|first| first.hold_until_end(times.len()));
        Ok(tracks)
    }

    fn morph_tracks(&self, poses: &Poses, times: &[f32], tolerance: Tolerance) -> Result<Vec<Track>> {
        let mut tracks = Track::scales(poses.morphs(), times, tolerance.0)?;
        tracks.retain(|track| self.bindings.iter().any(|binding| binding.node == track.node));
        for weights in self.face.weights(poses.morphs()) {
            tracks.push(Track::weights(&weights, times, tolerance.0 * WEIGHT_PER_METRE)?);
        }
        Ok(tracks)
    }

    /// For each binding, the most tracks on any line from a root through it to a leaf. Their errors add up.
    fn most_in_line(&self, has_track: impl Fn(&Binding) -> bool) -> Vec<f32> {
        let mut most = Vec::<f32>::with_capacity(self.bindings.len());
        for binding in &self.bindings {
            most.push(binding.above.map_or(0.0, |above| most[above]) + f32::from(has_track(binding)));
        }
        for (index, binding) in self.bindings.iter().enumerate().rev() {
            if let Some(above) = binding.above {
                most[above] = most[above].max(most[index]);
            }
        }
        most
    }

    /// For each binding, the frames on which it carries a planted joint. Empty if it never does.
    fn planted_frames(&self, contacts: &[Contact], frames: usize) -> Vec<Vec<bool>> {
        let mut planted = vec![Vec::new(); self.bindings.len()];
        for contact in contacts {
            for index in std::iter::successors(self.binding_for(contact.joint), |&index| self.bindings[index].above) {
                planted[index].resize(frames, false);
                planted[index].get_mut(contact.frames.clone()).unwrap_or_default().fill(true);
            }
        }
        planted
    }
}
