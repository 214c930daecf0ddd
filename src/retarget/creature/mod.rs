//! Retargeting between bodies that are not humanoids: a spine, a neck, a tail and any number of legs.

mod motion;
mod pair;
mod paws;
mod retargeter;
mod trunk;

pub use motion::CreatureMotion;
pub use retargeter::CreatureRetargeter;
