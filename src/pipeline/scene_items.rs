//! Props, partners and pins, as a job file describes them.

use std::path::PathBuf;

use serde::Deserialize;

use crate::clip::Span;
use crate::math::{Quat, Transform, Vec3, transform};
use crate::retarget::Held;
use crate::rig::Side;

/// What pins and props call the target itself.
pub(super) const LEAD: &str = "lead";

/// A model that is written into the output, to hold or to reach for.
#[derive(Debug, Clone, PartialEq, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Prop {
    /// What pins call it, and the name of the node that holds it.
    pub name: String,
    /// A glTF file. Its first animation, if it has one, plays along with each clip.
    pub file: PathBuf,
    /// A bone or a joint that carries it. With none, it stands in the scene.
    pub attach: Option<String>,
    /// The partner whose joint that is, if it is not the lead's.
    pub who: Option<String>,
    /// Its place in the scene, or from the joint along the axes of a figure in a T-pose.
    #[serde(default)]
    pub at: [f32; 3],
    /// Its turn in degrees about the same X, then Y, then Z.
    #[serde(default)]
    pub turn: [f32; 3],
}

/// Another character in the same output.
#[derive(Debug, Clone, PartialEq, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Partner {
    /// What pins call it, and the name of the node that holds it.
    pub name: String,
    /// A character.
    pub file: PathBuf,
    /// The clip that it plays. With none, it plays whichever the lead does.
    pub clip: Option<String>,
    /// Its place in the scene.
    #[serde(default)]
    pub at: [f32; 3],
    /// Its turn in degrees about X, then Y, then Z.
    #[serde(default)]
    pub turn: [f32; 3],
}

/// The part of a body that a pin holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Hold {
    LeftHand,
    #[default]
    RightHand,
    LeftFoot,
    RightFoot,
    Gaze,
}

/// Holds a wrist, an ankle or the gaze on a point, a prop or a joint.
///
/// Two pins that hold two limbs on each other share one goal between them, as handcuffs do.
#[derive(Debug, Clone, PartialEq, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PinRule {
    /// What is held.
    pub hold: Hold,
    /// The partner whose part that is, if it is not the lead's.
    pub who: Option<String>,
    /// A prop, a partner, or `lead` for the target itself. With none, a `joint` is the holder's own.
    pub on: Option<String>,
    /// A bone, joint or node of that.
    pub joint: Option<String>,
    /// An offset from that, which turns with it. With no `on` and no `joint`, a point in the scene.
    #[serde(default)]
    pub at: [f32; 3],
    /// When it is fully held.
    #[serde(default)]
    pub frames: Span,
    /// The seconds before and after that over which it eases in and out. The default is 0.3.
    pub ease: Option<f32>,
}

impl From<Hold> for Held {
    fn from(hold: Hold) -> Self {
        match hold {
            Hold::LeftHand => Self::Hand(Side::Left),
            Hold::RightHand => Self::Hand(Side::Right),
            Hold::LeftFoot => Self::Foot(Side::Left),
            Hold::RightFoot => Self::Foot(Side::Right),
            Hold::Gaze => Self::Gaze,
        }
    }
}

/// The transform for an `at` and a `turn`.
pub(super) fn placement(at: [f32; 3], turn: [f32; 3]) -> Transform {
    let [x, y, z] = turn.map(f32::to_radians);
    transform(Vec3::from(at), Quat::from_euler_angles(x, y, z))
}
