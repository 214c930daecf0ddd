//! Holding a hand, a foot or the gaze on a point.

use simba::simd::SimdValue;

use super::feet::FootPlan;
use super::{Draft, LimbGoal};
use crate::body::view::View;
use crate::math::{Frames, Lanes, Placed, Quat, Transform, Vec3, Wide, angle_between, arc, power, splat, unit_or};
use crate::rig::{Bone, Side};

/// The farthest that a head turns to look, and the share of that turn that the neck takes.
const WIDEST_GAZE: f32 = 85f32.to_radians();
const NECK_SHARE: f32 = 0.4;

/// What a pin holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Held {
    /// The wrist.
    Hand(Side),
    /// The ankle.
    Foot(Side),
    /// The line straight ahead from the head's joint.
    Gaze,
}

/// A point that part of a body is held on.
#[derive(Debug, Clone, PartialEq)]
pub struct Pin {
    /// The part.
    pub held: Held,
    /// The point on each frame, in the output's coordinates.
    pub point: Frames<Vec3<Wide>>,
    /// How firmly, from 0 to 1.
    pub weight: Frames<Wide>,
}

impl Pin {
    /// The point in the space that `to_world` starts from, and the weight.
    fn in_block(&self, to_world: &Transform, block: usize) -> (Vec3<Wide>, Wide) {
        let last = |blocks: usize| block.min(blocks - 1);
        let point = self.point.blocks()[last(self.point.blocks().len())];
        (splat::<Transform<Wide>>(*to_world).localize(point), self.weight.blocks()[last(self.weight.blocks().len())])
    }

    /// How far the solved body misses the point on each frame on which it is fully held. It is 0 on the others.
    pub(super) fn misses(&self, view: &View, to_world: &Transform) -> Frames<Wide> {
        view.each(|block| {
            let (body, (point, weight)) = (view.body, self.in_block(to_world, block));
            let reached = match self.held {
                Held::Hand(side) => view.tip(&body.arms[side as usize], block),
                Held::Foot(side) => view.tip(&body.legs[side as usize], block),
                Held::Gaze => {
                    let head = view.joint(body.shape.head.joint, block);
                    head.place(splat::<Vec3<Wide>>(Vec3::z()) * (point - head.position()).norm())
                }
            };
            (reached - point).norm() * weight.toward_zero()
        })
    }
}

impl Draft<'_> {
    /// Moves the planned feet onto their pins, so that the hips can give way to them.
    pub(super) fn pin_feet(&self, pins: &[Pin], to_world: &Transform, feet: &mut [FootPlan; 2]) {
        for pin in pins {
            let Held::Foot(side) = pin.held else { continue };
            let foot = &mut feet[side as usize];
            for block in 0..self.timing.blocks() {
                let ((point, weight), ankle) = (pin.in_block(to_world, block), &mut foot.ankle.blocks_mut()[block]);
                *ankle += (point - *ankle) * weight;
                foot.airborne.blocks_mut()[block] *= Wide::ONE - weight;
                foot.lowest.blocks_mut()[block] = foot.lowest.blocks()[block].at_most(ankle.y);
                foot.held.blocks_mut()[block] = foot.held.blocks()[block].at_least(weight);
            }
        }
    }

    /// Applies pins last of all. `shift` is where the body ends up, travel included.
    pub(super) fn pin(
        &mut self,
        pin: &Pin,
        to_world: &Transform,
        shift: &Frames<Vec3<Wide>>,
        goals: &mut Vec<LimbGoal>,
    ) {
        let (body, target) = (self.body, self.target);
        let (side, limb, chain) = match pin.held {
            Held::Hand(side) => (side, &body.arms[side as usize], target.arm_chains[side as usize]),
            Held::Foot(side) => (side, &body.legs[side as usize], target.leg_chains[side as usize]),
            Held::Gaze => return self.look(pin, to_world, shift),
        };
        let view = self.preferred();
        let top = view.each(|block| view.position(limb.upper, block) + shift.blocks()[block]);
        let own = view.each(|block| view.tip(limb, block) + shift.blocks()[block]);
        let index = goals.iter().position(|goal| Some(goal.chain) == chain);
        let (point, mut weight) = index.map_or_else(
            || (own, view.each(|_| Wide::ZERO)),
            |index| {
                let LimbGoal { point, weight, .. } = goals.remove(index);
                (point, weight.unwrap_or_else(|| view.each(|_| Wide::ONE)))
            },
        );
        let pinned = view.each(|block| {
            let ((pinned, firmly), from) = (pin.in_block(to_world, block), point.blocks()[block]);
            from + (pinned - from) * firmly
        });
        weight.update(|block, weight| {
            *weight = weight.at_least((pin.in_block(to_world, block).1 * splat(1e3)).at_most(Wide::ONE));
        });
        if let Held::Hand(_) = pin.held {
            let from_top = |points: &Frames<Vec3<Wide>>, block: usize| points.blocks()[block] - top.blocks()[block];
            self.swing_arm(side, &view.each(|block| arc(from_top(&point, block), from_top(&pinned, block))), 1.0);
        }
        goals.extend(chain.map(|chain| LimbGoal { chain, point: pinned, weight: Some(weight) }));
    }

    fn look(&mut self, pin: &Pin, to_world: &Transform, shift: &Frames<Vec3<Wide>>) {
        let (body, ahead) = (self.body, splat::<Vec3<Wide>>(Vec3::z()));
        let Some(head) = body.bone(Bone::Head) else { return };
        let neck = body.neck.iter().copied().find(|&joint| !body.rig.carries(joint, body.arms[0].upper));
        for block in 0..self.timing.blocks() {
            let (view, (point, weight)) = (self.preferred(), pin.in_block(to_world, block));
            let [eye, pivot] =
                [head, neck.unwrap_or(head)].map(|joint| view.position(joint, block) + shift.blocks()[block]);
            let (own, chest) = (self.turns.of(head, block), self.turns.of(body.chest(), block));
            let toward = |eye: Vec3<Wide>| {
                let from_chest = arc(chest * ahead, unit_or(point - eye, own * ahead));
                let allowed = (Wide::splat(WIDEST_GAZE)
                    / angle_between(from_chest, Quat::identity()).at_least(splat(WIDEST_GAZE)))
                .at_most(Wide::ONE);
                arc(own * ahead, power(from_chest, allowed) * chest * ahead)
            };
            let of_neck = power(toward(eye), weight * splat(NECK_SHARE));
            let of_head = power(toward(pivot + of_neck * (eye - pivot)), weight);
            for joint in neck
                .into_iter()
                .flat_map(|neck| neck..body.rest.len())
                .chain([head].into_iter().filter(|_| neck.is_none()))
            {
                if self.turns.has(joint) && body.rig.carries(neck.unwrap_or(head), joint) {
                    let turn = if body.rig.carries(head, joint) { of_head } else { of_neck };
                    self.turns.set(joint, block, turn * self.turns.of(joint, block));
                }
            }
        }
    }
}
