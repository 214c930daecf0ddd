//! What a clip does, worked out once for all its targets: whether it loops, how its ground moves,
//! when its feet are planted, and what else touches.
//!
//! Unless they say otherwise, lengths here are metres on a standard leg, and heights count from the source's floor.

mod gait;
mod grounding;
mod overview;
mod path;
mod seam;
mod sole;
pub(crate) mod stance;
mod support;
mod timeline;
mod touches;
mod treadmill;

use std::sync::OnceLock;

use simba::simd::SimdValue;

pub(crate) use self::grounding::ground_take;
pub(crate) use self::overview::{Excerpt, Overview};
pub(crate) use self::path::LEAST_TURN;
pub(crate) use self::seam::{Seam, close_track, round_between, swing_progress};
pub(crate) use self::sole::SoleTrack;
pub(crate) use self::stance::Stance;
use self::support::Strides;
pub(crate) use self::support::Support;
pub(crate) use self::timeline::Timeline;
pub(crate) use self::touches::{Resting, Touches};
use crate::body::BodyRef;
use crate::body::figure::view::{BodyView, Seen};
use crate::clip::{Clip, Timing};
use crate::math::{Frames, LANES, Lanes, Vec3, Wide, splat};
use crate::parallel;
use crate::rig::JointId;
use crate::solve::{Contact, Poses};

/// A planted foot may move at this share of the body's speed over the ground. That is more on a treadmill,
/// where animators seldom keep the pace even, and most for animals, whose paws ease in and out of each stroke.
const SLIP_SHARE: f32 = 0.15;
const SLIP_SHARE_IN_PLACE: f32 = 0.4;
const SLIP_SHARE_OF_PAWS: f32 = 0.8;

/// A solved source clip, analysed for retargeting.
#[derive(Debug, Clone)]
pub(crate) struct Motion<'a> {
    pub(crate) clip: &'a Clip,
    pub(crate) body: BodyRef<'a>,
    pub(crate) view: BodyView<'a>,
    pub(crate) timeline: Timeline,
    /// Whether it must end exactly as it began.
    pub(crate) must_close: bool,
    /// How fast the ground moves under a cycle that runs in place.
    pub(crate) ground_velocity: Vec3,
    /// By leg.
    pub(crate) feet: Vec<Support>,
    /// Its place in a long clip, if it is a window of one.
    pub(crate) excerpt: Option<Excerpt>,
    touches: OnceLock<Touches>,
}

impl<'a> Motion<'a> {
    /// Analyses the poses that `clip` gave on the skeleton of `body`. `mirror` swaps left and right.
    pub fn new(body: impl Into<BodyRef<'a>>, clip: &'a Clip, poses: &'a Poses, mirror: bool) -> Self {
        Self::within(body.into(), clip, poses, mirror, None)
    }

    /// The same for what may be an `excerpt` of a long clip.
    pub(crate) fn within(
        body: BodyRef<'a>,
        clip: &'a Clip,
        poses: &'a Poses,
        mirror: bool,
        excerpt: Option<Excerpt>,
    ) -> Self {
        let figure = body.figure();
        let view = BodyView::new(figure, poses, if mirror { Seen::Mirrored } else { Seen::Directly });
        let hips = view.each(|block| view.centre(block) * splat::<Wide>(figure.size.recip()));
        let (mut timeline, mut must_close) = closure(&view, clip, &hips);

        let legs = figure.legs();
        let strides = parallel::each(timeline.frames, legs.len(), |leg| Strides::new(&view, &legs[leg]));
        let ground_velocity = if let Some(excerpt) = &excerpt {
            (timeline.looped, must_close) = (false, false);
            excerpt.overview.ground_velocity
        } else {
            treadmill::ground_velocity(&timeline, &hips, &strides).unwrap_or_default()
        };
        let share = match legs.len() {
            _ if ground_velocity == Vec3::zeros() => SLIP_SHARE,
            ..=2 => SLIP_SHARE_IN_PLACE,
            _ => SLIP_SHARE_OF_PAWS,
        };
        let allowance =
            |step: usize| share * ((hips.get(step + 1) - hips.get(step)) * timeline.rate - ground_velocity).xz().norm();
        let steps = ground_steps(poses.timing(), ground_velocity);
        let feet = parallel::each(timeline.frames, legs.len(), |leg| {
            strides[leg].analyse(&timeline, must_close, &steps, &allowance)
        });
        Self { clip, body, view, timeline, must_close, ground_velocity, feet, excerpt, touches: OnceLock::new() }
    }

    /// The body that it is of.
    pub fn body(&self) -> BodyRef<'a> {
        self.body
    }

    /// Its frames.
    pub fn timing(&self) -> Timing {
        self.view.poses.timing()
    }

    /// When each of the source's feet is planted.
    pub fn contacts(&self) -> Vec<Contact> {
        let joints = self.view.figure.legs().iter().map(|leg| self.view.resolve(leg.last_joint()).1);
        self.contacts_of(joints.enumerate())
    }

    /// The stances of some of its legs, as contacts of these joints.
    pub(crate) fn contacts_of(&self, legs: impl Iterator<Item = (usize, JointId)>) -> Vec<Contact> {
        let contacts = legs.flat_map(|(leg, joint)| {
            self.feet[leg].spans(&self.timeline).map(move |(_, frames)| Contact { joint, frames })
        });
        contacts.collect()
    }

    /// Whether planted feet keep the animator's own uneven pace, as an animal's do in place.
    pub(crate) fn has_uneven_pace(&self) -> bool {
        self.feet.len() > 2 && self.ground_velocity != Vec3::zeros()
    }

    /// The lowest of the grounds under its feet.
    pub(crate) fn ground(&self, block: usize) -> Wide {
        self.feet.iter().fold(Wide::ZERO, |lowest, foot| lowest.at_most(foot.ground.blocks()[block]))
    }

    /// Found when the first target asks.
    pub(crate) fn touches(&self) -> &Touches {
        // Finding them may wait for other threads, and meanwhile take on work that asks again. So no lock is held.
        self.touches.get().unwrap_or_else(|| {
            let found = Touches::find(self);
            self.touches.get_or_init(|| found)
        })
    }
}

/// A clip's frames, and whether it must end exactly as it began. It loops if its limbs end about where they
/// began, apart from the level travel of the `hips`.
fn closure(view: &BodyView, clip: &Clip, hips: &Frames<Vec3<Wide>>) -> (Timeline, bool) {
    let (figure, frames, last) = (view.figure, view.frames(), view.frames() - 1);
    let travel = (hips.get(last) - hips.get(0)).component_mul(&Vec3::new(1.0, 0.0, 1.0));
    let ends = |joint| [0, last].map(|frame| view.position(joint, frame / LANES).extract(frame % LANES));
    let in_limbs = figure.limbs.iter().flat_map(|limb| limb.links.iter().copied().chain(limb.end));
    let points = in_limbs.chain(figure.centre.iter().copied()).map(ends);
    let seam = Seam::new(&(travel * figure.size).into(), points, figure.size);
    let (looped, must_close) = (frames > 2 && seam.loops(clip.looping), seam.is_closed(clip.looping));
    (Timeline { frames, rate: view.poses.timing().rate(), looped }, must_close)
}

/// How far a ground with this `velocity` moves on each step.
pub(crate) fn ground_steps(timing: Timing, velocity: Vec3) -> Frames<Vec3<Wide>> {
    if velocity == Vec3::zeros() {
        return Frames::from_blocks(timing.frames(), |_| Vec3::zeros());
    }
    Frames::from_fn(timing.frames(), |frame| velocity * (timing.time(frame + 1) - timing.time(frame)) as f32)
}
