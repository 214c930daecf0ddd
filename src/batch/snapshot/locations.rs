//! Where a job's inputs are, as seen from its folder of snapshots.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::batch::files;
use crate::batch::job::Job;
use crate::review::snapshot::Location;

/// A job's files of one kind: its sources, or its characters. Paths as text lead from the folder of snapshots.
pub(super) struct Locations {
    snapshots: PathBuf,
    /// The text for each file, by the path that the job reads it from.
    texts: HashMap<PathBuf, String>,
    files: HashSet<String>,
    names: HashSet<String>,
    /// The folders that the job searches.
    searched: Vec<PathBuf>,
    /// The folders of the files that it names.
    beside: HashSet<PathBuf>,
    /// The innermost folder that holds all of those.
    root: PathBuf,
}

/// The same for every path to a file's entry in its folder. A link is not followed, since where it leads may vary.
fn entry(path: &Path) -> PathBuf {
    files::identity(path.parent().unwrap_or(path)).join(path.file_name().unwrap_or_default())
}

fn as_text(path: &Path, from: &Path) -> String {
    let relative = pathdiff::diff_paths(path, from).unwrap_or_else(|| path.to_owned());
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Locations {
    /// `named` are the `job`'s files and folders.
    pub fn new(job: &Job, named: &[PathBuf], snapshots: &Path) -> Self {
        // The job itself reports a folder that cannot be searched.
        let found = files::find(job, named, Some(snapshots), &mut Vec::new());
        let snapshots = files::identity(snapshots);
        let texts: HashMap<_, _> =
            found.iter().map(|file| (file.path.clone(), as_text(&entry(&file.path), &snapshots))).collect();
        let (folders, named): (Vec<_>, Vec<_>) = named.iter().partition(|path| path.is_dir());
        let searched: Vec<_> = folders.into_iter().map(|folder| files::identity(folder)).collect();
        let beside: HashSet<_> = named.into_iter().filter_map(|file| Some(entry(file).parent()?.to_owned())).collect();
        let all = || searched.iter().chain(&beside);
        let mut outwards = all().take(1).flat_map(|folder| folder.ancestors());
        let root = outwards.find(|root| all().all(|folder| folder.starts_with(root))).unwrap_or(&snapshots).to_owned();
        let names = found.iter().map(|file| crate::names::name_of(&file.path)).collect();
        Self { files: texts.values().cloned().collect(), snapshots, texts, names, searched, beside, root }
    }

    /// Where one of the job's files is.
    pub fn of(&self, path: &Path) -> Option<Location> {
        Some(Location { file: self.texts.get(path)?.clone(), root: as_text(&self.root, &self.snapshots) })
    }

    /// Keeps a stored root that holds the job's, so that a run on part of a job's files does not narrow it.
    pub fn keep_wider_root(&self, location: &mut Option<Location>, stored: &Option<Location>) {
        if let Some((location, stored)) = location.as_mut().zip(stored.as_ref())
            && location.file == stored.file
            && location.root != stored.root
            && self.root.starts_with(self.resolve(&stored.root))
        {
            location.root.clone_from(&stored.root);
        }
    }

    fn resolve(&self, text: &str) -> PathBuf {
        files::identity(&self.snapshots.join(text))
    }

    pub fn has(&self, location: &Location) -> bool {
        self.files.contains(&location.file)
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn searches_folders(&self) -> bool {
        !self.searched.is_empty()
    }

    pub fn exists(&self, location: &Location) -> bool {
        self.has(location) || self.resolve(&location.file).exists()
    }

    /// Whether a file lies in a folder that the job searches, or beside one that it names, as with a wildcard.
    pub fn is_near(&self, location: &Location) -> bool {
        let path = self.resolve(&location.file);
        self.searched.iter().any(|folder| path.starts_with(folder))
            || path.parent().is_some_and(|folder| self.beside.contains(folder))
    }

    /// Whether a file of this name lies beside one that the job names.
    pub fn has_neighbour(&self, name: &str) -> bool {
        self.beside.iter().any(|folder| folder.join(name).exists())
    }
}
