//! Builds a tail of four bones in code, and has CCD reach for a point with it, within limits.
//!
//!     cargo run --example solve_chain

use ikbake::clip::{Clip, Goal, PointTrack, Timing};
use ikbake::math::Vec3;
use ikbake::rig::{Chain, Joint, Limit, Range, Rig, Step};
use ikbake::solve::solve;

fn main() -> ikbake::Result<()> {
    let limit = Limit::PerAxis([Range::new(-0.8, 0.8); 3]);
    let mut joints = vec![Joint::new("base", None, Vec3::zeros().into())];
    for (parent, name) in ["first", "second", "third", "tip"].into_iter().enumerate() {
        joints.push(Joint { limit, ..Joint::new(name, Some(parent), Vec3::new(0.0, 0.25, 0.0).into()) });
    }
    let rig = Rig::new("tail", joints, vec![Chain::new("tail", vec![0, 1, 2, 3], 4)], &[Step::Reach(0)])?;

    let mut clip = Clip::new("reach", Timing::new(30.0, 1)?);
    clip.goals.push(Goal::new(0, PointTrack::Constant(Vec3::new(0.5, 0.6, 0.3))));
    let poses = solve(&rig, &clip)?;

    for (index, joint) in rig.joints().iter().enumerate() {
        println!("{:6} {:.3?}", joint.name, poses.position(index, 0).as_slice());
    }
    println!("The goal is missed by {:.3} mm.", poses.reached(0, 0).residual * 1000.0);
    Ok(())
}
