//! A ponytail on a sample humanoid, picked by a pattern or by VRM spring bones.

use ikbake::batch::{Job, take_snapshots};
use ikbake::body::Humanoid;
use ikbake::follow::ChainSpec;
use ikbake::import::{Access, Character};
use ikbake::math::Placed;
use ikbake::rig::Bone;
use serde_json::{Value, json};

use super::{at_30_and_120, disagreement};
use crate::stages::support::{Studio, sample};

const LINKS: usize = 5;
const LINK: f64 = 0.1;

fn hair() -> Vec<String> {
    (0..=LINKS).map(|joint| format!("hair{joint}")).collect()
}

fn lanky() -> (Character, Humanoid) {
    let character = Character::open(sample("characters/lanky.glb"), Access::default()).unwrap();
    let vertices = &character.skin().unwrap();
    let body =
        Humanoid::new(character.skeleton(), &ikbake::body::mapping::Evidence { vertices, ..Default::default() }, &[]);
    (character, body.unwrap())
}

/// A clip on the lanky sample, with hair that sticks out behind its head. `extensions` is given the hair's nodes.
fn job(studio: &Studio, clip: &str, extensions: impl Fn(Vec<usize>) -> Value) -> Job {
    let ((character, body), file) = (lanky(), std::fs::read(sample("characters/lanky.glb")).unwrap());
    let (mut glb, head) = (gltf::Glb::from_slice(&file).unwrap(), body.map().bones[&Bone::Head]);
    let mut document: Value = serde_json::from_slice(&glb.json).unwrap();
    let (nodes, turn) = (document["nodes"].as_array_mut().unwrap(), character.skeleton().rest_world()[head].rotation);
    let (first, mut parent) = (nodes.len(), character.links()[head].node);
    for (index, name) in hair().into_iter().enumerate() {
        let offset = turn.inverse()
            * ikbake::math::Vec3::from(if index == 0 { [0.0, 0.1, -0.11] } else { [0.0, 0.0, -LINK as f32] });
        nodes.push(json!({ "name": name, "translation": offset.as_slice() }));
        let mut children = nodes[parent]["children"].as_array().cloned().unwrap_or_default();
        children.push(json!(first + index));
        nodes[std::mem::replace(&mut parent, first + index)]["children"] = children.into();
    }
    document["extensions"] = extensions((first..=first + LINKS).collect());
    glb.json = document.to_string().into_bytes().into();
    Job::new([sample("moves.motn")]).clip(clip).onto(studio.file("pony.glb", glb.to_vec().unwrap()))
}

fn by_pattern(studio: &Studio, clip: &str, stiffness: f32) -> Job {
    let (mut job, mut spec) = (job(studio, clip, |_| json!({})), ChainSpec::new("HAIR*"));
    spec.stiffness = stiffness;
    job.follow.push(spec);
    job
}

/// Planting feet moves the body itself by a few millimetres from one rate to another, so it is left out.
#[test]
fn it_agrees_at_30_and_120_frames_a_second() {
    let studio = Studio::new();
    for clip in ["walk", "run", "kick", "sit_down"] {
        let mut job = by_pattern(&studio, clip, 1.5);
        job.no_cleanup = true;
        let apart = disagreement(&at_30_and_120(&studio, job), &hair()) / (LINK * LINKS as f64);
        println!("{clip}: {:.3}% of its length", apart * 100.0);
        assert!(apart < 0.01, "in {clip} it is {apart} of its length apart");
    }
}

#[test]
fn a_cycle_still_loops_in_place_and_in_speed() {
    let studio = Studio::new();
    for clip in ["run", "walk_in_place"] {
        let take = studio.bake(&by_pattern(&studio, clip, 1.5));
        let tips: Vec<_> = take.times(30.0).map(|time| take.at("hair5", time) - take.at("hair0", time)).collect();
        let last = tips.len() - 1;
        assert!((tips[0] - tips[last]).norm() < 2e-4, "{clip} ends {} from its start", (tips[0] - tips[last]).norm());
        let sharpest = tips.windows(3).map(|run| (run[0] + run[2] - 2.0 * run[1]).norm()).fold(0.0, f64::max);
        assert!((tips[last - 1] + tips[1] - 2.0 * tips[0]).norm() < 1.3 * sharpest);
        assert!(tips.iter().any(|tip| (tip - tips[0]).norm() > 0.01), "it does not move in {clip}");
    }
}

#[test]
fn limp_hair_rests_on_the_body_and_stays_out_of_it() {
    let (studio, (character, body)) = (Studio::new(), lanky());
    let (take, mut nearest) = (studio.bake(&by_pattern(&studio, "sit_down", 0.0)), f32::MAX);
    for time in take.times(30.0) {
        let (played, hair) = (take.player.play(Some("sit_down"), time), take.positions(&hair(), time));
        for (joint, capsule) in body.capsules() {
            let node = character.links()[joint].node;
            let frame = ikbake::math::transform(played.position(node).cast::<f32>(), played.rotation(node).cast());
            for link in hair.windows(2) {
                let gap = capsule.nearest_approach([0, 1].map(|end| frame.localize(link[end].cast()))).1;
                nearest = nearest.min(gap.norm() - capsule.radius);
            }
        }
    }
    assert!((0.0..0.03).contains(&nearest), "it comes within {nearest} of the body");
}

#[test]
fn both_versions_of_vrm_springs_bake_alike_and_only_on_request() {
    let studio = Studio::new();
    let new = |nodes: Vec<usize>| {
        let joints =
            nodes.iter().map(|node| json!({ "node": node, "stiffness": 0.5, "gravityPower": 0.2, "dragForce": 0.3 }));
        json!({ "VRMC_springBone": { "springs": [{ "joints": joints.collect::<Vec<_>>() }, { "joints": [{ "node": 9999 }] }] } })
    };
    let old = |nodes: Vec<usize>| {
        let group = json!({ "bones": [nodes[0], -1], "stiffiness": 0.5, "gravityPower": 0.2, "dragForce": 0.3 });
        json!({ "VRM": { "secondaryAnimation": { "boneGroups": [group] } } })
    };
    let baked = |mut job: Job, springs| {
        job.springs = springs;
        let snapshot = take_snapshots(&job).unwrap().remove(0).to_string();
        let take = studio.bake(&job);
        (take.at("hair5", 0.3) - take.at("hair0", 0.3), snapshot.contains("hair3"))
    };
    let (still, in_snapshot) = baked(job(&studio, "run", new), false);
    let [new, old] = [baked(job(&studio, "run", new), true), baked(job(&studio, "run", old), true)];
    assert_eq!([in_snapshot, new.1, old.1], [false, true, true]);
    assert!(new.0.y < still.y - 0.05 && (new.0 - old.0).norm() < 0.01, "{still} {} {}", new.0, old.0);
}

#[test]
fn a_spring_heeds_gravitys_direction_each_joints_settings_and_its_center() {
    let studio = Studio::new();
    let links = |spring: &dyn Fn(&[usize]) -> Value| {
        let mut job = job(&studio, "run", |nodes| json!({ "VRMC_springBone": { "springs": [spring(&nodes)] } }));
        (job.springs, job.no_loop) = (true, true);
        let take = studio.bake(&job);
        [0, 4].map(|link| take.turn(&format!("hair{link}"), 0.4) * -nalgebra::Vector3::z())
    };
    let joints = |nodes: &[usize], power: f64| {
        let stiffness = |index: usize| if index == 0 { 1e4 } else { 0.1 };
        let joint = |(index, node)| json!({ "node": node, "stiffness": stiffness(index), "gravityDir": [1, 0, 0], "gravityPower": power });
        Vec::from_iter(nodes.iter().enumerate().map(joint))
    };
    let [stiff, limp] = links(&|nodes| json!({ "joints": joints(nodes, 30.0) }));
    assert!(stiff.x.abs() < 0.3 && limp.x > 0.9, "{stiff} {limp}");

    // Hair whose center is its own root does not feel the body move.
    let [root, end] = links(&|nodes| json!({ "joints": joints(&nodes[1..], 0.0), "center": nodes[0] }));
    let [_, trailing] = links(&|nodes| json!({ "joints": joints(&nodes[1..], 0.0) }));
    assert!(root.angle(&end) < 1e-3 && root.angle(&trailing) > 0.01, "{root} {end} {trailing}");
}
