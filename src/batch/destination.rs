//! Where a bake's files go, and what becomes of the files that are there.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::bake::BakeOptions;
use super::files::{self, Found, Inputs};
use super::job::Job;
use super::overwrite;
use crate::export::{GltfFile, Listed, Origin, dropped_clips};
use crate::import::Source;
use crate::names::file_name;
use crate::retarget::Travel;
use crate::{Error, Result};

/// The output of one bake.
pub(super) struct Destination<'a> {
    pub options: &'a BakeOptions,
    pub force: bool,
    variant: Vec<String>,
    /// The [`Origin::folder`] of each source, which takes a walk through the file system to find.
    folders: Mutex<HashMap<PathBuf, String>>,
}

/// The place of one file.
pub(super) struct Place {
    /// Where it goes when all its clips are baked.
    pub whole: PathBuf,
    /// Where it goes when some failed.
    partial: PathBuf,
    pub is_partial: bool,
}

impl<'a> Destination<'a> {
    pub fn new(job: &Job, options: &'a BakeOptions) -> Self {
        Self { options, force: job.force, variant: variant(job), folders: Mutex::default() }
    }

    /// The output itself if it names a file, or else the file called `stem` in it. That is never an input.
    pub fn place(&self, stem: &str, extension: &str, is_partial: bool, inputs: &Inputs) -> Result<Place> {
        let output = &self.options.output;
        let whole = match self.options.named_file() {
            Some(_) => output.clone(),
            None => output.join(format!("{stem}.{extension}")),
        };
        let place = Place { partial: partial_of(&whole, extension), whole, is_partial };
        inputs.refuse(&place.whole)?;
        if is_partial {
            inputs.refuse(&place.partial)?;
        }
        Ok(place)
    }

    /// What tells this job's clips of a source from their namesakes.
    pub fn origin(&self, source: &Source) -> Origin {
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = folders.entry(source.path().to_owned()).or_insert_with(|| self.folder_code(source.path()));
        let unplaced = Origin::from(files::name_of(source.path()).as_str());
        Origin { folder: Some(folder.clone()), variant: self.variant.clone(), ..unplaced }
    }

    /// A checksum of the way down to a source from the folder that it shares with the output. So it is the same
    /// wherever a project lies and is run from, and gives no folder's name away.
    fn folder_code(&self, source: &Path) -> String {
        let source_folder = files::identity(source.parent().unwrap_or(source));
        let way = pathdiff::diff_paths(&source_folder, self.folder()).unwrap_or(source_folder);
        let mut checksum = crc32fast::Hasher::new();
        for step in way.components() {
            if let Component::Normal(name) = step {
                checksum.update(name.as_encoded_bytes());
                checksum.update(b"/");
            }
        }
        format!("{:08x}", checksum.finalize())
    }

    /// The folder that files are written into.
    fn folder(&self) -> PathBuf {
        let output = self.options.output.as_path();
        files::identity(output.parent().filter(|_| self.options.named_file().is_some()).unwrap_or(output))
    }

    /// Whether a file in a folder of inputs is what an earlier run of this job left there.
    ///
    /// Outputs in a folder have one of `extensions`, and are named for the `characters` if there are any.
    pub fn holds_earlier(&self, file: &Path, extensions: &[&str], characters: &[Found]) -> bool {
        let name = files::name_of(file);
        let fits = match self.options.named_file() {
            Some(extension) => {
                let output = &self.options.output;
                name == files::name_of(output) || name == files::name_of(&partial_of(output, extension))
            }
            None => {
                let is_named_for = |character: &Found| {
                    let stem = file_name(&character.path.file_stem().unwrap_or_default().to_string_lossy());
                    name.strip_prefix(&stem).is_some_and(|rest| rest.starts_with(['.', '@', '_']))
                };
                crate::names::extensions::has_any(file, extensions)
                    && (characters.is_empty() || characters.iter().any(is_named_for))
            }
        };
        fits && files::identity(file.parent().unwrap_or(file)) == self.folder() && overwrite::is_own(file)
    }

    /// Writes a glTF file of any kind. Returns the names of the clips that the file there had, and this one lacks.
    pub fn write_gltf(&self, place: &Place, file: &GltfFile) -> Result<Vec<String>> {
        self.write(place, file.clips(), |out| file.write_to(out))
    }

    /// The same for an FBX or BVH file.
    pub fn write_converted(&self, place: &Place, file: &[u8]) -> Result<Vec<String>> {
        self.write(place, &overwrite::own_clips(file).unwrap_or_default(), |out| out.write_all(file))
    }

    fn write(
        &self,
        place: &Place,
        clips: &[Listed],
        content: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    ) -> Result<Vec<String>> {
        let (path, mut dropped) = (place.path(), Vec::new());
        match overwrite::read_existing(path)?.filter(|existing| !existing.is_empty()) {
            None => {}
            Some(existing) => match overwrite::own_clips(&existing).map(|old| dropped_clips(&old, clips)) {
                Some(lost) if self.force || !lost.was_added_since => dropped = lost.names,
                None if self.force => {}
                _ => return Err(overwrite::foreign(path)),
            },
        }
        files::replace(path, content)?;
        Ok(if place.is_partial { Vec::new() } else { dropped })
    }
}

impl Place {
    /// Where the file is written.
    pub fn path(&self) -> &Path {
        if self.is_partial { &self.partial } else { &self.whole }
    }

    /// Once the whole file is written, deletes the partial one that a failed run left.
    pub fn remove_stale(&self, inputs: &Inputs) -> Result<()> {
        if !self.is_partial && overwrite::is_own(&self.partial) && inputs.refuse(&self.partial).is_ok() {
            std::fs::remove_file(&self.partial).map_err(|cause| Error::io("delete", &self.partial, cause))?;
        }
        Ok(())
    }
}

fn partial_of(whole: &Path, extension: &str) -> PathBuf {
    whole.with_extension(format!("partial.{extension}"))
}

/// The options that make another clip of a source's, as opposed to baking the same one better.
/// Outputs store these words, so they must not change.
fn variant(job: &Job) -> Vec<String> {
    let travel = match job.travel {
        Travel::Hips => None,
        Travel::Root => Some("root"),
        Travel::InPlace => Some("in-place"),
        Travel::FromFeet => Some("from-feet"),
    };
    let mark = |mark| match mark {
        crate::clip::Mark::Frame(frame) => format!("{frame}"),
        crate::clip::Mark::Share(share) => format!("{}%", share * 100.0),
    };
    let options = [
        job.mirror.then(|| "mirror".to_owned()),
        travel.map(|travel| format!("travel {travel}")),
        job.edit.trim.map(|span| format!("trim {}..{}", mark(span.from), mark(span.to))),
        job.edit.speed.map(|speed| format!("speed {speed}")),
        job.edit.repeat.map(|times| format!("repeat {times}")),
        job.edit.overlay.as_ref().map(|clip| format!("overlay {clip}")),
        job.ground.as_ref().map(|mesh| format!("ground {}", files::name_of(mesh))),
    ];
    options.into_iter().flatten().collect()
}
