//! Choosing the vertices that stand for a part of the skin: those that are outermost in some pose.

use std::f32::consts::TAU;

use simba::simd::{SimdValue, WideF32x4};

use super::extents::Extents;
use super::part::{Part, Probe, Share};
use super::{FigureLimb, Region, Sole};
use crate::math::{Aabb, Frames, LANES, Lanes, Placed, Quat, Transform, Vec3, Wide, about, splat, transform};
use crate::rig::{JointId, Rig, SkinVertex};

/// The most vertices that stand for the underside of a foot.
const MOST_UNDERSIDE: usize = 24;
/// The most vertices of a part, other than a foot, that are tried in each bent pose.
const MOST_BENT: usize = 300;
/// Vertices this near a foot's lowest are its underside, in metres on a standard leg.
const UNDERSIDE: f32 = 0.004;

/// A skeleton at rest in figure space, and the poses that its parts are tried in.
pub(crate) struct RestPose<'a> {
    rig: &'a Rig,
    world: &'a [Transform],
    /// Each joint's turn from rest to the reference pose.
    to_reference: &'a [Quat],
    /// For each joint, the one that moves its vertices: itself, or one above it that clips drive.
    follows: Vec<JointId>,
    /// Each joint's place and turn, with the limbs folded one way and another.
    bent: [Vec<Transform>; 2],
}

/// How closely probes follow a mesh.
#[derive(Clone, Copy)]
pub(crate) struct Detail<'a> {
    /// Directions, each with how much it matters. They come in pairs that mirror each other.
    pub directions: &'a [(Vec3, f32)],
    /// How far the mesh may stand out beyond the probes.
    pub tolerance: f32,
    pub most_bent: usize,
    pub most_probes: usize,
}

impl<'a> Detail<'a> {
    pub fn coarse(stature: f32) -> Self {
        static DIRECTIONS: std::sync::LazyLock<Vec<(Vec3, f32)>> =
            std::sync::LazyLock::new(|| paired(spiral(60).map(|way| (way, 1.0))));
        Self { directions: &DIRECTIONS, tolerance: 0.008 * stature, most_bent: MOST_BENT, most_probes: 64 }
    }

    /// For a foot. The tilts that walking uses are tried closely, and matter most.
    pub fn fine(size: f32) -> Self {
        static DIRECTIONS: std::sync::LazyLock<Vec<(Vec3, f32)>> = std::sync::LazyLock::new(|| {
            let tilts = (-10..=14).flat_map(|pitch| [2.0, 10.0, 24.0].map(|roll| (pitch, roll)));
            let down = |(pitch, roll): (i32, f32)| {
                let turn = about(Vec3::z(), roll.to_radians()) * about(Vec3::x(), (pitch as f32 * 6.0).to_radians());
                (turn.inverse() * -Vec3::y(), 1.0)
            };
            paired([(0, 0.0)].into_iter().chain(tilts).map(down).chain(spiral(70).map(|way| (way, 0.5))))
        });
        Self { directions: &DIRECTIONS, tolerance: 0.0012 * size, most_bent: 4 * MOST_BENT, most_probes: 64 }
    }
}

impl<'a> RestPose<'a> {
    /// `driven` are the joints that clips turn. `folds` has, for some joints, a turn in each of two bent poses.
    pub fn new(
        rig: &'a Rig,
        world: &'a [Transform],
        to_reference: &'a [Quat],
        driven: impl Iterator<Item = JointId>,
        folds: &[(JointId, [Quat; 2])],
    ) -> Self {
        let mut follows = vec![usize::MAX; world.len()];
        driven.for_each(|joint| follows[joint] = joint);
        let mut own_folds = vec![[Quat::identity(); 2]; world.len()];
        folds.iter().for_each(|&(joint, turns)| own_folds[joint] = turns);
        let mut bent = [Vec::with_capacity(world.len()), Vec::with_capacity(world.len())];
        for (joint, spec) in rig.joints().iter().enumerate() {
            if follows[joint] != joint {
                follows[joint] = spec.parent.map_or(joint, |parent| follows[parent]);
            }
            for (pose, fold) in bent.iter_mut().zip(own_folds[joint]) {
                let posed = spec.parent.map_or(Transform::identity(), |parent| {
                    let offset = to_reference[parent] * (world[joint].position() - world[parent].position());
                    pose[parent] * transform(offset, fold)
                });
                pose.push(posed);
            }
        }
        Self { rig, world, to_reference, follows, bent }
    }

    pub fn at(&self, joint: JointId) -> Vec3 {
        self.world[joint].position()
    }

    /// A point of the rest pose, as an offset from a joint.
    pub fn offset(&self, joint: JointId, point: Vec3) -> Vec3 {
        self.to_reference[joint] * (point - self.at(joint))
    }

    /// A vertex as a probe of a part with these `joints`, which gain any that it needs.
    /// If the part is `closed`, joints that do not hang below its own have no hold on it.
    fn probe(&self, vertex: &SkinVertex, joints: &mut Vec<JointId>, closed: bool) -> Probe {
        let mut probe = Probe { place: self.offset(joints[0], vertex.position), ..Probe::default() };
        for (&joint, weight) in vertex.joints.iter().zip(vertex.weights).filter(|(_, weight)| *weight > 0.0) {
            let joint = Some(self.follows[joint as usize]).filter(|&it| !closed || self.rig.carries(joints[0], it));
            let joint = joint.unwrap_or(joints[0]);
            let slot = joints.iter().position(|&known| known == joint).unwrap_or_else(|| {
                joints.push(joint);
                joints.len() - 1
            });
            let known = probe.shares().iter().position(|share| share.slot == slot).unwrap_or(probe.count);
            let weight = probe.shares[known].weight + weight;
            probe.shares[known] = Share { slot, weight, offset: self.offset(joint, vertex.position) * weight };
            probe.count = probe.count.max(known + 1);
        }
        probe
    }

    /// Some `vertices` as they lie in one of the bent poses, seen from the joint `own`.
    fn bent_places(&self, pose: usize, own: JointId, vertices: &[&SkinVertex]) -> Vec<Vec3> {
        let skinned = vertices.iter().map(|vertex| {
            let shares = vertex.joints.iter().zip(vertex.weights).filter(|(_, weight)| *weight > 0.0);
            let shares = shares.map(|(&joint, weight)| (self.follows[joint as usize], weight));
            shares
                .map(|(joint, weight)| self.bent[pose][joint].place(self.offset(joint, vertex.position)) * weight)
                .sum()
        });
        skinned.map(|point| self.bent[pose][own].localize(point)).collect()
    }

    /// The part that the joint `own` carries, with probes from among its `vertices`.
    pub fn part(&self, region: Region, own: JointId, vertices: &[&SkinVertex], detail: Detail, closed: bool) -> Part {
        let mut choice = ProbeSearch::new(detail);
        choice.try_pose(&Vec::from_iter(vertices.iter().map(|vertex| self.offset(own, vertex.position))), 1);
        let is_held_by_another = |vertex: &&SkinVertex| {
            let mut shares = vertex.joints.iter().zip(vertex.weights);
            shares.any(|(&joint, weight)| weight > 0.0 && self.follows[joint as usize] != own)
        };
        let mut poses = vec![None];
        if vertices.iter().any(is_held_by_another) {
            let stride = vertices.len().div_ceil(detail.most_bent);
            let some = Vec::from_iter(vertices.iter().copied().step_by(stride));
            for pose in 0..self.bent.len() {
                choice.try_pose(&self.bent_places(pose, own, &some), stride);
                poses.push(Some(pose));
            }
        }
        let chosen = choice.choose(|index, pose| match poses[pose] {
            Some(pose) => self.bent_places(pose, own, &vertices[index..=index])[0],
            None => self.offset(own, vertices[index].position),
        });

        let mut joints = vec![own];
        let probes = Vec::from_iter(chosen.iter().map(|&index| self.probe(vertices[index], &mut joints, closed)));
        let places = || probes.iter().map(|probe| probe.place);
        let bounds = Aabb::of(places());
        let (Aabb { low, high }, centre) = (bounds, bounds.centre());
        let kept = Vec::from_iter(chosen.iter().map(|&index| vertices[index]));
        let bent = poses.iter().flatten().flat_map(|&pose| self.bent_places(pose, own, &kept));
        let slack = bent.map(|place| (place - place.sup(&low).inf(&high)).norm()).fold(0.0, f32::max);
        Part {
            region,
            is_self_contained: joints.iter().all(|&joint| self.rig.carries(own, joint)),
            joints,
            centre,
            slack: 1.5 * slack,
            half_size: bounds.size() / 2.0,
            radius: places().map(|place| (place - centre).norm()).fold(0.0, f32::max),
            extents: Extents::of(places()),
            clearance: vertices.iter().map(|vertex| vertex.position.y).fold(f32::MAX, f32::min),
            probes,
        }
    }

    /// The sole of a foot that was made from these `vertices`, of which there must be one.
    pub fn sole(&self, limb: &FigureLimb, ankle: Vec3, part: &mut Part, vertices: &[&SkinVertex], size: f32) -> Sole {
        let underside = vertices.iter().filter(|vertex| vertex.position.y <= part.clearance + UNDERSIDE * size);
        let dragged = |vertex: &SkinVertex| {
            let shares = vertex.joints.iter().zip(vertex.weights);
            let outside = shares.filter(|&(&joint, _)| !self.rig.carries(limb.last_joint(), joint as usize));
            outside.map(|(_, weight)| weight).sum::<f32>()
        };
        let drags = Vec::from_iter(underside.clone().map(|vertex| dragged(vertex)));
        // A sole that is all the shin's has to be held as it is.
        let is_dragged = drags.iter().any(|&drag| drag > 0.02) && drags.iter().any(|&drag| drag < 0.5);
        let nearest = |point: Vec3| {
            let costs = underside
                .clone()
                .zip(&drags)
                .map(|(&vertex, drag)| ((vertex.position - point).xz().norm() + size * drag, vertex));
            costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(vertices[0], |nearest| nearest.1)
        };
        let own = part.joints[0];
        let ahead = |point: Vec3| (self.offset(own, point) - self.offset(own, ankle)).z;
        let front = vertices.iter().map(|vertex| ahead(vertex.position)).fold(0.0, f32::max);
        let under_ankle = SkinVertex::rigid(own, Vec3::new(ankle.x, part.clearance, ankle.z));
        let heel = self.probe(if is_dragged { &under_ankle } else { nearest(ankle) }, &mut part.joints, false);

        let low = vertices.iter().copied().filter(|vertex| vertex.position.y < part.clearance + 0.05 * size);
        let underside = spread(low).into_iter().map(|vertex| self.probe(vertex, &mut part.joints, false)).collect();

        let bends = |toes: JointId| {
            let is_toe = |vertex: &&SkinVertex| self.follows[vertex.heaviest_joint()] == toes;
            ahead(self.at(toes)) > 0.0 && vertices.iter().any(is_toe)
        };
        let sole = match limb.toes.filter(|&toes| bends(toes)) {
            Some(toes) => {
                let (joint, lever) = (self.at(toes), ahead(self.at(toes)).min(front));
                let toe_joint = Probe::rigid(self.offset(own, joint), 0, self.offset(own, joint));
                let ball = self.probe(nearest(joint + Vec3::z() * 0.2 * (front - lever)), &mut part.joints, false);
                Sole { heel, ball, toe_joint, underside, lever, toe_length: front - lever }
            }
            None => {
                let ball = self.probe(nearest(ankle + Vec3::z() * 0.65 * front), &mut part.joints, false);
                Sole { heel, ball, toe_joint: ball, underside, lever: front, toe_length: 0.0 }
            }
        };
        part.is_self_contained = part.joints.iter().all(|&joint| self.rig.carries(own, joint));
        sole
    }
}

impl Sole {
    /// A hand is held by its middle.
    pub fn of_hand(part: &Part) -> Self {
        let middle = Probe::rigid(part.centre, 0, part.centre);
        Self { heel: middle, ball: middle, toe_joint: middle, ..Self::default() }
    }
}

/// A search for few vertices that reach nearly as far as all do, in each direction and each pose.
struct ProbeSearch<'a> {
    detail: Detail<'a>,
    directions: Frames<Vec3<Wide>>,
    /// Pose by pose, then for each block of directions: how far the farthest vertex is, and its index.
    farthest: Vec<(Wide, Wide)>,
}

impl<'a> ProbeSearch<'a> {
    fn new(detail: Detail<'a>) -> Self {
        let directions = Frames::from_fn(detail.directions.len(), |index| detail.directions[index].0);
        Self { detail, directions, farthest: Vec::new() }
    }

    /// `places` has one vertex in every `stride`.
    fn try_pose(&mut self, places: &[Vec3], stride: usize) {
        let places = Vec::from_iter(places.iter().map(|&place| splat::<Vec3<Wide>>(place)));
        for direction in self.directions.blocks() {
            let (mut farthest, mut which) = (Wide::splat(-1e18), Wide::ZERO);
            let (mut index, stride) = (Wide::ZERO, Wide::splat(stride as f32));
            for place in &places {
                let along = direction.dot(place);
                // Indices only grow, so this takes the place of a slower choice between two.
                which = which.at_least(WideF32x4(index.0 & along.0.simd_gt(farthest.0)));
                (farthest, index) = (farthest.at_least(along), index + stride);
            }
            self.farthest.push((farthest, which));
        }
    }

    /// Picks vertices where the others fall shortest, in mirrored pairs so that left and right are treated alike.
    /// `place` gives a vertex in a pose.
    fn choose(&self, place: impl Fn(usize, usize) -> Vec3) -> Vec<usize> {
        let (ways, blocks) = (self.detail.directions, self.directions.blocks());
        let importance = Frames::<Wide>::from_fn(ways.len(), |index| ways[index].1);
        let (mut chosen, mut reached) = (Vec::new(), vec![Wide::splat(-1e17); self.farthest.len()]);
        for _ in 0..self.detail.most_probes {
            let (mut widest, mut vertex) = (self.detail.tolerance, None);
            for (index, (&(farthest, which), &reached)) in self.farthest.iter().zip(&reached).enumerate() {
                let gaps = (farthest - reached) * importance.blocks()[index % blocks.len()];
                for lane in (0..LANES).filter(|_| gaps.0.simd_gt(self.detail.tolerance).any()) {
                    if gaps.extract(lane) > widest {
                        (widest, vertex) =
                            (gaps.extract(lane), Some([lane & 2, lane | 1].map(|lane| which.extract(lane) as usize)));
                    }
                }
            }
            let Some(pair) = vertex.filter(|_| chosen.len() < self.detail.most_probes) else { break };
            for vertex in pair {
                if chosen.contains(&vertex) {
                    continue;
                }
                for (pose, reached) in reached.chunks_mut(blocks.len()).enumerate() {
                    let place = splat::<Vec3<Wide>>(place(vertex, pose));
                    for (reached, way) in reached.iter_mut().zip(blocks) {
                        *reached = reached.at_least(way.dot(&place));
                    }
                }
                chosen.push(vertex);
            }
        }
        chosen
    }
}

/// Picks some vertices, each the farthest from those before it.
fn spread<'a>(vertices: impl Iterator<Item = &'a SkinVertex>) -> Vec<&'a SkinVertex> {
    let mut left = Vec::from_iter(vertices.map(|vertex| (vertex, f32::MAX)));
    let farthest = std::iter::from_fn(|| {
        let &(vertex, _) = left.iter().filter(|(_, distance)| *distance > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))?;
        for (other, distance) in &mut left {
            *distance = distance.min((other.position - vertex.position).norm_squared());
        }
        Some(vertex)
    });
    farthest.take(MOST_UNDERSIDE).collect()
}

/// Each direction, and then its mirror image.
fn paired(directions: impl Iterator<Item = (Vec3, f32)>) -> Vec<(Vec3, f32)> {
    directions.flat_map(|(way, weight)| [(way, weight), (Vec3::new(-way.x, way.y, way.z), weight)]).collect()
}

/// Directions spread evenly over the left half of the sphere, from straight down.
fn spiral(count: usize) -> impl Iterator<Item = Vec3> {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    (0..count).map(move |index| {
        let y = 2.0 * index as f32 / (count - 1) as f32 - 1.0;
        let ((sin, cos), radius) = ((GOLDEN_ANGLE * index as f32 % TAU / 2.0).sin_cos(), (1.0 - y * y).sqrt());
        Vec3::new(radius * sin, y, radius * cos)
    })
}

/// How a limb's joints turn in the two bent poses: folded up, and stretched out behind.
pub(crate) fn folds(limb: &FigureLimb) -> impl Iterator<Item = (JointId, [Quat; 2])> {
    let turns = |axis: Vec3, degrees: [f32; 2]| degrees.map(|degrees| about(axis, degrees.to_radians()));
    let links = limb.links.iter().enumerate().map(move |(index, &link)| match index {
        0 if limb.is_leg => (link, turns(limb.hinge, [-90.0, 15.0])),
        0 => (link, turns(limb.hinge.cross(&Vec3::z()), [70.0, -70.0])),
        _ => (link, turns(limb.hinge, [if limb.links.len() > 2 { 30.0 } else { 110.0 }, 0.0])),
    });
    let foot = limb.end.filter(|_| limb.is_leg).map(|foot| (foot, turns(Vec3::x(), [-35.0, 55.0])));
    links.chain(foot).chain(limb.toes.map(|toes| (toes, turns(Vec3::x(), [-15.0, -50.0]))))
}
