//! The same outside checks on a real bank and real characters, and the test data's own judge.

use serde_json::Value;

use super::{assert_controller_plants_feet, assert_played_alike, assert_valid, baked, errors_in, script};
use crate::support::{Studio, read_json, test_data};

const BANK: &str = "corpus/motn/motion.bin";
const WALK: &str = "A_WALK_L_02";

/// The characters whose entry in the expected bone maps has this field.
fn characters_with(field: &str) -> Vec<String> {
    let maps = read_json(test_data("expected/bone-maps.json"));
    let entries = maps["files"].as_object().unwrap().iter();
    let chosen = entries.filter(|(file, map)| file.starts_with("characters/") && !map[field].is_null());
    let files: Vec<_> = chosen.map(|(file, _)| format!("corpus/{file}")).collect();
    assert!(files.len() > 15);
    files
}

#[test]
#[ignore = "needs the corpus and the npm packages"]
fn the_bank_bakes_to_valid_files() {
    let forms = ["", "--gltf --clip *WALK*", "--split --clip A_WALK*", "--no-mesh --clip *RUN*"];
    assert_valid(forms.map(|form| format!("{BANK} {form}")), &[]);
}

#[test]
#[ignore = "needs the corpus and the npm packages"]
fn no_character_gains_a_validator_error() {
    let characters = characters_with("bones");
    let files: Vec<_> = characters.iter().map(|character| test_data(character)).collect();
    for (character, inherited) in characters.iter().zip(errors_in(&files)) {
        let forms = ["", "--gltf", "--no-mesh --split", "--travel root"];
        assert_valid(forms.map(|form| format!("{BANK} --clip {WALK} --onto {character} {form}")), &inherited);
    }
}

#[test]
#[ignore = "needs the corpus and the npm packages"]
fn three_js_plays_the_walk_on_every_character() {
    assert_played_alike("play.mjs", BANK, WALK, &characters_with("bones"));
}

#[test]
#[ignore = "needs the corpus and Blender's Python module"]
fn blender_plays_the_walk_on_a_sample_of_characters() {
    let files =
        ["xbot.glb", "m2m-male.glb", "cesium-man.glb", "biped-rocketbox.glb", "quat-adventurer.glb", "vrm0-voxel.vrm"];
    assert_played_alike("play_in_blender.py", BANK, WALK, &files.map(|file| format!("corpus/characters/{file}")));
}

#[test]
#[ignore = "needs the corpus, numpy and scipy"]
fn the_judge_passes_six_moves_on_every_character_with_knees() {
    let moves = ["RUN_LP", "BAT_RUN_TKR_L_STOP", "TURN090_L", "BATTLE_KICK_MID", "SIT_CHAIR_S"];
    let job = format!("{BANK} --clip {WALK} {}", moves.map(|name| format!("--clip AKI_AKI_{name}")).join(" "));
    assert_judged_well(&job, "shenmue", 6, &characters_with("leg_length"));
}

#[test]
#[ignore = "needs the corpus, numpy and scipy"]
fn nearly_straight_knees_do_not_snap_as_a_heel_lifts_or_lands() {
    let clips =
        ["OPEN_HUSUMA_L", "WALK_EN", "BATTLE_KAMAE2_LP", "MOVE_FRONT_10"].map(|name| format!("--clip AKI_AKI_{name}"));
    let characters = ["m2m-male", "ue5-cylinderman", "soldier"].map(|name| format!("corpus/characters/{name}.glb"));
    assert_judged_well(&format!("{BANK} {}", clips.join(" ")), "shenmue", 4, &characters);
}

#[test]
#[ignore = "needs the corpus, numpy and scipy"]
fn the_judge_passes_captured_takes_and_dances() {
    let on = |third: &str| ["xbot.glb", "ue5-cylinderman.glb", third].map(|file| format!("corpus/characters/{file}"));
    for take in ["cmu-walk", "cmu-jumps", "style100-rushed", "mixamo-walk-circle", "metres-sample", "bandai-run"] {
        let key = format!("mocap/{take}.bvh");
        assert_judged_well(&format!("corpus/{key}"), &key, 1, &on("kaykit-knight.glb"));
    }
    for dance in ["walk_a01", "galaxias", "wavefile"] {
        assert_judged_well(&format!("corpus/mmd/motions/{dance}.vmd"), "mmd", 1, &on("vrm0-godette.vrm"));
    }
}

/// `motion` tells the judge what the source's joints are called.
fn assert_judged_well(job: &str, motion: &str, clips: usize, characters: &[String]) {
    let studio = Studio::new();
    let mut arguments = vec![test_data("tools"), motion.into()];
    arguments.extend(baked(&studio, &format!("{job} -o own.glb")));
    for (index, character) in characters.iter().enumerate() {
        arguments.push(character.trim_start_matches("corpus/").into());
        arguments.extend(baked(&studio, &format!("{job} --onto {character} -o {index}.glb")));
    }
    let verdicts: Value = serde_json::from_str(&script("verdicts.py", arguments)).unwrap();
    println!("{motion}, {} cases; the worst figures are {}", verdicts["cases"], verdicts["worst"]);
    assert_eq!(verdicts["cases"], clips * characters.len());
    assert!(verdicts["misses"] == Value::Array(Vec::new()), "{:#}", verdicts["misses"]);
}

#[test]
#[ignore = "needs the corpus and the npm packages"]
fn a_root_motion_controller_plays_a_circle_and_a_lunge() {
    let clips =
        [("mocap/mixamo-walk-circle.bvh", "mixamo-walk-circle"), ("characters/rigify-ual/ual.gltf", "Sword_Attack_RM")];
    for (source, clip) in clips {
        let arguments = format!("corpus/{source} --clip {clip} --onto corpus/characters/xbot.glb");
        assert_controller_plants_feet(&Studio::new(), &arguments, clip, "root");
    }
}

#[test]
#[ignore = "needs the corpus, numpy and scipy"]
fn the_survey_passes_nine_clips_in_ten() {
    let survey = test_data("tools/survey.py");
    let rows = script(survey.to_str().unwrap(), [env!("CARGO_BIN_EXE_ikbake"), "--seed", "7"]);
    println!("{rows}");
    let (passed, total) = rows.lines().last().unwrap().split_whitespace().nth(1).unwrap().split_once('/').unwrap();
    assert!(passed.parse::<f64>().unwrap() >= 0.9 * total.parse::<f64>().unwrap(), "{rows}");
}

#[test]
#[ignore = "needs the corpus"]
fn no_bone_flips_in_a_dance_or_a_library_clip() {
    let clips = "corpus/mmd/motions corpus/characters/rigify-ual/ual.gltf";
    let onto = "corpus/characters/xbot.glb corpus/characters/kaykit-knight.glb";
    let report = Studio::new().run(0, &format!("bake {clips} --onto {onto} --json")).json();
    let clips =
        Vec::from_iter(report["outputs"].as_array().unwrap().iter().flat_map(|it| it["clips"].as_array().unwrap()));
    assert!(clips.len() > 100);
    for clip in clips {
        assert!(clip["flip_degrees"].as_f64().unwrap() < 20.0, "{clip}");
    }
}
