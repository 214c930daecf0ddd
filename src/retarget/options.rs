//! What a caller may choose about retargeting.

use serde::Deserialize;

use super::{Hands, Travel};
use crate::rig::{JointId, Limit};

/// How clips are fitted to one target.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct RetargetOptions {
    /// Only carries rotations and travel across: no planted feet, touching hands or shared twist.
    pub no_cleanup: bool,
    /// Where travel goes.
    pub travel: Travel,
    /// The joint of the target's skeleton that takes it under [`Travel::Root`]. It must lie above the hips.
    pub root: Option<JointId>,
    /// What fingers do.
    pub hands: Hands,
    /// Limits, by joint of the target's skeleton.
    pub limits: Vec<(JointId, Limit)>,
    /// The target's stance, and the constraints that it keeps.
    pub fit: FitOptions,
}

/// A profile's `[fit]` table. Lengths are centimetres on a leg of 0.85 m.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct FitOptions {
    /// How much farther apart a humanoid's feet stand.
    pub stance_width: f32,
    /// How much higher the hips are while the body stands. Legs that are straight already cannot raise them.
    pub pelvis_height: f32,
    /// The degrees by which a humanoid's arms swing out from its sides.
    pub arm_spacing: f32,
    /// Whether planted feet are held still and on the ground.
    pub plant_feet: bool,
    /// Whether the skin stays out of the floor.
    pub avoid_floor: bool,
    /// Whether hands and forearms stay out of the body, and feet out of each other.
    pub avoid_body: bool,
    /// Whether a seat, knees and hands rest on the floor when the source's do.
    pub touch_floor: bool,
    /// Whether hands touch the body and each other when the source's do.
    pub touch_body: bool,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self {
            stance_width: 0.0,
            pelvis_height: 0.0,
            arm_spacing: 0.0,
            plant_feet: true,
            avoid_floor: true,
            avoid_body: true,
            touch_floor: true,
            touch_body: true,
        }
    }
}

impl FitOptions {
    /// What is wrong with it, if anything.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        let amounts = [self.stance_width, self.pelvis_height, self.arm_spacing];
        let is_sound = amounts.iter().all(|amount| amount.abs() <= 60.0);
        (!is_sound).then_some("`stance-width`, `pelvis-height` and `arm-spacing` must be from -60 to 60")
    }
}
