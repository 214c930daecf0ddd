//! `ikbake bake`.

use std::path::PathBuf;
use std::time::Instant;

use ikbake::Result;
use ikbake::batch::{BakeOptions, BakeReport, JobFile, bake};
use ikbake::export::{Compression, Tolerance};
use ikbake::review::{Fault, FaultKind, Quality};
use indicatif::DecimalBytes;

use super::Status;
use super::job::{JobArguments, given, shorten_help};
use super::print::{self, MOST_LISTED, count, or_dash};

const EXAMPLES: &str = "\
Examples:
  ikbake bake mixamo/ --onto characters/ --travel root -o game/
  ikbake bake dance.vmd camera.vmd --merge --model miku.pmx -o miku.glb";

/// Bake clips to animations, on their own rigs or onto characters
#[derive(clap::Args)]
#[command(mut_args = shorten_help, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    job: JobArguments,

    /// A folder [default: out], or a file: .glb, .fbx...
    ///
    /// A .glb, .gltf, .vrm or .fbx holds one character, and a .vrma, .bvh, .vmd or .vpd one clip. A .motn is a Shenmue bank.
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// How far dropping keys may move a joint, on a 0.85 m leg. More makes smaller files [default: 0.1, or 2 for a VMD and 6 for a bank]
    #[arg(long, value_name = "MM", help_heading = "Output")]
    tolerance: Option<f64>,

    /// How the keys of glTF files are stored
    #[arg(long, value_enum, default_value_t, value_name = "HOW", help_heading = "Output")]
    compress: Compression,

    /// Write .gltf files into the folder, not .glb
    #[arg(long, help_heading = "Output")]
    gltf: bool,

    /// Write .fbx files into the folder, for Unity and Unreal
    #[arg(long, help_heading = "Output")]
    fbx: bool,

    /// Write a .bvh file for each clip into the folder
    #[arg(long, help_heading = "Output")]
    bvh: bool,

    /// Write a .vrma file for each clip into the folder, for VRM players
    #[arg(long, help_heading = "Output")]
    vrma: bool,

    /// Write a .vmd file for each clip into the folder, for MikuMikuDance
    #[arg(long, help_heading = "Output")]
    vmd: bool,

    /// Put the clip in place of this one, by name or id, in the bank that is the first input or else the output
    #[arg(long, value_name = "CLIP", help_heading = "Output")]
    replace: Option<String>,

    /// The Shenmue rig family that a .motn bank is for, by name or number [default: AKI, which is Ryo's]
    #[arg(long, value_name = "NAME", help_heading = "Output")]
    family: Option<String>,

    /// Write one file for each clip, named CHARACTER@CLIP
    #[arg(long, help_heading = "Output")]
    split: bool,

    /// Keep the clips that an existing output has
    #[arg(long)]
    add: bool,

    /// Write only the skeleton and the new animations
    #[arg(long, help_heading = "Output")]
    no_mesh: bool,

    /// Exit 1 if a clip has a fault, such as feet that slide or a hand in the body. The files are still written
    #[arg(long, help_heading = "Output")]
    strict: bool,

    /// Print how well each clip fits each character
    #[arg(long)]
    report: bool,

    /// Print the outputs, their quality and all problems as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let JobFile { job, bake: mut options, .. } = arguments.job.resolve()?;
    options.output = arguments.output.unwrap_or(options.output);
    if let Some(tolerance) = arguments.tolerance.map(Tolerance::millimetres) {
        [options.tolerance, options.bank_tolerance, options.vmd_tolerance] = [tolerance; 3];
    }
    given(&mut options.compress, arguments.compress);
    given(&mut options.vrma, arguments.vrma);
    given(&mut options.fbx, arguments.fbx);
    given(&mut options.bvh, arguments.bvh);
    given(&mut options.vmd, arguments.vmd);
    given(&mut options.replace, arguments.replace);
    given(&mut options.family, arguments.family);
    given(&mut options.text, arguments.gltf);
    given(&mut options.split, arguments.split);
    given(&mut options.no_mesh, arguments.no_mesh);
    given(&mut options.add, arguments.add);
    given(&mut options.strict, arguments.strict);
    let start = Instant::now();
    let report = print::with_progress(|progress| bake(&job, &options, progress))?;
    let seconds = start.elapsed().as_secs_f32();
    if arguments.json {
        print::json(&report)?;
    } else if arguments.report {
        print::data(&quality_table(&report))?;
    }
    print::notes(&report.notes);
    summarise(&report, &options, seconds);
    Ok(Status::of(&report.notes.errors))
}

/// Each clip's character, name and quality.
fn rows(report: &BakeReport) -> impl Iterator<Item = (&str, &str, &Quality)> {
    report
        .outputs
        .iter()
        .flat_map(|file| file.clips.iter().map(|clip| (file.character.as_str(), clip.name.as_str(), &clip.quality)))
}

fn quality_table(report: &BakeReport) -> String {
    let headings = [
        "Character",
        "Clip",
        ">Frames",
        ">Residual cm",
        ">Out of reach",
        ">Slide cm/s",
        ">Sink cm",
        ">Floor cm",
        ">Penetration cm",
        ">Lost contact cm",
        ">Flip degrees",
        "Faults",
        "Limits hit",
    ];
    let figure = |value: Option<f32>| or_dash(value.map(|value| format!("{value:.2}")));
    let rows = rows(report).map(|(character, clip, quality)| {
        let faults: Vec<_> = quality.faults.iter().map(|fault| format!("{} @{}", fault.kind, fault.frame)).collect();
        let limits: Vec<_> = quality.limits_hit.iter().map(|(joint, frames)| format!("{joint} ×{frames}")).collect();
        [
            character.into(),
            clip.into(),
            quality.frames.to_string(),
            figure(Some(quality.residual_cm)),
            quality.frames_out_of_reach.to_string(),
            figure(quality.slide_cm_per_s),
            figure(quality.sink_cm),
            figure(quality.floor_cm),
            figure(quality.penetration_cm),
            figure(quality.lost_contact_cm),
            figure(quality.flip_degrees),
            faults.join(", "),
            limits.join(", "),
        ]
    });
    print::table(headings, rows)
}

fn name_dropped(report: &BakeReport) {
    let files: Vec<_> = report.outputs.iter().filter(|file| !file.dropped.is_empty()).collect();
    for file in files.iter().take(MOST_LISTED) {
        let mut names = file.dropped[..file.dropped.len().min(MOST_LISTED)].join(", ");
        if file.dropped.len() > MOST_LISTED {
            names += " and more, which --json lists";
        }
        let holds_one = file.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vrma"));
        let advice = if holds_one { "" } else { " Pass --add to keep earlier clips." };
        let clips = count(file.dropped.len(), "earlier clip");
        print::message(&format!("Dropped {clips} from {}: {names}.{advice}", file.path.display()));
    }
    if files.len() > MOST_LISTED {
        print::message(&format!(
            "Clips were dropped from {} more files, which --json lists.",
            files.len() - MOST_LISTED
        ));
    }
}

fn summarise(report: &BakeReport, options: &BakeOptions, seconds: f32) {
    let place = match &report.outputs[..] {
        [] => return,
        [file] => file.path.display().to_string(),
        files => format!("{} in {}", count(files.len(), "file"), options.output.display()),
    };
    let clips = count(rows(report).count(), "clip");
    let frames = count(rows(report).map(|(.., quality)| quality.frames).sum(), "frame");
    let size = DecimalBytes(report.outputs.iter().map(|file| file.bytes as u64).sum());
    print::message(&format!("Baked {clips} ({frames}) to {place}: {size} in {seconds:.2} s."));
    name_dropped(report);
    if report.outputs.iter().any(|file| file.partial) {
        print::message(
            "Some clips failed, so the rest went to NAME.partial files, and earlier outputs were left alone.",
        );
    }
    if report.outputs.iter().any(|file| file.avatar) {
        print::message(
            "Most VRM players ignore animations inside an avatar. For them, add --vrma or give -o a .vrma file.",
        );
    }
    for kind in FaultKind::ALL {
        name_worst(report, kind);
    }
    if rows(report).any(|(.., quality)| !quality.faults.is_empty()) {
        print::message("--report lists each fault, and `ikbake preview --worst` draws them from the same inputs.");
    }
}

fn name_worst(report: &BakeReport, kind: FaultKind) {
    let mut found = Vec::new();
    for (character, clip, quality) in rows(report) {
        found.extend(quality.faults.iter().filter(|fault| fault.kind == kind).map(|fault| (fault, character, clip)));
    }
    let worst = found.iter().max_by(|a, b| a.0.value.total_cmp(&b.0.value));
    let Some((Fault { value, frame, .. }, character, clip)) = worst else { return };
    let ((limit, unit), clips) = (kind.limit(), count(found.len(), "clip"));
    print::message(&format!(
        "Fault: {kind} over {limit} {unit} in {clips}; the worst is {clip} on {character}, at {value:.1} {unit} on frame {frame}."
    ));
}
