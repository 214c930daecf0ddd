//! What an engine needs to know of a clip's steps: when feet come down and go up, and how fast the body goes.

use std::ops::Range;

use simba::simd::SimdValue;

use super::stance::runs;
use super::{Motion, Support};
use crate::body::BodyRef;
use crate::clip::{Clip, Event};
use crate::math::LANES;
use crate::rig::{Bone, Side};

/// Between two stances, a foot has taken a step if it rose this high or went this far. Otherwise it only shifted.
const LEAST_LIFT: f32 = 0.025;
const LEAST_STEP: f32 = 0.12;
/// A foot that slides as it lands is never planted. It has still come down if it is this low, and falls behind the body.
const LANDED: f32 = 0.03;

impl Motion<'_> {
    /// Gives a `clip` of this motion, on a body of this `size`, its footsteps and its ground speed.
    pub(crate) fn describe_gait(&self, size: f32, clip: &mut Clip) {
        let speed = self.ground_speed();
        for (leg, foot) in self.feet.iter().enumerate() {
            for (frame, kind) in self.steps_of(foot, speed) {
                let time = self.timing().time(frame) as f32;
                let foot = Some(self.leg_name(leg));
                clip.events.push(Event { time, frame: frame as u32, kind: kind.into(), data: Vec::new(), foot });
            }
        }
        clip.events.sort_by(|a, b| a.time.total_cmp(&b.time));
        clip.ground_speed = Some((speed * size * 1e3).round() / 1e3);
    }

    fn leg_name(&self, leg: usize) -> String {
        match self.body {
            BodyRef::Humanoid(_) => Bone::Foot(Side::BOTH[leg]).to_string(),
            BodyRef::Creature(body) => body.chains[body.legs[leg].chain].name.clone(),
        }
    }

    /// The frames on which a foot leaves the ground and lands. One that starts or ends planted does neither there.
    /// The body goes at this `speed`.
    fn steps_of(&self, foot: &Support, speed: f32) -> Vec<(usize, &'static str)> {
        let (timeline, stances, mut steps) = (&self.timeline, &foot.stances, Vec::new());
        let within = |frame: usize| timeline.wrap(frame as isize).unwrap_or(frame);
        for swing in usize::from(timeline.looped && !stances.is_empty())..=stances.len() {
            let before = swing.checked_sub(1).map(|before| &stances[before]);
            let (after, round) = match stances.get(swing) {
                None if timeline.looped => (stances.first(), timeline.steps()),
                after => (after, 0),
            };
            let (from, to) = (before.map_or(0, |it| it.last), after.map_or(timeline.steps(), |it| it.first + round));
            let level = after.or(before).map_or(0.0, |stance| stance.level);
            let height = |frame: usize| foot.height.get(within(frame)) - level;
            let distance: f32 = (from..to).map(|step| foot.slip.get(within(step)).norm()).sum();
            if distance < LEAST_STEP && (from..to).all(|frame| height(frame) < LEAST_LIFT) {
                continue;
            }
            steps.extend(before.map(|_| (within(from), Event::FOOT_UP)));
            steps.extend(after.map(|_| (within(to), Event::FOOT_DOWN)));

            let is_down =
                |frame| height(frame) < LANDED && foot.slip.get(within(frame)).norm() * timeline.rate < 0.75 * speed;
            let is_clear = |mut frames: Range<usize>| frames.any(|frame| height(frame) > 2.0 * LANDED);
            let mut lifted = from;
            for run in runs(&Vec::from_iter((from..to).map(is_down)), true) {
                let (down, up) = (from + run.start, from + run.end);
                if (is_clear(lifted..down) || (lifted == from && before.is_none()))
                    && (is_clear(up..to) || after.is_none())
                {
                    steps.extend((down > 0).then(|| (within(down), Event::FOOT_DOWN)));
                    steps.extend((up < to).then(|| (within(up), Event::FOOT_UP)));
                    lifted = up;
                }
            }
        }
        steps
    }

    /// The mean speed of the hips over the ground. It is measured a second at a time, which leaves out their sway.
    fn ground_speed(&self) -> f32 {
        let (timing, steps) = (self.timing(), self.timeline.steps());
        if steps == 0 || self.stands_throughout() {
            return 0.0;
        }
        let place = |frame: usize| {
            let hips = self.view.centre(frame / LANES).extract(frame % LANES) / self.view.figure.size;
            (hips - self.ground_velocity * timing.time(frame) as f32).xz()
        };
        let is_one_cycle = self.timeline.looped && timing.duration() < 2.5;
        let parts = if is_one_cycle { 1 } else { (timing.duration().round() as usize).clamp(1, steps) };
        let lengths = (0..parts).map(|part| (place((part + 1) * steps / parts) - place(part * steps / parts)).norm());
        lengths.sum::<f32>() / timing.duration() as f32
    }
}
