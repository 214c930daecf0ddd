//! What `fwd`, `turn` and `side` mean on one joint, and how far it may go.

use ikbake_formats::pose::Axis;

use crate::math::{Quat, Vec3, arc, from_half_angles};
use crate::rig::{Bone, JointId, Limit, Range, Side, StandingRig};

/// A turn is tried against a cone in this many steps.
const TRIALS: usize = 72;

/// Degrees about a limb's X, Y and Z, composed as `Rz · Ry · Rx`.
pub(super) type Angles = Vec3<f64>;

/// A joint that a script turns.
#[derive(Debug, Clone)]
pub(super) struct ScriptJoint {
    pub joint: JointId,
    /// Its axes, in its joint's frame.
    pub frame: Quat,
    /// For `fwd`, `turn` and `side`: which of its axes that is about, and with which sign.
    pub words: [(usize, f64); 3],
    /// Its limit, if that is a range for each of its angles.
    pub ranges: Option<[Range; 3]>,
    limit: Limit,
    /// The way that it points in its joint's frame, if it is part of an arm.
    pub arm: Option<Vec3>,
}

/// A command that would pass a limit. The angles are those of its word, counted from rest.
pub(super) struct PastLimit {
    pub wanted: f64,
    pub offer: f64,
}

/// The joint that a script means by a name.
pub(super) fn find(standing: &StandingRig, name: &str) -> Result<JointId, String> {
    let stand_ins = match short_name(name).or(Bone::named(name)) {
        Some(Bone::Chest) => vec![Bone::Chest, Bone::UpperChest, Bone::Spine],
        bone => Vec::from_iter(bone),
    };
    let found = stand_ins.iter().find_map(|&bone| standing.rig.joint_for(bone));
    found.map_or_else(|| standing.joint(name), Ok)
}

/// Whether a name is one that only a humanoid is sure to have.
pub(super) fn is_anatomical(name: &str) -> bool {
    short_name(name).or(Bone::named(name)).is_some()
}

/// Mover3D's names, such as `urLeg` for the upper right leg, or `lHand`.
fn short_name(name: &str) -> Option<Bone> {
    let names = Side::BOTH.into_iter().flat_map(|side| {
        let letter = &side.name()[..1];
        [
            (format!("u{letter}Arm"), Bone::UpperArm(side)),
            (format!("l{letter}Arm"), Bone::LowerArm(side)),
            (format!("u{letter}Leg"), Bone::UpperLeg(side)),
            (format!("l{letter}Leg"), Bone::LowerLeg(side)),
            (format!("{letter}Hand"), Bone::Hand(side)),
            (format!("{letter}Foot"), Bone::Foot(side)),
        ]
    });
    { names }.find(|(short, _)| short.eq_ignore_ascii_case(name)).map(|(_, bone)| bone)
}

fn arm_side(bone: Bone) -> Option<Side> {
    use Bone::*;
    bone.side().filter(|_| matches!(bone, Shoulder(_) | UpperArm(_) | LowerArm(_) | Hand(_) | Finger(..)))
}

/// The axes and signs of the three words, for a bone of a figure in a T-pose.
pub(super) fn anatomical_words(bone: Bone) -> [(usize, f64); 3] {
    let sign = bone.side().map_or(1.0, |side| side.sign().into());
    match bone {
        _ if arm_side(bone).is_some() => [(1, -sign), (0, -sign), (2, sign)],
        Bone::UpperLeg(_) | Bone::LowerLeg(_) | Bone::Foot(_) | Bone::Toes(_) => [(0, -1.0), (1, 1.0), (2, sign)],
        _ => [(0, 1.0), (1, 1.0), (2, -sign)],
    }
}

pub(super) fn rotation_of(angles: Angles) -> Quat {
    from_half_angles(angles.map(|degrees| (degrees % 720.0).to_radians() as f32 / 2.0))
}

impl ScriptJoint {
    pub fn new(standing: &StandingRig, joint: JointId) -> Self {
        let (rig, spec) = (&standing.rig, &standing.rig.joints()[joint]);
        let (mut frame, mut words, mut arm) = (Quat::identity(), [(0, 1.0), (1, 1.0), (2, 1.0)], None);
        if let Some(bone) = spec.role {
            (frame, words) = (rig.rest_world()[joint].rotation.inverse() * standing.axes, anatomical_words(bone));
            if let Some(side) = arm_side(bone) {
                // An arm may rest lowered, and its axes are lowered with it.
                let at = |bone: Bone| Some(standing.axes.inverse() * rig.rest_position(rig.joint_for(bone)?));
                let (outward, tip) = (Vec3::x() * side.sign(), at(Bone::Hand(side)).or(at(Bone::LowerArm(side))));
                let along = tip.zip(at(Bone::UpperArm(side))).filter(|_| bone != Bone::Shoulder(side));
                frame *= arc(outward, along.map_or(outward, |(tip, top)| tip - top));
                arm = Some(frame * outward);
            }
        }
        let ranges = match spec.limit {
            Limit::Hinge { axis, range } => {
                // The word whose axis is nearest to the hinge turns about the hinge itself.
                let seen = frame.inverse() * axis;
                let (nearest, sign) = (seen.iamax(), seen[seen.iamax()].signum());
                frame *= arc(Vec3::ith(nearest, sign), seen);
                let mut ranges = [Range::new(0.0, 0.0); 3];
                ranges[nearest] = if sign > 0.0 { range } else { Range::new(-range.max, -range.min) };
                Some(ranges)
            }
            Limit::PerAxis(ranges) if frame.imag().norm() < 1e-6 => Some(ranges),
            _ => None,
        };
        Self { joint, frame, words, ranges, limit: spec.limit, arm }
    }

    /// Its angles at the start: none, unless its limit rules that out.
    pub fn start(&self) -> Angles {
        self.ranges
            .map_or(Angles::zeros(), |ranges| ranges.map(|range| f64::from(range.offer(0.0)).to_degrees()).into())
    }

    /// Its turn from rest, in its joint's frame.
    pub fn rotation(&self, angles: Angles) -> Quat {
        self.frame * rotation_of(angles) * self.frame.inverse()
    }

    /// The angles after a command, whatever the limit.
    pub fn turned(&self, angles: Angles, word: Axis, degrees: f64) -> Angles {
        let (axis, sign) = self.words[word as usize];
        angles + Angles::ith(axis, sign * degrees)
    }

    /// The angles after a command, if the limit allows them.
    pub fn turn(&self, angles: Angles, word: Axis, degrees: f64) -> Result<Angles, PastLimit> {
        let ((axis, sign), turned) = (self.words[word as usize], self.turned(angles, word, degrees));
        let offer = match self.ranges.map(|ranges| ranges[axis]) {
            Some(range) => {
                let wanted = turned[axis].to_radians() as f32;
                (!range.fits(wanted)).then(|| sign * f64::from(range.offer(wanted)).to_degrees())
            }
            None if self.limit == Limit::Free => None,
            None => self.room(angles, word, degrees.clamp(-360.0, 360.0)).map(|room| sign * angles[axis] + room),
        };
        offer.map_or(Ok(turned), |offer| Err(PastLimit { wanted: sign * turned[axis], offer }))
    }

    /// The part of a command's degrees that the limit allows.
    pub fn allowed(&self, angles: Angles, word: Axis, degrees: f64) -> f64 {
        self.turn(angles, word, degrees).map_or_else(|past| degrees + past.offer - past.wanted, |_| degrees)
    }

    /// How much of a turn the limit allows, if not all of it.
    fn room(&self, angles: Angles, word: Axis, degrees: f64) -> Option<f64> {
        let fits = |part: f64| self.limit.fits(self.rotation(self.turned(angles, word, part)));
        let mut step = degrees / TRIALS as f64;
        let mut room = step * (0..TRIALS).position(|trial| !fits(step * (trial + 1) as f64))? as f64;
        for _ in 0..16 {
            step /= 2.0;
            room += if fits(room + step) { step } else { 0.0 };
        }
        Some(room)
    }
}
