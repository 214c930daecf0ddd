//! Creatures: what is found in their skeletons, and how their clips play on each other.

mod corpus;
pub mod measure;

use std::path::PathBuf;

use ikbake::batch::{BakeOptions, BakeReport, InspectOptions, Job, LeftOut, bake, inspect};
use ikbake::retarget::Travel;

use self::measure::Baked;
use crate::support::sample;

/// The marten's leg over the hound's, from the tables that make them.
const RATIO: f32 = 0.2692 / 0.5708;
const MARTEN_LEG: f32 = 0.2692;
const PAWS: [&str; 4] = ["leftHind3", "leftFore3", "rightHind3", "rightFore3"];

fn walk_on_marten() -> Job {
    Job::new([sample("creatures/hound.glb")]).onto(sample("creatures/marten.glb"))
}

fn with_profile(folder: &tempfile::TempDir, mut job: Job, text: &str) -> Job {
    job.profiles.push(folder.path().join("profile.toml"));
    std::fs::write(&job.profiles[0], format!("version = 1\n{text}")).unwrap();
    job
}

fn report_of(job: &Job) -> BakeReport {
    bake(job, &BakeOptions::to(tempfile::tempdir().unwrap().path().join("out")), &|_, _| {}).unwrap()
}

#[test]
fn a_walk_plays_on_other_proportions_with_planted_paws() {
    let (source, baked) = (Baked::open(&sample("creatures/hound.glb"), "walk"), Baked::of(&walk_on_marten(), "walk"));
    let travel = baked.position("back1", 30) - baked.position("back1", 0);
    assert!((travel.z - 0.5 * RATIO).abs() < 0.002 && travel.xy().norm() < 1e-3, "{travel}");
    for (from, paw) in ["leftHind4", "leftFore3", "rightHind4", "rightFore3"].into_iter().zip(PAWS) {
        let planted: Vec<_> = (0..30).filter(|&frame| source.step(from, frame).norm() < 2e-4).collect();
        assert!(planted.len() >= 17, "{from}: {planted:?}");
        for frame in planted {
            assert!(baked.step(paw, frame).norm() < 3e-4, "{paw} slides on frame {frame}");
            assert!(baked.clearance(paw, frame).abs() < 1e-3, "{paw} is off the floor on frame {frame}");
        }
        let heights = || (0..=30).map(|frame| baked.clearance(paw, frame));
        assert!(heights().all(|height| height > -0.005 * MARTEN_LEG / 0.85) && heights().any(|height| height > 0.008));
        assert!((baked.position(paw, 30) - baked.position(paw, 0) - travel).norm() < 1e-3, "{paw} does not loop");
    }
    assert!((0..=30).any(|frame| baked.position("tail5", frame).x > 0.05), "the tail does not swing");
}

#[test]
fn travel_can_be_removed_moved_to_the_root_and_found_again() {
    let folder = tempfile::tempdir().unwrap();
    let baked_with = |mut job: Job, travel| {
        job.travel = travel;
        Baked::of(&job, "walk")
    };
    let moved = |baked: &Baked, joint| (baked.position(joint, 30) - baked.position(joint, 0)).z;
    assert!((moved(&baked_with(walk_on_marten(), Travel::Root), "root") - 0.5 * RATIO).abs() < 0.002);

    let in_place = baked_with(walk_on_marten(), Travel::InPlace);
    assert!(moved(&in_place, "back1").abs() < 1e-3);
    let source = folder.path().join("in_place.glb");
    std::fs::write(&source, &in_place.bytes).unwrap();
    let again = baked_with(Job::new([source]).onto(sample("creatures/marten.glb")), Travel::FromFeet);
    assert!((moved(&again, "back1") - 0.5 * RATIO).abs() < 0.005, "{}", moved(&again, "back1"));
    assert!((2..17).all(|frame| again.step(PAWS[0], frame).norm() < 3e-4));
}

#[test]
fn a_mirrored_walk_swaps_the_sides() {
    let mut job = walk_on_marten();
    let plain = Baked::of(&job, "walk");
    job.mirror = true;
    let mirrored = Baked::of(&job, "walk");
    for (joint, opposite) in [(PAWS[0], PAWS[2]), (PAWS[3], PAWS[1]), ("tail5", "tail5"), ("head", "head")] {
        for frame in 0..=30 {
            let mut expected = plain.position(joint, frame);
            expected.x = -expected.x;
            assert!((mirrored.position(opposite, frame) - expected).norm() < 1e-3, "{joint} on frame {frame}");
        }
    }
}

#[test]
fn each_kind_takes_its_own_clips_and_the_rest_are_counted() {
    let mut job = Job::new([sample("moves.motn")]).clip("walk").onto(sample("creatures/marten.glb"));
    job = job.onto(sample("characters/lanky.glb"));
    let report = report_of(&job);
    assert_eq!(Vec::from_iter(report.notes.errors.iter().flat_map(|error| &error.file)), [&job.onto[0]]);
    assert_eq!(report.outputs.len(), 1);

    job.clips.push(sample("creatures/hound.glb"));
    let report = report_of(&job);
    assert_eq!(Vec::from_iter(report.notes.left_out), [(LeftOut::NonHumanoidClip, 1), (LeftOut::HumanoidClip, 1)]);
    assert!(report.notes.errors.is_empty() && report.outputs.iter().map(|file| file.clips.len()).eq([1, 1]));

    let nothing = report_of(&Job::new([sample("creatures/hound.glb")]).onto(sample("characters/lanky.glb")));
    assert!(nothing.notes.errors[0].to_string().contains("1 non-humanoid clip"), "{:?}", nothing.notes);
}

#[test]
fn a_written_profile_changes_nothing() {
    let (folder, mut job, mut options) = (tempfile::tempdir().unwrap(), walk_on_marten(), InspectOptions::default());
    let plain = Baked::of(&job, "walk");
    for name in ["hound", "marten"] {
        let profile: PathBuf = folder.path().join(name).with_extension("toml");
        options.profile = Some(profile.clone());
        inspect(sample(&format!("creatures/{name}.glb")), &options).unwrap();
        assert!(std::fs::read_to_string(&profile).unwrap().contains("\nleftFrontLeg = [\"leftFore1\", "));
        job.profiles.push(profile);
    }
    assert!(Baked::of(&job, "walk").bytes == plain.bytes);
}

#[test]
fn a_profile_names_chains_pairs_and_limits() {
    let folder = tempfile::tempdir().unwrap();
    let text = "[chains]\ntail = false\nforeleg = [\"leftFore1\", \"leftFore2\", \"leftFore3\"]\n\
                [pairs]\nforeleg = \"rightHindLeg\"\n[limits]\nneck1 = { cone = 0, twist = [0, 0] }";
    let job = with_profile(&folder, walk_on_marten(), text);
    let baked = Baked::of(&job, "walk");
    for frame in 0..=30 {
        assert!((baked.clearance("leftFore3", frame) - baked.clearance("rightHind3", frame)).abs() < 0.003);
        assert!(baked.bend("tail2", frame) < 1e-3 && baked.bend("neck1", frame) < 1e-3);
    }
    assert_eq!(report_of(&job).outputs[0].clips[0].quality.limits_hit[0].0, "neck1");
}

#[test]
fn a_wrong_profile_says_what_is_wrong() {
    let folder = tempfile::tempdir().unwrap();
    for (text, expected) in [
        ("[chains]\ntail = [\"tial1\"]", "no joint `tial1`"),
        ("[chains]\ntail = [\"tail2\", \"tail1\"]", "`tail1` does not hang below `tail2`"),
        ("[chains]\nspine = false", "no spine"),
        ("[pairs]\nwing = \"tail\"", "no chain `wing`"),
        ("[pairs]\ntail = \"trunk\"", "the source's chains are `spine`"),
        ("[creature]\nup = \"Z\"\nfacing = \"-Z\"", "different axes"),
    ] {
        let errors = report_of(&with_profile(&folder, walk_on_marten(), text)).notes.errors;
        assert!(errors.iter().any(|error| error.to_string().contains(expected)), "{text}: {errors:?}");
    }
}
