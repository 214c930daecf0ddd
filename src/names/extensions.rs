//! What a file's name says that it holds. Content decides how a file is read, and the name what a failure means.

use std::path::Path;

use crate::{Error, ErrorKind};

/// Motions and rigged models, whether or not ikbake reads them.
const INPUTS: &[&str] =
    &["bvh", "vmd", "vpd", "motn", "pose", "glb", "gltf", "vrm", "vrma", "pmx", "pmd", "rig", "fbx", "dae"];

/// The other formats that ikbake reads, writes or recognises, and those that users may hope it writes.
const OTHERS: &[&str] = &[
    "bin", "iksnap", "toml", "json", "txt", "csv", "png", "gif", "jpg", "jpeg", "webp", "bmp", "tga", "ktx2", "mp4",
    "webm", "mt5", "mt7", "chrm", "mapm", "pks", "pkf", "afs", "blend", "obj", "usd", "usda", "usdc", "usdz", "abc",
    "anim", "zip", "gz", "7z", "rar",
];

/// What is said of a file that [`is_lfs_pointer`].
pub(crate) const LFS_POINTER: &str = "it is a Git LFS pointer, and not the file itself; run `git lfs pull`";

pub(crate) fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.starts_with(b"version https://git-lfs.")
}

/// Whether a path ends in one of these, in any letter case.
pub(crate) fn has_any(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Whether a path is named as a motion or a model.
pub(crate) fn is_input(path: &Path) -> bool {
    has_any(path, INPUTS)
}

/// Whether an output is meant as a file, so that a folder of that name would be a surprise.
pub(crate) fn names_a_file(output: &Path) -> bool {
    let is_folder = output.to_string_lossy().ends_with(std::path::is_separator) || output.is_dir();
    !is_folder && (is_input(output) || has_any(output, OTHERS))
}

/// The error for a file whose content is not understood. No folder passes over one that is named as a motion or a model.
pub(crate) fn unreadable(error: Error, path: &Path) -> Error {
    if is_input(path) { Error { kind: ErrorKind::Failed, ..error } } else { error }
}
