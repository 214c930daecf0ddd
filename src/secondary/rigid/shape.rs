//! The shapes of rigid bodies.

use nalgebra::Matrix3;

use crate::math::Vec3;

/// What Bullet grows a capsule's bounding box by, before it takes that box's inertia for the capsule's.
const MARGIN: f32 = 0.04;

/// A shape around its body's origin.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Sphere {
        radius: f32,
    },
    /// Its straight part lies along Y.
    Capsule {
        radius: f32,
        half_length: f32,
    },
    Box {
        half_size: Vec3,
    },
}

impl Shape {
    /// The moments of inertia of a unit mass.
    pub(super) fn inertia(self) -> Vec3 {
        let half_size = match self {
            Self::Sphere { radius } => return Vec3::repeat(0.4 * radius * radius),
            Self::Capsule { radius, half_length } => Vec3::new(radius, radius + half_length, radius).add_scalar(MARGIN),
            Self::Box { half_size } => half_size,
        };
        let squares = half_size.component_mul(&half_size);
        (Vec3::repeat(squares.sum()) - squares) / 3.0
    }

    /// Half the size of the box around it in the world, when it has these `axes`.
    pub(super) fn extent(self, axes: &Matrix3<f32>) -> Vec3 {
        match self {
            Self::Sphere { radius } => Vec3::repeat(radius),
            Self::Capsule { radius, half_length } => (axes.column(1).abs() * half_length).add_scalar(radius),
            Self::Box { half_size } => axes.abs() * half_size,
        }
    }
}
