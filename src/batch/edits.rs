//! Making a job's edited and joined clips, which then take the place of the clips that it picked.

use std::collections::HashSet;

use super::cuts::{Cut, find_cuts};
use super::job::Job;
use super::report::Notes;
use super::sequence::Sequence;
use super::sources::{SourceFile, find_clip};
use crate::edit::Edit;
use crate::names::Selection;
use crate::{ClipPart, Result, SourceClip, parallel};

/// The index of a clip's source, the clip, and what is done to it.
type RecipePart = (usize, SourceClip, Edit);

/// A clip to make.
struct Recipe {
    name: String,
    parts: Vec<RecipePart>,
    fade: Option<f32>,
}

/// Replaces the picked clips that have edits with edited ones, and adds the clips that the job cuts or joins.
pub(super) fn apply(job: &Job, sources: &mut [SourceFile], notes: &mut Notes) {
    if sources.is_empty() {
        return;
    }
    if job.merge {
        merge(sources, notes);
    }
    let cuts = find_cuts(job, sources, &mut notes.errors);
    let mut singles = take_edited_picks(job, &cuts, sources);
    for cut in cuts.into_iter().filter(|cut| job.selection().picks(&cut.name)) {
        let settings = job.settings_of(&cut.name, Some(cut.rule));
        match sources[cut.source].clip(job, cut.entry) {
            Ok(mut clip) => {
                settings.give_to(job.ground.as_deref(), &mut clip);
                singles.push(Recipe { name: cut.name, parts: vec![(cut.source, clip, settings.edit)], fade: job.fade });
            }
            Err(error) => notes.errors.push(error),
        }
    }
    let made = if job.join && !singles.is_empty() { vec![joined(job, singles)] } else { singles };
    let mut recipes = Vec::from_iter(made.into_iter().map(Ok));
    recipes.extend(job.sequences.iter().map(|sequence| recipe_of(job, sources, sequence)));

    let (unedited, mut uses) = (Edit::default(), vec![Vec::new(); sources.len()]);
    for (source, clip, edit) in recipes.iter().flatten().flat_map(|recipe| &recipe.parts) {
        uses[*source].push((clip.entry(), edit));
    }
    let mut too_long = Vec::new();
    for (index, (file, mut uses)) in sources.iter_mut().zip(uses).enumerate() {
        uses.extend(file.picked.iter().map(|clip| (clip.entry(), &unedited)));
        if let Err(error) = file.source.check_length(&uses, job.frame_rate) {
            file.picked.clear();
            too_long.push(index);
            notes.errors.push(error);
        }
    }

    recipes.retain(|recipe| recipe.iter().flat_map(|recipe| &recipe.parts).all(|part| !too_long.contains(&part.0)));
    for made in parallel::map(recipes, |recipe| make(job, sources, &recipe?)) {
        match made {
            Ok((source, clip)) => {
                sources[source].edited.push(clip.clone());
                sources[source].picked.push(clip);
            }
            Err(error) => {
                sources.iter_mut().for_each(|file| file.damaged = true);
                notes.errors.push(error);
            }
        }
    }
    notes.errors.dedup();
}

/// Replaces the picked clips with one that has them all.
fn merge(sources: &mut [SourceFile], notes: &mut Notes) {
    let clips = Vec::from_iter(sources.iter_mut().flat_map(|file| std::mem::take(&mut file.picked)));
    match SourceClip::merge(&clips) {
        Ok(merged) => {
            let Some(file) = sources.iter_mut().find(|file| file.source.is(merged.source())) else { return };
            // Without one of its parts, it is not what was asked for.
            file.damaged |= !notes.errors.is_empty();
            file.edited.push(merged.clone());
            file.picked.push(merged);
        }
        Err(error) => notes.errors.extend((!clips.is_empty()).then_some(error)),
    }
}

/// Takes out the picked clips that are not baked as they are, and gives a recipe for those that are edited. A clip that
/// others are cut from is only kept if the job asks for it.
fn take_edited_picks(job: &Job, cuts: &[Cut], sources: &mut [SourceFile]) -> Vec<Recipe> {
    let (mut recipes, cut_up) = (Vec::new(), HashSet::<_>::from_iter(cuts.iter().map(|cut| (cut.source, cut.entry))));
    for (index, file) in sources.iter_mut().enumerate() {
        for clip in std::mem::take(&mut file.picked) {
            if cut_up.contains(&(index, clip.entry())) && job.select.is_empty() && !job.has_rule_for(clip.name()) {
                continue;
            }
            let edit = job.settings_of(clip.name(), None).edit;
            if job.join || edit != Edit::default() {
                recipes.push(Recipe { name: clip.name().into(), parts: vec![(index, clip, edit)], fade: job.fade });
            } else {
                file.picked.push(clip);
            }
        }
    }
    recipes
}

/// One recipe that joins some `singles`. The job's patterns give the order, and may name a clip twice.
fn joined(job: &Job, singles: Vec<Recipe>) -> Recipe {
    let mut ordered = Vec::from_iter(singles.iter().filter(|_| job.select.is_empty()));
    for pattern in job.select.chunks(1).map(Selection::new) {
        ordered.extend(singles.iter().filter(|single| {
            let clip = &single.parts[0].1;
            pattern.picks_clip(&single.name, clip.source().entries()[clip.entry()].id)
        }));
    }
    let names: Vec<_> = ordered.iter().take(5).map(|single| single.name.as_str()).collect();
    Recipe {
        name: names.join("+"),
        parts: ordered.iter().map(|single| single.parts[0].clone()).collect(),
        fade: job.fade,
    }
}

fn recipe_of(job: &Job, sources: &[SourceFile], sequence: &Sequence) -> Result<Recipe> {
    let mut parts = Vec::new();
    for part in &sequence.parts {
        let (source, mut clip) = find_clip(job, sources, &part.clip).map_err(|error| error.in_clip(&sequence.name))?;
        job.settings_of(&sequence.name, None).give_to(job.ground.as_deref(), &mut clip);
        parts.push((source, clip, part.edit.clone()));
    }
    Ok(Recipe { name: sequence.name.clone(), parts, fade: sequence.fade.or(job.fade) })
}

/// The new clip, with the index of its first part's source.
fn make(job: &Job, sources: &[SourceFile], recipe: &Recipe) -> Result<(usize, SourceClip)> {
    let mut parts = Vec::new();
    for (_, clip, edit) in &recipe.parts {
        let overlay = edit.overlay.as_ref().map(|name| find_clip(job, sources, name)).transpose()?;
        parts.push(ClipPart { clip: clip.clone(), edit: edit.clone(), overlay: overlay.map(|(_, clip)| clip) });
    }
    let joined = SourceClip::join(&recipe.name, &parts, recipe.fade)?;
    Ok((recipe.parts[0].0, joined))
}
