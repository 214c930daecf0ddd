//! The few points of a foot that can touch the ground, skinned as the mesh skins them.

use nalgebra::Matrix3;
use simba::simd::{SimdComplexField, SimdPartialOrd, SimdValue};

use super::humanoid::Humanoid;
use super::shape::Flesh;
use crate::math::{Frames, LANES, Lanes, Quat, Vec3, Wide, about, splat, up_within};
use crate::rig::{JointId, Rig, Side, SkinVertex};

/// The most points in a sole, and how near, in metres on a standard leg, they must stay to the mesh's lowest.
const MOST_POINTS: usize = 40;
const FIT_TOLERANCE: f32 = 0.001;
/// Points this near the lowest one touch the ground too.
const TOUCHING: f32 = 0.005;
/// A point goes with the foot alone if the shin moves it no more than this.
const RIGID: f32 = 0.001;
/// A flat foot turns on its heel only if that slips this many times less than its ball, in squares.
const BALL_LIKING: f32 = 25.0;

/// Where a foot is. The rotations are turns from the reference pose.
#[derive(Debug, Clone, Copy)]
pub(super) struct FootPose {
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
pub(super) struct FootTrack<'a> {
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

/// A foot at rest, in figure space.
pub(super) struct FootJoints {
    /// The foot and the toes. They are the same if it has no toes.
    pub joints: [JointId; 2],
    pub ankle: Vec3,
    /// Where the toes' joint is.
    pub ball: Vec3,
    /// The turns of the foot, the toes and the shin from rest to the reference pose.
    pub to_reference: [Quat; 3],
}

/// A vertex lies at the ankle plus each of these offsets, turned by the foot, the toes and the shin.
type Point = [Vec3; 3];

fn with_count(point: Point) -> (Point, usize) {
    (point, 3 - point[1..].iter().rev().take_while(|offset| **offset == Vec3::zeros()).count())
}

/// A point as it would be if the shin had no hold on it.
fn as_pivot(point: &Point) -> (Point, usize) {
    with_count([point[0] + point[2], point[1], Vec3::zeros()])
}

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
pub(super) struct Sole {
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
    /// Whether the shin has a noticeable hold on its underside.
    pub follows_shin: bool,
}

impl Sole {
    /// The level of the floor, and both soles.
    pub fn fit_both(body: &Humanoid, flesh: &Flesh) -> (f32, [Self; 2]) {
        let meshes = Side::BOTH.map(|side| {
            let (leg, toes) = (&body.legs[side as usize], body.toes(side));
            let to_reference = [leg.end, toes, leg.lower].map(|joint| body.to_reference[joint]);
            let foot = FootJoints { joints: [leg.end, toes], ankle: leg.tip, ball: body.at_rest(toes), to_reference };
            foot_vertices(&body.rig, &foot, flesh.vertices, flesh.to_figure)
        });
        let meshed = meshes.iter().all(|(points, _)| !points.is_empty());
        let floor = if meshed { meshes[0].1.min(meshes[1].1) } else { bare_floor(body) };
        let soles = Side::BOTH.map(|side| {
            let points =
                if meshed { outermost(&meshes[side as usize].0, body.size) } else { under_joints(body, side, floor) };
            let leg = &body.legs[side as usize];
            let front = points.iter().map(|point| point.iter().sum::<Vec3>().z).fold(0.0, f32::max);
            let ball = body.offset_from(leg.end, body.at_rest(body.toes(side))).z;
            let bends = points.iter().any(|point| point[1].z > 0.01 * body.size) && ball > 0.0;
            let lever = if bends { ball.min(front) } else { front };
            let is_rigid = |point: &&Point| point[2].norm() < RIGID * body.size;
            let is_low = |point: &&Point| leg.tip.y + point.iter().sum::<Vec3>().y < floor + 4.0 * TOUCHING * body.size;
            let follows_shin = points.iter().filter(is_low).any(|point| !is_rigid(&point));
            let mut stand_ins = under_joints(body, side, floor);
            stand_ins.truncate(if follows_shin || stand_ins.len() > 1 { 2 } else { 0 });
            if let Some(under_ball) = stand_ins.get_mut(1).filter(|_| bends) {
                // Toes that stay flat as the heel rises turn about their joint, and take the ground under it along.
                let joint = body.offset_from(leg.end, body.at_rest(body.toes(side)));
                *under_ball = [joint, under_ball[0] - joint, Vec3::zeros()];
            }
            let pivots = stand_ins.iter().chain(points.iter().filter(is_rigid)).take(MOST_POINTS);
            let pivots = pivots.map(as_pivot).collect();
            let points = points.iter().copied().map(with_count).collect();
            Self {
                underside: spread(&meshes[side as usize].0, floor - leg.tip.y + 0.05 * body.size),
                points,
                pivots,
                touching: TOUCHING * body.size,
                lever,
                toe_length: front - lever,
                follows_shin,
                has_joint_pivots: stand_ins.len() == 2,
            }
        });
        (floor, soles)
    }

    /// The sole of a paw, from vertices in figure space.
    pub fn of_paw(rig: &Rig, paw: &FootJoints, vertices: &[SkinVertex], size: f32) -> Self {
        let (mut points, _) = foot_vertices(rig, paw, vertices, Quat::identity());
        if points.is_empty() {
            points.push([Vec3::zeros(); 3]);
        }
        let points = outermost(&points, size);
        let pivots = points.iter().map(as_pivot).collect();
        Self {
            points: points.into_iter().map(with_count).collect(),
            pivots,
            touching: TOUCHING * size,
            ..Self::default()
        }
    }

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

/// The vertices that mostly follow a foot, and the height of the lowest at rest.
fn foot_vertices(rig: &Rig, foot: &FootJoints, vertices: &[SkinVertex], to_figure: Quat) -> (Vec<Point>, f32) {
    let FootJoints { joints: [end, toes], ankle, ball, to_reference } = *foot;
    let part_of: Vec<_> = (0..rig.joints().len())
        .map(|joint| {
            if toes != end && rig.carries(toes, joint) {
                1
            } else if rig.carries(end, joint) {
                0
            } else {
                2
            }
        })
        .collect();
    let (mut points, mut lowest) = (Vec::new(), f32::MAX);
    for vertex in vertices {
        let mut shares = [0.0; 3];
        for (&joint, weight) in vertex.joints.iter().zip(vertex.weights) {
            shares[part_of.get(joint as usize).copied().unwrap_or(2)] += weight;
        }
        if shares[2] < 0.5 {
            let position = to_figure * vertex.position;
            let from_ankle = |part: usize, point: Vec3| to_reference[part] * (point - ankle);
            let with_foot = from_ankle(0, position) * shares[0] + from_ankle(0, ball) * shares[1];
            points.push([
                with_foot,
                to_reference[1] * (position - ball) * shares[1],
                from_ankle(2, position) * shares[2],
            ]);
            lowest = lowest.min(position.y);
        }
    }
    (points, lowest)
}

/// Without a mesh, the floor is at height 0 if the feet stand near it, and otherwise just under them.
fn bare_floor(body: &Humanoid) -> f32 {
    let leg = &body.legs[0];
    let in_foot = (leg.end..body.rest.len()).filter(|&joint| body.rig.carries(leg.end, joint));
    let lowest = in_foot.map(|joint| body.at_rest(joint).y).fold(leg.tip.y, f32::min);
    if (-0.02 * body.size..0.3 * body.size).contains(&lowest) {
        0.0
    } else {
        (lowest - 0.01 * body.size).min(leg.tip.y - if leg.has_end() { 0.07 * body.size } else { 0.0 })
    }
}

/// A sole from the rest pose alone: the floor under the ankle, under the toes, and a little beyond them.
fn under_joints(body: &Humanoid, side: Side, floor: f32) -> Vec<Point> {
    let (leg, toes) = (&body.legs[side as usize], body.toes(side));
    let under = |point: Vec3| Vec3::new(point.x, floor, point.z);
    let with_foot = |point: Vec3| body.to_reference[leg.end] * (point - leg.tip);
    let mut points = vec![[with_foot(under(leg.tip)), Vec3::zeros(), Vec3::zeros()]];
    let (ball, ahead) = (body.at_rest(toes), under(body.at_rest(toes)) - under(leg.tip));
    if toes != leg.end && ahead.z > 0.02 * body.size {
        points.push([with_foot(under(ball)), Vec3::zeros(), Vec3::zeros()]);
        // Toes curve up at the tip, which keeps it from being the pivot.
        let tip = under(ball) + ahead * 0.4 + Vec3::y() * 3.0 * TOUCHING * body.size;
        points.push([with_foot(ball), body.offset_from(toes, tip), Vec3::zeros()]);
    }
    points
}

/// Picks vertices below a height from the ankle, each the farthest from those before it.
fn spread(vertices: &[Point], below: f32) -> Vec<Point> {
    let at_rest = vertices.iter().map(|point| (point, point.iter().sum::<Vec3>(), f32::MAX));
    let mut low: Vec<_> = at_rest.filter(|(_, place, _)| place.y < below).collect();
    let farthest = std::iter::from_fn(|| {
        let &(point, place, _) =
            low.iter().filter(|(.., distance)| *distance > 0.0).max_by(|a, b| a.2.total_cmp(&b.2))?;
        low.iter_mut().for_each(|(_, other, distance)| *distance = distance.min((*other - place).norm_squared()));
        Some(*point)
    });
    farthest.take(MOST_POINTS).collect()
}

/// Picks the vertices that are lowest in some pose of the foot, most telling first.
fn outermost(vertices: &[Point], size: f32) -> Vec<Point> {
    // Tilts that walking uses are tried closely, and matter most.
    let usual =
        (-10..=14).flat_map(|pitch| [-24.0, -10.0, -3.0, 3.0, 10.0, 24.0].map(|roll| (pitch as f32 * 6.0, roll, 1.0)));
    let unusual =
        (-3..=4).flat_map(|pitch| [-90.0, -55.0, 0.0, 55.0, 90.0].map(|roll| (pitch as f32 * 45.0, roll, 0.25)));
    let mut trials = Vec::new();
    for (pitch, roll, importance) in usual.chain(unusual) {
        let up_for = |pitch: f32| {
            (about(Vec3::z(), f32::to_radians(roll)) * about(Vec3::x(), pitch.to_radians())).inverse() * Vec3::y()
        };
        trials.push(([up_for(pitch); 3], importance));
        trials.push(([up_for(pitch), up_for(pitch - pitch.clamp(0.0, 55.0)), up_for(pitch + 25.0)], importance));
        if pitch.abs() < 20.0 {
            // A foot that is down also meets raised toes, and the shin of a deep crouch.
            trials.push(([up_for(pitch), up_for(pitch - 20.0), up_for(pitch + 45.0)], importance));
        }
    }
    let ups = [0, 1, 2].map(|part| Frames::<Vec3<Wide>>::from_fn(trials.len(), |trial| trials[trial].0[part]));
    let ups: Vec<_> = (0..ups[0].blocks().len()).map(|block| [0, 1, 2].map(|part| ups[part].blocks()[block])).collect();

    let best = ups.iter().map(|up| {
        vertices.iter().enumerate().fold((Wide::splat(f32::MAX), Wide::ZERO), |(lowest, which), (index, vertex)| {
            let height = coordinate(vertex, up, 3);
            (lowest.at_most(height), Wide::splat(index as f32).select(height.simd_lt(lowest), which))
        })
    });
    let best: Vec<_> = best.collect();
    let (mut chosen, mut reached) = (Vec::new(), vec![Wide::splat(1e9); ups.len()]);
    while chosen.len() < MOST_POINTS {
        let gap =
            |trial: usize| (reached[trial / LANES] - best[trial / LANES].0).extract(trial % LANES) * trials[trial].1;
        let widest = (0..trials.len())
            .max_by(|&a, &b| gap(a).total_cmp(&gap(b)))
            .filter(|&trial| gap(trial) > FIT_TOLERANCE * size);
        let Some(trial) = widest else { break };
        let vertex = vertices[best[trial / LANES].1.extract(trial % LANES) as usize];
        reached.iter_mut().zip(&ups).for_each(|(reached, up)| *reached = reached.at_most(coordinate(&vertex, up, 3)));
        chosen.push(vertex);
    }
    chosen
}
