//! Wheels: joints that turn from the distance that their hubs travel.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use crate::math::{Frames, Placed, Quat, Vec3, Wide, about, splat, twist_angle, unit_or};
use crate::rig::{FARTHEST, JointId, Limit, StandingRig};
use crate::solve::Poses;
use crate::{Error, Result, Warning};

/// A whole turn in radians, less what rounding may take from a limit.
const WHOLE_TURN: f32 = 0.9999 * std::f32::consts::TAU;
/// An axle is upright if the sine of its angle to the vertical is below this.
const UPRIGHT: f32 = 0.1;
/// The smallest radius, as a share of a leg.
const SMALLEST_RADIUS: f32 = 1e-4;
/// The cosine of the steepest slope that a wheel rolls along. Anything steeper is a lift or a fall.
const STEEPEST: f32 = 0.7;

/// The axis of a hinge that allows two whole turns, which only a wheel has a use for.
pub(crate) fn free_axle(limit: Limit) -> Option<Vec3> {
    match limit {
        Limit::Hinge { axis, range } if range.max - range.min > 2.0 * WHOLE_TURN => Some(axis),
        _ => None,
    }
}

/// Which joints are wheels, as a job or a profile says it.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WheelSpec {
    /// A joint's name or number, or a pattern with `*` and `?`.
    pub joint: String,
    /// In the rig's units. With none, it is the length of a hinge's longest spoke, or else the hub's height above the ground.
    pub radius: Option<f32>,
    /// The share by which it turns too far, or if negative, not far enough.
    #[serde(default)]
    pub slip: f32,
    /// Its axle at rest, along the figure's left, up and ahead. With none, it is the joint's hinge, or else the left.
    pub axle: Option<[f32; 3]>,
}

/// One wheel.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Wheel {
    /// Its hub.
    pub joint: JointId,
    /// The unit axis that it turns about, in its joint's frame.
    pub axle: Vec3,
    /// Its radius.
    pub radius: f32,
    /// The share by which it turns too far.
    pub slip: f32,
}

impl WheelSpec {
    /// The defaults, for the joints that a pattern picks.
    pub fn new(joint: impl Into<String>) -> Self {
        Self { joint: joint.into(), ..Self::default() }
    }

    /// Its wheels on a rig. A joint that it picks on another wheel, such as a tyre's mesh, only goes along.
    pub(crate) fn find(&self, standing: &StandingRig) -> Result<Vec<Wheel>> {
        let (rig, picked) = (&standing.rig, standing.matching(&self.joint).map_err(Error::new)?);
        let is_hub = |&joint: &JointId| picked[joint] && !rig.lineage(joint).skip(1).any(|above| picked[above]);
        let wheel = |hub| self.on(standing, hub).map_err(|fault| about_wheel(&rig.joints()[hub].name, fault));
        (0..picked.len()).filter(is_hub).map(wheel).collect()
    }

    fn on(&self, standing: &StandingRig, joint: JointId) -> std::result::Result<Wheel, &'static str> {
        let (rig, limit) = (&standing.rig, standing.rig.joints()[joint].limit);
        let in_joint = |axle: Vec3| rig.rest_world()[joint].rotation.inverse() * standing.axes * axle;
        let axle = match (self.axle, limit) {
            (_, Limit::Hinge { range, .. }) if range.max - range.min < WHOLE_TURN => {
                return Err("has a limit of less than a whole turn");
            }
            (None, Limit::Hinge { axis, .. }) => axis,
            (given, _) => in_joint(given.map_or(Vec3::x(), Vec3::from)),
        };
        let axle = axle.try_normalize(1e-6).filter(|axle| axle.cross(&in_joint(Vec3::y())).norm() > UPRIGHT);
        let axle = axle.ok_or("has an upright axle or none, so it cannot roll; give it an `axle`")?;

        let children = rig.joints().iter().filter(|child| child.parent == Some(joint));
        let spokes = children.map(|child| child.rest.position().cross(&axle).norm()).filter(|&spoke| spoke > 0.0);
        let spoke = spokes.reduce(f32::max).filter(|_| matches!(limit, Limit::Hinge { .. }));
        let radius = self.radius.or(spoke).unwrap_or(rig.rest_position(joint).dot(&standing.up()) - standing.floor);
        if !(SMALLEST_RADIUS * rig.leg_length()..FARTHEST).contains(&radius) {
            return Err("needs a `radius` above 0, which a profile's [[wheel]] table can give");
        }
        if !(-1.0..=100.0).contains(&self.slip) {
            return Err("needs a `slip` from -1 to 100");
        }
        Ok(Wheel { joint, axle, radius, slip: self.slip })
    }
}

impl Wheel {
    /// Its value, in turns, after rolling this far.
    pub fn turns(&self, travel: f64) -> f64 {
        (1.0 + f64::from(self.slip)) * travel / (TAU * f64::from(self.radius))
    }

    /// How far its rim has slid over the ground, if it has made these turns in this travel.
    pub fn skid(&self, turns: f64, travel: f64) -> f64 {
        (TAU * f64::from(self.radius) * turns - travel).abs()
    }

    /// Turns it in solved poses. Only travel along the way that it rolls counts, and going back unwinds it.
    ///
    /// It starts unturned, or as it is on the first frame of some `earlier` poses.
    pub(crate) fn roll(&self, standing: &StandingRig, poses: &mut Poses, earlier: Option<&Poses>) -> Option<Warning> {
        let (spec, frames) = (&standing.rig.joints()[self.joint], poses.timing().frames());
        let start = earlier.map_or(0.0, |earlier| {
            let parent = spec.parent.map(|parent| earlier.world(parent, 0)).unwrap_or_default() * spec.rest;
            twist_angle(parent.inv_mul(&earlier.world(self.joint, 0)).rotation, self.axle)
        });
        let (mut travel, mut longest_step, mut more_sideways) = (0.0, 0f64, 0.0);
        let spins = Frames::<Quat<Wide>>::from_fn(frames, |frame| {
            let [before, now] = [frame.saturating_sub(1), frame].map(|frame| poses.world(self.joint, frame));
            let ahead = (before.rotation * self.axle + now.rotation * self.axle).cross(&standing.up());
            // On a slope it rolls up the slope, so only travel along the axle is left out.
            let axle = unit_or(standing.up().cross(&ahead), self.axle);
            let moved = now.position() - before.position();
            let (level, rolled) = (moved.dot(&unit_or(ahead, Vec3::zeros())), moved - axle * moved.dot(&axle));
            let step =
                f64::from(if level.abs() > STEEPEST * rolled.norm() { rolled.norm().copysign(level) } else { level });
            more_sideways += moved.dot(&axle).abs() - level.abs();
            (travel, longest_step) = (travel + step, longest_step.max(step.abs()));
            about(self.axle, (self.turns(travel) % 2.0 * TAU) as f32 + start)
        });
        let (rest, axle) = (splat::<Quat<Wide>>(spec.rest.rotation), splat(self.axle));
        poses.edit(&standing.rig, &[self.joint], false, |at| {
            let own_spin = twist_angle(rest.inverse() * at.local.rotation, axle);
            at.local * (about(axle, -own_spin) * spins.blocks()[at.block])
        });
        if self.turns(longest_step) >= 0.5 {
            let why = "makes over half a turn in a frame, and will seem to turn back; raise the frame rate";
            return Some(about_wheel(&spec.name, why).see(&["fps"]));
        }
        let why =
            "is mostly dragged along its axle, which does not turn it; check its `axle` and the way that it is moved";
        (more_sideways > self.radius).then(|| about_wheel(&spec.name, why))
    }
}

fn about_wheel(name: &str, remark: &str) -> Error {
    Error::new(format!("the wheel `{name}` {remark}"))
}
