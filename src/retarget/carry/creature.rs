//! Carrying a creature's legs across. They differ too much for rotations alone, so each paw is sent where the
//! source's is: over the ground while it is near that, and with the body when it is far from it.

use simba::simd::SimdComplexField;

use super::LimbPair;
use super::turns::Turns;
use crate::Result;
use crate::body::creature::{Creature, Leg, SPINE};
use crate::body::figure::view::BodyView;
use crate::math::{Frames, Lanes, Quat, Vec3, Wide, arc, smoothstep, splat, twist_between};
use crate::motion::Motion;
use crate::retarget::Retargeter;
use crate::solve::{Poses, solve};

/// The share of its length that a leg stretches to, unless the source's is straighter. Past it, joints snap.
const MOST_STRETCH: f32 = 0.98;
/// A lifted leg of unequal bones stays this [open](Fold::openness), a right angle, unless the source's folds further.
const LEAST_OPENNESS: f32 = 0.5;
/// Sway of the body that is faster than this is no change of heading.
const HEADING_SECONDS: f32 = 0.5;

impl Retargeter<'_> {
    /// Solves the legs of a body with these `turns`, which become the turns of the result.
    pub(super) fn place_paws(
        &self,
        turns: &mut Turns,
        motion: &Motion,
        from: &Creature,
        to: &Creature,
    ) -> Result<Poses> {
        let (poses, heading) = (solve(self.rig(), &turns.clip)?, heading(motion, from));
        let view = self.view(&poses);
        let mut goals = Vec::new();
        for (chain, pair) in self.pairing.limbs.iter().enumerate() {
            let leg = &to.figure.limbs[pair.own];
            let hips = view.each(|block| view.position(leg.links[0], block));
            let reaches = view.each(|block| reach(motion, [from, to], pair, &view, heading.blocks()[block], block));
            let swings = view.each(|block| arc(view.tip(leg, block) - hips.blocks()[block], reaches.blocks()[block]));
            leg.links.iter().for_each(|&link| turns.turn(link, &swings));
            goals.push((chain, view.each(|block| hips.blocks()[block] + reaches.blocks()[block])));
        }
        turns.clip.goals = self.target.goals(goals);
        let poses = solve(self.rig(), &turns.clip)?;
        turns.clip.goals.clear();
        for &link in self.pairing.limbs.iter().flat_map(|pair| &to.legs[pair.own].links) {
            turns.replace(link, |block| poses.block(block)[self.target.joints[link]].rotation);
        }
        Ok(poses)
    }
}

/// The steady turn of the body about the vertical.
fn heading(motion: &Motion, body: &Creature) -> Frames<Quat<Wide>> {
    // The body's left stays level when it rears, and its forward when it rolls.
    let (view, [x, y, z]) = (&motion.view, [Vec3::x(), Vec3::y(), Vec3::z()].map(splat::<Vec3<Wide>>));
    let lefts = view.each(|block| {
        let turns = body.part(SPINE).iter().map(|&joint| view.turn(joint, block));
        turns.map(|turn| turn * x + y.cross(&(turn * z))).sum::<Vec3<Wide>>()
    });
    let lefts = motion.timeline.blur_points(&lefts, HEADING_SECONDS);
    view.each(|block| twist_between(y, x, lefts.blocks()[block]))
}

/// The way from a target's hip to its paw.
fn reach(
    motion: &Motion,
    [from, to]: [&Creature; 2],
    pair: &LimbPair,
    view: &BodyView,
    heading: Quat<Wide>,
    block: usize,
) -> Vec3<Wide> {
    let (source, foot, ratio) = (&motion.view, &motion.feet[pair.source], to.size / from.size);
    let (leg, partner) = (&to.legs[pair.own], &from.legs[pair.source]);
    let paw = source.tip(&from.figure.limbs[pair.source], block);
    let stance_apart = leg.tip - to.centre() - (partner.tip - from.centre()) * ratio;
    let on_ground = (paw - source.centre(block)) * splat::<Wide>(ratio) + heading * splat::<Vec3<Wide>>(stance_apart)
        - (view.position(leg.hip(), block) - view.centre(block));

    // In the air it swings and folds from its own rest as the source's leg does from that one's.
    let (girdle, now) = (source.turn(partner.girdle, block), paw - source.position(partner.hip(), block));
    let swung = arc(girdle * splat::<Vec3<Wide>>(partner.span()), now) * girdle * splat::<Vec3<Wide>>(leg.span());
    let in_air = swung * (now.norm() / splat(partner.span().norm().max(1e-3 * partner.length)));

    // Rearing up is not toppling over.
    let [left, up] =
        [Vec3::x(), Vec3::y()].map(|way| source.turn(from.part(SPINE)[0], block) * splat::<Vec3<Wide>>(way));
    let toppled = smoothstep(0.5, 0.9, left.y.simd_abs()).at_least(smoothstep(-0.1, -0.4, up.y));
    let lifted = smoothstep(0.15, 0.6, (foot.height.blocks()[block] - foot.ground.blocks()[block]).simd_abs());
    let free = (lifted * (Wide::ONE - foot.planted.blocks()[block])).at_least(toppled);

    let reach = on_ground + (in_air - on_ground) * free;
    let stretch =
        (now.norm() / splat(partner.length)).within(if leg.links.len() > 1 { MOST_STRETCH } else { 1.0 }, 1.0);
    let distance = reach.norm().at_least(splat(1e-6 * leg.length));
    // A leg of unequal bones would fold flat, and flip, to come as near as the source's does.
    let (own, theirs) = (Fold::of(leg), Fold::of(partner));
    let openness = theirs.openness(now.norm()).at_most(own.openness(splat(leg.span().norm())));
    let unequal: f32 = smoothstep(0.2, 0.4, own.0[0].sqrt() / leg.length);
    let lifted = (Wide::ONE - foot.planted.blocks()[block]) * splat(unequal);
    let least = own.reach(openness.at_most(splat(LEAST_OPENNESS))) * lifted;
    reach * (distance.at_least(least).at_most(stretch * splat(leg.length)) / distance)
}

/// The squares of the least and the most that a leg can reach.
struct Fold([f32; 2]);

impl Fold {
    fn of(leg: &Leg) -> Self {
        let longest = leg.bones.iter().map(Vec3::norm).fold(0.0, f32::max);
        Self([(2.0 * longest - leg.length).max(0.0).powi(2), leg.length.powi(2)])
    }

    /// From 0 when it is folded flat to 1 when it is straight. For two bones, this depends on the knee's angle alone.
    fn openness(&self, reach: Wide) -> Wide {
        let [least, most] = self.0;
        ((reach * reach - splat(least)) / splat((most - least).max(1e-6 * most))).within(0.0, 1.0)
    }

    fn reach(&self, openness: Wide) -> Wide {
        let [least, most] = self.0;
        (splat::<Wide>(least) + openness * splat(most - least)).simd_sqrt()
    }
}
