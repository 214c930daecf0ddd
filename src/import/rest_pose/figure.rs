//! Finding the humanoid in a take, and which way is up.

use std::collections::BTreeMap;

use crate::body::mapping::{BoneMap, Evidence, map_bones};
use crate::math::{Quat, Transform, Vec3, arc, unit_or};
use crate::profile::Direction;
use crate::rig::{Bone, JointId, Rig, Side};

/// The world transform of every joint on one frame.
pub(in crate::import) type Frame = Vec<Transform>;

/// How many frames are tried when the zero pose is not a body.
const FRAMES_TRIED: usize = 4;

/// Which joints of a take are the bones of a humanoid.
pub(in crate::import) struct TakeBody {
    pub bones: BTreeMap<Bone, JointId>,
    pub metres_per_unit: f32,
    /// How the zero pose stands, if it is a body.
    pub zero_axes: Option<Quat>,
    /// Thigh plus shin, in the file's units.
    pub leg: f32,
    /// The limbs of one bone, each with the way that it points in its own frame, where that is known.
    pub stiff_limbs: Vec<(JointId, Vec3)>,
}

impl TakeBody {
    /// Maps the zero pose or, if that is no body, some frames.
    pub fn find(zero: &Rig, frames: &[Frame], chosen: &[(Bone, Option<JointId>)]) -> Option<Self> {
        let evidence = Evidence { chosen, ..Evidence::default() };
        let in_zero_pose =
            map_bones(zero, &evidence).ok().map(|map| Self::new(zero, map.bones, map.metres_per_unit, Some(map.axes)));
        if in_zero_pose.as_ref().is_some_and(|figure| figure.stands(zero.rest_world())) {
            return in_zero_pose;
        }
        Self::in_frames(zero, frames, chosen)
    }

    /// Maps the frames in which the skeleton is most stretched out.
    pub fn in_frames(zero: &Rig, frames: &[Frame], chosen: &[(Bone, Option<JointId>)]) -> Option<Self> {
        let evidence = Evidence { chosen, ..Evidence::default() };
        let spread = |frame: &Frame| {
            let middle = frame.iter().map(|joint| joint.translation.vector).sum::<Vec3>() / frame.len() as f32;
            frame.iter().map(|joint| (joint.translation.vector - middle).norm()).sum::<f32>()
        };
        let mut ranked: Vec<_> = frames.iter().map(|frame| (spread(frame), frame)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let step = (frames.len() / (2 * FRAMES_TRIED)).max(1);
        let maps = ranked.iter().step_by(step).take(FRAMES_TRIED).filter_map(|(_, frame)| {
            map_bones(&zero.with_rest(|joint, _| zero.to_local(joint, frame)).ok()?, &evidence).ok()
        });
        // One odd pose can fool the mapper, so the map that most frames give wins.
        let maps: Vec<_> = maps.collect();
        let votes = |map: &BoneMap| maps.iter().filter(|other| other.bones == map.bones).count();
        let best = maps.iter().rev().max_by_key(|map| (votes(map), map.bones.len()))?;
        Some(Self::new(zero, best.bones.clone(), best.metres_per_unit, None))
    }

    pub fn new(zero: &Rig, bones: BTreeMap<Bone, JointId>, metres_per_unit: f32, zero_axes: Option<Quat>) -> Self {
        let mut figure = Self { bones, metres_per_unit, zero_axes, leg: 0.0, stiff_limbs: Vec::new() };
        let line = figure.leg_joints(Side::Left).map(|joint| zero.rest_position(joint));
        let length = (line[1] - line[0]).norm() + (line[2] - line[1]).norm();
        figure.leg = if length > 0.0 { length } else { zero.leg_length() };
        figure
    }

    pub fn joint(&self, bone: Bone) -> Option<JointId> {
        self.bones.get(&bone).copied()
    }

    /// The hip, the knee and the ankle. One that the leg lacks is given as the one above.
    pub fn leg_joints(&self, side: Side) -> [JointId; 3] {
        let hip = self.bones[&Bone::UpperLeg(side)];
        let knee = self.joint(Bone::LowerLeg(side)).unwrap_or(hip);
        [hip, knee, self.joint(Bone::Foot(side)).unwrap_or(knee)]
    }

    /// Where the left and the right one of a pair of required bones are.
    pub fn pair(&self, bone: fn(Side) -> Bone, frame: &[Transform]) -> [Vec3; 2] {
        Side::BOTH.map(|side| frame[self.bones[&bone(side)]].translation.vector)
    }

    /// From between the hip joints toward between the shoulders.
    pub fn trunk(&self, frame: &[Transform]) -> Vec3 {
        let [top, bottom] = [Bone::UpperArm, Bone::UpperLeg].map(|bone| self.pair(bone, frame).iter().sum::<Vec3>());
        unit_or(top - bottom, Vec3::y())
    }

    /// Whether both legs go on from the trunk, and the shoulders lie across it as the hips do.
    fn stands(&self, pose: &[Transform]) -> bool {
        let trunk = self.trunk(pose);
        let in_line = |[hip, _, ankle]: [JointId; 3]| {
            unit_or(pose[hip].translation.vector - pose[ankle].translation.vector, trunk).dot(&trunk) > 0.7
        };
        let across = |bone| {
            let [left, right] = self.pair(bone, pose);
            unit_or(left - right, trunk)
        };
        Side::BOTH.map(|side| self.leg_joints(side)).into_iter().all(in_line)
            && across(Bone::UpperArm).dot(&across(Bone::UpperLeg)) > 0.8
    }

    /// The height of the lowest bone of the body along `up`.
    pub fn lowest(&self, frame: &[Transform], up: Vec3) -> f32 {
        self.bones.values().map(|&joint| frame[joint].translation.vector.dot(&up)).fold(f32::MAX, f32::min)
    }

    /// The axis that is up in the motion. It is the zero pose's, unless the figure clearly stands on
    /// the floor of another: some exporters change axes by turning the root.
    pub fn up(&self, frames: &[Frame]) -> Direction {
        let usual = self.zero_axes.map_or(Direction::PlusY, |axes| Direction::nearest(axes * Vec3::y()));
        let other = Direction::nearest(frames.iter().map(|frame| self.trunk(frame)).sum());
        let stands_along_other = |frame: &&Frame| {
            let hips = self.pair(Bone::UpperLeg, frame)[0].dot(&usual.vector()) / self.leg;
            let lies_on_usual_floor =
                (0.03..0.7).contains(&hips) && self.lowest(frame, usual.vector()).abs() < 0.1 * self.leg;
            self.trunk(frame).dot(&other.vector()) > 0.8
                && self.lowest(frame, other.vector()).abs() < 0.3 * self.leg
                && !lies_on_usual_floor
        };
        if 2 * frames.iter().filter(stands_along_other).count() > frames.len() { other } else { usual }
    }
}

/// The way that a figure faces whose zero pose has `zero_axes`, once that is stood along `up`.
pub(in crate::import) fn facing(zero_axes: Option<Quat>, up: Direction) -> Direction {
    let axes = zero_axes.unwrap_or_default();
    let ahead = arc(axes * Vec3::y(), up.vector()) * axes * Vec3::z();
    Direction::nearest(ahead - up.vector() * ahead.dot(&up.vector()))
}
