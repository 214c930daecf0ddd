//! When a clip's frames fall.

use crate::math::{LANES, Lanes, Wide};
use crate::{Error, Result};

/// The most frames in a clip: over two hours at 120 a second.
pub const MOST_FRAMES: usize = 1_000_000;
/// The frame rates that a clip may have.
pub const FRAME_RATES: std::ops::RangeInclusive<f32> = 0.01..=1000.0;

/// Evenly spaced frames from time 0. The last step is shorter where the rate does not divide the length.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Timing {
    rate: f32,
    frames: usize,
    duration: f64,
}

impl Timing {
    /// `frames` frames, at `rate` a second.
    pub fn new(rate: f32, frames: usize) -> Result<Self> {
        if frames == 0 {
            return Err(Error::new("the clip has no frames"));
        }
        Self::lasting(rate, (frames - 1) as f64 / f64::from(rate))
    }

    /// Frames at `rate` a second, the last of them at `duration` seconds.
    pub fn lasting(rate: f32, duration: f64) -> Result<Self> {
        if !FRAME_RATES.contains(&rate) {
            let (least, most) = FRAME_RATES.into_inner();
            return Err(Error::new(format!("the frame rate is {rate}, and must be from {least} to {most}")));
        }
        // A last step shorter than this would only be rounding, and two keys on one `f32` time.
        let steps = (duration * f64::from(rate) - 0.1).ceil().max(0.0);
        if !(duration >= 0.0 && steps < MOST_FRAMES as f64) {
            return Err(Error::new(format!(
                "the clip has over {MOST_FRAMES} frames; shorten it or lower the frame rate"
            )));
        }
        Ok(Self { rate, frames: steps as usize + 1, duration })
    }

    /// Frames a second.
    pub fn rate(&self) -> f32 {
        self.rate
    }

    /// The number of frames, at least 1.
    pub fn frames(&self) -> usize {
        self.frames
    }

    /// Seconds from the first frame to the last.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// The time of a frame, in seconds. Frames past the end have the last one's.
    pub fn time(&self, frame: usize) -> f64 {
        if frame + 1 >= self.frames { self.duration } else { frame as f64 / f64::from(self.rate) }
    }

    /// Some of its `frames`, as a clip of their own.
    pub(crate) fn part(&self, frames: std::ops::Range<usize>) -> Self {
        let duration = self.time(frames.end - 1) - self.time(frames.start);
        Self { rate: self.rate, frames: frames.len(), duration }
    }

    /// The same rate for so many `frames`, of which there must be one.
    pub(crate) fn with_frames(&self, frames: usize) -> Self {
        Self { rate: self.rate, frames, duration: (frames - 1) as f64 / f64::from(self.rate) }
    }

    /// The same length with `stride` times fewer frames, or with as few as a clip may have.
    pub(crate) fn thinned(&self, stride: usize) -> Self {
        Self::lasting((self.rate / stride.max(1) as f32).max(*FRAME_RATES.start()), self.duration).unwrap_or(*self)
    }

    /// The last frame at or before a time in seconds, and the share of the way from there to the next.
    pub(crate) fn locate(&self, time: f64) -> (usize, f32) {
        // A time on a frame must not be missed by rounding.
        const ROUNDING: f64 = 1e-4;
        let last = self.frames - 1;
        let before =
            if time >= self.duration { last } else { ((time * f64::from(self.rate) + ROUNDING) as usize).min(last) };
        let length = self.time(before + 1) - self.time(before);
        let share = if length > 0.0 { (time - self.time(before)) / length } else { 0.0 };
        (before, if share > ROUNDING { share.min(1.0) as f32 } else { 0.0 })
    }

    /// The number of blocks of four frames.
    pub(crate) fn blocks(&self) -> usize {
        self.frames.div_ceil(LANES)
    }

    /// The frames from `first` on, one a lane, as moments of a clip that is timed by `clip`.
    pub(crate) fn moment<T: Lanes>(&self, first: usize, clip: &Self) -> Moment<T> {
        let position = |lane: usize| {
            let frame = self.time(first + lane) * f64::from(clip.rate);
            // A key on a whole frame must not be missed by rounding, since it may be a jump.
            if (frame - frame.round()).abs() < 1e-6 { frame.round() as f32 } else { frame as f32 }
        };
        let frame = if self == clip && first + T::LANES < self.frames {
            T::from_lanes(|lane| (first + lane) as f32)
        } else {
            T::from_lanes(position)
        };
        Moment {
            frame,
            first: frame.extract(0),
            last: frame.extract(T::LANES - 1),
            on_grid: (self == clip).then_some(first),
        }
    }
}

/// Times at which to sample a clip, one a lane, counted in its frames.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Moment<T> {
    pub frame: T,
    /// The earliest of them, and the latest.
    pub first: f32,
    pub last: f32,
    /// The first frame, if the lanes are the clip's own frames from there on and lie in one block.
    pub on_grid: Option<usize>,
}

impl Moment<Wide> {
    /// Any times, in any order.
    pub(crate) fn of_lanes(lane: impl Fn(usize) -> f32) -> Self {
        let times = || (0..LANES).map(&lane);
        let (first, last) = (times().fold(f32::MAX, f32::min), times().fold(f32::MIN, f32::max));
        Self { frame: Wide::from_lanes(&lane), first, last, on_grid: None }
    }
}

impl Moment<f32> {
    /// One time, which may lie between frames.
    pub(crate) fn at(frame: f32) -> Self {
        Self { frame, first: frame, last: frame, on_grid: None }
    }
}
