//! Sharing work among threads: whole clips and files, and the passes over one long clip.
//!
//! Each piece of work gives the same value on any thread, so their number never changes a result.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use self::pool::{current_thread_index, shared, shared_update};
pub(crate) use self::pool::{install, join};
use crate::{Error, Result};

/// Below this many frames, handing work to another thread costs about as much as it saves.
const LONG_CLIP: usize = 1024;
/// The blocks of four frames that one thread takes at a time. Fewer are not worth handing over.
pub(crate) const SPAN: usize = 64;

/// The result of `task` for each index below `count`, in order, for tasks that are always worth sharing.
pub(crate) fn all<R: Send>(count: usize, task: impl Fn(usize) -> R + Sync) -> Vec<R> {
    shared(count, 1..8, &task)
}

/// The same for each of some items.
pub(crate) fn map<T: Send, R: Send>(items: Vec<T>, task: impl Fn(T) -> R + Sync) -> Vec<R> {
    let items: Vec<_> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
    let take = |index: usize| lock(&items[index]).take();
    all(items.len(), |index| take(index).map(&task)).into_iter().flatten().collect()
}

/// No lock may be held across shared work, since a waiting thread takes on other tasks.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The same for each of `count` large parts of a clip, such as its joints.
pub(crate) fn each<R: Send>(frames: usize, count: usize, task: impl Fn(usize) -> R + Sync) -> Vec<R> {
    if frames < LONG_CLIP { (0..count).map(task).collect() } else { all(count, task) }
}

/// The same for each of its `count` blocks.
#[inline(always)]
pub(crate) fn blocks<R: Send>(frames: usize, count: usize, task: impl Fn(usize) -> R + Sync) -> Vec<R> {
    if shares_blocks(frames) { shared(count, SPAN..usize::MAX, &task) } else { (0..count).map(task).collect() }
}

/// The same for each span of its blocks, for tasks that keep something from block to block.
pub(crate) fn spans<R: Send>(frames: usize, task: impl Fn(Range<usize>) -> R + Sync) -> Vec<R> {
    let blocks = frames.div_ceil(4);
    each(frames, blocks.div_ceil(SPAN), |span| task(span * SPAN..blocks.min((span + 1) * SPAN)))
}

/// Changes each of a clip's blocks in place.
#[inline(always)]
pub(crate) fn update<V: Send>(frames: usize, blocks: &mut [V], change: impl Fn(usize, &mut V) + Sync) {
    if shares_blocks(frames) {
        shared_update(blocks, &change);
    } else {
        blocks.iter_mut().enumerate().for_each(|(block, value)| change(block, value));
    }
}

/// From outside a pool, each loop would put its thread to sleep, and that costs more than a loop saves.
#[inline(always)]
fn shares_blocks(frames: usize) -> bool {
    frames >= LONG_CLIP && current_thread_index().is_some()
}

pub(crate) fn both<A: Send, B: Send>(
    frames: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if frames < LONG_CLIP { (first(), second()) } else { join(first, second) }
}

#[cfg(feature = "threads")]
mod pool {
    use rayon::prelude::*;
    pub(crate) use rayon::{current_thread_index, join};

    use super::{Error, NonZeroUsize, Range, Result, SPAN};

    /// Runs `work` on so many threads, or else on one for each core.
    pub(crate) fn install<T: Send>(
        threads: Option<NonZeroUsize>,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        // Work is handed over much faster from inside a pool than from outside.
        let Some(threads) = threads else { return rayon::scope(|_| work()) };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get().min(1024)).build();
        pool.map_err(|cause| Error::new(format!("cannot start {threads} threads: {cause}")))?.install(work)
    }

    // These take `dyn` tasks, so that rayon's machinery is compiled once for each type and not for each loop.

    pub(super) fn shared<R: Send>(count: usize, at_a_time: Range<usize>, task: &(dyn Fn(usize) -> R + Sync)) -> Vec<R> {
        (0..count).into_par_iter().with_min_len(at_a_time.start).with_max_len(at_a_time.end).map(task).collect()
    }

    pub(super) fn shared_update<V: Send>(blocks: &mut [V], change: &(dyn Fn(usize, &mut V) + Sync)) {
        blocks.par_iter_mut().with_min_len(SPAN).enumerate().for_each(|(block, value)| change(block, value));
    }
}

/// The same, on the caller's thread.
#[cfg(not(feature = "threads"))]
mod pool {
    pub(crate) fn install<T>(_: Option<super::NonZeroUsize>, work: impl FnOnce() -> T) -> T {
        work()
    }

    pub(crate) fn join<A, B>(first: impl FnOnce() -> A, second: impl FnOnce() -> B) -> (A, B) {
        (first(), second())
    }

    pub(super) fn current_thread_index() -> Option<usize> {
        None
    }

    pub(super) fn shared<R>(count: usize, _: super::Range<usize>, task: &dyn Fn(usize) -> R) -> Vec<R> {
        (0..count).map(task).collect()
    }

    pub(super) fn shared_update<V>(blocks: &mut [V], change: &dyn Fn(usize, &mut V)) {
        blocks.iter_mut().enumerate().for_each(|(block, value)| change(block, value));
    }
}
