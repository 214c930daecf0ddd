//! Baking to a Shenmue bank: clips are retargeted onto a rig family's mannequin, and fitted with curves.

use std::path::{Path, PathBuf};

use super::bake::{BakedClip, BakedFile, Written};
use super::destination::Destination;
use super::files::{self, Found, Inputs};
use super::job::Job;
use super::overwrite;
use super::sink::{Actor, Sink, Solved};
use crate::export::{Family, FittedClip, Origin, SignedBank, Stage, motion_bank};
use crate::import::{Access, Character};
use crate::review::Quality;
use crate::{Error, Result};

/// A miss of this many times the tolerance is worth a warning.
const NOTICEABLE: f32 = 4.0;

pub(super) struct Bank<'a> {
    destination: Destination<'a>,
    family: Family,
}

impl<'a> Bank<'a> {
    /// The sink, and the job with the family as its one character.
    pub fn new(job: &Job, destination: Destination<'a>) -> Result<(Self, Job)> {
        if !job.onto.is_empty() {
            return Err(Error::usage(
                "a bank's clips go on one of Shenmue's rigs; choose it with --family, not --onto",
            ));
        }
        if job.finishes_poses() {
            return Err(Error::usage(
                "a bank holds goals and not finished poses, so it takes no offsets, chains or wheels",
            ));
        }
        let family = Family::named(destination.options.family.as_deref().unwrap_or("AKI"))?;
        let stand_in = PathBuf::from(format!("rig family {}", family.rig().name()));
        Ok((Self { destination, family }, job.clone().onto(stand_in)))
    }
}

impl Sink for Bank<'_> {
    type Item = (FittedClip, (Origin, Quality));
    type Done = Written;

    fn output(&self) -> Option<&Path> {
        Some(&self.destination.options.output)
    }

    fn wrote_earlier(&self, file: &Path, characters: &[Found]) -> bool {
        self.destination.holds_earlier(file, &["motn"], characters)
    }

    fn open_character(&self, stand_in: &Path, _: Access) -> Result<Character> {
        Character::new(stand_in, Stage::mannequin(self.family.rig()).into_document())
    }

    fn take(&self, _: &Actor, solved: &Solved) -> Result<Self::Item> {
        let tolerance = self.destination.options.bank_tolerance;
        let fitted = self.family.fit(solved.rig, solved.clip, solved.contacts, tolerance)?;
        let origin = Origin { clip: solved.clip.name.clone(), ..self.destination.origin(solved.source) };
        Ok((fitted, (origin, Quality::measure(solved.rig, solved.poses, solved.footing))))
    }

    fn finish(&self, actor: &Actor, clips: Vec<Self::Item>, whole: bool, inputs: &Inputs) -> Result<Written> {
        let (place, options) = (self.destination.place(&actor.name, "motn", !whole, inputs)?, self.destination.options);
        let path = place.path().to_owned();
        let (fitted, (origins, qualities)): (Vec<_>, (Vec<_>, Vec<_>)) = clips.into_iter().unzip();
        let asked: Vec<_> = fitted.iter().map(|clip| (clip.name().to_owned(), clip.worst_error())).collect();
        let (unsigned, mut names) = motion_bank(fitted)?;
        let (mut bank, mut dropped) = (SignedBank::new(&unsigned, &origins)?, Vec::new());
        overwrite::refuse_foreign(&path, self.destination.force)?;
        let existing = overwrite::read_existing(&place.whole)?.filter(|file| !file.is_empty());
        match existing.map(|file| SignedBank::read(&file)) {
            Some(earlier) if options.add => {
                let in_file = |error: Error| error.in_file(&place.whole);
                let new = std::mem::replace(&mut bank, earlier.map_err(in_file)?);
                names = bank.add(new).map_err(in_file)?;
            }
            Some(Ok(earlier)) if whole => dropped = earlier.clips_missing_from(&bank),
            _ => {}
        }
        let bytes = bank.into_bytes()?;
        files::replace(&path, |out| out.write_all(&bytes))?;

        let mut warnings = Vec::from_iter(place.remove_stale(inputs).err());
        for ((wanted, error), name) in asked.iter().zip(&names) {
            let renamed =
                (wanted != name).then(|| format!("names in a bank are unique and plain, so it is called `{name}`"));
            let missed = (*error > NOTICEABLE * options.bank_tolerance.0.max(Family::USUAL_TOLERANCE.0)).then(|| {
                format!(
                    "a joint is up to {:.1} cm off; a bank is coarse far from the origin and in long clips",
                    error * 100.0
                )
            });
            warnings
                .extend(renamed.into_iter().chain(missed).map(|note| Error::new(note).in_clip(wanted).in_file(&path)));
        }
        let clips = names.into_iter().zip(qualities).map(|(name, quality)| BakedClip { name, quality }).collect();
        let file = BakedFile {
            path,
            character: actor.name.clone(),
            bytes: bytes.len(),
            partial: !whole,
            avatar: false,
            clips,
            dropped,
        };
        Ok((vec![Ok(file)], warnings))
    }
}
