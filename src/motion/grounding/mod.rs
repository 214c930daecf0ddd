//! Putting a take with a bad floor on the ground, before it is retargeted.
//!
//! Video and inertial capture gets joint rotations about right and the root's path wrong: it is tilted, it drifts up
//! and down, or it never moves. Each correction here moves the whole body rigidly, so no pose changes.

mod drift;
mod fixed_root;
mod support_points;
mod tilt;

use self::support_points::SupportPoints;
use self::tilt::Slope;
use super::Motion;
use crate::body::BodyRef;
use crate::body::figure::view::{BodyView, Seen};
use crate::clip::Clip;
use crate::math::{Frames, Quat, Transform, Vec3, Wide, splat, transform};
use crate::solve::Poses;

/// Planting the feet takes out a floor that is off by less than this, so such a take is left as it is.
const SOUND: f32 = 0.06;
/// How gently what is left under planted feet is taken out.
const SETTLING_SECONDS: f32 = 0.2;
/// All of it is taken out where feet are planted for this share of that time.
const PLANTED_SHARE: f32 = 0.4;
/// A body that stands for less than this in all may never be meant to, and shows no floor.
const LEAST_STANDING_SECONDS: f32 = 0.2;

/// Corrects the root's path in the `poses` that `clip` gave, so that planted feet are on the floor and still. Returns
/// whether it changed them.
///
/// Jumps, stairs and seats stay. So does every clip that is sound, has IK goals, or is not of a person with feet.
pub(crate) fn ground_take<'a>(body: impl Into<BodyRef<'a>>, clip: &Clip, poses: &mut Poses) -> bool {
    let body = body.into();
    let has_feet = body.humanoid().is_some() && body.figure().legs().iter().all(|leg| leg.end.is_some());
    // Goals are authored against a floor.
    if !has_feet || !clip.goals.is_empty() || poses.timing().frames() < 3 {
        return false;
    }
    let mut take = Take { body, clip, poses };
    let points = take.support_points();
    let Some(level) = level_of_origin(&take, &points) else { return mend_floor(take, points) };
    take.lower(&vec![level; points.timeline.frames]);
    let points = take.support_points();
    mend_floor(take, points);
    true
}

/// The height of the take's ground, if that is the level of the file's origin and the rest pose stands elsewhere. Mixamo
/// does this to a model that was uploaded with its middle at the origin.
fn level_of_origin(take: &Take, points: &SupportPoints) -> Option<f32> {
    let figure = take.body.figure();
    let level = -figure.floor / figure.size;
    let on_it = Vec::from_iter(points.ground.iter().copied().filter(|ground| (ground - level).abs() < SOUND));
    let is_floor = level.abs() > 2.0 * SOUND && 2 * on_it.len() > points.ground.len();
    // Without a mesh, the soles are only estimated, so their own level is the better floor.
    is_floor.then(|| on_it.iter().sum::<f32>() / on_it.len() as f32)
}

/// Corrects a fixed root, tilt and drift. Returns whether there was any.
fn mend_floor(mut take: Take, mut points: SupportPoints) -> bool {
    if points.standing.iter().filter(|&&stands| stands).count() <= points.timeline.span(LEAST_STANDING_SECONDS) {
        return false;
    }
    if let Some(shifts) = fixed_root::path(&take, &points) {
        take.shift(&shifts);
        return true;
    }

    let slope = tilt::slope(&points);
    match slope {
        Slope::Level => {}
        Slope::Ramp => return false,
        Slope::Tilted(levelling) => {
            take.carry(|_| levelling);
            points = take.support_points();
        }
    }
    let drift = drift::heights(&points);
    if slope == Slope::Level && !drift::is_fault(&points, &drift) {
        return false;
    }
    take.lower(&drift);
    take.lower(&take.heights_of_planted_feet());
    true
}

/// The poses that are being corrected.
struct Take<'a, 'b> {
    body: BodyRef<'a>,
    clip: &'b Clip,
    poses: &'b mut Poses,
}

impl Take<'_, '_> {
    fn support_points(&self) -> SupportPoints {
        SupportPoints::of(&BodyView::new(self.body.figure(), self.poses, Seen::Directly), self.clip)
    }

    /// Moves the body on each frame. Moves are in figure space, with heights from its floor, on a standard leg.
    fn carry(&mut self, on_frame: impl Fn(usize) -> Transform) {
        let figure = self.body.figure();
        let to_world = figure.axes * Transform::from(Vec3::y() * figure.floor);
        let moves = Frames::<Transform<Wide>>::from_fn(self.poses.timing().frames(), |frame| {
            let own = on_frame(frame);
            transform(own.translation.vector * figure.size, own.rotation)
        });
        let [to_world, from_world] = [to_world, to_world.inverse()].map(splat::<Transform<Wide>>);
        self.poses.carry(|block| to_world * moves.blocks()[block] * from_world);
    }

    fn shift(&mut self, shifts: &[Vec3]) {
        self.carry(|frame| transform(shifts[frame], Quat::identity()));
    }

    fn lower(&mut self, heights: &[f32]) {
        self.carry(|frame| transform(Vec3::y() * -heights[frame], Quat::identity()));
    }

    /// How high the body still is while a foot is planted on the floor. It fades to 0 away from those frames.
    fn heights_of_planted_feet(&self) -> Vec<f32> {
        let (motion, points) = (Motion::new(self.body, self.clip, self.poses, false), self.support_points());
        let (mut heights, mut weights) = (vec![0.0; points.timeline.frames], vec![0.0; points.timeline.frames]);
        for (stance, frames) in motion.feet.iter().flat_map(|foot| foot.spans(&motion.timeline)) {
            for frame in frames.filter(|_| stance.level == 0.0) {
                (heights[frame], weights[frame]) = (points.lowest[frame], 1.0);
            }
        }
        let [heights, weights] =
            [heights, weights].map(|values| filtered(&values, |values| points.timeline.blur(values, SETTLING_SECONDS)));
        heights.iter().zip(weights).map(|(height, weight)| height / weight.max(PLANTED_SHARE)).collect()
    }
}

/// Applies one of a timeline's filters to plain values.
fn filtered(values: &[f32], filter: impl FnOnce(&mut Frames<Wide>)) -> Vec<f32> {
    let mut frames = Frames::from_fn(values.len(), |frame| values[frame]);
    filter(&mut frames);
    frames.iter().collect()
}

/// The most that any two values differ by.
fn extent(values: impl Iterator<Item = f32>) -> f32 {
    let (least, most) = values.fold((f32::MAX, f32::MIN), |(least, most), value| (least.min(value), most.max(value)));
    (most - least).max(0.0)
}
