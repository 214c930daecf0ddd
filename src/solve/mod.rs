//! The solver: a rig and a clip in, poses out. It knows no file format.
//!
//! It is written once, over any number of lanes, and keeps no state from frame to frame. [`Solver::poses`]
//! runs it on four frames at a time and [`Solver::pose`] on one.

mod between;
mod ccd;
mod edit;
mod pace;
mod pose;
mod poses;
mod splice;
mod spread;
mod window;

use std::ops::Range;

pub use pose::{Driven, Pose, Reached};
pub use poses::{Contact, Poses};
use simba::simd::SimdBool;
pub(crate) use window::WINDOW_STEP;

use self::poses::Chunk;
use crate::clip::{Clip, Goal, Moment, Timing};
use crate::math::{LANES, Lanes, Placed, Transform, Wide, splat};
use crate::rig::{ChainId, JointId, Limit, Op, Rig, Rules, Step};
use crate::{Error, Result, parallel};

/// The most joints times frames in one solve, which is about 2 GB of poses.
pub const MOST_JOINT_FRAMES: usize = 75_000_000;

/// The most joints times frames in an [overview](Solver::overview).
const OVERVIEW_SIZE: usize = 10_000_000;
/// How many frames are solved at a time where only a little of each pose is kept.
pub(crate) const FRAMES_AT_ONCE: usize = 12_288;

/// Changes to how clips are solved. The defaults play them as they were authored.
#[derive(Debug, Clone, Copy, PartialEq, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct SolveOptions {
    /// Starts each chain from its rest pose and leaves its plane free, to show what preferred rotations do.
    pub ignore_preferred: bool,
    /// Leaves out the closed-form seed, so that only the sweeps work.
    pub no_seed: bool,
    /// The most sweeps for each chain, in place of the chain's own rule.
    pub sweeps: Option<u32>,
}

/// A clip bound to its rig, ready to pose.
#[derive(Debug, Clone)]
pub struct Solver<'a> {
    rig: &'a Rig,
    clip: &'a Clip,
    options: SolveOptions,
    /// By chain.
    goals: Vec<Option<&'a Goal>>,
    /// By joint: whether its rotation keys are used.
    keyed: Vec<bool>,
    driven: Vec<Driven>,
    /// The joints that inherit, in order.
    heirs: Vec<JointId>,
    /// The joints that a solve turns and no track sets, which have to start afresh.
    unkeyed: Vec<JointId>,
    /// The joints that have limits.
    bounded: Vec<JointId>,
}

impl<'a> Solver<'a> {
    /// Checks that the clip is one for this rig.
    pub fn new(rig: &'a Rig, clip: &'a Clip, options: SolveOptions) -> Result<Self> {
        let missing = |part| Error::new(format!("it keys a {part} that the rig does not have")).in_clip(&clip.name);
        let mut keyed = vec![false; rig.joints().len()];
        for (joint, _) in &clip.rotations {
            *keyed.get_mut(*joint).ok_or_else(|| missing("joint"))? = true;
        }
        let mut driven: Vec<_> = keyed.iter().map(|&rotation| Driven { rotation, translation: false }).collect();
        for (joint, _) in &clip.translations {
            driven.get_mut(*joint).ok_or_else(|| missing("joint"))?.translation = true;
        }
        let mut goals = vec![None; rig.chains().len()];
        for goal in &clip.goals {
            *goals.get_mut(goal.chain).ok_or_else(|| missing("chain"))? = Some(goal);
            for &link in &rig.chains()[goal.chain].links {
                keyed[link] &= !options.ignore_preferred;
                driven[link].rotation = true;
            }
        }
        let mut heirs = Vec::new();
        for step in rig.steps() {
            match step {
                Step::Follow { joint, .. } => driven[joint].translation = true,
                Step::Inherit(inherit) => {
                    let source = driven[inherit.source];
                    driven[inherit.joint].rotation |= source.rotation && inherit.rotation != 0.0;
                    driven[inherit.joint].translation |= source.translation && inherit.translation != 0.0;
                    heirs.push(inherit.joint);
                }
                _ => {}
            }
        }
        heirs.sort_unstable();
        heirs.dedup();
        let unkeyed = (0..keyed.len()).filter(|&joint| driven[joint].rotation && !keyed[joint]).collect();
        let bounded = (0..keyed.len()).filter(|&joint| rig.joints()[joint].limit != Limit::Free).collect();
        Ok(Self { rig, clip, options, goals, keyed, driven, heirs, unkeyed, bounded })
    }

    /// The pose at one time, counted in the clip's frames.
    pub fn pose(&self, frame: f32) -> Pose {
        let mut pose = Pose::blank(self.rig, &self.driven);
        self.pose_into(frame, &mut pose);
        pose
    }

    /// Like [`Self::pose`], reusing the memory of a pose that this solver made earlier.
    pub fn pose_into(&self, frame: f32, pose: &mut Pose) {
        self.evaluate(&Moment::at(frame.within(0.0, (self.clip.timing.frames() - 1) as f32)), pose);
    }

    /// The poses on each frame of `timing`, which is the clip's own unless it is being resampled.
    ///
    /// A long clip is shared among the threads of the current rayon pool.
    pub fn poses(&self, timing: Timing) -> Result<Poses> {
        self.poses_in(timing, 0..timing.frames())
    }

    /// Poses for all the time that `timing` lasts: on its own frames, or on fewer if those would take much memory.
    pub(crate) fn overview(&self, timing: Timing) -> Result<Poses> {
        self.poses(timing.thinned((timing.frames() * self.parts()).div_ceil(OVERVIEW_SIZE)))
    }

    /// The joints, chains and morphs in each pose.
    pub(crate) fn parts(&self) -> usize {
        self.rig.joints().len() + self.rig.chains().len() + self.clip.morphs.len()
    }

    /// The poses on some `frames` of the `whole`, of which the first starts a block.
    pub(crate) fn poses_in(&self, whole: Timing, frames: Range<usize>) -> Result<Poses> {
        let moment = |block: usize| whole.moment(frames.start + block * LANES, &self.clip.timing);
        let poses = self.poses_of(whole.part(frames.clone()), &moment)?;
        Ok(Poses { morphs: self.clip.weights(whole, frames), ..poses })
    }

    /// The joints' poses at any `times` in the clip's frames, as frames of their own. There must be one.
    pub(crate) fn poses_at(&self, times: &[f32]) -> Result<Poses> {
        let last = (self.clip.timing.frames() - 1) as f32;
        let time = |frame: usize| times[frame.min(times.len() - 1)].within(0.0, last);
        self.poses_of(self.clip.timing.with_frames(times.len()), &|block| {
            Moment::of_lanes(|lane| time(block * LANES + lane))
        })
    }

    /// `moment` gives the times of each block of the `timing`.
    fn poses_of(&self, timing: Timing, moment: &(dyn Fn(usize) -> Moment<Wide> + Sync)) -> Result<Poses> {
        let (joints, chains) = (self.rig.joints().len(), self.rig.chains().len());
        check_size(timing, self.parts()).map_err(|error| error.in_clip(&self.clip.name))?;
        let spans = parallel::spans(timing.frames(), |blocks| {
            let (mut world, mut reached) =
                (Vec::with_capacity(blocks.len() * joints), Vec::with_capacity(blocks.len() * chains));
            let (mut pose, mut limited) = (Pose::blank(self.rig, &self.driven), vec![0; joints]);
            for block in blocks {
                self.evaluate(&moment(block), &mut pose);
                world.extend_from_slice(&pose.world);
                reached.extend_from_slice(&pose.chains);
                let in_clip = (1 << (timing.frames() - block * LANES).min(LANES)) - 1;
                for &joint in &self.bounded {
                    limited[joint] += (pose.limited[joint].bitmask() & in_clip).count_ones() as usize;
                }
            }
            (Chunk { world, reached }, limited)
        });
        let mut limited_frames = vec![0; joints];
        let spans = spans.into_iter().map(|(span, limited)| {
            limited_frames.iter_mut().zip(limited).for_each(|(total, count)| *total += count);
            span
        });
        let spans = spans.collect();
        Ok(Poses {
            timing,
            spans,
            chain_count: chains,
            driven: self.driven.clone(),
            limited_frames,
            morphs: Vec::new(),
        })
    }

    fn evaluate<T: Lanes>(&self, moment: &Moment<T>, pose: &mut Pose<T>) {
        let rig = self.rig;
        self.unkeyed.iter().for_each(|&joint| pose.local[joint].rotation = splat(rig.joints()[joint].rest.rotation));
        self.bounded.iter().for_each(|&joint| pose.limited[joint] = pose::never::<T>());
        self.heirs.iter().for_each(|&joint| pose.local[joint] = splat(rig.joints()[joint].rest));
        for (joint, track) in self.clip.rotations.iter().filter(|(joint, _)| self.keyed[*joint]) {
            pose.local[*joint].rotation = track.sample(moment);
        }
        for (joint, track) in &self.clip.translations {
            pose.local[*joint].translation.vector = track.sample(moment);
        }
        pose.own.resize(self.heirs.last().map_or(0, |last| last + 1), Transform::identity());
        self.heirs.iter().for_each(|&joint| pose.own[joint] = pose.local[joint]);
        for op in rig.plan() {
            match *op {
                Op::Update(joint) => pose.update(rig, joint),
                Op::Run(Step::Inherit(inherit)) => pose.inherit(rig, inherit),
                Op::Run(Step::NoteTip(chain)) => pose.noted_tips[chain] = Some(pose.position(rig.chains()[chain].tip)),
                Op::Run(Step::Reach(chain)) => {
                    pose.chains[chain] = ccd::reach(rig, chain, self.request(chain, moment, pose), pose);
                }
                Op::Run(Step::Orient(joint)) if self.keyed[joint] => pose.orient_as_keyed(rig, joint),
                Op::Run(Step::Orient(joint)) => pose.update(rig, joint),
                Op::Run(Step::Follow { joint, leader }) => {
                    let (parent, position) = (rig.joints()[joint].parent, pose.position(leader));
                    pose.local[joint].translation.vector =
                        parent.map_or(position, |parent| pose.world[parent].localize(position));
                    pose.update(rig, joint);
                }
            }
        }
    }

    fn request<T: Lanes>(&self, id: ChainId, moment: &Moment<T>, pose: &Pose<T>) -> Option<ccd::Request<T>> {
        let (goal, chain, options) = (self.goals[id]?, &self.rig.chains()[id], self.options);
        Some(ccd::Request {
            goal: match &goal.point {
                Some(point) => point.sample(moment),
                None => pose.position(chain.goal_joint?),
            },
            weight: goal.weight.sample(moment).within(0.0, 1.0),
            leeway: if options.ignore_preferred { f32::INFINITY } else { goal.leeway },
            rules: Rules {
                seed: chain.rules.seed && !options.no_seed,
                sweeps: options.sweeps.unwrap_or(chain.rules.sweeps),
                ..chain.rules
            },
        })
    }
}

/// Refuses a clip that has too many frames for this many joints, chains and morphs.
pub(crate) fn check_size(timing: Timing, parts: usize) -> Result<()> {
    check_joint_frames(timing.frames(), parts, MOST_JOINT_FRAMES)
}

/// The same with another limit.
pub(crate) fn check_joint_frames(frames: usize, parts: usize, most: usize) -> Result<()> {
    if frames.saturating_mul(parts) > most {
        let message = format!("joints times frames is over {most}; shorten the clip or lower the frame rate");
        return Err(Error::new(message));
    }
    Ok(())
}

/// Solves a clip on its own frames, as it was authored.
pub fn solve(rig: &Rig, clip: &Clip) -> Result<Poses> {
    Solver::new(rig, clip, SolveOptions::default())?.poses(clip.timing)
}
