//! What the tests share.

pub mod bvh_style;
pub mod chains;
mod flesh;
mod glb;
pub mod picture;
mod player;
mod studio;

use std::path::PathBuf;

pub use glb::Glb;
pub use player::Player;
pub use studio::{Studio, Take};

/// A file of the test data that is not ours to ship, such as `corpus/motn/motion.bin`.
pub fn test_data(path: &str) -> PathBuf {
    let folder = std::env::var_os("IKBAKE_TEST_DATA").expect("IKBAKE_TEST_DATA names the folder that holds `corpus`");
    PathBuf::from(folder).join(path)
}

pub fn read_json(path: impl AsRef<std::path::Path>) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// One of our own files in `samples/`.
pub fn sample(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("samples").join(path)
}
