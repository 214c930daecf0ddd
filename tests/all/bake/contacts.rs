//! What retargeting promises, measured on the skinned sample characters.

use nalgebra::Vector3;

use super::{LANKY, STOCKY, at};
use crate::support::{Studio, Take};

/// A sample character, and what it calls its joints. Pairs are left and right.
struct Figure {
    onto: &'static str,
    leg: f64,
    hips: &'static str,
    feet: [&'static str; 2],
    hands: [&'static str; 2],
}

const FIGURES: [Figure; 3] = [
    Figure {
        onto: LANKY,
        leg: 1.07,
        hips: "mixamorig:Hips",
        feet: ["mixamorig:LeftFoot", "mixamorig:RightFoot"],
        hands: ["mixamorig:LeftHand", "mixamorig:RightHand"],
    },
    Figure { onto: STOCKY, leg: 0.6, hips: "pelvis", feet: ["foot_l", "foot_r"], hands: ["hand_l", "hand_r"] },
    Figure {
        onto: "--onto samples/characters/chibi.glb",
        leg: 0.31,
        hips: "seat",
        feet: ["shoe.L", "shoe.R"],
        hands: ["mitten.L", "mitten.R"],
    },
];

/// The least that any vertex of a foot near the floor moves over the ground from a frame to the next.
fn slip(take: &Take, foot: &str, frame: usize) -> f64 {
    let steps = take.vertices(foot, at(frame)).into_iter().zip(take.vertices(foot, at(frame + 1)));
    steps.filter(|(from, _)| from.y < 0.01).map(|(from, to)| (to - from).xz().norm()).fold(f64::MAX, f64::min)
}

fn travel(take: &Take, joint: &str) -> Vector3<f64> {
    take.at(joint, take.seconds()) - take.at(joint, 0.0)
}

#[test]
fn a_leg_of_one_bone_swings_to_hold_its_foot() {
    let studio = Studio::new();
    let bones =
        ["LowerLeg", "Foot", "Toes"].map(|bone| format!("bones.left{bone} = false\nbones.right{bone} = false\n"));
    studio.file("stilts.toml", format!("version = 1\n{}", bones.concat()));
    let take = studio.take("walk", &format!("{STOCKY} --profile stilts.toml"));
    assert!(take.turn("calf_l", at(9)).angle_to(&take.turn("thigh_l", at(9))) < 1e-4);
    let step = |frame: usize| {
        let [from, to] = [frame, frame + 1].map(|frame| take.vertices("foot_l", at(frame)));
        let lowest = take.lowest("foot_l", at(frame));
        let touching = from.into_iter().zip(to).filter(|(from, _)| from.y < lowest + 0.005);
        touching.map(|(from, to)| (to - from).xz().norm()).fold(f64::MAX, f64::min)
    };
    let slid: f64 = (1..18).map(step).sum();
    assert!(slid / at(17) < 0.01, "slid {slid} m");
    assert!(take.times(30.0).all(|time| take.lowest("foot_l", time).min(take.lowest("foot_r", time)).abs() < 0.005));

    let job = format!("samples/moves.motn --clip walk --repeat 4 {STOCKY} --profile stilts.toml");
    let report = studio.run(0, &format!("bake {job} --ground samples/scenery/trail.gltf --json")).json();
    assert!(report["outputs"][0]["clips"][0]["sink_cm"].as_f64().unwrap() < 0.5, "{report}");
}

#[test]
fn a_planted_foot_neither_slides_sinks_nor_hovers() {
    let studio = Studio::new();
    for Figure { onto, leg, feet, .. } in FIGURES {
        // From the heel landing to the toes leaving.
        for (clip, stance) in [("walk", 1..18), ("kick", 0..46)] {
            let (take, size) = (studio.take(clip, onto), leg / 0.85);
            let slid: f64 = stance.clone().map(|frame| slip(&take, feet[0], frame)).sum();
            assert!(slid / at(stance.len()) < 0.002 * size, "{clip} {onto}: slid {slid} m");
            let highest = stance.map(|frame| take.lowest(feet[0], at(frame))).fold(0.0, f64::max);
            let deepest =
                take.times(30.0).flat_map(|time| feet.map(|foot| take.lowest(foot, time))).fold(0.0, f64::min);
            assert!(highest < 0.01 * size && deepest > -0.005 * size, "{clip} {onto}: from {deepest} to {highest} m");
        }
    }
}

#[test]
fn a_loop_still_loops_and_travels_in_proportion_to_the_leg() {
    let studio = Studio::new();
    for Figure { onto, leg, hips, feet, hands } in FIGURES {
        for (clip, stride) in [("walk", 1.28), ("run", 1.95), ("walk_in_place", 0.0)] {
            let take = studio.take(clip, onto);
            let step = travel(&take, hips);
            assert!((step - Vector3::z() * stride * leg / 0.85).norm() < 0.1 * leg, "{clip} {onto}: {step}");
            for joint in feet.into_iter().chain(hands) {
                assert!((travel(&take, joint) - step).norm() < 4e-3, "{clip} {joint}: {}", travel(&take, joint) - step);
                assert!(take.turn(joint, 0.0).angle_to(&take.turn(joint, take.seconds())) < 0.02, "{clip} {joint}");
            }
        }
    }
}

#[test]
fn a_hand_that_brushes_the_body_at_the_seam_of_a_loop_does_not_open_it() {
    let take = Studio::new().take("run", &format!("{} --fps 15", FIGURES[2].onto));
    let gap = take.turn("sleeve.L", 0.0).angle_to(&take.turn("sleeve.L", take.seconds())).to_degrees();
    assert!(gap < 0.5, "{gap}°");
}

#[test]
fn hands_that_clap_meet() {
    let studio = Studio::new();
    for Figure { onto, hands, .. } in FIGURES {
        let take = studio.take("clap", onto);
        let gap = |frame| {
            let [left, right] = hands.map(|hand| take.vertices(hand, at(frame)));
            left.iter().flat_map(|a| right.iter().map(move |b| (a - b).norm())).fold(f64::MAX, f64::min)
        };
        assert!(gap(26) < 0.015 && gap(31) > 0.05, "{onto}: {} m together, {} m apart", gap(26), gap(31));
        assert!(take.at(hands[0], at(26)).x > take.at(hands[1], at(26)).x + 0.01, "{onto}: the hands cross");
    }
}

#[test]
fn sitting_on_the_floor_stays_on_the_floor() {
    let studio = Studio::new();
    for Figure { onto, hips, hands, .. } in FIGURES {
        let take = studio.take("sit_down", onto);
        let (end, seat) = (take.seconds(), take.at(hips, take.seconds()));
        let under_seat = take.vertices(hips, end).into_iter().filter(|vertex| (vertex - seat).xz().norm() < 0.12);
        let heights = [under_seat.map(|vertex| vertex.y).fold(f64::MAX, f64::min), take.lowest(hands[0], end)];
        assert!(heights.iter().all(|height| height.abs() < 0.03), "{onto}: the seat and a hand are at {heights:?}");
    }
}

#[test]
fn travel_goes_where_it_is_told() {
    let studio = Studio::new();
    let bake = |clip, travel| studio.take(clip, &format!("{STOCKY} --travel {travel}"));
    let [hips, root, in_place] = ["hips", "root", "in-place"].map(|travel| bake("walk", travel));
    let stride = travel(&hips, "pelvis");
    assert!(travel(&hips, "root").norm() == 0.0 && (travel(&root, "root") - stride).norm() < 2e-3);
    for time in hips.times(30.0) {
        assert!(root.at("root", time).y.abs() < 1e-6);
        for joint in ["pelvis", "foot_l", "hand_r"] {
            assert!((root.at(joint, time) - hips.at(joint, time)).norm() < 3e-4);
            let glided = in_place.at(joint, time) + stride * time / hips.seconds();
            let start = in_place.at(joint, 0.0) - hips.at(joint, 0.0);
            assert!((glided - start - hips.at(joint, time)).norm() < 3e-3, "{joint} at {time}");
        }
    }
    let from_feet = bake("walk_in_place", "from-feet");
    assert!((travel(&from_feet, "pelvis") - stride).norm() < 0.02, "{}", travel(&from_feet, "pelvis"));
    assert!((3..18).all(|frame| slip(&from_feet, "foot_l", frame) < 1e-4));
}

#[test]
fn mirroring_swaps_the_sides() {
    let studio = Studio::new();
    for Figure { onto, feet, hands, .. } in FIGURES {
        let [plain, mirrored] = ["", "--mirror"].map(|option| studio.take("kick", &format!("{onto} {option}")));
        for (time, [left, right]) in plain.times(30.0).flat_map(|time| [(time, feet), (time, hands)]) {
            let reflected = mirrored.at(left, time).component_mul(&Vector3::new(-1.0, 1.0, 1.0));
            assert!((reflected - plain.at(right, time)).norm() < 1e-3, "{left} at {time}");
        }
    }
}

#[test]
fn the_report_agrees_with_the_file_and_the_summary_names_the_worst() {
    let studio = Studio::new();
    let Figure { onto, leg, feet, .. } = FIGURES[2];
    let call = format!("bake samples/moves.motn --clip walk {onto} -o take.glb");
    let clean = studio.run(0, &format!("{call} --report"));
    let row: Vec<_> = clean.data.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!((&row[..7], row.len()), (&["chibi", "walk", "33", "0.00", "0", "0.00", "0.00"][..], 11));
    assert!(!clean.messages.contains("worst"));

    let raw = studio.run(0, &format!("{call} --no-cleanup --json"));
    raw.says("slide over 0.3 cm/s").says("sink over 0.5 cm").says("the worst is walk on chibi");
    let take = studio.take("walk", &format!("{onto} --no-cleanup"));
    let deepest = take.times(30.0).flat_map(|time| feet.map(|foot| take.lowest(foot, time))).fold(0.0, f64::min);
    let (reported, measured) =
        (raw.json()["outputs"][0]["clips"][0]["sink_cm"].as_f64().unwrap(), -deepest * 85.0 / leg);
    assert!((reported - measured).abs() < 0.1 * measured, "{reported} cm reported, and {measured} cm measured");
}

#[test]
fn a_fault_is_shown_with_its_frame_and_fails_a_strict_bake() {
    let studio = Studio::new();
    let call = format!("bake samples/moves.motn --clip walk {} -o take.glb", FIGURES[2].onto);
    let raw = studio.run(1, &format!("{call} --strict --no-cleanup --json"));
    assert_eq!(studio.list("."), ["take.glb"]);
    let table = studio.run(0, &format!("{call} --no-cleanup --report"));
    let faults = raw.json()["outputs"][0]["clips"][0]["faults"].clone();
    let frame = &faults.as_array().unwrap().iter().find(|fault| fault["kind"] == "sink").unwrap()["frame"];
    raw.says(&format!("sink on frame {frame}"));
    assert!(table.says(&format!("cm on frame {frame}.")).data.contains(&format!("sink @{frame}")));

    assert!(!studio.run(0, &format!("{call} --strict")).messages.contains("ault"));
    studio.run(0, "bake samples/moves.motn --clip walk --strict -o own.glb").says("--strict has no effect");
    studio.file("job.toml", "version = 1\nsources = ['moves.motn']\n[bake]\nstrict = true\n");
    studio.file("moves.motn", studio.read("samples/moves.motn"));
    studio.run(1, &format!("bake job.toml --clip walk --no-cleanup {}", FIGURES[2].onto)).says("it has faults");
}
