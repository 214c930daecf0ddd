//! Every sample, cut at every length. The text samples are small enough to go through whole jobs as well.

use std::path::Path;

use ikbake::import::{Access, Character, Source};
use ikbake::math::Placed;
use ikbake::solve::solve;
use rayon::prelude::*;

use crate::support::{Studio, sample};

/// Reads a file as a character and as clips. Returns whether it is either.
fn opens_soundly(file: &Path) -> bool {
    let skin = Character::open(file, Access::default()).and_then(|character| character.skin());
    assert!(skin.iter().flatten().all(|vertex| vertex.position.sum().is_finite()));
    let Ok(source) = Source::open(file) else { return skin.is_ok() };
    for (clip, rig) in (0..source.entries().len()).filter_map(|entry| source.clip(entry).ok()) {
        let poses = solve(rig, &clip).unwrap();
        let last = clip.timing.frames() - 1;
        assert!((0..rig.joints().len()).all(|joint| poses.world(joint, last).position().sum().is_finite()));
    }
    true
}

#[test]
#[ignore = "takes ten seconds"]
fn every_sample_is_refused_or_sound_at_every_length() {
    let found = walkdir::WalkDir::new(sample("")).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let is_input = |file: &&Path| file.extension().is_some_and(|extension| extension != "md" && extension != "toml");
    Vec::from_iter(found).par_iter().map(|entry| entry.path()).filter(is_input).for_each(|file| {
        let (studio, whole) = (Studio::new(), std::fs::read(file).unwrap());
        let copy = studio.file(&file.file_name().unwrap().to_string_lossy(), &whole);
        assert!(opens_soundly(&copy), "{}", file.display());
        let shrinking = std::fs::File::options().write(true).open(&copy).unwrap();
        for length in (0..whole.len() as u64).rev() {
            shrinking.set_len(length).unwrap();
            opens_soundly(&copy);
        }
    });
}
