//! Files in, rigs and clips out, in glTF's space. Nothing after this asks where a clip came from.

mod bodies;
mod bvh;
mod calibration;
mod character;
mod constraints;
mod contents;
#[cfg(feature = "fbx")]
pub(crate) mod fbx;
mod gltf;
mod mmd;
mod morphs;
mod motn;
mod rest_pose;
mod rig_text;
mod script;
mod source;
mod springs;
mod texture;
mod vmd;

pub(crate) use bodies::{Mapped, find_bare_body, node_numbers, not_humanoid};
pub(crate) use calibration::drop_calibration;
pub(crate) use character::StoredNode;
pub use character::{Character, NodeLink};
pub use contents::{ClipKind, Entry, ImportOptions};
pub(crate) use gltf::timing_of;
pub(crate) use mmd::to_mmd;
pub use mmd::{IkMode, MmdModel};
pub use motn::family_rig as shenmue_rig;
pub(crate) use motn::{FROM_CLIP_SPACE, event_type, play_sequence};
pub use rig_text::TextRig;
pub use source::{Abilities, Source};

pub use crate::Access;
pub use crate::document::Terms;

/// The name of the node that stands for the root of an FBX scene, where a skin needs one.
const SCENE_ROOT: &str = "RootNode";
