//! Keeping the feet within reach without snapping the knees.
//!
//! Near full stretch a millimetre of reach is several degrees of knee, so corrections that are smooth
//! as distances still jerk the knee. They are smoothed as *bend* instead: the sine of half the knee's
//! angle, for a leg whose two bones are equal.

use simba::simd::SimdComplexField;

use super::Draft;
use super::feet::FootPlan;
use crate::math::{Frames, Lanes, Vec3, Wide, smoothstep, splat, unit_or};
use crate::parallel;

/// The share of the source's bend that a knee keeps when it has to reach.
const BEND_KEPT: f32 = 0.75;
/// The time over which the hips ease into giving way, and that over which a knee's extra bend is smoothed.
const GIVE_SECONDS: f32 = 0.1;
const KNEE_SECONDS: f32 = 0.1;
/// The most that a knee bends, unless the source's bends more.
const MOST_KNEE: f32 = 150f32.to_radians();
/// Rather than let a planted foot slide, a leg folds to this share of its shortest reach.
const SQUEEZE: f32 = 0.5;
/// The most that the hips give, as a share of the leg.
const MOST_GIVE: f32 = 0.35;

/// One leg, while its foot's goal and the hips are reconciled.
struct Leg<'a> {
    length: Wide,
    /// Its reach when the knee is bent as far as it should be.
    folded: Wide,
    /// Its reach when it is folded flat.
    flat: Wide,
    /// The hip joint, before the body's shift.
    hip: Frames<Vec3<Wide>>,
    preferred_bend: Frames<Wide>,
    foot: &'a mut FootPlan,
}

/// Turns a leg's bend into its reach as a share of its length, or the other way round.
fn complement(share: Wide) -> Wide {
    (Wide::ONE - share * share).at_least(Wide::ZERO).simd_sqrt()
}

impl Leg<'_> {
    fn to_foot(&self, draft: &Draft, block: usize) -> Vec3<Wide> {
        self.foot.ankle.blocks()[block] - self.hip.blocks()[block] - draft.shift.blocks()[block]
    }

    /// The nearest that the foot may come to the hip.
    fn shortest(&self, block: usize) -> Wide {
        self.folded.at_most(complement(self.preferred_bend.blocks()[block]) * self.length)
    }

    /// How far the hip must rise for the foot to be no nearer than [`Self::shortest`]. A body on the ground stays there.
    fn rise_needed(&self, draft: &Draft, block: usize) -> Wide {
        let (to_foot, folded, foot) = (self.to_foot(draft, block), self.shortest(block), &self.foot);
        let height = (folded * folded - to_foot.xz().norm_squared()).at_least(Wide::ZERO).simd_sqrt();
        let room = (foot.ankle.blocks()[block].y - foot.lowest.blocks()[block]) * foot.airborne.blocks()[block];
        (height + to_foot.y - room).at_most(height) * (Wide::ONE - draft.grounded.blocks()[block])
    }

    /// The last resort for a foot that is still too near or too far: it slides, but stays on the ground.
    fn slide_into_reach(&mut self, draft: &Draft, block: usize) {
        let (to_foot, nearest) =
            (self.to_foot(draft, block), self.flat.at_least(self.shortest(block) * splat(SQUEEZE)));
        let level_at = |reach: Wide| (reach * reach - to_foot.y * to_foot.y).at_least(Wide::ZERO).simd_sqrt();
        let level = Vec3::new(to_foot.x, Wide::ZERO, to_foot.z);
        // A leg that points down would have to slide a long way to gain little, so it is left to fall short.
        let farthest = level_at(self.length).at_least(self.length * splat(0.75));
        let wanted = level.norm().at_most(farthest).at_least(level_at(nearest));
        self.foot.ankle.blocks_mut()[block] += unit_or(level, splat(Vec3::z())) * (wanted - level.norm());
    }

    /// How far the hip must drop for the foot to be at the reach of this bend. It is negative for a rise.
    fn drop_for(&self, draft: &Draft, block: usize, bend: Wide) -> Wide {
        let (to_foot, reach) = (self.to_foot(draft, block), complement(bend) * self.length);
        let height = (reach * reach - to_foot.xz().norm_squared()).at_least(reach * reach * splat(0.04)).simd_sqrt();
        let standing = smoothstep(0.15, 0.4, -to_foot.y / self.length) * (Wide::ONE - draft.grounded.blocks()[block]);
        (-to_foot.y - height) * standing
    }

    /// The least bend on each frame that keeps the knee from snapping, given where the foot is now.
    fn smooth_bend(&self, draft: &Draft) -> Frames<Wide> {
        let preferred = |block: usize| self.preferred_bend.blocks()[block];
        let mut extra = Frames::from_blocks(self.hip.len(), |block| {
            complement(self.to_foot(draft, block).norm() / self.length).at_least(preferred(block) * splat(BEND_KEPT))
                - preferred(block)
        });
        draft.timeline.fill_dips(&mut extra, KNEE_SECONDS);
        extra.update(|block, bend| {
            // A deep bend is not sensitive, and is left as it is.
            let own = complement(self.to_foot(draft, block).norm() / self.length);
            let smooth = (preferred(block) + *bend).within(0.0, 1.0);
            *bend = smooth + (own - smooth) * smoothstep(0.5, 0.8, own);
        });
        extra
    }
}

impl Draft<'_> {
    /// Moves the hips to suit the planted feet, and then draws in the others.
    pub(super) fn give_way(&mut self, feet: &mut [FootPlan; 2]) {
        let mut legs = self.legs(feet);
        self.match_source_knees(&mut legs);
        self.shift_for(&mut legs, Vec3::y(), GIVE_SECONDS, |draft, _, leg, block| leg.rise_needed(draft, block));
        let bends = legs.each_ref().map(|leg| {
            Frames::from_blocks(leg.hip.len(), |block| leg.preferred_bend.blocks()[block] * splat(BEND_KEPT))
        });
        self.shift_for(&mut legs, -Vec3::y(), GIVE_SECONDS, |draft, side, leg, block| {
            leg.drop_for(draft, block, bends[side].blocks()[block])
        });
        // What dropping cannot fix, as when sitting with the legs out, is left to a level shift.
        for way in [Vec3::x(), -Vec3::x(), Vec3::z(), -Vec3::z()] {
            self.shift_for(&mut legs, way, GIVE_SECONDS, |draft, side, leg, block| {
                let to_foot = leg.to_foot(draft, block);
                let (distance, reach) = (to_foot.norm(), complement(bends[side].blocks()[block]) * leg.length);
                let level_squared = to_foot.xz().norm_squared().at_least(leg.length * leg.length * splat(0.3));
                (distance - reach * splat(1.0001)).at_least(Wide::ZERO)
                    * distance
                    * to_foot.dot(&splat::<Vec3<Wide>>(way))
                    / level_squared
            });
        }
        self.ease(&mut legs);
    }

    /// The last part of [`Self::give_way`] alone, for feet that have been moved since.
    pub(super) fn ease_knees(&mut self, feet: &mut [FootPlan; 2]) {
        let mut legs = self.legs(feet);
        self.ease(&mut legs);
    }

    fn legs<'a>(&self, feet: &'a mut [FootPlan; 2]) -> [Leg<'a>; 2] {
        let (body, view) = (self.body, self.preferred());
        let [left, right] = feet;
        [(0, left), (1, right)].map(|(side, foot)| {
            let (limb, length) = (&body.legs[side], splat::<Wide>(body.legs[side].length));
            let hip = view.each(|block| view.position(limb.upper, block));
            let preferred_bend =
                view.each(|block| complement((view.tip(limb, block) - hip.blocks()[block]).norm() / length));
            let thigh = (body.at_rest(limb.lower) - body.at_rest(limb.upper)).norm();
            let folded =
                splat((limb.length.powi(2) - 2.0 * thigh * (limb.length - thigh) * (1.0 - MOST_KNEE.cos())).sqrt());
            Leg { length, folded, flat: splat((2.0 * thigh - limb.length).abs()), hip, preferred_bend, foot }
        })
    }

    /// Smooths each knee's bend: through the hips while its foot is planted, and otherwise through the foot.
    fn ease(&mut self, legs: &mut [Leg; 2]) {
        for _ in 0..2 {
            let bends = parallel::sides(self.timing.frames(), |side| legs[side].smooth_bend(self));
            self.shift_for(legs, -Vec3::y(), GIVE_SECONDS / 3.0, |draft, side, leg, block| {
                leg.drop_for(draft, block, bends[side].blocks()[block])
            });
        }
        // A drop for a leg that is stretched out, as in a low sweep, may have squashed the other.
        self.shift_for(legs, Vec3::y(), GIVE_SECONDS, |draft, _, leg, block| leg.rise_needed(draft, block));

        for leg in legs {
            let bend = leg.smooth_bend(self);
            for block in 0..self.timing.blocks() {
                let to_foot = leg.to_foot(self, block);
                let distance = to_foot.norm().at_least(splat(1e-9));
                let excess = distance
                    - distance.at_most(complement(bend.blocks()[block]) * leg.length).at_least(leg.shortest(block));
                let lifted = smoothstep(0.999, 0.99, leg.foot.held.blocks()[block]);
                let ankle = &mut leg.foot.ankle.blocks_mut()[block];
                *ankle -= to_foot * (excess * lifted / distance);
                ankle.y = ankle.y.at_least(leg.foot.lowest.blocks()[block]);
                leg.slide_into_reach(self, block);
            }
        }
    }

    /// Raises or lowers the hips until the straighter planted leg bends about as the source's does.
    /// Without it, every error in ankle height would go into the knees.
    fn match_source_knees(&mut self, legs: &mut [Leg; 2]) {
        let support = |block: usize| legs[0].foot.held.blocks()[block].at_least(legs[1].foot.held.blocks()[block]);
        let mut drops = Frames::from_blocks(self.timing.frames(), |block| {
            let [left, right] = legs.each_ref().map(|leg| {
                let bend = leg.preferred_bend.blocks()[block];
                // A deep bend is a crouch or a seat, whose height matters more than the knee's angle.
                (leg.drop_for(self, block, bend) * smoothstep(0.6, 0.35, bend), leg.foot.held.blocks()[block])
            });
            let (higher, total) = (left.0.at_least(right.0), (left.1 + right.1).at_least(splat(1e-6)));
            let mean = (left.0 * left.1 + right.0 * right.1) / total;
            (mean + (higher - mean) * left.1 * right.1) * support(block)
        });
        self.timeline.blur(&mut drops, GIVE_SECONDS);
        self.shift_by(legs, -Vec3::y(), &drops);
    }

    /// Shifts the hips one `way`, by the most that any planted leg needs, easing in and out over `seconds`.
    fn shift_for(
        &mut self,
        legs: &mut [Leg; 2],
        way: Vec3,
        seconds: f32,
        need: impl Fn(&Self, usize, &Leg, usize) -> Wide + Sync,
    ) {
        // A rise is for any foot that would be squashed into the ground, planted or not.
        let weight = |leg: &Leg, block: usize| {
            if way.y > 0.0 { Wide::ONE } else { smoothstep(0.7, 1.0, leg.foot.held.blocks()[block]) }
        };
        let mut needed = Frames::from_blocks(self.timing.frames(), |block| {
            let [left, right] = [0, 1].map(|side| need(self, side, &legs[side], block) * weight(&legs[side], block));
            left.at_least(right).at_least(Wide::ZERO)
        });
        if needed.any_above(0.0) {
            self.timeline.envelope(&mut needed, seconds);
            self.shift_by(legs, way, &needed);
        }
    }

    /// Shifts the hips. Feet in the air go along.
    fn shift_by(&mut self, legs: &mut [Leg; 2], way: Vec3, distances: &Frames<Wide>) {
        let most = MOST_GIVE * self.body.leg_length();
        for (block, (shift, distance)) in self.shift.blocks_mut().iter_mut().zip(distances.blocks()).enumerate() {
            let step = splat::<Vec3<Wide>>(way) * distance.within(-most, most);
            *shift += step;
            for FootPlan { ankle, airborne, lowest, .. } in legs.iter_mut().map(|leg| &mut *leg.foot) {
                let ankle = &mut ankle.blocks_mut()[block];
                *ankle += step * airborne.blocks()[block];
                ankle.y = ankle.y.at_least(lowest.blocks()[block]);
            }
        }
    }
}
