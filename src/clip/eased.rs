//! Keys with a Bezier ease from each to the next.

use simba::simd::{SimdBool, SimdValue};

use super::Moment;
use crate::math::{LANES, Lanes, splat};

/// How often the search for a time along an ease halves its step. MMD stops here, a 8192th short of the root.
const HALVINGS: u32 = 12;

/// The inner control points of a cubic Bezier from (0, 0) to (1, 1), with time across and progress up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ease {
    /// Their times, from 0 to 1.
    pub times: [f32; 2],
    /// Their progress.
    pub values: [f32; 2],
}

impl Ease {
    /// An even pace.
    pub const LINEAR: Self = Self { times: [0.0, 1.0], values: [0.0, 1.0] };

    /// Its progress at a time from 0 to 1, to the precision of the numbers.
    pub(crate) fn exactly_at(self, time: f32) -> f32 {
        progress(self.times, self.values, time, f32::MANTISSA_DIGITS - 2)
    }
}

/// A value at a time, counted in the clip's frames.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct EasedKey<V, const EASES: usize> {
    /// When it falls.
    pub frame: f32,
    /// Its value.
    pub value: V,
    /// How the key before gives way to this one.
    pub eases: [Ease; EASES],
}

/// Keys in order of time. Outside them the end values hold.
#[derive(Debug, Clone, PartialEq)]
pub struct Eased<V, const EASES: usize> {
    /// Never empty.
    keys: Vec<EasedKey<V, EASES>>,
}

impl<V: Copy, const EASES: usize> Eased<V, EASES> {
    /// `None` unless there are keys and each is later than the one before.
    pub fn new(keys: Vec<EasedKey<V, EASES>>) -> Option<Self> {
        (!keys.is_empty() && keys.is_sorted_by(|a, b| a.frame < b.frame)).then_some(Self { keys })
    }

    /// `between` gets the values on either side of each lane's time, and the progress of each ease.
    #[inline(always)]
    pub(super) fn sample<T: Lanes, W: SimdValue<Element = V> + Copy>(
        &self,
        moment: &Moment<T>,
        between: impl Fn(W, W, [T; EASES]) -> W,
    ) -> W {
        let (keys, last) = (&self.keys, self.keys.len() - 1);
        let next = keys.partition_point(|key| key.frame <= moment.first);
        if next > last {
            return W::splat(keys[last].value);
        }
        let mut spans = [(&keys[next.saturating_sub(1)], &keys[next]); LANES];
        let (mut before, mut after) = (W::splat(spans[0].0.value), W::splat(spans[0].1.value));
        if keys[next].frame <= moment.last {
            for (lane, span) in spans.iter_mut().enumerate().take(T::LANES) {
                let next = next + keys[next..].iter().take_while(|key| key.frame <= moment.frame.extract(lane)).count();
                *span = (&keys[next.saturating_sub(1)], &keys[next.min(last)]);
                before.replace(lane, span.0.value);
                after.replace(lane, span.1.value);
            }
        }
        let (start, end) = (T::from_lanes(|lane| spans[lane].0.frame), T::from_lanes(|lane| spans[lane].1.frame));
        let time = ((moment.frame - start) / (end - start)).select(end.simd_gt(start), T::zero());
        let shares = std::array::from_fn(|index| {
            let times = [0, 1].map(|point| T::from_lanes(|lane| spans[lane].1.eases[index].times[point]));
            let values = [0, 1].map(|point| T::from_lanes(|lane| spans[lane].1.eases[index].values[point]));
            progress(times, values, time, HALVINGS)
        });
        between(before, after, shares)
    }
}

/// The height of an ease at a time from 0 to 1.
#[inline(always)]
fn progress<T: Lanes>(times: [T; 2], values: [T; 2], time: T, halvings: u32) -> T {
    let curved = (times[0].simd_ne(values[0]) | times[1].simd_ne(values[1])) & time.simd_gt(T::zero());
    if curved.none() {
        return time;
    }
    let cubic = |[first, second]: [T; 2]| {
        let (linear, square) = (first * splat(3.0), (second - first - first) * splat(3.0));
        let cube = T::one() - linear - square;
        move |t: T| (cube * t + square) * (t * t) + linear * t
    };
    let (time_at, mut t) = (cubic(times), T::splat(0.5));
    for halving in 0..halvings {
        t += T::splat(0.25 / (1 << halving) as f32).simd_copysign(time - time_at(t));
    }
    cubic(values)(t).select(curved, time)
}
