//! Opening a job's sources and characters, and deciding what plays on what.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::files::Found;
use super::job::Job;
use super::report::{LeftOut, Notes};
use crate::import::{Character, ClipKind, ImportOptions, MmdModel, Source};
use crate::math::Quat;
use crate::profile::{Numbered, Profile};
use crate::retarget::mapping::{Evidence, Unmapped};
use crate::retarget::{Anatomy, Body, Creature, Humanoid, RetargetOptions, Travel};
use crate::rig::{Bone, Limit, Rig, Subject};
use crate::{Error, Result, Warning};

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
    pub file_size: u64,
}

/// A character in which no body was found, so that only pose scripts play on it.
pub(super) struct Bodiless {
    pub character: Character,
    pub profile: Option<Profile>,
    pub reason: Unmapped,
}

/// A character that clips can be put on.
pub(super) struct Target {
    pub character: Character,
    pub body: Body,
    pub options: RetargetOptions,
    pub profile: Option<Profile>,
}

pub(super) fn not_humanoid(body: &Creature) -> Unmapped {
    Unmapped::NotHumanoid(format!("it is a creature with {} legs", body.leg_count()))
}

/// Why a body that is sound has no part in a job, and what to do if it was mistaken.
pub(super) fn mismatch(body: &Body, path: &Path) -> Warning {
    let message = match body.creature() {
        Some(body) => not_humanoid(body).to_string(),
        None => "it is a humanoid, and pairs with no creature. If it is one, list its `[chains]` in a profile".into(),
    };
    Error::new(message).in_file(path)
}

/// Opens the sources. Whatever is wrong with them goes into `notes`.
///
/// With `needs_bodies`, clips that could not be put on a character are left out, and so are creatures'
/// if the job has no characters.
pub(super) fn open_reels(
    job: &Job,
    files: &[Found],
    profiles: &[Option<Profile>],
    needs_bodies: bool,
    notes: &mut Notes,
) -> Vec<Reel> {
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
    let (opened, ()) = rayon::join(|| files.par_iter().zip(profiles).map(open).collect::<Vec<_>>(), make_mesh);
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
        notes.warnings.extend(likely_slips(job, &reels));
        let names = reels.iter().flat_map(|reel| reel.source.entries()).map(|entry| entry.name.as_str());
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
        let is_of_use = |body: &Body| body.humanoid().is_some() || !job.onto.is_empty();
        picked
            .extract_if(.., |(_, rig)| !bodies[*rig].as_ref().is_some_and(is_of_use))
            .for_each(|_| notes.leave_out(LeftOut::NonHumanoidClip));
    }
    reels
}

/// What in a call suggests that something else was meant.
fn likely_slips(job: &Job, reels: &[Reel]) -> Vec<Warning> {
    let sources = || reels.iter().map(|reel| &reel.source);
    let reference = job.reference.as_deref().filter(|_| sources().all(|source| source.character().is_none()));
    let model = job.model.as_deref().filter(|_| sources().all(|source| source.model().is_none()));
    let has_bare_motion = job.onto.is_empty() && sources().any(|source| source.character().is_none());
    let character = sources().find(|source| has_bare_motion && source.character().is_some_and(Character::has_mesh));
    let slips = [
        (reference, "--reference is only for glTF clips, and was not used"),
        (model, "only VMD and VPD clips play on --model; to put others on it, use --onto"),
        (character.map(Source::path), "it is taken as a file of clips; to put the others on it, name it after --onto"),
    ];
    slips.into_iter().filter_map(|(path, message)| Some(Error::new(message).in_file(path?))).collect()
}

impl Reel {
    /// The humanoid that one of its clips plays on.
    pub fn humanoid(&self, entry: usize) -> Option<&Humanoid> {
        self.bodies[self.source.entries()[entry].rig()?].as_ref()?.humanoid()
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
        if !selection.picks(&entry.name) || (selection.is_all() && !job.sequences.is_empty()) {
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

/// The number of each joint's node in a bake of the rig itself. Hidden joints have none.
pub(super) fn node_numbers(rig: &Rig) -> Vec<usize> {
    let mut numbers = vec![usize::MAX; rig.joints().len()];
    rig.shown_joints().enumerate().for_each(|(node, (joint, _))| numbers[joint] = node);
    numbers
}

/// Finds the body in one of a source's rigs, with the corrections of its profile.
pub(super) fn source_body(
    source: &Source,
    rig: usize,
    profile: Option<&Profile>,
) -> Result<std::result::Result<Body, Unmapped>> {
    if let Some(character) = source.character() {
        return find_body(character, profile);
    }
    let rig = &source.rigs()[rig];
    corrected_body(Numbered { rig, numbers: &node_numbers(rig) }, Evidence::default(), profile)
}

fn corrected_body(
    skeleton: Numbered,
    evidence: Evidence,
    profile: Option<&Profile>,
) -> Result<std::result::Result<Body, Unmapped>> {
    if let Some(profile) = profile.filter(|profile| profile.is_for_creature()) {
        let creature = Creature::new(skeleton.rig, &evidence, &profile.anatomy(skeleton)?);
        return creature.map(|body| Ok(Body::Creature(body.into()))).map_err(|error| error.in_file(profile.path()));
    }
    let chosen = profile.map_or(Ok(Vec::new()), |profile| profile.bones(skeleton))?;
    let reference = profile.map_or(Ok(Vec::new()), Profile::reference)?;
    let humanoid = humanoid(skeleton, &Evidence { chosen: &chosen, ..evidence }, reference, profile)?;
    Ok(humanoid.map(|body| Body::Humanoid(body.into())).or_else(|reason| {
        // What may be a humanoid with a bone missing is not, if it stands on more than two legs.
        let is_no_humanoid = |body: &Creature| matches!(reason, Unmapped::NotHumanoid(_)) || body.leg_count() > 2;
        let creature = chosen.is_empty().then(|| Creature::new(skeleton.rig, &evidence, &Anatomy::default()).ok());
        creature.flatten().filter(is_no_humanoid).map(|body| Body::Creature(body.into())).ok_or(reason)
    }))
}

/// A profile's pose commands go on from the T-pose that is found, so the body is measured again after them.
fn humanoid(
    skeleton: Numbered,
    evidence: &Evidence,
    mut reference: Vec<(Bone, Quat)>,
    profile: Option<&Profile>,
) -> Result<std::result::Result<Humanoid, Unmapped>> {
    let body = Humanoid::new(skeleton.rig, evidence, &reference);
    let (Ok(found), Some(profile)) = (&body, profile.filter(|profile| profile.has_reference_pose())) else {
        return Ok(body);
    };
    let further = profile.reference_pose(&Subject { numbers: skeleton.numbers.to_vec(), ..found.subject() })?;
    reference.extend(further.into_iter().map(|(bone, turn)| (bone, turn * found.reference()[&bone])));
    Ok(Humanoid::new(skeleton.rig, evidence, &reference))
}

/// Finds the body in a character, with the corrections of its profile.
pub(super) fn find_body(
    character: &Character,
    profile: Option<&Profile>,
) -> Result<std::result::Result<Body, Unmapped>> {
    find_body_among(character, profile, &[])
}

/// The same for a character that may be a copy of the skeleton of one of the job's `creatures`.
fn find_body_among(
    character: &Character,
    profile: Option<&Profile>,
    creatures: &[&Creature],
) -> Result<std::result::Result<Body, Unmapped>> {
    let (rig, links) = (character.skeleton(), character.links());
    let numbers: Vec<_> = links.iter().map(|link| link.node).collect();
    let (in_skin, has_mesh): (Vec<_>, Vec<_>) = links.iter().map(|link| (link.in_skin, link.has_mesh)).unzip();
    let (vertices, is_approximate) = (&character.skin()?, character.has_lossy_mesh());
    let evidence = Evidence { in_skin: &in_skin, has_mesh: &has_mesh, vertices, is_approximate, chosen: &[] };
    match creatures.iter().filter(|_| profile.is_none()).find_map(|source| source.stand_copy(rig, &evidence)) {
        Some(copy) => Ok(Ok(Body::Creature(copy.into()))),
        None => corrected_body(Numbered { rig, numbers: &numbers }, evidence, profile),
    }
}

/// Prepares a character. The inner error says why one that is sound has no body.
pub(super) fn open_target(
    job: &Job,
    mut character: Character,
    profile: Option<&Profile>,
    creatures: &[&Creature],
) -> Result<std::result::Result<Target, Bodiless>> {
    loop {
        let body = match find_body_among(&character, profile, creatures)? {
            Ok(body) => body,
            Err(reason) => return Ok(Err(Bodiless { character, profile: profile.cloned(), reason })),
        };
        let root = body.root(|joint| character.links()[joint].in_skin);
        if root.is_none() && job.travel == Travel::Root {
            character = character.with_root_above(body.carrier())?;
            continue;
        }
        let own = character.skeleton().joints().iter().map(|joint| joint.limit).enumerate();
        let mut limits: Vec<_> = own.filter(|(_, limit)| *limit != Limit::Free).collect();
        limits.extend(profile.map_or(Ok(Vec::new()), |profile| profile.limits(body.rig(), Some(&body)))?);
        let options = RetargetOptions { no_cleanup: job.no_cleanup, travel: job.travel, root, limits };
        return Ok(Ok(Target { character, body, options, profile: profile.cloned() }));
    }
}

impl From<Bodiless> for Error {
    fn from(bodiless: Bodiless) -> Self {
        Self::new(bodiless.reason.to_string()).in_file(bodiless.character.path())
    }
}
