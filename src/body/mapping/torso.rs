//! The hips, the spine and the head of a body.

use super::candidate::BodyCandidate;
use super::names::NamedPart;
use super::skeleton::Skeleton;
use super::{best, misfit, when};
use crate::math::{Vec3, unit_or};
use crate::rig::{Bone, JointId, Side};

/// The most joints from the chest to the top of the head.
const LONGEST_NECK: usize = 10;

/// As a rule, the lowest joint that carries both the legs and the spine.
pub(super) fn hips(skeleton: &Skeleton, body: &BodyCandidate) -> JointId {
    let bone_at = |joint| skeleton.rig.lineage(joint).find(|&joint| skeleton[joint].is_bone).unwrap_or(joint);
    let (root, pelvis, leg) = (bone_at(body.root), bone_at(body.legs.fork), body.leg_length());
    if let Some(given) = skeleton.bones().find(|&joint| skeleton[joint].given == Some(Bone::Hips)) {
        return given;
    }
    if pelvis != root {
        // MMD turns the lower and the upper body about one point, below a joint that only places them.
        let mut spine = skeleton.between(body.root, body.arms.fork).chain([body.arms.fork]);
        let shares_pivot = spine.any(|joint| skeleton.distance(joint, pelvis) < 0.03 * leg);
        let apart = skeleton.distance(root, pelvis) / leg;
        return if apart > 0.35 || apart > 0.05 && shares_pivot { pelvis } else { root };
    }
    // A 3ds Max Biped hangs its thighs from the first spine joint, whose parent lies right between them.
    let from_thighs = |joint: JointId| (skeleton[joint].position - body.legs.middle).norm();
    let is_pelvis = |&parent: &JointId| {
        let named = skeleton[root].hint.part;
        let placed = from_thighs(root) > 0.05 * leg && from_thighs(parent) < 0.2 * from_thighs(root);
        let called = named == Some(NamedPart::Spine) && skeleton[parent].hint.part == Some(NamedPart::Hip);
        skeleton[parent].is_bone && root != body.arms.fork && (called || placed && named != Some(NamedPart::Hip))
    };
    skeleton[root].parent.filter(is_pelvis).unwrap_or(root)
}

pub(super) fn head(skeleton: &Skeleton, body: &BodyCandidate) -> Option<JointId> {
    // The arms may hang from a yoke beside the neck.
    let bases = skeleton.rig.lineage(body.arms.fork).take(3).filter(|&base| base >= body.root);
    let heads = bases.filter_map(|base| head_in(skeleton, body, &column(skeleton, body, base)));
    best(heads.enumerate(), |&(index, head)| body.head_score(skeleton, head) - 0.7 * index as f32).map(|(_, head)| head)
}

fn head_in(skeleton: &Skeleton, body: &BodyCandidate, column: &[JointId]) -> Option<JointId> {
    let mass: f32 = column.iter().map(|&joint| skeleton[joint].mass).sum();
    let under_skull = column.iter().skip(1).find(|&&joint| {
        skeleton[joint].mass > 0.0
            && (skeleton[joint].centroid - skeleton[joint].position).dot(&body.up) > 0.12 * body.torso
    });
    // Where the toes end in a joint of their own, so does the head.
    let tipped = body.legs.limbs[0].end.is_some_and(|foot| skeleton[foot].levels > 2 && skeleton[foot].bones_below < 4);
    let score = |&(index, &joint): &(usize, &JointId)| {
        let node = &skeleton[joint];
        let in_place = |&&child: &&JointId| skeleton.distance(joint, child) < 0.01 * body.torso;
        let branches =
            node.children.iter().filter(in_place).map(|&child| skeleton[child].children.len()).sum::<usize>();
        let branches = branches + node.children.len();
        let step = |index: usize| Some(skeleton.distance(*column.get(index)?, *column.get(index + 1)?) / body.torso);
        // No neck bone is as long as a skull.
        let past_skull = (0..index).any(|at| step(at) > Some(if at > 0 { 0.3 } else { 0.4 }));
        2.0 * skeleton.support(joint, Bone::Head) + when(mass > 0.005 && node.mass > 0.75 * mass, 1.5)
            - when(mass > 0.005 && node.mass == 0.0, 1.5)
            + when(under_skull == Some(&joint), 0.6)
            + when(node.holds_mesh, 0.5)
            + when(branches >= 2, 0.6 + 0.2 * branches.min(6) as f32)
            + [0.0, 0.9, 1.1, 1.15, 1.0][index.min(4)]
            - when(past_skull, 1.2)
            - when(tipped && node.levels == 1, 1.2)
            - when(index > 0 && step(index - 1) < Some(0.01), 0.5)
    };
    best(column.iter().enumerate(), score).map(|(_, &joint)| joint)
}

/// The bones that rise from `base` along the middle of the body, to above the shoulders.
fn column(skeleton: &Skeleton, body: &BodyCandidate, base: JointId) -> Vec<JointId> {
    let across = unit_or(body.arms.across, Vec3::x());
    let size = body.torso.max(body.arms.across.norm());
    let height = |point: Vec3| (point - body.arms.middle).dot(&body.up) / size;
    let (mut column, mut at) = (Vec::new(), base);
    for _ in 0..LONGEST_NECK {
        let rises = |&&child: &&JointId| {
            let (node, step) = (&skeleton[child], skeleton.offset(at, child) / size);
            let mut limbs = body.arms.limbs.iter().chain(&body.legs.limbs);
            let centred = (node.position - body.arms.middle).dot(&across).abs() < 0.1 * body.arms.across.norm();
            node.levels > 0
                && (at != base || centred || matches!(node.hint.part, Some(NamedPart::Neck | NamedPart::Head)))
                && step.dot(&body.up) > -0.02 - when(at == base, 0.1)
                && step.dot(&across).abs() < 0.03 + 0.6 * step.norm()
                && (at != base || !limbs.any(|limb| skeleton.rig.carries(child, limb.upper)))
        };
        let score = |&&child: &&JointId| {
            let (node, offset) = (&skeleton[child], (skeleton[child].position - body.arms.middle) / size);
            let named = skeleton.support(child, Bone::Neck).max(skeleton.support(child, Bone::Head));
            2.0 * named + 0.4 * (node.bones_below as f32).ln_1p() + 3.0 * height(node.position).min(0.15)
                - misfit(offset.dot(&across), 0.05)
                - misfit(offset.dot(&across.cross(&body.up)), 0.12)
        };
        let Some(&next) = best(skeleton[at].children.iter().take(256).filter(rises), score) else { break };
        column.extend(Some(next).filter(|&next| skeleton[next].is_bone));
        at = next;
    }
    if column.last().is_none_or(|&top| height(skeleton[top].position) < -0.02) {
        column.clear();
    }
    column
}

/// The bones above the hips.
pub(super) fn spine_to_head(skeleton: &Skeleton, body: &BodyCandidate, hips: JointId) -> Vec<(Bone, JointId)> {
    let head = skeleton.bones().find(|&joint| skeleton[joint].given == Some(Bone::Head)).or(body.head);
    let chest = head.and_then(|head| skeleton.fork(head, body.arms.fork)).unwrap_or(body.arms.fork);
    let mut chain: Vec<_> = (skeleton.rig.lineage(head.unwrap_or(chest)))
        .take_while(|&joint| !skeleton.rig.carries(joint, hips))
        .filter(|&joint| skeleton[joint].is_bone && Some(joint) != head)
        .collect();
    chain.reverse();
    let height = |joint: JointId| skeleton[joint].position.dot(&body.up) / body.leg_length();
    if chain.len() > 1
        && (height(chain[0]) < height(hips) - 0.03 || skeleton[chain[0]].hint.part == Some(NamedPart::Hip))
    {
        chain.remove(0);
    }

    // The neck follows the joint that carries the arms, except on a Biped, where it is that joint.
    let mut spine_count = chain.iter().take_while(|&&joint| joint <= chest).count();
    if spine_count == 0 || skeleton.weighted {
        // Arms that hang from low on the trunk do not make a neck of the rest of it.
        let is_low = |joint: &&JointId| {
            (body.arms.middle - skeleton[**joint].position).dot(&body.up) > 0.15 * body.torso
                && skeleton[**joint].hint.part != Some(NamedPart::Neck)
        };
        spine_count += chain[spine_count..].iter().take_while(is_low).count();
    }
    let named = skeleton[chest].hint.part;
    let is_high = (skeleton[chest].position - body.arms.middle).dot(&body.up) > 0.05 * body.torso;
    if spine_count > 1 && (named == Some(NamedPart::Neck) || named.is_none() && is_high && spine_count == chain.len()) {
        spine_count -= 1;
    }
    let (spine, neck) = chain.split_at(spine_count);
    let spine = match *spine {
        [first, _, .., last] if spine.len() > 3 => vec![first, spine[(spine.len() - 1) / 2], last],
        _ => spine.to_vec(),
    };
    let mut bones: Vec<_> = [Bone::Spine, Bone::Chest, Bone::UpperChest].into_iter().zip(spine).collect();
    bones.extend(neck.first().map(|&neck| (Bone::Neck, neck)));
    if let Some(head) = head {
        bones.push((Bone::Head, head));
        bones.extend(face(skeleton, body, head));
    }
    bones
}

/// Eyes and jaws look like any other small joint of a face, so only names find them.
fn face(skeleton: &Skeleton, body: &BodyCandidate, head: JointId) -> Vec<(Bone, JointId)> {
    let joints = skeleton.below(head, 3);
    let named = |part, side| {
        let is_it = |joint: &JointId| skeleton[*joint].hint.part == Some(part) && skeleton[*joint].hint.side == side;
        joints.iter().copied().filter(is_it).min_by_key(|&joint| skeleton.rig.joints()[joint].name.len())
    };
    let mut bones = Vec::from_iter(named(NamedPart::Jaw, None).map(|jaw| (Bone::Jaw, jaw)));
    if let [Some(left), Some(right)] = Side::BOTH.map(|side| named(NamedPart::Eye, Some(side))) {
        let side = if skeleton.offset(right, left).dot(&body.arms.across) < 0.0 { Side::Right } else { Side::Left };
        bones.extend([(Bone::Eye(side), left), (Bone::Eye(side.opposite()), right)]);
    }
    bones
}
