//! Telling which of a job's files each of its profiles is for.

use super::files::Found;
use super::job::Job;
use crate::profile::Profile;
use crate::{Error, Result};

/// The profile of each source and of each character. One may serve many sources, and one that names
/// no file is for the job's only character or, if there is none or it is for a take, its only source.
pub(super) fn match_profiles(job: &Job, files: [&[Found]; 2]) -> Result<[Vec<Option<Profile>>; 2]> {
    let mut matched = files.map(|files| vec![None; files.len()]);
    for path in &job.profiles {
        let profile = job.profile(path)?;
        let fault = |message: &str| Err(Error::usage(message).in_file(path));
        let mut places =
            files.map(|files| (0..files.len()).filter(|&index| profile.is_for(&files[index].path)).collect::<Vec<_>>());
        if places.iter().all(Vec::is_empty) {
            let group = usize::from(!files[1].is_empty() && !profile.is_for_takes());
            if profile.names_a_file() || files[group].len() != 1 {
                return fault(
                    "its `file` is none of this job's inputs; set it to the name of one, or to a pattern such as \"*.bvh\"",
                );
            }
            places[group].push(0);
        }
        if places[1].len() > 1 {
            return fault("its `file` fits several characters; add the folder to it");
        }
        for (matched, places) in matched.iter_mut().zip(places) {
            if places.into_iter().any(|place| matched[place].replace(profile.clone()).is_some()) {
                return fault("another profile is for the same file");
            }
        }
    }
    Ok(matched)
}
