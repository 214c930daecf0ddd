//! Retargeting: solved poses on one rig become a clip of goals for another.
//!
//! [`Target::play`](crate::Target::play) is the way in, and these are its options. A source clip is analysed once, and
//! then made into a clip for each target, which the one solver plays:
//!
//! 1. The source's rotations are carried across through a shared reference pose.
//! 2. What the source touches, and what it keeps out of, become constraints on the target's skin.
//! 3. A smooth correction is fitted that meets them with the least change.
//! 4. The result is preferred rotations, with exact goals for planted feet and pinned limbs.

mod carry;
mod fit;
mod ground;
mod hand_shape;
mod measure;
mod normalized;
mod options;
mod pins;
mod target;
mod terrain;
mod travel;
mod turning_loop;

pub(crate) use self::ground::Ground;
pub use self::hand_shape::{HandShape, Hands};
pub(crate) use self::measure::{BodyMeasures, Measures, Peak};
pub(crate) use self::normalized::Normalized;
pub use self::options::FitOptions;
pub(crate) use self::options::RetargetOptions;
pub(crate) use self::pins::{Held, Pin};
pub use self::travel::Travel;
pub(crate) use crate::motion::{Motion, ground_take};

use self::carry::{Carried, Pairing};
use self::fit::{Fit, Problem, Segments};
use self::target::TargetRig;
use self::terrain::Terrain;
use self::travel::RootPath;
use crate::Result;
use crate::body::BodyRef;
use crate::body::figure::view::{BodyView, Seen};
use crate::clip::{Clip, ScalarTrack};
use crate::math::{Frames, Transform, Vec3, Wide, transform};
use crate::motion::Timeline;
use crate::rig::{JointId, Rig};
use crate::solve::{Contact, Poses, solve};

/// The most times that a clip is solved. A sole that is skinned to its shin, or that stands on uneven
/// ground, is not quite where it was expected after the first.
const MOST_SOLVES: usize = 4;

/// What one clip is fitted to, beside its target. The default is a level floor.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Surroundings<'a> {
    /// A mesh to walk on.
    pub ground: Option<&'a Ground>,
    /// Its height under the hips at the start, if the clip goes on from another.
    pub ground_before: Option<f32>,
    /// Points to hold hands, feet or the gaze on.
    pub pins: &'a [Pin],
    /// From the world of the target's own file to that of the ground and the pins.
    pub placement: Transform,
}

/// Turns motions of one body into clips for another of its kind.
#[derive(Debug, Clone)]
pub(crate) struct Retargeter<'a> {
    body: BodyRef<'a>,
    pairing: Pairing,
    target: TargetRig,
    segments: Segments,
    options: RetargetOptions,
}

/// A clip for a [`Retargeter::rig`], and its solution.
#[derive(Debug, Clone)]
pub(crate) struct Retargeted {
    /// The goals and preferred rotations.
    pub clip: Clip,
    /// The poses.
    pub poses: Poses,
    /// When each foot is planted.
    pub contacts: Vec<Contact>,
    /// What is wrong with the poses, measured on the skin.
    pub measures: Measures,
    /// For each pin, how far it is missed on each frame on which it is fully held.
    pub(crate) pin_misses: Vec<Frames<Wide>>,
    /// The height of uneven ground under the hips on each frame.
    pub(crate) ground_heights: Option<Frames<Wide>>,
}

impl<'a> Retargeter<'a> {
    /// Pairs the joints of two bodies.
    pub fn new<'b>(
        source: impl Into<BodyRef<'b>>,
        target: impl Into<BodyRef<'a>>,
        mut options: RetargetOptions,
    ) -> Result<Self> {
        let (body, source) = (target.into(), source.into());
        let body_root = body.figure().body_root;
        options.root = options.root.filter(|&root| root != body_root && body.rig().carries(root, body_root));
        let pairing = Pairing::new(source, body)?;
        let (target, segments) = (TargetRig::new(body, &pairing, &options.limits)?, Segments::new(body, &pairing));
        Ok(Self { body, pairing, target, segments, options })
    }

    /// The rig that its clips are for: the target's joints that matter, turned to face +Z with +Y up.
    pub fn rig(&self) -> &Rig {
        &self.target.rig
    }

    /// For each joint of [`Self::rig`], the joint of the target's skeleton that it stands for.
    pub fn origins(&self) -> &[Option<JointId>] {
        &self.target.origins
    }

    /// The reverse: for each joint of the target's skeleton, the joint of [`Self::rig`] that stands for it, or else 0.
    pub fn joints(&self) -> &[JointId] {
        &self.target.joints
    }

    /// Makes a clip for the target from a motion of this retargeter's source, and solves it.
    pub fn retarget(&self, motion: &Motion) -> Result<Retargeted> {
        self.retarget_in(motion, &Surroundings::default())
    }

    /// Like [`Self::retarget`], on uneven ground or with pins.
    pub(crate) fn retarget_in(&self, motion: &Motion, setting: &Surroundings) -> Result<Retargeted> {
        let (figure, cleanup) = (self.body.figure(), !self.options.no_cleanup);
        let (carried, _) = crate::parallel::both(motion.timeline.frames, || self.carry(motion), || motion.touches());
        let Carried { mut turns, poses, mut shift } = carried?;
        let carried = self.view(&poses);
        let root_path = RootPath::new(self, self.options.travel, motion, &mut shift);

        let placement = setting.placement * transform(Vec3::zeros(), figure.axes);
        let to_world = |frame| placement * root_path.to_output(frame);
        let hips = |block: usize| carried.centre(block) + shift.blocks()[block];
        let terrain = setting.ground.map(|ground| {
            Terrain::new(ground, placement * root_path.to_start, figure, &carried.each(hips), setting.ground_before)
        });
        let pins = setting.pins.iter().map(|pin| pin.in_figure_space(figure, to_world, carried.frames()));
        let problem = Problem {
            motion,
            figure,
            limbs: &self.pairing.limbs,
            options: &self.options,
            timeline: Timeline { looped: motion.timeline.looped && terrain.is_none(), ..motion.timeline },
            ground_steps: &root_path.ground_steps,
            terrain: terrain.as_ref(),
            pins: &pins.collect::<Result<Vec<_>>>()?,
        };
        let is_free = cleanup && terrain.is_none() && setting.pins.is_empty();
        let round = turning_loop::round_of(motion, &carried, &shift).filter(|_| is_free);
        let mut fit = Fit::new(&problem, &self.segments, carried, &shift);
        if cleanup {
            fit.run();
        }
        let fitted = fit.view();
        fit.turn(&mut turns);
        let mut goals = fit.goals(&fitted, &fit.plants(&fitted), true);
        self.look(problem.pins, &fitted, &goals.drop, &mut turns);
        let mut clip = self.preferred_rotations(turns);
        copy_extras(motion.clip, motion.view.poses, &mut clip);
        motion.describe_gait(figure.size, &mut clip);
        clip.looping &= terrain.is_none();

        let mut place = fitted.each(|block| fitted.position(figure.body_root, block));
        let mut solves = 0;
        let (mut poses, mut plants) = loop {
            place.update(|block, place| place.y -= goals.drop.blocks()[block]);
            (clip.translations, clip.goals) = (vec![self.body_root_keys(&place)], self.target.goals(goals.points));
            let poses = solve(self.rig(), &clip)?;
            let mut plants = fit.plants(&self.view(&poses));
            // Animals are keyed with few frames to a stride, and their legs cut corners between those.
            if let BodyRef::Creature(_) = self.body {
                let halfway = poses.halfway(self.rig());
                plants.iter_mut().for_each(|plant| plant.look_between(&problem, &self.view(&halfway)));
            }
            solves += 1;
            if !cleanup || solves == MOST_SOLVES || plants.iter().all(|plant| plant.is_settled(&problem)) {
                break (poses, plants);
            }
            goals = fit.goals(&self.view(&poses), &plants, false);
        };

        if let Some(round) = round {
            self.close_loop(motion, &round, &mut place, &mut clip);
            poses = solve(self.rig(), &clip)?;
            plants = fit.plants(&self.view(&poses));
        }

        let view = self.view(&poses);
        let (measures, pin_misses) = (problem.measure(&view, &plants), problem.pin_misses(&view));
        let poses = if root_path.apply(self, &place, &mut clip) { solve(self.rig(), &clip)? } else { poses };
        let legs = self.pairing.limbs.iter().filter(|limb| figure.limbs[limb.own].is_leg);
        let legs = legs.map(|limb| (limb.source, self.target.joints[figure.limbs[limb.own].last_joint()]));
        let ground_heights = terrain.as_ref().map(|terrain| terrain.base.clone());
        Ok(Retargeted { contacts: motion.contacts_of(legs), clip, poses, measures, pin_misses, ground_heights })
    }

    fn view<'b>(&'b self, poses: &'b Poses) -> BodyView<'b> {
        BodyView::new(self.body.figure(), poses, Seen::Through(&self.target.joints))
    }
}

/// Gives `clip` what a solved `source` has beside its joints.
fn copy_extras(source: &Clip, poses: &Poses, clip: &mut Clip) {
    let morphs = poses.morphs().iter().map(|(name, weights)| (name.clone(), ScalarTrack::Frames(weights.clone())));
    (clip.morphs, clip.events, clip.looping) = (morphs.collect(), source.events.clone(), source.looping);
}
