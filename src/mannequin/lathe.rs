//! Closed shapes of round or elliptic section.

use std::f32::consts::TAU;

use super::Paint;
use crate::math::{Vec3, perpendicular, unit_or};
use crate::rig::JointId;

/// The outline of a shape: shares of its length, each with the share of its radius there.
pub(super) type Outline = [(f32, f32)];

pub(super) const BALL: &Outline =
    &[(0.0, 0.0), (0.067, 0.5), (0.25, 0.866), (0.5, 1.0), (0.75, 0.866), (0.933, 0.5), (1.0, 0.0)];
/// A ball that is too small or too hidden to need more rings.
pub(super) const BEAD: &Outline = &[(0.0, 0.0), (0.146, 0.707), (0.5, 1.0), (0.854, 0.707), (1.0, 0.0)];
/// Full near its start and slim at its end, like a muscle.
pub(super) const LIMB: &Outline =
    &[(0.02, 0.0), (0.06, 0.68), (0.16, 0.95), (0.33, 1.0), (0.64, 0.82), (0.93, 0.62), (0.98, 0.0)];

#[derive(Debug, Clone, Copy)]
pub(super) struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// Round its piece and back, and along it, each from 0 to 1.
    pub uv: [f32; 2],
    pub paint: Paint,
    pub joint: JointId,
}

#[derive(Debug, Default)]
pub(super) struct Mesh {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

/// A cross-section. The first and the last of a shape have no radius.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ring {
    pub centre: Vec3,
    /// Along the shape's `across`, and at right angles to that.
    pub radii: [f32; 2],
    pub joint: JointId,
}

/// What all the rings of a shape share.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lathe {
    paint: Paint,
    sides: usize,
    /// Roughly the direction of the first radius.
    across: Vec3,
    /// The height at which the shape is cut off flat.
    floor: f32,
}

impl Lathe {
    pub fn new(paint: Paint, sides: usize) -> Self {
        Self { paint, sides, across: Vec3::x(), floor: f32::MIN }
    }

    pub fn across(self, across: Vec3) -> Self {
        Self { across, ..self }
    }

    pub fn standing_on(self, floor: f32) -> Self {
        Self { floor, ..self }
    }
}

/// The rings of a profile that runs between two points.
pub(super) fn rings(profile: &Outline, [from, to]: [Vec3; 2], radii: [f32; 2], joint: JointId) -> Vec<Ring> {
    let ring = |&(along, share): &(f32, f32)| Ring {
        centre: from.lerp(&to, along),
        radii: radii.map(|full| full * share),
        joint,
    };
    profile.iter().map(ring).collect()
}

impl Mesh {
    /// A ball at a joint, with its poles along `axis`.
    pub fn ball(&mut self, lathe: Lathe, centre: Vec3, axis: Vec3, radius: f32, joint: JointId) {
        let (reach, profile) = (unit_or(axis, Vec3::y()) * radius, if lathe.sides > 8 { BALL } else { BEAD });
        self.turn(lathe, &rings(profile, [centre - reach, centre + reach], [radius; 2], joint));
    }

    /// Adds a shape whose rings all lie square to the line from the first to the last.
    pub fn turn(&mut self, lathe: Lathe, rings: &[Ring]) {
        let last = rings.len() - 1;
        let Some(axis) = (rings[last].centre - rings[0].centre).try_normalize(1e-9) else { return };
        let second = unit_or(axis.cross(&lathe.across), perpendicular(axis));
        let (first, start, sides) = (second.cross(&axis), self.vertices.len(), lathe.sides);
        let spokes: Vec<_> = (0..sides).map(|side| (TAU * side as f32 / sides as f32).sin_cos()).collect();
        for (index, ring) in rings.iter().enumerate() {
            let is_pole = index == 0 || index == last;
            for (side, (sin, cos)) in spokes.iter().enumerate().take(if is_pole { 1 } else { sides }) {
                // Starting on the second radius makes a shape its own mirror image across the first.
                let mut position = ring.centre + second * (ring.radii[1] * cos) - first * (ring.radii[0] * sin);
                position.y = position.y.max(lathe.floor);
                let round = if is_pole { 0.5 } else { (2.0 * side as f32 / sides as f32 - 1.0).abs() };
                let uv = [round, index as f32 / last as f32];
                self.vertices.push(Vertex {
                    position,
                    normal: Vec3::zeros(),
                    uv,
                    paint: lathe.paint,
                    joint: ring.joint,
                });
            }
        }
        let at = |ring: usize, side: usize| match ring {
            0 => start,
            _ => start + 1 + (ring - 1) * sides + if ring == last { 0 } else { side % sides },
        };
        for (ring, side) in (0..last).flat_map(|ring| (0..sides).map(move |side| (ring, side))) {
            self.face([at(ring, side), at(ring, side + 1), at(ring + 1, side + 1), at(ring + 1, side)]);
        }
        self.vertices[start..].iter_mut().for_each(|vertex| vertex.normal = unit_or(vertex.normal, axis));
    }

    /// Adds four corners, two of which are the same at a pole.
    fn face(&mut self, corners @ [a, b, c, d]: [usize; 4]) {
        let diagonal = |from: usize, to: usize| self.vertices[to].position - self.vertices[from].position;
        let normal = diagonal(a, c).cross(&diagonal(b, d)).try_normalize(0.0).unwrap_or_default();
        corners.iter().for_each(|&corner| self.vertices[corner].normal += normal);
        let halves = [(a != b).then_some([a, b, c]), (c != d).then_some([a, c, d])];
        self.triangles.extend(halves.into_iter().flatten().map(|half| half.map(|corner| corner as u32)));
    }
}
