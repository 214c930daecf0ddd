//! Helper joints that turn with another joint, as `VRMC_node_constraint` defines: sleeves, twist bones and the like.

use crate::math::{Placed, Quat, Transform, Vec3, Wide, arc, power, splat, transform};
use crate::rig::{JointId, Rig};
use crate::solve::Poses;
use crate::{Error, Result};

/// The most constraints on one character. Ordering them takes time by the square of this.
const MOST_CONSTRAINTS: usize = 1000;

/// How a joint follows its source. Axes are in the joint's own frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ConstraintKind {
    /// It takes the part of the source's turn that is about this axis.
    Roll(Vec3),
    /// It points this axis at the source.
    Aim(Vec3),
    /// It turns about its own axes as the source does about its own.
    Rotation,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Constraint {
    pub joint: JointId,
    pub source: JointId,
    pub kind: ConstraintKind,
    /// The share of the turn that it takes, from 0 to 1.
    pub weight: f32,
}

impl Constraint {
    /// Whether its result depends on the rotation of `other` in that joint's parent.
    fn reads(&self, other: JointId, rig: &Rig) -> bool {
        let is_above = |joint: JointId| other != joint && rig.carries(other, joint);
        match self.kind {
            ConstraintKind::Aim(_) => is_above(self.joint) || is_above(self.source),
            ConstraintKind::Roll(_) | ConstraintKind::Rotation => other == self.source,
        }
    }

    /// The joint's turn from rest at full weight, in its own frame. `at_rest` is where it is in the world without that.
    fn turn(&self, rig: &Rig, at_rest: Transform<Wide>, world: &[Transform<Wide>]) -> Quat<Wide> {
        let [own_rest, source_rest] =
            [self.joint, self.source].map(|joint| splat::<Quat<Wide>>(rig.joints()[joint].rest.rotation));
        let source = rig.to_local(self.source, world).rotation;
        match self.kind {
            ConstraintKind::Aim(axis) => arc(splat(axis), at_rest.localize(world[self.source].position())),
            ConstraintKind::Rotation => source_rest.inverse() * source,
            ConstraintKind::Roll(axis) => {
                let (axis, turn) =
                    (splat::<Vec3<Wide>>(axis), own_rest.inverse() * source * source_rest.inverse() * own_rest);
                arc(turn * axis, axis) * turn
            }
        }
    }
}

/// A character's constraints, each after those that it depends on.
#[derive(Debug, Clone, Default)]
pub(crate) struct NodeConstraints(Vec<Constraint>);

impl NodeConstraints {
    /// Orders them. Those that depend on a cycle have no defined result, and are returned instead.
    pub fn new(rig: &Rig, all: &[Constraint]) -> Result<(Self, Vec<Constraint>)> {
        if all.len() > MOST_CONSTRAINTS {
            return Err(Error::new(format!("it has over {MOST_CONSTRAINTS} node constraints")));
        }
        let readers_of = |joint: JointId| (0..all.len()).filter(move |&index| all[index].reads(joint, rig));
        let readers: Vec<Vec<_>> = all.iter().map(|constraint| readers_of(constraint.joint).collect()).collect();
        let mut awaited = vec![0; all.len()];
        readers.iter().flatten().for_each(|&reader| awaited[reader] += 1);
        let mut ready: Vec<_> = (0..all.len()).filter(|&index| awaited[index] == 0).collect();
        let mut ordered = Vec::new();
        while let Some(index) = ready.pop() {
            ordered.push(all[index]);
            for &reader in &readers[index] {
                awaited[reader] -= 1;
                ready.extend((awaited[reader] == 0).then_some(reader));
            }
        }
        let cyclic = all.iter().zip(awaited).filter(|(_, awaited)| *awaited > 0);
        Ok((Self(ordered), cyclic.map(|(constraint, _)| *constraint).collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Turns the constrained joints in poses of the whole `rig`, in place of any keys that they had.
    pub fn apply(&self, rig: &Rig, poses: &mut Poses) {
        for constraint in &self.0 {
            let rest = splat::<Quat<Wide>>(rig.joints()[constraint.joint].rest.rotation);
            poses.edit(rig, &[constraint.joint], false, |at| {
                let turn = constraint.turn(rig, at.parent * transform(at.local.position(), rest), at.world);
                transform(at.local.position(), rest * power(turn, splat(constraint.weight)))
            });
        }
    }
}
