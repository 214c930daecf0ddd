//! Telling what the files of a workspace are, for users who drop them all in one place.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::files::zip_at;
use super::job::Job;
use super::job_file::JobFile;
use super::sources::open_source;
use super::workspace::Workspace;
use crate::names::extensions::has_any;
use crate::{Character, ClipSummary, Error, ErrorKind, ImportOptions, Inspection, Profile, Result, Warning};

/// What a model may bring along beside it.
const SIDE_FILES: &[&str] = &["bin", "png", "jpg", "jpeg", "webp", "bmp", "tga", "tif", "tiff", "ktx2", "spa", "sph"];

/// What some files are. One may be both a source and a character, and side files are in no list.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub struct Sorted {
    /// The files of clips.
    pub sources: Vec<SortedSource>,
    /// The characters.
    pub characters: Vec<SortedCharacter>,
    /// The profiles.
    pub profiles: Vec<SortedProfile>,
    /// The files and clips that cannot be read.
    pub errors: Vec<Error>,
    /// What was odd about the rest.
    pub warnings: Vec<Warning>,
}

/// A file of clips.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct SortedSource {
    pub path: PathBuf,
    pub format: &'static str,
    pub clips: Vec<ClipSummary>,
}

/// A character, and whether it is an MMD `model`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct SortedCharacter {
    pub path: PathBuf,
    pub model: bool,
}

/// A profile, with its tables.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct SortedProfile {
    pub path: PathBuf,
    pub contents: toml::Table,
}

impl Workspace {
    /// Says what some of its files are, and those in the zips among them. Files of no use are passed over if they are
    /// in a folder.
    pub fn sort(&self, paths: &[PathBuf]) -> Sorted {
        let (job, mut sorted) = (self.job(), Sorted::default());
        for path in paths {
            let files = match zip_at(&job, path) {
                Ok(zip) => zip.map_or(vec![(path.clone(), 0)], |zip| zip.files()),
                Err(cause) => {
                    sorted.errors.push(Error::io("read", path, cause));
                    continue;
                }
            };
            for (file, _) in files.iter().filter(|(file, _)| !super::files::is_hidden(file)) {
                let is_loose = file.iter().count() == 1 && !has_any(file, SIDE_FILES);
                let error = sorted.add(&job, file).err();
                sorted.errors.extend(error.filter(|error| is_loose || error.kind != ErrorKind::Unrelated));
            }
        }
        if sorted == Sorted::default() && paths.iter().any(|path| !has_any(path, SIDE_FILES)) {
            sorted.errors.push(Error::unrelated("no clips or characters were found"));
        }
        sorted
    }

    /// Lists the rigs and clips of one of its files, with the corrections of the `profile` at that path.
    pub fn inspect(&self, path: &Path, profile: Option<&Path>) -> Result<Inspection> {
        let (job, profile) = (self.job(), profile.map(|profile| self.profile(profile)).transpose()?);
        let source = || open_source(&job, path, &profile, &ImportOptions::default(), true);
        Inspection::of(job.character(path), source, profile.as_ref())
    }

    /// Reads one of its files as a profile.
    pub fn profile(&self, path: &Path) -> Result<Profile> {
        self.job().profile(path)
    }

    fn job(&self) -> Job {
        Job { workspace: self.clone(), ..Job::default() }
    }
}

impl Sorted {
    fn add(&mut self, job: &Job, path: &Path) -> Result<()> {
        if JobFile::is_named(path) {
            let text = job.toml(path)?;
            if !JobFile::parse(&text).is_ok_and(|file| !file.job.clips.is_empty()) {
                let contents = job.profile(path).and_then(|_| text.parse(u32::MAX))?;
                self.profiles.push(SortedProfile { path: path.into(), contents });
            }
            return Ok(());
        }
        let character = match job.character(path) {
            Err(error) if error.kind != ErrorKind::Unrelated => return Err(error),
            character => character.ok(),
        };
        let has_clips = character.as_ref().is_none_or(Character::has_animations);
        // A skeleton with clips and no mesh is there for its clips.
        let character = character.filter(|it| it.has_mesh() || !has_clips);
        if let Some(character) = &character {
            self.characters.push(SortedCharacter { path: path.into(), model: character.model().is_some() });
            self.warnings.extend_from_slice(character.warnings());
        }
        if !has_clips {
            return Ok(());
        }
        let source = match open_source(job, path, &None, &ImportOptions::default(), true) {
            Err(error) if error.kind == ErrorKind::Unrelated && character.is_some() => return Ok(()),
            source => source?,
        };
        let Inspection { clips, errors, warnings, .. } = Inspection::of_clips(&source)?;
        self.sources.push(SortedSource { path: path.into(), format: source.format(), clips });
        self.errors.extend(errors);
        self.warnings.extend(warnings.into_iter().filter(|_| character.is_none()));
        Ok(())
    }
}
