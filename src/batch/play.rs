//! Solving clips on actors, in parallel. Each source clip is solved once, however many actors play it.

use std::path::Path;

use rayon::prelude::*;

use super::ensemble::{Ensemble, Role};
use super::job::Job;
use super::reels::{Pick, Reel};
use super::rigging::Rigging;
use super::set::facing;
use super::sink::{Actor, Form, Sink, Solved};
use crate::export::Puppet;
use crate::retarget::{Motion, Retargeter};
use crate::solve::Solver;
use crate::{Error, Result, Warning};

/// What a sink made of each of an actor's clips, with `None` where that failed.
type Items<S> = Vec<Option<<S as Sink>::Item>>;

/// The items of each actor, and the errors.
pub(super) fn play_all<S: Sink>(
    job: &Job,
    sink: &S,
    reels: &[Reel],
    actors: &[Actor],
    progress: &(dyn Fn(usize) + Sync),
    warnings: &mut Vec<Warning>,
) -> (Vec<Items<S>>, Vec<Error>) {
    let riggings: Vec<_> = actors.par_iter().map(|actor| Rigging::new(job, reels, actor)).collect();
    let mut errors: Vec<_> = riggings.iter().filter_map(|rigging| rigging.as_ref().err()).cloned().collect();
    warnings.extend(riggings.iter().flatten().flatten().flat_map(|rigging| rigging.warnings.clone()));
    let rigged = (0..actors.len()).filter(|&actor| riggings[actor].is_ok());
    let parts_of =
        |actor: usize| actors[actor].clips.iter().zip(0..).map(move |(&clip, index)| Part { clip, actor, index });
    let mut parts: Vec<_> = rigged.flat_map(parts_of).collect();
    parts.sort_unstable();

    let rigging = |part: &Part| riggings[part.actor].iter().flatten().next();
    let take = |part: &Part, solved: &Solved| finish(job, sink, &actors[part.actor], rigging(part), solved);
    let play_clip = |reel: &Reel, routes: &[Result<Route>], parts: &[Part]| {
        let items = match reel.source.script().filter(|_| job.plays_scripts_directly()) {
            Some(script) => {
                let rigged = parts.iter().filter_map(|part| Some((part, rigging(part)?)));
                rigged
                    .map(|(part, it)| it.play(job, script, &reel.source, part.index, |solved| take(part, solved)))
                    .collect()
            }
            None => play(job, take, reels, parts, actors, routes),
        };
        progress(parts.len());
        items
    };
    let play_rig = |parts: &[Part]| -> Vec<Vec<_>> {
        let by_clip: Vec<_> = parts.chunk_by(|a, b| a.clip == b.clip).collect();
        let Pick { reel, rig, .. } = parts[0].clip;
        let routes =
            Vec::from_iter(by_clip[0].iter().map(|part| Route::new(job, &reels[reel], rig, &actors[part.actor])));
        by_clip.into_par_iter().with_max_len(8).map(|parts| play_clip(&reels[reel], &routes, parts)).collect()
    };
    let by_rig = parts.chunk_by(|a, b| (a.clip.reel, a.clip.rig) == (b.clip.reel, b.clip.rig));
    let results: Vec<_> = Vec::from_iter(by_rig).into_par_iter().map(play_rig).collect();

    let mut items: Vec<Vec<_>> = actors.iter().map(|actor| actor.clips.iter().map(|_| None).collect()).collect();
    for (part, result) in parts.iter().zip(results.into_iter().flatten().flatten()) {
        match result {
            Ok((item, own)) => {
                items[part.actor][part.index] = Some(item);
                warnings.extend(own);
            }
            Err(error) => errors.push(error),
        }
    }
    (items, errors)
}

/// Hands a clip to the sink, after the passes that follow the solve if the actor has any. Those may give warnings.
fn finish<S: Sink>(
    job: &Job,
    sink: &S,
    actor: &Actor,
    rigging: Option<&Rigging>,
    solved: &Solved,
) -> Result<(S::Item, Vec<Warning>)> {
    let mut warnings = Vec::new();
    let item = match rigging {
        Some(rigging) => {
            let to_scene = actor.form.character().map(facing).unwrap_or_default();
            let ground = actor.set.ground.as_ref().map(|ground| (&ground.0, to_scene));
            rigging.finish(job, solved, ground, &mut warnings, |solved| sink.take(actor, solved))
        }
        None => sink.take(actor, solved),
    };
    let located = |warning: Warning| warning.in_clip(&solved.clip.name).in_file(actor.form.path());
    Ok((item?, warnings.into_iter().map(located).collect()))
}

/// How one source rig plays on one actor.
struct Route<'a> {
    retargeter: Option<Retargeter<'a>>,
    puppet: Puppet,
}

/// One clip for one actor. The fields are in the order of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    clip: Pick,
    actor: usize,
    /// Its place among the actor's clips.
    index: usize,
}

impl<'a> Route<'a> {
    fn new(job: &Job, reel: &Reel, rig: usize, actor: &Actor<'a>) -> Result<Self> {
        // A clip that is on the actor's own skeleton already, with nothing to change, keeps all its tracks.
        let as_authored = match actor.form {
            Form::Own { .. } | Form::Bodiless(_) => true,
            Form::Character(target) => job.no_cleanup && !job.refits() && target.options.limits.is_empty(),
        };
        let own = &reel.source.rigs()[rig];
        if let Some(character) =
            actor.form.character().filter(|it| as_authored && it.skeleton().joints() == own.joints())
        {
            let origins: Vec<_> = (0..own.joints().len()).map(Some).collect();
            return Ok(Self { retargeter: None, puppet: Puppet::for_character(character, own, &origins) });
        }
        let (Form::Character(target), Some(body)) = (&actor.form, &reel.bodies[rig]) else {
            return Ok(Self { retargeter: None, puppet: Puppet::for_source(&reel.source, rig)? });
        };
        let retargeter = Retargeter::new(body, &target.body, target.options.clone())?;
        Ok(Self {
            puppet: Puppet::for_character(&target.character, retargeter.rig(), retargeter.origins()),
            retargeter: Some(retargeter),
        })
    }
}

/// Solves one source clip, and gives a result for each of `parts`, whose routes are `routes`.
fn play<T>(
    job: &Job,
    take: impl Fn(&Part, &Solved) -> Result<T>,
    reels: &[Reel],
    parts: &[Part],
    actors: &[Actor],
    routes: &[Result<Route>],
) -> Vec<Result<T>> {
    let reel = &reels[parts[0].clip.reel];
    let (source, Pick { entry, rig: rig_index, .. }) = (&reel.source, parts[0].clip);
    let solved = source.clip(entry).and_then(|(clip, rig)| {
        let mut poses = Solver::new(rig, &clip, job.solve)?.poses(job.timing_of(&clip)?)?;
        if let Some(body) = &reel.bodies[rig_index] {
            reel.ground(job, body, &clip, &mut poses);
        }
        Ok((clip, rig, poses))
    });
    let located = |error: Error, file: &Path| error.in_clip(&source.entries()[entry].name).in_file(file);
    let (clip, rig, poses) = match solved {
        Ok(solved) => solved,
        Err(error) => return parts.iter().map(|_| Err(located(error.clone(), source.path()))).collect(),
    };
    let motion = reel.bodies[rig_index].as_ref().map(|body| Motion::new(body, &clip, &poses, job.mirror));
    let results = parts.iter().zip(routes).map(|(part, route)| {
        let (actor, index, Route { retargeter, puppet }) =
            (&actors[part.actor], part.index, route.as_ref().map_err(Clone::clone)?);
        if let Some((retargeter, motion)) = retargeter.as_ref().zip(motion.as_ref()) {
            let Ensemble { lead: result, guests, missed } = match actor.form {
                Form::Character(target) if job.has_scene() => {
                    actor.set.perform(job, reels, Role { target, retargeter, puppet, motion })?
                }
                _ => Ensemble { lead: retargeter.retarget(motion)?, guests: Vec::new(), missed: Vec::new() },
            };
            let (footing, body) = (Some(result.measures), retargeter.posed(&result));
            let (clip, rig, poses, contacts) = (&result.clip, retargeter.rig(), &result.poses, &result.contacts);
            let (guests, pins_missed) = (&guests, &missed);
            let plain = Solved::plain(index, source, clip, rig, puppet, poses);
            take(part, &Solved { contacts, footing, body, guests, pins_missed, to_file: actor.form.axes(), ..plain })
        } else {
            let (footing, contacts) = (
                motion.as_ref().map(Motion::measures),
                &motion.as_ref().map_or_else(|| poses.still_tips(rig), Motion::contacts),
            );
            let body = motion.as_ref().and_then(Motion::posed);
            take(part, &Solved { contacts, footing, body, ..Solved::plain(index, source, &clip, rig, puppet, &poses) })
        }
    });
    results
        .zip(parts)
        .map(|(result, part)| result.map_err(|error| located(error, actors[part.actor].form.path())))
        .collect()
}
