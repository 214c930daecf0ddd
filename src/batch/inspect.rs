//! The `inspect` and `rig` jobs.

use std::path::{Path, PathBuf};

use ikbake_formats::Kind;
use ikbake_formats::rig::RigText;

use super::files::Inputs;
use super::overwrite::write_editable;
use super::workspace::Workspace;
use crate::files::known::{CHARACTERS, MOTIONS, main_file, read_known};
use crate::{Access, Error, Inspection, Result};

/// How a file is inspected.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct InspectOptions {
    /// Patterns with `*` and `?`, in any letter case, that pick the clips to list. With none, all are.
    pub select: Vec<String>,
    /// Where to write a profile of a character or a take, for the user to edit.
    pub profile: Option<PathBuf>,
    /// Whether the profile may replace a file that has other content.
    pub force: bool,
    /// Files in memory, which the path may name.
    pub workspace: Workspace,
    /// Which files a model may refer to.
    pub access: Access,
}

/// Lists a file's clips and rigs, or a character's joints and bone map.
pub fn inspect(path: impl AsRef<Path>, options: &InspectOptions) -> Result<Inspection> {
    let path = path.as_ref();
    if path.is_dir() {
        return Err(Error::usage("it is a folder, and `inspect` takes one file").in_file(path));
    }
    let files = &options.workspace.at(path).unwrap_or(options.access.into());
    let file = &main_file(files, path, "a model", CHARACTERS)
        .or_else(|_| main_file(files, path, "a model or a motion", MOTIONS))?;
    let inspection =
        Inspection::from_bytes(read_known(files, file, "a motion")?.1, file, files.clone(), &options.select)?;
    if let Some(destination) = &options.profile {
        let text = inspection.profile.as_ref();
        let text = text.ok_or_else(|| Error::usage("only a file with one skeleton has a profile").in_file(path))?;
        write_editable(destination, text, options.force, &Inputs::of([path]))?;
    }
    Ok(inspection)
}

/// A `.rig` file's canonical text, and the first places where the file is not admissible and not canonical.
pub fn canonical_rig(path: impl AsRef<Path>) -> Result<(String, Vec<Error>)> {
    let path = path.as_ref();
    let (Kind::Rig, bytes) = read_known(&Access::default().into(), path, "rig text")? else {
        return Err(Error::unrelated("it is not rig text, which starts with `rig NAME bones COUNT`").in_file(path));
    };
    let checked = RigText::check(&bytes).map_err(|cause| Error::from(cause).in_file(path))?;
    let faults = checked.inadmissible.into_iter().chain(checked.not_canonical);
    Ok((checked.rig.to_string(), faults.map(|fault| Error::from(fault).in_file(path)).collect()))
}
