//! Playing a long clip in windows, so that its poses are never all in memory.
//!
//! Each window goes through all the stages as a clip of its own, with a margin on both sides in which filters and
//! physics settle. It then fades in from the window before. What must hold throughout comes from an overview of the
//! whole clip, or is handed from window to window.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::decoded::{DecodedClip, Window};
use super::player::{Player, play};
use super::rigged::BoundPoses;
use super::secondary::Secondary;
use super::solved::{Long, SolvedClip, Windows};
use super::target::Target;
use crate::clip::{Event, Timing};
use crate::math::{Frames, LANES, Wide};
use crate::retarget::{BodyMeasures, Measures, Peak};
use crate::review::MissedPin;
use crate::solve::{Contact, WINDOW_STEP, check_joint_frames, check_size};
use crate::{Error, Result};

/// The joints times frames in a window, which then needs up to 400 MB.
const WINDOW_SIZE: usize = 3_000_000;
/// The fewest frames in one. A clip that is not twice as long is solved whole, which a dance of six minutes is.
const SHORTEST_WINDOW: usize = 6000;
/// The least time that a margin lasts, and a fade too.
const MARGIN_SECONDS: f32 = 4.0;
/// The most joints times frames in a clip.
const MOST_JOINT_FRAMES: usize = 500_000_000;

/// A clip on a target, which is played afresh whenever its windows are read.
#[derive(Debug)]
pub(super) struct LongClip {
    decoded: Arc<DecodedClip>,
    target: Target,
    secondary: Option<Arc<Secondary>>,
    count: usize,
    /// In frames.
    margin: usize,
    morphs: Vec<(String, Frames<Wide>)>,
    /// Its windows joined, without the joints' transforms and with them.
    joined: [OnceLock<SolvedClip>; 2],
}

impl LongClip {
    /// `None` if the clip is short enough to be played whole.
    pub fn new(
        decoded: &Arc<DecodedClip>,
        target: &Target,
        secondary: Option<&Arc<Secondary>>,
    ) -> Result<Option<Self>> {
        let (timing, scene) = (decoded.timing, &target.options.scene);
        let others =
            scene.partners.iter().map(|it| &it.rigged.character).chain(scene.props.iter().map(|it| &it.character));
        let joints = target.character().into_iter().chain(others).map(|it| it.skeleton().joints().len());
        let parts = decoded.solver()?.parts().max(joints.sum());
        check_joint_frames(timing.frames(), parts, MOST_JOINT_FRAMES)?;
        secondary.map_or(Ok(()), |secondary| secondary.check_length(timing.duration()))?;
        let margin = ((MARGIN_SECONDS * timing.rate()).ceil() as usize).next_multiple_of(WINDOW_STEP);
        let length = decoded.source.options.window.unwrap_or((WINDOW_SIZE / parts.max(1)).max(SHORTEST_WINDOW));
        let (steps, length) = (timing.frames() - 1, length.max(2 * margin));
        if steps / length < 2 {
            return Ok(None);
        }
        // Nothing else that can fail in a window depends on its frames.
        check_size(timing.with_frames(length + WINDOW_STEP + 3 * margin), parts)?;
        Ok(Some(Self {
            decoded: decoded.clone(),
            target: target.clone(),
            secondary: secondary.cloned(),
            count: steps.div_ceil(length),
            margin,
            morphs: decoded.clip.weights(timing, 0..timing.frames()),
            joined: Default::default(),
        }))
    }

    /// Plays only its first frames, which shows whether it can be played at all.
    pub fn into_solved(self, player: &Result<Player>) -> Result<SolvedClip> {
        let mut window = Window { frames: 0..LANES, ..Window::whole(self.decoded.timing) };
        let start = self.play(player, &mut window, None)?;
        Ok(SolvedClip { warnings: Vec::new(), long: Some(Arc::new(self)), ..start })
    }

    /// The frame on which a window starts, and the one before it ends.
    fn edge(&self, window: usize) -> usize {
        let last = self.decoded.timing.frames() - 1;
        if window == self.count {
            last
        } else {
            (last as u64 * window as u64 / self.count as u64) as usize / WINDOW_STEP * WINDOW_STEP
        }
    }

    /// `earlier` has the window before, from this one's first frame on.
    fn play(&self, player: &Result<Player>, window: &mut Window, earlier: Option<&SolvedClip>) -> Result<SolvedClip> {
        let source = self.decoded.solve(window.frames.clone())?;
        let mut solved = play(&self.target, player, &source, source.motion().as_ref(), window)?;
        solved.first_frame = window.frames.start;
        if let Some(secondary) = &self.secondary {
            secondary.apply(&mut solved, false, earlier.map(|earlier| &*earlier.lead.poses))?;
        }
        Ok(solved)
    }

    /// Makes the `last` window end in the pose that the `first` starts in, if the clip is a loop. Travel stays.
    fn close_loop(&self, first: &SolvedClip, last: &mut SolvedClip) -> Result<()> {
        let loops = self.decoded.overview()?.map_or(last.clip.looping, |overview| overview.is_looped);
        if !loops || self.target.options.scene.ground.is_some() {
            return Ok(());
        }
        let BoundPoses { bound, poses, .. } = &mut last.lead;
        let root = bound.body_root().unwrap_or(0);
        let goes_on =
            |joint| bound.rig.carries(joint, root) || self.secondary.as_ref().is_some_and(|it| it.rolls(joint));
        Arc::make_mut(poses).end_as(&bound.rig, &first.lead.poses, self.margin, goes_on);
        Ok(())
    }

    /// Plays its windows in turn. Once the last is made, they are joined.
    fn pass(&self, keeps_joints: bool) -> impl Iterator<Item = Result<SolvedClip>> {
        let (timing, margin) = (self.decoded.timing, self.margin);
        let (player, mut window) = (Player::new(&self.target, &self.decoded.source), Window::whole(timing));
        let (mut earlier, mut first, mut whole) = (None::<SolvedClip>, None, None::<SolvedClip>);
        (0..self.count).map(move |index| {
            let (start, end, is_last) = (self.edge(index), self.edge(index + 1), index + 1 == self.count);
            window.frames = start.saturating_sub(margin)..timing.frames().min(end + 2 * margin);
            window.next = end.saturating_sub(margin);
            let solved = self.play(&player, &mut window, earlier.as_ref())?;
            let mut kept = solved.cut(start..end + 1);
            for (own, earlier) in kept.all_poses().zip(earlier.iter_mut().flat_map(SolvedClip::all_poses)) {
                Arc::make_mut(&mut own.poses).fade_from(
                    &own.bound.rig,
                    &earlier.poses,
                    start - window.frames.start,
                    margin,
                );
            }
            earlier = (!is_last).then(|| solved.cut(window.next..window.frames.end));
            let first = first.get_or_insert_with(|| kept.cut(0..1));
            if is_last {
                self.close_loop(first, &mut kept)?;
            }
            let whole = whole.get_or_insert_with(|| first.clone());
            whole.append(&mut kept, timing, keeps_joints);
            if is_last {
                let clip = Arc::make_mut(&mut whole.clip);
                clip.events.splice(..0, self.decoded.clip.events.iter().cloned());
                clip.events.sort_by(|a, b| a.time.total_cmp(&b.time));
                clip.ground_speed = clip.ground_speed.map(|speed| (speed * 1e3).round() / 1e3);
                Arc::make_mut(&mut whole.lead.poses).set_morphs(self.morphs.clone());
                kept.clip = whole.clip.clone();
                _ = self.joined[usize::from(keeps_joints)].set(whole.clone());
            }
            Ok(kept)
        })
    }
}

impl Long for LongClip {
    fn timing(&self) -> Timing {
        self.decoded.timing
    }

    fn morphs(&self) -> &[(String, Frames<Wide>)] {
        &self.morphs
    }

    fn windows(&self) -> Windows<'_> {
        Box::new(self.pass(false))
    }

    fn joined(&self, with_joints: bool) -> &SolvedClip {
        let known = || self.joined[usize::from(with_joints)..].iter().find_map(OnceLock::get);
        if known().is_none() {
            self.pass(with_joints).for_each(drop);
        }
        known().expect("what can fail in a window has failed on the clip's first frames")
    }
}

impl SolvedClip {
    fn all_poses(&mut self) -> impl Iterator<Item = &mut BoundPoses> {
        [&mut self.lead].into_iter().chain(self.others.iter_mut().map(|other| &mut other.poses))
    }

    /// Only some `frames` of a window, which are counted in the whole clip. Its measures stay those of all its frames.
    fn cut(&self, frames: Range<usize>) -> Self {
        let own = frames.start - self.first_frame..frames.end - self.first_frame;
        let within = |range: Range<usize>| {
            let (start, end) = (range.start.max(own.start), range.end.min(own.end));
            (start < end).then(|| start - own.start..end - own.start)
        };
        let mut cut = self.clone();
        for BoundPoses { poses, contacts, .. } in cut.all_poses() {
            *poses = poses.cut(own.clone()).into();
            let kept = contacts.iter().filter_map(|it| Some(Contact { frames: within(it.frames.clone())?, ..*it }));
            *contacts = kept.collect();
        }
        let mut clip = self.clip.outline(cut.lead.poses.timing());
        let steps = self.clip.events.iter().filter(|event| event.foot.is_some());
        // The last frame is the next window's first, so it has the steps on it.
        let steps = steps.filter(|step| (own.start..own.end - 1).contains(&(step.frame as usize)));
        clip.events.extend(steps.map(|step| Event { frame: step.frame - own.start as u32, ..step.clone() }));
        for pin in &mut cut.pins_missed {
            let kept = pin.frames.iter().filter_map(|&[first, last]| within(first..last + 1));
            pin.frames = kept.map(|kept| [kept.start, kept.end - 1]).collect();
        }
        cut.pins_missed.retain(|pin| !pin.frames.is_empty());
        let in_whole = |peak: Peak| Peak { frame: peak.frame + self.first_frame, ..peak };
        let measures = self.measures.map(|measures| combined(measures, measures, |peak, _| in_whole(peak)));
        Self { clip: clip.into(), first_frame: frames.start, measures, ..cut }
    }

    /// Goes on with the `next` window of a clip that has this `timing`.
    fn append(&mut self, next: &mut Self, timing: Timing, keeps_joints: bool) {
        let (first, frames) = (next.first_frame, next.frames());
        let so_far = timing.part(0..first + frames);
        let mean = |own: f32, more: f32| own + (more - own) * frames as f32 / so_far.frames() as f32;
        for (own, more) in self.all_poses().zip(next.all_poses()) {
            Arc::make_mut(&mut own.poses).append(&more.poses, so_far, keeps_joints);
            for &Contact { joint, frames: Range { start, end } } in &more.contacts {
                let goes_on = |own: &&mut Contact| own.joint == joint && own.frames.end == first + 1;
                match (start == 0).then(|| own.contacts.iter_mut().rfind(goes_on)).flatten() {
                    Some(contact) => contact.frames.end = first + end,
                    None => own.contacts.push(Contact { joint, frames: first + start..first + end }),
                }
            }
        }
        let clip = Arc::make_mut(&mut self.clip);
        clip.events.extend(next.clip.events.iter().map(|step| {
            let frame = first + step.frame as usize;
            Event { time: timing.time(frame) as f32, frame: frame as u32, ..step.clone() }
        }));
        clip.timing = so_far;
        clip.ground_speed = clip.ground_speed.zip(next.clip.ground_speed).map(|(own, more)| mean(own, more));
        self.measures = self.measures.zip(next.measures).map(|(own, more)| {
            let slide = own.slide.zip(more.slide).map(|(a, b)| Peak { value: mean(a.value, b.value), ..a.or(b) });
            Measures { slide: slide.or(own.slide).or(more.slide), ..combined(own, more, Peak::or) }
        });
        for more in &next.pins_missed {
            let place = self.pins_missed.partition_point(|own| own.pin < more.pin);
            if self.pins_missed.get(place).is_none_or(|own| own.pin != more.pin) {
                self.pins_missed.insert(place, MissedPin { frames: Vec::new(), ..*more });
            }
            let own = &mut self.pins_missed[place];
            own.distance_mm = own.distance_mm.max(more.distance_mm);
            own.frames.extend(more.frames.iter().map(|frames| frames.map(|frame| first + frame)));
            own.frames.dedup_by(|next, own| {
                own[1] == next[0] && {
                    own[1] = next[1];
                    true
                }
            });
        }
        // A warning differs from window to window only in its figures.
        let words = |warning: &Error| warning.message.replace(|c: char| c.is_ascii_digit(), "");
        let known = Vec::from_iter(self.warnings.iter().map(words));
        self.warnings.extend(next.warnings.iter().filter(|warning| !known.contains(&words(warning))).cloned());
    }
}

/// What `combine` makes of each figure of two sets of measures.
fn combined(a: Measures, b: Measures, combine: impl Fn(Peak, Peak) -> Peak) -> Measures {
    let body = a.body.zip(b.body).map(|(a, b)| BodyMeasures {
        floor: combine(a.floor, b.floor),
        penetration: combine(a.penetration, b.penetration),
        lost_contact: combine(a.lost_contact, b.lost_contact),
        flip: combine(a.flip, b.flip),
    });
    Measures { slide: a.slide.zip(b.slide).map(|(a, b)| combine(a, b)), sink: combine(a.sink, b.sink), body }
}
