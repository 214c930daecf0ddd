//! A humanoid's skin, divided into parts. One with no mesh takes a mannequin's.

use super::{Humanoid, Limb};
use crate::body::figure::probes::{Detail, RestPose, folds};
use crate::body::figure::{Bend, Figure, FigureLimb, Pair, Part, Region, STANDARD_HEIGHT, Sole};
use crate::math::{Quat, Vec3, about};
use crate::rig::{Bone, JointId, Side, SkinVertex};

/// Fewer vertices than a box has say nothing of a shape.
const FEWEST_VERTICES: usize = 8;
/// The chest starts this share of the way from the hip joints to the shoulders.
const WAIST: f32 = 0.35;
/// Flesh gives a little, so only this share of a forearm's radius has to stay out of the trunk.
const FIRM_SHARE: f32 = 0.6;

const PELVIS: usize = 0;
const CHEST: usize = 1;
const HEAD: usize = 2;
const PARTS: usize = 15;

/// The upper, lower and end part of a limb.
fn parts_of(limb: usize) -> [usize; 3] {
    [3, 4, 5].map(|first| first + 3 * limb)
}

impl Figure {
    /// `in_skin` tells, for each joint, whether a skin lists it. The others hold rigid meshes.
    pub fn of_humanoid(body: &Humanoid, in_skin: &[bool]) -> Self {
        let own_limbs = [body.legs[0], body.legs[1], body.arms[0], body.arms[1]];
        let mut limbs = Vec::from_iter(own_limbs.iter().enumerate().map(|(index, limb)| extremity(body, index, limb)));
        let mut bent = Vec::from_iter(limbs.iter().flat_map(folds));
        for (&bone, &joint) in &body.map.bones {
            if let Bone::Finger(side, ..) = bone {
                bent.push((joint, [-75f32, -30.0].map(|curl| about(Vec3::z() * side.sign(), curl.to_radians()))));
            }
        }
        let curl = [50f32, -25.0].map(|angle| about(Vec3::x(), angle.to_radians() / body.torso.len() as f32));
        bent.extend(body.torso[1..].iter().map(|&joint| (joint, curl)));
        let bones = body.map.bones.iter().filter(|(bone, _)| !matches!(bone, Bone::Eye(_) | Bone::Jaw));
        let driven = bones.map(|(_, &joint)| joint).chain(body.torso.iter().chain(&body.neck).copied());
        let rest = RestPose::new(&body.rig, &body.rest, &body.to_reference, driven.chain([body.body_root]), &bent);

        let mut members = divide(body, &own_limbs, &body.skin, in_skin);
        let has_skin = members.iter().filter(|part| !part.is_empty()).count() >= 3;
        let mannequin = if has_skin { Vec::new() } else { mannequin(body) };
        if !has_skin {
            members = divide(body, &own_limbs, &mannequin, &[]);
        }
        let feet = [0, 1].map(|leg| parts_of(leg)[2]);
        let has_feet = has_skin && feet.iter().all(|&foot| !members[foot].is_empty());
        let lowest = feet.iter().flat_map(|&foot| &members[foot]).map(|vertex| vertex.position.y).reduce(f32::min);
        let floor = lowest.filter(|_| has_feet).unwrap_or_else(|| bare_floor(body));
        let bare_feet = Side::BOTH.map(|side| bare_foot(body, side, floor));
        for (foot, bare) in feet.into_iter().zip(&bare_feet).filter(|_| !has_feet) {
            members[foot] = bare.iter().collect();
        }
        let top = members[..=HEAD].iter().flatten().map(|vertex| vertex.position.y);
        let stature = (top.fold(body.between(&body.arms).y, f32::max) - floor).max(body.leg_length()) / STANDARD_HEIGHT;

        let head = body.bone(Bone::Head).unwrap_or(body.chest());
        let upper_body = Vec::from_iter(
            body.torso.iter().copied().filter(|&it| !carries_legs(body, it)).skip_while(|&it| it == body.torso[0]),
        );
        let chest = upper_body.get(upper_body.len() / 2).copied().unwrap_or(body.chest());
        let mut frames = vec![(Region::Pelvis, body.torso[0]), (Region::Chest, chest), (Region::Head, head)];
        for (index, limb) in own_limbs.iter().enumerate() {
            let regions = [Region::Upper(index), Region::Lower(index), Region::End(index)];
            frames.extend(regions.into_iter().zip([limb.upper, limb.lower, limb.end]));
        }
        let parts = frames.into_iter().enumerate().map(|(index, (region, own))| {
            let is_foot = feet.contains(&index);
            let detail = if is_foot { Detail::fine(body.size) } else { Detail::coarse(stature) };
            let closed = !is_foot && matches!(region, Region::Head | Region::End(_));
            let mut part = rest.part(region, own, &members[index], detail, closed);
            if let Region::End(limb) = region {
                limbs[limb].sole = match is_foot {
                    true => rest.sole(&limbs[limb], own_limbs[limb].tip, &mut part, &members[index], body.size),
                    false => Sole::of_hand(&part),
                };
            }
            part.clearance -= floor;
            part
        });
        let parts: Vec<_> = parts.collect();

        let mut opposites = Vec::from_iter(0..body.rest.len());
        for (bone, &joint) in &body.map.bones {
            opposites[joint] = body.bone(bone.mirrored()).unwrap_or(joint);
        }
        let neck = body.neck.iter().copied().find(|&joint| !body.rig.carries(joint, body.arms[0].upper));
        let mut bends = Vec::from_iter(upper_body.first().into_iter().chain([&chest]).map(|&it| (it, Bend::Spine)));
        bends.extend(neck.into_iter().chain(body.bone(Bone::Head)).map(|joint| (joint, Bend::Neck)));
        bends.retain(|&(joint, _)| joint != body.torso[0] && !carries_legs(body, joint));
        bends.dedup_by_key(|bend| bend.0);
        Self {
            axes: body.map.axes,
            reference: body.to_reference.iter().zip(&body.rest).map(|(turn, rest)| turn * rest.rotation).collect(),
            opposites,
            body_root: body.body_root,
            centre: body.legs.map(|leg| leg.upper).to_vec(),
            centre_at_rest: body.between(&body.legs),
            floor,
            size: body.size,
            stature,
            has_skin,
            bends,
            pairs: pairs(&limbs, &parts),
            limbs,
            parts,
        }
    }
}

fn carries_legs(body: &Humanoid, joint: JointId) -> bool {
    body.rig.carries(joint, body.legs[0].upper)
}

fn extremity(body: &Humanoid, index: usize, limb: &Limb) -> FigureLimb {
    let toes = Side::BOTH.get(index).map(|&side| body.toes(side));
    FigureLimb {
        is_leg: toes.is_some(),
        side: Side::BOTH[index % 2],
        links: if limb.is_hinged() { vec![limb.upper, limb.lower] } else { vec![limb.upper] },
        end: limb.has_end().then_some(limb.end),
        toes: toes.filter(|&toes| toes != limb.end),
        tip: body.offset_from(limb.lower, limb.tip),
        length: limb.length,
        hinge: limb.hinge,
        part: parts_of(index)[2],
        sole: Sole::default(),
    }
}

/// The part that each joint's vertices belong to. Hair, skirts and tails with joints of their own have none.
fn parts_by_joint(body: &Humanoid, limbs: &[Limb; 4], in_skin: &[bool]) -> Vec<Option<usize>> {
    let (rig, head) = (&body.rig, body.bone(Bone::Head));
    let mut parts = vec![None; body.rest.len()];
    let tops = limbs.iter().map(|limb| limb.upper).chain(head);
    // What hangs above the hips, such as scenery or a shadow, does not move with the body.
    let trunk = tops.flat_map(|top| rig.lineage(top)).filter(|&joint| rig.carries(body.body_root, joint));
    trunk.for_each(|joint| parts[joint] = Some(PELVIS));
    head.into_iter().for_each(|head| parts[head] = Some(HEAD));
    for (index, limb) in limbs.iter().enumerate() {
        let [upper, lower, end] = parts_of(index);
        for (joint, part) in [(limb.end, end), (limb.lower, lower), (limb.upper, upper)] {
            parts[joint] = Some(part);
        }
    }
    let mut has_children = vec![false; parts.len()];
    rig.joints().iter().filter_map(|joint| joint.parent).for_each(|parent| has_children[parent] = true);
    for (joint, spec) in rig.joints().iter().enumerate() {
        let Some(above) = spec.parent.and_then(|parent| parts[parent]).filter(|_| parts[joint].is_none()) else {
            continue;
        };
        let is_rigid_mesh = in_skin.get(joint) == Some(&false);
        parts[joint] = (above > HEAD || is_rigid_mesh || !has_children[joint]).then_some(above);
    }
    parts
}

/// The vertices of each part.
fn divide<'a>(
    body: &Humanoid,
    limbs: &[Limb; 4],
    skin: &'a [SkinVertex],
    in_skin: &[bool],
) -> Vec<Vec<&'a SkinVertex>> {
    let parts = parts_by_joint(body, limbs, in_skin);
    let (hips, shoulders) = (body.between(&body.legs).y, body.between(&body.arms).y);
    let waist = hips + WAIST * (shoulders - hips);
    let mut members = vec![Vec::new(); PARTS];
    skin.iter()
        .for_each(|vertex| parts[vertex.heaviest_joint()].into_iter().for_each(|part| members[part].push(vertex)));
    let trunk = std::mem::take(&mut members[PELVIS]);
    // A joint's vertices stay together, so a cape on the chest goes with that however low it hangs.
    let mut heights = vec![0.0; parts.len()];
    trunk.iter().for_each(|vertex| heights[vertex.heaviest_joint()] += vertex.position.y - waist);
    let upper = body.torso.iter().find(|&&joint| body.at_rest(joint).y > waist && !carries_legs(body, joint));
    let is_chest = |joint: JointId| heights[joint] > 0.0 || upper.is_some_and(|&upper| body.rig.carries(upper, joint));
    let is_chest = Vec::from_iter((0..parts.len()).map(|joint| parts[joint] == Some(PELVIS) && is_chest(joint)));
    for (part, wanted) in [(PELVIS, false), (CHEST, true)] {
        let is_own = |vertex: &&SkinVertex| is_chest[vertex.heaviest_joint()] == wanted;
        // The two overlap, or there would be a gap between them. A trunk of one piece is both.
        let is_shared = |vertex: &&SkinVertex| (vertex.position.y - waist).abs() < 0.1 * (shoulders - hips);
        let is_whole = !trunk.iter().any(is_own);
        members[part] =
            trunk.iter().copied().filter(|vertex| is_whole || is_own(vertex) || is_shared(vertex)).collect();
    }
    for (index, limb) in limbs.iter().enumerate() {
        let [upper, lower, end] = parts_of(index);
        let last = if limb.is_hinged() { lower } else { upper };
        let along = |vertex: &SkinVertex| (vertex.position - body.at_rest(limb.lower)).norm();
        let is_skinned = |vertex: &&SkinVertex| in_skin.get(vertex.heaviest_joint()) != Some(&false);
        let is_leg = index < body.legs.len();
        if !is_leg {
            // What a hand holds is not the hand.
            if members[end].iter().any(is_skinned) {
                members[end].retain(is_skinned);
            }
            members[end].retain(|vertex| (vertex.position - limb.tip).norm() < limb.length.max(0.3 * body.size));
        }
        // The far end of the last bone stands in for a hand or a foot, and a sole may be skinned to the shin.
        let farthest = members[last].iter().map(|vertex| along(vertex)).fold(0.0, f32::max);
        let lacks_end = members[end].len() < FEWEST_VERTICES;
        let bottom = members[end].iter().map(|vertex| vertex.position.y).fold(limb.tip.y, f32::min);
        let (moved, kept): (Vec<_>, _) = members[last].iter().partition(|vertex| match lacks_end {
            true => along(vertex) > 0.6 * farthest,
            false => is_leg && vertex.position.y < (bottom + limb.tip.y) / 2.0,
        });
        members[last] = kept;
        members[end].extend(moved);
    }
    members.iter_mut().filter(|part| part.len() < FEWEST_VERTICES / 2).for_each(Vec::clear);
    members
}

fn mannequin(body: &Humanoid) -> Vec<SkinVertex> {
    let rig = body.rig.clone().with_roles(body.map.bones.clone());
    let to_figure: Quat = body.map.axes.inverse();
    let vertices = crate::mannequin::humanoid_vertices(&rig);
    vertices.map(|(joint, position)| SkinVertex::rigid(joint, to_figure * position)).collect()
}

/// Without a mesh, the floor is at height 0 if the feet stand near it, and otherwise just under them.
fn bare_floor(body: &Humanoid) -> f32 {
    let leg = &body.legs[0];
    let in_foot = (leg.end..body.rest.len()).filter(|&joint| body.rig.carries(leg.end, joint));
    let lowest = in_foot.map(|joint| body.at_rest(joint).y).fold(leg.tip.y, f32::min);
    if (-0.02 * body.size..0.3 * body.size).contains(&lowest) {
        0.0
    } else {
        (lowest - 0.01 * body.size).min(leg.tip.y - if leg.has_end() { 0.07 * body.size } else { 0.0 })
    }
}

/// A foot from the rest pose alone: the floor under the ankle, under the ball, and a little beyond that.
fn bare_foot(body: &Humanoid, side: Side, floor: f32) -> Vec<SkinVertex> {
    let (leg, toes) = (&body.legs[side as usize], body.toes(side));
    let under = |point: Vec3| Vec3::new(point.x, floor, point.z);
    let (heel, ball) = (under(leg.tip), under(body.at_rest(toes)));
    let mut foot = vec![SkinVertex::rigid(leg.end, heel)];
    if (ball - heel).z > 0.02 * body.size {
        // Toes curve up at the tip, which keeps it from being the pivot.
        let tip = ball + (ball - heel) * 0.4 + Vec3::y() * 0.015 * body.size;
        foot.extend([SkinVertex::rigid(leg.end, ball), SkinVertex::rigid(toes, tip)]);
    } else if leg.has_end() {
        foot.push(SkinVertex::rigid(leg.end, heel + Vec3::z() * 0.12 * body.size));
    }
    foot
}

fn pairs(limbs: &[FigureLimb], parts: &[Part]) -> Vec<Pair> {
    let whole = |mover, collider| Pair { mover, ball: None, collider };
    let mut pairs = vec![whole(limbs[0].part, limbs[1].part), whole(limbs[2].part, limbs[3].part)];
    for (index, arm) in limbs.iter().enumerate().filter(|(_, limb)| !limb.is_leg) {
        let touched = [HEAD, CHEST, PELVIS, parts_of(0)[0], parts_of(1)[0]];
        pairs.extend(touched.map(|collider| whole(arm.part, collider)));
        let forearm = parts_of(index)[1];
        let radius = FIRM_SHARE * parts[forearm].half_size.yz().min();
        for (along, collider) in [(0.15, CHEST), (0.6, CHEST), (0.15, PELVIS), (0.6, PELVIS)] {
            pairs.push(Pair { mover: forearm, ball: Some((arm.tip * along, radius)), collider });
        }
    }
    pairs
}
