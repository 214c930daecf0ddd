//! Judging results: quality figures, snapshots and pictures.

pub mod preview;
mod quality;
pub mod snapshot;

pub use quality::{Fault, FaultKind, MissedPin, Quality};
