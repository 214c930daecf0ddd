//! The rounds of the fit: which frames still need work, their steps, and the smoothing of those in time.

use simba::simd::{SimdBool, SimdComplexField, SimdPartialOrd};

use super::Fit;
use super::constraints::Constraints;
use super::projection::Projection;
use crate::math::{LANES, Lanes, Vec3, Wide, smoothstep, splat};
use crate::parallel::{self, SPAN};

/// Some rounds on one list of constraints. Lengths are metres on a standard body.
struct Stage {
    /// For each round, the deviation of its smoothing, in thirtieths of a second.
    rounds: &'static [f32],
    /// How near something must be to a surface to be listed.
    margin: f32,
    /// How far what holds on, other than feet and pins, lets go on frames where something is still in a surface.
    yielding: f32,
    /// A frame is left alone while nothing on it is missed by the first of these, nor in a surface by the second.
    allowed: [f32; 2],
    /// It goes on to the next stage if it missed by this many times as much in the last round.
    left: f32,
}

const FITTING: [Stage; 3] = [
    Stage { rounds: &[2.0, 1.8], margin: 0.06, yielding: 0.0, allowed: [0.001, 0.001], left: 12.0 },
    Stage { rounds: &[1.6, 1.3], margin: 0.04, yielding: 0.3, allowed: [0.006, 0.005], left: 2.0 },
    Stage { rounds: &[1.0, 0.8, 0.7], margin: 0.04, yielding: 0.7, allowed: [0.01, 0.006], left: 1.5 },
];
/// Where all cannot be met, what keeps out wins in the end.
const CLEARING: [Stage; 3] =
    [const { Stage { rounds: &[1.0, 0.7, 0.7], margin: 0.04, yielding: 0.97, allowed: [1e9, 0.01], left: 1.0 } }; 3];
/// A leg of one bone gets no exact solve afterwards, so these do that work.
const EXACT: [Stage; 3] =
    [const { Stage { rounds: &[0.0, 0.0], margin: 0.02, yielding: 0.97, allowed: [1e-6; 2], left: 1.0 } }; 3];
/// A frame that missed by this much has moved enough to meet something new.
const FAR_OFF: f32 = 0.06;
/// A turn counts as the move that it gives a point this far away.
const LEVER: f32 = 0.25;

/// The outcome of one round on a span of blocks.
struct Steps {
    /// Block by block, then segment by segment.
    steps: Vec<Vec3<Wide>>,
    /// By block, its worst miss over what is allowed.
    misses: Vec<f32>,
}

impl Fit<'_> {
    pub(in crate::retarget) fn run(&mut self) {
        let all = vec![true; self.frames.blocks().len()];
        let mut constraints = parallel::spans(self.carried.frames(), |_| Constraints::default());
        let mut left = all.clone();
        for stage in FITTING.iter().chain(&CLEARING) {
            left = self.run_stage(stage, left, &mut constraints);
        }
        self.is_clear = !left.contains(&true);
        if self.problem.figure.legs().iter().any(|leg| leg.links.len() == 1) {
            EXACT.iter().for_each(|stage| _ = self.run_stage(stage, all.clone(), &mut constraints));
        }
    }

    /// Works on the `listed` blocks, and returns those that the next stage should look at.
    fn run_stage(&mut self, stage: &Stage, listed: Vec<bool>, constraints: &mut Vec<Constraints>) -> Vec<bool> {
        if !listed.contains(&true) {
            return listed;
        }
        let (problem, view) = (self.problem, self.view());
        let mut plants = self.plants(&view);
        let hands = problem.motion.touches().hands.iter().filter(|_| problem.options.fit.touch_floor);
        plants.extend(hands.map(|(limb, hand)| problem.plant(&view, *limb, hand, None)));
        *constraints = parallel::spans(view.frames(), |blocks| {
            let earlier = &constraints[blocks.start / SPAN];
            earlier.next(self, blocks.map(|block| listed[block].then_some(block)), &plants, stage.margin)
        });

        let (mut active, mut left) = (listed.clone(), vec![false; listed.len()]);
        for (round, &deviation) in stage.rounds.iter().enumerate() {
            let spans = self.project(constraints, stage, &active);
            let misses = Vec::from_iter(spans.iter().flat_map(|span| span.misses.iter().copied()));
            let enough = if round + 1 == stage.rounds.len() { stage.left } else { FAR_OFF / stage.allowed[1] };
            left.iter_mut().zip(&misses).for_each(|(left, &miss)| *left |= miss > enough);
            active = self.widened(&Vec::from_iter(misses.iter().map(|&miss| miss > 1.0)), deviation);
            if !active.contains(&true) {
                break;
            }
            self.advance(&spans, deviation / 30.0);
            self.pose(&active);
        }
        self.widened(&left, stage.rounds[0])
    }

    /// Some `blocks`, and those that smoothing with this `deviation` spreads their steps to.
    fn widened(&self, blocks: &[bool], deviation: f32) -> Vec<bool> {
        let timeline = &self.problem.timeline;
        let (reach, last) = (timeline.span(2.5 * deviation / 30.0).div_ceil(LANES), blocks.len() - 1);
        let is_near = |block: usize| blocks[block.saturating_sub(reach)..=last.min(block + reach)].contains(&true);
        // The ends of a loop are one frame, which may be alone in its block.
        let at_seam = timeline.looped && [0, 1.min(last), last.saturating_sub(1), last].into_iter().any(is_near);
        (0..=last).map(|block| is_near(block) || (at_seam && block.min(last - block) <= reach + 1)).collect()
    }

    /// The step of each frame of the `active` blocks toward its constraints.
    fn project(&self, constraints: &[Constraints], stage: &Stage, active: &[bool]) -> Vec<Steps> {
        let (count, figure) = (self.segments.len(), self.problem.figure);
        // What is left is taken up by moving the feet, which beside a step is not safe.
        let size = figure.stature.min(figure.size) * if self.problem.terrain.is_some() { 0.2 } else { 1.0 };
        let [per_miss, per_depth] = stage.allowed.map(|allowed| splat::<Wide>((allowed * size).recip()));
        parallel::spans(self.carried.frames(), |blocks| {
            let constraints = &constraints[blocks.start / SPAN];
            let mut span = Steps { steps: vec![Vec3::zeros(); blocks.len() * count], misses: vec![0.0; blocks.len()] };
            let mut projection = Projection::new(self.segments);
            for (index, block) in blocks.enumerate().filter(|&(_, block)| active[block]) {
                let at = block * count..(block + 1) * count;
                projection.start(&self.pivots[at.clone()], &self.unknowns[at.clone()], &self.moves[at.clone()]);
                constraints.add_rows(index, figure, &mut projection);
                let miss = (projection.missed * per_miss).at_least(projection.depth * per_depth);
                if miss.simd_gt(Wide::ONE).any() {
                    projection.limit_swings(&self.pivots[at], self.problem);
                    projection.let_go(stage.yielding, figure.stature);
                    // A frame eases into having a step, so that it does not matter which frames share its block.
                    let steps = &mut span.steps[index * count..][..count];
                    projection.solve(self.frames.blocks()[block], smoothstep(1.0, 2.0, miss), steps);
                    // Constraints that pull against each other stay missed, and have come to rest all the same.
                    let turn = steps[1..].iter().fold(Wide::ZERO, |most, step| most.at_least(step.norm_squared()));
                    let moved = steps[0].norm().at_least(turn.simd_sqrt() * splat(LEVER * figure.stature));
                    let miss = (moved * per_miss).at_most(miss).at_least(projection.depth * per_depth * splat(0.5));
                    span.misses[index] = miss.0.to_array().into_iter().fold(0.0, f32::max);
                }
            }
            span
        })
    }

    /// Takes the steps, smoothed with this deviation in `seconds`.
    fn advance(&mut self, spans: &[Steps], seconds: f32) {
        let (gaussian, count, mut scratch) = (self.problem.timeline.gaussian(seconds), self.segments.len(), Vec::new());
        for (index, segment) in self.segments.iter().enumerate() {
            let track = || spans.iter().flat_map(|span| span.steps[index..].iter().step_by(count));
            if track().all(|step| *step == Vec3::zeros()) {
                continue;
            }
            for axis in 0..segment.freedom.unknowns() {
                let steps = gaussian.smooth(track().map(|step| step[axis]), &mut scratch);
                self.unknowns[index..]
                    .iter_mut()
                    .step_by(count)
                    .zip(steps)
                    .for_each(|(unknown, step)| unknown[axis] += step);
            }
        }
        if seconds > 0.0 && self.limit_pace() {
            self.pose(&vec![true; self.frames.blocks().len()]);
        }
    }
}
