//! Job files: all that flags can say, and what is too long for them, in one TOML file.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::bake_options::BakeOptions;
use super::job::Job;
use crate::toml_file::TomlFile;
use crate::{Error, Result};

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

    /// Takes an object with the keys of a job file, as other languages give options. Its paths stay as they are.
    pub fn from_value(options: Value) -> Result<Self> {
        Self::parse(&TomlFile::new(toml_text(options)?.into(), Path::new(""))?)
    }

    pub(super) fn parse(text: &TomlFile) -> Result<Self> {
        let mut tables = text.tables(VERSION)?;
        let bake = tables.take("bake")?;
        let [picture, snapshots] = ["preview", "snapshot"].map(|name| tables.take::<OutputTable>(name));
        let (picture, snapshots) = (picture?.map(|table| table.output), snapshots?.map(|table| table.output));
        Ok(Self { job: tables.rest()?, bake: bake.unwrap_or_default(), picture, snapshots })
    }

    /// Reads a job file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let mut file = Self::parse(&TomlFile::read(path.as_ref())?)?;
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

/// The text of a job file or a profile that has the keys of an object. Those that are null are left out.
pub fn toml_text(mut contents: Value) -> Result<String> {
    drop_nulls(&mut contents);
    let Value::Object(mut keys) = contents else { return Err(Error::usage("the options must be an object")) };
    let version = keys.shift_remove("version").unwrap_or(VERSION.into());
    keys.shift_insert(0, "version".into(), version);
    toml::to_string(&keys).map_err(|cause| Error::usage(format!("an option cannot be written as TOML: {cause}")))
}

fn drop_nulls(value: &mut Value) {
    if let Value::Object(keys) = value {
        keys.retain(|_, value| !value.is_null());
        keys.values_mut().for_each(drop_nulls);
    }
    value.as_array_mut().into_iter().flatten().for_each(drop_nulls);
}
