//! The piece of skin that one joint moves, as a capsule.

use crate::math::{Vec3, unit_or};

/// Evenly spread points reach this many standard deviations from their middle.
const HALF_LENGTH: f32 = 1.7;
/// How much more a distance counts behind a piece than beside it or ahead. Joints carry what lies ahead of them.
const BEHIND: f32 = 2.5;
/// The weight of the distance between two joints in the cost of linking them. It only breaks ties.
const SPAN: f32 = 0.15;

#[derive(Debug, Clone, Copy)]
pub(super) struct Volume {
    /// Its share of the skin's weights.
    pub mass: f32,
    pub centroid: Vec3,
    /// Where it hangs from: its joint or, if that lies far from it, its middle.
    pub root: Vec3,
    /// The unit direction from its joint to its middle.
    pub axis: Vec3,
    /// How far it reaches along that axis, either way from its middle.
    pub half_length: f32,
    pub radius: f32,
}

impl Volume {
    /// Fits weighted points that move with a joint at `pivot`. Nothing is thinner than `least_radius`.
    pub fn fit(pivot: Vec3, points: &[(Vec3, f32)], least_radius: f32) -> Option<Self> {
        let mass: f32 = points.iter().map(|(_, weight)| weight).sum();
        if mass <= 0.0 {
            return None;
        }
        let centroid = points.iter().map(|(point, weight)| point * (weight / mass)).sum::<Vec3>();
        let axis = unit_or(centroid - pivot, Vec3::y());
        let (mut along, mut across) = (0.0, 0.0);
        for (point, weight) in points {
            along += (point - centroid).dot(&axis).powi(2) * weight / mass;
            across += (point - centroid).cross(&axis).norm_squared() * weight / mass;
        }
        let (half_length, radius) = (HALF_LENGTH * along.sqrt(), across.sqrt().max(least_radius));
        let is_apart = (centroid - pivot).norm() > 2.5 * (half_length + radius);
        Some(Self { mass, centroid, root: if is_apart { centroid } else { pivot }, axis, half_length, radius })
    }

    /// A joint with no skin.
    pub fn point(at: Vec3, radius: f32) -> Self {
        Self { mass: 0.0, centroid: at, root: at, axis: Vec3::y(), half_length: 0.0, radius }
    }

    /// From its middle to its farthest point.
    pub fn extent(&self) -> f32 {
        self.half_length + self.radius
    }

    /// How unlikely it is to carry another: near 0 for a joint on its axis, and near 1 for one on its surface.
    pub fn cost_of_carrying(&self, child: &Self) -> f32 {
        let (offset, rear) =
            (child.root - self.centroid, (self.root - self.centroid).dot(&self.axis).min(-self.half_length));
        let along = offset.dot(&self.axis);
        let past_ends = (along - self.half_length).max(BEHIND * (rear - along)).max(0.0);
        let distance = (offset.cross(&self.axis).norm_squared() + past_ends * past_ends).sqrt();
        distance / (1.5 * self.radius + 0.5 * child.radius) + SPAN * (child.root - self.root).norm() / self.extent()
    }

    /// Whether the two could be a left and a right one, seen from a point between them.
    pub fn matches(&self, other: &Self, between: Vec3) -> bool {
        let alike = |a: f32, b: f32, share: f32| a.min(b) >= share * a.max(b);
        (self.root - other.root).norm() > 0.3 * (self.root - between).norm()
            && alike(self.extent(), other.extent(), 0.7)
            && alike((self.root - between).norm(), (other.root - between).norm(), 0.85)
    }
}
