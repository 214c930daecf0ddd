//! Whole jobs on files, one function for each subcommand. They find the inputs, share out the work and write the outputs.

mod bake;
mod bake_options;
mod bank;
mod clip_rule;
mod cuts;
mod destination;
mod edits;
mod files;
mod group;
mod inspect;
mod job;
mod job_file;
mod overwrite;
#[cfg(feature = "preview")]
mod preview;
mod profiles;
mod report;
mod run;
mod sequence;
#[cfg(feature = "preview")]
mod snapshot;
mod sort;
mod sources;
mod unused;
mod workspace;

pub use bake::{BakeReport, BakedFile, bake, bake_to_memory};
pub use bake_options::BakeOptions;
pub use clip_rule::ClipRule;
pub use files::abandon_outputs;
pub use inspect::{InspectOptions, canonical_rig, inspect};
pub use job::Job;
pub use job_file::{JobFile, toml_text};
#[cfg(feature = "preview")]
pub use preview::{PreviewReport, preview};
pub use report::{LeftOut, Notes, to_json};
pub use run::solve;
pub use sequence::{Sequence, SequencePart};
#[cfg(feature = "preview")]
pub use snapshot::{ClipChange, SnapshotOptions, SnapshotReport, snapshot, take_snapshots};
pub use sort::{Sorted, SortedCharacter, SortedProfile, SortedSource};
pub use workspace::Workspace;
