//! Written FBX in Autodesk's SDK and in Blender, against the glTF of the same bake.
//!
//! Both are sampled 24 times a second and the clips have 30 frames, so most samples fall between keys.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use nalgebra::Vector3;

use super::{assert_valid, script};
use crate::fbx::STYLES;
use crate::samples::files::robot;
use crate::support::{Player, Studio, read_json};

const RATE: f64 = 24.0;
const KICK: &str = "samples/moves.motn --clip kick";

/// By node name, its place or its morph weights at each sample.
#[derive(serde::Deserialize)]
struct Played {
    places: BTreeMap<String, Vec<[f64; 3]>>,
    weights: BTreeMap<String, Vec<Vec<f64>>>,
}

/// Plays a clip in each of some FBX files.
type Play = fn(&Studio, &str, &[String]) -> Vec<Played>;

fn in_blender(studio: &Studio, clip: &str, files: &[String]) -> Vec<Played> {
    let result = studio.locate("played.json");
    script(
        "play_fbx_in_blender.py",
        [result.clone(), clip.into()].into_iter().chain(files.iter().map(|it| studio.locate(it))),
    );
    serde_json::from_value(read_json(result)).unwrap()
}

fn in_the_sdk(studio: &Studio, clip: &str, files: &[String]) -> Vec<Played> {
    let system = match std::env::consts::OS {
        "macos" => "Darwin",
        "windows" => "Windows_NT",
        _ => "Linux",
    };
    let program = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(format!("tests/outside/node_modules/fbx2gltf/bin/{system}/FBX2glTF"));
    let play = |file: &String| {
        let output =
            Command::new(&program).args(["--binary", "-i", file, "-o", "sdk"]).current_dir(studio.folder()).output();
        assert!(output.unwrap().status.success(), "{file}");
        let player = Player::new(&studio.read("sdk.glb"));
        let times = Vec::from_iter((0..=(player.duration(clip) * RATE + 1e-3) as usize).map(|it| it as f64 / RATE));
        let poses = Vec::from_iter(times.iter().map(|&time| player.play(Some(clip), time)));
        let mut played = Played { places: BTreeMap::new(), weights: BTreeMap::new() };
        for (node, name) in player.gltf.nodes().filter_map(|node| Some((node.index(), node.name()?.to_owned()))) {
            played.places.insert(name.clone(), poses.iter().map(|pose| pose.position(node).into()).collect());
            let weights: Option<_> = times.iter().map(|&time| player.weights(clip, node, time)).collect();
            played.weights.extend(weights.map(|weights| (name, weights)));
        }
        played
    };
    files.iter().map(play).collect()
}

/// Bakes each job to both formats. Returns how many of them had morph weights to compare.
fn assert_played_alike(studio: &Studio, play: Play, clip: &str, jobs: &[String]) -> usize {
    for (index, job) in jobs.iter().enumerate() {
        studio.run(0, &format!("bake {job} -o {index}.glb"));
        studio.run(0, &format!("bake {job} -o {index}.fbx"));
    }
    let files = Vec::from_iter((0..jobs.len()).map(|index| format!("{index}.fbx")));
    let (mut misses, mut morphed) = (Vec::new(), 0);
    for (index, theirs) in play(studio, clip, &files).into_iter().enumerate() {
        let (job, ours) = (&jobs[index], Player::new(&studio.read(&format!("{index}.glb"))));
        let samples = (ours.duration(clip) * RATE + 1e-3) as usize + 1;
        let poses = Vec::from_iter((0..samples).map(|sample| ours.play(Some(clip), sample as f64 / RATE)));
        let (mut worst, mut compared) = (0.0f64, 0);
        for node in ours.animation(clip).channels().map(|channel| channel.target().node()) {
            let name = node.name().unwrap_or_default();
            if let Some(places) = theirs.places.get(name).filter(|_| node.mesh().is_none()) {
                assert!(places.len() >= samples, "{job}: {} of {samples} samples", places.len());
                let gaps = poses
                    .iter()
                    .zip(places)
                    .map(|(pose, &it)| (pose.position(node.index()) - Vector3::from(it)).norm());
                (worst, compared) = (gaps.fold(worst, f64::max), compared + 1);
            }
            if ours.weights(clip, node.index(), 0.0).is_some() {
                for (sample, found) in theirs.weights[name].iter().enumerate() {
                    let expected = ours.weights(clip, node.index(), sample as f64 / RATE).unwrap();
                    assert_eq!(found.len(), expected.len(), "{job}");
                    assert!(
                        found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.01),
                        "{job}: {found:?} {expected:?}"
                    );
                }
                morphed += 1;
            }
        }
        assert!(compared >= 2, "{job}: only {compared} joints are in both");
        println!("{:.3} mm: {job}", worst * 1e3);
        misses.push(worst);
    }
    assert!(misses.iter().all(|&metres| metres < 1e-3));
    morphed
}

fn assert_samples_play(play: Play, own_files: &[robot::Style]) {
    let studio = Studio::new();
    let mut jobs = vec![KICK.to_owned(), format!("{KICK} --onto samples/characters/lanky.glb")];
    for (index, &style) in own_files.iter().enumerate() {
        studio.file(&format!("robot{index}.fbx"), robot::file(style).to_bytes().unwrap());
        jobs.extend(["", "--travel root"].map(|options| format!("{KICK} --onto robot{index}.fbx {options}")));
    }
    assert_played_alike(&studio, play, "kick", &jobs);
    studio.file("text/robot.fbx", crate::fbx::as_text(&robot::file(STYLES[0])));
    let jobs = ["text/robot.fbx", "samples/fbx/robot.fbx"].map(String::from);
    assert_eq!(assert_played_alike(&studio, play, "robot", &jobs), 2);
}

fn assert_corpus_plays(play: Play, characters: &[&str]) {
    let jobs = characters.iter().map(|character| format!("{KICK} --onto corpus/{character}"));
    assert_played_alike(&Studio::new(), play, "kick", &Vec::from_iter(jobs));
}

const CORPUS_CHARACTERS: [&str; 6] = [
    "fbx/mixamo_character.fbx",
    "fbx/mixamo_rifle_walk.fbx",
    "fbx/quaternius_man.fbx",
    "fbx/ue4_rifle_jog.fbx",
    "fbx/unity_run.fbx",
    "fbx/biped_constructor_6100.fbx",
];

#[test]
#[ignore = "needs the npm packages"]
fn the_sdk_plays_our_takes() {
    assert_samples_play(in_the_sdk, &STYLES[..2]);
}

#[test]
#[ignore = "needs Blender's Python module"]
fn blender_plays_our_takes() {
    assert_samples_play(in_blender, &STYLES[..2]);
}

#[test]
#[ignore = "needs the corpus and the npm packages"]
fn the_sdk_plays_our_takes_on_the_corpus() {
    assert_corpus_plays(in_the_sdk, &CORPUS_CHARACTERS);
}

#[test]
#[ignore = "needs the corpus and Blender's Python module"]
fn blender_plays_our_takes_on_the_corpus() {
    assert_corpus_plays(in_blender, &CORPUS_CHARACTERS);
}

#[test]
#[ignore = "needs the npm packages"]
fn the_sample_becomes_valid_gltf() {
    assert_valid(["samples/fbx/robot.fbx".into(), format!("{KICK} --onto samples/fbx/robot.fbx")], &[]);
}

#[test]
#[ignore = "needs the corpus and the npm packages"]
fn the_corpus_becomes_valid_gltf() {
    let characters = ["blender_barbarian", "mixamo_spy", "quaternius_man"];
    let onto = characters.map(|name| format!("{KICK} --onto corpus/fbx/{name}.fbx"));
    assert_valid(onto.into_iter().chain(["corpus/fbx".into()]), &[]);
}
