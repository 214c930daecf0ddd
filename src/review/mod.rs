//! Judging results: quality figures, snapshots and pictures.

#[cfg(feature = "preview")]
pub mod preview;
mod quality;
pub mod snapshot;

pub use quality::{Fault, FaultKind, MissedPin, Quality};
