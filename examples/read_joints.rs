//! Puts the sample walk on a character, and prints where its left foot is on each frame.
//!
//!     cargo run --example read_joints

use ikbake::rig::{Bone, Side};
use ikbake::{Access, Character, Error, Source, Target, TargetOptions};

fn main() -> ikbake::Result<()> {
    let source = Source::open("samples/moves.motn")?;
    let character = Character::open("samples/characters/lanky.glb", Access::OwnFolder)?;
    let walk = Target::new(character, TargetOptions::default())?.play(&source.find("walk")?)?;

    let foot = walk.rig().joint_for(Bone::Foot(Side::Left)).ok_or_else(|| Error::new("it has no left foot"))?;
    for frame in 0..walk.frames() {
        let world = walk.transform(foot, frame);
        let (position, degrees) = (world.translation, world.rotation.angle().to_degrees());
        let is_planted = walk.contacts().iter().any(|contact| contact.joint == foot && contact.frames.contains(&frame));
        println!("{frame:2}: at {:.3?}, turned {degrees:3.0}°, planted: {is_planted}", position.vector.as_slice());
    }
    Ok(())
}
