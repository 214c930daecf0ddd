//! Shenmue clips on their own rigs, against poses that another evaluator computed in double precision.

mod editing;

use std::path::Path;

use ikbake::export::{Container, Puppet, Stage, Tolerance};
use ikbake::import::{Source, shenmue_rig};
use ikbake::math::{Placed, angle_between};
use ikbake::solve::{SolveOptions, Solver, solve};
use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use serde_json::Value;

use crate::support::{Player, read_json, test_data};

fn numbers<const N: usize>(list: &Value) -> [f64; N] {
    std::array::from_fn(|index| list[index].as_f64().unwrap())
}

#[test]
fn every_family_stands_on_the_floor_with_its_left_at_plus_x() {
    for family in 0..21 {
        let rig = shenmue_rig(family).unwrap();
        let at = |name: &str| rig.rest_position(rig.joint_named(name).unwrap());
        assert!(at("leftFoot").x > 0.0 && at("leftHand").x > 0.0, "{}", rig.name());
        assert!((0.0..0.2).contains(&at("rightFoot").y), "{}", rig.name());
        assert!((at("leftHand").x + at("rightHand").x).abs() < 1e-3, "{}", rig.name());
    }
    assert!(shenmue_rig(21).is_err());
}

#[test]
#[ignore = "needs the corpus"]
fn the_rigs_have_the_reference_dimensions() {
    for family in read_json(test_data("expected/motn/rigs.json")).as_array().unwrap() {
        let rig = shenmue_rig(family["family"].as_u64().unwrap() as u16).unwrap();
        let controls = family["controls"].as_array().unwrap();
        assert_eq!((rig.name(), rig.joints().len()), (family["name"].as_str().unwrap(), controls.len()));
        for (joint, control) in rig.joints().iter().zip(controls) {
            let [x, y, z] = numbers(&control["offset"]);
            assert_eq!(joint.parent, control["parent"].as_u64().map(|parent| parent as usize));
            assert!(
                (joint.rest.position().cast() - Vector3::new(-x, y, -z)).norm() < 1e-6,
                "{} {}",
                rig.name(),
                joint.name
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn written_files_match_the_reference_poses() {
    let source = Source::open(test_data("corpus/motn/motion.bin")).unwrap();
    let files = std::fs::read_dir(test_data("expected/motn")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> =
        files.filter(|path| path.extension().unwrap() == "json" && !path.ends_with("rigs.json")).collect();
    assert_eq!(files.len(), 24);
    let (mut worst_distance, mut worst_angle) = (0.0f64, 0.0f64);
    for expected in files.iter().map(read_json) {
        let name = expected["clip"].as_str().unwrap();
        let (clip, rig) = source.clip_named(name).unwrap();
        let animation =
            Puppet::for_rig(rig).animate(&clip, &solve(rig, &clip).unwrap(), &[], "", Tolerance::default()).unwrap();
        let player = Player::new(
            &Stage::mannequin(rig).finish(vec![animation], Container::Binary, Path::new(".")).unwrap().to_bytes(),
        );
        assert!((player.duration(name) * 30.0 + 1.0 - expected["frameCount"].as_f64().unwrap()).abs() < 1e-3);
        let rest = player.play(None, 0.0);
        for (joint, position) in expected["rest"].as_object().unwrap() {
            assert!(
                (rest.position(player.node(joint)) - Vector3::from(numbers(position))).norm() < 1e-4,
                "{name} {joint}"
            );
        }
        for (sample, frame) in expected["frames"].as_array().unwrap().iter().enumerate() {
            let played = player.play(Some(name), frame.as_f64().unwrap() / 30.0);
            for (joint, track) in expected["joints"].as_object().unwrap() {
                let node = player.node(joint);
                let distance = (played.position(node) - Vector3::from(numbers(&track["p"][sample]))).norm();
                let rotation = UnitQuaternion::new_normalize(Quaternion::from(numbers::<4>(&track["q"][sample])));
                let angle = played.rotation(node).angle_to(&rotation).to_degrees();
                assert!(distance < 1e-3 && angle < 0.2, "{name} {joint} frame {frame}: {distance} m, {angle}°");
                (worst_distance, worst_angle) = (worst_distance.max(distance), worst_angle.max(angle));
            }
        }
    }
    println!("worst: {:.3} mm, {worst_angle:.3}°", worst_distance * 1e3);
}

#[test]
#[ignore = "needs the corpus"]
fn every_character_clip_solves_alike_on_both_paths() {
    let source = Source::open(test_data("corpus/motn/motion.bin")).unwrap();
    let playable: Vec<_> =
        (0..source.entries().len()).filter(|&index| source.entries()[index].rig().is_some()).collect();
    assert_eq!((source.entries().len(), playable.len()), (1559, 1540));
    for index in playable {
        let (clip, rig) = source.clip(index).unwrap();
        let solver = Solver::new(rig, &clip, SolveOptions::default()).unwrap();
        let poses = solver.poses(clip.timing).unwrap();
        for frame in 0..clip.timing.frames() {
            for (joint, scalar) in solver.pose(frame as f32).world.iter().enumerate() {
                let wide = poses.world(joint, frame);
                let (distance, angle) =
                    ((wide.position() - scalar.position()).norm(), angle_between(wide.rotation, scalar.rotation));
                assert!(
                    distance < 1e-3 && angle < 5e-3,
                    "{} joint {joint} frame {frame}: {distance} m, {angle} rad",
                    clip.name
                );
            }
        }
    }
}
