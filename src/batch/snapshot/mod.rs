//! The `snapshot` job: writing solved poses as text, and checking them against it.

mod folder;
mod locations;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use self::folder::{Folder, Slot};
use super::files;
use super::group::Output;
use super::job::Job;
use super::overwrite::write_picture;
use super::report::Notes;
use super::run::{Plan, run, solve};
use crate::names::extensions::names_a_file;
use crate::review::snapshot::{Cause, Change, Header, Margin, Snapshot};
use crate::{ChangedPose, Error, Progress, Result, SolvedClip};

/// Where snapshots are kept, and what to do with them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SnapshotOptions {
    /// The folder that holds them.
    pub folder: PathBuf,
    /// Compares with them, and never writes to them.
    pub check: bool,
    /// How far a pose may differ in a check.
    pub margin: Margin,
    /// Where a check that finds a moved joint draws the worst frame, old over new, as a PNG.
    pub picture: Option<PathBuf>,
    /// When writing, also deletes the job's snapshots whose clips or characters are gone. Nothing else deletes any.
    pub prune: bool,
}

impl SnapshotOptions {
    /// Writes snapshots to a folder.
    pub fn write(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), check: false, margin: Margin::default(), picture: None, prune: false }
    }

    /// Checks against the snapshots in a folder.
    pub fn check(folder: impl Into<PathBuf>) -> Self {
        Self { check: true, ..Self::write(folder) }
    }
}

/// What writing or checking snapshots found.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SnapshotReport {
    /// How many clips were written or compared.
    pub clips: usize,
    /// What a check found, worst first.
    pub changes: Vec<ClipChange>,
    /// How many snapshots of clips that are gone were deleted.
    pub deleted: usize,
    /// Whether the picture of the worst frame was written.
    pub pictured: bool,
    /// Failures, warnings and what was left out.
    #[serde(flatten)]
    pub notes: Notes,
}

impl SnapshotReport {
    /// Whether nothing changed and nothing failed.
    pub fn is_clean(&self) -> bool {
        self.changes.is_empty() && self.notes.errors.is_empty()
    }
}

/// A change to one clip on one character.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClipChange {
    /// The character.
    pub character: String,
    /// The clip.
    pub clip: String,
    /// What changed.
    #[serde(flatten)]
    pub change: Change,
    /// What beside the clip differs from when its snapshot was taken.
    pub causes: Vec<Cause>,
}

/// Solves a job's clips and returns their snapshots, by character and then by clip. Any failure is an error.
pub fn take_snapshots(job: &Job) -> Result<Vec<Snapshot>> {
    let (snapshots, notes) = solve(job, &|_, _| {}, &|_, solved| solved.snapshot())?;
    notes.errors.into_iter().next().map_or(Ok(snapshots), Err)
}

/// Writes a snapshot of each of a job's clips on each of its characters, or checks against them.
///
/// An `Err` means that the call itself is wrong. Changes and other failures are in the report.
pub fn snapshot(job: &Job, options: &SnapshotOptions, progress: Progress) -> Result<SnapshotReport> {
    if !(options.margin.millimetres >= 0.0 && options.margin.degrees >= 0.0) {
        return Err(Error::usage("a tolerance cannot be negative"));
    }
    if names_a_file(&options.folder) {
        return Err(
            Error::usage("snapshots go into a folder; to give it this name, end it with /").in_file(&options.folder)
        );
    }
    let is_png = |path: &&PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    if let Some(path) = options.picture.as_ref().filter(|path| !is_png(path)) {
        return Err(Error::usage("the name of --picture must end in .png").in_file(path));
    }
    if options.check && !options.folder.is_dir() {
        return Err(Error::new("there is no such folder of snapshots; run without --check to write them")
            .in_file(&options.folder));
    }
    let folder = job.on_threads(|| Ok(Folder::open(&options.folder, job)))?;
    let (plan, mut outcomes) = (Plan { output: Some(&options.folder), ..Plan::default() }, Vec::new());
    let (notes, inputs) = run(job, &plan, progress, &mut |group| {
        let clips = group.clips.clone();
        let take = |output: &Output, place: usize, solved: SolvedClip| {
            let mut new = solved.snapshot()?;
            let slot = folder.place(new.header_mut(), &clips, output, place, options.check);
            let clip = new.header().clip.clone();
            let found =
                if options.check { check(&solved, &new, &slot, output, options) } else { write(new, &slot, job.force) };
            Ok(Outcome { slot, clip, found })
        };
        outcomes.extend(group.play(&take, |_, _, outcomes| Ok(outcomes))?);
        Ok(())
    })?;
    let mut report = SnapshotReport { clips: 0, changes: Vec::new(), deleted: 0, pictured: false, notes };
    if !options.check && options.margin != Margin::default() {
        report.notes.warnings.push(Error::new("a tolerance is only for --check, and was not used"));
    }
    let (mut used, mut worst) = (HashSet::new(), None::<Overlay>);
    for Outcome { slot, clip, found } in outcomes.into_iter().flatten() {
        match found {
            Ok(Findings { changes, edited, overlay }) => {
                report.clips += 1;
                report.changes.extend(changes);
                report.notes.errors.extend(edited);
                worst = overlay.into_iter().chain(worst).max_by(|a, b| a.severity.total_cmp(&b.severity));
            }
            Err(error) => report.notes.errors.push(error.in_clip(&clip)),
        }
        if slot.is_renamed && !options.check {
            let message = "its name is taken by the snapshot of another clip or character, so it has a suffix";
            report.notes.warnings.push(Error::new(message).in_clip(&clip).in_file(&slot.path));
        }
        used.insert(slot.path);
    }
    let gone = folder.gone(&used, &mut report.notes.warnings);
    deal_with_gone(&gone, options, &mut report);
    report.changes.sort_by(|a, b| b.change.severity(options.margin).total_cmp(&a.change.severity(options.margin)));
    if let Some((path, overlay)) = options.picture.as_ref().zip(worst) {
        let drawn = inputs
            .refuse(path)
            .and_then(|()| overlay.pose.draw(&overlay.title))
            .and_then(|png| write_picture(path, &png, job.force));
        report.pictured = drawn.is_ok();
        report.notes.errors.extend(drawn.err());
    }
    Ok(report)
}

/// A check lists snapshots whose clips are gone. Writing deletes them only if it is asked to and nothing failed.
fn deal_with_gone(gone: &[(&Path, &Header)], options: &SnapshotOptions, report: &mut SnapshotReport) {
    let is_whole = report.notes.errors.is_empty();
    for &(path, header) in gone {
        if options.check {
            let (character, clip) = (crate::names::name_of(path.parent().unwrap_or(path)), header.clip.clone());
            report.changes.push(ClipChange { character, clip, change: Change::ClipGone, causes: Vec::new() });
        } else if is_whole && options.prune {
            match std::fs::remove_file(path) {
                Ok(()) => report.deleted += 1,
                Err(cause) => report.notes.errors.push(Error::io("delete", path, cause)),
            }
            // This fails, as it should, while the character has other snapshots.
            let _ = path.parent().map(std::fs::remove_dir);
        } else if is_whole {
            let message = "its clip is gone, so a check will fail; pass --prune to delete it";
            report.notes.warnings.push(Error::new(message).in_file(path));
        }
    }
}

fn read_text(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| Error::io("read", path, cause))
}

fn read(path: &Path) -> Result<(Snapshot, Option<Error>)> {
    let text = read_text(path)?;
    let (snapshot, edited) = Snapshot::parse_edited(&text).map_err(|error| error.in_file(path))?;
    Ok((snapshot, edited.map(|error| error.in_file(path))))
}

/// The worst frame of a clip, before and now.
struct Overlay {
    severity: f32,
    title: String,
    pose: ChangedPose,
}

/// What came of one clip on one character.
struct Outcome {
    slot: Slot,
    clip: String,
    found: Result<Findings>,
}

#[derive(Default)]
struct Findings {
    changes: Vec<ClipChange>,
    /// The error for a snapshot that does not match its checksum.
    edited: Option<Error>,
    overlay: Option<Overlay>,
}

fn check(
    solved: &SolvedClip,
    new: &Snapshot,
    slot: &Slot,
    output: &Output,
    options: &SnapshotOptions,
) -> Result<Findings> {
    let (margin, clip) = (options.margin, &new.header().clip);
    let listed = |change, causes| ClipChange { character: output.name.clone(), clip: clip.clone(), change, causes };
    if !slot.is_filled {
        return Ok(Findings { changes: vec![listed(Change::ClipAdded, Vec::new())], ..Findings::default() });
    }
    let (old, edited) = read(&slot.path)?;
    let changes = new.changes_since(&old, margin);
    let causes = if changes.is_empty() { Vec::new() } else { new.causes_since(&old, margin) };
    let mut to_draw = changes.iter().filter(|_| options.picture.is_some());
    let overlay = to_draw.find_map(|change| {
        let (title, pose) = (format!("{clip} on {}", output.name), solved.changed_pose(change, &old, new)?);
        Some(Overlay { severity: change.severity(margin), title, pose })
    });
    let changes = changes.into_iter().map(|change| listed(change, causes.clone())).collect();
    Ok(Findings { changes, edited, overlay })
}

fn write(mut new: Snapshot, slot: &Slot, force: bool) -> Result<Findings> {
    if slot.is_filled {
        let text = read_text(&slot.path)?;
        match Snapshot::parse(&text) {
            Ok(old) => {
                new.keep_lines_of(&old);
                if new == old {
                    return Ok(Findings::default());
                }
            }
            Err(_) if force || Snapshot::is_remains(&text) => {}
            Err(_) => {
                let message = "it is not a snapshot that this ikbake can read; pass --force to replace it";
                return Err(Error::new(message).in_file(&slot.path));
            }
        }
    }
    files::replace(&slot.path, |out| write!(out, "{new}"))?;
    Ok(Findings::default())
}
