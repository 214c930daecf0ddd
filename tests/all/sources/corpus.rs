//! Real takes and real clip libraries, against outside truth. Run with `--nocapture` to see the figures.

use std::collections::HashMap;

use ikbake::batch::{InspectOptions, Job, inspect};
use nalgebra::{UnitQuaternion, Vector3};
use serde_json::Value;

use super::outputs::through_a_bank;
use super::{baked, differences, open, times};
use crate::creatures::measure::Baked;
use crate::support::{Player, read_json, test_data};

fn corpus(path: &str) -> std::path::PathBuf {
    test_data(&format!("corpus/{path}"))
}

fn expected_maps() -> Value {
    read_json(test_data("expected/bone-maps.json"))["files"].take()
}

/// A BVH player that shares nothing with ikbake: each joint's rotation in its parent, by frame.
fn local_rotations(text: &str) -> Vec<Vec<UnitQuaternion<f64>>> {
    let (hierarchy, motion) = text.split_once("MOTION").unwrap();
    let lines = hierarchy.lines().filter(|line| line.trim_start().starts_with("CHANNELS"));
    let channels: Vec<Vec<_>> = lines.map(|line| line.split_whitespace().skip(2).collect()).collect();
    let rows = motion.lines().filter(|line| !line.contains("Frame") && !line.trim().is_empty()).map(|row| {
        let mut values = row.split_whitespace().map(|value| value.parse::<f64>().unwrap());
        let joint = |names: &Vec<&str>| {
            let turns = names.iter().zip(&mut values).filter(|(name, _)| name.ends_with("rotation"));
            let axis = |name: &str| Vector3::ith_axis("XYZ".find(&name[..1]).unwrap());
            turns
                .map(|(name, degrees)| UnitQuaternion::from_axis_angle(&axis(name), degrees.to_radians()))
                .fold(UnitQuaternion::identity(), |all, turn| all * turn)
        };
        channels.iter().map(joint).collect()
    });
    rows.collect()
}

#[test]
#[ignore = "needs the corpus"]
fn every_take_maps_as_expected_and_bakes_to_its_own_rotations() {
    for (file, expected) in expected_maps().as_object().unwrap().iter().filter(|(file, _)| file.starts_with("mocap/")) {
        let found = inspect(corpus(file), &InspectOptions::default()).unwrap();
        let rig = &found.rigs[0];
        assert_eq!(rig.humanoid.is_some(), expected["humanoid"] == true, "{file}");
        let bones: HashMap<_, _> =
            rig.humanoid.iter().flat_map(|body| &body.bones).map(|(bone, &node)| (bone.to_string(), node)).collect();
        for (bone, node) in expected["indices"].as_object().into_iter().flatten() {
            assert_eq!(bones.get(bone).map(|&node| node as u64), node.as_u64(), "{bone} of {file}");
        }

        let Some(settings) = found.bvh else { continue };
        let skipped =
            usize::from(["cmu-jumps", "daz-pirouette", "hands-together"].iter().any(|name| file.contains(name)));
        let rows = local_rotations(&std::fs::read_to_string(corpus(file)).unwrap()).split_off(skipped);
        assert_eq!(found.clips[0].frames, Some(rows.len()), "{file}");
        let z_up = UnitQuaternion::from_basis_unchecked(&[-Vector3::x(), Vector3::z(), Vector3::y()]);
        let upright = if expected["up"] == "+Z" { z_up.inverse() } else { UnitQuaternion::identity() };
        let (own, mut worst) = (baked(&Job::new([corpus(file)])), 0.0f64);
        for (frame, locals) in rows.iter().enumerate().step_by(rows.len() / 60 + 1) {
            let pose = own.play(Some(&found.clips[0].name), frame as f64 / f64::from(settings.frame_rate.unwrap()));
            let mut world = Vec::new();
            for (joint, local) in rig.joints.iter().zip(locals) {
                world.push(joint.parent.map_or(upright, |parent| world[parent]) * local);
                worst = worst.max(pose.rotation(joint.index).angle_to(&world[joint.index]).to_degrees());
            }
        }
        println!("{file}: within {worst:.3}°");
        assert!(worst < 0.04, "{file}");
    }
}

/// A take on a character or on its own rig, with lengths on a standard leg.
struct Performer {
    player: Player,
    clip: String,
    nodes: Value,
    scale: f64,
}

impl Performer {
    fn new(take: &str, character: Option<&str>) -> Self {
        let file = format!("mocap/{take}.bvh");
        let job = character.into_iter().fold(Job::new([corpus(&file)]), |job, character| job.onto(corpus(character)));
        let nodes = expected_maps()[character.unwrap_or(&file)]["indices"].take();
        let mut performer = Self { player: baked(&job), clip: take.into(), nodes, scale: 1.0 };
        let [hip, knee, ankle] = performer.at(["leftUpperLeg", "leftLowerLeg", "leftFoot"], 0.0);
        performer.scale = 0.85 / ((knee - hip).norm() + (ankle - knee).norm());
        performer
    }

    fn at<const N: usize>(&self, bones: [&str; N], time: f64) -> [Vector3<f64>; N] {
        let pose = self.player.play(Some(&self.clip), time);
        bones.map(|bone| pose.position(self.nodes[bone].as_u64().unwrap() as usize) * self.scale)
    }
}

/// A take on a character, the names of its hands, and what brings its lengths to centimetres on a height of 175.
fn on_skin(take: &str, character: &str) -> (Baked, [String; 2], f32) {
    let (job, map) =
        (Job::new([corpus(&format!("mocap/{take}.bvh"))]).onto(corpus(character)), &expected_maps()[character]);
    let hands = ["leftHand", "rightHand"].map(|hand| map["bones"][hand].as_str().unwrap().to_owned());
    (Baked::of(&job, take), hands, 175.0 / map["height"].as_f64().unwrap() as f32)
}

const BUILDS: [&str; 4] = [
    "characters/xbot.glb",
    "characters/ue5-cylinderman.glb",
    "characters/kaykit-knight.glb",
    "characters/vrm0-godette.vrm",
];

#[test]
#[ignore = "needs the corpus"]
fn hands_that_are_together_still_touch() {
    let gap = |performer: &Performer, time| {
        let [left, right] = performer.at(["leftHand", "rightHand"], time);
        (left - right).norm()
    };
    let source = Performer::new("hands-together", None);
    let together: Vec<_> = times(&source.player, &source.clip, 30.0).filter(|&time| gap(&source, time) < 0.1).collect();
    assert!(together.len() > 30);
    for character in BUILDS {
        let (baked, hands, in_cm) = on_skin("hands-together", character);
        let gaps = together.iter().step_by(10).map(|time| {
            let [left, right] = hands.each_ref().map(|hand| baked.vertices(hand, (time * 30.0).round() as usize));
            left.iter().flat_map(|a| right.iter().map(move |b| (a - b).norm())).fold(f32::MAX, f32::min) * in_cm
        });
        let mut gaps = Vec::from_iter(gaps);
        gaps.sort_by(f32::total_cmp);
        println!("{character}: the skins of the hands are {gaps:.1?} cm apart");
        assert!(gaps[gaps.len() / 2] < 2.0, "{character}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_crawl_keeps_a_hand_and_a_knee_on_the_floor() {
    for character in BUILDS {
        let target = Performer::new("mixamo-crawl", Some(character));
        let body = inspect(corpus(character), &InspectOptions::default()).unwrap().rigs.remove(0).humanoid.unwrap();
        let floor = f64::from(body.floor) * target.scale;
        let knees =
            times(&target.player, &target.clip, 30.0).map(|time| target.at(["leftLowerLeg", "rightLowerLeg"], time));
        let knees = knees.map(|[left, right]| left.y.min(right.y) - floor);
        let (low, high) = knees.fold((f64::MAX, 0.0f64), |(low, high), y| (low.min(y), high.max(y)));
        // A knee's joint lies inside the flesh. A short-legged figure has so much of that, that only its skin can tell.
        let size = |field: &str| expected_maps()[character][field].as_f64().unwrap();
        let is_thick = size("leg_length") < 0.4 * size("height");
        assert!(low > -0.01 && (is_thick || high < 0.16), "{character}: knees at {low} to {high} m");

        let (baked, hands, in_cm) = on_skin("mixamo-crawl", character);
        let legs = ["leftUpperLeg", "rightUpperLeg"].map(|leg| expected_maps()[character]["bones"][leg].clone());
        for frame in 0..baked.frames() {
            let [left, right] = legs.each_ref().map(|leg| baked.clearance(leg.as_str().unwrap(), frame) * in_cm);
            assert!(
                !is_thick || (-2.0..4.0).contains(&left.min(right)),
                "{character}: legs {left} and {right} cm up on {frame}"
            );
            let height = baked.clearance(&hands[0], frame).min(baked.clearance(&hands[1], frame)) * in_cm;
            assert!((-2.0..4.0).contains(&height), "{character}: the lower hand is {height} cm up on frame {frame}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn two_libraries_swap_their_clips_and_keep_their_own() {
    let [library, knight] = ["characters/rigify-ual/ual.gltf", "characters/kaykit-knight.glb"].map(corpus);
    for (from, onto, kept) in [(&library, &knight, 76), (&knight, &library, 46)] {
        let both = baked(&Job::new([from]).onto(onto));
        let place = |name| both.animation(name).index();
        assert!(both.gltf.animations().len() == 122 && place("Interact") < kept && place("Interact_2") >= kept);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_clip_comes_back_from_its_own_character() {
    for name in ["kaykit-knight.glb", "rigify-ual/ual.gltf", "soldier.glb"] {
        let mut job = Job::new([corpus(&format!("characters/{name}"))]).onto(corpus(&format!("characters/{name}")));
        job.no_cleanup = true;
        let both = baked(&job);
        let joints: Vec<_> = both.gltf.skins().flat_map(|skin| skin.joints()).map(|joint| joint.index()).collect();
        let clips = both.gltf.animations().take(both.gltf.animations().len() / 2).filter_map(|clip| clip.name());
        let errors = clips.flat_map(|clip| differences([(&both, clip), (&both, &format!("{clip}_2"))], &joints, 30.0));
        let worst = errors.map(|(metres, _)| metres).fold(0.0, f64::max);
        println!("{name}: within {:.2} mm", worst * 1e3);
        assert!(worst < 1e-3, "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn fingers_carry_over() {
    let (library, maps) = (
        corpus("characters/rigify-ual/ual.gltf"),
        Job::new([corpus("characters/rigify-ual/ual.gltf")]).clip("Punch_Jab"),
    );
    let folder = tempfile::tempdir().unwrap();
    let own = open(super::bake_to(&maps, &folder.path().join("own.glb")));
    let curl = |player: &Player, file: &std::path::Path| {
        let bones = inspect(file, &InspectOptions::default()).unwrap().rigs.remove(0).humanoid.unwrap().bones;
        let pose = player.play(Some("Punch_Jab"), 0.3);
        let [base, middle, tip] = ["Proximal", "Intermediate", "Distal"]
            .map(|part| pose.position(bones[&ikbake::rig::Bone::named(&format!("leftMiddle{part}")).unwrap()]));
        (middle - base).angle(&(tip - middle)).to_degrees()
    };
    let xbot = corpus("characters/xbot.glb");
    let (source, target) = (curl(&own, &library), curl(&baked(&maps.onto(&xbot)), &xbot));
    assert!(source > 45.0 && (source - target).abs() < 2.0, "{source}° and {target}°");
}

#[test]
#[ignore = "needs the corpus"]
fn a_captured_walk_survives_a_bank() {
    let (errors, size) = through_a_bank(&Job::new([corpus("mocap/cmu-walk.bvh")]), "AKI", None);
    let near = errors.iter().filter(|&&error| error < 0.01).count() as f64 / errors.len() as f64;
    println!("{:.2}% within 1 cm, at {size:.3} of the size", near * 100.0);
    assert!(near >= 0.99 && size < 0.2);
}
