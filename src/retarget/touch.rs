//! What the source's hands touch: each other, the head, the body or the floor.
//!
//! Lengths are metres on a standard leg.

use simba::simd::SimdPartialOrd;

use super::motion::{Motion, is_shallow, speeds};
use super::stance::{self, Sample, Stance};
use crate::math::{Frames, Lanes, Transform, Vec3, Wide, smoothstep, splat};
use crate::parallel;

/// A palm this near a surface touches it, and one this far is free of it.
const TOUCHING: f32 = 0.025;
const FREE: f32 = 0.08;
/// A hand that moves over the body faster than this, in metres a second, is only passing.
const PASSING: f32 = 0.7;

/// A hand near one part of the body.
#[derive(Debug, Clone)]
pub(super) struct BodyTouch {
    /// An index into [`Shape::touchable`](crate::body::shape::Shape::touchable).
    pub part: usize,
    /// How firmly, from 0 to 1.
    pub weight: Frames<Wide>,
    /// Where, in the space of [`Blob::to_unit`](crate::body::blob::Blob::to_unit).
    pub direction: Frames<Vec3<Wide>>,
    /// From the surface to the hand's own.
    pub gap: Frames<Wide>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct HandTouches {
    pub body: Vec<BodyTouch>,
    /// The height of the hand's underside over the ground, if it ever comes near.
    pub clearance: Option<Frames<Wide>>,
    /// When it is planted on the floor.
    pub stances: Vec<Stance>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Touches {
    pub hands: [HandTouches; 2],
    /// How firmly the hands are together, and the step from the right wrist to the left, if they ever are.
    pub together: Option<(Frames<Wide>, Frames<Vec3<Wide>>)>,
}

impl Touches {
    pub fn find(motion: &Motion) -> Self {
        let view = motion.view();
        let (body, per_size) = (view.body, splat::<Wide>(view.body.size.recip()));
        let palms = body.shape.hands.map(|hand| view.each(|block| view.centre(&hand, block)));
        let parts = body.shape.touchable().map(|blob| view.each(|block| view.joint(blob.joint, block)));
        let hands = parallel::sides(view.frames(), |side| {
            let touches = parts.iter().enumerate();
            let touches = touches.filter_map(|(part, joint)| BodyTouch::find(motion, side, &palms[side], part, joint));
            HandTouches { body: touches.collect(), ..HandTouches::on_floor(motion, side, &palms[side]) }
        });

        let apart = view.each(|block| (view.tip(&body.arms[0], block) - view.tip(&body.arms[1], block)) * per_size);
        let together = view.each(|block| {
            let palms_apart = (palms[0].blocks()[block] - palms[1].blocks()[block]).norm() * per_size;
            smoothstep(0.3, 0.12, palms_apart.at_most(apart.blocks()[block].norm()))
        });
        Self { hands, together: together.any_above(0.0).then_some((together, apart)) }
    }
}

impl BodyTouch {
    /// `None` if a `palm` never comes near the `part` that this `joint` carries.
    fn find(
        motion: &Motion,
        side: usize,
        palm: &Frames<Vec3<Wide>>,
        part: usize,
        joint: &Frames<Transform<Wide>>,
    ) -> Option<Self> {
        let (view, timeline) = (motion.view(), &motion.timeline);
        let (blob, size) = (view.body.shape.touchable()[part], view.body.size);
        let thickness = view.body.shape.hands[side].radii.x;
        let vicinity = blob.vicinity(FREE * size + thickness);
        joint.blocks().iter().zip(palm.blocks()).find(|&(joint, &palm)| vicinity.holds(&blob.placed(joint), palm))?;

        let direction = view.each(|block| blob.to_unit(&joint.blocks()[block], palm.blocks()[block]));
        let gap = view.each(|block| {
            let (gap, _) = blob.gap(&joint.blocks()[block], palm.blocks()[block], direction.blocks()[block]);
            (gap - splat(thickness)) * splat(size.recip())
        });
        let mut weight = view.each(|block| smoothstep(FREE, TOUCHING, gap.blocks()[block]));
        if !weight.any_above(0.01) {
            return None;
        }
        let per_step = blob.radii.component_mul(&Vec3::new(1.0, 0.5, 1.0)) * (timeline.rate / (2.0 * size));
        let speeds = Frames::<Wide>::from_fn(weight.len(), |frame| {
            let beside = |way| direction.get(timeline.wrap(frame as isize + way).unwrap_or(frame));
            (beside(1) - beside(-1)).component_mul(&per_step).norm()
        });
        weight.update(|block, weight| *weight *= smoothstep(PASSING, PASSING / 2.0, speeds.blocks()[block]));
        timeline.blur(&mut weight, 0.13);
        Some(Self { part, weight, direction, gap })
    }
}

impl HandTouches {
    fn on_floor(motion: &Motion, side: usize, palm: &Frames<Vec3<Wide>>) -> Self {
        let (view, timeline) = (motion.view(), &motion.timeline);
        let thickness = splat::<Wide>(view.body.shape.hands[side].radii.x);
        let clearance = view.each(|block| motion.over_ground(palm.blocks()[block].y - thickness, block));
        if !clearance.blocks().iter().any(|&clearance| on_floor(clearance).simd_gt(Wide::ZERO).0.any()) {
            return Self::default();
        }
        let steps = Frames::from_fn(palm.len(), |step| {
            (palm.get(step + 1) - palm.get(step)) / view.body.size - motion.ground_velocity / timeline.rate
        });
        let speeds = speeds(timeline, [&steps]);
        let sample = |step| Sample {
            clearance: clearance.get(step).max(clearance.get(step + 1)),
            speed: speeds.get(step),
            allowance: 0.3 * motion.ground_velocity.norm(),
            level: false,
        };
        let stances = stance::find(timeline, &(0..timeline.steps()).map(sample).collect::<Vec<_>>());
        Self { body: Vec::new(), clearance: Some(clearance), stances }
    }
}

/// How firmly a hand with this clearance is on the floor.
pub(super) fn on_floor(clearance: Wide) -> Wide {
    smoothstep(0.25, 0.05, clearance) * is_shallow(clearance)
}
