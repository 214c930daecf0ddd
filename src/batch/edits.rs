//! Making a job's edited and joined clips, which then take the place of the clips that it picked.

use rayon::prelude::*;
use serde::Deserialize;

use super::job::Job;
use super::reels::Reel;
use super::report::Notes;
use super::select::{Selection, is_id};
use crate::clip::{Clip, Span};
use crate::edit::{Edit, Editor, Material, Piece};
use crate::error::suggestion;
use crate::rig::Rig;
use crate::{Error, Result};

/// How long a cross-fade lasts unless the job says, in seconds.
pub(super) const FADE: f32 = 0.25;

/// Clips joined into one.
#[derive(Debug, Clone, PartialEq, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Sequence {
    /// The new clip's name.
    pub name: String,
    /// The clips, in order. The first gives the rig and the frame rate.
    pub parts: Vec<Part>,
    /// The seconds that each cross-fade lasts, in place of the job's.
    pub fade: Option<f32>,
}

/// One clip of a [`Sequence`].
#[derive(Debug, Clone, PartialEq, Default, Deserialize)]
#[serde(from = "PartFields")]
#[non_exhaustive]
pub struct Part {
    /// The name of a clip of the job's sources, or `FILE:CLIP` where several have that name.
    pub clip: String,
    /// What is done to it.
    pub edit: Edit,
}

/// A job file has these side by side.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PartFields {
    clip: String,
    trim: Option<Span>,
    speed: Option<f32>,
    repeat: Option<usize>,
    overlay: Option<String>,
}

impl From<PartFields> for Part {
    fn from(PartFields { clip, trim, speed, repeat, overlay }: PartFields) -> Self {
        Self { clip, edit: Edit { trim, speed, repeat, overlay } }
    }
}

/// A clip, as the index of a reel and of an entry in it.
pub(super) type Place = (usize, usize);

/// A clip to make.
struct Order<'a> {
    name: String,
    parts: Vec<(Place, &'a Edit)>,
    fade: f32,
}

/// Finds the one clip that a job calls `name`. An edited clip stands in for the one that it was made from.
pub(super) fn find_clip(reels: &[Reel], name: &str) -> Result<Place> {
    let named = reels.iter().enumerate().filter_map(|(reel, Reel { source, .. })| {
        let own_name = name.strip_prefix(&format!("{}:", super::files::name_of(source.path()))).unwrap_or(name);
        let find =
            |same: fn(&str, &str) -> bool| source.entries().iter().rposition(|entry| same(&entry.name, own_name));
        let by_id = || source.entries().iter().position(|entry| is_id(own_name, entry.id));
        Some((reel, find(str::eq).or_else(|| find(str::eq_ignore_ascii_case)).or_else(by_id)?))
    });
    match named.collect::<Vec<_>>()[..] {
        [place] => Ok(place),
        [] => {
            let names = reels.iter().flat_map(|reel| reel.source.entries()).map(|entry| entry.name.as_str());
            Err(Error::new(format!("there is no clip `{name}`{}", suggestion(name, names))))
        }
        _ => Err(Error::new(format!(
            "several clips are called `{name}`; put the file's name first, as in `moves.bin:{name}`"
        ))),
    }
}

/// Replaces the picked clips with edited ones, and adds the job's sequences.
pub(super) fn apply(job: &Job, reels: &mut [Reel], notes: &mut Notes) {
    let (fade, mut orders) = (job.fade.unwrap_or(FADE), Vec::new());
    let entry_at = |(reel, entry): Place| &reels[reel].source.entries()[entry];
    let name_of = |place: Place| entry_at(place).name.clone();
    let picked: Vec<Place> = reels
        .iter()
        .enumerate()
        .flat_map(|(reel, Reel { picked, .. })| picked.iter().map(move |pick| (reel, pick.0)))
        .collect();
    let replaces_picks = job.join || job.edit != Edit::default();
    if job.join && !picked.is_empty() {
        // Patterns give the order, and may name a clip twice.
        let selections = job.select.chunks(1).chain(job.select.is_empty().then_some(&[][..])).map(Selection::new);
        let selections: Vec<_> = selections.collect();
        let places = selections
            .iter()
            .flat_map(|one| picked.iter().filter(|&&place| one.picks_clip(&entry_at(place).name, entry_at(place).id)));
        let parts: Vec<_> = places.map(|&place| (place, &job.edit)).collect();
        let names: Vec<_> = parts.iter().take(5).map(|&(place, _)| name_of(place)).collect();
        orders.push(Ok(Order { name: names.join("+"), parts, fade }));
    } else if replaces_picks {
        orders.extend(
            picked.iter().map(|&place| Ok(Order { name: name_of(place), parts: vec![(place, &job.edit)], fade })),
        );
    }
    orders.extend(job.sequences.iter().map(|Sequence { name, parts, fade: own }| {
        let parts = parts.iter().map(|part| Ok((find_clip(reels, &part.clip)?, &part.edit))).collect::<Result<_>>();
        Ok(Order { name: name.clone(), parts: parts.map_err(|error| error.in_clip(name))?, fade: own.unwrap_or(fade) })
    }));

    let unedited = Edit::default();
    let as_they_are = picked.iter().filter(|_| !replaces_picks).map(|&place| (place, &unedited));
    let mut uses = vec![Vec::new(); reels.len()];
    for ((reel, entry), edit) in orders.iter().flatten().flat_map(|order| order.parts.clone()).chain(as_they_are) {
        uses[reel].push((entry, edit));
    }
    for (index, (reel, uses)) in reels.iter_mut().zip(uses).enumerate() {
        if let Err(error) = super::limits::check_length(&reel.source, &uses, job.frame_rate) {
            reel.picked.clear();
            orders.retain(|order| order.iter().flat_map(|order| &order.parts).all(|(place, _)| place.0 != index));
            notes.errors.push(error);
        }
    }

    let made: Vec<_> = orders.into_par_iter().map(|order: Result<Order>| make(job, reels, &order?)).collect();
    reels.iter_mut().filter(|_| replaces_picks).for_each(|reel| reel.picked.clear());
    for result in made {
        match result {
            Ok(((reel, entry), clip, rig)) => {
                let Reel { source, picked, .. } = &mut reels[reel];
                picked.extend(source.add_clip(entry, clip, rig));
            }
            Err(error) => {
                reels.iter_mut().for_each(|reel| reel.damaged = true);
                notes.errors.push(error);
            }
        }
    }
    notes.errors.dedup();
}

/// The new clip, with the rig to solve it on, and the place of its first part.
fn make(job: &Job, reels: &[Reel], order: &Order) -> Result<(Place, Clip, Rig)> {
    let &(first, _) = order.parts.first().ok_or_else(|| Error::new("it has no parts").in_clip(&order.name))?;
    let load = |(reel, entry): Place| {
        let (clip, rig) = reels[reel].source.clip(entry)?;
        Result::Ok((clip, rig, reels[reel].humanoid(entry)))
    };
    let loaded = order.parts.iter().map(|&(place, edit)| {
        let overlay = edit.overlay.as_ref().map(|name| load(find_clip(reels, name)?)).transpose()?;
        Ok((load(place)?, edit, overlay))
    });
    let loaded = loaded.collect::<Result<Vec<_>>>()?;
    fn material<'a>((clip, rig, body): &'a (Clip, &Rig, Option<&crate::retarget::Humanoid>)) -> Material<'a> {
        Material { clip, rig, body: *body }
    }
    let pieces: Vec<_> = loaded
        .iter()
        .map(|(own, edit, overlay)| Piece { material: material(own), edit, overlay: overlay.as_ref().map(material) })
        .collect();
    let editor = Editor::new(pieces[0].material.rig, pieces[0].material.body, job.solve)?;
    let clip = editor.make(&order.name, &pieces, order.fade, job.frame_rate).map_err(|error| match error.kind {
        crate::ErrorKind::Usage => error,
        _ => Error { clip: error.clip.clone().or(Some(order.name.clone())), ..error }
            .in_file(reels[first.0].source.path()),
    })?;
    Ok((first, clip, editor.into_rig()))
}
