//! The node constraints of a character: `VRMC_node_constraint`.

use serde_json::Value;

use super::Character;
use crate::document::as_index;
use crate::follow::{Constraint, ConstraintKind, NodeConstraints};
use crate::math::Vec3;
use crate::rig::JointId;
use crate::{Error, Result, Warning};

const EXTENSION: &str = "VRMC_node_constraint";

impl Character {
    /// Its node constraints, on the joints of its skeleton, and a warning for each that cannot be played.
    pub(crate) fn constraints(&self) -> Result<(NodeConstraints, Vec<Warning>)> {
        let (json, by_node) = (&self.document().json, self.joints_by_node());
        let left_out = |joint: JointId, why: &str| {
            let (node, name) = (self.links()[joint].node, &self.skeleton().joints()[joint].name);
            Error::new(format!("the constraint on nodes[{node}], `{name}`, is left out: {why}")).in_file(self.path())
        };
        let (mut found, mut warnings) = (Vec::new(), Vec::new());
        for (node, _) in json.list("nodes").iter().enumerate().filter(|(_, record)| record.get().contains(EXTENSION)) {
            let record: Value = json.get("nodes", node)?;
            let Some(block) = record["extensions"].get(EXTENSION) else { continue };
            match read(by_node[node], &block["constraint"], &by_node) {
                Some(constraint) => found.push(constraint),
                None => warnings.push(left_out(by_node[node], "its kind, source or axis is not valid")),
            }
        }
        let (constraints, cyclic) =
            NodeConstraints::new(self.skeleton(), &found).map_err(|error| error.in_file(self.path()))?;
        warnings
            .extend(cyclic.iter().map(|constraint| left_out(constraint.joint, "it depends on a cycle of constraints")));
        Ok((constraints, warnings))
    }
}

fn read(joint: JointId, constraint: &Value, by_node: &[JointId]) -> Option<Constraint> {
    let (kind, record) = if let Some(record) = constraint.get("roll") {
        (ConstraintKind::Roll(axis(record["rollAxis"].as_str()?)?), record)
    } else if let Some(record) = constraint.get("aim") {
        (ConstraintKind::Aim(axis(record["aimAxis"].as_str()?)?), record)
    } else {
        (ConstraintKind::Rotation, constraint.get("rotation")?)
    };
    let weight = record["weight"].as_f64().map_or(1.0, |weight| weight.clamp(0.0, 1.0) as f32);
    Some(Constraint { joint, source: *by_node.get(as_index(&record["source"])?)?, kind, weight })
}

/// The direction with a name such as `X`, `PositiveY` or `NegativeZ`.
fn axis(name: &str) -> Option<Vec3> {
    let (letter, sign) =
        name.strip_prefix("Negative").map_or((name.trim_start_matches("Positive"), 1.0), |it| (it, -1.0));
    Some(Vec3::ith(["X", "Y", "Z"].iter().position(|known| *known == letter)?, sign))
}
