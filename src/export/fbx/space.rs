//! From a glTF node's transform to the translation and rotation of an FBX model.
//!
//! A model's transform is `T · Roff · Rp · Rpre · R · Rpost⁻¹ · Rp⁻¹ · Soff · Sp · S · Sp⁻¹`, of which a take keys `T`
//! and `R`.

use nalgebra::Vector3;

use crate::export::euler::{Order, Rotation};
use crate::math::{Quat, Vec3};

#[derive(Debug, Clone, Copy)]
pub(super) struct Space {
    pub metres_per_unit: f64,
    /// Whether X was negated to make the file right-handed.
    pub is_mirrored: bool,
    /// From the file's axes to glTF's, for a model at the top.
    pub axes: Rotation,
    pub pre_rotation: Rotation,
    pub post_rotation: Rotation,
    pub order: Order,
    /// What pivots and offsets add to the translation: as it is, and turned with the model.
    pub fixed_offset: Vector3<f64>,
    pub turned_offset: Vector3<f64>,
    /// The parent's scale, where that was folded into the node's translation.
    pub parent_scale: Vector3<f64>,
}

impl Space {
    /// The space of a plain model.
    pub fn with_unit(metres_per_unit: f64) -> Self {
        Self {
            metres_per_unit,
            is_mirrored: false,
            axes: Rotation::identity(),
            pre_rotation: Rotation::identity(),
            post_rotation: Rotation::identity(),
            order: Order::XYZ,
            fixed_offset: Vector3::zeros(),
            turned_offset: Vector3::zeros(),
            parent_scale: Vector3::repeat(1.0),
        }
    }

    /// `Rpre · R · Rpost⁻¹`.
    fn whole_rotation(&self, rotation: Quat) -> Rotation {
        let mut own = rotation.into_inner().cast::<f64>();
        if self.is_mirrored {
            (own.j, own.k) = (-own.j, -own.k);
        }
        self.axes.inverse() * Rotation::new_normalize(own)
    }

    /// `R`.
    pub fn rotation(&self, rotation: Quat) -> Rotation {
        self.pre_rotation.inverse() * self.whole_rotation(rotation) * self.post_rotation
    }

    /// `T`.
    pub fn translation(&self, translation: Vec3, rotation: Quat) -> Vector3<f64> {
        let mut own = translation.cast::<f64>() / self.metres_per_unit;
        if self.is_mirrored {
            own.x = -own.x;
        }
        let offset = self.fixed_offset + self.whole_rotation(rotation) * self.turned_offset;
        (self.axes.inverse() * own - offset)
            .zip_map(&self.parent_scale, |it, scale| if scale == 0.0 { 0.0 } else { it / scale })
    }
}
