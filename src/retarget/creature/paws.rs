//! Where the target's paws go: over the ground as the source's do, and with the body when they are far from it.

use simba::simd::{SimdComplexField, SimdValue};

use super::retargeter::Draft;
use crate::body::creature::leg::Leg;
use crate::math::{Frames, LANES, Lanes, Placed, Transform, Vec3, Wide, arc, blend, smoothstep, splat, transform};
use crate::parallel;
use crate::retarget::motion::{FootMotion, ground_steps, is_shallow};
use crate::retarget::stance::{Stance, hold};
use crate::retarget::{RetargetOptions, Travel};
use crate::solve::Poses;

/// The share of its length that a leg stretches to, unless the source's is straighter. Past it, joints snap.
const MOST_STRETCH: f32 = 0.98;
/// How deep a paw may be in the floor on a frame, and halfway to the next, in metres on a standard leg.
const SINK_ALLOWED: f32 = 0.0005;
const SINK_ALLOWED_BETWEEN: f32 = 0.0025;

/// One leg of the target, and the path of its tip over the ground.
pub(super) struct PawPlan<'a> {
    pub leg: &'a Leg,
    /// The source's leg, and what its paw does.
    partner: &'a Leg,
    pub foot: &'a FootMotion,
    pub ankle: Frames<Vec3<Wide>>,
    /// How far it is free of that path, from 0 to 1.
    pub free: Frames<Wide>,
    /// The farthest that the tip should be from the hip.
    pub longest: Frames<Wide>,
}

impl<'a> Draft<'a> {
    pub fn plan_paw(&self, own: usize, other: usize, options: &RetargetOptions) -> PawPlan<'a> {
        let (body, motion, source, view) = (self.body, self.motion, &self.motion.view, self.view(&self.preferred));
        let (leg, partner, foot) = (&body.legs[own], &source.body.legs[other], &motion.feet[other]);
        let stance_apart = leg.tip - body.centre() - (partner.tip - source.body.centre()) * self.ratio;
        let (mut poses, mut depths) = (Vec::new(), Vec::new());
        for block in 0..source.poses.timing().blocks() {
            let mut pose = view.paw(leg, block);
            depths.push(pose.ankle.y - leg.sole.lowest(&pose));
            pose.ankle = self.centre.blocks()[block]
                + (source.paw(partner, block).ankle - source.centre(block)) * splat::<Wide>(self.ratio)
                + motion.heading.blocks()[block] * splat::<Vec3<Wide>>(stance_apart);
            pose.ankle.y = self.height_of(foot.clearance.blocks()[block]) + depths[block];
            poses.push(pose);
        }
        let mut ankle = source.each(|block| poses[block].ankle);
        if !options.no_cleanup {
            let ground_steps = ground_steps(source.poses.timing(), motion.ground_velocity, body.size);
            let slips =
                leg.sole.slips(&poses, &ground_steps, |block| foot.planted.blocks()[block].0.reduce_add() > 0.0);
            // In place, the pace of a stroke is the animator's. It is only evened out if the ground is to stand still.
            let keeps_pace = motion.ground_velocity != Vec3::zeros() && options.travel != Travel::FromFeet;
            let kept = |stance: &Stance| if keeps_pace { body.size } else { stance.slide * body.size };
            let offsets = hold(
                &motion.timeline,
                &foot.stances,
                motion.must_close,
                |stance, step| slips.get(step) - foot.slip.get(step) * kept(stance),
                |stance, frame| (stance.level - foot.clearance.get(frame)) * body.size,
            );
            let offsets = Frames::<Vec3<Wide>>::from_fn(offsets.len(), |frame| offsets[frame]);
            for (block, ankle) in ankle.blocks_mut().iter_mut().enumerate() {
                *ankle += offsets.blocks()[block];
                ankle.y = ankle.y.at_least(self.lowest_allowed(foot, block) + depths[block]);
            }
        }

        let free = source.each(|block| {
            let lifted =
                smoothstep(0.15, 0.6, (foot.clearance.blocks()[block] - foot.ground.blocks()[block]).simd_abs());
            (lifted * (Wide::ONE - foot.planted.blocks()[block])).at_least(motion.toppled(block))
        });
        let longest = source.each(|block| {
            let stretch =
                (source.leg_tip(partner, block) - source.position(partner.hip(), block)).norm() / splat(partner.length);
            stretch.within(if leg.links.len() > 1 { MOST_STRETCH } else { 1.0 }, 1.0) * splat(leg.length)
        });
        PawPlan { leg, partner, foot, ankle, free, longest }
    }

    /// The height that a sole stays above: its ground, unless the source's goes deep below that on purpose.
    fn lowest_allowed(&self, foot: &FootMotion, block: usize) -> Wide {
        let dip = (foot.clearance.blocks()[block] - foot.ground.blocks()[block]).at_most(Wide::ZERO);
        self.height_of(foot.ground.blocks()[block] + dip * (Wide::ONE - is_shallow(dip)))
    }

    /// Returns the goal of a leg, within its reach, and swings its preferred rotations to point there.
    pub fn swing_leg(&mut self, paw: &PawPlan) -> Frames<Vec3<Wide>> {
        let (source, PawPlan { leg, partner, .. }) = (&self.motion.view, paw);
        let swung = parallel::blocks(source.frames(), source.poses.timing().blocks(), |block| {
            let view = self.view(&self.preferred);
            let (hip, shift) = (view.position(leg.hip(), block), self.shift(block));
            // In the air it swings and folds from its own rest as the source's leg does from that one's.
            let (girdle, now) = (
                source.turn(partner.girdle, block),
                source.leg_tip(partner, block) - source.position(partner.hip(), block),
            );
            let swung =
                arc(girdle * splat::<Vec3<Wide>>(partner.span()), now) * girdle * splat::<Vec3<Wide>>(leg.span());
            let in_air = swung * (now.norm() / splat(partner.span().norm().max(1e-3 * partner.length)));
            let (grounded, free) = (paw.ankle.blocks()[block] - hip - shift, paw.free.blocks()[block]);
            let to_goal = grounded + (in_air - grounded) * free;
            let distance = to_goal.norm().at_least(splat(1e-6 * leg.length));
            let to_goal = to_goal * (distance.at_most(paw.longest.blocks()[block]) / distance);

            (arc(view.leg_tip(leg, block) - hip, to_goal), hip + shift + to_goal)
        });
        let swings = source.each(|block| swung[block].0);
        leg.links.iter().for_each(|&link| self.turns.turn(link, &swings));
        source.each(|block| swung[block].1)
    }

    /// Raises the `ankles` by as much as their paws are in the floor in `poses`. Returns whether any was.
    pub fn lift_paws(&self, paws: &[PawPlan], poses: &Poses, ankles: &mut [Frames<Vec3<Wide>>]) -> bool {
        let (timeline, size) = (&self.motion.timeline, self.body.size);
        let halfway: Vec<_> = (0..poses.timing().blocks()).map(|block| self.halfway(poses, block)).collect();
        let mut lifted = false;
        for (paw, ankle) in paws.iter().zip(ankles) {
            let depth = |world: &[Transform<Wide>], block: usize| {
                self.lowest_allowed(paw.foot, block) - paw.leg.hull.lowest(|joint| world[self.id(joint)])
            };
            let on_frames = Frames::<Wide>::from_blocks(timeline.frames, |block| depth(poses.block(block), block));
            let between = Frames::<Wide>::from_blocks(timeline.frames, |block| depth(&halfway[block], block));
            let lift = |frame: usize| {
                let steps = [frame as isize - 1, frame as isize].into_iter().filter_map(|step| timeline.wrap(step));
                let twin = timeline.wrap(frame as isize).filter(|&twin| twin != frame);
                let twin = twin.or((timeline.looped && frame == 0).then_some(timeline.steps()));
                let own = twin.iter().fold(on_frames.get(frame), |deepest, &twin| deepest.max(on_frames.get(twin)));
                steps.fold(own, |deepest, step| deepest.max(between.get(step) - SINK_ALLOWED_BETWEEN * size)).max(0.0)
            };
            let lifts = Frames::<Wide>::from_fn(timeline.frames, lift);
            lifted |= lifts.iter().any(|lift| lift > SINK_ALLOWED * size);
            ankle.blocks_mut().iter_mut().zip(lifts.blocks()).for_each(|(ankle, lift)| ankle.y += *lift);
        }
        lifted
    }

    /// What a player shows halfway from each frame to the next. It blends each joint on its own, so a fast leg cuts corners.
    fn halfway(&self, poses: &Poses, block: usize) -> Vec<Transform<Wide>> {
        let (now, last) = (poses.block(block), poses.timing().frames() - 1);
        let mut next = now.to_vec();
        for (joint, world) in next.iter_mut().enumerate() {
            (0..LANES).for_each(|lane| world.replace(lane, poses.world(joint, (block * LANES + lane + 1).min(last))));
        }
        let local = (0..now.len()).map(|joint| {
            let [from, to] = [now, &next].map(|world| self.rig().to_local(joint, world));
            transform(
                (from.position() + to.position()) * splat::<Wide>(0.5),
                blend(from.rotation, to.rotation, splat(0.5)),
            )
        });
        self.rig().fk(&local.collect::<Vec<_>>())
    }
}
