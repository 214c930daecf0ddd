//! Pictures of solved clips and of baked files.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::{IndexMap, IndexSet};

use super::clip::{ClipOptions, SourceClip};
use super::progress::{Cancel, Progress};
use super::scene::Member;
use super::solved::SolvedClip;
use super::target::Target;
use crate::body::Body;
use crate::document::Document;
use crate::export::{Animation, Container, Tolerance, baked_by_ikbake};
use crate::import::{Character, timing_of};
use crate::names::{clip_names, make_unique, stem_of};
use crate::review::preview::{Drawable, Lineup, Marks, Preview, PreviewOptions, Upright};
use crate::{Error, Result, Warning, parallel};

/// A character whose file holds the clips to draw.
#[derive(Debug)]
pub struct PreviewFile {
    name: String,
    character: Character,
    upright: Upright,
    clips: Vec<PreviewClip>,
}

#[derive(Debug)]
struct PreviewClip {
    name: String,
    /// Its index among the file's animations.
    animation: usize,
    /// What the solver knew, if it was just solved.
    marks: Option<Marks>,
    /// What it was made from, if it was just retargeted.
    source: Option<SourceClip>,
}

/// A solved clip's keys as they would be written, and what is known of it beside them.
#[derive(Debug)]
pub struct PreviewKeys {
    animation: Animation,
    marks: Marks,
    source: SourceClip,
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
    let mut files = Vec::new();
    for clip in clips {
        let name = stem_of(clip.target.path());
        files.push(PreviewFile::solved(&name, &clip.target, vec![clip.preview_keys()?])?);
    }
    if options.worst {
        PreviewFile::keep_worst(&mut files, usize::MAX);
    }
    let picture = Picture::draw(files, options, progress, cancel)?;
    match picture.errors.into_iter().next() {
        None if picture.clips.is_empty() => Err(Error::new("there is nothing to draw")),
        error => error.map_or(Ok(picture.bytes), Err),
    }
}

impl SolvedClip {
    /// What a [`PreviewFile`] needs of it, which takes far less memory than its poses.
    pub fn preview_keys(&self) -> Result<PreviewKeys> {
        let animation = self.with_camera(self.animation(Tolerance::default())?)?;
        let Self { clip, lead, .. } = self.joined(false);
        let (poses, to_file) = (&lead.poses, lead.bound.to_file);
        let goals_on = |frame| clip.goals.iter().map(|goal| to_file * poses.reached(goal.chain, frame).goal).collect();
        let goals = (0..self.frames()).map(goals_on).collect();
        let (contacts, faults) = (lead.node_contacts().collect(), self.quality().faults);
        let marks = Marks { rate: poses.timing().rate(), goals, contacts, faults };
        Ok(PreviewKeys { animation, marks, source: self.source.clone() })
    }
}

fn upright_of(body: &Body) -> Upright {
    let bones = body.humanoid().map(|body| body.map().bones.clone()).unwrap_or_default();
    Upright { axes: body.axes(), bones, floor: body.humanoid().map(|body| body.floor()), scenery_from: None }
}

fn find_upright(character: &Character) -> Result<Upright> {
    Ok(character.find_body(None, &[])?.as_deref().map(upright_of).unwrap_or_default())
}

impl PreviewFile {
    /// A file as it is. Unless it shows `all_clips`, one with baked clips shows only those.
    pub fn baked(character: Character, all_clips: bool) -> Result<Self> {
        let (upright, name) = (find_upright(&character)?, character.skeleton().name().to_owned());
        let in_file = |error: Error| error.in_file(character.path());
        let names = clip_names(character.document().given_animation_names().map_err(in_file)?, &name);
        let baked = baked_by_ikbake(character.document()).map_err(in_file)?;
        let only_baked = !all_clips && baked.contains(&true);
        let clips = names.into_iter().enumerate().filter(|(index, _)| !only_baked || baked[*index]);
        let clips = clips.map(|(animation, name)| PreviewClip { name, animation, marks: None, source: None }).collect();
        Ok(Self { name, character, upright, clips })
    }

    /// Bakes into memory, so that what is drawn is what would be written.
    pub fn solved(name: &str, target: &Target, clips: Vec<PreviewKeys>) -> Result<Self> {
        let (animations, known): (Vec<_>, Vec<_>) =
            clips.into_iter().map(|it| (it.animation, (it.marks, it.source))).unzip();
        let mut titles: Vec<_> = animations.iter().map(|animation| animation.name().to_owned()).collect();
        make_unique(&mut titles, [], str::to_owned);
        let (path, scene) = (target.path(), &target.options.scene);
        let folder = Path::new(".").join(path.parent().unwrap_or(path));
        let file = target.stage(false, true)?.finish(animations, Container::Binary, &folder)?;
        let files = target.character().map(|it| it.document().folder.files.clone()).unwrap_or_default();
        let character = Character::new(path, Document::parse(file.to_bytes(), path, files)?)?;
        let upright = match target.rigged().map(|rigged| (rigged, &rigged.body)) {
            Some((rigged, Ok(body))) if !rigged.character.is_rig_text() => Upright {
                scenery_from: Some(scene.first_node(rigged, Member::Prop(scene.props.len()))),
                ..upright_of(body)
            },
            Some(_) => Upright::default(),
            None => Upright { floor: Some(0.0), ..find_upright(&character)? },
        };
        let (in_file, mut clips) = (character.document().animation_names()?, Vec::new());
        for ((name, baked_as), (marks, source)) in titles.into_iter().zip(file.names()).zip(known) {
            let source = target.rigged().map(|_| source);
            let animation = in_file.iter().rposition(|other| other == baked_as);
            clips.extend(animation.map(|animation| PreviewClip { name, animation, marks: Some(marks), source }));
        }
        Ok(Self { name: name.to_owned(), upright, clips, character })
    }

    /// The names of the clips that it shows.
    pub fn clips(&self) -> impl Iterator<Item = &str> {
        self.clips.iter().map(|clip| clip.name.as_str())
    }

    /// Shows only the clips whose names pass a test.
    pub fn retain(&mut self, is_shown: impl Fn(&str) -> bool) {
        self.clips.retain(|clip| is_shown(&clip.name));
    }

    /// Keeps only the `most` clips that are farthest past a limit, worst first. Returns how many have a fault. If none has,
    /// it keeps the first ones.
    pub fn keep_worst(files: &mut [Self], most: usize) -> usize {
        let mut severities = IndexMap::<String, f32>::new();
        for clip in files.iter().flat_map(|file| &file.clips) {
            let severity = severities.entry(clip.name.clone()).or_default();
            for fault in clip.marks.iter().flat_map(|marks| &marks.faults) {
                *severity = severity.max(fault.value / fault.kind.limit().0);
            }
        }
        let faulty = severities.values().filter(|&&severity| severity > 0.0).count();
        severities.sort_by(|_, a, _, b| b.total_cmp(a));
        severities.truncate(if faulty > 0 { faulty.min(most) } else { most });
        for file in files {
            file.clips.retain(|clip| severities.contains_key(&clip.name));
            file.clips.sort_by_key(|clip| severities.get_index_of(&clip.name));
        }
        faulty
    }

    /// Whether an image is one of its textures.
    pub fn has_texture(&self, image: &[u8]) -> bool {
        let document = self.character.document();
        (0..document.json.list("images").len()).any(|own| document.image(own).is_ok_and(|own| *own == *image))
    }

    /// A clip on its own rig, as it was authored and then edited, under this `name`.
    fn source(name: &str, clip: &SourceClip) -> Result<Self> {
        let (mut clip, ClipOptions { solver, frame_rate, .. }) = (clip.clone(), clip.options);
        clip.options = ClipOptions { solver, frame_rate, ..ClipOptions::default() };
        let target = Target::own_rig(&clip, Default::default())?;
        let mut file = Self::solved("source", &target, vec![target.play(&clip)?.preview_keys()?])?;
        file.clips.iter_mut().for_each(|clip| clip.name = name.to_owned());
        Ok(file)
    }

    /// The frames a second of one of its clips, as `bake` would count them.
    fn rate_of(&self, clip: &PreviewClip) -> Option<f32> {
        if let Some(marks) = &clip.marks {
            return Some(marks.rate);
        }
        let document = self.character.document();
        let record: serde_json::Value = document.json.get("animations", clip.animation).ok()?;
        Some(timing_of(&document.animation(clip.animation).ok()?, &record["extras"]).ok()?.rate())
    }
}

/// A file for each clip's source. One that cannot be played on its own rig gives a warning.
fn sources_of(files: &[PreviewFile], warnings: &mut Vec<Warning>) -> Vec<PreviewFile> {
    let clips = files.iter().flat_map(|file| &file.clips);
    let sources: IndexMap<_, _> = clips.filter_map(|clip| Some((&clip.name, clip.source.as_ref()?))).collect();
    let played = parallel::map(Vec::from_iter(sources), |(name, clip)| PreviewFile::source(name, clip));
    played.into_iter().filter_map(|file| file.map_err(|error| warnings.push(error)).ok()).collect()
}

/// A PNG or a GIF, and the names of what is in it.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct Picture {
    /// Its file. It is empty if nothing could be drawn.
    pub bytes: Vec<u8>,
    /// The characters in it.
    pub characters: Vec<String>,
    /// The clips in it.
    pub clips: Vec<String>,
    /// Whether any of them has a source to show.
    pub has_sources: bool,
    /// Whether any has IK goals.
    pub has_goals: bool,
    /// Whether any plants a foot.
    pub has_contacts: bool,
    /// What could not be drawn.
    pub errors: Vec<Error>,
    /// What was worked around.
    pub warnings: Vec<Warning>,
}

impl Picture {
    /// Draws all of some files that can be drawn.
    ///
    /// ```
    /// # use ikbake::{Access, Cancel, Character, Picture, PreviewFile};
    /// let hound = PreviewFile::baked(Character::open("samples/creatures/hound.glb", Access::OwnFolder)?, true)?;
    /// let picture = Picture::draw(vec![hound], Default::default(), &|_, _| {}, &Cancel::default())?;
    /// assert_eq!(picture.characters, ["hound"]);
    /// # Ok::<(), ikbake::Error>(())
    /// ```
    pub fn draw(
        mut files: Vec<PreviewFile>,
        options: PreviewOptions,
        progress: Progress,
        cancel: &Cancel,
    ) -> Result<Self> {
        let clips = || files.iter().flat_map(|file| &file.clips);
        let marks = || clips().filter_map(|clip| clip.marks.as_ref());
        let mut picture = Self {
            has_sources: clips().any(|clip| clip.source.is_some()),
            has_goals: marks().flat_map(|marks| &marks.goals).any(|goals| !goals.is_empty()),
            has_contacts: marks().any(|marks| !marks.contacts.is_empty()),
            ..Self::default()
        };
        let Self { errors, warnings, .. } = &mut picture;
        let sources = if options.source { sources_of(&files, warnings) } else { Vec::new() };
        let first_character = sources.len();
        files.splice(..0, sources);
        let figures =
            parallel::all(files.len(), |index| Drawable::new(&files[index].character, files[index].upright.clone()));
        let (mut drawn, mut characters) = (Vec::new(), Vec::new());
        for (index, (file, figure)) in files.iter().zip(figures).enumerate() {
            match figure {
                Ok(mut figure) => {
                    warnings.extend_from_slice(figure.warnings());
                    figure.label.clone_from(&file.name);
                    characters.extend((index >= first_character).then(|| file.name.clone()));
                    drawn.push((file, figure));
                }
                Err(error) => errors.push(error),
            }
        }
        let lineups = lineups(&drawn, errors);
        if lineups.is_empty() {
            return Ok(picture);
        }
        let clips = lineups.iter().map(|lineup| lineup.title.clone()).collect();
        let (preview, done) = (Preview::new(lineups, options)?, AtomicUsize::new(0));
        let frames = parallel::all(preview.frame_count(), |frame| {
            progress(done.fetch_add(1, Ordering::Relaxed), preview.frame_count());
            cancel.check().map(|()| preview.render(frame))
        });
        let bytes = preview.encode(&frames.into_iter().collect::<Result<Vec<_>>>()?)?;
        Ok(Self { bytes, characters, clips, ..picture })
    }
}

/// One lineup for each clip's name, with the characters that have it. With no clips, the rest pose.
fn lineups<'a>(drawn: &'a [(&PreviewFile, Drawable)], errors: &mut Vec<Error>) -> Vec<Lineup<'a>> {
    let (mut names, mut lineups) = (IndexSet::new(), Vec::new());
    for (file, figure) in drawn {
        for clip in &file.clips {
            let (index, is_new) = names.insert_full(&clip.name);
            lineups.extend(is_new.then(|| Lineup::new(&clip.name, Vec::new())));
            match figure.playing(clip.animation) {
                Ok(mut actor) => {
                    lineups[index].rate = file.rate_of(clip);
                    actor.marks = clip.marks.clone().unwrap_or_default();
                    lineups[index].actors.push(actor);
                }
                Err(error) => errors.push(error),
            }
        }
    }
    if lineups.is_empty() && errors.is_empty() {
        lineups.push(Lineup::new("rest pose", drawn.iter().map(|(_, figure)| figure.at_rest()).collect()));
    }
    lineups.retain(|lineup| !lineup.actors.is_empty());
    lineups
}
