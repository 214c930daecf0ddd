//! What leads a strand: the clip's pose of its joints and of the body, on frames and between them.

use std::ops::Range;

use nalgebra::Quaternion;

use super::Looping;
use super::strand::Strand;
use crate::math::{Placed, Transform, Vec3, normalized, transform};
use crate::motion::{Seam, round_between};
use crate::rig::{Capsule, JointId, STANDARD_LEG, StandingRig};
use crate::solve::Poses;

/// A strand feels the body on knots that are about this many a second, whatever the frame rate. Swinging
/// magnifies any difference in what it feels, so only then do bakes at different rates agree.
const KNOT_RATE: f32 = 30.0;
/// A joint's turn is judged by points this far from it, as a share of a leg.
const LEVER: f32 = 0.35;
/// The most that a loop's velocity changes from its end to its start, as a share of the faster.
const SPEED_CHANGE: f32 = 0.7;
/// A joint that is within this share of its bone's length from its rest has only been moved by rounding.
const RIGID: f32 = 0.01;

/// The clip at one moment.
#[derive(Debug, Clone, Default)]
pub(super) struct Lead {
    /// The world transform of the strand's parent.
    pub parent: Transform,
    /// Each of its joints in its own parent's frame.
    pub locals: Vec<Transform>,
    /// Where its far end is held, if it is.
    pub anchor: Vec3,
    /// The body's capsules, in the world.
    pub capsules: Vec<Capsule>,
}

impl Lead {
    /// Where the strand's first joint is.
    pub fn start(&self) -> Vec3 {
        self.parent.place(self.locals[0].position())
    }

    pub fn moved(mut self, by: &Transform) -> Self {
        (self.parent, self.anchor) = (by * self.parent, by.place(self.anchor));
        self.capsules.iter_mut().for_each(|capsule| *capsule = capsule.placed(by));
        self
    }

    /// Becomes a weighted sum of others, apart from its capsules.
    pub fn mix(&mut self, leads: &[Self; 4], weights: [f32; 4]) {
        let mixed = |part: &dyn Fn(&Self) -> Transform| {
            let (parts, mut position, mut rotation) =
                (leads.each_ref().map(part), Vec3::zeros(), Quaternion::default());
            for (part, weight) in parts.iter().zip(weights) {
                position += part.position() * weight;
                rotation += part.rotation.into_inner()
                    * (weight * part.rotation.coords.dot(&parts[1].rotation.coords).signum());
            }
            transform(position, normalized(rotation))
        };
        self.parent = mixed(&|lead| lead.parent);
        self.locals.iter_mut().enumerate().for_each(|(index, local)| *local = mixed(&|lead| lead.locals[index]));
        self.anchor = leads.iter().zip(weights).map(|(lead, weight)| lead.anchor * weight).sum();
    }
}

/// The stretch of a clip between two knots.
pub(super) struct Interval {
    /// From the frame of one knot to that of the next.
    pub frames: Range<usize>,
    pub seconds: f32,
    /// The clip on those knots, and on the one before and the one after.
    pub knots: [Lead; 4],
    /// Its share of the time from the knot before it to its end, and from its start to the knot after.
    shares: [f32; 2],
}

impl Interval {
    /// The weight of each knot at `t` of the way through: a Catmull-Rom spline, which leaves no jolt at a knot.
    pub fn weights(&self, t: f32) -> [f32; 4] {
        let (arrived, rest) = ((3.0 - 2.0 * t) * t * t, 1.0 - t);
        let (leaving, landing) = (self.shares[0] * t * rest * rest, self.shares[1] * t * t * rest);
        [-leaving, 1.0 - arrived + landing, arrived + leaving, -landing]
    }
}

/// One strand's view of a clip.
pub(super) struct Leads<'a> {
    pub strand: &'a Strand,
    pub capsules: &'a [(JointId, Capsule)],
    pub poses: &'a Poses,
    /// If the clip is a loop, what one round of it does to the body: its travel and its turn.
    pub round: Option<Transform>,
}

impl Leads<'_> {
    fn world(&self, joint: Option<JointId>, frame: usize) -> Transform {
        joint.map_or(Transform::identity(), |joint| self.poses.world(joint, frame))
    }

    pub fn on(&self, frame: usize) -> Lead {
        let strand = self.strand;
        let locals = strand.joints.iter().zip(&strand.records).enumerate().map(|(index, (&joint, record))| {
            let local = self.world(record.parent, frame).inverse() * self.poses.world(joint, frame);
            // Far from the origin, rounding would otherwise change the lengths.
            let is_rigid = index > 0 && !self.poses.driven()[joint].translation;
            if is_rigid && (local.position() - record.rest.position()).norm() < RIGID * local.position().norm() {
                transform(record.rest.position(), local.rotation)
            } else {
                local
            }
        });
        Lead {
            parent: self.world(strand.records[0].parent, frame),
            locals: locals.collect(),
            anchor: strand.anchor.map_or(Vec3::zeros(), |(joint, point)| self.world(joint, frame).place(point)),
            capsules: self
                .capsules
                .iter()
                .map(|(joint, capsule)| capsule.placed(&self.poses.world(*joint, frame)))
                .collect(),
        }
    }

    /// The number of spans.
    pub fn spans(&self) -> usize {
        (self.poses.timing().frames() - 1).div_ceil(stride(self.poses))
    }

    /// The frames at the ends of a span.
    pub fn frames(&self, span: usize) -> Range<usize> {
        span * stride(self.poses)..((span + 1) * stride(self.poses)).min(self.poses.timing().frames() - 1)
    }

    pub fn seconds(&self, span: usize) -> f32 {
        let (timing, frames) = (self.poses.timing(), self.frames(span));
        (timing.time(frames.end) - timing.time(frames.start)) as f32
    }

    /// A span, measured from `origin`. Beyond the ends of a clip that is no loop, the body goes straight on.
    pub fn span(&self, span: usize, origin: Vec3) -> Interval {
        let (frames, seconds, count) = (self.frames(span), self.seconds(span), self.spans());
        let [before, after] = [(span + count - 1) % count, (span + 1) % count];
        let neighbour = |other: usize, frame: usize, wraps: bool, round: Option<Transform>, edge: usize| match round {
            _ if !wraps => (self.on(frame), seconds / (seconds + self.seconds(other))),
            Some(round) => (self.on(frame).moved(&round), seconds / (seconds + self.seconds(other))),
            None => (self.on(edge), 1.0),
        };
        let early = neighbour(
            before,
            self.frames(before).start,
            span == 0,
            self.round.map(|round| round.inverse()),
            frames.start,
        );
        let late = neighbour(after, self.frames(after).end, after == 0, self.round, frames.end);
        let knots = [early.0, self.on(frames.start), self.on(frames.end), late.0];
        Interval { frames, seconds, knots: knots.map(|knot| knot.moved(&(-origin).into())), shares: [early.1, late.1] }
    }

    /// Finds [`Self::round`].
    pub fn find_round(&self, standing: &StandingRig, looping: Looping) -> Option<Transform> {
        let body = self.strand.joints.iter().chain(self.capsules.iter().map(|(joint, _)| joint));
        let anchor =
            self.strand.anchor.map(|_| [0, self.poses.timing().frames() - 1].map(|frame| self.on(frame).anchor));
        find_round(standing, self.poses, self.strand.joints[0], &Vec::from_iter(body.copied()), anchor, looping)
    }
}

/// The frames from one knot to the next.
fn stride(poses: &Poses) -> usize {
    (poses.timing().rate() / KNOT_RATE).round().max(1.0) as usize
}

/// If a clip is a loop, what one round of it does to the body: its travel and its turn, as the `first` joint has them.
///
/// It is one if the joints of `body` and a point that is `held` end in their first pose and, if it travels, at their
/// first speed.
pub(crate) fn find_round(
    standing: &StandingRig,
    poses: &Poses,
    first: JointId,
    body: &[JointId],
    held: Option<[Vec3; 2]>,
    looping: Looping,
) -> Option<Transform> {
    let (timing, stride, declared) = (poses.timing(), stride(poses), looping == Looping::Declared);
    let last = Some(timing.frames() - 1).filter(|&last| last > stride && looping != Looping::Never)?;
    let [start, end] = [0, last].map(|frame| poses.world(first, frame));
    let (round, leg) = (round_between(&start, &end, standing.up()), standing.rig.leg_length());
    let points_of = |joint: JointId| {
        let ends = [0, last].map(|frame| poses.world(joint, frame));
        [Vec3::zeros(), Vec3::x(), Vec3::y()].map(|axis| ends.map(|end| end.place(axis * LEVER * leg)))
    };
    let points = body.iter().flat_map(|&joint| points_of(joint)).chain(held);
    let closes = Seam::new(&round, points, leg / STANDARD_LEG).loops(declared);
    let stays = Seam::new(&Transform::identity(), points_of(first).into_iter(), leg / STANDARD_LEG).loops(false);
    let velocity = |from: usize, to: usize| {
        (poses.position(first, to) - poses.position(first, from)) / (timing.time(to) - timing.time(from)) as f32
    };
    let (leaving, arriving) = (round.rotation * velocity(0, stride), velocity((last - 1) / stride * stride, last));
    let goes_on = (leaving - arriving).norm() < SPEED_CHANGE * leaving.norm().max(arriving.norm());
    (closes && (declared || goes_on || stays)).then_some(round)
}
