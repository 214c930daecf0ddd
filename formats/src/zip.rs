//! Zip archives, in which MikuMikuDance's models and motions are shared.

use std::io::{Read, Seek};

use encoding_rs::SHIFT_JIS;
use zip::ZipArchive;

use crate::{Error, Result};

/// The most bytes that the files of one archive may unpack to.
pub const MOST_UNPACKED_BYTES: u64 = 2 << 30;
/// The most files in one archive.
pub const MOST_FILES: usize = 5000;

/// A file in an archive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    /// Its path, with `/` between the parts, none of which is `.` or `..`.
    pub name: String,
    /// Its size when unpacked.
    pub size: u64,
    index: usize,
}

/// An archive whose list has been read.
#[derive(Debug)]
pub struct Archive<R> {
    zip: ZipArchive<R>,
    members: Vec<Member>,
}

impl<R: Read + Seek> Archive<R> {
    /// Reads the list of files. Hidden ones, such as those that macOS adds, are left out.
    pub fn new(reader: R) -> Result<Self> {
        let damaged = |cause| Error::new(format!("the zip is damaged: {cause}"));
        let (zip, mut members) = (ZipArchive::new(reader).map_err(damaged)?, Vec::new());
        if zip.len() > MOST_FILES {
            return Err(Error::new(format!("the zip has over {MOST_FILES} files; unpack the ones that you need")));
        }
        for index in 0..zip.len() {
            let entry = zip.by_index_data(index).map_err(damaged)?;
            // Japanese Windows writes Shift-JIS and macOS writes UTF-8, and neither says which.
            let raw = entry.name_raw();
            let name = str::from_utf8(raw).map_or_else(|_| SHIFT_JIS.decode_without_bom_handling(raw).0, Into::into);
            let parts: Vec<_> = name.split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect();
            if !name.ends_with(['/', '\\']) && !parts.is_empty() && !parts.iter().any(|part| part.starts_with('.')) {
                members.push(Member { name: parts.join("/"), size: entry.size(), index });
            }
        }
        if members.iter().fold(0u64, |sum, member| sum.saturating_add(member.size)) > MOST_UNPACKED_BYTES {
            let most = MOST_UNPACKED_BYTES >> 30;
            return Err(Error::new(format!("the zip unpacks to over {most} GiB; unpack the files that you need")));
        }
        Ok(Self { zip, members })
    }

    /// Its files, in its own order.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// Unpacks one of its files, which may be no larger than the list says.
    pub fn read(&mut self, member: &Member) -> Result<Vec<u8>> {
        let unreadable =
            |cause: &dyn std::fmt::Display| Error::new(format!("{cause}; unpack the zip, and pass the files inside"));
        let (file, mut bytes) = (self.zip.by_index(member.index).map_err(|cause| unreadable(&cause))?, Vec::new());
        file.take(member.size + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(&cause))?;
        if bytes.len() as u64 > member.size { Err(unreadable(&"it is larger than the zip says")) } else { Ok(bytes) }
    }
}
