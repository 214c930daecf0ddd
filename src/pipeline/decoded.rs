//! Solving a clip on its own rig: all at once, or a window at a time.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ikbake_formats::motn;

use super::clip::{Decoded, SourceClip};
use super::gaze::mirror_gaze;
use crate::Result;
use crate::clip::{Clip, Event, ScaleCurve, Timing};
use crate::edit::stretched;
use crate::motion::{Excerpt, Motion, Overview, ground_take};
use crate::solve::{Poses, Solver};

/// A decoded clip, and the frames that it is solved on.
#[derive(Debug)]
pub(super) struct DecodedClip {
    pub source: SourceClip,
    pub clip: Arc<Clip>,
    pub timing: Timing,
    corrects_floor: bool,
    overview: OnceLock<Arc<Overview>>,
}

/// Some frames of a [`DecodedClip`], or all of them, solved.
pub(super) struct SourcePoses<'a> {
    pub decoded: &'a DecodedClip,
    /// For a window, only the clip's outline.
    pub clip: Arc<Clip>,
    pub poses: Arc<Poses>,
    excerpt: Option<Excerpt>,
}

impl DecodedClip {
    /// On these `frames`, or else on its own. For characters, a bad floor is corrected.
    pub fn new(source: &SourceClip, frames: Option<Timing>, is_for_characters: bool) -> Result<Self> {
        let is_retargeted = is_for_characters || source.needs_retargeting();
        let Decoded { mut clip, rig, .. } = source.decode_as(!is_retargeted)?;
        if is_for_characters && clip.morphs.iter().any(|(name, _)| ScaleCurve::named(name).is_some()) {
            Arc::make_mut(&mut clip).morphs.retain(|(name, _)| ScaleCurve::named(name).is_none());
        }
        if source.options.mirror {
            mirror_gaze(Arc::make_mut(&mut clip));
        }
        if is_retargeted && !source.options.no_cleanup && source.edited.is_some() && !clip.goals.is_empty() {
            clip = stretched(rig, &clip)?.into();
        }
        let timing = frames.map_or_else(|| source.timing(&clip, is_for_characters), Ok)?;
        // A script says where its figure is, and so does a profile that gives the floor.
        let is_placed =
            source.source.script().is_some() || source.source.profile().is_some_and(|it| it.take().floor.is_some());
        let corrects_floor = is_for_characters && !source.options.no_cleanup && !is_placed;
        Ok(Self { source: source.clone(), clip, timing, corrects_floor, overview: OnceLock::new() })
    }

    /// The same on frames that include all those of a bank, so that none has to be blended.
    pub fn for_bank(self) -> Result<Self> {
        let steps = self.timing.rate() / motn::FRAME_RATE;
        if steps > 0.5 && (steps - steps.round()).abs() < 1e-3 {
            return Ok(self);
        }
        Ok(Self { timing: Timing::lasting(steps.ceil().min(4.0) * motn::FRAME_RATE, self.timing.duration())?, ..self })
    }

    pub fn solve(&self, frames: Range<usize>) -> Result<SourcePoses<'_>> {
        let (mut clip, body) = (self.clip.clone(), self.source.body());
        let is_whole = frames.len() == self.timing.frames();
        let overview = if is_whole { None } else { self.overview()? };
        let start = self.timing.time(frames.start);
        let (excerpt, mut poses) =
            (overview.map(|overview| Excerpt { overview, start }), self.solver()?.poses_in(self.timing, frames)?);
        match (body, &excerpt) {
            (Some(body), Some(excerpt)) => excerpt.correct_floor((&**body).into(), &mut poses),
            (Some(body), None) if self.corrects_floor => _ = ground_take(&**body, &clip, &mut poses),
            _ => {}
        }
        if !is_whole {
            // A hand keeps the shape that it took before the window.
            let cues = clip.events.iter().filter(|event| event.kind == Event::HAND_SHAPE);
            let cues = cues.map(|cue| Event { time: (cue.time - start as f32).max(0.0), ..cue.clone() });
            clip = Clip { events: cues.collect(), ..clip.outline(poses.timing()) }.into();
        }
        Ok(SourcePoses { decoded: self, clip, poses: poses.into(), excerpt })
    }

    pub fn solver(&self) -> Result<Solver<'_>> {
        Solver::new(self.source.solved_on(), &self.clip, self.source.options.solver)
    }

    /// What holds for all its windows, if it has a body.
    pub fn overview(&self) -> Result<Option<Arc<Overview>>> {
        let Some(body) = self.source.body() else { return Ok(None) };
        // Making it may wait for other threads, so no lock is held.
        if self.overview.get().is_none() {
            let poses = self.solver()?.overview(self.timing)?;
            let made =
                Overview::new((&**body).into(), &self.clip, poses, self.corrects_floor, self.source.options.mirror);
            _ = self.overview.set(made.into());
        }
        Ok(self.overview.get().cloned())
    }
}

impl SourcePoses<'_> {
    /// What they do, if they are of a body.
    pub fn motion(&self) -> Option<Motion<'_>> {
        let (source, excerpt) = (&self.decoded.source, self.excerpt.clone());
        Some(Motion::within((&**source.body()?).into(), &self.clip, &self.poses, source.options.mirror, excerpt))
    }
}

/// The frames that a scene is solved on, and what it keeps from one window to the next.
pub(super) struct Window {
    /// Of the whole clip.
    pub timing: Timing,
    pub frames: Range<usize>,
    /// The first frame of the next window.
    pub next: usize,
    /// By partner, the clip of its own, once that is decoded.
    pub partners: Vec<Option<DecodedClip>>,
    /// By character, the height of uneven ground under it on the first of the frames.
    pub ground_heights: Vec<Option<f32>>,
}

impl Window {
    pub fn whole(timing: Timing) -> Self {
        Self { timing, frames: 0..timing.frames(), next: 0, partners: Vec::new(), ground_heights: Vec::new() }
    }
}
