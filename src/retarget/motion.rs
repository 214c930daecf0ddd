//! What a source clip does, worked out once for all its targets: whether it loops, how its ground
//! moves, and when its feet are planted.
//!
//! Lengths here are metres on a standard leg, and heights count from the source's floor.

use std::sync::OnceLock;

use simba::simd::SimdValue;

use super::stance::{self, Sample, Stance};
use super::timeline::Timeline;
use super::touch::Touches;
use crate::body::humanoid::Humanoid;
use crate::body::sole::FootTrack;
use crate::body::view::{Figure, Seen, View};
use crate::clip::{Clip, Timing};
use crate::math::{Frames, LANES, Lanes, Vec3, Wide, smoothstep, splat};
use crate::parallel;
use crate::rig::{JointId, Side};
use crate::solve::{Contact, Poses};

/// A clip loops if it ends this near its first pose, or this near when its source says that it loops.
const CLOSED: f32 = 0.015;
const CLOSED_IF_DECLARED: f32 = 0.2;
/// A loop that ends this near its first pose is closed on purpose.
const EXACTLY_CLOSED: f32 = 0.002;
/// A planted foot may move at this share of the body's speed over the ground: more on a treadmill,
/// where animators seldom keep the pace even.
pub(super) const SLIP_SHARE: f32 = 0.15;
const SLIP_SHARE_IN_PLACE: f32 = 0.4;
/// The slowest that the ground moves under a cycle that runs in place.
pub(super) const SLOWEST: f32 = 0.2;

/// One foot of the source.
#[derive(Debug, Clone)]
pub(super) struct FootMotion {
    /// The height of the sole's lowest point.
    pub clearance: Frames<Wide>,
    /// How far its stillest touching point slides on each step, over the moving ground.
    pub slip: Frames<Vec3<Wide>>,
    pub stances: Vec<Stance>,
    /// 1 while it is planted, easing to 0 within a few frames.
    pub planted: Frames<Wide>,
    /// The level that it cannot go below: the floor, or a lower one that it is on its way to or from.
    pub ground: Frames<Wide>,
}

/// A solved source clip, analysed for retargeting.
#[derive(Debug, Clone)]
pub struct Motion<'a> {
    pub(super) clip: &'a Clip,
    body: &'a Humanoid,
    poses: &'a Poses,
    /// Each joint's opposite, if the clip is mirrored.
    opposites: Option<Vec<JointId>>,
    pub(super) timeline: Timeline,
    /// Whether it must end exactly as it began.
    pub(super) must_close: bool,
    /// How fast the ground moves under a cycle that runs in place.
    pub(super) ground_velocity: Vec3,
    pub(super) feet: Vec<FootMotion>,
    touches: OnceLock<Touches>,
}

impl<'a> Motion<'a> {
    /// Analyses the poses that `clip` gave on the skeleton of `body`. `mirror` swaps left and right.
    pub fn new(body: &'a Humanoid, clip: &'a Clip, poses: &'a Poses, mirror: bool) -> Self {
        let opposites = mirror.then(|| {
            let mut opposites: Vec<_> = (0..body.rest.len()).collect();
            body.map
                .bones
                .iter()
                .for_each(|(bone, &joint)| opposites[joint] = body.bone(bone.mirrored()).unwrap_or(joint));
            opposites
        });
        let timeline = Timeline { frames: poses.timing().frames(), rate: poses.timing().rate(), looped: false };
        let mut motion = Self {
            clip,
            body,
            poses,
            opposites,
            timeline,
            must_close: false,
            ground_velocity: Vec3::zeros(),
            feet: Vec::new(),
            touches: OnceLock::new(),
        };
        let view = motion.view();
        let hips = view.each(|block| view.hips(block));
        let joints = body.legs.iter().chain(&body.arms).flat_map(|limb| [limb.upper, limb.lower, limb.end]);
        let (timeline, must_close) = closure(&view, clip, &hips, joints, body.size);
        let hips = view.each(|block| hips.blocks()[block] / splat::<Wide>(body.size));
        let tracks = Side::BOTH.map(|side| view.foot_track(side));
        let mut feet = tracks.each_ref().map(|track| RawFoot::new(track, poses.timing(), Vec3::zeros()));
        let ground_velocity = ground_velocity(&timeline, &hips, &feet);
        if ground_velocity != Vec3::zeros() {
            feet = tracks.each_ref().map(|track| RawFoot::new(track, poses.timing(), ground_velocity));
        }
        let share = if ground_velocity == Vec3::zeros() { SLIP_SHARE } else { SLIP_SHARE_IN_PLACE };
        let ([left, right], analyse) = (feet, |foot: RawFoot| foot.analyse(&timeline, &hips, ground_velocity, share));
        let (left, right) = parallel::both(timeline.frames, || analyse(left), || analyse(right));
        motion.feet = vec![left, right];
        (motion.timeline, motion.must_close, motion.ground_velocity) = (timeline, must_close, ground_velocity);
        motion
    }

    /// The body that it is of.
    pub fn body(&self) -> &'a Humanoid {
        self.body
    }

    /// Its frames.
    pub fn timing(&self) -> crate::clip::Timing {
        self.poses.timing()
    }

    /// When each of the source's feet is planted.
    pub fn contacts(&self) -> Vec<Contact> {
        self.contacts_of(Side::BOTH.map(|side| self.view().resolve(self.body.legs[side as usize].end).1))
    }

    pub(super) fn contacts_of(&self, feet: [JointId; 2]) -> Vec<Contact> {
        contacts(&self.timeline, &self.feet, feet)
    }

    pub(super) fn view(&self) -> View<'_> {
        View {
            body: self.body,
            poses: self.poses,
            seen: self.opposites.as_deref().map_or(Seen::Directly, Seen::Mirrored),
        }
    }

    /// The lower of the grounds under the two feet.
    pub(super) fn ground(&self, block: usize) -> Wide {
        self.feet[0].ground.blocks()[block].at_most(self.feet[1].ground.blocks()[block])
    }

    /// A height in the source's figure space, as one over its ground.
    pub(super) fn over_ground(&self, height: Wide, block: usize) -> Wide {
        (height - splat(self.body.floor())) / splat(self.body.size) - self.ground(block)
    }

    /// Found when the first target asks.
    pub(super) fn touches(&self) -> &Touches {
        // Finding them may wait for other threads, and meanwhile take on work that asks again. So no lock is held.
        self.touches.get().unwrap_or_else(|| {
            let found = Touches::find(self);
            self.touches.get_or_init(|| found)
        })
    }
}

/// How much of a dip below the ground is lifted out. A deep one is meant, as in a fall into a pit.
pub(super) fn is_shallow<T: Lanes>(over_ground: T) -> T {
    smoothstep(-0.35, -0.15, over_ground)
}

/// A clip's frames, and whether it must end exactly as it began. It loops if `joints` end about where they
/// began, apart from the level travel of the `hips`.
pub(super) fn closure<B: Figure>(
    view: &View<B>,
    clip: &Clip,
    hips: &Frames<Vec3<Wide>>,
    joints: impl Iterator<Item = JointId>,
    size: f32,
) -> (Timeline, bool) {
    let (frames, last) = (view.frames(), view.frames() - 1);
    let travel = (hips.get(last) - hips.get(0)).component_mul(&Vec3::new(1.0, 0.0, 1.0));
    let moved = |joint| view.position(joint, last / LANES).extract(last % LANES) - view.position(joint, 0).extract(0);
    let gap = joints.map(|joint| (moved(joint) - travel).norm()).fold(0.0, f32::max) / size;
    let looped = frames > 2 && gap < if clip.looping { CLOSED_IF_DECLARED } else { CLOSED };
    let must_close = gap < if clip.looping { CLOSED } else { EXACTLY_CLOSED };
    (Timeline { frames, rate: view.poses.timing().rate(), looped }, must_close)
}

/// The stances of some feet, as contacts of these joints.
pub(super) fn contacts<'a>(
    timeline: &Timeline,
    feet: impl IntoIterator<Item = &'a FootMotion>,
    joints: impl IntoIterator<Item = JointId>,
) -> Vec<Contact> {
    let all = feet.into_iter().zip(joints).flat_map(|(foot, joint)| {
        foot.stances.iter().flat_map(|stance| stance.spans(timeline)).map(move |frames| Contact { joint, frames })
    });
    all.filter(|contact| !contact.frames.is_empty()).collect()
}

/// How far the ground moves on each step, in the units of a body of this `size`.
pub(super) fn ground_steps(timing: Timing, velocity: Vec3, size: f32) -> Frames<Vec3<Wide>> {
    if velocity == Vec3::zeros() {
        return Frames::from_blocks(timing.frames(), |_| Vec3::zeros());
    }
    Frames::from_fn(timing.frames(), |frame| velocity * size * (timing.time(frame + 1) - timing.time(frame)) as f32)
}

/// One foot, measured and not yet judged.
pub(super) struct RawFoot {
    pub clearance: Frames<Wide>,
    pub slip: Frames<Vec3<Wide>>,
    /// How far the ankle and the ball move on each step. Rigs with no mesh pivot on these.
    joint_steps: [Frames<Vec3<Wide>>; 2],
    /// How upright the foot is, from -1 to 1.
    upright: Frames<Wide>,
}

impl RawFoot {
    pub fn new(track: &FootTrack, timing: Timing, ground_velocity: Vec3) -> Self {
        let FootTrack { sole, poses, ball, has_ankle, floor, size } = track;
        let (frames, per_size) = (timing.frames(), Wide::splat(size.recip()));
        let ground_steps = ground_steps(timing, ground_velocity, *size);
        let mut slip = sole.slips(poses, &ground_steps, |_| true);
        slip.blocks_mut().iter_mut().for_each(|slip| *slip *= per_size);
        let joint_steps = [Vec3::zeros(), *ball].map(|offset| {
            Frames::from_blocks(frames, |block| {
                let (now, offset) = (&poses[block], splat::<Vec3<Wide>>(offset));
                let next = now.advanced(poses.get(block + 1));
                (next.ankle + next.turns[0] * offset - now.ankle - now.turns[0] * offset - ground_steps.blocks()[block])
                    * per_size
            })
        });
        let clearance = Frames::from_blocks(frames, |block| {
            let pose = &poses[block];
            let ball_height = (pose.ankle + pose.turns[0] * splat::<Vec3<Wide>>(*ball)).y;
            (sole.lowest(pose).at_most(if *has_ankle { ball_height } else { pose.ankle.y }) - splat(*floor)) * per_size
        });
        let upright = Frames::from_blocks(frames, |block| (poses[block].turns[0] * splat::<Vec3<Wide>>(Vec3::y())).y);
        Self { clearance, slip, joint_steps, upright }
    }

    /// Finds its stances. While planted, it may move at a `share` of the speed of the `hips` over the ground.
    pub fn analyse(
        self,
        timeline: &Timeline,
        hips: &Frames<Vec3<Wide>>,
        ground_velocity: Vec3,
        share: f32,
    ) -> FootMotion {
        let rise = |step: usize| self.clearance.get(step + 1) - self.clearance.get(step);
        let mut sole_steps = self.slip.clone();
        let rises = Frames::<Wide>::from_fn(timeline.frames, rise);
        sole_steps.blocks_mut().iter_mut().zip(rises.blocks()).for_each(|(step, &rise)| step.y = rise);
        let speeds = speeds(timeline, [&sole_steps, &self.joint_steps[0], &self.joint_steps[1]]);
        let samples: Vec<_> = (0..timeline.steps())
            .map(|step| Sample {
                clearance: self.clearance.get(step).max(self.clearance.get(step + 1)),
                speed: speeds.get(step),
                allowance: share
                    * ((hips.get(step + 1) - hips.get(step)) * timeline.rate - ground_velocity).xz().norm(),
                level: self.upright.get(step) > 0.9,
            })
            .collect();
        let stances = stance::find(timeline, &samples);

        let (mut planted, mut ground) = (vec![0.0; timeline.frames], vec![0.0f32; timeline.frames]);
        for (index, stance) in stances.iter().enumerate() {
            stance.frames(timeline).for_each(|frame| planted[frame] = 1.0);
            if stance.level < 0.0 {
                let from = index.checked_sub(1).map_or(0, |previous| stances[previous].last + 1);
                let to = stances.get(index + 1).map_or(timeline.frames, |next| next.first);
                ground[from..to].iter_mut().for_each(|level| *level = level.min(stance.level));
            }
        }
        let [mut planted, ground] =
            [planted, ground].map(|values| Frames::from_fn(timeline.frames, |frame| values[frame]));
        timeline.envelope(&mut planted, 0.07);
        FootMotion { clearance: self.clearance, slip: self.slip, stances, planted, ground }
    }
}

/// The speed of the stillest of some points, given their steps. Capture jitters at high rates, so
/// steps are averaged over a thirtieth of a second.
pub(super) fn speeds<const N: usize>(timeline: &Timeline, steps: [&Frames<Vec3<Wide>>; N]) -> Frames<Wide> {
    const STEADY_SECONDS: f32 = 0.016;
    let steadied =
        (timeline.span(STEADY_SECONDS) > 0).then(|| steps.map(|steps| timeline.blur_points(steps, STEADY_SECONDS)));
    let steps = steadied.as_ref().map_or(steps, |steadied| steadied.each_ref());
    Frames::from_blocks(timeline.frames, |block| {
        steps.iter().fold(Wide::splat(f32::MAX), |least, steps| least.at_most(steps.blocks()[block].norm()))
            * splat(timeline.rate)
    })
}

/// Whether a clip is long enough to be a cycle, and its hips end about where they began.
pub(super) fn stays_in_place(timeline: &Timeline, hips: &Frames<Vec3<Wide>>) -> bool {
    let seconds = timeline.steps() as f32 / timeline.rate;
    seconds >= 0.25 && (hips.get(timeline.steps()) - hips.get(0)).xz().norm() <= 0.12 * seconds.max(0.5)
}

/// The median of each coordinate. There must be a vector.
pub(super) fn median(vectors: impl Iterator<Item = Vec3> + Clone) -> Vec3 {
    Vec3::from_fn(|axis, _| {
        let mut values: Vec<_> = vectors.clone().map(|vector| vector[axis]).collect();
        let middle = values.len() / 2;
        *values.select_nth_unstable_by(middle, f32::total_cmp).1
    })
}

/// The velocity of the ground under a cycle that runs in place: that of the lower foot while it is
/// down, if the hips stay put and it mostly moves one way. Otherwise zero.
fn ground_velocity(timeline: &Timeline, hips: &Frames<Vec3<Wide>>, feet: &[RawFoot; 2]) -> Vec3 {
    if !stays_in_place(timeline, hips) {
        return Vec3::zeros();
    }
    let height = |foot: &RawFoot, step: usize| foot.clearance.get(step).max(foot.clearance.get(step + 1));
    let lower: Vec<_> =
        (0..timeline.steps()).map(|step| usize::from(height(&feet[1], step) < height(&feet[0], step))).collect();
    let lowest = lower.iter().enumerate().map(|(step, &side)| height(&feet[side], step)).fold(f32::MAX, f32::min);
    let down = lower.iter().enumerate().filter(|&(step, &side)| height(&feet[side], step) < lowest.max(0.0) + 0.035);
    let velocities: Vec<_> = down.map(|(step, &side)| (side, feet[side].slip.get(step) * timeline.rate)).collect();
    if velocities.iter().filter(|(_, velocity)| velocity.norm() > SLOWEST).count() * 2 <= velocities.len() {
        return Vec3::zeros();
    }
    let median = median(velocities.iter().map(|(_, velocity)| *velocity));
    let agreeing: Vec<_> =
        velocities.iter().filter(|(_, velocity)| (velocity - median).norm() < 0.45 * median.norm()).collect();
    let both_feet = (0..2).all(|side| agreeing.iter().any(|(other, _)| *other == side));
    if median.norm() > SLOWEST && both_feet && agreeing.len() * 5 >= velocities.len() * 3 && lowest < 0.1 {
        median
    } else {
        Vec3::zeros()
    }
}
