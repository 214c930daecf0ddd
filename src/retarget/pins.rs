//! Holding a hand, a foot or the gaze on a point.

use simba::simd::SimdValue;

use super::Retargeter;
use super::carry::Turns;
use crate::body::figure::view::BodyView;
use crate::body::figure::{Figure, Region};
use crate::math::{Frames, Lanes, Placed, Quat, Transform, Vec3, Wide, angle_between, arc, power, splat, unit_or};
use crate::rig::{JointId, Side};
use crate::{Error, Result};

/// The farthest that a head turns to look, and the share of that turn that the neck takes.
const WIDEST_GAZE: f32 = 85f32.to_radians();
const NECK_SHARE: f32 = 0.4;

/// What a pin holds. On four legs, the front paws are the hands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Held {
    /// The wrist.
    Hand(Side),
    /// The ankle.
    Foot(Side),
    /// The line straight ahead from the head's joint.
    Gaze,
}

/// A point that part of a body is held on.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Pin {
    /// The part.
    pub held: Held,
    /// The point on each frame, in the output's coordinates.
    pub point: Frames<Vec3<Wide>>,
    /// How firmly, from 0 to 1.
    pub weight: Frames<Wide>,
}

/// A pin in a target's own terms.
pub(super) struct LocalPin {
    /// Among the figure's limbs. With none, it holds the gaze.
    pub limb: Option<usize>,
    pub point: Frames<Vec3<Wide>>,
    pub weight: Frames<Wide>,
}

impl Held {
    /// Its place among a figure's limbs, if it is one and the figure has it.
    pub(crate) fn limb(self, figure: &Figure) -> Option<usize> {
        let (Self::Hand(side) | Self::Foot(side)) = self else { return None };
        // Legs come first, from the rear, and arms last.
        let mut on_side = (0..figure.limbs.len()).filter(|&limb| figure.limbs[limb].side == side);
        let first = on_side.next();
        if let Self::Foot(_) = self { first } else { on_side.next_back() }
    }
}

pub(super) fn head_of(figure: &Figure) -> JointId {
    figure.part(Region::Head).map_or(figure.body_root, |head| figure.parts[head].joints[0])
}

impl Pin {
    /// For a clip of so many `frames`. `to_world` starts from the space of the fit, on each frame.
    pub(super) fn in_figure_space(
        &self,
        figure: &Figure,
        to_world: impl Fn(usize) -> Transform,
        frames: usize,
    ) -> Result<LocalPin> {
        let limb = self.held.limb(figure);
        if limb.is_none() && self.held != Held::Gaze {
            return Err(Error::new("a pin holds a hand or a foot that this body lacks"));
        }
        let point = Frames::from_fn(frames, |frame| to_world(frame).localize(self.point.get(frame)));
        Ok(LocalPin { limb, point, weight: Frames::from_fn(frames, |frame| self.weight.get(frame)) })
    }
}

impl Retargeter<'_> {
    /// Turns the neck and the head toward each pin of the gaze. `view` has the poses of the `turns`, before the body's `drop`.
    pub(super) fn look(&self, pins: &[LocalPin], view: &BodyView, drop: &Frames<Wide>, turns: &mut Turns) {
        let (figure, rig, ahead) = (self.body.figure(), self.body.rig(), splat::<Vec3<Wide>>(Vec3::z()));
        let (head, chest) = (head_of(figure), figure.parts[1].joints[0]);
        let Some(&(neck, _)) = figure.bends.iter().find(|bend| bend.1 == crate::body::figure::Bend::Neck) else {
            return;
        };
        for pin in pins.iter().filter(|pin| pin.limb.is_none()) {
            let turned = Vec::from_iter(turns.joints().into_iter().filter(|&joint| rig.carries(neck, joint)));
            for (block, (&point, &weight)) in pin.point.blocks().iter().zip(pin.weight.blocks()).enumerate() {
                let [eye, pivot] =
                    [head, neck].map(|joint| view.position(joint, block) - Vec3::y() * drop.blocks()[block]);
                let (own, chest) = (turns.of(head, block), turns.of(chest, block));
                let toward = |eye: Vec3<Wide>| {
                    let from_chest = arc(chest * ahead, unit_or(point - eye, own * ahead));
                    let angle = angle_between(from_chest, Quat::identity()).at_least(splat(WIDEST_GAZE));
                    arc(own * ahead, power(from_chest, Wide::splat(WIDEST_GAZE) / angle) * chest * ahead)
                };
                let of_neck = power(toward(eye), weight * splat(NECK_SHARE));
                let of_head = power(toward(pivot + of_neck * (eye - pivot)), weight);
                for &joint in &turned {
                    let turn = if rig.carries(head, joint) { of_head } else { of_neck };
                    turns.set(joint, block, turn * turns.of(joint, block));
                }
            }
        }
    }
}
