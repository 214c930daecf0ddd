//! `ikbake snapshot`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use ikbake::Result;
use ikbake::batch::{ClipChange, JobFile, SnapshotOptions, snapshot};
use ikbake::review::snapshot::{Cause, Change, Margin};

use super::Status;
use super::job::JobArguments;
use super::print::{self, count};

const MOST_ROWS: usize = 100;

/// Write solved poses as text, or check that they have not changed
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: JobArguments,

    /// The folder of snapshots
    #[arg(short, long, value_name = "FOLDER", help_heading = "Snapshots")]
    output: Option<PathBuf>,

    /// Compare with the snapshots, without writing to them. Exits 1 if anything changed
    #[arg(long, help_heading = "Snapshots")]
    check: bool,

    /// How far a joint may move in a check
    #[arg(long, value_name = "MM", default_value_t = Margin::default().millimetres, help_heading = "Snapshots")]
    tolerance_mm: f32,

    /// How far a joint may turn in a check
    #[arg(long, value_name = "DEGREES", default_value_t = Margin::default().degrees, help_heading = "Snapshots")]
    tolerance_degrees: f32,

    /// Draw the worst frame that a check finds, old over new
    #[arg(long, value_name = "PNG", requires = "check", help_heading = "Snapshots")]
    picture: Option<PathBuf>,

    /// Also delete this job's snapshots whose clips or characters are gone
    #[arg(long, conflicts_with = "check", help_heading = "Snapshots")]
    prune: bool,

    /// Print the changes and all problems as JSON
    #[arg(long, help_heading = "Snapshots")]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let JobFile { job, snapshots, .. } = arguments.job.resolve()?;
    let mut options =
        SnapshotOptions::write(super::job::output(arguments.output, snapshots, "the folder of snapshots", "snapshot")?);
    options.margin = Margin { millimetres: arguments.tolerance_mm, degrees: arguments.tolerance_degrees };
    (options.check, options.picture, options.prune) = (arguments.check, arguments.picture, arguments.prune);
    let report = print::with_progress(|progress| snapshot(&job, &options, progress))?;
    if arguments.json {
        print::json(&report)?;
    } else if !report.changes.is_empty() {
        list(&report.changes)?;
    }
    print::notes(&report.notes);
    explain(&report.changes);
    let (folder, changed) =
        (options.folder.display(), report.changes.iter().map(|change| (&change.character, &change.clip)));
    let prune = if report.changes.iter().any(|it| it.change == Change::ClipGone) { ", and with --prune" } else { "" };
    print::message(&match (options.check, changed.collect::<HashSet<_>>().len()) {
        (false, _) if report.deleted == 0 => format!("Wrote {} to {folder}.", count(report.clips, "snapshot")),
        (false, _) => format!(
            "Wrote {} to {folder}, and deleted {} whose clips are gone.",
            count(report.clips, "snapshot"),
            report.deleted
        ),
        (true, 0) if !report.is_clean() => "The check failed; see the errors above.".into(),
        (true, 0) => format!("Checked {}: no pose changed.", count(report.clips, "clip")),
        (true, changed) if !report.notes.errors.is_empty() => {
            format!("{} changed; see the errors above.", count(changed, "clip"))
        }
        (true, changed) => {
            format!("{} changed. If that is meant, run again without --check{prune}.", count(changed, "clip"))
        }
    });
    options
        .picture
        .iter()
        .filter(|_| report.pictured)
        .for_each(|path| print::message(&format!("Drew the worst frame in {}.", path.display())));
    Ok(Status::of(&report.notes.errors).max(if report.changes.is_empty() { Status::Done } else { Status::Failed }))
}

/// Says what beside the clips has changed, and for which characters.
fn explain(changes: &[ClipChange]) {
    let mut characters = BTreeMap::<Cause, BTreeSet<&str>>::new();
    for change in changes {
        for &cause in &change.causes {
            characters.entry(cause).or_default().insert(&change.character);
        }
    }
    for (cause, names) in characters {
        let names = Vec::from_iter(names).join(", ");
        print::message(&match cause {
            Cause::RestPose => format!("The rest pose has changed: {names}."),
            Cause::Skin => format!("The skin has changed: {names}."),
            _ => format!("Another release of ikbake took these snapshots, so the upgrade may be the cause: {names}."),
        });
    }
}

/// If there are too many changes to read, only the worst of each clip is shown.
fn list(changes: &[ClipChange]) -> Result<()> {
    let mut seen = HashSet::new();
    let shown = changes.iter().filter(|it| changes.len() <= MOST_ROWS || seen.insert((&it.character, &it.clip)));
    let rows: Vec<_> = shown.take(MOST_ROWS).map(row).collect();
    let hidden = changes.len() - rows.len();
    print::data(&print::table(["Character", "Clip", "Joint", ">Frame", "Change"], rows))?;
    if hidden > 0 {
        print::message(&format!("There are {}, which --json lists.", count(hidden, "smaller change")));
    }
    Ok(())
}

fn row(ClipChange { character, clip, change, .. }: &ClipChange) -> [String; 5] {
    let (joint, frame, what) = match change {
        Change::Moved { joint, frame: Some(frame), millimetres, degrees, frames_changed } => (
            joint.as_str(),
            frame.to_string(),
            format!("{millimetres:.1} mm, {degrees:.2}° ({} changed)", count(*frames_changed, "frame")),
        ),
        Change::Moved { joint, millimetres, degrees, .. } => {
            (joint.as_str(), "rest".into(), format!("{millimetres:.1} mm, {degrees:.2}°"))
        }
        Change::Morphed { joint, frame, weight } => {
            (joint.as_str(), frame.to_string(), format!("weight by {weight:.3}"))
        }
        Change::Skin { joint, millimetres: Some(millimetres) } => {
            (joint.as_str(), "rest".into(), format!("skin by {millimetres:.1} mm"))
        }
        Change::Skin { joint, .. } => (joint.as_str(), "rest".into(), "skin gained, lost or swapped".into()),
        Change::TrackAdded { joint } => (joint.as_str(), String::new(), "track added".into()),
        Change::TrackGone { joint } => (joint.as_str(), String::new(), "track gone".into()),
        Change::Timing { frames: [was, now], rate: [old_rate, rate] } => {
            ("", String::new(), format!("{now} frames at {rate}, was {was} at {old_rate}"))
        }
        Change::ClipAdded => ("", String::new(), "clip added".into()),
        Change::ClipGone => ("", String::new(), "clip gone".into()),
    };
    [character.clone(), clip.clone(), joint.into(), frame, what]
}
