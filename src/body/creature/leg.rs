//! One leg of a creature, measured at rest.

use super::Creature;
use super::hull::Hull;
use super::survey::Survey;
use crate::body::sole::{FootJoints, FootPose, FootTrack, Sole};
use crate::body::view::View;
use crate::math::{Placed, Quat, Transform, Vec3, Wide, splat, unit_or};
use crate::rig::JointId;

/// A last joint above this share of its leg's height is a knee, with the shin still to come.
const HIGHEST_ANKLE: f32 = 0.4;

#[derive(Debug, Clone)]
pub(crate) struct Leg {
    /// Its place among the creature's chains.
    pub chain: usize,
    /// The joint of the spine that it hangs from, and the bones between that and the leg.
    pub girdle: JointId,
    pub shoulders: Vec<JointId>,
    /// The joints that bend it, from the hip down.
    pub links: Vec<JointId>,
    pub paw: Option<JointId>,
    pub toes: Option<JointId>,
    /// Where its last bone ends at rest.
    pub tip: Vec3,
    /// Each bone at rest.
    pub bones: Vec<Vec3>,
    pub length: f32,
    pub sole: Sole,
    /// Of the paw and what is near it.
    pub hull: Hull,
}

impl Leg {
    /// `joints` must have one at least.
    pub fn new(survey: &Survey, chain: usize, joints: &[JointId], spine: &[JointId]) -> Self {
        let (skeleton, rig, last) = (survey.skeleton, survey.skeleton.rig, joints[joints.len() - 1]);
        let is_low = survey.height(last) < HIGHEST_ANKLE * survey.top(joints);
        let has_end = joints.len() > 1 && (is_low || !skeleton[last].is_bone || !rig.carries(joints[0], last));
        let links = joints[..joints.len() - usize::from(has_end)].to_vec();
        let is_flesh = |joint: &JointId| skeleton[*joint].is_bone && survey.matters(*joint);
        let paw = Some(last).filter(|_| has_end).filter(is_flesh);
        let toes = paw.and_then(|paw| survey.run_from(paw).get(1).copied()).filter(is_flesh);
        let tip = if has_end { survey.at[last] } else { far_end(survey, last) };

        let points: Vec<_> = links.iter().map(|&link| survey.at[link]).chain([tip]).collect();
        let bones: Vec<_> = points.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let length = bones.iter().map(Vec3::norm).sum();
        let girdle = rig.lineage(joints[0]).find(|joint| spine.contains(joint)).unwrap_or(spine[0]);
        let own = skeleton.above(joints[0]).take_while(|&joint| !survey.is_axial(joint) && joint != girdle);
        let shoulders = own.filter(|&joint| skeleton[joint].is_bone && skeleton[joint].children.len() == 1).collect();
        let (sole, hull) = Default::default();
        Self { chain, girdle, shoulders, links, paw, toes, tip, bones, length, sole, hull }
    }

    /// Fits the sole and the hull, once the survey has a mesh.
    pub fn fit_paw(&mut self, survey: &Survey, rest: &[Transform], size: f32) {
        let (rig, [end, toes, shin]) = (survey.skeleton.rig, self.parts());
        let paw = FootJoints {
            joints: [end, toes],
            ankle: self.tip,
            ball: survey.at[toes],
            to_reference: [Quat::identity(); 3],
        };
        self.sole = Sole::of_paw(rig, &paw, &survey.vertices, size);
        let near = 0.5 * self.bones[self.bones.len() - 1].norm();
        self.hull = Hull::of_paw(survey, rest, |joint, position| {
            self.paw.is_some_and(|paw| rig.carries(paw, joint))
                || (rig.carries(shin, joint) && (position - self.tip).norm() < near)
        });
    }

    pub fn hip(&self) -> JointId {
        self.links[0]
    }

    pub fn shin(&self) -> JointId {
        self.links[self.links.len() - 1]
    }

    /// The joint that meets the ground.
    pub fn end(&self) -> JointId {
        self.paw.unwrap_or(self.shin())
    }

    /// The joints that a [`FootPose`] has the turns of.
    fn parts(&self) -> [JointId; 3] {
        [self.end(), self.toes.unwrap_or(self.end()), self.shin()]
    }

    /// From the hip to the tip, at rest.
    pub fn span(&self) -> Vec3 {
        self.bones.iter().sum()
    }

    /// For each joint below the hip, the axis that it is bent about at rest. Its length is the sine of the bend.
    pub fn bends(&self) -> impl Iterator<Item = Vec3> {
        self.bones.windows(2).map(|pair| unit_or(pair[0], Vec3::zeros()).cross(&unit_or(pair[1], Vec3::zeros())))
    }

    /// The nearest that its tip comes to its hip without the bones lying on each other.
    pub fn shortest(&self) -> f32 {
        let longest_bone = self.bones.iter().map(Vec3::norm).fold(0.0, f32::max);
        let folded = (2.0 * longest_bone - self.length).max(0.0);
        folded + 0.15 * (self.length - folded)
    }
}

/// Where a leg ends that has no joint there: on the floor, under the lowest part of its last bone's mesh.
fn far_end(survey: &Survey, last: JointId) -> Vec3 {
    let (start, bottom) = (survey.at[last], survey.bottoms[last].unwrap_or(survey.at[last]));
    let is_low = |position: &Vec3| position.y - bottom.y <= 0.1 * (start.y - bottom.y);
    let own = survey.vertices.iter().filter(|vertex| survey.skeleton.rig.carries(last, vertex.heaviest_joint()));
    let low: Vec<_> = own.map(|vertex| vertex.position).filter(is_low).collect();
    match low.len() {
        0 => Vec3::new(start.x, survey.floor.min(0.0), start.z),
        count => low.iter().map(|position| Vec3::new(position.x, bottom.y, position.z)).sum::<Vec3>() / count as f32,
    }
}

impl<'a> View<'a, Creature> {
    pub(crate) fn centre(&self, block: usize) -> Vec3<Wide> {
        let anchors = self.body.anchors();
        anchors.clone().map(|joint| self.position(joint, block)).sum::<Vec3<Wide>>()
            / splat::<Wide>(anchors.count() as f32)
    }

    /// Where a leg's own bones put its tip.
    pub(crate) fn leg_tip(&self, leg: &Leg, block: usize) -> Vec3<Wide> {
        self.joint(leg.shin(), block).place(splat(leg.tip - self.body.at_rest(leg.shin())))
    }

    pub(crate) fn paw(&self, leg: &Leg, block: usize) -> FootPose {
        let ankle = leg.paw.map_or_else(|| self.leg_tip(leg, block), |paw| self.position(paw, block));
        FootPose { ankle, turns: leg.parts().map(|joint| self.turn(joint, block)) }
    }

    pub(crate) fn paw_track(&self, leg: &'a Leg) -> FootTrack<'a> {
        let Creature { floor, size, .. } = *self.body;
        let poses = (0..self.poses.timing().blocks()).map(|block| self.paw(leg, block)).collect();
        let ball = leg.toes.map_or(Vec3::zeros(), |toes| self.body.at_rest(toes) - leg.tip);
        FootTrack { sole: &leg.sole, poses, ball, has_ankle: leg.paw.is_some(), floor, size }
    }
}
