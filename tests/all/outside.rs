//! What ikbake writes, as other people's tools see it. `.ci/run` installs them: the npm packages of
//! `tests/outside`, and numpy, scipy and bpy for the Python that `IKBAKE_TEST_PYTHON` names.
//!
//! That script picks tests by name, so those that need Blender or the corpus have the word in their path.

mod corpus;
#[cfg(feature = "fbx")]
mod fbx;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use ikbake::batch::{Job, take_snapshots};
use ikbake::math::Vec3;

use crate::support::{Player, Studio, read_json, sample};

const SAMPLE_CHARACTERS: [&str; 3] =
    ["samples/characters/chibi.glb", "samples/characters/lanky.glb", "samples/characters/stocky.glb"];

/// Runs a script of `tests/outside`, and returns what it printed.
fn script(name: &str, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> String {
    let python = || std::env::var_os("IKBAKE_TEST_PYTHON").unwrap_or("python3".into());
    let output = Command::new(if name.ends_with(".py") { python() } else { "node".into() })
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/outside").join(name))
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .args(arguments.into_iter().map(Into::into))
        .output()
        .unwrap();
    let [printed, messages] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{name} failed:\n{printed}{messages}");
    printed.into()
}

/// The Khronos validator's errors in each file.
fn errors_in(files: &[PathBuf]) -> Vec<Vec<String>> {
    let errors: Vec<_> = serde_json::from_str(&script("validate.mjs", files)).unwrap();
    assert_eq!(errors.len(), files.len());
    errors
}

/// Runs `ikbake bake`, and returns the files that it wrote.
fn baked(studio: &Studio, arguments: &str) -> Vec<PathBuf> {
    let report = studio.run(0, &format!("bake {arguments} --json")).json();
    Vec::from_iter(
        report["outputs"].as_array().unwrap().iter().map(|file| studio.locate(file["path"].as_str().unwrap())),
    )
}

/// Bakes each call into a folder of its own. No output may have an error that is not `inherited`.
fn assert_valid(calls: impl IntoIterator<Item = String>, inherited: &[String]) {
    let studio = Studio::new();
    let (mut files, mut causes) = (Vec::new(), Vec::new());
    for (index, call) in calls.into_iter().enumerate() {
        files.extend(baked(&studio, &format!("{call} -o {index}")));
        causes.resize(files.len(), call);
    }
    for ((file, call), mut errors) in files.iter().zip(causes).zip(errors_in(&files)) {
        errors.retain(|error| !inherited.contains(error));
        assert!(errors.is_empty(), "{call} gave {}: {errors:#?}", file.display());
    }
    println!("{} files have no new error", files.len());
}

/// Has `player` play a clip on its own rig and on each character, and compares its joints with our FK's.
fn assert_played_alike(player: &str, source: &str, clip: &str, characters: &[impl AsRef<str>]) {
    let studio = Studio::new();
    let cast: Vec<_> = [None].into_iter().chain(characters.iter().map(|name| Some(name.as_ref()))).collect();
    let files = cast.iter().enumerate().flat_map(|(index, character)| {
        let onto = character.map_or(String::new(), |character| format!("--onto {character}"));
        baked(&studio, &format!("{source} --clip {clip} {onto} -o {index}.glb"))
    });
    let result = studio.locate("played.json");
    script(player, [result.clone(), clip.into()].into_iter().chain(files));
    let played: Vec<BTreeMap<String, Vec<[f32; 3]>>> = serde_json::from_value(read_json(result)).unwrap();
    assert_eq!(played.len(), cast.len());

    let misses = cast.iter().zip(played).map(|(character, joints)| {
        let mut job = Job::new([studio.locate(source)]).clip(clip);
        job.onto.extend(character.map(|character| studio.locate(character)));
        let ours = take_snapshots(&job).unwrap().remove(0);
        let heights = || ours.figure(None).into_iter().map(|(position, _)| position.y);
        let size = (heights().fold(f32::MIN, f32::max) - heights().fold(f32::MAX, f32::min)).max(1.7) / 1.7;
        let moving: Vec<_> = joints.iter().filter(|(name, _)| ours.position(name, 0).is_some()).collect();
        assert!(moving.len() >= 4, "{character:?}: only {} joints are in both", moving.len());
        let gaps = moving.into_iter().flat_map(|(name, places)| {
            assert_eq!(places.len(), ours.frames(), "{character:?} {name}");
            let ours = &ours;
            places.iter().enumerate().map(move |(frame, &place)| {
                ((Vec3::from(place) - ours.position(name, frame).unwrap()).norm() / size * 1e3, name)
            })
        });
        let (millimetres, joint) = gaps.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{player}: {millimetres:.2} mm at {joint} of {}", character.unwrap_or("the clip's own rig"));
        millimetres
    });
    // Dropped keys and a snapshot's rounding each allow 0.1 mm. Giants are scaled down to a person.
    assert!(misses.collect::<Vec<_>>().iter().all(|&millimetres| millimetres < 0.3));
}

#[test]
#[ignore = "needs the npm packages"]
fn the_validator_notices_a_broken_file() {
    let studio = Studio::new();
    let file = studio.file("broken.gltf", r#"{ "asset": { "version": "2.0" }, "nodes": [{ "mesh": 3 }] }"#);
    assert_eq!(errors_in(&[file]), [["UNRESOLVED_REFERENCE at /nodes/0/mesh"]]);
}

#[test]
#[ignore = "needs the npm packages"]
fn the_samples_bake_to_valid_files() {
    let forms = [
        "",
        "--gltf",
        "--split",
        "--no-mesh",
        "--travel root",
        "--travel root --no-mesh",
        "--vrma",
        "--fps 24",
        "--compress quantize",
        "--compress meshopt --gltf",
    ];
    let bakes = ["", "--onto samples/characters"]
        .into_iter()
        .flat_map(|onto| forms.map(|form| format!("samples/moves.motn {onto} {form}")));
    let jobs = Studio::new().list("samples/jobs").into_iter().filter(|name| name.ends_with(".toml"));
    let others = ["samples/scripts/greet.pose", "samples/scripts/lift.pose --onto samples/rigs/crane.rig"];
    assert_valid(bakes.chain(jobs.map(|job| format!("samples/jobs/{job}"))).chain(others.map(Into::into)), &[]);
}

#[test]
#[ignore = "needs the npm packages"]
fn three_js_puts_the_joints_where_we_do() {
    assert_played_alike("play.mjs", "samples/moves.motn", "kick", &SAMPLE_CHARACTERS);
}

/// Has a root-motion controller in three.js play the `clip` of a bake, whose character has this `root` and Mixamo's names.
/// Its feet must be where the plain bake has them, once both start at one place.
fn assert_controller_plants_feet(studio: &Studio, arguments: &str, clip: &str, root: &str) {
    const FEET: [&str; 2] = ["mixamorig:LeftFoot", "mixamorig:RightFoot"];
    let [plain, rooted] = ["hips", "root"].map(|travel| {
        let file = baked(studio, &format!("{arguments} --travel {travel} -o {travel}.glb")).remove(0);
        Player::new(&std::fs::read(file).unwrap())
    });
    let hips = |player: &Player| player.play(Some(clip), 0.0).0[player.node("mixamorig:Hips")];
    let to_plain = hips(&plain) * hips(&rooted).try_inverse().unwrap();
    let file = baked(studio, &format!("{arguments} --travel root --compress meshopt -o small.glb")).remove(0);
    let printed = script("root_motion.mjs", [file.to_str().unwrap(), clip, root, FEET[0], FEET[1]]);
    let (frames, mut worst) = (serde_json::from_str::<Vec<[[f64; 3]; 2]>>(&printed).unwrap(), 0f64);
    for (frame, feet) in frames.iter().enumerate() {
        let played = plain.play(Some(clip), frame as f64 / 30.0);
        for (name, &place) in FEET.into_iter().zip(feet) {
            worst =
                worst.max((to_plain.transform_point(&place.into()).coords - played.position(plain.node(name))).norm());
        }
    }
    println!("{clip}: {:.2} mm", worst * 1e3);
    assert!(frames.len() > 30 && worst < 5e-3);
}

#[test]
#[ignore = "needs the npm packages"]
fn a_root_motion_controller_in_three_js_walks_a_circle() {
    let studio = Studio::new();
    crate::games::circle_walk(&studio);
    assert_controller_plants_feet(&studio, "take.bvh --onto samples/characters/lanky.glb", "take", "Armature");
}

#[test]
#[ignore = "needs the npm packages"]
fn three_vrm_plays_a_vrma_as_we_bake_it() {
    let files = [env!("CARGO_BIN_EXE_ikbake").into(), sample("characters/lanky.glb"), sample("moves.motn")];
    assert_eq!(script("vrma.mjs", files).lines().filter(|line| line.starts_with("ok")).count(), 9);
}

#[test]
#[ignore = "needs the npm packages"]
fn three_vrm_turns_constrained_nodes_as_we_bake_them() {
    let studio = Studio::new();
    studio.file("avatar.vrm", crate::conformance::constraints::constrained().to_bytes());
    let files = baked(&studio, "samples/moves.motn --onto avatar.vrm -o out.vrm");
    let degrees: BTreeMap<String, f64> = serde_json::from_str(&script("constraints.mjs", &files)).unwrap();
    println!("{degrees:?}");
    assert!(degrees.len() == 7 && degrees.values().all(|&angle| angle < 0.1));
    assert_eq!(errors_in(&files), [[""; 0]]);
}

#[test]
#[ignore = "needs Blender's Python module"]
fn blender_puts_the_joints_where_we_do() {
    assert_played_alike("play_in_blender.py", "samples/moves.motn", "kick", &SAMPLE_CHARACTERS);
}
