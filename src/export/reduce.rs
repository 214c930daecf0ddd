//! Choosing the keys of one track: those that a player's interpolation cannot do without.

use wide::f32x4;

/// What a key costs beside its value, and a list of times of its own, in bytes.
const TIME_BYTES: usize = 4;
const ACCESSOR_BYTES: usize = 100;
/// Keys are never dropped across a turn of over 45°, within which [`Rotations::from_anchor`] is exact
/// to `f32`. This is the square of the sine of half of that.
const WIDEST_SPAN: f32 = 0.146;

/// How a player gets from key to key.
pub(super) trait Path {
    /// Numbers in a key.
    const WIDTH: usize;
    /// `key` in coordinates where the player moves in a straight line from `anchor` at the origin.
    /// Distances there are at least the true error. `None` if it is too far to tell.
    fn from_anchor(anchor: f32x4, key: f32x4) -> Option<f32x4>;
    /// Roughly the squared distance of `key` from the middle of its neighbours, and never much more.
    fn bulge_squared(before: f32x4, key: f32x4, after: f32x4) -> f32;
}

/// Up to four numbers, joined by straight lines.
pub(super) struct Points<const WIDTH: usize>;

impl<const WIDTH: usize> Path for Points<WIDTH> {
    const WIDTH: usize = WIDTH;

    #[inline(always)]
    fn from_anchor(anchor: f32x4, key: f32x4) -> Option<f32x4> {
        Some(key - anchor)
    }

    #[inline(always)]
    fn bulge_squared(before: f32x4, key: f32x4, after: f32x4) -> f32 {
        let bulge = (before + after) * 0.5 - key;
        (bulge * bulge).reduce_add()
    }
}

/// Quaternions, joined by slerp. Errors are angles.
pub(super) struct Rotations;

impl Path for Rotations {
    const WIDTH: usize = 4;

    /// The rotation vector, in the plane that touches the sphere of quaternions at the anchor.
    #[inline(always)]
    fn from_anchor(anchor: f32x4, key: f32x4) -> Option<f32x4> {
        let step = key - anchor;
        let tangent = step - anchor * (step * anchor).reduce_add();
        let sin_squared = (tangent * tangent).reduce_add();
        // The series of 2·asin(s)/s.
        let series = [2.0, 1.0 / 3.0, 3.0 / 20.0, 5.0 / 56.0, 35.0 / 576.0, 63.0 / 1408.0];
        let scale = series.iter().rev().fold(0.0, |sum, term| sum * sin_squared + term);
        (sin_squared < WIDEST_SPAN && (key * anchor).reduce_add() > 0.0).then(|| tangent * scale)
    }

    #[inline(always)]
    fn bulge_squared(before: f32x4, key: f32x4, after: f32x4) -> f32 {
        let bulge = before + after - key - key;
        let tangent = bulge - key * (bulge * key).reduce_add();
        (tangent * tangent).reduce_add()
    }
}

/// The keys to keep.
#[derive(Debug, PartialEq)]
pub(super) enum Kept {
    /// The first alone: the track is constant.
    First,
    /// These frames, the first and the last among them.
    Some(Vec<usize>),
    /// Every frame. Dropping any would not pay for a list of times.
    All,
}

impl Kept {
    /// How many of so many `frames` it keeps.
    pub fn count(&self, frames: usize) -> usize {
        match self {
            Self::First => 1,
            Self::Some(kept) => kept.len(),
            Self::All => frames,
        }
    }

    /// Thins out values that there is one of for each frame.
    pub fn pick<V: Copy>(&self, mut values: Vec<V>) -> Vec<V> {
        if let Self::Some(frames) = self {
            frames.iter().enumerate().for_each(|(key, &frame)| values[key] = values[frame]);
        }
        values.truncate(self.count(values.len()));
        values
    }
}

/// Picks keys so that frame `i` stays within `allowed(i)` of its value.
pub(super) fn choose<P: Path>(keys: &[[f32; 4]], times: &[f32], allowed: impl Fn(usize) -> f32) -> Kept {
    let (key, last) = (|frame: usize| f32x4::from_array(keys[frame]), keys.len() - 1);
    let holds = |frame: usize| {
        P::from_anchor(key(0), key(frame)).is_some_and(|apart| (apart * apart).reduce_add() <= allowed(frame).powi(2))
    };
    if (1..=last).all(holds) {
        return Kept::First;
    }
    // With this many keys or more, a list of times costs more than it saves.
    let too_many = (keys.len() * 4 * P::WIDTH).saturating_sub(ACCESSOR_BYTES).div_ceil(4 * P::WIDTH + TIME_BYTES);
    // Most keys of most tracks fail this cheap test, which any key that can go must pass.
    let mut staying = 2;
    for (before, three) in keys.windows(3).enumerate() {
        let bulge = P::bulge_squared(three[0].into(), three[1].into(), three[2].into());
        staying += usize::from(bulge > (2.0 * allowed(before + 1)).powi(2));
        if staying >= too_many {
            return Kept::All;
        }
    }

    // From each kept key, narrow a window of slopes that pass near every key since, and go on
    // while the line to the next key stays inside it. That takes one pass.
    let per_axis = (P::WIDTH as f32).sqrt().recip();
    let mut kept = vec![0];
    let mut anchor = 0;
    while anchor < last {
        let (mut low, mut high) = (f32x4::splat(f32::NEG_INFINITY), f32x4::splat(f32::INFINITY));
        let mut reached = anchor + 1;
        for frame in anchor + 1..=last {
            let Some(apart) = P::from_anchor(key(anchor), key(frame)) else { break };
            let per_second = (times[frame] - times[anchor]).recip();
            let (slope, margin) = (apart * per_second, f32x4::splat(allowed(frame) * per_axis * per_second));
            if (slope.simd_lt(low) | slope.simd_gt(high)).any() {
                break;
            }
            (low, high, reached) = (low.fast_max(slope - margin), high.fast_min(slope + margin), frame);
        }
        anchor = reached;
        kept.push(anchor);
    }
    if kept.len() < too_many { Kept::Some(kept) } else { Kept::All }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::{Quat, Vec3, about, angle_between};

    fn choose_rotations(rotations: &[Quat], allowed: f32) -> Kept {
        let keys: Vec<_> = rotations.iter().map(|rotation| rotation.coords.into()).collect();
        let times: Vec<_> = (0..keys.len()).map(|frame| frame as f32 / 30.0).collect();
        choose::<Rotations>(&keys, &times, |_| allowed)
    }

    #[test]
    fn a_steady_turn_needs_a_key_only_now_and_then() {
        let turn: Vec<_> = (0..=80).map(|frame| about(Vec3::y(), (frame as f32).to_radians() * 1.1)).collect();
        assert_eq!(choose_rotations(&turn, 1e-5), Kept::Some(vec![0, 40, 80]));
        assert_eq!(choose_rotations(&[turn[7]; 9], 1e-5), Kept::First);
    }

    #[test]
    fn dropped_keys_stay_within_the_tolerance() {
        let wobble = |t: f32| Quat::from_euler_angles((t * 0.03).sin(), (t * 0.05).cos(), t * 0.004);
        let rotations: Vec<_> = (0..300).map(|frame| wobble(frame as f32)).collect();
        for allowed in [3e-3, 1e-2, 0.1] {
            let Kept::Some(kept) = choose_rotations(&rotations, allowed) else {
                panic!("nothing dropped at {allowed}")
            };
            for span in kept.windows(2) {
                for frame in span[0]..span[1] {
                    let share = (frame - span[0]) as f32 / (span[1] - span[0]) as f32;
                    let played = rotations[span[0]].slerp(&rotations[span[1]], share);
                    assert!(angle_between(played, rotations[frame]) <= allowed);
                }
            }
        }
    }
}
