//! The way that a body goes over the ground, without its sway: what an engine calls root motion.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, TAU};

use super::Motion;
use crate::body::figure::Region;
use crate::math::{Frames, Quat, Vec3, Wide, about, splat, twist_angle, up_within};
use crate::rig::{JointId, STANDARD_LEG};

/// Sway is what is faster than this, in seconds. A stride takes about one.
const SWAY_SECONDS: f32 = 0.7;
/// The hips sway this far from their path. Farther off, the path follows them, over these seconds in turn.
const WIDEST_SWAY: f32 = 0.12;
const CATCH_UP_SECONDS: [f32; 3] = [0.4, 0.2, 0.1];
/// Hips that come back to where they were have only leaned, if they went no farther than this.
const WIDEST_LEAN: f32 = 0.45;
/// A body that ends less turned than this, and never turns by twice as much, has only twisted.
pub(crate) const LEAST_TURN: f32 = 30f32.to_radians();
/// A clip that starts this near the origin was put there by its animator, who also chose a heading that is this near
/// forward, unless it turns: a fighter stands sideways.
const AT_ORIGIN: f32 = 0.15;
const NEAR_ORIGIN: f32 = 0.3;
const NEARLY_FORWARD: f32 = 35f32.to_radians();
/// A body that goes this far, this nearly ahead, back or to one side, is going exactly that way.
const SHORTEST_COURSE: f32 = 0.8;
const NEARLY_ON_COURSE: f32 = 15f32.to_radians();
/// A source's root joint rests this near the floor, and one that rises by less stays on it.
const ON_FLOOR: f32 = 0.15;

/// Where a body is on each frame.
#[derive(Debug, Clone)]
pub(crate) struct Path {
    /// How far the point under its hips has moved from rest.
    pub places: Frames<Vec3<Wide>>,
    /// How far it has turned to the left, in radians that go on past a whole turn.
    pub headings: Frames<Wide>,
}

fn level(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, 0.0, vector.z)
}

/// How far an angle is from the nearest multiple of `step`.
fn off_grid(angle: f32, step: f32) -> f32 {
    angle - (angle / step).round() * step
}

impl Motion<'_> {
    /// The source's own root curve if it has one, or else the steady part of what its hips do.
    pub(crate) fn path(&self) -> Path {
        if let Some(excerpt) = &self.excerpt {
            return excerpt.path(self.timing());
        }
        let (view, figure) = (&self.view, self.view.figure);
        let at_rest = splat::<Vec3<Wide>>(figure.centre_at_rest);
        let hips = view.each(|block| {
            let mut moved = (view.centre(block) - at_rest) / splat::<Wide>(figure.size);
            moved.y = splat(0.0);
            moved
        });
        // The hips and the chest swing against each other in a stride, so their mean is steadier than either.
        let [of_hips, of_chest] = [figure.body_root, self.joint_of(Region::Chest)].map(|joint| self.headings_of(joint));
        let turns =
            Frames::from_fn(hips.len(), |at| of_hips.get(at) + off_grid(of_chest.get(at) - of_hips.get(at), TAU) / 2.0);
        let mut roots = self.body.rig().lineage(figure.body_root);
        roots
            .find_map(|joint| self.path_of_root(joint, &hips, &turns))
            .unwrap_or_else(|| self.steady_path(&hips, &turns))
    }

    /// The place and the heading with which its `path` starts, or that of the long clip that it is an excerpt of.
    pub(crate) fn start_of(&self, path: &Path) -> (Vec3, f32) {
        let path = self.excerpt.as_ref().map_or(path, |excerpt| &excerpt.overview.path);
        (path.places.get(0), path.headings.get(0))
    }

    fn joint_of(&self, region: Region) -> JointId {
        let figure = self.view.figure;
        figure.part(region).map_or(figure.body_root, |part| figure.parts[part].joints[0])
    }

    /// Whether no foot ever leaves its place.
    pub(super) fn stands_throughout(&self) -> bool {
        let steps = self.timeline.steps();
        let stays = |foot: &super::Support| foot.stances.iter().any(|stance| stance.last - stance.first >= steps);
        !self.feet.is_empty() && self.feet.iter().all(stays)
    }

    /// A joint's heading on each frame. That means nothing while it is upside down, so it changes evenly then.
    fn headings_of(&self, joint: JointId) -> Frames<Wide> {
        let turns = self.view.each(|block| self.view.turn(joint, block));
        let (mut headings, mut known) = (vec![0.0; turns.len()], None::<usize>);
        for (frame, turn) in turns.iter().enumerate().filter(|(_, turn)| up_within::<f32>(*turn).y > -0.3) {
            let own = twist_angle(turn, Vec3::y());
            let (before, from) = known.map_or((0, own), |before| (before, headings[before]));
            let change = off_grid(own - from, TAU);
            for (since, heading) in headings[before..=frame].iter_mut().enumerate() {
                *heading = from + change * since as f32 / (frame - before).max(1) as f32;
            }
            known = Some(frame);
        }
        Frames::from_fn(turns.len(), |frame| headings[frame.min(known.unwrap_or(0))])
    }

    /// The path of a `joint`, if it is a root: upright on the floor, moving, and with the `hips` over it.
    fn path_of_root(&self, joint: JointId, hips: &Frames<Vec3<Wide>>, turns: &Frames<Wide>) -> Option<Path> {
        let (view, figure, rig) = (&self.view, self.view.figure, self.body.rig());
        let rest = figure.axes.inverse() * rig.rest_position(joint);
        let is_driven = rig.lineage(joint).any(|above| view.poses.driven()[above] != Default::default());
        if !is_driven || (rest.y - figure.floor).abs() > ON_FLOOR * figure.size {
            return None;
        }
        let (poses, headings) = (view.each(|block| view.joint(joint, block)), self.headings_of(joint));
        let to_centre = level(figure.centre_at_rest - rest);
        let mut places = Frames::<Vec3<Wide>>::from_fn(poses.len(), |frame| {
            let centre = poses.get(frame).translation.vector + about(Vec3::y(), headings.get(frame)) * to_centre;
            (centre - rest - to_centre) / figure.size
        });
        let (first, last) = (places.get(0), places.len() - 1);
        let climbs = places.iter().any(|place| (place.y - first.y).abs() > ON_FLOOR);
        let moves = climbs
            || places.iter().any(|place| level(place - first).norm() > 0.02)
            || headings.iter().any(|heading| (heading - headings.get(0)).abs() > 0.1);
        let is_upright = poses.iter().all(|pose| up_within::<f32>(pose.rotation).y > 0.99);
        let is_under_hips =
            hips.iter().zip(places.iter()).all(|(hips, place)| level(hips - place).norm() < STANDARD_LEG);
        let turn_left_over = turns.get(last) - turns.get(0) - (headings.get(last) - headings.get(0));
        let height = splat::<Wide>(f32::from(climbs));
        places.update(|_, place| place.y = (place.y - splat(first.y)) * height);
        (moves && is_upright && is_under_hips && off_grid(turn_left_over, TAU).abs() < FRAC_PI_2)
            .then_some(Path { places, headings })
    }

    fn steady_path(&self, hips: &Frames<Vec3<Wide>>, turns: &Frames<Wide>) -> Path {
        let (frames, last, stands) = (hips.len(), hips.len() - 1, self.stands_throughout());
        let turned = Frames::from_fn(frames, |frame| Vec3::x() * (turns.get(frame) - turns.get(0)));
        let turned = self.without_sway(&turned, f32::MAX);
        let ends_turned = turned.get(last).x.abs() >= LEAST_TURN;
        let is_turning = !stands && (ends_turned || turned.iter().any(|turn| turn.x.abs() >= 2.0 * LEAST_TURN));
        let turn = |frame: usize| if is_turning { turned.get(frame).x } else { 0.0 };

        let travel = hips.get(last) - hips.get(0);
        let straight = |frame: usize| hips.get(0) + travel * self.progress(frame);
        let widest = (0..frames).map(|frame| (hips.get(frame) - straight(frame)).norm()).fold(0.0, f32::max);
        let steady = match travel.norm() < WIDEST_SWAY {
            _ if stands && self.ground_velocity == Vec3::zeros() => Frames::from_fn(frames, |_| hips.get(0)),
            true if widest < WIDEST_LEAN => Frames::from_fn(frames, straight),
            false if widest < WIDEST_SWAY && self.timeline.looped => Frames::from_fn(frames, straight),
            _ => self.without_sway(hips, WIDEST_SWAY),
        };

        let first_heading = self.first_heading(hips.get(0), (!is_turning).then_some(travel), turns);
        let to_origin = if hips.get(0).norm() < AT_ORIGIN { -hips.get(0) } else { Vec3::zeros() };
        Path {
            places: Frames::from_fn(frames, |frame| steady.get(frame) + about(Vec3::y(), turn(frame)) * to_origin),
            headings: Frames::from_fn(frames, |frame| first_heading + turn(frame)),
        }
    }

    /// The way that a body faces at its `start`. It has a `course` if it never turns.
    fn first_heading(&self, start: Vec3, course: Option<Vec3>, turns: &Frames<Wide>) -> f32 {
        // A body that keeps its heading may hold its trunk sideways throughout, and its head tells the way.
        let gazes = course.map(|_| self.headings_of(self.joint_of(Region::Head)));
        let count = 1 + self.timeline.span(if course.is_some() { 1.0 } else { 0.1 });
        let turned = turns.iter().take(count).chain(gazes.iter().flat_map(|gazes| gazes.iter().take(count)));
        let ahead: Vec3 = turned.map(|heading| Quat::from_axis_angle(&Vec3::y_axis(), heading) * Vec3::z()).sum();
        let facing = ahead.x.atan2(ahead.z);

        let is_placed = start.norm() < NEAR_ORIGIN
            && facing.abs() < if course.is_some() { NEARLY_FORWARD } else { NEARLY_ON_COURSE };
        if let Some(course) = course.filter(|course| course.norm() > SHORTEST_COURSE) {
            let bearing = course.x.atan2(course.z);
            let is_plotted = is_placed && off_grid(bearing, FRAC_PI_4).abs() < 0.01;
            let off_course = off_grid(bearing - facing, FRAC_PI_2);
            if !is_plotted && off_course.abs() < NEARLY_ON_COURSE {
                return facing + off_course;
            }
        }
        if is_placed { 0.0 } else { facing }
    }

    /// From 0 on the first frame to 1 on the last.
    fn progress(&self, frame: usize) -> f32 {
        (self.timing().time(frame) / self.timing().duration().max(f64::MIN_POSITIVE)) as f32
    }

    /// A smooth track that has the same ends as this one, and stays about `within` a distance of it.
    fn without_sway(&self, track: &Frames<Vec3<Wide>>, within: f32) -> Frames<Vec3<Wide>> {
        let (frames, last) = (track.len(), track.len() - 1);
        let between_ends = |of: &Frames<Vec3<Wide>>, frame: usize| of.get(0).lerp(&of.get(last), self.progress(frame));
        let mut steady = Frames::<Vec3<Wide>>::from_fn(frames, |frame| between_ends(track, frame));
        let catching_up = CATCH_UP_SECONDS.map(|seconds| (seconds, within));
        // Smoothing cuts corners, and a second pass over what is left gives most of that back.
        for (seconds, slack) in [(SWAY_SECONDS, 0.0); 2].into_iter().chain(catching_up) {
            let excess = Frames::from_fn(frames, |frame| {
                let apart = track.get(frame) - steady.get(frame);
                apart - apart.cap_magnitude(slack)
            });
            let excess = self.timeline.blur_points(&excess, seconds);
            steady = Frames::from_fn(frames, |frame| {
                // The ends are held from nearby, so that the middle of a long take stays where it is.
                let near = |end: usize| {
                    let reach = self.timeline.span(2.0 * seconds).clamp(1, last.max(1)) as f32;
                    excess.get(end) * crate::math::smoothstep(reach, 0.0, frame.abs_diff(end) as f32)
                };
                let at_ends = if self.timeline.looped { excess.get(0) } else { near(0) + near(last) };
                steady.get(frame) + excess.get(frame) - at_ends
            });
        }
        steady
    }
}
