//! Sequential impulses: constraints on one speed each, solved in turn.

use nalgebra::Matrix3;
use wide::f32x4;

use crate::math::Vec3;

/// How often each constraint is visited in a step.
pub(super) const ITERATIONS: usize = 10;

/// A body as the constraints see it. One that nothing can move has no inverse mass or inertia.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Mass {
    pub inverse: f32,
    /// In the world's axes.
    pub inverse_inertia: Matrix3<f32>,
}

/// A linear and an angular vector, each padded to four lanes.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Twist([f32x4; 2]);

impl Twist {
    #[inline(always)]
    pub fn new(linear: Vec3, angular: Vec3) -> Self {
        Self([
            f32x4::from_array([linear.x, linear.y, linear.z, 0.0]),
            f32x4::from_array([angular.x, angular.y, angular.z, 0.0]),
        ])
    }

    #[inline(always)]
    pub fn parts(&self) -> [Vec3; 2] {
        let ([x, y, z, _], [pitch, yaw, roll, _]) = (self.0[0].to_array(), self.0[1].to_array());
        [Vec3::new(x, y, z), Vec3::new(pitch, yaw, roll)]
    }

    #[inline(always)]
    fn products(&self, other: &Self) -> f32x4 {
        self.0[0] * other.0[0] + self.0[1] * other.0[1]
    }

    #[inline(always)]
    fn add(&mut self, other: &Self, scale: f32x4) {
        self.0[0] += other.0[0] * scale;
        self.0[1] += other.0[1] * scale;
    }
}

/// A constraint on one speed of a second body relative to a first.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    /// What each body's velocity adds to the speed.
    jacobians: [Twist; 2],
    /// What a unit impulse adds to each body's velocity.
    responses: [Twist; 2],
    bodies: [usize; 2],
    /// The impulse that changes the speed by 1.
    mass: f32,
    target: f32,
    bounds: [f32; 2],
    impulse: f32,
}

/// The speed that a row seeks, and the least and the greatest impulse that it may use.
pub(super) type Aim = (f32, [f32; 2]);

impl Row {
    /// A row on the speed along `axis` of a point that lies at `arms` from the bodies' centres.
    #[inline(always)]
    pub fn linear(bodies: [usize; 2], masses: &[Mass], axis: Vec3, arms: [Vec3; 2], aim: Aim) -> Self {
        Self::new(bodies, masses, axis, [axis.cross(&arms[0]), arms[1].cross(&axis)], aim)
    }

    /// A row on the spin about `axis`.
    #[inline(always)]
    pub fn angular(bodies: [usize; 2], masses: &[Mass], axis: Vec3, aim: Aim) -> Self {
        Self::new(bodies, masses, Vec3::zeros(), [-axis, axis], aim)
    }

    #[inline(always)]
    fn new(bodies: [usize; 2], masses: &[Mass], linear: Vec3, angular: [Vec3; 2], (target, bounds): Aim) -> Self {
        let (first, second) = (&masses[bodies[0]], &masses[bodies[1]]);
        let jacobians = [Twist::new(-linear, angular[0]), Twist::new(linear, angular[1])];
        let responses = [
            Twist::new(linear * -first.inverse, first.inverse_inertia * angular[0]),
            Twist::new(linear * second.inverse, second.inverse_inertia * angular[1]),
        ];
        let give = (jacobians[0].products(&responses[0]) + jacobians[1].products(&responses[1])).reduce_add();
        let mass = if give > 0.0 { give.recip() } else { 0.0 };
        Self { jacobians, responses, bodies, mass, target, bounds, impulse: 0.0 }
    }

    #[inline(always)]
    fn solve(&mut self, velocities: &mut [Twist]) {
        let [first, second] = self.bodies;
        let products = self.jacobians[0].products(&velocities[first]) + self.jacobians[1].products(&velocities[second]);
        let wanted = f32x4::splat(self.impulse + (self.target - products.reduce_add()) * self.mass);
        let impulse = wanted.fast_max(f32x4::splat(self.bounds[0])).fast_min(f32x4::splat(self.bounds[1]));
        let change = impulse - f32x4::splat(self.impulse);
        self.impulse = impulse.to_array()[0];
        velocities[first].add(&self.responses[0], change);
        velocities[second].add(&self.responses[1], change);
    }
}

/// The constraints of one step.
#[derive(Debug, Default)]
pub(super) struct Rows {
    pub joints: Vec<Row>,
    pub contacts: Vec<Row>,
    /// For each contact, a row along its surface, and the coefficient of friction.
    pub frictions: Vec<(Row, f32)>,
}

impl Rows {
    pub fn clear(&mut self) {
        self.joints.clear();
        self.contacts.clear();
        self.frictions.clear();
    }

    pub fn solve(&mut self, velocities: &mut [Twist]) {
        for _ in 0..ITERATIONS {
            for row in &mut self.joints {
                row.solve(velocities);
            }
            for row in &mut self.contacts {
                row.solve(velocities);
            }
            for ((row, friction), contact) in self.frictions.iter_mut().zip(&self.contacts) {
                let most = *friction * contact.impulse;
                if most > 0.0 {
                    row.bounds = [-most, most];
                    row.solve(velocities);
                }
            }
        }
    }
}
