//! What a character's own file says is simulated: an MMD model's rigid bodies, or a VRM's spring bones.

use nalgebra::{Matrix4, Point3};
use serde_json::Value;

use super::Character;
use crate::Result;
use crate::document::{as_index, items};
use crate::math::{Placed, Vec3};
use crate::rig::{Capsule, JointId, Rig};
use crate::secondary::{Collider, Physics, SpringBone, SpringBones};

/// The length, in metres, that VRM 0.x gives to a bone with no child.
const LEAF_LENGTH: f32 = 0.07;
/// The most colliders that one bone is tested against.
const MOST_COLLIDERS: usize = 1000;

impl Character {
    /// An MMD model's simulated bodies, or the spring bones of a VRM of version 0.x or 1.0, on its skeleton.
    pub(crate) fn physics(&self) -> Result<Option<Physics>> {
        let (json, joints) = (&self.document().json, self.joints_by_node());
        if let Some(model) = self.model() {
            return Ok(model.rigid_bodies(self.skeleton(), &joints)?.map(Physics::Rigid));
        }
        let tree = self.document().node_tree()?;
        let mut children = vec![Vec::new(); tree.nodes.len()];
        for &node in &tree.order {
            tree.nodes[node].parent.into_iter().for_each(|parent| children[parent].push(node));
        }
        let nodes = Nodes { rig: self.skeleton(), joints, children, world: tree.world_matrices() };
        let springs = match (json.extension("VRMC_springBone"), json.extension("VRM")) {
            (Some(block), _) => nodes.springs(&block),
            (_, Some(block)) => nodes.old_springs(&block["secondaryAnimation"]),
            _ => None,
        };
        Ok(springs.map(Physics::Springs))
    }
}

/// A file's nodes, each with its joint, its children and its world matrix.
struct Nodes<'a> {
    rig: &'a Rig,
    joints: Vec<JointId>,
    children: Vec<Vec<usize>>,
    world: Vec<Matrix4<f32>>,
}

fn number(value: &Value, default: f32) -> f32 {
    value.as_f64().map_or(default, |value| value.clamp(-1e6, 1e6) as f32)
}

/// A vector of either version. Those of 0.x are in Unity's axes, with Z the other way.
fn vector(value: &Value, default: Vec3) -> Vec3 {
    match value {
        Value::Array(_) => Vec3::from_fn(|axis, _| number(&value[axis], 0.0)),
        Value::Object(_) => Vec3::new(number(&value["x"], 0.0), number(&value["y"], 0.0), -number(&value["z"], 0.0)),
        _ => default,
    }
}

/// The colliders in the groups that a spring's `record` lists.
fn colliders_of(record: &Value, groups: &[Vec<usize>]) -> Vec<usize> {
    let listed = items(&record["colliderGroups"]).iter().filter_map(|group| groups.get(as_index(group)?));
    listed.flatten().copied().take(MOST_COLLIDERS).collect()
}

impl Nodes<'_> {
    fn node(&self, value: &Value) -> Option<usize> {
        as_index(value).filter(|&node| node < self.world.len())
    }

    fn position(&self, node: usize) -> Vec3 {
        self.rig.rest_position(self.joints[node])
    }

    /// A sphere, or a capsule if `shape` has a tail. Offsets take on their node's scale, and radii do not.
    fn collider(&self, node: usize, shape: &Value) -> Collider {
        let (joint, offset) = (self.joints[node], vector(&shape["offset"], Vec3::zeros()));
        let in_joint = |offset: Vec3| {
            let in_world = self.world[node].transform_point(&Point3::from(offset)).coords;
            self.rig.rest_world()[joint].localize(in_world)
        };
        let ends = [offset, vector(&shape["tail"], offset)].map(in_joint);
        Collider { joint, shape: Capsule { ends, radius: number(&shape["radius"], 0.0).max(0.0) } }
    }

    /// A bone from `node` to a `tail` in the world, with its own `settings`, in a `spring`.
    fn bone(&self, node: usize, tail: Vec3, settings: &Value, spring: &Value, groups: &[Vec<usize>]) -> SpringBone {
        let joint = self.joints[node];
        SpringBone {
            joint,
            tail: self.rig.rest_world()[joint].localize(tail),
            // VRM 0.x spells it so.
            stiffness: number(settings.get("stiffiness").unwrap_or(&settings["stiffness"]), 1.0).max(0.0),
            drag: number(&settings["dragForce"], 0.5).clamp(0.0, 1.0),
            gravity: vector(&settings["gravityDir"], -Vec3::y()) * number(&settings["gravityPower"], 0.0),
            radius: number(&settings["hitRadius"], 0.0).max(0.0),
            center: self.node(&spring["center"]).map(|center| self.joints[center]),
            colliders: colliders_of(spring, groups),
        }
    }

    /// `VRMC_springBone`: each joint of a spring points at the next, and the last only marks the end.
    fn springs(&self, block: &Value) -> Option<SpringBones> {
        let (mut colliders, mut places) = (Vec::new(), Vec::new());
        for record in items(&block["colliders"]) {
            let shape = record["shape"].get("sphere").or(record["shape"].get("capsule"));
            let collider = self.node(&record["node"]).zip(shape).map(|(node, shape)| self.collider(node, shape));
            places.push(collider.map(|_| colliders.len()));
            colliders.extend(collider);
        }
        let members = |group: &Value| {
            Vec::from_iter(items(&group["colliders"]).iter().filter_map(|index| *places.get(as_index(index)?)?))
        };
        let groups: Vec<_> = items(&block["colliderGroups"]).iter().map(members).collect();
        let mut bones = Vec::new();
        for spring in items(&block["springs"]) {
            for pair in items(&spring["joints"]).windows(2) {
                if let Some((head, tail)) = self.node(&pair[0]["node"]).zip(self.node(&pair[1]["node"])) {
                    bones.push(self.bone(head, self.position(tail), &pair[0], spring, &groups));
                }
            }
        }
        SpringBones::new(bones, colliders)
    }

    /// VRM 0.x: all nodes below a listed one swing, each toward its first child.
    fn old_springs(&self, block: &Value) -> Option<SpringBones> {
        let (mut colliders, mut groups) = (Vec::new(), Vec::new());
        for group in items(&block["colliderGroups"]) {
            let first = colliders.len();
            if let Some(node) = self.node(&group["node"]) {
                colliders.extend(items(&group["colliders"]).iter().map(|shape| self.collider(node, shape)));
            }
            groups.push(Vec::from_iter(first..colliders.len()));
        }
        let (mut bones, mut is_taken) = (Vec::new(), vec![false; self.world.len()]);
        for group in items(&block["boneGroups"]) {
            let mut waiting: Vec<_> = items(&group["bones"]).iter().filter_map(|node| self.node(node)).collect();
            while let Some(node) = waiting.pop() {
                if std::mem::replace(&mut is_taken[node], true) {
                    continue;
                }
                let (head, parent) = (self.position(node), self.rig.joints()[self.joints[node]].parent);
                let onward = parent.and_then(|parent| (head - self.rig.rest_position(parent)).try_normalize(1e-9));
                let leaf = head + onward.unwrap_or_default() * LEAF_LENGTH;
                let tail = self.children[node].first().map_or(leaf, |&child| self.position(child));
                bones.push(self.bone(node, tail, group, group, &groups));
                waiting.extend(&self.children[node]);
            }
        }
        SpringBones::new(bones, colliders)
    }
}
