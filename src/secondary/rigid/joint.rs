//! A joint with six coordinates, each of which is free, limited or locked, and may have a spring.

use super::impulse::{Aim, ITERATIONS, Mass, Row};
use crate::math::{Placed, Transform, Vec3, unit_or};
use crate::secondary::STEP;

/// The share of a limit's error that is removed on each step.
const LIMIT_CORRECTION: f32 = 0.5;
/// The most of the way to the limit ahead that a spring goes in one step.
const SPRING_APPROACH: f32 = 0.2;

/// Its coordinates are the second frame's origin in the first, and then the angles of its `Rz · Ry · Rx` there.
#[derive(Debug, Clone)]
pub(crate) struct SpringJoint {
    /// Two different bodies.
    pub bodies: [usize; 2],
    /// Its frame in each body's.
    pub frames: [Transform; 2],
    /// The least and the greatest of each coordinate. One whose least is greater is free.
    pub limits: [[f32; 2]; 6],
    pub stiffness: [f32; 6],
}

impl SpringJoint {
    /// Adds a row for each coordinate that is at a limit or has a spring.
    pub(super) fn add_rows(&self, places: &[Transform], masses: &[Mass], rows: &mut Vec<Row>) {
        let [first, second] = self.bodies;
        let (from, to) = (places[first] * self.frames[0], places[second] * self.frames[1]);
        let axes = from.rotation.to_rotation_matrix().into_inner();
        let shift = axes.tr_mul(&(to.position() - from.position()));
        let arms = [to.position() - places[first].position(), to.position() - places[second].position()];
        for axis in 0..3 {
            if let Some(aim) = self.aim(axis, shift[axis]) {
                rows.push(Row::linear(self.bodies, masses, axes.column(axis).into(), arms, aim));
            }
        }

        let turn = (from.rotation.inverse() * to.rotation).to_rotation_matrix().into_inner();
        let angles = [
            libm::atan2f(turn.m32, turn.m33),
            libm::asinf((-turn.m31).clamp(-1.0, 1.0)),
            libm::atan2f(turn.m21, turn.m11),
        ];
        let (x, z): (Vec3, Vec3) = (axes * turn.column(0), axes.column(2).into());
        let y = unit_or(z.cross(&x), axes.column(1).into());
        for (index, axis) in [y.cross(&z), y, x.cross(&y)].into_iter().enumerate() {
            if let Some(aim) = self.aim(3 + index, angles[index]) {
                rows.push(Row::angular(self.bodies, masses, axis, aim));
            }
        }
    }

    /// A limit acts only once it is broken. Until then, a spring is a motor toward 0.
    #[inline(always)]
    fn aim(&self, coordinate: usize, value: f32) -> Option<Aim> {
        let ([least, most], stiffness) = (self.limits[coordinate], self.stiffness[coordinate]);
        let toward = |limit: f32| (limit - value) * (LIMIT_CORRECTION / STEP);
        if least == most {
            return Some((toward(least), [f32::MIN, f32::MAX]));
        } else if least < most && value < least {
            return Some((toward(least), [0.0, f32::MAX]));
        } else if least < most && value > most {
            return Some((toward(most), [f32::MIN, 0.0]));
        }
        let force = -stiffness * value;
        if stiffness <= 0.0 || force == 0.0 {
            return None;
        }
        let mut speed = force / (ITERATIONS as f32 * STEP);
        if least < most {
            speed =
                speed.max((least - value) * (SPRING_APPROACH / STEP)).min((most - value) * (SPRING_APPROACH / STEP));
        }
        Some((speed, [-force.abs() * STEP, force.abs() * STEP]))
    }

    /// The farthest apart that it lets its bodies' centres be.
    pub(super) fn reach(&self) -> f32 {
        let play = Vec3::from_fn(|axis, _| self.limits[axis][0].abs().max(self.limits[axis][1].abs()));
        self.frames[0].position().norm() + self.frames[1].position().norm() + play.norm()
    }
}
