//! The `[bvh]` table of a profile: what a BVH file does not say about itself.

use serde::{Deserialize, Serialize};

use crate::clip::FRAME_RATES;
use crate::math::Vec3;

/// How a BVH take is read. Whatever is `None` is worked out from the data.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TakeSettings {
    /// The size of the file's unit.
    pub metres_per_unit: Option<f32>,
    /// The direction that is up in the motion.
    pub up: Option<Direction>,
    /// The direction that becomes +Z.
    pub facing: Option<Direction>,
    /// What position channels do to a joint's offset.
    pub positions: Option<Positions>,
    /// Where the rest pose comes from.
    pub rest: Option<Rest>,
    /// Whether the feet rest as they do when the motion has them flat on the floor.
    pub level_feet: Option<bool>,
    /// The number of calibration frames that are dropped from the start.
    pub skip_frames: Option<usize>,
    /// Frames a second.
    pub frame_rate: Option<f32>,
    /// The level of the floor along `up`, in the file's units.
    pub floor: Option<f32>,
}

/// One way along a coordinate axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Direction {
    #[serde(rename = "+X", alias = "X", alias = "+x", alias = "x")]
    PlusX,
    #[serde(rename = "+Y", alias = "Y", alias = "+y", alias = "y")]
    PlusY,
    #[serde(rename = "+Z", alias = "Z", alias = "+z", alias = "z")]
    PlusZ,
    #[serde(rename = "-X", alias = "-x")]
    MinusX,
    #[serde(rename = "-Y", alias = "-y")]
    MinusY,
    #[serde(rename = "-Z", alias = "-z")]
    MinusZ,
}

/// What a position channel does to its joint's `OFFSET`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Positions {
    /// It takes its place.
    Replace,
    /// It adds to it.
    Add,
}

/// Where a take's rest pose comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rest {
    /// The pose with every channel at zero.
    ZeroPose,
    /// The first frame, straightened into a T-pose.
    FirstFrame,
    /// The average pose, straightened into a T-pose.
    Motion,
}

impl Direction {
    /// As a unit vector.
    pub fn vector(self) -> Vec3 {
        Vec3::ith(self as usize % 3, if (self as usize) < 3 { 1.0 } else { -1.0 })
    }

    /// Why a figure with this up cannot face that way.
    pub(super) fn clash(self, facing: Self) -> Option<&'static str> {
        (self.vector().dot(&facing.vector()) != 0.0).then_some("`up` and `facing` must lie along different axes")
    }

    /// The one nearest to a vector.
    pub(crate) fn nearest(vector: Vec3) -> Self {
        let ways = [[Self::PlusX, Self::PlusY, Self::PlusZ], [Self::MinusX, Self::MinusY, Self::MinusZ]];
        ways[usize::from(vector[vector.iamax()] < 0.0)][vector.iamax()]
    }
}

impl TakeSettings {
    /// Why they cannot be used.
    pub(super) fn fault(&self) -> Option<&'static str> {
        if self.metres_per_unit.is_some_and(|unit| !(1e-6..=1e6).contains(&unit)) {
            Some("`metres_per_unit` must be a positive number, such as 0.01 for centimetres")
        } else if self.frame_rate.is_some_and(|rate| !FRAME_RATES.contains(&rate)) {
            Some("`frame_rate` must be from 0.01 to 1000")
        } else if self.floor.is_some_and(|floor| !floor.is_finite()) {
            Some("`floor` must be a number")
        } else {
            self.up.zip(self.facing).and_then(|(up, facing)| up.clash(facing))
        }
    }

    /// Each one that is set, as a line of TOML.
    pub fn lines(&self) -> Vec<String> {
        // JSON keeps the shortest digits of an `f32`, and spells these values as TOML does.
        let table: serde_json::Map<_, _> =
            serde_json::to_string(self).and_then(|text| serde_json::from_str(&text)).unwrap_or_default();
        table.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| format!("{key} = {value}")).collect()
    }
}
