//! A script's commands bound to one rig, and the pose that they add up to.

use std::collections::{BTreeMap, HashMap};

use ikbake_formats::pose::{Action, Command, Move, Script};

use super::limb::{self, Angles, PastLimit, ScriptJoint};
use crate::math::{Transform, Vec3, about, transform};
use crate::rig::{Bone, JointId, StandingRig};
use crate::{Error, Result};

/// How far one command moves the figure, in metres.
pub(super) const STEP: f64 = 0.3;
/// How far one command turns it, in degrees.
pub(super) const TURN: f64 = 11.25;

/// A command that was not applied.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The command.
    pub command: String,
    /// The reason.
    pub message: String,
    /// If a limit is the reason, the nearest value that it allows, in degrees or metres.
    pub offer: Option<f64>,
    /// How far past the offer the command would go.
    pub residual: Option<f64>,
}

/// The limbs that a script names.
pub(super) struct ScriptJoints<'a> {
    pub all: Vec<ScriptJoint>,
    /// `None` for a bone that this humanoid lacks.
    by_name: HashMap<&'a str, Option<usize>>,
}

/// Where the figure is, and how its limbs are turned.
#[derive(Debug, Clone)]
pub(super) struct ScriptPose {
    /// For each of [`ScriptJoints::all`].
    pub angles: Vec<Angles>,
    /// In steps, to the left, up and ahead of where it started.
    place: Vec3<f64>,
    /// In degrees to its left.
    heading: f64,
}

pub(super) fn error_at(command: &Command, message: impl Into<String>) -> Error {
    ikbake_formats::Error { place: command.place, message: message.into() }.into()
}

impl<'a> ScriptJoints<'a> {
    pub fn of(script: &'a Script, standing: &StandingRig) -> Result<Self> {
        let mut limbs = Self { all: Vec::new(), by_name: HashMap::new() };
        for command in super::commands(script) {
            let Action::Limb { limb: name, .. } = &command.action else { continue };
            if !limbs.by_name.contains_key(name.as_str()) {
                let joint = match limb::find(standing, name) {
                    Ok(joint) => joint,
                    Err(_) if limb::is_anatomical(name) && standing.rig.joint_for(Bone::Hips).is_some() => {
                        limbs.by_name.insert(name, None);
                        continue;
                    }
                    Err(message) => return Err(error_at(command, message)),
                };
                let known = limbs.all.iter().position(|limb| limb.joint == joint);
                limbs.by_name.insert(name, known.or(Some(limbs.all.len())));
                limbs.all.extend(known.is_none().then(|| ScriptJoint::new(standing, joint)));
            }
        }
        Ok(limbs)
    }
}

impl ScriptPose {
    /// With no `limits`, every limb starts at rest and may go anywhere.
    pub fn start(limbs: &ScriptJoints, limits: bool) -> Self {
        let angles = limbs.all.iter().map(|limb| if limits { limb.start() } else { Angles::zeros() });
        Self { angles: angles.collect(), place: Vec3::zeros(), heading: 0.0 }
    }

    /// Runs a command. If it is refused, nothing changes, and the reason is returned.
    pub fn run(&mut self, action: &Action, limbs: &ScriptJoints, limits: bool) -> Option<Refusal> {
        let refuse = |message: String, past: Option<(f64, f64)>| {
            let (offer, residual) = past.unzip();
            Some(Refusal { command: action.to_string(), message, offer, residual })
        };
        match action {
            Action::Reset => self.angles = Self::start(limbs, limits).angles,
            Action::Figure(Move::Down) if limits && self.place.y < 1.0 => {
                return refuse(format!("it would go below the floor (offer 0, residual {STEP})"), Some((0.0, STEP)));
            }
            Action::Figure(step) => self.step(*step),
            Action::Limb { limb, axis, degrees } => {
                let Some(index) = limbs.by_name[limb.as_str()] else {
                    return refuse("it has no such bone".into(), None);
                };
                let (limb, angles) = (&limbs.all[index], &mut self.angles[index]);
                match if limits {
                    limb.turn(*angles, *axis, *degrees)
                } else {
                    Ok(limb.turned(*angles, *axis, *degrees))
                } {
                    Ok(turned) => *angles = turned,
                    Err(PastLimit { wanted, offer }) => {
                        let [wanted, offer, residual] =
                            [wanted, offer, (wanted - offer).abs()].map(|angle| (angle * 100.0).round() / 100.0 + 0.0);
                        let message =
                            format!("{wanted}° is past the joint's limit (offer {offer}°, residual {residual}°)");
                        return refuse(message, Some((offer, residual)));
                    }
                }
            }
        }
        None
    }

    fn step(&mut self, step: Move) {
        let (sin, cos) = self.heading.to_radians().sin_cos();
        let (ahead, left) = (Vec3::new(sin, 0.0, cos), Vec3::new(cos, 0.0, -sin));
        match step {
            Move::Forward => self.place += ahead,
            Move::Back => self.place -= ahead,
            Move::Left => self.place += left,
            Move::Right => self.place -= left,
            Move::Up => self.place.y += 1.0,
            Move::Down => self.place.y -= 1.0,
            Move::Clockwise => self.heading -= TURN,
            Move::Counterclockwise => self.heading += TURN,
        }
    }

    /// The stance `share` of the way to another.
    pub fn toward(&self, other: &Self, share: f64) -> Self {
        Self {
            angles: self.angles.iter().zip(&other.angles).map(|(from, to)| from.lerp(to, share)).collect(),
            place: self.place.lerp(&other.place, share),
            heading: self.heading + (other.heading - self.heading) * share,
        }
    }

    /// The limbs' joints and the `body_roots`, each in its parent's frame.
    pub fn locals(
        &self,
        limbs: &ScriptJoints,
        body_roots: &[JointId],
        standing: &StandingRig,
    ) -> BTreeMap<JointId, Transform> {
        let (rig, mut locals) = (&standing.rig, BTreeMap::new());
        for &joint in body_roots {
            let parent = rig.joints()[joint].parent.map_or(Transform::identity(), |parent| rig.rest_world()[parent]);
            locals.insert(joint, parent.inverse() * self.travel(standing) * rig.rest_world()[joint]);
        }
        for (limb, &angles) in limbs.all.iter().zip(&self.angles) {
            locals.entry(limb.joint).or_insert(rig.joints()[limb.joint].rest).rotation *= limb.rotation(angles);
        }
        locals
    }

    /// What it does to the whole figure, in the subject's space. A humanoid turns about its hips, and others about the origin.
    pub fn travel(&self, standing: &StandingRig) -> Transform {
        let pivot = standing.rig.joint_for(Bone::Hips).map_or(Vec3::zeros(), |hips| standing.rig.rest_position(hips));
        let turn = about(standing.up(), (self.heading % 720.0).to_radians() as f32);
        let moved = standing.axes * (self.place * STEP).cast::<f32>() / standing.metres_per_unit;
        transform(pivot - turn * pivot + moved, turn)
    }
}
