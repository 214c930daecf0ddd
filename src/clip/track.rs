//! Numbers, points and rotations over time, as curves or frame by frame.

use std::f32::consts::PI;

use nalgebra::Quaternion;
use simba::simd::SimdValue;

use super::{Curve, Eased, Moment};
use crate::math::{Block, Frames, LANES, Lanes, Quat, Vec3, Wide, from_half_angles, power, splat};

/// A number over time.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum ScalarTrack {
    /// One value throughout.
    Constant(f32),
    /// A curve.
    Curve(Curve),
    /// A value on each of the clip's frames, joined by straight lines.
    Frames(Frames<Wide>),
}

/// A point over time.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum PointTrack {
    /// One point throughout.
    Constant(Vec3),
    /// A curve for each axis.
    Curves([Curve; 3]),
    /// Keys joined by straight lines, with an ease for each axis.
    Eased(Eased<Vec3, 3>),
    /// A point on each of the clip's frames, joined by straight lines.
    Frames(Frames<Vec3<Wide>>),
}

/// A rotation over time.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum RotationTrack {
    /// One rotation throughout.
    Constant(Quat),
    /// Angles in turns, composed as `Rz · Ry · Rx` once each is truncated to 1/65536 turn.
    BinaryAngles([Curve; 3]),
    /// Keys joined by the shortest arcs, each with an ease.
    Eased(Eased<Quat, 1>),
    /// A rotation on each of the clip's frames, joined by the shortest arcs.
    Frames(Frames<Quat<Wide>>),
}

/// The frames on either side of each lane's time, and how far the time is from the first to the second.
fn straddle<T: Lanes, W, V>(frames: &Frames<W>, moment: &Moment<T>) -> (V, V, T)
where
    W: Block,
    V: SimdValue<Element = W::Element>,
{
    let (mut before, mut after) = (V::splat(frames.get(0)), V::splat(frames.get(0)));
    for lane in 0..T::LANES {
        let frame = moment.frame.extract(lane) as usize;
        before.replace(lane, frames.get(frame));
        after.replace(lane, frames.get(frame + 1));
    }
    (before, after, moment.frame - moment.frame.toward_zero())
}

/// The block that holds a moment on the clip's own frames, and the moment's first lane in it.
#[inline(always)]
fn block_at<'a, T, W: Block>(frames: &'a Frames<W>, moment: &Moment<T>) -> Option<(&'a W, usize)> {
    let first = moment.on_grid?;
    Some((frames.blocks().get(first / LANES)?, first % LANES))
}

impl ScalarTrack {
    #[inline(always)]
    pub(crate) fn sample<T: Lanes>(&self, moment: &Moment<T>) -> T {
        match self {
            Self::Constant(value) => splat(*value),
            Self::Curve(curve) => curve.sample(moment),
            Self::Frames(frames) => match block_at(frames, moment) {
                Some((block, first)) => T::from_block(*block, first),
                None => {
                    let (before, after, share): (T, T, T) = straddle(frames, moment);
                    before + (after - before) * share
                }
            },
        }
    }
}

impl PointTrack {
    pub(crate) fn sample<T: Lanes>(&self, moment: &Moment<T>) -> Vec3<T> {
        match self {
            Self::Constant(point) => splat(*point),
            Self::Curves([x, y, z]) => Vec3::new(x.sample(moment), y.sample(moment), z.sample(moment)),
            Self::Eased(keys) => keys.sample(moment, |before: Vec3<T>, after, shares| {
                before + (after - before).component_mul(&Vec3::from(shares))
            }),
            Self::Frames(frames) => match block_at(frames, moment) {
                Some((block, first)) => block.map(|axis| T::from_block(axis, first)),
                None => {
                    let (before, after, share): (Vec3<T>, Vec3<T>, T) = straddle(frames, moment);
                    before + (after - before) * share
                }
            },
        }
    }
}

impl RotationTrack {
    /// Most tracks are only copied from, which costs less than a call.
    #[inline(always)]
    pub(crate) fn sample<T: Lanes>(&self, moment: &Moment<T>) -> Quat<T> {
        if let Self::Frames(frames) = self
            && let Some((block, first)) = block_at(frames, moment)
        {
            return Quat::new_unchecked(Quaternion::from(block.coords.map(|part| T::from_block(part, first))));
        }
        self.interpolate(moment)
    }

    #[inline(never)]
    fn interpolate<T: Lanes>(&self, moment: &Moment<T>) -> Quat<T> {
        match self {
            Self::Constant(rotation) => splat(*rotation),
            Self::BinaryAngles([x, y, z]) => {
                let half_angle = |curve: &Curve| {
                    (curve.sample(moment).within(-32767.0, 32767.0) * splat(65536.0)).toward_zero()
                        * splat(PI / 65536.0)
                };
                from_half_angles(Vec3::new(half_angle(x), half_angle(y), half_angle(z)))
            }
            Self::Eased(keys) => {
                keys.sample(moment, |before: Quat<T>, after, [share]| before * power(before.inverse() * after, share))
            }
            Self::Frames(frames) => {
                let (before, after, share): (Quat<T>, Quat<T>, T) = straddle(frames, moment);
                before * power(before.inverse() * after, share)
            }
        }
    }
}
