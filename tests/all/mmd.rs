//! MikuMikuDance motions and models, measured on the glTF that is written.

pub mod archives;
mod arms;
mod camera;
mod corpus;
pub mod doll;
mod evaluation;
mod faces;
mod model;
mod physics;
mod writing;
