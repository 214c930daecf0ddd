//! Where spheres, capsules, boxes and the floor overlap.

use super::Shape;
use crate::math::{Placed, Transform, Vec3, unit_or};
use crate::rig::{Capsule, OrientedBox};

/// How often the search for a segment's nearest point to a box halves its range.
const HALVINGS: usize = 12;
/// A pair of edges decides a contact only if it is this much shallower than every face, which steadies resting boxes.
const EDGE_BIAS: f32 = 1.05;

/// A point at which two solids overlap.
#[derive(Debug, Clone, Copy)]
pub(super) struct Collision {
    pub point: Vec3,
    /// From the first solid toward the second.
    pub normal: Vec3,
    pub depth: f32,
}

impl Collision {
    fn flipped(self) -> Self {
        Self { normal: -self.normal, ..self }
    }

    fn placed(self, frame: &Transform) -> Self {
        Self { point: frame.place(self.point), normal: frame.rotation * self.normal, ..self }
    }
}

/// A shape in the world. A sphere is a capsule of no length.
#[derive(Debug, Clone, Copy)]
pub(super) enum Solid {
    Capsule(Capsule),
    Box(OrientedBox),
}

impl Solid {
    pub fn new(shape: Shape, frame: &Transform) -> Self {
        match shape {
            Shape::Sphere { radius } => Self::Capsule(Capsule { ends: [frame.position(); 2], radius }),
            Shape::Capsule { radius, half_length } => {
                let half = frame.rotation * Vec3::new(0.0, half_length, 0.0);
                Self::Capsule(Capsule { ends: [frame.position() - half, frame.position() + half], radius })
            }
            Shape::Box { half_size } => Self::Box(OrientedBox { frame: *frame, half_size }),
        }
    }

    /// Adds its contacts with a second solid.
    pub fn touch(&self, other: &Self, out: &mut Vec<Collision>) {
        match (self, other) {
            (Self::Capsule(first), Self::Capsule(second)) => out.extend(capsules(first, second)),
            (Self::Box(first), Self::Capsule(second)) => out.extend(box_and_capsule(first, second)),
            (Self::Capsule(first), Self::Box(second)) => {
                out.extend(box_and_capsule(second, first).map(Collision::flipped))
            }
            (Self::Box(first), Self::Box(second)) => boxes(first, second, out),
        }
    }

    /// Adds the contacts of a level floor with it.
    pub fn touch_floor(&self, level: f32, out: &mut Vec<Collision>) {
        let below =
            |point: Vec3| (point.y < level).then(|| Collision { point, normal: Vec3::y(), depth: level - point.y });
        match self {
            Self::Capsule(Capsule { ends, radius }) => {
                let distinct = &ends[..if ends[0] == ends[1] { 1 } else { 2 }];
                out.extend(distinct.iter().filter_map(|end| below(end - Vec3::y() * *radius)));
            }
            Self::Box(OrientedBox { frame, half_size }) => {
                let corner = |bits: usize| Vec3::from_fn(|axis, _| half_size[axis] * [-1.0, 1.0][bits >> axis & 1]);
                out.extend((0..8).filter_map(|bits| below(frame.place(corner(bits)))));
            }
        }
    }
}

fn capsules(first: &Capsule, second: &Capsule) -> Option<Collision> {
    let ((along, gap), reach) = (first.nearest_approach(second.ends), first.radius + second.radius);
    (gap.norm_squared() < reach * reach).then(|| {
        let normal = unit_or(gap, Vec3::x());
        let point = second.ends[0].lerp(&second.ends[1], along) - normal * second.radius;
        Collision { point, normal, depth: reach - gap.norm() }
    })
}

fn box_and_capsule(solid: &OrientedBox, capsule: &Capsule) -> Option<Collision> {
    let ([start, end], half) = (capsule.ends.map(|end| solid.frame.localize(end)), solid.half_size);
    let (centre, way) = ((start + end) / 2.0, end - start);
    if (centre.abs() - way.abs() / 2.0 - half).max() > capsule.radius {
        return None;
    }
    // The distance from a box is convex along a segment, so the sign of its slope leads to the least.
    let outside = |point: Vec3| point - point.sup(&-half).inf(&half);
    let (mut nearest, mut stride) = (centre, way / 4.0);
    for _ in 0..HALVINGS {
        let slope = outside(nearest).dot(&way);
        if slope == 0.0 {
            break;
        }
        nearest -= stride * slope.signum();
        stride /= 2.0;
    }
    let gap = outside(nearest);
    let (normal, distance, core) = if gap.norm_squared() > 1e-7 {
        (gap.normalize(), gap.norm(), nearest)
    } else {
        // The segment itself is in the box, and leaves by the shortest way.
        let faces = [Vec3::x(), Vec3::y(), Vec3::z()];
        let across = faces.into_iter().filter_map(|face| face.cross(&way).try_normalize(1e-4));
        let separation = |axis: Vec3| centre.dot(&axis).abs() - way.dot(&axis).abs() / 2.0 - half.dot(&axis.abs());
        let axis = faces.into_iter().chain(across).max_by(|&a, &b| separation(a).total_cmp(&separation(b)))?;
        let normal = axis * centre.dot(&axis).signum();
        let lean = way.dot(&normal);
        let deepest = if lean.abs() < 1e-4 { nearest } else { centre - way * (0.5 * lean.signum()) };
        (normal, separation(axis), deepest)
    };
    let contact = Collision { point: core - normal * capsule.radius, normal, depth: capsule.radius - distance };
    (contact.depth > 0.0).then(|| contact.placed(&solid.frame))
}

/// Finds the axis on which two boxes overlap least: a face's normal, or the one across two edges.
fn boxes(first: &OrientedBox, second: &OrientedBox, out: &mut Vec<Collision>) {
    let relative = first.frame.inv_mul(&second.frame);
    let (axes, centre) = (relative.rotation.to_rotation_matrix().into_inner(), relative.position());
    let overlap = |axis: &Vec3| {
        first.half_size.dot(&axis.abs()) + second.half_size.dot(&axes.tr_mul(axis).abs()) - centre.dot(axis).abs()
    };
    let own = |index: usize| Vec3::ith(index, 1.0);
    let mut best = (f32::MAX, 0, Vec3::x());
    for index in 0..15 {
        let (axis, bias) = match index {
            0..3 => (Some(own(index)), 1.0),
            3..6 => (Some(axes.column(index - 3).into()), 1.0),
            _ => (own(index / 3 - 2).cross(&axes.column(index % 3)).try_normalize(1e-3), EDGE_BIAS),
        };
        let Some(axis) = axis else { continue };
        let depth = overlap(&axis);
        if depth <= 0.0 {
            return;
        } else if depth * bias < best.0 {
            best = (depth, index, axis * centre.dot(&axis).signum());
        }
    }
    let (depth, index, normal) = best;
    match index {
        0..3 => out.extend(against_face(first, index, second)),
        3..6 => out.extend(against_face(second, index - 3, first).map(Collision::flipped)),
        _ => {
            let edge = |half: Vec3, toward: Vec3, along: usize| {
                let mut corners = [half.zip_map(&toward, f32::copysign); 2];
                corners[1][along] *= -1.0;
                corners
            };
            let near = Capsule { ends: edge(first.half_size, normal, index / 3 - 2), radius: 0.0 };
            let far = edge(second.half_size, -axes.tr_mul(&normal), index % 3).map(|end| relative.place(end));
            let point = far[0].lerp(&far[1], near.nearest_approach(far).0);
            out.push(Collision { point, normal, depth }.placed(&first.frame));
        }
    }
}

/// The corners of the nearest face of `other` that lie under a face of `solid`, once it is clipped to that.
fn against_face(solid: &OrientedBox, axis: usize, other: &OrientedBox) -> impl Iterator<Item = Collision> + use<> {
    let (frame, half, relative) = (solid.frame, solid.half_size, solid.frame.inv_mul(&other.frame));
    let normal = Vec3::ith(axis, relative.position()[axis].signum());
    let toward = relative.rotation.inverse() * -normal;
    let face = toward.iamax();
    let corner = |[along, across]: [f32; 2]| {
        let mut signs = Vec3::repeat(toward[face].signum());
        (signs[(face + 1) % 3], signs[(face + 2) % 3]) = (along, across);
        relative.place(signs.component_mul(&other.half_size))
    };
    let mut polygon = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(corner).to_vec();
    for side in [(axis + 1) % 3, (axis + 2) % 3] {
        for sign in [-1.0, 1.0] {
            polygon = clipped(&polygon, |point| point[side] * sign - half[side]);
        }
    }
    let contacts =
        polygon.into_iter().map(move |point| Collision { point, normal, depth: half[axis] - point.dot(&normal) });
    contacts.filter(|contact| contact.depth > 0.0).map(move |contact| contact.placed(&frame))
}

/// The part of a polygon on which `excess` is not positive.
fn clipped(polygon: &[Vec3], excess: impl Fn(&Vec3) -> f32) -> Vec<Vec3> {
    let mut kept = Vec::with_capacity(8);
    for (index, from) in polygon.iter().enumerate() {
        let to = &polygon[(index + 1) % polygon.len()];
        let (here, there) = (excess(from), excess(to));
        kept.extend((here <= 0.0).then_some(*from));
        kept.extend(((here <= 0.0) != (there <= 0.0)).then(|| from.lerp(to, here / (here - there))));
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::{Quat, transform};

    fn deepest(first: (Shape, Transform), second: (Shape, Transform)) -> Option<Collision> {
        let mut contacts = Vec::new();
        Solid::new(first.0, &first.1).touch(&Solid::new(second.0, &second.1), &mut contacts);
        contacts.into_iter().max_by(|a, b| a.depth.total_cmp(&b.depth))
    }

    #[test]
    fn a_contact_says_how_to_part_two_shapes() {
        let (mut random, mut touching) = (fastrand::Rng::with_seed(1), 0);
        let mut solid = |kind: usize| {
            let mut vector = || Vec3::from_fn(|_, _| random.f32() + 0.1);
            let size = vector();
            let shapes = [
                Shape::Sphere { radius: size.x },
                Shape::Capsule { radius: size.x / 2.0, half_length: size.y },
                Shape::Box { half_size: size },
            ];
            (shapes[kind % 3], transform(vector() * 2.0, Quat::from_scaled_axis(vector() * 5.0)))
        };
        for case in 0..1800 {
            let (first, second) = (solid(case), solid(case / 3));
            let Some(contact) = deepest(first, second) else { continue };
            touching += 1;
            let after = |distance: f32| {
                let moved = Transform::from(contact.normal * distance) * second.1;
                deepest(first, (second.0, moved)).map_or(0.0, |contact| contact.depth)
            };
            assert!(after(contact.depth + 2e-3) == 0.0, "{first:?} {second:?}");
            assert!(contact.depth < 0.05 || after(contact.depth * 0.5) > 0.0, "{first:?} {second:?}");
        }
        assert!((400..1400).contains(&touching), "{touching}");
    }
}
