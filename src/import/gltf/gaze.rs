//! The gaze of a VRM Animation, as turns of the eyes and as the expressions that stand in for those.

use std::f32::consts::FRAC_PI_2;

use serde_json::{Value, json};

use crate::Result;
use crate::clip::{Clip, RotationTrack, ScalarTrack};
use crate::document::{Document, GAZE_PRESETS, as_index};
use crate::import::Character;
use crate::math::{Frames, Quat, Vec3, about};
use crate::rig::{Bone, Rig, Side};

const EXTENSION: &str = "VRMC_vrm_animation";
/// The farthest that eyes turn to the side, and up or down. A gaze may be far wider, and would roll them out of sight.
const REACH: [f32; 2] = [20f32.to_radians(), 15f32.to_radians()];

/// The node whose rotation is the gaze.
pub(super) fn node(block: &Value) -> Option<usize> {
    as_index(&block["lookAt"]["node"])
}

impl Character {
    /// The same file with the eyes that its skeleton lacks, if it is a VRM Animation that has a gaze.
    pub(in crate::import) fn with_eyes_for_gaze(self) -> Result<Self> {
        let Some(block) = self.document().json.extension(EXTENSION).filter(|block| node(block).is_some()) else {
            return Ok(self);
        };
        let mut document = self.document().clone();
        let added = add_eyes(&mut document, block).and_then(|()| Self::new(self.path(), document));
        added.map_err(|error| error.in_file(self.path()))
    }
}

fn add_eyes(document: &mut Document, mut block: Value) -> Result<()> {
    let head = as_index(&block["humanoid"]["humanBones"]["head"]["node"]);
    let Some(head) = head.filter(|&head| head < document.json.list("nodes").len()) else { return Ok(()) };
    for name in Side::BOTH.map(|side| Bone::Eye(side).to_string()) {
        if block["humanoid"]["humanBones"].get(&name).is_none() {
            let eye = document.json.push("nodes", &json!({ "name": name }));
            document.json.append("nodes", head, "children", eye)?;
            block["humanoid"]["humanBones"][name] = json!({ "node": eye });
        }
    }
    document.json.set_extension(EXTENSION, &block);
    Ok(())
}

/// Keys a clip with a gaze, which on each frame is a rotation from straight ahead of the head.
pub(super) fn key(clip: &mut Clip, rig: &Rig, gaze: impl Fn(usize) -> Quat) {
    let frames = clip.timing.frames();
    let angles = (0..frames).map(|frame| gaze(frame) * Vec3::z());
    let (left, up): (Vec<_>, Vec<_>) =
        angles.map(|ahead| (ahead.x.atan2(ahead.z), ahead.y.atan2(ahead.xz().norm()))).unzip();
    for eye in Side::BOTH.into_iter().filter_map(|side| rig.joint_for(Bone::Eye(side))) {
        let (in_world, rest) = (rig.rest_world()[eye].rotation, rig.joints()[eye].rest.rotation);
        let keys = Frames::from_fn(frames, |frame| {
            let turn = about(Vec3::y(), left[frame].clamp(-REACH[0], REACH[0]))
                * about(Vec3::x(), -up[frame].clamp(-REACH[1], REACH[1]));
            rest * in_world.inverse() * turn * in_world
        });
        clip.rotations.retain(|(joint, _)| *joint != eye);
        clip.rotations.push((eye, RotationTrack::Frames(keys)));
    }
    for (name, (angles, sign)) in GAZE_PRESETS.into_iter().zip([(&up, 1.0), (&up, -1.0), (&left, 1.0), (&left, -1.0)]) {
        let weights = Frames::from_fn(frames, |frame| (angles[frame] * sign / FRAC_PI_2).clamp(0.0, 1.0));
        if weights.any_above(0.0) {
            clip.morphs.push((name.into(), ScalarTrack::Frames(weights)));
        }
    }
}
