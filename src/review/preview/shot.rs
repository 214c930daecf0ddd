//! Filming a lineup: how large each actor is, and how its camera follows it.

use super::camera::Camera;
use super::canvas::{BACKDROP, Canvas};
use super::floor::{Floor, TILE, cast_shadow};
use super::{Actor, Lineup, PictureFormat, PreviewOptions, View, shade};
use crate::math::{Aabb, Vec3};
use crate::{Result, parallel};

/// A figure less than this share of the tallest is taken to be in other units, and is enlarged to match it.
const SMALLEST_SHARE: f32 = 0.45;
/// The camera stands still unless an actor strays farther than this, in heights of the tallest.
const LEEWAY: f32 = 0.3;
/// The camera follows an actor's mean place over this many seconds each way, which hides a stride's sway.
const SMOOTHING: f32 = 0.5;
/// A close-up shows at least this far around its joint, in heights of the actor.
const CLOSE_UP: f32 = 0.13;

#[derive(Debug)]
pub(super) struct Shot<'a> {
    pub lineup: Lineup<'a>,
    pub times: Vec<f32>,
    /// For each actor.
    tracks: Vec<Track>,
    cameras: Vec<Camera>,
}

/// How an actor is followed.
#[derive(Debug)]
struct Track {
    /// The size on the set of one of its file's units.
    scale: f32,
    /// The point that the camera keeps to, on each frame.
    path: Vec<Vec3>,
    /// The floor, as it lies around that point.
    floor: Floor,
}

impl<'a> Shot<'a> {
    pub fn new(lineup: Lineup<'a>, times: Vec<f32>, options: &PreviewOptions) -> Result<Self> {
        let tallest = lineup.actors.iter().map(|actor| actor.figure.size).fold(0.0, f32::max);
        let (mut tracks, mut framed) = (Vec::new(), Vec::new());
        for actor in &lineup.actors {
            let size = actor.figure.size;
            let scale = 1.0 / if size < SMALLEST_SHARE * tallest { size } else { tallest };
            let (track, points) = match &options.close_up {
                Some(joint) => Track::close_up(actor, &times, scale, actor.figure.node_called(joint)?),
                None => Track::new(actor, &times, scale, options),
            };
            tracks.push(track);
            framed.push(points);
        }
        let mut view = options.view;
        if let (Some(joint), Some(actor), View::ThreeQuarter) = (&options.close_up, lineup.actors.last(), view)
            && actor.figure.is_on_left(actor.figure.node_called(joint)?)
        {
            view = View::ThreeQuarterLeft;
        }
        Ok(Self { cameras: Camera::framing(&framed, view, options.cell), lineup, times, tracks })
    }

    /// The cell of one actor on one frame.
    pub fn draw(&self, actor: usize, frame: usize, options: &PreviewOptions) -> Canvas {
        let (track, camera, actor) = (&self.tracks[actor], self.cameras[actor], &self.lineup.actors[actor]);
        let (camera, body) = (camera.moved(track.path[frame]), &actor.figure.body);
        let pose = actor.pose(self.times[frame], track.scale);
        let skinned = body.skinned(&pose.tree, &pose.world);
        let mut canvas = Canvas::new(options.cell, BACKDROP);
        let camera = match actor.camera.as_ref().filter(|_| options.view == View::Camera) {
            // The floor is drawn only for a level camera that stands outside it.
            Some((node, yfov)) => Camera::through(&pose.world[*node], yfov.at(self.times[frame]), options.cell),
            None => {
                Floor { centre: track.floor.centre + on_floor(track.path[frame]), ..track.floor }
                    .draw(&mut canvas, &camera);
                cast_shadow(&mut canvas, &camera, &skinned.points, &body.triangles);
                camera
            }
        };
        shade::draw(&mut canvas, &camera, body, &skinned);
        actor.annotate(&mut canvas, &camera, &pose, options);
        canvas
    }
}

fn on_floor(point: Vec3) -> Vec3 {
    Vec3::new(point.x, 0.0, point.z)
}

impl Track {
    /// Returns it with all that its camera must show, measured from the path.
    fn new(actor: &Actor, times: &[f32], scale: f32, options: &PreviewOptions) -> (Self, Vec<Vec3>) {
        let outline = |time: f32| actor.outline(&actor.pose(time, scale));
        let middle = |points: &[Vec3]| on_floor(Aabb::of(points.iter().copied()).centre());
        // By frame: the actor's place, and then the points that frame it.
        let seen = parallel::all(times.len(), |frame| {
            let points = outline(times[frame]);
            Vec::from_iter([middle(&points)].into_iter().chain(Camera::outermost(&points, options.view)))
        });
        // A film's frames are near enough together to stand for the times between them.
        let place = |time: f32| match times.partition_point(|&own| own <= time) {
            after if options.format == PictureFormat::Gif && (1..times.len()).contains(&after) => {
                let share = (time - times[after - 1]) / (times[after] - times[after - 1]);
                seen[after - 1][0].lerp(&seen[after][0], share)
            }
            _ => middle(&outline(time)),
        };
        let path = follow(times, actor.duration(), place);
        let subject = Vec::from_iter(
            seen.iter().zip(&path).flat_map(|(points, anchor)| points.iter().map(move |it| it - anchor)),
        );
        let bounds = Aabb::of(subject.iter().copied());
        // With whole pairs of tiles in its travel, a cycle loops without a jump.
        let travel = (place(actor.duration()) - place(0.0)).amax();
        let pairs = (travel / (2.0 * TILE)).round();
        let tile = if options.format == PictureFormat::Gif && pairs >= 1.0 { travel / (2.0 * pairs) } else { TILE };
        let floor = Floor { centre: on_floor(bounds.centre()), radius: 0.5 + 0.5 * bounds.size().xz().norm(), tile };
        (Self { scale, path, floor }, subject)
    }

    /// The same for a camera that keeps to one `node`, and shows all the skin that goes with it.
    fn close_up(actor: &Actor, times: &[f32], scale: f32, node: usize) -> (Self, Vec<Vec3>) {
        let path = times.iter().map(|&time| actor.pose(time, scale).world[node].column(3).xyz()).collect();
        let radius = scale * actor.figure.reach_of(node).max(CLOSE_UP * actor.figure.size);
        let around = [Vec3::x(), Vec3::y(), Vec3::z()].into_iter().flat_map(|axis| [axis * radius, axis * -radius]);
        (Self { scale, path, floor: Floor { centre: Vec3::zeros(), radius: 1.0, tile: TILE } }, around.collect())
    }
}

/// A smooth path at `times` that keeps near `place`, or a single point if that is near enough.
fn follow(times: &[f32], duration: f32, place: impl Fn(f32) -> Vec3) -> Vec<Vec3> {
    const STEPS: i32 = 3;
    let range = Aabb::of(times.iter().map(|&time| place(time)));
    let (start, end, reach) = (place(0.0), place(duration), SMOOTHING.min(duration));
    if range.size().norm() < LEEWAY {
        return vec![range.centre(); times.len()];
    }
    // Reflecting through the ends keeps a steady pace steady right up to them.
    let extended = |time: f32| match time {
        _ if time < 0.0 => 2.0 * start - place(-time),
        _ if time > duration => 2.0 * end - place(2.0 * duration - time),
        _ => place(time),
    };
    let mean = |time: f32| {
        let around = (-STEPS..=STEPS).map(|step| extended(time + reach * step as f32 / STEPS as f32));
        around.sum::<Vec3>() / (2 * STEPS + 1) as f32
    };
    times.iter().map(|time| mean(time.min(duration))).collect()
}
