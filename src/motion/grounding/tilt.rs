//! A take whose whole world is tilted, so that it climbs in one direction.

use nalgebra::{Matrix2, Vector2};

use super::support_points::SupportPoints;
use super::{SOUND, extent};
use crate::math::{Transform, Vec3, arc, transform};
use crate::motion::stance::SAME_LEVEL;

/// A slope steeper than this is a real ramp, or stairs.
const STEEPEST_TILT: f32 = 8f32.to_radians();
/// Footprints show a slope only along a direction in which they have this standard deviation.
const LEAST_SPREAD: f32 = 0.3;
/// They lie on a plane if it leaves less than this share of the variance of their heights.
const MOST_UNEXPLAINED: f32 = 0.1;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Slope {
    /// The footprints lie on no sloping plane.
    Level,
    /// With the move that makes their plane the floor.
    Tilted(Transform),
    Ramp,
}

/// Fits a plane to the footprints, by least squares.
pub(super) fn slope(points: &SupportPoints) -> Slope {
    let frames = Vec::from_iter(points.standing_on_ground());
    let count = frames.len().max(1) as f32;
    let centre = frames.iter().map(|&frame| points.lowest_foot(frame)).sum::<Vec3>() / count;
    let middle = frames.iter().sum::<usize>() as f32 / count;
    let prints = Vec::from_iter(frames.iter().map(|&frame| points.lowest_foot(frame) - centre));

    let (mut spread, mut rise) = (Matrix2::zeros(), Vector2::zeros());
    let (mut height_variance, mut time_variance, mut rise_in_time) = (0.0, 0.0, 0.0);
    for (print, &frame) in prints.iter().zip(&frames) {
        let time = frame as f32 - middle;
        spread += print.xz() * print.xz().transpose() / count;
        rise += print.xz() * print.y / count;
        height_variance += print.y * print.y / count;
        time_variance += time * time / count;
        rise_in_time += time * print.y / count;
    }
    if !spread.iter().all(|value: &f32| value.is_finite()) {
        return Slope::Level;
    }
    let gradient = spread.pseudo_inverse(LEAST_SPREAD.powi(2)).unwrap_or_default() * rise;
    let explained = gradient.dot(&rise);
    let is_plane = explained > (1.0 - MOST_UNEXPLAINED) * height_variance;
    // A straight walk that drifts steadily has a slope too, but its planted feet rise, so time explains more.
    let is_drift = rise_in_time * rise_in_time >= explained * time_variance;
    if !is_plane || is_drift || !is_even_slope(&prints, gradient) {
        return Slope::Level;
    }
    if gradient.norm().atan() > STEEPEST_TILT {
        return Slope::Ramp;
    }
    // The take starts where it did.
    let start = points.hips[0].xz();
    let pivot = Vec3::new(start.x, centre.y + gradient.dot(&(start - centre.xz())), start.y);
    let turn = arc(Vec3::new(-gradient.x, 1.0, -gradient.y).normalize(), Vec3::y());
    Slope::Tilted(transform(Vec3::new(start.x, 0.0, start.y) - turn * pivot, turn))
}

/// Whether footprints go all the way up a plane that rises enough to matter. One would also fit two level grounds.
fn is_even_slope(prints: &[Vec3], gradient: Vector2<f32>) -> bool {
    let on_plane = |print: &Vec3| gradient.dot(&print.xz());
    let mut heights = Vec::from_iter(prints.iter().map(on_plane));
    heights.sort_by(f32::total_cmp);
    let rise = extent(heights.iter().copied());
    rise > SOUND
        && heights.windows(2).all(|pair| pair[1] - pair[0] < rise / 2.0)
        && extent(prints.iter().map(|print| print.y - on_plane(print))) < SAME_LEVEL
}
