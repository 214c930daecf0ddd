//! Putting clips into a Shenmue bank: a new one, a copy of a whole one, or one that exists.

use super::clip::{ClipOptions, SourceClip};
use super::solved::SolvedClip;
use crate::export::{Family, FittedClip, Origin, SignedBank, Tolerance, motion_bank};
use crate::{Error, Result, Source, Warning};

/// A bank that misses by this many times the tolerance is worth a warning.
const NOTICEABLE: f32 = 4.0;

/// One clip's records.
#[derive(Debug)]
pub(super) struct BankKeys {
    fitted: FittedClip,
    origin: Origin,
    /// The bank and the entry that it is a copy of, if it is one.
    copied: Option<(Source, usize)>,
}

impl SourceClip {
    /// Whether it is a bank's clip with nothing changed, which another bank can hold just as it is stored.
    pub fn is_as_stored(&self) -> bool {
        let options = ClipOptions { no_cleanup: false, window: None, ..self.options };
        self.source.bank().is_some() && self.edited.is_none() && options == Default::default()
    }
}

impl SolvedClip {
    /// A clip that played as a bank stores it keeps its records. Any other is fitted to its target's family.
    pub(super) fn bank_keys(&self, tolerance: Tolerance) -> Result<BankKeys> {
        let (source, entry) = (&self.source.source, self.source.entry());
        let origin = Origin { clip: self.clip.name.clone(), ..self.source.origin.clone() };
        match (&self.target.family, source.bank()) {
            (Some(family), _) => {
                let mut controls = family.controls(self.rig(), self.timing())?;
                for window in self.windows() {
                    let window = window?;
                    controls.add(&window.lead.poses, window.first_frame);
                }
                let fitted = controls.fit(&self.joined(false).clip, self.contacts(), tolerance)?;
                Ok(BankKeys { fitted, origin, copied: None })
            }
            (None, Some(bank)) if self.source.is_as_stored() && self.target.source().is_some() => {
                let fitted = FittedClip::stored(&self.clip.name, bank.records(entry)?);
                Ok(BankKeys { fitted, origin, copied: Some((source.clone(), entry)) })
            }
            _ => Err(Error::usage("a bank's clips go on one of Shenmue's rigs")),
        }
    }
}

/// The names that some clips get, and the bytes of the bank, which also has those of an `earlier` one.
///
/// `replace` names the clip there whose place the one new clip takes.
pub(super) fn bank(
    mut clips: Vec<BankKeys>,
    earlier: Option<&[u8]>,
    replace: Option<&str>,
    tolerance: Tolerance,
    warnings: &mut Vec<Warning>,
) -> Result<(Vec<String>, Vec<u8>)> {
    let (mut base, mut names) = (earlier.map(SignedBank::read).transpose()?, Vec::new());
    if let Some((whole, count)) = leading_bank(&clips).filter(|_| base.is_none()) {
        names.extend(clips.drain(..count).map(|clip| clip.fitted.name().to_owned()));
        base = Some(whole);
    }
    if let Some(base) = base.take_if(|_| clips.is_empty()) {
        return Ok((names, base.into_bytes()?));
    }
    let (fitted, origins): (Vec<_>, Vec<_>) = clips.into_iter().map(|clip| (clip.fitted, clip.origin)).unzip();
    let asked: Vec<_> = fitted.iter().map(|clip| (clip.name().to_owned(), clip.worst_error())).collect();
    let (unsigned, own_names) = motion_bank(fitted)?;
    let new = SignedBank::new(&unsigned, &origins)?;
    let given = match (&mut base, replace) {
        (None, None) => own_names,
        (Some(base), None) => base.add(&new)?,
        (Some(base), Some(name)) if asked.len() == 1 => vec![base.replace(base.find(name)?, &new)?],
        (Some(_), Some(name)) => {
            return Err(Error::usage(format!("one clip replaces `{name}`, and there are {}", asked.len())));
        }
        (None, Some(name)) => return Err(Error::usage(format!("there is no bank in which to replace `{name}`"))),
    };
    for ((wanted, error), name) in asked.iter().zip(&given) {
        let mut warn = |message| warnings.push(Error::new(message).in_clip(wanted));
        if wanted != name && replace.is_none() {
            warn(format!("names in a bank are unique and plain, so it is called `{name}`"));
        }
        if *error > NOTICEABLE * tolerance.0.max(Family::USUAL_TOLERANCE.0) {
            let cm = error * 100.0;
            warn(format!("a joint is up to {cm:.1} cm off; a bank is coarse far from the origin and in long clips"));
        }
    }
    names.extend(given);
    Ok((names, base.unwrap_or(new).into_bytes()?))
}

/// If the first clips are all that can be played of one sound bank, in order: that whole bank, and their number.
///
/// So ids stay, with the clips of objects and all else that is not understood.
fn leading_bank(clips: &[BankKeys]) -> Option<(SignedBank, usize)> {
    let (source, _) = clips.first()?.copied.as_ref()?;
    let playable = Vec::from_iter((0..source.entries().len()).filter(|&entry| source.entries()[entry].rig().is_some()));
    let is_copy = |(clip, &entry): (&BankKeys, &usize)| matches!(&clip.copied, Some((from, own)) if from.is(source) && *own == entry);
    if clips.len() < playable.len() || !clips.iter().zip(&playable).all(is_copy) {
        return None;
    }
    Some((SignedBank::copy(&source.bank()?.file, &clips[0].origin).ok()?, playable.len()))
}
