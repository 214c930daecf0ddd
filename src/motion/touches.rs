//! What touches in a source, apart from its feet: its body and the floor, and its hands and its body.
//!
//! Gaps and speeds are in metres on a body of the standard height.

use super::support::{Strides, Support, meant_dips};
use super::{Motion, ground_steps};
use crate::body::figure::{Colliders, Figure, Region};
use crate::math::{Frames, Lanes, Placed, Vec3, Wide, smoothstep, splat};
use crate::parallel;

/// A hand this near a surface touches it, and one this far is free of it.
const TOUCHING: f32 = 0.012;
const FREE: f32 = 0.05;
/// A hand that moves over the body faster than this is only passing.
const PASSING: f32 = 0.8;
/// A part this high is clear of the floor, unless it is little higher when the body stands.
const CLEAR: f32 = 0.16;
/// How wrong the thickness of a body with no mesh may be.
const THICKNESS_DOUBT: f32 = 0.03;
/// The middles of two hands are together at the first of these distances, and apart at the second.
const TOGETHER: [f32; 2] = [0.16, 0.34];
/// Hands that hold one thing are no farther apart than this, and no faster beside each other.
const WIDEST_GRIP: f32 = 0.55;
const GRIP_SPEED: f32 = 0.2;
/// The time over which a touch eases in and out.
const EASE_SECONDS: f32 = 0.1;
const FAR: f32 = 1.0;

/// A part that comes down to the floor.
#[derive(Debug, Clone)]
pub(crate) struct Resting {
    pub region: Region,
    /// The height of its lowest point over the ground.
    pub clearance: Frames<Wide>,
    /// How firmly it is there, from 0 to 1.
    pub weight: Frames<Wide>,
}

/// How firmly one of the figure's pairs holds together, from 0 to 1. `None` is never.
#[derive(Debug, Clone, Default)]
pub(crate) struct PairContact {
    /// Its two surfaces.
    pub touch: Option<Frames<Wide>>,
    /// Where the mover is beside the collider, as for a hand on the face, or two on a weapon.
    pub place: Option<Frames<Wide>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Touches {
    /// How far the body is meant to go below its ground, in metres on a standard leg.
    pub dip: Frames<Wide>,
    pub resting: Vec<Resting>,
    /// How far the body sits, kneels or lies on the ground, from 0 to 1.
    pub grounded: Frames<Wide>,
    /// Each limb whose hand is ever planted.
    pub hands: Vec<(usize, Support)>,
    /// By pair.
    pub holds: Vec<PairContact>,
    /// Block by block, then pair by pair: where the mover is in the collider's frame, in the source's lengths, and the gap.
    pairs: Vec<(Vec3<Wide>, Wide)>,
}

impl Touches {
    pub(super) fn find(motion: &Motion) -> Self {
        let (view, timeline) = (&motion.view, &motion.timeline);
        let figure = view.figure;
        let (clearances, pairs) = measure(motion);
        let clearance = |block: usize, part: usize| clearances[block * figure.parts.len() + part].0;
        let middle = |block: usize, part: usize| clearances[block * figure.parts.len() + part].1;
        // A cape or a fingertip in the floor is no fall, so it is the middles of the parts that count.
        let mut dip = meant_dips(&view.each(|block| {
            let lowest = (0..figure.parts.len()).map(|part| middle(block, part)).fold(Wide::ZERO, Lanes::at_most);
            let feet = motion.feet.iter().map(|foot| foot.height.blocks()[block] - foot.ground.blocks()[block]);
            lowest.at_most(feet.fold(Wide::ZERO, Lanes::at_most) * splat(figure.size / figure.stature))
        }));
        dip.update(|_, dip| *dip *= splat(figure.stature / figure.size));

        let (mut resting, mut grounded) = (Vec::new(), view.each(|_| Wide::ZERO));
        for (index, part) in figure.parts.iter().enumerate().filter(|(_, part)| !figure.is_foot(part)) {
            // A shin is near the floor whenever its foot is. The knee is the thigh's lowest point, and the elbow the upper arm's.
            if matches!(part.region, Region::Lower(_) | Region::Other) {
                continue;
            }
            let clear = (0.6 * part.clearance / figure.stature).within(1e-3, CLEAR);
            let is_near = |block: usize| clearance(block, index).0.simd_lt(clear).any();
            if !(0..dip.blocks().len()).any(is_near) {
                continue;
            }
            // It has to have come down itself: a cape may brush the floor all along.
            let standing = (part.clearance + part.half_size.y) / figure.stature;
            let mut weight = view.each(|block| {
                let is_down = smoothstep(0.9 * standing, 0.7 * standing, middle(block, index));
                smoothstep(clear, 0.35 * clear, clearance(block, index)) * is_down
            });
            timeline.blur(&mut weight, EASE_SECONDS / 2.0);
            if part.region.limb().is_none_or(|limb| figure.limbs[limb].is_leg) {
                grounded.update(|block, grounded| *grounded = grounded.at_least(weight.blocks()[block]));
            }
            let doubt = splat::<Wide>(if figure.has_skin { 0.0 } else { THICKNESS_DOUBT });
            let clearance = view.each(|block| (clearance(block, index) - doubt).at_least(Wide::ZERO));
            resting.push(Resting { region: part.region, clearance, weight });
        }

        let low_hands =
            resting.iter().filter_map(|it| if let Region::End(limb) = it.region { Some(limb) } else { None });
        let hands = low_hands.map(|limb| {
            let (steps, allowance) =
                (ground_steps(motion.timing(), motion.ground_velocity), motion.ground_velocity.norm());
            let strides = Strides::new(view, &figure.limbs[limb]);
            (limb, strides.analyse(timeline, motion.must_close, &steps, &|_| 0.3 * allowance))
        });
        let hands = hands.filter(|(_, hand)| !hand.stances.is_empty()).collect();
        let mut touches =
            Self { dip, resting, grounded, hands, holds: vec![PairContact::default(); figure.pairs.len()], pairs };
        touches.holds = Vec::from_iter((0..figure.pairs.len()).map(|pair| touches.hold(motion, pair)));
        touches
    }

    /// Where a pair's mover is in its collider's frame, in the source's lengths.
    pub fn place(&self, pair: usize, block: usize) -> Vec3<Wide> {
        self.pairs[block * self.holds.len() + pair].0
    }

    /// A pair's gap. One that is wide is given as any large number.
    pub fn gap(&self, pair: usize, block: usize) -> Wide {
        self.pairs[block * self.holds.len() + pair].1
    }

    fn hold(&self, motion: &Motion, index: usize) -> PairContact {
        let (view, timeline, figure) = (&motion.view, &motion.timeline, motion.view.figure);
        let pair = &figure.pairs[index];
        if pair.ball.is_some() || figure.is_foot(&figure.parts[pair.mover]) || !figure.has_pair(pair) {
            return PairContact::default();
        }
        let (collider, per_stature) = (&figure.parts[pair.collider], splat::<Wide>(figure.stature.recip()));
        let is_other_hand = matches!(collider.region, Region::End(_));
        let near = view.each(|block| smoothstep(FREE, TOUCHING, self.gap(index, block)));
        if !is_other_hand && !near.any_above(0.01) {
            return PairContact::default();
        }
        let places = view.each(|block| (self.place(index, block) - splat::<Vec3<Wide>>(collider.centre)) * per_stature);
        let speeds = Frames::<Wide>::from_fn(timeline.frames, |frame| {
            let beside = |way| places.get(timeline.wrap(frame as isize + way).unwrap_or(frame));
            (beside(1) - beside(-1)).norm() * timeline.rate / 2.0
        });
        let eased = |mut weight: Frames<Wide>, seconds: f32| {
            timeline.fill_dips(&mut weight, seconds);
            weight.any_above(0.01).then_some(weight)
        };
        if !is_other_hand {
            let slow =
                view.each(|block| near.blocks()[block] * smoothstep(PASSING, PASSING / 2.0, speeds.blocks()[block]));
            let touch = eased(slow, EASE_SECONDS);
            return PairContact { place: touch.clone().filter(|_| collider.region == Region::Head), touch };
        }
        let mut grip = view.each(|block| {
            let steady = smoothstep(GRIP_SPEED, GRIP_SPEED / 2.0, speeds.blocks()[block]);
            steady
                * smoothstep(WIDEST_GRIP, 0.85 * WIDEST_GRIP, places.blocks()[block].norm())
                * self.are_ahead(figure, block)
        });
        timeline.blur(&mut grip, 3.0 * EASE_SECONDS);
        grip.update(|block, grip| {
            *grip = smoothstep(0.5, 1.0, *grip).at_least(smoothstep(
                TOGETHER[1],
                TOGETHER[0],
                places.blocks()[block].norm(),
            ));
        });
        // Claps and rubs are contacts too, though they are fast.
        PairContact { touch: eased(near, 0.0), place: eased(grip, EASE_SECONDS / 2.0) }
    }

    /// How surely both hands are out in front of the chest, from 0 to 1.
    fn are_ahead(&self, figure: &Figure, block: usize) -> Wide {
        let by_chest = figure
            .pairs
            .iter()
            .enumerate()
            .filter(|(_, pair)| pair.ball.is_none() && figure.parts[pair.collider].region == Region::Chest);
        by_chest.fold(Wide::ONE, |ahead, (index, pair)| {
            let chest = &figure.parts[pair.collider];
            let beyond = self.place(index, block).z - splat(chest.centre.z + chest.half_size.z);
            ahead * smoothstep(-0.03 * figure.stature, 0.03 * figure.stature, beyond)
        })
    }
}

type Heights = (Wide, Wide);

/// Block by block: the heights over the ground of each part's lowest point and its middle, and each pair's place and gap.
fn measure(motion: &Motion) -> (Vec<Heights>, Vec<(Vec3<Wide>, Wide)>) {
    let (view, figure) = (&motion.view, motion.view.figure);
    let per_stature = splat::<Wide>(figure.stature.recip());
    let spans = parallel::spans(view.frames(), |blocks| {
        let mut clearances = Vec::with_capacity(blocks.len() * figure.parts.len());
        let (mut pairs, mut colliders) = (Vec::with_capacity(blocks.len() * figure.pairs.len()), Colliders::new(view));
        for block in blocks {
            colliders.go_to(block);
            let ground = motion.ground(block) * splat(figure.size) + splat(figure.floor);
            clearances.extend(figure.parts.iter().enumerate().map(|(index, part)| {
                // Feet have stances, which tell their ground better.
                let lowest =
                    (!figure.is_foot(part)).then(|| colliders.lowest(index, ground + splat(CLEAR * figure.stature)));
                lowest.flatten().map_or((splat(FAR), splat(FAR)), |(lowest, _)| {
                    let middle = colliders.frame(index).place(splat(part.centre)).y;
                    ((lowest - ground) * per_stature, (middle - ground) * per_stature)
                })
            }));
            pairs.extend(figure.pairs.iter().map(|pair| {
                let [centre, place] = colliders.centre(pair);
                let is_near = figure.has_pair(pair) && colliders.is_near(pair, place, FREE * figure.stature);
                (place, if is_near { colliders.separation(pair, centre).gap(place) * per_stature } else { splat(FAR) })
            }));
        }
        (clearances, pairs)
    });
    let (clearances, pairs): (Vec<_>, Vec<_>) = spans.into_iter().unzip();
    (clearances.concat(), pairs.concat())
}
