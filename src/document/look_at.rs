//! A gaze, and how a VRM shows one: by turning its eyes or by expressions, each through a range map.

use std::f32::consts::FRAC_PI_2;

use serde_json::Value;

use super::Document;
use crate::math::{Frames, Quat, Vec3, Wide, about};
use crate::rig::Side;

/// The presets that turn the eyes. A clip carries its gaze in curves of these names, with 1 for a right angle.
pub(crate) const GAZE_PRESETS: [&str; 4] = ["lookUp", "lookDown", "lookLeft", "lookRight"];

/// The curves of a gaze, in the order of [`GAZE_PRESETS`].
pub(crate) struct Gaze<'a>([Option<&'a Frames<Wide>>; 4]);

impl<'a> Gaze<'a> {
    /// The gaze among a solved clip's `morphs`, if it has one.
    pub fn of(morphs: &'a [(String, Frames<Wide>)]) -> Option<Self> {
        let curves = GAZE_PRESETS.map(|preset| morphs.iter().find(|(name, _)| name == preset).map(|(_, curve)| curve));
        curves.iter().any(Option::is_some).then_some(Self(curves))
    }

    /// The turn from straight ahead on a frame, once each curve is through its map.
    pub fn turn(&self, frame: usize, maps: [RangeMap; 4]) -> Quat {
        let [up, down, left, right] =
            std::array::from_fn(|way| self.0[way].map_or(0.0, |curve| maps[way].apply(curve.get(frame)) * FRAC_PI_2));
        about(Vec3::y(), left - right) * about(Vec3::x(), down - up)
    }
}

/// What is shown rises evenly with the gaze, up to `output` at `input`. Angles are in right angles.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct RangeMap {
    input: f32,
    output: f32,
}

impl RangeMap {
    pub const IDENTITY: Self = Self { input: 1.0, output: 1.0 };

    pub fn apply(self, gaze: f32) -> f32 {
        self.output * (gaze / self.input.max(1e-6)).clamp(0.0, 1.0)
    }
}

/// A VRM's range maps: up, down, toward the nose and away from it.
pub(crate) struct LookAt {
    turns_bones: bool,
    maps: [RangeMap; 4],
}

impl LookAt {
    /// For one eye's bone, in the order of [`GAZE_PRESETS`].
    pub fn of_eye(&self, side: Side) -> [RangeMap; 4] {
        let [up, down, inner, outer] = self.used_if(self.turns_bones);
        if side == Side::Left { [up, down, outer, inner] } else { [up, down, inner, outer] }
    }

    /// For the expressions, in the same order.
    pub(super) fn of_expressions(&self) -> [RangeMap; 4] {
        let [up, down, _, outer] = self.used_if(!self.turns_bones);
        [up, down, outer, outer]
    }

    fn used_if(&self, is_used: bool) -> [RangeMap; 4] {
        self.maps.map(|map| if is_used { map } else { RangeMap { output: 0.0, ..map } })
    }
}

impl Document {
    /// How it shows a gaze, if it is a VRM that says.
    pub fn look_at(&self) -> Option<LookAt> {
        let (block, [kind, prefix, input, output]) = match self.json.extension("VRMC_vrm") {
            Some(vrm) => (vrm["lookAt"].clone(), ["type", "rangeMap", "inputMaxValue", "outputScale"]),
            None => {
                (self.json.extension("VRM")?["firstPerson"].clone(), ["lookAtTypeName", "lookAt", "xRange", "yRange"])
            }
        };
        let turns_bones =
            !matches!(block.as_object()?.get(kind).and_then(Value::as_str), Some("expression" | "BlendShape"));
        let (usual, unit) = if turns_bones { (10.0, 90.0) } else { (1.0, 1.0) };
        let maps = ["VerticalUp", "VerticalDown", "HorizontalInner", "HorizontalOuter"].map(|way| {
            let number =
                |key: &str, usual| block[format!("{prefix}{way}")][key].as_f64().unwrap_or(usual).clamp(0.0, 180.0);
            RangeMap { input: number(input, 90.0) as f32 / 90.0, output: (number(output, usual) / unit) as f32 }
        });
        Some(LookAt { turns_bones, maps })
    }
}
