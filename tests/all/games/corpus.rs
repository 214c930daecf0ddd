//! The same on real takes and a real bank.

use super::loops::{gap, sharpest_change};
use super::{FEET, HIPS, baked};
use crate::support::Studio;

const XBOT: &str = "--onto corpus/characters/xbot.glb";
const UAL: &str = "corpus/characters/rigify-ual/ual.gltf";

#[test]
#[ignore = "needs the corpus"]
fn loops_of_captured_takes_close_and_repeat_without_a_fault() {
    let (studio, joints) = (Studio::new(), [HIPS, FEET[0], FEET[1], "mixamorig:LeftHand", "mixamorig:Head"]);
    for take in ["cmu-walk", "style100-rushed", "bandai-run"] {
        let call = format!("corpus/mocap/{take}.bvh {XBOT}");
        let (once, _) = baked(&studio, &format!("{call} --make-loop --travel in-place"));
        assert!(gap(&once, &joints) < 1e-3 && (0.5..1.4).contains(&once.seconds()), "{take}");
        let (thrice, _) = baked(&studio, &format!("{call} --make-loop --repeat 3 --strict"));
        assert!(sharpest_change(&thrice, &joints) < 1.2 * sharpest_change(&baked(&studio, &call).0, &joints), "{take}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_lunge_keeps_its_own_root_curve() {
    let studio = Studio::new();
    let [source, scaled] = ["", &format!("{XBOT} --travel root")]
        .map(|it| baked(&studio, &format!("{UAL} --clip Sword_Attack_RM {it}")).0);
    let ratio = scaled.at("root", 9.0).z / source.at("root", 9.0).z;
    assert!((0.9..1.2).contains(&ratio));
    assert!(source.times(30.0).all(|time| (scaled.at("root", time) - source.at("root", time) * ratio).norm() < 1e-3));
}

#[test]
#[ignore = "needs the corpus"]
fn footsteps_fall_with_the_banks_own() {
    let report = Studio::new().run(0, "bake corpus/motn/motion.bin --clip *WALK* --clip *RUN* --no-mesh --json").json();
    let (mut clips, mut matched) = (0, 0);
    for clip in report["outputs"].as_array().unwrap().iter().flat_map(|file| file["clips"].as_array().unwrap()) {
        let frames_of = |kind: &str| {
            let events = clip["events"].as_array().unwrap().iter().filter(|event| event["type"] == kind);
            Vec::from_iter(events.map(|event| event["frame"].as_i64().unwrap()))
        };
        let (sounds, downs) = (frames_of("footstep"), frames_of("footDown"));
        let round = if clip["loop"] == true { clip["frames"].as_i64().unwrap() - 1 } else { 0 };
        let is_met =
            |sound: &i64| downs.iter().any(|down| [-round, 0, round].iter().any(|by| (down + by - sound).abs() <= 3));
        clips += usize::from(!sounds.is_empty());
        matched += usize::from(!sounds.is_empty() && sounds.iter().all(is_met));
    }
    println!("{matched} of {clips} clips");
    assert!(clips == 30 && matched * 10 >= clips * 9);
}
