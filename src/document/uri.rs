//! Files that a document refers to. Nothing here touches the network.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use crate::names::extensions::{LFS_POINTER, is_lfs_pointer};
use crate::{Error, Files, Result};

/// Writes padding, and reads with or without it.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Where a URI leads.
#[derive(Debug)]
pub(crate) enum Location<'a> {
    /// A data URI, without its scheme.
    Inline(&'a str),
    File(PathBuf, &'a Files),
    /// A file that exists, outside the folder that a model is confined to.
    Outside(PathBuf),
    Remote,
}

/// The folder of a model, and the files that it can refer to.
#[derive(Debug, Clone, Default)]
pub(crate) struct Folder {
    path: PathBuf,
    pub files: Files,
}

impl Folder {
    pub fn of(file: &Path, files: Files) -> Self {
        Self { path: Path::new(".").join(file.parent().unwrap_or(Path::new(""))), files }
    }

    pub fn locate<'a>(&'a self, uri: &'a str) -> Result<Location<'a>> {
        let uri = uri.trim_ascii();
        if let Some((_, data)) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("data")) {
            return Ok(Location::Inline(data));
        }
        // Decoded first, because Windows goes to the network for any path that starts with two slashes.
        let path = percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
        if path.contains("://") || path.starts_with("//") {
            return Ok(Location::Remote);
        }
        self.locate_file(Path::new(&path))
    }

    /// Follows a path as Windows would: with either slash, and in any letter case.
    pub fn locate_as_windows(&self, typed: &str) -> Result<Location<'_>> {
        let mut relative = PathBuf::new();
        for part in typed.split(['/', '\\']).filter(|part| !part.is_empty()) {
            let folder = self.path.join(&relative);
            let in_another_case = || {
                let names = self.files.list(&folder).into_iter();
                names.filter(|name| name.to_string_lossy().to_lowercase() == part.to_lowercase()).min()
            };
            let found = if self.files.resolve(&folder.join(part)).is_ok() { None } else { in_another_case() };
            relative.push(found.unwrap_or_else(|| part.into()));
        }
        self.locate_file(&relative)
    }

    /// Follows a path from the folder, links included.
    pub fn locate_file(&self, relative: &Path) -> Result<Location<'_>> {
        let missing = |cause| Error::new(format!("cannot read `{}`, which it refers to: {cause}", relative.display()));
        let file = self.files.resolve(&self.path.join(relative)).map_err(missing)?;
        let allowed = !self.files.0.is_confined() || file.starts_with(self.files.resolve(&self.path).map_err(missing)?);
        Ok(if allowed { Location::File(file, &self.files) } else { Location::Outside(file) })
    }
}

impl Location<'_> {
    pub fn read(&self) -> Result<Vec<u8>> {
        match self {
            Self::Inline(uri) => {
                let (media_type, text) = uri.split_once(',').ok_or_else(|| Error::new("a data URI has no comma"))?;
                let bytes = Cow::from(percent_decode_str(text));
                if !media_type.to_ascii_lowercase().ends_with(";base64") {
                    return Ok(bytes.into_owned());
                }
                BASE64.decode(bytes).map_err(|cause| Error::new(format!("a data URI is damaged: {cause}")))
            }
            Self::File(path, files) => {
                let unreadable =
                    |cause: &dyn std::fmt::Display| Error::new(format!("cannot read `{}`: {cause}", path.display()));
                let bytes = files.read(path).map_err(|cause| unreadable(&cause))?;
                if is_lfs_pointer(&bytes) { Err(unreadable(&LFS_POINTER)) } else { Ok(bytes) }
            }
            Self::Outside(path) => Err(Error::new(format!(
                "it refers to `{}`, outside its own folder; allow outside files if you trust it",
                path.display()
            ))
            .see(&["allow-outside-files"])),
            Self::Remote => {
                Err(Error::new("it refers to data on the network; download that, and point the URI at the copy"))
            }
        }
    }
}

pub(crate) fn data_uri(bytes: &[u8]) -> String {
    let mut uri = String::from("data:application/octet-stream;base64,");
    BASE64.encode_string(bytes, &mut uri);
    uri
}
