//! The options that say what to solve, which several subcommands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use ikbake::batch::{Job, JobFile};
use ikbake::clip::Span;
use ikbake::follow::ChainSpec;
use ikbake::import::{Access, IkMode};
use ikbake::retarget::{Hands, Travel};
use ikbake::wheel::WheelSpec;
use ikbake::{Error, Result};

use super::inputs::Inputs;
use super::wildcards;

/// An option under a heading is left out of `-h`, so that this fits one screen.
pub fn shorten_help(option: clap::Arg) -> clap::Arg {
    if option.get_help_heading().is_some() { option.hide_short_help(true) } else { option }
}

#[derive(clap::Args)]
#[command(mut_args = shorten_help)]
pub struct JobArguments {
    #[command(flatten)]
    inputs: Inputs,

    /// Take only the clips whose names match
    ///
    /// `*` and `?` are wildcards, and an id will do for a name. May be repeated.
    #[arg(long = "clip", value_name = "GLOB")]
    select: Vec<String>,

    /// The MMD model that VMD and VPD clips play on
    ///
    /// A PMX, a PMD or its zip. The default is a built-in standard rig.
    #[arg(long, value_name = "PMX")]
    model: Option<PathBuf>,

    /// Whether the model's IK chains are solved
    #[arg(long, value_enum, default_value_t, value_name = "MODE", help_heading = "MikuMikuDance")]
    ik: IkMode,

    /// Leave an MMD model's hair and skirt stiff, without simulating its rigid bodies
    #[arg(long, help_heading = "MikuMikuDance")]
    no_physics: bool,

    /// Frames a second [default: each clip's own]
    #[arg(long, value_name = "RATE", hide_short_help = true)]
    fps: Option<f32>,

    /// Number of threads; the result is the same for any [default: one for each core]
    #[arg(short, long, value_name = "N", hide_short_help = true)]
    jobs: Option<NonZeroUsize>,

    /// Replace files that ikbake did not write
    ///
    /// An input is never replaced.
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    access: AccessArgument,

    /// Corrections that `inspect --profile` wrote
    ///
    /// Each is for a character or a source. May be repeated.
    #[arg(long = "profile", value_name = "TOML")]
    profiles: Vec<PathBuf>,

    /// Take the rest pose of glTF and FBX clips from this file, which has the same joint names
    #[arg(long, value_name = "CHARACTER", help_heading = "Retargeting")]
    reference: Option<PathBuf>,

    /// Where travel over the ground goes
    #[arg(long, value_enum, default_value_t, value_name = "WHERE")]
    travel: Travel,

    /// Swap left and right
    #[arg(long, help_heading = "Retargeting")]
    mirror: bool,

    /// What fingers do: auto, relaxed, fist, grip, open, point or rest. LEFT,RIGHT gives each hand its own
    #[arg(long, default_value_t, value_name = "SHAPE", help_heading = "Retargeting")]
    hands: Hands,

    /// Only carry rotations and travel across, without planting feet or keeping hands in touch
    #[arg(long, help_heading = "Retargeting")]
    no_cleanup: bool,

    /// A glTF or FBX mesh to walk on, in the output's coordinates
    #[arg(long, value_name = "MESH", help_heading = "Retargeting")]
    ground: Option<PathBuf>,

    /// Keep part of each clip: frames such as 10..40, or shares such as 25%..75% or 60%
    #[arg(long, value_name = "SPAN", help_heading = "Edits")]
    trim: Option<Span>,

    /// Play each clip this many times as fast
    #[arg(long, value_name = "FACTOR", help_heading = "Edits")]
    speed: Option<f32>,

    /// Make each clip a seamless loop
    ///
    /// That is its best whole cycle, or the span that --trim keeps.
    #[arg(long)]
    make_loop: bool,

    /// Play each clip this many times, with its travel adding up
    #[arg(long, value_name = "N", help_heading = "Edits")]
    repeat: Option<usize>,

    /// Lay this clip's arms or upper body over each clip
    #[arg(long, value_name = "CLIP", help_heading = "Edits")]
    overlay: Option<String>,

    /// Lay a body, a face and a camera into one clip
    #[arg(long)]
    merge: bool,

    /// Join the clips into one, in the order of --clip
    #[arg(long, help_heading = "Edits")]
    join: bool,

    /// How long each cross-fade lasts [default: 0.25]
    #[arg(long, value_name = "SECONDS", help_heading = "Edits")]
    fade: Option<f32>,

    /// Add pose commands to every frame, such as 'ulArm s 10, urArm s 10'. May be repeated
    #[arg(long = "offset", value_name = "COMMANDS", help_heading = "After the solve")]
    offsets: Vec<String>,

    /// Let the joints whose names match, and all below them, swing behind the body. May be repeated
    #[arg(long, value_name = "GLOB", help_heading = "After the solve")]
    follow: Vec<String>,

    /// Bake a VRM's spring bones
    #[arg(long, help_heading = "After the solve")]
    springs: bool,

    /// Start physics and follow chains at rest even in a clip that loops
    #[arg(long, help_heading = "After the solve")]
    no_loop: bool,

    /// Turn the joints whose names match as wheels. May be repeated
    #[arg(long = "wheel", value_name = "GLOB", help_heading = "After the solve")]
    wheels: Vec<String>,

    /// Ignore the source's preferred rotations, to see what they do
    #[arg(long, help_heading = "Solver")]
    ignore_preferred: bool,

    /// Solve the source's limbs by CCD sweeps alone, without the closed-form seed
    #[arg(long, help_heading = "Solver")]
    no_seed: bool,

    /// The most CCD sweeps for each of the source's chains [default: the chain's own rule]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=100_000), help_heading = "Solver")]
    sweeps: Option<u32>,
}

#[derive(clap::Args)]
pub struct AccessArgument {
    /// Let a model bring in buffers and textures from outside its own folder
    #[arg(long, hide_short_help = true)]
    allow_outside_files: bool,
}

impl From<AccessArgument> for Access {
    fn from(argument: AccessArgument) -> Self {
        if argument.allow_outside_files { Self::Anywhere } else { Self::OwnFolder }
    }
}

impl JobArguments {
    /// The job file if one is named, or else an empty one, with these options added to its job.
    pub fn resolve(self) -> Result<JobFile> {
        let mut file = match &wildcards::all(&self.inputs.clips)[..] {
            [path] if JobFile::is_named(path) => JobFile::read(path)?,
            clips => JobFile { job: Job::new(clips), ..JobFile::default() },
        };
        let job = &mut file.job;
        job.force = self.force;
        job.threads = self.jobs;
        job.access = self.access.into();
        job.profiles.extend(self.profiles);
        given(&mut job.select, self.select);
        given(&mut job.onto, self.inputs.onto);
        given(&mut job.model, self.model);
        given(&mut job.ik, self.ik);
        given(&mut job.reference, self.reference);
        given(&mut job.frame_rate, self.fps);
        given(&mut job.travel, self.travel);
        given(&mut job.mirror, self.mirror);
        given(&mut job.hands, self.hands);
        given(&mut job.no_cleanup, self.no_cleanup);
        given(&mut job.ground, self.ground);
        given(&mut job.edit.trim, self.trim);
        given(&mut job.edit.speed, self.speed);
        given(&mut job.edit.make_loop, self.make_loop);
        given(&mut job.edit.repeat, self.repeat);
        given(&mut job.edit.overlay, self.overlay);
        given(&mut job.merge, self.merge);
        given(&mut job.no_physics, self.no_physics);
        given(&mut job.join, self.join);
        given(&mut job.fade, self.fade);
        given(&mut job.solve.ignore_preferred, self.ignore_preferred);
        given(&mut job.solve.no_seed, self.no_seed);
        given(&mut job.solve.sweeps, self.sweeps);
        job.offsets.extend(self.offsets);
        job.follow.extend(self.follow.into_iter().map(ChainSpec::new));
        job.wheels.extend(self.wheels.into_iter().map(WheelSpec::new));
        given(&mut job.springs, self.springs);
        given(&mut job.no_loop, self.no_loop);
        for paths in [&mut job.clips, &mut job.onto, &mut job.profiles] {
            *paths = wildcards::all(paths);
        }
        for path in [&mut job.model, &mut job.reference, &mut job.ground].into_iter().flatten() {
            *path = wildcards::one(path)?;
        }
        Ok(file)
    }
}

/// Lets an option replace what a job file says, unless it is at its default.
pub fn given<T: Default + PartialEq>(setting: &mut T, option: T) {
    if option != T::default() {
        *setting = option;
    }
}

/// The output that `-o` or else the job file's `table` names.
pub fn output(option: Option<PathBuf>, in_file: Option<PathBuf>, what: &str, table: &str) -> Result<PathBuf> {
    option
        .or(in_file)
        .ok_or_else(|| Error::usage(format!("name {what} with -o, or with `output` in a job file's [{table}] table")))
}
