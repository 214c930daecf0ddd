//! Editing clips: trimming, changing speed, looping, repeating, overlaying and joining.
//!
//! Edits work on any source, because they start from its poses. The result is a clip again: joint
//! rotations, and goals for the hands and feet wherever a blend has moved them.

mod cycle;
mod join;
mod overlay;
mod stretch;
mod take;

use serde::Deserialize;

pub(crate) use self::stretch::stretched;
pub(crate) use self::take::Take;
use crate::body::Humanoid;
use crate::clip::{Clip, Span, Timing};
use crate::math::Vec3;
use crate::retarget::{Motion, RetargetOptions, Retargeter, ground_take};
use crate::rig::{Bone, Chain, Joint, JointId, Limit, Rig, STANDARD_LEG, Side, Step};
use crate::solve::{FRAMES_AT_ONCE, SolveOptions, Solver, check_size};
use crate::{Error, Result};

/// Changes to one clip, made in the order of the fields.
#[derive(Debug, Clone, PartialEq, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Edit {
    /// The part to keep.
    pub trim: Option<Span>,
    /// How many times as fast it plays. The length is rounded to whole frames.
    pub speed: Option<f32>,
    /// Whether it becomes a loop: the best whole cycle in it, or else just the part that is kept, with its seam closed.
    #[serde(default)]
    pub make_loop: bool,
    /// How many times it plays, with its travel adding up.
    pub repeat: Option<usize>,
    /// The name of a clip whose arms or upper body replace this one's.
    pub overlay: Option<String>,
}

/// A clip, with what it plays on.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RiggedClip<'a> {
    /// The clip.
    pub clip: &'a Clip,
    /// Its rig.
    pub rig: &'a Rig,
    /// The humanoid in that rig, if there is one.
    pub body: Option<&'a Humanoid>,
}

/// One part of a clip to be made.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Piece<'a> {
    /// What it is made from.
    pub input: RiggedClip<'a>,
    /// What is done to that.
    pub edit: &'a Edit,
    /// The clip that [`Edit::overlay`] names.
    pub overlay: Option<RiggedClip<'a>>,
}

/// Makes clips for one rig out of clips for that rig or, between humanoids, for any other.
#[derive(Debug, Clone)]
pub(crate) struct Editor<'a> {
    original: &'a Rig,
    body: Option<&'a Humanoid>,
    /// The same joints, with no steps but a chain for each limb.
    rig: Rig,
    /// The last joint of each limb, with whether it is a foot, and its chain if it hangs from the limb.
    ends: Vec<End>,
    up: Vec3,
    options: SolveOptions,
}

#[derive(Debug, Clone, Copy)]
struct End {
    joint: JointId,
    side: Side,
    is_foot: bool,
    chain: Option<usize>,
}

impl<'a> Editor<'a> {
    /// `options` are for solving the clips that go in.
    pub fn new(rig: &'a Rig, body: Option<&'a Humanoid>, options: SolveOptions) -> Result<Self> {
        let (mut chains, mut ends, mut steps) = (Vec::<Chain>::new(), Vec::new(), Vec::new());
        for (side, bone) in Side::BOTH.into_iter().flat_map(|side| [(side, Bone::Foot(side)), (side, Bone::Hand(side))])
        {
            let Some((joint, chain)) = body.and_then(|body| body.limb_chain(bone)) else { continue };
            let is_foot = matches!(bone, Bone::Foot(_));
            ends.push(End { joint, side, is_foot, chain: chain.is_some().then_some(chains.len()) });
            steps.extend(chain.iter().flat_map(|_| [Step::Reach(chains.len()), Step::Orient(joint)]));
            chains.extend(chain);
        }
        let joints = rig.joints().iter().map(|joint| Joint { limit: Limit::Free, ..joint.clone() }).collect();
        let up = body.map_or(Vec3::y(), |body| body.map().axes * Vec3::y());
        Ok(Self { original: rig, body, rig: Rig::new(rig.name(), joints, chains, &steps)?, ends, up, options })
    }

    /// The rig that its clips are solved on. It has the same joints as the one that it was made for.
    pub fn into_rig(self) -> Rig {
        self.rig
    }

    /// Edits each piece, and joins them with cross-fades of `fade` seconds that line up place and heading.
    ///
    /// The take has `rate` frames a second.
    pub fn make(&self, pieces: &[Piece], fade: f32, rate: f32) -> Result<Take> {
        let first = pieces.first().ok_or_else(|| Error::new("it has no parts"))?;
        if !(0.0..=60.0).contains(&fade) {
            return Err(Error::usage("a fade lasts from 0 to 60 seconds"));
        }
        let overlap = (fade * rate).round() as usize;
        let mut whole = self.edited(first, rate, overlap, pieces.len() > 1)?;
        for piece in &pieces[1..] {
            self.join(&mut whole, self.edited(piece, rate, overlap, true)?, overlap)?;
        }
        Ok(whole)
    }

    fn edited(&self, piece: &Piece, rate: f32, overlap: usize, is_joined: bool) -> Result<Take> {
        let (clip, edit) = (piece.input.clip, piece.edit);
        let (speed, repeat) = (edit.speed.unwrap_or(1.0), edit.repeat.unwrap_or(1));
        if !(1e-3..=1e3).contains(&speed) || repeat == 0 {
            return Err(Error::usage("the speed must be from 0.001 to 1000, and a clip plays at least once"));
        }
        let (from, to) =
            edit.trim.unwrap_or_default().within(clip.timing.frames()).map_err(|error| error.in_clip(&clip.name))?;
        let seconds = match edit.trim {
            None => clip.timing.duration() as f32,
            Some(_) => (to - from) / clip.timing.rate(),
        };
        let steps = (seconds / speed * rate).round();
        // A pose has no length, so its repeats would add nothing and no limit on frames would stop them.
        let repeat = if steps == 0.0 { 1 } else { repeat };
        self.check_size((steps as usize).saturating_mul(repeat))?;
        let times: Vec<_> = (0..=steps as usize)
            .map(|step| from + seconds * clip.timing.rate() * step as f32 / steps.max(1.0))
            .collect();
        let is_blended = is_joined || edit.make_loop || repeat > 1;
        let planted = if is_blended { self.planted(piece.input, &times)? } else { Vec::new() };
        let (first, rest) = times.split_at(if is_blended { times.len() } else { times.len().min(FRAMES_AT_ONCE) });
        let mut take = self.sample(piece.input, first)?;
        for times in rest.chunks(FRAMES_AT_ONCE) {
            piece.overlay.map_or(Ok(()), |overlay| self.overlay(&mut take, overlay, rate))?;
            self.key_joints(&mut take);
            let next = self.sample(piece.input, times)?;
            (take.poses, take.ends) = (next.poses, next.ends);
            take.morphs.values_mut().zip(next.morphs.into_values()).for_each(|(weights, more)| weights.extend(more));
        }
        take.ends.iter_mut().zip(planted).for_each(|(ends, planted)| ends.planted = planted);
        take.looping = clip.looping && edit.trim.is_none();
        let in_frames = |seconds: f32| seconds / speed * rate;
        take.events = clip.events.iter().map(|event| (in_frames(event.time), event.clone())).collect();
        if edit.trim.is_some() {
            take.keep_events(in_frames(from / clip.timing.rate()), in_frames(to / clip.timing.rate()));
        }

        if edit.make_loop {
            let is_one_cycle = edit.trim.is_some() || self.seam(&take).1.loops(take.looping);
            if let Some(cycle) = (!is_one_cycle).then(|| self.best_cycle(&take, rate)).flatten() {
                take.cut(cycle);
                self.straighten(&mut take);
            }
            self.close(&mut take, rate);
            take.looping = true;
        }
        if repeat > 1 {
            take = self.repeat(take, repeat, rate, overlap)?;
        }
        if let Some(overlay) = piece.overlay {
            self.overlay(&mut take, overlay, rate)?;
            if edit.make_loop {
                self.close(&mut take, rate);
            }
        }
        Ok(take)
    }

    /// The rig's size beside a figure with a standard leg.
    fn size(&self) -> f32 {
        self.body.map_or(self.rig.leg_length(), Humanoid::leg_length) / STANDARD_LEG
    }

    /// How firmly each limb is planted at these `times` of a clip, if it has feet.
    fn planted(&self, input: RiggedClip, times: &[f32]) -> Result<Vec<[f32; 4]>> {
        let RiggedClip { clip, rig, body: Some(body) } = input else { return Ok(Vec::new()) };
        let mut poses = Solver::new(rig, clip, self.options)?.overview(clip.timing)?;
        ground_take(body, clip, &mut poses);
        let (motion, share) = (Motion::new(body, clip, &poses, false), poses.timing().rate() / clip.timing.rate());
        let planted = |time: f32, end: usize| match self.ends.get(end).filter(|end| end.is_foot) {
            // A pose is held still.
            Some(_) if times.len() == 1 => 1.0,
            Some(foot) => motion.feet[foot.side as usize].planted.get((time * share).round() as usize),
            None => 0.0,
        };
        Ok(times.iter().map(|&time| std::array::from_fn(|end| planted(time, end))).collect())
    }

    /// The rate has no bearing on how many frames a clip may have.
    fn check_size(&self, steps: usize) -> Result<()> {
        check_size(Timing::new(30.0, steps.saturating_add(1))?, self.rig.joints().len())
    }

    /// The poses at `times`, in the clip's own frames. A clip for another rig is retargeted first.
    fn sample(&self, input: RiggedClip, times: &[f32]) -> Result<Take> {
        let RiggedClip { clip, rig, body } = input;
        let solver = Solver::new(rig, clip, self.options)?;
        if rig.joints() == self.original.joints() {
            return Ok(Take::new(solver.poses_at(times)?, clip, times));
        }
        let Some((from, to)) = body.zip(self.body) else {
            return Err(Error::new("it is for another rig, and only humanoids' clips can be mixed").in_clip(&clip.name));
        };
        let retargeter = Retargeter::new(from, to, RetargetOptions::default())?;
        let made = retargeter.retarget(&Motion::new(from, clip, &solver.poses(clip.timing)?, false))?.clip;
        let mut posed = vec![None; self.rig.joints().len()];
        for (joint, origin) in retargeter.origins().iter().enumerate() {
            if let Some(origin) = *origin {
                posed[origin] = Some(joint);
            }
        }
        let poses = Solver::new(retargeter.rig(), &made, SolveOptions::default())?.poses_at(times)?;
        Ok(Take::new(poses.lifted(&self.rig, &posed, to.map().axes)?, &made, times))
    }
}
