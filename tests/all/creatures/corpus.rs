//! Real animals on each other. With `--nocapture` these print the figures of `docs/accuracy.md`.

use std::path::{Path, PathBuf};

use ikbake::batch::{InspectOptions, Job, inspect};
use ikbake::export::{Container, Stage};
use ikbake::import::Source;
use ikbake::math::{Placed, Quat, transform};
use ikbake::rig::{Joint, Rig};

use super::measure::Baked;
use crate::support::test_data;

struct Animal {
    file: &'static str,
    /// The mean of its legs' bones, in its own units.
    leg: f32,
    paws: [&'static str; 4],
}

const FOX: Animal = Animal {
    file: "corpus/characters/fox/Fox.gltf",
    leg: 47.53,
    paws: ["b_LeftFoot02_018", "b_RightFoot02_022", "b_LeftHand_011", "b_RightHand_08"],
};
const HUSKY: Animal = Animal {
    file: "corpus/characters/quat-husky.glb",
    leg: 1.659,
    paws: ["IKBackLeg.L", "IKBackLeg.R", "IKFrontLeg.L", "IKFrontLeg.R"],
};
const HUSKY_LEG_ENDS: [&str; 4] =
    ["BackLowerLeg.L_end", "BackLowerLeg.R_end", "FrontLowerLeg.L_end", "FrontLowerLeg.R_end"];

/// Checks one clip, and returns it on the target. Lengths are centimetres on a leg of 85.
fn play(from: &Animal, clip: &str, to: &Animal) -> Baked {
    let job = Job::new([test_data(from.file)]).clip(clip);
    let (mut source, mut baked) = (Baked::of(&job, clip), Baked::of(&job.clone().onto(test_data(to.file)), clip));
    (source.rate, baked.rate) = (24.0, 24.0);
    let ratios = from.paws.into_iter().zip(to.paws).map(|(theirs, own)| {
        let is_down = |frame: usize| source.clearance(theirs, frame) * 85.0 / from.leg < 1.5;
        let steps = (0..source.frames() - 1).filter(|&frame| is_down(frame) && is_down(frame + 1));
        let strokes: Vec<_> =
            steps.map(|it| (source.step(theirs, it).z / from.leg, baked.step(own, it).z / to.leg)).collect();
        strokes.iter().map(|(a, b)| a * b).sum::<f32>() / strokes.iter().map(|(a, _)| a * a).sum::<f32>()
    });
    let ratios: Vec<_> = ratios.collect();
    baked.rate = 120.0;
    let depths = (0..baked.frames()).flat_map(|frame| to.paws.map(|paw| -baked.clearance(paw, frame) * 85.0 / to.leg));
    let sink = depths.fold(0.0, f32::max);
    println!("{clip}: sinks {sink:.2} cm, strokes {ratios:.2?} of the source's");
    assert!(sink < 0.5 && ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.15));
    baked
}

#[test]
#[ignore = "needs the corpus"]
fn the_fox_on_the_husky() {
    for clip in ["Walk", "Run"] {
        let mut baked = play(&FOX, clip, &HUSKY);
        let [on_keys, between] = [24.0, 120.0].map(|rate| {
            baked.rate = rate;
            let gap = |frame, leg: usize| {
                (baked.position(HUSKY.paws[leg], frame) - baked.position(HUSKY_LEG_ENDS[leg], frame)).norm()
            };
            (0..baked.frames()).flat_map(|frame| [0, 1, 2, 3].map(|leg| gap(frame, leg))).fold(0.0, f32::max) * 85.0
                / HUSKY.leg
        });
        println!("{clip}: paws part from legs by {on_keys:.2} cm on frames and {between:.2} cm between");
        assert!(on_keys < 0.2 && between < 4.0);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_husky_on_the_fox() {
    ["AnimalArmature|Walk", "AnimalArmature|Gallop"].into_iter().for_each(|clip| drop(play(&HUSKY, clip, &FOX)));
}

#[test]
#[ignore = "needs the corpus"]
fn a_leg_of_unequal_bones_does_not_fold_flat() {
    let job = Job::new([test_data("corpus/fbx/quaternius_horse.fbx")]).onto(test_data(HUSKY.file));
    for clip in &super::report_of(&job).outputs[0].clips {
        // Folded flat, the foreleg turns 80° too far in one frame of the gallop.
        assert!(clip.quality.flip_degrees.unwrap() < 35.0, "{}: {:?}", clip.name, clip.quality);
    }
}

/// The chicken with longer shins and a shorter neck, standing or in its take's zero pose.
fn other_chicken(rig: &Rig, stands: bool, folder: &Path) -> PathBuf {
    let joints = rig.joints().iter().map(|joint| {
        let scale =
            [("HorseLink", 1.7), ("Foot", 1.4), ("Neck", 0.6)].into_iter().find(|(name, _)| joint.name.contains(name));
        let rotation = if stands { joint.rest.rotation } else { Quat::identity() };
        Joint { rest: transform(joint.rest.position() * scale.map_or(1.0, |it| it.1), rotation), ..joint.clone() }
    });
    let copy = Rig::new("copy", joints.collect(), Vec::new(), &[]).unwrap().showing_own_axes();
    let file = Stage::mannequin(&copy).finish(Vec::new(), Container::Binary, folder).unwrap();
    std::fs::write(folder.join("copy.glb"), file.to_bytes()).unwrap();
    folder.join("copy.glb")
}

#[test]
#[ignore = "needs the corpus"]
fn the_chicken_on_a_copy_with_other_proportions() {
    let (path, clip) = (test_data("corpus/mocap/truebones-chicken-walk.bvh"), "truebones-chicken-walk");
    let (folder, source) = (tempfile::tempdir().unwrap(), Baked::of(&Job::new([&path]), clip));
    let ratio = (7.169 + 1.7 * 5.717 + 1.4 * 4.095) / (7.169 + 5.717 + 4.095);
    for stands in [true, false] {
        let job = Job::new([&path]).onto(other_chicken(&Source::open(&path).unwrap().rigs()[0], stands, folder.path()));
        let (baked, quality) =
            (Baked::of(&job, clip), super::report_of(&job).outputs.remove(0).clips.remove(0).quality);
        let mut worst = 0f32;
        for (foot, frame) in
            ["Bip01_L_Foot", "Bip01_R_Foot"].into_iter().flat_map(|foot| (0..90).map(move |it| (foot, it)))
        {
            let [from, to] = [&source, &baked].map(|it| it.position(foot, frame) - it.position(foot, 0));
            worst = worst.max((to - from * ratio).norm() / (0.1698 * ratio));
        }
        println!("standing {stands}: feet within {:.1}% of a leg of the source's path, {quality:?}", 100.0 * worst);
        assert!(worst < 0.1 && quality.sink_cm.unwrap() < 0.5 && quality.frames_out_of_reach == 0);
        assert!((0..90).any(|frame| baked.bend("Bip01_L_Toe1", frame) > 0.1), "its toes do not move");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_shenmue_animals_stand_on_the_fox() {
    let bank = test_data("corpus/motn/motion.bin");
    let rigs = inspect(&bank, &InspectOptions::default()).unwrap().rigs;
    assert!(rigs.iter().filter_map(|rig| Some(rig.creature.as_ref()?.legs)).eq([4; 4]));
    for clip in ["CAT_CAT_BASE", "DOG_DOG_BASE", "KCT_KCT_BASE"] {
        let baked = Baked::of(&Job::new([&bank]).clip(clip).onto(test_data(FOX.file)), clip);
        let heights = FOX.paws.map(|paw| baked.clearance(paw, 0) * 85.0 / FOX.leg);
        assert!(heights.iter().all(|height| (-0.5..3.0).contains(height)), "{clip}: {heights:?}");
    }
}
