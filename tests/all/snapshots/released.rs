//! The files that releases wrote, in `tests/fixtures/released`. Every later release must open them whole.

use std::path::Path;

use ikbake::review::snapshot::Snapshot;

use crate::support::{Glb, Player, Studio};

const OWN_RIG: &str = "snapshot moves.motn --clip walk --clip kick -o own-poses";

/// A studio with a copy of what a release wrote from our samples.
fn written_by(release: &str) -> Studio {
    let (studio, folder) = (Studio::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/released"));
    let folder = folder.join(release);
    for file in walkdir::WalkDir::new(&folder).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        studio.file(file.path().strip_prefix(&folder).unwrap().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    studio
}

#[test]
fn own_rig_snapshots_of_0_1_0_check_clean_and_still_catch_changes() {
    let studio = written_by("0.1.0");
    for tolerances in ["", "--tolerance-mm 0 --tolerance-degrees 0"] {
        let printed = studio.run(0, &format!("{OWN_RIG} --check {tolerances}"));
        assert_eq!(printed.messages.trim(), "Checked 2 clips: no pose changed.");
    }
    studio.run(1, &format!("{OWN_RIG} --check --speed 1.1")).says("Another release of ikbake");

    studio.run(0, OWN_RIG);
    assert_eq!(studio.list("own-poses"), ["moves_AKI/kick.iksnap", "moves_AKI/walk.iksnap"]);
    assert!(studio.text("own-poses/moves_AKI/walk.iksnap").starts_with("ikbake snapshot 2\n"));
    studio.run(0, &format!("{OWN_RIG} --check"));
}

#[test]
fn every_row_of_a_snapshot_of_0_1_0_is_read() {
    let studio = written_by("0.1.0");
    for file in ["own-poses/moves_AKI/walk", "own-poses/moves_AKI/kick", "retargeted-poses/chibi/walk"] {
        let text = studio.text(&format!("{file}.iksnap"));
        let snapshot = Snapshot::parse(text.as_bytes()).unwrap();
        let (mut joint, mut rows) = ("", 0);
        for words in text.lines().map(|line| Vec::from_iter(line.split(' '))) {
            if words[0] == "joint" {
                joint = words[1].trim_matches('"');
            } else if let Ok(frame) = words[0].parse() {
                let place = ikbake::math::Vec3::from_fn(|axis, _| words[1 + axis].parse().unwrap());
                assert!((snapshot.position(joint, frame).unwrap() * 1e3 - place).norm() < 0.1, "{joint} {frame}");
                rows += 1;
            }
        }
        assert!(rows > 500, "{file}: {rows}");
    }
}

#[test]
fn the_job_profile_and_bake_of_0_1_0_open() {
    let studio = written_by("0.1.0");
    studio.run(0, "bake job.toml");
    let output = Glb::new(&studio.read("out/chibi.glb"));
    let mut clips = output.names("animations");
    clips.sort_unstable();
    assert_eq!(clips, ["kick", "routine", "walk"]);

    let baked = Glb::new(&studio.read("baked.glb"));
    studio.run(0, "bake baked.glb -o again.glb");
    let [before, again] = ["baked.glb", "again.glb"].map(|file| Player::new(&studio.read(file)));
    assert!(!baked.names("animations").is_empty());
    for clip in baked.names("animations") {
        let time = before.duration(clip) / 2.0;
        let [was, is] = [&before, &again].map(|it| it.play(Some(clip), time).position(it.node("mitten.L")));
        assert!((was - is).norm() < 2e-3, "{clip}: {was} {is}");
    }
}
