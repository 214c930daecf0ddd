//! Running a job: opening its inputs, taking its characters in groups, and noting what fails.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::cast::{Bodiless, Reel, Target, mismatch, open_reels, open_target};
use super::files::{self, Found, Inputs};
use super::job::{Job, Progress};
use super::play::play_all;
use super::report::{LeftOut, Notes};
use super::set::Set;
use super::sink::{Actor, Form, Pick, Sink};
use crate::import::{Character, ClipKind};
use crate::names::{file_name, file_names};
use crate::profile::Profile;
use crate::retarget::mapping::Unmapped;
use crate::retarget::{Body, Creature};
use crate::{Error, Result};

/// Characters are taken in groups whose results need about this many bytes. Each source clip is
/// solved once for a whole group, and memory does not grow with the number of characters.
const GROUP_BYTES: u64 = 192 << 20;
/// The most that keys outweigh the source that they come from.
const GROWTH: u64 = 16;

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
        let [sources, characters] =
            [&job.clips, &job.onto].map(|paths| files::find(paths, sink.output(), &mut notes.errors));
        let [source_profiles, profiles] = match_profiles(job, [&sources, &characters])?;
        let (mut named, found) = (job.clone(), sources.iter().chain(&characters).map(|file| file.path.as_path()));
        let inputs = Inputs::of(found.chain(named.paths_mut().map(|path| path.as_path())));
        let open = |range: std::ops::Range<usize>, creatures: &[&Creature]| -> Vec<_> {
            range
                .into_par_iter()
                .map(|index| {
                    open_target(
                        job,
                        sink.open_character(&characters[index].path, job.access)?,
                        profiles[index].as_ref(),
                        creatures,
                    )
                })
                .collect()
        };

        let needs_bodies = sink.needs_humanoids() || !job.onto.is_empty();
        // The first character opens while the sources do.
        let (mut reels, mut opened) = rayon::join(
            || open_reels(job, &sources, &source_profiles, needs_bodies, &mut notes),
            || open(0..characters.len().min(1), &[]),
        );
        let mut clip_count: usize = reels.iter().map(|reel| reel.picked.len()).sum();
        if let Some(mut room) = sink.most_clips().filter(|&most| most < clip_count) {
            notes.took_only(room, std::mem::replace(&mut clip_count, room));
            let first = opened.first().and_then(|first| first.as_ref().ok()?.as_ref().ok());
            for Reel { picked, bodies, source, .. } in &mut reels {
                // Real motions that the first character can play come first.
                let suits =
                    |rig: usize| first.is_none_or(|it| bodies[rig].as_ref().is_some_and(|own| it.body.suits(own)));
                let is_motion = |entry: usize| matches!(source.entries()[entry].kind, ClipKind::Motion { .. });
                picked.sort_by_key(|&(entry, rig)| (!suits(rig), !is_motion(entry)));
                picked.truncate(room);
                room -= picked.len();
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
        let keys: u64 = reels
            .iter()
            .map(|reel| GROWTH * reel.file_size * reel.picked.len() as u64 / reel.source.entries().len().max(1) as u64)
            .sum();
        // What is no humanoid may be a copy of a source's skeleton, which was not known when it was opened.
        let creatures: Vec<_> =
            reels.iter().flat_map(|reel| reel.bodies.iter().flatten()).filter_map(Body::creature).collect();
        opened.retain(|first| creatures.is_empty() || matches!(first, Ok(Ok(it)) if it.body.humanoid().is_some()));
        for group in groups(characters.iter().map(|file| 2 * file.size + keys), sink.needs_whole_cast())
            .filter(|_| clip_count > 0)
        {
            opened.extend(open(group.start + opened.len()..group.end, &creatures));
            run.characters(&characters[group], std::mem::take(&mut opened))?;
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

/// A source's own rig, with its model or mannequin, as a character to put its clips on.
fn own_target(job: &Job, form: &Form) -> Result<Target> {
    let character = match (form, &job.model) {
        (Form::Own { source, .. }, Some(model)) if source.model().is_some() => Character::open(model, job.access),
        _ => Character::new(form.path(), form.stage(false)?.into_document()),
    };
    Ok(open_target(job, character?, None, &[])??)
}

/// Splits items with these weights into runs that each fit in memory.
fn groups(weights: impl Iterator<Item = u64>, all_in_one: bool) -> impl Iterator<Item = std::ops::Range<usize>> {
    let (mut groups, mut load) = (Vec::<std::ops::Range<usize>>::new(), 0);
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

/// The profile of each source and of each character. One may serve many sources, and need not name
/// the job's only character or, if there is none or it is for a take, its only source.
fn match_profiles(job: &Job, files: [&[Found]; 2]) -> Result<[Vec<Option<Profile>>; 2]> {
    let mut matched = files.map(|files| vec![None; files.len()]);
    for path in &job.profiles {
        let profile = Profile::read(path)?;
        let fault = |message: &str| Err(Error::usage(message).in_file(path));
        let mut places =
            files.map(|files| (0..files.len()).filter(|&index| profile.is_for(&files[index].path)).collect::<Vec<_>>());
        if places.iter().all(Vec::is_empty) {
            let group = usize::from(!files[1].is_empty() && !profile.is_for_takes());
            if files[group].len() != 1 {
                return fault("its `file` is none of this job's inputs; a name such as \"*.bvh\" fits several sources");
            }
            places[group].push(0);
        }
        if places[1].len() > 1 {
            return fault("its `file` fits several characters; add the folder to it");
        }
        for (matched, places) in matched.iter_mut().zip(places) {
            if places.into_iter().any(|place| matched[place].replace(profile.clone()).is_some()) {
                return fault("another profile is for the same file");
            }
        }
    }
    Ok(matched)
}

impl<'a, S: Sink> Run<'a, S> {
    fn clips_of(&self, reel: usize) -> impl Iterator<Item = Pick> + use<'a, S> {
        self.reels[reel].picked.iter().map(move |&(entry, rig)| (reel, entry, rig))
    }

    /// Whether a clip is a pose script to try on a character that is no humanoid. One for people passes over a folder's animals.
    fn plays_on_any_rig(&self, clip: &Pick, character: &Found) -> bool {
        let script = self.reels[clip.0].source.script();
        script
            .filter(|_| self.job.plays_scripts_directly())
            .is_some_and(|script| !(character.in_folder && crate::script::is_for_humanoids(script)))
    }

    fn own_rigs(&mut self) -> Result<()> {
        let (mut cast, mut on_model) = (Vec::<(_, _, Vec<_>)>::new(), None);
        for (index, Reel { source, .. }) in self.reels.iter().enumerate() {
            for rig in 0..source.rigs().len() {
                let clips: Vec<_> = self.clips_of(index).filter(|clip| clip.2 == rig).collect();
                // All the motions that play on the job's model are clips of that one character.
                if source.model().is_some() && !clips.is_empty() && *on_model.get_or_insert(cast.len()) < cast.len() {
                    on_model.iter().for_each(|&actor| cast[actor].2.extend(&clips));
                    continue;
                }
                cast.extend(
                    (!clips.is_empty()).then(|| (source.character_name(rig), Form::Own { source, rig }, clips)),
                );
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
        let weight = |actor: &Actor| {
            let reel = &self.reels[actor.clips[0].0];
            GROWTH * reel.file_size * actor.clips.len() as u64 / reel.source.entries().len() as u64
        };
        let groups: Vec<_> = groups(actors.iter().map(weight), false).collect();
        groups.into_iter().for_each(|group| self.perform(&actors[group]));
        Ok(())
    }

    fn characters(
        &mut self,
        files: &[Found],
        opened: Vec<Result<std::result::Result<Target, Bodiless>>>,
    ) -> Result<()> {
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
                        Unmapped::NotHumanoid(_) => {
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
        self.perform(&actors);
        Ok(())
    }

    /// The clips that are of a character's kind. What is left out is counted: a creature if it has no
    /// clip, and otherwise each clip once.
    fn clips_for(&mut self, target: &Target, file: &Found, clips: &[Pick]) -> Vec<Pick> {
        let reels = self.reels;
        let body_of = |&(reel, _, rig): &Pick| reels[reel].bodies[rig].as_ref();
        let (suited, others): (Vec<_>, Vec<_>) = clips.iter().partition(|clip| {
            self.plays_on_any_rig(clip, file) || body_of(clip).is_some_and(|source| target.body.suits(source))
        });
        if suited.is_empty() && target.body.creature().is_some() {
            self.notes.leave_out(LeftOut::NonHumanoidCharacter);
            self.notes.warnings.push(mismatch(&target.body, target.character.path()));
            return suited;
        }
        for clip in others.into_iter().filter(|&clip| self.unsuited.insert(clip)) {
            let (source, Some(body)) = (&reels[clip.0].source, body_of(&clip)) else { continue };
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
                clips.iter().map(|&(reel, entry, _)| self.reels[reel].source.entries()[entry].name.as_str()),
                &[],
            );
            Actor { name, form, set: self.set, clips, clip_files }
        });
        actors.collect()
    }

    /// Solves the clips of some actors, each source clip once, and finishes the actors.
    fn perform(&mut self, actors: &[Actor]) {
        let (sink, reels) = (self.sink, self.reels);
        let (items, mut errors) = play_all(self.job, sink, reels, actors, self.progress, &mut self.notes.warnings);
        // A damaged clip fails alike for every character.
        let known: HashSet<_> = self.notes.errors.iter().map(Error::to_string).collect();
        errors.dedup();
        self.notes.errors.extend(errors.into_iter().filter(|error| !known.contains(&error.to_string())));

        let (job, inputs, sources_whole) = (self.job, &self.inputs, self.sources_whole);
        let finished: Vec<_> = actors
            .par_iter()
            .zip(items)
            .filter(|(_, items)| items.iter().any(Option::is_some))
            .map(|(actor, items)| {
                let whole = items.iter().all(Option::is_some)
                    && match actor.form {
                        Form::Own { source, .. } if source.model().is_none() => {
                            sources_whole || (job.select.is_empty() && !reels[actor.clips[0].0].damaged)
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
