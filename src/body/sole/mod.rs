//! The few points of a foot that can touch the ground, skinned as the mesh skins them.

mod fit;

use nalgebra::Matrix3;
use simba::simd::{SimdComplexField, SimdPartialOrd, SimdValue};

pub(crate) use self::fit::FootJoints;
use crate::math::{Frames, LANES, Lanes, Quat, Vec3, Wide, splat, up_within};

/// The most points in a sole.
const MOST_POINTS: usize = 40;
/// A flat foot turns on its heel only if that slips this many times less than its ball, in squares.
const BALL_LIKING: f32 = 25.0;

/// Where a foot is. The rotations are turns from the reference pose.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FootPose {
    pub ankle: Vec3<Wide>,
    /// Of the foot, the toes and the shin.
    pub turns: [Quat<Wide>; 3],
}

impl FootPose {
    /// The same foot one frame later. `next` is the following block, if there is one.
    pub fn advanced(&self, next: Option<&Self>) -> Self {
        let first = if next.is_some() { 0 } else { LANES - 1 };
        let next = next.unwrap_or(self);
        let shift = |now: Wide, next: Wide| {
            Wide::from_lanes(|lane| if lane + 1 < LANES { now.extract(lane + 1) } else { next.extract(first) })
        };
        let turns = [0, 1, 2]
            .map(|part| Quat::new_unchecked(self.turns[part].coords.zip_map(&next.turns[part].coords, shift).into()));
        Self { ankle: self.ankle.zip_map(&next.ankle, shift), turns }
    }

    fn matrices(&self) -> [Matrix3<Wide>; 3] {
        self.turns.map(|turn| turn.to_rotation_matrix().into_inner())
    }
}

/// One foot through a whole clip.
pub(crate) struct FootTrack<'a> {
    pub sole: &'a Sole,
    /// By block.
    pub poses: Vec<FootPose>,
    /// What it rolls over, from the ankle.
    pub ball: Vec3,
    pub has_ankle: bool,
    /// The level of its body's floor, and that body's leg over the standard leg.
    pub floor: f32,
    pub size: f32,
}

/// A vertex lies at the ankle plus each of these offsets, turned by the foot, the toes and the shin.
type Point = [Vec3; 3];

/// One coordinate of a point, measured from the ankle, given that row of each rotation matrix.
#[inline(always)]
fn coordinate(point: &Point, rows: &[Vec3<Wide>; 3], parts: usize) -> Wide {
    (1..parts).fold(rows[0].dot(&splat::<Vec3<Wide>>(point[0])), |sum, part| {
        sum + rows[part].dot(&splat::<Vec3<Wide>>(point[part]))
    })
}

fn rows(matrices: &[Matrix3<Wide>; 3], axis: usize) -> [Vec3<Wide>; 3] {
    [0, 1, 2].map(|part| matrices[part].row(axis).transpose())
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Sole {
    /// Each with the number of its offsets that are in use.
    points: Vec<(Point, usize)>,
    /// More of its vertices, spread evenly, for ground that is not flat.
    underside: Vec<Point>,
    /// The points that it can be held by: none that the shin drags along.
    pivots: Vec<(Point, usize)>,
    /// Whether the first two pivots are under the ankle and the ball. A foot that is flat turns on those.
    has_joint_pivots: bool,
    touching: f32,
    /// How far the foot reaches ahead of the ankle without bending, or 0 if that is not known.
    pub lever: f32,
    /// How far toes that can bend reach beyond that.
    pub toe_length: f32,
    /// Whether it must not roll from heel to toe.
    pub stands_flat: bool,
    /// Whether the shin has a noticeable hold on its underside.
    pub follows_shin: bool,
}

impl Sole {
    /// The same sole where the ground is not level, so that any of its points may be the one that touches.
    pub fn on_a_slope(&self) -> Self {
        Self { touching: 1e9, has_joint_pivots: false, ..self.clone() }
    }

    /// Its points, and more along its middle, where the edge of a step could come up between them.
    pub fn outline(&self, pose: &FootPose) -> Vec<Vec3<Wide>> {
        let place = |point: &Point| {
            (0..3).fold(pose.ankle, |sum, part| sum + pose.turns[part] * splat::<Vec3<Wide>>(point[part]))
        };
        let at_rest = |point: &&Point| point.iter().sum::<Vec3>();
        let points = || self.points.iter().map(|(point, _)| point);
        let bottom = points().map(|point| at_rest(&point).y).fold(f32::MAX, f32::min) + 4.0 * self.touching;
        let underside = || points().filter(|point| at_rest(point).y < bottom);
        let by_length = |a: &&Point, b: &&Point| at_rest(a).z.total_cmp(&at_rest(b).z);
        let ends = underside().min_by(by_length).map(place).zip(underside().max_by(by_length).map(place));
        let middle = ends
            .into_iter()
            .flat_map(|(heel, toe)| (1..10).map(move |step| heel + (toe - heel) * splat::<Wide>(step as f32 / 10.0)));
        points().chain(&self.underside).map(place).chain(middle).collect()
    }

    /// The height of the sole's lowest point.
    pub fn lowest(&self, pose: &FootPose) -> Wide {
        let up = pose.turns.map(up_within);
        pose.ankle.y
            + self
                .points
                .iter()
                .fold(Wide::splat(f32::MAX), |lowest, (point, parts)| lowest.at_most(coordinate(point, &up, *parts)))
    }

    /// How far the ground carries the stillest touching point from one pose to the next, or would
    /// have to. It is level, and measured against `ground_step`, the ground's own movement.
    pub fn slip(&self, now: &FootPose, next: &FootPose, ground_step: Vec3<Wide>) -> Vec3<Wide> {
        let (before, after) = (now.matrices(), next.matrices());
        let change = [0, 1, 2].map(|part| after[part] - before[part]);
        let (up, along_x, along_z) = (rows(&before, 1), rows(&change, 0), rows(&change, 2));
        let heights = &mut [Wide::ZERO; MOST_POINTS][..self.pivots.len()];
        heights
            .iter_mut()
            .zip(&self.pivots)
            .for_each(|(height, (point, parts))| *height = coordinate(point, &up, *parts));
        let ceiling =
            heights.iter().fold(Wide::splat(f32::MAX), |lowest, &height| lowest.at_most(height)) + splat(self.touching);

        let ankle = next.ankle - now.ankle - ground_step;
        let (mut slip, mut least) = (Vec3::zeros(), Wide::splat(f32::MAX));
        let flat = match &self.pivots[..] {
            [heel, ball, ..] if self.has_joint_pivots => {
                let tilting = coordinate(&ball.0, &rows(&change, 1), 1) - coordinate(&heel.0, &rows(&change, 1), 1);
                heights[0].at_least(heights[1]).simd_le(ceiling)
                    & tilting.simd_abs().simd_lt(splat(0.1 * self.touching))
            }
            _ => ceiling.simd_lt(ceiling),
        };
        // A wide foot that twists would swap between its corners too, so a ball that is down is preferred to them.
        let on_ball = if self.has_joint_pivots { heights[1] } else { splat(f32::MAX) }.simd_le(ceiling);
        for (index, ((point, parts), height)) in self.pivots.iter().zip(&*heights).enumerate() {
            let touches = if index < 2 { height.simd_le(ceiling) } else { height.simd_le(ceiling) & !on_ball };
            if touches.0.any() {
                // The ball is held by the foot's own part of it, so that toes that bend turn about a still joint.
                let parts = if index == 1 && self.has_joint_pivots { 1 } else { *parts };
                let (x, z) =
                    (ankle.x + coordinate(point, &along_x, parts), ankle.z + coordinate(point, &along_z, parts));
                // A flat foot that swapped between heel and ball on every step would hold neither still.
                let liking = if index == 1 { splat::<Wide>(BALL_LIKING).select(flat, Wide::ONE) } else { Wide::ONE };
                let stiller = touches & (x * x + z * z).simd_lt(least * liking);
                (slip.x, slip.z, least) =
                    (x.select(stiller, slip.x), z.select(stiller, slip.z), (x * x + z * z).select(stiller, least));
            }
        }
        slip
    }

    /// [`Self::slip`] from each frame to the next, for the blocks that `wanted` picks.
    pub fn slips(
        &self,
        poses: &[FootPose],
        ground_steps: &Frames<Vec3<Wide>>,
        wanted: impl Fn(usize) -> bool + Sync,
    ) -> Frames<Vec3<Wide>> {
        Frames::from_blocks(ground_steps.len(), |block| match wanted(block) {
            true => {
                self.slip(&poses[block], &poses[block].advanced(poses.get(block + 1)), ground_steps.blocks()[block])
            }
            false => Vec3::zeros(),
        })
    }
}
