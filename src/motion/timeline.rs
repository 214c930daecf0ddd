//! Filters across frames. On a clip that loops they wrap round, so that it still loops afterwards.

use crate::math::{Frames, LANES, Lanes, Vec3, Wide, splat};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Timeline {
    pub frames: usize,
    pub rate: f32,
    /// Whether the last frame stands for the first one again.
    pub looped: bool,
}

impl Timeline {
    /// The number of steps from one frame to the next.
    pub fn steps(&self) -> usize {
        self.frames - 1
    }

    /// The frames in so many seconds.
    pub fn span(&self, seconds: f32) -> usize {
        (seconds * self.rate).round() as usize
    }

    /// The frame that stands for one past either end, if any does.
    pub fn wrap(&self, frame: isize) -> Option<usize> {
        let steps = self.steps() as isize;
        match frame {
            _ if (0..steps).contains(&frame) => Some(frame as usize),
            _ if self.looped => Some(frame.rem_euclid(steps) as usize),
            _ => (frame == steps).then_some(frame as usize),
        }
    }

    /// Replaces each block with what `combine` makes of it. That is given the block as it is a number
    /// of frames later, or earlier, up to `radius`. Past the ends, frames wrap round or hold.
    #[inline(always)]
    fn filter(&self, values: &mut Frames<Wide>, radius: usize, combine: impl Fn(&Neighbours) -> Wide + Sync) {
        let mut padded = Vec::new();
        self.pad(values.blocks().iter().copied(), radius, &mut padded);
        values.update(|block, value| *value = combine(&Neighbours(&padded[block * LANES..][..2 * radius + LANES])));
        values.hold_last();
    }

    /// The values, with `radius` more before them, and enough after them to fill out the last block too.
    #[inline(always)]
    fn pad(&self, blocks: impl Iterator<Item = Wide>, radius: usize, padded: &mut Vec<f32>) {
        padded.resize(self.frames + 2 * radius + LANES, 0.0);
        for (frames, block) in padded[radius..].chunks_exact_mut(LANES).zip(blocks) {
            frames.copy_from_slice(block.0.as_array());
        }
        let (first, last) = (padded[radius], padded[radius + self.steps()]);
        padded[..radius].fill(first);
        padded[radius + self.frames..].fill(last);
        if self.looped {
            for at in (0..radius).chain(radius + self.frames..padded.len()) {
                padded[at] =
                    padded[radius + (at as isize - radius as isize).rem_euclid(self.steps() as isize) as usize];
            }
        }
    }

    /// Averages over a triangle that reaches `seconds` each way.
    pub fn blur(&self, values: &mut Frames<Wide>, seconds: f32) {
        self.filter(values, self.span(seconds), |window| window.blurred());
    }

    /// [`Self::blur`] for points.
    pub fn blur_points(&self, points: &Frames<Vec3<Wide>>, seconds: f32) -> Frames<Vec3<Wide>> {
        let axes = [0, 1, 2].map(|axis| {
            let mut values = Frames::from_blocks(self.frames, |block| points.blocks()[block][axis]);
            self.blur(&mut values, seconds);
            values
        });
        Frames::from_blocks(self.frames, |block| Vec3::from_fn(|axis, _| axes[axis].blocks()[block]))
    }

    /// A Gaussian of this deviation in `seconds`, for smoothing many tracks alike.
    pub fn gaussian(&self, seconds: f32) -> Gaussian {
        let deviation = (seconds * self.rate).max(1e-3);
        let radius = (2.5 * deviation).round() as isize;
        let weights = Vec::from_iter((-radius..=radius).map(|at| (-0.5 * (at as f32 / deviation).powi(2)).exp()));
        let total: f32 = weights.iter().sum();
        Gaussian { timeline: *self, weights: weights.iter().map(|weight| splat(weight / total)).collect() }
    }

    /// The greatest value within `seconds` each way.
    pub fn dilate(&self, values: &mut Frames<Wide>, seconds: f32) {
        self.filter(values, self.span(seconds), |window| window.shifts().fold(splat(f32::MIN), Lanes::at_least));
    }

    /// The least value within `seconds` each way.
    pub fn erode(&self, values: &mut Frames<Wide>, seconds: f32) {
        self.filter(values, self.span(seconds), |window| window.shifts().fold(splat(f32::MAX), Lanes::at_most));
    }

    /// A smooth curve that is nowhere below the values, and is clear of a peak `2 * seconds` from it.
    pub fn envelope(&self, values: &mut Frames<Wide>, seconds: f32) {
        self.dilate(values, seconds);
        self.blur(values, seconds);
    }

    /// Fills in sharp dips, and leaves peaks and smooth stretches much as they are.
    pub fn fill_dips(&self, values: &mut Frames<Wide>, seconds: f32) {
        for _ in 0..3 {
            self.filter(values, self.span(seconds), |window| window.middle().at_least(window.blurred()));
        }
    }
}

/// A filter that weighs the frames around each.
pub(crate) struct Gaussian {
    timeline: Timeline,
    weights: Vec<Wide>,
}

impl Gaussian {
    /// The smoothed blocks of a track. `scratch` is only memory to work in.
    #[inline(always)]
    pub fn smooth(&self, blocks: impl Iterator<Item = Wide>, scratch: &mut Vec<f32>) -> impl Iterator<Item = Wide> {
        let (radius, last) = (self.weights.len() / 2, self.timeline.steps());
        self.timeline.pad(blocks, radius, scratch);
        (0..=last / LANES).map(move |block| {
            let window = Neighbours(&scratch[block * LANES..][..2 * radius + LANES]);
            let sum = window.shifts().zip(&self.weights).fold(Wide::ZERO, |sum, (value, &weight)| sum + value * weight);
            // Spare lanes repeat the last frame.
            if block < last / LANES { sum } else { Wide::from_lanes(|lane| sum.0.as_array()[lane.min(last % LANES)]) }
        })
    }
}

/// The frames of one block, and those around it.
struct Neighbours<'a>(&'a [f32]);

impl Neighbours<'_> {
    /// The block at each shift, from the earliest to the latest.
    #[inline(always)]
    fn shifts(&self) -> impl DoubleEndedIterator<Item = Wide> {
        self.0.windows(LANES).map(|frames| Wide::from_lanes(|lane| frames[lane]))
    }

    #[inline(always)]
    fn radius(&self) -> usize {
        (self.0.len() - LANES) / 2
    }

    #[inline(always)]
    fn middle(&self) -> Wide {
        let frames = &self.0[self.radius()..][..LANES];
        Wide::from_lanes(|lane| frames[lane])
    }

    /// The mean under a triangle, which is the sum of boxes of every width.
    #[inline(always)]
    fn blurred(&self) -> Wide {
        let (radius, mut in_box) = (self.radius(), self.middle());
        let (before, after) = (Neighbours(&self.0[..radius + LANES - 1]), Neighbours(&self.0[radius + 1..]));
        let total = before.shifts().rev().zip(after.shifts()).fold(in_box, |total, (earlier, later)| {
            in_box += earlier + later;
            total + in_box
        });
        total / splat(((radius + 1) * (radius + 1)) as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_envelope_covers_its_input_and_keeps_a_loop_closed() {
        let spikes = Frames::<Wide>::from_fn(31, |frame| f32::from(frame == 2) + 0.5 * f32::from(frame == 17));
        let mut covered = spikes.clone();
        Timeline { frames: 31, rate: 30.0, looped: true }.envelope(&mut covered, 0.1);
        assert!(covered.iter().zip(spikes.iter()).all(|(cover, spike)| cover + 1e-6 >= spike));
        assert!(covered.get(29) > 0.0 && covered.get(0) == covered.get(30));
    }
}
