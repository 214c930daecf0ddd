//! Rig text (`.rig`) as a rig, in its own axes and units.

use std::f32::consts::TAU;

use ikbake_formats::rig::{Bone, Checked, RigText};

use crate::Result;
use crate::math::{Transform, Vec3, about};
use crate::rig::{Joint, Limit, PosedBone, Range, Rig};

/// A limit wider than this many turns is as good as none.
const MOST_TURNS: f64 = 1e9;

/// An admissible rig of hinged bones. Joint values are turns: 0.25 is 90°.
#[derive(Debug, Clone, PartialEq)]
pub struct TextRig {
    text: RigText,
    rig: Rig,
}

impl TextRig {
    /// Reads the bytes of a `.rig` file.
    pub fn read(file: &[u8]) -> Result<Self> {
        let Checked { rig, inadmissible, .. } = RigText::check(file)?;
        inadmissible.map_or_else(|| Self::new(rig), |fault| Err(fault.into()))
    }

    /// Checks that the rig is admissible.
    pub fn new(text: RigText) -> Result<Self> {
        text.admissible()?;
        let mut joints = Vec::new();
        // A child at a bone's tip shows where that is. Other bones get a joint there, which never turns.
        let mut needs_end: Vec<_> = text.bones.iter().map(|bone| bone.length != 0.0).collect();
        for (index, bone) in text.bones.iter().enumerate() {
            let parent = usize::try_from(bone.parent).ok();
            let at = parent.map_or(Vec3::zeros(), |_| Vec3::from(bone.at).cast());
            parent.into_iter().for_each(|parent| needs_end[parent] &= bone.at != [text.bones[parent].length, 0.0, 0.0]);
            let turns = limit_of(bone);
            let limit = Limit::Hinge { axis: axis_of(bone), range: Range::new(turns.min * TAU, turns.max * TAU) };
            joints.push(Joint { limit, ..Joint::new(format!("bone{index}"), parent, at.into()) });
        }
        for (index, bone) in text.bones.iter().enumerate().filter(|(index, _)| needs_end[*index]) {
            let (tip, limit) = (Vec3::x() * bone.length as f32, Limit::PerAxis([Range::new(0.0, 0.0); 3]));
            joints.push(Joint { limit, ..Joint::new(format!("bone{index}_end"), Some(index), tip.into()) });
        }
        Ok(Self { rig: Rig::tree(&text.name, joints)?.showing_own_axes(), text })
    }

    /// Its records, exactly as they were read. They display as canonical text.
    pub fn text(&self) -> &RigText {
        &self.text
    }

    /// Bone N is joint N, `boneN`. After those come joints called `boneN_end`, at the tips that have no child.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// The values that a bone's joint allows. Panics if there is no such bone.
    pub fn limit(&self, bone: usize) -> Range {
        limit_of(&self.text.bones[bone])
    }

    /// Every bone in the world, with its joint at one of `values`. Missing values are 0, and no limit is applied.
    pub fn pose(&self, values: &[f32]) -> Vec<PosedBone> {
        let bones = self.text.bones.iter().zip(self.rig.joints()).enumerate();
        let turned = bones.map(|(index, (bone, joint))| {
            joint.rest * about(axis_of(bone), values.get(index).map_or(0.0, |value| value.fract() * TAU))
        });
        let frames = self.rig.fk(&turned.collect::<Vec<Transform>>());
        frames
            .into_iter()
            .zip(&self.text.bones)
            .map(|(frame, bone)| PosedBone { frame, length: bone.length as f32 })
            .collect()
    }
}

fn limit_of(bone: &Bone) -> Range {
    let [low, high] = bone.limit.map(|turns| turns.clamp(-MOST_TURNS, MOST_TURNS) as f32);
    Range::new(low, high)
}

fn axis_of(bone: &Bone) -> Vec3 {
    // Its square could leave even an `f64`.
    let axis = Vec3::from(bone.axis);
    (axis / axis.amax()).normalize().cast()
}
