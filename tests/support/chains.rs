//! Random limited chains, and goals that FK shows to be within their reach. The benchmark of chains shares it.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use ikbake::clip::{Clip, Goal, PointTrack, Timing};
use ikbake::math::{Frames, Placed, Quat, Transform, Vec3, transform};
use ikbake::rig::{Chain, Joint, Limit, Range, Rig};

/// The kind of limit on each link.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// Hinges about X, Y or Z.
    Hinges,
    /// Hinges that are all about X.
    Planar,
    Cones,
    PerAxis,
    /// Any of hinge, cone and per-axis.
    Mixed,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Hinges, Self::Planar, Self::Cones, Self::PerAxis, Self::Mixed];
}

fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * rng.f32()
}

/// A range from 30° to 170° wide that holds 0. One in four has 0 as an end, as a knee's does.
fn range(rng: &mut Rng) -> Range {
    let width = between(rng, 30.0, 170.0).to_radians();
    let below = if rng.u8(..4) == 0 { f32::from(rng.bool()) } else { between(rng, 0.3, 0.7) };
    Range::new(-below * width, (1.0 - below) * width)
}

fn limit(rng: &mut Rng, kind: Kind) -> Limit {
    match kind {
        Kind::Hinges => Limit::Hinge { axis: Vec3::ith([0, 2, 0, 2, 1][rng.usize(..5)], 1.0), range: range(rng) },
        Kind::Planar => Limit::Hinge { axis: Vec3::x(), range: range(rng) },
        Kind::Cones => {
            Limit::ConeTwist { axis: Vec3::y(), swing: between(rng, 15.0, 80.0).to_radians(), twist: range(rng) }
        }
        Kind::PerAxis => Limit::PerAxis([0; 3].map(|_| range(rng)).map(|it| Range::new(it.min / 2.0, it.max / 2.0))),
        Kind::Mixed => {
            let kind = [Kind::Hinges, Kind::Cones, Kind::PerAxis][rng.usize(..3)];
            limit(rng, kind)
        }
    }
}

/// A chain 1 long that rests straight along +Y, with bones that differ by up to three times.
pub fn random_chain(rng: &mut Rng, links: usize, kind: Kind) -> Rig {
    let lengths: Vec<_> = (0..links).map(|_| between(rng, 1.0, 3.0)).collect();
    let offsets = [0.0].into_iter().chain(lengths.iter().map(|length| length / lengths.iter().sum::<f32>()));
    let joints = offsets.enumerate().map(|(index, offset)| Joint {
        limit: if index < links { limit(rng, kind) } else { Limit::Free },
        ..Joint::new("link", index.checked_sub(1), transform(Vec3::y() * offset, Quat::identity()))
    });
    let chain = Chain::new("tip", (0..links).collect(), links);
    Rig::new("chain", joints.collect(), vec![chain], &[ikbake::rig::Step::Reach(0)]).unwrap()
}

/// Where the tip is when each of the limits' angles is at the share of its range that `next` gives.
fn tip_at(rig: &Rig, mut next: impl FnMut() -> f32) -> Vec3 {
    let mut within = |range: Range| range.min + (range.max - range.min) * next();
    let local = rig.joints().iter().map(|joint| {
        let rotation = match joint.limit {
            Limit::Free => Quat::identity(),
            Limit::Hinge { axis, range } => Quat::new(axis * within(range)),
            Limit::ConeTwist { axis, swing, twist } => {
                let (lean, way) = (within(Range::new(0.0, swing)), within(Range::FULL_TURN));
                Quat::new(Vec3::new(way.cos(), 0.0, way.sin()) * lean) * Quat::new(axis * within(twist))
            }
            Limit::PerAxis([x, y, z]) => Quat::from_euler_angles(within(x), within(y), within(z)),
        };
        transform(joint.rest.position(), rotation)
    });
    rig.fk(&local.collect::<Vec<Transform>>())[rig.joints().len() - 1].position()
}

/// The tips of poses drawn evenly from within the limits.
pub fn scattered_goals(rng: &mut Rng, rig: &Rig, count: usize) -> Vec<Vec3> {
    (0..count).map(|_| tip_at(rig, || rng.f32())).collect()
}

/// The path of the tip while every angle swings once over most of its range, each with its own phase.
pub fn smooth_goals(rng: &mut Rng, rig: &Rig, count: usize) -> Vec<Vec3> {
    let seed = rng.u64(..);
    let goal = |frame: usize| {
        let mut phases = Rng::with_seed(seed);
        tip_at(rig, || 0.5 + 0.45 * (TAU * frame as f32 / count as f32 + between(&mut phases, -PI, PI)).sin())
    };
    (0..count).map(goal).collect()
}

/// A clip with a goal on each frame.
pub fn clip_through(goals: &[Vec3]) -> Clip {
    let mut clip = Clip::new("goals", Timing::new(60.0, goals.len()).unwrap());
    clip.goals.push(Goal::new(0, PointTrack::Frames(Frames::from_fn(goals.len(), |frame| goals[frame]))));
    clip
}
