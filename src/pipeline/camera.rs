//! Fitting a clip's camera to the body that plays it.

use super::solved::SolvedClip;
use crate::Result;
use crate::body::Humanoid;
use crate::clip::Camera;
use crate::export::Animation;
use crate::import::{MmdModel, find_bare_body};
use crate::math::{Placed, Vec3, reflected, transform};
use crate::rig::{Bone, Side};

impl SolvedClip {
    /// An `animation` of it, with its camera if it has one.
    pub(super) fn with_camera(&self, animation: Animation) -> Result<Animation> {
        Ok(animation.with_camera(&self.camera()?.unwrap_or_default(), self.timing()))
    }

    /// Its camera on each frame, in the world of the target's file, if it has one.
    ///
    /// A camera frames the MMD model that it was made for. On another body it keeps to the same height of the face, and
    /// goes as much farther over the ground as the legs do.
    fn camera(&self) -> Result<Option<Vec<Camera>>> {
        let Some(mut poses) = Camera::on_frames(self.morphs()) else { return Ok(None) };
        let model = self.source.source.mmd_model();
        let is_as_authored = model.is_some() && self.target.source().is_some();
        let Some(body) = self.lead.bound.body.as_ref().and_then(|body| body.humanoid()).filter(|_| !is_as_authored)
        else {
            return Ok(Some(poses));
        };
        let model = model.cloned().map_or_else(MmdModel::standard, Ok)?;
        let Some(made_for) = find_bare_body(model.rig(), None)?.ok() else { return Ok(Some(poses)) };
        let Some(made_for) = made_for.humanoid() else { return Ok(Some(poses)) };

        let has_eyes = [body, made_for].iter().all(|body| body.bone(Bone::Eye(Side::Left)).is_some());
        let tall = face_height(body, has_eyes) / face_height(made_for, has_eyes);
        let wide = body.leg_length() / made_for.leg_length();
        let scale = Vec3::new(wide, tall, wide);
        if !scale.iter().all(|ratio| ratio.is_normal() && *ratio > 0.0) {
            return Ok(Some(poses));
        }
        let mirror = Vec3::new(if self.source.options.mirror { -1.0 } else { 1.0 }, 1.0, 1.0);
        let to_file = transform(Vec3::zeros(), body.map().axes);
        for pose in &mut poses {
            let focus = (pose.place.place(Vec3::z() * -pose.distance) - origin(made_for)).component_mul(&scale);
            let rotation = reflected(pose.place.rotation, mirror);
            pose.distance *= tall;
            let position = origin(body) + focus.component_mul(&mirror) + rotation * Vec3::z() * pose.distance;
            pose.place = to_file * transform(position, rotation);
        }
        Ok(Some(poses))
    }
}

/// The point of the floor that a body stands over at rest.
fn origin(body: &Humanoid) -> Vec3 {
    let hips = body.between(&body.legs);
    Vec3::new(hips.x, body.floor(), hips.z)
}

fn face_height(body: &Humanoid, by_eyes: bool) -> f32 {
    let joint = body.bone(if by_eyes { Bone::Eye(Side::Left) } else { Bone::Head });
    body.at_rest(joint.unwrap_or(body.chest())).y - body.floor()
}
