//! Job files: all that flags can say, and what is too long for them, in one TOML file.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::bake_options::BakeOptions;
use super::job::Job;
use crate::Result;
use crate::toml_file::TomlFile;

/// The newest version of the format. Every earlier one must stay readable.
const VERSION: u32 = 1;

/// A job, and where each subcommand puts its results. Paths have been resolved from the file's folder.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct JobFile {
    /// What to solve.
    pub job: Job,
    /// The `[bake]` table.
    pub bake: BakeOptions,
    /// The `output` of the `[preview]` table.
    pub picture: Option<PathBuf>,
    /// The `output` of the `[snapshot]` table.
    pub snapshots: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OutputTable {
    output: PathBuf,
}

impl JobFile {
    /// Whether a path names a job file. They have no signature, so this goes by the extension.
    pub fn is_named(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
    }

    /// Reads a job file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let text = TomlFile::read(path.as_ref())?;
        let mut tables = text.tables(VERSION)?;
        let bake = tables.take("bake")?;
        let [picture, snapshots] = ["preview", "snapshot"].map(|name| tables.take::<OutputTable>(name));
        let (picture, snapshots) = (picture?.map(|table| table.output), snapshots?.map(|table| table.output));
        let mut file = Self { job: tables.rest()?, bake: bake.unwrap_or_default(), picture, snapshots };

        let folder = path.as_ref().parent().unwrap_or(Path::new(""));
        let outputs = [&mut file.bake.output].into_iter().chain(&mut file.picture).chain(&mut file.snapshots);
        // A job file should work on every system, wherever it was written.
        file.job
            .paths_mut()
            .chain(outputs)
            .for_each(|path| *path = folder.join(path.to_string_lossy().replace('\\', "/")));
        Ok(file)
    }
}
