//! `ikbake snapshot`, and our own poses held through insta.

mod folders;
mod released;

use ikbake::batch::{Job, take_snapshots};
use ikbake::math::Vec3;
use ikbake::review::snapshot::{Change, Margin, Snapshot};
use ikbake_formats::motn::Bank;
use serde_json::{Value, json};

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
    hero.node("head")["rotation"] = json!([0, 0, 0, -1]);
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
fn a_broken_skin_is_caught_and_named_as_the_cause() {
    let studio = library();
    // The shins have one shape. With its matrix swapped too, a joint's vertices stay where they were.
    for (other, swaps_matrices) in [("calf_r", false), ("calf_r", true), ("head", false)] {
        let mut hero = Glb::character("stocky");
        let joints = hero.list("skins")[0]["joints"].as_array().unwrap();
        let [left, right] =
            ["calf_l", other].map(|name| joints.iter().position(|joint| *joint == hero.index(name)).unwrap());
        hero.json["skins"][0]["joints"].as_array_mut().unwrap().swap(left, right);
        let mut file = hero.to_bytes();
        if swaps_matrices {
            let accessor = hero.list("skins")[0]["inverseBindMatrices"].as_u64().unwrap() as usize;
            let matrices = hero.view(&hero.list("accessors")[accessor]["bufferView"]);
            let start = file.windows(matrices.len()).position(|bytes| bytes == matrices).unwrap();
            (0..64).for_each(|byte| file.swap(start + left * 64 + byte, start + right * 64 + byte));
        }
        studio.file("hero.glb", file);
        let found = changes(&studio, &format!("{CHECK} --clip walk"));
        let skin = found.iter().find(|change| change["change"] == "skin" && change["joint"] == "calf_l").unwrap();
        assert_eq!(skin["causes"], json!(["skin"]));
        studio.run(1, CHECK).says("The skin has changed: hero.");
    }
}

#[test]
fn the_skin_of_a_source_is_recorded_on_its_own_rig() {
    let studio = Studio::new();
    let mut hound = Glb::new(&studio.read("samples/creatures/hound.glb"));
    studio.file("hound.glb", hound.to_bytes());
    studio.run(0, "snapshot hound.glb -o kept");
    hound.json["skins"][0]["joints"].as_array_mut().unwrap().swap(3, 8);
    studio.file("hound.glb", hound.to_bytes());
    studio.run(1, "snapshot hound.glb -o kept --check").says("The skin has changed");
}

#[test]
fn the_rest_pose_and_another_release_are_named_as_causes() {
    let studio = library();
    let causes = |options: &str| changes(&studio, &format!("{CHECK} --clip walk {options}"))[0]["causes"].clone();
    assert_eq!(causes("--mirror"), json!([]));

    let sound = studio.text(WALK);
    studio.file(WALK, sound.replace(concat!("release \"", env!("CARGO_PKG_VERSION")), "release \"0.0.1"));
    studio.run(0, CHECK);
    assert_eq!(causes("--mirror"), json!(["release"]));
    studio.run(1, &format!("{CHECK} --mirror")).says("Another release of ikbake");
    studio.file(WALK, sound);

    let mut hero = Glb::character("stocky");
    let forearm = hero.offset("hand_l");
    hero.set_offset("hand_l", forearm * 1.1);
    studio.file("hero.glb", hero.to_bytes());
    assert_eq!(causes(""), json!(["rest-pose"]));
    studio.run(1, CHECK).says("The rest pose has changed: hero.");
}

#[test]
fn an_edit_to_one_joint_rewrites_only_its_own_lines() {
    let (studio, job) = (Studio::new(), "snapshot moves.motn --clip walk --repeat 20 -o kept");
    studio.file("moves.motn", studio.read("samples/moves.motn"));
    studio.run(0, job);
    let before = studio.text("kept/moves_AKI/walk.iksnap");
    studio.file("bend.toml", "version = 1\nsources = ['moves.motn']\noffsets = ['ulArm s 10']");
    studio.run(0, &job.replace("moves.motn", "bend.toml"));
    let now = studio.text("kept/moves_AKI/walk.iksnap");
    let blocks = before.split("\n\n").zip(now.split("\n\n")).filter(|(before, now)| before != now);
    let titles = Vec::from_iter(blocks.map(|(_, now)| now.lines().next().unwrap()));
    assert!(
        titles.len() == 2 && titles[0] == "joint \"leftUpperArm\"" && titles[1].starts_with("checksum"),
        "{titles:?}"
    );
}

#[test]
fn a_long_clip_is_small_and_a_change_on_any_frame_shows() {
    let studio = Studio::new();
    let frames = 95;
    // A chain that swings as a dancer's limbs do, far from where it began. Its last joint twitches on one frame.
    let take = |twitch: Option<usize>| {
        let joints = "JOINT link\n{\nOFFSET 0 0.2 0\nCHANNELS 3 Xrotation Yrotation Zrotation\n".repeat(8);
        let mut text = format!(
            "HIERARCHY\nROOT post\n{{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n{joints}\
             End Site\n{{\nOFFSET 0 0.2 0\n}}\n{}MOTION\nFrames: {frames}\nFrame Time: 0.04\n",
            "}\n".repeat(9)
        );
        for frame in 0..frames {
            text += &format!("{} 1 0", frame as f32 * 0.05);
            for channel in 0..24 {
                let extra = if twitch == Some(frame) && channel == 23 { 0.4 } else { 0.0 };
                text += &format!(" {}", 20.0 * (frame as f32 * 0.15 + channel as f32).sin() + extra);
            }
            text += "\n";
        }
        take_snapshots(&Job::new([studio.file("sway.bvh", text)])).unwrap().remove(0)
    };
    let text = take(None).to_string();
    // Version 1 took over 40 bytes for each joint and frame.
    assert!(text.len() < 9 * 9 * frames, "{}", text.len());
    let stored = Snapshot::parse(text.as_bytes()).unwrap();
    assert_eq!(stored, take(None));
    for twitch in 0..frames {
        let new = take(Some(twitch));
        let found = new.changes_since(&stored, Margin::default());
        let is_named =
            |it: &Change| matches!(*it, Change::Moved { frame, frames_changed: 1, .. } if frame == Some(twitch));
        assert!(!found.is_empty() && found.iter().all(is_named), "{twitch}: {found:?}");
        // One line of frames, and the checksum.
        assert_eq!(new.to_string().lines().zip(text.lines()).filter(|(new, old)| new != old).count(), 2);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_dance_is_a_fifth_of_its_size_in_version_1() {
    let studio = Studio::new();
    // The bytes that release 0.1.0 wrote.
    for (character, was) in [("xbot", 6_279_620), ("kaykit-knight", 2_372_663), ("cesium-man", 2_470_684)] {
        let job = format!("snapshot corpus/mmd/motions/wavefile.vmd --onto corpus/characters/{character}.glb -o kept");
        studio.run(0, &job);
        studio.run(0, &format!("{job} --check"));
        let size = studio.read(&format!("kept/{character}/wavefile.iksnap")).len();
        assert!(size * 5 <= was, "{character}: {size}");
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
    studio.run(0, WRITE).says("pass --prune");
    studio.run(0, &format!("{WRITE} --prune")).says("deleted 1");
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
    let second = sound.lines().position(|line| line.starts_with("turn 30 ")).unwrap() + 1;
    let on_line = |fault: &str| format!("line {second}: {fault}");
    let altered = |with: &str| sound.replacen("\nturn 30 ", with, 1);
    for (text, words) in [
        (String::new(), "does not start with"),
        (sound[..sound.find("joint \"head\"").unwrap()].into(), "cut short"),
        (altered("\nturn 30 x"), &on_line("a number")),
        (altered("\nturn 30 1.000 2.000 3.000 A! "), &on_line("the packed frames")),
        (altered("\nturn 60 ").replace('\n', "\r"), &on_line("a frame is missing")),
        (altered("\nturn 0; ").replace('\n', "\r\n"), &on_line("a frame is missing")),
        (altered("\n<<<<<<< ours\nturn 30 "), &on_line("there is a merge conflict")),
        (sound.replacen("rest 0.0", "rest 0.1", 1), "edited by hand"),
        (sound.replacen("snapshot 2", "snapshot 3", 1), "upgrade ikbake"),
    ] {
        studio.file(WALK, &text);
        let printed = studio.run(1, CHECK);
        printed.says("walk.iksnap").says(words);
        assert!(!printed.messages.contains("no pose changed"), "{}", printed.messages);
        assert_eq!(studio.text(WALK), text);
        // Writing mends what is damaged, and keeps what a newer ikbake wrote.
        let is_newer = words == "upgrade ikbake";
        studio.run(i32::from(is_newer), &format!("{WRITE} --clip walk"));
        assert_eq!(&studio.text(WALK), if is_newer { &text } else { &sound });
    }
}

#[test]
fn a_stored_version_1_snapshot_is_still_read() {
    let stored = Snapshot::parse(include_bytes!("../fixtures/snapshot-v1.iksnap")).unwrap();
    let header = stored.header();
    assert_eq!((&*header.source, &*header.clip, header.onto.as_deref()), ("lift.pose", "lift", Some("crane.rig")));
    assert_eq!(stored.frames(), 4);
    assert!((stored.position("bone2", 1).unwrap() - Vec3::new(0.2736, 1.2518, 0.0)).norm() < 5e-5);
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

#[test]
fn a_name_cannot_drive_a_terminal() {
    let (studio, name) = (Studio::new(), "a\u{9b}b\u{202e}c");
    let script = studio.file(&format!("{name}.pose"), studio.read("samples/scripts/greet.pose"));
    let text = take_snapshots(&Job::new([script])).unwrap()[0].to_string();
    assert!(text.contains(r#"clip "a\u009bb\u202ec""#) && !text.contains(['\u{9b}', '\u{202e}']));
    assert_eq!(Snapshot::parse(text.as_bytes()).unwrap().header().clip, name);
}
