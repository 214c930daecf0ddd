//! Editing poses frame by frame. What their chains reached, and their morphs, are lost.

use simba::simd::SimdValue;

use super::Poses;
use super::poses::Chunk;
use crate::math::{LANES, Transform};
use crate::parallel::SPAN;
use crate::rig::JointId;

impl Poses {
    /// Moves one joint on one frame, and nothing that hangs from it.
    pub(crate) fn set_world(&mut self, joint: JointId, frame: usize, world: Transform) {
        self.block_mut(frame / LANES)[joint].replace(frame % LANES, world);
    }

    /// Counts a joint as one that the clip turns.
    pub(crate) fn drive(&mut self, joint: JointId) {
        self.driven[joint].rotation = true;
    }

    /// So many `frames`, each of which is the one of these that `source` names.
    pub(crate) fn picked(&self, frames: usize, source: impl Fn(usize) -> usize + Sync) -> Self {
        Self::placed(self.timing.with_frames(frames), self.driven.clone(), |block, world| {
            for lane in 0..LANES {
                let frame = source((block * LANES + lane).min(frames - 1));
                world.iter_mut().enumerate().for_each(|(joint, own)| own.replace(lane, self.world(joint, frame)));
            }
        })
    }

    /// Replaces its frames from `start` on with all those of `next`.
    pub(crate) fn splice(&mut self, start: usize, next: &Self) {
        let (joints, last) = (self.driven.len(), next.timing.frames() - 1);
        self.timing = self.timing.with_frames(start + last + 1);
        let blocks = self.timing.blocks();
        self.spans.resize_with(blocks.div_ceil(SPAN), Chunk::default);
        for (index, span) in self.spans.iter_mut().enumerate().skip(start / LANES / SPAN) {
            span.world.resize((blocks - index * SPAN).min(SPAN) * joints, Transform::identity());
        }
        (self.chain_count, self.morphs) = (0, Vec::new());
        for frame in start..blocks * LANES {
            (0..joints).for_each(|joint| self.set_world(joint, frame, next.world(joint, last.min(frame - start))));
        }
    }
}
