//! BVH and glTF as sources, and VRM Animation and Shenmue banks as outputs.

mod arrays;
mod bvh;
mod corpus;
mod gltf;
mod outputs;

use std::path::{Path, PathBuf};

use ikbake::batch::{BakeOptions, BakeReport, Job, bake};

use crate::support::{Player, sample};

const LIMB_JOINTS: [&str; 6] = ["LeftLeg", "RightFoot", "LeftForeArm", "RightHand", "LeftToeBase", "Head"];

fn lanky() -> PathBuf {
    sample("characters/lanky.glb")
}

fn try_bake(job: &Job, output: &Path) -> BakeReport {
    bake(job, &BakeOptions::to(output), &|_, _| {}).unwrap()
}

/// Runs a job that must succeed.
fn bake_to(job: &Job, output: &Path) -> PathBuf {
    assert_eq!(try_bake(job, output).notes.errors, []);
    output.to_owned()
}

fn open(path: impl AsRef<Path>) -> Player {
    Player::new(&std::fs::read(path).unwrap())
}

/// Runs a job that must succeed, and opens the GLB that it writes.
fn baked(job: &Job) -> Player {
    open(bake_to(job, &tempfile::tempdir().unwrap().path().join("baked.glb")))
}

/// The times of a clip's frames.
fn times(player: &Player, clip: &str, rate: f64) -> impl Iterator<Item = f64> + use<> {
    (0..=(player.duration(clip) * rate + 1e-3) as usize).map(move |frame| frame as f64 / rate)
}

/// How far apart two clips put the same nodes, for every node and frame: metres and degrees.
fn differences([a, b]: [(&Player, &str); 2], nodes: &[usize], rate: f64) -> Vec<(f64, f64)> {
    let frames = times(a.0, a.1, rate).flat_map(|time| {
        let [a, b] = [a, b].map(|(player, clip)| player.play(Some(clip), time));
        nodes.iter().map(move |&node| {
            ((a.position(node) - b.position(node)).norm(), a.rotation(node).angle_to(&b.rotation(node)).to_degrees())
        })
    });
    frames.collect()
}

/// The largest of [`differences`] between the main joints of two bakes onto [`lanky`].
fn worst_on_lanky(clips: [(&Player, &str); 2]) -> (f64, f64) {
    let ends_with =
        |name: &str| clips[0].0.gltf.nodes().find(|node| node.name().is_some_and(|own| own.ends_with(name)));
    let nodes = LIMB_JOINTS.map(|name| ends_with(name).unwrap().index());
    differences(clips, &nodes, 30.0)
        .into_iter()
        .fold((0.0, 0.0), |worst, each| (worst.0.max(each.0), worst.1.max(each.1)))
}
