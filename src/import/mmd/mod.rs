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
mod records;
mod rig;
mod roles;
mod schedule;
mod standard;

use ikbake_formats::Kind;
use nalgebra::Quaternion;

pub use self::model::MmdModel;
use self::motion::MotionKeys;
use crate::clip::Clip;
use crate::math::{Quat, Vec3, canonical, normalized};
use crate::rig::FARTHEST;
use crate::{Result, Warning};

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

/// A VMD or a VPD, with the model that it plays on.
pub(super) struct ModelMotion {
    motion: MotionKeys,
    pub model: MmdModel,
    ik: IkMode,
}

impl ModelMotion {
    pub fn read(kind: Kind, file: &[u8], model: MmdModel, ik: IkMode, with_camera: bool) -> Result<Self> {
        let motion = match kind {
            Kind::Vpd => MotionKeys::from_vpd(file, &model.0)?,
            _ => MotionKeys::from_vmd(file, &model.0, with_camera)?,
        };
        Ok(Self { motion, model, ik })
    }

    pub fn warnings(&self) -> Result<Vec<Warning>> {
        Ok(self.motion.warnings(&MmdModel::standard()?.0, self.model.is_standard()))
    }

    pub fn clip(&self, name: &str) -> Result<Clip> {
        clip::convert(name, &self.motion, &self.model.0, self.ik)
    }
}
