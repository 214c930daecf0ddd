//! Faces on characters of other conventions, through VRM Animation, and by themselves.

use ikbake_formats::mmd::pmx::Offsets;
use ikbake_formats::mmd::vmd::Vmd;
use serde_json::json;

use super::doll::{Doll, assert_near, moved, turned, weighted};
use crate::conformance::avatars::{vrm0, vrm1};
use crate::support::{Glb, Player, Studio};

/// `doll.pmx`, with eyes and with its two morphs under these names, and `dance.vmd`, which sings, blinks and looks aside.
fn studio(names: [&str; 2]) -> Studio {
    let (studio, mut doll) = (Studio::new(), Doll::new([moved("センター", 10, [1.0, 0.0, 0.0])]));
    for (eye, x) in [("左目", 0.4), ("右目", -0.4)] {
        doll.add(eye, "頭", [x, 17.5, -0.5]);
        doll.motion.bones.push(turned(eye, 10, [0.0, 1.0, 0.0], 12.0));
    }
    doll.model.morphs.iter_mut().zip(names).for_each(|(morph, name)| morph.names = name.into());
    assert!(matches!(doll.model.morphs[0].offsets, Offsets::Vertex(_)));
    doll.motion.morphs = vec![weighted("あ", 10, 1.0), weighted("まばたき", 10, 0.5), weighted("涙", 10, 1.0)];
    studio.file("doll.pmx", doll.model.to_bytes().unwrap());
    studio.file("dance.vmd", doll.motion.to_bytes().unwrap());
    studio.file("lips.vmd", Vmd { bones: Vec::new(), ..doll.motion }.to_bytes().unwrap());
    studio
}

/// The weights on frame 10, in hundredths.
fn weights(studio: &Studio, clip: &str) -> Vec<f64> {
    let player = Player::new(&studio.read("out.glb"));
    player.weights(clip, player.node("doll morphs"), 1.0 / 3.0).unwrap().iter().map(|it| (it * 100.0).round()).collect()
}

#[test]
fn morphs_reach_another_convention_and_the_lost_are_named() {
    let studio = studio(["jawOpen", "eyeBlinkLeft"]);
    studio.run(0, "bake dance.vmd --onto doll.pmx -o out.glb").says("nothing for these morphs to drive: 涙");
    assert_eq!(weights(&studio, "dance"), [70.0, 50.0]);
    studio.run(0, "bake dance.vmd --onto samples/characters/lanky.glb -o lanky.glb").says("あ, まばたき, 涙");
}

#[test]
fn a_profile_changes_the_table() {
    let (studio, call) =
        (studio(["jawOpen", "eyeBlinkLeft"]), "bake dance.vmd --onto doll.pmx --profile p.toml -o out.glb");
    studio
        .file("p.toml", "version = 1\n[morphs]\n'あ' = { jawOpen = 0.25 }\n'まばたき' = false\n'涙' = 'eyeBlinkLeft'");
    assert!(!studio.run(0, call).messages.contains("morphs"));
    assert_eq!(weights(&studio, "dance"), [25.0, 100.0]);
    studio.file("p.toml", "version = 1\n[morphs]\n'あ' = 3");
    studio.run(1, call).says("line 3").says("a morph takes a name");
}

#[test]
fn a_face_and_its_gaze_come_back_through_a_vrm_animation() {
    let studio = studio(["あ", "まばたき"]);
    studio.run(0, "bake dance.vmd -o dance.vrma");
    let block = &Glb::new(&studio.read("dance.vrma")).json["extensions"]["VRMC_vrm_animation"];
    assert!(block["lookAt"]["node"].is_u64() && block["expressions"]["preset"]["aa"].is_object());
    studio.run(0, "bake dance.vrma --onto doll.pmx -o out.glb");
    assert_eq!(weights(&studio, "dance"), [100.0, 50.0]);
    let player = Player::new(&studio.read("out.glb"));
    assert_near(player.turn("左目", 10.0) - player.turn("頭", 10.0), [0.0, 12.0, 0.0], 0.5);
}

#[test]
fn a_face_alone_is_a_clip_that_leaves_the_body_be() {
    let studio = studio(["viseme_aa", "blink"]);
    studio.run(0, "bake lips.vmd -o with-body.vrma");
    let mut bodiless = Glb::new(&studio.read("with-body.vrma"));
    bodiless.json["extensions"]["VRMC_vrm_animation"].as_object_mut().unwrap().remove("humanoid");
    let is_expression = |channel: &serde_json::Value| {
        bodiless.list("nodes")[channel["target"]["node"].as_u64().unwrap() as usize]["name"]
            .to_string()
            .contains("expression")
    };
    let channels: Vec<_> = bodiless.list("animations")[0]["channels"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| is_expression(it))
        .cloned()
        .collect();
    bodiless.json["animations"][0]["channels"] = channels.into();
    studio.file("lips.vrma", bodiless.to_bytes());
    for source in ["lips.vmd", "lips.vrma"] {
        studio.run(0, &format!("bake {source} --onto doll.pmx -o out.glb"));
        assert_eq!(weights(&studio, "lips"), [100.0, 50.0]);
        let player = Player::new(&studio.read("out.glb"));
        assert!(player.animation("lips").channels().count() == 2 && (player.duration("lips") - 1.0 / 3.0).abs() < 1e-4);
    }
}

#[test]
fn a_models_materials_are_unlit() {
    let studio = studio(["あ", "まばたき"]);
    studio.run(0, "bake dance.vmd --model doll.pmx -o out.glb");
    let file = Glb::new(&studio.read("out.glb"));
    assert!(file.list("materials")[0]["extensions"]["KHR_materials_unlit"].is_object());
    assert_eq!(file.list("extensionsUsed"), ["KHR_materials_unlit"]);
}

#[test]
fn an_avatar_shows_a_gaze_through_its_range_maps() {
    let studio = studio(["あ", "まばたき"]);
    studio.run(0, "bake dance.vmd -o dance.vrma");
    let ranges = [("Inner", 24, 6), ("Outer", 6, 9)];
    for (is_old, kind, [left, right]) in
        [(false, "bone", [-3.0, -9.0]), (true, "Bone", [-3.0, -9.0]), (false, "expression", [0.0; 2])]
    {
        let mut avatar = if is_old { vrm0() } else { vrm1() };
        let eyes = [("leftEye", 0.03), ("rightEye", -0.03)].map(|(eye, x)| {
            avatar.add(Some("mixamorig:Head"), json!({ "name": eye, "translation": [x, 0.08, 0.08] }));
            (eye, avatar.index(eye))
        });
        let vrm = &mut avatar.json["extensions"][if is_old { "VRM" } else { "VRMC_vrm" }];
        for ((eye, node), (way, input, output)) in eyes.into_iter().zip(ranges) {
            if is_old {
                vrm["humanoid"]["humanBones"].as_array_mut().unwrap().push(json!({ "bone": eye, "node": node }));
                vrm["firstPerson"][format!("lookAtHorizontal{way}")] = json!({ "xRange": input, "yRange": output });
            } else {
                vrm["humanoid"]["humanBones"][eye] = json!({ "node": node });
                vrm["lookAt"]["type"] = kind.into();
                vrm["lookAt"][format!("rangeMapHorizontal{way}")] =
                    json!({ "inputMaxValue": input, "outputScale": output });
            }
        }
        studio.file("avatar.vrm", avatar.to_bytes());
        let turns = |call: &str| {
            studio.run(0, &format!("bake {call} --onto avatar.vrm -o out.vrm"));
            let player = Player::new(&studio.read("out.vrm"));
            let [played, rest] = [Some("dance"), None].map(|clip| player.play(clip, 1.0 / 3.0));
            let turn = |node| played.rotation(node) * rest.rotation(node).inverse();
            eyes.map(|(_, eye)| {
                (turn(player.node("mixamorig:Head")).inverse() * turn(eye)).scaled_axis().y.to_degrees().round()
            })
        };
        assert_eq!(turns("dance.vrma"), [left, right], "{kind}");
        assert_eq!(turns("dance.vrma --mirror"), [-right, -left], "{kind}");
        studio.run(0, "bake dance.vrma --onto avatar.vrm -o fitted.vrma");
        assert_eq!(turns("fitted.vrma"), [left, right], "{kind}");
    }
}
