//! What importers need of a file of several clips: the same channels in each, and the character's own bind pose.

use std::collections::BTreeSet;

use serde_json::json;

use super::{accessor, animate, push, view};
use crate::support::{Glb, Player, Studio};

/// The nodes and paths that an animation keys.
fn targets(file: &Glb, clip: &str) -> BTreeSet<String> {
    let record = file.list("animations").iter().find(|record| record["name"] == clip).unwrap();
    let channels = record["channels"].as_array().unwrap();
    let targets = BTreeSet::from_iter(channels.iter().map(|channel| channel["target"].to_string()));
    assert_eq!(targets.len(), channels.len(), "{clip} keys something twice");
    targets
}

/// A folder with `hero.glb`, which has fingers, a face and a clip of its own, and `take.glb`, which moves them.
fn studio() -> Studio {
    let (studio, mut hero) = (Studio::new(), Glb::character("lanky"));
    let mut parent = "mixamorig:LeftHand".to_owned();
    for name in (1..=3).map(|segment| format!("mixamorig:LeftHandIndex{segment}")) {
        hero.add(Some(&parent), json!({ "name": name, "translation": [0.04, 0, 0], "rotation": [0.28, 0, 0, 0.96] }));
        let node = hero.index(&name);
        hero.json["skins"][0]["joints"].as_array_mut().unwrap().push(node.into());
        parent = name;
    }
    hero.json["meshes"][0]["primitives"][0]["targets"] = vec![json!({ "POSITION": 1 }); 2].into();
    hero.json["meshes"][0]["extras"] = json!({ "targetNames": ["smile", "frown"] });
    hero.json["meshes"][0]["weights"] = json!([0, 0.001]);
    let curl = accessor(&mut hero, &[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, -0.6, 0.8]]);
    let smile = accessor(&mut hero, &[[0.0], [0.0], [1.0], [0.0]]);
    let (finger, face) = (hero.index("mixamorig:LeftHandIndex2"), hero.index("mannequin"));
    animate(&mut hero, &[(finger, "rotation", curl), (face, "weights", smile)]);
    studio.file("take.glb", hero.to_bytes());
    hero.json["animations"][0]["name"] = "authored".into();
    studio.file("hero.glb", hero.to_bytes());
    studio
}

#[track_caller]
fn assert_keyed_alike(bytes: &[u8]) {
    let (file, player) = (Glb::new(bytes), Player::new(bytes));
    assert_eq!(targets(&file, "walk"), targets(&file, "take"));
    assert_eq!(targets(&file, "authored").len(), 2);
    assert_eq!(player.weights("walk", file.index("mannequin"), 0.5), Some(vec![0.0, f64::from(0.001f32)]));
    let [base, middle] = ["mixamorig:LeftHandIndex1", "mixamorig:LeftHandIndex2"].map(|name| file.index(name));
    let bend = |clip| {
        let played = player.play(clip, 1.0);
        played.rotation(base).inverse() * played.rotation(middle)
    };
    assert!(bend(Some("walk")).angle_to(&bend(None)) < 1e-5 && bend(Some("take")).angle_to(&bend(None)) > 1.0);
}

const WALK: &str = "samples/moves.motn --clip walk --hands rest";

#[test]
fn baked_clips_key_the_same_joints_and_morphs() {
    let studio = studio();
    studio.run(0, "bake samples/moves.motn take.glb --onto hero.glb --hands rest -o out.glb");
    assert_keyed_alike(&studio.read("out.glb"));

    let file = Glb::new(&studio.read("out.glb"));
    let last_samplers = ["walk", "run", "kick"].map(|clip| {
        let record = file.list("animations").iter().find(|record| record["name"] == clip).unwrap();
        record["samplers"].as_array().unwrap().last().unwrap()
    });
    assert!(last_samplers.iter().all(|sampler| *sampler == last_samplers[0]), "keys at rest are stored once");
}

#[test]
fn so_do_the_clips_of_an_earlier_bake_and_baking_again_adds_nothing() {
    for (first, second) in [(WALK, "take.glb"), ("take.glb", WALK)] {
        let studio = studio();
        studio.run(0, &format!("bake {first} --onto hero.glb -o once.glb"));
        studio.run(0, &format!("bake {second} --onto once.glb -o both.glb"));
        assert_keyed_alike(&studio.read("both.glb"));
        for again in [first, second] {
            studio.run(0, &format!("bake {again} --onto both.glb -o again.glb"));
            assert!(studio.read("again.glb") == studio.read("both.glb"), "{again}");
        }
    }
}

#[test]
fn so_do_clips_that_are_added_to_an_output() {
    let studio = studio();
    for clips in [WALK, "take.glb", "samples/moves.motn --clip run", WALK] {
        studio.run(0, &format!("bake {clips} --onto hero.glb --add -o out.glb"));
    }
    assert_keyed_alike(&studio.read("out.glb"));
    let file = Glb::new(&studio.read("out.glb"));
    assert_eq!(targets(&file, "run"), targets(&file, "take"));
}

#[test]
fn so_do_those_in_a_file_that_another_tool_has_added_to() {
    let studio = studio();
    studio.run(0, &format!("bake {WALK} --onto hero.glb -o once.glb"));
    let mut once = Glb::new(&studio.read("once.glb"));
    accessor(&mut once, &[[1.0]]);
    studio.file("once.glb", once.to_bytes());
    studio.run(0, "bake take.glb --onto once.glb -o both.glb");
    let mut both = Glb::new(&studio.read("both.glb"));
    accessor(&mut both, &[[1.0]]);
    studio.file("both.glb", both.to_bytes());
    studio.run(0, "bake samples/moves.motn --clip run --onto both.glb -o all.glb");
    assert_keyed_alike(&studio.read("all.glb"));
    let all = Glb::new(&studio.read("all.glb"));
    assert_eq!(targets(&all, "run"), targets(&all, "take"));
}

#[test]
fn a_file_without_the_mesh_has_the_bind_pose_of_the_character() {
    let (studio, mut hero) = (Studio::new(), Glb::character("lanky"));
    hero.node("mixamorig:LeftArm")["rotation"] = json!([0, 0, -0.28, 0.96]);
    hero.json["skins"][0]["skeleton"] = 0.into();
    let spare = view(&mut hero, bytemuck::bytes_of(&nalgebra::Matrix4::new_scaling(2f32).data.0));
    let spare =
        push(&mut hero, "accessors", json!({ "bufferView": spare, "componentType": 5126, "count": 1, "type": "MAT4" }));
    push(&mut hero, "skins", json!({ "name": "hat", "joints": [6], "inverseBindMatrices": spare }));
    push(&mut hero, "skins", json!({ "joints": [6] }));
    studio.file("hero.glb", hero.to_bytes());
    studio.run(0, &format!("bake {WALK} --onto hero.glb --no-mesh -o out.glb"));

    let skins = |file: &Glb| {
        let mut skins = file.list("skins").to_vec();
        for matrices in skins.iter_mut().filter_map(|skin| skin.get_mut("inverseBindMatrices")) {
            *matrices = file.view(&file.json["accessors"][matrices.as_u64().unwrap() as usize]["bufferView"]).into();
        }
        skins
    };
    assert!(skins(&Glb::new(&studio.read("out.glb"))) == skins(&hero));
}

#[test]
fn scale_is_baked_on_a_files_own_rig_and_on_no_other() {
    let (studio, mut file) = (Studio::new(), Glb::character("lanky"));
    let (arm, hand) = (file.index("mixamorig:LeftArm"), file.index("mixamorig:LeftHand"));
    let (grow, turn) = ([[1.0; 3], [2.0, 1.5, 0.0]], [[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, -0.6, 0.8]]);
    let channels = [(arm, "scale", accessor(&mut file, &grow)), (arm, "rotation", accessor(&mut file, &turn))];
    animate(&mut file, &channels);
    studio.file("in.glb", file.to_bytes());
    studio.run(0, "bake in.glb -o out.glb");
    studio.run(0, &format!("bake {WALK} --onto out.glb -o more.glb"));
    let [authored, own, more] = ["in.glb", "out.glb", "more.glb"].map(|name| Player::new(&studio.read(name)));
    for (player, time) in [(&own, 0.4), (&own, 1.0), (&more, 0.7)] {
        assert!((player.play(Some("take"), time).0[hand] - authored.play(Some("take"), time).0[hand]).amax() < 2e-3);
    }
    let more = Glb::new(&studio.read("more.glb"));
    assert_eq!(targets(&more, "walk"), targets(&more, "take"));
    studio.run(0, "bake in.glb --onto samples/characters/stocky.glb -o other.glb");
    assert!(targets(&Glb::new(&studio.read("other.glb")), "take").iter().all(|it| !it.contains("scale")));
}

#[test]
fn a_calibration_pose_is_dropped_when_a_clip_is_retargeted_or_edited() {
    let studio = Studio::new();
    for (first, dropped) in [("ulArm s -80, urArm s -80\nreset", 1.0), ("ulArm s -80, urArm s -80\nhead t 1", 0.0)] {
        let steps = "reset, ulArm s -80, urArm s -80, ulLeg f 60\nhead t 1\nrepeat 9";
        studio.file("take.pose", format!("step 0.1\n{first}\n{steps}"));
        studio.run(0, "bake take.pose --fps 10 -o whole.glb");
        studio.run(0, "bake whole.glb --trim 2..12 -o take.glb");
        let seconds = |options: &str| {
            studio.run(0, &format!("bake take.glb {options} -o out.glb"));
            Player::new(&studio.read("out.glb")).duration("take")
        };
        let authored = seconds("");
        for options in ["--onto samples/characters/stocky.glb", "--speed 1"] {
            assert!((authored - seconds(options) - 0.1 * dropped).abs() < 1e-3, "{first} {options}");
        }
    }
}
