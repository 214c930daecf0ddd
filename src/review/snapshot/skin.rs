//! A few numbers for the skin that each joint carries, which change when it is bound wrongly.

use nalgebra::Vector3;

use super::MOST_STEPS;
use crate::rig::SkinVertex;

/// The weighted centre of a joint's vertices at rest, their standard deviation along each axis of the world, and the
/// mean of their indices.
pub(crate) type SkinShape = [i64; 7];

/// The numbers are in tenths.
pub(super) const DECIMALS: [u32; 7] = [1; 7];
const STEPS_PER_MILLIMETRE: f64 = 10.0;
/// A joint whose weights add up to less than this moves nothing that can be seen.
const LEAST_WEIGHT: f64 = 0.01;

/// The shape that each of `count` joints carries. `owners` says which of them each joint of the skeleton counts as.
pub(crate) fn skin_shapes(skin: &[SkinVertex], owners: &[Option<usize>], count: usize) -> Vec<Option<SkinShape>> {
    let mut sums = vec![(0.0, Vector3::zeros(), Vector3::zeros(), 0.0); count];
    for (index, vertex) in skin.iter().enumerate() {
        let steps = vertex.position.cast::<f64>() * 1e3 * STEPS_PER_MILLIMETRE;
        for (joint, weight) in vertex.joints.into_iter().zip(vertex.weights.map(f64::from)) {
            let Some(owner) = owners[joint as usize] else { continue };
            let (total, sum, sum_of_squares, indices) = &mut sums[owner];
            *total += weight;
            *indices += index as f64 * weight;
            *sum += steps * weight;
            *sum_of_squares += steps.component_mul(&steps) * weight;
        }
    }
    let shape = |(total, sum, sum_of_squares, indices): (f64, Vector3<f64>, Vector3<f64>, f64)| {
        let centre = sum / total;
        let spread = (sum_of_squares / total - centre.component_mul(&centre)).map(|variance| variance.max(0.0).sqrt());
        let numbers = [centre.x, centre.y, centre.z, spread.x, spread.y, spread.z, 10.0 * indices / total];
        let most = f64::from(MOST_STEPS);
        (total >= LEAST_WEIGHT).then(|| numbers.map(|steps| steps.clamp(-most, most).round() as i64))
    };
    sums.into_iter().map(shape).collect()
}

/// Tells a joint's vertices from those of another joint, even if they have the same shape.
pub(super) fn mean_index(shape: &SkinShape) -> i64 {
    shape[6]
}

/// The larger of how far the centre moved and how much the spread changed.
pub(super) fn millimetres_between(old: &SkinShape, new: &SkinShape) -> f32 {
    let gap = |first: usize| Vector3::from_fn(|axis, _| old[first + axis].abs_diff(new[first + axis]) as f64).norm();
    (gap(0).max(gap(3)) / STEPS_PER_MILLIMETRE) as f32
}
