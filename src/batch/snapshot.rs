//! The `snapshot` job: writing solved poses as text, and checking them against it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::cast::{Bodiless, Target};
use super::files::{self, Inputs};
use super::job::{Job, Progress};
use super::report::Notes;
use super::run::run;
use super::sink::{Actor, Form, Sink, Solved};
use crate::export::{Binding, Puppet};
use crate::math::{Quat, Vec3, transform};
use crate::review::preview::{StickFigure, compare_poses};
use crate::review::snapshot::{Change, Margin, Recorded, Snapshot, Subject};
use crate::rig::Rig;
use crate::solve::{Driven, Poses};
use crate::{Error, Result};

/// Snapshots are `FOLDER/CHARACTER/CLIP.iksnap`.
const EXTENSION: &str = "iksnap";

/// Where snapshots are kept, and what to do with them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SnapshotOptions {
    /// The folder that holds them.
    pub folder: PathBuf,
    /// Compares with them, and never writes to them.
    pub check: bool,
    /// How far a pose may differ in a check.
    pub margin: Margin,
    /// Where a check that finds a moved joint draws the worst frame, old over new, as a PNG.
    pub picture: Option<PathBuf>,
    /// When writing, also deletes the snapshots of files that have left the job's folders.
    /// Those of a clip that has left one of its files are always deleted.
    pub prune: bool,
}

impl SnapshotOptions {
    /// Writes snapshots to a folder.
    pub fn write(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), check: false, margin: Margin::default(), picture: None, prune: false }
    }

    /// Checks against the snapshots in a folder.
    pub fn check(folder: impl Into<PathBuf>) -> Self {
        Self { check: true, ..Self::write(folder) }
    }
}

/// What writing or checking snapshots found.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SnapshotReport {
    /// How many clips were written or compared.
    pub clips: usize,
    /// What a check found, worst first.
    pub changes: Vec<ClipChange>,
    /// How many snapshots of clips that are gone were deleted.
    pub deleted: usize,
    /// Whether the picture of the worst frame was written.
    pub pictured: bool,
    /// Failures, warnings and what was left out.
    #[serde(flatten)]
    pub notes: Notes,
}

impl SnapshotReport {
    /// Whether nothing changed and nothing failed.
    pub fn is_clean(&self) -> bool {
        self.changes.is_empty() && self.notes.errors.is_empty()
    }
}

/// A change to one clip on one character.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClipChange {
    /// The character.
    pub character: String,
    /// The clip.
    pub clip: String,
    /// What changed.
    #[serde(flatten)]
    pub change: Change,
}

/// Solves a job's clips and returns their snapshots, by character and then by clip. Any failure is an error.
pub fn take_snapshots(job: &Job) -> Result<Vec<Snapshot>> {
    struct Collect;
    impl Sink for Collect {
        type Item = Snapshot;
        type Done = Vec<Snapshot>;

        fn take(&self, actor: &Actor, solved: &Solved) -> Result<Snapshot> {
            Ok(record(actor, solved))
        }

        fn finish(&self, _: &Actor, snapshots: Vec<Snapshot>, _: bool, _: &Inputs) -> Result<Self::Done> {
            Ok(snapshots)
        }
    }
    let (snapshots, notes, _) = run(job, &Collect, &|_, _| {})?;
    notes.errors.into_iter().next().map_or(Ok(snapshots.into_iter().flatten().collect()), Err)
}

/// Writes a snapshot of each of a job's clips on each of its characters, or checks against them.
///
/// An `Err` means that the call itself is wrong. Changes and other failures are in the report.
pub fn snapshot(job: &Job, options: &SnapshotOptions, progress: Progress) -> Result<SnapshotReport> {
    if !(options.margin.millimetres >= 0.0 && options.margin.degrees >= 0.0) {
        return Err(Error::usage("a tolerance cannot be negative"));
    }
    let is_png = |path: &&PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    if let Some(path) = options.picture.as_ref().filter(|path| !is_png(path)) {
        return Err(Error::usage("the name of --picture must end in .png").in_file(path));
    }
    if options.check && !options.folder.is_dir() {
        return Err(Error::new("there is no such folder of snapshots; run without --check to write them")
            .in_file(&options.folder));
    }
    let (actors, notes, inputs) = run(job, options, progress)?;
    let mut report = SnapshotReport { clips: 0, changes: Vec::new(), deleted: 0, pictured: false, notes };
    let (mut expected, mut subjects, mut worst) = (HashSet::new(), HashSet::new(), None::<Overlay>);
    for Done { character, paths, outcomes } in actors {
        expected.extend(paths);
        for Outcome { subject, changes, edited, overlay } in outcomes {
            report.clips += 1;
            report.notes.errors.extend(edited);
            report.changes.extend(changes.into_iter().map(|change| ClipChange {
                character: character.clone(),
                clip: subject.clip.clone(),
                change,
            }));
            subjects.insert((subject.source, subject.onto));
            worst = overlay.into_iter().chain(worst).max_by(|a, b| a.severity.total_cmp(&b.severity));
        }
    }
    if report.clips > 0 {
        deal_with_strays(job, options, &expected, &subjects, &mut report);
    }
    report.changes.sort_by(|a, b| b.change.severity(options.margin).total_cmp(&a.change.severity(options.margin)));
    if let Some((path, overlay)) = options.picture.as_ref().zip(worst) {
        let drawn = inputs
            .refuse(path)
            .and_then(|()| overlay.draw())
            .and_then(|png| files::replace(path, |out| out.write_all(&png)));
        report.pictured = drawn.is_ok();
        report.notes.errors.extend(drawn.err());
    }
    Ok(report)
}

/// Finds the snapshots that this job would have made if their clips were still there.
///
/// A folder may hold those of other jobs too, and they are left alone.
fn deal_with_strays(
    job: &Job,
    options: &SnapshotOptions,
    expected: &HashSet<PathBuf>,
    subjects: &HashSet<(String, Option<String>)>,
    report: &mut SnapshotReport,
) {
    let walk =
        walkdir::WalkDir::new(&options.folder).min_depth(2).max_depth(2).sort_by_file_name().into_iter().flatten();
    let strays = walk
        .map(walkdir::DirEntry::into_path)
        .filter(|path| path.extension() == Some(EXTENSION.as_ref()) && !expected.contains(path));
    let (selection, may_delete) = (job.selection(), report.notes.errors.is_empty());
    let [any_source, any_character] = [&job.clips, &job.onto].map(|paths| paths.iter().any(|path| path.is_dir()));
    for path in strays {
        let Subject { source, clip, onto } = match read(&path) {
            Ok((snapshot, _)) => snapshot.subject().clone(),
            Err(error) => {
                report.notes.warnings.push(error);
                continue;
            }
        };
        let character = files::name_of(path.parent().unwrap_or(&path));
        let (own_source, own_character) =
            (subjects.iter().any(|known| known.0 == source), subjects.iter().any(|known| known.1 == onto));
        if !(selection.picks(&clip)
            && (own_source || any_source)
            && (own_character || (any_character && onto.is_some())))
        {
            continue;
        }
        if options.check {
            report.changes.push(ClipChange { character, clip, change: Change::ClipGone });
        } else if may_delete && (options.prune || (own_source && own_character)) {
            match std::fs::remove_file(&path) {
                Ok(()) => report.deleted += 1,
                Err(cause) => report.notes.errors.push(Error::io("delete", &path, cause)),
            }
            // This fails, as it should, while the character has other snapshots.
            let _ = path.parent().map(std::fs::remove_dir);
        } else {
            report
                .notes
                .warnings
                .push(Error::new("its clip is gone, so a check will fail; pass --prune to delete it").in_file(&path));
        }
    }
}

fn read(path: &Path) -> Result<(Snapshot, Option<Error>)> {
    let text = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
    let (snapshot, edited) = Snapshot::parse_edited(&text).map_err(|error| error.in_file(path))?;
    Ok((snapshot, edited.map(|error| error.in_file(path))))
}

fn record(actor: &Actor, solved: &Solved) -> Snapshot {
    let subject = Subject { source: files::name_of(solved.source.path()), clip: solved.clip.name.clone(), onto: None };
    let mut snapshot = record_one(subject, &actor.form, solved.rig, solved.puppet, solved.poses, solved.to_file);
    for (guest, target) in solved.guests.iter().filter_map(|guest| Some((guest, guest.target?))) {
        snapshot.absorb(
            guest.name,
            record_one(
                Subject::default(),
                &Form::Character(target),
                &guest.rig,
                &guest.puppet,
                &guest.poses,
                target.body.axes(),
            ),
        );
    }
    snapshot
}

fn record_one(mut subject: Subject, form: &Form, rig: &Rig, puppet: &Puppet, poses: &Poses, to_file: Quat) -> Snapshot {
    let mut joints = Vec::new();
    match form {
        Form::Own { .. } => {
            for binding in &puppet.bindings {
                let (name, rest) = (rig.joints()[binding.joint].name.clone(), rig.rest_position(binding.joint));
                joints.push(Recorded {
                    name,
                    parent: binding.above,
                    rest: transform(rest, Quat::identity()),
                    posed: Some(binding.joint),
                });
            }
        }
        // Every joint of the skin is listed, so that an edit to one that no clip moves shows too.
        Form::Character(Target { character, .. }) | Form::Bodiless(Bodiless { character, .. }) => {
            let (skeleton, links) = (character.skeleton(), character.links());
            let (mut posed, mut places) = (vec![None; links.len()], Vec::<Option<usize>>::new());
            let moves = |binding: &&Binding| binding.indirect || poses.driven()[binding.joint] != Driven::default();
            puppet.bindings.iter().filter(moves).for_each(|binding| posed[binding.node] = Some(binding.joint));
            let has_skin = links.iter().any(|link| link.in_skin);
            let mut listed = Vec::from_iter(links.iter().map(|link| link.in_skin || !has_skin));
            for joint in (0..links.len()).filter(|&joint| posed[links[joint].node].is_some()) {
                skeleton.lineage(joint).for_each(|above| listed[above] = true);
            }
            for (((joint, link), &rest), listed) in
                skeleton.joints().iter().zip(links).zip(skeleton.rest_world()).zip(listed)
            {
                let parent = joint.parent.and_then(|parent| places[parent]);
                places.push(listed.then_some(joints.len()).or(parent));
                let name = || if joint.name.is_empty() { format!("node{}", link.node) } else { joint.name.clone() };
                joints.extend(listed.then(|| Recorded { name: name(), parent, rest, posed: posed[link.node] }));
            }
            subject.onto = Some(files::name_of(character.path()));
        }
    }
    Snapshot::take(subject, joints, rig, poses, to_file)
}

/// The worst frame of a clip, before and now.
struct Overlay {
    severity: f32,
    caption: String,
    to_figure: Quat,
    /// Where the joint that changed most is now.
    worst: Option<Vec3>,
    figures: [Vec<(Vec3, Option<usize>)>; 2],
}

impl Overlay {
    fn draw(&self) -> Result<Vec<u8>> {
        let [old, new]: [(Vec<_>, Vec<_>); 2] = self
            .figures
            .each_ref()
            .map(|figure| figure.iter().map(|&(position, parent)| (self.to_figure * position, parent)).unzip());
        let [old, new] = [&old, &new].map(|(positions, parents)| StickFigure { positions, parents });
        compare_poses(old, new, self.worst.map(|position| self.to_figure * position), &self.caption)
    }
}

pub(super) struct Outcome {
    subject: Subject,
    changes: Vec<Change>,
    edited: Option<Error>,
    overlay: Option<Overlay>,
}

pub(super) struct Done {
    character: String,
    /// Of all its clips, whether or not they failed.
    paths: Vec<PathBuf>,
    outcomes: Vec<Outcome>,
}

impl SnapshotOptions {
    fn path(&self, actor: &Actor, clip: usize) -> PathBuf {
        self.folder.join(&actor.name).join(format!("{}.{EXTENSION}", actor.clip_files[clip]))
    }
}

impl Sink for SnapshotOptions {
    type Item = Outcome;
    type Done = Done;

    fn output(&self) -> Option<&Path> {
        Some(&self.folder)
    }

    fn take(&self, actor: &Actor, solved: &Solved) -> Result<Outcome> {
        let (new, path) = (record(actor, solved), self.path(actor, solved.index));
        let mut outcome = Outcome { subject: new.subject().clone(), changes: Vec::new(), edited: None, overlay: None };
        if !self.check {
            files::replace(&path, |out| write!(out, "{new}"))?;
        } else if path.exists() {
            let (old, edited) = read(&path)?;
            (outcome.changes, outcome.edited) = (new.changes_since(&old, self.margin), edited);
            outcome.overlay = outcome.changes.iter().filter(|_| self.picture.is_some()).find_map(|change| {
                let Change::Moved { joint, frame, millimetres, degrees, .. } = change else { return None };
                let when = frame.map_or("at rest".into(), |frame| format!("frame {frame}"));
                let caption = format!(
                    "{} on {}, {when}: {joint} {millimetres:.1} mm, {degrees:.1}°",
                    solved.clip.name, actor.name
                );
                Some(Overlay {
                    severity: change.severity(self.margin),
                    caption,
                    to_figure: actor.form.axes().inverse(),
                    worst: frame.map_or_else(|| new.rest_position(joint), |frame| new.position(joint, frame)),
                    figures: [old.figure(*frame), new.figure(*frame)],
                })
            });
        } else {
            outcome.changes.push(Change::ClipAdded);
        }
        Ok(outcome)
    }

    fn finish(&self, actor: &Actor, outcomes: Vec<Outcome>, _: bool, _: &Inputs) -> Result<Done> {
        let paths = (0..actor.clip_files.len()).map(|clip| self.path(actor, clip)).collect();
        Ok(Done { character: actor.name.clone(), paths, outcomes })
    }
}
