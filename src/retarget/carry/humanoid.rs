//! Pairing the joints of two humanoids, and suiting the carried turns to the target's limbs.

use super::turns::{Recipe, Turns};
use super::{LimbPair, Pairing};
use crate::body::figure::view::BodyView;
use crate::body::humanoid::{Humanoid, Limb};
use crate::math::{Frames, Lanes, Quat, Vec3, Wide, about, arc, roll_to_share, splat, unit_or};
use crate::retarget::FitOptions;
use crate::rig::{Bone, JointId, STANDARD_LEG, Side};

/// How far, as a share of the trunk, a bend at one source joint is spread along a target with more joints.
const BEND_SPREAD: f32 = 0.25;
/// The share of the hand's roll that a forearm with no twist joints takes, so that the wrist does not pinch.
const FOREARM_SHARE: f32 = 0.5;

impl Pairing {
    pub(super) fn of_humanoids(source: &Humanoid, target: &Humanoid) -> Self {
        let limbs = target.figure.limbs.iter().enumerate();
        let limbs =
            limbs.map(|(own, limb)| LimbPair { own, source: own, hinges: vec![limb.hinge; limb.links.len() - 1] });
        Self { recipes: recipes(source, target), limbs: limbs.collect() }
    }
}

fn recipes(source: &Humanoid, target: &Humanoid) -> Vec<Recipe> {
    let (mut recipes, mut has_recipe) = (Vec::<Recipe>::new(), vec![false; target.rest.len()]);
    // The first recipe for a joint stands.
    let mut add = |joint: JointId, sources: Vec<(JointId, f32)>, optional| {
        if !std::mem::replace(&mut has_recipe[joint], true) {
            recipes.push(Recipe { joint, sources, optional });
        }
    };
    let only = |joint| vec![(joint, 1.0)];
    let carries = |joint, limbs: &[Limb; 2]| limbs.iter().all(|limb| target.rig.carries(joint, limb.upper));
    let (hips, chest) = (source.torso[0], source.chest());
    let head = source.bone(Bone::Head).unwrap_or(chest);

    add(target.body_root, only(hips), false);
    add(target.torso[0], only(hips), false);
    let (source_spans, target_spans) = (spans(source), spans(target));
    for (index, &joint) in target.torso.iter().enumerate().skip(1) {
        let sources = match index {
            _ if source.torso.len() == target.torso.len()
                && carries(joint, &target.legs) == source.rig.carries(source.torso[index], source.legs[0].upper) =>
            {
                only(source.torso[index])
            }
            _ if joint == target.chest() => only(chest),
            _ if carries(joint, &target.legs) => only(hips),
            _ => {
                let spread = if source.torso.len() < target.torso.len() { BEND_SPREAD } else { 0.01 };
                let (from, to) = (target_spans[index].0 - spread, target_spans[index].1 + spread);
                let overlaps = source
                    .torso
                    .iter()
                    .zip(&source_spans)
                    .map(|(&joint, span)| (joint, span.1.min(to) - span.0.max(from)));
                overlaps.filter(|(_, overlap)| *overlap > 0.0).collect()
            }
        };
        add(joint, sources, false);
    }
    // A neck that only carries the shoulders is part of the chest.
    let bends = |body: &Humanoid, joint: &JointId| !body.rig.carries(*joint, body.arms[0].upper);
    let source_neck: Vec<_> = source.neck.iter().filter(|joint| bends(source, joint)).collect();
    for (index, &joint) in target.neck.iter().enumerate() {
        let along = (index + 1) as f32 / (target.neck.len() + 1) as f32;
        let sources = match source_neck.len() {
            _ if !bends(target, &joint) => {
                only(source.neck.get(index).filter(|joint| !bends(source, joint)).copied().unwrap_or(chest))
            }
            0 => vec![(chest, 1.0 - along), (head, along)],
            count => only(*source_neck[(index * 2 + 1) * count / (target.neck.len() * 2)]),
        };
        add(joint, sources, false);
    }
    target.bone(Bone::Head).into_iter().for_each(|joint| add(joint, only(head), false));

    for side in Side::BOTH {
        for (from, to) in [(&source.arms, &target.arms), (&source.legs, &target.legs)] {
            let (from, to) = (&from[side as usize], &to[side as usize]);
            [(to.upper, from.upper), (to.lower, from.lower), (to.end, from.end)]
                .into_iter()
                .for_each(|(joint, source)| add(joint, only(source), false));
        }
        add(target.toes(side), only(source.toes(side)), false);
    }
    for (&bone, &joint) in
        target.map.bones.iter().filter(|(bone, _)| bone.is_detail() || matches!(bone, Bone::Shoulder(_)))
    {
        source.bone(bone).into_iter().for_each(|from| add(joint, only(from), bone.is_detail()));
    }
    // On the source's own skeleton, twist joints, capes and sockets move as they were keyed.
    for (from, joint) in shared_joints(source, target).into_iter().flatten() {
        add(joint, only(from), target.map.twists.iter().all(|twist| twist.joint != joint));
    }
    recipes
}

/// The joints of both bodies in pairs, if they have one skeleton. What lies above it, such as a new root, may differ.
pub(super) fn shared_joints(source: &Humanoid, target: &Humanoid) -> Option<Vec<(JointId, JointId)>> {
    if source.rest.len().abs_diff(target.rest.len()) > 1 {
        return None;
    }
    let [from, to] = [source, target]
        .map(|body| Vec::from_iter((0..body.rest.len()).filter(|&joint| body.rig.carries(body.body_root, joint))));
    let is_same = |(&from, &to): (&JointId, &JointId)| {
        let (from, to) = (&source.rig.joints()[from], &target.rig.joints()[to]);
        from.name == to.name && from.rest == to.rest
    };
    (from.len() == to.len() && from.iter().zip(&to).all(is_same)).then(|| from.into_iter().zip(to).collect())
}

/// The heights that each torso joint's bone covers, from 0 at the hip joints to 1 at the shoulders.
fn spans(body: &Humanoid) -> Vec<(f32, f32)> {
    let (bottom, top) = (body.between(&body.legs).y, body.between(&body.arms).y);
    let mut bounds = vec![f32::MIN];
    for &joint in &body.torso[1..] {
        bounds.push(
            ((body.at_rest(joint).y - bottom) / (top - bottom).max(1e-3 * body.size)).max(bounds[bounds.len() - 1]),
        );
    }
    bounds.push(f32::MAX);
    bounds.windows(2).map(|pair| (pair[0], pair[1])).collect()
}

/// Points each limb of one bone as the source's whole limb points.
pub(super) fn aim_single_bones(turns: &mut Turns, source: &BodyView, target: &Humanoid) {
    for (from, to) in source.figure.limbs.iter().zip(target.legs.iter().chain(&target.arms)) {
        if from.links.len() > 1 && !to.is_hinged() {
            let direction = splat::<Vec3<Wide>>(to.direction);
            turns.change(to.upper, |_, block, upper| {
                arc(upper * direction, source.tip(from, block) - source.position(from.links[0], block)) * upper
            });
        }
    }
}

/// Swings the legs and the arms out from the body, as far as the user asks.
pub(super) fn spread_limbs(turns: &mut Turns, source: &BodyView, target: &Humanoid, options: &FitOptions) {
    let legs = (&target.legs, target.torso[0], options.stance_width / 200.0 / STANDARD_LEG);
    for (limbs, girdle, angle) in [legs, (&target.arms, target.chest(), options.arm_spacing.to_radians())] {
        for (limb, side) in limbs.iter().zip(Side::BOTH).filter(|_| angle != 0.0) {
            let swing = splat::<Quat<Wide>>(about(Vec3::z(), angle * side.sign()));
            let swings = source.each(|block| turns.of(girdle, block) * swing * turns.of(girdle, block).inverse());
            // A foot stays flat.
            let is_foot = |joint| limb.direction.y < 0.0 && limb.has_end() && target.rig.carries(limb.end, joint);
            for joint in turns.joints().into_iter().filter(|&it| target.rig.carries(limb.upper, it) && !is_foot(it)) {
                turns.turn(joint, &swings);
            }
        }
    }
}

/// Rolls each forearm that has no twist joints part of the way with its hand. A source whose own skin
/// does without them was keyed with that in mind.
pub(super) fn share_wrist_roll(turns: &mut Turns, source: &Humanoid, target: &Humanoid) {
    for (arm, side) in target.arms.iter().zip(Side::BOTH) {
        let has_twists = |body: &Humanoid| body.map.twists.iter().any(|twist| twist.bone == Bone::LowerArm(side));
        if arm.has_end() && !has_twists(target) && (has_twists(source) || !source.figure.has_skin) {
            turns.change(arm.lower, |turns, block, forearm| {
                let roll = roll_to_share(forearm.inverse() * turns.of(arm.end, block), arm.direction);
                forearm * about(splat(arm.direction), roll * splat(FOREARM_SHARE))
            });
        }
    }
}

/// The rotations of the twist joints that have no recipe, each in its parent's frame.
///
/// Along a forearm they take up more and more of the hand's roll. Along an upper arm they undo less
/// and less of its own, so that the shoulder keeps its shape.
pub(super) fn twist_tracks(body: &Humanoid, turns: &Turns, frames: usize) -> Vec<(JointId, Frames<Quat<Wide>>)> {
    let mut shares = vec![0.0; body.rest.len()];
    let tracks = body.map.twists.iter().filter(|twist| !turns.has(twist.joint)).filter_map(|twist| {
        let side = twist.bone.side()?;
        let (arm, parent) = (&body.arms[side as usize], body.rig.joints()[twist.joint].parent?);
        let (own, end, neighbour) = match twist.bone {
            Bone::LowerArm(_) if arm.has_end() => (arm.lower, arm.tip, arm.end),
            // One on the way to the elbow would turn its hinge.
            Bone::UpperArm(_) if arm.is_hinged() && !body.rig.carries(twist.joint, arm.lower) => {
                let shoulder = body.bone(Bone::Shoulder(side)).filter(|&shoulder| turns.has(shoulder));
                (arm.upper, body.at_rest(arm.lower), shoulder.unwrap_or(body.chest()))
            }
            _ => return None,
        };
        let bone = end - body.at_rest(own);
        let along = ((body.at_rest(twist.joint) - body.at_rest(own)).dot(&bone) / bone.norm_squared().max(1e-12))
            .within(0.0, 1.0);
        shares[twist.joint] = if own == arm.lower { along } else { 1.0 - along };
        let share = splat::<Wide>(shares[twist.joint] - shares[parent]);
        let axis = body.rest[parent].rotation.inverse() * unit_or(bone, arm.direction);
        let rest = body.rig.joints()[twist.joint].rest.rotation;
        let track = Frames::from_blocks(frames, |block| {
            let roll = roll_to_share(turns.of(own, block).inverse() * turns.of(neighbour, block), arm.direction);
            about(splat(axis), roll * share) * splat::<Quat<Wide>>(rest)
        });
        Some((twist.joint, track))
    });
    tracks.collect()
}
