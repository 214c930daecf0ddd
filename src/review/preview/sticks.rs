//! Two poses of one skeleton as stick figures, to show how it changed.

use super::View;
use super::camera::Camera;
use super::canvas::{BACKDROP, Canvas, Colour, FAINT_INK, INK, LINE};
use super::floor::{Floor, TILE};
use crate::Result;
use crate::math::{Aabb, Vec3};

const CELL: [usize; 2] = [320, 420];
const VIEWS: [(View, &str); 3] = [(View::Front, "front"), (View::ThreeQuarter, "three-quarter"), (View::Left, "left")];
const OLD: Colour = [222, 72, 40];
const NEW: Colour = [96, 164, 236];

/// A pose as joints and the lines between them, with +Y up and +Z to the front.
#[derive(Debug, Clone, Copy)]
pub(crate) struct StickFigure<'a> {
    /// Where each joint is.
    pub positions: &'a [Vec3],
    /// The joint that each hangs from.
    pub parents: &'a [Option<usize>],
}

/// A PNG of a thin old pose over a thick new one, from three sides. A ring marks one point.
pub(crate) fn compare_poses(
    old: StickFigure,
    new: StickFigure,
    ringed: Option<Vec3>,
    caption: &str,
) -> Result<Vec<u8>> {
    let both = || old.positions.iter().chain(new.positions).copied();
    let bounds = Aabb::of(both());
    let size = bounds.size().max().max(f32::MIN_POSITIVE);
    // The floor is at 0 if the figure is anywhere near it.
    let level = if (0.0..size).contains(&bounds.low.y) { 0.0 } else { bounds.low.y };
    let on_set = |point: Vec3| (point - Vec3::new(bounds.centre().x, level, bounds.centre().z)) / size;
    let subject = [both().map(on_set).chain([Vec3::zeros()]).collect()];

    let (width, height) = (VIEWS.len() * CELL[0], CELL[1] + 3 * LINE);
    let mut canvas = Canvas::new([width, height], BACKDROP);
    for (column, (view, name)) in VIEWS.into_iter().enumerate() {
        let (mut cell, camera) = (Canvas::new(CELL, BACKDROP), Camera::framing(&subject, view, CELL)[0]);
        let pixel = |point: Vec3| camera.pixel(on_set(point));
        Floor { centre: Vec3::zeros(), radius: 0.8, tile: TILE }.draw(&mut cell, &camera);
        for (figure, radius, colour) in [(new, 3.0, NEW), (old, 1.0, OLD)] {
            for (joint, &position) in figure.positions.iter().enumerate() {
                let parent = figure.parents.get(joint).and_then(|&parent| figure.positions.get(parent?));
                cell.line([pixel(position), pixel(*parent.unwrap_or(&position))], radius, colour);
                cell.line([pixel(position); 2], radius + 1.5, colour);
            }
        }
        if let Some(position) = ringed {
            cell.ring(pixel(position), 11.0, 1.5, INK);
        }
        let left = column * CELL[0];
        canvas.paste(&cell, [left, 2 * LINE]);
        canvas.write(name, left..left + CELL[0], height - LINE, 0.5, FAINT_INK);
    }
    canvas.write(caption, 0..width, 0, 0.0, INK);
    for (column, (name, colour)) in [("■ old", OLD), ("■ new", NEW)].into_iter().enumerate() {
        canvas.write(name, column * 3 * LINE..width, LINE, 0.0, colour);
    }
    canvas.to_png()
}
