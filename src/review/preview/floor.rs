//! The checkered floor, and the shadow on it.
//!
//! Each actor has its own patch, which fades into the backdrop. Actors of different strides can then
//! stay side by side, and a planted foot still stays on its tile.

use image::GrayImage;
use wide::f32x4;

use super::body::Triangle;
use super::camera::Camera;
use super::canvas::{BACKDROP, Canvas, Point};
use super::raster::Grid;
use crate::math::{Vec3, Wide, smoothstep};

/// The side of a tile, unless a cycle's travel calls for another.
pub(super) const TILE: f32 = 0.2;
const LIGHT_TILE: Vec3 = Vec3::new(224.0, 228.0, 234.0);
const DARK_TILE: Vec3 = Vec3::new(192.0, 199.0, 210.0);
const SHADOW: [f32; 3] = [28.0, 34.0, 52.0];
/// How far a shadow falls from under a point, for each unit of its height: back and to the left, as seen.
const SHADOW_SLANT: f32 = 0.1;

#[derive(Debug, Clone, Copy)]
pub(super) struct Floor {
    pub centre: Vec3,
    pub radius: f32,
    pub tile: f32,
}

/// The mean of a wave that is 1 and -1 on alternate tiles, over `width` tiles around a place.
#[inline(always)]
fn stripes(place: f32x4, width: f32) -> f32x4 {
    let integral = |place: f32x4| {
        let pairs = place.abs() * 0.5;
        1.0 - ((pairs - pairs.fast_trunc_int().round_float()) * 2.0 - 1.0).abs()
    };
    (integral(place + width / 2.0) - integral(place - width / 2.0)) * (1.0 / width)
}

impl Floor {
    /// Draws it on a `canvas` that has only its backdrop.
    pub fn draw(&self, canvas: &mut Canvas, camera: &Camera) {
        let [width, height] = canvas.size;
        let inside =
            |at: usize, side: usize, band: f32| smoothstep(0.0, band * side as f32, at.min(side - 1 - at) as f32);
        let side_fades: Vec<_> = (0..width)
            .step_by(4)
            .map(|x| f32x4::from_array([0, 1, 2, 3].map(|more| inside((x + more).min(width - 1), width, 0.14))))
            .collect();
        for y in 0..height {
            // The camera does not roll, so a row of pixels crosses the floor at an even pace.
            let at = |x: f32, down: f32| camera.floor_at(Point::new(x + 0.5, y as f32 + down + 0.5));
            let (Some(start), Some(end), Some(below)) = (at(0.0, 0.0), at(width as f32, 0.0), at(0.0, 1.0)) else {
                continue;
            };
            let step = (end - start) / width as f32;
            let blur = (step.abs().sup(&(below - start).abs()) / self.tile).add_scalar(1e-3);
            let row_fade = inside(y, height, 0.05);
            let pixels = canvas.pixels[y * width..][..width].chunks_mut(4);
            for ((pixels, first), side_fade) in pixels.zip((0..).step_by(4)).zip(&side_fades) {
                let columns = f32x4::from_array([0.0, 1.0, 2.0, 3.0]) + first as f32;
                let (x, z) = (columns * step.x + start.x, columns * step.z + start.z);
                let (aside, ahead) = (x - self.centre.x, z - self.centre.z);
                let outward = (aside * aside + ahead * ahead) * self.radius.powi(-2);
                if outward.simd_lt(f32x4::ONE).any() {
                    let dark =
                        stripes(x * (1.0 / self.tile), blur.x) * stripes(z * (1.0 / self.tile), blur.z) * 0.5 + 0.5;
                    let share = smoothstep::<Wide>(1.0, 0.05, Wide::from(outward.to_array())).0 * *side_fade * row_fade;
                    for part in 0..3 {
                        let backdrop = f32::from(BACKDROP[part]);
                        let tint = dark * (DARK_TILE[part] - LIGHT_TILE[part]) + (LIGHT_TILE[part] - backdrop);
                        let values = (tint * share + (backdrop + 0.5)).fast_trunc_int().to_array();
                        pixels.iter_mut().zip(values).for_each(|(pixel, value)| pixel[part] = value as u8);
                    }
                }
            }
        }
    }
}

/// Darkens the floor under a mesh, most where the two touch.
pub(super) fn cast_shadow(canvas: &mut Canvas, camera: &Camera, points: &[Vec3], triangles: &[Triangle]) {
    let (right, back) = (camera.turn.row(0).transpose(), Vec3::y().cross(&camera.turn.row(0).transpose()));
    let fall = (back - right) * SHADOW_SLANT - Vec3::y();
    let mut corners = camera.project_all(points, fall);
    for (corner, point) in corners.iter_mut().zip(points) {
        *corner = *corner * f32x4::from_array([1.0, 1.0, 0.0, 0.0]) + f32x4::from_array([0.0, 0.0, point.y, 0.0]);
    }
    let softness = canvas.size[1].min(canvas.size[0]) as f32 / 110.0;
    // Each sample is a pixel.
    let grid = Grid::around(
        &mut corners,
        3.0 * softness,
        canvas.size,
        2,
        [[0.25, 0.75, 0.25, 0.75], [0.25, 0.25, 0.75, 0.75]],
    );
    let mut lowest = vec![f32x4::splat(f32::INFINITY); grid.size[0] * grid.size[1]];
    for triangle in triangles {
        grid.fill(triangle.pick(&corners), |[x, y], inside, heights| {
            let lowest = &mut lowest[y * grid.size[0] + x];
            *lowest = inside.select(heights.fast_min(*lowest), *lowest);
        });
    }
    for height in &mut lowest {
        let above = height.fast_max(f32x4::ZERO);
        *height = (0.45 / (above * 20.0 + 1.0) + 0.3 / (above * 1.5 + 1.0)) * 255.0;
    }
    let sharp = GrayImage::from_fn(2 * grid.size[0] as u32, 2 * grid.size[1] as u32, |x, y| {
        let [x, y] = [x as usize, y as usize];
        [lowest[y / 2 * grid.size[0] + x / 2].to_array()[y % 2 * 2 + x % 2] as u8].into()
    });
    for (x, y, darkness) in image::imageops::fast_blur(&sharp, softness).enumerate_pixels().filter(|it| it.2[0] > 0) {
        canvas.blend(
            [grid.origin[0] + x as usize, grid.origin[1] + y as usize],
            SHADOW,
            f32::from(darkness[0]) / 255.0,
        );
    }
}
