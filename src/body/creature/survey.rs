//! A skeleton and its mesh in figure space, with the facts that its parts are told by.

use crate::body::mapping::{Evidence, Skeleton};
use crate::math::{Quat, Vec3};
use crate::rig::{JointId, SkinVertex};

pub(crate) struct Survey<'a> {
    pub skeleton: &'a Skeleton<'a>,
    pub axes: Quat,
    pub opposites: Vec<JointId>,
    /// Where each joint is.
    pub at: Vec<Vec3>,
    /// The mesh. Where there is none, [`Self::stand`] makes one of the joints.
    pub vertices: Vec<SkinVertex>,
    /// The lowest point of each joint's branch: of its mesh, or of its joints if the skeleton has no mesh.
    pub bottoms: Vec<Option<Vec3>>,
    /// The lowest point of all.
    pub floor: f32,
}

impl<'a> Survey<'a> {
    pub fn new(skeleton: &'a Skeleton<'a>, evidence: &Evidence, axes: Quat, opposites: Vec<JointId>) -> Self {
        let at: Vec<_> = skeleton.nodes.iter().map(|node| axes.inverse() * node.position).collect();
        let sound = evidence.vertices.iter().filter(|vertex| vertex.joints.iter().all(|&id| (id as usize) < at.len()));
        let vertices: Vec<_> =
            sound.map(|vertex| SkinVertex { position: axes.inverse() * vertex.position, ..*vertex }).collect();

        let lower = |a: Option<Vec3>, b: Option<Vec3>| a.into_iter().chain(b).min_by(|a, b| a.y.total_cmp(&b.y));
        let is_end = |joint: JointId| skeleton[joint].counts && skeleton[joint].children.is_empty();
        let mut bottoms: Vec<_> =
            (0..at.len()).map(|id| (vertices.is_empty() && is_end(id)).then_some(at[id])).collect();
        vertices.iter().for_each(|vertex| {
            bottoms[vertex.heaviest_joint()] = lower(bottoms[vertex.heaviest_joint()], Some(vertex.position))
        });
        for (joint, node) in skeleton.nodes.iter().enumerate().rev() {
            node.parent.into_iter().for_each(|parent| bottoms[parent] = lower(bottoms[parent], bottoms[joint]));
        }
        // A pedestal or a shadow under the skeleton's own root is not part of the body.
        let ends = skeleton.bones().filter(|&joint| opposites[joint] != joint || skeleton[joint].bones_below == 0);
        let floor = ends.fold(None, |lowest, joint| lower(lowest, bottoms[joint])).map_or(0.0, |lowest| lowest.y);
        Self { skeleton, axes, opposites, at, vertices, bottoms, floor }
    }

    pub fn height(&self, joint: JointId) -> f32 {
        self.at[joint].y - self.floor
    }

    /// Whether a joint's branch moves any of the mesh. With no mesh, every branch counts.
    pub fn matters(&self, joint: JointId) -> bool {
        self.bottoms[joint].is_some()
    }

    /// Whether a joint's branch comes down to the floor, for a limb that rises to this `height`.
    pub fn reaches_floor(&self, joint: JointId, height: f32) -> bool {
        self.bottoms[joint].is_some_and(|bottom| bottom.y - self.floor < 0.25 * height)
    }

    pub fn is_axial(&self, joint: JointId) -> bool {
        self.skeleton.rig.lineage(joint).all(|above| self.opposites[above] == above)
    }

    /// The length of the line through some joints.
    pub fn length(&self, joints: &[JointId]) -> f32 {
        joints.windows(2).map(|pair| self.skeleton.distance(pair[0], pair[1])).sum()
    }

    /// The height of the highest of some joints.
    pub fn top(&self, joints: &[JointId]) -> f32 {
        joints.iter().map(|&joint| self.height(joint)).fold(0.0, f32::max)
    }

    /// The bones of the longest run down from a joint, and the marker that it may end with.
    pub fn run_from(&self, joint: JointId) -> Vec<JointId> {
        let skeleton = self.skeleton;
        let next = |&joint: &JointId| {
            let worth = |child: JointId| (self.matters(child), skeleton[child].reach + skeleton.distance(joint, child));
            let children = skeleton[joint].children.iter().copied();
            children.reduce(|best, child| if worth(child) > worth(best) { child } else { best })
        };
        let run = std::iter::successors(Some(joint), next);
        run.filter(|&joint| skeleton[joint].is_bone || skeleton[joint].children.is_empty()).collect()
    }
}
