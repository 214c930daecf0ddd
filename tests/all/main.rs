//! The integration tests, built as one program so that they link once.

mod bake;
mod chains;
mod conformance;
mod creatures;
#[cfg(feature = "fbx")]
mod fbx;
mod games;
mod hostile;
mod layers;
mod mannequin;
mod manual;
mod mapping;
mod mmd;
mod outside;
mod preview;
mod rig_text;
mod samples;
mod scenes;
mod scripts;
mod shell;
mod shenmue;
mod snapshots;
mod solver;
mod sources;
#[path = "../support/mod.rs"]
mod support;
mod wheels;
mod windows;
