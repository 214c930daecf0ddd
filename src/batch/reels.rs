//! Opening a job's sources, and picking their clips.

use std::sync::Arc;

use rayon::prelude::*;

use super::bodies::source_body;
use super::files::Found;
use super::job::Job;
use super::report::{LeftOut, Notes};
use crate::clip::Clip;
use crate::import::{Character, ClipKind, ImportOptions, MmdModel, Source};
use crate::motion::ground_take;
use crate::profile::Profile;
use crate::retarget::{Body, Humanoid};
use crate::solve::Poses;
use crate::{Error, Result, Warning};

/// The most that keys outweigh the source that they come from.
const GROWTH: u64 = 16;

/// One of a job's clips, as indices. The fields are in the order of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Pick {
    pub reel: usize,
    pub rig: usize,
    pub entry: usize,
}

/// A source, with the clips of it that the job takes.
pub(super) struct Reel {
    pub source: Source,
    pub profile: Option<Profile>,
    /// For each of its rigs that is used, the body in it.
    pub bodies: Vec<Option<Body>>,
    /// Indices of its entries, each with that of its rig.
    pub picked: Vec<(usize, usize)>,
    /// Whether a clip that was wanted is too damaged to tell its rig.
    pub damaged: bool,
    file_size: u64,
}

/// Opens the sources. Whatever is wrong with them goes into `notes`.
///
/// Clips that could not be put on a character are left out if the job has characters or `needs_humanoids`.
/// For `one_output`, the FBX files of one character share it.
pub(super) fn open_reels(
    job: &Job,
    files: &[Found],
    profiles: &[Option<Profile>],
    needs_humanoids: bool,
    one_output: bool,
    notes: &mut Notes,
) -> Vec<Reel> {
    let needs_bodies = needs_humanoids || !job.onto.is_empty();
    let reference = job.reference.as_ref().map(|path| Character::open(path, job.access).map(Arc::new));
    let Ok(reference) = reference.transpose().map_err(|error| notes.errors.push(error)) else { return Vec::new() };
    let model = job.model.as_ref().map(|path| MmdModel::open(path, job.access));
    let Ok(model) = model.transpose().map_err(|error| notes.errors.push(error)) else { return Vec::new() };
    notes.warnings.extend(model.iter().flat_map(MmdModel::warnings).cloned());
    let options =
        ImportOptions { reference, model, ik: job.ik, access: job.access, reread: files.len() > 1, profile: None };
    let open = |(file, profile): (&Found, &Option<Profile>)| {
        Source::open_with(&file.path, &ImportOptions { profile: profile.clone(), ..options.clone() })
    };
    // A model that is to be written makes its mesh while the motions are read.
    let make_mesh = || options.model.iter().filter(|_| job.onto.is_empty()).for_each(|model| drop(model.document()));
    let (mut opened, ()) = rayon::join(|| files.par_iter().zip(profiles).map(open).collect::<Vec<_>>(), make_mesh);
    if one_output && job.onto.is_empty() {
        share_character(opened.iter_mut().flatten().collect());
    }
    let mut reels = Vec::new();
    for ((file, profile), source) in files.iter().zip(profiles).zip(opened) {
        match source {
            Ok(source) => {
                reels.push(Reel { profile: profile.clone(), ..pick_clips(job, source, file.size, needs_bodies, notes) })
            }
            Err(error) if file.passes_over(&error) => {}
            Err(error) => notes.errors.push(error),
        }
    }
    if !reels.is_empty() {
        let names = reels.iter().flat_map(|reel| reel.source.entries()).map(|entry| (entry.name.as_str(), entry.id));
        notes.errors.extend(job.selection().unmatched(names));
    }

    for outcome in reels.par_iter_mut().map(|reel| reel.find_bodies(job.names_clips())).collect::<Vec<_>>() {
        match outcome {
            Ok(unmapped) => notes.warnings.extend(unmapped.filter(|_| needs_bodies)),
            Err(error) => notes.errors.push(error),
        }
    }
    super::edits::apply(job, &mut reels, notes);
    for Reel { bodies, picked, .. } in reels.iter_mut().filter(|_| needs_bodies) {
        let is_of_use = |body: &Body| body.humanoid().is_some() || !needs_humanoids;
        picked
            .extract_if(.., |(_, rig)| !bodies[*rig].as_ref().is_some_and(is_of_use))
            .for_each(|_| notes.leave_out(LeftOut::NonHumanoidClip));
    }
    reels
}

impl Reel {
    /// The humanoid that one of its clips plays on.
    pub fn humanoid(&self, entry: usize) -> Option<&Humanoid> {
        self.bodies[self.source.entries()[entry].rig()?].as_ref()?.humanoid()
    }

    /// Corrects a bad floor in the poses of one of its clips, if they are to be fitted to characters.
    pub fn ground(&self, job: &Job, body: &Body, clip: &Clip, poses: &mut Poses) {
        // A script says where its figure is, and so does a profile that gives the floor.
        let is_placed =
            self.source.script().is_some() || self.profile.as_ref().is_some_and(|it| it.take().floor.is_some());
        if !(job.onto.is_empty() || job.no_cleanup || is_placed) {
            ground_take(body, clip, poses);
        }
    }

    /// About the most bytes that the keys of so many of its clips take on one character.
    pub fn weight(&self, clips: usize) -> u64 {
        GROWTH * self.file_size * clips as u64 / self.source.entries().len().max(1) as u64
    }

    /// Keeps at most `room` clips: real motions that a `body` can play come first.
    pub fn keep_best(&mut self, room: usize, body: Option<&Body>) {
        let suits = |rig: usize| body.is_none_or(|body| self.bodies[rig].as_ref().is_some_and(|own| body.suits(own)));
        let is_motion = |entry: usize| matches!(self.source.entries()[entry].kind, ClipKind::Motion { .. });
        self.picked.sort_by_key(|&(entry, rig)| (!suits(rig), !is_motion(entry)));
        self.picked.truncate(room);
    }

    /// Fills in `bodies`. If a source's only rig has none, returns the reason.
    fn find_bodies(&mut self, for_every_rig: bool) -> Result<Option<Warning>> {
        let (source, mut unmapped) = (&self.source, None);
        self.bodies = vec![None; source.rigs().len()];
        for rig in 0..source.rigs().len() {
            if for_every_rig || self.picked.iter().any(|pick| pick.1 == rig) {
                match source_body(source, rig, self.profile.as_ref()).inspect_err(|_| self.picked.clear())? {
                    Ok(body) => self.bodies[rig] = Some(body),
                    Err(reason) => unmapped = Some(Error::new(reason.to_string()).in_file(source.path())),
                }
            }
        }
        Ok(unmapped.filter(|_| source.rigs().len() == 1))
    }
}

fn pick_clips(job: &Job, source: Source, file_size: u64, needs_bodies: bool, notes: &mut Notes) -> Reel {
    notes.warnings.extend_from_slice(source.warnings());
    if source.script().is_some() && !job.onto.is_empty() && !job.plays_scripts_directly() {
        let message = "with edits, a scene, --mirror or --travel, a script is retargeted from the built-in figure, onto humanoids only";
        notes.warnings.push(Error::new(message).in_file(source.path()));
    }
    let (selection, mut picked, mut damaged) = (job.selection(), Vec::new(), false);
    let whole_clips_only = selection.is_all() && needs_bodies;
    for (index, entry) in source.entries().iter().enumerate() {
        // A job that has sequences takes other clips only if it asks for them.
        if !selection.picks_clip(&entry.name, entry.id) || (selection.is_all() && !job.sequences.is_empty()) {
            continue;
        }
        match (&entry.kind, entry.rig()) {
            (ClipKind::Damaged(error), _) => {
                notes.errors.push(error.clone().in_clip(&entry.name).in_file(source.path()));
                damaged = true;
            }
            (_, None) => notes.leave_out(LeftOut::ObjectClip),
            (ClipKind::Placeholder { .. }, _) if whole_clips_only => notes.leave_out(LeftOut::Placeholder),
            (ClipKind::Overlay { .. }, _) if whole_clips_only => notes.leave_out(LeftOut::Overlay),
            (_, Some(rig)) => picked.push((index, rig)),
        }
    }
    Reel { source, profile: None, bodies: Vec::new(), picked, damaged, file_size }
}

/// Gives FBX sources the character of the first that has a mesh, or else of the first, if it is theirs too.
fn share_character(mut sources: Vec<&mut Source>) {
    sources.retain(|source| source.character().is_some_and(Character::is_fbx));
    let host = sources.iter().filter_map(|source| source.character()).min_by_key(|character| !character.has_mesh());
    let Some(host) = host.filter(|_| sources.len() > 1).cloned() else { return };
    for source in sources.into_iter().filter(|source| source.path() != host.path()) {
        source.adopt_character(&host);
    }
}
