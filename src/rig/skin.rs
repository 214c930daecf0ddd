//! The mesh that a rig carries, as far as contacts need it.

use crate::math::Vec3;

/// A vertex of a character's mesh at rest, with the joints that carry it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SkinVertex {
    /// Where it is in the world.
    pub position: Vec3,
    /// Joints of the skeleton.
    pub joints: [u32; 4],
    /// Their shares, which add up to 1.
    pub weights: [f32; 4],
}

impl SkinVertex {
    /// A vertex that one joint carries.
    pub fn rigid(joint: usize, position: Vec3) -> Self {
        Self { position, joints: [joint as u32; 4], weights: [1.0, 0.0, 0.0, 0.0] }
    }

    /// The joint that has the largest share in it.
    pub fn heaviest_joint(&self) -> usize {
        let slot = (1..4).fold(0, |best, slot| if self.weights[slot] > self.weights[best] { slot } else { best });
        self.joints[slot] as usize
    }
}
