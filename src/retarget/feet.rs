//! Where the target's feet go: on the ground when the source's are, and still while planted.

use simba::simd::{SimdComplexField, SimdValue};

use super::Draft;
use super::motion::{ground_steps, is_shallow};
use super::stance::{Stance, hold};
use crate::body::sole::FootPose;
use crate::body::view::View;
use crate::math::{
    Frames, LANES, Lanes, Quat, Vec3, Wide, about, arc, blend, smoothstep, splat, twist_between, unit_or,
};
use crate::parallel;
use crate::rig::Side;

/// How far an adult's foot reaches ahead of the ankle before it bends, on a standard leg.
const USUAL_LEVER: f32 = 0.14;
/// The most that toes bend to stay out of the ground.
const MOST_TOE_BEND: f32 = 55f32.to_radians();
/// How much further than the other a foot is pulled down to the ground, on a standard leg.
const MOST_PULL: f32 = 0.08;
/// From this many frames a second, a planted foot's turn is averaged over this long each way.
const JITTERY_RATE: f32 = 45.0;
const JITTER_SECONDS: f32 = 0.05;

/// One foot's goal.
pub(super) struct FootPlan {
    pub ankle: Frames<Vec3<Wide>>,
    /// How far it is free of the ground, from 0 to 1. A free foot goes along when the hips give way.
    pub airborne: Frames<Wide>,
    /// The lowest that the ankle can be with the sole still out of the ground.
    pub lowest: Frames<Wide>,
    /// How firmly it is planted or pinned, so that the hips have to come to it.
    pub held: Frames<Wide>,
    /// The turn that its shin is expected to have.
    pub shin: Frames<Quat<Wide>>,
}

impl Draft<'_> {
    /// Turns the feet and their toes to suit their size, and plans their paths. An `earlier` result gives the shins.
    pub(super) fn plan_feet(&mut self, earlier: Option<View>) -> [FootPlan; 2] {
        let planned = parallel::sides(self.timing.frames(), |side| self.plan_foot(Side::BOTH[side], earlier));
        for (side, (_, poses)) in Side::BOTH.into_iter().zip(&planned) {
            let leg = &self.body.legs[side as usize];
            for (part, joint) in [(1, self.body.toes(side)), (0, leg.end)].into_iter().filter(|_| leg.has_end()) {
                poses.iter().enumerate().for_each(|(block, pose)| self.turns.set(joint, block, pose.turns[part]));
            }
        }
        planned.map(|(plan, _)| plan)
    }

    fn plan_foot(&self, side: Side, earlier: Option<View>) -> (FootPlan, Vec<FootPose>) {
        let (body, motion) = (self.body, self.motion);
        let (source, sole) = (&motion.feet[side as usize], &body.shape.soles[side as usize]);
        let height_of = |clearance: Wide| clearance * splat(body.size) + splat(body.floor());

        let turns = self.steadied_foot(side);
        let fit = |(block, &turn)| self.fit_foot(side, block, turn);
        let mut poses: Vec<_> = turns.blocks().iter().enumerate().map(fit).collect();
        let (mut depths, mut airborne) = (source.clearance.clone(), source.clearance.clone());
        for (block, pose) in poses.iter_mut().enumerate() {
            let (clearance, planted) = (source.clearance.blocks()[block], source.planted.blocks()[block]);
            pose.turns[2] =
                earlier.map_or(pose.turns[2], |earlier| earlier.turn(body.legs[side as usize].lower, block));
            let depth = pose.ankle.y - sole.lowest(pose);
            // Near the ground the sole keeps the source's clearance. Higher up, the leg keeps its pose.
            let free =
                smoothstep(0.06, 0.4, (clearance - source.ground.blocks()[block]).simd_abs()) * (Wide::ONE - planted);
            pose.ankle.y = (height_of(clearance) + depth) * (Wide::ONE - free) + pose.ankle.y * free;
            (depths.blocks_mut()[block], airborne.blocks_mut()[block]) = (depth, free);
        }

        let mut ankle = self.holding_offsets(side, &poses, |stance, frame| {
            stance.level * body.size + body.floor() + depths.get(frame)
                - poses[frame / LANES].ankle.y.extract(frame % LANES)
        });
        let mut lowest = depths;
        for (block, (ankle, lowest)) in ankle.blocks_mut().iter_mut().zip(lowest.blocks_mut()).enumerate() {
            let ground = source.ground.blocks()[block];
            let dip = source.clearance.blocks()[block] - ground;
            *lowest += height_of(ground + dip.at_most(Wide::ZERO) * (Wide::ONE - is_shallow(dip)));
            *ankle += poses[block].ankle;
            ankle.y = ankle.y.at_least(*lowest);
        }
        let shin = Frames::from_blocks(ankle.len(), |block| poses[block].turns[2]);
        (FootPlan { ankle, airborne, lowest, held: source.planted.clone(), shin }, poses)
    }

    /// How far a foot with these `poses` must move to be still through its stances. `lift` gives the vertical part.
    pub(super) fn holding_offsets(
        &self,
        side: Side,
        poses: &[FootPose],
        lift: impl Fn(&Stance, usize) -> f32,
    ) -> Frames<Vec3<Wide>> {
        let (motion, size) = (self.motion, self.body.size);
        let (source, sole) = (&motion.feet[side as usize], &self.body.shape.soles[side as usize]);
        let ground_steps = ground_steps(self.timing, motion.ground_velocity, size);
        let slips = sole.slips(poses, &ground_steps, |block| source.planted.blocks()[block].0.reduce_add() > 0.0);
        let slip = |stance: &Stance, step| slips.get(step) - source.slip.get(step) * (stance.slide * size);
        let offsets = hold(&motion.timeline, &source.stances, motion.must_close, slip, lift);
        Frames::from_fn(offsets.len(), |frame| offsets[frame])
    }

    /// Lets go of a foot that is down only because the source's is huge. A cartoon's boot touches the
    /// ground from an ankle so high that a smaller foot could follow it only by kneeling.
    pub(super) fn release_tiptoes(&self, feet: &mut [FootPlan; 2]) {
        let (body, view, source) = (self.body, self.preferred(), self.motion.view().body);
        let ankle_height = |body: &super::Humanoid| (body.legs[0].tip.y - body.floor()) / body.size;
        if ankle_height(source) < ankle_height(body) + MOST_PULL {
            return;
        }
        for block in 0..self.timing.blocks() {
            let heights = body.legs.each_ref().map(|leg| view.tip(leg, block).y + self.shift.blocks()[block].y);
            let pulls = [0, 1].map(|side| (heights[side] - feet[side].ankle.blocks()[block].y) / splat(body.size));
            // The lower foot carries the body, however far that must come down for it.
            let left_carries = smoothstep(-MOST_PULL, MOST_PULL, (heights[1] - heights[0]) / splat(body.size));
            let needed = (pulls[1] + (pulls[0] - pulls[1]) * left_carries).at_least(Wide::ZERO);
            for (foot, pull) in feet.iter_mut().zip(pulls) {
                let surplus = (pull - needed - splat(MOST_PULL)).at_least(Wide::ZERO);
                foot.ankle.blocks_mut()[block].y += surplus * splat(body.size);
                foot.held.blocks_mut()[block] *= smoothstep(MOST_PULL, 0.0, surplus);
            }
        }
    }

    /// The turns of a foot, with the jitter of a fast capture taken out while it is planted.
    fn steadied_foot(&self, side: Side) -> Frames<Quat<Wide>> {
        let (view, planted) = (self.preferred(), &self.motion.feet[side as usize].planted);
        let turns = view.each(|block| view.turn(self.body.legs[side as usize].end, block));
        if self.motion.timeline.rate < JITTERY_RATE {
            return turns;
        }
        let axes = [Vec3::y(), Vec3::z()].map(splat::<Vec3<Wide>>);
        let [ups, aheads] = axes.map(|axis| {
            self.motion.timeline.blur_points(&view.each(|block| turns.blocks()[block] * axis), JITTER_SECONDS)
        });
        view.each(|block| {
            let (turn, up) = (turns.blocks()[block], unit_or(ups.blocks()[block], axes[0]));
            let tilted = arc(turn * axes[0], up) * turn;
            blend(turn, twist_between(up, tilted * axes[1], aheads.blocks()[block]) * tilted, planted.blocks()[block])
        })
    }

    /// The foot where its leg's preferred rotations put it, with its `turn` tilted no more than its length allows.
    fn fit_foot(&self, side: Side, block: usize, turn: Quat<Wide>) -> FootPose {
        let (body, source) = (self.body, &self.motion.feet[side as usize]);
        let (leg, toe_joint, sole) = (&body.legs[side as usize], body.toes(side), &body.shape.soles[side as usize]);
        let view = self.preferred();
        let turns = [turn, view.turn(toe_joint, block), view.turn(leg.lower, block)];
        let mut pose = FootPose { ankle: view.tip(leg, block), turns };
        let leg_drop = (view.position(leg.upper, block).y - pose.ankle.y) / splat(leg.length);
        pose.ankle += self.shift.blocks()[block];
        if !leg.has_end() {
            return FootPose { turns: [pose.turns[2]; 3], ..pose };
        }
        let (up, foot, toes) = (splat::<Vec3<Wide>>(Vec3::y()), turn, pose.turns[1]);
        let planted = source.planted.blocks()[block];
        let clearance = (source.clearance.blocks()[block] - source.ground.blocks()[block]).at_least(Wide::ZERO)
            * (Wide::ONE - planted);

        // The same tilt on a longer foot would lift the heel too high for the leg, and a foot of unknown
        // length is only safe flat. That matters while the leg stands under the body, near the ground.
        let (share, clear) = match sole.lever / body.size {
            lever if lever < 0.02 => (0.0, smoothstep(0.0, 0.2, clearance)),
            _ if sole.stands_flat => (0.0, smoothstep(0.1, 0.5, clearance)),
            lever => ((USUAL_LEVER / lever).min(1.0), smoothstep(0.1, 0.5, clearance)),
        };
        let foot_up = foot * up;
        let standing = smoothstep(0.3, 0.6, leg_drop) * smoothstep(-0.2, 0.3, foot_up.y);
        // A planted foot that is nearly flat is flat: the rest is noise, which would rock it from heel to toe.
        let steady = Wide::ONE - planted * smoothstep(0.15, 0.0, foot_up.xz().norm());
        let kept = (Wide::ONE - standing * (Wide::ONE - clear) * splat(1.0 - share)) * steady;
        let fitted = blend(arc(foot_up, up) * foot, foot, kept);
        // Captured toes flap, and would rock the foot. Near the ground only the ground bends them.
        let resting = smoothstep(0.08, 0.0, clearance) * smoothstep(-0.3, 0.2, foot_up.y);
        let mut toes = blend(fitted * foot.inverse() * toes, fitted, resting * splat(f32::from(sole.toe_length > 0.0)));

        if sole.toe_length > 0.0 {
            let (forward, toes_up) = (toes * splat::<Vec3<Wide>>(Vec3::z()), (toes * up).y);
            let dip = (-forward.y).at_least(Wide::ZERO).arc_tangent(toes_up.at_least(splat(0.05)));
            let pressed =
                smoothstep(2.0 * sole.toe_length / body.size + 0.03, 0.0, clearance) * smoothstep(-0.3, 0.2, toes_up);
            toes *= about(splat(Vec3::x()), -dip.at_most(splat(MOST_TOE_BEND)) * pressed);
        }
        (pose.turns[0], pose.turns[1]) = (fitted, if toe_joint == leg.end { fitted } else { toes });
        pose
    }
}
