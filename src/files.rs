//! Where side files come from: the buffers and textures that a model refers to.

pub(crate) mod known;
mod zip;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{Cursor, Error, ErrorKind, Read, Result, Seek};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

pub(crate) use self::zip::Inside;

/// The largest input file. GLB itself cannot be larger.
pub(crate) const MOST_FILE_BYTES: u64 = 4 << 30;

/// Supplies the files that a model refers to. [`MemoryFiles`] holds them in memory, and [`Access`] reads the disk.
///
/// A path is the model's folder, as its own name gives it, joined with what the model says.
pub trait SideFiles: std::fmt::Debug + Send + Sync {
    /// One spelling for all the paths that lead to a file or a folder. It fails if nothing is there.
    fn resolve(&self, path: &Path) -> Result<PathBuf>;

    /// The content of the file at a resolved path.
    fn read(&self, path: &Path) -> Result<Vec<u8>>;

    /// The names in a folder, for formats whose paths may be in any letter case.
    fn list(&self, folder: &Path) -> Vec<OsString>;

    /// Whether a model may refer only to files in its own folder or below.
    fn is_confined(&self) -> bool {
        false
    }

    /// The size of the plain file at any path, if one is there.
    fn size(&self, path: &Path) -> Option<u64> {
        self.open(path).ok()?.seek(std::io::SeekFrom::End(0)).ok()
    }

    /// The file at any path, for reading only a part of it.
    fn open(&self, path: &Path) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Cursor::new(self.read(&self.resolve(path)?)?)))
    }
}

/// An open file.
pub trait Stream: Read + Seek {}

impl<T: Read + Seek> Stream for T {}

/// Side files in memory, by path. With none, a model has to stand alone.
///
/// ```
/// use ikbake::{Character, MemoryFiles};
///
/// let gltf = r#"{ "asset": { "version": "2.0" }, "nodes": [{}], "buffers": [{ "uri": "a.bin", "byteLength": 4 }] }"#;
/// let mut files = MemoryFiles::default();
/// assert!(Character::from_bytes(gltf.into(), "models/a.gltf", files.clone()).is_err());
/// files.insert("models/a.bin", vec![0; 4]);
/// assert!(Character::from_bytes(gltf.into(), "models/a.gltf", files).is_ok());
/// ```
#[derive(Debug, Clone, PartialEq, Default)]
pub struct MemoryFiles(BTreeMap<PathBuf, Bytes>);

impl MemoryFiles {
    /// Adds a file, or replaces the one at that path.
    pub fn insert(&mut self, path: impl AsRef<Path>, bytes: Vec<u8>) {
        self.0.insert(without_dots(path.as_ref()), bytes.into());
    }

    pub(crate) fn remove(&mut self, path: &Path) {
        let path = without_dots(path);
        self.0.retain(|file, _| !file.starts_with(&path));
    }

    /// Whether a path names one of its files or folders, or leads into one of its files as into a zip.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        let path = without_dots(path);
        path.ancestors().any(|above| self.0.contains_key(above))
            || (path != Path::new("") && self.resolve(&path).is_ok())
    }

    /// The rest of the path of each file that is at `path` or below it.
    pub(crate) fn below(&self, path: &Path) -> impl Iterator<Item = &Path> + use<'_> {
        let path = without_dots(path);
        self.0.range(path.clone()..).map_while(move |(file, _)| file.strip_prefix(&path).ok())
    }
}

fn missing() -> Error {
    Error::new(ErrorKind::NotFound, "there is no such file")
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::ParentDir => _ = plain.pop(),
            _ => {}
        }
    }
    plain
}

impl SideFiles for MemoryFiles {
    fn resolve(&self, path: &Path) -> Result<PathBuf> {
        self.below(path).next().map(|_| without_dots(path)).ok_or_else(missing)
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        Ok(self.0.get(path).ok_or_else(missing)?.to_vec())
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        self.below(folder).filter_map(|rest| Some(rest.iter().next()?.to_owned())).collect()
    }

    fn open(&self, path: &Path) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Cursor::new(self.0.get(&without_dots(path)).ok_or_else(missing)?.clone())))
    }
}

/// Side files on the disk: which of them a model may refer to, and so have copied into an output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Access {
    /// Only those in its own folder or below, so that a downloaded model cannot smuggle out a private file.
    #[default]
    OwnFolder,
    /// Any that the user can read.
    Anywhere,
}

impl SideFiles for Access {
    fn resolve(&self, path: &Path) -> Result<PathBuf> {
        path.canonicalize()
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let found = path.metadata()?;
        if !found.is_file() || found.len() > MOST_FILE_BYTES {
            return Err(Error::other("it is too large, or not a plain file"));
        }
        std::fs::read(path)
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
    }

    fn size(&self, path: &Path) -> Option<u64> {
        path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len())
    }

    fn open(&self, path: &Path) -> Result<Box<dyn Stream>> {
        Ok(Box::new(std::fs::File::open(path)?))
    }

    fn is_confined(&self) -> bool {
        *self == Self::OwnFolder
    }
}

/// The [`SideFiles`] of a model, which keeps them for as long as it lives. A zip among them counts as a folder. The
/// default has none.
#[derive(Debug, Clone)]
pub struct Files(pub(crate) Arc<dyn SideFiles>);

impl Files {
    pub(crate) fn resolve(&self, path: &Path) -> Result<PathBuf> {
        self.0.resolve(path).or_else(|missing| Inside::of(self, path)?.ok_or(missing)?.resolve(self))
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.0
            .resolve(path)
            .map_or_else(|missing| Inside::of(self, path)?.ok_or(missing)?.read(), |it| self.0.read(&it))
    }

    pub(crate) fn list(&self, folder: &Path) -> Vec<OsString> {
        Inside::of(self, folder).ok().flatten().map_or_else(|| self.0.list(folder), |inside| inside.list())
    }
}

impl Default for Files {
    fn default() -> Self {
        MemoryFiles::default().into()
    }
}

impl<T: SideFiles + 'static> From<T> for Files {
    fn from(files: T) -> Self {
        Self(Arc::new(files))
    }
}
