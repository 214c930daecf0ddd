//! A job's characters, opened and made ready for clips.

use super::bodies::find_body_among;
use super::job::Job;
use crate::import::Character;
use crate::profile::Profile;
use crate::retarget::mapping::Unmapped;
use crate::retarget::{Body, Creature, RetargetOptions, Travel};
use crate::rig::Limit;
use crate::{Error, Result};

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
        let fit = profile.map(Profile::fit).unwrap_or_default();
        let options = RetargetOptions { no_cleanup: job.no_cleanup, travel: job.travel, root, limits, fit };
        return Ok(Ok(Target { character, body, options, profile: profile.cloned() }));
    }
}

impl From<Bodiless> for Error {
    fn from(bodiless: Bodiless) -> Self {
        Self::new(bodiless.reason.to_string()).in_file(bodiless.character.path())
    }
}
