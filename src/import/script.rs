//! A pose script as a source. Its own rig is the built-in figure.

use std::path::Path;

use super::entry::{ClipKind, Entry};
use super::source::{Contents, Decode};
use crate::Result;
use crate::clip::Clip;
use crate::rig::{Rig, StandingRig};
use crate::script::{self, Script};

struct OnFigure {
    script: Script,
    figure: StandingRig,
}

pub(super) fn read(bytes: &[u8], path: &Path) -> Result<Contents> {
    let (script, figure) = (Script::read(bytes)?, script::figure()?);
    script::timing(&script)?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
    Ok(Contents {
        format: "Pose script",
        rigs: vec![figure.rig.clone()],
        names_rigs: false,
        entries: vec![Entry { name, id: None, kind: ClipKind::Motion { rig: 0 } }],
        warnings: Vec::new(),
        decoder: Box::new(OnFigure { script, figure }),
    })
}

impl Decode for OnFigure {
    fn decode(&self, _: usize, name: &str, _: usize, _: &Rig) -> Result<Clip> {
        script::clip(&self.script, name, &self.figure).map(|(clip, _)| clip)
    }

    fn script(&self) -> Option<&Script> {
        Some(&self.script)
    }
}
