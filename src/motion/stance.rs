//! Finding when a foot or a hand is planted, and holding it still then.
//!
//! Lengths and speeds are in metres on a standard leg.

use super::timeline::Timeline;
use crate::math::{Frames, Vec3, Wide, smoothstep};
use crate::rig::{Rig, STANDARD_LEG};
use crate::solve::{Contact, Poses};

/// Ground within this height of the floor is the floor. The lowest real steps are twice that.
pub(super) const SAME_LEVEL: f32 = 0.08;
/// A point slower than this is standing, however the body moves.
const STILL: f32 = 0.12;
/// Away from the floor it must be stiller, and for longer, or a held kick would count.
const STILL_ELSEWHERE: f32 = 0.04;
const SECONDS_ELSEWHERE: f32 = 0.15;
/// A limb that is this far above the lowest of its stance has been lifted, however slowly.
const LIFTED: f32 = 0.04;
/// One that is not still is lifted much sooner: it is landing or leaving.
const LIFTED_IF_MOVING: f32 = 0.008;
/// The most that a source may drift in one stance and have it all taken out. More is meant.
const MOST_DRIFT: f32 = 0.2;
/// How long a correction takes to fade once the limb is lifted, and its speed to die away.
const FADE_SECONDS: f32 = 0.5;
const COAST_SECONDS: f32 = 0.2;

/// A stretch of frames on which a limb is planted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Stance {
    pub first: usize,
    /// In a loop this may lie past the clip's end, and go on from its start.
    pub last: usize,
    /// The height of the ground under it: exactly 0 on the floor.
    pub level: f32,
    /// The share of the source's own sliding that stays.
    pub slide: f32,
}

/// What is known of one step from a frame to the next.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sample {
    /// The height of the limb's lowest point over the floor: the greater of the two frames'.
    pub clearance: f32,
    /// The speed of its stillest point.
    pub speed: f32,
    /// Extra speed that a limb on the floor may have, because the body is moving fast.
    pub allowance: f32,
    /// Whether it lies so that it could be standing on something.
    pub level: bool,
}

pub(crate) fn find(timeline: &Timeline, samples: &[Sample]) -> Vec<Stance> {
    let mut planted: Vec<_> = samples
        .iter()
        .map(|sample| match sample.clearance.abs() {
            height if height < SAME_LEVEL => {
                sample.speed < STILL + sample.allowance * smoothstep(0.05, 0.025, sample.clearance)
            }
            _ => sample.level && sample.speed < STILL_ELSEWHERE,
        })
        .collect();
    bridge_twitches(timeline, samples, &mut planted, f32::MAX);
    for run in runs(&planted, true) {
        let lowest = samples[run.clone()].iter().map(|sample| sample.clearance).fold(f32::MAX, f32::min);
        let ground = if lowest.abs() < SAME_LEVEL { lowest.max(0.0) } else { lowest };
        for (planted, sample) in planted[run.clone()].iter_mut().zip(&samples[run]) {
            *planted = sample.clearance < ground + if sample.speed < STILL { LIFTED } else { LIFTED_IF_MOVING };
        }
    }
    // A foot that rolls on its heel may seem lifted for a step. Split there, it would jump between two holds.
    bridge_twitches(timeline, samples, &mut planted, LIFTED);

    let mut stances = Vec::<Stance>::new();
    for run in runs(&planted, true) {
        let level = samples[run.clone()].iter().map(|sample| sample.clearance).sum::<f32>() / run.len() as f32;
        let drift = samples[run.clone()].iter().map(|sample| (sample.speed - STILL_ELSEWHERE).max(0.0)).sum::<f32>()
            / timeline.rate;
        let (on_floor, at_an_end) = (level.abs() < SAME_LEVEL, run.start == 0 || run.end == samples.len());
        if run.len() >= timeline.span(if on_floor { 0.03 } else { SECONDS_ELSEWHERE }) || at_an_end {
            let slide = (1.0 - MOST_DRIFT / drift).max(0.0);
            stances.push(Stance { first: run.start, last: run.end, level: if on_floor { 0.0 } else { level }, slide });
        }
    }
    if let [first, .., last] = &mut stances[..]
        && timeline.looped
        && (first.first, last.last, first.level) == (0, timeline.steps(), last.level)
    {
        last.last += first.last;
        stances.remove(0);
    }
    stances
}

impl Poses {
    /// When the tips of a rig's chains stand still. It stands in for contacts on a rig in which no body is found.
    pub fn still_tips(&self, rig: &Rig) -> Vec<Contact> {
        let (timing, mut contacts) = (self.timing(), Vec::new());
        let longest_step = STILL * rig.leg_length() / STANDARD_LEG / timing.rate();
        for joint in rig.chains().iter().map(|chain| chain.tip) {
            let steps = (1..timing.frames()).map(|frame| self.position(joint, frame) - self.position(joint, frame - 1));
            let is_still = Vec::from_iter(steps.map(|step| step.norm() < longest_step));
            contacts
                .extend(runs(&is_still, true).into_iter().map(|run| Contact { joint, frames: run.start..run.end + 1 }));
        }
        contacts
    }
}

/// A brief twitch does not end a stance, if it stays under this `rise` over the step before it.
fn bridge_twitches(timeline: &Timeline, samples: &[Sample], planted: &mut [bool], rise: f32) {
    for gap in runs(planted, false) {
        if gap.len() <= timeline.span(0.1) && gap.start > 0 && gap.end < samples.len() {
            let (twitch, before) = (&samples[gap.clone()], samples[gap.start - 1].clearance);
            let distance = twitch.iter().map(|sample| sample.speed).sum::<f32>() / timeline.rate;
            planted[gap].fill(distance < 0.025 && twitch.iter().all(|sample| sample.clearance - before < rise));
        }
    }
}

/// The stretches of `flags` that equal `wanted`.
pub(crate) fn runs(flags: &[bool], wanted: bool) -> Vec<std::ops::Range<usize>> {
    let mut end = 0;
    let all = flags.chunk_by(|a, b| a == b).map(|run| {
        end += run.len();
        (run[0], end - run.len()..end)
    });
    all.filter(|(flag, _)| *flag == wanted).map(|(_, run)| run).collect()
}

impl Stance {
    /// Its frames within the clip: two stretches if it wraps round, of which the second may be empty.
    pub fn spans(&self, timeline: &Timeline) -> [std::ops::Range<usize>; 2] {
        let steps = timeline.steps();
        [self.first..self.last.min(steps) + 1, 0..if self.last > steps { self.last - steps + 1 } else { 0 }]
    }

    pub fn frames(&self, timeline: &Timeline) -> impl Iterator<Item = usize> + use<> {
        self.spans(timeline).into_iter().flatten()
    }
}

/// The offset for each frame that holds a limb still through its stances, and fades in between.
///
/// `slip` gives how far the limb would slide on a step of a stance, and `lift` what a frame of one
/// needs to stand on its ground. With `must_close`, a limb that is planted throughout a loop ends
/// where it began, even if it has to slide a little.
pub(crate) fn hold(
    timeline: &Timeline,
    stances: &[Stance],
    must_close: bool,
    slip: impl Fn(&Stance, usize) -> Vec3,
    lift: impl Fn(&Stance, usize) -> f32,
) -> Frames<Vec3<Wide>> {
    let steps = timeline.steps();
    let mut offsets = vec![Vec3::zeros(); timeline.frames];
    let mut held = Vec::new();
    for (index, stance) in stances.iter().enumerate() {
        let within = |frame: usize| if frame > steps { frame - steps } else { frame };
        held.clear();
        held.push(Vec3::zeros());
        for step in stance.first..stance.last {
            held.push(held[held.len() - 1] - slip(stance, within(step + 1) - 1));
        }
        let whole_clip = stance.last - stance.first == steps;
        if whole_clip && timeline.looped && must_close {
            let drift = held[steps] / steps as f32;
            held.iter_mut().enumerate().for_each(|(frame, offset)| *offset -= drift * frame as f32);
        }
        // Standing where the limb is on average keeps the offsets smallest.
        let mean = held.iter().sum::<Vec3>() / held.len() as f32;
        for (frame, offset) in (stance.first..).zip(&mut held) {
            *offset = Vec3::new(offset.x - mean.x, lift(stance, within(frame)), offset.z - mean.z);
            offsets[if whole_clip { frame } else { timeline.wrap(frame as isize).unwrap_or(frame) }] = *offset;
        }
        if whole_clip {
            break;
        }

        let wrapped = |other: Option<&Stance>| other.copied().filter(|_| timeline.looped);
        let since = match index.checked_sub(1) {
            Some(previous) => Some(stance.first - stances[previous].last),
            None => wrapped(stances.last()).map(|last| stance.first + steps - last.last),
        };
        let until = match stances.get(index + 1) {
            Some(next) => Some(next.first - stance.last),
            None => wrapped(stances.first()).map(|first| first.first + steps - stance.last),
        };
        let (first, last) =
            ((held[0], held[0] - held[1]), (held[held.len() - 1], held[held.len() - 1] - held[held.len() - 2]));
        for (gap, from, way, (offset, speed)) in [(since, stance.first, -1, first), (until, stance.last, 1, last)] {
            let [fade, coast] =
                [FADE_SECONDS, COAST_SECONDS].map(|seconds| timeline.span(seconds).min(gap.unwrap_or(usize::MAX)));
            for elapsed in 1..fade {
                let Some(frame) = timeline.wrap(from as isize + way * elapsed as isize) else { break };
                let coasting = (1.0 - elapsed as f32 / coast.max(1) as f32).max(0.0).powi(2) * elapsed as f32;
                offsets[frame] +=
                    offset * smoothstep(fade as f32, 0.0, elapsed as f32) + Vec3::new(speed.x, 0.0, speed.z) * coasting;
            }
        }
    }
    if timeline.looped {
        offsets[steps] = offsets[0];
        if let Some(stance) = stances.last().filter(|stance| stance.last >= steps) {
            offsets[steps].y = lift(stance, steps);
        }
    }
    Frames::from_fn(offsets.len(), |frame| offsets[frame])
}
