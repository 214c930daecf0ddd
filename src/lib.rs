//! Solves IK animation clips on any rig and bakes them to glTF.
//!
//! Open a [`Source`] of clips and a [`Character`], make the character a [`Target`], play a clip on it and export:
//!
//! ```
//! use ikbake::{Character, Files, Format, ImportOptions, Source, Target, TargetOptions};
//!
//! # let [moves, model] = ["moves.motn", "characters/lanky.glb"].map(|it| std::fs::read(format!("samples/{it}")).unwrap());
//! let source = Source::from_bytes(moves, "moves.motn", &ImportOptions::default())?;
//! let hero = Target::new(Character::from_bytes(model, "hero.glb", Files::default())?, TargetOptions::default())?;
//! let walk = hero.play(&source.find("walk")?)?;
//! let glb = hero.export([&walk], Format::Glb)?.to_bytes();
//! # assert!(glb.starts_with(b"glTF"));
//! # Ok::<(), ikbake::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | See what a file holds | [`Inspection`], [`Source::entries`] |
//! | Take motion from a motion model or video capture | [`MotionArrays`] |
//! | Supply textures and buffers | [`MemoryFiles`], [`Access`], or your own [`SideFiles`] |
//! | Mirror, trim or join clips | [`SourceClip`] |
//! | Correct a character, or add springs, props and pins | [`TargetOptions`] |
//! | Read poses, contacts and quality, or take a snapshot | [`SolvedClip`] |
//! | Bake many clips, with progress and a way to cancel | [`play_all`], [`Exporter`] |
//! | Learn what plays on what | [`Target::suits`], [`BodyKind`] |
//! | Learn what replacing a file would lose | [`ExportedFile::replacing`] |
//! | Draw solved clips, or a baked file | `draw`, `Picture` |
//! | Run a whole job on files and folders, as the program does | `batch` |
//!
//! The solver can be used alone too: [`import`] gives a [`Rig`](rig::Rig) and a [`Clip`](clip::Clip), [`solve`] makes
//! poses of them, and [`export`] writes keys.

// Some of the code serves only one feature.
#![cfg_attr(not(feature = "full"), allow(unused))]

// The command line and the tests name the library as any other program does.
#[cfg(any(feature = "cli", test))]
extern crate self as ikbake;

/// Each subcommand of the program is one call here, and a [`Job`](batch::Job) says what to solve:
///
/// ```
/// use ikbake::batch::{BakeOptions, InspectOptions, Job, SnapshotOptions};
/// use ikbake::batch::{bake, canonical_rig, inspect, preview, snapshot};
/// use ikbake::review::preview::PreviewOptions;
///
/// # let scratch = tempfile::tempdir().unwrap();
/// # let out = scratch.path();
/// let bank = inspect("samples/moves.motn", &InspectOptions::default())?;
/// assert_eq!(bank.clips[0].name, "walk");
///
/// let job = Job::new(["samples/moves.motn"]).clip("walk").onto("samples/characters");
/// let progress = &|done, total| println!("{done} of {total}");
///
/// let baked = bake(&job, &BakeOptions::to(out), progress)?;
/// assert!(baked.notes.errors.is_empty() && baked.outputs.len() == 3);
///
/// preview(&job, PreviewOptions::default(), &out.join("walk.png"), progress)?;
///
/// snapshot(&job, &SnapshotOptions::write(out.join("poses")), progress)?;
/// assert!(snapshot(&job, &SnapshotOptions::check(out.join("poses")), progress)?.is_clean());
///
/// let (text, faults) = canonical_rig("samples/rigs/crane.rig")?;
/// # Ok::<(), ikbake::Error>(())
/// ```
///
/// An `Err` means that nothing could be done. When one input or clip fails, the rest go on, and the
/// failure is in the report's [`notes`](batch::Notes).
///
#[cfg(feature = "files")]
pub mod batch;
mod body;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod clip;
mod document;
pub mod edit;
mod error;
pub mod export;
mod files;
pub mod follow;
pub mod import;
mod mannequin;
pub mod math;
mod motion;
mod names;
mod parallel;
mod pipeline;
pub mod profile;
pub mod retarget;
pub mod review;
pub mod rig;
mod script;
mod secondary;
pub mod solve;
mod toml_file;
pub mod wheel;

pub use error::{Error, ErrorKind, Result, Warning, printable};
pub use export::{Array, MotionArrays, RotationForm};
pub use files::{Access, Files, MemoryFiles, SideFiles, Stream};
pub use import::{Character, ImportOptions, Source};
pub use pipeline::{
    BakedClip, BodyKind, BodySummary, Cancel, ClipOptions, ClipPart, ClipSummary, CreatureSummary, EncodedClip,
    ExportOptions, ExportedFile, Exporter, Format, Hold, Inspection, JointSummary, Orientation, Partner, PinRule,
    Playback, Played, Playlist, Progress, Prop, Replaced, RigSummary, RigTextSummary, Scene, SolvedClip, SourceClip,
    Target, TargetOptions, is_own_file, play_all,
};
#[cfg(feature = "preview")]
pub use pipeline::{ChangedPose, Picture, PreviewFile, PreviewKeys, draw};
pub use profile::Profile;
pub use script::{Posing, Refusal};

#[cfg(test)]
#[path = "../tests/stages/mod.rs"]
mod stages;
