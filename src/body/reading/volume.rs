//! The piece of skin that one joint moves, as a capsule.

use crate::math::{Vec3, unit_or};

/// The share of a piece's vertices at each end that may be strays.
const TRIM: usize = 50;
/// The cost of lying behind a piece by one's own radius. Joints carry what lies ahead of them.
const BEHIND: f32 = 1.0;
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
    /// How far it reaches along that axis from its middle, backward and forward.
    pub span: [f32; 2],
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
        let across: f32 =
            points.iter().map(|(point, weight)| (point - centroid).cross(&axis).norm_squared() * weight).sum();
        let heaviest = points.iter().map(|(_, weight)| *weight).fold(0.0, f32::max);
        let own = points.iter().filter(|(_, weight)| *weight >= 0.3 * heaviest);
        let mut along = Vec::from_iter(own.map(|(point, _)| (point - centroid).dot(&axis)));
        along.sort_by(f32::total_cmp);
        let span = [along[along.len() / TRIM], along[along.len() - 1 - along.len() / TRIM]];
        let volume = Self { mass, centroid, root: pivot, axis, span, radius: (across / mass).sqrt().max(least_radius) };
        let is_apart = (centroid - pivot).norm() > 2.5 * volume.extent();
        Some(if is_apart { Self { root: centroid, ..volume } } else { volume })
    }

    /// A joint with no skin.
    pub fn point(at: Vec3, radius: f32) -> Self {
        Self { mass: 0.0, centroid: at, root: at, axis: Vec3::y(), span: [0.0; 2], radius }
    }

    /// From its middle to its farthest point.
    pub fn extent(&self) -> f32 {
        (self.span[1] - self.span[0]) / 2.0 + self.radius
    }

    /// How unlikely it is to carry another: near 0 for a joint on its axis, and near 1 for one on its surface.
    pub fn cost_of_carrying(&self, child: &Self) -> f32 {
        let offset = child.root - self.centroid;
        let (along, rear) = (offset.dot(&self.axis), (self.root - self.centroid).dot(&self.axis).min(self.span[0]));
        let (behind, ahead) = ((rear - along).max(0.0), (along - self.span[1]).max(0.0));
        let distance = (offset.cross(&self.axis).norm_squared() + (behind + ahead).powi(2)).sqrt();
        distance / (1.5 * self.radius + 0.5 * child.radius)
            + BEHIND * behind / child.radius
            + SPAN * (child.root - self.root).norm() / self.extent()
    }

    /// Whether the two could be a left and a right one, seen from a point between them.
    pub fn matches(&self, other: &Self, between: Vec3) -> bool {
        let alike = |a: f32, b: f32, share: f32| a.min(b) >= share * a.max(b);
        (self.root - other.root).norm() > 0.3 * (self.root - between).norm()
            && alike(self.extent(), other.extent(), 0.7)
            && alike((self.root - between).norm(), (other.root - between).norm(), 0.85)
    }
}
