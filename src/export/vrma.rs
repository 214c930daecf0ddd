//! VRM Animation: one clip of humanoid bones and expressions, which any VRM avatar can play.

use std::path::Path;

use serde_json::{Map, json};

use super::face::Face;
use super::{Container, GltfFile, Origin, Puppet, Stage, Tolerance};
use crate::Result;
use crate::clip::{PointTrack, RotationTrack};
use crate::document::Builder;
use crate::math::{Frames, Transform, Vec3, Wide};
use crate::retarget::Normalized;
use crate::rig::{Bone, Joint, Rig};
use crate::solve::solve;

const EXTENSION: &str = "VRMC_vrm_animation";

/// A `.vrma` file of a motion and its `morphs`, which came from `source`: a file's name, or an [`Origin`].
///
/// Morphs that one of VRM's own expressions can stand in for become that. The others keep their names, as custom ones.
pub fn vrm_animation(
    motion: Normalized,
    morphs: &[(String, Frames<Wide>)],
    source: impl Into<Origin>,
    tolerance: Tolerance,
) -> Result<GltfFile> {
    let Normalized { mut joints, mut clip, contacts, gaze } = motion;
    // The specification leaves the eyes to the gaze.
    let listed = joints.iter().enumerate().filter(|(_, joint)| !matches!(joint.role, Some(Bone::Eye(_))));
    let bones: Map<_, _> = listed.map(|(node, joint)| (joint.name.clone(), json!({ "node": node }))).collect();
    let mut block = json!({ "specVersion": "1.0", "humanoid": { "humanBones": bones } });

    if let Some(gaze) = gaze {
        block["lookAt"] = json!({ "node": joints.len() });
        clip.rotations.push((joints.len(), RotationTrack::Frames(gaze)));
        joints.push(Joint::new("gaze", None, Transform::identity()));
    }
    let presets = Face::vrm_names();
    let groups = ["preset", "custom"].into_iter().zip(Face::named(&presets).weights_by_name(&presets, morphs));
    for (group, expressions) in groups {
        // An expression's weight is the X of a node of its own.
        for (name, weights) in expressions {
            block["expressions"][group][name] = json!({ "node": joints.len() });
            let track = Frames::from_fn(weights.len(), |frame| Vec3::x() * weights[frame].clamp(0.0, 1.0));
            clip.translations.push((joints.len(), PointTrack::Frames(track)));
            joints.push(Joint::new(format!("expression {name}"), None, Transform::identity()));
        }
    }

    let rig = Rig::new(&clip.name, joints, Vec::new(), &[])?;
    let animation = Puppet::for_rig(&rig).animate(&clip, &solve(&rig, &clip)?, &contacts, source, tolerance)?;
    let mut builder = Builder::with_skeleton(&rig);
    builder.json.set_extension(EXTENSION, &block);
    Stage::new(builder.finish()).finish(vec![animation], Container::Binary, Path::new("."))
}
