//! The rig that retargeted clips are solved on: the joints of a character that matter, in figure
//! space, with a chain for each hinged limb.

use super::turns::Recipe;
use crate::Result;
use crate::body::humanoid::{Humanoid, Limb};
use crate::math::{Placed, Quat, Transform, Vec3, transform};
use crate::rig::{Bone, ChainId, Joint, JointId, Limit, Rig, Shown, Side, Step};

/// The joint above all others, which turns the file's axes into the figure's.
const FIGURE_SPACE: JointId = 0;

/// The joints of a rig to solve on, before it has chains.
pub(super) struct Framework {
    pub joints: Vec<Joint>,
    /// For each, the joint of the skeleton that it stands for.
    pub origins: Vec<Option<JointId>>,
    /// The reverse. Joints that were left out give [`FIGURE_SPACE`].
    pub ids: Vec<JointId>,
}

fn helper(name: &str, parent: Option<JointId>, rest: Transform) -> Joint {
    Joint { shown: Shown::Hidden, ..Joint::new(name, parent, rest) }
}

impl Framework {
    /// Keeps the `wanted` joints of a skeleton and those that carry them, and undoes its `axes`.
    pub fn new(skeleton: &Rig, axes: Quat, wanted: impl Iterator<Item = JointId>, limits: &[(JointId, Limit)]) -> Self {
        let mut kept = vec![false; skeleton.joints().len()];
        wanted.flat_map(|joint| skeleton.lineage(joint)).for_each(|joint| kept[joint] = true);
        let mut joints = vec![helper("figure space", None, transform(Vec3::zeros(), axes.inverse()))];
        let (mut origins, mut ids) = (vec![None], vec![FIGURE_SPACE; kept.len()]);
        for (index, joint) in skeleton.joints().iter().enumerate().filter(|(index, _)| kept[*index]) {
            let limit = limits.iter().rfind(|(limited, _)| *limited == index).map_or(Limit::Free, |(_, limit)| *limit);
            let parent = Some(joint.parent.map_or(FIGURE_SPACE, |parent| ids[parent]));
            ids[index] = joints.len();
            origins.push(Some(index));
            joints.push(Joint { limit, ..Joint::new(joint.name.clone(), parent, joint.rest) });
        }
        Self { joints, origins, ids }
    }

    /// Adds a hidden end to a limb, at an `offset` in the frame of the skeleton's joint `last`.
    pub fn add_tip(&mut self, last: JointId, offset: Vec3) -> JointId {
        self.joints.push(helper("tip", Some(self.ids[last]), transform(offset, Quat::identity())));
        self.origins.push(None);
        self.joints.len() - 1
    }
}

#[derive(Debug, Clone)]
pub(super) struct TargetRig {
    pub rig: Rig,
    /// For each of its joints, the joint of the skeleton that it stands for.
    pub origins: Vec<Option<JointId>>,
    /// The reverse. Joints that were left out give [`FIGURE_SPACE`].
    pub joints: Vec<JointId>,
    pub arm_chains: [Option<ChainId>; 2],
    pub leg_chains: [Option<ChainId>; 2],
    /// The driven joints of each arm, as joints of the skeleton.
    pub arm_joints: [Vec<JointId>; 2],
}

impl TargetRig {
    /// Keeps the joints that `recipes` drive and those that carry them. `limits` are by joint of the skeleton.
    pub fn new(body: &Humanoid, recipes: &[Recipe], limits: &[(JointId, Limit)]) -> Result<Self> {
        let skeleton = &body.rig;
        let mut roles = vec![None; skeleton.joints().len()];
        body.map.bones.iter().for_each(|(&bone, &joint)| roles[joint] = Some(bone));
        let main_bones = body.map.bones.iter().filter(|(bone, _)| !bone.is_detail()).map(|(_, &joint)| joint);
        let wanted = recipes
            .iter()
            .map(|recipe| recipe.joint)
            .chain(main_bones)
            .chain(body.map.twists.iter().map(|twist| twist.joint));
        let mut frame = Framework::new(skeleton, body.map.axes, wanted, limits);
        frame
            .origins
            .iter()
            .zip(&mut frame.joints)
            .for_each(|(origin, joint)| joint.role = origin.and_then(|origin| roles[origin]));
        let ids = frame.ids.clone();

        // A limb is turned as preferred, then solved, and only then is its hand or foot turned.
        let (mut chains, mut reaches) = (Vec::new(), Vec::new());
        let mut add_chain = |limb: &Limb, name: Bone| {
            let attached = limb.has_end() && skeleton.carries(limb.lower, limb.end);
            let tip = if attached {
                ids[limb.end]
            } else {
                frame.add_tip(limb.lower, body.rest[limb.lower].localize(limb.tip))
            };
            reaches.push((
                *limb,
                Step::Reach(chains.len()),
                (limb.has_end() && !attached).then(|| Step::Follow { joint: ids[limb.end], leader: tip }),
            ));
            chains.push(body.chain(limb, name, vec![ids[limb.upper], ids[limb.lower]], tip));
            chains.len() - 1
        };
        let mut chains_for = |limbs: &[Limb; 2], name: fn(Side) -> Bone| {
            Side::BOTH
                .map(|side| limbs[side as usize].is_hinged().then(|| add_chain(&limbs[side as usize], name(side))))
        };
        let (leg_chains, arm_chains) = (chains_for(&body.legs, Bone::Foot), chains_for(&body.arms, Bone::Hand));

        let mut driven: Vec<_> = recipes.iter().map(|recipe| recipe.joint).collect();
        driven.sort_unstable();
        let arm_joints =
            body.arms.map(|arm| driven.iter().copied().filter(|&joint| skeleton.carries(arm.upper, joint)).collect());
        let past_a_tip = |&joint: &JointId| {
            reaches.iter().any(|(limb, ..)| {
                joint != limb.lower
                    && (skeleton.carries(limb.lower, joint) || (limb.has_end() && skeleton.carries(limb.end, joint)))
            })
        };
        let (late, early): (Vec<_>, Vec<_>) = driven.into_iter().partition(past_a_tip);
        let orient = |joint: JointId| Step::Orient(ids[joint]);
        let solve = reaches.iter().flat_map(|(_, reach, follow)| [Some(*reach), *follow]).flatten();
        let steps: Vec<_> = early.into_iter().map(orient).chain(solve).chain(late.into_iter().map(orient)).collect();
        let rig = Rig::new(skeleton.name(), frame.joints, chains, &steps)?;
        Ok(Self { rig, origins: frame.origins, joints: ids, arm_chains, leg_chains, arm_joints })
    }
}
