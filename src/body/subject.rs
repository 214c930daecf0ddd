//! A humanoid as scripts and follow chains see it: its skeleton with roles, and its fitted shape as capsules.

use super::blob::Blob;
use super::humanoid::Humanoid;
use crate::math::{Placed, Vec3};
use crate::rig::{Capsule, JointId, Subject};

/// An ellipsoid that is this much wider than deep takes two capsules side by side.
const FLAT: f32 = 1.15;
/// An arm's radius, in metres on a standard leg, unless its hand is thicker.
const ARM: f32 = 0.04;

impl Humanoid {
    /// Its skeleton, with a role on each mapped joint.
    pub fn subject(&self) -> Subject {
        let limbs = self.legs.iter().chain(&self.arms);
        let detached = limbs.filter(|limb| limb.has_end() && !self.rig.carries(limb.lower, limb.end));
        Subject {
            axes: self.map.axes,
            metres_per_unit: self.map.metres_per_unit,
            floor: self.floor(),
            carriers: vec![self.carrier],
            detached: detached.map(|limb| (limb.end, limb.lower)).collect(),
            ..Subject::new(self.rig.clone().with_roles(self.map.bones.clone()))
        }
    }

    /// The head, trunk and limbs, each in the frame of the joint that carries it.
    pub fn capsules(&self) -> Vec<(JointId, Capsule)> {
        let shape = &self.shape;
        let mut capsules: Vec<_> =
            [shape.head, shape.chest, shape.pelvis].iter().flat_map(|blob| self.filling(blob)).collect();
        let mut add = |joint: JointId, end: Vec3, radius: f32| {
            capsules.push((joint, Capsule { ends: [Vec3::zeros(), self.rest[joint].localize(end)], radius }));
        };
        for side in 0..2 {
            let (thigh, arm) = (shape.thighs[side].radii, shape.hands[side].radii.x.max(ARM * self.size));
            let limbs = [
                (self.legs[side], [(thigh.x + thigh.z) / 2.0, shape.knees[side].radii.x]),
                (self.arms[side], [arm; 2]),
            ];
            for (limb, [upper, lower]) in limbs {
                add(limb.lower, limb.tip, if limb.is_hinged() { lower } else { upper });
                if limb.is_hinged() {
                    add(limb.upper, self.at_rest(limb.lower), upper);
                }
            }
        }
        capsules
    }

    /// One or two capsules along an ellipsoid's longest axis.
    fn filling(&self, blob: &Blob) -> Vec<(JointId, Capsule)> {
        let mut axes = [0, 1, 2];
        axes.sort_by(|&a, &b| blob.radii[a].total_cmp(&blob.radii[b]));
        let [thin, wide, long] = axes.map(|axis| blob.radii[axis]);
        let (radius, sides): (_, &[f32]) =
            if wide > FLAT * thin { (thin, &[-1.0, 1.0]) } else { ((thin + wide) / 2.0, &[0.0]) };
        let to_joint = self.reference_rotation(blob.joint).inverse();
        let capsules = sides.iter().map(|side| {
            let middle = blob.centre + Vec3::ith(axes[1], side * (wide - radius));
            let ends = [-1.0, 1.0].map(|end| to_joint * (middle + Vec3::ith(axes[2], end * (long - radius))));
            (blob.joint, Capsule { ends, radius })
        });
        capsules.collect()
    }
}
