//! The rest of an arm: its clavicle, its twist joints, its hand and the fingers.

use super::limbs::{LimbCandidate, Pair};
use super::names::NamedPart;
use super::skeleton::Skeleton;
use super::{Bones, Twist, best, when};
use crate::math::{Vec3, unit_or};
use crate::rig::{Bone, Finger, JointId, Segment, Side};

/// The most chains below a hand that are considered for fingers.
const MOST_CHAINS: usize = 16;

pub(super) fn shoulder(skeleton: &Skeleton, arms: &Pair, arm: &LimbCandidate) -> Option<JointId> {
    let score = |&joint: &JointId| {
        // Of several at one place, the last is the bone and the others are its mounts.
        let has_length = skeleton.distance(joint, arm.upper) > 0.01 * arms.across.norm();
        skeleton.support(joint, Bone::Shoulder(Side::Left)) + when(has_length, 1.0)
    };
    best(skeleton.between(arms.fork, arm.upper).filter(|&joint| skeleton[joint].is_bone), score)
}

/// The end of an arm, unless that is one of several fingers that grow straight from the forearm.
pub(super) fn hand(skeleton: &Skeleton, arm: &LimbCandidate) -> Option<JointId> {
    let (lower, end) = (arm.lower?, arm.end.filter(|&end| skeleton[end].is_bone)?);
    let is_peer = |&&other: &&JointId| {
        let near = skeleton.distance(end, other) < 0.25 * skeleton.distance(lower, end);
        let alike = 2 * skeleton[other].bones_below + 1 >= skeleton[end].bones_below;
        other != end && near && alike && skeleton[other].is_bone
    };
    let peers = skeleton[skeleton[end].parent?].children.iter().filter(is_peer).count();
    let is_finger = peers >= 2 || peers == 1 && skeleton[end].levels > 1;
    (!is_finger || skeleton[end].hint.part == Some(NamedPart::Hand)).then_some(end)
}

/// For an arm without a hand: its forearm, and the joint amid those that grow from it.
pub(super) fn bare_wrist(skeleton: &Skeleton, arm: &LimbCandidate) -> Option<(JointId, JointId)> {
    let forearm = arm.lower?;
    let roots = || skeleton[forearm].children.iter().copied().take(MOST_CHAINS);
    let wrist = best(roots(), |&joint| -roots().map(|other| skeleton.distance(joint, other)).sum::<f32>())?;
    Some((forearm, wrist))
}

/// The fingers below `palm`, which is a hand or a forearm. Where two are lacking, names say which.
pub(super) fn fingers(
    skeleton: &Skeleton,
    side: Side,
    palm: JointId,
    wrist: JointId,
    forward: Vec3,
) -> Vec<(Bone, JointId)> {
    let mut chains = chains(skeleton, palm, wrist);
    // With no hand, `wrist` is the root of a finger, and the wrist itself lies some way before that.
    let base = skeleton[palm].position.lerp(&skeleton[wrist].position, 0.75);
    let thumb = thumb(skeleton, wrist, base, &chains).map(|index| chains.remove(index));

    // The knuckles lie in a row, which starts at the thumb's end, or else at the front.
    let knuckle = |chain: &[JointId]| from_knuckle(skeleton, wrist, chain)[0];
    let knuckles: Vec<_> = chains.iter().map(|chain| knuckle(chain)).collect();
    let rows = knuckles.iter().flat_map(|&a| knuckles.iter().map(move |&b| (a, b)));
    if let Some((first, last)) = best(rows, |&(a, b)| skeleton.distance(a, b)) {
        let row = skeleton.offset(first, last);
        let lead = match thumb.as_ref().and_then(|thumb| thumb.get(1).or(thumb.first())) {
            Some(&joint) => skeleton.distance(joint, last) - skeleton.distance(joint, first),
            None => -row.dot(&forward),
        };
        let place = |chain: &[JointId]| lead.signum() * skeleton[knuckle(chain)].position.dot(&row);
        chains.sort_by(|a, b| place(a).total_cmp(&place(b)));
    }

    let names: Option<Vec<_>> = chains.iter().map(|chain| named_finger(skeleton, chain)).collect();
    let names = names.filter(|names| names.len() < 4 && names.is_sorted_by(|a, b| a < b));
    let fingers = names.unwrap_or(Finger::ALL[1..].to_vec()).into_iter().zip(&chains);
    let fingers = fingers.map(|(finger, chain)| (finger, from_knuckle(skeleton, wrist, chain)));
    let bones = thumb.iter().map(|chain| (Finger::Thumb, &chain[..])).chain(fingers).flat_map(|(finger, chain)| {
        Segment::ALL.into_iter().zip(chain).map(move |(segment, &joint)| (Bone::Finger(side, finger, segment), joint))
    });
    bones.collect()
}

/// Which chain is the thumb. Unless named, it starts nearer the wrist than the knuckles are, and points another way.
fn thumb(skeleton: &Skeleton, wrist: JointId, base: Vec3, chains: &[Vec<JointId>]) -> Option<usize> {
    let knuckle = |chain: &[JointId]| from_knuckle(skeleton, wrist, chain)[0];
    let start = |chain: &Vec<JointId>| skeleton[knuckle(chain)].position - base;
    let heading =
        |chain: &Vec<JointId>| unit_or(skeleton[chain[0]].far_end - skeleton[knuckle(chain)].position, Vec3::zeros());
    let thumb_like = |&index: &usize| {
        let others = || chains.iter().enumerate().filter(|other| other.0 != index).map(|other| other.1);
        let row = others().map(start).sum::<Vec3>() / others().count().max(1) as f32;
        let nearer = 1.0 - start(&chains[index]).dot(&row) / row.norm_squared().max(f32::MIN_POSITIVE);
        nearer + 0.5 * heading(&chains[index]).angle(&others().map(heading).sum::<Vec3>())
    };
    let is_thumb = |index: &usize| {
        let is_unnamed = named_finger(skeleton, &chains[*index]).is_none();
        chains.len() == 5 || chains.len() > 1 && is_unnamed && thumb_like(index) > 0.45
    };
    let named = chains.iter().position(|chain| named_finger(skeleton, chain) == Some(Finger::Thumb));
    named.or(best(0..chains.len(), thumb_like).filter(is_thumb))
}

fn named_finger(skeleton: &Skeleton, chain: &[JointId]) -> Option<Finger> {
    chain
        .iter()
        .find_map(|&joint| if let Some(NamedPart::Digit(finger)) = skeleton[joint].hint.part { finger } else { None })
}

/// A finger's chain without any bone of the palm.
fn from_knuckle<'a>(skeleton: &Skeleton, wrist: JointId, chain: &'a [JointId]) -> &'a [JointId] {
    &chain[usize::from(has_metacarpal(skeleton, wrist, chain))..]
}

/// Up to five unbranched runs of bones below `palm` that are shaped like fingers.
fn chains(skeleton: &Skeleton, palm: JointId, wrist: JointId) -> Vec<Vec<JointId>> {
    let is_part = |joint: &JointId| skeleton[*joint].is_bone && !skeleton[*joint].hint.extra;
    let children = |joint: JointId| skeleton[joint].children.iter().copied().filter(is_part).take(MOST_CHAINS);
    let (mut chains, mut starts) = (Vec::new(), Vec::from_iter(children(palm)));
    while let Some(start) = starts.pop().filter(|_| chains.len() < MOST_CHAINS) {
        let next = |&joint: &JointId| {
            best(children(joint), |&child| skeleton[child].levels as f32 + skeleton[child].reach.min(0.5))
        };
        let chain: Vec<_> = std::iter::successors(Some(start), next).collect();
        // One palm bone may carry several fingers.
        match chain.iter().find(|&&joint| children(joint).filter(|&child| skeleton[child].levels > 1).count() > 1) {
            Some(&fork) => starts.extend(children(fork)),
            None => chains.push(chain),
        }
    }
    let forearm = skeleton.above(wrist).take(3).map(|joint| skeleton.distance(joint, wrist)).fold(0.0, f32::max);
    let span = |chain: &Vec<JointId>| skeleton.distance(wrist, chain[0]) + skeleton[chain[0]].reach;
    chains.retain(|chain| {
        chain.len() <= 6
            && span(chain) > 0.0
            && skeleton.distance(wrist, chain[0]) < 0.5 * forearm + skeleton[chain[0]].reach
    });

    // Sockets, props and sleeves are the odd ones out: unnamed and alone, or unlike the rest in joints or length.
    let is_named = |chain: &Vec<JointId>| {
        chain.iter().any(|&joint| matches!(skeleton[joint].hint.part, Some(NamedPart::Digit(_))))
    };
    let jointed = chains.iter().filter(|chain| chain.len() > 1).count();
    let stubs_count = jointed == 0 && chains.len() >= 3;
    chains.retain(|chain| is_named(chain) || stubs_count || jointed >= 2 && chain.len() > 1);
    chains.sort_by(|a, b| span(a).total_cmp(&span(b)));
    if let Some((usual_span, usual_count)) = chains.get(chains.len() / 2).map(|chain| (span(chain), chain.len())) {
        let oddness = |chain: &Vec<JointId>| {
            (span(chain) / usual_span).ln().abs() + 0.2 * chain.len().abs_diff(usual_count) as f32
                - when(is_named(chain), 2.0)
        };
        chains.retain(|chain| oddness(chain) < 1.2 && (is_named(chain) || span(chain) < 1.8 * usual_span));
        chains.sort_by(|a, b| oddness(a).total_cmp(&oddness(b)));
    }
    chains.truncate(5);
    chains
}

/// Whether a chain starts with a bone of the palm: one that is long and starts near the wrist.
fn has_metacarpal(skeleton: &Skeleton, wrist: JointId, chain: &[JointId]) -> bool {
    let [first, second, third, ..] = *chain else { return false };
    let (length, from_wrist) = (skeleton.distance(first, second), skeleton.distance(wrist, first));
    // With no hand, the wrist is one of the chains' own roots, which says nothing unless others start there too.
    let is_beside = |&other: &JointId| other != first && skeleton.distance(first, other) < 0.1 * length;
    let starts_at_wrist =
        first != wrist || skeleton[first].parent.is_some_and(|it| skeleton[it].children.iter().any(is_beside));
    starts_at_wrist && from_wrist < 0.1 * length
        || from_wrist < length && length > 1.25 * skeleton.distance(second, third) && chain.len() > 3
}

/// The unmapped joints that lie along an arm bone and hang from it.
pub(super) fn twists(skeleton: &Skeleton, bones: &Bones) -> Vec<Twist> {
    let mut twists = Vec::new();
    for side in Side::BOTH {
        for (bone, next) in [(Bone::UpperArm(side), Bone::LowerArm(side)), (Bone::LowerArm(side), Bone::Hand(side))] {
            let (Some(&start), Some(&end)) = (bones.get(&bone), bones.get(&next)) else { continue };
            let lies_along = |joint: JointId, first: f32| {
                let node = &skeleton[joint];
                let (along, off) = skeleton.along(start, end, node.position);
                let placed = match node.hint.twist {
                    true => (-0.1..1.1).contains(&along) && off < 0.25,
                    false => (first..0.95).contains(&along) && off < 0.06,
                };
                placed && node.is_bone && !node.hint.extra
            };
            let is_twist = |&joint: &JointId| {
                let leads_on = skeleton.rig.carries(joint, end)
                    || skeleton[joint].children.iter().any(|&child| lies_along(child, 0.1));
                lies_along(joint, if leads_on { -0.05 } else { 0.1 })
                    && !skeleton.rig.carries(end, joint)
                    && skeleton.between(start, joint).all(|above| !skeleton[above].is_bone || lies_along(above, -0.05))
                    && !bones.values().any(|&mapped| mapped == joint)
            };
            twists.extend(skeleton.below(start, 5).into_iter().filter(is_twist).map(|joint| Twist { joint, bone }));
        }
    }
    twists.sort_by_key(|twist| twist.joint);
    twists
}
