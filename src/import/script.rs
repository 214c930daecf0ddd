//! A pose script as a source. Its own rig is the built-in figure.

use std::path::Path;

use super::contents::{Contents, Decode};
use crate::Result;
use crate::clip::Clip;
use crate::rig::{Rig, StandingRig};
use crate::script::{self, Script};

pub(super) struct OnFigure {
    pub script: Script,
    figure: StandingRig,
}

pub(super) fn read(bytes: &[u8], path: &Path) -> Result<Contents> {
    let (script, figure) = (Script::read(bytes)?, script::figure()?);
    script::timing(&script)?;
    Ok(Contents::of_one_clip("Pose script", path, figure.rig.clone(), OnFigure { script, figure }))
}

impl Decode for OnFigure {
    fn decode(&self, _: usize, name: &str, _: usize, _: &Rig) -> Result<Clip> {
        script::clip(&self.script, name, &self.figure).map(|(clip, _)| clip)
    }
}
