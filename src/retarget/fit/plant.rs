//! What it takes to hold one of the target's feet or hands still through its stances.
//!
//! A stance has no place of its own: it is wherever the limb is on average. So it follows the fit, as when two big
//! shoes push each other apart.

use super::Problem;
use crate::body::figure::Figure;
use crate::body::figure::view::BodyView;
use crate::math::{Frames, Quat, Vec3, Wide, splat};
use crate::motion::stance::hold;
use crate::motion::{SoleTrack, Stance, Support};
use crate::retarget::terrain::Footing;

/// A foot is settled if it slides slower than the first of these, and is nearer its height than the second.
/// They are in metres on a standard leg.
const SETTLED: [f32; 2] = [0.0008, 0.002];
const UNSEEN_DIP: f32 = 0.0015;

pub(in crate::retarget) struct Plant<'a> {
    /// Among the problem's limbs.
    pub limb: usize,
    /// What the source's does.
    pub support: &'a Support,
    /// The height of its lowest point.
    pub lowest: Frames<Wide>,
    /// How far it slides on each step of its stances.
    pub slips: Frames<Vec3<Wide>>,
    /// The level move that holds it, which fades between stances.
    pub offsets: Frames<Vec3<Wide>>,
    pub footing: Option<Footing>,
    /// How much lower it dips between a frame and those beside it, beyond what does not show.
    pub dips: Option<Frames<Wide>>,
}

impl Plant<'_> {
    /// How far uneven ground has raised its floor.
    pub fn rise(&self, block: usize) -> Wide {
        self.footing.as_ref().map_or(Wide::ZERO, |footing| footing.rises.blocks()[block])
    }

    /// A `height` of the source's foot, as a level for this one.
    pub fn level(&self, figure: &Figure, height: Wide, block: usize) -> Wide {
        height * splat(figure.size) + splat(figure.floor) + self.rise(block)
    }

    /// How far it has to rise on each frame to be at the source's height, and to be out of the ground.
    pub fn lifts(&self, problem: &Problem) -> [Frames<Wide>; 2] {
        let figure = problem.figure;
        let lift = |height: Wide, block: usize| self.level(figure, height, block) - self.lowest.blocks()[block];
        let dip = |block: usize| self.dips.as_ref().map_or(Wide::ZERO, |dips| dips.blocks()[block]);
        let to_height = |block: usize| lift(self.support.height.blocks()[block], block);
        [
            Frames::from_blocks(self.lowest.len(), to_height),
            Frames::from_blocks(self.lowest.len(), |block| {
                lift(problem.foot_floor(self.support, block), block) + dip(block)
            }),
        ]
    }

    /// Takes note of how low it is in the poses `halfway` between frames.
    pub fn look_between(&mut self, problem: &Problem, halfway: &BodyView) {
        let (figure, timeline) = (halfway.figure, &problem.timeline);
        let between = SoleTrack::new(halfway, &figure.limbs[problem.limbs[self.limb].own]).lowest;
        self.dips = Some(Frames::from_fn(timeline.frames, |frame| {
            let steps = [frame as isize - 1, frame as isize].into_iter().filter_map(|step| timeline.wrap(step));
            let lowest = steps.map(|step| between.get(step)).fold(f32::MAX, f32::min);
            (self.lowest.get(frame) - lowest - UNSEEN_DIP * figure.size).max(0.0)
        }));
    }

    /// Whether solving its leg again would gain nothing that shows.
    pub fn is_settled(&self, problem: &Problem) -> bool {
        let (figure, timeline, limb) = (problem.figure, &problem.motion.timeline, problem.limbs[self.limb].own);
        if figure.limbs[limb].links.len() == 1 || problem.is_pinned(limb) || !problem.options.fit.plant_feet {
            return true;
        }
        let [to_height, to_floor] = self.lifts(problem);
        let (mut moved, mut steps, mut off) = (0.0, 0, 0.0f32);
        for (_, span) in self.support.spans(timeline) {
            off = span.clone().fold(off, |off, frame| off.max(to_height.get(frame).abs()));
            steps += span.len() - 1;
            moved +=
                span.skip(1).map(|frame| (self.offsets.get(frame) - self.offsets.get(frame - 1)).norm()).sum::<f32>();
        }
        let [speed, height] = SETTLED.map(|limit| limit * figure.size);
        moved * timeline.rate <= speed * steps as f32 && off < 2.0 * height && !to_floor.any_above(height)
    }
}

impl<'a> Problem<'a> {
    /// For the limb at a place among [`Self::limbs`], whose foot has these `tilts` on uneven ground.
    pub(super) fn plant(
        &self,
        view: &BodyView,
        index: usize,
        support: &'a Support,
        tilts: Option<&Frames<Quat<Wide>>>,
    ) -> Plant<'a> {
        let (motion, limb) = (self.motion, &self.figure.limbs[self.limbs[index].own]);
        if view.figure.parts[limb.part].probes.is_empty() {
            let (lowest, still) = (view.each(|_| Wide::ZERO), view.each(|_| Vec3::zeros()));
            return Plant {
                limb: index,
                support,
                lowest,
                slips: still.clone(),
                offsets: still,
                footing: None,
                dips: None,
            };
        }
        let track = SoleTrack::new(view, &view.figure.limbs[self.limbs[index].own]);
        let slips = view.each(|block| {
            if !support.is_planted_in(block) {
                return Vec3::zeros();
            }
            let up = tilts.map(|tilts| tilts.blocks()[block] * splat::<Vec3<Wide>>(Vec3::y()));
            track.steps(block, up).of_pivot(support.on_heel.blocks()[block]) - self.ground_steps.blocks()[block]
        });
        // The pace of an uneven stroke is only evened out if the ground is to stand still.
        let keeps_pace = motion.has_uneven_pace() && !self.options.travel.is_from_feet();
        let kept = |stance: &Stance| if keeps_pace { 1.0 } else { stance.slide } * self.figure.size;
        let slip = |stance: &Stance, step: usize| slips.get(step) - support.slip.get(step) * kept(stance);
        let mut offsets = hold(&motion.timeline, &support.stances, motion.must_close, slip, |_, _| 0.0);
        let terrain = self.terrain.filter(|_| limb.is_leg);
        let footing = terrain.map(|terrain| terrain.footing(&track, support, &motion.timeline, &mut offsets));
        Plant { limb: index, support, lowest: track.lowest, slips, offsets, footing, dips: None }
    }
}
