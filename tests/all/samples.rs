//! The sample files: that they are current, and that their motion is what they claim.

#[path = "../../examples/make_samples/files/mod.rs"]
pub mod files;

use ikbake::batch::Job;
use ikbake::import::{Access, Character, Source};
use ikbake::math::{Placed, Vec3, angle_between};
use ikbake::rig::{Bone, Rig, Side};
use ikbake::solve::{Poses, solve};
use ikbake_formats::mmd::vmd::{BoneKey, Vmd};

use crate::support::{Studio, sample};

const STALE: &str = "is out of date; run `cargo run --example make_samples`";

fn solved(source: &Source, name: &str) -> (Poses, Rig) {
    let (clip, rig) = source.clip_named(name).unwrap();
    (solve(rig, &clip).unwrap(), rig.clone())
}

fn bank() -> Source {
    Source::open(sample("moves.motn")).unwrap()
}

/// Sines differ in their last bit from one platform to another, so files are compared by what they hold.
#[test]
fn the_files_are_what_the_generator_writes() {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files::all().unwrap() {
        if name.ends_with(".vmd") {
            let [kept, fresh] =
                [std::fs::read(sample(&name)).unwrap(), bytes].map(|file| Vmd::read(&file).unwrap().bones);
            let alike = |(old, new): (&BoneKey, &BoneKey)| {
                let turns_alike = old.rotation.iter().zip(new.rotation).all(|(old, new)| (old - new).abs() < 1e-6);
                turns_alike && *old == BoneKey { rotation: old.rotation, ..*new }
            };
            assert!(kept.len() == fresh.len() && kept.iter().zip(&fresh).all(alike), "{name} {STALE}");
            continue;
        }
        if name.starts_with("scenery/") || name.ends_with(".pmx") || name.ends_with(".fbx") {
            assert!(bytes == std::fs::read(sample(&name)).unwrap(), "{name} {STALE}");
            continue;
        }
        if name.ends_with(".glb") {
            let kept = Character::open(sample(&name), Access::default()).unwrap();
            let texture = |file: &[u8]| {
                let gltf = gltf::Gltf::from_slice(file).unwrap();
                let gltf::image::Source::View { view, .. } = gltf.images().next().unwrap().source() else { panic!() };
                image::load_from_memory(&gltf.blob.as_ref().unwrap()[view.offset()..][..view.length()]).unwrap()
            };
            assert!(texture(&bytes) == texture(&std::fs::read(sample(&name)).unwrap()), "{name} {STALE}");
            let fresh = Character::from_bytes(bytes, &name, Access::default()).unwrap();
            let names = |of: &Character| Vec::from_iter(of.skeleton().joints().iter().map(|joint| joint.name.clone()));
            let [old, new] = [&kept, &fresh].map(|character| character.skin().unwrap());
            assert_eq!((names(&kept), old.len()), (names(&fresh), new.len()), "{name} {STALE}");
            let alike =
                old.iter().zip(&new).all(|(a, b)| a.joints == b.joints && (a.position - b.position).norm() < 1e-5);
            assert!(alike, "{name} {STALE}");
            continue;
        }
        std::fs::write(folder.path().join(&name), bytes).unwrap();
        let (kept, fresh) = (bank(), Source::open(folder.path().join(&name)).unwrap());
        assert_eq!(kept.entries(), fresh.entries(), "{name} {STALE}");
        for (index, entry) in kept.entries().iter().enumerate() {
            let [old, new] = [&kept, &fresh].map(|source| source.clip(index).unwrap().0);
            assert_eq!((old.timing, old.looping, old.events), (new.timing, new.looping, new.events), "{name} {STALE}");
            let [(old, rig), (new, _)] = [&kept, &fresh].map(|source| solved(source, &entry.name));
            for (joint, frame) in
                rig.shown_joints().flat_map(|(joint, _)| (0..old.timing().frames()).map(move |frame| (joint, frame)))
            {
                // One step of a half float moves a nearly straight knee this far.
                let (old, new) = (old.world(joint, frame), new.world(joint, frame));
                let alike =
                    (old.position() - new.position()).norm() < 8e-3 && angle_between(old.rotation, new.rotation) < 0.03;
                assert!(alike, "{} in {name} {STALE}", entry.name);
            }
        }
    }
}

#[test]
fn every_limb_reaches_its_goal() {
    let bank = bank();
    assert_eq!(bank.entries().len(), 9);
    for entry in bank.entries() {
        let (poses, rig) = solved(&bank, &entry.name);
        for (index, chain) in rig.chains().iter().enumerate().filter(|(_, chain)| chain.links.len() == 2) {
            for frame in 0..poses.timing().frames() {
                let residual = poses.reached(index, frame).residual;
                assert!(residual < 1e-4, "{} {} frame {frame}: {residual}", entry.name, chain.name);
            }
        }
    }
}

#[test]
fn the_walk_loops_and_rolls_from_a_still_heel_to_still_toes() {
    let bank = bank();
    let ((poses, rig), (clip, _)) = (solved(&bank, "walk"), bank.clip_named("walk").unwrap());
    assert!(clip.looping);
    assert_eq!(
        Vec::from_iter(clip.events.iter().map(|event| (event.frame, &*event.kind))),
        [(0, "footstep"), (16, "footstep")]
    );
    for (joint, _) in rig.shown_joints() {
        assert!((poses.position(joint, 32) - poses.position(joint, 0) - Vec3::z() * 1.28).norm() < 3e-3, "{joint}");
    }
    let [foot, toes] = [Bone::Foot, Bone::Toes].map(|bone| rig.joint_for(bone(Side::Left)).unwrap());
    let heel = |frame| poses.world(foot, frame).place(Vec3::new(0.0, -rig.rest_position(foot).y, -0.055));
    assert!(heel(0).y.abs() < 1e-3 && poses.position(toes, 0).y > 0.07 && heel(19).y > 0.1);
    assert!((0..=10).all(|frame| (heel(frame) - heel(0)).norm() < 1e-3));
    assert!((4..=19).all(|frame| (poses.position(toes, frame) - poses.position(toes, 4)).norm() < 1e-3));
}

#[test]
fn the_hands_meet_in_the_clap_and_the_turns_go_their_own_ways() {
    let bank = bank();
    let (clap, rig) = solved(&bank, "clap");
    let [left, right] = Side::BOTH.map(|side| rig.joint_for(Bone::Hand(side)).unwrap());
    let gap = |frame| (clap.position(left, frame) - clap.position(right, frame)).norm();
    assert!(gap(26) < 0.05 && gap(31) > 0.25);
    let hips = rig.joint_for(Bone::Hips).unwrap();
    for side in Side::BOTH {
        let turned = solved(&bank, &format!("turn_{}", side.name())).0.world(hips, 40).rotation;
        assert!((turned * rig.rest_world()[hips].rotation.inverse() * Vec3::z()).x * side.sign() > 0.999);
    }
}

#[test]
fn the_doll_lifts_each_foot_to_its_goal_while_the_other_stands() {
    let mut job = Job::new([sample("mmd/march.vmd")]);
    job.model = Some(sample("mmd/doll.pmx"));
    let take = Studio::new().bake(&job);
    assert_eq!(take.warnings, [""; 0]);
    for (frame, [lifted, standing]) in [(10.0, ["左足首D", "右足首D"]), (30.0, ["右足首D", "左足首D"])] {
        for (ankle, goal) in [(lifted, [0.36, 0.12]), (standing, [0.08, 0.0])] {
            let found = take.at(ankle, frame / 30.0).yz();
            assert!((found - nalgebra::Vector2::from(goal)).norm() < 1e-3, "{ankle} on frame {frame}: {found}");
        }
    }
}
