//! A solved clip.

use simba::simd::SimdValue;

use super::{Driven, Reached};
use crate::clip::Timing;
use crate::math::{Frames, LANES, Lanes, Placed, Transform, Vec3, Wide};
use crate::parallel::{self, SPAN};
use crate::rig::{ChainId, JointId};

/// The poses of [`SPAN`] blocks, or fewer at the end of a clip.
#[derive(Debug, Clone, Default)]
pub(super) struct Chunk {
    /// Block by block, then joint by joint.
    pub world: Vec<Transform<Wide>>,
    /// Block by block, then chain by chain.
    pub reached: Vec<Reached<Wide>>,
}

/// Frames on which a joint is planted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Contact {
    /// The joint, usually a foot.
    pub joint: JointId,
    /// The frames.
    pub frames: std::ops::Range<usize>,
}

/// Where every joint of a rig is on every frame, and how each chain fared.
///
/// Transforms are kept in world space, which is what retargeting, export and review all start from.
#[derive(Debug, Clone)]
pub struct Poses {
    pub(super) timing: Timing,
    pub(super) spans: Vec<Chunk>,
    pub(super) chain_count: usize,
    pub(super) driven: Vec<Driven>,
    pub(super) limited_frames: Vec<usize>,
    pub(super) morphs: Vec<(String, Frames<Wide>)>,
}

impl Poses {
    /// Poses with no chains or morphs. `place` fills in the world transform of each joint on a block.
    pub(crate) fn placed(
        timing: Timing,
        driven: Vec<Driven>,
        place: impl Fn(usize, &mut [Transform<Wide>]) + Sync,
    ) -> Self {
        let spans = parallel::spans(timing.frames(), |blocks| {
            let mut world = vec![Transform::identity(); blocks.len() * driven.len()];
            blocks.zip(world.chunks_exact_mut(driven.len().max(1))).for_each(|(block, world)| place(block, world));
            Chunk { world, reached: Vec::new() }
        });
        Self { timing, spans, chain_count: 0, limited_frames: vec![0; driven.len()], driven, morphs: Vec::new() }
    }

    /// The frames.
    pub fn timing(&self) -> Timing {
        self.timing
    }

    /// A joint's world transform on a frame. Panics if there is no such joint or frame.
    #[inline]
    pub fn world(&self, joint: JointId, frame: usize) -> Transform {
        self.block(frame / LANES)[joint].extract(frame % LANES)
    }

    /// A joint's place in the world on a frame. Panics if there is no such joint or frame.
    #[inline]
    pub fn position(&self, joint: JointId, frame: usize) -> Vec3 {
        self.block(frame / LANES)[joint].position().extract(frame % LANES)
    }

    /// The world transforms of all joints, on the four frames of a block.
    #[inline]
    pub(crate) fn block(&self, block: usize) -> &[Transform<Wide>] {
        &self.spans[block / SPAN].world[block % SPAN * self.driven.len()..][..self.driven.len()]
    }

    #[inline]
    pub(crate) fn block_mut(&mut self, block: usize) -> &mut [Transform<Wide>] {
        &mut self.spans[block / SPAN].world[block % SPAN * self.driven.len()..][..self.driven.len()]
    }

    /// The outcomes of all chains, on the four frames of a block.
    pub(super) fn reached_in(&self, block: usize) -> &[Reached<Wide>] {
        &self.spans[block / SPAN].reached[block % SPAN * self.chain_count..][..self.chain_count]
    }

    /// A chain's goal and residual on a frame. Panics if there is no such chain or frame.
    pub fn reached(&self, chain: ChainId, frame: usize) -> Reached {
        let block = &self.reached_in(frame / LANES)[chain];
        Reached { goal: block.goal.extract(frame % LANES), residual: block.residual.extract(frame % LANES) }
    }

    /// The largest residual of any chain on each frame.
    pub fn worst_residuals(&self) -> Frames<Wide> {
        Frames::from_blocks(self.timing.frames(), |block| {
            self.reached_in(block).iter().fold(Wide::ZERO, |worst, reached| worst.at_least(reached.residual))
        })
    }

    /// What the clip changes of each joint.
    pub fn driven(&self) -> &[Driven] {
        &self.driven
    }

    /// For each joint, the number of frames on which its limit held it back.
    pub fn limited_frames(&self) -> &[usize] {
        &self.limited_frames
    }

    /// Morph weights by name.
    pub fn morphs(&self) -> &[(String, Frames<Wide>)] {
        &self.morphs
    }
}
