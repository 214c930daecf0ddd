//! Playing one file's clips, as they are, on another file of the same character.
//!
//! Mixamo and the asset stores deliver a file for each clip, with or without the mesh.

use std::collections::{BTreeSet, HashMap};

use crate::import::Character;
use crate::math::Placed;
use crate::rig::JointId;

/// The share of a file's joints that must be the host's. End bones come and go, and a few joints rest wherever a clip
/// left them.
const FEWEST_ALIKE: f32 = 0.8;
/// Bones are alike if their lengths differ by less than this share.
const SAME_LENGTH: f32 = 0.01;

fn mesh_names(character: &Character) -> BTreeSet<&str> {
    let nodes = character.skeleton().joints().iter().zip(character.links());
    nodes.filter(|(_, link)| link.has_mesh).map(|(joint, _)| joint.name.as_str()).collect()
}

/// The host's joint for each of `own`'s, if both have the same skeleton, and `own` has the same meshes or none.
pub(super) fn matching_joints(own: &Character, host: &Character) -> Option<Vec<Option<JointId>>> {
    if own.has_mesh() && mesh_names(own) != mesh_names(host) {
        return None;
    }
    let (joints, theirs) = (own.skeleton().joints(), host.skeleton().joints());
    // The unnamed nodes of a file are helpers, and each has a parent of its own.
    let by_place: HashMap<_, _> = (0..theirs.len()).map(|id| ((theirs[id].parent, &theirs[id].name), id)).collect();
    // Only one of the two may have a node for the scene's root.
    let top = |joints: &[crate::rig::Joint]| (joints[0].name == crate::import::SCENE_ROOT).then_some(0);
    let (mut matches, mut alike) = (Vec::<Option<JointId>>::new(), 0);
    for (id, joint) in joints.iter().enumerate() {
        let parent = match joint.parent.filter(|_| joint.parent != top(joints)) {
            Some(parent) => matches[parent].map(Some),
            None => Some(top(theirs)),
        };
        let found = parent.and_then(|parent| by_place.get(&(parent, &joint.name)).copied());
        if let Some(found) = found {
            let [length, other] = [joint, &theirs[found]].map(|joint| joint.rest.position().norm());
            let [scale, other_scale] = [own.links()[id].parent_scale, host.links()[found].parent_scale];
            alike += usize::from(
                (length - other).abs() <= SAME_LENGTH * length && scale.relative_eq(&other_scale, 0.0, SAME_LENGTH),
            );
        }
        matches.push(found);
    }
    (alike as f32 >= FEWEST_ALIKE * joints.len() as f32).then_some(matches)
}
