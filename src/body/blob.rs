//! The capsules that stand for the parts of a body.

use nalgebra::Matrix3;
use simba::simd::{SimdComplexField, SimdPartialOrd};

use crate::math::{Lanes, Placed, Transform, Vec3, Wide, splat, up_within};
use crate::rig::JointId;

/// An upright capsule of elliptic section that a joint carries, with its axes along the figure's in the reference pose.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Blob {
    pub joint: JointId,
    /// From the joint.
    pub centre: Vec3,
    /// Half its width, height and depth.
    pub radii: Vec3,
}

impl Blob {
    /// Half the length of its straight part, and the radii of its ends.
    #[inline(always)]
    fn shaft_and_ends(&self) -> (f32, Vec3) {
        let shaft = (self.radii.y - self.radii.x.max(self.radii.z)).max(0.15 * self.radii.y);
        (shaft, self.radii - Vec3::y() * shaft)
    }

    /// The height of its lowest point, given its joint's place and turn.
    pub fn lowest(&self, joint: &Transform<Wide>) -> Wide {
        let (up, (shaft, ends)) = (up_within(joint.rotation), self.shaft_and_ends());
        joint.position().y + up.dot(&splat::<Vec3<Wide>>(self.centre))
            - up.y.simd_abs() * splat(shaft)
            - up.component_mul(&splat::<Vec3<Wide>>(ends)).norm()
    }

    /// A point in the space where every capsule is the same: a shaft from -1 to 1 in Y, with a radius of 1.
    pub fn to_unit(self, joint: &Transform<Wide>, point: Vec3<Wide>) -> Vec3<Wide> {
        let (shaft, ends) = self.shaft_and_ends();
        let local = joint.localize(point) - splat::<Vec3<Wide>>(self.centre);
        let along = local.y.within(-shaft, shaft);
        Vec3::new(
            local.x * splat(ends.x.recip()),
            along * splat(shaft.recip()) + (local.y - along) * splat(ends.y.recip()),
            local.z * splat(ends.z.recip()),
        )
    }

    pub fn placed(&self, joint: &Transform<Wide>) -> PlacedBlob {
        let axes = joint.rotation.to_rotation_matrix().into_inner();
        PlacedBlob { to_own_axes: axes.transpose(), centre: joint.position() + axes * splat::<Vec3<Wide>>(self.centre) }
    }

    /// All that is within `distance` of its surface, and a little more.
    pub fn vicinity(&self, distance: f32) -> Vicinity {
        let (shaft, ends) = self.shaft_and_ends();
        Vicinity { shaft: splat(shaft), per_radius: splat(ends.map(|radius| (radius + 1.2 * distance).recip())) }
    }

    /// The point of the surface that lies straight out toward a point of that space, and the outward normal there.
    pub fn surface(&self, joint: &Transform<Wide>, unit: Vec3<Wide>) -> (Vec3<Wide>, Vec3<Wide>) {
        let ((shaft, ends), along) = (self.shaft_and_ends(), unit.y.within(-1.0, 1.0));
        let outward = Vec3::new(unit.x, unit.y - along, unit.z);
        let on_end = outward * (Wide::ONE / outward.norm().at_least(splat(1e-6)));
        let normal = on_end.component_mul(&splat::<Vec3<Wide>>(ends.map(|radius| ends.min() / radius)));
        let mut point = on_end.component_mul(&splat::<Vec3<Wide>>(ends)) + splat::<Vec3<Wide>>(self.centre);
        point.y += along * splat(shaft);
        (joint.place(point), joint.rotation * (normal * (Wide::ONE / normal.norm().at_least(splat(1e-6)))))
    }

    /// How far a point is outside the surface, and the way out. `unit` is the same point after [`Self::to_unit`].
    pub fn gap(&self, joint: &Transform<Wide>, point: Vec3<Wide>, unit: Vec3<Wide>) -> (Wide, Vec3<Wide>) {
        let (surface, normal) = self.surface(joint, unit);
        ((point - surface).dot(&normal), normal)
    }
}

/// Where a blob is on one block, in the form that tests many points fastest.
pub(crate) struct PlacedBlob {
    to_own_axes: Matrix3<Wide>,
    centre: Vec3<Wide>,
}

/// A blob with some room around it.
#[derive(Clone, Copy)]
pub(crate) struct Vicinity {
    shaft: Wide,
    per_radius: Vec3<Wide>,
}

impl Vicinity {
    /// Whether any lane of a point is in it.
    #[inline(always)]
    pub fn holds(&self, blob: &PlacedBlob, point: Vec3<Wide>) -> bool {
        let mut outward = blob.to_own_axes * (point - blob.centre);
        outward.y = (outward.y.simd_abs() - self.shaft).at_least(Wide::ZERO);
        outward.component_mul(&self.per_radius).norm_squared().simd_lt(Wide::ONE).0.any()
    }
}
