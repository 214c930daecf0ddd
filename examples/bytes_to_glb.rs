//! Takes the bytes of a file of clips and of a character to those of a GLB, with no file system in between.
//!
//!     cargo run --example bytes_to_glb samples/moves.motn samples/characters/lanky.glb walk.glb

use ikbake::{Character, Files, Format, ImportOptions, Source, Target, TargetOptions};

/// The character, with the first of the clips on it.
pub fn bake(clips: &[u8], character: &[u8]) -> ikbake::Result<Vec<u8>> {
    let source = Source::from_bytes(clips.to_vec(), "clips", &ImportOptions::default())?;
    let character = Character::from_bytes(character.to_vec(), "hero", Files::default())?;
    let hero = Target::new(character, TargetOptions::default())?;
    let solved = hero.play(&source.pick(0)?)?;
    Ok(hero.export([&solved], Format::Glb)?.to_bytes())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, clips, character, output] = &Vec::from_iter(std::env::args_os())[..] else {
        return Err("give a file of clips, a character and an output".into());
    };
    Ok(std::fs::write(output, bake(&std::fs::read(clips)?, &std::fs::read(character)?)?)?)
}
