//! The scalar type of the solver: one `f32`, or four frames side by side.

use simba::simd::{SimdRealField, SimdValue, WideF32x4};
use wide::f32x4;

/// Four frames at once: one register of a default x86-64 or ARM build.
///
/// Eight solve no faster there, and their 32-byte alignment slows every allocation.
pub type Wide = WideF32x4;
/// The frames in a [`Wide`].
pub const LANES: usize = 4;
/// A condition on each lane.
pub type Mask<T> = <T as SimdValue>::SimdBool;

/// `f32` or [`Wide`], with the operations that `simba` lacks or runs lane by lane.
pub trait Lanes: SimdRealField<Element = f32, SimdBool: std::fmt::Debug> + Copy {
    /// Builds a value from each of its lanes.
    fn from_lanes(lane: impl FnMut(usize) -> f32) -> Self;
    /// Takes the lanes of `block` from `first` on. A [`Wide`] takes them all.
    fn from_block(block: Wide, first: usize) -> Self;
    /// The angle of the point (`x`, `self`).
    fn arc_tangent(self, x: Self) -> Self;
    /// The sine and the cosine, the same on every system, since physics makes millimetres of their last bit.
    fn sine_cosine(self) -> (Self, Self);
    /// Rounds toward zero. The magnitude must be under 2³¹.
    fn toward_zero(self) -> Self;
    /// The larger of two numbers, neither of which is NaN.
    fn at_least(self, floor: Self) -> Self;
    /// The smaller of two numbers, neither of which is NaN.
    fn at_most(self, ceiling: Self) -> Self;

    /// Clamps to constant bounds.
    #[inline(always)]
    fn within(self, min: f32, max: f32) -> Self {
        self.at_least(Self::splat(min)).at_most(Self::splat(max))
    }
}

impl Lanes for f32 {
    #[inline(always)]
    fn from_lanes(mut lane: impl FnMut(usize) -> f32) -> Self {
        lane(0)
    }

    #[inline(always)]
    fn from_block(block: Wide, first: usize) -> Self {
        block.0.as_array()[first]
    }

    #[inline(always)]
    fn arc_tangent(self, x: Self) -> Self {
        self.atan2(x)
    }

    #[inline(always)]
    fn sine_cosine(self) -> (Self, Self) {
        libm::sincosf(self)
    }

    #[inline(always)]
    fn toward_zero(self) -> Self {
        self as i32 as f32
    }

    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        if self > floor { self } else { floor }
    }

    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        if self < ceiling { self } else { ceiling }
    }
}

impl Lanes for Wide {
    #[inline(always)]
    fn from_lanes(lane: impl FnMut(usize) -> f32) -> Self {
        Self(f32x4::from_array(std::array::from_fn(lane)))
    }

    #[inline(always)]
    fn from_block(block: Wide, _: usize) -> Self {
        block
    }

    #[inline(always)]
    fn arc_tangent(self, x: Self) -> Self {
        Self(self.0.atan2(x.0))
    }

    #[inline(always)]
    fn sine_cosine(self) -> (Self, Self) {
        simba::simd::SimdComplexField::simd_sin_cos(self)
    }

    #[inline(always)]
    fn toward_zero(self) -> Self {
        Self(self.0.fast_trunc_int().round_float())
    }

    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        Self(self.0.fast_max(floor.0))
    }

    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        Self(self.0.fast_min(ceiling.0))
    }
}

/// The same number, vector, rotation or transform in every lane.
#[inline(always)]
pub(crate) fn splat<V: SimdValue>(value: V::Element) -> V {
    V::splat(value)
}

/// Eases from 0 where `value` is `zero` to 1 where it is `one`, in either order.
#[inline(always)]
pub(crate) fn smoothstep<T: Lanes>(zero: f32, one: f32, value: T) -> T {
    let t = ((value - T::splat(zero)) * T::splat(1.0 / (one - zero))).within(0.0, 1.0);
    t * t * (T::splat(3.0) - t - t)
}
