//! Bodies that are not humanoids: a spine, a neck, a tail and any number of legs.
//!
//! A creature's reference pose is its rest pose, in which it must stand. All is in figure space, as for a humanoid.

mod copy;
mod figure;
mod find;
pub(crate) mod leg;
pub(crate) mod survey;
mod symmetry;

pub(crate) use self::leg::Leg;
use self::survey::Survey;
use super::figure::Figure;
use super::mapping::{Evidence, Skeleton};
use crate::math::{Placed, Quat, Transform, Vec3, transform};
use crate::rig::{JointId, Rig, STANDARD_LEG};
use crate::{Error, Result};

pub(crate) const SPINE: &str = "spine";
pub(crate) const NECK: &str = "neck";
pub(crate) const TAIL: &str = "tail";
/// A body with no legs is as large as one whose leg is this share of its spine.
const LEG_SHARE_OF_SPINE: f32 = 0.3;

/// A run of joints that is one part of a creature.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct BodyChain {
    /// `spine`, `neck`, `tail`, a name with `leg` in it, or any other for a wing, an ear and the like.
    pub name: String,
    /// A spine's run from the rear to the front, and the others' away from the body. A neck ends
    /// with the head, and a leg with its paw, which need not hang from it.
    pub joints: Vec<JointId>,
}

impl BodyChain {
    /// Whether it is a leg.
    pub fn is_leg(&self) -> bool {
        self.name.to_lowercase().contains("leg")
    }
}

/// The user's own choices, which win over what is found.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Anatomy {
    /// The unit direction that is up, if not +Y.
    pub up: Option<Vec3>,
    /// The unit direction that it faces, at right angles to that.
    pub facing: Option<Vec3>,
    /// Each replaces the chain of its name, and any that shares a joint with it. One with no joints only removes.
    pub chains: Vec<BodyChain>,
    /// For some of its chains, the source's chain that drives it. With `None`, it is left as it rests.
    pub pairs: Vec<(String, Option<String>)>,
}

/// A skeleton understood as an animal or a walking machine, as the source or the target of any number of clips.
#[derive(Debug, Clone)]
pub(crate) struct Creature {
    pub(crate) rig: Rig,
    pub(crate) axes: Quat,
    /// Each joint's transform at rest.
    pub(crate) rest: Vec<Transform>,
    /// Each joint's mirror image, which on the midline is itself.
    pub(crate) opposites: Vec<JointId>,
    /// Whether each joint is a bone, and not a mesh or a marker.
    pub(crate) is_bone: Vec<bool>,
    pub(crate) chains: Vec<BodyChain>,
    pub(crate) pairs: Vec<(String, Option<String>)>,
    /// From the rear to the front.
    pub(crate) legs: Vec<Leg>,
    /// The lowest joint that carries the whole body, apart from detached paws.
    pub(crate) body_root: JointId,
    /// Its mean leg's length over the standard leg's.
    pub(crate) size: f32,
    pub(crate) figure: Figure,
}

impl Creature {
    /// Finds the body in a skeleton that stands at rest.
    pub fn new(rig: &Rig, evidence: &Evidence, given: &Anatomy) -> Result<Self> {
        let skeleton = Skeleton::new(rig, evidence, &Default::default());
        let (survey, mut chains) = find::body(&skeleton, evidence, given);
        let overridden = |found: &BodyChain| {
            let shares_a_joint = |chain: &BodyChain| chain.joints.iter().any(|joint| found.joints.contains(joint));
            given.chains.iter().any(|chain| chain.name == found.name || shares_a_joint(chain))
        };
        let order = Vec::from_iter(chains.iter().map(|chain| chain.name.clone()));
        chains.retain(|found| !overridden(found));
        chains.extend(given.chains.iter().filter(|chain| !chain.joints.is_empty()).cloned());
        // Chains that only repeat what was found must give the very same body.
        chains.sort_by_key(|chain| order.iter().position(|name| *name == chain.name).unwrap_or(order.len()));
        chains.iter().try_for_each(|chain| check(rig, chain))?;
        if let Some((name, _)) = given.pairs.iter().find(|(name, _)| chains.iter().all(|chain| chain.name != *name)) {
            return Err(Error::new(format!("there is no chain `{name}` to pair; it has {}", listed(&chains))));
        }
        let spine = joints_of(&chains, SPINE);
        if spine.is_empty() {
            return Err(Error::new("no spine was found, with legs that stand on the floor or with none at all"));
        }

        let in_body = chains.iter().flat_map(|chain| if chain.is_leg() { &chain.joints[..1] } else { &chain.joints });
        let fork = in_body.copied().try_fold(spine[0], |fork, joint| skeleton.fork(fork, joint));
        let fork = fork.ok_or_else(|| Error::new("no one joint carries all its chains"))?;
        let body_root = rig.lineage(fork).filter(|&joint| skeleton[joint].mass > 0.0).last().unwrap_or(fork);
        Self::measure(survey, chains, body_root, given)
    }

    fn measure(mut survey: Survey, chains: Vec<BodyChain>, body_root: JointId, given: &Anatomy) -> Result<Self> {
        let (rig, spine) = (survey.skeleton.rig, joints_of(&chains, SPINE));
        let legs = chains.iter().enumerate().filter(|(_, chain)| chain.is_leg());
        let mut legs: Vec<_> = legs.map(|(index, chain)| Leg::new(&survey, index, &chain.joints, spine)).collect();
        legs.sort_by(|a, b| a.tip.z.total_cmp(&b.tip.z).then(b.tip.x.total_cmp(&a.tip.x)));
        let length = match legs.len() {
            0 => survey.length(spine) * LEG_SHARE_OF_SPINE,
            count => legs.iter().map(|leg| leg.length).sum::<f32>() / count as f32,
        };
        if length < 1e-6 || legs.iter().any(|leg| leg.length < 1e-3 * length) {
            return Err(Error::new("a leg or its spine has no length"));
        }
        let has_skin = !survey.vertices.is_empty();
        let (size, floor) = (length / STANDARD_LEG, survey.stand(&legs, length));
        let to_figure = transform(Vec3::zeros(), survey.axes.inverse());
        let rest: Vec<_> = rig.rest_world().iter().map(|world| to_figure * world).collect();
        let is_bone = survey.skeleton.nodes.iter().map(|node| node.is_bone).collect();
        let (rig, axes, opposites, pairs) = (rig.clone(), survey.axes, survey.opposites, given.pairs.clone());
        let figure = Figure::default();
        let body = Self { rig, axes, rest, opposites, is_bone, chains, pairs, legs, body_root, size, figure };
        Ok(Self { figure: Figure::of_creature(&body, &survey.vertices, floor, has_skin), ..body })
    }

    /// The skeleton.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// Turns +Y onto its up and +Z onto the way that it faces, in the rig's world.
    pub fn axes(&self) -> Quat {
        self.axes
    }

    /// Its parts.
    pub fn chains(&self) -> &[BodyChain] {
        &self.chains
    }

    /// How many of them are legs.
    pub fn leg_count(&self) -> usize {
        self.legs.len()
    }

    /// The mean length of its legs' bones from the hip to the paw, in the rig's units.
    pub fn leg_length(&self) -> f32 {
        self.size * STANDARD_LEG
    }

    /// The level of its soles at rest, along its up axis.
    pub fn floor(&self) -> f32 {
        self.figure.floor
    }

    /// Whether it can play the clips of `source`. A walk means nothing to a snake, nor a slither to a dog.
    pub fn suits(&self, source: &Self) -> bool {
        self.legs.is_empty() == source.legs.is_empty()
    }

    /// Each paw that is not a child of its leg, with the last link of that leg.
    pub(crate) fn detached_paws(&self) -> Vec<(JointId, JointId)> {
        let paws = self.legs.iter().filter_map(|leg| leg.paw.zip(leg.links.last().copied()));
        paws.filter(|&(paw, shin)| !self.rig.carries(shin, paw)).collect()
    }

    pub(crate) fn body_root(&self) -> JointId {
        self.body_root
    }

    pub(crate) fn part(&self, name: &str) -> &[JointId] {
        joints_of(&self.chains, name)
    }

    pub(crate) fn at_rest(&self, joint: JointId) -> Vec3 {
        self.rest[joint].position()
    }

    /// The joints whose mean is the body's centre: the tops of its legs or, with none, its spine.
    pub(crate) fn anchors(&self) -> impl Iterator<Item = JointId> + Clone {
        let spine = self.part(SPINE).iter().copied().filter(|_| self.legs.is_empty());
        self.legs.iter().map(Leg::hip).chain(spine)
    }

    pub(crate) fn centre(&self) -> Vec3 {
        self.anchors().map(|joint| self.at_rest(joint)).sum::<Vec3>() / self.anchors().count() as f32
    }
}

/// The joints of the chain with this name, if there is one.
fn joints_of<'a>(chains: &'a [BodyChain], name: &str) -> &'a [JointId] {
    chains.iter().find(|chain| chain.name == name).map_or(&[], |chain| &chain.joints)
}

pub(crate) fn listed(chains: &[BodyChain]) -> String {
    chains.iter().map(|chain| format!("`{}`", chain.name)).collect::<Vec<_>>().join(", ")
}

/// Each joint must hang below the one before. A paw need not, and a spine may grow both ways from its root.
fn check(rig: &Rig, chain: &BodyChain) -> Result<()> {
    let BodyChain { name, joints } = chain;
    if joints.iter().any(|&joint| joint >= rig.joints().len()) {
        return Err(Error::new(format!("chain `{name}` has a joint that the skeleton lacks")));
    }
    let misplaced = joints.windows(2).enumerate().find(|&(index, pair)| match pair[0] == pair[1] {
        false if name == SPINE => false,
        false if chain.is_leg() && index + 2 == joints.len() => {
            rig.carries(pair[1], pair[0]) || (rig.carries(joints[0], pair[1]) && !rig.carries(pair[0], pair[1]))
        }
        same => same || !rig.carries(pair[0], pair[1]),
    });
    misplaced.map_or(Ok(()), |(_, pair)| {
        let [above, below] = [0, 1].map(|at| &rig.joints()[pair[at]].name);
        Err(Error::new(format!("in chain `{name}`, `{below}` does not hang below `{above}`; list joints outward")))
    })
}
