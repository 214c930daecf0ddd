//! Carrying a motion across: each target joint turns from its reference pose as the source's did, and
//! the hips follow the source's path. A bone's roll is always the source's.

mod creature;
mod feet;
mod hands;
mod humanoid;
mod pair;
mod turns;

use self::turns::Recipe;
pub(super) use self::turns::Turns;
use super::{HandShape, Retargeter};
use crate::body::{BodyRef, Humanoid};
use crate::clip::{Clip, RotationTrack};
use crate::math::{Frames, Vec3, Wide, splat};
use crate::motion::Motion;
use crate::rig::Side;
use crate::solve::{Poses, solve};
use crate::{Error, Result};

/// Which of a source's joints and limbs drive which of a target's.
#[derive(Debug, Clone)]
pub(super) struct Pairing {
    pub recipes: Vec<Recipe>,
    pub limbs: Vec<LimbPair>,
}

/// A limb that is driven. Numbers are places among the limbs of the two figures.
#[derive(Debug, Clone)]
pub(super) struct LimbPair {
    pub own: usize,
    pub source: usize,
    /// For each link below the first, the axis about which a positive turn folds it.
    pub hinges: Vec<Vec3>,
}

/// A motion on the target, before any correction.
pub(super) struct Carried {
    pub turns: Turns,
    /// The body so turned, with its body root where it rests.
    pub poses: Poses,
    /// How far the whole body is moved from there.
    pub shift: Frames<Vec3<Wide>>,
}

fn mismatch() -> Error {
    Error::new("a humanoid's clip does not play on a creature, nor a creature's on a humanoid")
}

impl Pairing {
    pub fn new(source: BodyRef, target: BodyRef) -> Result<Self> {
        match (source, target) {
            (BodyRef::Humanoid(source), BodyRef::Humanoid(target)) => Ok(Self::of_humanoids(source, target)),
            (BodyRef::Creature(source), BodyRef::Creature(target)) => Self::of_creatures(source, target),
            _ => Err(mismatch()),
        }
    }
}

impl Retargeter<'_> {
    pub(super) fn carry(&self, motion: &Motion) -> Result<Carried> {
        let (figure, source) = (self.body.figure(), &motion.view);
        let mut turns = Turns::following(&motion.clip.name, source, &self.pairing.recipes, figure, &self.target.joints);
        let (poses, [from, to]) = match (motion.body, self.body) {
            (BodyRef::Humanoid(from), BodyRef::Humanoid(to)) => {
                humanoid::aim_single_bones(&mut turns, source, to);
                humanoid::spread_limbs(&mut turns, source, to, &self.options.fit);
                if !self.options.no_cleanup {
                    humanoid::share_wrist_roll(&mut turns, from, to);
                    feet::suit_feet(&mut turns, motion, figure);
                }
                // A clip for the target's own skeleton was made with its hands in view.
                let adds_nothing = self.options.no_cleanup || humanoid::shared_joints(from, to).is_some();
                for (side, shape) in Side::BOTH.into_iter().zip(self.options.hands.0) {
                    if shape != HandShape::Auto || !adds_nothing {
                        hands::shape_hand(&mut turns, motion, to, &self.target.joints, side, shape);
                    }
                }
                (solve(self.rig(), &turns.clip)?, origins(from, to))
            }
            (BodyRef::Creature(from), BodyRef::Creature(to)) => {
                (self.place_paws(&mut turns, motion, from, to)?, [from.centre(), to.centre()])
            }
            _ => return Err(mismatch()),
        };
        let (view, ratio) = (self.view(&poses), splat::<Wide>(figure.size / source.figure.size));
        let (from, to) = (splat::<Vec3<Wide>>(from), splat::<Vec3<Wide>>(to));
        let shift = view.each(|block| to + (source.centre(block) - from) * ratio - view.centre(block));
        Ok(Carried { turns, poses, shift })
    }

    /// A clip of the final `turns`, in which twist joints take their share.
    pub(super) fn preferred_rotations(&self, turns: Turns) -> Clip {
        let body = self.body.humanoid().filter(|_| !self.options.no_cleanup);
        let twists = body.map(|body| humanoid::twist_tracks(body, &turns, turns.clip.timing.frames()));
        let twists = twists.into_iter().flatten();
        let mut clip = turns.clip;
        clip.rotations.extend(twists.map(|(joint, track)| (self.target.joints[joint], RotationTrack::Frames(track))));
        clip
    }
}

/// The points that two humanoids' hips are measured from. Height counts from the ankles, which differ more than legs do.
fn origins(source: &Humanoid, target: &Humanoid) -> [Vec3; 2] {
    let [from, mut to] = [source, target].map(|body| {
        let (middle, ankles) = (body.between(&body.legs), (body.legs[0].tip.y + body.legs[1].tip.y) / 2.0);
        Vec3::new(middle.x, ankles, middle.z)
    });
    // A leg with no ankle ends at the floor, so it spans what the other's leg and foot do.
    if !target.legs[0].has_end() || !source.legs[0].has_end() {
        let foot_height = |body: &Humanoid| body.legs[0].length - body.leg_length();
        to.y += foot_height(target) - foot_height(source) * target.size / source.size;
    }
    [from, to]
}
