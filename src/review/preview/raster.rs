//! Finding the samples that a triangle covers, four at a time.

use wide::f32x4;

use crate::math::Vec3;

/// Adding this and taking it away again rounds to a 64th. Small triangles are then filled exactly, with no cracks.
const SNAP: f32 = 196_608.0;
/// Corners are kept this near, so that they round and no product overflows.
const FARTHEST: f32 = 60_000.0;

/// The places of a tile's four samples within it, across and down.
pub(super) type Pattern = [[f32; 4]; 2];

/// A place on a [`Grid`] in tiles, and then a value that varies evenly over a triangle.
pub(super) type Corner = f32x4;

/// Square tiles of four samples each, over a rectangle of pixels.
#[derive(Debug, Clone, Copy)]
pub(super) struct Grid {
    /// The pixel at its top left.
    pub origin: [usize; 2],
    /// Its width and height in tiles.
    pub size: [usize; 2],
    pattern: Pattern,
}

/// Twice a triangle's area. It is positive if the corners run anticlockwise, as glTF's front faces do.
#[inline(always)]
pub(super) fn area([a, b, c]: [Corner; 3]) -> f32 {
    let (to_b, to_c) = ((b - a).to_array(), (c - a).to_array());
    to_c[0] * to_b[1] - to_b[0] * to_c[1]
}

impl Grid {
    /// Tiles of so many pixels a `side`, on the part of a `cell` that is within `margin` of the box around some
    /// `corners`. Those are given in pixels, and are moved onto it.
    pub fn around(corners: &mut [Corner], margin: f32, cell: [usize; 2], side: usize, pattern: Pattern) -> Self {
        let (mut low, mut high) = (f32x4::splat(FARTHEST), f32x4::splat(-FARTHEST));
        corners.iter().for_each(|&corner| (low, high) = (corner.fast_min(low), corner.fast_max(high)));
        let (low, high) = ((low - margin).to_array(), (high + margin + 1.0).to_array());
        let origin = [0, 1].map(|axis| (low[axis] as usize).min(cell[axis] - side));
        let size =
            [0, 1].map(|axis| ((high[axis] as usize).min(cell[axis]).saturating_sub(origin[axis]) / side).max(1));
        let (start, per_side) = (f32x4::from_array([origin[0] as f32, origin[1] as f32, 0.0, 0.0]), 1.0 / side as f32);
        let (scale, snap) =
            (f32x4::from_array([per_side, per_side, 1.0, 0.0]), f32x4::from_array([SNAP, SNAP, 0.0, 0.0]));
        for corner in corners {
            let on_grid =
                ((*corner - start) * scale).fast_max(f32x4::splat(-FARTHEST)).fast_min(f32x4::splat(FARTHEST));
            *corner = (on_grid + snap) - snap;
        }
        Self { origin, size, pattern }
    }

    /// How much each corner of a triangle weighs at one `sample` of a tile, which is given by column and row.
    #[inline(always)]
    pub fn weights(&self, [a, b, c]: [Corner; 3], [x, y]: [usize; 2], sample: usize) -> Vec3 {
        let at = f32x4::from_array([x as f32 + self.pattern[0][sample], y as f32 + self.pattern[1][sample], 0.0, 0.0]);
        let areas = [area([at, b, c]), area([at, c, a]), area([at, a, b])];
        let share = 1.0 / (areas[0] + areas[1] + areas[2]);
        Vec3::new(areas[0] * share, areas[1] * share, areas[2] * share)
    }

    /// Calls `visit` for each tile in a triangle's box, with a mask of the samples inside and the value at all four.
    #[inline(always)]
    pub fn fill(&self, corners @ [a, b, c]: [Corner; 3], mut visit: impl FnMut([usize; 2], f32x4, f32x4)) {
        let size = f32x4::from_array([self.size[0] as f32, self.size[1] as f32, 0.0, 0.0]);
        let in_grid = |place: f32x4| place.fast_max(f32x4::ZERO).fast_min(size).fast_trunc_int().to_array();
        let (first, end) = (in_grid(a.fast_min(b).fast_min(c)), in_grid(a.fast_max(b).fast_max(c) + 1.0));
        let whole = area(corners);
        if whole == 0.0 {
            return;
        }
        let ([a, b, c], sign) = ([a.to_array(), b.to_array(), c.to_array()], 1f32.copysign(whole));
        let (to_b, to_c) = ((b[2] - a[2]) / whole.abs(), (c[2] - a[2]) / whole.abs());
        for y in first[1]..end[1] {
            let down = f32x4::from_array(self.pattern[1]) + y as f32;
            for x in first[0]..end[0] {
                let across = f32x4::from_array(self.pattern[0]) + x as f32;
                // Two triangles get the same products on the edge that they share, so one of them has each sample.
                let [ax, bx, cx, ay, by, cy] =
                    [a[0] - across, b[0] - across, c[0] - across, a[1] - down, b[1] - down, c[1] - down];
                let (of_a, of_b, of_c) =
                    ((cx * by - bx * cy) * sign, (ax * cy - cx * ay) * sign, (bx * ay - ax * by) * sign);
                let inside = of_a.fast_min(of_b).fast_min(of_c).simd_ge(f32x4::ZERO);
                visit([x as usize, y as usize], inside, of_b * to_b + of_c * to_c + a[2]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fan_covers_its_square_with_no_cracks_either_way_round() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..100 {
            let places = [[0.0, 0.0], [8.0, 0.0], [8.0, 8.0], [0.0, 8.0], [random.f32() * 8.0, random.f32() * 8.0]];
            let mut places = places.map(|[x, y]| f32x4::from_array([x, y, random.f32(), 0.0]));
            let grid = Grid::around(&mut places, 0.0, [8, 8], 1, [[0.25, 0.75, 0.25, 0.75], [0.25, 0.25, 0.75, 0.75]]);
            let mut covered = [0; 64];
            for side in 0..4 {
                let mut corners = [places[4], places[side], places[(side + 1) % 4]];
                random.shuffle(&mut corners);
                grid.fill(corners, |[x, y], inside, values| {
                    covered[y * 8 + x] |= inside.to_bitmask();
                    for sample in (0..4).filter(|sample| inside.to_bitmask() >> sample & 1 == 1) {
                        let value =
                            grid.weights(corners, [x, y], sample).dot(&Vec3::from(corners.map(|it| it.to_array()[2])));
                        assert!((value - values.to_array()[sample]).abs() < 1e-5);
                    }
                });
            }
            assert_eq!(covered, [15; 64]);
        }
    }
}
