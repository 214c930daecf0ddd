//! Making loops, and repeating what is none.

use ikbake::math::{Transform, Vec3};

use super::{FEET, HIPS, LANKY, baked, circle_walk, extras, long_walk};
use crate::support::{Studio, Take};

const JOINTS: [&str; 6] = [HIPS, FEET[0], FEET[1], "mixamorig:LeftLeg", "mixamorig:RightHand", "mixamorig:Head"];

/// The sharpest change in any joint's step from one frame to the next.
pub fn sharpest_change(take: &Take, joints: &[&str]) -> f64 {
    let poses = Vec::from_iter(take.times(30.0).map(|time| take.positions(joints, time)));
    let changes =
        poses.windows(3).flat_map(|it| (0..joints.len()).map(|at| (it[0][at] - 2.0 * it[1][at] + it[2][at]).norm()));
    changes.fold(0.0, f64::max)
}

/// The farthest that any joint ends from where it began.
pub fn gap(take: &Take, joints: &[&str]) -> f64 {
    let [first, last] = [0.0, take.seconds()].map(|time| take.positions(joints, time));
    first.iter().zip(last).map(|(first, last)| (first - last).norm()).fold(0.0, f64::max)
}

#[test]
fn a_take_gives_one_whole_cycle_with_no_seam() {
    let studio = Studio::new();
    let usual = sharpest_change(&studio.take("walk", &format!("{LANKY} --repeat 2")), &JOINTS);
    let wandering: fn(&Studio) = |studio| {
        // It drifts and leans, so that no two strides are alike.
        long_walk(studio, 110, |frame, place| {
            let (wave, along) = ((frame as f32 / 23.0).sin(), Transform::translation(0.0, 0.0, 0.04 * frame as f32));
            along * Transform::new(Vec3::x() * 0.02 * wave, Vec3::z() * 0.015 * wave) * along.inverse() * place
        });
    };
    for (write, trim, frames) in [
        (wandering, "", 32),
        (wandering, "--trim 5..40", 35),
        (circle_walk, "", 32),
        (circle_walk, "--trim 10..74", 64),
    ] {
        write(&studio);
        let call = format!("take.bvh {LANKY} --make-loop {trim}");
        let (once, _) = baked(&studio, &format!("{call} --travel in-place"));
        assert!((once.seconds() * 30.0 - f64::from(frames)).abs() < 1.1, "{trim}: {}", once.seconds());
        assert!(gap(&once, &JOINTS) < 1e-3, "{trim}: {}", gap(&once, &JOINTS));
        assert_eq!(extras(&once.player, "take")["loop"], true);

        let (thrice, entry) = baked(&studio, &format!("{call} --repeat 3 --strict"));
        assert!((thrice.seconds() - 3.0 * once.seconds()).abs() < 1e-4 && entry["slide_cm_per_s"].as_f64() < Some(0.2));
        assert!(
            sharpest_change(&thrice, &JOINTS) < 1.3 * usual,
            "{trim}: {} {usual}",
            sharpest_change(&thrice, &JOINTS)
        );
    }
}

#[test]
fn a_repeat_of_what_is_no_loop_takes_time_to_get_back() {
    let studio = Studio::new();
    for (clip, options) in [("sit_down", ""), ("walk", "--repeat 3")] {
        studio.take(clip, options);
        studio.file("source.glb", studio.read("take.glb"));
        let call = format!("source.glb {LANKY} --trim 0..80");
        let [once, twice] =
            [1, 2].map(|times| sharpest_change(&baked(&studio, &format!("{call} --repeat {times}")).0, &JOINTS));
        assert!(twice < 1.3 * once + 0.005, "{clip}: {once} {twice}");
    }
}
