//! The numbers that everything is built on: `nalgebra` types over one frame or four.
//!
//! All of ikbake works in glTF's space: metres, right-handed, +Y up, a figure facing +Z with its
//! left at +X. Angles are radians unless a name says otherwise.

mod frames;
mod lanes;
mod rotation;

pub use frames::Frames;
pub(crate) use frames::{Block, advanced, advanced_transform};
pub(crate) use lanes::{LANES, Lanes, Mask, Wide, smoothstep, splat};
pub use rotation::angle_between;
pub(crate) use rotation::{
    about, arc, blend, canonical, from_half_angles, normalized, perpendicular, power, reflected, roll_to_share,
    rotation_vector, twist_angle, twist_between, unit_or, up_within,
};

/// A point or a direction.
pub type Vec3<T = f32> = nalgebra::Vector3<T>;
/// A rotation.
pub type Quat<T = f32> = nalgebra::UnitQuaternion<T>;
/// A rotation and then a translation. Rigs have no scale.
pub type Transform<T = f32> = nalgebra::Isometry3<T>;

/// A transform from its parts.
#[inline(always)]
pub fn transform<T: Lanes>(position: Vec3<T>, rotation: Quat<T>) -> Transform<T> {
    Transform::from_parts(position.into(), rotation)
}

/// A transform `share` of the way from one to another.
#[inline(always)]
pub(crate) fn mix<T: Lanes>(from: &Transform<T>, to: &Transform<T>, share: T) -> Transform<T> {
    let position = from.position() + (to.position() - from.position()) * share;
    transform(position, blend(from.rotation, to.rotation, share))
}

/// The part of a matrix that turns and scales.
pub(crate) fn linear(matrix: &nalgebra::Matrix4<f32>) -> nalgebra::Matrix3<f32> {
    matrix.fixed_view::<3, 3>(0, 0).into()
}

/// A box along the axes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Aabb {
    pub low: Vec3,
    pub high: Vec3,
}

impl Aabb {
    /// The box around those points that are numbers.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        points.into_iter().filter(|it| it.sum().is_finite()).map(|it| Self { low: it, high: it }).reduce(Self::union)
    }

    /// The same, or the origin if there are none.
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        Self::around(points).unwrap_or_default()
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.inf(&other.low), high: self.high.sup(&other.high) }
    }

    pub fn centre(&self) -> Vec3 {
        (self.low + self.high) / 2.0
    }

    pub fn size(&self) -> Vec3 {
        self.high - self.low
    }

    pub fn diagonal(&self) -> f32 {
        self.size().norm()
    }

    /// How far outside it a point is, in lengths of its diagonal.
    pub fn gap(&self, point: Vec3) -> f32 {
        (point - point.sup(&self.low).inf(&self.high)).norm() / self.diagonal()
    }
}

/// The value that a `share` of some values lie below.
pub(crate) fn quantile(values: impl Iterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<_> = values.collect();
    let rank = (values.len().checked_sub(1)? as f32 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

/// Shorthands for a [`Transform`].
pub trait Placed<T> {
    /// Where its origin is.
    fn position(&self) -> Vec3<T>;
    /// Carries a point from its frame into its parent's.
    fn place(&self, point: Vec3<T>) -> Vec3<T>;
    /// Carries a point from its parent's frame into its own.
    fn localize(&self, point: Vec3<T>) -> Vec3<T>;
}

impl<T: Lanes> Placed<T> for Transform<T> {
    #[inline(always)]
    fn position(&self) -> Vec3<T> {
        self.translation.vector
    }

    #[inline(always)]
    fn place(&self, point: Vec3<T>) -> Vec3<T> {
        self.translation.vector + self.rotation * point
    }

    #[inline(always)]
    fn localize(&self, point: Vec3<T>) -> Vec3<T> {
        self.rotation.inverse() * (point - self.translation.vector)
    }
}
