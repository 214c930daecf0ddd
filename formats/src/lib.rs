//! File layouts read and written by ikbake.
//!
//! Each module turns bytes into plain records and back. Values keep the units and axes of their
//! file, and nothing here poses a rig. Readers check every count against the bytes left, so bad
//! input gives an [`Error`] with its place, never a panic or a large allocation.

pub mod bvh;
mod error;
pub mod fbx;
pub mod glb;
mod kind;
pub mod mmd;
pub mod motn;
pub mod pose;
mod record;
pub mod rig;
mod text;
mod words;
pub mod zip;

pub use error::{Error, Place, Result};
pub use kind::{Foreign, Kind};
