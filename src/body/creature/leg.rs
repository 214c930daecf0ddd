//! One leg of a creature, measured at rest.

use super::survey::Survey;
use crate::math::{Vec3, unit_or};
use crate::rig::{JointId, SkinVertex};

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
        Self { chain, girdle, shoulders, links, paw, toes, tip, bones, length }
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

    /// From the hip to the tip, at rest.
    pub fn span(&self) -> Vec3 {
        self.bones.iter().sum()
    }

    /// For each joint below the hip, the axis that it is bent about at rest. Its length is the sine of the bend.
    pub fn bends(&self) -> impl Iterator<Item = Vec3> {
        self.bones.windows(2).map(|pair| unit_or(pair[0], Vec3::zeros()).cross(&unit_or(pair[1], Vec3::zeros())))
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

impl Survey<'_> {
    /// Returns the level that these legs, of a mean `length`, stand on. A skeleton with no mesh gets
    /// its joints for one, with each paw's let down to that level.
    pub fn stand(&mut self, legs: &[Leg], length: f32) -> f32 {
        let bottom = |leg: &Leg| self.bottoms[leg.end()].map_or(leg.tip.y, |bottom| bottom.y);
        let lowest = legs.iter().map(bottom).reduce(f32::min).unwrap_or(self.floor);
        if !self.vertices.is_empty() {
            return lowest;
        }
        let floor = if (-0.02 * length..0.3 * length).contains(&lowest) { 0.0 } else { lowest };
        let rig = self.skeleton.rig;
        let joints = (0..self.at.len()).filter(|&joint| self.skeleton[joint].counts).filter_map(|joint| {
            let leg = legs.iter().find(|leg| rig.carries(leg.end(), joint));
            let drop = leg.map_or(0.0, |leg| bottom(leg) - floor);
            let is_knee = leg.is_some_and(|leg| leg.paw.is_none() && joint == leg.end());
            (!is_knee).then(|| SkinVertex::rigid(joint, self.at[joint] - Vec3::y() * drop))
        });
        let tips = legs.iter().filter(|leg| leg.paw.is_none());
        self.vertices = joints
            .chain(tips.map(|leg| SkinVertex::rigid(leg.end(), Vec3::new(leg.tip.x, floor, leg.tip.z))))
            .collect();
        floor
    }
}
