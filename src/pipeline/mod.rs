//! The way through all the stages, on data in memory. The crate's root exports it.

mod bank;
mod camera;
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
mod rigged;
mod scene;
mod scene_items;
mod scene_solve;
mod secondary;
mod select;
mod snapshot;
mod solved;
mod target;

pub(crate) use clip::check_length;
pub use clip::{ClipOptions, ClipPart, SourceClip};
pub use export::{BakedClip, EncodedClip, ExportOptions, ExportedFile, Exporter, Format};
pub use inspect::{BodySummary, ClipSummary, CreatureSummary, Inspection, JointSummary, RigSummary, RigTextSummary};
pub use play::{Played, Playlist, play_all};
pub use playback::{Playback, Stance};
#[cfg(feature = "preview")]
pub use preview::draw;
#[cfg(feature = "preview")]
pub(crate) use preview::{PreviewFile, draw_files, keep_worst};
pub use progress::{Cancel, Progress};
pub use scene::Scene;
pub use scene_items::{Hold, Partner, PinRule, Prop};
pub(crate) use select::{Selection, is_id};
pub use solved::SolvedClip;
pub use target::{Target, TargetOptions};
