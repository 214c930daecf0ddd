//! Cyclic coordinate descent on one chain, with frames as lanes.
//!
//! Each link in turn, from the tip to the base, points the tip at the goal as far as its limit
//! allows. Only rotations change, so a limb never stretches. A hinged limb is first seeded in
//! closed form, and a longer chain by sharing the way among its links. The sweeps finish what is left.

use std::f32::consts::PI;

use nalgebra::Quaternion;
use simba::simd::{SimdBool, SimdValue};

use super::pose::{Pose, Reached};
use super::{pace, spread};
use crate::math::{Lanes, Mask, Quat, Vec3, about, arc, splat, twist_angle, twist_between, unit_or};
use crate::rig::{Chain, ChainId, JointId, Limit, Rig, Rules};

/// CCD cannot bend a straight chain toward a goal on its own line, so unseeded hinges start with
/// this much more bend, in radians.
const STARTING_BEND: f32 = 0.2;

/// What a chain is asked to do.
pub(super) struct Request<T> {
    pub goal: Vec3<T>,
    pub weight: T,
    pub leeway: f32,
    pub rules: Rules,
}

/// Solves a chain whose path is up to date, and leaves it so.
pub(super) fn reach<T: Lanes>(rig: &Rig, id: ChainId, request: Option<Request<T>>, pose: &mut Pose<T>) -> Reached<T> {
    let (chain, path) = (&rig.chains()[id], rig.path(id));
    let tip = pose.position(chain.tip);
    let Some(request) = request.filter(|request| request.weight.simd_gt(T::zero()).any()) else {
        return Reached { goal: tip, residual: T::zero() };
    };
    let mut solve = Solve {
        rig,
        chain,
        path,
        goal: request.goal + (tip - request.goal) * (T::one() - request.weight),
        tip,
        preferred_axis: chain.axis.map(|axis| pose.world[path[0]].rotation * splat::<Vec3<T>>(axis)),
        leeway: request.leeway,
        active: request.weight.simd_gt(T::zero()),
        pose,
    };
    if chain.paces.is_empty() {
        solve.run(id, request.rules);
    } else {
        let stop =
            pace::Stop { sweeps: request.rules.sweeps, distance: request.rules.tolerance * rig.chain_length(id) };
        pace::sweep(rig, id, solve.goal, solve.active, stop, solve.pose);
        solve.refresh();
    }
    let residual = if chain.links.len() == 1 { solve.aim_error() } else { solve.distance_left() };
    Reached { goal: solve.goal, residual }
}

/// One chain being solved. Vectors are in world space.
struct Solve<'a, T: Lanes> {
    rig: &'a Rig,
    chain: &'a Chain,
    path: &'a [JointId],
    pose: &'a mut Pose<T>,
    goal: Vec3<T>,
    /// Kept current within a sweep, while the pose's own copy waits for the sweep's end.
    tip: Vec3<T>,
    preferred_axis: Option<Vec3<T>>,
    leeway: f32,
    /// The lanes still being worked on. A finished lane never changes, whatever its neighbours need.
    active: Mask<T>,
}

impl<T: Lanes> Solve<'_, T> {
    fn run(&mut self, id: ChainId, rules: Rules) {
        let tolerance = T::splat(rules.tolerance * self.rig.chain_length(id));
        let base = self.chain.links[0];
        let hinged_limb = self.preferred_axis.filter(|_| self.chain.links.len() == 2);
        let closed_form = self.chain.links.len() == 1 || (rules.seed && hinged_limb.is_some());
        match hinged_limb {
            Some(axis) if rules.seed => self.fold_to_distance(self.chain.links[1], axis),
            None if rules.seed && self.chain.links.len() > 2 => {
                spread::seed(self.rig, id, self.goal, rules, self.active, self.pose);
                self.refresh();
                if self.preferred_axis.is_some() {
                    self.point_base(self.plane_axis());
                }
                self.active = self.active & self.distance_left().simd_gt(tolerance);
            }
            _ => self.unlock(),
        }
        // A limb that starts out pointing away from its goal would fold flat on the first sweep, and lock.
        if closed_form || hinged_limb.is_some() {
            // The base has not turned yet.
            self.point_base(self.preferred_axis);
        }
        if closed_form {
            // The distance is as good as it gets. Only a limit on the base can have spoilt the aim.
            if self.rig.joints()[base].limit == Limit::Free {
                return;
            }
            self.active = self.active & self.aim_error().simd_gt(tolerance);
        }
        let mut residual = T::splat(f32::INFINITY);
        for _ in 0..rules.sweeps {
            if self.active.none() {
                break;
            }
            for &link in self.chain.links[1..].iter().rev() {
                self.turn(link, self.pointing(link));
            }
            self.point_base(self.plane_axis());
            let before = std::mem::replace(&mut residual, self.distance_left());
            self.active = self.active & residual.simd_gt(tolerance);
            // With no seed, a nearly straight limb gains less on each sweep than rounding hides.
            if rules.seed {
                self.active = self.active & residual.simd_lt(before);
            }
        }
    }

    /// The normal of the plane that the chain is in now, if it works in one.
    #[inline(always)]
    fn plane_axis(&self) -> Option<Vec3<T>> {
        self.chain.axis.map(|axis| self.pose.world[self.path[0]].rotation * splat::<Vec3<T>>(axis))
    }

    /// The axis of a link that can turn about only one. The second of two links folds within its chain's plane.
    #[inline(always)]
    fn hinge_axis(&self, link: JointId) -> Option<Vec3<T>> {
        match (self.rig.joints()[link].limit, self.chain.links.as_slice()) {
            (Limit::Hinge { axis, .. }, _) => Some(self.pose.world[link].rotation * splat::<Vec3<T>>(axis)),
            (_, &[_, hinge]) if hinge == link => self.plane_axis(),
            _ => None,
        }
    }

    /// The seed: folds the hinge until the tip is as far from the base as the goal is.
    fn fold_to_distance(&mut self, hinge: JointId, axis: Vec3<T>) {
        let (base, pivot) = (self.pose.position(self.path[0]), self.pose.position(hinge));
        let (upper, lower, to_goal) = (pivot - base, self.tip - pivot, self.goal - base);
        // The law of cosines, in the plane of the hinge. The bones need not lie in that plane.
        let (upper_flat, lower_flat) = (axis.cross(&upper), axis.cross(&lower));
        let (upper_length, lower_length) = (upper_flat.norm(), lower_flat.norm());
        let along = axis.dot(&(upper + lower));
        let distance_squared = to_goal.dot(&to_goal) - along * along;
        let (longest, shortest) = (upper_length + lower_length, upper_length - lower_length);
        let sin = (longest * longest - distance_squared).at_least(T::zero()).simd_sqrt();
        let cos = (distance_squared - shortest * shortest).at_least(T::zero()).simd_sqrt();
        let fold = crate::math::normalized(Quaternion::from_parts(cos, axis * sin));
        let foldable = (upper_length * lower_length).simd_gt(splat(1e-12));
        self.turn(hinge, (fold * twist_between(axis, lower, upper)).select(foldable, Quat::identity()));
    }

    /// Bends each hinge of an unseeded chain a little, the way that its limit leaves more room.
    fn unlock(&mut self) {
        for &link in self.chain.links[1..].iter().rev() {
            let Some(axis) = self.hinge_axis(link) else { continue };
            let bend = match self.rig.joints()[link].limit {
                Limit::Hinge { range, .. } => STARTING_BEND.copysign(range.min + range.max),
                _ => STARTING_BEND,
            };
            self.turn(link, about(axis, splat(bend)));
        }
        if self.chain.links.len() > 1 {
            self.refresh();
        }
    }

    /// One step of CCD: the turn of a link that points the tip at the goal.
    fn pointing(&self, link: JointId) -> Quat<T> {
        let pivot = self.pose.position(link);
        let (to_tip, to_goal) = (self.tip - pivot, self.goal - pivot);
        self.hinge_axis(link).map_or_else(|| arc(to_tip, to_goal), |axis| twist_between(axis, to_tip, to_goal))
    }

    /// The last step of a sweep, which brings the path up to date. `axis` is [`Self::plane_axis`].
    fn point_base(&mut self, axis: Option<Vec3<T>>) {
        let base = self.path[0];
        let mut turn = self.pointing(base);
        let can_roll = self.leeway < PI && !matches!(self.rig.joints()[base].limit, Limit::Hinge { .. });
        if let (Some(axis), Some(preferred), true) = (axis, self.preferred_axis, can_roll) {
            turn = self.roll_toward(turn * axis, preferred) * turn;
        }
        self.pose.orient(self.rig, base, turn * self.pose.world[base].rotation, self.active);
        self.refresh();
    }

    /// The roll, about the line to the goal, that brings the plane's axis within its leeway of the preferred one.
    #[inline(always)]
    fn roll_toward(&self, axis: Vec3<T>, preferred: Vec3<T>) -> Quat<T> {
        let line = unit_or(self.goal - self.pose.position(self.path[0]), Vec3::zeros());
        let roll = twist_between(line, axis, preferred);
        if self.leeway == 0.0 {
            return roll;
        }
        let angle = twist_angle(roll, line);
        about(line, angle - angle.within(-self.leeway, self.leeway))
    }

    /// Turns a link about its own position as far as its limit allows, and carries the tip along.
    fn turn(&mut self, link: JointId, turn: Quat<T>) {
        let (pivot, before) = (self.pose.position(link), self.pose.world[link].rotation);
        self.pose.orient(self.rig, link, turn * before, self.active);
        self.tip = pivot + self.pose.world[link].rotation * before.inverse() * (self.tip - pivot);
    }

    fn refresh(&mut self) {
        self.path.iter().for_each(|&joint| self.pose.update(self.rig, joint));
        self.tip = self.pose.position(self.chain.tip);
    }

    fn distance_left(&self) -> T {
        (self.goal - self.tip).norm()
    }

    /// How far the tip is from the line to the goal, at its own distance from the base.
    fn aim_error(&self) -> T {
        let base = self.pose.position(self.path[0]);
        let to_tip = self.tip - base;
        (unit_or(self.goal - base, unit_or(to_tip, Vec3::zeros())) * to_tip.norm() - to_tip).norm()
    }
}
