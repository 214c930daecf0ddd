//! The `bake` job, and its report.

use std::path::PathBuf;

use indexmap::IndexSet;
use serde::Serialize;

use super::bake_options::BakeOptions;
use super::destination::{Destination, Place};
use super::files::{Inputs, folder_for};
use super::group::{Group, Output};
use super::job::Job;
use super::overwrite::{read_existing, refuse_foreign};
use super::report::Notes;
use super::run::{Plan, run};
use super::unused::no_effect;
use crate::{BakedClip, EncodedClip, Error, Exporter, Format, Progress, Result, SolvedClip, Warning, parallel};

/// What a bake did.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BakeReport {
    /// The files written.
    pub outputs: Vec<BakedFile>,
    /// Failures, warnings and what was left out.
    #[serde(flatten)]
    pub notes: Notes,
}

/// One file that was written.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BakedFile {
    /// Where it is.
    #[serde(serialize_with = "crate::error::path_as_text")]
    pub path: PathBuf,
    /// The character in it.
    pub character: String,
    /// Its size.
    pub bytes: usize,
    /// Whether some clips failed, so that this is `NAME.partial.glb` and `NAME.glb` was left alone.
    pub partial: bool,
    /// Whether it is a `.vrm` avatar, whose own animations VRM players pass over.
    pub avatar: bool,
    /// The clips baked into it.
    pub clips: Vec<BakedClip>,
    /// The clips that the file had before, and no longer has.
    pub dropped: Vec<String>,
    /// Its content, if it was [baked to memory](bake_to_memory).
    #[serde(skip)]
    pub data: Vec<u8>,
}

/// Solves a job's clips on its characters, and writes them in the format that the output asks for.
///
/// An `Err` means that the call itself is wrong, or that a profile is. Anything else that fails is
/// listed in the report's notes, and the rest is still written.
pub fn bake(job: &Job, options: &BakeOptions, progress: Progress) -> Result<BakeReport> {
    bake_to(false, job, options, progress)
}

/// Like [`bake`], but nothing is written: each file's content is in the report.
pub fn bake_to_memory(job: &Job, options: &BakeOptions, progress: Progress) -> Result<BakeReport> {
    bake_to(true, job, options, progress)
}

fn bake_to(in_memory: bool, job: &Job, options: &BakeOptions, progress: Progress) -> Result<BakeReport> {
    options.check()?;
    let (mut job, mut written, mut for_bank) = (job.clone(), Vec::new(), Vec::new());
    let destination = Destination::new(&mut job, options, in_memory)?;
    let plan = Plan { output: Some(&options.output), destination: Some(&destination), most_clips: None };
    let encoding = options.export(Format::Glb);
    let (mut notes, inputs) = run(&job, &plan, progress, &mut |group| {
        let encode = |_: &Output, place, solved: SolvedClip| Ok((place, solved.encode(&encoding)?));
        if destination.bank.is_some() {
            for_bank.extend(group.play(&encode, |_, output, clips| Ok((output.clone(), clips)))?);
        } else {
            written
                .extend(group.play(&encode, |group, output, clips| write_output(&destination, group, output, clips))?);
        }
        Ok(())
    })?;
    written.push(Vec::from_iter(write_bank(&destination, for_bank, notes.errors.is_empty(), &inputs)));
    let is_vrma = options.format() == Some(Format::Vrma);
    if options.no_mesh && options.format().is_some_and(Format::is_motion_alone) {
        notes.warnings.push(no_effect("--no-mesh", "this format never has a mesh"));
    }
    if options.split && is_vrma {
        notes.warnings.push(no_effect("--split", "each clip has a .vrma of its own anyway"));
    }
    let mut outputs = Vec::new();
    for result in written.into_iter().flatten() {
        match result {
            Ok((file, warnings)) => {
                outputs.push(file);
                notes.warnings.extend(warnings);
            }
            Err(error) => notes.errors.push(error),
        }
    }
    for (file, clip) in outputs.iter().flat_map(|file| file.clips.iter().map(move |clip| (file, clip))) {
        let missed = clip.quality.pins_missed.iter().map(|pin| Error::new(pin.to_string()));
        notes.warnings.extend(missed.map(|warning| warning.in_clip(&clip.name).in_file(&file.path)));
        if options.strict && !clip.quality.faults.is_empty() {
            let faults = clip.quality.faults.iter().map(|fault| format!("{} on frame {}", fault.kind, fault.frame));
            let message = format!("it has faults: {}", Vec::from_iter(faults).join(", "));
            notes.errors.push(Error::new(message).in_clip(&clip.name).in_file(&file.path));
        }
    }
    let is_judged = outputs.iter().flat_map(|file| &file.clips).any(|clip| clip.quality.floor_cm.is_some());
    if options.strict && !outputs.is_empty() && !is_judged {
        notes.warnings.push(no_effect("--strict", "only clips that are retargeted are judged"));
    }
    // A character that is finished a few clips at a time repeats what is odd about it.
    notes.warnings = IndexSet::<_>::from_iter(notes.warnings).into_iter().collect();
    Ok(BakeReport { outputs, notes })
}

/// What became of one file.
type Written = Result<(BakedFile, Vec<Warning>)>;

/// Writes the `clips` of an output, each of which comes with its place there, into one file or into one each.
fn write_output(
    destination: &Destination,
    group: &Group,
    output: &Output,
    clips: Vec<(usize, EncodedClip)>,
) -> Result<Vec<Written>> {
    let (options, target) = (destination.options, &output.target);
    let export = options.export(target.usual_format(options.no_mesh));
    let (format, exporter) = (export.format, Exporter::new(target, export).map_err(|it| it.in_file(&options.output))?);
    destination.expect_clips(output.clips.len())?;
    let write = |stem: &str, clips: Vec<EncodedClip>, is_partial: bool| {
        let place = destination.place(stem, format, is_partial, &group.inputs)?;
        write_file(destination, &exporter, &output.name, clips, &place, &group.inputs)
    };
    if !destination.writes_each_clip() {
        let is_whole = format == Format::Vrma || (clips.len() == output.clips.len() && group.has_all_clips(output));
        return Ok(vec![write(&output.name, clips.into_iter().map(|(_, clip)| clip).collect(), !is_whole)]);
    }
    Ok(parallel::map(clips, |(place, clip)| {
        // A take is its own character, and needs its name only once.
        let name = &output.clip_files[place];
        let is_take = *name == output.name || (output.clips.len() == 1 && target.source().is_some());
        let stem =
            if is_take && format.holds_one_clip() { output.name.clone() } else { format!("{}@{name}", output.name) };
        write(&stem, vec![clip], false)
    }))
}

/// Writes the clips of all a bank's rigs into it, in the job's order. `None` if there are none.
fn write_bank(
    destination: &Destination,
    by_rig: Vec<(Output, Vec<(usize, EncodedClip)>)>,
    is_whole: bool,
    inputs: &Inputs,
) -> Option<Written> {
    let (Output { name, target, .. }, mut clips) = (by_rig.last()?.0.clone(), Vec::new());
    for (output, own) in by_rig {
        clips.extend(own.into_iter().map(|(place, clip)| (output.clips[place], clip)));
    }
    clips.sort_by_key(|(index, _)| *index);
    let write = || {
        let place = destination.place(&name, Format::Motn, !is_whole, inputs)?;
        let mut exporter = Exporter::new(&target, destination.options.export(Format::Motn))?;
        if let Some(base) = destination.bank.as_ref().and_then(|bank| bank.base.clone()) {
            exporter = exporter.keeping(base, &place.whole, crate::Files::default())?;
        }
        let clips = clips.into_iter().map(|(_, clip)| clip).collect();
        write_file(destination, &exporter, &name, clips, &place, inputs)
    };
    Some(write())
}

fn write_file(
    destination: &Destination,
    exporter: &Exporter,
    character: &str,
    clips: Vec<EncodedClip>,
    place: &Place,
    inputs: &Inputs,
) -> Written {
    let (path, mut with_earlier) = (place.path(), None);
    if destination.options.add && destination.options.replace.is_none() {
        let (earlier, files) = match &destination.memory {
            Some(files) => (files.read(&place.whole).ok(), files.clone()),
            None => {
                refuse_foreign(&place.whole, destination.force)?;
                (read_existing(&place.whole)?, crate::Access::OwnFolder.into())
            }
        };
        let earlier = earlier.filter(|file| !file.is_empty());
        with_earlier = earlier.map(|file| exporter.keeping(file, &place.whole, files)).transpose()?;
    }
    if destination.memory.is_none() {
        folder_for(path)?;
    }
    let mut file = with_earlier.as_ref().unwrap_or(exporter).export(clips).map_err(|error| error.in_file(path))?;
    let (bytes, mut data, mut dropped) = (file.size(), Vec::new(), Vec::new());
    if destination.memory.is_some() {
        data = file.to_bytes();
    } else {
        dropped = destination.write(place, &file)?;
        file.warnings.extend(place.remove_stale(inputs).err());
    }
    let (character, partial, avatar) = (character.to_owned(), place.is_partial, place.format == Format::Vrm);
    let baked =
        BakedFile { path: path.to_owned(), character, bytes, partial, avatar, clips: file.clips, dropped, data };
    Ok((baked, file.warnings.into_iter().map(|warning| warning.in_file(path)).collect()))
}
