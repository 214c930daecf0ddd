//! Blend shapes as morph targets. A channel has one target for its full shape, and one for each in-between.

use ufbx::{BlendChannel, BlendDeformer, Mesh};

use super::vector;
use crate::math::Vec3;
use crate::rig::FARTHEST;

pub(crate) struct MorphTarget<'a> {
    deformer: &'a BlendDeformer,
    pub channel: &'a BlendChannel,
    /// Which of the channel's shapes it is. They are in order of the weight at which each shows in full.
    key: usize,
}

pub(crate) fn morph_targets(mesh: &Mesh) -> Vec<MorphTarget<'_>> {
    let mut targets = Vec::new();
    for deformer in &mesh.blend_deformers {
        for channel in &deformer.channels {
            targets.extend((0..channel.keyframes.len()).map(|key| MorphTarget { deformer, channel, key }));
        }
    }
    targets
}

impl MorphTarget<'_> {
    /// The channel's weight at which it shows in full.
    pub fn full_at(&self) -> f64 {
        self.channel.keyframes[self.key].target_weight
    }

    pub fn name(&self) -> String {
        // Maya puts the deformer's name first.
        let whole: &str = &self.channel.element.name;
        let own = whole.strip_prefix(&*self.deformer.element.name).and_then(|rest| rest.strip_prefix('.'));
        let own = own.unwrap_or(whole);
        match self.key + 1 == self.channel.keyframes.len() {
            true => own.to_owned(),
            false => format!("{own}@{:.0}", 100.0 * self.full_at()),
        }
    }

    /// Its weight when its channel has `weight`. It fades out toward the shapes on either side of it, one of which may
    /// be the plain mesh at 0, and the outermost shapes go on past their ends.
    pub fn weight(&self, weight: f64) -> f32 {
        let (keys, own) = (&self.channel.keyframes, self.full_at());
        let stop = |key: Option<usize>| Some(keys.get(key?)?.target_weight);
        let (mut below, mut above) = (stop(self.key.checked_sub(1)), stop(Some(self.key + 1)));
        if own > 0.0 {
            below = Some(below.unwrap_or(0.0).max(0.0));
        } else {
            above = Some(above.unwrap_or(0.0).min(0.0));
        }
        let neighbour = if weight < own { below.or(above) } else { above.or(below) }.unwrap_or(0.0);
        let share = (weight - neighbour) / (own - neighbour);
        let is_outermost = neighbour == 0.0 && (if own > 0.0 { self.key == 0 } else { self.key + 1 == keys.len() });
        let share = if is_outermost { share } else { share.max(0.0) };
        if share.is_finite() { share as f32 } else { 0.0 }
    }

    /// The vertices that it moves, of a mesh that has `count`, and how far.
    pub fn offsets(&self, count: usize) -> Vec<(u32, Vec3)> {
        let shape = &self.channel.keyframes[self.key].shape;
        let mut offsets = Vec::new();
        for (index, (&vertex, &offset)) in shape.offset_vertices.iter().zip(shape.position_offsets.iter()).enumerate() {
            let offset: Vec3 = (vector(offset) * shape.offset_weights.get(index).copied().unwrap_or(1.0)).cast();
            if (vertex as usize) < count && offset.norm() < FARTHEST && offset != Vec3::zeros() {
                offsets.push((vertex, offset));
            }
        }
        offsets
    }
}
