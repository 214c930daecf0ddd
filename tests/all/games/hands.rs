//! The shapes of hands.

use ikbake_formats::motn::Event;
use nalgebra::Vector3;
use serde_json::json;

use crate::support::{Glb, Studio, Take};

/// Writes `hero.glb`: a sample character with straight fingers, whose bones are 3 cm long.
fn hero_with_fingers(studio: &Studio) {
    let mut hero = Glb::character("lanky");
    for (side, sign) in [("Left", 1.0), ("Right", -1.0)] {
        for (finger, across) in [("Thumb", 0.04), ("Index", 0.03), ("Middle", 0.01), ("Ring", -0.01), ("Pinky", -0.03)]
        {
            let mut parent = format!("mixamorig:{side}Hand");
            for bone in 1..=4 {
                let name = format!("mixamorig:{side}Hand{finger}{bone}");
                let offset = match (finger, bone) {
                    ("Thumb", 1) => [0.02 * sign, -0.01, across],
                    ("Thumb", _) => [0.022 * sign, 0.0, 0.02],
                    (_, 1) => [0.09 * sign, 0.0, across],
                    _ => [0.03 * sign, 0.0, 0.0],
                };
                hero.add(Some(&parent), json!({ "name": name, "translation": offset }));
                parent = name;
            }
        }
    }
    let joints = (0..hero.list("nodes").len()).filter(|&node| node != hero.index("mannequin"));
    hero.json["skins"] = json!([{ "joints": Vec::from_iter(joints) }]);
    hero.strip();
    studio.file("hero.glb", hero.to_bytes());
}

/// The degrees by which the middle bone of a finger is bent toward the palm.
fn bend(take: &Take, side: &str, finger: &str, time: f64) -> f64 {
    let hand = take.turn(&format!("mixamorig:{side}Hand"), time).inverse();
    let [from, to] = [2, 3].map(|bone| take.at(&format!("mixamorig:{side}Hand{finger}{bone}"), time));
    let bone: Vector3<f64> = hand * (to - from);
    (-bone.y).atan2(if side == "Left" { bone.x } else { -bone.x }).to_degrees().rem_euclid(359.9)
}

#[test]
fn hands_are_relaxed_unless_told_otherwise() {
    let studio = Studio::new();
    hero_with_fingers(&studio);
    let shapes = [
        ("", [30.0, 40.0, 30.0]),
        ("--no-cleanup", [0.0; 3]),
        ("--hands rest", [0.0; 3]),
        ("--hands fist", [180.0; 3]),
        ("--hands point,grip", [5.0, 180.0, 108.0]),
        ("--hands Open,fist", [0.0, 0.0, 180.0]),
    ];
    for (options, expected) in shapes {
        let take = studio.take("walk", &format!("--onto hero.glb {options}"));
        let bends = [("Left", "Index"), ("Left", "Middle"), ("Right", "Index")].map(|it| bend(&take, it.0, it.1, 0.5));
        let is_near = |(bend, expected): (&f64, f64)| ((bend - expected + 180.0).rem_euclid(360.0) - 180.0).abs() < 3.0;
        assert!(bends.iter().zip(expected).all(is_near), "{options}: {bends:?}");
    }
    studio.run(2, "bake samples/moves.motn --hands fst").says("write one of auto, relaxed, fist");

    // A source's own fingers come through.
    studio.take("walk", "--onto hero.glb --hands grip");
    studio.file("gripping.glb", studio.read("take.glb"));
    let mut taller = Glb::new(&studio.read("hero.glb"));
    taller.set_offset("mixamorig:Head", Vector3::y() * 0.2);
    studio.file("taller.glb", taller.to_bytes());
    assert!(
        (bend(&super::baked(&studio, "gripping.glb --onto taller.glb").0, "Left", "Index", 0.5) - 108.0).abs() < 3.0
    );
}

#[test]
fn shenmues_events_close_a_hand() {
    let studio = Studio::new();
    hero_with_fingers(&studio);
    // The walk's second footstep becomes a right fist, over four frames. Both events are eight bytes long.
    let mut bank = studio.read("samples/moves.motn");
    let is_step = |event: &[u8]| event[..3] == [16, 0, Event::SOUND] && event[5..] == [0, 0, 1];
    for at in (0..bank.len() - 8).filter(|&at| is_step(&bank[at..at + 8])).collect::<Vec<_>>() {
        bank[at + 2..at + 8].copy_from_slice(&[Event::HAND_SHAPE, 1, 8, 0, 4, 0]);
    }
    studio.file("fist.motn", bank);
    for (options, closing, other) in [("", "Right", "Left"), ("--mirror", "Left", "Right")] {
        let (take, _) = super::baked(&studio, &format!("fist.motn --clip walk --trim 0..26 --onto hero.glb {options}"));
        let bends = [15.0, 18.0, 21.0].map(|frame| bend(&take, closing, "Index", frame / 30.0));
        assert!(
            bends.iter().zip([30.0, 105.0, 180.0]).all(|(bend, expected)| (bend - expected).abs() < 3.0),
            "{bends:?}"
        );
        assert!(bend(&take, other, "Index", 0.7) < 35.0);
    }
}
