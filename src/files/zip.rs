//! Zip archives, which paths go into as they do into folders: `miku.zip/tex/hair.png`.

use std::ffi::OsString;
use std::io::{BufReader, Error, Read, Result};
use std::path::{Path, PathBuf};

use ikbake_formats::zip::{Archive, Member};
use unicode_normalization::UnicodeNormalization;

use super::{Files, Stream, missing, without_dots};

/// One spelling for names, which macOS stores with their accents apart.
fn composed(name: &str) -> String {
    name.nfc().collect()
}

/// A zip, and a path inside it.
pub(crate) struct Inside {
    /// The zip's own path.
    zip: PathBuf,
    archive: Archive<BufReader<Box<dyn Stream>>>,
    path: PathBuf,
}

impl Inside {
    /// `None` unless a path is a zip, or leads into one.
    pub fn of(files: &Files, path: &Path) -> Result<Option<Self>> {
        let Some(zip) = path.ancestors().find(|above| files.0.size(above).is_some()) else {
            return Ok(None);
        };
        let (mut file, mut signature) = (BufReader::new(files.0.open(zip)?), [0; 4]);
        if file.read_exact(&mut signature).is_err() || signature != *b"PK\x03\x04" {
            return Ok(None);
        }
        let inner = without_dots(path.strip_prefix(zip).map_err(Error::other)?);
        let archive = Archive::new(file).map_err(Error::other)?;
        Ok(Some(Self { zip: zip.into(), archive, path: composed(&inner.to_string_lossy()).into() }))
    }

    /// The files at its path or below, each with the rest of its own.
    fn below(&self) -> impl Iterator<Item = (&Member, PathBuf)> {
        let rest = |member: &Member| Some(Path::new(&composed(&member.name)).strip_prefix(&self.path).ok()?.to_owned());
        self.archive.members().iter().filter_map(move |member| Some((member, rest(member)?)))
    }

    fn file(&self) -> Option<&Member> {
        self.below().find(|(_, rest)| rest.as_os_str().is_empty()).map(|(member, _)| member)
    }

    /// Whether its path is the whole zip, or a folder in it.
    pub fn is_folder(&self) -> bool {
        self.path.as_os_str().is_empty() || (self.file().is_none() && self.below().next().is_some())
    }

    /// The whole paths and the sizes of the files at its path or below, in order.
    pub fn files(&self) -> Vec<(PathBuf, u64)> {
        let files = self.below().map(|(member, _)| (self.zip.join(composed(&member.name)), member.size));
        let mut files: Vec<_> = files.collect();
        files.sort();
        files
    }

    pub(super) fn resolve(&self, files: &Files) -> Result<PathBuf> {
        self.below().next().ok_or_else(missing)?;
        Ok(files.0.resolve(&self.zip)?.join(&self.path))
    }

    pub(super) fn list(&self) -> Vec<OsString> {
        self.below().filter_map(|(_, rest)| Some(rest.iter().next()?.to_owned())).collect()
    }

    /// The content of the file at its path.
    pub fn read(mut self) -> Result<Vec<u8>> {
        let member = self.file().ok_or_else(missing)?.clone();
        self.archive.read(&member).map_err(Error::other)
    }
}
