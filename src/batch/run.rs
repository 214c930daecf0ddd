//! Running a job: opening its inputs, taking its characters in groups, and noting what fails.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::destination::Destination;
use super::files::{self, Found, Inputs};
use super::group::{Group, Output};
use super::job::Job;
use super::profiles::match_profiles;
use super::report::{LeftOut, Notes};
use super::sources::{SourceFile, find_clip, leave_out_bodiless, open_sources};
use super::unused::unused_options;
use crate::import::{ImportOptions, Source};
use crate::names::{file_name, file_names};
use crate::profile::Profile;
use crate::{BodyKind, Error, ErrorKind, Progress, Result, Scene, SolvedClip, Target, TargetOptions, parallel};

/// Characters are taken in groups whose results need about this many bytes. Each source clip is
/// solved once for a whole group, and memory does not grow with the number of characters.
const GROUP_BYTES: u64 = 192 << 20;

/// What a subcommand asks of a run.
#[derive(Default)]
pub(super) struct Plan<'a> {
    /// Where results go. It is not searched for inputs.
    pub output: Option<&'a Path>,
    /// For a bake, its files.
    pub destination: Option<&'a Destination<'a>>,
    /// How many of the job's clips it wants, if not all.
    pub most_clips: Option<usize>,
}

/// What a subcommand does with each group of outputs.
pub(super) type Work<'a> = &'a mut (dyn FnMut(&mut Group) -> Result<()> + Send);

/// A target with the name that it asks for, and its clips.
type Unnamed = (String, Target, Vec<usize>);

struct Run<'a> {
    job: &'a Job,
    destination: Option<&'a Destination<'a>>,
    work: Work<'a>,
    options: TargetOptions,
    group: Group<'a>,
    names: Vec<String>,
    /// The clips that some character could not play.
    unsuited: HashSet<usize>,
}

/// Solves a job's clips on its characters, and writes nothing. `keep` gets each character's name with a solved clip, on
/// any thread, and says what is kept of it. Results come by character and then by clip, and what fails is noted.
pub fn solve<T: Send>(
    job: &Job,
    progress: Progress,
    keep: &(dyn Fn(&str, SolvedClip) -> Result<T> + Sync),
) -> Result<(Vec<T>, Notes)> {
    let mut kept = Vec::new();
    let (notes, _) = run(job, &Plan::default(), progress, &mut |group| {
        kept.extend(group.play(&|output, _, solved| keep(&output.name, solved), |_, _, own| Ok(own))?);
        Ok(())
    })?;
    Ok((kept.into_iter().flatten().collect(), notes))
}

/// Runs a job. Only a wrong call is an `Err`: any other failure is noted, and the rest goes on.
pub(super) fn run(job: &Job, plan: &Plan, progress: Progress, work: Work) -> Result<(Notes, Inputs)> {
    job.check()?;
    job.on_threads(|| {
        let (mut notes, destination) = (Notes::default(), plan.destination);
        let characters = find_inputs(job, &job.onto, plan, &[], &mut notes);
        let found = files::open_zips(job, find_inputs(job, &job.clips, plan, &characters, &mut notes));
        let [source_profiles, profiles] = match_profiles(job, [&found, &characters])?;
        let (mut named, paths) = (job.clone(), found.iter().chain(&characters).map(|file| file.path.as_path()));
        let inputs = Inputs::of(paths.chain(named.paths_mut().map(|path| path.as_path())));

        // The first character opens while the sources do, unless it needs their clips for its scene.
        let mut options = job.target_options();
        let ahead = characters.first().filter(|_| !job.has_scene());
        let (sources, mut first) = parallel::join(
            || open_sources(job, &found, &source_profiles, destination, &mut notes),
            || ahead.map(|file| open_target(job, destination, file, &profiles[0], &options)),
        );
        let mut sources = sources.map_err(|error| notes.errors.push(error)).unwrap_or_default();
        super::edits::apply(job, &mut sources, &mut notes);
        leave_out_bodiless(job, &mut sources, destination, &mut notes);
        if !sources.is_empty() {
            notes.warnings.extend(unused_options(job, &sources, &profiles));
            options.scene = open_scene(job, &sources)?.into();
        }
        let has_body = |target: &&Target| target.body_kind().is_body();
        if let Some(most) = plan.most_clips {
            keep_best(&mut sources, most, first.iter().flatten().find(has_body), &mut notes);
        }
        options.like = sources.iter().flat_map(|file| file.creatures.clone()).collect();
        // What is no humanoid may be a copy of a source's skeleton, which was not known when it was opened.
        let is_humanoid = |target: &Target| target.body_kind() == BodyKind::Humanoid;
        first = first.filter(|first| options.like.is_empty() || first.as_ref().is_ok_and(is_humanoid));

        let group = Group::new(job, sources, characters.len().max(1), progress, inputs, notes);
        let mut run = Run { job, destination, work, options, group, names: Vec::new(), unsuited: HashSet::new() };
        let is_on_own_rig = |clip: &usize| job.onto.is_empty() || run.is_copied(*clip);
        let own = Vec::from_iter((0..run.group.clips.len()).filter(is_on_own_rig));
        let has_others = own.len() < run.group.clips.len();
        run.own_rigs(own)?;
        if has_others {
            run.all_characters(&characters, &profiles, first)?;
        }
        let Group { clips, mut notes, inputs, has_results, .. } = run.group;
        if !has_results && notes.errors.is_empty() {
            let left_out = notes.left_out_in_words();
            let missing = if clips.len() == run.unsuited.len() { "clips" } else { "characters" };
            let why = if left_out.is_empty() { String::new() } else { format!(" (left out: {left_out})") };
            notes.errors.push(Error::new(format!("there is nothing to do: no usable {missing} were found{why}")));
        }
        Ok((notes, inputs))
    })
}

/// The files at some paths, without those that the same job wrote into them earlier.
fn find_inputs(job: &Job, paths: &[PathBuf], plan: &Plan, characters: &[Found], notes: &mut Notes) -> Vec<Found> {
    let mut found = files::find(job, paths, plan.output, &mut notes.errors);
    let is_output = |file: &Found| plan.destination.is_some_and(|it| it.holds_earlier(&file.path, characters));
    for _ in found.extract_if(.., |file| file.in_folder && is_output(file)) {
        notes.leave_out(LeftOut::EarlierOutput);
    }
    found
}

fn open_target(
    job: &Job,
    destination: Option<&Destination>,
    file: &Found,
    profile: &Option<Profile>,
    options: &TargetOptions,
) -> Result<Target> {
    let options = TargetOptions { profile: profile.clone(), ..options.clone() };
    match destination.and_then(|destination| destination.bank.as_ref()) {
        Some(bank) => Target::shenmue(bank.family.clone(), options),
        None if job.has_scene() => Target::new(job.character(&file.path)?, options),
        None => {
            let like =
                Vec::from_iter(options.like.iter().map(|it| (it.source(), it.source().profile(), it.rig_index())));
            let settings = (TargetOptions { like: Vec::new(), ..options.clone() }, like);
            job.workspace.open(&file.path, &settings, || Target::new(job.character(&file.path)?, options.clone()))
        }
    }
}

fn open_scene(job: &Job, sources: &[SourceFile]) -> Result<Scene> {
    let mut scene = Scene::default();
    for partner in &job.partners {
        let character = job.character(&partner.file)?;
        let clip = partner.clip.as_ref().map(|name| find_clip(job, sources, name)).transpose()?;
        scene.add_partner(partner, character, clip.map(|(_, clip)| clip), job.target_options().root_motion)?;
    }
    for prop in &job.props {
        let model = job.character(&prop.file)?;
        match Source::open_with(
            &prop.file,
            &ImportOptions { files: Some(job.files_at(&prop.file)), ..Default::default() },
        ) {
            Err(error) if error.kind != ErrorKind::Unrelated => return Err(error),
            source => scene.add_prop(prop, model, source.as_ref().ok())?,
        }
    }
    job.pins.iter().try_for_each(|pin| scene.add_pin(pin))?;
    if let Some(path) = &job.ground {
        scene.set_ground(job.character(path)?)?;
    }
    Ok(scene)
}

/// Keeps only the first clips, if there are more than there is `room` for.
fn keep_best(sources: &mut [SourceFile], mut room: usize, target: Option<&Target>, notes: &mut Notes) {
    let clips = sources.iter().map(|file| file.picked.len()).sum();
    if room < clips {
        notes.took_only(room, clips);
        for file in sources {
            file.keep_best(room, target);
            room -= file.picked.len();
        }
    }
}

/// Splits items with these weights into runs that each fit in memory.
fn split_by_weight(weights: impl Iterator<Item = u64>, all_in_one: bool) -> Vec<Range<usize>> {
    let (mut runs, mut load) = (Vec::<Range<usize>>::new(), 0);
    for (index, weight) in weights.enumerate() {
        load += weight;
        match runs.last_mut() {
            Some(run) if all_in_one || load <= GROUP_BYTES => run.end += 1,
            _ => {
                runs.push(index..index + 1);
                load = weight;
            }
        }
    }
    runs
}

impl Run<'_> {
    /// Whether a clip goes into the output just as its own bank stores it.
    fn is_copied(&self, clip: usize) -> bool {
        self.destination.is_some_and(|destination| destination.copies(&self.group.clips[clip]))
    }

    /// Plays the clips that are in `order` on their own rigs.
    fn own_rigs(&mut self, mut order: Vec<usize>) -> Result<()> {
        let (clips, source_of) = (&self.group.clips, &self.group.source_of);
        order.sort_by_key(|&index| (source_of[index], clips[index].rig_index()));
        // All the motions that play on one model or character are clips of it.
        let (mut rigs, mut places) = (Vec::<Vec<usize>>::new(), HashMap::new());
        for index in order {
            let place =
                *places.entry((clips[index].source().character_file(), clips[index].rig_index())).or_insert(rigs.len());
            match rigs.get_mut(place) {
                Some(own) => own.push(index),
                None => rigs.push(vec![index]),
            }
        }
        self.expect(rigs.len())?;
        let options = &self.options;
        let format = self.destination.and_then(|destination| destination.options.format());
        let targets =
            parallel::all(rigs.len(), |rig| Target::default_for(&clips[rigs[rig][0]], format, options.clone()));
        let mut unnamed = Vec::new();
        for (own, target) in rigs.into_iter().zip(targets) {
            match target {
                Ok(target) => {
                    unnamed.push((clips[own[0]].source().character_name(clips[own[0]].rig_index()), target, own))
                }
                Err(error) => self.group.notes.errors.push(error),
            }
        }
        let outputs = self.name(unnamed);
        let weight = |output: &Output| self.group.source(output.clips[0]).weight(output.clips.len());
        for run in split_by_weight(outputs.iter().map(weight), false) {
            self.play(outputs[run].to_vec())?;
        }
        Ok(())
    }

    /// Takes the characters in groups. The `first` may have been opened ahead.
    fn all_characters(
        &mut self,
        files: &[Found],
        profiles: &[Option<Profile>],
        first: Option<Result<Target>>,
    ) -> Result<()> {
        let keys: u64 = self.group.weights.iter().sum();
        let (job, destination, mut opened) = (self.job, self.destination, Vec::from_iter(first));
        let is_one_file = destination.is_some_and(Destination::is_one_file);
        for run in split_by_weight(files.iter().map(|file| 2 * file.size + keys), is_one_file) {
            let (unopened, options) = (Vec::from_iter(run.start + opened.len()..run.end), &self.options);
            opened.extend(parallel::map(unopened, |it| {
                open_target(job, destination, &files[it], &profiles[it], options)
            }));
            self.characters(&files[run], std::mem::take(&mut opened))?;
        }
        Ok(())
    }

    fn characters(&mut self, files: &[Found], opened: Vec<Result<Target>>) -> Result<()> {
        let (mut unnamed, mut failed) = (Vec::new(), 0);
        for (file, target) in files.iter().zip(opened) {
            match target {
                Ok(target) => match self.clips_for(&target, file) {
                    Some(clips) if clips.is_empty() => {}
                    Some(clips) => {
                        unnamed.push((target.character().map_or("", |it| it.skeleton().name()).into(), target, clips))
                    }
                    None => failed += 1,
                },
                Err(error) if file.passes_over(&error) => {}
                Err(error) => {
                    self.group.notes.errors.push(error);
                    failed += 1;
                }
            }
        }
        self.expect(unnamed.len() + failed)?;
        let to_play: usize = unnamed.iter().map(|(.., clips)| clips.len()).sum();
        let wanted = (0..self.group.clips.len()).filter(|&clip| !self.is_copied(clip)).count();
        self.group.advance(files.len() * wanted - to_play);
        let outputs = self.name(unnamed);
        // Where each clip has a file of its own, none need wait in memory for the rest.
        let all_at_once = !self.destination.is_some_and(Destination::writes_each_clip);
        for sources in split_by_weight(self.group.weights.iter().copied(), all_at_once) {
            let is_taken = |clip: usize| sources.contains(&self.group.source_of[clip]);
            self.play(outputs.iter().filter_map(|output| output.only(is_taken)).collect())?;
        }
        Ok(())
    }

    /// The clips that a character can play, or `None` if it counts as a failed output. What is left out is counted:
    /// a character that is no humanoid if it has no clip, and otherwise each clip once.
    fn clips_for(&mut self, target: &Target, file: &Found) -> Option<Vec<usize>> {
        let wanted = Vec::from_iter((0..self.group.clips.len()).filter(|&clip| !self.is_copied(clip)));
        let Group { clips, notes, .. } = &mut self.group;
        let (suited, others): (Vec<_>, Vec<_>) =
            wanted.into_iter().partition(|&clip| target.takes(&clips[clip], !file.in_folder));
        let kind = target.body_kind();
        if others.is_empty() {
            return Some(suited);
        } else if kind == BodyKind::Other && (file.in_folder || !suited.is_empty()) {
            notes.leave_out(LeftOut::NonHumanoidCharacter);
            notes.warnings.push(target.mismatch());
            return Some(suited);
        } else if !kind.is_body() {
            notes.errors.push(target.mismatch());
            return Some(suited).filter(|suited| !suited.is_empty());
        }
        let is_creature = kind == BodyKind::Creature;
        if suited.is_empty() {
            if is_creature && file.in_folder {
                notes.leave_out(LeftOut::NonHumanoidCharacter);
                notes.warnings.push(target.mismatch());
            // If a humanoid is the only character, the job fails for having nothing to do.
            } else if !file.in_folder && (is_creature || self.job.onto.len() > 1) {
                notes.errors.push(target.mismatch());
            }
            if is_creature {
                return Some(suited);
            }
        }
        for clip in others.into_iter().filter(|&clip| self.unsuited.insert(clip)) {
            match clips[clip].body_kind() {
                Ok(BodyKind::Humanoid) => notes.leave_out(LeftOut::HumanoidClip),
                Ok(BodyKind::Creature) => notes.leave_out(LeftOut::NonHumanoidClip),
                _ => continue,
            }
            if suited.is_empty() && clip == 0 {
                notes.warnings.push(clips[clip].mismatch());
            }
        }
        Some(suited)
    }

    fn expect(&self, outputs: usize) -> Result<()> {
        self.destination.map_or(Ok(()), |destination| destination.expect_characters(outputs))
    }

    fn name(&mut self, unnamed: Vec<Unnamed>) -> Vec<Output> {
        let names = file_names(unnamed.iter().map(|(name, ..)| name.as_str()), &self.names);
        self.names.extend(names.iter().cloned());
        let mut outputs = Vec::new();
        for ((wanted, target, clips), name) in unnamed.into_iter().zip(names) {
            if name != file_name(&wanted) {
                let message = format!("the name `{wanted}` is taken, so it is called `{name}`");
                self.group.notes.warnings.push(Error::new(message).in_file(target.path()));
            }
            let clip_files = file_names(clips.iter().map(|&clip| self.group.clips[clip].name()), &[]);
            outputs.push(Output { name, target, clips, clip_files });
        }
        outputs
    }

    fn play(&mut self, outputs: Vec<Output>) -> Result<()> {
        self.group.outputs = outputs;
        (self.work)(&mut self.group)?;
        self.group.outputs.clear();
        Ok(())
    }
}
