//! The `preview` job: a picture of baked files, or of anything that `bake` takes.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::IndexSet;
use rayon::prelude::*;
use serde::Serialize;

use super::bodies::find_body;
use super::files::{self, Inputs};
use super::job::{Job, Progress};
use super::overwrite::{refuse_foreign, write_picture};
use super::report::Notes;
use super::run::run;
use super::set::Member;
use super::sink::{Actor, Form, Sink, Solved};
use super::unused::no_effect;
use crate::document::Document;
use crate::export::{Animation, Container, Origin, Tolerance, baked_by_ikbake};
use crate::import::{Access, Character, Source};
use crate::names::clip_names;
use crate::retarget::Body;
use crate::review::preview::{Figure, Format, Marks, Preview, PreviewOptions, Scene, Stance};
use crate::solve::Contact;
use crate::{Error, Result};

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

/// A character whose file holds the clips to draw.
struct Model {
    name: String,
    character: Character,
    stance: Stance,
    clips: Vec<Shown>,
}

struct Shown {
    name: String,
    /// Its index among the file's animations.
    animation: usize,
    /// What the solver knew, if it was just solved.
    marks: Option<Marks>,
}

/// Draws a job's clips on its characters, side by side, as a PNG contact sheet or an animated GIF.
///
/// The extension of `output` picks the format. glTF files are drawn as they are, unless the job or
/// an overlay needs them solved.
pub fn preview(job: &Job, mut options: PreviewOptions, output: &Path, progress: Progress) -> Result<PreviewReport> {
    options.format = match output.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "png" => Format::Png,
        Some(extension) if extension == "gif" => Format::Gif,
        _ => return Err(Error::usage("a picture's name must end in .png or .gif").in_file(output)),
    };
    job.check()?;
    job.on_threads(|| {
        let (models, mut notes, inputs) =
            match (job.is_plain() && !options.goals && !options.contacts).then(|| open_baked(job)) {
                Some(Some(opened)) => opened,
                _ => run(job, &Staging { every_clip: !job.select.is_empty() }, &|_, _| {})?,
            };
        refuse_input(&models, &inputs, output)?;
        refuse_foreign(output, job.force)?;
        notes.warnings.extend(unused_options(&options, &models));
        let figures: Vec<_> =
            models.par_iter().map(|model| Figure::new(&model.character, model.stance.clone())).collect();
        let mut cast = Vec::new();
        for (model, figure) in models.iter().zip(figures) {
            match figure {
                Ok(mut figure) => {
                    notes.warnings.extend_from_slice(figure.warnings());
                    figure.label.clone_from(&model.name);
                    cast.push((model, figure));
                }
                Err(error) => notes.errors.push(error),
            }
        }
        let scenes = scenes(&cast, &mut notes);
        if scenes.is_empty() {
            return Ok(PreviewReport { notes, ..PreviewReport::default() });
        }
        let clips = scenes.iter().map(|scene| scene.title.clone()).collect();
        let (preview, done) = (Preview::new(scenes, options)?, AtomicUsize::new(0));
        let render = |frame| {
            progress(done.fetch_add(1, Ordering::Relaxed), preview.frame_count());
            preview.render(frame)
        };
        let bytes = preview.encode(&(0..preview.frame_count()).into_par_iter().map(render).collect::<Vec<_>>())?;
        write_picture(output, &bytes, job.force)?;
        Ok(PreviewReport { characters: cast.iter().map(|(model, _)| model.name.clone()).collect(), clips, notes })
    })
}

fn unused_options(options: &PreviewOptions, models: &[Model]) -> Vec<crate::Warning> {
    let marks = || models.iter().flat_map(|model| &model.clips).filter_map(|clip| clip.marks.as_ref());
    let mut warnings = Vec::new();
    if options.format == Format::Gif && options.frames != PreviewOptions::default().frames {
        warnings.push(no_effect("--frames", "a GIF plays the whole clip"));
    }
    if options.goals && !models.is_empty() && marks().flat_map(|marks| &marks.goals).all(Vec::is_empty) {
        warnings.push(no_effect("--goals", "these clips have no IK goals"));
    }
    if options.contacts && !models.is_empty() && marks().all(|marks| marks.contacts.is_empty()) {
        warnings.push(no_effect("--contacts", "no foot is planted in these clips"));
    }
    warnings
}

/// An earlier picture may be drawn over, even in a folder of inputs, but `hero.png` may also be the hero's texture.
/// That is told by content, because staged models have lost their images' paths.
fn refuse_input(models: &[Model], inputs: &Inputs, output: &Path) -> Result<()> {
    let existing = output.is_file().then(|| std::fs::read(output).ok()).flatten();
    let Some(existing) = existing.filter(|bytes| image::guess_format(bytes).is_ok()) else {
        return inputs.refuse(output);
    };
    let documents = models.iter().map(|model| model.character.document());
    let mut images =
        documents.flat_map(|it| (0..it.json.list("images").len()).filter_map(|image| it.image(image).ok()));
    if images.any(|image| *image == *existing) {
        return Err(
            Error::usage("it is a texture of this job, and is never overwritten; choose another -o").in_file(output)
        );
    }
    Ok(())
}

/// One scene for each clip's name, with the characters that have it. With no clips, the rest pose.
fn scenes<'a>(cast: &'a [(&Model, Figure)], notes: &mut Notes) -> Vec<Scene<'a>> {
    let names: IndexSet<_> = cast.iter().flat_map(|(model, _)| &model.clips).map(|clip| &clip.name).collect();
    let mut scenes: Vec<_> = names.iter().map(|name| Scene::new(*name, Vec::new())).collect();
    for (model, figure) in cast {
        for (clip, index) in model.clips.iter().filter_map(|clip| Some((clip, names.get_index_of(&clip.name)?))) {
            match figure.playing(clip.animation) {
                Ok(mut actor) => {
                    scenes[index].rate = clip.marks.as_ref().map(|marks| marks.rate);
                    actor.marks = clip.marks.clone().unwrap_or_default();
                    scenes[index].actors.push(actor);
                }
                Err(error) => notes.errors.push(error),
            }
        }
    }
    if scenes.is_empty() && notes.errors.is_empty() {
        scenes.push(Scene::new("rest pose", cast.iter().map(|(_, figure)| figure.at_rest()).collect()));
    }
    scenes.retain(|scene| !scene.actors.is_empty());
    scenes
}

fn stance_of(body: &Body) -> Stance {
    let bones = body.humanoid().map(|body| body.map().bones.clone()).unwrap_or_default();
    Stance { axes: body.axes(), bones, floor: body.humanoid().map(|body| body.floor()), scenery_from: None }
}

/// Opens the job's files as characters with animations. `None` if any is something else to solve.
fn open_baked(job: &Job) -> Option<(Vec<Model>, Notes, Inputs)> {
    let mut notes = Notes::default();
    let found = files::find(&job.clips, None, &mut notes.errors);
    let opened: Vec<_> = found.par_iter().map(|file| open_model(&file.path, job)).collect();
    let mut models = Vec::new();
    for (file, model) in found.iter().zip(opened) {
        match model {
            Ok(model) => models.push(model),
            Err(error) if error.kind != crate::ErrorKind::Unrelated => notes.errors.push(error),
            Err(_) if Source::open(&file.path).is_err_and(|error| file.passes_over(&error)) => {}
            Err(_) => return None,
        }
    }
    let names: IndexSet<_> = models.iter().flat_map(|model| &model.clips).map(|clip| clip.name.clone()).collect();
    let selection = job.selection();
    notes.errors.extend(selection.unmatched(names.iter().map(|name| (name.as_str(), None))));
    if selection.is_all() && names.len() > CLIPS_SHOWN {
        notes.took_only(CLIPS_SHOWN, names.len());
    }
    let is_shown = |name: &String| match selection.is_all() {
        true => names.get_index_of(name) < Some(CLIPS_SHOWN),
        false => selection.picks(name),
    };
    models.iter_mut().for_each(|model| model.clips.retain(|clip| is_shown(&clip.name)));
    let inputs = Inputs::of(found.iter().map(|file| file.path.as_path()));
    (!models.is_empty() || !notes.errors.is_empty()).then_some((models, notes, inputs))
}

fn open_model(path: &Path, job: &Job) -> Result<Model> {
    let character = Character::open(path, job.access)?;
    let stance = find_body(&character, None)?.as_ref().map(stance_of).unwrap_or_default();
    let in_file = |error: Error| error.in_file(path);
    let (names, baked) = (
        clip_names(character.document().given_animation_names().map_err(in_file)?, character.skeleton().name()),
        baked_by_ikbake(character.document()).map_err(in_file)?,
    );
    // Whoever previews a baked file wants the bake, not the clips that the character came with.
    let only_baked = job.select.is_empty() && baked.contains(&true);
    let clips = names.into_iter().enumerate().filter(|(index, _)| !only_baked || baked[*index]);
    let clips = clips.map(|(animation, name)| Shown { name, animation, marks: None }).collect();
    Ok(Model { name: character.skeleton().name().to_owned(), character, stance, clips })
}

/// Bakes into memory, so that what is drawn is what would be written.
struct Staging {
    every_clip: bool,
}

impl Sink for Staging {
    type Item = (Animation, Marks);
    type Done = Model;

    fn most_clips(&self) -> Option<usize> {
        (!self.every_clip).then_some(CLIPS_SHOWN)
    }

    fn take(&self, _: &Actor, solved: &Solved) -> Result<Self::Item> {
        let to_file = solved.to_file;
        let timing = solved.poses.timing();
        let goals_on = |frame| {
            solved.clip.goals.iter().map(|goal| to_file * solved.poses.reached(goal.chain, frame).goal).collect()
        };
        let contacts = solved.contacts.iter().filter_map(|contact| {
            Some(Contact {
                joint: solved.puppet.bindings[solved.puppet.binding_for(contact.joint)?].node,
                ..contact.clone()
            })
        });
        let marks = Marks {
            rate: timing.rate(),
            goals: (0..timing.frames()).map(goals_on).collect(),
            contacts: contacts.collect(),
        };
        Ok((solved.animate(Origin::from(files::name_of(solved.source.path()).as_str()), Tolerance::default())?, marks))
    }

    fn finish(&self, actor: &Actor, clips: Vec<Self::Item>, _: bool, _: &Inputs) -> Result<Model> {
        let (animations, marks): (Vec<_>, Vec<_>) = clips.into_iter().unzip();
        let mut titles: Vec<_> = animations.iter().map(|animation| animation.name().to_owned()).collect();
        crate::names::make_unique(&mut titles, [], str::to_owned);
        let path = PathBuf::from(actor.form.path());
        let file = actor.stage(false, true)?.finish(animations, Container::Binary, files::folder_for(&path)?)?;
        let character = Character::new(&path, Document::parse(file.to_bytes(), &path, Access::OwnFolder)?)?;
        let stance = match actor.form {
            Form::Character(target) if !target.character.is_rig_text() => {
                let after_props = actor.set.first_node(target, Member::Prop(actor.set.props.len()));
                Stance { scenery_from: Some(after_props), ..stance_of(&target.body) }
            }
            Form::Character(_) | Form::Bodiless(_) => Stance::default(),
            Form::Own { .. } => {
                Stance { floor: Some(0.0), ..find_body(&character, None)?.as_ref().map(stance_of).unwrap_or_default() }
            }
        };
        let in_file = character.document().animation_names()?;
        let clips = titles.into_iter().zip(file.names()).zip(marks).filter_map(|((name, baked_as), marks)| {
            Some(Shown { name, animation: in_file.iter().rposition(|other| other == baked_as)?, marks: Some(marks) })
        });
        Ok(Model { name: actor.name.clone(), stance, clips: clips.collect(), character })
    }
}
