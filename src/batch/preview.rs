//! The `preview` job: a picture of baked files, or of anything that `bake` takes.

use std::path::Path;

use indexmap::IndexSet;
use serde::Serialize;

use super::files::{self, Found, Inputs};
use super::job::Job;
use super::overwrite::{refuse_foreign, write_picture};
use super::report::Notes;
use super::run::{Plan, run};
use super::unused::{no_effect, no_effects};
use crate::review::preview::{PictureFormat, PreviewOptions};
use crate::{Error, Picture, PreviewFile, Progress, Result, Source, parallel};

/// The clips shown when none are picked.
const CLIPS_SHOWN: usize = 6;

/// What a preview drew.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub struct PreviewReport {
    /// The characters in the picture. If there are none, no picture was written.
    pub characters: Vec<String>,
    /// The clips in it.
    pub clips: Vec<String>,
    /// Failures, warnings and what was left out.
    #[serde(flatten)]
    pub notes: Notes,
}

/// Draws a job's clips on its characters, side by side, as a PNG contact sheet or an animated GIF.
///
/// The extension of `output` picks the format. glTF files are drawn as they are, unless the job or
/// an overlay needs them solved.
pub fn preview(job: &Job, mut options: PreviewOptions, output: &Path, progress: Progress) -> Result<PreviewReport> {
    options.format = match output.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "png" => PictureFormat::Png,
        Some(extension) if extension == "gif" => PictureFormat::Gif,
        _ => return Err(Error::usage("a picture's name must end in .png or .gif").in_file(output)),
    };
    job.check()?;
    job.on_threads(|| {
        let is_as_baked = job.is_plain() && !(options.goals || options.contacts || options.worst);
        let (mut models, mut notes, inputs) =
            is_as_baked.then(|| open_baked(job)).flatten().map_or_else(|| solve(job, &options), Ok)?;
        if options.worst {
            let most = if job.select.is_empty() { CLIPS_SHOWN } else { usize::MAX };
            match PreviewFile::keep_worst(&mut models, most) {
                0 if !models.is_empty() => notes.warnings.push(no_effect("--worst", "no clip has a fault")),
                faulty if faulty > most => notes.warnings.push(Error::new(format!(
                    "only the worst {most} of {faulty} clips with faults are shown; pick others with --clip"
                ))),
                _ => {}
            }
        }
        refuse_input(&models, &inputs, output)?;
        refuse_foreign(output, job.force)?;
        let is_empty = models.is_empty();
        let picture = Picture::draw(models, options.clone(), progress, &job.cancel)?;
        notes.warnings.extend(unused_options(&options, (!is_empty).then_some(&picture)));
        notes.warnings.extend(picture.warnings);
        notes.errors.extend(picture.errors);
        if picture.bytes.is_empty() {
            return Ok(PreviewReport { notes, ..PreviewReport::default() });
        }
        write_picture(output, &picture.bytes, job.force)?;
        Ok(PreviewReport { characters: picture.characters, clips: picture.clips, notes })
    })
}

fn solve(job: &Job, options: &PreviewOptions) -> Result<(Vec<PreviewFile>, Notes, Inputs)> {
    let (plan, mut models) = (
        Plan { most_clips: (job.select.is_empty() && !options.worst).then_some(CLIPS_SHOWN), ..Plan::default() },
        Vec::new(),
    );
    let (notes, inputs) = run(job, &plan, &|_, _| {}, &mut |group| {
        models.extend(group.play(&|_, _, solved| solved.preview_keys(), |_, output, clips| {
            PreviewFile::solved(&output.name, &output.target, clips)
        })?);
        Ok(())
    })?;
    Ok((models, notes, inputs))
}

fn unused_options(options: &PreviewOptions, picture: Option<&Picture>) -> Vec<crate::Warning> {
    const WHOLE: &str = "a GIF plays the whole clip";
    const NO_SOURCE: &str = "no clip is retargeted; name its source, and the character after --onto";
    let is_gif = options.format == PictureFormat::Gif;
    let lacks = |has: fn(&Picture) -> bool| picture.is_some_and(|picture| !has(picture));
    no_effects([
        ("--frames", is_gif && options.frames != PreviewOptions::default().frames, WHOLE),
        ("--at", is_gif && !options.at.is_empty(), WHOLE),
        ("--source", options.source && lacks(|it| it.has_sources), NO_SOURCE),
        ("--goals", options.goals && lacks(|it| it.has_goals), "these clips have no IK goals"),
        ("--contacts", options.contacts && lacks(|it| it.has_contacts), "no foot is planted in these clips"),
    ])
}

/// An earlier picture may be drawn over, even in a folder of inputs, but `hero.png` may also be the hero's texture.
/// That is told by content, because staged models have lost their images' paths.
fn refuse_input(models: &[PreviewFile], inputs: &Inputs, output: &Path) -> Result<()> {
    let existing = output.is_file().then(|| std::fs::read(output).ok()).flatten();
    let Some(existing) = existing.filter(|bytes| image::guess_format(bytes).is_ok()) else {
        return inputs.refuse(output);
    };
    if models.iter().any(|model| model.has_texture(&existing)) {
        return Err(
            Error::usage("it is a texture of this job, and is never overwritten; choose another -o").in_file(output)
        );
    }
    Ok(())
}

/// Opens the job's files as characters with animations. `None` if any is something else to solve.
fn open_baked(job: &Job) -> Option<(Vec<PreviewFile>, Notes, Inputs)> {
    let mut notes = Notes::default();
    let found = files::find(job, &job.clips, None, &mut notes.errors);
    let open = |file: &Found| PreviewFile::baked(job.character(&file.path)?, !job.select.is_empty());
    let opened = parallel::all(found.len(), |index| open(&found[index]));
    let mut models = Vec::new();
    for (file, model) in found.iter().zip(opened) {
        match model {
            Ok(model) => models.push(model),
            Err(error) if error.kind != crate::ErrorKind::Unrelated => notes.errors.push(error),
            Err(_) if Source::open(&file.path).is_err_and(|error| file.passes_over(&error)) => {}
            Err(_) => return None,
        }
    }
    let names: IndexSet<_> = models.iter().flat_map(PreviewFile::clips).map(str::to_owned).collect();
    let selection = job.selection();
    notes.errors.extend(selection.unmatched(names.iter().map(|name| (name.as_str(), None))));
    if selection.is_all() && names.len() > CLIPS_SHOWN {
        notes.took_only(CLIPS_SHOWN, names.len());
    }
    let is_shown = |name: &str| match selection.is_all() {
        true => names.get_index_of(name) < Some(CLIPS_SHOWN),
        false => selection.picks(name),
    };
    models.iter_mut().for_each(|model| model.retain(is_shown));
    let inputs = Inputs::of(found.iter().map(|file| file.path.as_path()));
    (!models.is_empty() || !notes.errors.is_empty()).then_some((models, notes, inputs))
}
