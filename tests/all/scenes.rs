//! Ground, pins, partners, props and edits, measured on the files that are written.

use std::path::{Path, PathBuf};

use ikbake::batch::{BakeOptions, BakeReport, Job, JobFile, bake};
use ikbake::import::{Access, Character};
use nalgebra::Vector3;
use tempfile::TempDir;

use crate::samples::files::scenery;
use crate::support::{Player, sample};

const RATE: f64 = 30.0;

fn baked(job: &Job) -> (Player, BakeReport) {
    let folder = TempDir::new().unwrap();
    let report = bake(job, &BakeOptions::to(folder.path().join("out.glb")), &|_, _| {}).unwrap();
    assert_eq!(report.notes.errors, []);
    (Player::new(&std::fs::read(&report.outputs[0].path).unwrap()), report)
}

fn moves(clip: &str, character: &str) -> Job {
    Job::new([sample("moves.motn")]).clip(clip).onto(sample(&format!("characters/{character}.glb")))
}

/// Reads a job file that lies beside the samples' own.
fn job_from(text: &str) -> ikbake::Result<Job> {
    let folder = TempDir::new().unwrap();
    let samples = toml_path(&sample(""));
    std::fs::write(folder.path().join("job.toml"), text.replace("SAMPLES/", &samples)).unwrap();
    Ok(JobFile::read(folder.path().join("job.toml"))?.job)
}

fn toml_path(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// A node's place on each frame.
fn path_of(player: &Player, clip: &str, node: usize) -> Vec<Vector3<f64>> {
    let frames = (player.duration(clip) * RATE).round() as usize;
    (0..=frames).map(|frame| player.play(Some(clip), frame as f64 / RATE).position(node)).collect()
}

fn sharpest_change(values: &[f64]) -> f64 {
    values.windows(3).map(|three| (three[0] - 2.0 * three[1] + three[2]).abs()).fold(0.0, f64::max)
}

fn knee_angles(player: &Player, clip: &str, joints: [&str; 3]) -> Vec<f64> {
    let [hip, knee, ankle] = joints.map(|name| path_of(player, clip, player.node(name)));
    (0..hip.len()).map(|frame| (knee[frame] - hip[frame]).angle(&(ankle[frame] - knee[frame])).to_degrees()).collect()
}

/// The vertices of a foot on each frame. The mannequin's go with one joint each, or are taken to.
fn sole_paths(player: &Player, clip: &str, character: &str, foot: &str) -> Vec<Vec<Vector3<f64>>> {
    let character = Character::open(sample(&format!("characters/{character}.glb")), Access::default()).unwrap();
    let (rig, rest) = (character.skeleton(), player.play(None, 0.0));
    let foot = rig.joint_named(foot).unwrap();
    let vertices: Vec<_> =
        character.skin().unwrap().into_iter().filter(|vertex| rig.carries(foot, vertex.joints[0] as usize)).collect();
    let frames = (0..=(player.duration(clip) * RATE).round() as usize).map(|frame| {
        let played = player.play(Some(clip), frame as f64 / RATE);
        let skinned = vertices.iter().map(|vertex| {
            let shares = vertex.joints.iter().zip(vertex.weights).map(|(&joint, weight)| {
                let node = character.links()[joint as usize].node;
                (played.0[node] * rest.0[node].try_inverse().unwrap() * vertex.position.cast().push(1.0)).xyz()
                    * f64::from(weight)
            });
            shares.sum()
        });
        skinned.collect()
    });
    frames.collect()
}

#[test]
fn a_walk_keeps_to_slopes_bumps_and_steps() {
    let folder = TempDir::new().unwrap();
    type Height = fn(f32, f32) -> f32;
    let fine: Vec<_> = (-50..400).map(|row| row as f32 * 0.02).collect();
    let risers: Vec<_> = (-2..12).flat_map(|step| [-1e-4, 1e-4].map(|side| 0.3 + 0.7 * step as f32 + side)).collect();
    let grounds: [(&str, Height, &[f32]); 4] = [
        ("slope", |_, z| z / 5.0, &[-1.0, 8.0]),
        ("bumps", |x, z| 0.04 * (z * 5.0).sin() * (x * 3.0).cos(), &fine),
        ("steps up", |_, z| 0.15 * ((z - 0.3) / 0.7).ceil().max(0.0), &risers),
        ("steps down", |_, z| -0.15 * ((z - 0.3) / 0.7).ceil().max(0.0), &risers),
    ];
    let legs = [
        ("lanky", 1.07, ["mixamorig:LeftUpLeg", "mixamorig:LeftLeg", "mixamorig:LeftFoot"]),
        ("chibi", 0.31, ["trouser.L", "sock.L", "shoe.L"]),
    ];
    for (character, leg, joints) in legs {
        let mut job = moves("walk", character);
        job.edit.repeat = Some(4);
        let level = baked(&job).0;
        // The steps on which the foot stands still on a level floor.
        let flat = sole_paths(&level, "walk", character, joints[2]);
        let stillest = |soles: &[Vec<Vector3<f64>>], step: usize| {
            soles[step].iter().zip(&soles[step + 1]).map(|(a, b)| (a - b).xz().norm()).fold(f64::MAX, f64::min) * RATE
        };
        let planted: Vec<_> = (0..flat.len() - 1).filter(|&step| stillest(&flat, step) < 1e-3).collect();
        assert!(planted.len() > flat.len() / 3);

        for (name, height, rows) in grounds {
            let ceiling = scenery::surface(&[-1.0, 8.0], 1, |_, _| 4.5);
            let ground: PathBuf = folder.path().join("ground.gltf");
            std::fs::write(
                &ground,
                scenery::model(name, &[scenery::surface(rows, 30, height), ceiling].concat(), [0.5; 3], &[]),
            )
            .unwrap();
            job.ground = Some(ground);
            let player = baked(&job).0;
            let (soles, in_cm) = (sole_paths(&player, "walk", character, joints[2]), 85.0 / leg);
            let gap = |point: &Vector3<f64>| (point.y - f64::from(height(point.x as f32, point.z as f32))) * in_cm;
            let gaps: Vec<_> = soles.iter().map(|sole| sole.iter().map(gap).fold(f64::MAX, f64::min)).collect();
            let sink = -gaps.iter().copied().fold(0.0, f64::min);
            let hover = planted.iter().map(|&step| gaps[step]).fold(0.0, f64::max);
            let slide = planted.iter().map(|&step| stillest(&soles, step)).sum::<f64>() / planted.len() as f64 * in_cm;
            let snap = sharpest_change(&knee_angles(&player, "walk", joints))
                / sharpest_change(&knee_angles(&level, "walk", joints));
            assert!(
                sink < 0.5 && hover < 1.0 && slide < 0.2 && snap < 2.5,
                "{character} on {name}: {sink} {hover} {slide} {snap}"
            );
        }
    }
}

#[test]
fn off_the_edge_of_the_ground_the_last_height_holds() {
    let folder = TempDir::new().unwrap();
    let mut job = moves("walk", "lanky");
    (job.edit.repeat, job.ground) = (Some(3), Some(folder.path().join("ramp.gltf")));
    std::fs::write(
        folder.path().join("ramp.gltf"),
        scenery::model("ramp", &scenery::surface(&[-1.0, 2.0], 1, |_, z| z / 5.0), [0.5; 3], &[]),
    )
    .unwrap();
    let player = baked(&job).0;
    let soles = sole_paths(&player, "walk", "lanky", "mixamorig:LeftFoot");
    let lowest = soles[soles.len() - 33..].iter().flatten().map(|point| point.y).fold(f64::MAX, f64::min);
    assert!((lowest - 0.4).abs() < 0.015, "{lowest}");
}

const PINNED: &str = r#"
version = 1
sources = ["SAMPLES/moves.motn"]
clips = ["clap"]
onto = ["SAMPLES/characters/lanky.glb"]
[[pin]]
hold = "leftHand"
at = [0.4, 1.5, 0.3]
frames = "20..40"
[[pin]]
hold = "rightFoot"
at = [-0.2, 0.4, 0.3]
frames = "50%.."
[[pin]]
hold = "rightHand"
at = [-3, 1.5, 0]
frames = "10..12"
[[pin]]
hold = "gaze"
at = [1, 1, 2]
"#;

#[test]
fn pins_hold_within_a_millimetre_or_are_reported() {
    let (player, report) = baked(&job_from(PINNED).unwrap());
    let path = |name: &str| path_of(&player, "clap", player.node(&format!("mixamorig:{name}")));
    let (hand, point) = (path("LeftHand"), Vector3::new(0.4, 1.5, 0.3));
    assert!(hand[20..=40].iter().all(|hand| (hand - point).norm() < 1e-3));
    assert!((hand[0] - point).norm() > 0.1 && hand.windows(2).all(|pair| (pair[1] - pair[0]).norm() < 0.12));
    assert!(path("RightFoot")[31..].iter().all(|foot| (foot - Vector3::new(-0.2, 0.4, 0.3)).norm() < 1e-3));
    let (head, played) = (player.node("mixamorig:Head"), player.play(Some("clap"), 1.0));
    assert!(
        (played.rotation(head) * Vector3::z()).angle(&(Vector3::new(1.0, 1.0, 2.0) - played.position(head))) < 5e-3
    );

    let [missed] = &report.outputs[0].clips[0].quality.pins_missed[..] else { panic!("{report:?}") };
    let distance =
        path("RightHand")[10..=12].iter().map(|hand| (hand - Vector3::new(-3.0, 1.5, 0.0)).norm()).fold(0.0, f64::max);
    assert_eq!((missed.pin, &missed.frames[..]), (3, &[[10, 12]][..]));
    assert!((f64::from(missed.distance_mm) - distance * 1e3).abs() < 1.0);
    assert!(report.notes.warnings[0].to_string().contains("pin 3 is out of reach on frames 10..12"));
}

#[test]
fn handcuffs_hold_two_characters_in_one_scene() {
    let (player, report) = baked(&JobFile::read(sample("jobs/handcuffs.toml")).unwrap().job);
    let [lead, guard] =
        ["mixamorig:LeftHand", "hand_r"].map(|name| path_of(&player, "walk_in_place", player.node(name)));
    assert!(lead.iter().zip(&guard).all(|(lead, guard)| (lead - guard - Vector3::new(-0.08, 0.0, 0.0)).norm() < 1e-3));
    assert_eq!((player.gltf.skins().len(), player.gltf.animations().len(), report.notes.warnings.len()), (2, 1, 0));
}

#[test]
fn a_hand_follows_a_moving_prop_and_carries_another() {
    let player = baked(&JobFile::read(sample("jobs/ball.toml")).unwrap().job).0;
    let path = |name| path_of(&player, "walk_in_place", player.node(name));
    let (ball, hand) = (path("ball"), path("mixamorig:RightHand"));
    assert!((ball[15] - ball[45]).norm() > 0.1);
    assert!((15..=50).all(|frame| (hand[frame] - ball[frame] - Vector3::new(0.0, -0.1, -0.05)).norm() < 1e-3));
    let grip = 0.08f64.hypot(0.02);
    assert!(
        path("lantern")
            .iter()
            .zip(path("mixamorig:LeftHand"))
            .all(|(lantern, hand)| ((lantern - hand).norm() - grip).abs() < 1e-4)
    );
}

#[test]
fn trimming_and_speed_pick_the_same_poses() {
    let own = |edit: fn(&mut Job)| {
        let mut job = Job::new([sample("moves.motn")]).clip("kick");
        edit(&mut job);
        let player = baked(&job).0;
        path_of(&player, "kick", player.node("rightFoot"))
    };
    let whole = own(|_| {});
    let same = |edited: &[Vector3<f64>], frames: Vec<usize>| {
        edited.len() == frames.len() && edited.iter().zip(frames).all(|(at, frame)| (at - whole[frame]).norm() < 3e-4)
    };
    assert!(same(&own(|job| job.edit.trim = "10..30".parse().ok()), (10..=30).collect()));
    assert!(same(&own(|job| job.edit.trim = "50%".parse().ok()), (0..=23).collect()));
    assert!(same(&own(|job| job.edit.speed = Some(2.0)), (0..=46).step_by(2).collect()));
    assert!("0.5".parse::<ikbake::clip::Span>().is_err());
}

#[test]
fn a_repeated_loop_adds_up_its_travel_and_events() {
    let mut job = Job::new([sample("moves.motn")]).clip("walk");
    job.edit.repeat = Some(3);
    let player = baked(&job).0;
    let hips = path_of(&player, "walk", player.node("hips"));
    assert_eq!(hips.len(), 97);
    assert!((0..65).all(|frame| (hips[frame + 32] - hips[frame] - Vector3::z() * 1.28).norm() < 2e-3));
    let extras: serde_json::Value =
        serde_json::from_str(player.animation("walk").extras().as_ref().unwrap().get()).unwrap();
    assert_eq!((extras["events"].as_array().unwrap().len(), &extras["loop"]), (3 * (2 + 4), &true.into()));
}

#[test]
fn a_pose_stays_a_pose_however_often_it_is_repeated() {
    let mut job = Job::new([sample("moves.motn")]).clip("kick");
    job.edit.trim = "20..20".parse().ok();
    job.edit.repeat = Some(usize::MAX);
    assert_eq!(ikbake::batch::take_snapshots(&job).unwrap()[0].frames(), 1);
}

#[test]
fn an_overlay_moves_the_arms_and_leaves_the_legs() {
    let own = |clip: &str, overlay: Option<&str>| {
        let mut job = Job::new([sample("moves.motn")]).clip(clip);
        job.edit.overlay = overlay.map(String::from);
        let player = baked(&job).0;
        let played = player.play(Some(clip), 1.0);
        let (spine, at) = (player.node("spine"), |name| played.position(player.node(name)));
        (played.rotation(spine).inverse() * (at("rightHand") - played.position(spine)), at("leftFoot"))
    };
    let (walk, wave, both) = (own("walk", None), own("wave", None), own("walk", Some("wave")));
    assert!((both.0 - wave.0).norm() < 1e-3 && (both.0 - walk.0).norm() > 0.5 && (both.1 - walk.1).norm() < 1e-3);
}

#[test]
fn joined_clips_neither_jump_nor_slide() {
    let mut job = moves("walk", "lanky").clip("kick").clip("turn_left").clip("walk");
    job.join = true;
    let ((player, report), name) = (baked(&job), "walk+kick+turn_left+walk");
    assert!(report.outputs[0].clips[0].quality.slide_cm_per_s < Some(0.2));
    let hips = path_of(&player, name, player.node("mixamorig:Hips"));
    for axis in 0..3 {
        assert!(sharpest_change(&Vec::from_iter(hips.iter().map(|at| at[axis]))) < 0.025);
    }
    // After a quarter turn to the left, the walk goes on toward +X.
    assert!((hips[hips.len() - 1] - hips[hips.len() - 17]).angle(&Vector3::x()) < 0.25);
    let feet = ["mixamorig:LeftFoot", "mixamorig:RightFoot"].map(|foot| sole_paths(&player, name, "lanky", foot));
    let mut total = 0.0;
    for step in 0..hips.len() - 1 {
        let touching =
            feet.iter().flat_map(|sole| sole[step].iter().zip(&sole[step + 1])).filter(|(before, _)| before.y < 0.005);
        let slowest = touching.map(|(before, after)| (after - before).xz().norm() * RATE).fold(f64::MAX, f64::min);
        assert!(slowest < 0.01, "no foot stands still from frame {step}: {slowest}");
        total += slowest;
    }
    assert!(total / (hips.len() as f64) < 0.001, "the feet slide by {total} in all");
}

#[test]
fn arms_stay_out_of_a_wide_body() {
    let gap = |no_cleanup: bool| {
        let mut job = moves("turn_left", "chibi");
        job.no_cleanup = no_cleanup;
        let player = baked(&job).0;
        let played = player.play(Some("turn_left"), 0.0);
        (played.position(player.node("mitten.L")) - played.position(player.node("mitten.R"))).norm()
    };
    assert!(gap(false) > gap(true) + 0.03, "{} {}", gap(false), gap(true));
}

#[test]
fn a_job_file_fills_the_same_job_as_flags_and_explains_its_faults() {
    let text =
        "version = 1\nsources = ['SAMPLES/moves.motn']\nclips = ['walk']\nonto = ['SAMPLES/characters/lanky.glb']\n";
    assert_eq!(job_from(text).unwrap(), moves("walk", "lanky"));
    assert_eq!(job_from(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap(), moves("walk", "lanky"));
    let fault = |more: &str| job_from(&format!("{text}{more}")).unwrap_err().message;
    assert_eq!(fault("grond = 'a.glb'"), "line 5: `grond` is not known here; did you mean `ground`?");
    assert!(
        fault("[[pin]]\nhold = 'leftHnd'").starts_with("line 6") && fault("edit = { trim = '5-9' }").contains("10..40")
    );
    assert!(job_from(&text.replace("= 1", "= 2")).unwrap_err().message.contains("upgrade"));
}

#[test]
fn a_stored_version_1_job_file_is_still_read() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let JobFile { job, bake, picture, .. } = JobFile::read(folder.join("job-v1.toml")).unwrap();
    assert_eq!((&job.clips[0], picture), (&folder.join("moves.motn"), Some(folder.join("sheet.png"))));
    assert_eq!((job.frame_rate, job.edit.repeat, job.solve.sweeps), (Some(24.0), Some(3), Some(9)));
    assert_eq!(
        (job.props[0].turn, job.partners[0].at, job.pins[0].ease),
        ([0.0, 90.0, 0.0], [1.0, 0.0, 0.0], Some(0.2))
    );
    assert!(job.no_cleanup && job.sequences[0].parts[0].clip == "kick" && bake.text && bake.tolerance.0 == 5e-4);
}
