//! Whole jobs, one function for each subcommand. Only this module makes a thread pool or knows about output paths.

mod bake;
mod bank;
mod bodies;
mod cast;
mod destination;
mod edits;
mod ensemble;
mod files;
mod gltf;
mod inspect;
mod job;
mod job_file;
mod limits;
mod overwrite;
mod pinning;
mod play;
mod preview;
mod profiles;
mod reels;
mod report;
mod rig_text;
mod rigging;
mod run;
mod scene;
mod select;
mod set;
mod sink;
mod snapshot;
mod unused;
mod vrma;

pub use bake::{BakeOptions, BakeReport, BakedClip, BakedFile, bake};
pub use edits::{Part, Sequence};
pub use files::abandon_outputs;
pub use inspect::{
    BodySummary, ClipSummary, CreatureSummary, InspectOptions, Inspection, JointSummary, RigSummary, inspect,
};
pub use job::{Job, Progress};
pub use job_file::JobFile;
pub use preview::{PreviewReport, preview};
pub use report::{LeftOut, Notes, to_json};
pub use rig_text::{RigTextSummary, canonical_rig};
pub use scene::{Hold, Partner, PinRule, Prop};
pub use snapshot::{ClipChange, SnapshotOptions, SnapshotReport, snapshot, take_snapshots};
