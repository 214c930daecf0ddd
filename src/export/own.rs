//! Telling the files that ikbake wrote, in any format, from anyone else's.

use ikbake_formats::Kind;

use super::bvh::is_own_bvh;
use super::fbx::list_own_fbx;
use super::origin::{Listed, list_own_file};
use super::vmd::is_own_mmd;

/// The clips in a file other than a bank, if ikbake wrote it.
pub(crate) fn own_clips(file: &[u8]) -> Option<Vec<Listed>> {
    match Kind::of(file)? {
        Kind::Glb | Kind::Json => list_own_file(file),
        Kind::Fbx => list_own_fbx(file),
        Kind::Bvh => is_own_bvh(file).then(Vec::new),
        Kind::Vmd | Kind::Vpd => is_own_mmd(file).then(Vec::new),
        _ => None,
    }
}
