//! Jobs on files in memory, and what the studio asks of the library.

use std::path::PathBuf;

use ikbake::batch::{Job, JobFile, Workspace, bake_to_memory, solve, toml_text};
use ikbake::math::Vec3;
use ikbake::{ErrorKind, SolvedClip};
use serde_json::{Value, json};

use crate::support::{Player, Studio, sample};

fn read(name: &str) -> Vec<u8> {
    std::fs::read(sample(name)).unwrap()
}

fn job(workspace: &Workspace, options: Value) -> JobFile {
    let mut file = JobFile::from_value(options).unwrap();
    file.job.workspace = workspace.clone();
    file
}

fn solved(job: &Job) -> SolvedClip {
    let (mut clips, notes) = solve(job, &|_, _| {}, &|_, solved| Ok(solved)).unwrap();
    assert_eq!(notes.errors, []);
    clips.remove(0)
}

/// Plays a script on a sample, or else on the built-in figure.
fn posed(script: &str, onto: Option<&str>) -> SolvedClip {
    let mut job = Job::new(["take.pose"]);
    job.workspace.insert("take.pose", format!("{script}\n").into());
    job.onto.extend(onto.map(sample));
    solved(&job)
}

#[test]
fn options_in_memory_give_the_bytes_of_their_job_file() {
    let (studio, mut workspace) = (Studio::new(), Workspace::default());
    let files = [
        ("clips/z.pose", b"head f 10".to_vec()),
        ("clips/bank/moves.motn", read("moves.motn")),
        ("clips/.hidden/bad.bvh", b"bad".to_vec()),
        ("cast/a.glb", read("characters/lanky.glb")),
        ("cast/notes.txt", b"no character".to_vec()),
        ("a.toml", b"version = 1\nfile = 'a.glb'\n[fit]\nstance-width = 4".to_vec()),
    ];
    for (path, bytes) in files {
        studio.file(path, &bytes);
        workspace.insert(path, bytes);
    }
    let options = json!({
        "bake": { "compress": "quantize" }, "sources": ["clips"], "clips": ["walk", "z"], "onto": ["cast"],
        "profiles": ["a.toml"], "fps": 24, "model": null, "clip": [{ "name": "walk", "mirror": true }],
    });
    studio.file("job.toml", toml_text(options.clone()).unwrap());
    studio.run(0, "bake job.toml");
    let file = job(&workspace, options);
    let report = bake_to_memory(&file.job, &file.bake, &|_, _| {}).unwrap();
    assert_eq!((report.outputs.len(), &report.notes.errors[..]), (1, &[][..]));
    let (ours, theirs) = (Player::new(&report.outputs[0].data), Player::new(&studio.read("out/a.glb")));
    for clip in ["z", "walk"] {
        assert_eq!(ours.animation(clip).index(), theirs.animation(clip).index());
    }
    assert!(report.outputs[0].data == studio.read("out/a.glb"));
}

#[test]
fn a_wrong_option_is_quoted() {
    let error = JobFile::from_value(json!({ "miror": true })).unwrap_err();
    assert_eq!(error.to_string(), "miror = true: `miror` is not known here; did you mean `mirror`?");
    assert_eq!(error.kind, ErrorKind::Usage);
}

#[test]
fn a_file_that_is_replaced_is_opened_again() {
    let mut workspace = Workspace::default();
    workspace.insert("moves.motn", read("moves.motn"));
    let mut height = |name: &str, path: &str| {
        workspace.insert(path, read(&format!("characters/{name}.glb")));
        let file = job(&workspace, json!({ "sources": ["moves.motn"], "clips": ["walk"], "onto": ["hero.glb"] }));
        solved(&file.job).rig().leg_length()
    };
    assert!(height("lanky", "hero.glb") > 1.5 * height("chibi", "./hero.glb"));
}

#[test]
fn files_sort_themselves() {
    let mut workspace = Workspace::default();
    let names = ["moves.motn", "characters/chibi.glb", "mmd/doll.pmx", "mmd/march.vmd", "rigs/snake.rig"];
    let others = ["rigs/snake.toml", "jobs/hero.toml", "README.md"];
    let mut paths = Vec::from_iter(names.into_iter().chain(others).map(PathBuf::from));
    paths.iter().for_each(|path| workspace.insert(path, read(path.to_str().unwrap())));
    for (path, bytes) in [("cut.glb", &read("characters/chibi.glb")[..999]), ("skin.png", b"?"), ("a/b.txt", b"?")] {
        workspace.insert(path, bytes.into());
        paths.push(path.into());
    }
    let sorted = json!(workspace.sort(&paths));
    let all =
        |list: &str, key: &str| Value::from_iter(sorted[list].as_array().unwrap().iter().map(|it| it[key].clone()));
    assert_eq!(all("sources", "path"), json!(["moves.motn", "mmd/march.vmd"]));
    assert_eq!(all("characters", "path"), json!(["characters/chibi.glb", "mmd/doll.pmx", "rigs/snake.rig"]));
    assert_eq!(all("characters", "model"), json!([false, true, false]));
    assert_eq!(all("profiles", "path"), json!(["rigs/snake.toml"]));
    assert_eq!(all("errors", "file"), json!(["README.md", "cut.glb"]));
}

/// Where a node is at the end of a clip, by the file that is written.
fn last_place(clip: &SolvedClip, node: usize) -> Vec3 {
    let player = Player::new(&clip.target().export([clip], ikbake::Format::Glb).unwrap().to_bytes());
    player.play(Some("take"), player.duration("take")).position(node).cast()
}

#[test]
fn a_dragged_joint_reaches_wherever_commands_can_take_it() {
    let mut rng = fastrand::Rng::with_seed(20);
    let arm = [("urArm f", 0, 90), ("urArm s", -70, 30), ("urArm t", -40, 40), ("lrArm f", 10, 120)];
    let leg = [("ulLeg f", -20, 80), ("ulLeg s", -10, 40), ("llLeg f", -110, -10)];
    let crane = [("bone0 t", -90, 90), ("bone1 s", 5, 70), ("bone2 s", -120, -10), ("bone3 s", -80, 80)];
    let cases = [
        (None, "rightHand", &arm[..]),
        (None, "leftFoot", &leg),
        (Some("characters/chibi.glb"), "rightHand", &arm),
        (Some("characters/stocky.glb"), "leftFoot", &leg),
        (Some("rigs/crane.rig"), "bone3_end", &crane),
    ];
    for (onto, handle, words) in cases.into_iter().flat_map(|case| [case; 6]) {
        let mut line =
            || Vec::from_iter(words.iter().map(|(word, low, high)| format!("{word} {}", rng.i32(*low..*high))));
        let [start, end] = [line(), line()].map(|line| format!("cc, f\n{}", line.join(", ")));
        let posing = posed(&start, onto).posing().unwrap();
        let (node, _) = posing.handles().find(|(_, name)| name == handle).unwrap();
        let goal = last_place(&posed(&end, onto), node);
        let (commands, residual) = posing.reach(node, goal).unwrap();
        let after = posed(&format!("{start}\n{commands}"), onto);
        let gap = (last_place(&after, node) - goal).norm();
        assert!(gap < 2e-3 && (gap - residual).abs() < 3e-4, "{onto:?}: `{commands}` misses `{end}` by {gap}");
        assert_eq!(after.posing().unwrap().refusals(), []);
    }
}

#[test]
fn a_point_out_of_reach_leaves_a_residual_and_breaks_no_limit() {
    let posing = posed("", None).posing().unwrap();
    let (node, _) = posing.handles().find(|(_, name)| name == "leftHand").unwrap();
    let (commands, residual) = posing.reach(node, Vec3::new(0.18, 1.43, 2.0)).unwrap();
    assert!((residual - (2.0 - 0.53)).abs() < 0.01, "{residual}");
    assert_eq!(posed(&commands, None).posing().unwrap().refusals(), []);
    assert_eq!(posing.reach(0, Vec3::zeros()).unwrap_err().kind, ErrorKind::Usage);
}

#[test]
fn only_the_last_key_has_its_refusals_listed() {
    let posing = posed("lrArm f -20\nhead f 30\nrepeat", None).posing().unwrap();
    let [refusal] = posing.refusals() else { panic!("{:?}", posing.refusals()) };
    assert_eq!((refusal.command.as_str(), refusal.offer, refusal.residual), ("head f 30", Some(50.0), Some(10.0)));
}

#[test]
fn steering_arrives() {
    for goal in [Vec3::new(2.0, 0.0, 1.0), Vec3::new(-0.4, 0.0, -0.3), Vec3::new(0.0, 0.0, -3.0)] {
        let mut script = String::from("step 0.1");
        for _ in 0..30 {
            script = format!("{script}\n{}", posed(&script, None).posing().unwrap().steer(goal));
        }
        assert!((last_place(&posed(&script, None), 0) - goal).xz().norm() < 0.3, "{script}");
    }
}
