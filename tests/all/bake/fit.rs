//! The whole-body fit, measured on the skin of bodies with odd proportions.

use nalgebra::Vector3;

use super::{LANKY, STOCKY, at};
use crate::samples::files::characters::{BUILDS, Build};
use crate::support::{Studio, Take};

const HANDS: [&str; 2] = ["mixamorig:LeftHand", "mixamorig:RightHand"];
const FEET: [&str; 2] = ["mixamorig:LeftFoot", "mixamorig:RightFoot"];

/// The tall sample character, changed in one way each. Returns each one's option and its height over 1.75 m.
fn odd_bodies(studio: &Studio) -> Vec<(String, f64)> {
    type Change = fn(&mut Build);
    let changes: [(&str, Change); 6] = [
        ("huge-head", |build| build.trunk[3] = 0.8),
        ("long-feet", |build| build.foot = [0.34, 0.16]),
        ("belly", |build| (build.look.girth, build.widths) = (2.4, [0.14, 0.27])),
        ("mittens", |build| (build.look.girth, build.arm) = (1.8, [0.27, 0.24])),
        ("no-neck", |build| build.trunk = [0.47, 0.01, 0.01, 0.4]),
        ("long-arms", |build| build.arm = [0.54, 0.5]),
    ];
    let bodies = changes.map(|(name, change)| {
        let [mut build, ..] = BUILDS;
        change(&mut build);
        studio.file(&format!("{name}.glb"), build.to_glb().unwrap());
        (format!("--onto {name}.glb"), (1.155 + f64::from(build.trunk.iter().sum::<f32>())) / 1.75)
    });
    bodies.into()
}

/// How far apart the convex hulls of two clouds are, which is negative where they overlap. It errs toward overlap.
fn gap(a: &[Vector3<f64>], b: &[Vector3<f64>]) -> f64 {
    let directions = (0..600).map(|index| {
        let (y, turn) = (f64::from(index) / 299.5 - 1.0, 2.399_963 * f64::from(index));
        Vector3::new((1.0 - y * y).sqrt() * turn.cos(), y, (1.0 - y * y).sqrt() * turn.sin())
    });
    let reach =
        |cloud: &[Vector3<f64>], way: Vector3<f64>| cloud.iter().map(|it| it.dot(&way)).fold(f64::MIN, f64::max);
    directions.map(|way| -reach(a, way) - reach(b, -way)).fold(f64::MIN, f64::max)
}

/// The most degrees that a joint turns from a frame to the next.
fn fastest(take: &Take, joint: &str) -> f64 {
    let turns = Vec::from_iter(take.times(30.0).map(|time| take.turn(joint, time)));
    turns.windows(2).map(|pair| pair[0].angle_to(&pair[1]).to_degrees()).fold(0.0, f64::max)
}

#[test]
fn no_skin_goes_through_the_floor_and_a_seat_rests_on_it() {
    let studio = Studio::new();
    for (onto, size) in odd_bodies(&studio) {
        let take = studio.take("sit_down", &onto);
        let floor = take.lowest("Armature", 0.0);
        let deepest = take.times(10.0).map(|time| take.lowest("Armature", time) - floor).fold(0.0, f64::min);
        let seat = take.own_vertices("mixamorig:Hips", take.seconds());
        let seat = seat.iter().map(|vertex| vertex.y - floor).fold(f64::MAX, f64::min);
        assert!(deepest > -0.02 * size && seat < 0.05 * size, "{onto}: down to {deepest} m, with the seat at {seat} m");
    }
}

#[test]
fn hands_stay_out_of_the_body_without_jumping_and_shoes_out_of_each_other() {
    let studio = Studio::new();
    for ((onto, size), clip) in odd_bodies(&studio).iter().flat_map(|body| [(body, "walk"), (body, "wave")]) {
        let (take, carried) = (studio.take(clip, onto), studio.take(clip, &format!("{onto} --no-cleanup")));
        for time in take.times(5.0) {
            let parts = ["Head", "Hips", "LeftUpLeg", "RightUpLeg"];
            let parts = parts.map(|part| (part, take.own_vertices(&format!("mixamorig:{part}"), time)));
            for (hand, (part, vertices)) in HANDS.iter().flat_map(|hand| parts.iter().map(move |part| (hand, part))) {
                let gap = gap(&take.vertices(hand, time), vertices);
                assert!(gap > -0.02 * size, "{clip} {onto}: {hand} is {gap} m from {part} at {time} s");
            }
            let gap = gap(&take.vertices(FEET[0], time), &take.vertices(FEET[1], time));
            assert!(gap > -0.02 * size, "{clip} {onto}: the feet are {gap} m apart at {time} s");
        }
        for joint in ["mixamorig:RightArm", "mixamorig:RightForeArm"] {
            assert!(fastest(&take, joint) < fastest(&carried, joint) + 10.0, "{clip} {onto}: {joint}");
        }
    }
}

#[test]
fn palms_of_any_size_meet_in_a_clap() {
    let studio = Studio::new();
    for (onto, size) in odd_bodies(&studio) {
        let take = studio.take("clap", &onto);
        let [left, right] = HANDS.map(|hand| take.vertices(hand, at(26)));
        let gap = gap(&left, &right);
        assert!(gap.abs() < 0.02 * size, "{onto}: {gap} m apart");
        assert!(take.at(HANDS[0], at(26)).x > take.at(HANDS[1], at(26)).x, "{onto}: the hands cross");
    }
}

#[test]
fn a_long_foot_keeps_its_turn_and_does_not_creep() {
    let studio = Studio::new();
    let onto = &odd_bodies(&studio)[1].0;
    let (take, carried) = (studio.take("walk", onto), studio.take("walk", &format!("{onto} --no-cleanup")));
    let turned = take.times(30.0).map(|time| take.turn(FEET[0], time).angle_to(&carried.turn(FEET[0], time)));
    assert!(turned.fold(0.0, f64::max) < 15f64.to_radians());
    let take = studio.take("kick", onto);
    assert!((take.at(FEET[0], take.seconds()) - take.at(FEET[0], 0.0)).norm() < 0.005);
}

#[test]
fn a_clip_on_its_own_character_is_left_as_it_is() {
    let studio = Studio::new();
    for clip in ["walk", "kick", "clap", "sit_down"] {
        studio.run(0, &format!("bake samples/moves.motn --clip {clip} {STOCKY} -o own.glb"));
        let take = studio.take(clip, STOCKY);
        let again = studio.run(0, &format!("bake own.glb {STOCKY} -o again.glb --json")).json();
        let name = again["outputs"][0]["clips"][0]["name"].as_str().unwrap().to_owned();
        let player = crate::support::Player::new(&std::fs::read(studio.folder().join("again.glb")).unwrap());
        let again = Take { player, clip: name, warnings: Vec::new() };
        for joint in ["pelvis", "head", "upperarm_l", "lowerarm_r", "hand_l", "thigh_l", "calf_r", "foot_l", "ball_r"] {
            let apart = take.times(30.0).map(|time| take.turn(joint, time).angle_to(&again.turn(joint, time)));
            let apart = apart.fold(0.0, f64::max).to_degrees();
            assert!(apart < 5.0, "{clip}: {joint} is {apart}° off");
        }
    }
}

#[test]
fn a_profile_sets_the_stance_and_turns_constraints_off() {
    let studio = Studio::new();
    let with = |clip: &str, onto: &str, lines: &str| {
        studio.file("fit.toml", format!("version = 1\n[fit]\n{lines}"));
        studio.take(clip, &format!("{onto} --profile fit.toml"))
    };
    let (plain, size) = (with("clap", LANKY, ""), 1.07 / 0.85);
    let apart = |take: &Take, [left, right]: [&str; 2]| take.at(left, 0.0).x - take.at(right, 0.0).x;
    let wider = apart(&with("clap", LANKY, "stance-width = 20"), FEET) - apart(&plain, FEET);
    assert!((wider - 0.2 * size).abs() < 0.02, "{wider}");
    assert!(apart(&with("clap", LANKY, "arm-spacing = 15"), HANDS) > apart(&plain, HANDS) + 0.2);
    let lower = with("clap", LANKY, "pelvis-height = -8");
    let moved = |joint: &str| lower.at(joint, 0.0).y - plain.at(joint, 0.0).y;
    assert!((moved("mixamorig:Hips") + 0.08 * size).abs() < 1e-3 && moved(FEET[0]).abs() < 1e-3);

    // With every constraint off, only the carried motion is left.
    let kinds = ["plant-feet", "avoid-floor", "avoid-body", "touch-floor", "touch-body"];
    let off = kinds.map(|kind| format!("{kind} = false\n")).concat();
    let chibi = "--onto samples/characters/chibi.glb";
    let (free, carried) = (with("sit_down", chibi, &off), studio.take("sit_down", &format!("{chibi} --no-cleanup")));
    for (joint, time) in
        ["skull", "mitten.L", "seat"].into_iter().flat_map(|it| free.times(5.0).map(move |at| (it, at)))
    {
        assert!((free.at(joint, time) - carried.at(joint, time)).norm() < 3e-3, "{joint} at {time}");
    }
    studio.file("fit.toml", "version = 1\n[fit]\narm-spacing = 400");
    studio.run(1, &format!("bake samples/moves.motn {LANKY} --profile fit.toml")).says("from -60 to 60");
}

#[test]
fn a_creature_walks_on_a_ground() {
    let studio = Studio::new();
    let slope = crate::samples::files::scenery::surface(&[-2.0, 8.0], 1, |_, z| z / 5.0);
    studio.file("slope.gltf", crate::samples::files::scenery::model("slope", &slope, [0.5; 3], &[]));
    let job = "samples/creatures/hound.glb --onto samples/creatures/marten.glb --repeat 3 --ground slope.gltf";
    studio.run(0, &format!("bake {job} -o take.glb"));
    let player = crate::support::Player::new(&std::fs::read(studio.folder().join("take.glb")).unwrap());
    let take = Take { player, clip: "walk".into(), warnings: Vec::new() };
    for paw in ["leftHind3", "rightFore3"] {
        let gap =
            |time| take.vertices(paw, time).iter().map(|vertex| vertex.y - vertex.z / 5.0).fold(f64::MAX, f64::min);
        let gaps = Vec::from_iter(take.times(30.0).map(gap));
        assert!(gaps.iter().all(|&gap| gap > -0.002), "{paw}: {gaps:?}");
        assert!(gaps.iter().filter(|&&gap| gap < 0.002).count() > gaps.len() / 2, "{paw}: {gaps:?}");
    }
}
