//! A document's cameras, and the `KHR_animation_pointer` channels that zoom them.

use serde_json::{Value, json};

use super::{Document, as_index, items};
use crate::Result;
use crate::math::{Placed, Transform};

pub(crate) const POINTER: &str = "KHR_animation_pointer";
/// The name of the camera that ikbake adds, and of its node.
const OWN_NAME: &str = "ikbake camera";

/// A node that holds a perspective camera.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct CameraNode {
    pub node: usize,
    pub camera: usize,
    /// Its vertical field of view at rest.
    pub yfov: f32,
}

/// The pointer to a camera's field of view.
pub(crate) fn zoom_pointer(camera: usize) -> String {
    format!("/cameras/{camera}/perspective/yfov")
}

impl CameraNode {
    /// Whether the record of a channel zooms it.
    pub fn is_zoomed_by(&self, channel: &Value) -> bool {
        channel["target"]["extensions"][POINTER]["pointer"] == zoom_pointer(self.camera)
    }
}

impl Document {
    /// Each node that holds a perspective camera, with whether ikbake added it.
    fn cameras(&self) -> impl Iterator<Item = (CameraNode, bool)> {
        let nodes = if self.json.list("cameras").is_empty() { 0 } else { self.json.list("nodes").len() };
        (0..nodes).filter_map(|node| {
            let camera = as_index(&self.json.get::<Value>("nodes", node).ok()?["camera"])?;
            let record = self.json.get::<Value>("cameras", camera).ok()?;
            let yfov = record["perspective"]["yfov"].as_f64()? as f32;
            Some((CameraNode { node, camera, yfov }, record["name"] == OWN_NAME))
        })
    }

    /// The camera that ikbake added.
    pub fn own_camera(&self) -> Option<CameraNode> {
        self.cameras().find(|(_, is_own)| *is_own).map(|(camera, _)| camera)
    }

    /// The camera that ikbake added, or else the first.
    pub fn main_camera(&self) -> Option<CameraNode> {
        self.own_camera().or_else(|| self.cameras().next().map(|(camera, _)| camera))
    }

    /// Adds a camera to the top of every scene. It sees from `near` on.
    pub fn add_camera(&mut self, place: &Transform, yfov: f32, near: f32) -> Result<CameraNode> {
        let lens = json!({ "name": OWN_NAME, "type": "perspective", "perspective": { "yfov": yfov, "znear": near } });
        let (position, rotation) = (place.position(), place.rotation.coords);
        let node = json!({ "name": OWN_NAME, "translation": position.as_slice(), "rotation": rotation.as_slice() });
        self.add_camera_records(&lens, node, yfov)
    }

    /// Adds the camera that ikbake gave another document, if this one has none such.
    pub fn take_camera_of(&mut self, other: &Self) -> Result<()> {
        if let Some(CameraNode { node, camera, yfov }) = other.own_camera().filter(|_| self.own_camera().is_none()) {
            self.add_camera_records(&other.json.get("cameras", camera)?, other.json.get("nodes", node)?, yfov)?;
            if other.json.list("extensionsUsed").iter().any(|name| name.get().contains(POINTER)) {
                self.json.declare("extensionsUsed", POINTER);
            }
        }
        Ok(())
    }

    fn add_camera_records(&mut self, lens: &Value, mut node: Value, yfov: f32) -> Result<CameraNode> {
        let camera = self.json.push("cameras", lens);
        node["camera"] = camera.into();
        let node = self.json.push("nodes", &node);
        for scene in 0..self.json.list("scenes").len() {
            self.json.edit("scenes", scene, |scene| {
                scene
                    .entry("nodes")
                    .or_insert(json!([]))
                    .as_array_mut()
                    .into_iter()
                    .for_each(|list| list.push(node.into()));
            })?;
        }
        Ok(CameraNode { node, camera, yfov })
    }

    /// The times and fields of view of the keys with which an animation zooms a camera, if it does.
    pub fn zoom_keys(&self, animation: usize, camera: &CameraNode) -> Option<Vec<(f32, f32)>> {
        let record = self.json.get::<Value>("animations", animation).ok()?;
        let channel = items(&record["channels"]).iter().find(|channel| camera.is_zoomed_by(channel))?;
        let sampler = &record["samplers"][as_index(&channel["sampler"])?];
        let [times, values] = ["input", "output"].map(|end| Some(self.floats(as_index(&sampler[end])?).ok()?.0));
        Some(times?.into_iter().zip(values?).collect())
    }
}
