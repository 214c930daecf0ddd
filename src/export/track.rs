//! One channel of an animation: sampled from poses, and reduced to the keys that it needs.

use std::collections::BTreeMap;

use nalgebra::Vector4;
use simba::simd::{SimdBool, SimdComplexField, SimdPartialOrd, SimdValue};
use wide::f32x4;

use super::face::Weights;
use super::puppet::Binding;
use super::reduce::{Kept, Points, Rotations, choose};
use crate::clip::ScaleCurve;
use crate::math::{Frames, LANES, Placed, Wide, splat};
use crate::solve::Poses;
use crate::{Error, Result};

/// The most weights in one channel, which has one for every morph target on every key.
const MOST_WEIGHTS: usize = 100_000_000;

/// A rotation that never changes is rounded to so many steps in 1, which turns it by under 0.0005°.
const HELD_STEPS: f32 = 262_144.0;

/// What a channel animates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    /// Of a camera, whose index stands in for a node's.
    FieldOfView,
}

impl Property {
    /// The numbers in an element of its accessor.
    pub fn width(self) -> usize {
        match self {
            Self::Translation | Self::Scale => 3,
            Self::Rotation => 4,
            Self::Weights | Self::FieldOfView => 1,
        }
    }
}

pub(super) struct Track {
    pub node: usize,
    pub property: Property,
    pub kept: Kept,
    /// The keys that are kept, end to end.
    pub values: Vec<f32>,
}

/// What one node may get wrong.
#[derive(Clone, Copy)]
pub(super) struct Allowance<'a> {
    /// On any frame.
    pub free: f32,
    /// On frames where it carries a planted foot.
    pub planted: f32,
    /// Which frames those are. It may be empty.
    pub planted_frames: &'a [bool],
}

impl Allowance<'_> {
    #[inline(always)]
    fn on(&self, frame: usize) -> f32 {
        if self.planted_frames.get(frame) == Some(&true) { self.planted } else { self.free }
    }
}

fn not_numbers() -> Error {
    Error::new("its poses are not numbers; look for a zero scale or an absurd value in the inputs")
}

/// One key a frame, from blocks of four frames.
#[inline(always)]
fn gather(frames: usize, mut block: impl FnMut(usize) -> [Wide; 4]) -> Vec<[f32; 4]> {
    let blocks = (0..frames.div_ceil(LANES)).map(|index| f32x4::transpose(block(index).map(|part| part.0)));
    let mut keys = blocks.map(|keys| keys.map(f32x4::to_array)).collect::<Vec<[_; LANES]>>().into_flattened();
    keys.truncate(frames);
    keys
}

impl Track {
    pub fn rotation(binding: &Binding, poses: &Poses, times: &[f32], allowed: Allowance) -> Result<Self> {
        let mut are_units = Wide::ZERO.simd_lt(Wide::ONE);
        let mut unit = |block: usize| {
            let rotation = binding.rotation(poses.block(block)).coords;
            // An overflow on the way can end in zeros as well as in NaN.
            let excess = rotation.norm_squared() - Wide::ONE;
            are_units = are_units & excess.simd_abs().simd_lt(splat(0.03));
            rotation * (Wide::ONE - excess * splat(0.5))
        };
        // Most fingers hold still, and their first block then stands for all. An angle is twice the chord.
        let (start, still) = (unit(0), (0.45 * allowed.planted.min(allowed.free)).powi(2));
        let first = start.map(|part| Wide::splat(part.extract(0)));
        let is_still = |own: Vector4<Wide>| (own - first).norm_squared().0.simd_le(still).all();
        let is_held = is_still(start) && (1..poses.timing().blocks()).all(|block| is_still(unit(block)));
        let frames = if is_held { 1 } else { times.len() };
        let mut keys = gather(frames, |block| if block == 0 { start } else { unit(block) }.into());
        if !are_units.all() {
            return Err(not_numbers());
        }
        // Players that blend components need each key on the same side as the one before.
        keys.iter_mut().fold(f32x4::from_array([0.0, 0.0, 0.0, 1.0]), |previous, key| {
            let own = f32x4::from_array(*key);
            *key = if (own * previous).reduce_add() < 0.0 { -own } else { own }.to_array();
            f32x4::from_array(*key)
        });
        let kept = choose::<Rotations>(&keys, times, |frame| allowed.on(frame));
        if kept == Kept::First {
            // Rounding differs from clip to clip. Without it, clips that hold a joint alike share one accessor.
            keys[0] = keys[0].map(|part| (part * HELD_STEPS).round() / HELD_STEPS + 0.0);
        }
        Ok(Self { node: binding.node, property: Property::Rotation, values: kept.pick(keys).into_flattened(), kept })
    }

    /// `None` if the node turns out to stay at rest.
    pub fn translation(binding: &Binding, poses: &Poses, times: &[f32], allowed: Allowance) -> Result<Option<Self>> {
        let keys = gather(times.len(), |block| binding.offset(poses.block(block)).push(Wide::ZERO).into());
        // Only rounding moves most joints that hang from helpers, and it grows with the distance travelled.
        let far = poses.block(poses.timing().blocks() - 1)[binding.joint].position().norm();
        let rounding = 4.0 * f32::EPSILON * far.0.to_array().into_iter().fold(binding.reach, f32::max);
        let rest = f32x4::from_array(binding.rest_offset.push(0.0).into());
        let at_rest = |&key: &[f32; 4]| (f32x4::from_array(key) - rest).abs().simd_le(allowed.planted + rounding).all();
        if !poses.driven()[binding.joint].translation && binding.above.is_some() && keys.iter().all(at_rest) {
            return Ok(None);
        }
        let (kept, scale) = (choose::<Points<3>>(&keys, times, |frame| allowed.on(frame)), binding.parent_scale());
        let unscaled = kept.pick(keys).into_iter().flat_map(|[x, y, z, _]| [x / scale.x, y / scale.y, z / scale.z]);
        Self { node: binding.node, property: Property::Translation, values: unscaled.collect(), kept }
            .finite()
            .map(Some)
    }

    /// The scales that are among a clip's `morphs`, each within a share of itself that is `allowed`.
    pub fn scales(morphs: &[(String, Frames<Wide>)], times: &[f32], allowed: f32) -> Result<Vec<Self>> {
        let mut nodes = BTreeMap::new();
        for (curve, values) in morphs.iter().filter_map(|(name, values)| Some((ScaleCurve::named(name)?, values))) {
            let keys = nodes.entry(curve.node).or_insert_with(|| vec![[1.0, 1.0, 1.0, 0.0]; times.len()]);
            keys.iter_mut().zip(values.iter()).for_each(|(key, value)| key[curve.axis] = curve.rest + value);
        }
        let track = |(node, keys): (usize, Vec<[f32; 4]>)| {
            let kept = choose::<Points<3>>(&keys, times, |frame| allowed * keys[frame][0].abs());
            let values = kept.pick(keys).into_iter().flat_map(|[x, y, z, _]| [x, y, z]).collect();
            Self { node, property: Property::Scale, values, kept }.finite()
        };
        nodes.into_iter().map(track).collect()
    }

    /// All of a node's targets share their keys, so a frame stays if any target needs it.
    pub fn weights(weights: &Weights, times: &[f32], allowed: f32) -> Result<Self> {
        let (moved, mut needed) = (weights.moved.values().collect::<Vec<_>>(), vec![false; times.len()]);
        needed[0] = true;
        for group in moved.chunks(4) {
            let key = |frame: usize| std::array::from_fn(|lane| group[lane % group.len()][frame]);
            // Another target's keys between this one's can double its error.
            match choose::<Points<4>>(&(0..times.len()).map(key).collect::<Vec<_>>(), times, |_| allowed / 2.0) {
                Kept::First => {}
                Kept::Some(frames) => frames.into_iter().for_each(|frame| needed[frame] = true),
                Kept::All => needed.fill(true),
            }
        }
        let frames: Vec<_> = (0..needed.len()).filter(|&frame| needed[frame]).collect();
        if frames.len() * weights.rest.len() > MOST_WEIGHTS {
            return Err(Error::new(format!("morph targets times keys is over {MOST_WEIGHTS}; shorten the clip")));
        }
        let mut values = weights.rest.repeat(frames.len());
        for (&target, own) in &weights.moved {
            let column = values[target..].iter_mut().step_by(weights.rest.len());
            column.zip(&frames).for_each(|(value, &frame)| *value = own[frame]);
        }
        Self { node: weights.node, property: Property::Weights, kept: Kept::Some(frames), values }.finite()
    }

    /// Gives a constant track a second key, on the last of so many `frames`.
    pub fn hold_until_end(&mut self, frames: usize) {
        if self.kept == Kept::First && frames > 1 {
            (self.kept, self.values) = (Kept::Some(vec![0, frames - 1]), self.values.repeat(2));
        }
    }

    fn finite(self) -> Result<Self> {
        if self.values.iter().all(|value| value.is_finite()) { Ok(self) } else { Err(not_numbers()) }
    }
}
