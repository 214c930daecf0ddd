//! Rotations as Euler angles that change smoothly from key to key.

use std::f64::consts::{PI, TAU};

use nalgebra::{UnitQuaternion, Vector3};

pub(super) type Rotation = UnitQuaternion<f64>;
/// Radians about X, Y and Z.
pub(super) type Angles = Vector3<f64>;

/// Where the cosine of the middle angle is below this, the outer axes are one, and only rounding tells them apart.
const GIMBAL_LOCK: f64 = 1e-5;

/// The three fixed axes that a point is turned about, first to last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Order(pub [usize; 3]);

fn about(axis: usize, angle: f64) -> Rotation {
    Rotation::from_axis_angle(&Vector3::ith_axis(axis), angle)
}

impl Order {
    pub const XYZ: Self = Self([0, 1, 2]);

    pub fn rotation(self, angles: Angles) -> Rotation {
        let [first, middle, last] = self.0.map(|axis| about(axis, angles[axis]));
        last * middle * first
    }

    /// Of all the angles that give this rotation, those nearest to `previous`.
    pub fn angles(self, rotation: Rotation, previous: Angles) -> Angles {
        let [first, middle, last] = self.0;
        let sign = if (first + 1) % 3 == middle { 1.0 } else { -1.0 };
        let turned = rotation * Vector3::ith(first, 1.0);
        let cosine = turned[first].hypot(turned[middle]);
        let mut angles = Angles::zeros();
        angles[middle] = (-sign * turned[last]).atan2(cosine);
        angles[last] = if cosine < GIMBAL_LOCK { previous[last] } else { (sign * turned[middle]).atan2(turned[first]) };
        // Taking the first angle from what is left keeps the three consistent near gimbal lock.
        let left = self.rotation(angles).inverse() * rotation;
        angles[first] = 2.0 * left.coords[first].atan2(left.w);

        let mut other = angles.add_scalar(PI);
        other[middle] = PI - angles[middle];
        let [one, other] = [angles, other].map(|it| it - (it - previous).map(|step| (step / TAU).round() * TAU));
        if (one - previous).norm_squared() <= (other - previous).norm_squared() { one } else { other }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

    #[test]
    fn every_order_gives_its_rotation_back_on_a_grid_that_meets_gimbal_lock() {
        for order in ORDERS.map(Order) {
            for cell in 0..12 * 12 * 12 {
                let angles =
                    Angles::from([cell % 12, cell / 12 % 12, cell / 144].map(|step| f64::from(step) * TAU / 12.0));
                let rotation = order.rotation(angles);
                let found = order.angles(rotation, Angles::new(0.3, -2.0, 9.0));
                assert!(order.rotation(found).angle_to(&rotation) < 1e-6, "{order:?} {angles}");
            }
        }
    }

    #[test]
    fn two_full_turns_about_any_axis_never_jump() {
        for (order, axis) in ORDERS.map(Order).into_iter().flat_map(|order| [0, 1, 2].map(|axis| (order, axis))) {
            let mut angles = Angles::zeros();
            for step in 1..=48 {
                angles = order.angles(about(axis, f64::from(step) * TAU / 24.0), angles);
            }
            assert!((angles - Angles::ith(axis, 2.0 * TAU)).norm() < 1e-6, "{order:?} {angles}");
        }
    }
}
