//! Banks that say which of their clips ikbake baked, so that they can be replaced and added to.
//!
//! The bytes after the last sequence, where the game's banks have their build date, hold a checksum
//! of each clip's origin, or 0 if it has none, and then a signature.

use std::collections::HashMap;
use std::num::NonZeroU32;

use ikbake_formats::motn::{Bank, BankClip, Directory};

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
        let code = |origin: &Origin| {
            let checksum = crc32fast::hash(&serde_json::to_vec(origin).unwrap_or_default());
            NonZeroU32::new(checksum.max(1))
        };
        Ok(Self { bank: Bank::read(file)?, codes: origins.iter().map(code).collect() })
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

    /// Takes on the clips of another bank, and returns the names that they got. No clip's id changes.
    pub fn add(&mut self, new: Self) -> Result<Vec<String>> {
        let (mut places, bank) = (self.places(), &mut self.bank);
        let replaced: Vec<_> = new.codes.iter().map(|code| places.remove(code)).collect();
        let taken: Vec<_> = bank.clips.iter().map(name_of).collect();
        let added = new.bank.clips.iter().zip(&replaced).filter(|(_, place)| place.is_none());
        let mut added_names: Vec<_> = added.map(|(clip, _)| name_of(clip)).collect();
        if !added_names.is_empty() && bank.header.ids_below != 0 {
            return Err(Error::new("its range of ids is fixed, so no clip can be added; write to another file"));
        }
        make_unique(&mut added_names, taken.iter().map(String::as_str), str::to_owned);

        let (mut added_names, mut names) = (added_names.into_iter(), Vec::new());
        for ((clip, code), place) in new.bank.clips.iter().zip(new.codes).zip(replaced) {
            let sequence = new.bank.sequences[clip.sequence].record.clone().into();
            let extra = clip.extra.map(|index| {
                let extra = &new.bank.extras[index];
                bank.extras.iter().position(|known| known.record == extra.record).unwrap_or_else(|| {
                    bank.extras.push(extra.record.clone().into());
                    bank.extras.len() - 1
                })
            });
            if let Some(index) = place {
                bank.sequences[bank.clips[index].sequence] = sequence;
                bank.clips[index].extra = extra;
                names.push(taken[index].clone());
            } else {
                let name = added_names.next().unwrap_or_default();
                bank.clips.push(BankClip { name: name.clone().into(), sequence: bank.sequences.len(), extra });
                bank.sequences.push(sequence);
                bank.header.count_word = 0;
                self.codes.push(code);
                names.push(name);
            }
        }
        Ok(names)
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
