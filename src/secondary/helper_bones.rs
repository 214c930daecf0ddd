//! Finishing retargeted poses on a character that comes with a rig of its own, as an MMD model does.
//!
//! Retargeting poses only the humanoid bones. Such a character's skin also hangs on joints that
//! inherit from those, on twist joints, and on small chains that aim helpers.

use crate::Result;
use crate::clip::{Clip, Goal, PointTrack, RotationTrack, ScalarTrack};
use crate::math::{Frames, Placed, Quat, Transform, Vec3, Wide, about, roll_to_share, splat, transform, unit_or};
use crate::rig::{Bone, Chain, JointId, Rig, Side, Step};
use crate::solve::{Poses, solve};

/// A twist joint on the way along an arm bone.
#[derive(Debug, Clone, Copy)]
struct Twist {
    start: JointId,
    joint: JointId,
    end: JointId,
    is_upper: bool,
}

#[derive(Debug)]
pub(crate) struct HelperBones {
    /// The character's rig, less the steps that would move a joint that is led.
    rig: Rig,
    /// By joint, the joint of the retargeted rig that it turns with.
    leaders: Vec<Option<JointId>>,
    twists: Vec<Twist>,
}

impl HelperBones {
    /// `own` rests unturned. `origins` has, for each joint of `led`, the joint of `own` that it stands for.
    pub fn new(own: &Rig, led: &Rig, origins: &[Option<JointId>]) -> Self {
        let mut leaders = vec![None; own.joints().len()];
        // A creature's joints have no roles, and all of them lead.
        let has_roles = led.joints().iter().any(|joint| joint.role.is_some());
        let bones = || (0..led.joints().len()).filter(|&joint| !has_roles || led.joints()[joint].role.is_some());
        for joint in bones().flat_map(|bone| led.lineage(bone)) {
            origins[joint].into_iter().for_each(|origin| leaders[origin] = Some(joint));
        }
        // Where a bone only copies a limb, other joints inherit from that limb, so it has to move too.
        for step in own.steps() {
            if let Step::Inherit(copy) = step
                && copy.rotation == 1.0
                && (own.rest_position(copy.joint) - own.rest_position(copy.source)).norm() < 0.01 * own.leg_length()
            {
                leaders[copy.source] = leaders[copy.source].or(leaders[copy.joint]);
            }
        }

        // A goal that is not on the body stays behind when the body travels.
        let hips = led.joint_for(Bone::Hips).and_then(|hips| origins[hips]).unwrap_or(0);
        let trunk = own.joints()[hips].parent.unwrap_or(hips);
        let is_helper = |chain: &Chain| {
            chain.links.iter().all(|&link| leaders[link].is_none())
                && chain.goal_joint.is_some_and(|goal| own.carries(trunk, goal))
        };
        let rig = own.with_steps(|step| match *step {
            Step::Inherit(inherit) => leaders[inherit.joint].is_none(),
            Step::Reach(chain) => is_helper(&own.chains()[chain]),
            _ => true,
        });

        let twist = |from: Bone, to: Bone| {
            let (start, end) = (origins[led.joint_for(from)?]?, origins[led.joint_for(to)?]?);
            let joint = own.lineage(end).skip(1).find(|&joint| own.joints()[joint].parent == Some(start))?;
            Some(Twist { start, joint, end, is_upper: matches!(from, Bone::UpperArm(_)) })
        };
        let twists = Side::BOTH.into_iter().flat_map(|side| {
            [twist(Bone::UpperArm(side), Bone::LowerArm(side)), twist(Bone::LowerArm(side), Bone::Hand(side))]
        });
        Self { rig, leaders, twists: twists.flatten().collect() }
    }

    /// Poses the whole rig from poses of the retargeted one.
    pub fn follow(&self, led: &Poses) -> Result<Poses> {
        let (frames, mut clip) = (led.timing().frames(), Clip::new(self.rig.name(), led.timing()));
        let mut locals = vec![Vec::with_capacity(led.timing().blocks()); self.leaders.len()];
        let mut world = vec![Transform::identity(); self.leaders.len()];
        for block in 0..led.timing().blocks() {
            self.place(led.block(block), &mut world);
            for (joint, locals) in locals.iter_mut().enumerate().filter(|(joint, _)| self.leaders[*joint].is_some()) {
                locals.push(self.rig.to_local(joint, &world));
            }
        }
        for (joint, locals) in locals.into_iter().enumerate() {
            let Some(driven) = self.leaders[joint].map(|leader| led.driven()[leader]) else { continue };
            let is_twisted = self
                .twists
                .iter()
                .any(|twist| (twist.joint..=twist.end).contains(&joint) && self.rig.carries(joint, twist.end));
            if driven.rotation || is_twisted {
                clip.rotations
                    .push((joint, RotationTrack::Frames(Frames::from_blocks(frames, |block| locals[block].rotation))));
            }
            if driven.translation || is_twisted {
                clip.translations
                    .push((joint, PointTrack::Frames(Frames::from_blocks(frames, |block| locals[block].position()))));
            }
        }
        clip.goals.extend(self.rig.steps().filter_map(|step| match step {
            Step::Reach(chain) => Some(Goal { chain, point: None, weight: ScalarTrack::Constant(1.0), leeway: 0.0 }),
            _ => None,
        }));
        solve(&self.rig, &clip)
    }

    /// World transforms of the joints that are led, with each arm's roll moved to its twist joints.
    fn place(&self, led: &[Transform<Wide>], world: &mut [Transform<Wide>]) {
        for (joint, spec) in self.rig.joints().iter().enumerate() {
            world[joint] = match self.leaders[joint] {
                Some(leader) => led[leader],
                None => self.rig.to_world(joint, &splat(spec.rest), world),
            };
        }
        for &Twist { start, joint, end, is_upper } in &self.twists {
            let offset = |joint: JointId| self.rig.rest_position(joint) - self.rig.rest_position(start);
            let (axis, bone) = (unit_or(offset(end), Vec3::x()), world[start]);
            // The bone, rolled about its own line until it is as little twisted from a neighbour as can be.
            let rolled_toward = |neighbour: Quat<Wide>| {
                let roll = roll_to_share(bone.rotation.inverse() * neighbour, axis);
                transform(bone.position(), bone.rotation * about(splat(axis), roll))
            };
            let twisted = if is_upper { bone } else { rolled_toward(world[end].rotation) };
            world[joint] = transform(twisted.place(splat(offset(joint))), twisted.rotation);
            if let Some(shoulder) = self.rig.joints()[start].parent.filter(|_| is_upper) {
                world[start] = rolled_toward(world[shoulder].rotation);
            }
        }
    }
}
