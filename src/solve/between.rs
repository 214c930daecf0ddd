//! Poses between their frames.

use super::Poses;
use crate::math::{Transform, mix};
use crate::rig::JointId;

impl Poses {
    /// A joint's world transform at a time in seconds.
    pub(crate) fn world_at(&self, joint: JointId, time: f64) -> Transform {
        match self.timing.locate(time) {
            (frame, 0.0) => self.world(joint, frame),
            (frame, share) => mix(&self.world(joint, frame), &self.world(joint, frame + 1), share),
        }
    }
}
