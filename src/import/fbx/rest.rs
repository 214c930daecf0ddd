//! The pose that the nodes rest in.
//!
//! A file's default transforms are often whichever frame was showing when it was saved. A skin keeps its own bind
//! pose in its inverse bind matrices, as in any glTF. A file without one may have two clues that glTF has no place for.

use ufbx::{Matrix, Pose, Scene, Transform};

use super::nodes::{Nodes, Parts};
use super::takes::Take;

/// A bind pose is believed if it has this share of the bones. End bones are often left out.
const FEWEST_BOUND: f32 = 0.6;
/// What a take that holds the rest pose is called, in lower-case letters alone.
const REST_TAKES: [&str; 5] = ["tpose", "apose", "bindpose", "restpose", "referencepose"];

pub(super) fn pose(scene: &Scene, nodes: &Nodes, takes: &[Take]) -> Vec<Parts> {
    if scene.skin_clusters.is_empty() {
        if let Some(pose) = bind_pose(scene) {
            return bound(nodes, pose);
        }
        if let Some(take) = takes.iter().find(|take| holds_rest_pose(&take.name)) {
            let anim = &scene.anim_stacks[take.stack].anim;
            let posed = |node| ufbx::evaluate_transform(anim, node, take.start);
            let unscaled =
                nodes.all().iter().map(|node| Transform { scale: node.local_transform.scale, ..posed(node) });
            return unscaled.map(Parts::from).collect();
        }
    }
    nodes.all().iter().map(|node| node.local_transform.into()).collect()
}

fn holds_rest_pose(name: &str) -> bool {
    let letters: String = name.to_lowercase().matches(char::is_alphabetic).collect();
    REST_TAKES.contains(&letters.as_str())
}

fn bind_pose(scene: &Scene) -> Option<&Pose> {
    let bones = scene.nodes.iter().filter(|node| node.bone.is_some()).count();
    let fullest = scene.poses.iter().filter(|pose| pose.is_bind_pose).max_by_key(|pose| pose.bone_poses.len())?;
    let bound = fullest.bone_poses.iter().filter(|bone| bone.bone_node.bone.is_some()).count();
    (bound > 0 && bound as f32 >= FEWEST_BOUND * bones as f32).then_some(fullest)
}

/// Nodes that the pose lacks keep their place in their parent, and all keep their scale, which clips do not key.
fn bound(nodes: &Nodes, pose: &Pose) -> Vec<Parts> {
    let (mut world, mut parts) = (Vec::<Matrix>::new(), Vec::new());
    for node in nodes.all() {
        let parent = Nodes::parent(node).and_then(|parent| world.get(parent).copied());
        let (parent, mut local) = (parent.unwrap_or_else(ufbx::identity_matrix), node.local_transform);
        if let Some(bone) = ufbx::get_bone_pose(pose, node) {
            let bound =
                ufbx::matrix_to_transform(&ufbx::matrix_mul(&ufbx::matrix_invert(&parent), &bone.bone_to_world));
            // A matrix does not tell which axis is mirrored, so such a joint's rotation cannot be had from it.
            if [local.scale.x, local.scale.y, local.scale.z].iter().all(|&scale| scale > 0.0) {
                (local.translation, local.rotation) = (bound.translation, bound.rotation);
            }
        }
        world.push(ufbx::matrix_mul(&parent, &ufbx::transform_to_matrix(&local)));
        parts.push(local.into());
    }
    parts
}
