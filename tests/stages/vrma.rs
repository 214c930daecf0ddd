//! Writing a VRM Animation.

use super::support::sample;
use crate::body::Humanoid;
use crate::body::figure::view::{BodyView, Seen};
use crate::export::{Tolerance, vrm_animation};
use crate::import::Source;
use crate::math::Frames;
use crate::retarget::Normalized;
use crate::solve::solve;

#[test]
fn morphs_become_expressions_and_come_back() {
    let (folder, bank) = (tempfile::tempdir().unwrap(), Source::open(sample("moves.motn")).unwrap());
    let (clip, rig) = bank.clip_named("walk").unwrap();
    let (body, poses) = (Humanoid::new(rig, &Default::default(), &[]).unwrap(), solve(rig, &clip).unwrap());
    let ramp = |top: f32| Frames::from_fn(33, |frame| top * frame as f32 / 32.0);
    let morphs = [("まばたき", 0.5), ("smirk", 2.0), ("unused", 0.0)].map(|(name, top)| (name.to_owned(), ramp(top)));
    let motion = Normalized::new(&body, &BodyView::new(&body.figure, &poses, Seen::Directly), &[], false);
    let path = folder.path().join("face.vrma");
    std::fs::write(
        &path,
        vrm_animation([Ok((motion, clip.into()))], &morphs, &"moves.motn".into(), Tolerance::default())
            .unwrap()
            .to_bytes(),
    )
    .unwrap();

    let expressions = gltf::Gltf::from_slice_without_validation(&std::fs::read(&path).unwrap())
        .unwrap()
        .as_json()
        .extensions
        .as_ref()
        .unwrap()
        .others["VRMC_vrm_animation"]["expressions"]
        .clone();
    assert!(expressions["preset"]["blink"].is_object() && expressions["custom"]["smirk"].is_object());
    let source = Source::open(&path).unwrap();
    let (clip, rig) = source.clip(0).unwrap();
    let poses = solve(rig, &clip).unwrap();
    let found = poses
        .morphs()
        .iter()
        .map(|(name, weights)| (name.as_str(), [8, 24].map(|frame| (weights.get(frame) * 1e3).round())));
    assert_eq!(found.collect::<Vec<_>>(), [("blink", [125.0, 375.0]), ("smirk", [500.0, 1000.0])]);
}
