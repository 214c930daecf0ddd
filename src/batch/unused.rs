//! Warnings about the options that do nothing in a job.

use std::path::Path;

use super::job::Job;
use super::sources::SourceFile;
use crate::import::{IkMode, Source};
use crate::names::extensions::has_any;
use crate::profile::Profile;
use crate::{Error, Warning};

/// A warning for each option that has no effect on these sources. `profiles` are those of the characters.
pub(super) fn unused_options(job: &Job, files: &[SourceFile], profiles: &[Option<Profile>]) -> Vec<Warning> {
    let sources = || files.iter().map(|file| &file.source);
    let abilities = Vec::from_iter(sources().map(Source::abilities));
    let takes_reference = abilities.iter().any(|it| it.takes_reference);
    let takes_model = abilities.iter().any(|it| it.takes_model);
    // Edits make goals of their own, which are solved with the same options.
    let has_goals = job.has_edits() || abilities.iter().any(|it| it.has_goals);
    let has_seeds = job.has_edits() || abilities.iter().any(|it| it.has_seeds);
    let may_be_model = |path: &Path| job.files_at(path).0.size(path).is_none() || has_any(path, &["pmx", "pmd", "zip"]);
    let may_simulate = job.model.is_some() || job.onto.iter().any(|path| may_be_model(path));
    let mut all_profiles = sources().filter_map(Source::profile).chain(profiles.iter().flatten());
    let has_follow = job.springs
        || (may_simulate && !job.no_physics)
        || !job.follow.is_empty()
        || all_profiles.any(Profile::finishes_poses);
    let retargets = !job.onto.is_empty() || job.retargets_always();

    const NO_GOALS: &str = "these clips have no IK goals";
    let options = [
        ("--fade", job.fade.is_some() && !fades(job), "it is for --join, --repeat and sequences"),
        ("--join", job.join && joins_one(job, files), "only one clip is picked"),
        ("--ik", job.ik != IkMode::default() && !takes_model, "it is only for VMD and VPD clips"),
        ("--no-cleanup", job.no_cleanup && !retargets, "without --onto, clips are not cleaned up"),
        ("--no-loop", job.no_loop && !has_follow, "it is for physics, --follow and --springs"),
        ("--ignore-preferred", job.solve.ignore_preferred && !has_goals, NO_GOALS),
        ("--sweeps", job.solve.sweeps.is_some() && !has_goals, NO_GOALS),
        ("--no-seed", job.solve.no_seed && !has_seeds, "no chain of these clips has a seed"),
    ];
    let mut warnings = no_effects(options);

    let mut about = |path: Option<&Path>, message: &str| {
        warnings.extend(path.map(|path| Error::new(message).in_file(path)));
    };
    about(
        job.reference.as_deref().filter(|_| !takes_reference),
        "--reference is only for glTF clips, and was not used",
    );
    about(
        job.model.as_deref().filter(|_| !takes_model),
        "only VMD and VPD clips play on --model; to put others on it, use --onto",
    );
    let has_bare_motion = job.onto.is_empty() && abilities.iter().any(|it| !it.takes_reference);
    let character = sources().find(|source| has_bare_motion && source.abilities().has_mesh);
    about(character.map(Source::path), "it is taken as a file of clips; to put the others on it, name it after --onto");
    let not_takes = sources().filter(|source| !source.abilities().takes_settings).filter_map(Source::profile);
    let misplaced = not_takes.chain(profiles.iter().flatten()).find(|profile| profile.is_for_takes());
    about(misplaced.map(Profile::path), "its [bvh] table has no effect on a file that is not BVH");
    warnings
}

/// A warning for each of some options that is unused, with the reason beside it.
pub(super) fn no_effects<const N: usize>(options: [(&str, bool, &str); N]) -> Vec<Warning> {
    options.into_iter().filter(|(_, is_unused, _)| *is_unused).map(|(option, _, why)| no_effect(option, why)).collect()
}

pub(super) fn no_effect(option: &str, why: &str) -> Warning {
    Error::new(format!("{option} has no effect: {why}"))
}

/// Whether anything is cross-faded for the job's own length of time.
fn fades(job: &Job) -> bool {
    let mut sequences = job.sequences.iter().filter(|sequence| sequence.fade.is_none());
    job.join
        || job.any_clip(|clip| clip.edit.repeat.is_some())
        || sequences.any(|it| it.parts.len() > 1 || it.parts.iter().any(|part| part.edit.repeat.is_some()))
}

fn joins_one(job: &Job, files: &[SourceFile]) -> bool {
    let selection = job.selection();
    let entries = files.iter().flat_map(|file| file.source.entries());
    job.select.len() <= 1 && entries.filter(|entry| selection.picks_clip(&entry.name, entry.id)).count() == 1
}
