//! MikuMikuDance motions ([`vmd`]), poses ([`vpd`]) and models ([`pmx`], [`pmd`]).
//!
//! Space is left-handed with +Y up, and a model faces -Z. Quaternions are in x, y, z, w order.
//! Floats in the binary formats are passed on as stored, so they need not be finite.

mod check;
mod index;
mod name;
pub mod pmd;
pub mod pmx;
mod section;
pub mod vmd;
pub mod vpd;

pub use index::Index;
pub use name::{Name, NameTable, is_encodable};

/// Frames a second, in every motion.
pub const FRAME_RATE: f32 = 30.0;
