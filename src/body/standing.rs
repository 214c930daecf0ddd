//! A humanoid as scripts and follow chains see it: its skeleton with roles, and its fitted shape as capsules.

use super::figure::Part;
use super::humanoid::Humanoid;
use crate::math::Vec3;
use crate::rig::{Capsule, JointId, StandingRig};

/// A part that is this much wider than deep takes two capsules side by side.
const FLAT: f32 = 1.15;

impl Humanoid {
    /// Its skeleton, with a role on each mapped joint.
    pub fn standing(&self) -> StandingRig {
        let limbs = self.legs.iter().chain(&self.arms);
        let detached = limbs.filter(|limb| limb.has_end() && !self.rig.carries(limb.lower, limb.end));
        StandingRig {
            axes: self.map.axes,
            metres_per_unit: self.map.metres_per_unit,
            floor: self.floor(),
            body_roots: vec![self.body_root],
            detached: detached.map(|limb| (limb.end, limb.lower)).collect(),
            ..StandingRig::new(self.rig.clone().with_roles(self.map.bones.clone()))
        }
    }

    /// The head, trunk and limbs, each in the frame of the joint that carries it.
    pub fn capsules(&self) -> Vec<(JointId, Capsule)> {
        let parts = self.figure.parts.iter().filter(|part| !part.probes.is_empty() && !self.figure.is_foot(part));
        parts.flat_map(|part| self.filling(part)).collect()
    }

    /// One or two capsules along a part's longest axis.
    fn filling(&self, part: &Part) -> Vec<(JointId, Capsule)> {
        let (mut axes, joint) = ([0, 1, 2], part.joints[0]);
        axes.sort_by(|&a, &b| part.half_size[a].total_cmp(&part.half_size[b]));
        let [thin, wide, long] = axes.map(|axis| part.half_size[axis]);
        let (radius, sides): (_, &[f32]) =
            if wide > FLAT * thin { (thin, &[-1.0, 1.0]) } else { ((thin + wide) / 2.0, &[0.0]) };
        let to_joint = self.reference_rotation(joint).inverse();
        let capsules = sides.iter().map(|side| {
            let middle = part.centre + Vec3::ith(axes[1], side * (wide - radius));
            let ends = [-1.0, 1.0].map(|end| to_joint * (middle + Vec3::ith(axes[2], end * (long - radius))));
            (joint, Capsule { ends, radius })
        });
        capsules.collect()
    }
}
