//! Poses out: as glTF, VRM Animation, FBX, BVH or a Shenmue bank.
//!
//! A [`Puppet`] turns poses into an [`Animation`], and a [`Stage`] takes those and makes a [`GltfFile`].
//! FBX and BVH are converted from that. An [`Exporter`](crate::Exporter) does all this for any format.

mod animation;
mod arrays;
mod baked;
mod bvh;
mod camera;
mod carry;
mod earlier;
mod euler;
mod face;
mod fbx;
mod file;
mod follow;
mod join;
mod keys;
mod layout;
mod motn;
mod origin;
mod puppet;
mod reduce;
mod stage;
mod track;
mod vmd;
mod vrma;

pub use animation::{Animation, NodeKeys};
pub use arrays::{Array, MotionArrays, RotationForm};
pub(crate) use bvh::is_own_bvh;
pub(crate) use earlier::baked_by_ikbake;
pub(crate) use fbx::{OwnTakes, list_own_fbx};
pub use file::{Container, GltfFile};
pub use keys::Tolerance;
pub use layout::Compression;
pub use motn::{Family, FittedClip, motion_bank};
pub(crate) use motn::{SignedBank, bank_origins};
pub use origin::Origin;
pub(crate) use origin::{Listed, dropped_clips, list_own_file};
pub(crate) use puppet::Binding;
pub use puppet::Puppet;
pub use stage::Stage;
pub(crate) use vmd::{MmdMotion, is_own_mmd};
pub use vrma::vrm_animation;

pub use crate::mannequin::Look;
