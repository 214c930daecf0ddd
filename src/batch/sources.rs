//! Opening a job's sources, and picking their clips.

use std::path::Path;
use std::sync::Arc;

use super::destination::Destination;
use super::files::Found;
use super::job::Job;
use super::report::{LeftOut, Notes};
use crate::error::suggestion;
use crate::import::{ClipKind, ImportOptions, MmdModel, Source};
use crate::names::{is_id, name_of};
use crate::profile::Profile;
use crate::{BodyKind, Error, Format, Result, SourceClip, Target, Warning, parallel};

/// The most that keys outweigh the source that they come from.
const GROWTH: u64 = 16;
/// The text of a take with more bytes is not kept while it is solved.
const LARGE_FILE: u64 = 32 << 20;

/// A source, with the clips of it that the job takes.
pub(super) struct SourceFile {
    pub source: Source,
    pub picked: Vec<SourceClip>,
    /// The clips that were made from its own.
    pub edited: Vec<SourceClip>,
    /// A clip for each creature in it that the job may use.
    pub creatures: Vec<SourceClip>,
    /// Whether a clip that was wanted is too damaged to tell its rig.
    pub damaged: bool,
    size: u64,
    /// The [`Origin::folder`](crate::export::Origin::folder) of its clips, if they are to be written.
    folder_code: Option<String>,
}

/// Opens the sources. Whatever is wrong with them goes into `notes`.
pub(super) fn open_sources(
    job: &Job,
    found: &[Found],
    profiles: &[Option<Profile>],
    destination: Option<&Destination>,
    notes: &mut Notes,
) -> Result<Vec<SourceFile>> {
    let reference = job.reference.as_ref().map(|path| job.character(path).map(Arc::new)).transpose()?;
    let model = job
        .model
        .as_ref()
        .map(|path| job.workspace.open(path, &(), || MmdModel::open_in(job.files_at(path), path)))
        .transpose()?;
    notes.warnings.extend(model.iter().flat_map(MmdModel::warnings).cloned());
    let reread = found.len() > 1 || found.iter().any(|file| file.size > LARGE_FILE);
    let options = ImportOptions { reference, model, reread, ..ImportOptions::default() };
    let shares_character = job.onto.is_empty() && destination.is_some_and(Destination::is_one_file);
    // Sources that are to be changed cannot be those that stay open.
    let open = |index: usize| open_source(job, &found[index].path, &profiles[index], &options, !shares_character);
    // A model that is to be written makes its mesh while the motions are read.
    let make_mesh = || options.model.as_ref().filter(|_| job.onto.is_empty()).map(MmdModel::prepare_mesh);
    let (mut opened, _) = parallel::join(|| parallel::all(found.len(), open), make_mesh);
    if shares_character {
        Source::share_character(opened.iter_mut().flatten().collect());
    }

    let needs_bodies = needs_humanoids(destination) || !job.onto.is_empty();
    let mut sources = Vec::new();
    for (file, source) in found.iter().zip(opened) {
        match source {
            Ok(source) => {
                let folder_code = destination.map(|destination| destination.folder_code(&file.path));
                let (picked, edited, creatures) = Default::default();
                let mut own =
                    SourceFile { source, picked, edited, creatures, damaged: false, size: file.size, folder_code };
                own.pick_clips(job, needs_bodies, destination, notes);
                sources.push(own);
            }
            Err(error) if file.passes_over(&error) => {}
            Err(error) => notes.errors.push(error),
        }
    }
    for outcome in parallel::map(sources.iter_mut().collect(), |file| file.find_bodies(job.names_clips())) {
        match outcome {
            Ok(unmapped) => notes.warnings.extend(unmapped.filter(|_| needs_bodies)),
            Err(error) => notes.errors.push(error),
        }
    }
    Ok(sources)
}

/// Opens one source with a job's settings. The `options` have its model and its reference.
pub(super) fn open_source(
    job: &Job,
    path: &Path,
    profile: &Option<Profile>,
    options: &ImportOptions,
    stays_open: bool,
) -> Result<Source> {
    let (profile, files) = (profile.clone(), Some(job.files_at(path)));
    let options = ImportOptions { profile, files, ik: job.ik, with_camera: job.merge, ..options.clone() };
    let (settings, open) =
        ((&options.profile, &job.model, &job.reference, job.ik, job.merge), || Source::open_with(path, &options));
    if stays_open { job.workspace.open(path, &settings, open) } else { open() }
}

fn needs_humanoids(destination: Option<&Destination>) -> bool {
    destination.is_some_and(|destination| {
        matches!(destination.options.format(), Some(Format::Vrma | Format::Vmd | Format::Vpd))
    })
}

/// Leaves out the clips that no character, or no file of the output's format, could take.
pub(super) fn leave_out_bodiless(
    job: &Job,
    sources: &mut [SourceFile],
    destination: Option<&Destination>,
    notes: &mut Notes,
) {
    let needs_humanoids = needs_humanoids(destination);
    let is_useless = |clip: &mut SourceClip| match clip.body_kind() {
        Ok(BodyKind::Humanoid) => false,
        Ok(BodyKind::Creature) => needs_humanoids,
        _ if job.onto.is_empty() => needs_humanoids,
        _ => !clip.is_bodiless_face(),
    };
    for _ in sources.iter_mut().flat_map(|file| file.picked.extract_if(.., is_useless)) {
        notes.leave_out(LeftOut::NonHumanoidClip);
    }
}

/// Finds the one clip that a job calls `name`, with the index of its source. An edited clip stands in for the one
/// that it was made from.
pub(super) fn find_clip(job: &Job, sources: &[SourceFile], name: &str) -> Result<(usize, SourceClip)> {
    let mut found = sources.iter().enumerate().filter_map(|(index, file)| Some((index, file.find(job, name)?)));
    match (found.next(), found.next()) {
        (Some((index, clip)), None) => Ok((index, clip?)),
        (None, _) => {
            let hint = suggestion(name, sources.iter().flat_map(SourceFile::names));
            Err(Error::new(format!("there is no clip `{name}`{hint}")))
        }
        _ => Err(Error::new(format!(
            "several clips are called `{name}`; put the file's name first, as in `moves.bin:{name}`"
        ))),
    }
}

impl SourceFile {
    /// About the most bytes that the keys of so many of its clips take on one character.
    pub fn weight(&self, clips: usize) -> u64 {
        GROWTH * self.size * clips as u64 / (self.source.entries().len() + self.edited.len()).max(1) as u64
    }

    /// Keeps at most `room` clips: real motions that a `target` can play come first.
    pub fn keep_best(&mut self, room: usize, target: Option<&Target>) {
        let is_edited = |clip: &SourceClip| self.edited.iter().any(|edited| edited.name() == clip.name());
        let is_motion = |clip: &SourceClip| matches!(self.source.entries()[clip.entry()].kind, ClipKind::Motion { .. });
        let is_unsuited = |clip: &SourceClip| target.is_some_and(|target| !target.suits(clip));
        self.picked.sort_by_key(|clip| (is_unsuited(clip), !(is_motion(clip) || is_edited(clip))));
        self.picked.truncate(room);
    }

    /// One of its entries, with the job's settings.
    pub fn clip(&self, job: &Job, entry: usize) -> Result<SourceClip> {
        let mut clip = self.source.pick(entry)?;
        clip.options.always_retarget = job.retargets_always() || self.retargets_script(job);
        clip.origin.folder.clone_from(&self.folder_code);
        job.settings_of(clip.name(), None).give_to(job.ground.as_deref(), &mut clip);
        Ok(clip)
    }

    /// Whether it is a pose script that is played on the built-in figure and retargeted from there.
    fn retargets_script(&self, job: &Job) -> bool {
        self.source.abilities().plays_on_any_rig && !job.onto.is_empty() && (job.retargets_always() || job.has_edits())
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.source.entries().iter().map(|entry| entry.name.as_str()).chain(self.edited.iter().map(SourceClip::name))
    }

    fn find(&self, job: &Job, name: &str) -> Option<Result<SourceClip>> {
        let name = name.strip_prefix(&format!("{}:", name_of(self.source.path()))).unwrap_or(name);
        let (entries, names) = (self.source.entries(), Vec::from_iter(self.names()));
        let index = (names.iter().rposition(|other| *other == name))
            .or_else(|| names.iter().rposition(|other| other.eq_ignore_ascii_case(name)))
            .or_else(|| entries.iter().position(|entry| is_id(name, entry.id)))?;
        Some(match index.checked_sub(entries.len()) {
            Some(edited) => Ok(self.edited[edited].clone()),
            None => self.clip(job, index),
        })
    }

    fn pick_clips(&mut self, job: &Job, needs_bodies: bool, destination: Option<&Destination>, notes: &mut Notes) {
        notes.warnings.extend_from_slice(self.source.warnings());
        if self.retargets_script(job) {
            let message = "with edits, a scene, --mirror, --hands or --travel, a script is retargeted from the built-in figure, onto humanoids only";
            notes.warnings.push(Error::new(message).in_file(self.source.path()));
        }
        let selection = job.selection();
        let whole_clips_only = selection.is_all() && needs_bodies;
        // A bank that is copied whole loses nothing.
        let is_copy =
            |entry: usize| destination.is_some_and(|it| self.clip(job, entry).is_ok_and(|clip| it.copies(&clip)));
        let mut playable =
            (0..self.source.entries().len()).filter(|&entry| self.source.entries()[entry].rig().is_some());
        let is_copied = whole_clips_only && !job.has_edits() && playable.all(is_copy);
        let whole_clips_only = whole_clips_only && !is_copied;
        for (index, entry) in self.source.entries().iter().enumerate() {
            // A job that has sequences takes other clips only if it asks for them.
            let is_unasked = selection.is_all() && !job.sequences.is_empty() && !job.has_rule_for(&entry.name);
            if !selection.picks_clip(&entry.name, entry.id) || is_unasked {
                continue;
            }
            match entry.kind {
                ClipKind::Object { .. } if is_copied => {}
                ClipKind::Object { .. } => notes.leave_out(LeftOut::ObjectClip),
                ClipKind::Placeholder { .. } if whole_clips_only => notes.leave_out(LeftOut::Placeholder),
                ClipKind::Overlay { .. } if whole_clips_only => notes.leave_out(LeftOut::Overlay),
                _ => match self.clip(job, index) {
                    Ok(clip) => self.picked.push(clip),
                    Err(error) => {
                        notes.errors.push(error);
                        self.damaged = true;
                    }
                },
            }
        }
    }

    /// Finds the bodies in the rigs that are used. If a source's only rig has none, returns the reason.
    fn find_bodies(&mut self, in_every_rig: bool) -> Result<Option<Warning>> {
        let (source, mut unmapped) = (&self.source, None);
        for rig in 0..source.rigs().len() {
            if !in_every_rig && self.picked.iter().all(|clip| clip.rig_index() != rig) {
                continue;
            }
            let entry = source.entries().iter().position(|entry| entry.rig() == Some(rig));
            let Some(clip) = entry.and_then(|entry| source.pick(entry).ok()) else { continue };
            match clip.body_kind().inspect_err(|_| self.picked.clear())? {
                BodyKind::Humanoid => {}
                BodyKind::Creature => self.creatures.push(clip),
                _ => unmapped = Some(clip.mismatch()),
            }
        }
        let are_faces = || !self.picked.is_empty() && self.picked.iter().all(SourceClip::is_bodiless_face);
        Ok(unmapped.filter(|_| source.rigs().len() == 1 && !are_faces()))
    }
}
