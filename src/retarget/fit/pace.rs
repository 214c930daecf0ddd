//! Keeping a correction from turning a bone faster than a gesture would.
//!
//! A fist that passes through a huge head is pushed out in front on one frame and behind on the next. Smoothing
//! each step is not enough for that, so the part of any change that is too fast is spread over its neighbours.

use simba::simd::SimdValue;

use super::Fit;
use super::segments::Freedom;
use crate::math::{LANES, Vec3, Wide, advanced};

/// In radians a second. A clip with under 30 frames a second gets no more in each than one with 30.
const FASTEST: f32 = 4.0;
const MOST_SWEEPS: usize = 16;

impl Fit<'_> {
    /// Returns whether it changed anything.
    pub(super) fn limit_pace(&mut self) -> bool {
        let (timeline, count) = (self.problem.timeline, self.segments.len());
        let (longest, mut changed) = (FASTEST / timeline.rate.max(30.0), false);
        for (index, segment) in self.segments.iter().enumerate() {
            let blocks = || self.unknowns[index..].iter().step_by(count);
            let following = blocks().skip(1).map(Some).chain([None]);
            let is_too_fast = |(now, next): (&Vec3<Wide>, _)| {
                (advanced(now, next) - now).norm_squared().0.simd_gt(longest * longest).any()
            };
            if !matches!(segment.freedom, Freedom::Ball(_) | Freedom::Hinge(_))
                || !blocks().zip(following).any(is_too_fast)
            {
                continue;
            }
            changed = true;
            let mut track = Vec::from_iter(blocks().flat_map(|block| (0..LANES).map(|lane| block.extract(lane))));
            for _ in 0..MOST_SWEEPS {
                if !spread(&mut track[..timeline.frames], longest, timeline.looped) {
                    break;
                }
            }
            for frame in 0..track.len() {
                self.unknowns[frame / LANES * count + index].replace(frame % LANES, track[frame.min(timeline.steps())]);
            }
        }
        changed
    }
}

/// Shares a third of each step's excess over `longest` with the frames at both its ends. Returns whether any had some.
fn spread(track: &mut [Vec3], longest: f32, looped: bool) -> bool {
    let last = track.len() - 1;
    let steps = track.windows(2).map(|pair| pair[1] - pair[0]);
    let shares = Vec::from_iter(steps.map(|step| (step - step.cap_magnitude(longest)) / 3.0));
    for (step, share) in shares.iter().enumerate() {
        track[step] += share;
        track[step + 1] -= share;
    }
    // The two ends of a loop are one frame.
    if looped {
        track[last] += shares[0];
        track[0] -= shares[last - 1];
    }
    shares.iter().any(|share| share.norm() > 0.02 * longest)
}
