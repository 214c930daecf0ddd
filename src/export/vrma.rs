//! VRM Animation: one clip of humanoid bones and expressions, which any VRM avatar can play.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::face::Face;
use super::{Animation, Container, GltfFile, Origin, Puppet, Stage, Tolerance};
use crate::Result;
use crate::clip::Clip;
use crate::document::Builder;
use crate::math::{Frames, Transform, Vec3, Wide};
use crate::retarget::Normalized;
use crate::rig::{Bone, Joint, Rig};

const EXTENSION: &str = "VRMC_vrm_animation";

/// A `.vrma` file of a motion and its `morphs`.
///
/// The motion comes whole, or in `windows` that each start on the last frame of the one before, and each with its clip.
/// Morphs that one of VRM's own expressions can stand in for become that. The others keep their names, as custom ones.
pub(crate) fn vrm_animation(
    windows: impl IntoIterator<Item = Result<(Normalized, Arc<Clip>)>>,
    morphs: &[(String, Frames<Wide>)],
    origin: &Origin,
    tolerance: Tolerance,
) -> Result<GltfFile> {
    let presets = Face::vrm_names();
    let expressions = Face::named(&presets).weights_by_name(&presets, morphs);
    let (mut builder, mut first) = (Builder::new(), 0);
    let animation = Animation::join(windows.into_iter().map(|window| {
        let (mut motion, clip) = window?;
        let timing = motion.timing;
        let block = add_face(&mut motion, &expressions, first);
        let rig = Rig::tree(&clip.name, motion.joints.clone())?;
        (builder, first) = (Builder::with_skeleton(&rig), first + timing.frames() - 1);
        builder.json.set_extension(EXTENSION, &block);
        let keys =
            Puppet::for_rig(&rig).animate(&clip, &motion.poses(&rig), &motion.contacts, origin.clone(), tolerance)?;
        Ok((keys, timing))
    }))?;
    Stage::new(builder.finish()).finish(vec![animation], Container::Binary, Path::new("."))
}

/// Gives a `motion` joints for its gaze, and for preset and custom `expressions` from their frame `first` on. Returns
/// the record that says what each joint is.
fn add_face(motion: &mut Normalized, expressions: &[Vec<(&str, Vec<f32>)>; 2], first: usize) -> Value {
    let Normalized { joints, rotations, positions, gaze, timing, .. } = motion;
    // The specification leaves the eyes to the gaze.
    let listed = joints.iter().enumerate().filter(|(_, joint)| !matches!(joint.role, Some(Bone::Eye(_))));
    let bones: Map<_, _> = listed.map(|(node, joint)| (joint.name.clone(), json!({ "node": node }))).collect();
    let mut block = json!({ "specVersion": "1.0", "humanoid": { "humanBones": bones } });

    if let Some(gaze) = gaze.take() {
        block["lookAt"] = json!({ "node": joints.len() });
        rotations.push(Some(gaze));
        positions.push(None);
        joints.push(Joint::new("gaze", None, Transform::identity()));
    }
    for (group, expressions) in ["preset", "custom"].into_iter().zip(expressions) {
        // An expression's weight is the X of a node of its own.
        for (name, weights) in expressions {
            block["expressions"][group][*name] = json!({ "node": joints.len() });
            let track = Frames::from_fn(timing.frames(), |frame| Vec3::x() * weights[first + frame].clamp(0.0, 1.0));
            rotations.push(None);
            positions.push(Some(track));
            joints.push(Joint::new(format!("expression {name}"), None, Transform::identity()));
        }
    }
    block
}
