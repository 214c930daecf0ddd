//! `ikbake preview`.

use std::path::PathBuf;

use ikbake::Result;
use ikbake::batch::{JobFile, preview};
use ikbake::review::preview::{PreviewOptions, View};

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

    /// Where the camera stands
    #[arg(long, value_enum, default_value_t, help_heading = "Picture")]
    view: View,

    /// Frames of each clip on a sheet
    #[arg(long, value_name = "N", default_value_t = PreviewOptions::default().frames, help_heading = "Picture")]
    frames: usize,

    /// Show these frames on a sheet, such as 0,12,40, numbered as in the report
    #[arg(long, value_name = "FRAMES", value_delimiter = ',', conflicts_with = "frames", help_heading = "Picture")]
    at: Vec<usize>,

    /// Show only the clips that have faults, and the worst frame of each fault
    #[arg(long, help_heading = "Picture")]
    worst: bool,

    /// Fill each cell with one joint, by its VRM bone or its name, such as leftHand
    #[arg(long, value_name = "JOINT", help_heading = "Picture")]
    close_up: Option<String>,

    /// Draw each clip on its own rig too, left of the characters
    #[arg(long, help_heading = "Picture")]
    source: bool,

    /// Pixels for each character in each frame
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value_t = Size(PreviewOptions::default().cell), help_heading = "Picture")]
    size: Size,

    /// Draw the joints over the mesh
    #[arg(long, help_heading = "Picture")]
    skeleton: bool,

    /// Draw the IK goals
    #[arg(long, help_heading = "Picture")]
    goals: bool,

    /// Mark the feet while they are planted
    #[arg(long, help_heading = "Picture")]
    contacts: bool,
}

#[derive(Clone, Copy)]
struct Size([usize; 2]);

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}x{}", self.0[0], self.0[1])
    }
}

impl std::str::FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let sides =
            text.split_once(['x', 'X']).and_then(|(width, height)| Some([width.parse().ok()?, height.parse().ok()?]));
        sides.map(Self).ok_or("give a width and a height, such as 240x320")
    }
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments {
        job,
        output,
        view,
        frames,
        at,
        worst,
        close_up,
        source,
        size: Size(cell),
        skeleton,
        goals,
        contacts,
    } = arguments;
    let options = PreviewOptions {
        view,
        cell,
        frames,
        at,
        worst,
        close_up,
        source,
        skeleton,
        goals,
        contacts,
        ..PreviewOptions::default()
    };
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
