//! `ikbake snapshot`, and our own poses held through insta.

use ikbake::batch::{Job, take_snapshots};
use ikbake::math::Vec3;
use ikbake::review::snapshot::{Margin, Snapshot};
use ikbake_formats::motn::Bank;
use serde_json::Value;

use crate::support::{Glb, Studio, sample};

const WRITE: &str = "snapshot moves.motn --onto hero.glb -o kept";
const CHECK: &str = "snapshot moves.motn --onto hero.glb -o kept --check";
const WALK: &str = "kept/hero/walk.iksnap";

/// A studio with a bank, a character and their snapshots.
fn library() -> Studio {
    let studio = Studio::new();
    studio.file("moves.motn", studio.read("samples/moves.motn"));
    studio.file("hero.glb", studio.read("samples/characters/stocky.glb"));
    studio.run(0, WRITE).says("Wrote 9 snapshots");
    studio
}

/// Runs a check that must fail, and must leave the snapshots as they are.
fn changes(studio: &Studio, check: &str) -> Vec<Value> {
    let kept =
        || Vec::from_iter(studio.list("kept").into_iter().map(|file| (studio.read(&format!("kept/{file}")), file)));
    let before = kept();
    let report = studio.run(1, &format!("{check} --json")).json();
    assert!(kept() == before);
    report["changes"].as_array().unwrap().clone()
}

#[test]
fn solved_poses_stay_as_they_are() {
    let run = Job::new([sample("moves.motn")]).clip("run");
    for (name, mut job) in [("run", run.clone()), ("run_on_chibi", run.onto(sample("characters/chibi.glb")))] {
        job.frame_rate = Some(7.5);
        insta::with_settings!({ comparator => Box::new(Margin::default()), omit_expression => true }, {
            insta::assert_snapshot!(name, take_snapshots(&job).unwrap()[0]);
        });
    }
}

#[test]
fn threads_line_ends_and_rounding_are_not_changes() {
    let studio = library();
    assert_eq!(studio.list("kept").len(), 9);
    studio.file(WALK, format!("\u{feff}{}", studio.text(WALK).replace('\n', "\r\n")));
    let mut hero = Glb::character("stocky");
    let shin = hero.offset("foot_l");
    hero.set_offset("foot_l", shin * (1.0 + 1e-6));
    hero.node("head")["rotation"] = serde_json::json!([0, 0, 0, -1]);
    studio.file("hero.glb", hero.to_bytes());
    studio.run(0, &format!("{CHECK} --jobs 3 --picture worst.png")).says("Checked 9 clips: no pose changed");
    assert!(!studio.locate("worst.png").exists());
}

#[test]
fn a_pass_that_moves_nothing_is_not_a_change() {
    let studio = library();
    studio.file("p.toml", "version = 1\noffset = 'ulArm s 0, head_leaf s 0'");
    studio.run(0, &format!("{CHECK} --profile p.toml"));
    studio.run(0, &format!("{CHECK} --clip walk_in_place --travel root"));
}

#[test]
fn a_joint_that_starts_or_stops_moving_is_measured() {
    let (studio, job) = (Studio::new(), "snapshot nod.pose --onto samples/characters/lanky.glb -o kept");
    let scripts = ["head t 10, ulArm s -30", "head t 10, ulArm s -30, lHand f 40"];
    for [before, now] in [scripts, [scripts[1], scripts[0]]] {
        studio.file("nod.pose", before);
        studio.run(0, job);
        studio.file("nod.pose", now);
        let found = changes(&studio, &format!("{job} --check --picture worst.png"));
        assert!(found.len() == 1 && found[0]["joint"] == "mixamorig:LeftHand", "{found:?}");
        assert!(
            (found[0]["degrees"].as_f64().unwrap() - 40.0).abs() < 0.03 && found[0]["millimetres"].as_f64() < Some(0.3)
        );
        std::fs::remove_file(studio.locate("worst.png")).unwrap();
    }
}

#[test]
fn many_changes_are_listed_by_the_worst_of_each_clip() {
    let printed = library().run(1, &format!("{CHECK} --mirror"));
    printed.says("smaller changes, which --json lists");
    assert_eq!(printed.data.lines().filter(|row| row.contains(" walk ")).count(), 1);
}

#[test]
fn a_change_on_one_frame_is_named_and_drawn() {
    let studio = Studio::new();
    let take = |nod: f32| {
        let rows: String =
            (0..20).map(|frame| format!("0 1 0 0 0 0 {} 0 0\n", if frame == 13 { nod } else { 0.0 })).collect();
        let channels = "Xrotation Yrotation Zrotation";
        format!(
            "HIERARCHY\nROOT post\n{{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition {channels}\n\
             JOINT flag\n{{\nOFFSET 0 1 0\nCHANNELS 3 {channels}\nEnd Site\n{{\nOFFSET 0 1 0\n}}\n}}\n}}\n\
             MOTION\nFrames: 20\nFrame Time: 0.04\n{rows}"
        )
    };
    studio.file("wind.bvh", take(0.0));
    studio.run(0, "snapshot wind.bvh -o kept");
    studio.file("wind.bvh", take(1.0));
    let check = "snapshot wind.bvh -o kept --check";
    let found = changes(&studio, check);
    let flag = found.iter().find(|change| change["joint"] == "flag").unwrap();
    assert!(flag["clip"] == "wind" && (flag["degrees"].as_f64().unwrap() - 1.0).abs() < 0.02, "{flag}");
    assert!(found.iter().all(|change| change["frame"] == 13 && change["frames_changed"] == 1), "{found:?}");

    let table = studio.run(1, &format!("{check} --picture worst.png")).data;
    assert!(table.lines().any(|row| row.contains("flag") && row.contains("13") && row.contains("1.00°")), "{table}");
    assert!(image::load_from_memory(&studio.read("worst.png")).unwrap().width() > 500);
    studio.run(2, &format!("{check} --picture kept/wind/wind.iksnap")).says(".png");
    studio.run(0, &format!("{check} --tolerance-degrees 2 --tolerance-mm 50"));
}

#[test]
fn an_edit_of_2_mm_to_any_bone_is_caught_worst_first() {
    let studio = library();
    for bone in ["calf_l", "hand_r", "spine_02", "head_leaf"] {
        let mut hero = Glb::character("stocky");
        let offset = hero.offset(bone);
        hero.set_offset(bone, offset + offset.normalize() * 0.002);
        studio.file("hero.glb", hero.to_bytes());
        let found = changes(&studio, &format!("{CHECK} --clip walk"));
        assert!(found.iter().any(|change| change["joint"] == bone), "{bone}: {found:?}");
        let size =
            |change: &Value| change["millimetres"].as_f64().unwrap().max(2.0 * change["degrees"].as_f64().unwrap());
        assert!(found.is_sorted_by(|a, b| size(a) >= size(b) - 1e-4));
    }
}

#[test]
fn clips_that_are_added_gone_or_longer_are_listed() {
    let studio = library();
    let mut bank = Bank::read(&studio.read("moves.motn")).unwrap();
    bank.clips[1].name = b"jog".into();
    bank.clips[3].sequence = bank.clips[4].sequence;
    studio.file("moves.motn", bank.to_bytes().unwrap());
    let found = changes(&studio, CHECK);
    let kinds =
        Vec::from_iter(found.iter().take(3).map(|change| ["clip", "change"].map(|key| change[key].as_str().unwrap())));
    assert_eq!(kinds, [["jog", "clip-added"], ["kick", "timing"], ["run", "clip-gone"]]);
    studio.run(1, CHECK).says("with --prune");
    studio.run(0, &format!("{CHECK} --clip walk"));
    studio.run(0, WRITE).says("deleted 1");
    studio.run(0, CHECK);
}

#[test]
fn a_check_that_finds_no_snapshots_fails() {
    let studio = Studio::new();
    studio.run(1, "snapshot samples/moves.motn -o kept --check").says("run without --check");
    assert!(!studio.locate("kept").exists());
}

#[test]
fn a_damaged_edited_or_newer_snapshot_says_so() {
    let studio = library();
    let sound = studio.text(WALK);
    for (text, words) in [
        (String::new(), "does not start with"),
        (sound[..sound.find("joint \"head\"").unwrap()].into(), "cut short"),
        (sound.replacen("\n1 ", "\n1 x", 1), "line 16: a number"),
        (sound.replacen("\n1 ", "\n2 ", 1).replace('\n', "\r"), "line 16: a frame is missing"),
        (sound.replacen("\n1 ", "\n0; ", 1).replace('\n', "\r\n"), "line 16: a frame is missing"),
        (sound.replacen("\n1 ", "\n<<<<<<< ours\n1 ", 1), "line 16: there is a merge conflict"),
        (sound.replacen("rest 0.0", "rest 0.1", 1), "edited by hand"),
        (sound.replacen("snapshot 1", "snapshot 2", 1), "upgrade ikbake"),
    ] {
        studio.file(WALK, &text);
        let printed = studio.run(1, CHECK);
        printed.says("walk.iksnap").says(words);
        assert!(!printed.messages.contains("no pose changed"), "{}", printed.messages);
        assert_eq!(studio.text(WALK), text);
    }
}

#[test]
fn a_stored_version_1_snapshot_is_still_read() {
    let stored = Snapshot::parse(include_bytes!("../fixtures/snapshot-v1.iksnap")).unwrap();
    let subject = stored.subject();
    assert_eq!((&*subject.source, &*subject.clip, subject.onto.as_deref()), ("lift.pose", "lift", Some("crane.rig")));
    assert_eq!(stored.frames(), 4);
    assert!((stored.position("bone2", 1).unwrap() - Vec3::new(0.2736, 1.2518, 0.0)).norm() < 1e-6);
}

#[test]
#[ignore = "needs the corpus"]
fn the_real_bank_checks_clean_and_its_edit_shows_in_three_clips() {
    let studio = Studio::new();
    studio.file("motion.bin", studio.read("corpus/motn/motion.bin"));
    studio.run(0, "snapshot motion.bin -o kept");
    studio.run(0, "snapshot motion.bin -o kept --check").says("Checked 1540 clips");
    studio.file("motion.bin", studio.read("corpus/motn/motion_alt.bin"));
    let found = changes(&studio, "snapshot motion.bin -o kept --check");
    let clips = std::collections::BTreeSet::from_iter(found.iter().map(|change| change["clip"].as_str().unwrap()));
    assert_eq!(Vec::from_iter(clips), ["AKI_AKI_WALK_SP1_LP", "AKI_AKI_WALK_SP2_LP", "A_WALK_L_02"]);
    assert!(found.iter().all(|change| change["change"] == "moved" && change["joint"].is_string()));
}
