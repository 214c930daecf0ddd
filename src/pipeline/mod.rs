//! The way through all the stages, on data in memory. The crate's root exports it.

mod bank;
mod body_kind;
mod camera;
#[cfg(feature = "preview")]
mod changed_pose;
mod clip;
mod decoded;
mod export;
mod gaze;
mod inspect;
mod long;
mod merge;
mod mmd;
mod pins;
mod play;
mod playback;
mod player;
#[cfg(feature = "preview")]
mod preview;
mod progress;
mod replacing;
mod rigged;
mod scene;
mod scene_items;
mod scene_solve;
mod secondary;
mod snapshot;
mod solved;
mod target;

pub use body_kind::BodyKind;
#[cfg(feature = "preview")]
pub use changed_pose::ChangedPose;
pub use clip::{ClipOptions, ClipPart, SourceClip};
pub use export::{BakedClip, EncodedClip, ExportOptions, ExportedFile, Exporter, Format};
pub use inspect::{BodySummary, ClipSummary, CreatureSummary, Inspection, JointSummary, RigSummary, RigTextSummary};
pub use play::{Played, Playlist, play_all};
pub use playback::{Orientation, Playback};
#[cfg(feature = "preview")]
pub use preview::{Picture, PreviewFile, PreviewKeys, draw};
pub use progress::{Cancel, Progress};
pub use replacing::{Replaced, is_own_file};
pub use scene::Scene;
pub use scene_items::{Hold, Partner, PinRule, Prop};
pub use solved::SolvedClip;
pub use target::{Target, TargetOptions};
