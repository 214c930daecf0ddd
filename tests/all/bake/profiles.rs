//! Profiles: written by `inspect`, edited, and passed back.

use ikbake::profile::Profile;

use super::{STOCKY, at};
use crate::support::{Glb, Studio, Take};

#[test]
fn an_unedited_profile_changes_nothing() {
    let studio = Studio::new();
    for name in ["chibi", "lanky", "stocky"] {
        let character = format!("samples/characters/{name}.glb");
        studio.run(0, &format!("inspect {character} --profile {name}.toml"));
        let [plain, with] = [String::new(), format!("--profile {name}.toml")]
            .map(|option| studio.take("clap", &format!("--onto {character} {option}")));
        assert!(with.farthest_from(&plain) < 2e-4, "{name}");
    }
}

#[test]
fn a_written_profile_keeps_no_turn_of_a_joint_that_was_corrected() {
    let studio = Studio::new();
    studio.run(0, "inspect samples/characters/stocky.glb --profile written.toml");
    let corrected = "leftShoulder = false\nleftUpperArm = \"clavicle_l\"";
    let written = studio.text("written.toml");
    let edited = written.replace("leftShoulder = \"clavicle_l\"\nleftUpperArm = \"upperarm_l\"", corrected);
    assert_ne!(edited, written);
    let bones_alone = edited.split("[reference]").next().unwrap();
    let [whole, cut] = [&edited[..], bones_alone].map(|text| {
        studio.file("p.toml", text);
        studio.take("walk", &format!("{STOCKY} --profile p.toml"))
    });
    assert_eq!(whole.farthest_from(&cut), 0.0);
}

#[test]
fn a_profile_knows_its_file_in_any_spelling() {
    let studio = Studio::new();
    for (file, fits) in [("./cast/hero.glb", true), (".\\Hero.GLB", true), ("h*.glb", true), ("./crew/hero.glb", false)]
    {
        let profile = Profile::read(studio.file("p.toml", format!("version = 1\nfile = '{file}'"))).unwrap();
        assert_eq!(profile.is_for("game/cast/hero.glb".as_ref()), fits, "{file}");
    }
}

#[test]
fn inspect_never_overwrites_a_profile() {
    let studio = Studio::new();
    studio.file("mine.toml", "my edits");
    studio.run(1, "inspect samples/characters/chibi.glb --profile mine.toml").says("may hold your edits");
    assert_eq!(studio.text("mine.toml"), "my edits");
}

#[test]
fn a_stored_version_1_profile_sets_bones_the_reference_pose_and_limits() {
    let studio = Studio::new();
    studio.file("v1.toml", include_str!("../../fixtures/profile-v1.toml"));
    let [plain, take] = ["", "--profile v1.toml"].map(|option| studio.take("kick", &format!("{STOCKY} {option}")));
    let bend = |take: &Take, [upper, lower]: [&str; 2]| {
        take.times(30.0)
            .map(|time| take.turn(upper, time).angle_to(&take.turn(lower, time)))
            .fold(0.0, f64::max)
            .to_degrees()
    };
    let [toes, knee] = [["foot_r", "ball_r"], ["thigh_r", "calf_r"]];
    assert!(bend(&plain, toes) > 1.0 && bend(&take, toes) < 0.01, "{}", bend(&plain, toes));
    assert!(bend(&plain, knee) > 60.0 && bend(&take, knee) < 40.1, "{}", bend(&take, knee));
    let turned = |arm| plain.turn(arm, at(20)).angle_to(&take.turn(arm, at(20))).to_degrees();
    assert!(turned("upperarm_l") > 15.0 && turned("upperarm_r") < 2.0, "{}", turned("upperarm_l"));

    // A knee that bends no further cannot keep its foot planted on the way down.
    let printed =
        studio.run(0, "bake samples/moves.motn --clip sit_down --onto samples/characters --profile v1.toml --json");
    printed.says("reach over 1 cm").says("sit_down on stocky");
    let [lanky, stocky] = [1, 2].map(|file| printed.json()["outputs"][file]["clips"][0].clone());
    assert!(lanky["limits_hit"].as_array().unwrap().is_empty() && lanky["frames_out_of_reach"] == 0);
    assert!(stocky["limits_hit"][0][0] == "calf_r" && stocky["frames_out_of_reach"].as_u64() > Some(5), "{stocky}");
}

#[test]
fn a_shared_name_gets_a_way_out_that_its_table_takes() {
    let (studio, mut twins) = (Studio::new(), Glb::character("stocky"));
    twins.node("calf_r")["name"] = "calf_l".into();
    studio.file("twins.glb", twins.to_bytes());
    for (line, way_out) in [
        ("bones.leftLowerLeg = 'calf_l'", "give one of the numbers"),
        ("limits.calf_l = { cone = 40 }", "give its VRM bone"),
    ] {
        studio.file("p.toml", format!("version = 1\n{line}"));
        studio.run(1, "bake samples/moves.motn --onto twins.glb --profile p.toml").says(way_out);
    }
}

#[test]
fn a_mistake_gets_its_line_and_a_suggestion() {
    let studio = Studio::new();
    for (text, line, words) in [
        ("version = 1\n[bonse]", 2, "did you mean `bones`?"),
        ("version = 1\n[bones]\n\nleftFot = 'foot_l'", 4, "did you mean `leftFoot`?"),
        ("version = 1\r\n[bones]\r\nleftFoot = 'fot_l'", 3, "did you mean `foot_l`?"),
        ("version = 1\n[bones]\nleftFoot = 99", 3, "no joint number 99"),
        ("version = 1\n[limits]\nhead = { cones = 40 }", 3, "did you mean `cone`?"),
        ("version = 1\n[limits]\nhead = { x = [20, -20] }", 3, "[least, most]"),
        ("version = 1\n[limits]\ncalf_x = { cone = 40 }", 3, "did you mean `calf_"),
        ("version = 1\n[limits]\nleftLowerLge = { cone = 40 }", 3, "did you mean `leftLowerLeg`?"),
        ("version = 1\n[reference]\nhead = [0, nan, 0]", 3, "must be numbers"),
        ("[bones]", 1, "version = 1"),
        ("version = 2", 1, "upgrade"),
    ] {
        studio.file("p.toml", text);
        studio
            .run(1, &format!("bake samples/moves.motn {STOCKY} --profile p.toml"))
            .says(&format!("p.toml: line {line}:"))
            .says(words);
    }
    assert_eq!(studio.list("."), ["p.toml"]);
}

#[test]
fn limits_hold_on_a_rig_that_has_no_body() {
    let studio = Studio::new();
    let job = studio.script("bone1 s 20\nbone1 s 50").onto(studio.locate("samples/rigs/crane.rig"));
    let take = studio.bake(&studio.with_profile(job, "limits.bone1 = { hinge = [0, 0, 1], range = [0, 30] }"));
    assert!((take.turn("bone1", take.seconds()).angle().to_degrees() - 20.0).abs() < 0.01);
    assert!(take.warnings[0].contains("line 2"), "{:?}", take.warnings);
}
