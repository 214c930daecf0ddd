//! A creature's skin, divided into parts.

use super::leg::Leg;
use super::{Creature, NECK, SPINE, TAIL};
use crate::body::figure::probes::{Detail, RestPose, folds};
use crate::body::figure::{Bend, Figure, FigureLimb, Region, Sole};
use crate::math::{Quat, Vec3};
use crate::rig::{JointId, Side, SkinVertex};

impl Figure {
    /// `skin` is its mesh or, if it `has_skin` of its own, points that stand in for one.
    pub fn of_creature(body: &Creature, skin: &[SkinVertex], floor: f32, has_skin: bool) -> Self {
        let mut limbs = Vec::from_iter(body.legs.iter().map(|leg| extremity(body, leg)));
        let (spine, neck, tail) = (body.part(SPINE), body.part(NECK), body.part(TAIL));
        let mut frames = vec![(Region::Pelvis, spine[0]), (Region::Chest, spine[spine.len() - 1])];
        frames.extend(neck.last().map(|&head| (Region::Head, head)));
        let mut bends = Vec::from_iter(neck.first().into_iter().chain(neck.last()).map(|&it| (it, Bend::Neck)));
        bends.extend(tail.iter().step_by(tail.len().div_ceil(3).max(1)).map(|&joint| (joint, Bend::Tail)));
        bends.retain(|&(joint, _)| body.legs.iter().all(|leg| !body.rig.carries(joint, leg.hip())));
        bends.sort_by_key(|bend| bend.0);
        bends.dedup_by_key(|bend| bend.0);
        // A long spine bends too much for two boxes to hold it.
        let others = bends.iter().map(|bend| bend.0).chain(spine.iter().copied().step_by(spine.len().div_ceil(6)));
        frames.extend(others.map(|joint| (Region::Other, joint)));
        for (index, limb) in limbs.iter_mut().enumerate() {
            frames.push((Region::Upper(index), limb.links[0]));
            frames.extend(limb.links[1..].iter().map(|&link| (Region::Lower(index), link)));
            limb.part = frames.len();
            frames.push((Region::End(index), limb.last_joint()));
        }

        let ends = Vec::from_iter(body.legs.iter().map(|leg| SkinVertex::rigid(leg.end(), leg.tip)));
        let mut members = divide(body, &frames, &limbs, skin);
        for (limb, end) in limbs.iter().zip(&ends) {
            if members[limb.part].is_empty() {
                members[limb.part].push(end);
            }
        }
        let unturned = vec![Quat::identity(); body.rest.len()];
        let in_chains = body.chains.iter().flat_map(|chain| chain.joints.iter().copied());
        let driven = in_chains.chain(body.legs.iter().filter_map(|leg| leg.toes)).chain([body.body_root]);
        let bent = Vec::from_iter(limbs.iter().flat_map(folds));
        let rest = RestPose::new(&body.rig, &body.rest, &unturned, driven, &bent);
        let parts = frames.into_iter().zip(&members).map(|((region, own), vertices)| {
            let paw = if let Region::End(limb) = region { Some(limb) } else { None };
            let detail = if paw.is_some() { Detail::fine(body.size) } else { Detail::coarse(body.size) };
            let mut part = rest.part(region, own, vertices, detail, false);
            if let Some(limb) = paw {
                limbs[limb].sole = rest.sole(&limbs[limb], body.legs[limb].tip, &mut part, vertices, body.size);
            }
            part.clearance -= floor;
            part
        });
        Self {
            parts: parts.collect(),
            axes: body.axes,
            reference: body.rest.iter().map(|rest| rest.rotation).collect(),
            opposites: body.opposites.clone(),
            body_root: body.body_root,
            centre: body.anchors().collect(),
            centre_at_rest: body.centre(),
            floor,
            size: body.size,
            stature: body.size,
            has_skin,
            bends,
            limbs,
            pairs: Vec::new(),
        }
    }
}

fn extremity(body: &Creature, leg: &Leg) -> FigureLimb {
    FigureLimb {
        is_leg: true,
        side: if body.at_rest(leg.hip()).x + leg.tip.x >= 2.0 * body.centre().x { Side::Left } else { Side::Right },
        links: leg.links.clone(),
        end: leg.paw,
        toes: leg.toes,
        tip: leg.tip - body.at_rest(leg.shin()),
        length: leg.length,
        hinge: Vec3::x(),
        part: 0,
        sole: Sole::default(),
    }
}

/// The vertices of each part: all that hangs from its joint and is not in another. A head keeps its ears.
fn divide<'a>(
    body: &Creature,
    frames: &[(Region, JointId)],
    limbs: &[FigureLimb],
    skin: &'a [SkinVertex],
) -> Vec<Vec<&'a SkinVertex>> {
    let mut parts = vec![None; body.rest.len()];
    frames.iter().enumerate().for_each(|(part, &(_, joint))| _ = parts[joint].get_or_insert(part));
    parts[body.body_root].get_or_insert(0);
    for (joint, spec) in body.rig.joints().iter().enumerate() {
        parts[joint] = parts[joint].or(spec.parent.and_then(|parent| parts[parent]));
    }
    let mut members = vec![Vec::new(); frames.len()];
    for vertex in skin {
        let Some(mut part) = parts[vertex.heaviest_joint()] else { continue };
        // A paw may be skinned to the bone above it.
        if let Some((limb, leg)) = frames[part].0.limb().map(|limb| (&limbs[limb], &body.legs[limb])) {
            let is_low = vertex.position.y < leg.tip.y + if leg.paw.is_some() { 0.0 } else { 0.5 * limb.tip.norm() };
            if is_low && frames[part].1 == leg.shin() {
                part = limb.part;
            }
        }
        members[part].push(vertex);
    }
    members
}
