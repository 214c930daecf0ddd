//! What one of a source's feet or hands does on the ground.

use std::ops::Range;

use simba::simd::{SimdComplexField, SimdPartialOrd, SimdValue};

use super::sole::{SoleTrack, Steps};
use super::stance::{self, Sample, Stance};
use super::timeline::Timeline;
use crate::body::figure::FigureLimb;
use crate::body::figure::view::BodyView;
use crate::math::{Frames, Vec3, Wide, smoothstep, splat, up_within};
use crate::parallel;

/// A flat foot turns on its heel only if that is this many times stiller than its ball.
const BALL_LIKING: f32 = 4.0;
/// Capture jitters at high rates, so steps are averaged over this long each way.
const STEADY_SECONDS: f32 = 0.016;
/// A dip below the ground is a fault down to the first of these heights, and meant from the second.
const SHALLOW: f32 = -0.17;
const DEEP: f32 = -0.3;
/// The time over which a contact eases in and out.
const EASE_SECONDS: f32 = 0.07;

#[derive(Debug, Clone)]
pub(crate) struct Support {
    /// The height of its lowest point.
    pub clearance: Frames<Wide>,
    /// The height that it should have: the same, but on its ground while it is planted.
    pub height: Frames<Wide>,
    /// How far the point that it stands on slides on each step, over the moving ground.
    pub slip: Frames<Vec3<Wide>>,
    /// 1 on the steps on which a flat foot turns on its heel, and otherwise 0.
    pub on_heel: Frames<Wide>,
    pub stances: Vec<Stance>,
    /// 1 while it is planted, easing to 0 within a few frames.
    pub planted: Frames<Wide>,
    /// The floor, or a lower level that it is on its way to or from.
    pub ground: Frames<Wide>,
    /// How far below that it is meant to be.
    pub dip: Frames<Wide>,
}

impl Support {
    /// The frames of each stance. One that wraps round a loop comes twice.
    pub fn spans(&self, timeline: &Timeline) -> impl Iterator<Item = (&Stance, Range<usize>)> {
        let spans = self.stances.iter().flat_map(|stance| stance.spans(timeline).map(|span| (stance, span)));
        spans.filter(|(_, span)| !span.is_empty())
    }

    /// How far it is free of the ground, from 0 to 1. Near the ground its height counts, and higher up its leg's pose.
    pub fn airborne(&self, block: usize) -> Wide {
        let height = (self.height.blocks()[block] - self.ground.blocks()[block]).simd_abs();
        smoothstep(0.05, 0.3, height) * (Wide::ONE - self.planted.blocks()[block])
    }

    pub fn is_planted_in(&self, block: usize) -> bool {
        self.planted.blocks()[block].0.simd_gt(0.999).any()
    }
}

/// One foot or hand, measured and not yet judged.
pub(super) struct Strides {
    /// The height of its lowest point.
    pub clearance: Frames<Wide>,
    /// Where the joint is that carries it.
    pub joint: Frames<Vec3<Wide>>,
    /// How upright a foot is, from -1 to 1.
    upright: Frames<Wide>,
    /// By block, in the body's own lengths.
    steps: Vec<Steps>,
    per_size: Wide,
}

impl Strides {
    pub fn new(view: &BodyView, limb: &FigureLimb) -> Self {
        let (track, per_size) = (SoleTrack::new(view, limb), splat::<Wide>(view.figure.size.recip()));
        let upright = |block: usize| up_within(track.posed[block].frame.rotation).y * splat(f32::from(limb.is_leg));
        Self {
            clearance: view.each(|block| (track.lowest.blocks()[block] - splat(view.figure.floor)) * per_size),
            joint: view.each(|block| view.tip(limb, block) * per_size),
            upright: view.each(upright),
            steps: parallel::blocks(view.frames(), track.posed.len(), |block| track.steps(block, None)),
            per_size,
        }
    }

    /// How far it slides on each step over a ground that stands still.
    pub fn slip(&self) -> Frames<Vec3<Wide>> {
        Frames::from_blocks(self.clearance.len(), |block| self.steps[block].of_pivot(Wide::ZERO) * self.per_size)
    }

    /// Finds its stances. `allowance` gives the extra speed that it may have on a step, and still be planted.
    pub fn analyse(
        &self,
        timeline: &Timeline,
        must_close: bool,
        ground_steps: &Frames<Vec3<Wide>>,
        allowance: &(dyn Fn(usize) -> f32 + Sync),
    ) -> Support {
        let (frames, clearance) = (timeline.frames, &self.clearance);
        let over_ground = |step: &(dyn Fn(&Steps, usize) -> Vec3<Wide> + Sync)| {
            Frames::from_blocks(frames, |block| {
                step(&self.steps[block], block) * self.per_size - ground_steps.blocks()[block]
            })
        };
        let speeds = |steps: &Frames<Vec3<Wide>>| {
            let steadied = (timeline.span(STEADY_SECONDS) > 0).then(|| timeline.blur_points(steps, STEADY_SECONDS));
            let steps = steadied.as_ref().unwrap_or(steps);
            Frames::<Wide>::from_blocks(frames, |block| steps.blocks()[block].norm() * splat(timeline.rate))
        };
        let heel = speeds(&over_ground(&|steps, _| steps.heel));
        let ball = speeds(&over_ground(&|steps, _| steps.toes));
        let joint = speeds(&over_ground(&|steps, _| steps.joint));
        let mut on_heel = Frames::<Wide>::from_blocks(frames, |block| {
            let heel = (heel.blocks()[block] + splat(0.005)) * splat(BALL_LIKING);
            Wide::ONE.select(heel.simd_lt(ball.blocks()[block]), Wide::ZERO)
        });
        // A foot that swapped between the two on every step would hold neither still.
        timeline.blur(&mut on_heel, EASE_SECONDS);
        on_heel.update(|_, on_heel| *on_heel = Wide::ONE.select(on_heel.simd_gt(splat(0.5)), Wide::ZERO));
        let slip = over_ground(&|steps, block| steps.of_pivot(on_heel.blocks()[block]));
        let rises = Frames::<Wide>::from_fn(frames, |step| clearance.get(step + 1) - clearance.get(step));
        let sole = speeds(&Frames::from_blocks(frames, |block| {
            Vec3::new(slip.blocks()[block].x, rises.blocks()[block], slip.blocks()[block].z)
        }));

        // Rigs with no mesh pivot on their joints, so the stillest of all counts.
        let samples = (0..timeline.steps()).map(|step| Sample {
            clearance: clearance.get(step).max(clearance.get(step + 1)),
            speed: sole.get(step).min(ball.get(step)).min(joint.get(step)),
            allowance: allowance(step),
            level: self.upright.get(step) > 0.9,
        });
        let stances = stance::find(timeline, &Vec::from_iter(samples));

        let (mut planted, mut ground) = (vec![0.0; frames], vec![0.0f32; frames]);
        for (index, stance) in stances.iter().enumerate() {
            stance.frames(timeline).for_each(|frame| planted[frame] = 1.0);
            if stance.level < 0.0 {
                let from = index.checked_sub(1).map_or(0, |previous| stances[previous].last + 1);
                let to = stances.get(index + 1).map_or(frames, |next| next.first);
                ground[from..to].iter_mut().for_each(|level| *level = level.min(stance.level));
            }
        }
        let [mut planted, ground] = [planted, ground].map(|values| Frames::from_fn(frames, |frame| values[frame]));
        timeline.envelope(&mut planted, EASE_SECONDS);
        let to_ground = |stance: &Stance, frame: usize| stance.level - clearance.get(frame);
        let lifts = stance::hold(timeline, &stances, must_close, |_, _| Vec3::zeros(), to_ground);
        let height = Frames::<Wide>::from_fn(frames, |frame| clearance.get(frame) + lifts.get(frame).y);
        let dip = meant_dips(&Frames::from_blocks(frames, |block| height.blocks()[block] - ground.blocks()[block]));
        Support { dip, clearance: clearance.clone(), height, slip, on_heel, stances, planted, ground }
    }
}

/// The parts of some `heights` over the ground that are meant to be below it, as in a fall into a pit. A dip
/// that stays shallow is a fault.
pub(super) fn meant_dips(heights: &Frames<Wide>) -> Frames<Wide> {
    let mut dips = vec![0.0; heights.len()];
    for run in stance::runs(&Vec::from_iter(heights.iter().map(|height| height < 0.0)), true) {
        let deepest = run.clone().map(|frame| heights.get(frame)).fold(0.0, f32::min);
        run.for_each(|frame| dips[frame] = heights.get(frame) * smoothstep(SHALLOW, DEEP, deepest));
    }
    Frames::from_fn(dips.len(), |frame| dips[frame])
}
