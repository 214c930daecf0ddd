//! VRM Animation: one clip of humanoid bones and expressions, which any VRM avatar can play.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Map, json};

use super::face::preset_for;
use super::{Container, GltfFile, Origin, Puppet, Stage, Tolerance};
use crate::Result;
use crate::clip::PointTrack;
use crate::document::{Builder, MorphTarget};
use crate::math::{Frames, Lanes, Transform, Vec3, Wide};
use crate::retarget::Normalized;
use crate::rig::{Bone, Joint, Rig};
use crate::solve::solve;

const EXTENSION: &str = "VRMC_vrm_animation";

/// A `.vrma` file of a motion and its `morphs`, which came from `source`: a file's name, or an [`Origin`].
///
/// Morphs that stand for one of VRM's own expressions become that. The others keep their names, as custom ones.
pub fn vrm_animation(
    motion: Normalized,
    morphs: &[(String, Frames<Wide>)],
    source: impl Into<Origin>,
    tolerance: Tolerance,
) -> Result<GltfFile> {
    let Normalized { mut joints, mut clip, contacts } = motion;
    // The specification leaves the eyes to the gaze.
    let listed = joints.iter().enumerate().filter(|(_, joint)| !matches!(joint.role, Some(Bone::Eye(_))));
    let bones: Map<_, _> = listed.map(|(node, joint)| (joint.name.clone(), json!({ "node": node }))).collect();
    let mut block = json!({ "specVersion": "1.0", "humanoid": { "humanBones": bones } });

    let mut expressions = IndexMap::<_, Vec<_>>::new();
    let named = morphs.iter().filter(|(name, _)| !MorphTarget::is_address(name));
    for (name, weights) in named.filter(|(_, weights)| weights.any_above(0.0)) {
        let key = preset_for(name).map_or(("custom", name.as_str()), |preset| ("preset", preset));
        // These four belong to the gaze too.
        if !matches!(key, ("preset", "lookUp" | "lookDown" | "lookLeft" | "lookRight")) {
            expressions.entry(key).or_default().push(weights);
        }
    }
    // An expression's weight is the X of a node of its own.
    for ((group, name), parts) in expressions {
        block["expressions"][group][name] = json!({ "node": joints.len() });
        let weight =
            |block: usize| parts.iter().fold(Wide::ZERO, |sum, part| sum + part.blocks()[block]).within(0.0, 1.0);
        let track = Frames::from_blocks(clip.timing.frames(), |block| Vec3::new(weight(block), Wide::ZERO, Wide::ZERO));
        clip.translations.push((joints.len(), PointTrack::Frames(track)));
        joints.push(Joint::new(format!("expression {name}"), None, Transform::identity()));
    }

    let rig = Rig::new(&clip.name, joints, Vec::new(), &[])?;
    let animation = Puppet::for_rig(&rig).animate(&clip, &solve(&rig, &clip)?, &contacts, source, tolerance)?;
    let mut builder = Builder::with_skeleton(&rig);
    builder.json.set_extension(EXTENSION, &block);
    Stage::new(builder.finish()).finish(vec![animation], Container::Binary, Path::new("."))
}
