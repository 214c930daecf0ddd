//! MikuMikuDance: motions and poses as clips, and models as the rigs and meshes that they play on.
//!
//! MMD's space is glTF's mirrored in Z, in units of 8 cm.

mod arms;
mod camera;
mod clip;
mod material;
mod mesh;
mod model;
mod morph;
mod motion;
mod physics;
mod pmd;
mod rig;
mod roles;
mod schedule;
mod standard;

use std::path::Path;

use ikbake_formats::Kind;
use nalgebra::Quaternion;

pub use self::model::MmdModel;
use self::motion::Motion;
use super::entry::{ClipKind, Entry};
use super::source::{Contents, Decode, ImportOptions};
use crate::Result;
use crate::clip::Clip;
use crate::math::{Quat, Vec3, canonical, normalized};
use crate::rig::{FARTHEST, Rig};

const METRES_PER_UNIT: f32 = 0.08;

/// Whether an MMD model's IK chains are solved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum IkMode {
    /// As the motion switches them, and on where it does not say.
    #[default]
    Keyed,
    /// Always.
    On,
    /// Never, for motions and poses that key the legs directly.
    Off,
}

fn direction([x, y, z]: [f32; 3]) -> Vec3 {
    Vec3::new(x, y, -z)
}

fn point(in_units: [f32; 3]) -> Vec3 {
    direction(in_units) * METRES_PER_UNIT
}

fn rotation([x, y, z, w]: [f32; 4]) -> Quat {
    normalized(Quaternion::new(w, -x, -y, z))
}

/// A translation and a rotation as MMD's files hold them.
pub(crate) fn to_mmd(shift: Vec3, turn: Quat) -> ([f32; 3], [f32; 4]) {
    (direction((shift / METRES_PER_UNIT).into()).into(), canonical(rotation(turn.coords.into())).coords.into())
}

/// Whether numbers from a file can be computed with. Their squares must stay finite too.
fn usable<'a>(numbers: impl IntoIterator<Item = &'a f32>) -> bool {
    numbers.into_iter().all(|number| number.abs() < FARTHEST)
}

/// A motion on a model.
struct Performance {
    motion: Motion,
    model: MmdModel,
    ik: IkMode,
}

/// Reads a VMD or a VPD.
pub(super) fn read(kind: Kind, file: &[u8], path: &Path, options: &ImportOptions) -> Result<Contents> {
    let is_standard = options.model.is_none();
    let model = options.model.clone().map_or_else(standard::model, Ok)?;
    let (format, motion) = match kind {
        Kind::Vpd => ("MikuMikuDance VPD pose", Motion::from_vpd(file, &model.0)?),
        _ => ("MikuMikuDance VMD motion", Motion::from_vmd(file, &model.0, options.with_camera)?),
    };
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
    Ok(Contents {
        format,
        names_rigs: false,
        rigs: vec![model.rig().clone()],
        entries: vec![Entry { name, id: None, kind: ClipKind::Motion { rig: 0 } }],
        warnings: motion.warnings(&standard::model()?.0, is_standard),
        decoder: Box::new(Performance { motion, model, ik: options.ik }),
    })
}

impl Decode for Performance {
    fn decode(&self, _: usize, name: &str, _: usize, _: &Rig) -> Result<Clip> {
        clip::convert(name, &self.motion, &self.model.0, self.ik)
    }

    fn mmd_model(&self) -> Option<&MmdModel> {
        Some(&self.model)
    }
}
