//! Several jobs in one folder of snapshots, and inputs that come and go.

use super::{CHECK, WALK, WRITE, changes, library};
use crate::support::{Glb, Studio};

/// A studio with a different take in each of these files.
fn with_takes(files: &[&str]) -> Studio {
    let studio = Studio::new();
    for (index, file) in files.iter().enumerate() {
        studio.file(file, format!("head t {}", 5 * (index + 1)));
    }
    studio.file("hero.glb", studio.read("samples/characters/stocky.glb"));
    studio
}

fn delete(studio: &Studio, file: &str) {
    std::fs::remove_file(studio.locate(file)).unwrap();
}

/// The clips that a check finds gone, as `character/clip`. It must find nothing else.
fn gone(studio: &Studio, job: &str) -> Vec<String> {
    let found = changes(studio, &format!("{job} --check"));
    assert!(found.iter().all(|change| change["change"] == "clip-gone"), "{found:?}");
    let name = |change: &serde_json::Value| ["character", "clip"].map(|key| change[key].as_str().unwrap()).join("/");
    found.iter().map(name).collect()
}

#[test]
fn a_take_that_leaves_a_wildcard_is_a_change() {
    for (onto, lost) in [("", "b/b"), ("--onto hero.glb", "hero/b")] {
        // As ikbake expands it, as a shell does, and as a folder.
        for [before, now] in [["in/*.pose"; 2], ["in/a.pose in/b.pose", "in/a.pose"], ["in"; 2]] {
            let studio = with_takes(&["in/a.pose", "in/b.pose"]);
            let job = |takes: &str| format!("snapshot {takes} {onto} -o kept");
            studio.run(0, &job(before));
            studio.run(0, &job("in/a.pose --check"));
            delete(&studio, "in/b.pose");
            assert_eq!(gone(&studio, &job(now)), [lost]);
            studio.run(0, &job(now)).says("pass --prune");
            assert_eq!(gone(&studio, &job(now)), [lost]);
            studio.run(0, &job(&format!("{now} --prune"))).says("deleted 1");
            studio.run(0, &job(&format!("{now} --check")));
        }
    }
}

#[test]
fn a_take_that_leaves_a_wildcard_over_folders_is_a_change() {
    let (studio, job) = (with_takes(&["x/take.pose", "y/take.pose"]), "snapshot */take.pose --onto hero.glb -o kept");
    studio.run(0, job);
    let second = studio.read("kept/hero/take_2.iksnap");
    std::fs::remove_dir_all(studio.locate("x")).unwrap();
    studio.run(0, job);
    assert_eq!(gone(&studio, job), ["hero/take"]);
    studio.run(0, &format!("{job} --prune"));
    assert!(studio.list("kept") == ["hero/take_2.iksnap"] && studio.read("kept/hero/take_2.iksnap") == second);
}

#[test]
fn a_character_that_leaves_or_loses_its_skeleton_is_a_change() {
    let (studio, job) = (Studio::new(), "snapshot samples/moves.motn --clip walk --onto cast/*.glb -o kept");
    for name in ["hero", "rival"] {
        studio.file(&format!("cast/{name}.glb"), studio.read("samples/characters/stocky.glb"));
    }
    studio.run(0, job);
    let mut statue = Glb::character("stocky");
    statue.json["nodes"] = serde_json::json!([{ "name": "statue", "mesh": 0 }]);
    statue.json["scenes"] = serde_json::json!([{ "nodes": [0] }]);
    statue.json.as_object_mut().unwrap().remove("skins");
    studio.file("cast/rival.glb", statue.to_bytes());
    for characters in ["cast/*.glb", "cast", "cast/rival.glb"] {
        assert_eq!(gone(&studio, &job.replace("cast/*.glb", characters)), ["rival/walk"]);
    }
    delete(&studio, "cast/rival.glb");
    assert_eq!(gone(&studio, job), ["rival/walk"]);
}

#[test]
fn jobs_that_share_a_folder_leave_each_other_alone() {
    let studio = with_takes(&["x/take.pose", "x/nod.pose", "y/take.pose", "y/bow.pose"]);
    studio.file("other/hero.glb", studio.read("samples/characters/lanky.glb"));
    let jobs = ["x --onto hero.glb", "y --onto hero.glb", "x --onto other/hero.glb", "x", "y"];
    let jobs = jobs.map(|job| format!("snapshot {job} -o kept"));
    studio.run(0, &jobs[0]);
    studio.run(0, &jobs[1]).says("has a suffix");
    for job in jobs.iter().chain(&jobs) {
        studio.run(0, &format!("{job} --prune"));
    }
    assert_eq!(studio.list("kept").len(), 10);
    for job in &jobs {
        assert_eq!(studio.run(0, &format!("{job} --check")).messages.trim(), "Checked 2 clips: no pose changed.");
    }
    delete(&studio, "y/bow.pose");
    studio.run(0, &format!("{} --check", jobs[0]));
    studio.run(0, &format!("{} --prune", jobs[0]));
    assert_eq!(gone(&studio, &jobs[1]), ["hero/bow"]);
}

#[test]
fn a_sequence_and_the_clips_of_its_bank_share_a_folder() {
    let studio = library();
    let job = "version = 1\nsources = ['moves.motn']\nonto = ['hero.glb']\n\
               [[sequence]]\nname = 'routine'\nparts = [{ clip = 'walk' }, { clip = 'kick' }]";
    studio.file("job.toml", job);
    for job in ["snapshot job.toml -o kept", WRITE] {
        studio.run(0, job);
        studio.run(0, &format!("{job} --prune"));
        assert_eq!(studio.list("kept").len(), 10);
        studio.run(0, &format!("{job} --check"));
    }
    studio.file("job.toml", job.replace("routine", "act"));
    studio.run(0, "snapshot job.toml -o kept");
    assert_eq!(gone(&studio, "snapshot job.toml -o kept"), ["hero/routine"]);
}

#[test]
fn clips_of_one_name_keep_a_snapshot_each() {
    let studio = library();
    let mut bank = ikbake_formats::motn::Bank::read(&studio.read("moves.motn")).unwrap();
    bank.clips[1].name = b"walk".into();
    studio.file("moves.motn", bank.to_bytes().unwrap());
    for _ in 0..2 {
        studio.run(0, &format!("{WRITE} --prune"));
        studio.run(0, CHECK).says("Checked 9 clips");
    }
    assert_eq!(studio.list("kept").len(), 9);
}

#[test]
fn inputs_that_move_keep_their_snapshots() {
    let studio = library();
    studio.file("art/hero.glb", studio.read("hero.glb"));
    let [write, check] = [WRITE, CHECK].map(|job| job.replace("hero.glb", "art/hero.glb"));
    studio.run(0, &check);
    delete(&studio, "hero.glb");
    studio.run(0, &check);
    studio.run(0, &write);
    assert!(studio.list("kept").len() == 9 && studio.text(WALK).contains("../art/hero.glb"));
}

#[test]
fn a_file_that_is_no_snapshot_is_replaced_only_by_force() {
    let studio = library();
    studio.file(WALK, "notes of my own");
    studio.run(1, WRITE).says("--force");
    assert_eq!(studio.text(WALK), "notes of my own");
    studio.run(0, &format!("{WRITE} --force"));
    studio.run(0, CHECK);
    studio.run(2, "snapshot moves.motn -o poses.glb").says("end it with /");
}
