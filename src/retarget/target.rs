//! The rig that retargeted clips are solved on: the joints of a character that matter, in figure
//! space, with a chain for each limb.

use super::carry::Pairing;
use crate::Result;
use crate::body::BodyRef;
use crate::clip::{Goal, PointTrack};
use crate::math::{Frames, Quat, Transform, Vec3, Wide, transform};
use crate::rig::{Bone, Chain, Joint, JointId, Limit, Rig, Rules, Shown, Side, Step};

/// The joint above all others, which turns the file's axes into the figure's.
const FIGURE_SPACE: JointId = 0;

#[derive(Debug, Clone)]
pub(super) struct TargetRig {
    /// It has a chain for each of the pairing's limbs, in their order.
    pub rig: Rig,
    /// For each of its joints, the joint of the skeleton that it stands for.
    pub origins: Vec<Option<JointId>>,
    /// The reverse. Joints that were left out give [`FIGURE_SPACE`].
    pub joints: Vec<JointId>,
}

fn helper(name: &str, parent: Option<JointId>, rest: Transform) -> Joint {
    Joint { shown: Shown::Hidden, ..Joint::new(name, parent, rest) }
}

impl TargetRig {
    /// Keeps the joints that are driven or read, and those that carry them. `limits` are by joint of the skeleton.
    pub fn new(body: BodyRef, pairing: &Pairing, limits: &[(JointId, Limit)]) -> Result<Self> {
        let (skeleton, figure) = (body.rig(), body.figure());
        let mut driven = Vec::from_iter(pairing.recipes.iter().map(|recipe| recipe.joint));
        let bones = body.humanoid().into_iter().flat_map(|body| &body.map.bones);
        driven.extend(bones.filter(|(bone, _)| matches!(bone, Bone::Finger(..))).map(|(_, &joint)| joint));
        driven.sort_unstable();
        driven.dedup();
        let (mut kept, mut roles) = (vec![false; skeleton.joints().len()], vec![None; skeleton.joints().len()]);
        let mut wanted = Vec::from_iter(driven.iter().copied().chain(figure.joints()));
        if let BodyRef::Humanoid(body) = body {
            body.map.bones.iter().for_each(|(&bone, &joint)| roles[joint] = Some(bone));
            wanted.extend(body.map.bones.iter().filter(|(bone, _)| !bone.is_detail()).map(|(_, &joint)| joint));
            wanted.extend(body.map.twists.iter().map(|twist| twist.joint));
        }
        wanted.into_iter().flat_map(|joint| skeleton.lineage(joint)).for_each(|joint| kept[joint] = true);

        let mut joints = vec![helper("figure space", None, transform(Vec3::zeros(), figure.axes.inverse()))];
        let (mut origins, mut ids) = (vec![None], vec![FIGURE_SPACE; kept.len()]);
        for (index, joint) in skeleton.joints().iter().enumerate().filter(|(index, _)| kept[*index]) {
            let limit = limits.iter().rfind(|(limited, _)| *limited == index).map_or(Limit::Free, |(_, limit)| *limit);
            let parent = Some(joint.parent.map_or(FIGURE_SPACE, |parent| ids[parent]));
            ids[index] = joints.len();
            origins.push(Some(index));
            joints.push(Joint { limit, role: roles[index], ..Joint::new(joint.name.clone(), parent, joint.rest) });
        }

        // A limb is turned as preferred, then solved, and only then is its hand or foot turned.
        let limbs = || pairing.limbs.iter().map(|pair| (pair, &figure.limbs[pair.own]));
        let (late, early): (Vec<_>, Vec<_>) = driven.into_iter().partition(|&joint| {
            let is_beyond = |limb: &crate::body::figure::FigureLimb| {
                let mut body_roots = [limb.last_link(), limb.last_joint()].into_iter();
                joint != limb.last_link() && body_roots.any(|above| skeleton.carries(above, joint))
            };
            limbs().any(|(_, limb)| is_beyond(limb))
        });
        let (mut chains, mut steps) = (Vec::new(), Vec::from_iter(early.into_iter().map(|it| Step::Orient(ids[it]))));
        for (pair, limb) in limbs() {
            let last = limb.last_link();
            let attached = limb.end.filter(|&end| skeleton.carries(last, end));
            if attached.is_none() {
                let offset = figure.reference[last].inverse() * limb.tip;
                joints.push(helper("tip", Some(ids[last]), transform(offset, Quat::identity())));
                origins.push(None);
            }
            let tip = attached.map_or(joints.len() - 1, |end| ids[end]);
            steps.push(Step::Reach(chains.len()));
            steps.extend(
                limb.end.filter(|_| attached.is_none()).map(|end| Step::Follow { joint: ids[end], leader: tip }),
            );
            let name = match body {
                BodyRef::Humanoid(_) => [Bone::Foot, Bone::Hand][pair.own / 2](Side::BOTH[pair.own % 2]).to_string(),
                BodyRef::Creature(body) => body.chains[body.legs[pair.own].chain].name.clone(),
            };
            let hinge = pair.hinges.first().filter(|_| limb.links.len() == 2);
            chains.push(Chain {
                axis: hinge.map(|hinge| figure.reference[limb.links[0]].inverse() * hinge),
                // A leg that its limits hold back should fall short, and not jump to another pose.
                rules: Rules { restarts: 0, ..Rules::default() },
                ..Chain::new(name, limb.links.iter().map(|&link| ids[link]).collect(), tip)
            });
        }
        steps.extend(late.into_iter().map(|joint| Step::Orient(ids[joint])));
        Ok(Self { rig: Rig::new(skeleton.name(), joints, chains, &steps)?, origins, joints: ids })
    }

    /// Goals for some of its chains. Each limb swings the least that it can, so a bone keeps its preferred roll.
    pub fn goals(&self, points: Vec<(usize, Frames<Vec3<Wide>>)>) -> Vec<Goal> {
        let goal = |(chain, point)| Goal { leeway: f32::INFINITY, ..Goal::new(chain, PointTrack::Frames(point)) };
        points.into_iter().map(goal).collect()
    }
}
