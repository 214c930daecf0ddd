//! Where side files come from: the buffers and textures that a model refers to.

mod zip;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{Error, ErrorKind, Result};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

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
}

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
#[derive(Debug, Clone, Default)]
pub struct MemoryFiles(BTreeMap<PathBuf, Vec<u8>>);

impl MemoryFiles {
    /// Adds a file, or replaces the one at that path.
    pub fn insert(&mut self, path: impl AsRef<Path>, bytes: Vec<u8>) {
        self.0.insert(without_dots(path.as_ref()), bytes);
    }

    /// The rest of the path of each file that is at `path` or below it.
    fn below(&self, path: PathBuf) -> impl Iterator<Item = &Path> {
        self.0.range(path.clone()..).map_while(move |(file, _)| file.strip_prefix(&path).ok())
    }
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
        let path = without_dots(path);
        self.below(path.clone()).next().map(|_| path).ok_or(ErrorKind::NotFound.into())
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or(ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        self.below(without_dots(folder)).filter_map(|rest| Some(rest.iter().next()?.to_owned())).collect()
    }
}

/// Side files on the disk, where a zip counts as a folder: which of them a model may refer to, and so have copied into an output.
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
        path.canonicalize().or_else(|missing| Inside::of(path)?.ok_or(missing)?.resolve())
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let found = match path.metadata() {
            Ok(found) => found,
            Err(missing) => return Inside::of(path)?.ok_or(missing)?.read(),
        };
        if !found.is_file() || found.len() > MOST_FILE_BYTES {
            return Err(Error::other("it is too large, or not a plain file"));
        }
        std::fs::read(path)
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        match folder.read_dir() {
            Ok(entries) => entries.flatten().map(|entry| entry.file_name()).collect(),
            Err(_) => Inside::of(folder).ok().flatten().map(|inside| inside.list()).unwrap_or_default(),
        }
    }

    fn is_confined(&self) -> bool {
        *self == Self::OwnFolder
    }
}

/// The [`SideFiles`] of a model, which keeps them for as long as it lives. The default has none.
#[derive(Debug, Clone)]
pub struct Files(pub(crate) Arc<dyn SideFiles>);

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
