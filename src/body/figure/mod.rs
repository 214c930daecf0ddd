//! What contacts and the fit need to know of any body, humanoid or creature: its limbs, where its
//! trunk bends, and its skin as a few hundred probes.
//!
//! Offsets are in the axes of the reference pose, in which a joint has no turn.

mod collider;
mod extents;
mod part;
pub(super) mod probes;
mod shape;
pub(crate) mod view;

pub(crate) use self::collider::{Colliders, Separation};
pub(crate) use self::part::{Part, PosedPart, Probe, lowest_of};
use crate::math::{Quat, Vec3};
use crate::rig::{JointId, Side};

/// The height of the adult whom lengths on the body are judged on, in metres.
pub(crate) const STANDARD_HEIGHT: f32 = 1.75;

/// A body of either kind.
#[derive(Debug, Clone, Default)]
pub(crate) struct Figure {
    /// From figure space to its rig's world.
    pub axes: Quat,
    /// Each joint's rotation in the reference pose.
    pub reference: Vec<Quat>,
    /// Each joint's mirror image, which on the midline is itself.
    pub opposites: Vec<JointId>,
    /// The lowest joint that carries the whole body.
    pub body_root: JointId,
    /// The joints whose mean is the middle of the hips.
    pub centre: Vec<JointId>,
    pub centre_at_rest: Vec3,
    /// The level of its soles at rest.
    pub floor: f32,
    /// Its leg's length over the standard leg's. Strides and feet scale with this.
    pub size: f32,
    /// Its height over the standard height. Gaps between its parts scale with this.
    pub stature: f32,
    /// Whether its shape comes from a mesh of its own, and is not a guess.
    pub has_skin: bool,
    /// The joints of the trunk, neck and tail that the fit may turn, parents first.
    pub bends: Vec<(JointId, Bend)>,
    /// Legs first.
    pub limbs: Vec<FigureLimb>,
    pub parts: Vec<Part>,
    /// The parts that can run into each other. Every humanoid has the same list.
    pub pairs: Vec<Pair>,
}

/// Where a body bends, apart from its limbs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bend {
    Spine,
    Neck,
    Tail,
}

/// What a part is, so that two bodies can be compared. Numbers are places in [`Figure::limbs`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Region {
    Pelvis,
    Chest,
    Head,
    /// A creature's neck, tail or wings.
    Other,
    /// A thigh or an upper arm.
    Upper(usize),
    /// A shin or a forearm.
    Lower(usize),
    /// A foot or a hand.
    End(usize),
}

impl Region {
    pub fn limb(self) -> Option<usize> {
        if let Self::Upper(limb) | Self::Lower(limb) | Self::End(limb) = self { Some(limb) } else { None }
    }
}

/// A leg or an arm, with any number of bones.
#[derive(Debug, Clone)]
pub(crate) struct FigureLimb {
    pub is_leg: bool,
    pub side: Side,
    /// The joints that bend it, from the top down. There is one at least.
    pub links: Vec<JointId>,
    /// The foot or the hand, if it has a joint of its own.
    pub end: Option<JointId>,
    pub toes: Option<JointId>,
    /// From the last link to the ankle or the wrist.
    pub tip: Vec3,
    /// From the top joint to the tip, when straight.
    pub length: f32,
    /// The axis about which a positive turn folds it.
    pub hinge: Vec3,
    /// The part that it stands on.
    pub part: usize,
    pub sole: Sole,
}

impl FigureLimb {
    pub fn last_link(&self) -> JointId {
        self.links[self.links.len() - 1]
    }

    /// The joint that meets the ground.
    pub fn last_joint(&self) -> JointId {
        self.end.unwrap_or(self.last_link())
    }
}

/// The points that a planted limb is held by.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sole {
    /// A flat foot turns on one of these. A hand has its middle for both.
    pub heel: Probe,
    pub ball: Probe,
    /// The ball again, if it has no toes that bend.
    pub toe_joint: Probe,
    /// More of its vertices, spread evenly, for ground that is not flat.
    pub underside: Vec<Probe>,
    /// How far a foot reaches ahead of the ankle without bending, or 0 if that is not known.
    pub lever: f32,
    /// How far toes that can bend reach beyond that.
    pub toe_length: f32,
}

/// Something on a limb, and a part that it should stay out of.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pair {
    /// The part that moves, which is a hand or a foot, or else the one that a ball lies in.
    pub mover: usize,
    /// The centre and radius of a ball that stands for one place on a forearm.
    pub ball: Option<(Vec3, f32)>,
    pub collider: usize,
}

impl Figure {
    pub fn legs(&self) -> &[FigureLimb] {
        &self.limbs[..self.limbs.iter().take_while(|limb| limb.is_leg).count()]
    }

    pub fn part(&self, region: Region) -> Option<usize> {
        self.parts.iter().position(|part| part.region == region)
    }

    /// Whether a part is a foot, whose height is planned with its stances.
    pub fn is_foot(&self, part: &Part) -> bool {
        matches!(part.region, Region::End(limb) if self.limbs[limb].is_leg)
    }

    /// Every joint that it reads.
    pub fn joints(&self) -> impl Iterator<Item = JointId> {
        let limbs = self.limbs.iter().flat_map(|limb| limb.links.iter().copied().chain(limb.end).chain(limb.toes));
        let parts = self.parts.iter().flat_map(|part| part.joints.iter().copied());
        limbs.chain(parts).chain(self.centre.iter().copied())
    }
}
