//! Shenmue motion banks as a source of clips.

mod clip;
mod control;
mod families;
mod rig;

use std::collections::HashMap;

use ikbake_formats::motn::{self, Directory, Extra, Outline, Sequence};

pub(crate) use self::clip::event_type;
use self::control::ControlKind;
pub(crate) use self::rig::FROM_CLIP_SPACE;
use self::rig::FamilyRig;
use super::contents::{ClipKind, Contents, Decode, Entry};
use crate::clip::Clip;
use crate::rig::Rig;
use crate::{Error, Result};

/// The most bytes of events and settings in a bank, counted for each clip that uses them. The game's has 0.1 MB.
const MOST_EXTRA_BYTES: u64 = 16 << 20;

/// A bank's bytes, with its list of clips.
pub(crate) struct Bank {
    pub file: Vec<u8>,
    directory: Directory,
    /// One for each of the source's rigs.
    families: Vec<FamilyRig>,
}

/// The rig of one of the 21 families.
pub fn family_rig(family: u16) -> Result<Rig> {
    if family >= motn::FAMILIES {
        return Err(Error::new(format!("there is no rig family {family}")));
    }
    Ok(rig::build(family)?.0)
}

/// A sequence that was made for one of the 21 families, as a clip for its [`family_rig`].
pub(crate) fn play_sequence(family: u16, sequence: &Sequence) -> Result<Clip> {
    let (rig, family) = rig::build(family)?;
    clip::convert("", sequence, None, &rig, &family)
}

pub(super) fn read(file: Vec<u8>) -> Result<Contents> {
    let directory = Directory::read(&file)?;
    check_extras(&file, &directory)?;
    let outlines: Vec<_> = directory.entries.iter().map(|entry| Outline::read(&file, entry.sequence)).collect();
    let mut numbers: Vec<_> = outlines.iter().flatten().filter_map(|outline| outline.family).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let (rigs, families): (Vec<_>, Vec<_>) = numbers.iter().map(|&number| rig::build(number)).collect::<Result<_>>()?;

    // The game's tools filled unused ids with one stand-in sequence, under names that start with ERROR.
    let is_filler_name = |entry: &motn::Entry| entry.name.as_ref().is_some_and(|name| name.starts_with(b"ERROR"));
    let mut fillers = HashMap::<u64, usize>::new();
    for entry in directory.entries.iter().filter(|entry| is_filler_name(entry)) {
        *fillers.entry(entry.sequence).or_default() += 1;
    }

    let entries = directory.entries.iter().zip(outlines).enumerate().map(|(index, (stored, outline))| {
        let id = usize::from(directory.header.ids_above) + index + 1;
        let name = stored.name.as_deref().filter(|name| !name.is_empty()).map(String::from_utf8_lossy);
        let name = name.map_or_else(|| format!("clip{id}"), Into::into);
        let kind = match outline {
            _ if stored.name.is_none() => {
                let pointer = directory.header.name_table as usize + 4 * index;
                ClipKind::Damaged(Error::new(format!("byte {pointer}: its name is out of bounds")))
            }
            Err(cause) => ClipKind::Damaged(cause.into()),
            Ok(Outline { family: None, frame_count, .. }) => ClipKind::Object { frames: frame_count.into() },
            Ok(outline @ Outline { family: Some(number), .. }) => {
                let rig = numbers.partition_point(|&other| other < number);
                let filler = is_filler_name(stored) && fillers[&stored.sequence] > 1;
                classify(&outline, stored.sequence, rig, &families[rig], filler)
            }
        };
        Entry { name, id: Some(id), kind }
    });
    let entries = entries.collect();

    let mut warnings = Vec::new();
    if file.len() < directory.header.size as usize {
        let size = directory.header.size;
        warnings.push(Error::new(format!("the file ends at byte {}, and its header promises {size}", file.len())));
    }
    let decoder = Box::new(Bank { file, directory, families });
    Ok(Contents { format: "Shenmue MOTN bank", rigs, names_rigs: true, entries, warnings, decoder })
}

/// Clips may share their extra data, so a small bank could otherwise unfold into billions of events.
fn check_extras(file: &[u8], directory: &Directory) -> Result<()> {
    let mut room = MOST_EXTRA_BYTES;
    for offset in directory.entries.iter().filter_map(|entry| entry.extra) {
        // Damaged data may have been read to the end of the file.
        let end = Extra::read(file, offset).map_or(file.len() as u64, |(_, end)| end);
        room = room.checked_sub(end.saturating_sub(offset)).ok_or_else(|| {
            Error::new(format!("byte {offset}: its clips' events come to over {} MiB", MOST_EXTRA_BYTES >> 20))
        })?;
    }
    Ok(())
}

fn classify(outline: &Outline, offset: u64, rig: usize, family: &FamilyRig, filler: bool) -> ClipKind {
    let count = family.controls.len();
    if outline.keyed >> count != 0 {
        let message = format!("byte {offset}: it keys control {}, and its rig has {count}", outline.keyed.ilog2());
        return ClipKind::Damaged(Error::new(message));
    }
    let keyed = || (0..count).filter(|index| outline.keyed >> index & 1 == 1).map(|index| family.controls[index].part);
    let moves_legs =
        keyed().any(|part| matches!(part, ControlKind::LegBase(_) | ControlKind::Thigh(_) | ControlKind::AnkleEnd(_)));
    let moves_upper_body =
        keyed().any(|part| matches!(part, ControlKind::ArmBase(_) | ControlKind::UpperArm(_) | ControlKind::HeadBase));
    if filler {
        ClipKind::Placeholder { rig }
    } else if moves_upper_body && !moves_legs {
        ClipKind::Overlay { rig }
    } else {
        ClipKind::Motion { rig }
    }
}

impl Bank {
    /// The records of the clip at an index.
    pub fn records(&self, index: usize) -> Result<(Sequence, Option<Extra>)> {
        let entry = &self.directory.entries[index];
        let (sequence, _) = Sequence::read(&self.file, entry.sequence)?;
        let extra = entry.extra.map(|offset| Extra::read(&self.file, offset)).transpose()?;
        Ok((sequence, extra.map(|(extra, _)| extra)))
    }
}

impl Decode for Bank {
    fn decode(&self, index: usize, name: &str, rig_index: usize, rig: &Rig) -> Result<Clip> {
        let (entry, (sequence, extra)) = (&self.directory.entries[index], self.records(index)?);
        clip::convert(name, &sequence, extra.as_ref(), rig, &self.families[rig_index])
            .map_err(|error| Error::new(format!("byte {}: {}", entry.sequence, error.message)))
    }

    fn seconds(&self, index: usize) -> Option<f64> {
        let outline = Outline::read(&self.file, self.directory.entries.get(index)?.sequence).ok()?;
        Some(f64::from(outline.frame_count) / f64::from(motn::FRAME_RATE))
    }
}
