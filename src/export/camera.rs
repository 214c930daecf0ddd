//! A clip's camera as a node of a glTF, with its cuts and its zoom.

use super::animation::{Animation, CameraKeys, Channel};
use super::track::Property;
use crate::Result;
use crate::clip::{Camera, Timing};
use crate::document::{Document, POINTER};
use crate::math::Placed;

/// A camera sees from this share of its usual distance on.
const NEAR: f32 = 0.01;

impl Animation {
    /// The same animation with a camera, which has a pose for each frame of `timing`.
    pub(crate) fn with_camera(mut self, poses: &[Camera], timing: Timing) -> Self {
        let mut keys = CameraKeys::new();
        for (frame, &pose) in poses.iter().enumerate() {
            let time = timing.time(frame) as f32;
            if let Some(&(before, held)) = keys.last().filter(|(_, held)| held.shot != pose.shot) {
                let just_before = (time - Camera::CUT).min(time.next_down());
                keys.extend((just_before > before).then_some((just_before, held)));
            }
            keys.push((time, pose));
        }
        self.camera = Some(keys).filter(|keys| !keys.is_empty());
        self
    }

    /// Turns its camera's keys into channels of the document's camera, which is added if need be.
    pub(super) fn place_camera(&mut self, document: &mut Document) -> Result<()> {
        let Some(keys) = self.camera.take() else { return Ok(()) };
        let poses = || keys.iter().map(|(_, pose)| pose);
        let usual_distance = poses().map(|pose| pose.distance.abs()).sum::<f32>() / keys.len() as f32;
        let own = match document.own_camera() {
            Some(own) => own,
            None => document.add_camera(&keys[0].1.place, keys[0].1.yfov, (NEAR * usual_distance).max(0.01))?,
        };
        let times = self.add_run(&Vec::from_iter(keys.iter().map(|&(time, _)| time)), 1, true);
        let mut add = |node: usize, property: Property, numbers: Vec<f32>| {
            let values = self.add_run(&numbers, property.width(), false);
            self.channels.push(Channel { node, property, times, values });
        };
        add(own.node, Property::Translation, poses().flat_map(|pose| pose.place.position().data.0[0]).collect());
        add(own.node, Property::Rotation, poses().flat_map(|pose| pose.place.rotation.coords.data.0[0]).collect());
        if poses().any(|pose| (pose.yfov - own.yfov).abs() > 1e-5) {
            add(own.camera, Property::FieldOfView, poses().map(|pose| pose.yfov).collect());
            document.json.declare("extensionsUsed", POINTER);
        }
        Ok(())
    }
}
