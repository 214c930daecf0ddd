//! Poses out: as glTF, VRM Animation, FBX, BVH or a Shenmue bank.
//!
//! A [`Puppet`] turns poses into an [`Animation`], and a [`Stage`] takes those and makes a [`GltfFile`].
//! FBX and BVH are converted from that. An [`Exporter`](crate::Exporter) does all this for any format.

mod animation;
mod arrays;
mod baked;
mod bvh;
mod camera;
mod earlier;
mod euler;
mod face;
mod fbx;
mod file;
mod join;
mod keep;
mod keys;
mod layout;
mod motn;
mod origin;
mod own;
mod puppet;
mod reduce;
mod stage;
mod track;
mod vmd;
mod vrma;

pub use animation::{Animation, NodeKeys};
pub use arrays::{Array, MotionArrays, RotationForm};
pub(crate) use earlier::baked_by_ikbake;
pub(crate) use fbx::OwnTakes;
pub use file::{Container, GltfFile};
pub use keys::Tolerance;
pub use layout::Compression;
pub use motn::{Family, signed_copy};
pub(crate) use motn::{FittedClip, SignedBank, bank_origins, motion_bank};
pub use origin::Origin;
pub(crate) use origin::{Listed, dropped_clips};
pub(crate) use own::own_clips;
pub(crate) use puppet::Binding;
pub use puppet::Puppet;
pub use stage::Stage;
pub(crate) use vmd::MmdMotion;
pub(crate) use vrma::vrm_animation;

pub use crate::mannequin::Look;
