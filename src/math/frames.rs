//! A value for every frame, stored four frames to a block.

use nalgebra::SVector;
use simba::simd::SimdValue;

use super::{LANES, Quat, Transform, Wide, transform};
use crate::parallel;

/// The [`Wide`] form of a number, vector, rotation or transform.
pub trait Block: SimdValue<Element: Copy> + Copy + Send + Sync {}

impl<V: SimdValue<Element: Copy> + Copy + Send + Sync> Block for V {}

/// One number, vector or rotation a frame.
///
/// The last block is filled out with the last frame, so whole blocks are always safe to compute on.
#[derive(Debug, Clone, PartialEq)]
pub struct Frames<V> {
    blocks: Vec<V>,
    len: usize,
}

impl<V: Block> Frames<V> {
    /// Calls `block` for each block of `len` frames, which must be at least 1.
    ///
    /// Within a rayon pool, a long clip is shared among its threads.
    pub(crate) fn from_blocks(len: usize, block: impl Fn(usize) -> V + Sync) -> Self {
        debug_assert!(len > 0);
        Self { blocks: parallel::blocks(len, len.div_ceil(LANES), block), len }
    }

    /// Calls `frame` for each of `len` frames, in order.
    pub fn from_fn(len: usize, mut frame: impl FnMut(usize) -> V::Element) -> Self {
        debug_assert!(len > 0);
        let blocks = (0..len.div_ceil(LANES)).map(|block| {
            let mut value = frame(block * LANES);
            let mut packed = V::splat(value);
            for lane in 1..LANES {
                if block * LANES + lane < len {
                    value = frame(block * LANES + lane);
                }
                packed.replace(lane, value);
            }
            packed
        });
        Self { blocks: blocks.collect(), len }
    }

    /// What `change` makes of each block.
    #[inline(always)]
    pub(crate) fn map<W: Block>(&self, change: impl Fn(&V) -> W + Sync) -> Frames<W> {
        Frames::from_blocks(self.len, |block| change(&self.blocks[block]))
    }

    /// Calls `change` with the index and the value of each block.
    #[inline(always)]
    pub(crate) fn update(&mut self, change: impl Fn(usize, &mut V) + Sync) {
        parallel::update(self.len, &mut self.blocks, change);
    }

    /// The number of frames.
    #[expect(clippy::len_without_is_empty, reason = "there is always a frame")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The value on a frame. Past the end, the last one holds.
    #[inline(always)]
    pub fn get(&self, frame: usize) -> V::Element {
        let frame = frame.min(self.len - 1);
        self.blocks[frame / LANES].extract(frame % LANES)
    }

    /// Each frame's value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = V::Element> + Clone {
        (0..self.len).map(|frame| self.get(frame))
    }

    /// Only some `frames`.
    pub(crate) fn part(&self, frames: std::ops::Range<usize>) -> Self {
        Self::from_fn(frames.len(), |frame| self.get(frames.start + frame))
    }

    /// Goes on with `more`. Its own frames must fill whole blocks.
    pub(crate) fn append(&mut self, more: Self) {
        debug_assert!(self.len.is_multiple_of(LANES));
        self.blocks.extend(more.blocks);
        self.len += more.len;
    }

    /// Fills out the last block with the last frame again, after its lanes were treated differently.
    pub(crate) fn hold_last(&mut self) {
        let last = self.get(self.len - 1);
        let spare = self.len..self.len.next_multiple_of(LANES);
        spare.for_each(|frame| self.blocks[frame / LANES].replace(frame % LANES, last));
    }

    /// The blocks.
    pub(crate) fn blocks(&self) -> &[V] {
        &self.blocks
    }

    /// The blocks, to change in place. Every lane must get the same treatment.
    pub(crate) fn blocks_mut(&mut self) -> &mut [V] {
        &mut self.blocks
    }
}

impl Frames<Wide> {
    /// Whether the value on any frame is greater than `level`.
    pub(crate) fn any_above(&self, level: f32) -> bool {
        self.blocks.iter().any(|block| block.0.simd_gt(level).any())
    }
}

/// A block of vectors as it is one frame later. With no `next` block, the last frame holds.
#[inline(always)]
pub(crate) fn advanced<const N: usize>(now: &SVector<Wide, N>, next: Option<&SVector<Wide, N>>) -> SVector<Wide, N> {
    SVector::from_fn(|axis, _| {
        let [_, second, third, fourth] = now[axis].0.to_array();
        Wide::from([second, third, fourth, next.map_or(fourth, |next| next[axis].0.as_array()[0])])
    })
}

/// The same for a block of transforms.
#[inline(always)]
pub(crate) fn advanced_transform(now: &Transform<Wide>, next: Option<&Transform<Wide>>) -> Transform<Wide> {
    let rotation = advanced(&now.rotation.coords, next.map(|next| &next.rotation.coords));
    let position = advanced(&now.translation.vector, next.map(|next| &next.translation.vector));
    transform(position, Quat::new_unchecked(rotation.into()))
}
