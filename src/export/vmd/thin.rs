//! Choosing the keys of a VMD track, and the Bezier curves between them.

use ikbake_formats::mmd::vmd::Bezier;

use crate::clip::Ease;
use crate::math::{Quat, Vec3, rotation_vector};

/// How many ever longer spans may fail in a row before the search for a longer one stops.
const PATIENCE: usize = 3;
/// With its inner points at these times, a curve's parameter is its time, so that fitting it is linear.
const TIMES: [u8; 2] = [42, 85];
/// The widest turn between two keys. Nearer to half a turn, a player could go the other way round.
const WIDEST_TURN: f32 = 2.5;

/// The frames to key, of so many, each with what `fit` found for the span that ends there.
///
/// Each key goes as far ahead as `fit` allows. Keys on adjacent frames need no fit, and get `plain`.
fn keys<T: Copy>(frames: usize, plain: T, fit: impl Fn(usize, usize) -> Option<T>) -> Vec<(usize, T)> {
    let mut keys = vec![(0, plain)];
    while let Some(&(start, _)) = keys.last().filter(|key| key.0 + 1 < frames) {
        let (mut best, mut end, mut failures) = ((start + 1, plain), start + 1, 0);
        while end + 1 < frames && failures < PATIENCE {
            // Longer strides keep the work linear in the length of a hold.
            end = (end + 1 + (end - start) / 6).min(frames - 1);
            (best, failures) = fit(start, end).map_or((best, failures + 1), |found| ((end, found), 0));
        }
        keys.push(best);
    }
    keys
}

/// The frames of a morph that keep straight lines within `allowed` of its weights.
pub(super) fn morph_frames(weights: &[f32], allowed: f32) -> Vec<usize> {
    let fit = |start: usize, end: usize| {
        let slope = (weights[end] - weights[start]) / (end - start) as f32;
        let is_close =
            |frame: usize| (weights[start] + slope * (frame - start) as f32 - weights[frame]).abs() <= allowed;
        (start..end).all(is_close).then_some(())
    };
    keys(weights.len(), (), fit).into_iter().map(|(frame, ())| frame).collect()
}

/// One bone on every frame.
pub(super) struct BoneTrack {
    /// From its rest, in its parent's frame.
    pub shifts: Vec<Vec3>,
    pub turns: Vec<Quat>,
    /// How far its keys may move it on each frame.
    pub allowed: Vec<f32>,
    /// How far from it an error in its angle is measured.
    pub lever: f32,
}

impl BoneTrack {
    /// The frames to key, each with the curves of X, Y, Z and rotation that lead to it. `slack` multiplies what is allowed.
    pub fn keys(&self, slack: f32) -> Vec<(usize, [Bezier; 4])> {
        keys(self.turns.len(), [Bezier::LINEAR; 4], |start, end| {
            let allowed = |step: usize| self.allowed[start + step] * slack;
            let back = self.turns[start].inverse();
            let turns =
                Vec::from_iter(self.turns[start..=end].iter().map(|turn| rotation_vector(back * turn) * self.lever));
            let turn = ease(&turns, &allowed).filter(|_| turns[end - start].norm() < WIDEST_TURN * self.lever)?;
            let shift = |axis: usize| {
                let along = |shift: &Vec3| Vec3::x() * (shift[axis] - self.shifts[start][axis]);
                ease(&Vec::from_iter(self.shifts[start..=end].iter().map(along)), &allowed)
            };
            Some([shift(0)?, shift(1)?, shift(2)?, turn])
        })
    }
}

/// A curve that takes a point along the line from the first of `path`, the origin, to its last, and keeps it near each.
fn ease(path: &[Vec3], allowed: &dyn Fn(usize) -> f32) -> Option<Bezier> {
    let (steps, way) = (path.len() - 1, path[path.len() - 1]);
    let time = |step: usize| step as f32 / steps as f32;
    let follows = |progress: &dyn Fn(f32) -> f32| {
        (1..steps).all(|step| (way * progress(time(step)) - path[step]).norm() <= allowed(step))
    };
    if follows(&|time| time) {
        return Some(Bezier::LINEAR);
    }
    // Least squares for how far the two inner points lie above the straight line. The small start settles a lone frame.
    let (mut matrix, mut sums) = (nalgebra::Matrix2::identity() * 1e-5, nalgebra::Vector2::zeros());
    for (step, point) in path.iter().enumerate() {
        let time = time(step);
        let weights = nalgebra::Vector2::new(1.0 - time, time) * (3.0 * time * (1.0 - time));
        matrix += weights * weights.transpose();
        sums += weights * (point.dot(&way) / way.norm_squared().max(1e-18) - time);
    }
    let (lifts, one) = (matrix.try_inverse()? * sums, f32::from(Bezier::ONE));
    let [y1, y2] = [0, 1].map(|point| (f32::from(TIMES[point]) + lifts[point] * one).round().clamp(0.0, one) as u8);
    let [times, values] = [TIMES, [y1, y2]].map(|bytes| bytes.map(|byte| f32::from(byte) / one));
    follows(&|time| Ease { times, values }.exactly_at(time)).then_some(Bezier { x1: TIMES[0], y1, x2: TIMES[1], y2 })
}
