#![no_main]

use ikbake::import::{Access, Character};
use ikbake_formats::fbx::Fbx;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(tree) = Fbx::read(file) {
        assert!(Fbx::read(&tree.to_bytes().unwrap()).is_ok());
    }
    // The folder does not exist, so no texture is read.
    if let Ok(character) = Character::from_bytes(file.to_vec(), "nowhere/input.fbx", Access::OwnFolder) {
        assert!(character.skin().iter().flatten().all(|vertex| vertex.position.sum().is_finite()));
    }
});
