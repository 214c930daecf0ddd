//! Rotation helpers that stay accurate in `f32` at tiny angles and near half a turn.
//!
//! `nalgebra`'s own go through `acos`, which returns 0 for 1e-4 rad, and branch on their input.

use nalgebra::Quaternion;
use simba::simd::{SimdBool, SimdValue};

use super::{Lanes, Quat, Vec3, splat};

/// A squared length below which a vector has no direction: that of a micrometre.
const NO_LENGTH_SQUARED: f32 = 1e-12;

#[inline(always)]
fn from_parts<T: Lanes>(w: T, vector: Vec3<T>) -> Quaternion<T> {
    Quaternion::new(w, vector.x, vector.y, vector.z)
}

/// Scales a quaternion to unit length. Zero gives no rotation, and so does one too long to measure.
#[inline(always)]
pub(crate) fn normalized<T: Lanes>(raw: Quaternion<T>) -> Quat<T> {
    let squared = raw.coords.dot(&raw.coords);
    let usable = squared.simd_gt(splat(1e-30)) & squared.simd_le(splat(f32::MAX));
    let scale = (T::one() / squared.simd_sqrt()).select(usable, T::zero());
    Quat::new_unchecked(from_parts((raw.w * scale).select(usable, T::one()), raw.imag() * scale))
}

/// The direction of `vector`, or `fallback` if it has none.
#[inline(always)]
pub(crate) fn unit_or<T: Lanes>(vector: Vec3<T>, fallback: Vec3<T>) -> Vec3<T> {
    let squared = vector.dot(&vector);
    (vector * (T::one() / squared.simd_sqrt())).select(squared.simd_gt(splat(NO_LENGTH_SQUARED)), fallback)
}

/// Some unit vector at right angles to `vector`.
pub(crate) fn perpendicular<T: Lanes>(vector: Vec3<T>) -> Vec3<T> {
    let (around_z, around_x) = (Vec3::new(-vector.y, vector.x, T::zero()), Vec3::new(T::zero(), -vector.z, vector.y));
    unit_or(around_z.select(vector.x.simd_abs().simd_gt(vector.z.simd_abs()), around_x), splat(Vec3::x()))
}

/// A right-handed turn about a unit `axis`.
#[inline(always)]
pub(crate) fn about<T: Lanes>(axis: Vec3<T>, angle: T) -> Quat<T> {
    let (sin, cos) = (angle * splat(0.5)).sine_cosine();
    Quat::new_unchecked(from_parts(cos, axis * sin))
}

/// `Rz · Ry · Rx`, given half of each angle.
#[inline(always)]
pub(crate) fn from_half_angles<T: Lanes>(half: Vec3<T>) -> Quat<T> {
    let ((sx, cx), (sy, cy), (sz, cz)) = (half.x.sine_cosine(), half.y.sine_cosine(), half.z.sine_cosine());
    let (cc, ss, cs, sc) = (cy * cz, sy * sz, cy * sz, sy * cz);
    Quat::new_unchecked(Quaternion::new(cx * cc + sx * ss, sx * cc - cx * ss, cx * sc + sx * cs, cx * cs - sx * sc))
}

/// The shortest rotation from one direction to another, good to 1e-5 rad.
///
/// Neither needs unit length. If one has none, there is no rotation. If they are opposite, the axis is arbitrary.
#[inline(always)]
pub(crate) fn arc<T: Lanes>(from: Vec3<T>, to: Vec3<T>) -> Quat<T> {
    let lengths = (from.dot(&from) * to.dot(&to)).simd_sqrt();
    let (cos, axis) = (from.dot(&to), from.cross(&to));
    let mut raw = from_parts(lengths + cos, axis);
    // The half vector cancels out here, so turn right round and then back a little.
    let opposed = cos.simd_lt(lengths * splat(-0.9999));
    if opposed.any() {
        raw = (from_parts(lengths - cos, -axis) * from_parts(T::zero(), perpendicular(from))).select(opposed, raw);
    }
    normalized(raw)
}

/// The rotation about a unit `axis` that brings `from` nearest to `to`. None if either lies along the axis.
#[inline(always)]
pub(crate) fn twist_between<T: Lanes>(axis: Vec3<T>, from: Vec3<T>, to: Vec3<T>) -> Quat<T> {
    let (from, to) = (axis.cross(&from), axis.cross(&to));
    let (cos, sin) = (from.dot(&to), axis.dot(&from.cross(&to)));
    let radius = (cos * cos + sin * sin).simd_sqrt();
    // Two forms of the half angle: each is exact where the other cancels out.
    let acute = cos.simd_ge(T::zero());
    let (w, along) = ((radius + cos).select(acute, sin), sin.select(acute, radius - cos));
    let defined = radius.simd_gt(splat(NO_LENGTH_SQUARED));
    normalized(from_parts(w.select(defined, T::one()), axis * along.select(defined, T::zero())))
}

/// The form of a rotation that has `w >= 0`.
#[inline(always)]
pub(crate) fn canonical<T: Lanes>(rotation: Quat<T>) -> Quat<T> {
    Quat::new_unchecked(rotation.into_inner() * T::one().simd_copysign(rotation.w))
}

/// A rotation's axis, as long as its angle the short way round. It stays exact for the slightest turns.
pub(crate) fn rotation_vector(rotation: Quat) -> Vec3 {
    let (rotation, sine) = (canonical(rotation), rotation.imag().norm());
    rotation.imag() * if sine > 1e-3 { 2.0 * libm::atan2f(sine, rotation.w) / sine } else { 2.0 }
}

/// The part of a rotation that is about a unit `axis`, from -π to π.
#[inline(always)]
pub(crate) fn twist_angle<T: Lanes>(rotation: Quat<T>, axis: Vec3<T>) -> T {
    let rotation = canonical(rotation);
    rotation.imag().dot(&axis).arc_tangent(rotation.w.at_least(splat(f32::MIN_POSITIVE))) * splat(2.0)
}

/// The roll of a turn about a bone. Past 110° it eases back to nothing, so that a share of it
/// does not jump when the roll passes half a turn.
pub(crate) fn roll_to_share<T: Lanes>(turn: Quat<T>, direction: Vec3) -> T {
    let roll = twist_angle(turn, splat(direction));
    roll.simd_abs()
        .at_most((T::splat(std::f32::consts::PI) - roll.simd_abs()) * splat(110.0 / 70.0))
        .simd_copysign(roll)
}

/// The angle between two rotations, from 0 to π, whatever the signs of their quaternions.
#[inline(always)]
pub fn angle_between<T: Lanes>(a: Quat<T>, b: Quat<T>) -> T {
    let apart = a.inverse() * b;
    apart.imag().dot(&apart.imag()).simd_sqrt().arc_tangent(apart.w.simd_abs()) * splat(2.0)
}

/// A rotation with its angle, taken the short way round, multiplied by `share`.
#[inline(always)]
pub(crate) fn power<T: Lanes>(rotation: Quat<T>, share: T) -> Quat<T> {
    let rotation = canonical(rotation);
    let sin = rotation.imag().dot(&rotation.imag()).simd_sqrt();
    let (new_sin, new_cos) = (sin.arc_tangent(rotation.w) * share).sine_cosine();
    let scale = (new_sin / sin).select(sin.simd_gt(splat(1e-12)), share);
    Quat::new_unchecked(from_parts(new_cos, rotation.imag() * scale))
}

/// A rotation `share` of the short way from `a` to `b`. It is slerp's path, at a slightly uneven pace.
#[inline(always)]
pub(crate) fn blend<T: Lanes>(a: Quat<T>, b: Quat<T>, share: T) -> Quat<T> {
    normalized(a.into_inner() * (T::one() - share) + b.into_inner() * share.simd_copysign(a.coords.dot(&b.coords)))
}

/// The way that is up, in the frame of something that has this rotation.
#[inline(always)]
pub(crate) fn up_within<T: Lanes>(rotation: Quat<T>) -> Vec3<T> {
    let (x, y, z, w) = (rotation.i, rotation.j, rotation.k, rotation.w);
    let (twice_x, twice_z) = (x + x, z + z);
    Vec3::new(twice_x * y + twice_z * w, T::one() - twice_x * x - twice_z * z, twice_z * y - twice_x * w)
}

/// A rotation as seen through the mirroring that the signs of `scale` describe. Doing it twice undoes it.
pub(crate) fn reflected<T: Lanes>(rotation: Quat<T>, scale: Vec3) -> Quat<T> {
    let signs = scale.map(f32::signum);
    let axis_signs = (signs * signs.product()).push(1.0).map(T::splat);
    Quat::new_unchecked(rotation.coords.component_mul(&axis_signs).into())
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use super::*;

    fn angles() -> impl Iterator<Item = f32> {
        (0..=24).map(|step| step as f32 * PI / 24.0).chain([1e-6, 1e-4, PI - 0.02, PI - 1e-3, PI - 1e-5])
    }

    #[test]
    fn arcs_are_accurate_at_every_angle() {
        let from = Vec3::new(0.3, -0.5, 0.2);
        for angle in angles() {
            let to = about(perpendicular(from), angle) * from * 3.0;
            assert!((arc(from, to) * from * 3.0 - to).norm() < 5e-5, "at {angle}");
        }
        assert!((angle_between(arc(Vec3::x(), Vec3::new(1.0, 1e-4, 0.0)), Quat::identity()) - 1e-4f32).abs() < 1e-7);
        assert_eq!(arc(Vec3::zeros(), from), Quat::identity());
    }

    #[test]
    fn twists_are_accurate_at_every_angle() {
        let (axis, from) = (Vec3::new(1.0, 2.0, -2.0) / 3.0, Vec3::new(0.3, -0.5, 0.2));
        for angle in angles().flat_map(|angle| [angle, -angle]) {
            let turn = about(axis, angle);
            assert!(angle_between(twist_between(axis, from, turn * from + axis), turn) < 2e-6, "at {angle}");
            assert!(angle_between(about(axis, twist_angle(turn, axis)), turn) < 2e-6, "at {angle}");
        }
    }

    #[test]
    fn half_angles_compose_x_first() {
        let expected = Quat::from_euler_angles(0.4f32, -1.2, 2.6);
        assert!(angle_between(from_half_angles(Vec3::new(0.2, -0.6, 1.3)), expected) < 1e-6);
    }
}
