//! Reading an input file, and explaining the ones that ikbake knows but does not read.

use std::io::Read;
use std::path::{Path, PathBuf};

use ikbake_formats::{Foreign, Kind};

use super::{Inside, MOST_FILE_BYTES};
use crate::names::extensions::{LFS_POINTER, has_any, is_lfs_pointer};
use crate::{Error, Files, Result};

/// The extensions of the files that a zip is searched for.
pub(crate) const MODELS: &[&str] = &["pmx", "pmd"];
pub(crate) const CHARACTERS: &[&str] = &["pmx", "pmd", "vrm", "glb", "gltf", "fbx", "rig"];
pub(crate) const MOTIONS: &[&str] = &["vmd", "vpd", "bvh", "vrma", "motn", "fbx", "glb", "gltf", "pose"];

/// The path itself or, if it is a zip or a folder in one, the largest file there that has one of these `extensions`.
///
/// A model comes with smaller ones, such as what it holds.
pub(crate) fn main_file(files: &Files, path: &Path, wanted: &str, extensions: &[&str]) -> Result<PathBuf> {
    let inside = Inside::of(files, path).map_err(|cause| Error::io("read", path, cause))?;
    let Some(folder) = inside.filter(Inside::is_folder) else { return Ok(path.into()) };
    let largest =
        folder.files().into_iter().filter(|(file, _)| has_any(file, extensions)).max_by_key(|&(_, size)| size);
    let (file, _) =
        largest.ok_or_else(|| Error::unrelated(format!("this zip does not hold {wanted}")).in_file(path))?;
    Ok(file)
}

/// Reads a file, which may be in a zip, if it is of a kind that ikbake reads. `wanted` says what the caller hoped for.
pub(crate) fn read_known(files: &Files, path: &Path, wanted: &str) -> Result<(Kind, Vec<u8>)> {
    let unreadable = |cause| Error::io("read", path, cause);
    let mut file = match files.0.open(path) {
        Ok(file) => file,
        Err(missing) => {
            let bytes = Inside::of(files, path).and_then(|inside| inside.ok_or(missing)?.read()).map_err(unreadable)?;
            return Ok((recognise(&bytes, path, wanted)?, bytes));
        }
    };
    let mut bytes = Vec::new();
    file.by_ref().take(Kind::HEAD as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    let kind = recognise(&bytes, path, wanted)?;
    if files.0.size(path) > Some(MOST_FILE_BYTES) {
        return Err(Error::new(format!("it is over the limit of {} GiB", MOST_FILE_BYTES >> 30)).in_file(path));
    }
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    Ok((kind, bytes))
}

/// The kind of a file that starts with these bytes, if ikbake reads it.
pub(crate) fn recognise(bytes: &[u8], path: &Path, wanted: &str) -> Result<Kind> {
    let bytes = &bytes[..bytes.len().min(Kind::HEAD)];
    let kind = match Kind::of(bytes) {
        Some(Kind::Foreign(foreign)) => Err(Error::unrelated(explain(foreign))),
        Some(kind) => Ok(kind),
        // A bank is a `.bin`.
        None if is_lfs_pointer(bytes) && has_any(path, &["bin"]) => Err(Error::new(LFS_POINTER)),
        None if is_lfs_pointer(bytes) => Err(Error::unrelated(LFS_POINTER)),
        None if bytes.is_empty() => Err(Error::unrelated("the file is empty")),
        // These are edited by hand, and a slip in the first lines deserves its line and column.
        None if has_any(path, &["bvh"]) => Ok(Kind::Bvh),
        // ASCII FBX may open with any comment.
        None if has_any(path, &["fbx"]) && bytes.starts_with(b";") => Ok(Kind::Fbx),
        None if has_any(path, &["rig"]) => Ok(Kind::Rig),
        None if has_any(path, &["pose"]) => Ok(Kind::Pose),
        None => Err(Error::unrelated(format!("it is not {wanted} in any format that ikbake knows"))),
    };
    kind.map_err(|error| crate::names::extensions::unreadable(error, path).in_file(path))
}

fn explain(format: Foreign) -> &'static str {
    match format {
        Foreign::Mt5 => {
            "this is a Shenmue MT5 model, which ikbake does not read; convert it to glTF to put clips on it"
        }
        Foreign::Mt7 => {
            "this is a Shenmue II MT7 model, which ikbake does not read; convert it to glTF to put clips on it"
        }
        Foreign::ShenmueArchive => {
            "this is a Shenmue archive (PAKS, PAKF, IPAC or AFS); unpack it, and pass the motion bank inside"
        }
        Foreign::Compressed => "this is a compressed archive; unpack it, and pass the files inside",
        Foreign::Blend => "this is a Blender project; export it as glTF 2.0",
        Foreign::Collada => {
            "this is a COLLADA file, which ikbake does not read; convert it to glTF with Assimp or COLLADA2GLTF"
        }
    }
}
