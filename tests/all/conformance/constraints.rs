//! `VRMC_node_constraint`. `outside.rs` has three-vrm play the same avatar.

use serde_json::{Value, json};

use super::avatars::{PARTNER, scene, vrm1};
use crate::support::{Glb, Player, Studio};

fn constrain(file: &mut Glb, node: &str, kind: &str, source: &str, mut record: Value) {
    record["source"] = file.index(source).into();
    let block = json!({ "specVersion": "1.0", "constraint": { kind: record } });
    file.node(node)["extensions"] = json!({ "VRMC_node_constraint": block });
}

/// An avatar with constraints of every kind. Some rest turned, and some come before those that they depend on.
pub fn constrained() -> Glb {
    let mut file = vrm1();
    file.json["extensionsUsed"] = json!(["VRMC_vrm", "VRMC_node_constraint"]);
    let (unturned, turned, tilted) = ([0.0, 0.0, 0.0, 1.0], [0.5, 0.5, -0.5, 0.5], [0.0, 0.6, 0.0, 0.8]);
    for (name, parent, rotation) in [
        ("second copy", "mixamorig:Hips", unturned),
        ("half copy", "mixamorig:Hips", unturned),
        ("roll", "mixamorig:Hips", unturned),
        ("sleeve", "mixamorig:LeftShoulder", turned),
        ("cuff", "sleeve", tilted),
        ("turned roll", "mixamorig:LeftArm", tilted),
        ("turned copy", "mixamorig:Spine", turned),
    ] {
        file.add(Some(parent), json!({ "name": name, "translation": [0.1, 0.02, 0], "rotation": rotation }));
    }
    constrain(&mut file, "second copy", "rotation", "half copy", json!({}));
    constrain(&mut file, "half copy", "rotation", "mixamorig:LeftLeg", json!({ "weight": 0.5 }));
    constrain(&mut file, "roll", "roll", "mixamorig:LeftArm", json!({ "rollAxis": "Z" }));
    constrain(&mut file, "sleeve", "aim", "mixamorig:LeftForeArm", json!({ "aimAxis": "NegativeY" }));
    constrain(&mut file, "cuff", "aim", "mixamorig:LeftHand", json!({ "aimAxis": "PositiveX", "weight": 0.7 }));
    constrain(&mut file, "turned roll", "roll", "sleeve", json!({ "rollAxis": "Y", "weight": 0.6 }));
    constrain(&mut file, "turned copy", "rotation", "cuff", json!({}));
    file
}

/// Checks the walk of a [`constrained`] avatar whose nodes start at `first`.
fn assert_constrained(output: &Glb, first: usize) {
    let (player, avatar) = (Player::new(&output.to_bytes()), constrained());
    let node = |name: &str| first + avatar.index(name);
    for frame in [0, 9, 20] {
        let played = player.play(Some("walk"), f64::from(frame) / 30.0);
        let local = |name: &str, parent: &str| played.rotation(node(parent)).inverse() * played.rotation(node(name));

        let to_elbow = played.position(node("mixamorig:LeftForeArm")) - played.position(node("sleeve"));
        assert!((played.rotation(node("sleeve")) * -nalgebra::Vector3::y()).angle(&to_elbow) < 2e-3);

        let half_knee = local("mixamorig:LeftLeg", "mixamorig:LeftUpLeg").powf(0.5);
        for copy in ["half copy", "second copy"] {
            assert!(local(copy, "mixamorig:Hips").angle_to(&half_knee) < 2e-3, "{copy}");
        }

        let (arm, roll) = (local("mixamorig:LeftArm", "mixamorig:LeftShoulder"), local("roll", "mixamorig:Hips"));
        assert!(roll.angle() > 0.5 && roll.imag().xy().norm() < 1e-3);
        assert!((arm * roll.inverse()).k.abs() < 1e-3, "what is left of the arm's turn has no roll");
    }
}

#[test]
fn constraints_are_baked_for_the_lead_and_for_a_partner() {
    let output = scene(&constrained(), &constrained(), PARTNER);
    assert_constrained(&output, 0);
    assert_constrained(&output, constrained().list("nodes").len());
}

#[test]
fn constraints_that_cannot_be_played_are_named_and_the_rest_are_baked() {
    let (studio, mut avatar) = (Studio::new(), constrained());
    constrain(&mut avatar, "turned copy", "rotation", "turned copy", json!({}));
    constrain(&mut avatar, "turned roll", "roll", "sleeve", json!({ "rollAxis": "W" }));
    studio.file("avatar.vrm", avatar.to_bytes());
    studio
        .run(0, "bake samples/moves.motn --clip walk --onto avatar.vrm -o out.glb")
        .says("`turned copy`, is left out: it depends on a cycle")
        .says("`turned roll`, is left out: its kind, source or axis");
    assert_constrained(&Glb::new(&studio.read("out.glb")), 0);
}
