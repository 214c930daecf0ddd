//! How nearly a clip ends as it began, which decides whether it loops.

use crate::math::{Placed, Transform, Vec3, about, transform, twist_angle};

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
