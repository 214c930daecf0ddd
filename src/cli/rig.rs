//! `ikbake rig`.

use std::io::IsTerminal;
use std::path::PathBuf;

use ikbake::batch::canonical_rig;
use ikbake::{Result, printable};

use super::Status;
use super::print;

/// Print a .rig file as canonical text, or check that it is that already
#[derive(clap::Args)]
pub struct Arguments {
    /// A .rig file
    file: PathBuf,

    /// Print nothing, and fail at the first place where the file is not canonical or not admissible
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let (text, faults) = canonical_rig(super::wildcards::one(&arguments.file)?)?;
    if !arguments.check {
        // What goes to a file must stay the same rig.
        let shown = std::io::stdout().is_terminal().then(|| text.lines().map(|line| printable(line) + "\n").collect());
        return print::data(&shown.unwrap_or(text)).map(|()| Status::Done);
    }
    print::problems("error", &faults);
    Ok(Status::of(&faults))
}
