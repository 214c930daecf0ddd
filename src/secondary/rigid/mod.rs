//! Rigid bodies and spring joints, by the rules of Bullet 2.75 as MikuMikuDance runs it.
//!
//! Ten iterations do not converge, and the sag that they leave is part of a model's look. So the step, the order of the
//! constraints and the unit of length are all kept as they are there.

mod contact;
mod impulse;
mod joint;
mod shape;
mod world;

pub(crate) use joint::SpringJoint;
pub(crate) use shape::Shape;

use self::world::World;
use super::Simulation;
use crate::clip::physics_switch;
use crate::follow::GroundCast;
use crate::math::{Frames, Transform, Wide};
use crate::rig::{JointId, Rig};
use crate::solve::Poses;

/// How a body and its joint move each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Drive {
    /// The body follows the joint.
    Kinematic,
    /// It is simulated, and gives the joint its rotation and position.
    Whole,
    /// It is simulated, and gives the joint its rotation.
    Rotation,
    /// It is simulated, and the joint only says where it starts.
    Nothing,
}

/// One body. Lengths are in the [unit](RigidBodies::new) of its model.
#[derive(Debug, Clone)]
pub(crate) struct RigidBody {
    pub joint: JointId,
    pub drive: Drive,
    /// Its place in its joint's frame.
    pub offset: Transform,
    pub shape: Shape,
    /// Above 0 unless it is kinematic.
    pub mass: f32,
    /// The shares of its speed and of its spin that it loses in a second.
    pub damping: [f32; 2],
    pub friction: f32,
    pub restitution: f32,
    /// The bit of its own group.
    pub group: u16,
    /// The bits of the groups that it collides with.
    pub mask: u16,
}

/// A model's bodies and the joints between them.
#[derive(Debug, Clone)]
pub(crate) struct RigidBodies {
    bodies: Vec<RigidBody>,
    springs: Vec<SpringJoint>,
    /// The size of their unit in the rig's.
    unit: f32,
    /// Each joint that a body poses, in order, with that body.
    posed: Vec<(JointId, usize)>,
}

impl RigidBodies {
    /// `unit` is the size of their unit of length in the rig's. `None` if no body poses a joint.
    pub fn new(bodies: Vec<RigidBody>, springs: Vec<SpringJoint>, unit: f32) -> Option<Self> {
        let poses_joint = |&body: &usize| matches!(bodies[body].drive, Drive::Whole | Drive::Rotation);
        // Of several bodies on one joint, the last stands.
        let mut posed: Vec<_> = (0..bodies.len()).rev().filter(poses_joint).map(|it| (bodies[it].joint, it)).collect();
        posed.sort_by_key(|&(joint, _)| joint);
        posed.dedup_by_key(|&mut (joint, _)| joint);
        (!posed.is_empty()).then_some(Self { bodies, springs, unit, posed })
    }

    pub(super) fn joints(&self) -> Vec<JointId> {
        self.posed.iter().map(|&(joint, _)| joint).collect()
    }

    pub(super) fn watched(&self) -> Vec<JointId> {
        self.bodies.iter().map(|body| body.joint).collect()
    }

    /// A measure of the work in a step.
    pub(super) fn parts(&self) -> usize {
        self.bodies.len().max(self.springs.len())
    }

    /// Whether a body gives a joint its position.
    pub(super) fn moves(&self, joint: JointId) -> bool {
        let place = self.posed.binary_search_by_key(&joint, |&(joint, _)| joint);
        place.is_ok_and(|place| self.bodies[self.posed[place].1].drive == Drive::Whole)
    }

    pub(super) fn start<'a>(
        &'a self,
        rig: &Rig,
        poses: &Poses,
        pose: &[Transform],
        terrain: Option<GroundCast<'a>>,
    ) -> impl Simulation + use<'a> {
        World::new(self, keyed_shares(rig, poses, &self.watched()), pose, terrain)
    }
}

/// For each of some joints whose physics a clip switches, the share of its keyed pose on each frame.
pub(super) fn keyed_shares(rig: &Rig, poses: &Poses, joints: &[JointId]) -> Vec<Option<Frames<Wide>>> {
    let curves: std::collections::HashMap<_, _> = poses.morphs().iter().map(|(name, curve)| (name, curve)).collect();
    joints.iter().map(|&joint| curves.get(&physics_switch(&rig.joints()[joint].name)).copied().cloned()).collect()
}
