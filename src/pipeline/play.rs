//! Playing clips on targets. Each clip is solved once on its own rig, however many targets play it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::clip::SourceClip;
use super::gaze::map_gaze;
use super::pins::Performer;
use super::progress::{Cancel, Progress};
use super::rigged::{BoundPoses, BoundRig, Rigged};
use super::secondary::Secondary;
use super::solved::SolvedClip;
use super::target::Target;
use crate::clip::{Clip, ScalarTrack};
use crate::export::Puppet;
use crate::motion::Motion;
use crate::retarget::Retargeter;
use crate::solve::{Poses, solve};
use crate::{Error, Result, Warning, parallel};

/// A target, and the clips that it plays as indices into a list of them.
pub type Playlist<'a> = (&'a Target, &'a [usize]);

/// What [`play_all`] made.
#[derive(Debug)]
#[non_exhaustive]
pub struct Played<T> {
    /// By playlist and then by clip, with `None` where that failed.
    pub items: Vec<Vec<Option<T>>>,
    /// Why those failed.
    pub errors: Vec<Error>,
    /// What was worked around.
    pub warnings: Vec<Warning>,
}

impl Target {
    /// Solves a clip, retargets it if need be, and adds the secondary motion. For many, [`play_all`] is faster.
    pub fn play(&self, clip: &SourceClip) -> Result<SolvedClip> {
        let clips = std::slice::from_ref(clip);
        let mut played = play_all(clips, &[(self, &[0])], &|_, _| {}, &Cancel::default(), &|_, _, solved| Ok(solved))?;
        match played.items[0].pop().flatten() {
            Some(solved) => Ok(SolvedClip { warnings: played.warnings, ..solved }),
            None => Err(played.errors.swap_remove(0)),
        }
    }
}

/// Plays some of the `clips` on each target, on all threads. It fails only if it is cancelled.
///
/// `keep` gets the index of the playlist, the clip's place in that and the solved clip. It says what is kept of it,
/// so that the poses of a whole library need not be in memory at once.
///
/// ```
/// # use ikbake::{Access, Cancel, Character, ExportOptions, Exporter, Format, Source, Target, play_all};
/// # let source = Source::open("samples/moves.motn")?;
/// # let hero = Target::new(Character::open("samples/characters/chibi.glb", Access::OwnFolder)?, Default::default())?;
/// let clips = [source.find("walk")?, source.find("kick")?];
/// let (options, cancel) = (ExportOptions::from(Format::Glb), Cancel::default());
/// let progress = &|done, total| println!("{done} of {total}");
/// let played = play_all(&clips, &[(&hero, &[0, 1])], progress, &cancel, &|_, _, solved| solved.encode(&options))?;
/// let file = Exporter::new(&hero, options)?.export(played.items.into_iter().flatten().flatten().collect())?;
/// assert_eq!(file.clips.len(), 2);
/// # Ok::<(), ikbake::Error>(())
/// ```
pub fn play_all<T: Send>(
    clips: &[SourceClip],
    playlists: &[Playlist],
    progress: Progress,
    cancel: &Cancel,
    keep: &(dyn Fn(usize, usize, SolvedClip) -> Result<T> + Sync),
) -> Result<Played<T>> {
    let empty = |(_, clips): &Playlist| Vec::from_iter(clips.iter().map(|_| None));
    let items = Mutex::new(Vec::from_iter(playlists.iter().map(empty)));
    let store = |task: &Task, solved| {
        let item = keep(task.playlist, task.place, solved)?;
        parallel::lock(&items)[task.playlist][task.place] = Some(item);
        Ok(())
    };
    let (errors, warnings) = run(clips, playlists, progress, cancel, &store)?;
    let items = std::mem::take(&mut *parallel::lock(&items));
    Ok(Played { items, errors, warnings })
}

/// One clip on one target. The fields are in the order of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Task {
    /// Counts the runs of clips that have one source and the same options.
    run: usize,
    rig: usize,
    clip: usize,
    /// A clip is solved as authored for its own rig, and made ready to be fitted for any other.
    is_for_characters: bool,
    playlist: usize,
    place: usize,
}

struct Work<'a> {
    clips: &'a [SourceClip],
    playlists: &'a [Playlist<'a>],
    secondaries: Vec<Option<Secondary>>,
    store: &'a (dyn Fn(&Task, SolvedClip) -> Result<()> + Sync),
}

fn run(
    clips: &[SourceClip],
    playlists: &[Playlist],
    progress: Progress,
    cancel: &Cancel,
    store: &(dyn Fn(&Task, SolvedClip) -> Result<()> + Sync),
) -> Result<(Vec<Error>, Vec<Warning>)> {
    let mut runs = vec![0; clips.len()];
    for (index, pair) in clips.windows(2).enumerate() {
        let is_alike = pair[0].source.is(&pair[1].source) && pair[0].options == pair[1].options;
        runs[index + 1] = runs[index] + usize::from(!is_alike);
    }
    let prepared = parallel::all(playlists.len(), |playlist| {
        let (target, own) = playlists[playlist];
        Secondary::new(target, own.iter().any(|&clip| clips[clip].source.script().is_some()))
    });
    let mut work = Work { clips, playlists, secondaries: Vec::new(), store };
    let (mut errors, mut warnings, mut tasks) = (Vec::new(), Vec::new(), Vec::new());
    for (playlist, (secondary, (target, own))) in prepared.into_iter().zip(playlists).enumerate() {
        match &secondary {
            Ok(secondary) => {
                warnings.extend(secondary.iter().flat_map(|secondary| secondary.warnings.clone()));
                for (place, &clip) in own.iter().enumerate() {
                    let (run, rig, is_for_characters) = (runs[clip], clips[clip].rig, !target.is_own);
                    tasks.push(Task { run, rig, clip, is_for_characters, playlist, place });
                }
            }
            Err(error) => errors.push(error.clone()),
        }
        work.secondaries.push(secondary.ok().flatten());
    }
    tasks.sort_unstable();

    let done = AtomicUsize::new(0);
    let by_rig: Vec<_> = tasks.chunk_by(|a, b| (a.run, a.rig) == (b.run, b.rig)).collect();
    let results = parallel::all(by_rig.len(), |rig| {
        let mut players = BTreeMap::new();
        for task in by_rig[rig].iter().take_while(|_| cancel.check().is_ok()) {
            players.entry(task.playlist).or_insert_with(|| Player::new(playlists[task.playlist].0, &clips[task.clip]));
        }
        let by_clip: Vec<_> =
            by_rig[rig].chunk_by(|a, b| (a.clip, a.is_for_characters) == (b.clip, b.is_for_characters)).collect();
        parallel::all(by_clip.len(), |clip| {
            if cancel.check().is_err() {
                return Vec::new();
            }
            let results = work.play_clip(by_clip[clip], &players);
            progress(done.fetch_add(results.len(), Ordering::Relaxed) + results.len(), tasks.len());
            results
        })
    });
    cancel.check()?;
    for result in results.into_iter().flatten().flatten() {
        match result {
            Ok(own) => warnings.extend(own),
            Err(error) => errors.push(error),
        }
    }
    Ok((errors, warnings))
}

impl Work<'_> {
    /// Does the `tasks` of one clip, and returns the warnings of each.
    fn play_clip(&self, tasks: &[Task], players: &BTreeMap<usize, Result<Player>>) -> Vec<Result<Vec<Warning>>> {
        let (source, mut results) = (&self.clips[tasks[0].clip], Vec::new());
        let path = source.source.path();
        if let Some(script) = source.direct_script() {
            for task in tasks {
                let Some(secondary) = &self.secondaries[task.playlist] else { continue };
                let solved = secondary.play_script(script, source, self.playlists[task.playlist].0);
                results.push(solved.and_then(|solved| self.finish(task, solved)).map_err(|error| error.in_file(path)));
            }
            return results;
        }
        let (clip, poses) = match source.solve(None, tasks[0].is_for_characters) {
            Ok(solved) => solved,
            Err(error) => return vec![Err(error.in_clip(source.name()).in_file(path)); tasks.len()],
        };
        let motion = source.body().map(|body| Motion::new(&**body, &clip, &poses, source.options.mirror));
        for task in tasks {
            let (target, player) = (self.playlists[task.playlist].0, players[&task.playlist].as_ref());
            let solved = match target.rigged().filter(|_| !target.is_own && clip.is_face_alone()) {
                Some(rigged) => play_face(source, target, rigged, &poses),
                None => player.map_err(Clone::clone).and_then(|it| it.play(source, &clip, &poses, motion.as_ref())),
            };
            let finished = solved.and_then(|solved| self.finish(task, solved));
            results.push(finished.map_err(|error| error.in_clip(source.name()).in_file(target.path())));
        }
        results
    }

    fn finish(&self, task: &Task, mut solved: SolvedClip) -> Result<Vec<Warning>> {
        if let Some(secondary) = &self.secondaries[task.playlist] {
            secondary.apply(&mut solved)?;
        }
        let warnings = solved.warnings.clone();
        (self.store)(task, solved)?;
        Ok(warnings)
    }
}

/// Plays the morphs of some solved `poses` on a character that stays as it rests.
fn play_face(source: &SourceClip, target: &Target, rigged: &Rigged, poses: &Poses) -> Result<SolvedClip> {
    let (rig, mut clip) = (rigged.character.skeleton(), Clip::new(source.name(), poses.timing()));
    clip.morphs
        .extend(poses.morphs().iter().map(|(name, weights)| (name.clone(), ScalarTrack::Frames(weights.clone()))));
    let whole = BoundRig::whole(&rigged.character, rig, rigged.body.as_ref().ok());
    let bound = BoundRig { puppet: whole.puppet.face_alone().into(), ..whole };
    let lead = BoundPoses { bound, poses: solve(rig, &clip)?.into(), contacts: Vec::new() };
    Ok(SolvedClip::new(source, target, clip.into(), lead))
}

/// Plays the clips of one source rig on one target.
struct Player<'a> {
    target: &'a Target,
    /// `None` if they play as they were authored.
    retargeter: Option<Retargeter<'a>>,
    bound: BoundRig,
}

impl<'a> Player<'a> {
    /// For the clips that have the rig and the options of this one.
    fn new(target: &'a Target, clip: &SourceClip) -> Result<Self> {
        let (own, body) = (&clip.source.rigs()[clip.rig], clip.source.body(clip.rig)?);
        let as_authored = |bound| Ok(Self { target, retargeter: None, bound });
        let is_unchanged = match target.rigged() {
            Some(rigged) => {
                let is_plain = !clip.needs_retargeting() && target.options.scene.is_empty();
                rigged.body.is_err() || (is_plain && clip.options.no_cleanup && rigged.options.limits.is_empty())
            }
            None if clip.options.moves_body()
                || target
                    .source()
                    .is_some_and(|source| source.rigs().get(clip.rig).map(|it| it.joints()) != Some(own.joints())) =>
            {
                return Err(Error::usage("its target was made for a clip with another rig or other options"));
            }
            None => true,
        };
        // A clip that is on the target's own skeleton already, with nothing to change, keeps all its tracks.
        if let Some(character) = target.character().filter(|it| is_unchanged && it.skeleton().joints() == own.joints())
        {
            return as_authored(BoundRig::whole(character, own, clip.body()));
        }
        match (target.rigged(), body) {
            (Some(rigged), Ok(body)) => {
                let (retargeter, bound) = rigged.retargeter((&**body).into(), &clip.options)?;
                Ok(Self { target, retargeter: Some(retargeter), bound })
            }
            (_, Err(reason)) if !target.is_own => Err(reason.in_file(clip.source.path())),
            _ => as_authored(BoundRig::new(own, Puppet::for_source(&clip.source, clip.rig)?, clip.body())),
        }
    }

    /// The `clip` of the `source` gave these `poses`, of which `motion` is the analysis.
    fn play(
        &self,
        source: &SourceClip,
        clip: &Arc<Clip>,
        poses: &Arc<Poses>,
        motion: Option<&Motion>,
    ) -> Result<SolvedClip> {
        let (target, mut bound) = (self.target, self.bound.clone());
        let (Some(retargeter), Some(motion), Some(rigged)) = (&self.retargeter, motion, target.rigged()) else {
            if let Some((_, rig)) = &source.edited {
                bound.rig = rig.clone();
            }
            let contacts = motion.map_or_else(|| poses.still_tips(&bound.rig), Motion::contacts);
            let mut clip = clip.clone();
            if let Some(motion) = motion {
                motion.describe_gait(motion.view.figure.size, Arc::make_mut(&mut clip));
            }
            let lead = BoundPoses { bound, poses: poses.clone(), contacts };
            return Ok(SolvedClip {
                measures: motion.map(Motion::measures),
                ..SolvedClip::new(source, target, clip, lead)
            });
        };
        let performer = Performer { rigged, retargeter, motion };
        let (mut made, others, pins_missed) = target.options.scene.solve(performer, &source.options, !target.is_own)?;
        map_gaze(&rigged.character, &bound.rig, &mut made.poses);
        let lead = BoundPoses { bound, poses: made.poses.into(), contacts: made.contacts };
        let solved = SolvedClip::new(source, target, made.clip.into(), lead);
        Ok(SolvedClip { others, pins_missed, measures: Some(made.measures), ..solved })
    }
}
