//! Retargeting: solved poses on one rig become a clip of goals for another.
//!
//! A [`Humanoid`] is a skeleton, mapped and measured. A [`Motion`] is a source clip, analysed once.
//! A [`Retargeter`] pairs two humanoids, and turns each motion into a clip for the one solver:
//!
//! 1. Rotations are carried across through a shared reference pose. These are the preferred rotations.
//! 2. The hips follow the source's path, and rest on the ground where it sits or lies.
//! 3. Feet get goals that keep their soles on the ground and still while planted.
//! 4. On uneven ground, each stance moves onto its patch, and the hips follow.
//! 5. The hips give way where a planted foot would be out of reach.
//! 6. Arms swing out of a wide body, and hands get goals where the source's touch something.
//! 7. Pins have the last word.
//!
//! A [`Creature`] is any other body. It has a motion and a retargeter of its own, and [`Body`] stands for either.

mod body;
mod carry;
mod creature;
mod elbows;
mod feet;
mod footing;
mod ground;
mod hands;
mod hips;
mod motion;
mod normalized;
mod pins;
mod reach;
mod stance;
mod stilts;
mod target;
mod terrain;
mod timeline;
mod touch;
mod travel;
mod turns;

pub use crate::body::{Anatomy, Body, BodyChain, Creature, Humanoid, mapping};
pub use body::{BodyMotion, BodyRetargeter};
pub use creature::{CreatureMotion, CreatureRetargeter};
pub use footing::Footing;
pub use ground::Ground;
pub use motion::Motion;
pub use normalized::{Normalized, Posed};
pub use pins::{Held, Pin};
pub use travel::Travel;

use self::target::TargetRig;
use self::terrain::Terrain;
use self::timeline::Timeline;
use self::travel::Journey;
use self::turns::{Recipe, Turns};
use crate::Result;
use crate::body::view::{Seen, View};
use crate::clip::{Clip, Goal, PointTrack, RotationTrack, ScalarTrack, Timing};
use crate::math::{Frames, Transform, Vec3, Wide, transform};
use crate::rig::{ChainId, JointId, Limit, Rig};
use crate::solve::{Contact, Poses, solve};

/// In metres on a standard leg.
const NOTICEABLE_SINK: f32 = 0.002;

/// How clips are fitted to one target.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct RetargetOptions {
    /// Only carries rotations and travel across: no planted feet, touching hands or shared twist.
    pub no_cleanup: bool,
    /// Where travel goes.
    pub travel: Travel,
    /// The joint of the target's skeleton that takes it under [`Travel::Root`]. It must lie above the hips.
    pub root: Option<JointId>,
    /// Limits, by joint of the target's skeleton.
    pub limits: Vec<(JointId, Limit)>,
}

/// What one clip is fitted to, beside its target. The default is a level floor.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Setting<'a> {
    /// A mesh to walk on.
    pub ground: Option<&'a Ground>,
    /// Points to hold hands, feet or the gaze on.
    pub pins: &'a [Pin],
    /// From the world of the target's own file to that of the ground and the pins.
    pub placement: Transform,
}

/// Turns motions of one humanoid into clips for another.
#[derive(Debug, Clone)]
pub struct Retargeter<'a> {
    body: &'a Humanoid,
    recipes: Vec<Recipe>,
    target: TargetRig,
    options: RetargetOptions,
}

/// A clip for a [`Retargeter::rig`], and its solution.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Retargeted {
    /// The goals and preferred rotations.
    pub clip: Clip,
    /// The poses.
    pub poses: Poses,
    /// When each foot is planted.
    pub contacts: Vec<Contact>,
    /// How well the feet keep to the ground.
    pub footing: Footing,
    /// For each pin, how far it is missed on each frame on which it is fully held.
    pub pin_misses: Vec<Frames<Wide>>,
}

/// A clip in the making. Each stage is in a module of its own.
struct Draft<'a> {
    body: &'a Humanoid,
    target: &'a TargetRig,
    motion: &'a Motion<'a>,
    timing: Timing,
    /// The motion's, unless the setting keeps it from looping.
    timeline: Timeline,
    turns: Turns,
    /// The body in its preferred rotations, with its carrier where it rests.
    preferred: Poses,
    /// How far the whole body is moved from there.
    shift: Frames<Vec3<Wide>>,
    /// How far it sits, kneels or lies on the ground, from 0 to 1.
    grounded: Frames<Wide>,
    /// How far uneven ground has raised it.
    terrain_height: Frames<Wide>,
}

/// A goal for an arm or a leg.
struct LimbGoal {
    chain: ChainId,
    point: Frames<Vec3<Wide>>,
    /// With none, it counts fully on every frame.
    weight: Option<Frames<Wide>>,
}

impl Draft<'_> {
    fn preferred(&self) -> View<'_> {
        View { body: self.body, poses: &self.preferred, seen: Seen::Through(&self.target.joints) }
    }

    /// Frees all the rest, so that the final poses can take its memory.
    fn into_rotations(self) -> Vec<(JointId, RotationTrack)> {
        self.turns.clip.rotations
    }
}

impl<'a> Retargeter<'a> {
    /// Pairs the joints of two bodies.
    pub fn new(source: &Humanoid, target: &'a Humanoid, mut options: RetargetOptions) -> Result<Self> {
        options.root =
            options.root.filter(|&root| target.rig.lineage(target.carrier).skip(1).any(|above| above == root));
        let recipes = carry::recipes(source, target);
        Ok(Self { body: target, target: TargetRig::new(target, &recipes, &options.limits)?, recipes, options })
    }

    /// The rig that its clips are for: the target's joints that matter, turned to face +Z with +Y up.
    pub fn rig(&self) -> &Rig {
        &self.target.rig
    }

    /// For each joint of [`Self::rig`], the joint of the target's skeleton that it stands for.
    pub fn origins(&self) -> &[Option<JointId>] {
        &self.target.origins
    }

    /// Makes a clip for the target from a motion of this retargeter's source, and solves it.
    pub fn retarget(&self, motion: &Motion) -> Result<Retargeted> {
        self.retarget_in(motion, &Setting::default())
    }

    /// Like [`Self::retarget`], on uneven ground or with pins.
    pub fn retarget_in(&self, motion: &Motion, setting: &Setting) -> Result<Retargeted> {
        let first = self.attempt(motion, setting, None)?;
        // Where a sole is skinned to the shin too, it matters how the solver really turned that.
        let again = !self.options.no_cleanup
            && (first.footing.sink > NOTICEABLE_SINK || setting.ground.is_some())
            && self.body.shape.soles.iter().any(|sole| sole.follows_shin);
        if again { self.attempt(motion, setting, Some(self.view(&first.poses))) } else { Ok(first) }
    }

    fn view<'b>(&'b self, poses: &'b Poses) -> View<'b> {
        View { body: self.body, poses, seen: Seen::Through(&self.target.joints) }
    }

    /// The body in its preferred rotations, on the source's path.
    fn draft<'b>(&'b self, motion: &'b Motion, setting: &Setting) -> Result<Draft<'b>> {
        let (body, source) = (self.body, motion.view());
        let mut turns = Turns::following(&motion.clip.name, &source, &self.recipes, body, &self.target.joints);
        carry::suit_limbs(&mut turns, &source, body, !self.options.no_cleanup);
        let mut draft = Draft {
            body,
            target: &self.target,
            motion,
            timing: source.poses.timing(),
            timeline: Timeline { looped: motion.timeline.looped && setting.ground.is_none(), ..motion.timeline },
            preferred: solve(self.rig(), &turns.clip)?,
            turns,
            shift: source.each(|_| Vec3::zeros()),
            grounded: source.each(|_| Wide::ZERO),
            terrain_height: source.each(|_| Wide::ZERO),
        };
        draft.follow_source();
        if !self.options.no_cleanup {
            draft.rest_on_ground();
            if draft.lift_head() {
                draft.preferred = solve(self.rig(), &draft.turns.clip)?;
            }
        }
        Ok(draft)
    }

    /// Plants the feet and places the hands.
    fn clean_up(
        &self,
        draft: &mut Draft,
        terrain: Option<&Terrain>,
        pins: (&[Pin], &Transform),
        earlier: Option<View>,
    ) -> Vec<LimbGoal> {
        let mut goals = Vec::new();
        if let [Some(left), Some(right)] = self.target.leg_chains {
            let mut feet = draft.plan_feet(earlier);
            draft.release_tiptoes(&mut feet);
            terrain.into_iter().for_each(|terrain| draft.follow_terrain(terrain, Some(&mut feet)));
            draft.pin_feet(pins.0, pins.1, &mut feet);
            draft.give_way(&mut feet);
            terrain.into_iter().for_each(|terrain| draft.settle_on_terrain(terrain, &mut feet));
            goals.extend([left, right].into_iter().zip(feet).map(|(chain, foot)| LimbGoal {
                chain,
                point: foot.ankle,
                weight: None,
            }));
        } else {
            draft.stand_on_stiff_legs();
            terrain.into_iter().for_each(|terrain| draft.ride_terrain(terrain));
        }
        let swings = draft.clear_body();
        let hands = self.target.arm_chains.into_iter().zip(draft.plan_hands(draft.motion.touches(), &swings));
        goals.extend(hands.filter_map(|(chain, plan)| {
            plan.zip(chain).map(|((point, weight), chain)| LimbGoal { chain, point, weight: Some(weight) })
        }));
        goals
    }

    fn attempt(&self, motion: &Motion, setting: &Setting, earlier: Option<View>) -> Result<Retargeted> {
        let (body, source, cleanup) = (self.body, motion.view(), !self.options.no_cleanup);
        let (draft, _) = crate::parallel::both(
            source.frames(),
            || self.draft(motion, setting),
            || cleanup.then(|| motion.touches()),
        );
        let (mut draft, to_world) = (draft?, setting.placement * transform(Vec3::zeros(), body.map.axes));
        let added_velocity =
            motion.ground_velocity * if self.options.travel == Travel::FromFeet { -body.size } else { 0.0 };
        let terrain = setting.ground.map(|ground| Terrain::new(&draft, ground, to_world, added_velocity));
        // The hips can only give way to a foot's pin if no travel is added or removed afterwards.
        let early_pins = if matches!(self.options.travel, Travel::Hips | Travel::Root) { setting.pins } else { &[] };
        let mut goals = if cleanup {
            self.clean_up(&mut draft, terrain.as_ref(), (early_pins, &to_world), earlier)
        } else {
            Vec::new()
        };

        let mut clip = Clip::new(motion.clip.name.clone(), draft.timing);
        let (added, ground_steps) = self.place(&draft, &mut clip);
        let mut shift = draft.shift.clone();
        for points in goals.iter_mut().map(|goal| &mut goal.point).chain([&mut shift]) {
            points
                .blocks_mut()
                .iter_mut()
                .zip(added.iter().flat_map(Frames::blocks))
                .for_each(|(point, added)| *point += added);
        }
        let pinned_early = |pin: &&Pin| matches!(pin.held, Held::Foot(_)) && cleanup && !early_pins.is_empty();
        setting
            .pins
            .iter()
            .filter(|pin| !pinned_early(pin))
            .for_each(|pin| draft.pin(pin, &to_world, &shift, &mut goals));

        let twists = cleanup.then(|| carry::twist_tracks(body, &draft.turns, draft.timing.frames()));
        clip.rotations = draft.into_rotations();
        let twists = twists.into_iter().flatten();
        clip.rotations.extend(twists.map(|(joint, track)| (self.target.joints[joint], RotationTrack::Frames(track))));
        for LimbGoal { chain, point, weight } in goals {
            let weight = weight.map_or(ScalarTrack::Constant(1.0), ScalarTrack::Frames);
            clip.goals.push(Goal { weight, ..Goal::new(chain, PointTrack::Frames(point)) });
        }
        copy_extras(motion.clip, source.poses, &mut clip);
        clip.looping &= terrain.is_none();

        let contacts = motion.contacts_of(body.legs.map(|leg| self.target.joints[leg.end]));
        let poses = solve(self.rig(), &clip)?;
        let view = self.view(&poses);
        let footing = match terrain {
            Some(terrain) => Footing::on_terrain(motion, &view, &ground_steps, &terrain.travelled()),
            None => Footing::measure(motion, &view, &ground_steps),
        };
        let pin_misses = setting.pins.iter().map(|pin| pin.misses(&view, &to_world)).collect();
        Ok(Retargeted { clip, poses, contacts, footing, pin_misses })
    }

    /// Keys the body's place. Returns what the travel option added to it, and how the ground then moves on each step.
    fn place(&self, draft: &Draft, clip: &mut Clip) -> (Option<Frames<Vec3<Wide>>>, Frames<Vec3<Wide>>) {
        let (body, view) = (self.body, draft.preferred());
        let at_rest = |joint: JointId| (self.target.joints[joint], body.at_rest(joint));
        let journey = Journey {
            timeline: &draft.motion.timeline,
            ground_velocity: draft.motion.ground_velocity,
            size: body.size,
            shift: &draft.shift,
            hips: &|block| view.hips(block),
        };
        journey.key(self.options.travel, self.rig(), at_rest(body.carrier), self.options.root.map(at_rest), clip)
    }
}

/// Gives `clip` what a solved `source` has beside its joints.
fn copy_extras(source: &Clip, poses: &Poses, clip: &mut Clip) {
    let morphs = poses.morphs().iter().map(|(name, weights)| (name.clone(), ScalarTrack::Frames(weights.clone())));
    (clip.morphs, clip.events, clip.looping) = (morphs.collect(), source.events.clone(), source.looping);
}
