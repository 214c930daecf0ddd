//! The joints of a rig at one moment, or at four.

use simba::simd::SimdValue;

use crate::math::{Lanes, Mask, Placed, Quat, Transform, Vec3, power, splat, transform};
use crate::rig::{Inherit, JointId, Limit, Rig};

/// A joint counts as held by its limit when it is moved by over a tenth of a degree. This is the
/// square of the sine of half of that.
const NOTICEABLY_LIMITED: f32 = 7.6e-7;

/// A solved pose. Within the solver, `T` holds four frames.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Pose<T: Lanes = f32> {
    /// Each joint's transform in its parent's frame.
    pub local: Vec<Transform<T>>,
    /// Each joint's transform in the world.
    pub world: Vec<Transform<T>>,
    /// How each chain fared.
    pub chains: Vec<Reached<T>>,
    /// Whether each joint was held back by its limit.
    pub limited: Vec<Mask<T>>,
    inert: Vec<Inert>,
    /// For each joint that inherits, its keyed transform. Empty if none does.
    pub(super) own: Vec<Transform<T>>,
    /// By chain, where a step noted its tip to be.
    pub(super) noted_tips: Vec<Option<Vec3<T>>>,
}

/// The parts of a joint's local transform that do nothing throughout a clip, which FK can skip.
/// They are nearly half of the work on a rig of many helpers.
#[derive(Debug, Clone, Copy)]
struct Inert {
    offset: bool,
    rotation: bool,
}

/// Which parts of a joint's transform a clip changes, by keys or through the rig's steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Driven {
    /// Its rotation.
    pub rotation: bool,
    /// Its position in its parent's frame.
    pub translation: bool,
}

/// The outcome of one chain.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Reached<T: Lanes = f32> {
    /// The point that it reached for. With no goal, that is where its tip already was.
    pub goal: Vec3<T>,
    /// The distance left from the tip to the goal. A chain of one link only aims, so its residual
    /// is measured to the point at its own length along the line to the goal.
    pub residual: T,
}

impl<T: Lanes> Pose<T> {
    /// A pose that is yet to be solved.
    pub(super) fn blank(rig: &Rig, driven: &[Driven]) -> Self {
        let inert = rig.joints().iter().zip(driven).map(|(joint, driven)| Inert {
            offset: !driven.translation && joint.rest.position() == Vec3::zeros(),
            rotation: !driven.rotation && joint.rest.rotation.imag().amax() < f32::EPSILON,
        });
        Self {
            inert: inert.collect(),
            local: rig.joints().iter().map(|joint| splat(joint.rest)).collect(),
            world: vec![Transform::identity(); rig.joints().len()],
            chains: vec![Reached { goal: Vec3::zeros(), residual: T::zero() }; rig.chains().len()],
            limited: vec![never::<T>(); rig.joints().len()],
            own: Vec::new(),
            noted_tips: vec![None; rig.chains().len()],
        }
    }

    /// Changes only the joint's local transform.
    pub(super) fn inherit(&mut self, rig: &Rig, inherit: Inherit) {
        let (source, own) = (self.local[inherit.source], self.own[inherit.joint]);
        let rest: Transform<T> = splat(rig.joints()[inherit.source].rest);
        let turn = rest.rotation.inverse() * source.rotation;
        let rotation = match inherit.rotation {
            0.0 => own.rotation,
            1.0 => own.rotation * turn,
            -1.0 => own.rotation * turn.inverse(),
            share => own.rotation * power(turn, splat(share)),
        };
        let travel = (source.position() - rest.position()) * T::splat(inherit.translation);
        self.local[inherit.joint] = transform(own.position() + travel, rotation);
    }

    #[inline(always)]
    pub(super) fn update(&mut self, rig: &Rig, joint: JointId) {
        let local = &self.local[joint];
        self.world[joint] = match (rig.joints()[joint].parent, self.inert[joint]) {
            (None, _) | (_, Inert { offset: false, rotation: false }) => rig.to_world(joint, local, &self.world),
            (Some(parent), Inert { offset, rotation }) => {
                let parent = &self.world[parent];
                let position = if offset { parent.position() } else { parent.place(local.position()) };
                transform(position, if rotation { parent.rotation } else { parent.rotation * local.rotation })
            }
        };
    }

    #[inline(always)]
    pub(super) fn position(&self, joint: JointId) -> Vec3<T> {
        self.world[joint].position()
    }

    /// Takes a joint's keyed rotation as its rotation in the world, and brings the joint up to date.
    #[inline(always)]
    pub(super) fn orient_as_keyed(&mut self, rig: &Rig, joint: JointId) {
        let (spec, local) = (&rig.joints()[joint], self.local[joint]);
        if let (Some(parent), Limit::Free) = (spec.parent, &spec.limit) {
            let parent = self.world[parent];
            self.local[joint].rotation = parent.rotation.inverse() * local.rotation;
            self.world[joint] = transform(parent.place(local.position()), local.rotation);
        } else {
            self.orient(rig, joint, local.rotation, !never::<T>());
            self.update(rig, joint);
        }
    }

    /// In the lanes of `active`, gives a joint the rotation in the world that its limit allows.
    ///
    /// Only that joint's rotations change: positions and descendants are left to [`Self::update`].
    #[inline(always)]
    pub(super) fn orient(&mut self, rig: &Rig, joint: JointId, mut world: Quat<T>, active: Mask<T>) {
        let spec = &rig.joints()[joint];
        let parent = spec.parent.map_or(Quat::identity(), |parent| self.world[parent].rotation);
        let mut local = parent.inverse() * world;
        if spec.limit != Limit::Free {
            let rest: Quat<T> = splat(spec.rest.rotation);
            let allowed = rest * spec.limit.offer(rest.inverse() * local);
            let moved = (allowed.inverse() * local).imag();
            let held = moved.dot(&moved).simd_gt(splat(NOTICEABLY_LIMITED));
            self.limited[joint] = (held & active) | (self.limited[joint] & !active);
            (local, world) = (allowed, parent * allowed);
        }
        // Rounding would otherwise build up over the sweeps, and stretch the bones.
        local.renormalize_fast();
        self.local[joint].rotation = local.select(active, self.local[joint].rotation);
        self.world[joint].rotation = world.select(active, self.world[joint].rotation);
    }
}

pub(super) fn never<T: Lanes>() -> Mask<T> {
    T::zero().simd_gt(T::zero())
}
