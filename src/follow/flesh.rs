//! What a mesh says about joints that are no part of a humanoid: where they end, and how thick they are.

use crate::math::{Placed, Vec3, quantile};
use crate::rig::{Capsule, JointId, Rig, SkinVertex};

/// Fewer vertices than this say nothing of a shape.
const FEWEST_VERTICES: usize = 4;
/// The most capsules that are fitted. The thickest are kept.
const MOST_CAPSULES: usize = 32;

/// A mesh's vertices at rest, by the joint that has the largest share in each.
pub(crate) struct JointVertices(Vec<Vec<Vec3>>);

impl JointVertices {
    /// `vertices` name the joints of `rig`.
    pub fn new(rig: &Rig, vertices: &[SkinVertex]) -> Self {
        let mut owned = vec![Vec::new(); rig.joints().len()];
        for vertex in vertices {
            owned.get_mut(vertex.heaviest_joint()).into_iter().for_each(|points| points.push(vertex.position));
        }
        Self(owned)
    }

    /// For each joint that has flesh, the point as far beyond the middle of it as the joint is before.
    pub fn tips(&self, rig: &Rig) -> Vec<Option<Vec3>> {
        let tips = self.0.iter().enumerate().map(|(joint, points)| {
            let twice_middle = || points.iter().sum::<Vec3>() * (2.0 / points.len() as f32);
            (points.len() >= FEWEST_VERTICES).then(|| twice_middle() - rig.rest_position(joint))
        });
        tips.collect()
    }

    /// A capsule in the frame of each `wanted` joint that has flesh, as thick as that usually is.
    pub fn capsules(&self, rig: &Rig, wanted: impl Fn(JointId) -> bool) -> Vec<(JointId, Capsule)> {
        let tips = self.tips(rig).into_iter().enumerate().filter(|(joint, _)| wanted(*joint));
        let fitted = tips.filter_map(|(joint, tip)| {
            let (frame, core) =
                (rig.rest_world()[joint], Capsule { ends: [rig.rest_position(joint), tip?], radius: 0.0 });
            let radius = quantile(self.0[joint].iter().map(|&point| core.distance_from_core(point)), 0.5)?;
            // Its round ends stay within the flesh.
            let bone = frame.localize(tip?);
            let inset = bone * (radius / bone.norm()).min(0.5);
            Some((joint, Capsule { ends: [inset, bone - inset], radius }))
        });
        let mut fitted: Vec<_> = fitted.collect();
        fitted.sort_by(|a, b| b.1.radius.total_cmp(&a.1.radius));
        fitted.truncate(MOST_CAPSULES);
        fitted
    }
}
