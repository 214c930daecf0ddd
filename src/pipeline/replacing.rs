//! What is lost when a file is replaced, and whether it was ikbake's to replace.

use ikbake_formats::Kind;

use super::export::ExportedFile;
use crate::export::{SignedBank, bank_origins, dropped_clips, own_clips};

/// What writing an [`ExportedFile`] over another file would lose.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replaced {
    /// The names of the clips that only the other file has.
    pub clips: Vec<String>,
    /// Whether the other file holds work that is not ikbake's.
    pub is_foreign: bool,
}

impl ExportedFile {
    /// What writing it over an `existing` file would lose.
    pub fn replacing(&self, existing: &[u8]) -> Replaced {
        if let Some(Ok(old)) = (Kind::of(existing) == Some(Kind::Motn)).then(|| SignedBank::read(existing)) {
            let clips = SignedBank::read(&self.to_bytes()).map(|new| old.clips_missing_from(&new));
            return Replaced { is_foreign: clips.is_err() || !is_own_file(existing), clips: clips.unwrap_or_default() };
        }
        let Some(old) = own_clips(existing) else { return Replaced { clips: Vec::new(), is_foreign: true } };
        let new = self.gltf().map(|file| file.clips().to_vec()).or_else(|| own_clips(&self.to_bytes()));
        let dropped = dropped_clips(&old, &new.unwrap_or_default());
        Replaced { clips: dropped.names, is_foreign: dropped.was_added_since }
    }
}

/// Whether ikbake baked a file, and it holds nothing of anyone else's.
pub fn is_own_file(file: &[u8]) -> bool {
    match Kind::of(file) {
        Some(Kind::Motn) => bank_origins(file).is_some_and(|origins| origins.iter().all(Option::is_some)),
        _ => own_clips(file).is_some(),
    }
}
