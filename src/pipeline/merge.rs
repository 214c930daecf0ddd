//! Laying several clips into one: a body, a face and a camera.

use std::sync::Arc;

use super::clip::SourceClip;
use crate::clip::{Clip, Moment, ScalarTrack, Timing};
use crate::math::Frames;
use crate::solve::check_size;
use crate::{Error, Result};

impl SourceClip {
    /// One clip that plays all of these at once, for as long as the longest.
    ///
    /// The one that moves the most joints gives the name, the rig, the frame rate and the options. The others add their
    /// morphs, their cameras and, if they are for the same rig, their joints. Of two that key one thing, the later wins.
    pub fn merge(clips: &[Self]) -> Result<Self> {
        let decoded = clips.iter().map(Self::decode).collect::<Result<Vec<_>>>()?;
        let joints_moved =
            |index: &usize| decoded[*index].clip.rotations.len() + decoded[*index].clip.translations.len();
        let base =
            (0..clips.len()).rev().max_by_key(joints_moved).ok_or_else(|| Error::new("there is nothing to merge"))?;
        let (own, rig) = (&decoded[base].clip, decoded[base].rig);
        let longest = decoded.iter().map(|part| part.clip.timing.duration()).fold(0.0, f64::max);
        let timing =
            if longest > own.timing.duration() { Timing::lasting(own.timing.rate(), longest)? } else { own.timing };
        let mut merged = Clip { timing, looping: own.looping && timing == own.timing, ..Clip::clone(own) };

        for (source, part) in clips.iter().zip(&decoded) {
            let (clip, is_alike) = (&part.clip, part.clip.timing.rate() == timing.rate());
            if is_alike && part.rig.joints() == rig.joints() {
                lay(&mut merged.rotations, clip.rotations.clone());
                lay(&mut merged.translations, clip.translations.clone());
            } else if !clip.moves_no_joint() {
                let message = format!(
                    "it moves another skeleton than `{}`, or at another frame rate, so the two cannot be merged",
                    own.name
                );
                return Err(Error::new(message).in_clip(&clip.name).in_file(source.source.path()));
            }
            check_size(timing, merged.morphs.len() + clip.morphs.len())?;
            let retimed = |track: &ScalarTrack| {
                let last = (clip.timing.frames() - 1) as f32;
                let frame =
                    |frame: usize| ((timing.time(frame) * f64::from(clip.timing.rate()) + 1e-4) as f32).min(last);
                ScalarTrack::Frames(Frames::from_fn(timing.frames(), |own| track.sample(&Moment::at(frame(own)))))
            };
            let morphs =
                clip.morphs.iter().map(|(name, it)| (name.clone(), if is_alike { it.clone() } else { retimed(it) }));
            lay(&mut merged.morphs, morphs.collect());
        }
        let mut made = clips[base].clone();
        made.edited = Some((merged.into(), Arc::new(rig.clone())));
        Ok(made)
    }
}

/// Adds some tracks to others, in place of those that key the same thing.
fn lay<K: Ord + Clone, T>(tracks: &mut Vec<(K, T)>, over: Vec<(K, T)>) {
    let keyed: std::collections::BTreeSet<_> = over.iter().map(|(key, _)| key.clone()).collect();
    tracks.retain(|(key, _)| !keyed.contains(key));
    tracks.extend(over);
}
