//! The least step that takes the frames of one block onto their constraints, by projected Gauss-Seidel.
//!
//! A row bounds how far one point may move along one direction. Lanes do not affect each other.

use std::ops::Range;

use simba::simd::{SimdBool, SimdComplexField, SimdPartialOrd, SimdValue};

use super::Problem;
use super::segments::{Freedom, Pivot, Segments};
use crate::math::{Lanes, Placed, Quat, Transform, Vec3, Wide, smoothstep, splat, unit_or};

const SWEEPS: usize = 4;
/// The most that a segment turns in one step, in radians. Beyond it, rows are far from linear.
const LONGEST_STEP: f32 = 0.4;

/// The farthest that a bone of a limb swings, and how soft that bound is, in radians.
const WIDEST_SWING: f32 = 39f32.to_radians();
/// How much farther it may swing on frames where something is still deep in a surface.
const FURTHER_SWING: f32 = 40f32.to_radians();
const SWING_SOFTNESS: f32 = 0.08;

/// How far a point must move along a direction.
pub(super) struct RowBounds {
    /// At least this far, with this weight.
    pub low: Wide,
    pub push: Wide,
    /// At most this far, with this weight.
    pub high: Wide,
    pub pull: Wide,
    /// A bound that is met by more than this is left out.
    pub margin: f32,
    /// A miss of this length costs as much as a correction of the usual size.
    pub softness: f32,
    /// Whether its pull may be let go of.
    pub yields: bool,
}

impl RowBounds {
    /// Exactly this far.
    pub fn exactly(distance: Wide, weight: Wide, softness: f32) -> Self {
        Self { low: distance, push: weight, high: distance, pull: weight, margin: f32::MAX, softness, yields: false }
    }
}

struct Row {
    terms: Range<usize>,
    low: Wide,
    high: Wide,
    /// The force that each unit of a miss gives, below and above.
    push: Wide,
    pull: Wide,
    /// How far each unit of force moves it.
    response: Wide,
    force: Wide,
    yields: bool,
    /// Whether it keeps out, so that its push never yields.
    keeps_out: bool,
}

/// One unknown's part in a row.
struct Term {
    segment: usize,
    /// How the row changes with it, in the world.
    gradient: Vec3<Wide>,
    mobility: Wide,
}

/// A segment as it is posed now.
#[derive(Clone, Copy)]
struct Posed {
    pivot: Vec3<Wide>,
    axis: Vec3<Wide>,
    /// A straight arm gets no shorter as its elbow starts to fold, so it would never start. This is the share of
    /// its length that it is taken to lose with each radian.
    shortening: Wide,
    mobility: Wide,
}

pub(super) struct Projection<'a> {
    segments: &'a Segments,
    /// Of the present block.
    pub moves: &'a [Transform<Wide>],
    posed: Vec<Posed>,
    rows: Vec<Row>,
    terms: Vec<Term>,
    /// The most that a row is missed by, times its weight, and the same for those that keep out.
    pub missed: Wide,
    pub depth: Wide,
}

impl<'a> Projection<'a> {
    pub fn new(segments: &'a Segments) -> Self {
        let (posed, rows, terms) =
            (Vec::with_capacity(segments.len()), Vec::with_capacity(32), Vec::with_capacity(128));
        Self { segments, moves: &[], posed, rows, terms, missed: Wide::ZERO, depth: Wide::ZERO }
    }

    /// Goes on to a block, with no rows.
    pub fn start(&mut self, pivots: &[Pivot], unknowns: &[Vec3<Wide>], moves: &'a [Transform<Wide>]) {
        self.rows.clear();
        self.terms.clear();
        self.posed.clear();
        (self.moves, self.missed, self.depth) = (moves, Wide::ZERO, Wide::ZERO);
        for (((segment, pivot), unknown), moved) in self.segments.iter().zip(pivots).zip(unknowns).zip(moves) {
            // A segment stiffens toward its bound, so that others take over.
            let (axis, used) = match segment.freedom {
                Freedom::Ball(most) => (Vec3::zeros(), unknown.norm() * splat(most.recip())),
                Freedom::Hinge(_) => (moved.rotation * pivot.axis, Wide::ONE + unknown.x - pivot.room()),
                Freedom::Shift | Freedom::End(_) => (Vec3::zeros(), Wide::ZERO),
            };
            let mobility = (Wide::ONE - smoothstep(0.55, 1.0, used) * splat(0.9)) * splat(segment.mobility);
            let shortening =
                smoothstep(1.0, 0.0, pivot.bend + unknown.x) * splat(if segment.is_elbow { 0.18 } else { 0.0 });
            self.posed.push(Posed { pivot: moved.place(pivot.point), axis, shortening, mobility });
        }
    }

    /// Bounds the move of a `point` on a `segment` along a unit `direction`, as seen from the segment `against`.
    /// With none, it is seen from the world.
    pub fn add(
        &mut self,
        segment: usize,
        against: Option<usize>,
        point: Vec3<Wide>,
        direction: Vec3<Wide>,
        bounds: RowBounds,
    ) {
        let margin = splat::<Wide>(bounds.margin);
        let push = bounds.push.select(bounds.low.simd_gt(-margin), Wide::ZERO);
        let pull = bounds.pull.select(bounds.high.simd_lt(margin), Wide::ZERO);
        if !(push + pull).simd_gt(Wide::ZERO).any() {
            return;
        }
        self.missed = self.missed.at_least(bounds.low * push).at_least(-bounds.high * pull);
        if bounds.margin < f32::MAX {
            self.depth = self.depth.at_least(bounds.low * push);
        }

        // What moves both sides alike is left out.
        let (first, mut sides) =
            (self.terms.len(), [(segment, point, direction), (against.unwrap_or(0), point, -direction)]);
        while sides[0].0 != sides[1].0 {
            let (index, point, direction) = &mut sides[usize::from(sides[1].0 > sides[0].0)];
            let (posed, segment) = (&self.posed[*index], &self.segments[*index]);
            let torque = (*point - posed.pivot).cross(direction);
            let mut add = |gradient| self.terms.push(Term { segment: *index, gradient, mobility: posed.mobility });
            match segment.freedom {
                Freedom::End(_) => *point = posed.pivot,
                Freedom::Hinge(_) => {
                    let inward = (self.posed[segment.parent].pivot - *point).dot(direction).at_least(Wide::ZERO);
                    add(Vec3::new(posed.axis.dot(&torque) + inward * posed.shortening, Wide::ZERO, Wide::ZERO));
                }
                Freedom::Ball(_) | Freedom::Shift => add(torque),
            }
            *index = segment.parent;
        }
        if against.is_none() {
            self.terms.push(Term { segment: 0, gradient: direction, mobility: self.posed[0].mobility });
        }
        self.finish_row(first, RowBounds { push, pull, ..bounds });
    }

    /// Keeps each bone of a limb from swinging too far from where it was carried, which would lose the gesture.
    pub fn limit_swings(&mut self, pivots: &[Pivot], problem: &Problem) {
        let (stature, segments) = (problem.figure.stature, self.segments);
        let widest = splat::<Wide>(WIDEST_SWING)
            + smoothstep(0.015 * stature, 0.12 * stature, self.depth) * splat(FURTHER_SWING);
        let is_limited = |index: usize| segments[index].link.is_some_and(|(limb, _)| !problem.is_pinned(limb));
        for (index, pivot) in pivots.iter().enumerate().filter(|(index, _)| is_limited(*index)) {
            let rotation = self.moves[index].rotation;
            if !rotation.w.simd_abs().0.simd_lt((0.3 * WIDEST_SWING).cos()).any() {
                continue;
            }
            let now = rotation * pivot.bone;
            let normal = pivot.bone.cross(&now);
            let (axis, swing) = (unit_or(normal, Vec3::zeros()), normal.norm().arc_tangent(pivot.bone.dot(&now)));
            let (first, mut segment) = (self.terms.len(), index);
            while segment != 0 {
                let Posed { axis: hinge, mobility, .. } = self.posed[segment];
                let is_hinge = matches!(self.segments[segment].freedom, Freedom::Hinge(_));
                let gradient = if is_hinge { Vec3::new(hinge.dot(&axis), Wide::ZERO, Wide::ZERO) } else { axis };
                self.terms.push(Term { segment, gradient, mobility });
                segment = self.segments[segment].parent;
            }
            let pull = smoothstep(0.6 * WIDEST_SWING, 0.8 * WIDEST_SWING, swing);
            let high = widest - swing;
            self.finish_row(
                first,
                RowBounds { high, pull, ..RowBounds::exactly(Wide::ZERO, Wide::ZERO, SWING_SOFTNESS) },
            );
        }
    }

    /// Weakens the rows that yield, by up to this `share`, on the frames where something is in a surface.
    pub fn let_go(&mut self, share: f32, stature: f32) {
        let kept = Wide::ONE - smoothstep(0.008 * stature, 0.03 * stature, self.depth) * splat(share);
        for row in self.rows.iter_mut().filter(|row| row.yields) {
            (row.push, row.pull) = (if row.keeps_out { row.push } else { row.push * kept }, row.pull * kept);
        }
    }

    /// Makes a row of the terms from `first` on.
    fn finish_row(&mut self, first: usize, RowBounds { low, high, push, pull, softness, margin, yields }: RowBounds) {
        let terms = &self.terms[first..];
        let response = terms.iter().fold(Wide::ZERO, |sum, term| sum + term.gradient.norm_squared() * term.mobility);
        let (gain, terms) = (Wide::ONE / (response + splat(softness * softness)), first..self.terms.len());
        self.rows.push(Row {
            terms,
            low,
            high,
            push: push * gain,
            pull: pull * gain,
            response,
            force: Wide::ZERO,
            yields,
            keeps_out: margin < f32::MAX,
        });
    }

    /// Fills in `steps`, which are zero, with a `share` of the way. Rotations are along the axes of `frame`.
    pub fn solve(&mut self, frame: Quat<Wide>, share: Wide, steps: &mut [Vec3<Wide>]) {
        for _ in 0..SWEEPS {
            for row in &mut self.rows {
                let terms = &self.terms[row.terms.clone()];
                let moved = terms.iter().fold(Wide::ZERO, |sum, term| sum + term.gradient.dot(&steps[term.segment]));
                let by_others = moved - row.response * row.force;
                let force = (row.low - by_others).at_least(Wide::ZERO) * row.push
                    + (row.high - by_others).at_most(Wide::ZERO) * row.pull;
                let change = force - std::mem::replace(&mut row.force, force);
                if change != Wide::ZERO {
                    terms.iter().for_each(|term| steps[term.segment] += term.gradient * (term.mobility * change));
                }
            }
        }
        let longest = steps[1..].iter().fold(Wide::ZERO, |longest, step| longest.at_least(step.norm_squared()));
        let scale = share * splat(LONGEST_STEP) / longest.simd_sqrt().at_least(splat(LONGEST_STEP));
        for (segment, step) in self.segments.iter().zip(steps).filter(|(_, step)| **step != Vec3::zeros()) {
            *step *= scale;
            if let Freedom::Ball(_) = segment.freedom {
                *step = frame.inverse() * (self.moves[segment.parent].rotation.inverse() * *step);
            }
        }
    }
}
