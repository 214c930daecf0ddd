//! Convex shapes of 26 planes, and how two of them stand to each other.
//!
//! The planes face both ways along 13 axes: those of a cube's faces, edges and corners.

use simba::simd::{SimdComplexField, SimdRealField, SimdValue};

use super::extents::{AXES, Extents, coordinates};
use super::shape::PartSkin;
use super::{Figure, Pair, Part, lowest_of};
use crate::body::figure::view::BodyView;
use crate::math::{Lanes, Mask, Placed, Transform, Vec3, Wide, splat, transform, unit_or};

/// On average, planes stand this share of its radius off a round shape. On a small one, that only makes up
/// for its probes, which may fall this far short of the skin, in metres on a standard body.
const STANDOFF: f32 = 0.06;
const SHORTFALL: f32 = 0.008;
const EDGE: f32 = std::f32::consts::FRAC_1_SQRT_2;
const CORNER: f32 = 0.577_350_26;
/// What brings each of [`coordinates`] to a unit axis.
const SCALES: [f32; AXES] = [1.0, 1.0, 1.0, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, CORNER, CORNER, CORNER, CORNER];

/// The sum of the axes, each times a weight: the transpose of [`coordinates`].
#[inline(always)]
fn combined(w: [Wide; AXES]) -> Vec3<Wide> {
    let (sum, difference) = (w[3] + w[9] + w[10], w[4] + w[11] + w[12]);
    let z = w[2] + w[5] - w[6] + w[7] - w[8] + w[9] - w[10] + w[11] - w[12];
    Vec3::new(w[0] + sum + difference + w[5] + w[6], w[1] + sum - difference + w[7] + w[8], z)
}

/// Where the centre of one shape may not go, in the frame of another. Lengths are along unit axes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Separation {
    middle: [Wide; AXES],
    half: [Wide; AXES],
}

impl Separation {
    /// `mover` is measured from its centre, along the collider's axes.
    fn new(collider: &Extents<Wide>, mover: &Extents<Wide>) -> Self {
        let low: [Wide; AXES] = std::array::from_fn(|axis| collider.low[axis] - mover.high[axis]);
        let high: [Wide; AXES] = std::array::from_fn(|axis| collider.high[axis] - mover.low[axis]);
        Self {
            middle: std::array::from_fn(|axis| (high[axis] + low[axis]) * splat(0.5 * SCALES[axis])),
            half: std::array::from_fn(|axis| (high[axis] - low[axis]) * splat(0.5 * SCALES[axis])),
        }
    }

    /// The same with shapes that are larger all round by this much.
    pub fn grown(self, by: Wide) -> Self {
        Self { half: self.half.map(|half| half + by), ..self }
    }

    /// Takes another's place in some `lanes`.
    pub fn replace(&mut self, lanes: Mask<Wide>, other: &Self) {
        for axis in 0..AXES {
            self.middle[axis] = other.middle[axis].select(lanes, self.middle[axis]);
            self.half[axis] = other.half[axis].select(lanes, self.half[axis]);
        }
    }

    #[inline(always)]
    fn offsets(&self, centre: Vec3<Wide>) -> [Wide; AXES] {
        let along = coordinates(centre);
        std::array::from_fn(|axis| along[axis] * splat(SCALES[axis]) - self.middle[axis])
    }

    /// The gap between the shapes, which is negative where they overlap.
    #[inline(always)]
    pub fn gap(&self, centre: Vec3<Wide>) -> Wide {
        let gaps = self.offsets(centre).into_iter().zip(self.half).map(|(offset, half)| offset.simd_abs() - half);
        gaps.fold(splat(f32::MIN), Lanes::at_least)
    }

    /// The way out, and the gap along it. Near the surface that is the nearest way. The deeper the shapes
    /// overlap, the more it is the one to this `side`. Planes within `rounding` of the best are blended.
    pub fn way_out(&self, centre: Vec3<Wide>, side: Vec3<Wide>, rounding: f32) -> (Vec3<Wide>, Wide) {
        let (least, rounding) = (self.gap(centre), splat::<Wide>(rounding));
        let lean = rounding - least.at_most(Wide::ZERO) * splat(2.0);
        let (own, leaning) = (self.offsets(centre), self.offsets(centre + side * lean));
        let scores: [Wide; AXES] = std::array::from_fn(|axis| leaning[axis].simd_abs() - self.half[axis]);
        let threshold = scores.into_iter().fold(splat::<Wide>(f32::MIN), Lanes::at_least) - rounding;
        let (mut weights, mut total, mut further) = ([Wide::ZERO; AXES], splat::<Wide>(1e-30), Wide::ZERO);
        for axis in 0..AXES {
            let excess = (scores[axis] - threshold).at_least(Wide::ZERO);
            let (weight, sign) = (excess * excess, Wide::ONE.simd_copysign(leaning[axis]));
            weights[axis] = weight * sign * splat(SCALES[axis]);
            (total, further) = (total + weight, further + weight * (own[axis] * sign - self.half[axis]));
        }
        // The long way round may be much longer, and has to start from nothing at the surface.
        let gap = (further / total + rounding).at_least(least * splat(3.0)).at_most(least);
        (unit_or(combined(weights) / total, side), gap)
    }
}

impl Part {
    /// The way from its core to a point in its frame. The core is its box, shrunk until that is flat.
    pub fn side_of(&self, point: Vec3<Wide>) -> Vec3<Wide> {
        let core = self.half_size.add_scalar(-self.half_size.min()) * 0.7;
        let offset = point - splat::<Vec3<Wide>>(self.centre);
        unit_or(Vec3::from_fn(|axis, _| offset[axis] - offset[axis].within(-core[axis], core[axis])), splat(Vec3::z()))
    }
}

/// The parts of a body on one block, each posed no more than once and only when it is needed.
pub(crate) struct Colliders<'a> {
    view: &'a BodyView<'a>,
    block: usize,
    frames: Vec<Option<Transform<Wide>>>,
    shapes: Vec<PartSkin>,
}

impl<'a> Colliders<'a> {
    pub fn new(view: &'a BodyView<'a>) -> Self {
        let parts = view.figure.parts.len();
        Self { view, block: 0, frames: vec![None; parts], shapes: vec![PartSkin::default(); parts] }
    }

    pub fn go_to(&mut self, block: usize) {
        self.block = block;
        self.frames.fill(None);
    }

    pub fn frame(&mut self, part: usize) -> Transform<Wide> {
        *self.frames[part].get_or_insert_with(|| self.view.joint(self.view.figure.parts[part].joints[0], self.block))
    }

    fn shape(&mut self, part: usize) -> &mut PartSkin {
        let frame = self.frame(part);
        self.shapes[part].update(&self.view.figure.parts[part], frame, self.view, self.block);
        &mut self.shapes[part]
    }

    /// The height of a part's lowest probe, and about where that is, if it may be `below` a level on some frame.
    pub fn lowest(&mut self, index: usize, below: Wide) -> Option<(Wide, Vec3<Wide>)> {
        let (part, frame) = (&self.view.figure.parts[index], self.frame(index));
        if part.probes.is_empty() || !part.bottom(&frame).0.simd_lt(below.0).any() {
            return None;
        }
        let (height, which) = lowest_of(part.pose_at(frame, self.view, self.block).heights(None));
        let which = which.0.to_array().map(|index| part.probes[index as usize].place);
        Some((height, frame.place(Vec3::from_fn(|axis, _| Wide::from_lanes(|lane| which[lane][axis])))))
    }

    /// The centre of a pair's mover: in figure space, and in the frame of its collider.
    pub fn centre(&mut self, pair: &Pair) -> [Vec3<Wide>; 2] {
        let centre = self.frame(pair.mover).place(splat(self.view.figure.mover(pair).0));
        [centre, self.frame(pair.collider).localize(centre)]
    }

    /// Whether a pair's gap may be under `margin` on some frame, with its mover's centre at this place.
    pub fn is_near(&mut self, pair: &Pair, local: Vec3<Wide>, margin: f32) -> bool {
        let figure = self.view.figure;
        let (mover, collider) = (&figure.parts[pair.mover], &figure.parts[pair.collider]);
        let outside = Vec3::<Wide>::from_fn(|axis, _| {
            ((local[axis] - splat(collider.centre[axis])).simd_abs() - splat(collider.half_size[axis]))
                .at_least(Wide::ZERO)
        });
        let radius = figure.mover(pair).1;
        if !outside.norm_squared().0.simd_lt((radius + margin).powi(2)).any() {
            return false;
        }
        // Both as they rest, with the mover as a box. Bending is allowed for.
        let (mut reach, mut margin) = (SCALES.map(|scale| splat::<Wide>(radius / scale)), margin);
        if pair.ball.is_none() {
            let axes =
                (self.frame(pair.collider).rotation.inverse() * self.frame(pair.mover).rotation).to_rotation_matrix();
            let edges =
                [0, 1, 2].map(|axis| coordinates(axes.matrix().column(axis) * splat::<Wide>(mover.half_size[axis])));
            for (axis, reach) in reach.iter_mut().enumerate() {
                *reach =
                    reach.at_most(edges[0][axis].simd_abs() + edges[1][axis].simd_abs() + edges[2][axis].simd_abs());
            }
            margin += 0.2 * (mover.slack + collider.slack);
        }
        let (along, Extents { low, high }) = (coordinates(local), &collider.extents);
        let gaps = (0..AXES).map(|axis| {
            let outside = (along[axis] - splat(high[axis])).at_least(splat::<Wide>(low[axis]) - along[axis]);
            (outside - reach[axis]) * splat(SCALES[axis])
        });
        gaps.fold(splat::<Wide>(f32::MIN), Lanes::at_least).0.simd_lt(margin).any()
    }

    pub fn separation(&mut self, pair: &Pair, centre: Vec3<Wide>) -> Separation {
        let (view, frame) = (self.view, self.frame(pair.collider));
        let collider = &view.figure.parts[pair.collider];
        let separation = if let Some((_, radius)) = pair.ball {
            // A forearm may press into the trunk a little anyway, so the trunk's shape at rest will do.
            let ball = Extents { low: SCALES.map(|scale| -radius / scale), high: SCALES.map(|scale| radius / scale) };
            Separation::new(&collider.extents.splat(), &ball.splat())
        } else {
            let placed = transform(centre, frame.rotation).inv_mul(&self.frame(pair.mover));
            let mover = self.shape(pair.mover).extents_at(placed);
            Separation::new(self.shape(pair.collider).extents(), &mover)
        };
        let radius = collider.half_size.min();
        let standoff = splat::<Wide>((STANDOFF * radius - SHORTFALL * view.figure.stature).max(0.0));
        separation.grown(-standoff)
    }
}

impl Figure {
    /// The centre of a pair's mover in its part's frame, and how far it reaches from there.
    pub fn mover(&self, pair: &Pair) -> (Vec3, f32) {
        let part = &self.parts[pair.mover];
        pair.ball.unwrap_or((part.centre, part.radius))
    }

    /// Whether both parts of a pair have some skin.
    pub fn has_pair(&self, pair: &Pair) -> bool {
        [pair.mover, pair.collider].iter().all(|&part| !self.parts[part].probes.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cube(half: f32) -> Extents<Wide> {
        let corners = (0..8).map(|bits| Vec3::from_fn(|axis, _| if bits >> axis & 1 == 0 { -half } else { half }));
        Extents::of(corners).splat()
    }

    #[test]
    fn a_shallow_overlap_takes_the_nearest_way_out_and_a_deep_one_the_given_side() {
        let separation = Separation::new(&cube(1.0), &cube(0.1));
        let way_out = |x: f32| {
            let (normal, gap) = separation.way_out(splat(Vec3::x() * x), splat(-Vec3::x()), 0.01);
            (normal.extract(0).x.round(), (gap.extract(0) * 100.0).round())
        };
        assert_eq!([1.5, 1.0, 0.2].map(way_out), [(1.0, 40.0), (1.0, -10.0), (-1.0, -129.0)]);
    }
}
