//! Pairing the chains of two creatures, and the joints within them.

use std::collections::{BTreeMap, HashMap};

use super::turns::Recipe;
use super::{LimbPair, Pairing};
use crate::body::creature::leg::Leg;
use crate::body::creature::{BodyChain, Creature, NECK, SPINE, listed};
use crate::math::Vec3;
use crate::rig::JointId;
use crate::{Error, Result};

/// A knee bent by less than the angle with this sine is too straight to show its whole axis, and one
/// bent by less than the second even which way it folds.
const CLEAR_BEND: f32 = 0.2;
const SLIGHT_BEND: f32 = 0.03;
/// Two joints bend opposite ways if the product of the sines of their bends is below this.
const OPPOSED: f32 = -0.02;

type Sources = Vec<(JointId, f32)>;

impl Pairing {
    pub(super) fn of_creatures(source: &Creature, target: &Creature) -> Result<Self> {
        let mut sources = BTreeMap::<JointId, Sources>::new();
        let namesakes = namesakes(source, target);
        let (mut limbs, mut resting) = (Vec::new(), Vec::new());
        for (index, chain) in target.chains.iter().enumerate() {
            let Some(partner) = partner(source, target, index)? else {
                resting.extend(target.pairs.iter().filter(|(name, _)| *name == chain.name).map(|_| chain.joints[0]));
                continue;
            };
            if let Some((own, other)) = leg_of(target, index).zip(leg_of(source, partner)) {
                sources.extend(pair_leg(&source.legs[other], &target.legs[own]));
                limbs.push(LimbPair {
                    own,
                    source: other,
                    hinges: hinges(target, &target.legs[own], &source.legs[other]),
                });
            } else {
                sources.extend(pair_run(source, &source.chains[partner], target, chain));
            }
        }
        // On a copy of the source's skeleton, toes, jaws and all else that is in no chain move too.
        for (joint, namesake) in namesakes {
            let carried_by = |above: JointId| target.rig.carries(above, joint);
            let in_leg = |leg: &Leg| carried_by(leg.hip()) && !leg.paw.is_some_and(carried_by);
            let in_body = carried_by(target.body_root) || target.legs.iter().filter_map(|leg| leg.paw).any(carried_by);
            if in_body && !target.legs.iter().any(in_leg) && !resting.iter().copied().any(carried_by) {
                sources.entry(joint).or_insert(vec![(namesake, 1.0)]);
            }
        }
        limbs.sort_by_key(|limb| limb.own);
        sources.entry(target.body_root).or_insert(vec![(source.part(SPINE)[0], 1.0)]);
        Ok(Self { recipes: sources.into_iter().map(|(joint, sources)| Recipe::new(joint, sources)).collect(), limbs })
    }
}

/// For each joint below a hip, the axis about which a positive turn folds it. One that rests straight folds as
/// its `partner` does or, failing that, as a dog's: a hind knee forward and an elbow back.
fn hinges(body: &Creature, leg: &Leg, partner: &Leg) -> Vec<Vec3> {
    let is_hind = leg.tip.z < body.centre().z || body.legs.len() <= 2;
    let hinges = leg.bends().enumerate().map(|(index, own)| {
        let fold = [own].into_iter().chain(partner.bends().skip(index)).find(|bend| bend.x.abs() > SLIGHT_BEND);
        let sign = fold.map_or(if is_hind { 1.0 } else { -1.0 }, |bend| bend.x.signum());
        if own.norm() > CLEAR_BEND { own.normalize() } else { Vec3::x() * sign }
    });
    hinges.collect()
}

fn leg_of(body: &Creature, chain: usize) -> Option<usize> {
    body.legs.iter().position(|leg| leg.chain == chain)
}

/// The source's chain for one of the target's: the one that its profile names, a leg by its place, or one of the same name.
fn partner(source: &Creature, target: &Creature, index: usize) -> Result<Option<usize>> {
    let chain = &target.chains[index];
    let named = |name: &str| source.chains.iter().position(|other| other.name == name);
    match target.pairs.iter().find(|(name, _)| *name == chain.name) {
        Some((_, None)) => Ok(None),
        Some((_, Some(name))) => named(name).map(Some).ok_or_else(|| {
            let (own, all) = (&chain.name, listed(&source.chains));
            Error::new(format!("its profile pairs `{own}` with `{name}`, and the source's chains are {all}"))
        }),
        None => Ok(match leg_of(target, index) {
            Some(leg) => leg_by_place(source, target, leg).map(|leg| source.legs[leg].chain),
            None => named(&chain.name),
        }),
    }
}

/// Legs pair on each side from the rear. Where the source runs out, its legs are used again, so that
/// neighbours step in turn.
fn leg_by_place(source: &Creature, target: &Creature, leg: usize) -> Option<usize> {
    let side = target.figure.limbs[leg].side;
    let place = target.figure.limbs[..leg].iter().filter(|other| other.side == side).count();
    let (own, other): (Vec<_>, Vec<_>) = (0..source.legs.len()).partition(|&leg| source.figure.limbs[leg].side == side);
    match own.len() {
        0 => other.get(place % other.len().max(1)).copied(),
        1 if place % 2 == 1 => other.first().or(own.first()).copied(),
        1 => Some(own[0]),
        count if place < count => Some(own[place]),
        count => Some(own[count - 2 + (place - count) % 2]),
    }
}

/// Legs that are built alike pair link by link. Otherwise the target's keeps its own shape, to be
/// swung and folded as a whole.
fn pair_leg(source: &Leg, target: &Leg) -> Vec<(JointId, Sources)> {
    let alike = source.links.len() == target.links.len()
        && source.bends().zip(target.bends()).all(|(a, b)| a.dot(&b) > OPPOSED);
    let links =
        target.links.iter().enumerate().map(|(at, &link)| (link, if alike { source.links[at] } else { source.girdle }));
    let shoulders = target.shoulders.iter().copied().zip(source.shoulders.iter().copied());
    // The last bone of a leg with no paw leans as a paw must not.
    let paw = source.paw.unwrap_or(source.girdle);
    let paws = [(target.paw, paw), (target.toes, source.toes.unwrap_or(paw))];
    let paws = paws.into_iter().filter_map(|(joint, from)| Some((joint?, from)));
    links.chain(shoulders).chain(paws).map(|(joint, from)| (joint, vec![(from, 1.0)])).collect()
}

/// Each joint turns as the source's chain does at the same share of its length, so the ends always agree.
fn pair_run(source: &Creature, from: &BodyChain, target: &Creature, to: &BodyChain) -> Vec<(JointId, Sources)> {
    let mut joints = from.joints.clone();
    if from.name == NECK && joints.len() == 1 && to.joints.len() > 1 {
        joints.splice(..0, source.part(SPINE).last().copied());
    }
    if joints.len() == to.joints.len() || joints.len() == 1 {
        return to.joints.iter().zip(joints.iter().cycle()).map(|(&joint, &from)| (joint, vec![(from, 1.0)])).collect();
    }
    let marks = shares(source, &joints);
    // One joint is a head if it is all of a neck, and otherwise stands for the chain's middle.
    let wanted =
        if to.joints.len() > 1 { shares(target, &to.joints) } else { vec![if to.name == NECK { 1.0 } else { 0.5 }] };
    let mix = |share: f32| {
        let after = marks.partition_point(|&mark| mark < share).clamp(1, marks.len() - 1);
        let weight = ((share - marks[after - 1]) / (marks[after] - marks[after - 1])).clamp(0.0, 1.0);
        [(joints[after - 1], 1.0 - weight), (joints[after], weight)].into_iter().filter(|part| part.1 > 0.0).collect()
    };
    to.joints.iter().zip(wanted).map(|(&joint, share)| (joint, mix(share))).collect()
}

/// How far along a run of two or more each joint is, from 0 to 1. Even a bone with no length has a share.
fn shares(body: &Creature, joints: &[JointId]) -> Vec<f32> {
    let mut marks = vec![0.0];
    for pair in joints.windows(2) {
        marks.push(
            marks[marks.len() - 1] + (body.at_rest(pair[1]) - body.at_rest(pair[0])).norm().max(0.05 * body.size),
        );
    }
    marks.iter().map(|mark| mark / marks[marks.len() - 1]).collect()
}

/// The target's bones that have the name of just one of the source's, if nearly all do.
fn namesakes(source: &Creature, target: &Creature) -> Vec<(JointId, JointId)> {
    let bones = |body: &'_ Creature| (0..body.rest.len()).filter(|&joint| body.is_bone[joint]).collect::<Vec<_>>();
    let mut by_name = HashMap::new();
    for joint in bones(source) {
        by_name.entry(source.rig.joints()[joint].name.as_str()).and_modify(|it| *it = None).or_insert(Some(joint));
    }
    let (own, name) = (bones(target), |joint: JointId| target.rig.joints()[joint].name.as_str());
    let found: Vec<_> = own.iter().filter_map(|&joint| Some((joint, (*by_name.get(name(joint))?)?))).collect();
    // Names such as `Bone.007` are shared by skeletons that have nothing else in common.
    let chain_of = |body: &Creature, joint| {
        body.chains.iter().find(|chain| chain.joints.contains(&joint)).map(|it| it.name.clone())
    };
    let agreeing = found.iter().filter(|&&(joint, namesake)| chain_of(target, joint) == chain_of(source, namesake));
    if 10 * agreeing.count() >= 8 * own.len() { found } else { Vec::new() }
}
