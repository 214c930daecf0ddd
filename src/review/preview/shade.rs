//! Drawing a posed body.
//!
//! The nearest triangle is found at nine samples a pixel. Each that shows is then shaded once a pixel.

use super::body::{Meshes, Skinned, Triangle};
use super::camera::Camera;
use super::canvas::Canvas;
use super::material::Rgba;
use super::raster::{Corner, Grid, area};
use crate::math::{Vec3, smoothstep};

/// Samples along each side of a pixel.
const DENSITY: usize = 3;

/// Toward the lights, in the camera's axes, and half way from the key light to the viewer.
const KEY_LIGHT: Vec3 = Vec3::new(0.46, 0.63, 0.626);
const FILL_LIGHT: Vec3 = Vec3::new(-0.86, -0.1, 0.5);
const HIGHLIGHT: Vec3 = Vec3::new(0.255, 0.349, 0.902);
/// How much still shows of what is under the floor, so that a sunken foot can be told from a missing one.
const SUNKEN_OPACITY: f32 = 0.4;

/// The nearest triangle at a sample.
#[derive(Debug, Clone, Copy, Default)]
struct Hit {
    /// 0 where there is none.
    nearness: f32,
    triangle: u32,
}

struct Projected<'a> {
    body: &'a Meshes,
    skinned: &'a Skinned,
    camera: &'a Camera,
    grid: Grid,
    corners: Vec<Corner>,
    nearness: Vec<f32>,
}

pub(super) fn draw(canvas: &mut Canvas, camera: &Camera, body: &Meshes, skinned: &Skinned) {
    let places: Vec<_> = skinned.points.iter().map(|&point| camera.project(point)).collect();
    let grid = Grid::around(&places, 0.0, canvas.size, DENSITY);
    let (corners, nearness) = places.iter().map(|place| (grid.corner(place), place.z)).unzip();
    let projected = Projected { body, skinned, camera, grid, corners, nearness };
    let (hits, width) = (projected.hits(), grid.size[0] * DENSITY);
    let mut seen = Vec::<(u32, Rgba)>::with_capacity(DENSITY * DENSITY);
    for (y, band) in hits.chunks_exact(width * DENSITY).enumerate() {
        for x in 0..grid.size[0] {
            let mut sum = Rgba::zeros();
            seen.clear();
            // The middle sample comes first, so that it is the one shaded where it can be.
            for (right, down) in [(1, 1), (1, 0), (0, 1), (2, 1), (1, 2), (0, 0), (2, 0), (0, 2), (2, 2)] {
                let hit = band[down * width + x * DENSITY + right];
                if hit.nearness > 0.0 {
                    let known = seen.iter().find(|(triangle, _)| *triangle == hit.triangle).map(|&(_, colour)| colour);
                    sum += known.unwrap_or_else(|| {
                        let sample = [x * DENSITY + right, y * DENSITY + down];
                        let colour = projected.shade(&body.triangles[hit.triangle as usize], sample);
                        seen.push((hit.triangle, colour));
                        colour
                    });
                }
            }
            if sum.w > 0.0 {
                let (colour, cover) = (sum.xyz() * (255.0 / sum.w), sum.w / (DENSITY * DENSITY) as f32);
                canvas.blend([grid.origin[0] + x, grid.origin[1] + y], colour.into(), cover);
            }
        }
    }
}

#[inline]
fn mix<const N: usize>(values: [nalgebra::SVector<f32, N>; 3], weights: Vec3) -> nalgebra::SVector<f32, N> {
    values[0] * weights.x + values[1] * weights.y + values[2] * weights.z
}

impl Projected<'_> {
    fn hits(&self) -> Vec<Hit> {
        let mut hits = vec![Hit::default(); self.grid.sample_count()];
        for (index, triangle) in self.body.triangles.iter().enumerate() {
            let material = &self.body.surfaces[triangle.surface as usize].material;
            if !material.double_sided && !self.faces_camera(triangle) {
                continue;
            }
            let nearness = Vec3::from(triangle.pick(&self.nearness));
            if !nearness.iter().all(|&corner| corner > 0.0) {
                continue;
            }
            self.grid.fill(triangle.pick(&self.corners), |sample, weights| {
                let hit = Hit { nearness: weights.dot(&nearness), triangle: index as u32 };
                let solid = |cutoff| self.base_colour(triangle, self.in_depth(triangle, weights), 1.0).w >= cutoff;
                if hit.nearness >= hits[sample].nearness && material.cutoff.is_none_or(solid) {
                    hits[sample] = hit;
                }
            });
        }
        hits
    }

    #[inline]
    fn faces_camera(&self, triangle: &Triangle) -> bool {
        (area(triangle.pick(&self.corners)) > 0) != self.skinned.mirrored[triangle.surface as usize]
    }

    /// Corrects the weights of a triangle's corners for perspective.
    #[inline]
    fn in_depth(&self, triangle: &Triangle, weights: Vec3) -> Vec3 {
        let weights = weights.component_mul(&Vec3::from(triangle.pick(&self.nearness)));
        weights / weights.sum()
    }

    /// The unlit colour, over a spot that is `samples` wide.
    #[inline]
    fn base_colour(&self, triangle: &Triangle, weights: Vec3, samples: f32) -> Rgba {
        let colour = mix(triangle.pick(&self.body.colours), weights);
        let Some(texture) = &self.body.surfaces[triangle.surface as usize].material.texture else { return colour };
        let uvs @ [a, b, c] = triangle.pick(&self.body.uvs);
        let footprint = (b - a).perp(&(c - a)).abs() / Grid::in_samples(area(triangle.pick(&self.corners)));
        colour.component_mul(&texture.sample(mix(uvs, weights), footprint * samples * samples))
    }

    /// The lit colour at a sample, multiplied by its opacity.
    fn shade(&self, triangle: &Triangle, sample: [usize; 2]) -> Rgba {
        let weights = self.in_depth(triangle, Grid::weights(triangle.pick(&self.corners), sample));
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
        let colour = (self.base_colour(triangle, weights, DENSITY as f32).xyz() * diffuse).add_scalar(gloss);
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
