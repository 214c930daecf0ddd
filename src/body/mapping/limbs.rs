//! Runs of joints that could be an arm or a leg, and the pairs that they form.

use super::skeleton::Skeleton;
use super::{best, excess, misfit, when};
use crate::math::Vec3;
use crate::rig::{Bone, JointId, Side};

/// The most steps from one bone of a limb to the next, over twist joints and half segments.
const MOST_STEPS: usize = 8;
/// How many limbs of a kind are tried for a partner, and how many pairs go on. They cap the work.
const MOST_LIMBS: usize = 192;
const MOST_PAIRS: usize = 48;
/// The cost of a limb of one bone. It is high because any two leaves would do for a pair of them.
const STUB: f32 = 4.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Arm,
    Leg,
}

impl Kind {
    pub fn bones(self, side: Side) -> [Bone; 3] {
        match self {
            Self::Arm => [Bone::UpperArm(side), Bone::LowerArm(side), Bone::Hand(side)],
            Self::Leg => [Bone::UpperLeg(side), Bone::LowerLeg(side), Bone::Foot(side)],
        }
    }
}

/// One to three joints. The last may be a mere tip.
#[derive(Debug, Clone, Copy)]
pub(super) struct LimbCandidate {
    pub upper: JointId,
    pub lower: Option<JointId>,
    pub end: Option<JointId>,
    /// Of its two segments: guesses where a joint is lacking, and 0 with nothing to go by.
    lengths: [f32; 2],
    /// Whether any of its joints was given its role, which lifts the demands on its shape.
    pub is_given: bool,
    score: f32,
    /// The score with a reward for size, to compare limbs that are not yet part of a body.
    rank: f32,
}

impl LimbCandidate {
    pub fn joints(&self) -> impl Iterator<Item = JointId> + use<> {
        [Some(self.upper), self.lower, self.end].into_iter().flatten()
    }

    pub fn last(&self) -> JointId {
        self.end.or(self.lower).unwrap_or(self.upper)
    }

    /// From its first joint to its wrist or ankle, or else as far as it goes.
    pub fn span(&self, skeleton: &Skeleton) -> Vec3 {
        self.end.map_or(skeleton[self.last()].far_end, |end| skeleton[end].position) - skeleton[self.upper].position
    }

    /// To the wrist or the ankle, or 0 if that is unknown.
    pub fn length(&self) -> f32 {
        self.lengths[0] + self.lengths[1]
    }
}

/// Two limbs that mirror each other, in either order.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pair {
    pub limbs: [LimbCandidate; 2],
    /// The lowest joint that carries both.
    pub fork: JointId,
    /// Halfway between the upper joints.
    pub middle: Vec3,
    /// From the second upper joint to the first.
    pub across: Vec3,
    pub length: f32,
    /// The part of its cost that comes of the limbs being unalike.
    pub asymmetry: f32,
    pub score: f32,
    rank: f32,
}

impl Pair {
    pub fn is_given(&self) -> bool {
        self.limbs.iter().all(|limb| limb.is_given)
    }

    /// Whether both limbs end in fingers, the longest with at least so many bones.
    pub fn has_fingers(&self, skeleton: &Skeleton, bones: usize) -> bool {
        let is_hand = |end: JointId| has_fingers(skeleton, end) && skeleton[end].levels > bones;
        self.limbs.iter().all(|limb| limb.end.is_some_and(is_hand))
    }

    /// The legs of a body that has these arms and no legs: both are its `hips`.
    pub fn stumps(&self, hips: JointId, skeleton: &Skeleton) -> Self {
        let stump = LimbCandidate {
            upper: hips,
            lower: None,
            end: None,
            lengths: [0.0; 2],
            is_given: false,
            score: 0.0,
            rank: 0.0,
        };
        Self { limbs: [stump; 2], fork: hips, middle: skeleton[hips].position, length: 0.0, ..*self }
    }

    pub fn is_whole(&self) -> bool {
        self.limbs.iter().all(|limb| limb.end.is_some())
    }
}

/// The likeliest pairs of arms and of legs, best first.
pub(super) fn pairs(skeleton: &Skeleton) -> [Vec<Pair>; 2] {
    let runs = runs(skeleton);
    [Kind::Arm, Kind::Leg].map(|kind| {
        let worth: Vec<_> = (0..skeleton.nodes.len()).map(|joint| worth(skeleton, kind, joint)).collect();
        let mut limbs: Vec<_> = runs.iter().map(|&run| scored(skeleton, kind, run, &worth)).collect();
        limbs.sort_by(|a, b| b.rank.total_cmp(&a.rank));
        // One long chain has many readings, which must not crowd out the other chains.
        let mut readings = vec![[0; 3]; skeleton.nodes.len()];
        limbs.retain(|limb| {
            let count = &mut readings[limb.upper][limb.joints().count() - 1];
            *count += 1;
            *count <= if limb.end.is_some() { 2 } else { 1 }
        });
        limbs.truncate(MOST_LIMBS);
        drop_controls(skeleton, &mut limbs);

        let mut pairs: Vec<Pair> = Vec::new();
        for (index, a) in limbs.iter().enumerate() {
            let partners = limbs[index + 1..].iter().filter_map(|b| paired(skeleton, kind, a, b));
            pairs.extend(best(partners, |pair| pair.score));
        }
        pairs.sort_by(|a, b| b.rank.total_cmp(&a.rank));
        pairs.truncate(MOST_PAIRS);
        pairs
    })
}

/// Leaves out a limb if a copy in the same place carries its skin, as the D bones of an MMD model do.
/// Whatever tied the copy to it is lost in glTF.
fn drop_controls(skeleton: &Skeleton, limbs: &mut Vec<LimbCandidate>) {
    let mass = |limb: &LimbCandidate| limb.joints().map(|joint| skeleton[joint].mass).sum::<f32>();
    let whole = || limbs.iter().filter(|limb| limb.end.is_some());
    let skinned: Vec<_> = whole().map(|limb| (limb, mass(limb))).filter(|&(_, mass)| mass > 0.0).collect();
    let is_control = |limb: &&LimbCandidate| {
        let least = 4.0 * mass(limb);
        let is_copy = |(own, other): (JointId, JointId)| {
            skeleton.distance(own, other) < 0.02 * limb.length() && !skeleton.rig.carries(limb.upper, other)
        };
        skinned.iter().any(|&(other, mass)| mass > least && limb.joints().zip(other.joints()).all(is_copy))
    };
    let controls: Vec<_> = whole().filter(is_control).map(|limb| limb.upper).collect();
    limbs.retain(|limb| limb.is_given || !controls.contains(&limb.upper));
}

/// Every run of joints with the shape of a limb, scored for that shape alone.
fn runs(skeleton: &Skeleton) -> Vec<LimbCandidate> {
    let is_given = |joint: JointId| is_given(skeleton, joint);
    let segments: Vec<_> = (0..skeleton.nodes.len()).map(|end| segments_to(skeleton, end)).collect();

    let mut runs = Vec::new();
    let mut add = |upper, lower, end, lengths, cost: f32| {
        let mut limb = LimbCandidate { upper, lower, end, lengths, is_given: false, score: -cost, rank: 0.0 };
        limb.is_given = limb.joints().any(is_given);
        let is_dress = limb.joints().all(|joint| skeleton[joint].hint.extra && skeleton[joint].hint.part.is_none());
        if cost < 6.0 && !is_dress || limb.is_given {
            runs.push(limb);
        }
    };
    for (last, node) in skeleton.nodes.iter().enumerate() {
        if node.is_bone && (node.levels == 1 && node.reach == 0.0 || is_given(last)) {
            add(last, None, None, [0.0; 2], STUB);
        }
        for &(middle, second, second_cost) in &segments[last] {
            // With nothing to compare its length with, a segment cannot be trusted to span several joints.
            let is_plain = second_cost < 0.4 || is_given(last);
            if is_plain && node.is_bone {
                add(
                    middle,
                    Some(last),
                    None,
                    [second; 2],
                    1.5 + second_cost + excess(node.reach / second, 0.2, 0.3).min(2.0),
                );
            } else if is_plain {
                add(middle, None, None, [second / 2.0; 2], STUB + second_cost);
            }
            for &(upper, first, first_cost) in
                segments[middle].iter().filter(|_| node.reach < 6.0 * second || is_given(last))
            {
                let uneven = misfit((second / first / 0.95).ln(), 0.27);
                add(upper, Some(middle), Some(last), [first, second], first_cost + second_cost + uneven);
            }
        }
    }
    runs
}

/// Whether a joint was given the role of one of a limb's three bones.
fn is_given(skeleton: &Skeleton, joint: JointId) -> bool {
    let mut bones = [Kind::Arm, Kind::Leg].into_iter().flat_map(|kind| Side::BOTH.map(|side| kind.bones(side)));
    skeleton[joint].given.is_some_and(|given| bones.any(|bones| bones.contains(&given)))
}

/// The bones that could come before a joint in a limb, each with that segment's length and cost.
fn segments_to(skeleton: &Skeleton, end: JointId) -> Vec<(JointId, f32, f32)> {
    let starts = skeleton.above(end).take(if skeleton[end].counts { MOST_STEPS } else { 0 });
    let starts = starts.filter(|&start| skeleton[start].is_bone && skeleton[start].parent.is_some());
    let segments = starts.map(|start| (start, skeleton.distance(start, end), detour(skeleton, start, end)));
    let are_given = |start: JointId| is_given(skeleton, start) && is_given(skeleton, end);
    segments.filter(|&(start, length, cost)| length > 0.0 && cost < 3.0 || are_given(start)).collect()
}

/// The cost of taking the joints between two bones for helpers, which lie on the line between them.
fn detour(skeleton: &Skeleton, start: JointId, end: JointId) -> f32 {
    let cost = |joint: JointId| {
        let (along, off) = skeleton.along(start, end, skeleton[joint].position);
        let aside = misfit(off + (-along).max(along - 1.0).max(0.0), 0.04);
        match &skeleton[joint] {
            node if !node.is_bone => 0.0,
            node if node.hint.twist => 0.3 * aside,
            // A joint near the far end, or one that forks, is more likely the next bone itself.
            node => 0.25 + aside + when(along > 0.75, 0.25) + when(node.children.len() > 1, 0.3),
        }
    };
    skeleton.between(start, end).map(cost).sum()
}

/// What a joint is worth as the upper bone, the lower bone and the end of a limb.
fn worth(skeleton: &Skeleton, kind: Kind, joint: JointId) -> [f32; 3] {
    if !skeleton[joint].is_bone {
        return [0.0, 0.0, -0.5];
    }
    kind.bones(Side::Left).map(|bone| skeleton.support(joint, bone))
}

fn scored(skeleton: &Skeleton, kind: Kind, mut limb: LimbCandidate, worth: &[[f32; 3]]) -> LimbCandidate {
    limb.score += limb.joints().enumerate().map(|(slot, joint)| worth[joint][slot]).sum::<f32>();
    limb.score -= when(limb.joints().take(2).any(|joint| skeleton.is_held(joint)), STUB);
    if let (Some(lower), Some(end)) = (limb.lower, limb.end) {
        let (node, length) = (&skeleton[end], limb.length());
        // A hand may hold something long, so this cost is capped.
        let overhang = excess(node.reach / length, 0.4, 0.15).min(2.5);
        limb.score += match kind {
            Kind::Arm if has_fingers(skeleton, end) => 2.0 - 0.4 * overhang,
            // Some fingers grow straight from the forearm.
            Kind::Arm
                if skeleton[end].parent == Some(lower) && has_fingers(skeleton, lower) && node.reach < 0.4 * length =>
            {
                1.5
            }
            Kind::Arm => when(!skeleton.is_held(end), -overhang),
            Kind::Leg => {
                // A foot turns a corner, where a skirt or a tail runs on.
                let (along, off) = skeleton.along(lower, end, node.far_end);
                when(off > 0.1 && off > 0.6 * (along - 1.0).abs(), 1.2) - overhang
            }
        };
    }
    let size = skeleton[limb.upper].parent.map_or(0.0, |parent| skeleton.distance(parent, limb.upper));
    limb.rank = limb.score + 1.5 * (if limb.length() > 0.0 { limb.length() } else { size }).max(1e-12).ln();
    limb
}

/// Whether three or more chains fan out from a joint, or from its palm bones.
fn has_fingers(skeleton: &Skeleton, hand: JointId) -> bool {
    let chains =
        |joint: JointId| skeleton[joint].children.iter().take(16).filter(|&&child| skeleton[child].levels >= 2);
    let count = chains(hand).count();
    skeleton[hand].levels <= 8 && (count >= 3 || count == 2 && chains(hand).any(|&palm| chains(palm).count() >= 2))
}

fn paired(skeleton: &Skeleton, kind: Kind, a: &LimbCandidate, b: &LimbCandidate) -> Option<Pair> {
    let (given, length) = (a.is_given && b.is_given, (a.length() + b.length()) / 2.0);
    let unequal = (a.lengths[0] - b.lengths[0]).abs() + (a.lengths[1] - b.lengths[1]).abs();
    if !given && unequal > 0.2 * length {
        return None;
    }
    let across = skeleton.offset(b.upper, a.upper);
    let (width, depths) = (across.norm(), [a, b].map(|limb| skeleton[limb.upper].depth));
    if !given && (width <= 0.02 * length || depths[0].abs_diff(depths[1]) > 2) {
        return None;
    }
    let size = length.max(width).max(1e-12);
    let fork = skeleton.fork(a.upper, b.upper).filter(|&fork| fork != a.upper && fork != b.upper)?;
    let lopsided = (skeleton.distance(fork, a.upper) - skeleton.distance(fork, b.upper)).abs() / width.max(1e-12);
    let unlike = when(a.joints().count() != b.joints().count(), 1.5) + when(depths[0] != depths[1], 1.0);
    let asymmetry = unlike + misfit(unequal / size, 0.04) + misfit(lopsided, 0.15);
    let mut cost = asymmetry;
    // Parallel rigs of one limb, for control and for deforming, differ in little but these.
    cost += when(skeleton[a.upper].bones_below != skeleton[b.upper].bones_below, 0.1);
    cost += when(skeleton.rig.joints()[a.upper].name.len() > skeleton.rig.joints()[b.upper].name.len() + 1, 0.02);
    for limb in [a, b] {
        // What lies between the fork and a limb is short: a clavicle, a buttock, some helpers.
        let lead_in = skeleton.between(fork, limb.upper).filter(|&joint| skeleton[joint].is_bone);
        let (count, first) = (lead_in.clone().count(), lead_in.clone().last().unwrap_or(limb.upper));
        let span = skeleton.distance(first, limb.upper) / if length > 0.0 { length } else { 0.5 * size };
        // Else the last joint of any limb would pass for a whole one.
        cost += when(limb.lower.is_none() && span > 0.02, count as f32);
        // Twist joints and sleeves gather on the upper bone itself.
        cost += when(lead_in.clone().next().is_some_and(|parent| skeleton[parent].children.len() > 2), 0.8);
        let strides = std::iter::once(limb.upper).chain(lead_in.clone()).zip(lead_in);
        let strides = strides.filter(|&(below, above)| skeleton.distance(below, above) > 0.02 * size).count();
        cost += 0.1 * count.saturating_sub(1) as f32 + 0.9 * strides.saturating_sub(1) as f32;
        cost += match kind {
            Kind::Arm => excess(span, 0.35, 0.1) - when(span > 0.02, 0.3),
            Kind::Leg => excess(span, 0.2, 0.1),
        };
    }
    let middle = skeleton[b.upper].position + across / 2.0;
    Some(Pair {
        limbs: [*a, *b],
        fork,
        middle,
        across,
        length,
        asymmetry,
        score: a.score + b.score - cost,
        rank: a.rank + b.rank - cost,
    })
}
