//! Poses of an MMD model as the keys of the bones that every model has.
//!
//! Twist, D and append bones get none, so that the motion plays on models without them. Legs get both a goal and their
//! rotations, from which MMD's CCD starts: with the goal alone, it would bend the knee its own way.

use super::thin::BoneTrack;
use crate::import::MmdModel;
use crate::math::{Placed, Transform, Vec3, about, transform, twist_angle};
use crate::rig::{Bone, JointId, Rig, Side};
use crate::solve::Poses;

/// The share of the tolerance that one bone gets. The errors of a line of bones add up, though seldom all one way.
const BONE_SHARE: f32 = 0.3;
/// An error in a bone's angle is measured at least this share of a leg from it.
const SHORTEST_LEVER: f32 = 0.12;
/// A bone that strays less than this share of a leg from its rest is not moved. Most cannot be, in MMD's editor.
const UNMOVED: f32 = 1e-3;

/// Where a bone's world transform comes from.
#[derive(Clone, Copy, PartialEq)]
enum BoneSource {
    /// The position of one joint and the rotation of another.
    Joints(JointId, JointId),
    /// It goes along with a joint, and does not turn.
    Beside(JointId),
}

/// By joint, its world transform on each frame of a motion. Only the joints that a [`Layout`] reads have any.
pub(super) type Worlds = [Vec<Transform>];

/// The bones of a model that a motion keys.
pub(super) struct Layout<'a> {
    rig: &'a Rig,
    /// By joint, for those that are keyed and those that copy one.
    sources: Vec<Option<BoneSource>>,
    keyed: Vec<JointId>,
    /// Each leg's hip, knee and ankle, and its goal.
    legs: Vec<([JointId; 3], JointId)>,
}

impl<'a> Layout<'a> {
    pub fn new(model: &'a MmdModel) -> Self {
        let rig = model.rig();
        let own = |joint: JointId| rig.joints()[joint].role.map(|_| BoneSource::Joints(joint, joint));
        let mut sources: Vec<_> = (0..rig.joints().len()).map(own).collect();
        let (mut copies, mut legs) = (Vec::new(), Vec::new());
        if let Some((centre, hips)) = model.centre().zip(rig.joint_for(Bone::Hips)) {
            sources[centre] = Some(BoneSource::Beside(hips));
        }
        for side in Side::BOTH {
            // The upper arm takes back the roll of its twist bone.
            if let Some((arm, elbow)) = rig.joint_for(Bone::UpperArm(side)).zip(rig.joint_for(Bone::LowerArm(side))) {
                sources[arm] = Some(BoneSource::Joints(arm, rig.joints()[elbow].parent.unwrap_or(arm)));
            }
            let skinned = [Bone::UpperLeg, Bone::LowerLeg, Bone::Foot].map(|bone| rig.joint_for(bone(side)));
            let ([Some(hip), Some(knee), Some(ankle)], Some(plain)) = (skinned, model.plain_leg(side)) else {
                continue;
            };
            for (skinned, plain) in
                [hip, knee, ankle].into_iter().zip(plain).filter(|(skinned, plain)| skinned != plain)
            {
                sources[plain] = sources[skinned];
                copies.push(skinned);
            }
            if let Some(goal) = rig.chains().iter().find(|chain| chain.tip == plain[2]).and_then(|it| it.goal_joint) {
                sources[goal] = sources[ankle];
                legs.push(([hip, knee, ankle], goal));
            }
        }
        let keyed = (0..sources.len()).filter(|joint| sources[*joint].is_some() && !copies.contains(joint)).collect();
        Self { rig, sources, keyed, legs }
    }

    /// Whether the keys depend on where a joint is.
    pub fn reads(&self, joint: JointId) -> bool {
        self.sources.iter().flatten().any(|source| match *source {
            BoneSource::Joints(at, turned) => joint == at || joint == turned,
            BoneSource::Beside(other) => joint == other,
        })
    }

    /// The goals of the chains that would pull keyed bones elsewhere, such as an arm's. The feet's count only `with_legs`.
    pub fn goals_to_switch_off(&self, with_legs: bool) -> impl Iterator<Item = JointId> {
        let is_on_foot = |goal: JointId| self.legs.iter().any(|&(_, foot)| self.rig.carries(foot, goal));
        let pulling = self.rig.chains().iter().filter(|chain| chain.links.iter().any(|link| self.keyed.contains(link)));
        pulling.filter_map(|chain| chain.goal_joint).filter(move |&goal| with_legs || !is_on_foot(goal))
    }

    /// The farthest that a knee or an ankle is in some `played` poses from where it is `wanted` from the frame `first` on.
    pub fn worst_leg_error(&self, played: &Poses, wanted: &Worlds, first: usize) -> f32 {
        let joints = self.legs.iter().flat_map(|&([_, knee, ankle], _)| [knee, ankle]);
        let errors = joints.flat_map(|joint| {
            (0..played.timing().frames())
                .map(move |frame| (played.position(joint, frame) - wanted[joint][first + frame].position()).norm())
        });
        errors.fold(0.0, f32::max)
    }

    /// Leaves each knee of some `tracks` only its bend about X, as MMD's IK would. The foot stays turned as it was.
    pub fn hinge_knees(&self, tracks: &mut [(JointId, BoneTrack)]) {
        for &([_, knee, ankle], goal) in &self.legs {
            let is_in_leg = |joint: JointId, like: JointId| joint != goal && self.sources[joint] == self.sources[like];
            let [knee, ankle] = [knee, ankle].map(|like| tracks.iter().position(|&(joint, _)| is_in_leg(joint, like)));
            let Some((knee, ankle)) = knee.zip(ankle) else { continue };
            for frame in 0..tracks[knee].1.turns.len() {
                let whole = tracks[knee].1.turns[frame];
                let bend = about(Vec3::x(), twist_angle(whole, Vec3::x()));
                tracks[knee].1.turns[frame] = bend;
                tracks[ankle].1.turns[frame] = bend.inverse() * whole * tracks[ankle].1.turns[frame];
            }
        }
    }

    /// Each keyed joint with its track, on so many `frames`. `tolerance` is in metres.
    pub fn tracks(&self, poses: &Worlds, frames: usize, tolerance: f32) -> Vec<(JointId, BoneTrack)> {
        let rig = self.rig;
        let world = |joint: JointId, frame: usize| match self.sources[joint] {
            Some(BoneSource::Joints(at, turned)) => {
                transform(poses[at][frame].position(), poses[turned][frame].rotation)
            }
            Some(BoneSource::Beside(other)) => {
                (poses[other][frame].position() + rig.rest_position(joint) - rig.rest_position(other)).into()
            }
            None => Transform::identity(),
        };
        let tracks = self.keyed.iter().map(|&joint| {
            let above = rig.lineage(joint).skip(1).find(|&above| self.sources[above].is_some()).unwrap_or(0);
            let rest = rig.rest_position(joint) - rig.rest_position(above);
            let locals = (0..frames).map(|frame| world(above, frame).inv_mul(&world(joint, frame)));
            let (mut shifts, turns): (Vec<_>, _) =
                locals.map(|local| (local.position() - rest, local.rotation)).unzip();
            if shifts.iter().all(|shift| shift.norm() < UNMOVED * rig.leg_length()) {
                shifts.fill(Vec3::zeros());
            }
            let allowed = (0..frames).map(|frame| self.allowed(joint, poses, frame, tolerance) * BONE_SHARE).collect();
            (joint, BoneTrack { shifts, turns, allowed, lever: self.lever(joint) })
        });
        tracks.collect()
    }

    /// How far the keyed bones that it turns reach from a joint.
    fn lever(&self, joint: JointId) -> f32 {
        let rig = self.rig;
        let below = self.keyed.iter().filter(|&&other| rig.carries(joint, other));
        let reaches = below.map(|&other| (rig.rest_position(other) - rig.rest_position(joint)).norm());
        reaches.fold(SHORTEST_LEVER * rig.leg_length(), f32::max)
    }

    /// A nearly straight knee moves many times as far as its goal or its hip does, so those are allowed less there.
    fn allowed(&self, joint: JointId, poses: &Worlds, frame: usize, tolerance: f32) -> f32 {
        let spans = |&&([hip, ..], goal): &&([JointId; 3], JointId)| {
            joint == goal || matches!(self.sources[joint], Some(BoneSource::Beside(_))) && self.rig.carries(joint, hip)
        };
        let for_leg = |(leg, _): &([JointId; 3], JointId)| {
            let [hip, knee, ankle] = leg.map(|joint| poses[joint][frame].position());
            let bulge = (knee - hip).cross(&(ankle - hip)).norm() / (ankle - hip).norm().max(1e-6);
            tolerance * (2.0 * bulge + tolerance) / (knee - hip).norm().max(1e-6)
        };
        self.legs.iter().filter(spans).map(for_leg).fold(tolerance, f32::min)
    }
}
