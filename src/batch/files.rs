//! Finding input files, and writing outputs without ever leaving one half done.

use std::collections::HashSet;
use std::io::{BufWriter, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::job::Job;
use crate::files::Inside;
use crate::files::known::MOTIONS;
use crate::names::extensions::has_any;
use crate::{Error, ErrorKind, MemoryFiles, Result, SideFiles};

/// An input that was named, or found in a folder.
#[derive(Debug, Clone)]
pub(super) struct Found {
    pub path: PathBuf,
    pub in_folder: bool,
    pub size: u64,
}

impl Found {
    /// Whether this error only means that a folder holds other things too.
    pub fn passes_over(&self, error: &Error) -> bool {
        self.in_folder && error.kind == ErrorKind::Unrelated
    }
}

/// Each file once, in the order given. A folder gives its own files by name and then its subfolders',
/// apart from hidden ones and the `output`.
pub(super) fn find(job: &Job, paths: &[PathBuf], output: Option<&Path>, errors: &mut Vec<Error>) -> Vec<Found> {
    let (output, mut found) = (output.and_then(|output| output.canonicalize().ok()), Vec::new());
    for path in paths {
        let in_memory = job.workspace.at(path).map(|_| memory_folder(&job.workspace.memory, path));
        if in_memory.as_ref().map_or(!path.is_dir(), Option::is_none) {
            found.push(Found {
                path: path.clone(),
                in_folder: false,
                size: job.files_at(path).0.size(path).unwrap_or(0),
            });
            continue;
        }
        if let Some(files) = in_memory.flatten() {
            found.extend(files);
            continue;
        }
        let order = |entry: &walkdir::DirEntry| (entry.file_type().is_dir(), entry.file_name().to_owned());
        let walk =
            walkdir::WalkDir::new(path).follow_links(true).sort_by_key(order).into_iter().filter_entry(|entry| {
                let is_output =
                    output.is_some() && entry.file_type().is_dir() && entry.path().canonicalize().ok() == output;
                entry.depth() == 0 || !(is_output || entry.file_name().as_encoded_bytes().starts_with(b"."))
            });
        for entry in walk {
            match entry {
                // A zip in a folder is usually the download that the folder was unpacked from.
                Ok(entry) if has_any(entry.path(), &["zip"]) => {}
                Ok(entry) if entry.file_type().is_file() => {
                    found.push(Found {
                        size: entry.metadata().map_or(0, |file| file.len()),
                        path: entry.into_path(),
                        in_folder: true,
                    });
                }
                Err(cause)
                    if cause.path().is_some_and(|path| crate::names::extensions::is_input(path) && !path.exists()) =>
                {
                    errors.push(Error::new("it is a link to nowhere").in_file(cause.path().unwrap_or(path)));
                }
                // Any other link to nowhere, or to a folder above, hides no file.
                Err(cause) if cause.io_error().is_some_and(|cause| cause.kind() != std::io::ErrorKind::NotFound) => {
                    errors.push(Error::io("search", path, cause));
                }
                _ => {}
            }
        }
    }
    let mut seen = HashSet::new();
    found.retain(|file| seen.insert(identity(&file.path)));
    found
}

/// What [`find`] takes from a folder in memory, if the path is one.
fn memory_folder(memory: &MemoryFiles, folder: &Path) -> Option<Vec<Found>> {
    let mut below = Vec::from_iter(memory.below(folder));
    below.first().filter(|rest| !rest.as_os_str().is_empty())?;
    below.retain(|rest| !has_any(rest, &["zip"]) && !is_hidden(rest));
    below.sort_by_key(|rest| rest.parent());
    let paths = below.into_iter().map(|rest| folder.join(rest));
    Some(paths.map(|path| Found { size: memory.size(&path).unwrap_or(0), path, in_folder: true }).collect())
}

pub(super) fn is_hidden(path: &Path) -> bool {
    path.components().any(|part| matches!(part, Component::Normal(name) if name.as_encoded_bytes().starts_with(b".")))
}

/// The same for every path that leads to one file, or that will once its folders are made.
pub(super) fn identity(path: &Path) -> PathBuf {
    let ancestor = path.ancestors().find_map(|ancestor| {
        Some((Path::new(".").join(ancestor).canonicalize().ok()?, path.strip_prefix(ancestor).ok()?))
    });
    let Some((existing, rest)) = ancestor else { return path.to_owned() };
    rest.components().fold(existing, |mut place, step| {
        match step {
            Component::ParentDir => _ = place.pop(),
            _ => place.push(step),
        }
        place.canonicalize().unwrap_or(place)
    })
}

/// The folder that a file is in, made if need be.
pub(super) fn folder_for(path: &Path) -> Result<&Path> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))?;
    Ok(folder)
}

/// The temporary files that are being written.
fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    crate::parallel::lock(&PATHS)
}

/// Deletes the temporary files of all outputs that are being written, and lets no more begin until `then` returns.
///
/// For a program that has been told to stop, and that ends in `then`.
pub fn abandon_outputs(then: impl FnOnce()) {
    let paths = unfinished();
    paths.iter().for_each(|path| drop(std::fs::remove_file(path)));
    then();
}

/// Writes beside `path` and renames, so that whatever was there stays whole until the new file is.
pub(super) fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let folder = folder_for(path)?;
    let create = |path: &Path| {
        let mut paths = unfinished();
        std::fs::File::options().write(true).create_new(true).open(path).inspect(|_| paths.push(path.to_owned()))
    };
    let file = tempfile::Builder::new().prefix(".ikbake-").make_in(folder, create);
    let mut file = file.map_err(|cause| Error::io("write", path, cause))?;
    let temporary = file.path().to_owned();
    let write = || {
        if let Ok(existing) = path.metadata() {
            file.as_file().set_permissions(existing.permissions())?;
        }
        let mut buffered = BufWriter::with_capacity(1 << 18, file.as_file_mut());
        content(&mut buffered)?;
        buffered.into_inner()?;
        std::io::Result::Ok(file.persist(path)?)
    };
    let written = write();
    unfinished().retain(|other| *other != temporary);
    written.map(drop).map_err(|cause| Error::io("write", path, cause))
}

/// The files that a job reads, which it must never write.
pub(super) struct Inputs(HashSet<PathBuf>);

impl Inputs {
    pub fn of<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        Self(paths.into_iter().map(identity).collect())
    }

    pub fn refuse(&self, output: &Path) -> Result<()> {
        match self.0.contains(&identity(output)) {
            true => {
                Err(Error::usage("it is an input of this job, and is never overwritten; choose another -o")
                    .in_file(output))
            }
            false => Ok(()),
        }
    }
}

/// The same files, with the motions in each zip that was named in its place.
pub(super) fn open_zips(job: &Job, found: Vec<Found>) -> Vec<Found> {
    let mut opened = Vec::new();
    for file in found {
        let members = zip_at(job, &file.path).ok().flatten().map(|zip| zip.files()).unwrap_or_default().into_iter();
        let motions: Vec<_> = members.filter(|(path, _)| has_any(path, MOTIONS)).collect();
        if motions.is_empty() {
            opened.push(file);
        }
        opened.extend(motions.into_iter().map(|(path, size)| Found { path, in_folder: true, size }));
    }
    opened
}

pub(super) fn zip_at(job: &Job, path: &Path) -> std::io::Result<Option<Inside>> {
    Ok(Inside::of(&job.files_at(path), path)?.filter(Inside::is_folder))
}
