//! Cutting the poses of a long clip's windows to size, fading one into the next, and joining them.

use std::ops::Range;

use simba::simd::SimdValue;

use super::Poses;
use super::poses::Chunk;
use crate::clip::Timing;
use crate::math::{Frames, LANES, Lanes, Transform, Wide, mix, smoothstep, splat};
use crate::parallel::SPAN;
use crate::rig::{JointId, Rig};

/// Poses are cut at multiples of this many frames.
pub(crate) const WINDOW_STEP: usize = SPAN * LANES;

/// From 0 on one frame to 1 on another, on the frames of a `block`.
fn eased(from: usize, to: usize, block: usize) -> Wide {
    Wide::from_lanes(|lane| smoothstep(from as f32, to as f32, (block * LANES + lane) as f32))
}

impl Poses {
    /// Only these `frames`. They get their share of the frames on which limits were hit.
    pub(crate) fn cut(&self, frames: Range<usize>) -> Self {
        let share = |count: &usize| (*count as f64 * frames.len() as f64 / self.timing.frames() as f64).ceil() as usize;
        Self {
            timing: self.timing.part(frames.clone()),
            spans: self.spans[frames.start / WINDOW_STEP..frames.end.div_ceil(WINDOW_STEP)].to_vec(),
            chain_count: self.chain_count,
            driven: self.driven.clone(),
            limited_frames: self.limited_frames.iter().map(share).collect(),
            morphs: self.morphs.iter().map(|(name, own)| (name.clone(), own.part(frames.clone()))).collect(),
        }
    }

    /// Goes on with `next`, whose first frame is its last, to make these frames. Morphs are not joined.
    ///
    /// Unless it `keeps_joints`, only what the chains reached can be read afterwards.
    pub(crate) fn append(&mut self, next: &Self, timing: Timing, keeps_joints: bool) {
        self.spans.truncate((timing.frames() - next.timing.frames()) / WINDOW_STEP);
        let world = |span: &Chunk| if keeps_joints { span.world.clone() } else { Vec::new() };
        self.spans.extend(next.spans.iter().map(|span| Chunk { world: world(span), reached: span.reached.clone() }));
        for (count, more) in self.limited_frames.iter_mut().zip(&next.limited_frames) {
            *count = timing.frames().min(*count + more);
        }
        self.timing = timing;
    }

    pub(crate) fn set_morphs(&mut self, morphs: Vec<(String, Frames<Wide>)>) {
        self.morphs = morphs;
    }

    /// Starts as `earlier` is from its frame `first` on, and becomes itself over so many `frames`.
    pub(crate) fn fade_from(&mut self, rig: &Rig, earlier: &Self, first: usize, frames: usize) {
        self.change_locals(rig, 0..frames.min(self.timing.frames()), |joint, block, own| {
            mix(&rig.to_local(joint, earlier.block(first / LANES + block)), &own, eased(0, frames, block))
        });
    }

    /// Comes, over its last so many `frames`, to the pose that `first` starts in. Joints that `go_on` are left alone.
    pub(crate) fn end_as(&mut self, rig: &Rig, first: &Self, frames: usize, go_on: impl Fn(JointId) -> bool) {
        let last = self.timing.frames() - 1;
        let gaps = Vec::from_iter((0..self.driven.len()).map(|joint| {
            let local =
                |poses: &Self, frame: usize| rig.to_local(joint, poses.block(frame / LANES)).extract(frame % LANES);
            if go_on(joint) { Transform::identity() } else { local(self, last).inv_mul(&local(first, 0)) }
        }));
        let start = last.saturating_sub(frames);
        self.change_locals(rig, start..last + 1, |joint, block, own| {
            own * mix(&Transform::identity(), &splat(gaps[joint]), eased(start, last, block))
        });
    }

    /// Gives each joint the transform in its parent's frame that `change` makes, on the blocks of some `frames`.
    fn change_locals(
        &mut self,
        rig: &Rig,
        frames: Range<usize>,
        change: impl Fn(JointId, usize, Transform<Wide>) -> Transform<Wide>,
    ) {
        let count = self.driven.len();
        for block in frames.start / LANES..frames.end.div_ceil(LANES) {
            let world = self.block_mut(block);
            let locals = Vec::from_iter((0..count).map(|joint| change(joint, block, rig.to_local(joint, world))));
            for (joint, local) in locals.iter().enumerate() {
                world[joint] = rig.to_world(joint, local, world);
                world[joint].rotation.renormalize_fast();
            }
        }
    }
}
