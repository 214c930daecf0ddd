//! Running a job: opening its inputs, taking its characters in groups, and noting what fails.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::bodies::mismatch;
use super::cast::{Bodiless, Target, open_target};
use super::files::{self, Found, Inputs};
use super::job::{Job, Progress};
use super::play::play_all;
use super::profiles::match_profiles;
use super::reels::{Pick, Reel, open_reels};
use super::report::{LeftOut, Notes};
use super::set::Set;
use super::sink::{Actor, Form, Sink};
use super::unused::unused_options;
use crate::import::Character;
use crate::names::{file_name, file_names};
use crate::retarget::mapping::Unmapped;
use crate::retarget::{Body, Creature};
use crate::{Error, Result};

/// Characters are taken in groups whose results need about this many bytes. Each source clip is
/// solved once for a whole group, and memory does not grow with the number of characters.
const GROUP_BYTES: u64 = 192 << 20;

/// What came of opening a character.
type Opened = Result<std::result::Result<Target, Bodiless>>;

/// Opens a range of a job's characters, any of which may be a copy of one of these creatures.
type Open<'a> = dyn Fn(Range<usize>, &[&Creature]) -> Vec<Opened> + Sync + 'a;

struct Run<'a, S: Sink> {
    job: &'a Job,
    sink: &'a S,
    reels: &'a [Reel],
    set: &'a Set,
    inputs: Inputs,
    /// Whether every source opened, and every pattern matched.
    sources_whole: bool,
    progress: &'a (dyn Fn(usize) + Sync),
    names: Vec<String>,
    /// The clips that some character could not play.
    unsuited: HashSet<Pick>,
    done: Vec<S::Done>,
    notes: Notes,
}

/// Runs a job. Only a wrong call is an `Err`: any other failure is noted, and the rest goes on.
pub(super) fn run<S: Sink>(job: &Job, sink: &S, progress: Progress) -> Result<(Vec<S::Done>, Notes, Inputs)> {
    job.check()?;
    job.on_threads(|| {
        let mut notes = Notes::default();
        let characters = find_inputs(&job.onto, sink, &[], &mut notes);
        let sources = find_inputs(&job.clips, sink, &characters, &mut notes);
        let [source_profiles, profiles] = match_profiles(job, [&sources, &characters])?;
        let (mut named, found) = (job.clone(), sources.iter().chain(&characters).map(|file| file.path.as_path()));
        let inputs = Inputs::of(found.chain(named.paths_mut().map(|path| path.as_path())));
        let open = |range: Range<usize>, creatures: &[&Creature]| -> Vec<_> {
            let open_one = |index: usize| {
                let character = sink.open_character(&characters[index].path, job.access)?;
                open_target(job, character.with_profile(profiles[index].as_ref())?, profiles[index].as_ref(), creatures)
            };
            range.into_par_iter().map(open_one).collect()
        };

        // The first character opens while the sources do.
        let (mut reels, first) = rayon::join(
            || open_reels(job, &sources, &source_profiles, sink.needs_humanoids(), sink.needs_whole_cast(), &mut notes),
            || open(0..characters.len().min(1), &[]),
        );
        if !reels.is_empty() {
            notes.warnings.extend(unused_options(job, &reels, &profiles));
        }
        let mut clip_count: usize = reels.iter().map(|reel| reel.picked.len()).sum();
        if let Some(mut room) = sink.most_clips().filter(|&most| most < clip_count) {
            notes.took_only(room, std::mem::replace(&mut clip_count, room));
            let body = first.iter().flatten().flatten().next().map(|target| &target.body);
            for reel in &mut reels {
                reel.keep_best(room, body);
                room -= reel.picked.len();
            }
        }
        let (finished, total) = (AtomicUsize::new(0), clip_count * characters.len().max(1));
        let advance = |count: usize| progress(finished.fetch_add(count, Ordering::Relaxed) + count, total);
        let sources_whole = notes.errors.is_empty();
        let set = if reels.is_empty() { Set::default() } else { Set::open(job, &reels)? };
        let mut run = Run {
            set: &set,
            job,
            sink,
            reels: &reels,
            inputs,
            sources_whole,
            progress: &advance,
            names: Vec::new(),
            unsuited: HashSet::new(),
            done: Vec::new(),
            notes,
        };

        if job.onto.is_empty() {
            run.own_rigs()?;
        }
        if clip_count > 0 {
            run.all_characters(&characters, first, &open)?;
        }
        if run.done.is_empty() && run.notes.errors.is_empty() {
            let left_out = run.notes.left_out_in_words();
            let missing = if clip_count == run.unsuited.len() { "clips" } else { "characters" };
            let why = if left_out.is_empty() { String::new() } else { format!(" (left out: {left_out})") };
            run.notes.errors.push(Error::new(format!("there is nothing to do: no usable {missing} were found{why}")));
        }
        Ok((run.done, run.notes, run.inputs))
    })
}

/// The files at some paths, without those that the same job wrote into them earlier.
fn find_inputs(paths: &[PathBuf], sink: &impl Sink, characters: &[Found], notes: &mut Notes) -> Vec<Found> {
    let mut found = files::find(paths, sink.output(), &mut notes.errors);
    for _ in found.extract_if(.., |file| file.in_folder && sink.wrote_earlier(&file.path, characters)) {
        notes.leave_out(LeftOut::EarlierOutput);
    }
    found
}

/// A source's own rig, with its model or mannequin, as a character to put its clips on.
fn own_target(job: &Job, form: &Form) -> Result<Target> {
    let character = match (form, &job.model) {
        (Form::Own { source, .. }, Some(model)) if source.model().is_some() => Character::open(model, job.access),
        _ => Character::new(form.path(), form.stage(false)?.into_document()),
    };
    Ok(open_target(job, character?, None, &[])??)
}

/// Splits items with these weights into runs that each fit in memory.
fn groups(weights: impl Iterator<Item = u64>, all_in_one: bool) -> impl Iterator<Item = Range<usize>> {
    let (mut groups, mut load) = (Vec::<Range<usize>>::new(), 0);
    for (index, weight) in weights.enumerate() {
        load += weight;
        match groups.last_mut() {
            Some(group) if all_in_one || load <= GROUP_BYTES => group.end += 1,
            _ => {
                groups.push(index..index + 1);
                load = weight;
            }
        }
    }
    groups.into_iter()
}

impl<'a, S: Sink> Run<'a, S> {
    fn clips_of(&self, reel: usize) -> impl Iterator<Item = Pick> + use<'a, S> {
        self.reels[reel].picked.iter().map(move |&(entry, rig)| Pick { reel, rig, entry })
    }

    /// Whether a clip is a pose script to try on a character that is no humanoid. One for people passes over a folder's animals.
    fn plays_on_any_rig(&self, clip: &Pick, character: &Found) -> bool {
        let script = self.reels[clip.reel].source.script();
        script
            .filter(|_| self.job.plays_scripts_directly())
            .is_some_and(|script| !(character.in_folder && crate::script::is_for_humanoids(script)))
    }

    fn own_rigs(&mut self) -> Result<()> {
        let (mut cast, mut actor_for) = (Vec::<(_, _, Vec<_>)>::new(), HashMap::new());
        for (index, Reel { source, .. }) in self.reels.iter().enumerate() {
            for rig in 0..source.rigs().len() {
                let clips: Vec<_> = self.clips_of(index).filter(|clip| clip.rig == rig).collect();
                if clips.is_empty() {
                    continue;
                }
                // All the motions that play on one model or character are clips of it.
                let actor = *actor_for.entry((source.character_file(), rig)).or_insert(cast.len());
                match cast.get_mut(actor) {
                    Some(actor) => actor.2.extend(clips),
                    None => cast.push((source.character_name(rig), Form::Own { source, rig }, clips)),
                }
            }
        }
        self.sink.expect(cast.len())?;
        let job = self.job;
        let targets: Vec<_> = cast.par_iter().map(|(_, form, _)| job.refits().then(|| own_target(job, form))).collect();
        let cast = cast.into_iter().zip(&targets).filter_map(|((name, own, clips), target)| match target {
            Some(Ok(target)) => Some((name, Form::Character(target), clips)),
            // Any rig's clips can be joined, but only a body's feet can be planted again.
            Some(Err(error)) if job.has_scene() || job.mirror || job.travel != Default::default() => {
                self.notes.errors.push(error.clone());
                None
            }
            _ => Some((name, own, clips)),
        });
        let cast = cast.collect();
        let actors = self.name(cast);
        let weight = |actor: &Actor| self.reels[actor.clips[0].reel].weight(actor.clips.len());
        let groups: Vec<_> = groups(actors.iter().map(weight), false).collect();
        groups.into_iter().for_each(|group| self.perform(&actors[group]));
        Ok(())
    }

    /// Takes the characters in groups. `opened` has the first, if it was opened ahead.
    fn all_characters(&mut self, files: &[Found], mut opened: Vec<Opened>, open: &Open) -> Result<()> {
        let keys: u64 = self.reels.iter().map(|reel| reel.weight(reel.picked.len())).sum();
        let bodies = self.reels.iter().flat_map(|reel| reel.bodies.iter().flatten());
        let creatures: Vec<_> = bodies.filter_map(Body::creature).collect();
        // What is no humanoid may be a copy of a source's skeleton, which was not known when it was opened.
        opened.retain(|first| creatures.is_empty() || matches!(first, Ok(Ok(it)) if it.body.humanoid().is_some()));
        for group in groups(files.iter().map(|file| 2 * file.size + keys), self.sink.needs_whole_cast()) {
            opened.extend(open(group.start + opened.len()..group.end, &creatures));
            self.characters(&files[group], std::mem::take(&mut opened))?;
        }
        Ok(())
    }

    fn characters(&mut self, files: &[Found], opened: Vec<Opened>) -> Result<()> {
        let clips: Vec<_> = (0..self.reels.len()).flat_map(|reel| self.clips_of(reel)).collect();
        let (mut cast, mut failed) = (Vec::new(), 0);
        for (file, target) in files.iter().zip(&opened) {
            match target {
                Ok(Ok(target)) => {
                    let suited = self.clips_for(target, file, &clips);
                    (self.progress)(if suited.is_empty() { 0 } else { clips.len() - suited.len() });
                    let name = target.character.skeleton().name().to_owned();
                    cast.extend((!suited.is_empty()).then_some((name, Form::Character(target), suited)));
                }
                Ok(Err(bodiless)) => {
                    let scripts: Vec<_> =
                        clips.iter().copied().filter(|clip| self.plays_on_any_rig(clip, file)).collect();
                    let reason = Error::new(bodiless.reason.to_string()).in_file(&file.path);
                    match bodiless.reason {
                        _ if scripts.len() == clips.len() => {}
                        Unmapped::NotHumanoid(_) if file.in_folder || !scripts.is_empty() => {
                            self.notes.leave_out(LeftOut::NonHumanoidCharacter);
                            self.notes.warnings.push(reason);
                        }
                        _ => {
                            self.notes.errors.push(reason);
                            failed += usize::from(scripts.is_empty());
                        }
                    }
                    let name = bodiless.character.skeleton().name().to_owned();
                    cast.extend((!scripts.is_empty()).then_some((name, Form::Bodiless(bodiless), scripts)));
                }
                Err(error) if file.passes_over(error) => {}
                Err(error) => {
                    self.notes.errors.push(error.clone());
                    failed += 1;
                }
            }
        }
        self.sink.expect(cast.len() + failed)?;
        (self.progress)((files.len() - cast.len()) * clips.len());
        let actors = self.name(cast);
        // Where each clip has a file of its own, none need wait in memory for the rest.
        let weights = self.reels.iter().map(|reel| reel.weight(reel.picked.len()));
        for reels in groups(weights, !self.sink.writes_each_clip()) {
            self.perform(&Vec::from_iter(actors.iter().filter_map(|actor| actor.with_clips_of(&reels))));
        }
        Ok(())
    }

    /// The clips that are of a character's kind. What is left out is counted: a creature if it has no
    /// clip, and otherwise each clip once.
    fn clips_for(&mut self, target: &Target, file: &Found, clips: &[Pick]) -> Vec<Pick> {
        let reels = self.reels;
        let body_of = |&Pick { reel, rig, .. }: &Pick| reels[reel].bodies[rig].as_ref();
        let (suited, others): (Vec<_>, Vec<_>) = clips.iter().partition(|clip| {
            self.plays_on_any_rig(clip, file) || body_of(clip).is_some_and(|source| target.body.suits(source))
        });
        let mismatched = || mismatch(&target.body, target.character.path());
        if suited.is_empty() && target.body.creature().is_some() {
            if file.in_folder {
                self.notes.leave_out(LeftOut::NonHumanoidCharacter);
                self.notes.warnings.push(mismatched());
            } else {
                self.notes.errors.push(mismatched());
            }
            return suited;
        }
        // If it is the only character, the job fails for having nothing to do.
        if suited.is_empty() && !file.in_folder && self.job.onto.len() > 1 {
            self.notes.errors.push(mismatched());
        }
        for clip in others.into_iter().filter(|&clip| self.unsuited.insert(clip)) {
            let (source, Some(body)) = (&reels[clip.reel].source, body_of(&clip)) else { continue };
            self.notes.leave_out(if body.humanoid().is_some() {
                LeftOut::HumanoidClip
            } else {
                LeftOut::NonHumanoidClip
            });
            if suited.is_empty() && clip == clips[0] {
                self.notes.warnings.push(mismatch(body, source.path()));
            }
        }
        suited
    }

    fn name<'b>(&mut self, cast: Vec<(String, Form<'b>, Vec<Pick>)>) -> Vec<Actor<'b>>
    where
        'a: 'b,
    {
        let names = file_names(cast.iter().map(|(name, ..)| name.as_str()), &self.names);
        self.names.extend(names.iter().cloned());
        let actors = cast.into_iter().zip(names).map(|((wanted, form, clips), name)| {
            if name != file_name(&wanted) {
                self.notes.warnings.push(
                    Error::new(format!("the name `{wanted}` is taken, so it is called `{name}`")).in_file(form.path()),
                );
            }
            let clip_files = file_names(
                clips.iter().map(|&Pick { reel, entry, .. }| self.reels[reel].source.entries()[entry].name.as_str()),
                &[],
            );
            Actor { name, form, set: self.set, clips, clip_files }
        });
        actors.collect()
    }

    /// Solves the clips of some actors, each source clip once, and finishes the actors.
    fn perform(&mut self, actors: &[Actor]) {
        let (sink, reels) = (self.sink, self.reels);
        let (items, errors) = play_all(self.job, sink, reels, actors, self.progress, &mut self.notes.warnings);
        // A damaged clip fails alike for every character.
        let mut known: HashSet<_> = self.notes.errors.iter().cloned().collect();
        self.notes.errors.extend(errors.into_iter().filter(|error| known.insert(error.clone())));

        let (job, inputs, sources_whole) = (self.job, &self.inputs, self.sources_whole);
        let finished: Vec<_> = actors
            .par_iter()
            .zip(items)
            .filter(|(_, items)| items.iter().any(Option::is_some))
            .map(|(actor, items)| {
                let whole = items.iter().all(Option::is_some)
                    && match actor.form {
                        Form::Own { source, .. }
                            if source.model().is_none()
                                && actor.clips.iter().all(|clip| clip.reel == actor.clips[0].reel) =>
                        {
                            sources_whole || (job.select.is_empty() && !reels[actor.clips[0].reel].damaged)
                        }
                        _ => sources_whole,
                    };
                sink.finish(actor, items.into_iter().flatten().collect(), whole, inputs)
                    .map_err(|error| error.in_file(actor.form.path()))
            })
            .collect();
        for result in finished {
            match result {
                Ok(done) => self.done.push(done),
                Err(error) => self.notes.errors.push(error),
            }
        }
    }
}
