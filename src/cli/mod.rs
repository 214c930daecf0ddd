//! The command line. Each subcommand is one library call and some printing.
//!
//! Data goes to standard output and messages to standard error.

mod bake;
mod inputs;
mod inspect;
mod job;
mod manual;
mod preview;
mod print;
mod rig;
#[cfg(unix)]
mod signals;
mod snapshot;
mod wildcards;

use std::ffi::OsString;

use clap::{Parser, Subcommand};
use ikbake::{Error, ErrorKind};

/// Solves IK animation clips on any rig, and bakes them to glTF with planted feet.
#[derive(Parser)]
#[command(version, max_term_width = 110, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  ikbake inspect motion.bin
  ikbake bake motion.bin -o out/
  ikbake bake motion.bin --clip 'A_WALK*' --onto characters/ -o out/
  ikbake bake dance.vmd --model miku.pmx -o miku.glb
  ikbake preview out/hero.glb -o hero.gif
  ikbake snapshot motion.bin --onto hero.glb -o snapshots/ --check

Exit status: 0 when all is done, 1 when an input, a clip or a check failed, 2 for a wrong call.";

#[derive(Subcommand)]
enum Command {
    Bake(bake::Arguments),
    Inspect(inspect::Arguments),
    Preview(preview::Arguments),
    Rig(rig::Arguments),
    Snapshot(snapshot::Arguments),
    Completions(manual::Completions),
    /// Print the man page
    Man,
}

/// How a command ended, in rising order of blame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done,
    Failed,
    WrongCall,
}

impl Status {
    fn of(errors: &[Error]) -> Self {
        let blame = |error: &Error| if error.kind == ErrorKind::Usage { Self::WrongCall } else { Self::Failed };
        errors.iter().map(blame).max().unwrap_or(Self::Done)
    }
}

/// Runs the program, which the Python package does too, and returns its exit status. It takes over the signals.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    #[cfg(unix)]
    signals::watch();
    let result = match Arguments::parse_from(arguments).command {
        Command::Bake(arguments) => bake::run(arguments),
        Command::Inspect(arguments) => inspect::run(arguments),
        Command::Preview(arguments) => preview::run(arguments),
        Command::Rig(arguments) => rig::run(arguments),
        Command::Snapshot(arguments) => snapshot::run(arguments),
        Command::Completions(arguments) => manual::completions(arguments),
        Command::Man => manual::man(),
    };
    let status = result.unwrap_or_else(|error| {
        let errors = [error];
        print::problems("error", &errors);
        Status::of(&errors)
    });
    status as u8
}
