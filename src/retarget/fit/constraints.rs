//! The constraints of one stage. Each is a point on the skin and a surface, and either holds on or keeps out.
//!
//! Points and frames are kept as they lie in the carried poses, so that they follow the fit from round to round.

use simba::simd::{SimdBool, SimdComplexField, SimdPartialOrd, SimdValue};

use super::projection::{Projection, RowBounds};
use super::{Fit, Plant, Problem, Segments};
use crate::body::figure::view::BodyView;
use crate::body::figure::{Colliders, Figure, Pair, Region, Separation};
use crate::math::{Frames, Lanes, Placed, Quat, Transform, Vec3, Wide, smoothstep, splat, unit_or};
use crate::motion::Resting;

// Lengths are metres on a standard body.
/// What is farther than this from a surface cannot get there within a round.
const ROUND_MARGIN: f32 = 0.03;
/// The softness of constraints on the floor and on the body.
const FLOOR_SOFTNESS: f32 = 0.012;
const BODY_SOFTNESS: f32 = 0.03;
/// The width over which the edges of a collider are rounded.
const ROUNDING: f32 = 0.012;
/// A swinging foot stays this far above its ground, where the source's does.
const SWING_CLEARANCE: f32 = 0.03;
/// A contact that is off by the first of these starts to be given up, and at the second it is.
const GIVE_UP: [f32; 2] = [0.2, 0.4];
/// A pair's separation is kept for the next stage, unless the mover has turned by more than this beside the collider.
const SAME_TURN: f32 = 3f32.to_radians();
/// How far the hips move for a pin that a leg cannot reach.
const LEAN: f32 = 0.08;

/// A point's height, between two levels.
struct Height {
    segment: usize,
    point: Vec3<Wide>,
    low: Wide,
    high: Wide,
    push: Wide,
    pull: Wide,
    yields: bool,
}

/// A point held on a goal, along some axes.
struct HeldPoint {
    segment: usize,
    /// The segment that stays out of it, with all that carries that. With none, the whole body may help.
    without: Option<usize>,
    point: Vec3<Wide>,
    goal: Vec3<Wide>,
    axes: &'static [usize],
    weight: Wide,
    yields: bool,
}

/// One of the figure's pairs, with its gap between two bounds.
struct Gap {
    pair: usize,
    /// Of the mover and the collider.
    segments: [usize; 2],
    centre: Vec3<Wide>,
    /// The collider's. What follows is in this frame.
    frame: Transform<Wide>,
    separation: Separation,
    /// How the mover was turned when that was found.
    turn: Quat<Wide>,
    /// The side of the collider that the source's mover is on.
    side: Vec3<Wide>,
    /// The widest that the gap may be. The least is 0.
    high: Wide,
    push: Wide,
    pull: Wide,
    /// Where the mover should be, and how firmly.
    place: Option<(Vec3<Wide>, Wide)>,
}

/// Where a pinned limb should get to. While a pin eases in, that is part of the way from where it was carried.
pub(super) struct Reach {
    /// Among the figure's limbs.
    pub limb: usize,
    pub goal: Frames<Vec3<Wide>>,
    pub weight: Frames<Wide>,
}

impl Reach {
    /// From the `view` of the poses before the fit.
    pub fn all(problem: &Problem, view: &BodyView) -> Vec<Self> {
        let pinned = problem.limbs.iter().map(|limb| limb.own).filter(|&limb| problem.is_pinned(limb));
        let reaches = pinned.map(|limb| {
            let pinned = |block: usize| problem.pinned(limb, view.tip(&problem.figure.limbs[limb], block), block);
            let weight = view.each(|block| smoothstep(0.0, 0.3, pinned(block).1));
            Self { limb, goal: view.each(|block| pinned(block).0), weight }
        });
        reaches.collect()
    }

    /// Where it takes a limb's `tip`.
    pub fn pull(&self, tip: Vec3<Wide>, block: usize) -> Vec3<Wide> {
        tip + (self.goal.blocks()[block] - tip) * self.weight.blocks()[block]
    }
}

/// The constraints of a span of blocks.
#[derive(Default)]
pub(super) struct Constraints {
    heights: Vec<Height>,
    holds: Vec<HeldPoint>,
    gaps: Vec<Gap>,
    /// Where each block's start in the three lists, and then where they end.
    starts: Vec<[usize; 3]>,
}

/// What lists the constraints of one block.
struct Lister<'a> {
    problem: &'a Problem<'a>,
    segments: &'a Segments,
    view: &'a BodyView<'a>,
    reaches: &'a [Reach],
    colliders: Colliders<'a>,
    margin: f32,
    block: usize,
    /// The block's gaps in the stage before.
    earlier: &'a [Gap],
    list: Constraints,
}

impl Constraints {
    /// Lists the next stage's for the same span. A block that is `None` gets no constraints, nor does what is
    /// farther than `margin` from a surface.
    pub fn next(&self, fit: &Fit, blocks: impl Iterator<Item = Option<usize>>, plants: &[Plant], margin: f32) -> Self {
        let (Fit { problem, segments, reaches, .. }, view) = (fit, &fit.view());
        let (margin, colliders, count) = (margin * problem.figure.stature, Colliders::new(view), blocks.size_hint().0);
        let (heights, holds, gaps) =
            (Vec::with_capacity(4 * count), Vec::with_capacity(2 * count), Vec::with_capacity(8 * count));
        let list = Self { heights, holds, gaps, starts: vec![[0; 3]] };
        let mut lister = Lister { problem, segments, view, reaches, colliders, margin, block: 0, earlier: &[], list };
        for (index, block) in blocks.enumerate() {
            if let Some(block) = block {
                lister.block = block;
                lister.earlier = self.starts.get(index..index + 2).map_or(&[], |at| &self.gaps[at[0][2]..at[1][2]]);
                lister.colliders.go_to(block);
                plants.iter().for_each(|plant| lister.plant(plant));
                reaches.iter().for_each(|reach| lister.reach(reach));
                (0..problem.figure.parts.len()).for_each(|part| lister.floor(part));
                (0..problem.figure.pairs.len()).for_each(|pair| lister.pair(pair));
            }
            let list = &mut lister.list;
            list.starts.push([list.heights.len(), list.holds.len(), list.gaps.len()]);
        }
        lister.list
    }

    /// Adds the rows of the block with this place in the span. Those that keep out come last, and so win.
    pub fn add_rows(&self, block: usize, figure: &Figure, projection: &mut Projection) {
        let (moves, [start, end]) = (projection.moves, [self.starts[block], self.starts[block + 1]]);
        let (margin, on_floor) =
            (ROUND_MARGIN * figure.stature, FLOOR_SOFTNESS * (figure.size * figure.stature).sqrt());
        for hold in &self.holds[start[1]..end[1]] {
            let point = moves[hold.segment].place(hold.point);
            for &axis in hold.axes {
                let bounds = RowBounds {
                    yields: hold.yields,
                    ..RowBounds::exactly(hold.goal[axis] - point[axis], hold.weight, on_floor)
                };
                projection.add(hold.segment, hold.without, point, splat(Vec3::ith(axis, 1.0)), bounds);
            }
        }
        for gap in &self.gaps[start[2]..end[2]] {
            let ([mover, collider], softness) = (gap.segments, BODY_SOFTNESS * figure.stature);
            let (centre, frame) = (moves[mover].place(gap.centre), moves[collider] * gap.frame);
            let local = frame.localize(centre);
            if let Some((place, weight)) = gap.place {
                let way = frame.rotation * (place - local);
                for axis in 0..3 {
                    let bounds = RowBounds { yields: true, ..RowBounds::exactly(way[axis], weight, 2.0 * softness) };
                    projection.add(mover, Some(collider), centre, splat(Vec3::ith(axis, 1.0)), bounds);
                }
            }
            if gap.pull != Wide::ZERO || gap.separation.gap(local).0.simd_lt(margin).any() {
                let (normal, now) = gap.separation.way_out(local, gap.side, ROUNDING * figure.stature);
                let bounds = RowBounds {
                    low: -now,
                    high: gap.high - now,
                    push: gap.push,
                    pull: gap.pull,
                    margin,
                    softness,
                    yields: true,
                };
                projection.add(mover, Some(collider), centre, frame.rotation * normal, bounds);
            }
        }
        for height in &self.heights[start[0]..end[0]] {
            let (point, &Height { push, pull, .. }) = (moves[height.segment].place(height.point), height);
            let bounds = RowBounds {
                low: height.low - point.y,
                high: height.high - point.y,
                push,
                pull,
                margin,
                softness: on_floor,
                yields: height.yields,
            };
            projection.add(height.segment, None, point, splat(Vec3::y()), bounds);
        }
    }
}

fn on(is_on: bool) -> Wide {
    splat(f32::from(is_on))
}

impl Lister<'_> {
    /// The segment of a part, and its move so far.
    fn segment(&self, part: usize) -> (usize, Transform<Wide>) {
        let joint = self.problem.figure.parts[part].joints[0];
        (self.segments.of_joint[joint], self.view.move_of(joint, self.block).copied().unwrap_or_default())
    }

    /// How far a part's limb is free of pins, which have the last word.
    fn unpinned(&self, part: usize) -> Wide {
        let limb = self.problem.figure.parts[part].region.limb();
        let reach = self.reaches.iter().find(|reach| Some(reach.limb) == limb);
        reach.map_or(Wide::ONE, |reach| Wide::ONE - reach.weight.blocks()[self.block])
    }

    fn hold(&mut self, limb: usize, goal: impl Fn(Vec3<Wide>) -> Vec3<Wide>, axes: &'static [usize], weight: Wide) {
        if weight != Wide::ZERO {
            let (is_pinned, limb) = (self.problem.is_pinned(limb), &self.problem.figure.limbs[limb]);
            // The body does not lunge for a hand's pin.
            let girdle = self.segments[self.segments.of_joint[limb.links[0]]].parent;
            let (without, yields) = ((is_pinned && !limb.is_leg).then_some(girdle), !is_pinned && !limb.is_leg);
            let ((segment, moved), tip) = (self.segment(limb.part), self.view.tip(limb, self.block));
            self.list.holds.push(HeldPoint {
                segment,
                without,
                point: moved.localize(tip),
                goal: goal(tip),
                axes,
                weight,
                yields,
            });
        }
    }

    fn reach(&mut self, reach: &Reach) {
        let (figure, limb) = (self.problem.figure, &self.problem.figure.limbs[reach.limb]);
        let (top, goal) = (self.view.position(limb.links[0], self.block), reach.goal.blocks()[self.block]);
        // A pin far out of reach is only pointed at.
        let (distance, length) = ((goal - top).norm(), splat::<Wide>(limb.length));
        let in_reach = smoothstep(2.0 * LEAN, LEAN, (distance - length) / splat(figure.stature));
        let short = top + (goal - top) * (length * splat(0.98) / distance.at_least(length * splat(0.98)));
        self.hold(reach.limb, |_| short + (goal - short) * in_reach, &[0, 2, 1], reach.weight.blocks()[self.block]);
    }

    /// Keeps the `lowest` height of a part, which is at about this point, between `levels` with these `weights`.
    fn height(&mut self, part: usize, (lowest, point): (Wide, Vec3<Wide>), levels: [Wide; 2], weights: [Wide; 2]) {
        let ((segment, moved), [push, pull]) = (self.segment(part), weights);
        let yields = !self.problem.figure.is_foot(&self.problem.figure.parts[part]);
        let [low, high] = levels.map(|level| level + point.y - lowest);
        self.list.heights.push(Height { segment, point: moved.localize(point), low, high, push, pull, yields });
    }

    /// Holds a planted foot or hand still, and gives a foot its height.
    fn plant(&mut self, plant: &Plant) {
        let (problem, block, support) = (self.problem, self.block, plant.support);
        let (index, options) = (problem.limbs[plant.limb].own, &problem.options.fit);
        let limb = &problem.figure.limbs[index];
        let (planted, unpinned) = (support.planted.blocks()[block], self.unpinned(limb.part));
        let offset = plant.offsets.blocks()[block];
        if !limb.is_leg {
            return self.hold(index, |tip| tip + offset, &[0, 2], planted * planted * unpinned * splat(0.7));
        }
        let near = (Wide::ONE - support.airborne(block)) * unpinned * on(options.plant_feet);
        self.hold(index, |tip| tip + offset, &[0, 2], near * (splat::<Wide>(0.4) + planted * splat(0.6)));

        let (floor, height) = (problem.foot_floor(support, block), support.height.blocks()[block]);
        let height = height.at_least(floor);
        let clear = height.at_most(floor + splat(SWING_CLEARANCE));
        let low = floor + (clear - floor + (height - clear) * planted) * unpinned * on(options.plant_feet);
        let [low, high] = [low, height].map(|height| plant.level(problem.figure, height, block));
        let below = if near == Wide::ZERO { low + splat(self.margin) } else { splat(f32::MAX) };
        // A foot that keeps its turn moves as its ankle does.
        let lowest = plant.lowest.blocks()[block];
        let lowest = match limb.end {
            Some(ankle) => lowest.0.simd_lt(below.0).any().then(|| (lowest, self.view.position(ankle, block))),
            None => self.colliders.lowest(limb.part, below),
        };
        if let Some(lowest) = lowest {
            let pull = near * near * (splat::<Wide>(0.3) + planted * splat(0.7));
            self.height(limb.part, lowest, [low, high], [on(options.avoid_floor || options.plant_feet), pull]);
        }
    }

    /// Keeps a part out of the floor, and on it where the source's rests there.
    fn floor(&mut self, index: usize) {
        let (problem, block, figure) = (self.problem, self.block, self.problem.figure);
        let (part, options) = (&figure.parts[index], &problem.options.fit);
        let Some(region) = problem.source_region(part.region).filter(|_| !figure.is_foot(part)) else { return };
        let is_resting = |it: &&Resting| it.region == region && it.weight.blocks()[block] != Wide::ZERO;
        let resting = problem.motion.touches().resting.iter().find(is_resting).filter(|_| options.touch_floor);
        let below = if resting.is_some() { splat(f32::MAX) } else { problem.floor(None, block) + splat(self.margin) };
        let Some((lowest, point)) = self.colliders.lowest(index, below) else { return };
        let low = problem.floor(Some(point), block);
        let (high, pull) = resting.map_or((low, Wide::ZERO), |resting| {
            let (high, weight) = (problem.resting_level(resting, point, block), resting.weight.blocks()[block]);
            let within_reach = smoothstep(GIVE_UP[1], GIVE_UP[0], (lowest - high) / splat(figure.stature));
            // The seat matters most. A head or a chest is mostly kept off the floor by its own thickness.
            let firmness = match part.region {
                Region::Pelvis => splat(0.9),
                Region::End(_) => within_reach * splat(0.7),
                Region::Upper(limb) if figure.limbs[limb].is_leg => within_reach * splat(0.5),
                _ => within_reach * splat(0.15),
            };
            (high, weight * weight * firmness * self.unpinned(index))
        });
        self.height(index, (lowest, point), [low, high], [on(options.avoid_floor), pull]);
    }

    /// Keeps a hand, a forearm or a foot out of a part, and on it where the source's touches.
    fn pair(&mut self, index: usize) {
        let (problem, block, figure) = (self.problem, self.block, self.problem.figure);
        let (pair, options, touches) = (&figure.pairs[index], &problem.options.fit, problem.motion.touches());
        if !figure.has_pair(pair) {
            return;
        }
        let unpinned = self.unpinned(pair.mover) * self.unpinned(pair.collider);
        let weight = |weights: &Option<Frames<Wide>>| {
            weights.as_ref().map_or(Wide::ZERO, |weights| weights.blocks()[block] * unpinned * on(options.touch_body))
        };
        let (touch, placed) = (weight(&touches.holds[index].touch), weight(&touches.holds[index].place));
        let [centre, local] = self.colliders.centre(pair);
        if touch + placed == Wide::ZERO && !self.colliders.is_near(pair, local, self.margin) {
            return;
        }
        let (source, low) = (problem.motion.view.figure, problem.least_gap(index, block));
        let (separation, turn) = self.separation(index, centre, low);
        let gap = separation.gap(local) + low;
        let high = (touches.gap(index, block).at_most(splat(0.1)) * splat(figure.stature)).at_least(low);
        let within_reach = |distance: Wide| smoothstep(GIVE_UP[1], GIVE_UP[0], distance / splat(figure.stature));
        // Hands that are too far apart are given up, but never hands that have crossed.
        let place = (placed != Wide::ZERO).then(|| {
            let place = matching_place([source, figure], index, touches.place(index, block));
            (
                place,
                placed
                    * placed
                    * within_reach(
                        (local - place).dot(&source.parts[pair.collider].side_of(touches.place(index, block)))
                            * splat(0.7),
                    )
                    * splat(0.5),
            )
        });
        let ((mover, mover_move), (collider, collider_move)) = (self.segment(pair.mover), self.segment(pair.collider));
        let mut side = source.parts[pair.collider].side_of(touches.place(index, block));
        // A short arm cannot get round a huge head, and has to leave it on its own side, toward its shoulder.
        let (shape, limb) = (&figure.parts[pair.collider], figure.parts[pair.mover].region.limb());
        let limb = limb.map(|limb| &figure.limbs[limb]);
        if let Some(limb) = limb.filter(|limb| shape.half_size.min() > 0.4 * limb.length) {
            let top = self.colliders.frame(pair.collider).localize(self.view.position(limb.links[0], block));
            let share = smoothstep(0.4, 0.8, shape.half_size.min() / limb.length);
            side = unit_or(
                side + (shape.side_of(top) + splat::<Vec3<Wide>>(Vec3::x() * limb.side.sign()))
                    * splat::<Wide>(0.7 * share),
                side,
            );
        }
        self.list.gaps.push(Gap {
            pair: index,
            segments: [mover, collider],
            centre: mover_move.localize(centre),
            frame: collider_move.inv_mul(&self.colliders.frame(pair.collider)),
            separation,
            turn,
            side,
            high: high - low,
            push: unpinned * on(options.avoid_body) * splat(if pair.ball.is_some() { 0.4 } else { 1.0 }),
            pull: touch * touch * within_reach(gap - high) * splat(0.7),
            place,
        });
    }

    /// A pair's separation, grown by `low`, and the turn of its mover for which that was found.
    fn separation(&mut self, index: usize, centre: Vec3<Wide>, low: Wide) -> (Separation, Quat<Wide>) {
        let pair = &self.problem.figure.pairs[index];
        let turn = self.colliders.frame(pair.collider).rotation.inverse() * self.colliders.frame(pair.mover).rotation;
        let Some(earlier) = self.earlier.iter().find(|gap| gap.pair == index) else {
            return (self.colliders.separation(pair, centre).grown(low), turn);
        };
        let has_turned = earlier.turn.coords.dot(&turn.coords).simd_abs().simd_lt(splat((SAME_TURN / 2.0).cos()));
        let mut separation = earlier.separation;
        if has_turned.any() {
            separation.replace(has_turned, &self.colliders.separation(pair, centre).grown(low));
        }
        (separation, turn.select(has_turned, earlier.turn))
    }
}

/// The place beside the target's collider that matches one beside the source's.
fn matching_place(figures: [&Figure; 2], pair: usize, place: Vec3<Wide>) -> Vec3<Wide> {
    let Pair { mover, collider, .. } = figures[0].pairs[pair];
    let ([from, to], [from_mover, to_mover]) =
        (figures.map(|it| &it.parts[collider]), figures.map(|it| &it.parts[mover]));
    let offset = place - splat::<Vec3<Wide>>(from.centre);
    let scaled = if let Region::End(limb) = from.region {
        // Hands that touch are as far apart as they are large. What they hold is as long as the arms allow.
        let distance = offset.norm_squared().at_least(splat(1e-12)).simd_sqrt();
        let (near, arms) = (distance.at_most(splat(from.radius)), figures.map(|it| it.limbs[limb].length));
        offset
            * ((near * splat(to.radius / from.radius.max(1e-9))
                + (distance - near) * splat(arms[1] / arms[0].max(1e-9)))
                / distance)
    } else {
        let sizes = [(from, from_mover), (to, to_mover)]
            .map(|(part, mover)| part.half_size.add_scalar(0.5 * mover.radius + 1e-9));
        offset.component_mul(&splat::<Vec3<Wide>>(sizes[1].component_div(&sizes[0])))
    };
    splat::<Vec3<Wide>>(to.centre) + scaled
}

impl Problem<'_> {
    /// The source's region for one of the target's, unless that is in a limb which is not driven.
    pub(in crate::retarget) fn source_region(&self, region: Region) -> Option<Region> {
        let Some(own) = region.limb() else { return Some(region) };
        let source = self.limbs.iter().find(|limb| limb.own == own)?.source;
        Some(match region {
            Region::Upper(_) => Region::Upper(source),
            Region::Lower(_) => Region::Lower(source),
            _ => Region::End(source),
        })
    }

    /// The height that a part should come down to, with its lowest point at about this `point`.
    pub(in crate::retarget) fn resting_level(&self, resting: &Resting, point: Vec3<Wide>, block: usize) -> Wide {
        let ground = self.motion.ground(block) * splat(self.figure.size) + splat(self.figure.floor);
        ground + resting.clearance.blocks()[block] * splat(self.figure.stature) + self.rise(Some(point), block)
    }
}
