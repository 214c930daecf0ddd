//! How nearly a clip ends as it began, which decides whether it loops, and closing what gap there is.

use crate::math::{Placed, Quat, Transform, Vec3, about, transform, twist_angle};

/// A clip loops if it ends this near its first pose, or this near when its source says that it loops.
const CLOSED: f32 = 0.015;
const CLOSED_IF_DECLARED: f32 = 0.2;
/// A loop that ends this near its first pose is closed on purpose.
const EXACTLY_CLOSED: f32 = 0.002;

/// The widest gap between a clip's last pose and its first, once that is moved on by one round.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Seam(f32);

impl Seam {
    /// `points` are on the first frame and on the last, of a body of this `size` beside the standard.
    pub fn new(round: &Transform, points: impl Iterator<Item = [Vec3; 2]>, size: f32) -> Self {
        Self(points.map(|[first, last]| (round.place(first) - last).norm() / size).fold(0.0, f32::max))
    }

    /// Whether the clip is a loop. Its source may have `declared` it one.
    pub fn loops(self, declared: bool) -> bool {
        self.0 < if declared { CLOSED_IF_DECLARED } else { CLOSED }
    }

    /// Whether it is meant to end exactly as it began.
    pub fn is_closed(self, declared: bool) -> bool {
        self.0 < if declared { CLOSED } else { EXACTLY_CLOSED }
    }
}

/// What one round of a loop does to a body, given one of its joints at both ends: a move, and a turn about `up`.
pub(crate) fn round_between(first: &Transform, last: &Transform, up: Vec3) -> Transform {
    let turn = about(up, twist_angle(last.rotation * first.rotation.inverse(), up));
    transform(last.position() - turn * first.position(), turn)
}

/// Makes a track end where `round` puts its start, taking up the gap at the pace of `progress`. Then matches the
/// speeds at its ends over `ease` frames, as far as they differ by more than they change from frame to frame.
pub(crate) fn close_track(track: &mut [Transform], round: &Transform, progress: &[f32], ease: usize) {
    let (last, back) = (track.len() - 1, round.rotation.inverse());
    let wanted = round * track[0];
    let (shift, turn) = (wanted.position() - track[last].position(), rotation_from(&track[last], &wanted));
    for (key, &done) in track.iter_mut().zip(progress) {
        adjust(key, (back * -shift).lerp(&shift, done) / 2.0, turn * (done - 0.5));
    }
    if ease < 2 {
        return;
    }

    let around = [track[last - 2], track[last - 1], track[last], round * track[1], round * track[2]];
    let jolt = |step: fn(&Transform, &Transform) -> Vec3| {
        let change = |at: usize| step(&around[at], &around[at + 1]) - step(&around[at - 1], &around[at]);
        change(2) - change(2).cap_magnitude(change(1).norm().min(change(3).norm()))
    };
    let (shift, turn) = (jolt(|from, to| to.position() - from.position()), jolt(rotation_from));
    for away in 1..ease {
        let share = -0.5 * away as f32 * ((ease - away) as f32 / (ease - 1) as f32).powi(2);
        adjust(&mut track[away], back * shift * share, turn * share);
        adjust(&mut track[last - away], shift * share, turn * share);
    }
}

/// The rotation vector from one key to another, in the first's own frame.
fn rotation_from(from: &Transform, to: &Transform) -> Vec3 {
    (from.rotation.inverse() * to.rotation).scaled_axis()
}

fn adjust(key: &mut Transform, shift: Vec3, turn: Vec3) {
    *key = transform(key.position() + shift, key.rotation * Quat::from_scaled_axis(turn));
}

/// How much of its time in the air a foot has had by each frame, from 0 to 1, given how firmly it is `planted` on each.
/// One that is never lifted goes evenly.
pub(crate) fn swing_progress(planted: &[f32]) -> Vec<f32> {
    let mut progress = vec![0.0];
    for pair in planted.windows(2) {
        progress.push(progress[progress.len() - 1] + 1.001 - (pair[0] + pair[1]) / 2.0);
    }
    progress.iter().map(|done| done / progress[progress.len() - 1]).collect()
}
