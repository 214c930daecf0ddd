//! The camera keys of a VMD, as curves of a clip.

use ikbake_formats::mmd::vmd::{Bezier, CameraKey};

use super::{METRES_PER_UNIT, point, usable};
use crate::clip::{Camera, Ease, ScalarTrack};
use crate::math::{Vec3, about, transform};

/// The degrees of view in files that are too old to store them.
const OLD_FIELD_OF_VIEW: f32 = 45.0;

/// Whether a key's numbers can be computed with.
pub(super) fn is_usable(key: &CameraKey) -> bool {
    usable(key.target.iter().chain(&key.rotation).chain([&key.distance]))
}

/// `keys` rise by frame. The curves have a point on every half frame, so that they are exact at 60 a second too.
pub(super) fn curves(keys: &[CameraKey]) -> Vec<(String, ScalarTrack)> {
    let Some(first) = keys.first() else { return Vec::new() };
    let (mut poses, mut shot) = (vec![(first.frame as f32, between(first, first, 0.0, 0))], 0);
    for pair in keys.windows(2) {
        let (from, to, halves) = (&pair[0], &pair[1], 2 * (pair[1].frame - pair[0].frame));
        // Keys on adjacent frames are a cut.
        if halves == 2 {
            poses.push((to.frame as f32, between(from, from, 0.0, shot)));
            shot += 1;
        } else {
            let on_half = |half: u32| between(from, to, half as f32 / halves as f32, shot);
            poses.extend((1..halves).map(|half| (from.frame as f32 + half as f32 / 2.0, on_half(half))));
        }
        poses.push((to.frame as f32, between(to, to, 0.0, shot)));
    }
    Camera::curves(&poses)
}

/// The camera at a `time` from 0 to 1 between two keys. Angles are blended as plain numbers.
fn between(from: &CameraKey, to: &CameraKey, time: f32, shot: u32) -> Camera {
    let eased = |channel: usize, start: f32, end: f32| {
        let bytes = to.lens.filter(|_| channel > 0).map_or(to.curve, |lens| lens.curves[channel - 1]);
        let [x1, x2, y1, y2] = bytes.map(|byte| f32::from(byte.min(Bezier::ONE)) / f32::from(Bezier::ONE));
        start + (end - start) * Ease { times: [x1, x2], values: [y1, y2] }.exactly_at(time)
    };
    let degrees = |key: &CameraKey| key.lens.map_or(OLD_FIELD_OF_VIEW, |lens| lens.field_of_view.clamp(1, 179) as f32);
    let target = point([0, 1, 2].map(|axis| eased(axis, from.target[axis], to.target[axis])));
    let [x, y, z] = [0, 1, 2].map(|axis| eased(3, from.rotation[axis], to.rotation[axis]));
    let rotation = about(Vec3::y(), y) * about(Vec3::x(), x) * about(Vec3::z(), -z);
    let distance = -eased(4, from.distance, to.distance) * METRES_PER_UNIT;
    let yfov = eased(5, degrees(from), degrees(to)).to_radians();
    Camera { place: transform(target + rotation * Vec3::z() * distance, rotation), distance, yfov, shot }
}
