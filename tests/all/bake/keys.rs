//! Which keys are written, and the options that change how a source is solved.

use serde_json::json;

use super::{LANKY, STOCKY, at};
use crate::support::{Glb, Studio};

#[test]
fn dropping_keys_moves_no_joint_by_more_than_the_tolerance() {
    let studio = Studio::new();
    for (onto, leg) in [("", 0.85), (LANKY, 1.07), (STOCKY, 0.6)] {
        for clip in ["walk", "wave", "sit_down"] {
            let exact = studio.take(clip, &format!("{onto} --tolerance 0"));
            let mut size = studio.read("take.glb").len();
            for (option, millimetres) in [("", 0.1), ("--tolerance 10", 10.0)] {
                let reduced = studio.take(clip, &format!("{onto} {option}"));
                assert!(std::mem::replace(&mut size, studio.read("take.glb").len()) >= size);
                assert_eq!(reduced.seconds(), exact.seconds());
                for time in exact.times(30.0) {
                    let [a, b] = [&exact, &reduced].map(|take| take.player.play(Some(clip), time));
                    for node in 0..a.0.len() {
                        let moved = (a.position(node) - b.position(node)).norm() * 1e3 * 0.85 / leg;
                        let turned = a.rotation(node).angle_to(&b.rotation(node)).to_degrees();
                        assert!(
                            moved <= millimetres && turned <= 0.3 * millimetres,
                            "{clip} {onto}: {moved}, {turned}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn a_large_tolerance_saves_keys_and_lets_no_planted_foot_creep() {
    let studio = Studio::new();
    for (onto, foot) in [("", "leftFoot"), (STOCKY, "foot_l")] {
        let [(exact, many), (rough, few)] = [0, 50].map(|millimetres| {
            let take = studio.take("kick", &format!("{onto} --tolerance {millimetres}"));
            let samplers = take.player.animation("kick").samplers();
            let keys: usize = samplers.map(|sampler| sampler.input().count()).sum();
            (take, keys)
        });
        assert!(3 * few < 2 * many, "{few} of {many} keys");
        assert!(rough.farthest_from(&exact) > 1e-3);
        assert!(exact.times(30.0).all(|time| (rough.at(foot, time) - exact.at(foot, time)).norm() < 2e-5));
    }
}

#[test]
fn the_frame_rate_is_the_sources_unless_it_is_set() {
    let studio = Studio::new();
    let own = studio.take("walk", "--tolerance 0");
    for (option, frames) in [("", 33), ("--fps 60", 65), ("--fps 15", 17), ("--fps 24", 27)] {
        let take = studio.take("walk", &format!("--tolerance 0 {option}"));
        assert_eq!(take.player.animation("walk").samplers().map(|keys| keys.input().count()).max(), Some(frames));
        assert!((take.seconds() - at(32)).abs() < 1e-6, "{option}: {}", take.seconds());
        assert!((take.at("leftFoot", at(32)) - own.at("leftFoot", at(32))).norm() < 1e-4);
    }
    assert!(own.farthest_from(&studio.take("walk", "--fps 60")) < 2e-4);
}

#[test]
fn events_and_the_loop_hint_are_in_the_extras() {
    let studio = Studio::new();
    for options in ["", LANKY, "--fps 60"] {
        studio.run(0, &format!("bake samples/moves.motn --clip walk --clip kick {options} -o take.glb"));
        let file = Glb::new(&studio.read("take.glb"));
        let [walk, kick] = [0, 1].map(|clip| &file.json["animations"][clip]["extras"]);
        assert_eq!((&walk["loop"], &kick["loop"]), (&json!(true), &json!(false)));
        let step = walk["events"].as_array().unwrap().iter().rfind(|event| event["foot"].is_null()).unwrap();
        assert!(step["type"] == "footstep" && (step["time"].as_f64().unwrap() - at(16)).abs() < 1e-6, "{step}");
    }
}

#[test]
fn without_preferred_rotations_the_feet_stay_and_the_elbows_stray() {
    let studio = Studio::new();
    let [kept, ignored] = ["", "--ignore-preferred"].map(|option| studio.take("wave", option));
    let apart = |joint| {
        kept.times(30.0).map(|time| (kept.at(joint, time) - ignored.at(joint, time)).norm()).fold(0.0, f64::max)
    };
    assert!(apart("leftFoot") < 1e-3 && apart("rightHand") < 1e-3, "{}", apart("rightHand"));
    assert!(apart("rightLowerArm") > 0.05, "{}", apart("rightLowerArm"));
}

#[test]
fn enough_sweeps_alone_reach_the_same_walk() {
    let studio = Studio::new();
    let seeded = studio.take("walk", "");
    let [few, enough] =
        [2, 5000].map(|sweeps| studio.take("walk", &format!("--no-seed --sweeps {sweeps}")).farthest_from(&seeded));
    assert!(few > 0.01 && enough < 1e-3, "{few} m after a few sweeps, and {enough} m after many");
}
