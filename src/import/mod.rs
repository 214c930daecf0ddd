//! Files in, rigs and clips out, in glTF's space. Nothing after this asks where a clip came from.

mod bvh;
mod character;
mod constraints;
pub(crate) mod file;
mod gltf;
mod mmd;
mod motn;
mod rig_text;
mod script;
mod source;
mod springs;

pub use character::{Character, NodeLink};
pub use mmd::{IkMode, MmdModel};
pub use motn::family_rig as shenmue_rig;
pub(crate) use motn::{FROM_CLIP_SPACE, play_sequence};
pub use rig_text::{TextRig, check_rig_text};
pub use source::{ClipKind, Entry, ImportOptions, Source};

pub use crate::document::{Access, Terms};
