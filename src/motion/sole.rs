//! A foot or a hand through a whole clip: how low it is, and how far it slides. Lengths are the body's own.

use simba::simd::{SimdBool, SimdPartialOrd, SimdValue};

use crate::body::figure::view::BodyView;
use crate::body::figure::{FigureLimb, PosedPart, Probe, lowest_of};
use crate::math::{Frames, Lanes, Mask, Vec3, Wide, advanced, splat};
use crate::parallel;

/// A heel or a ball this near the sole's lowest point is down, in metres on a standard leg.
const DOWN: f32 = 0.01;

pub(crate) struct SoleTrack<'a> {
    pub limb: &'a FigureLimb,
    /// By block.
    pub posed: Vec<PosedPart<'a>>,
    /// The height of its lowest point.
    pub lowest: Frames<Wide>,
    tolerance: f32,
}

/// How some points of a sole move from each frame of a block to the next.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Steps {
    pub heel: Vec3<Wide>,
    pub ball: Vec3<Wide>,
    /// Of the joint of its toes, and of its own.
    pub toes: Vec3<Wide>,
    pub joint: Vec3<Wide>,
    /// Of its lowest point, where neither the heel nor the ball is down.
    edge: Vec3<Wide>,
    heel_is_down: Mask<Wide>,
    ball_is_down: Mask<Wide>,
}

impl Steps {
    /// The level step of the point that it stands on. A flat foot turns on its ball, unless it is `on_heel`.
    pub fn of_pivot(&self, on_heel: Wide) -> Vec3<Wide> {
        let on_heel = self.heel_is_down & (on_heel.simd_gt(Wide::ZERO) | !self.ball_is_down);
        let step = self.heel.select(on_heel, self.ball.select(self.ball_is_down, self.edge));
        Vec3::new(step.x, Wide::ZERO, step.z)
    }
}

impl<'a> SoleTrack<'a> {
    /// The limb's part must have a probe.
    pub fn new(view: &BodyView<'a>, limb: &'a FigureLimb) -> Self {
        let part = &view.figure.parts[limb.part];
        let posed = parallel::blocks(view.frames(), view.poses.timing().blocks(), |block| part.pose(view, block));
        Self { limb, lowest: view.each(|block| posed[block].lowest()), posed, tolerance: DOWN * view.figure.size }
    }

    /// `up` is the normal of the ground, if that is not level.
    pub fn steps(&self, block: usize, up: Option<Vec3<Wide>>) -> Steps {
        let sole = &self.limb.sole;
        let (now, next) = (&self.posed[block], self.posed[block].advanced(self.posed.get(block + 1)));
        let lowest = match up.is_some() {
            true => [now, &next].map(|posed| posed.heights(up).fold(splat(f32::MAX), Lanes::at_most)),
            false => {
                let blocks = self.lowest.blocks();
                let after = blocks.get(block + 1).map(|&after| nalgebra::Vector1::new(after));
                [blocks[block], advanced(&nalgebra::Vector1::new(blocks[block]), after.as_ref()).x]
            }
        };
        let track = |probe: &Probe| {
            let points = [now.point(probe), next.point(probe)];
            let [before, after] = [0, 1].map(|at| up.map_or(points[at].y, |up| points[at].dot(&up)) - lowest[at]);
            let tolerance = if self.limb.is_leg { self.tolerance } else { f32::MAX };
            (points[1] - points[0], before.at_least(after).simd_lt(splat(tolerance)))
        };
        let ((heel, heel_is_down), (ball, ball_is_down)) = (track(&sole.heel), track(&sole.ball));
        let mut edge = heel;
        if !(heel_is_down | ball_is_down).all() {
            let (_, index) = lowest_of(now.heights(up).zip(next.heights(up)).map(|(before, after)| before + after));
            edge = next.picked(index) - now.picked(index);
        }
        let toes = next.point(&sole.toe_joint) - now.point(&sole.toe_joint);
        let joint = next.frame.translation.vector - now.frame.translation.vector;
        Steps { heel, ball, toes, joint, edge, heel_is_down, ball_is_down }
    }
}
