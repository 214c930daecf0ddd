//! Rigs: joints, their limits, the steps that finish a pose, and FK.

mod bone;
mod limit;
mod plan;
mod proxy;
mod skin;
mod skinning;
mod standing;
mod step;

pub use bone::{Bone, Finger, Segment, Side};
pub use limit::{Limit, Range};
pub(crate) use plan::Op;
pub use proxy::{Capsule, OrientedBox, PosedBone};
pub use skin::SkinVertex;
pub(crate) use skinning::skinned;
pub(crate) use standing::StandingRig;
pub use step::{Bounds, Chain, ChainId, Inherit, Pace, Rules, Step};

use crate::math::{Aabb, Lanes, Placed, Transform, Vec3};
use crate::{Error, Result};

/// An index into [`Rig::joints`].
pub type JointId = usize;

/// The most joints in a rig. The largest characters seen have under a thousand.
pub const MOST_JOINTS: usize = 20_000;
/// The most ancestors that a joint may have.
pub const MOST_DEPTH: usize = 500;
/// A coordinate past this is damage. Squares of lengths must stay finite too.
pub(crate) const FARTHEST: f32 = 1e9;

/// The leg, in metres, that tolerances and quality figures are stated for. Other rigs get them in proportion.
pub const STANDARD_LEG: f32 = 0.85;

/// One joint of a rig.
#[derive(Debug, Clone, PartialEq)]
pub struct Joint {
    /// Its name, which need not be unique.
    pub name: String,
    /// Its parent, which comes before it.
    pub parent: Option<JointId>,
    /// Its transform at rest, in its parent's frame.
    pub rest: Transform,
    /// How far it may turn from rest.
    pub limit: Limit,
    /// What it is in a humanoid.
    pub role: Option<Bone>,
    /// Whether and where it appears in outputs.
    pub shown: Shown,
}

/// How a joint appears in outputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Shown {
    /// Under its nearest ancestor that is shown.
    #[default]
    InPlace,
    /// Under this earlier joint, which is shown.
    Under(JointId),
    /// Not at all: it only helps to pose the others.
    Hidden,
}

impl Joint {
    /// A free joint with no role.
    pub fn new(name: impl Into<String>, parent: Option<JointId>, rest: Transform) -> Self {
        Self { name: name.into(), parent, rest, limit: Limit::Free, role: None, shown: Shown::InPlace }
    }
}

/// A tree of joints, parents first, and the steps that finish a pose on it. It holds no pose.
#[derive(Debug, Clone, PartialEq)]
pub struct Rig {
    name: String,
    joints: Vec<Joint>,
    chains: Vec<Chain>,
    rest_world: Vec<Transform>,
    /// For each chain, every joint from its base to its tip.
    paths: Vec<Vec<JointId>>,
    plan: Vec<Op>,
    shows_own_axes: bool,
}

impl Rig {
    /// Checks the parts, once, so that posing never has to.
    pub fn new(name: impl Into<String>, joints: Vec<Joint>, chains: Vec<Chain>, steps: &[Step]) -> Result<Self> {
        check_joints(&joints)?;
        let paths = chains.iter().map(|chain| path_of(&joints, chain)).collect::<Result<Vec<_>>>()?;
        let in_range = |step: &&Step| match **step {
            Step::Reach(chain) | Step::NoteTip(chain) => chain < chains.len(),
            Step::Orient(joint) => joint < joints.len(),
            Step::Follow { joint, leader } => joint.max(leader) < joints.len(),
            Step::Inherit(Inherit { joint, source, .. }) => joint.max(source) < joints.len(),
        };
        if let Some(step) = steps.iter().find(|step| !in_range(step)) {
            return Err(Error::new(format!("the step {step:?} names a part that the rig does not have")));
        }
        let plan = plan::plan(&joints, &chains, &paths, steps);
        let (name, rest_world) = (name.into(), Vec::new());
        let mut rig = Self { name, joints, chains, rest_world, paths, plan, shows_own_axes: false };
        rig.rest_world = rig.fk(&rig.joints.iter().map(|joint| joint.rest).collect::<Vec<_>>());
        Ok(rig)
    }

    /// A rig with no chains or steps.
    pub fn tree(name: impl Into<String>, joints: Vec<Joint>) -> Result<Self> {
        Self::new(name, joints, Vec::new(), &[])
    }

    /// Its tree of joints, with each resting as `rest` says in its parent's frame.
    pub(crate) fn with_rest(&self, rest: impl Fn(JointId, &Joint) -> Transform) -> Result<Self> {
        let joints = self.joints.iter().enumerate().map(|(id, joint)| Joint { rest: rest(id, joint), ..joint.clone() });
        Self::tree(&self.name, joints.collect())
    }

    /// The same rig, whose nodes in outputs keep their joints' axes, so that keys are the source's own rotations.
    pub fn showing_own_axes(self) -> Self {
        Self { shows_own_axes: true, ..self }
    }

    /// The same rig, with these limits on some of its joints. They must be sound.
    pub(crate) fn with_limits(mut self, limits: &[(JointId, Limit)]) -> Self {
        limits.iter().for_each(|&(joint, limit)| self.joints[joint].limit = limit);
        self
    }

    /// The same rig, with these roles and no others.
    pub(crate) fn with_roles(mut self, roles: impl IntoIterator<Item = (Bone, JointId)>) -> Self {
        self.joints.iter_mut().for_each(|joint| joint.role = None);
        roles.into_iter().for_each(|(role, joint)| self.joints[joint].role = Some(role));
        self
    }

    /// The world transform at rest of a joint's node in outputs. It is unturned, unless the rig shows its own axes.
    pub fn shown_rest(&self, joint: JointId) -> Transform {
        if self.shows_own_axes { self.rest_world[joint] } else { self.rest_position(joint).into() }
    }

    /// Its name, which tells the rigs of one source apart.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The joints, parents first.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// The chains that clips can give goals to.
    pub fn chains(&self) -> &[Chain] {
        &self.chains
    }

    /// Each joint's world transform at rest.
    pub fn rest_world(&self) -> &[Transform] {
        &self.rest_world
    }

    /// Where a joint is at rest.
    pub fn rest_position(&self, joint: JointId) -> Vec3 {
        self.rest_world[joint].position()
    }

    /// The first joint with this name.
    pub fn joint_named(&self, name: &str) -> Option<JointId> {
        self.joints.iter().position(|joint| joint.name == name)
    }

    /// The joints with this very name or, if there are none, with one that differs only in letter case or spacing.
    pub(crate) fn joints_called(&self, name: &str) -> Vec<JointId> {
        let fold = |name: &str| name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        let all = |fits: &dyn Fn(&str) -> bool| {
            Vec::from_iter((0..self.joints.len()).filter(|&joint| fits(&self.joints[joint].name)))
        };
        let (exact, folded) = (all(&|other| other == name), fold(name));
        if exact.is_empty() { all(&|other| fold(other) == folded) } else { exact }
    }

    /// The joint that has this role.
    pub fn joint_for(&self, role: Bone) -> Option<JointId> {
        self.joints.iter().position(|joint| joint.role == Some(role))
    }

    /// The measure of its size: thigh plus shin, or half the rig's extent if it has no such legs.
    pub fn leg_length(&self) -> f32 {
        let leg = [Bone::UpperLeg, Bone::LowerLeg, Bone::Foot].map(|bone| self.joint_for(bone(Side::Left)));
        let length = match leg.map(|joint| joint.map(|joint| self.rest_position(joint))) {
            [Some(hip), Some(knee), Some(ankle)] => (knee - hip).norm() + (ankle - knee).norm(),
            _ => Aabb::of(self.rest_world.iter().map(Placed::position)).size().max() / 2.0,
        };
        if length > 0.0 { length } else { STANDARD_LEG }
    }

    /// A joint, its parent, and so on up to a root.
    pub fn lineage(&self, joint: JointId) -> impl Iterator<Item = JointId> + Clone {
        std::iter::successors(Some(joint), |&joint| self.joints[joint].parent)
    }

    /// Whether `joint` is `ancestor` or hangs below it.
    pub fn carries(&self, ancestor: JointId, joint: JointId) -> bool {
        self.lineage(joint).find(|&above| above <= ancestor) == Some(ancestor)
    }

    /// The joints that appear in outputs, parents first, each with the joint that it appears under.
    pub fn shown_joints(&self) -> impl Iterator<Item = (JointId, Option<JointId>)> {
        self.joints.iter().enumerate().filter_map(|(index, joint)| match joint.shown {
            Shown::Hidden => None,
            Shown::Under(parent) => Some((index, Some(parent))),
            Shown::InPlace => {
                Some((index, self.lineage(index).skip(1).find(|&above| self.joints[above].shown != Shown::Hidden)))
            }
        })
    }

    /// Forward kinematics: world transforms from each joint's transform in its parent's frame.
    ///
    /// Joints past the end of `local` are left out.
    pub fn fk<T: Lanes>(&self, local: &[Transform<T>]) -> Vec<Transform<T>> {
        let mut world = Vec::with_capacity(local.len());
        for (joint, local) in local.iter().enumerate().take(self.joints.len()) {
            world.push(self.to_world(joint, local, &world));
        }
        world
    }

    /// One joint of FK. Its parent's entry in `world` must be up to date.
    #[inline(always)]
    pub(crate) fn to_world<T: Lanes>(
        &self,
        joint: JointId,
        local: &Transform<T>,
        world: &[Transform<T>],
    ) -> Transform<T> {
        match self.joints[joint].parent {
            Some(parent) => world[parent] * local,
            None => *local,
        }
    }

    /// The reverse: a joint's transform in its parent's frame, given all joints' in the world.
    pub(crate) fn to_local<T: Lanes>(&self, joint: JointId, world: &[Transform<T>]) -> Transform<T> {
        self.joints[joint].parent.map_or(world[joint], |parent| world[parent].inv_mul(&world[joint]))
    }

    /// The length of a chain's bones at rest.
    pub(crate) fn chain_length(&self, chain: ChainId) -> f32 {
        self.paths[chain][1..].iter().map(|&joint| self.joints[joint].rest.translation.vector.norm()).sum()
    }

    pub(crate) fn path(&self, chain: ChainId) -> &[JointId] {
        &self.paths[chain]
    }

    /// The steps that finish a pose, in order.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        self.plan.iter().filter_map(|op| if let Op::Run(step) = op { Some(*step) } else { None })
    }

    /// The same rig with only some of its steps.
    pub(crate) fn with_steps(&self, keep: impl FnMut(&Step) -> bool) -> Self {
        let steps: Vec<_> = self.steps().filter(keep).collect();
        Self { plan: plan::plan(&self.joints, &self.chains, &self.paths, &steps), ..self.clone() }
    }

    pub(crate) fn plan(&self) -> &[Op] {
        &self.plan
    }
}

fn check_joints(joints: &[Joint]) -> Result<()> {
    if !(1..=MOST_JOINTS).contains(&joints.len()) {
        return Err(Error::new(format!("a rig has from 1 to {MOST_JOINTS} joints, and this has {}", joints.len())));
    }
    let mut depths = Vec::with_capacity(joints.len());
    for (index, joint) in joints.iter().enumerate() {
        let fault = |what: &str| Err(Error::new(format!("joint {index} (`{}`) {what}", joint.name)));
        match joint.parent {
            Some(parent) if parent >= index => return fault("comes before its parent"),
            Some(parent) if depths[parent] >= MOST_DEPTH => return fault(&format!("is over {MOST_DEPTH} joints deep")),
            parent => depths.push(parent.map_or(0, |parent| depths[parent] + 1)),
        }
        if matches!(joint.shown, Shown::Under(parent) if parent >= index || joints[parent].shown == Shown::Hidden) {
            return fault("is shown under a later or hidden joint");
        }
        if !joint.rest.position().iter().chain(&joint.rest.rotation.coords).all(|value| value.abs() < FARTHEST) {
            return fault("has a rest transform that is not a usable number");
        }
        if !joint.limit.is_sound() {
            return fault("has a limit with its ends reversed or an axis that is not of unit length");
        }
    }
    Ok(())
}

fn path_of(joints: &[Joint], chain: &Chain) -> Result<Vec<JointId>> {
    let fault = || Error::new(format!("the links of chain `{}` do not lead from its base to its tip", chain.name));
    let &base = chain.links.first().ok_or_else(fault)?;
    if chain.tip.max(chain.goal_joint.unwrap_or(0)) >= joints.len() {
        return Err(fault());
    }
    if ![0, chain.links.len()].contains(&chain.paces.len()) {
        return Err(Error::new(format!("chain `{}` has paces for only some of its links", chain.name)));
    }
    let lineage = std::iter::successors(Some(chain.tip), |&joint| joints[joint].parent);
    let mut path: Vec<_> = lineage.take_while(|&joint| joint >= base).collect();
    path.reverse();
    let on_path = chain.links.iter().all(|link| *link != chain.tip && path.binary_search(link).is_ok());
    if on_path && chain.links.is_sorted_by(|a, b| a < b) { Ok(path) } else { Err(fault()) }
}
