//! Telling the files that ikbake wrote from a user's own, which only `--force` replaces.

use std::path::Path;

use super::files::{self, Inputs};
use crate::files::MOST_FILE_BYTES;
use crate::{Error, Result, is_own_file};

/// How a format of picture ends, and the comment that ikbake puts before that. An editor that keeps
/// comments writes them before the pixels, so an edited picture is its user's.
struct Signature {
    comment: &'static [u8],
    end: &'static [u8],
}

const SIGNATURES: [Signature; 2] = [
    Signature { comment: b"\0\0\0\x0ftEXtSoftware\0ikbake\x73\xee\xfe\x71", end: b"\0\0\0\0IEND\xae\x42\x60\x82" },
    Signature { comment: b"\x21\xfe\x06ikbake\0", end: b";" },
];

impl Signature {
    fn is_on(&self, picture: &[u8]) -> bool {
        picture.strip_suffix(self.end).is_some_and(|body| body.ends_with(self.comment))
    }
}

/// The content of a plain file, or `None` if nothing is at the path.
pub(super) fn read_existing(path: &Path) -> Result<Option<Vec<u8>>> {
    match path.metadata() {
        Err(_) => Ok(None),
        Ok(file) if !file.is_file() || file.len() > MOST_FILE_BYTES => {
            Err(Error::io("replace", path, "it is too large, or not a plain file"))
        }
        Ok(_) => std::fs::read(path).map(Some).map_err(|cause| Error::io("read", path, cause)),
    }
}

/// Whether ikbake wrote the file at a path, and it holds nothing of anyone else's.
pub(super) fn is_own(path: &Path) -> bool {
    let Ok(Some(file)) = read_existing(path) else { return false };
    is_own_file(&file) || SIGNATURES.iter().any(|signature| signature.is_on(&file))
}

/// Refuses to replace what ikbake did not write. An empty file, as `mktemp` makes, has nothing to lose.
pub(super) fn refuse_foreign(path: &Path, force: bool) -> Result<()> {
    let has_content = path.metadata().is_ok_and(|file| !file.is_dir() && (file.len() > 0 || !file.is_file()));
    if has_content && !force && !is_own(path) { Err(foreign(path)) } else { Ok(()) }
}

pub(super) fn foreign(path: &Path) -> Error {
    Error::usage("it exists, and is not as ikbake wrote it; choose another name, or pass --force to replace it")
        .in_file(path)
}

/// Writes a PNG or a GIF, signed so that it can be drawn over.
pub(super) fn write_picture(path: &Path, picture: &[u8], force: bool) -> Result<()> {
    refuse_foreign(path, force)?;
    let signed = SIGNATURES.iter().find_map(|it| Some([picture.strip_suffix(it.end)?, it.comment, it.end].concat()));
    files::replace(path, |out| out.write_all(signed.as_deref().unwrap_or(picture)))
}

/// Writes text that is meant to be edited, so that only the same text shows that nothing is lost.
pub(super) fn write_editable(path: &Path, text: &str, force: bool, inputs: &Inputs) -> Result<()> {
    inputs.refuse(path)?;
    if !force && read_existing(path)?.is_some_and(|old| !old.is_empty() && old != text.as_bytes()) {
        let message = "it exists, and may hold your edits; choose another name, or pass --force to replace it";
        return Err(Error::new(message).in_file(path));
    }
    files::replace(path, |out| out.write_all(text.as_bytes()))
}
