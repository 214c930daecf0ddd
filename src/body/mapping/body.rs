//! The arms, legs and head that make the best body, and whether that body is a humanoid's.

use super::candidate::{BodyCandidate, HEAD};
use super::limbs::{self, Kind, Pair};
use super::names::NamedPart;
use super::skeleton::Skeleton;
use super::{REQUIRED, Unmapped, best, excess, feet, hands, misfit, torso, when};
use crate::math::{Vec3, unit_or};
use crate::rig::{Bone, JointId, Side};

/// The worst score of a body that is still taken for one.
const LEAST_SCORE: f32 = -12.0;

impl BodyCandidate {
    pub fn find(skeleton: &Skeleton) -> Result<Self, Unmapped> {
        let [arms, legs] = limbs::pairs(skeleton);
        let combinations = legs.iter().flat_map(|legs| arms.iter().map(move |arms| (arms, legs)));
        let mut winner: Option<Self> = None;
        for (arms, legs) in combinations {
            let Some(mut body) = Self::join(skeleton, arms, legs) else { continue };
            let to_beat = winner.map_or(f32::MIN, |winner| winner.rank());
            if body.rank() + HEAD > to_beat {
                body.head = torso::head(skeleton, &body);
                body.score += body.head.map_or(0.0, |head| body.head_score(skeleton, head));
                winner = if body.rank() > to_beat { Some(body) } else { winner };
            }
        }
        if let Some(body) = &mut winner {
            feet::find_detached(skeleton, body);
        }
        match winner.map(|body| (body, body.fault(skeleton, &legs))) {
            Some((body, None)) => Ok(body),
            Some((body, Some(reason))) if body.arms.is_whole() && body.legs.is_whole() && body.is_sound() => {
                Err(Unmapped::NotHumanoid(reason.into()))
            }
            _ => Err(incomplete(skeleton, &arms, &legs)),
        }
    }

    /// A body with a head and these arms above its `hips`, and legs of no length there.
    pub fn upper(skeleton: &Skeleton, arms: Pair, hips: JointId) -> Option<Self> {
        let spine = arms.middle - skeleton[hips].position;
        let (legs, up, torso) = (arms.stumps(hips, skeleton), unit_or(spine, Vec3::y()), spine.norm());
        let mut body = Self { arms, legs, root: hips, head: None, up, torso, asymmetry: 0.0, score: 0.0 };
        body.head = Some(torso::head(skeleton, &body).filter(|&head| body.head_score(skeleton, head) > 0.5 * HEAD)?);
        Some(body)
    }

    /// The bones of a body that has no legs.
    pub fn upper_bones(self, skeleton: &Skeleton) -> Vec<(Bone, JointId)> {
        let mut bones = self.bones(skeleton);
        bones.retain(|(bone, _)| !matches!(bone, Bone::UpperLeg(_)));
        bones
    }

    /// Scores how two pairs fit together, if they do at all.
    fn join(skeleton: &Skeleton, arms: &Pair, legs: &Pair) -> Option<Self> {
        let spine = arms.middle - legs.middle;
        let (up, torso) = (unit_or(spine, Vec3::y()), spine.norm().max(1e-12));
        let [shoulders, hips] = [arms, legs].map(|pair| unit_or(pair.across, Vec3::x()));
        let (skew, tilt) = (shoulders.cross(&hips).norm(), shoulders.dot(&up).abs().max(hips.dot(&up).abs()));
        if !(arms.is_given() && legs.is_given()) && (skew > 0.85 || tilt > 0.6 || torso < 0.1 * legs.length) {
            return None;
        }
        let root = skeleton.fork(arms.fork, legs.fork)?;
        let carries =
            |a: &Pair, b: &Pair| a.limbs.iter().any(|a| b.limbs.iter().any(|b| skeleton.rig.carries(a.upper, b.upper)));
        if carries(arms, legs) || carries(legs, arms) {
            return None;
        }
        let mut cost = misfit(skew, 0.25) + misfit(tilt, 0.15);
        let (asymmetry, score) = (cost + arms.asymmetry + legs.asymmetry, arms.score + legs.score);
        let mut body = Self { arms: *arms, legs: *legs, root, head: None, up, torso, asymmetry, score };
        // Skeletons grow from the hips, so the legs fork near the root and the arms do not.
        cost += 0.7 * (skeleton[legs.fork].depth - skeleton[root].depth).saturating_sub(1) as f32;
        cost += when(arms.fork == root, 2.0);
        // A joint that carries many chains is a head with hair rather than a chest.
        cost += (0.25 * skeleton[arms.fork].children.len().saturating_sub(4) as f32).min(1.0);
        // The cap lets an animal's four legs win over, say, its forelegs and ears.
        cost += excess(body.stoop(skeleton), 0.3, 0.25).min(3.0);
        cost += excess((legs.across.norm() / arms.across.norm().max(1e-12)).ln(), -0.15, 0.25);
        cost += misfit((body.leg_length() / torso / 1.5).ln(), 0.6);
        if arms.length > 0.0 {
            cost += misfit((arms.length / (torso + body.leg_length()) / 0.45).ln(), 0.3);
        }
        // Wings, capes and skirts start in front of the spine or behind it.
        let forward = hips.cross(&up);
        for pair in [arms, legs] {
            cost += misfit((pair.middle - skeleton[pair.fork].position).dot(&forward) / torso, 0.15).min(2.0);
        }
        body.score -= cost;
        Some(body)
    }

    /// The score with a reward for size: a body spans its skeleton, where a hand or a skirt is a part of one.
    fn rank(&self) -> f32 {
        self.score + 3.0 * (self.torso + self.legs.length).ln() + 2.0 * self.legs.length.max(0.4 * self.torso).ln()
    }

    /// The angle between the torso and the leg that is most in line with it.
    fn stoop(&self, skeleton: &Skeleton) -> f32 {
        let cosines = self.legs.limbs.map(|leg| unit_or(-leg.span(skeleton), self.up).dot(&self.up));
        cosines[0].max(cosines[1]).clamp(-1.0, 1.0).acos()
    }

    /// Whether it is regular enough not to be an accident. The less there is to it, the more regular it must be.
    fn is_sound(&self) -> bool {
        let joints = self.arms.limbs[0].joints().chain(self.legs.limbs[0].joints()).count() as f32;
        let stubs = [self.arms, self.legs].iter().filter(|pair| pair.limbs[0].lower.is_none()).count() as f32;
        self.asymmetry < 0.5 * joints + 0.4 * self.score.max(0.0) && self.score + 4.0 * stubs > LEAST_SCORE
    }

    /// Why this is no humanoid's body.
    fn fault(&self, skeleton: &Skeleton, all_legs: &[Pair]) -> Option<&'static str> {
        if self.arms.is_given() && self.legs.is_given() {
            return None;
        }
        let upright = self.up.y > 0.7;
        let fingered = self.arms.has_fingers(skeleton, 2);
        let whole = self.legs.is_whole() && self.arms.limbs.iter().all(|arm| arm.lower.is_some());
        // A torso that is level in a Y-up file is more often an animal's than a Z-up figure's.
        let most_stoop: f32 = match (upright, fingered) {
            (true, true) => 100.0,
            (true, false) | (false, true) => 55.0,
            (false, false) => 35.0,
        };
        if self.stoop(skeleton) > most_stoop.to_radians() {
            return Some("its legs are not in line with its torso, as an animal's are not");
        }
        let hangs = |pair: &Pair| pair.limbs.iter().all(|limb| unit_or(limb.span(skeleton), Vec3::y()).y < -0.5);
        if self.up.y.abs() < 0.5 && hangs(&self.arms) && hangs(&self.legs) {
            return Some("it stands on all fours");
        }
        if !fingered && self.is_bird(skeleton) {
            return Some("it has the neck and the legs of a bird");
        }
        if all_legs.iter().any(|other| self.also_stands_on(skeleton, other)) {
            return Some("it stands on more than two legs");
        }
        // Stubs for limbs could be wheels or rotors, so they need the rest of the picture.
        let jointed = self.legs.length > 0.0 && self.arms.length > 0.0;
        let convincing = match self.head {
            Some(_) if self.arms.fork == self.root => upright && (jointed || is_named_like_one(skeleton)),
            Some(_) => upright || jointed,
            None => whole && upright && self.score > 0.0,
        };
        (!convincing || !self.is_sound()).then_some("its limbs are not placed as a humanoid's are")
    }

    /// Whether its trunk is short beside a long neck, or beside legs that have a third long bone.
    fn is_bird(&self, skeleton: &Skeleton) -> bool {
        let has_thigh_above = |leg: &limbs::LimbCandidate| {
            let thigh = skeleton.between(self.legs.fork, leg.upper).next();
            thigh.is_some_and(|thigh| skeleton.offset(leg.upper, thigh).dot(&self.up) > 0.2 * self.legs.length)
        };
        let named = skeleton.bones().find(|&joint| skeleton[joint].hint.part == Some(NamedPart::Head));
        let has_long_neck = named.or(self.head).is_some_and(|head| {
            let base = skeleton.fork(head, self.arms.fork).unwrap_or(head);
            skeleton.between(base, head).count() > 3
                && (skeleton[head].position - self.arms.middle).norm() > 1.2 * self.torso
        });
        self.legs.is_whole()
            && (has_long_neck || self.torso < 0.45 * self.legs.length && self.legs.limbs.iter().all(has_thigh_above))
    }

    /// Whether another pair reaches the ground from the same trunk, well ahead of the legs or behind them.
    fn also_stands_on(&self, skeleton: &Skeleton, other: &Pair) -> bool {
        let foot = |pair: &Pair| pair.limbs.map(|limb| skeleton[limb.last()].position).iter().sum::<Vec3>() / 2.0;
        let (leg, apart) = (self.legs.middle - foot(&self.legs), other.middle - self.legs.middle);
        let down = -unit_or(leg, self.up);
        let trunk = skeleton.fork(other.fork, self.root).is_some_and(|fork| fork == other.fork || fork == self.root);
        trunk
            && other.is_whole()
            && other.score > -4.0
            && apart.cross(&down).norm() > 0.7 * leg.norm().max(other.across.norm())
            && apart.dot(&down).abs() < 0.5 * leg.norm()
            && (foot(other) - other.middle).dot(&down) > 0.65 * leg.norm()
    }

    /// Every bone that it has, the surest first.
    pub fn bones(mut self, skeleton: &Skeleton) -> Vec<(Bone, JointId)> {
        let forward = self.put_left_first(skeleton);
        let mut bones = vec![(Bone::Hips, torso::hips(skeleton, &self))];
        for (side, (arm, leg)) in Side::BOTH.into_iter().zip(self.arms.limbs.into_iter().zip(self.legs.limbs)) {
            let hand = hands::hand(skeleton, &arm);
            bones.extend(
                Kind::Arm.bones(side).into_iter().zip([Some(arm.upper), arm.lower, hand].into_iter().flatten()),
            );
            bones.extend(Kind::Leg.bones(side).into_iter().zip(leg.joints()));
            bones.extend(hands::shoulder(skeleton, &self.arms, &arm).map(|joint| (Bone::Shoulder(side), joint)));
            bones.extend(
                leg.end.and_then(|foot| feet::toes(skeleton, foot, forward)).map(|joint| (Bone::Toes(side), joint)),
            );
            if let Some((palm, wrist)) = hand.map(|hand| (hand, hand)).or_else(|| hands::bare_wrist(skeleton, &arm)) {
                bones.extend(hands::fingers(skeleton, side, palm, wrist, forward));
            }
        }
        bones.extend(torso::spine_to_head(skeleton, &self, bones[0].1));
        bones.retain(|&(_, joint)| skeleton[joint].is_bone);
        bones
    }

    /// Orders both pairs as left and right, and returns the way that the body faces.
    fn put_left_first(&mut self, skeleton: &Skeleton) -> Vec3 {
        let turn = |pair: &mut Pair| {
            pair.limbs.reverse();
            pair.across = -pair.across;
        };
        let given = |pair: &Pair| vote(pair, |joint| skeleton.given_side(joint));
        if self.arms.across.dot(&self.legs.across) < 0.0 {
            turn(&mut self.arms);
        }
        let forward = unit_or(self.legs.across.cross(&self.up), Vec3::z());
        let bulge = |pair: &Pair| -> f32 {
            let bulges = pair.limbs.iter().filter_map(|limb| {
                let (middle, end) = (limb.lower?, limb.end?);
                let along = skeleton.along(limb.upper, end, skeleton[middle].position).0;
                let bulge = skeleton.offset(limb.upper, middle) - skeleton.offset(limb.upper, end) * along;
                Some((bulge.dot(&forward) / (0.05 * pair.length)).clamp(-1.0, 1.0))
            });
            bulges.sum()
        };
        let named = |pair: &Pair| vote(pair, |joint| skeleton[joint].hint.side);
        let feet: f32 =
            self.legs.limbs.iter().map(|leg| feet::pointing(skeleton, leg, forward, self.leg_length())).sum();
        // Knees point forward and elbows back. Failing all else, a figure faces +Z, or -Y if Z is up.
        let shape = 2.5 * feet + bulge(&self.legs) - 0.3 * bulge(&self.arms) + 0.4 * (forward.z - forward.y);
        let odds =
            shape + 0.35 * (named(&self.arms) + named(&self.legs)) + 100.0 * (given(&self.arms) + given(&self.legs));
        for pair in [&mut self.arms, &mut self.legs] {
            if (if given(pair) == 0.0 { odds } else { given(pair) }) < 0.0 {
                turn(pair);
            }
        }
        forward * odds.signum()
    }
}

/// From -2 to 2: how far the sides of its joints say that the first limb of a pair is the left one.
fn vote(pair: &Pair, side_of: impl Fn(JointId) -> Option<Side>) -> f32 {
    let [first, second] = pair.limbs.map(|limb| limb.joints().find_map(&side_of).map_or(0.0, Side::sign));
    first - second
}

/// The verdict on a skeleton without a body: what it lacks, if it has a part of one.
fn incomplete(skeleton: &Skeleton, arms: &[Pair], legs: &[Pair]) -> Unmapped {
    let stands = |legs: &&Pair| {
        let upright = legs.limbs.iter().all(|leg| skeleton.offset(leg.last(), leg.upper).y > 0.8 * legs.length);
        let mut above = skeleton.below(legs.fork, 8).into_iter().map(|joint| skeleton[joint].position - legs.middle);
        let torso = above.any(|offset| offset.y > 0.4 * legs.length && offset.xz().norm() < 0.4 * offset.y);
        legs.is_whole() && legs.score > 0.0 && upright && torso
    };
    let has_arms = arms.iter().any(|arms| arms.has_fingers(skeleton, 3));
    let has_legs = best(legs, |legs| legs.score).filter(stands).is_some();

    let lacks = |bone: &Bone| match bone {
        Bone::UpperArm(_) => has_legs || !has_arms,
        _ => !has_legs,
    };
    if has_legs || has_arms || is_named_like_one(skeleton) {
        Unmapped::Missing(REQUIRED.into_iter().filter(lacks).collect())
    } else {
        Unmapped::NotHumanoid("it has no torso with two arms above two legs".into())
    }
}

fn is_named_like_one(skeleton: &Skeleton) -> bool {
    use NamedPart::*;
    let parts = || skeleton.nodes.iter().filter_map(|node| node.hint.part);
    [[UpperArm, Arm, Forearm], [Thigh, Leg, Shin], [Hip, Spine, Head]]
        .iter()
        .all(|any| parts().any(|part| any.contains(&part)))
}
