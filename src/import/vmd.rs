//! A VMD or a VPD as a source.

use std::path::Path;

use ikbake_formats::Kind;

use super::contents::{Contents, Decode, ImportOptions};
use super::mmd::{MmdModel, ModelMotion};
use crate::Result;
use crate::clip::Clip;
use crate::rig::Rig;

pub(super) fn read(kind: Kind, file: &[u8], path: &Path, options: &ImportOptions) -> Result<Contents> {
    let model = options.model.clone().map_or_else(MmdModel::standard, Ok)?;
    let motion = ModelMotion::read(kind, file, model, options.ik, options.with_camera)?;
    let format = if kind == Kind::Vpd { "MikuMikuDance VPD pose" } else { "MikuMikuDance VMD motion" };
    let (rig, warnings) = (motion.model.rig().clone(), motion.warnings()?);
    Ok(Contents { warnings, ..Contents::of_one_clip(format, path, rig, motion) })
}

impl Decode for ModelMotion {
    fn decode(&self, _: usize, name: &str, _: usize, _: &Rig) -> Result<Clip> {
        self.clip(name)
    }
}
