//! Playing clips on targets. Each clip is solved once on its own rig, however many targets play it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::clip::SourceClip;
use super::decoded::{DecodedClip, SourcePoses, Window};
use super::long::LongClip;
use super::player::{Player, play};
use super::progress::{Cancel, Progress};
use super::secondary::Secondary;
use super::solved::SolvedClip;
use super::target::Target;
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
    is_for_bank: bool,
    playlist: usize,
    place: usize,
}

struct Work<'a> {
    clips: &'a [SourceClip],
    playlists: &'a [Playlist<'a>],
    secondaries: Vec<Option<Arc<Secondary>>>,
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
                    let is_for_bank = target.family.is_some();
                    tasks.push(Task { run, rig, clip, is_for_characters, is_for_bank, playlist, place });
                }
            }
            Err(error) => errors.push(error.clone()),
        }
        work.secondaries.push(secondary.ok().flatten().map(Arc::new));
    }
    tasks.sort_unstable();

    let done = AtomicUsize::new(0);
    let by_rig: Vec<_> = tasks.chunk_by(|a, b| (a.run, a.rig) == (b.run, b.rig)).collect();
    let results = parallel::all(by_rig.len(), |rig| {
        let mut players = BTreeMap::new();
        for task in by_rig[rig].iter().take_while(|_| cancel.check().is_ok()) {
            players.entry(task.playlist).or_insert_with(|| Player::new(playlists[task.playlist].0, &clips[task.clip]));
        }
        let solving = |task: &Task| (task.clip, task.is_for_characters, task.is_for_bank);
        let by_clip: Vec<_> = by_rig[rig].chunk_by(|a, b| solving(a) == solving(b)).collect();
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
        let mut decoded = DecodedClip::new(source, None, tasks[0].is_for_characters);
        if tasks[0].is_for_bank {
            decoded = decoded.and_then(DecodedClip::for_bank);
        }
        let decoded = match decoded {
            Ok(decoded) => Arc::new(decoded),
            Err(error) => return vec![Err(error.in_clip(source.name()).in_file(path)); tasks.len()],
        };
        let long = Vec::from_iter(tasks.iter().map(|task| {
            LongClip::new(&decoded, self.playlists[task.playlist].0, self.secondaries[task.playlist].as_ref())
        }));
        let is_whole = long.iter().any(|long| matches!(long, Ok(None)));
        let whole = match is_whole.then(|| decoded.solve(0..decoded.timing.frames())).transpose() {
            Ok(whole) => whole,
            Err(error) => return vec![Err(error.in_clip(source.name()).in_file(path)); tasks.len()],
        };
        let motion = whole.as_ref().and_then(SourcePoses::motion);
        for (task, long) in tasks.iter().zip(long) {
            let (target, player) = (self.playlists[task.playlist].0, &players[&task.playlist]);
            let finished = long.and_then(|long| match (long, &whole) {
                (None, Some(whole)) => {
                    self.finish(task, play(target, player, whole, motion.as_ref(), &mut Window::whole(decoded.timing))?)
                }
                (long, _) => {
                    long.map_or(Ok(()), |long| (self.store)(task, long.into_solved(player)?)).map(|()| Vec::new())
                }
            });
            results.push(finished.map_err(|error| error.in_clip(source.name()).in_file(target.path())));
        }
        results
    }

    fn finish(&self, task: &Task, mut solved: SolvedClip) -> Result<Vec<Warning>> {
        if let Some(secondary) = &self.secondaries[task.playlist] {
            secondary.apply(&mut solved, true, None)?;
        }
        let warnings = solved.warnings.clone();
        (self.store)(task, solved)?;
        Ok(warnings)
    }
}
