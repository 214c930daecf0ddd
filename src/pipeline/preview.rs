//! Pictures of solved clips and of baked files.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::IndexSet;

use super::progress::{Cancel, Progress};
use super::scene::Member;
use super::solved::SolvedClip;
use super::target::Target;
use crate::body::Body;
use crate::document::Document;
use crate::export::{Animation, Container, Tolerance, baked_by_ikbake};
use crate::import::Character;
use crate::names::{clip_names, make_unique};
use crate::review::preview::{Figure, Marks, Preview, PreviewOptions, Scene, Stance};
use crate::{Error, Result, Warning, parallel};

/// A character whose file holds the clips to draw.
pub(crate) struct PreviewFile {
    pub name: String,
    pub character: Character,
    stance: Stance,
    pub clips: Vec<PreviewClip>,
}

pub(crate) struct PreviewClip {
    pub name: String,
    /// Its index among the file's animations.
    animation: usize,
    /// What the solver knew, if it was just solved.
    pub marks: Option<Marks>,
}

/// Draws solved clips as a PNG contact sheet or a GIF. Clips of one name on several targets stand side by side.
///
/// ```
/// # use ikbake::{Cancel, Source, Target, review::preview::PreviewOptions};
/// # let walk = Source::open("samples/moves.motn")?.find("walk")?;
/// # let walk = Target::own_rig(&walk, Default::default())?.play(&walk)?;
/// let png = ikbake::draw(&[&walk], PreviewOptions::default(), &|_, _| {}, &Cancel::default())?;
/// assert!(png.starts_with(b"\x89PNG"));
/// # Ok::<(), ikbake::Error>(())
/// ```
pub fn draw(clips: &[&SolvedClip], options: PreviewOptions, progress: Progress, cancel: &Cancel) -> Result<Vec<u8>> {
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for clip in clips {
        let name = clip.target.path().file_stem().unwrap_or_default().to_string_lossy();
        files.push(PreviewFile::solved(&name, &clip.target, vec![clip.preview_keys()?])?);
    }
    let picture = draw_files(&files, options, progress, cancel, &mut errors, &mut Vec::new())?;
    match picture {
        Some(picture) if errors.is_empty() => Ok(picture.bytes),
        _ => Err(errors.into_iter().next().unwrap_or_else(|| Error::new("there is nothing to draw"))),
    }
}

impl SolvedClip {
    /// Its keys as they would be written, and its goals and contacts.
    pub(crate) fn preview_keys(&self) -> Result<(Animation, Marks)> {
        let (poses, to_file) = (self.poses(), self.lead.bound.to_file);
        let goals_on =
            |frame| self.clip.goals.iter().map(|goal| to_file * poses.reached(goal.chain, frame).goal).collect();
        let goals = (0..self.frames()).map(goals_on).collect();
        let marks = Marks { rate: poses.timing().rate(), goals, contacts: self.lead.node_contacts().collect() };
        Ok((self.with_camera(self.animation(Tolerance::default())?)?, marks))
    }
}

fn stance_of(body: &Body) -> Stance {
    let bones = body.humanoid().map(|body| body.map().bones.clone()).unwrap_or_default();
    Stance { axes: body.axes(), bones, floor: body.humanoid().map(|body| body.floor()), scenery_from: None }
}

fn find_stance(character: &Character) -> Result<Stance> {
    Ok(character.find_body(None, &[])?.as_deref().map(stance_of).unwrap_or_default())
}

impl PreviewFile {
    /// A file as it is. Unless it shows `all_clips`, one with baked clips shows only those.
    pub fn baked(character: Character, all_clips: bool) -> Result<Self> {
        let (stance, name) = (find_stance(&character)?, character.skeleton().name().to_owned());
        let in_file = |error: Error| error.in_file(character.path());
        let names = clip_names(character.document().given_animation_names().map_err(in_file)?, &name);
        let baked = baked_by_ikbake(character.document()).map_err(in_file)?;
        let only_baked = !all_clips && baked.contains(&true);
        let clips = names.into_iter().enumerate().filter(|(index, _)| !only_baked || baked[*index]);
        let clips = clips.map(|(animation, name)| PreviewClip { name, animation, marks: None }).collect();
        Ok(Self { name, character, stance, clips })
    }

    /// Bakes into memory, so that what is drawn is what would be written.
    pub fn solved(name: &str, target: &Target, clips: Vec<(Animation, Marks)>) -> Result<Self> {
        let (animations, marks): (Vec<_>, Vec<_>) = clips.into_iter().unzip();
        let mut titles: Vec<_> = animations.iter().map(|animation| animation.name().to_owned()).collect();
        make_unique(&mut titles, [], str::to_owned);
        let (path, scene) = (target.path(), &target.options.scene);
        let folder = Path::new(".").join(path.parent().unwrap_or(path));
        let file = target.stage(false, true)?.finish(animations, Container::Binary, &folder)?;
        let files = target.character().map(|it| it.document().folder.files.clone()).unwrap_or_default();
        let character = Character::new(path, Document::parse(file.to_bytes(), path, files)?)?;
        let stance = match target.rigged().map(|rigged| (rigged, &rigged.body)) {
            Some((rigged, Ok(body))) if !rigged.character.is_rig_text() => Stance {
                scenery_from: Some(scene.first_node(rigged, Member::Prop(scene.props.len()))),
                ..stance_of(body)
            },
            Some(_) => Stance::default(),
            None => Stance { floor: Some(0.0), ..find_stance(&character)? },
        };
        let (in_file, mut clips) = (character.document().animation_names()?, Vec::new());
        for ((name, baked_as), marks) in titles.into_iter().zip(file.names()).zip(marks) {
            let animation = in_file.iter().rposition(|other| other == baked_as);
            clips.extend(animation.map(|animation| PreviewClip { name, animation, marks: Some(marks) }));
        }
        Ok(Self { name: name.to_owned(), stance, clips, character })
    }
}

/// A picture, and the names of what is in it.
pub(crate) struct Picture {
    pub bytes: Vec<u8>,
    pub characters: Vec<String>,
    pub clips: Vec<String>,
}

/// Draws all that can be drawn, if anything can. What cannot joins the `errors`.
pub(crate) fn draw_files(
    files: &[PreviewFile],
    options: PreviewOptions,
    progress: Progress,
    cancel: &Cancel,
    errors: &mut Vec<Error>,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Picture>> {
    let figures = parallel::all(files.len(), |index| Figure::new(&files[index].character, files[index].stance.clone()));
    let mut drawn = Vec::new();
    for (file, figure) in files.iter().zip(figures) {
        match figure {
            Ok(mut figure) => {
                warnings.extend_from_slice(figure.warnings());
                figure.label.clone_from(&file.name);
                drawn.push((file, figure));
            }
            Err(error) => errors.push(error),
        }
    }
    let scenes = scenes(&drawn, errors);
    if scenes.is_empty() {
        return Ok(None);
    }
    let clips = scenes.iter().map(|scene| scene.title.clone()).collect();
    let (preview, done) = (Preview::new(scenes, options)?, AtomicUsize::new(0));
    let frames = parallel::all(preview.frame_count(), |frame| {
        progress(done.fetch_add(1, Ordering::Relaxed), preview.frame_count());
        cancel.check().map(|()| preview.render(frame))
    });
    let bytes = preview.encode(&frames.into_iter().collect::<Result<Vec<_>>>()?)?;
    Ok(Some(Picture { bytes, characters: drawn.iter().map(|(file, _)| file.name.clone()).collect(), clips }))
}

/// One scene for each clip's name, with the characters that have it. With no clips, the rest pose.
fn scenes<'a>(drawn: &'a [(&PreviewFile, Figure)], errors: &mut Vec<Error>) -> Vec<Scene<'a>> {
    let (mut names, mut scenes) = (IndexSet::new(), Vec::new());
    for (file, figure) in drawn {
        for clip in &file.clips {
            let (index, is_new) = names.insert_full(&clip.name);
            scenes.extend(is_new.then(|| Scene::new(&clip.name, Vec::new())));
            match figure.playing(clip.animation) {
                Ok(mut actor) => {
                    scenes[index].rate = clip.marks.as_ref().map(|marks| marks.rate);
                    actor.marks = clip.marks.clone().unwrap_or_default();
                    scenes[index].actors.push(actor);
                }
                Err(error) => errors.push(error),
            }
        }
    }
    if scenes.is_empty() && errors.is_empty() {
        scenes.push(Scene::new("rest pose", drawn.iter().map(|(_, figure)| figure.at_rest()).collect()));
    }
    scenes.retain(|scene| !scene.actors.is_empty());
    scenes
}
