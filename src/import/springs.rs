//! The joints that a character's own file says are simulated, as follow chains.
//!
//! Neither format's simulation is reproduced: its numbers are turned into settings that look alike.

use std::f32::consts::TAU;

use serde_json::Value;

use super::Character;
use crate::document::{as_index, items};
use crate::follow::{ChainSpec, Group};
use crate::rig::JointId;

/// VRM players step their springs once a frame, and avatars are tuned at this rate.
const TUNED_AT: f32 = 60.0;
/// The share of a VRM's drag that acts against the air. With all of it, hair streams out flat at a walk.
const AIR: f32 = 0.1;
/// The length, in metres, that players give to a spring of one joint.
const SHORTEST: f32 = 0.07;

impl Character {
    /// A VRM's spring bones, of version 0.x or 1.0, or an MMD model's simulated bodies.
    pub fn springs(&self) -> Vec<Group> {
        let (json, by_node) = (&self.document().json, self.joints_by_node());
        let joint = |node: &Value| by_node.get(as_index(node)?).copied();
        let mut groups = Vec::new();
        if let Some(model) = self.model() {
            groups = model.simulated();
            groups.iter_mut().flat_map(|group| &mut group.joints).for_each(|own| *own = by_node[*own]);
        } else if let Some(block) = json.extension("VRMC_springBone") {
            for records in items(&block["springs"]).iter().map(|spring| items(&spring["joints"])) {
                // The last joint only marks the end. Joints that the list skips lie between those that it has.
                let ends = records
                    .first()
                    .zip(records.last())
                    .and_then(|(first, last)| joint(&first["node"]).zip(joint(&last["node"])));
                let Some((first, last)) = ends.filter(|&(first, last)| self.skeleton().carries(first, last)) else {
                    continue;
                };
                let joints = self.skeleton().lineage(last).skip(1).take_while(|&above| above >= first).collect();
                groups.push(self.spring(joints, &records[0], &records[0]["stiffness"], &records[0]["gravityDir"][1]));
            }
        } else if let Some(block) = json.extension("VRM") {
            for record in items(&block["secondaryAnimation"]["boneGroups"]) {
                for first in items(&record["bones"]).iter().filter_map(joint) {
                    let joints =
                        (first..by_node.len()).filter(|&joint| self.skeleton().carries(first, joint)).collect();
                    groups.push(self.spring(joints, record, &record["stiffiness"], &record["gravityDir"]["y"]));
                }
            }
        }
        groups.retain(|group| !group.joints.is_empty());
        groups
    }

    /// A VRM's forces are speeds that are added on each frame, and its drag is the share of speed lost on each.
    fn spring(&self, joints: Vec<JointId>, record: &Value, stiffness: &Value, upward: &Value) -> Group {
        let number =
            |value: &Value, default: f32| value.as_f64().map_or(default, |value| value.clamp(-1e6, 1e6) as f32);
        let (rig, first) = (self.skeleton(), joints.iter().copied().min().unwrap_or(0));
        let ends = (first..rig.joints().len()).filter(|&joint| rig.carries(first, joint));
        let length =
            ends.map(|joint| (rig.rest_position(joint) - rig.rest_position(first)).norm()).fold(SHORTEST, f32::max);
        let resistance = -TUNED_AT * (1.0 - number(&record["dragForce"], 0.5).clamp(0.05, 0.9)).ln();
        let spec = ChainSpec {
            stiffness: ((TUNED_AT * number(stiffness, 1.0).max(0.0) / length).sqrt() / TAU).min(20.0),
            gravity: (-number(upward, -1.0) * number(&record["gravityPower"], 0.0) * TUNED_AT / 9.8).clamp(-20.0, 20.0),
            damping: (1.0 - AIR) * resistance / 2.0,
            drag: AIR * resistance,
            radius: Some(number(&record["hitRadius"], 0.0).max(0.0)),
            ..ChainSpec::default()
        };
        Group { joints, spec }
    }
}
