//! How far some points reach along 13 axes: those of a cube's faces, edges and corners.

use crate::math::{Lanes, Vec3, Wide, splat};

pub(super) const AXES: usize = 13;

#[inline(always)]
pub(super) fn coordinates<T: Lanes>(point: Vec3<T>) -> [T; AXES] {
    let (x, y, z) = (point.x, point.y, point.z);
    let (sum, difference) = (x + y, x - y);
    [x, y, z, sum, difference, x + z, x - z, y + z, y - z, sum + z, sum - z, difference + z, difference - z]
}

/// The least and the greatest of each coordinate of some points.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extents<T> {
    pub(super) low: [T; AXES],
    pub(super) high: [T; AXES],
}

impl<T: Lanes> Extents<T> {
    #[inline(always)]
    pub(super) fn of(points: impl Iterator<Item = Vec3<T>>) -> Self {
        let (mut low, mut high) = ([T::splat(1e18); AXES], [T::splat(-1e18); AXES]);
        for point in points {
            let point = coordinates(point);
            for axis in 0..AXES {
                (low[axis], high[axis]) = (low[axis].at_most(point[axis]), high[axis].at_least(point[axis]));
            }
        }
        Self { low, high }
    }

    pub(super) fn shifted(mut self, by: Vec3<T>) -> Self {
        for (axis, by) in coordinates(by).into_iter().enumerate() {
            (self.low[axis], self.high[axis]) = (self.low[axis] + by, self.high[axis] + by);
        }
        self
    }
}

impl Extents<f32> {
    pub(super) fn splat(&self) -> Extents<Wide> {
        Extents { low: self.low.map(splat), high: self.high.map(splat) }
    }
}
