//! Wheels.

use std::f64::consts::{PI, TAU};

use ikbake::batch::{InspectOptions, Job, inspect};
use ikbake::math::Vec3;
use ikbake::wheel::{Wheel, WheelSpec};
use nalgebra::Vector3;

use crate::support::{Studio, sample};

#[test]
fn a_wheel_skids_only_by_its_slip() {
    let wheel = |slip| Wheel { joint: 0, axle: Vec3::x(), radius: 0.5, slip };
    assert_eq!((wheel(0.0).turns(PI), wheel(0.0).skid(1.0, PI)), (1.0, 0.0));
    assert!((wheel(0.1).skid(wheel(0.1).turns(PI), PI) - 0.1 * PI).abs() < 1e-7);
}

/// The point of each rim that touches the ground must be still along the way that the wheel rolls.
#[test]
fn the_carts_wheels_do_not_skid_ahead_in_turns_or_in_reverse() {
    let mut job = Job::new([sample("scripts/drive.pose")]).onto(sample("rigs/cart.rig"));
    job.profiles.push(sample("rigs/cart.toml"));
    let take = Studio::new().bake(&job);
    assert_eq!(take.warnings, [""; 0]);
    let times: Vec<_> = take.times(120.0).collect();
    for (hub, radius) in [("bone2", 0.3), ("bone3", 0.3), ("bone5", 0.2), ("bone6", 0.2)] {
        let (mut skid, mut rolled) = (0.0, 0.0);
        for step in times.windows(2) {
            let [before, middle, after] =
                [step[0], (step[0] + step[1]) / 2.0, step[1]].map(|time| take.turn(hub, time));
            let touching = middle.inverse() * (Vector3::y() * -radius);
            let (moved, ahead) =
                (take.at(hub, step[1]) - take.at(hub, step[0]), (middle * Vector3::x()).cross(&Vector3::y()));
            skid += (moved + after * touching - before * touching).dot(&ahead).abs();
            rolled += moved.dot(&ahead).abs();
        }
        println!("{hub}: skid {skid:.5} in {rolled:.3}");
        assert!(rolled > 2.5 && skid < 0.003 * rolled, "{hub} skids {skid} in {rolled}");
    }
}

#[test]
fn slip_and_radius_come_from_a_profile_and_a_pattern_needs_neither() {
    let studio = Studio::new();
    let mut job = studio.script("f").onto(sample("rigs/cart.rig"));
    let slipping = studio.bake(&studio.with_profile(job.clone(), "[[wheel]]\njoint = '2'\nradius = 0.5\nslip = 0.1"));
    assert!((slipping.turn("bone2", 0.5).scaled_axis().x / TAU - 1.1 * 0.3 / PI).abs() < 1e-5);
    job.wheels = vec![WheelSpec::new("BONE3")];
    assert!((studio.bake(&job).turn("bone3", 0.5).scaled_axis().x - 1.0).abs() < 1e-4);
    job.wheels = vec![WheelSpec::new("bone4")];
    assert_eq!(studio.try_bake(&job).err().unwrap(), "the wheel `bone4` has a limit of less than a whole turn");
}

#[test]
fn wheels_are_not_legs() {
    let legs = |path| inspect(path, &InspectOptions::default()).unwrap().rigs.remove(0).creature.map(|body| body.legs);
    assert_eq!(legs(sample("rigs/cart.rig")), None);

    let studio = Studio::new();
    let walker = studio.text("samples/rigs/cart.rig").replace("lim -1 1", "lim -0.2 0.2");
    assert_eq!(legs(studio.file("walker.rig", walker)), Some(4));
}
