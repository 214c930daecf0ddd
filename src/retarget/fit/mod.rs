//! The fit: the smooth correction of a carried motion that meets its constraints with the least change.
//!
//! In each round, every frame is projected on its own onto its constraints, as damped least squares. The steps
//! are then smoothed in time, more narrowly from round to round. Constraints are listed afresh for each stage
//! of a few rounds, since a correction changes what is near what.

mod constraints;
mod goals;
mod pace;
mod pins;
mod plant;
mod projection;
mod rounds;
mod segments;

pub(super) use self::plant::Plant;
pub(super) use self::segments::Segments;

use self::constraints::Reach;
use self::segments::{Freedom, Pivot};
use super::carry::{LimbPair, Turns};
use super::options::RetargetOptions;
use super::pins::LocalPin;
use super::terrain::Terrain;
use crate::body::figure::Figure;
use crate::body::figure::view::{BodyView, Moved};
use crate::math::{Frames, Lanes, Quat, Transform, Vec3, Wide, splat};
use crate::motion::{Motion, Support, Timeline};
use crate::parallel;

/// A source's parts may seem to overlap by this much when they only touch: a collider stands off the skin, and is a
/// guess if there is no mesh.
const OVERLAP_DOUBT: f32 = 0.012;
/// A pit's floor is this many times as deep as the source goes.
const PIT_ROOM: f32 = 8.0;

/// One clip on one target: all that its constraints come from.
pub(super) struct Problem<'a> {
    pub motion: &'a Motion<'a>,
    /// The target.
    pub figure: &'a Figure,
    pub limbs: &'a [LimbPair],
    pub options: &'a RetargetOptions,
    /// The motion's, unless the ground keeps it from looping.
    pub timeline: Timeline,
    /// How far the ground moves on each step.
    pub ground_steps: &'a Frames<Vec3<Wide>>,
    pub terrain: Option<&'a Terrain<'a>>,
    pub pins: &'a [LocalPin],
}

/// A correction in the making. Its lists go block by block, then segment by segment.
pub(super) struct Fit<'a> {
    problem: &'a Problem<'a>,
    segments: &'a Segments,
    carried: BodyView<'a>,
    pivots: Vec<Pivot>,
    /// The carried turn of the hips. Rotations are measured along its axes, so that smoothing them suits a spin.
    frames: Frames<Quat<Wide>>,
    /// For each of the problem's limbs, the tilt that uneven ground gives its foot.
    tilts: Vec<Option<Frames<Quat<Wide>>>>,
    reaches: Vec<Reach>,
    /// Whether nothing is left deep in a surface.
    is_clear: bool,
    /// A shift, a rotation vector, or the angle of a hinge as its first part.
    unknowns: Vec<Vec3<Wide>>,
    /// What those do to the carried poses.
    moves: Vec<Transform<Wide>>,
}

impl<'a> Fit<'a> {
    /// A correction that only gives the `carried` body its `shift`.
    pub fn new(
        problem: &'a Problem,
        segments: &'a Segments,
        carried: BodyView<'a>,
        shift: &Frames<Vec3<Wide>>,
    ) -> Self {
        let mut unknowns = vec![Vec3::zeros(); shift.blocks().len() * segments.len()];
        unknowns.chunks_mut(segments.len()).zip(shift.blocks()).for_each(|(block, shift)| block[0] = *shift);
        let pivots = parallel::spans(carried.frames(), |blocks| {
            let mut pivots = Vec::with_capacity(blocks.len() * segments.len());
            blocks.for_each(|block| segments.add_pivots(&carried, block, &mut pivots));
            pivots
        });
        let mut fit = Self {
            frames: carried.each(|block| carried.turn(problem.figure.body_root, block)),
            pivots: pivots.concat(),
            tilts: vec![None; problem.limbs.len()],
            moves: vec![Transform::identity(); unknowns.len()],
            reaches: Vec::new(),
            is_clear: true,
            problem,
            segments,
            carried,
            unknowns,
        };
        fit.pose(&vec![true; shift.blocks().len()]);
        fit.stand_on_terrain();
        fit.reaches = Reach::all(problem, &fit.view());
        fit
    }

    /// The corrected poses.
    pub fn view(&self) -> BodyView<'_> {
        let moved = Moved { groups: &self.segments.of_joint, group_count: self.segments.len(), moves: &self.moves };
        BodyView { moved: Some(moved), ..self.carried }
    }

    /// What it would take to hold each foot still in some poses of the target.
    pub fn plants(&self, view: &BodyView) -> Vec<Plant<'a>> {
        let legs = self.problem.figure.legs().len();
        let feet = Vec::from_iter(self.problem.limbs.iter().enumerate().filter(|(_, limb)| limb.own < legs));
        parallel::each(view.frames(), feet.len(), |foot| {
            let (index, limb) = feet[foot];
            self.problem.plant(view, index, &self.problem.motion.feet[limb.source], self.tilts[index].as_ref())
        })
    }

    /// Raises the body with the ground under its feet, and tilts each foot with its patch.
    fn stand_on_terrain(&mut self) {
        let Some(terrain) = self.problem.terrain else { return };
        let (plants, timeline) = (self.plants(&self.view()), &self.problem.timeline);
        let mut rise = terrain.base.clone();
        if !plants.is_empty() {
            let share = splat::<Wide>(1.0 / plants.len() as f32);
            rise.update(|block, rise| *rise = plants.iter().fold(Wide::ZERO, |sum, it| sum + it.rise(block)) * share);
        }
        timeline.blur(&mut rise, super::terrain::HIPS_SECONDS);
        self.unknowns.chunks_mut(self.segments.len()).zip(rise.blocks()).for_each(|(block, rise)| block[0].y += *rise);
        plants.into_iter().for_each(|plant| self.tilts[plant.limb] = plant.footing.map(|footing| footing.tilts));
        self.pose(&vec![true; rise.blocks().len()]);
    }

    /// Keeps the unknowns within their bounds, and brings the moves of the `changed` blocks up to date.
    fn pose(&mut self, changed: &[bool]) {
        let Self { segments, pivots, frames, tilts, unknowns, moves, .. } = self;
        let count = segments.len();
        let mut blocks = Vec::from_iter(unknowns.chunks_mut(count).zip(moves.chunks_mut(count)));
        parallel::update(frames.len(), &mut blocks, |block, (unknowns, moves)| {
            let tilt = |limb: usize| tilts[limb].as_ref().map(|tilts| tilts.blocks()[block]);
            if changed[block] {
                segments.pose(&pivots[block * count..][..count], frames.blocks()[block], tilt, unknowns, moves);
            }
        });
    }

    /// Gives the carried `turns` their correction.
    pub fn turn(&self, turns: &mut Turns) {
        for joint in turns.joints() {
            let segment = self.segments.of_joint[joint];
            if !matches!(self.segments[segment].freedom, Freedom::End(limb) if self.tilts[limb].is_none()) {
                turns.turn(
                    joint,
                    &self.carried.each(|block| self.moves[block * self.segments.len() + segment].rotation),
                );
            }
        }
    }
}

impl Problem<'_> {
    /// The level that a part other than a foot cannot go below, at the place of a `point`.
    pub fn floor(&self, point: Option<Vec3<Wide>>, block: usize) -> Wide {
        let level = self.motion.ground(block) + self.dip(block);
        level * splat(self.figure.size) + splat(self.figure.floor) + self.rise(point, block)
    }

    /// The height that a source's foot cannot go below.
    pub fn foot_floor(&self, foot: &Support, block: usize) -> Wide {
        foot.ground.blocks()[block] + self.dip(block)
    }

    /// A body that falls into a pit has no floor to speak of, and a bigger one needs more room there.
    fn dip(&self, block: usize) -> Wide {
        self.motion.touches().dip.blocks()[block] * splat(PIT_ROOM)
    }

    /// The height of uneven ground at a `point`. With none, it is the most that it could be near the body.
    pub fn rise(&self, point: Option<Vec3<Wide>>, block: usize) -> Wide {
        match (self.terrain, point) {
            (Some(terrain), Some(point)) => terrain.heights(point, block),
            (Some(terrain), None) => terrain.base.blocks()[block] + splat(terrain.highest_step),
            (None, _) => Wide::ZERO,
        }
    }

    /// The least gap that a pair may have. The source's own overlap is allowed: a convex shape fills in hollows.
    pub fn least_gap(&self, pair: usize, block: usize) -> Wide {
        (self.motion.touches().gap(pair, block) + splat(OVERLAP_DOUBT)).at_most(Wide::ZERO) * splat(self.figure.stature)
    }
}
