//! Laying one clip's arms or upper body over a take.

use super::take::Take;
use super::{Editor, RiggedClip};
use crate::body::Humanoid;
use crate::clip::RotationTrack;
use crate::math::Vec3;
use crate::rig::{Bone, JointId, Rig, Shown};
use crate::{Error, Result};

impl Editor<'_> {
    /// `take` has `rate` frames a second. An overlay that loops goes round for as long as that lasts.
    pub(super) fn overlay(&self, take: &mut Take, overlay: RiggedClip, rate: f32) -> Result<()> {
        let (own, last) = (overlay.clip.timing, (overlay.clip.timing.frames() - 1) as f32);
        let times = (0..take.frames()).map(|frame| (take.keyed.frames + frame) as f32 * own.rate() / rate);
        let times: Vec<_> =
            times.map(|time| if overlay.clip.looping && last > 0.0 { time % last } else { time }).collect();
        let laid = self.sample(overlay, &times)?;
        self.region_of(overlay)?.into_iter().for_each(|top| self.lay_branch(take, &laid, top));
        Ok(())
    }

    /// The topmost joints that an overlay moves, apart from the legs and what carries them.
    fn region_of(&self, overlay: RiggedClip) -> Result<Vec<JointId>> {
        let (rig, keyed) = (overlay.rig, keyed_joints(overlay));
        let carries_a_foot =
            |joint: JointId| self.ends.iter().any(|end| end.is_foot && self.rig.carries(joint, end.joint));
        let moved: Vec<_> = match overlay.body.zip(self.body) {
            Some((from, to)) => upper_bones_among(&keyed, rig, from)
                .filter_map(|bone| to.map().bones.get(&bone).copied())
                .filter(|&joint| !carries_a_foot(joint))
                .collect(),
            None => keyed.into_iter().filter(|&joint| rig.joints()[joint].parent.is_some()).collect(),
        };
        let is_top = |&joint: &JointId| !self.rig.lineage(joint).skip(1).any(|above| moved.contains(&above));
        let region: Vec<_> = moved.iter().copied().filter(is_top).collect();
        if region.is_empty() {
            let error = Error::new("it moves nothing above the legs, so it cannot be an overlay");
            return Err(error.in_clip(&overlay.clip.name));
        }
        Ok(region)
    }

    /// Carries over `top` and all below it, relative to the joint that it hangs from.
    fn lay_branch(&self, take: &mut Take, overlay: &Take, top: JointId) {
        let shown = self.rig.shown_joints().find(|&(joint, _)| joint == top).and_then(|(_, parent)| parent);
        let Some(anchor) = shown.or(self.rig.joints()[top].parent) else { return };
        let joints: Vec<_> = (top..self.rig.joints().len()).filter(|&joint| self.rig.carries(top, joint)).collect();
        for block in 0..take.poses.timing().blocks() {
            let (world, laid) = (take.poses.block_mut(block), overlay.poses.block(block));
            let across = world[anchor] * laid[anchor].inverse();
            joints.iter().for_each(|&joint| world[joint] = across * laid[joint]);
        }
        for end in (0..self.ends.len()).filter(|&end| joints.contains(&self.ends[end].joint)) {
            take.ends.iter_mut().for_each(|ends| ends.reach[end] = Vec3::zeros());
        }
        joints.iter().for_each(|&joint| take.poses.drive(joint));
    }
}

/// The joints that a clip turns by curves or by goals. A pose has neither, so all that it keys counts.
fn keyed_joints(RiggedClip { clip, rig, .. }: RiggedClip) -> Vec<JointId> {
    let curved = clip.rotations.iter().filter(|(_, track)| !matches!(track, RotationTrack::Constant(_)));
    let links = clip.goals.iter().flat_map(|goal| rig.chains()[goal.chain].links.iter().copied());
    let keyed: Vec<_> = curved.map(|(joint, _)| *joint).chain(links).collect();
    if keyed.is_empty() { clip.rotations.iter().map(|(joint, _)| *joint).collect() } else { keyed }
}

/// The bones above the hips that are `keyed`. A hidden helper counts for the bone that it steers.
fn upper_bones_among(keyed: &[JointId], rig: &Rig, body: &Humanoid) -> impl Iterator<Item = Bone> {
    let is_helper = |joint: JointId| rig.joints()[joint].shown == Shown::Hidden && rig.joints()[joint].parent.is_some();
    let is_keyed = move |joint: JointId| {
        rig.lineage(joint).take_while(|&above| above == joint || is_helper(above)).any(|above| keyed.contains(&above))
    };
    let is_low =
        |bone: Bone| matches!(bone, Bone::Hips | Bone::UpperLeg(_) | Bone::LowerLeg(_) | Bone::Foot(_) | Bone::Toes(_));
    body.map().bones.iter().filter(move |&(&bone, &joint)| !is_low(bone) && is_keyed(joint)).map(|(&bone, _)| bone)
}
