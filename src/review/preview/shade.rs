//! Drawing a posed body.
//!
//! The nearest triangle is found at four samples a pixel. Each that shows is then shaded once a pixel, unless it is
//! small and beside one that was.

use wide::f32x4;

use super::body::{Meshes, Skinned, Triangle};
use super::camera::Camera;
use super::canvas::Canvas;
use super::material::Rgba;
use super::raster::{Corner, Grid, Pattern, area};
use crate::math::{Vec3, smoothstep};

/// No two samples share a row or a column, so that an edge that is nearly level or upright has four shades.
const SAMPLES: Pattern = [[0.375, 0.875, 0.125, 0.625], [0.125, 0.375, 0.625, 0.875]];
/// A triangle with less than this [`area`] lends its colour to samples of its surface that are within this share of
/// its depth.
const SMALL: f32 = 16.0;
const SAME_DEPTH: f32 = 0.002;

/// Toward the lights, in the camera's axes, and half way from the key light to the viewer.
const KEY_LIGHT: Vec3 = Vec3::new(0.46, 0.63, 0.626);
const FILL_LIGHT: Vec3 = Vec3::new(-0.86, -0.1, 0.5);
const HIGHLIGHT: Vec3 = Vec3::new(0.255, 0.349, 0.902);
/// How much still shows of what is under the floor, so that a sunken foot can be told from a missing one.
const SUNKEN_OPACITY: f32 = 0.4;

/// The nearest triangle at each sample of a pixel.
#[derive(Debug, Clone, Copy, Default)]
struct Hits {
    /// 0 where there is none.
    nearness: f32x4,
    /// Its index, which is exact since there are under 2²⁴.
    triangles: f32x4,
}

struct Projected<'a> {
    body: &'a Meshes,
    skinned: &'a Skinned,
    camera: &'a Camera,
    grid: Grid,
    /// Each with its nearness.
    corners: Vec<Corner>,
}

pub(super) fn draw(canvas: &mut Canvas, camera: &Camera, body: &Meshes, skinned: &Skinned) {
    let mut corners = camera.project_all(&skinned.points, Vec3::zeros());
    let grid = Grid::around(&mut corners, 0.0, canvas.size, 1, SAMPLES);
    let projected = Projected { body, skinned, camera, grid, corners };
    for (y, row) in projected.hits().chunks_exact(grid.size[0]).enumerate() {
        for (x, hits) in row.iter().enumerate() {
            let (mut left, mut sum) = (hits.nearness.simd_gt(f32x4::ZERO).to_bitmask(), Rgba::zeros());
            let indices = hits.triangles.fast_trunc_int().to_array();
            while left != 0 {
                let sample = left.trailing_zeros() as usize;
                let (triangle, nearness) =
                    (&body.triangles[indices[sample] as usize], hits.nearness.to_array()[sample]);
                let is_small = area(triangle.pick(&projected.corners)).abs() < SMALL;
                let near = (hits.nearness - nearness).abs().simd_lt(f32x4::splat(SAME_DEPTH * nearness)).to_bitmask();
                let mut alike = 0;
                for (other, &index) in indices.iter().enumerate() {
                    let is_beside = is_small
                        & (near >> other & 1 == 1)
                        & (body.triangles[index as usize].surface == triangle.surface);
                    alike |= u32::from((index == indices[sample]) | is_beside) << other;
                }
                sum += projected.shade(triangle, [x, y], sample) * (alike & left).count_ones() as f32;
                left &= !alike;
            }
            if sum.w > 0.0 {
                let scale = 255.0 / sum.w;
                canvas.blend(
                    [grid.origin[0] + x, grid.origin[1] + y],
                    [sum.x * scale, sum.y * scale, sum.z * scale],
                    sum.w / 4.0,
                );
            }
        }
    }
}

#[inline]
fn mix<const N: usize>(values: [nalgebra::SVector<f32, N>; 3], weights: Vec3) -> nalgebra::SVector<f32, N> {
    values[0] * weights.x + values[1] * weights.y + values[2] * weights.z
}

impl Projected<'_> {
    fn hits(&self) -> Vec<Hits> {
        let mut hits = vec![Hits::default(); self.grid.size[0] * self.grid.size[1]];
        for (index, triangle) in self.body.triangles.iter().enumerate() {
            let (material, corners @ [a, b, c]) =
                (&self.body.surfaces[triangle.surface as usize].material, triangle.pick(&self.corners));
            if !(material.double_sided || self.faces_camera(triangle)) || a.fast_min(b).fast_min(c).to_array()[2] <= 0.0
            {
                continue;
            }
            self.grid.fill(corners, |pixel, inside, nearness| {
                let hits = &mut hits[pixel[1] * self.grid.size[0] + pixel[0]];
                let mut shows = inside & nearness.simd_ge(hits.nearness);
                if let Some(cutoff) = material.cutoff.filter(|_| shows.any()) {
                    shows &= self.opacities(triangle, pixel, shows).simd_ge(f32x4::splat(cutoff));
                }
                hits.nearness = shows.select(nearness, hits.nearness);
                hits.triangles = shows.select(f32x4::splat(index as f32), hits.triangles);
            });
        }
        hits
    }

    /// A triangle's alpha at the samples of a pixel that a `mask` picks.
    #[inline(never)]
    fn opacities(&self, triangle: &Triangle, pixel: [usize; 2], mask: f32x4) -> f32x4 {
        let alpha = |sample| self.base_colour(triangle, self.weights(triangle, pixel, sample), 0.25).w;
        f32x4::from_array(std::array::from_fn(
            |sample| if mask.to_bitmask() >> sample & 1 == 1 { alpha(sample) } else { 0.0 },
        ))
    }

    #[inline(always)]
    fn faces_camera(&self, triangle: &Triangle) -> bool {
        (area(triangle.pick(&self.corners)) > 0.0) != self.skinned.mirrored[triangle.surface as usize]
    }

    /// The weights of a triangle's corners at a sample, corrected for perspective.
    #[inline(always)]
    fn weights(&self, triangle: &Triangle, pixel: [usize; 2], sample: usize) -> Vec3 {
        let corners @ [a, b, c] = triangle.pick(&self.corners);
        let nearness = Vec3::new(a.to_array()[2], b.to_array()[2], c.to_array()[2]);
        let weights = self.grid.weights(corners, pixel, sample).component_mul(&nearness);
        weights * (1.0 / (weights.x + weights.y + weights.z))
    }

    /// The unlit colour, over a spot of so many `pixels`.
    #[inline(always)]
    fn base_colour(&self, triangle: &Triangle, weights: Vec3, pixels: f32) -> Rgba {
        let colour = mix(triangle.pick(&self.body.colours), weights);
        let Some(texture) = &self.body.surfaces[triangle.surface as usize].material.texture else { return colour };
        let uvs @ [a, b, c] = triangle.pick(&self.body.uvs);
        let footprint = (b - a).perp(&(c - a)).abs() / area(triangle.pick(&self.corners)).abs();
        colour.component_mul(&texture.sample(mix(uvs, weights), footprint * pixels))
    }

    /// The lit colour at a sample, multiplied by its opacity.
    fn shade(&self, triangle: &Triangle, pixel: [usize; 2], sample: usize) -> Rgba {
        let weights = self.weights(triangle, pixel, sample);
        let points @ [a, b, c] = triangle.pick(&self.skinned.points);
        let normal = match mix(triangle.pick(&self.skinned.normals), weights).try_normalize(0.0) {
            Some(normal) if self.faces_camera(triangle) => normal,
            Some(normal) => -normal,
            None => {
                let flat = (b - a).cross(&(c - a)).try_normalize(0.0).unwrap_or_default();
                flat * flat.dot(&(self.camera.eye - a)).signum()
            }
        };
        let (diffuse, gloss) = light(self.camera.turn * normal);
        let painted = self.body.surfaces[triangle.surface as usize].material.painted;
        let (diffuse, gloss) = if painted { (0.55 + 0.45 * diffuse, 0.0) } else { (diffuse, gloss) };
        let colour = (self.base_colour(triangle, weights, 1.0).xyz() * diffuse).add_scalar(gloss);
        let opacity = 1.0 - (1.0 - SUNKEN_OPACITY) * smoothstep(-0.002, -0.008, mix(points, weights).y);
        colour.inf(&Vec3::repeat(1.0)).push(1.0) * opacity
    }
}

/// What a surface's colour is multiplied by, and what is then added, given its normal in the camera's axes.
#[inline]
fn light(normal: Vec3) -> (f32, f32) {
    let key = (normal.dot(&KEY_LIGHT) * 0.85 + 0.15).max(0.0);
    let linear = 0.21 + 0.06 * normal.y + 0.84 * key + 0.13 * normal.dot(&FILL_LIGHT).max(0.0);
    // A darker edge parts a pale figure from the backdrop, and one limb from another.
    let edge = 0.8 + 0.2 * smoothstep(0.0, 0.45, normal.z);
    (linear.sqrt() * edge, 0.03 * key + 0.1 * normal.dot(&HIGHLIGHT).max(0.0).powi(24))
}
