//! What a creature's clip does, worked out once for all its targets. Lengths are metres on a standard leg.

use simba::simd::SimdValue;

use crate::body::creature::{Creature, SPINE};
use crate::body::sole::FootTrack;
use crate::body::view::{Seen, View};
use crate::clip::Clip;
use crate::math::{Frames, LANES, Lanes, Quat, Vec3, Wide, smoothstep, splat, twist_between};
use crate::retarget::Footing;
use crate::retarget::motion::{
    FootMotion, RawFoot, SLIP_SHARE, SLOWEST, closure, contacts, ground_steps, median, stays_in_place,
};
use crate::retarget::timeline::Timeline;
use crate::solve::{Contact, Poses};

/// In a cycle that runs in place, a planted paw's speed may differ from the ground's by this share.
/// Animals are keyed by eye, and their paws ease in and out of each stroke.
const SLIP_SHARE_IN_PLACE: f32 = 0.8;
/// A paw is down for at least this share of a stride, even in a gallop.
const LEAST_DUTY: f32 = 0.25;
/// Sway of the body that is faster than this is no change of heading.
const HEADING_SECONDS: f32 = 0.5;

/// A solved clip of a creature, analysed for retargeting.
#[derive(Debug, Clone)]
pub struct CreatureMotion<'a> {
    pub(super) clip: &'a Clip,
    pub(super) view: View<'a, Creature>,
    pub(super) timeline: Timeline,
    pub(super) must_close: bool,
    pub(super) ground_velocity: Vec3,
    /// By leg.
    pub(super) feet: Vec<FootMotion>,
    /// The steady turn of the body about the vertical.
    pub(super) heading: Frames<Quat<Wide>>,
}

impl<'a> CreatureMotion<'a> {
    /// Analyses the poses that `clip` gave on the skeleton of `body`. `mirror` swaps left and right.
    pub fn new(body: &'a Creature, clip: &'a Clip, poses: &'a Poses, mirror: bool) -> Self {
        let view = View { body, poses, seen: if mirror { Seen::Mirrored(&body.opposites) } else { Seen::Directly } };
        let centre = view.each(|block| view.centre(block));
        let legs = body.legs.iter().flat_map(|leg| leg.links.iter().copied().chain(leg.paw));
        let (timeline, must_close) =
            closure(&view, clip, &centre, legs.chain(body.part(SPINE).iter().copied()), body.size);

        let centre = view.each(|block| centre.blocks()[block] / splat::<Wide>(body.size));
        let tracks: Vec<_> = body.legs.iter().map(|leg| view.paw_track(leg)).collect();
        let over = |ground: Vec3| tracks.iter().map(move |track| RawFoot::new(track, poses.timing(), ground));
        let treadmill = stays_in_place(&timeline, &centre).then(|| treadmill(&timeline, &tracks, over(Vec3::zeros())));
        let (ground_velocity, share) =
            treadmill.flatten().map_or((Vec3::zeros(), SLIP_SHARE), |it| (it, SLIP_SHARE_IN_PLACE));
        let feet = over(ground_velocity).map(|foot| foot.analyse(&timeline, &centre, ground_velocity, share)).collect();

        // The body's left stays level when it rears, and its forward when it rolls.
        let [x, y, z] = [Vec3::x(), Vec3::y(), Vec3::z()].map(splat::<Vec3<Wide>>);
        let lefts = view.each(|block| {
            let turns = body.part(SPINE).iter().map(|&joint| view.turn(joint, block));
            turns.map(|turn| turn * x + y.cross(&(turn * z))).sum::<Vec3<Wide>>()
        });
        let lefts = timeline.blur_points(&lefts, HEADING_SECONDS);
        let heading = view.each(|block| twist_between(y, x, lefts.blocks()[block]));
        Self { clip, view, timeline, must_close, ground_velocity, feet, heading }
    }

    /// When each of the source's paws is planted.
    pub fn contacts(&self) -> Vec<Contact> {
        contacts(&self.timeline, &self.feet, self.view.body.legs.iter().map(|leg| self.view.resolve(leg.end()).1))
    }

    /// How the source's own paws meet the ground.
    pub fn footing(&self) -> Footing {
        let View { body, poses, .. } = self.view;
        let tracks = body.legs.iter().map(|leg| self.view.paw_track(leg));
        Footing::of(
            &self.timeline,
            tracks.zip(&self.feet),
            &ground_steps(poses.timing(), self.ground_velocity, body.size),
        )
    }

    /// How far the body has rolled onto its side or its back, from 0 to 1. Rearing up does not count.
    pub(super) fn toppled(&self, block: usize) -> Wide {
        let turn = self.view.turn(self.view.body.part(SPINE)[0], block);
        let [left, up] = [Vec3::x(), Vec3::y()].map(|way| turn * splat::<Vec3<Wide>>(way));
        smoothstep(0.5, 0.9, left.y.at_least(-left.y)).at_least(smoothstep(-0.1, -0.4, up.y))
    }

    /// The lowest of the grounds under its paws.
    pub(super) fn ground(&self, block: usize) -> Wide {
        self.feet.iter().fold(Wide::ZERO, |lowest, foot| lowest.at_most(foot.ground.blocks()[block]))
    }
}

/// The velocity of the ground, if nearly all paws move the same way while they are lowest.
fn treadmill(timeline: &Timeline, tracks: &[FootTrack], feet: impl Iterator<Item = RawFoot>) -> Option<Vec3> {
    let strokes = tracks.iter().zip(feet).filter_map(|(track, foot)| {
        // A toe may drag through the floor on its way forward, so the ankle has a say.
        let height = |frame: usize| {
            track.poses[frame / LANES].ankle.y.extract(frame % LANES) / track.size + foot.clearance.get(frame).max(0.0)
        };
        let mut steps: Vec<_> = (0..timeline.steps()).map(|step| (height(step) + height(step + 1), step)).collect();
        steps.sort_by(|a, b| a.0.total_cmp(&b.0));
        steps.truncate((steps.len() as f32 * LEAST_DUTY).ceil() as usize);
        let is_down = foot.clearance.get(steps.first()?.1) < 0.1;
        is_down.then(|| median(steps.iter().map(|&(_, step)| foot.slip.get(step) * timeline.rate)))
    });
    let strokes: Vec<_> = strokes.collect();
    let mean = strokes.iter().sum::<Vec3>() / strokes.len().max(1) as f32;
    let agreeing = strokes.iter().filter(|stroke| stroke.dot(&mean) > 0.3 * mean.norm_squared()).count();
    (mean.norm() > SLOWEST && agreeing >= 2 && 4 * agreeing >= 3 * strokes.len()).then_some(mean)
}
