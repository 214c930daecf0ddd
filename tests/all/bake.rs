//! `ikbake bake` from end to end, measured on the files that it writes.

mod calls;
mod contacts;
mod files;
mod fit;
mod keys;
mod library;
mod overwrite;
mod profiles;
mod silence;
mod structure;
mod workspace;

const LANKY: &str = "--onto samples/characters/lanky.glb";
const STOCKY: &str = "--onto samples/characters/stocky.glb";

/// The time of a frame of the sample bank.
fn at(frame: usize) -> f64 {
    frame as f64 / 30.0
}
