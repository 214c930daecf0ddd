//! Morph targets, and the VRM expressions that drive them.

use serde_json::{Value, json};

use super::{accessor, animate, floors, replayed};
use crate::support::{Glb, Player, Studio};

#[track_caller]
fn assert_weights(player: &Player, node: usize, time: f64, expected: &[f64]) {
    let found = player.weights("take", node, time).unwrap();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 3e-3),
        "{found:?}"
    );
}

#[test]
fn keys_replace_the_weight_at_rest_on_their_own_mesh_whatever_its_names() {
    for extras in [json!({}), json!({ "targetNames": ["Key 1"] })] {
        let mut file = floors(&[0.0, 1.0]);
        for mesh in file.json["meshes"].as_array_mut().unwrap() {
            mesh["primitives"][0]["targets"] = json!([{ "POSITION": 0 }]);
            [mesh["weights"], mesh["extras"]] = [json!([0.5]), extras.clone()];
        }
        let [rising, falling] = [[[0.0], [1.0]], [[1.0], [0.0]]].map(|keys| accessor(&mut file, &keys));
        animate(&mut file, &[(0, "weights", rising), (1, "weights", falling)]);
        let player = replayed(&file);
        assert_weights(&player, 0, 0.25, &[0.25]);
        assert_weights(&player, 1, 0.25, &[0.75]);
    }
}

#[test]
fn the_first_primitive_need_not_have_targets() {
    let mut file = floors(&[0.0]);
    let morphed = json!({ "attributes": { "POSITION": 0 }, "targets": [{ "POSITION": 0 }] });
    file.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(morphed);
    let keys = accessor(&mut file, &[[0.0], [1.0]]);
    animate(&mut file, &[(0, "weights", keys)]);
    assert_weights(&replayed(&file), 0, 0.5, &[0.5]);
}

/// An avatar whose `happy`, `blink` and `aa` have these records, while `happy` rises and the others are full.
fn smiling(happy: Value, blink: Value) -> Player {
    let (studio, mut source, mut avatar) = (Studio::new(), Glb::character("stocky"), Glb::character("stocky"));
    let (face, names) = (source.index("mannequin"), ["happy", "blink", "aa"]);
    for file in [&mut source, &mut avatar] {
        file.json["meshes"][0]["primitives"][0]["targets"] = vec![json!({ "POSITION": 1 }); 3].into();
    }
    source.json["meshes"][0]["extras"] = json!({ "targetNames": names });
    let keys = accessor(&mut source, &[[0.0], [1.0], [1.0], [1.0], [1.0], [1.0]]);
    animate(&mut source, &[(face, "weights", keys)]);
    for (index, mut record) in [happy, blink, json!({})].into_iter().enumerate() {
        if record["materialColorBinds"].is_null() {
            record["morphTargetBinds"] = json!([{ "node": face, "index": index, "weight": 1 }]);
        }
        avatar.json["extensions"]["VRMC_vrm"]["expressions"]["preset"][names[index]] = record;
    }
    studio.file("source.glb", source.to_bytes());
    studio.file("avatar.vrm", avatar.to_bytes());
    studio.run(0, "bake source.glb --onto avatar.vrm -o out.glb");
    Player::new(&studio.read("out.glb"))
}

#[test]
fn an_expression_holds_back_the_group_that_it_overrides() {
    let face = Glb::character("stocky").index("mannequin");
    for (happy, blink, expected) in [
        (json!({}), json!({ "overrideBlink": "block" }), [0.3, 1.0, 1.0]),
        (json!({ "overrideBlink": "block" }), json!({}), [0.3, 0.0, 1.0]),
        (json!({ "overrideBlink": "blend", "overrideMouth": "block" }), json!({}), [0.3, 0.7, 0.0]),
        (json!({ "overrideBlink": "blend" }), json!({ "isBinary": true }), [0.3, 0.0, 1.0]),
        (json!({ "overrideBlink": "block", "isBinary": true }), json!({}), [0.0, 1.0, 1.0]),
        (json!({ "overrideBlink": "block", "materialColorBinds": [] }), json!({}), [0.0, 0.0, 1.0]),
    ] {
        assert_weights(&smiling(happy, blink), face, 0.3, &expected);
    }
}

#[test]
fn a_pointer_may_drive_one_weight() {
    let mut file = floors(&[0.0]);
    file.json["meshes"][0]["primitives"][0]["targets"] = vec![json!({ "POSITION": 0 }); 3].into();
    file.json["meshes"][0]["weights"] = json!([0, 0.5, 0]);
    let [rising, falling] = [[[0.0], [1.0]], [[1.0], [0.0]]].map(|keys| accessor(&mut file, &keys));
    animate(&mut file, &[(0, "weights", rising), (0, "weights", falling), (0, "weights", rising)]);
    for (channel, target) in [2, 0, 4_000_000_000u32].into_iter().enumerate() {
        let pointer = json!({ "KHR_animation_pointer": { "pointer": format!("/nodes/0/weights/{target}") } });
        file.json["animations"][0]["channels"][channel]["target"] = json!({ "path": "pointer", "extensions": pointer });
    }
    assert_weights(&replayed(&file), 0, 0.25, &[0.75, 0.5, 0.25]);
}

#[test]
fn a_target_with_no_keys_stays_at_rest_while_its_namesake_moves() {
    let mut file = floors(&[0.0, 1.0]);
    for mesh in file.json["meshes"].as_array_mut().unwrap() {
        mesh["primitives"][0]["targets"] = json!([{ "POSITION": 0 }]);
        [mesh["weights"], mesh["extras"]] = [json!([0.5]), json!({ "targetNames": ["smile"] })];
    }
    let rising = accessor(&mut file, &[[0.0], [1.0]]);
    animate(&mut file, &[(0, "weights", rising)]);
    let player = replayed(&file);
    assert_weights(&player, 0, 0.25, &[0.25]);
    assert_weights(&player, 1, 0.25, &[0.5]);
}
