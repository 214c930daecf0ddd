//! Baking to a Shenmue bank: which clips are copied, which family the rest go on, and the bank that they go into.

use std::path::PathBuf;

use ikbake_formats::Kind;

use super::bake_options::BakeOptions;
use super::files::Inputs;
use super::job::Job;
use super::overwrite::{read_existing, refuse_foreign};
use crate::export::{Family, signed_copy};
use crate::files::known::read_known;
use crate::names::name_of;
use crate::{Error, Result, SourceClip};

/// The bank that a job writes.
pub(super) struct BankOutput {
    /// The rig family that clips are retargeted onto.
    pub family: Family,
    /// Whether a bank's clips may keep their own families.
    is_any_family: bool,
    /// The bank in which a clip is replaced.
    pub base: Option<Vec<u8>>,
}

impl BankOutput {
    /// To replace a clip, a bank that is the first of several inputs is taken out of the `job`, and is the base.
    /// Otherwise the output is.
    pub fn new(job: &mut Job, options: &BakeOptions) -> Result<Self> {
        if !job.onto.is_empty() {
            return Err(Error::usage(
                "a bank's clips go on one of Shenmue's rigs; choose it with --family, not --onto",
            ));
        }
        if job.target_options().has_secondary_motion() {
            return Err(Error::usage(
                "a bank holds goals and not finished poses, so it takes no offsets, chains or wheels",
            ));
        }
        let Some(name) = &options.replace else {
            let family = Family::named(options.family.as_deref().unwrap_or("AKI"))?;
            return Ok(Self { family, is_any_family: options.family.is_none(), base: None });
        };
        let (path, base) = base(job, options)?;
        let family = Family::of_clip(&base, name).map_err(|error| error.in_file(&path))?;
        Ok(Self { family, is_any_family: false, base: Some(base) })
    }

    /// Whether a clip goes into it just as its own bank stores it.
    pub fn copies(&self, clip: &SourceClip) -> bool {
        clip.is_as_stored()
            && (self.is_any_family || clip.source().rigs()[clip.rig_index()].name() == self.family.rig().name())
    }
}

fn base(job: &mut Job, options: &BakeOptions) -> Result<(PathBuf, Vec<u8>)> {
    if let [first, _, ..] = &job.clips[..]
        && let Ok((Kind::Motn, file)) = read_known(&job.files_at(first), first, "a bank")
    {
        Inputs::of([first.as_path()]).refuse(&options.output)?;
        let copy = signed_copy(&file, name_of(first).as_str()).map_err(|error| error.in_file(first))?;
        return Ok((job.clips.remove(0), copy));
    }
    refuse_foreign(&options.output, job.force)?;
    let message = "--replace needs a bank: name it first, before the new clip, or let -o be one that exists";
    Ok((options.output.clone(), read_existing(&options.output)?.ok_or_else(|| Error::usage(message))?))
}
