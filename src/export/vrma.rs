//! VRM Animation: one clip of humanoid bones and expressions, which any VRM avatar can play.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::face::Face;
use super::{Animation, Container, GltfFile, Origin, Puppet, Stage, Tolerance};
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
/// The motion comes whole, or in `windows` that each start on the last frame of the one before.
/// Morphs that one of VRM's own expressions can stand in for become that. The others keep their names, as custom ones.
pub fn vrm_animation(
    windows: impl IntoIterator<Item = Result<Normalized>>,
    morphs: &[(String, Frames<Wide>)],
    source: impl Into<Origin>,
    tolerance: Tolerance,
) -> Result<GltfFile> {
    let (presets, origin) = (Face::vrm_names(), source.into());
    let expressions = Face::named(&presets).weights_by_name(&presets, morphs);
    let (mut builder, mut first) = (Builder::new(), 0);
    let animation = Animation::join(windows.into_iter().map(|motion| {
        let mut motion = motion?;
        let block = add_face(&mut motion, &expressions, first);
        let Normalized { joints, clip, contacts, .. } = motion;
        let rig = Rig::new(&clip.name, joints, Vec::new(), &[])?;
        (builder, first) = (Builder::with_skeleton(&rig), first + clip.timing.frames() - 1);
        builder.json.set_extension(EXTENSION, &block);
        let keys = Puppet::for_rig(&rig).animate(&clip, &solve(&rig, &clip)?, &contacts, origin.clone(), tolerance)?;
        Ok((keys, clip.timing))
    }))?;
    Stage::new(builder.finish()).finish(vec![animation], Container::Binary, Path::new("."))
}

/// Gives a `motion` joints for its gaze, and for preset and custom `expressions` from their frame `first` on. Returns
/// the record that says what each joint is.
fn add_face(motion: &mut Normalized, expressions: &[Vec<(&str, Vec<f32>)>; 2], first: usize) -> Value {
    let Normalized { joints, clip, gaze, .. } = motion;
    // The specification leaves the eyes to the gaze.
    let listed = joints.iter().enumerate().filter(|(_, joint)| !matches!(joint.role, Some(Bone::Eye(_))));
    let bones: Map<_, _> = listed.map(|(node, joint)| (joint.name.clone(), json!({ "node": node }))).collect();
    let mut block = json!({ "specVersion": "1.0", "humanoid": { "humanBones": bones } });

    if let Some(gaze) = gaze.take() {
        block["lookAt"] = json!({ "node": joints.len() });
        clip.rotations.push((joints.len(), RotationTrack::Frames(gaze)));
        joints.push(Joint::new("gaze", None, Transform::identity()));
    }
    for (group, expressions) in ["preset", "custom"].into_iter().zip(expressions) {
        // An expression's weight is the X of a node of its own.
        for (name, weights) in expressions {
            block["expressions"][group][*name] = json!({ "node": joints.len() });
            let track =
                Frames::from_fn(clip.timing.frames(), |frame| Vec3::x() * weights[first + frame].clamp(0.0, 1.0));
            clip.translations.push((joints.len(), PointTrack::Frames(track)));
            joints.push(Joint::new(format!("expression {name}"), None, Transform::identity()));
        }
    }
    block
}
