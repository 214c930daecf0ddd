//! Solves IK animation clips on any rig and bakes them to glTF.
//!
//! Each subcommand of the program is one call in [`batch`], and a [`Job`](batch::Job) says what to solve:
//!
//! ```
//! use ikbake::batch::{BakeOptions, InspectOptions, Job, SnapshotOptions};
//! use ikbake::batch::{bake, canonical_rig, inspect, preview, snapshot};
//! use ikbake::review::preview::PreviewOptions;
//!
//! # let scratch = tempfile::tempdir().unwrap();
//! # let out = scratch.path();
//! let bank = inspect("samples/moves.motn", &InspectOptions::default())?;
//! assert_eq!(bank.clips[0].name, "walk");
//!
//! let job = Job::new(["samples/moves.motn"]).clip("walk").onto("samples/characters");
//! let progress = &|done, total| println!("{done} of {total}");
//!
//! let baked = bake(&job, &BakeOptions::to(out), progress)?;
//! assert!(baked.notes.errors.is_empty() && baked.outputs.len() == 3);
//!
//! preview(&job, PreviewOptions::default(), &out.join("walk.png"), progress)?;
//!
//! snapshot(&job, &SnapshotOptions::write(out.join("poses")), progress)?;
//! assert!(snapshot(&job, &SnapshotOptions::check(out.join("poses")), progress)?.is_clean());
//!
//! let (text, faults) = canonical_rig("samples/rigs/crane.rig")?;
//! # Ok::<(), ikbake::Error>(())
//! ```
//!
//! An `Err` means that nothing could be done. When one input or clip fails, the rest go on, and the
//! failure is in the report's [`notes`](batch::Notes).
//!
//! The stages can be used alone: [`import`] gives a [`Rig`](rig::Rig) and a [`Clip`](clip::Clip),
//! [`solve`] makes poses of them, [`retarget`] turns those into a clip for another rig, and [`export`]
//! writes keys.

pub mod batch;
pub mod body;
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
pub mod script;
pub mod solve;
mod toml_file;
pub mod wheel;

pub use error::{Error, ErrorKind, Result, Warning, printable};
pub use files::{Access, Files, MemoryFiles, SideFiles};
pub use import::{Character, ImportOptions, Source};
pub use pipeline::*;
pub use profile::Profile;
