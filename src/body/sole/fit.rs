//! Choosing a sole's points from a mesh, or from the joints where there is none.

use simba::simd::{SimdPartialOrd, SimdValue};

use super::{MOST_POINTS, Point, Sole, coordinate};
use crate::body::humanoid::Humanoid;
use crate::body::shape::Flesh;
use crate::math::{Frames, LANES, Lanes, Quat, Vec3, Wide, about};
use crate::rig::{JointId, Rig, Side, SkinVertex};

// Lengths are metres on a standard leg.
/// How near the lowest of a sole's points must stay to the mesh's lowest.
const FIT_TOLERANCE: f32 = 0.001;
/// Points this near the lowest one touch the ground too.
const TOUCHING: f32 = 0.005;
/// A point goes with the foot alone if the shin moves it no more than this.
const RIGID: f32 = 0.001;

/// A foot at rest, in figure space.
pub(crate) struct FootJoints {
    /// The foot and the toes. They are the same if it has no toes.
    pub joints: [JointId; 2],
    pub ankle: Vec3,
    /// Where the toes' joint is.
    pub ball: Vec3,
    /// The turns of the foot, the toes and the shin from rest to the reference pose.
    pub to_reference: [Quat; 3],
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
            let vertices = if meshed { &meshes[side as usize].0[..] } else { &[] };
            let sole = Self::fit(body, side, vertices, floor);
            if flesh.is_approximate && body.toes(side) == body.legs[side as usize].end {
                sole.standing_on(under_joints(body, side, floor)[0])
            } else {
                sole
            }
        });
        (floor, soles)
    }

    /// With no `vertices`, it is made from the joints.
    fn fit(body: &Humanoid, side: Side, vertices: &[Point], floor: f32) -> Self {
        let leg = &body.legs[side as usize];
        let mut stand_ins = under_joints(body, side, floor);
        let points = if vertices.is_empty() { stand_ins.clone() } else { outermost(vertices, body.size) };
        let front = points.iter().map(|point| point.iter().sum::<Vec3>().z).fold(0.0, f32::max);
        let ball = body.offset_from(leg.end, body.at_rest(body.toes(side)));
        let bends = points.iter().any(|point| point[1].z > 0.01 * body.size) && ball.z > 0.0;
        let lever = if bends { ball.z.min(front) } else { front };
        let is_rigid = |point: &&Point| point[2].norm() < RIGID * body.size;
        let is_low = |point: &&Point| leg.tip.y + point.iter().sum::<Vec3>().y < floor + 4.0 * TOUCHING * body.size;
        let follows_shin = points.iter().filter(is_low).any(|point| !is_rigid(&point));
        stand_ins.truncate(if follows_shin || stand_ins.len() > 1 { 2 } else { 0 });
        if let Some(under_ball) = stand_ins.get_mut(1).filter(|_| bends) {
            // Toes that stay flat as the heel rises turn about their joint, and take the ground under it along.
            *under_ball = [ball, under_ball[0] - ball, Vec3::zeros()];
        }
        Self {
            underside: spread(vertices, floor - leg.tip.y + 0.05 * body.size),
            pivots: stand_ins.iter().chain(points.iter().filter(is_rigid)).take(MOST_POINTS).map(as_pivot).collect(),
            points: points.into_iter().map(with_count).collect(),
            touching: TOUCHING * body.size,
            lever,
            toe_length: front - lever,
            follows_shin,
            stands_flat: false,
            has_joint_pivots: stand_ins.len() == 2,
        }
    }

    /// The same sole, planted flat and held by one point. Its others only keep it out of the ground.
    fn standing_on(self, point: Point) -> Self {
        Self { pivots: vec![as_pivot(&point)], stands_flat: true, ..self }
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
}

fn with_count(point: Point) -> (Point, usize) {
    (point, 3 - point[1..].iter().rev().take_while(|offset| **offset == Vec3::zeros()).count())
}

/// A point as it would be if the shin had no hold on it.
fn as_pivot(point: &Point) -> (Point, usize) {
    with_count([point[0] + point[2], point[1], Vec3::zeros()])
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

    // For each trial, the lowest height and the index of the vertex that has it.
    let mut best = vec![(Wide::splat(f32::MAX), Wide::ZERO); ups.len()];
    for (index, (vertex, parts)) in vertices.iter().copied().map(with_count).enumerate() {
        for ((lowest, which), up) in best.iter_mut().zip(&ups) {
            let height = coordinate(&vertex, up, parts);
            if height.simd_lt(*lowest).0.any() {
                (*lowest, *which) =
                    (lowest.at_most(height), Wide::splat(index as f32).select(height.simd_lt(*lowest), *which));
            }
        }
    }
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
