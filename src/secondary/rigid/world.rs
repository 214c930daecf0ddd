//! One run of a model's rigid bodies: gravity, contacts, impulses and movement, step by step.
//!
//! Contacts turn a difference in the last bit into millimetres, so `libm` stands in for each system's own maths.

use std::f32::consts::FRAC_PI_4;

use nalgebra::{Matrix3, Quaternion};

use super::contact::{Collision, Solid};
use super::impulse::{Mass, Row, Rows, Twist};
use super::{Drive, RigidBodies, RigidBody};
use crate::follow::GroundCast;
use crate::math::{Frames, Placed, Quat, Transform, Vec3, Wide, perpendicular, rotation_vector, transform};
use crate::secondary::{STEP, Simulation};

/// In units a second squared.
const GRAVITY: f32 = 98.0;
/// The floor's group, friction and restitution.
const FLOOR: (u16, f32, f32) = (1 << 15, 0.5, 0.88);
/// The share of a contact's depth that is removed on each step.
const CONTACT_CORRECTION: f32 = 0.2;
/// The most contacts in a step for each body, on average. Only bodies that were piled on one spot have more.
const CONTACTS_PER_BODY: usize = 16;
/// How many units past its reach a joint may be stretched before its second body is pulled back.
const OVERSTRETCH: f32 = 2.0;
/// A body that is this many units from its joint has left the model.
const ASTRAY: f32 = 1e4;

pub(super) struct World<'a> {
    model: &'a RigidBodies,
    /// By body, the share of its joint's keyed pose on each frame, if the clip switches its physics.
    switches: Vec<Option<Frames<Wide>>>,
    terrain: Option<GroundCast<'a>>,
    /// By body: its inverse moments of inertia, and the shares of its speed and spin that a step keeps.
    constants: Vec<(Vec3, [f32; 2])>,
    /// These three have one more entry than there are bodies, for the floor.
    places: Vec<Transform>,
    velocities: Vec<Twist>,
    masses: Vec<Mass>,
    solids: Vec<Solid>,
    /// The boxes around the bodies, from the lowest up.
    bounds: Vec<Bounds>,
    contacts: Vec<Collision>,
    rows: Rows,
    steps: usize,
}

#[derive(Clone, Copy)]
struct Bounds {
    body: usize,
    low: Vec3,
    high: Vec3,
}

impl<'a> World<'a> {
    pub fn new(
        model: &'a RigidBodies,
        switches: Vec<Option<Frames<Wide>>>,
        pose: &[Transform],
        terrain: Option<GroundCast<'a>>,
    ) -> Self {
        let count = model.bodies.len();
        let constants = |body: &RigidBody| {
            let inverse =
                (body.shape.inertia() * body.mass).map(|moment| if moment > 0.0 { moment.recip() } else { 0.0 });
            (inverse, body.damping.map(|damping| libm::powf(1.0 - damping, STEP)))
        };
        let mut world = Self {
            model,
            switches,
            terrain,
            constants: model.bodies.iter().map(constants).collect(),
            places: vec![Transform::identity(); count + 1],
            velocities: vec![Twist::default(); count + 1],
            masses: vec![Mass::default(); count + 1],
            solids: Vec::new(),
            bounds: (0..count).map(|body| Bounds { body, low: Vec3::zeros(), high: Vec3::zeros() }).collect(),
            contacts: Vec::new(),
            rows: Rows::default(),
            steps: 0,
        };
        world.reset(pose);
        world
    }

    /// Where a body is when it follows its joint.
    fn posed(&self, body: usize, pose: &[Transform]) -> Transform {
        let RigidBody { joint, offset, .. } = &self.model.bodies[body];
        transform(pose[*joint].position() / self.model.unit, pose[*joint].rotation) * offset
    }

    /// Puts every body on its joint, at rest.
    fn reset(&mut self, pose: &[Transform]) {
        for body in 0..self.model.bodies.len() {
            (self.places[body], self.velocities[body]) = (self.posed(body, pose), Twist::default());
        }
    }

    /// Moves the bodies that follow their joints, and gives the others gravity and damping.
    fn accelerate(&mut self, pose: &[Transform], frame: f32) {
        for (index, body) in self.model.bodies.iter().enumerate() {
            let is_off = self.switches[index].as_ref().is_some_and(|keyed| keyed.get(frame as usize) >= 1.0);
            if body.drive == Drive::Kinematic || is_off {
                let (from, to) = (self.places[index], self.posed(index, pose));
                let spin = rotation_vector(to.rotation * from.rotation.inverse());
                self.velocities[index] = Twist::new((to.position() - from.position()) / STEP, spin / STEP);
                (self.places[index], self.masses[index].inverse) = (to, 0.0);
            } else {
                let ([speed, spin], kept) = (self.velocities[index].parts(), self.constants[index].1);
                self.velocities[index] = Twist::new((speed - Vec3::y() * (GRAVITY * STEP)) * kept[0], spin * kept[1]);
                self.masses[index].inverse = body.mass.recip();
            }
        }
    }

    /// Brings inertias, solids and bounds up to date with the bodies' places.
    fn place_shapes(&mut self) {
        let bodies = &self.model.bodies;
        self.solids.clear();
        self.solids.extend(bodies.iter().zip(&self.places).map(|(body, place)| Solid::new(body.shape, place)));
        for bounds in &mut self.bounds {
            let (place, mass) = (&self.places[bounds.body], &mut self.masses[bounds.body]);
            let axes = place.rotation.to_rotation_matrix().into_inner();
            let extent = bodies[bounds.body].shape.extent(&axes);
            (bounds.low, bounds.high) = (place.position() - extent, place.position() + extent);
            mass.inverse_inertia = match mass.inverse > 0.0 {
                true => axes * Matrix3::from_diagonal(&self.constants[bounds.body].0) * axes.transpose(),
                false => Matrix3::zeros(),
            };
        }
        self.bounds.sort_by(|a, b| a.low.y.total_cmp(&b.low.y));
    }

    /// Sweeps up through the bounds, and adds rows wherever two bodies, or one and the floor, overlap.
    fn collide(&mut self) {
        let (bodies, floor) = (&self.model.bodies, self.model.bodies.len());
        for place in 0..self.bounds.len() {
            let own = self.bounds[place];
            let (body, is_free) = (&bodies[own.body], self.masses[own.body].inverse > 0.0);
            let level = (is_free && body.mask & FLOOR.0 != 0).then(|| self.floor_under(own.body));
            if let Some(level) = level.filter(|&level| own.low.y < level) {
                self.solids[own.body].touch_floor(level, &mut self.contacts);
                self.add_contact_rows([floor, own.body], body.friction * FLOOR.1, body.restitution * FLOOR.2);
            }
            for next in place + 1..self.bounds.len() {
                let Bounds { body: index, low, high } = self.bounds[next];
                if low.y > own.high.y || self.rows.contacts.len() > CONTACTS_PER_BODY * bodies.len() {
                    break;
                }
                let other = &bodies[index];
                let may_touch = body.mask & other.group != 0 && other.mask & body.group != 0;
                let is_near =
                    || low.x <= own.high.x && high.x >= own.low.x && low.z <= own.high.z && high.z >= own.low.z;
                if may_touch && (is_free || self.masses[index].inverse > 0.0) && is_near() {
                    self.solids[own.body].touch(&self.solids[index], &mut self.contacts);
                    let (friction, restitution) =
                        (body.friction * other.friction, body.restitution * other.restitution);
                    self.add_contact_rows([own.body, index], friction, restitution);
                }
            }
        }
    }

    fn floor_under(&self, body: usize) -> f32 {
        let Some(terrain) = self.terrain else { return 0.0 };
        let centre = self.places[body].position() * self.model.unit;
        terrain(centre).map_or(f32::MIN, |drop| (centre.y - drop) / self.model.unit)
    }

    /// Turns the contacts that were just found into rows.
    fn add_contact_rows(&mut self, bodies: [usize; 2], friction: f32, restitution: f32) {
        for Collision { point, normal, depth } in self.contacts.drain(..) {
            let arms = bodies.map(|body| point - self.places[body].position());
            let velocity_at = |side: usize| {
                let [speed, spin] = self.velocities[bodies[side]].parts();
                speed + spin.cross(&arms[side])
            };
            let relative = velocity_at(1) - velocity_at(0);
            let parting = relative.dot(&normal);
            let target = depth * (CONTACT_CORRECTION / STEP) + (-parting * restitution).max(0.0);
            self.rows.contacts.push(Row::linear(bodies, &self.masses, normal, arms, (target, [0.0, f32::MAX])));
            let slide = (relative - normal * parting).try_normalize(1e-3).unwrap_or_else(|| perpendicular(normal));
            self.rows.frictions.push((Row::linear(bodies, &self.masses, slide, arms, (0.0, [0.0; 2])), friction));
        }
    }

    fn integrate(&mut self) {
        for body in (0..self.model.bodies.len()).filter(|&body| self.masses[body].inverse > 0.0) {
            let ([speed, spin], place) = (self.velocities[body].parts(), &mut self.places[body]);
            place.translation.vector += speed * STEP;
            let turn = (spin * STEP).cap_magnitude(FRAC_PI_4);
            let (sin, cos) = libm::sincosf(turn.norm() / 2.0);
            let along = turn * (sin / turn.norm().max(f32::MIN_POSITIVE));
            place.rotation = Quat::new_unchecked(Quaternion::from_parts(cos, along)) * place.rotation;
            place.rotation.renormalize_fast();
            self.velocities[body] = Twist::new(speed, spin.cap_magnitude(2.0 * FRAC_PI_4 / STEP));
        }
    }

    /// Pulls in and stops each body that a joint has lost hold of, as after a jump in the motion.
    fn pull_back(&mut self) {
        for joint in self.model.springs.iter().filter(|joint| self.masses[joint.bodies[1]].inverse > 0.0) {
            let ([first, second], reach) = (joint.bodies, joint.reach());
            let apart = self.places[second].position() - self.places[first].position();
            if apart.norm() >= reach + OVERSTRETCH {
                self.places[second].translation.vector = self.places[first].position() + apart.normalize() * reach;
                self.velocities[second] = Twist::default();
            }
        }
    }
}

impl Simulation for World<'_> {
    fn step(&mut self, pose: &[Transform], frame: f32) {
        self.accelerate(pose, frame);
        self.place_shapes();
        self.rows.clear();
        for joint in &self.model.springs {
            if joint.bodies.iter().any(|&body| self.masses[body].inverse > 0.0) {
                joint.add_rows(&self.places, &self.masses, &mut self.rows.joints);
            }
        }
        self.collide();
        self.rows.solve(&mut self.velocities);
        self.integrate();
        self.steps += 1;
        // MMD does this once a frame.
        if self.steps.is_multiple_of(2) {
            self.pull_back();
        }
        for (index, body) in self.model.bodies.iter().enumerate() {
            let (place, home) = (&self.places[index], pose[body.joint].position() / self.model.unit);
            let is_sound = (place.position() - home).norm() < ASTRAY && place.rotation.w.is_finite();
            if !is_sound {
                (self.places[index], self.velocities[index]) = (self.posed(index, pose), Twist::default());
            }
        }
    }

    fn carry(&mut self, by: &Transform) {
        let by = transform(by.position() / self.model.unit, by.rotation);
        for body in 0..self.model.bodies.len() {
            let [speed, spin] = self.velocities[body].parts();
            self.places[body] = by * self.places[body];
            self.velocities[body] = Twist::new(by.rotation * speed, by.rotation * spin);
        }
    }

    fn read(&self, out: &mut Vec<Transform>) {
        for &(_, body) in &self.model.posed {
            let joint = self.places[body] * self.model.bodies[body].offset.inverse();
            out.push(transform(joint.position() * self.model.unit, joint.rotation));
        }
    }
}
