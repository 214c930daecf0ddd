//! `ikbake preview`.

use std::path::PathBuf;

use ikbake::Result;
use ikbake::batch::{JobFile, preview};
use ikbake::review::preview::PreviewOptions;

use super::Status;
use super::job::JobArguments;
use super::print::{self, count};

/// Draw baked files, or anything that `bake` takes, as a PNG contact sheet or an animated GIF
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: JobArguments,

    /// A .png or .gif file
    #[arg(short, long, value_name = "PICTURE", help_heading = "Picture")]
    output: Option<PathBuf>,

    #[command(flatten, next_help_heading = "Picture")]
    options: PreviewOptions,
}

pub fn run(Arguments { job, output, options }: Arguments) -> Result<Status> {
    let JobFile { job, picture, .. } = job.resolve()?;
    let output = super::job::output(output, picture, "the picture", "preview")?;
    let report = print::with_progress(|progress| preview(&job, options, &output, progress))?;
    print::notes(&report.notes);
    if !report.characters.is_empty() {
        let (clips, characters) = (count(report.clips.len(), "clip"), count(report.characters.len(), "character"));
        print::message(&format!("Drew {clips} on {characters} in {}.", output.display()));
    }
    Ok(Status::of(&report.notes.errors))
}
