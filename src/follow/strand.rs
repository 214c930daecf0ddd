//! Strands: the unbranched runs of bones that follow chains are split into, and how one is laid along points.

use std::ops::Range;

use super::spec::{Anchor, ChainSpec, Fixed};
use crate::math::{Placed, Quat, Transform, Vec3, about, arc, transform, twist_between, unit_or};
use crate::rig::{Joint, JointId, Limit, Rig, StandingRig};
use crate::{Error, Result};

/// A bone shorter than this share of a leg is only a pivot.
const NO_LENGTH: f32 = 1e-3;

/// Joints that follow in one way, wherever they came from.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ChainGroup {
    /// The joints that turn.
    pub joints: Vec<JointId>,
    /// How. Its `from` and `to` are not looked at.
    pub spec: ChainSpec,
}

/// A joint, or with none the world, and a point in it.
type Hold = (Option<JointId>, Vec3);

/// A stretch of a strand that has a length, and the joints at its start. All but the last are pivots.
#[derive(Debug, Clone)]
pub(super) struct Link {
    /// Places in [`Strand::joints`].
    pub joints: Range<usize>,
}

#[derive(Debug, Clone)]
pub(super) struct Strand {
    /// Each is the child of the one before.
    pub joints: Vec<JointId>,
    /// Those joints' records.
    pub records: Vec<Joint>,
    pub links: Vec<Link>,
    /// The far end, in the last joint's frame.
    pub tail: Vec3,
    /// What holds the far end.
    pub anchor: Option<Hold>,
    pub spec: ChainSpec,
}

impl ChainGroup {
    /// The joints that a description picks on a rig.
    pub fn find(spec: &ChainSpec, standing: &StandingRig) -> Result<Self> {
        spec.fault().map_or(Ok(()), |fault| Err(Error::new(fault)))?;
        let mut picked = standing.matching(&spec.from).map_err(Error::new)?;
        let last = spec.to.as_ref().map(|to| standing.matching(to)).transpose().map_err(Error::new)?;
        let (rig, is_last) = (&standing.rig, |joint: JointId| last.as_ref().is_some_and(|last| last[joint]));
        for (joint, record) in rig.joints().iter().enumerate() {
            picked[joint] |= record.parent.is_some_and(|parent| picked[parent]);
        }
        let is_short_of_last =
            |&joint: &JointId| !rig.lineage(joint).skip(1).any(|above| picked[above] && is_last(above));
        let joints: Vec<_> = (0..picked.len()).filter(|&joint| picked[joint]).filter(is_short_of_last).collect();
        match &spec.to {
            Some(to) if !joints.iter().any(|&joint| is_last(joint)) => {
                Err(Error::new(format!("`{to}` does not hang from `{}`", spec.from)))
            }
            _ => Ok(Self { joints, spec: spec.clone() }),
        }
    }
}

/// Splits groups into strands, each after those that carry it. A joint in several groups belongs to the last.
///
/// `tips` has, for each joint that ends in flesh and not in another joint, where that ends at rest.
pub(super) fn strands(groups: &[ChainGroup], standing: &StandingRig, tips: &[Option<Vec3>]) -> Result<Vec<Strand>> {
    let (rig, count) = (&standing.rig, standing.rig.joints().len());
    let mut group_of = vec![None; count];
    groups
        .iter()
        .enumerate()
        .for_each(|(index, group)| group.joints.iter().for_each(|&joint| group_of[joint] = Some(index)));
    let next = main_children(rig);
    let (mut strands, shortest) = (Vec::new(), NO_LENGTH * rig.leg_length());
    for first in 0..count {
        let Some(group) = group_of[first] else { continue };
        let line =
            std::iter::successors(Some(first), |&joint| next[joint].filter(|&next| group_of[next] == Some(group)));
        let mut joints: Vec<_> = line.collect();
        joints.iter().for_each(|&joint| group_of[joint] = None);
        let bone = |joint: JointId| match next[joint] {
            Some(child) => rig.joints()[child].rest.position(),
            None => {
                tips.get(joint).copied().flatten().map_or(Vec3::zeros(), |tip| rig.rest_world()[joint].localize(tip))
            }
        };
        let mut links = Vec::<Link>::new();
        for index in (0..joints.len()).filter(|&index| bone(joints[index]).norm() > shortest) {
            links.push(Link { joints: links.last().map_or(0, |link| link.joints.end)..index + 1 });
        }
        let Some(last) = links.last().map(|link| link.joints.end - 1) else { continue };
        joints.truncate(last + 1);
        let mut spec = groups[group].spec.clone();
        // Only the main run of a chain is held at its far end.
        if rig.joints()[first].parent.is_some_and(|parent| groups[group].joints.binary_search(&parent).is_ok()) {
            (spec.fixed, spec.end_at) = (Fixed::Start, None);
        }
        let tail = bone(joints[last]);
        let anchor = anchor(&spec, standing, joints[last], tail)?;
        let records = joints.iter().map(|&joint| rig.joints()[joint].clone()).collect();
        strands.push(Strand { joints, records, links, tail, anchor, spec });
    }
    Ok(strands)
}

/// For each joint, the child that a strand goes on to: the one with the longest run of bones.
fn main_children(rig: &Rig) -> Vec<Option<JointId>> {
    let (mut runs, mut next) = (vec![0.0f32; rig.joints().len()], vec![None; rig.joints().len()]);
    for (joint, record) in rig.joints().iter().enumerate().rev() {
        let run = runs[joint] + record.rest.position().norm();
        if let Some(parent) = record.parent.filter(|&parent| run >= runs[parent]) {
            (runs[parent], next[parent]) = (run, Some(joint));
        }
    }
    next
}

/// What holds a strand that ends at `tail` in the frame of its `last` joint.
fn anchor(spec: &ChainSpec, standing: &StandingRig, last: JointId, tail: Vec3) -> Result<Option<Hold>> {
    Ok(match &spec.end_at {
        _ if spec.fixed == Fixed::Start => None,
        None => Some((Some(last), tail)),
        Some(Anchor::Point(point)) => Some((None, Vec3::from(*point))),
        Some(Anchor::Joint(name)) => Some((Some(standing.joint(name).map_err(Error::new)?), Vec3::zeros())),
    })
}

/// The length of each link, given their ends.
pub(super) fn link_lengths(points: &[Vec3]) -> impl Iterator<Item = f32> {
    points.windows(2).map(|ends| (ends[1] - ends[0]).norm())
}

impl Strand {
    /// Whether any joint may be unable to point its link where it should.
    pub fn is_limited(&self) -> bool {
        self.spec.cone < 180.0 || self.records.iter().any(|joint| joint.limit != Limit::Free)
    }

    /// From a joint to the next one or to the far end, in its own frame.
    #[inline]
    fn bone(&self, locals: &[Transform], index: usize) -> Vec3 {
        locals.get(index + 1).map_or(self.tail, Placed::position)
    }

    /// The ends of its links in the world, given its parent's transform and each joint's in its own parent.
    pub fn points(&self, parent: &Transform, locals: &[Transform], points: &mut Vec<Vec3>) {
        points.clear();
        points.push(parent.place(locals[0].position()));
        let mut world = *parent;
        for link in &self.links {
            link.joints.clone().for_each(|index| world *= locals[index]);
            points.push(world.place(self.bone(locals, link.joints.end - 1)));
        }
    }

    /// Turns the joints, from their pose in `locals`, so that each link points as near to its goal as limits allow.
    ///
    /// `goal` is given a link, its start and its length. `points` get the ends of the links; the first must be set.
    pub fn lay(
        &self,
        parent: &Transform,
        locals: &mut [Transform],
        points: &mut [Vec3],
        mut goal: impl FnMut(usize, [Vec3; 2], f32) -> Vec3,
    ) {
        locals[0].translation.vector = parent.localize(points[0]);
        let mut world = *parent;
        for (index, link) in self.links.iter().enumerate() {
            let (last, start) = (link.joints.end - 1, points[index]);
            let bone = self.bone(locals, last);
            let wanted = goal(index, [start, points[index + 1]], bone.norm()) - start;
            for joint in link.joints.clone() {
                let along = (joint + 1..=last).rfold(bone, |along, pivot| locals[pivot].rotation * along);
                let wanted = (world.rotation * locals[joint].rotation).inverse() * wanted;
                locals[joint].rotation = self.turned(joint, locals[joint].rotation, along, wanted);
                world *= locals[joint];
            }
            points[index + 1] = world.place(bone);
        }
    }

    /// A joint's `posed` rotation, turned on from one direction of its own frame toward another.
    #[inline]
    fn turned(&self, joint: usize, posed: Quat, from: Vec3, to: Vec3) -> Quat {
        let mut turn = match self.records[joint].limit {
            Limit::Hinge { axis, .. } => twist_between(axis, from.normalize(), unit_or(to, from)),
            _ => arc(from.normalize(), unit_or(to, from)),
        };
        let cone = self.spec.cone.to_radians();
        if self.spec.cone < 180.0 && turn.w.abs() < (cone / 2.0).cos() {
            turn = about(unit_or(turn.imag() * turn.w.signum(), Vec3::x()), cone);
        }
        self.limited(joint, transform(Vec3::zeros(), posed * turn)).rotation
    }

    /// A joint's local transform, within its limit.
    #[inline]
    pub fn limited(&self, joint: usize, local: Transform) -> Transform {
        match &self.records[joint] {
            Joint { limit: Limit::Free, .. } => local,
            Joint { limit, rest, .. } => {
                transform(local.position(), rest.rotation * limit.offer(rest.rotation.inverse() * local.rotation))
            }
        }
    }
}
