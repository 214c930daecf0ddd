//! Turning one creature's motions into clips for another.
//!
//! 1. Each joint turns from rest as its partner does. These are the preferred rotations.
//! 2. The body follows the source's path, scaled by leg length, and the paws get paths over the ground.
//! 3. The body sinks and pitches where a leg would fall short, and rises where it would be in the floor.
//! 4. The solver bends the legs. Wherever the mesh of a paw ends up in the floor, it is lifted and solved again.

use super::CreatureMotion;
use super::pair::Pairing;
use super::paws::PawPlan;
use crate::Result;
use crate::body::Creature;
use crate::body::creature::leg::Leg;
use crate::body::view::{Seen, View};
use crate::clip::{Clip, Goal, PointTrack};
use crate::math::{Frames, Placed, Vec3, Wide, splat};
use crate::retarget::motion::contacts;
use crate::retarget::target::Framework;
use crate::retarget::travel::Journey;
use crate::retarget::turns::Turns;
use crate::retarget::{Footing, RetargetOptions, Retargeted};
use crate::rig::{Chain, JointId, Rig, Rules, Step};
use crate::solve::{Poses, solve};

/// The most times that paws are lifted out of the floor and solved again.
const MOST_LIFTS: usize = 3;
/// A knee bent by less than the angle with this sine is too straight to show its whole axis, and one
/// bent by less than the second even which way it folds.
const CLEAR_BEND: f32 = 0.2;
const SLIGHT_BEND: f32 = 0.03;

/// Turns motions of one creature into clips for another.
#[derive(Debug, Clone)]
pub struct CreatureRetargeter<'a> {
    body: &'a Creature,
    pairing: Pairing,
    /// It has a chain for each leg of the pairing.
    rig: Rig,
    origins: Vec<Option<JointId>>,
    /// The rig's joint for each of the skeleton's.
    ids: Vec<JointId>,
    options: RetargetOptions,
}

/// A clip in the making.
pub(super) struct Draft<'a> {
    retargeter: &'a CreatureRetargeter<'a>,
    pub body: &'a Creature,
    pub motion: &'a CreatureMotion<'a>,
    /// The target's size over the source's.
    pub ratio: f32,
    pub turns: Turns,
    /// The body in its preferred rotations, with its carrier where it rests.
    pub preferred: Poses,
    /// Where the body's centre is to be.
    pub centre: Frames<Vec3<Wide>>,
}

impl<'a> Draft<'a> {
    pub fn view<'b>(&'b self, poses: &'b Poses) -> View<'b, Creature> {
        View { body: self.body, poses, seen: Seen::Through(&self.retargeter.ids) }
    }

    /// How far the preferred pose is moved to be in its place.
    pub fn shift(&self, block: usize) -> Vec3<Wide> {
        self.centre.blocks()[block] - self.view(&self.preferred).centre(block)
    }

    /// A height over the floor on a standard leg, as one in the target's figure space.
    pub fn height_of(&self, clearance: Wide) -> Wide {
        clearance * splat(self.body.size) + splat(self.body.floor)
    }

    pub fn rig(&self) -> &'a Rig {
        &self.retargeter.rig
    }

    pub fn id(&self, joint: JointId) -> JointId {
        self.retargeter.ids[joint]
    }

    /// Brings `preferred` up to date with `turns`.
    pub fn pose(&mut self) -> Result<()> {
        self.preferred = solve(self.rig(), &self.turns.clip)?;
        Ok(())
    }
}

impl<'a> CreatureRetargeter<'a> {
    /// Pairs the chains of two bodies.
    pub fn new(source: &Creature, body: &'a Creature, mut options: RetargetOptions) -> Result<Self> {
        options.root = options.root.filter(|&root| root != body.carrier && body.rig.carries(root, body.carrier));
        let pairing = Pairing::new(source, body)?;
        let hulls = body.hulls.iter().chain(body.legs.iter().map(|leg| &leg.hull));
        let in_chains = body.chains.iter().flat_map(|chain| &chain.joints).chain(hulls.flat_map(|hull| &hull.joints));
        let driven = pairing.recipes.iter().map(|recipe| recipe.joint);
        let mut frame = Framework::new(&body.rig, body.axes, driven.clone().chain(in_chains.copied()), &options.limits);

        let in_paw =
            |joint: &JointId| body.legs.iter().filter_map(|leg| leg.paw).any(|paw| body.rig.carries(paw, *joint));
        let (late, early): (Vec<_>, Vec<_>) = driven.partition(in_paw);
        let ids = frame.ids.clone();
        let (mut chains, mut steps): (_, Vec<_>) =
            (Vec::new(), early.into_iter().map(|it| Step::Orient(ids[it])).collect());
        for &(own, other) in &pairing.legs {
            let leg = &body.legs[own];
            let attached = leg.paw.filter(|&paw| body.rig.carries(leg.shin(), paw));
            let tip = attached
                .map_or_else(|| frame.add_tip(leg.shin(), body.rest[leg.shin()].localize(leg.tip)), |paw| ids[paw]);
            steps.push(Step::Reach(chains.len()));
            steps.extend(
                leg.paw.filter(|_| attached.is_none()).map(|paw| Step::Follow { joint: ids[paw], leader: tip }),
            );
            let axis =
                knee_axis(body, leg, &source.legs[other]).map(|axis| body.rest[leg.hip()].rotation.inverse() * axis);
            let (name, links) = (&body.chains[leg.chain].name, leg.links.iter().map(|&link| ids[link]).collect());
            // A leg that its limits hold back should fall short, and not jump to another pose.
            chains.push(Chain {
                axis,
                rules: Rules { restarts: 0, ..Rules::default() },
                ..Chain::new(name, links, tip)
            });
        }
        steps.extend(late.into_iter().map(|joint| Step::Orient(ids[joint])));
        let rig = Rig::new(body.rig.name(), frame.joints, chains, &steps)?;
        Ok(Self { body, pairing, rig, origins: frame.origins, ids, options })
    }

    /// The rig that its clips are for: the target's joints that matter, turned to face +Z with +Y up.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// For each joint of [`Self::rig`], the joint of the target's skeleton that it stands for.
    pub fn origins(&self) -> &[Option<JointId>] {
        &self.origins
    }

    /// Makes a clip for the target from a motion of this retargeter's source, and solves it.
    pub fn retarget(&self, motion: &CreatureMotion) -> Result<Retargeted> {
        let (body, source) = (self.body, &motion.view);
        let (ratio, cleanup) = (body.size / source.body.size, !self.options.no_cleanup);
        let turns = Turns::following(&motion.clip.name, source, &self.pairing.recipes, body, &self.ids);
        let preferred = solve(&self.rig, &turns.clip)?;
        let origin = splat::<Vec3<Wide>>(body.centre() - source.body.centre() * ratio);
        let centre = source.each(|block| origin + source.centre(block) * splat::<Wide>(ratio));
        let mut draft = Draft { retargeter: self, body, motion, ratio, turns, preferred, centre };

        let plans = self.pairing.legs.iter().map(|&(own, other)| draft.plan_paw(own, other, &self.options));
        let paws: Vec<PawPlan> = plans.collect();
        if cleanup {
            draft.give_way(&paws)?;
            draft.keep_out_of_floor()?;
        }
        let ankles: Vec<_> = paws.iter().map(|paw| draft.swing_leg(paw)).collect();

        let mut clip = draft.turns.clip.clone();
        let (view, shift) = (draft.view(&draft.preferred), source.each(|block| draft.shift(block)));
        let CreatureMotion { timeline, ground_velocity, .. } = motion;
        let hips = &|block| view.centre(block);
        let journey = Journey { timeline, ground_velocity: *ground_velocity, size: body.size, shift: &shift, hips };
        let at_rest = |joint: JointId| (self.ids[joint], body.at_rest(joint));
        let (added, ground_steps) = journey.key(
            self.options.travel,
            &self.rig,
            at_rest(body.carrier),
            self.options.root.map(at_rest),
            &mut clip,
        );
        let added = |block: usize| added.as_ref().map_or(Vec3::zeros(), |added| added.blocks()[block]);
        let mut ankles: Vec<_> =
            ankles.iter().map(|it| source.each(|block| it.blocks()[block] + added(block))).collect();
        crate::retarget::copy_extras(motion.clip, source.poses, &mut clip);

        let mut poses = self.reach(&mut clip, &ankles)?;
        for _ in 0..if cleanup { MOST_LIFTS } else { 0 } {
            if !draft.lift_paws(&paws, &poses, &mut ankles) {
                break;
            }
            poses = self.reach(&mut clip, &ankles)?;
        }
        let (view, feet) = (draft.view(&poses), paws.iter().map(|paw| paw.foot));
        let footing =
            Footing::of(timeline, paws.iter().map(|paw| view.paw_track(paw.leg)).zip(feet.clone()), &ground_steps);
        let contacts = contacts(timeline, feet, paws.iter().map(|paw| self.ids[paw.leg.end()]));
        Ok(Retargeted { clip, poses, contacts, footing, pin_misses: Vec::new() })
    }

    fn reach(&self, clip: &mut Clip, ankles: &[Frames<Vec3<Wide>>]) -> Result<Poses> {
        clip.goals =
            ankles.iter().enumerate().map(|(chain, it)| Goal::new(chain, PointTrack::Frames(it.clone()))).collect();
        solve(&self.rig, clip)
    }
}

/// The axis about which a positive turn folds a leg of two links. One that rests straight folds as
/// its `partner` does or, failing that, as a dog's: a hind knee forward and an elbow back.
fn knee_axis(body: &Creature, leg: &Leg, partner: &Leg) -> Option<Vec3> {
    let own = leg.bends().next().filter(|_| leg.links.len() == 2)?;
    let is_hind = leg.tip.z < body.centre().z || body.legs.len() <= 2;
    let fold = leg.bends().chain(partner.bends()).find(|bend| bend.x.abs() > SLIGHT_BEND);
    let sign = fold.map_or(if is_hind { 1.0 } else { -1.0 }, |bend| bend.x.signum());
    Some(if own.norm() > CLEAR_BEND { own.normalize() } else { Vec3::x() * sign })
}
