//! CCD in capped steps, for chains whose links have a [`Pace`]. These are MikuMikuDance's sweeps.
//!
//! They rarely converge, so a leg takes all of its 40 to 200 sweeps and a step has to be cheap.
//! Each link works in its parent's frame: the goal is carried down the chain once a sweep, and the
//! tip back up it. Angles are kept as the cosine and sine of their halves, which needs no trigonometry.

use std::f32::consts::{FRAC_PI_2, PI};

use nalgebra::Quaternion;
use simba::simd::{SimdBool, SimdValue};

use super::pose::Pose;
use crate::math::{Lanes, Mask, Placed, Quat, Transform, Vec3, splat};
use crate::rig::{Bounds, ChainId, JointId, Pace, Range, Rig};

/// The whole chain stops once the unit vectors from a link to the tip and to the goal are this near, squared.
const ALIGNED: f32 = 1e-7;
/// A squared length below which a vector has no direction.
const NO_LENGTH: f32 = 1e-16;
/// The middle Euler angle is kept within 88°, off its pole. This is the sine of that.
const STEEPEST: f32 = 0.999_390_8;

/// When the sweeps end.
pub(super) struct Stop {
    pub sweeps: u32,
    /// From the tip to the goal.
    pub distance: f32,
}

/// Turns the links of a chain whose path is up to date, in the lanes of `active`. Only their local rotations change.
pub(super) fn sweep<T: Lanes>(
    rig: &Rig,
    id: ChainId,
    goal: Vec3<T>,
    mut active: Mask<T>,
    stop: Stop,
    pose: &mut Pose<T>,
) {
    let chain = &rig.chains()[id];
    let parent_world = |joint: JointId| rig.joints()[joint].parent.map_or(Transform::identity(), |at| pose.world[at]);
    let mut links = Vec::with_capacity(chain.links.len());
    for (index, (&joint, pace)) in chain.links.iter().zip(&chain.paces).enumerate() {
        let above = chain.links[..index].last().filter(|&&above| Some(above) != rig.joints()[joint].parent);
        let between = above.map(|&above| pose.world[above].inverse() * parent_world(joint));
        links.push(Link::new(pace, pose.local[joint], between));
    }
    let last = chain.links[links.len() - 1];
    let tip_in_last = pose.world[last].localize(pose.position(chain.tip));
    let mut noted_tip = pose.noted_tips[id].map(|tip| parent_world(last).localize(tip) - pose.local[last].position());
    let goal = parent_world(chain.links[0]).localize(goal);

    for sweep in 0..stop.sweeps {
        let mut carried = goal;
        for link in &mut links {
            link.to_goal = link.between.map_or(carried, |between| between.localize(carried)) - link.offset;
            carried = link.rotation.inverse() * link.to_goal;
        }
        let mut tip = tip_in_last;
        for link in links.iter_mut().rev() {
            let to_tip = noted_tip.take().unwrap_or_else(|| link.rotation * tip);
            active = link.step(to_tip, sweep < stop.sweeps / 2, active);
            tip = link.offset + link.rotation * tip;
            tip = link.between.map_or(tip, |between| between.place(tip));
        }
        let miss = tip - goal;
        active = active & miss.dot(&miss).simd_gt(splat(stop.distance * stop.distance));
        if active.none() {
            break;
        }
    }
    chain.links.iter().zip(links).for_each(|(&joint, link)| pose.local[joint].rotation = link.rotation);
}

/// An angle from -π to π, as the cosine and sine of half of it.
#[derive(Clone, Copy)]
struct Half<T> {
    cos: T,
    sin: T,
}

impl<T: Lanes> Half<T> {
    fn constant(angle: f32) -> Self {
        let (sin, cos) = (angle.within(-PI, PI) / 2.0).sine_cosine();
        Self { cos: splat(cos), sin: splat(sin) }
    }

    /// The angle of the point (`x`, `y`).
    #[inline(always)]
    fn of_point(x: T, y: T) -> Self {
        // Two forms of the half angle: each is exact where the other cancels out.
        let (long, acute) = ((x * x + y * y).simd_sqrt() + x.simd_abs() + splat(1e-15), x.simd_ge(T::zero()));
        let scale = T::one() / (long * long + y * y).simd_sqrt();
        Self { cos: long.select(acute, y.simd_abs()) * scale, sin: y.select(acute, long.simd_copysign(y)) * scale }
    }

    #[inline(always)]
    fn exceeds(self, other: Self) -> Mask<T> {
        (self.sin * other.cos).simd_gt(self.cos * other.sin)
    }

    #[inline(always)]
    fn select(self, lanes: Mask<T>, other: Self) -> Self {
        Self { cos: self.cos.select(lanes, other.cos), sin: self.sin.select(lanes, other.sin) }
    }

    /// As far on the other side of `mirror`.
    #[inline(always)]
    fn mirrored_in(self, mirror: Self) -> Self {
        let (cos, sin) = (mirror.cos * mirror.cos - mirror.sin * mirror.sin, (mirror.sin + mirror.sin) * mirror.cos);
        Self { cos: cos * self.cos + sin * self.sin, sin: sin * self.cos - cos * self.sin }
    }

    #[inline(always)]
    fn about(self, axis: Vec3<T>) -> Quat<T> {
        Quat::new_unchecked(Quaternion::from_parts(self.cos, axis * self.sin))
    }

    #[inline(always)]
    fn about_coordinate(self, axis: usize) -> Quat<T> {
        let part = |index| if index == axis { self.sin } else { T::zero() };
        Quat::new_unchecked(Quaternion::new(self.cos, part(0), part(1), part(2)))
    }
}

/// The bounds on one Euler angle.
#[derive(Clone, Copy)]
struct Fence<T> {
    axis: usize,
    ends: [Half<T>; 2],
    /// The angles whose mirror images in the ends are still within them.
    bounces: [Half<T>; 2],
}

impl<T: Lanes> Fence<T> {
    fn new(axis: usize, Range { min, max }: Range) -> Self {
        Self {
            axis,
            ends: [min, max].map(Half::constant),
            bounces: [2.0 * min - max, 2.0 * max - min].map(Half::constant),
        }
    }

    #[inline(always)]
    fn hold(&self, angle: Half<T>, bounce: bool) -> Half<T> {
        let (under, over) = (self.ends[0].exceeds(angle), angle.exceeds(self.ends[1]));
        let mut held = self.ends[0].select(under, self.ends[1]);
        if bounce {
            let too_far = self.bounces[0].exceeds(angle) | angle.exceeds(self.bounces[1]);
            held = held.select(too_far, angle.mirrored_in(held));
        }
        held.select(under | over, angle)
    }
}

/// One link while its chain is swept. Vectors are in its parent's frame.
struct Link<'a, T: Lanes> {
    pace: &'a Pace,
    largest_step: Half<T>,
    /// The Euler angles, from the one that acts last. One that is locked at zero has no fence.
    fences: [Option<Fence<T>>; 3],
    /// The only axis that its bounds leave free.
    hinge: Option<usize>,
    /// Its parent in the frame of the link before, if that is another joint.
    between: Option<Transform<T>>,
    offset: Vec3<T>,
    rotation: Quat<T>,
    to_goal: Vec3<T>,
}

impl<'a, T: Lanes> Link<'a, T> {
    fn new(pace: &'a Pace, local: Transform<T>, between: Option<Transform<T>>) -> Self {
        let (mut fences, mut hinge) = ([None; 3], (pace.bounds == Bounds::Knee).then_some(0));
        if let Bounds::Euler(ranges) = pace.bounds {
            // The middle angle cannot pass a quarter turn, so it goes to an axis that need not.
            let narrow = |axis: &usize| ranges[*axis].min > -FRAC_PI_2 && ranges[*axis].max < FRAC_PI_2;
            let middle = (0..2).find(narrow).unwrap_or(2);
            fences = [(middle + 1) % 3, middle, (middle + 2) % 3]
                .map(|axis| (ranges[axis] != Range::new(0.0, 0.0)).then(|| Fence::new(axis, ranges[axis])));
            let mut free = fences.iter().flatten().map(|fence| fence.axis);
            hinge = free.next().filter(|_| free.next().is_none());
        }
        let (offset, rotation, to_goal) = (local.position(), local.rotation, Vec3::zeros());
        Self { pace, largest_step: Half::constant(pace.step), fences, hinge, between, offset, rotation, to_goal }
    }

    /// Turns the tip toward the goal, and returns the lanes that go on.
    #[inline(always)]
    fn step(&mut self, to_tip: Vec3<T>, early: bool, active: Mask<T>) -> Mask<T> {
        let (tip_squared, goal_squared) = (to_tip.dot(&to_tip), self.to_goal.dot(&self.to_goal));
        let from = to_tip * (T::one() / tip_squared.simd_sqrt());
        let to = self.to_goal * (T::one() / goal_squared.simd_sqrt());
        let (apart, together, normal) = (from - to, from + to, from.cross(&to));
        let (apart, together, normal_squared) = (apart.dot(&apart), together.dot(&together), normal.dot(&normal));
        let pointed = tip_squared.at_most(goal_squared).simd_gt(splat(NO_LENGTH));
        let active = active & !(pointed & apart.simd_lt(splat(ALIGNED)));

        let whole = Half { cos: together.simd_sqrt() * splat(0.5), sin: apart.simd_sqrt() * splat(0.5) };
        let angle = self.largest_step.select(whole.sin.simd_gt(self.largest_step.sin), whole);
        let mut turning = active & pointed;
        let turn = match self.hinge.filter(|_| early || self.pace.bounds == Bounds::Knee) {
            Some(axis) => {
                // A tie goes the positive way in MMD's mirrored space.
                let forward = if axis == 2 { normal.z.simd_ge(T::zero()) } else { normal[axis].simd_gt(T::zero()) };
                Half { sin: angle.sin.select(forward, -angle.sin), ..angle }.about_coordinate(axis)
            }
            None => {
                turning = turning & normal_squared.simd_gt(splat(NO_LENGTH));
                let axis = normal * (T::one() / normal_squared.simd_sqrt());
                self.pace.axle.map_or(angle.about(axis), |axle| self.about_axle(splat(axle), axis, whole))
            }
        };
        self.rotation = self.bounded(turn * self.rotation, early).select(turning, self.rotation);
        active
    }

    fn about_axle(&self, axle: Vec3<T>, axis: Vec3<T>, whole: Half<T>) -> Quat<T> {
        let angle = whole.sin.arc_tangent(whole.cos) * splat(2.0) * axle.dot(&axis);
        crate::math::about(axle, angle.within(-self.pace.step, self.pace.step))
    }

    #[inline(always)]
    fn bounded(&self, mut rotation: Quat<T>, bounce: bool) -> Quat<T> {
        if let Bounds::Euler(_) = self.pace.bounds {
            let mut rebuilt = None;
            for (place, fence) in self.fences.iter().enumerate() {
                let Some(fence) = fence else { continue };
                let turn = fence.hold(euler_angle(&rotation, fence.axis, place), bounce).about_coordinate(fence.axis);
                rebuilt = Some(rebuilt.map_or(turn, |outer| outer * turn));
            }
            return rebuilt.unwrap_or_else(Quat::identity);
        }
        if self.pace.bounds == Bounds::Knee {
            let (x, y, z, w) = (rotation.i, rotation.j, rotation.k, rotation.w);
            rotation = Quat::new_unchecked(Quaternion::new(w, (-x).select((y * z).simd_gt(w * x), x), y, z));
        }
        // Rounding would otherwise build up over the sweeps, and stretch the bones.
        rotation.renormalize_fast();
        rotation
    }
}

/// The angle about `axis` in `Ry · Rx · Rz`, `Rz · Ry · Rx` or `Rx · Rz · Ry`: whichever has it at `place`.
#[inline(always)]
fn euler_angle<T: Lanes>(rotation: &Quat<T>, axis: usize, place: usize) -> Half<T> {
    let [own, next, last] = [axis, (axis + 1) % 3, (axis + 2) % 3].map(|index| rotation.coords[index]);
    let twice = |value: T| value + value;
    if place == 1 {
        let sin = twice(rotation.w * own - next * last).within(-STEEPEST, STEEPEST);
        return Half::of_point((T::one() - sin * sin).simd_sqrt(), sin);
    }
    let middle = if place == 0 { last } else { next };
    Half::of_point(T::one() - twice(own * own + middle * middle), twice(rotation.w * own + next * last))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::about;

    #[test]
    fn euler_angles_come_back_in_each_order() {
        for middle in 0..3 {
            for angles in [[0.4f32, -1.2, 2.6], [-3.0, 0.1, -0.2]] {
                let axes = [(middle + 1) % 3, middle, (middle + 2) % 3];
                let turn = |place: usize| about(Vec3::ith(axes[place], 1.0), angles[place]);
                for place in 0..3 {
                    let half = euler_angle(&(turn(0) * turn(1) * turn(2)), axes[place], place);
                    assert!((2.0 * half.sin.atan2(half.cos) - angles[place]).abs() < 1e-5, "{axes:?} at {place}");
                }
            }
        }
    }

    #[test]
    fn an_angle_bounces_only_if_it_lands_within_the_fence() {
        let fence = Fence::<f32>::new(0, Range::new(0.1, 0.6));
        for (angle, bounce, expected) in [
            (0.3, true, 0.3),
            (-0.1, true, 0.3),
            (-0.1, false, 0.1),
            (-0.5, true, 0.1),
            (0.8, true, 0.4),
            (3.0, true, 0.6),
        ] {
            let held = fence.hold(Half::constant(angle), bounce);
            assert!((2.0 * held.sin.atan2(held.cos) - expected).abs() < 1e-6, "{angle}");
        }
    }
}
