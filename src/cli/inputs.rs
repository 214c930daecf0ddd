//! The paths of clips and of characters.
//!
//! A shell turns `--onto cast/*.glb` into several words, so `--onto` takes them all. In
//! `--onto hero.glb walk.bvh`, though, no clip comes first, and those after the first word are the clips.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

pub struct Inputs {
    pub clips: Vec<PathBuf>,
    pub onto: Vec<PathBuf>,
}

impl clap::Args for Inputs {
    fn augment_args(command: Command) -> Command {
        let paths = |id| Arg::new(id).num_args(1..).action(ArgAction::Append).value_parser(value_parser!(PathBuf));
        let clips = paths("clips")
            .value_name("CLIPS")
            .required_unless_present("onto")
            .help("Files or folders of clips, or one .toml job file");
        let onto =
            paths("onto").long("onto").value_name("CHARACTER").help("Put the clips on these files or folders of them");
        command.arg(clips).arg(onto)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Inputs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut clips: Vec<PathBuf> = matches.get_many("clips").into_iter().flatten().cloned().collect();
        let clips_come_first = matches.index_of("clips").is_some_and(|first| Some(first) < matches.index_of("onto"));
        let (mut onto, mut further) = (Vec::new(), Vec::new());
        for mut words in matches.get_occurrences::<PathBuf>("onto").into_iter().flatten() {
            onto.extend(words.next().cloned());
            if clips_come_first { &mut onto } else { &mut further }.extend(words.cloned());
        }
        clips.splice(..0, further);
        if clips.is_empty() {
            return Err(clap::Error::raw(ErrorKind::MissingRequiredArgument, "name some clips before --onto"));
        }
        Ok(Self { clips, onto })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|inputs| *self = inputs)
    }
}
