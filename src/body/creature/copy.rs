//! A copy of a source's skeleton that does not stand at rest, as one made from a take's offsets does not.

use super::{Anatomy, Creature};
use crate::body::figure::Figure;
use crate::body::mapping::Evidence;
use crate::math::{Placed, Transform, Vec3, angle_between, transform};
use crate::rig::{JointId, Rig, SkinVertex, skinned};

/// A copy whose joints rest on average further than this from the source's does not stand as it does.
const FAR_FROM_STANDING: f32 = 25f32.to_radians();
/// The least cosine between a bone and its copy, each in its parent's frame.
const SAME_WAY: f32 = 0.9;

impl Creature {
    /// The creature in a skeleton with this one's bones, of any lengths, once it is posed as this one stands.
    /// `None` if it is no copy, or rests much like that already.
    pub fn stand_copy(&self, rig: &Rig, evidence: &Evidence) -> Option<Self> {
        let originals = self.originals(rig)?;
        let mut world = Vec::<Transform>::new();
        for (joint, original) in rig.joints().iter().zip(&originals) {
            let own = joint.parent.map_or(joint.rest, |parent| world[parent] * joint.rest);
            world.push(original.map_or(own, |it| transform(own.position(), self.rig.rest_world()[it].rotation)));
        }
        let copies = || (0..world.len()).filter(|&joint| originals[joint].is_some());
        let (top, up) = (copies().next()?, self.axes * Vec3::y());
        let lift = -up * copies().map(|joint| world[joint].position().dot(&up)).fold(f32::MAX, f32::min);
        (top..world.len()).filter(|&it| rig.carries(top, it)).for_each(|it| world[it].translation.vector += lift);

        let standing = rig.with_rest(|joint, _| rig.to_local(joint, &world)).ok()?;
        let moved = |vertex: &SkinVertex| {
            let by_joint = |joint: JointId| world[joint].place(rig.rest_world()[joint].localize(vertex.position));
            let position = skinned(vertex.shares().filter(|(joint, _)| *joint < world.len()), by_joint);
            SkinVertex { position, ..*vertex }
        };
        let vertices: Vec<_> = evidence.vertices.iter().map(moved).collect();
        let anatomy = Anatomy { up: Some(up), facing: Some(self.axes * Vec3::z()), ..Anatomy::default() };
        let copy = Self::new(&standing, &Evidence { vertices: &vertices, ..*evidence }, &anatomy).ok()?;
        // Every joint that was turned to make it stand needs keys, from the top down.
        let body_root = copy.body_root.min(top);
        Some(Self { body_root, figure: Figure { body_root, ..copy.figure }, ..copy })
    }

    /// For each joint of a copy that does not stand, the bone that it is a copy of.
    fn originals(&self, rig: &Rig) -> Option<Vec<Option<JointId>>> {
        let (mut originals, mut apart) = (vec![None; rig.joints().len()], Vec::new());
        for (bone, own) in self.rig.joints().iter().enumerate().filter(|(bone, _)| self.is_bone[*bone]) {
            let Some(joint) = rig.joint_named(&own.name) else { continue };
            let copy = &rig.joints()[joint];
            if own.parent.is_some() && copy.parent.and_then(|parent| originals[parent]) == own.parent {
                let (a, b) = (own.rest.position(), copy.rest.position());
                (a.dot(&b) >= SAME_WAY * a.norm() * b.norm()).then_some(())?;
                apart.push(angle_between(own.rest.rotation, copy.rest.rotation));
            }
            originals[joint] = Some(bone);
        }
        let mut in_chains = self.chains.iter().flat_map(|chain| &chain.joints);
        let is_whole = in_chains.all(|&it| !self.is_bone[it] || originals.contains(&Some(it)));
        (is_whole && apart.iter().sum::<f32>() > FAR_FROM_STANDING * apart.len() as f32).then_some(originals)
    }
}
