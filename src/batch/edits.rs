//! Making a job's edited and joined clips, which then take the place of the clips that it picked.

use super::job::Job;
use super::report::Notes;
use super::sequence::Sequence;
use super::sources::{SourceFile, find_clip};
use crate::edit::Edit;
use crate::pipeline::{Selection, check_length};
use crate::{ClipPart, Result, SourceClip, parallel};

/// A clip to make.
struct Recipe<'a> {
    name: String,
    /// The index of each part's source, its clip, and what is done to that.
    parts: Vec<(usize, SourceClip, &'a Edit)>,
    fade: Option<f32>,
}

/// Replaces the picked clips with edited ones, and adds the job's sequences.
pub(super) fn apply(job: &Job, sources: &mut [SourceFile], notes: &mut Notes) {
    let replaces_picks = job.join || job.edit != Edit::default();
    let mut recipes = if replaces_picks { recipes_of_picks(job, sources) } else { Vec::new() };
    recipes.extend(job.sequences.iter().map(|sequence| recipe_of(job, sources, sequence)));

    let (unedited, mut uses) = (Edit::default(), vec![Vec::new(); sources.len()]);
    for (source, clip, edit) in recipes.iter().flatten().flat_map(|recipe| &recipe.parts) {
        uses[*source].push((clip.entry(), *edit));
    }
    for (index, (file, mut uses)) in sources.iter_mut().zip(uses).enumerate() {
        if replaces_picks {
            file.picked.clear();
        }
        uses.extend(file.picked.iter().map(|clip| (clip.entry(), &unedited)));
        if let Err(error) = check_length(&file.source, &uses, job.frame_rate) {
            file.picked.clear();
            recipes.retain(|recipe| recipe.iter().flat_map(|recipe| &recipe.parts).all(|part| part.0 != index));
            notes.errors.push(error);
        }
    }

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

/// One recipe for each picked clip, or one that joins them.
fn recipes_of_picks<'a>(job: &'a Job, sources: &[SourceFile]) -> Vec<Result<Recipe<'a>>> {
    let mut parts = Vec::new();
    for (index, file) in sources.iter().enumerate() {
        parts.extend(file.picked.iter().map(|clip| (index, clip.clone(), &job.edit)));
    }
    if !job.join || parts.is_empty() {
        let alone =
            parts.into_iter().map(|part| Recipe { name: part.1.name().into(), parts: vec![part], fade: job.fade });
        return alone.map(Ok).collect();
    }
    // Patterns give the order, and may name a clip twice.
    if !job.select.is_empty() {
        let picked = std::mem::take(&mut parts);
        for pattern in job.select.chunks(1).map(Selection::new) {
            let picks = |clip: &SourceClip| pattern.picks_clip(clip.name(), clip.source().entries()[clip.entry()].id);
            parts.extend(picked.iter().filter(|part| picks(&part.1)).cloned());
        }
    }
    let names: Vec<_> = parts.iter().take(5).map(|part| part.1.name()).collect();
    vec![Ok(Recipe { name: names.join("+"), parts, fade: job.fade })]
}

fn recipe_of<'a>(job: &Job, sources: &[SourceFile], sequence: &'a Sequence) -> Result<Recipe<'a>> {
    let mut parts = Vec::new();
    for part in &sequence.parts {
        let (source, clip) = find_clip(job, sources, &part.clip).map_err(|error| error.in_clip(&sequence.name))?;
        parts.push((source, clip, &part.edit));
    }
    Ok(Recipe { name: sequence.name.clone(), parts, fade: sequence.fade.or(job.fade) })
}

/// The new clip, with the index of its first part's source.
fn make(job: &Job, sources: &[SourceFile], recipe: &Recipe) -> Result<(usize, SourceClip)> {
    let mut parts = Vec::new();
    for &(_, ref clip, edit) in &recipe.parts {
        let overlay = edit.overlay.as_ref().map(|name| find_clip(job, sources, name)).transpose()?;
        parts.push(ClipPart { clip: clip.clone(), edit: edit.clone(), overlay: overlay.map(|(_, clip)| clip) });
    }
    let joined = SourceClip::join(&recipe.name, &parts, recipe.fade)?;
    Ok((recipe.parts[0].0, joined))
}
