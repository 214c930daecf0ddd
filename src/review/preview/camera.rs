//! From the set to pixels.
//!
//! On the set, the floor is at y = 0, and a figure at rest faces +Z and is about 1 tall.

use wide::f32x4;

use super::View;
use super::canvas::Point;
use crate::math::{Aabb, Quat, Vec3, about};

/// How far away the camera stands, in radii of what it shows. A long lens keeps proportions true.
const DISTANCE: f32 = 6.0;
/// The share of a cell that is left clear at its left, top, right and bottom. The floor shows in the last.
const MARGINS: [f32; 4] = [0.05, 0.02, 0.05, 0.06];

#[derive(Debug, Clone, Copy)]
pub(super) struct Camera {
    /// From the set's axes to its own: X to the right, Y up, and Z toward the viewer.
    pub turn: nalgebra::Matrix3<f32>,
    pub eye: Vec3,
    /// In pixels.
    focal_length: f32,
    /// Where its axis meets the picture.
    centre: Point,
}

fn orientation(view: View) -> Quat {
    let (around, above): (f32, f32) = match view {
        View::ThreeQuarter => (-42.0, 14.0),
        View::ThreeQuarterLeft => (42.0, 14.0),
        View::Front | View::Camera => (0.0, 9.0),
        View::Back => (180.0, 9.0),
        View::Left => (90.0, 9.0),
        View::Right => (-90.0, 9.0),
        View::Top => (0.0, 90.0),
    };
    about(Vec3::y(), around.to_radians()) * about(Vec3::x(), -above.to_radians())
}

impl Camera {
    /// A camera for each subject, which fits all its points into a cell. They share a scale and a horizon.
    pub fn framing(subjects: &[Vec<Vec3>], view: View, cell: [usize; 2]) -> Vec<Self> {
        let (whole, orientation) = (Aabb::of(subjects.iter().flatten().copied()), orientation(view));
        let distance = DISTANCE * (whole.size().norm() / 2.0).max(0.1);
        let camera = Self {
            turn: orientation.inverse().to_rotation_matrix().into_inner(),
            eye: whole.centre() + orientation * Vec3::z() * distance,
            focal_length: 1.0,
            centre: Point::zeros(),
        };
        let seen = subjects.iter().map(|points| Aabb::of(points.iter().map(|&point| camera.project(point))));
        let seen: Vec<_> = seen.collect();
        let all_seen = Aabb::of(seen.iter().flat_map(|bounds| [bounds.low, bounds.high]));
        let widest = seen.iter().map(|bounds| bounds.size().x).fold(1e-3, f32::max);
        let ([left, top, right, bottom], [width, height]) = (MARGINS, cell.map(|side| side as f32));
        let focal_length =
            (width * (1.0 - left - right) / widest).min(height * (1.0 - top - bottom) / all_seen.size().y.max(1e-3));
        let middle = Point::new(width * (1.0 + left - right), height * (1.0 + top - bottom)) / 2.0;
        let centre = |bounds: &Aabb| middle - Point::new(bounds.centre().x, all_seen.centre().y) * focal_length;
        seen.iter().map(|bounds| Self { focal_length, centre: centre(bounds), ..camera }).collect()
    }

    /// The camera at a `place` on the set, with this vertical field of view.
    pub fn through(place: &nalgebra::Matrix4<f32>, yfov: f32, [width, height]: [usize; 2]) -> Self {
        let axes = [0, 1, 2].map(|axis| place.column(axis).xyz().normalize().transpose());
        let centre = Point::new(width as f32, height as f32) / 2.0;
        let (turn, eye) = (nalgebra::Matrix3::from_rows(&axes), place.column(3).xyz());
        Self { turn, eye, focal_length: centre.y / (yfov / 2.0).tan(), centre }
    }

    /// The few of many points that decide how they are framed.
    pub fn outermost(points: &[Vec3], view: View) -> impl Iterator<Item = Vec3> {
        // Leaning each way toward and away from the camera allows for perspective.
        let sides = [Vec3::x(), -Vec3::x(), Vec3::y(), -Vec3::y()];
        let ways = sides.into_iter().flat_map(|side| [-1.0, 0.0, 1.0].map(|lean| side + Vec3::z() * lean / DISTANCE));
        let orientation = orientation(view);
        ways.map(move |way| orientation * way)
            .filter_map(|way| points.iter().map(|point| (point.dot(&way), point)).max_by(|a, b| a.0.total_cmp(&b.0)))
            .map(|(_, point)| *point)
    }

    pub fn moved(self, by: Vec3) -> Self {
        Self { eye: self.eye + by, ..self }
    }

    /// A point's place in pixels, and its nearness: one over its depth.
    #[inline]
    pub fn project(&self, point: Vec3) -> Vec3 {
        let seen = self.turn * (point - self.eye);
        let nearness = -1.0 / seen.z;
        let scale = self.focal_length * nearness;
        Vec3::new(self.centre.x + seen.x * scale, self.centre.y - seen.y * scale, nearness)
    }

    /// The same for many `points`, each of which is first moved by `fall` times its height.
    pub fn project_all(&self, points: &[Vec3], fall: Vec3) -> Vec<f32x4> {
        let seen = |way: Vec3| {
            f32x4::from_array(
                (self.turn * way)
                    .component_mul(&Vec3::new(self.focal_length, -self.focal_length, -1.0))
                    .push(0.0)
                    .into(),
            )
        };
        let (x, y, z, lift) = (seen(Vec3::x()), seen(Vec3::y() + fall), seen(Vec3::z()), seen(fall * self.eye.y));
        let (centre, in_picture) =
            (f32x4::from_array([self.centre.x, self.centre.y, 0.0, 0.0]), f32x4::from_array([1.0, 1.0, 0.0, 0.0]));
        Vec::from_iter(points.iter().map(|point| {
            let seen = x * (point.x - self.eye.x) + y * (point.y - self.eye.y) + z * (point.z - self.eye.z) + lift;
            (seen * in_picture + f32x4::from_array([0.0, 0.0, 1.0, 0.0])) / seen.to_array()[2] + centre
        }))
    }

    pub fn pixel(&self, point: Vec3) -> Point {
        self.project(point).xy()
    }

    /// The point of the floor that shows at a pixel, unless that is above the horizon.
    pub fn floor_at(&self, pixel: Point) -> Option<Vec3> {
        let ray = self.turn.tr_mul(&Vec3::new(pixel.x - self.centre.x, self.centre.y - pixel.y, -self.focal_length));
        let length = -self.eye.y / ray.y;
        (length > 0.0).then(|| self.eye + ray * length)
    }
}
