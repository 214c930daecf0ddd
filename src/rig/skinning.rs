//! Linear blend skinning.

use std::ops::{Add, Mul};

use super::{JointId, SkinVertex};

/// A vertex's value in a pose: the weighted sum of what each of its joints makes of it.
#[inline(always)]
pub(crate) fn skinned<V>(shares: impl Iterator<Item = (JointId, f32)>, by_joint: impl Fn(JointId) -> V) -> V
where
    V: Default + Add<Output = V> + Mul<f32, Output = V>,
{
    shares.fold(V::default(), |sum, (joint, weight)| sum + by_joint(joint) * weight)
}

impl SkinVertex {
    /// The joints that have a share in it, with their weights.
    pub fn shares(&self) -> impl Iterator<Item = (JointId, f32)> + use<> {
        let shares = self.joints.into_iter().zip(self.weights);
        shares.filter(|(_, weight)| *weight > 0.0).map(|(joint, weight)| (joint as JointId, weight))
    }
}
