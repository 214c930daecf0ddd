//! Solved clips as MikuMikuDance motions and poses.

use super::clip::SourceClip;
use super::export::Format;
use super::solved::SolvedClip;
use super::target::{Target, TargetOptions};
use crate::export::{MmdMotion, Tolerance};
use crate::import::{Character, MmdModel};
use crate::math::Quat;
use crate::{Error, Result, Warning};

impl Target {
    /// MMD's standard rig, for writing a VMD or a VPD that is for no model in particular.
    pub fn mmd(options: TargetOptions) -> Result<Self> {
        Self::new(Character::of_model(MmdModel::standard()?)?, options)
    }

    /// What a clip plays on when no character is given: its own rig, unless a file of this `format` cannot hold that.
    pub fn default_for(clip: &SourceClip, format: Option<Format>, options: TargetOptions) -> Result<Self> {
        // With no model, only an MMD motion that plays as it is needs no retargeting onto the standard rig.
        let is_on_mmd_rig = clip.source.model().is_some() || (clip.source.is_mmd() && !clip.options.always_retarget);
        match format {
            Some(Format::Vmd | Format::Vpd) if !is_on_mmd_rig => Self::mmd(options),
            _ => Self::own_rig(clip, options),
        }
    }

    /// The MMD model that it is, which may be the standard rig.
    pub(super) fn mmd_model(&self) -> Option<&MmdModel> {
        self.source().map_or_else(|| self.character()?.model(), |source| source.mmd_model())
    }
}

impl SolvedClip {
    /// The bytes of a VMD or of a VPD, and what they leave out.
    pub(super) fn mmd_file(&self, is_pose: bool, tolerance: Tolerance) -> Result<(Vec<u8>, Vec<Warning>)> {
        let model = self.target.mmd_model();
        let model = model.ok_or_else(|| Error::usage("a VMD or a VPD is for a PMX or PMD model, and this is none"))?;
        let (rig, puppet) = (model.rig(), &self.lead.bound.puppet);
        let mut motion = MmdMotion::new(model, self.timing(), self.morphs(), &self.target.morph_map()?, is_pose)?;
        // The model's joints are the first nodes.
        let joint_for = |node: usize| puppet.bindings.iter().find(|it| it.node == node).map(|it| it.joint);
        let joints = Vec::from_iter((0..rig.joints().len()).map(joint_for));
        for window in self.windows() {
            let window = window?;
            let poses = window.poses().lifted(rig, &joints, Quat::identity())?;
            let is_last = window.first_frame + window.frames() == self.frames();
            motion.add(&poses, self.timing().time(window.first_frame), is_last);
        }
        if is_pose { motion.to_vpd() } else { motion.to_vmd(tolerance) }
    }
}
