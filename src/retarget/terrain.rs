//! Fitting feet that were planned for a level floor to uneven ground.
//!
//! Each stance is moved rigidly onto its patch of ground, so a foot that was still stays still.

use nalgebra::{Matrix2, Vector2};
use simba::simd::SimdValue;

use super::Draft;
use super::feet::FootPlan;
use super::ground::Ground;
use super::motion::ground_steps;
use crate::body::sole::{FootPose, Sole};
use crate::math::{Frames, LANES, Lanes, Placed, Quat, Transform, Vec3, Wide, arc, blend, smoothstep, splat};
use crate::rig::Side;

/// A surface is ground if it is no higher than this share of the figure above the last. Any other is a ceiling.
const HIGHEST_STEP: f32 = 0.45;
/// The steepest slope that a foot tilts with, as rise over run.
const STEEPEST: f32 = 0.7;
/// A patch this far from flat, in metres on a standard leg, is an edge, and the foot stays level on top of it.
const EDGE: f32 = 0.03;
/// How far a swinging foot stays above the ground, where it was as high over the floor.
const SWING_CLEARANCE: f32 = 0.02;
/// How far feet keep from the edge of a step.
const EDGE_MARGIN: f32 = 0.015;
/// The time over which a foot eases up before an obstacle.
const EASE_SECONDS: f32 = 0.1;
/// The time over which the hips follow a change of height.
const HIPS_SECONDS: f32 = 0.25;

/// The ground as one figure meets it in one clip. Heights count from the figure's floor.
pub(super) struct Terrain<'a> {
    ground: &'a Ground,
    /// From figure space to the ground's.
    to_world: Transform,
    /// Travel that is added to the clip afterwards, on each frame.
    travel: Vec<Vec3>,
    floor: f32,
    highest_step: f32,
    /// The height under the hips on each frame. Off the mesh, the last one holds.
    base: Vec<f32>,
}

impl<'a> Terrain<'a> {
    pub fn new(draft: &Draft, ground: &'a Ground, to_world: Transform, velocity: Vec3) -> Self {
        let (body, view) = (draft.body, draft.preferred());
        let travel = (0..draft.timing.frames()).map(|frame| velocity * draft.timing.time(frame) as f32).collect();
        let highest_step =
            HIGHEST_STEP * (body.at_rest(body.shape.head.joint).y + body.shape.head.centre.y - body.floor());
        let mut terrain = Self { ground, to_world, travel, floor: body.floor(), highest_step, base: Vec::new() };
        let (hips, mut last) = (view.each(|block| view.hips(block) + draft.shift.blocks()[block]), None);
        for (frame, hips) in hips.iter().enumerate() {
            let below = terrain.cast(hips, frame, last.unwrap_or(0.0) + highest_step, -1.0);
            // A figure that starts under all of the ground belongs on top of it.
            last = below.or(last).or_else(|| terrain.cast(hips, frame, 0.0, 1.0).filter(|_| frame == 0));
            terrain.base.push(last.unwrap_or(0.0));
        }
        terrain
    }

    /// The same for poses that have their travel already.
    pub fn travelled(mut self) -> Self {
        self.travel.fill(Vec3::zeros());
        self
    }

    /// The height of the first surface up or down from `height`, at a place on a frame.
    fn cast(&self, place: Vec3, frame: usize, height: f32, way: f32) -> Option<f32> {
        let origin = self.to_world.place(Vec3::new(place.x, self.floor + height, place.z) + self.travel[frame]);
        self.ground.cast(origin, self.to_world.rotation * Vec3::y() * way).map(|distance| height + distance * way)
    }

    fn height(&self, place: Vec3, frame: usize) -> f32 {
        self.cast(place, frame, self.base[frame] + self.highest_step, -1.0).unwrap_or(self.base[frame])
    }

    /// The least height of a sole over the ground, on the frames that `wanted` picks. It is 0 on the
    /// others. The sole counts as `margin` larger all round.
    pub fn gaps(
        &self,
        sole: &Sole,
        margin: f32,
        poses: impl Fn(usize) -> FootPose + Sync,
        wanted: impl Fn(usize) -> bool + Sync,
    ) -> Frames<Wide> {
        let mut gaps = Frames::from_blocks(self.base.len(), |block| {
            let points = widened(sole.outline(&poses(block)), margin);
            Wide::from_lanes(|lane| {
                let frame = block * LANES + lane;
                let gap = |point: Vec3| point.y - self.floor - self.height(point, frame);
                if frame < self.base.len() && wanted(frame) {
                    points.iter().map(|point| gap(point.extract(lane))).fold(f32::MAX, f32::min)
                } else {
                    0.0
                }
            })
        });
        gaps.hold_last();
        gaps
    }

    /// The move that takes a footprint from the floor to the ground. Near an edge, it goes a little
    /// `forward` or back to stand on one side.
    fn tread(&self, footprint: &[Vec3], forward: Vec3, frame: usize, size: f32) -> Transform {
        let centre = Vec3::new(0.0, self.floor, 0.0)
            + footprint.iter().map(|point| Vec3::new(point.x, 0.0, point.z)).sum::<Vec3>() / footprint.len() as f32;
        let length =
            2.0 * footprint.iter().map(|point| (point - centre).dot(&forward).abs()).fold(0.05 * size, f32::max);
        let fit = |shift: Vec3| {
            let samples: Vec<_> =
                footprint.iter().map(|point| ((point - centre).xz(), self.height(point + shift, frame))).collect();
            let mean = samples.iter().map(|sample| sample.1).sum::<f32>() / samples.len() as f32;
            let spread: Matrix2<f32> = samples.iter().map(|(at, _)| at * at.transpose()).sum();
            let pull: Vector2<f32> = samples.iter().map(|(at, height)| at * (height - mean)).sum();
            let slope = (spread + Matrix2::identity() * 1e-6 * size * size).try_inverse().unwrap_or_default() * pull;
            let bounds = |slope: Vector2<f32>| {
                let above = samples.iter().map(|(at, height)| height - slope.dot(at));
                above.fold((f32::MAX, f32::MIN), |(low, high), above| (low.min(above), high.max(above)))
            };
            let slope = slope.cap_magnitude(STEEPEST);
            let slope = if bounds(slope).1 - bounds(slope).0 > EDGE * size { Vector2::zeros() } else { slope };
            let ((low, high), tilt) = (bounds(slope), arc(Vec3::y(), Vec3::new(-slope.x, 1.0, -slope.y)));
            (high - low, crate::math::transform(centre + shift + Vec3::y() * high - tilt * centre, tilt))
        };
        let shifts = (0..=16).map(|step: i32| {
            forward * length * 0.05 * ((step + 1) / 2) as f32 * if step % 2 == 0 { 1.0 } else { -1.0 }
        });
        let mut best = (f32::MAX, Transform::identity());
        for (roughness, tread) in shifts.map(|shift| fit(shift * 1.5)) {
            if roughness < best.0 - 0.1 * EDGE * size {
                best = (roughness, tread);
            }
            if roughness < EDGE * size {
                break;
            }
        }
        best.1
    }
}

/// Moves points level and outward from their middle.
fn widened(mut points: Vec<Vec3<Wide>>, by: f32) -> Vec<Vec3<Wide>> {
    let middle = points.iter().sum::<Vec3<Wide>>() / splat::<Wide>(points.len() as f32);
    for point in &mut points {
        let outward = Vec3::new(point.x - middle.x, Wide::ZERO, point.z - middle.z);
        *point += crate::math::unit_or(outward, Vec3::zeros()) * splat::<Wide>(by);
    }
    points
}

impl Draft<'_> {
    fn planned_foot(&self, side: Side, foot: &FootPlan, block: usize) -> FootPose {
        let [own, toes] =
            [self.body.legs[side as usize].end, self.body.toes(side)].map(|joint| self.turns.of(joint, block));
        FootPose { ankle: foot.ankle.blocks()[block], turns: [own, toes, foot.shin.blocks()[block]] }
    }

    /// Puts the feet on the ground, and raises the hips with them. Legs of one bone have no `feet`.
    pub(super) fn follow_terrain(&mut self, terrain: &Terrain, feet: Option<&mut [FootPlan; 2]>) {
        let mut base = Frames::from_fn(terrain.base.len(), |frame| terrain.base[frame]);
        self.timeline.blur(&mut base, HIPS_SECONDS);
        if let Some([left, right]) = feet {
            let rises = [(Side::Left, left), (Side::Right, right)]
                .map(|(side, foot)| self.foot_on_terrain(terrain, side, foot, &base));
            base = Frames::from_blocks(base.len(), |block| {
                (rises[0].blocks()[block] + rises[1].blocks()[block]) * splat(0.5)
            });
            self.timeline.blur(&mut base, HIPS_SECONDS);
        }
        self.shift.blocks_mut().iter_mut().zip(base.blocks()).for_each(|(shift, rise)| shift.y += *rise);
        self.terrain_height = base;
    }

    /// Returns how far the foot's ground was raised.
    fn foot_on_terrain(
        &mut self,
        terrain: &Terrain,
        side: Side,
        foot: &mut FootPlan,
        base: &Frames<Wide>,
    ) -> Frames<Wide> {
        let (body, frames, source) = (self.body, self.timing.frames(), &self.motion.feet[side as usize]);
        let (sole, leg) = (&body.shape.soles[side as usize], &body.legs[side as usize]);
        let mut spans: Vec<_> = source
            .stances
            .iter()
            .flat_map(|stance| stance.spans(&self.motion.timeline))
            .filter(|span| !span.is_empty())
            .collect();
        spans.sort_by_key(|span| span.start);
        let poses: Vec<_> = (0..self.timing.blocks()).map(|block| self.planned_foot(side, foot, block)).collect();
        let on_floor = Frames::<Wide>::from_blocks(frames, |block| sole.lowest(&poses[block]) - splat(body.floor()));
        let turn = |frame: usize| poses[frame / LANES].turns[0].extract(frame % LANES);

        let (mut offsets, mut tilts, mut planted) =
            (vec![Vec3::zeros(); frames], vec![Quat::identity(); frames], vec![false; frames]);
        for span in &spans {
            let flattest = span
                .clone()
                .max_by(|&a, &b| (turn(a) * Vec3::y()).y.total_cmp(&(turn(b) * Vec3::y()).y))
                .unwrap_or(span.start);
            let outline = widened(sole.outline(&poses[flattest / LANES]), 2.0 * EDGE_MARGIN * body.size);
            let footprint: Vec<_> = outline.into_iter().map(|point| point.extract(flattest % LANES)).collect();
            let forward =
                crate::math::unit_or((turn(flattest) * Vec3::z()).component_mul(&Vec3::new(1.0, 0.0, 1.0)), Vec3::z());
            let tread = terrain.tread(&footprint, forward, flattest, body.size);
            for frame in span.clone() {
                let travelled = terrain.travel[frame] - terrain.travel[flattest];
                let ankle = foot.ankle.get(frame) + travelled;
                (offsets[frame], tilts[frame], planted[frame]) = (tread.place(ankle) - ankle, tread.rotation, true);
            }
        }
        let moved = |offsets: &Frames<Vec3<Wide>>, tilts: &Frames<Quat<Wide>>, block: usize| {
            let (FootPose { ankle, turns: [own, toes, shin] }, tilt) = (poses[block], tilts.blocks()[block]);
            FootPose {
                ankle: ankle + offsets.blocks()[block],
                turns: if leg.has_end() { [tilt * own, tilt * toes, shin] } else { [own, toes, shin] },
            }
        };
        let packed = |offsets: &[Vec3], tilts: &[Quat]| {
            (Frames::from_fn(frames, |frame| offsets[frame]), Frames::from_fn(frames, |frame| tilts[frame]))
        };
        // Tilting turns what was a rise and fall of the pivot into a slide, which has to come out again.
        let (tilted_offsets, tilted) = packed(&offsets, &tilts);
        let tilted: Vec<_> = (0..self.timing.blocks()).map(|block| moved(&tilted_offsets, &tilted, block)).collect();
        let slips = sole.on_a_slope().slips(
            &tilted,
            &ground_steps(self.timing, self.motion.ground_velocity, body.size),
            |_| true,
        );
        for span in source
            .stances
            .iter()
            .filter(|stance| stance.slide == 0.0)
            .flat_map(|stance| stance.spans(&self.motion.timeline))
        {
            span.skip(1).fold(Vec3::zeros(), |slid, frame| {
                offsets[frame] -= slid + slips.get(frame - 1);
                slid + slips.get(frame - 1)
            });
        }
        // A plane is only near the truth, and a foot that rolls finds the bumps.
        let (first_offsets, first_tilts) = packed(&offsets, &tilts);
        let gaps = terrain.gaps(sole, 0.0, |block| moved(&first_offsets, &first_tilts, block), |frame| planted[frame]);
        (0..frames)
            .filter(|&frame| planted[frame])
            .for_each(|frame| offsets[frame].y += on_floor.get(frame) - gaps.get(frame));

        // Between stances, the foot goes with the ground under the body.
        let over_base = |offsets: &[Vec3], frame: usize| offsets[frame] - Vec3::y() * base.get(frame);
        let starts = [None].into_iter().chain(spans.iter().map(|span| Some(span.end - 1)));
        for (from, to) in starts.zip(spans.iter().map(|span| Some(span.start)).chain([None])) {
            let [start, end] = [from.or(to), to.or(from)].map(|edge| {
                edge.map_or((Vec3::zeros(), Quat::identity()), |edge| (over_base(&offsets, edge), tilts[edge]))
            });
            for frame in from.map_or(0, |from| from + 1)..to.unwrap_or(frames) {
                let share = from.zip(to).map_or(0.0, |(from, to)| smoothstep(from as f32, to as f32, frame as f32));
                (offsets[frame], tilts[frame]) =
                    (start.0.lerp(&end.0, share) + Vec3::y() * base.get(frame), blend(start.1, end.1, share));
            }
        }
        let (offsets, tilts) = packed(&offsets, &tilts);
        for block in 0..self.timing.blocks() {
            let FootPose { ankle, turns: [own, toes, _] } = moved(&offsets, &tilts, block);
            self.turns.set(body.toes(side), block, toes);
            self.turns.set(leg.end, block, own);
            foot.ankle.blocks_mut()[block] = ankle;
        }
        let margins =
            Frames::from_blocks(frames, |block| on_floor.blocks()[block].at_most(splat(SWING_CLEARANCE * body.size)));
        self.clear_terrain(terrain, side, foot, Some(&margins), EASE_SECONDS);
        Frames::from_blocks(frames, |block| offsets.blocks()[block].y)
    }

    /// Drawing a foot in toward its hip can put it into a riser, and lifting it out can snap the knee.
    /// A few rounds of both settle it.
    pub(super) fn settle_on_terrain(&mut self, terrain: &Terrain, feet: &mut [FootPlan; 2]) {
        for seconds in [EASE_SECONDS, EASE_SECONDS / 2.0, 0.0] {
            Side::BOTH
                .into_iter()
                .zip(&mut *feet)
                .for_each(|(side, foot)| self.clear_terrain(terrain, side, foot, None, seconds));
            if seconds > 0.0 {
                self.ease_knees(feet);
            }
        }
    }

    /// Lifts a foot in the air over the ground, by `margins` if it has any, easing up over `seconds`.
    fn clear_terrain(
        &self,
        terrain: &Terrain,
        side: Side,
        foot: &mut FootPlan,
        margins: Option<&Frames<Wide>>,
        seconds: f32,
    ) {
        let (sole, planted) = (&self.body.shape.soles[side as usize], &self.motion.feet[side as usize].planted);
        let gaps = terrain.gaps(
            sole,
            EDGE_MARGIN * self.body.size,
            |block| self.planned_foot(side, foot, block),
            |frame| planted.get(frame) < 0.999,
        );
        let in_air = |block: usize| smoothstep(0.999, 0.99, planted.blocks()[block]);
        let margin = |block: usize| margins.map_or(Wide::ZERO, |margins| margins.blocks()[block]) * in_air(block);
        let needed =
            Frames::from_blocks(gaps.len(), |block| (margin(block) - gaps.blocks()[block]).at_least(Wide::ZERO));
        let mut eased = needed.clone();
        self.timeline.envelope(&mut eased, seconds);
        for block in 0..self.timing.blocks() {
            let ankle = &mut foot.ankle.blocks_mut()[block];
            foot.lowest.blocks_mut()[block] = ankle.y - gaps.blocks()[block];
            ankle.y += (eased.blocks()[block] * smoothstep(1.0, 0.3, planted.blocks()[block]))
                .at_least(needed.blocks()[block]);
        }
    }
}
