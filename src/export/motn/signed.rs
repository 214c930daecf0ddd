//! Banks that say which of their clips ikbake baked, so that they can be replaced and added to.
//!
//! The bytes after the last sequence, where the game's banks have their build date, hold a checksum
//! of each clip's origin, or 0 if it has none, and then a signature.

use std::collections::HashMap;
use std::num::NonZeroU32;

use ikbake_formats::motn::{Bank, BankClip, Directory, Extra, Sequence, Stored};

use super::events::inherited;
use crate::error::suggestion;
use crate::export::Origin;
use crate::names::make_unique;
use crate::{Error, Result};

const SIGNATURE: &[u8] = b"ikbake\0\0";

/// The checksum of a clip's origin, if ikbake baked it.
type Code = Option<NonZeroU32>;

/// The code of each clip in a bank that ikbake wrote.
pub(crate) fn bank_origins(file: &[u8]) -> Option<Vec<Code>> {
    let (body, clips) = (file.strip_suffix(SIGNATURE)?, Directory::read(file).ok()?.entries.len());
    let codes = &body[body.len().checked_sub(4 * clips)?..];
    Some(codes.as_chunks().0.iter().map(|&code| NonZeroU32::new(u32::from_le_bytes(code))).collect())
}

/// A bank, with the code of each clip.
pub(crate) struct SignedBank {
    bank: Bank,
    codes: Vec<Code>,
}

impl SignedBank {
    /// A bank of new clips, with their origins.
    pub fn new(file: &[u8], origins: &[Origin]) -> Result<Self> {
        Ok(Self { bank: Bank::read(file)?, codes: origins.iter().map(code_of).collect() })
    }

    /// A copy of a whole bank, which came from `source`.
    pub fn copy(file: &[u8], source: &Origin) -> Result<Self> {
        let bank = Self::read(file)?.bank;
        let codes = bank.clips.iter().map(|clip| code_of(&Origin { clip: name_of(clip), ..source.clone() })).collect();
        Ok(Self { bank, codes })
    }

    /// Any sound bank.
    pub fn read(file: &[u8]) -> Result<Self> {
        let mut bank = Bank::read(file)?;
        let Some(codes) = bank_origins(file) else { return Ok(Self { codes: vec![None; bank.clips.len()], bank }) };
        if let Some(last) = bank.sequences.last_mut() {
            last.opaque.truncate(last.opaque.len().saturating_sub(4 * codes.len() + SIGNATURE.len()));
        }
        Ok(Self { bank, codes })
    }

    /// The names of its clips that are not in `other`.
    pub fn clips_missing_from(&self, other: &Self) -> Vec<String> {
        let places = other.places();
        let clips = self.bank.clips.iter().zip(&self.codes);
        clips.filter(|(_, code)| !places.contains_key(code)).map(|(clip, _)| name_of(clip)).collect()
    }

    fn places(&self) -> HashMap<Code, usize> {
        self.codes.iter().copied().zip(0..).filter(|(code, _)| code.is_some()).collect()
    }

    /// The place of the clip that has this name or id.
    pub fn find(&self, name: &str) -> Result<usize> {
        let names: Vec<_> = self.bank.clips.iter().map(name_of).collect();
        let by_id = || name.parse::<usize>().ok()?.checked_sub(usize::from(self.bank.header.ids_above) + 1);
        let found = (names.iter().position(|other| other == name))
            .or_else(|| names.iter().position(|other| other.eq_ignore_ascii_case(name)))
            .or_else(|| by_id().filter(|&place| place < names.len()));
        let hint = || suggestion(name, names.iter().map(String::as_str));
        found.ok_or_else(|| Error::usage(format!("it has no clip `{name}` to replace{}", hint())))
    }

    /// The rig family of the clip at a place. An object has none.
    pub fn family_at(&self, place: usize) -> Option<u16> {
        self.bank.sequences[self.bank.clips[place].sequence].record.family()
    }

    /// Takes on the clips of another bank, and returns the names that they got. No clip's id changes.
    pub fn add(&mut self, new: &Self) -> Result<Vec<String>> {
        let mut places = self.places();
        let replaced: Vec<_> = new.codes.iter().map(|code| places.remove(code)).collect();
        let taken: Vec<_> = self.bank.clips.iter().map(name_of).collect();
        let added = new.bank.clips.iter().zip(&replaced).filter(|(_, place)| place.is_none());
        let mut added_names: Vec<_> = added.map(|(clip, _)| name_of(clip)).collect();
        make_unique(&mut added_names, taken.iter().map(String::as_str), str::to_owned);

        let (mut added_names, mut names) = (added_names.into_iter(), Vec::new());
        for (index, place) in replaced.into_iter().enumerate() {
            let place = match place {
                Some(place) => place,
                None => self.push(added_names.next().unwrap_or_default(), new.codes[index])?,
            };
            let (sequence, extra) = new.records(index);
            self.set(place, sequence.clone(), extra.cloned());
            names.push(name_of(&self.bank.clips[place]));
        }
        Ok(names)
    }

    /// Gives the clip at a place the motion of the first clip of `new`, and returns its name. It keeps that, its id, and
    /// its events and settings, which are retimed.
    pub fn replace(&mut self, place: usize, new: &Self) -> Result<String> {
        let ((old_sequence, old_extra), (sequence, extra)) = (self.records(place), new.records(0));
        let name = name_of(&self.bank.clips[place]);
        if old_sequence.family() != sequence.family() {
            return Err(Error::usage(format!(
                "`{name}` is for another rig family than the clip that would replace it"
            )));
        }
        let extra = inherited(old_extra, extra, [old_sequence, sequence].map(Sequence::frame_count));
        self.set(place, sequence.clone(), extra);
        Ok(name)
    }

    fn records(&self, place: usize) -> (&Sequence, Option<&Extra>) {
        let clip = &self.bank.clips[place];
        (&self.bank.sequences[clip.sequence].record, clip.extra.map(|extra| &self.bank.extras[extra].record))
    }

    /// Adds a clip with the next id, which has yet to be [set](Self::set), and returns its place.
    fn push(&mut self, name: String, code: Code) -> Result<usize> {
        let Bank { header, clips, sequences, .. } = &mut self.bank;
        // A scene's bank states the end of its range of ids twice.
        if header.ids_below != 0 {
            header.ids_below =
                header.ids_below.checked_add(1).ok_or_else(|| Error::new("it has no id left for a clip"))?;
        }
        header.count_word = header.ids_below.into();
        clips.push(BankClip { name: name.into(), sequence: sequences.len(), extra: None });
        self.codes.push(code);
        Ok(clips.len() - 1)
    }

    /// Changes the records of one clip. Those that it shares stay for the others.
    fn set(&mut self, place: usize, sequence: Sequence, extra: Option<Extra>) {
        let Bank { clips, sequences, extras, .. } = &mut self.bank;
        let own = clips[place].clone();
        let is_alone = |shares: &dyn Fn(&BankClip) -> bool| clips.iter().filter(|clip| shares(clip)).count() == 1;
        let free_sequence = is_alone(&|clip| clip.sequence == own.sequence).then_some(own.sequence);
        let free_extra = own.extra.filter(|_| is_alone(&|clip| clip.extra == own.extra));
        clips[place].sequence = store(sequences, free_sequence, sequence);
        clips[place].extra = extra.map(|extra| store(extras, free_extra, extra));
    }

    pub fn into_bytes(mut self) -> Result<Vec<u8>> {
        if let Some(last) = self.bank.sequences.last_mut() {
            last.opaque.extend(self.codes.iter().flat_map(|code| code.map_or(0, NonZeroU32::get).to_le_bytes()));
            last.opaque.extend(SIGNATURE);
        }
        Ok(self.bank.to_bytes()?)
    }
}

fn name_of(clip: &BankClip) -> String {
    String::from_utf8_lossy(&clip.name).into()
}

fn code_of(origin: &Origin) -> Code {
    NonZeroU32::new(crc32fast::hash(&serde_json::to_vec(origin).unwrap_or_default()).max(1))
}

/// Puts a record in a `free` place, before the bytes that follow there, or else at the end. Returns its index.
fn store<T>(records: &mut Vec<Stored<T>>, free: Option<usize>, record: T) -> usize {
    match free.filter(|&index| index < records.len()) {
        Some(index) => {
            records[index].record = record;
            index
        }
        None => {
            records.push(record.into());
            records.len() - 1
        }
    }
}
