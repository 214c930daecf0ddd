//! Uneven ground, as the fit sees it: a floor that rises and falls under each foot.

use std::ops::Range;

use nalgebra::{Matrix2, Vector2};
use simba::simd::SimdValue;

use super::ground::Ground;
use crate::body::figure::{Figure, STANDARD_HEIGHT};
use crate::math::{
    Frames, LANES, Lanes, Placed, Quat, Transform, Vec3, Wide, arc, blend, smoothstep, splat, unit_or, up_within,
};
use crate::motion::{SoleTrack, Support, Timeline};

/// A surface is ground if it is no higher than this share of the figure above the last. Any other is a ceiling.
const HIGHEST_STEP: f32 = 0.42;
/// The steepest slope that a foot tilts with, as rise over run.
const STEEPEST: f32 = 0.7;
/// A patch this far from flat, in metres on a standard leg, is an edge, and the foot stays level on top of it.
const EDGE: f32 = 0.03;
/// How far feet keep from the edge of a step.
const EDGE_MARGIN: f32 = 0.015;
/// The time over which a foot eases up before an obstacle.
const EASE_SECONDS: f32 = 0.1;
/// The time over which the hips follow a change of height.
pub(super) const HIPS_SECONDS: f32 = 0.25;

/// The ground as one figure meets it in one clip. Heights count from the figure's floor.
pub(super) struct Terrain<'a> {
    ground: &'a Ground,
    /// From figure space to the ground's.
    to_world: Transform,
    figure: &'a Figure,
    pub highest_step: f32,
    /// The height under the hips on each frame. Off the mesh, the last one holds.
    pub base: Frames<Wide>,
}

/// The ground under one foot.
pub(super) struct Footing {
    /// The level that its lowest point has when it is on the ground. Between stances this is smooth, and clears obstacles.
    pub rises: Frames<Wide>,
    /// The turn that lays it on its patch.
    pub tilts: Frames<Quat<Wide>>,
}

/// Where one stance stands.
#[derive(Clone, Copy)]
struct Tread {
    /// The level move that takes it off an edge.
    shift: Vec3,
    tilt: Quat,
}

impl<'a> Terrain<'a> {
    /// `last` is the height under the hips just before, if they have come from somewhere.
    pub fn new(
        ground: &'a Ground,
        to_world: Transform,
        figure: &'a Figure,
        hips: &Frames<Vec3<Wide>>,
        mut last: Option<f32>,
    ) -> Self {
        let highest_step = HIGHEST_STEP * STANDARD_HEIGHT * figure.stature;
        let mut terrain = Self { ground, to_world, figure, highest_step, base: Frames::from_fn(1, |_| 0.0) };
        terrain.base = Frames::from_fn(hips.len(), |frame| {
            let below = terrain.cast(hips.get(frame), last.unwrap_or(0.0) + highest_step, -1.0);
            // A figure that starts under all of the ground belongs on top of it.
            last = below.or(last).or_else(|| terrain.cast(hips.get(frame), 0.0, 1.0).filter(|_| frame == 0));
            last.unwrap_or(0.0)
        });
        terrain
    }

    /// The height of the first surface up or down from `height`, at a place.
    fn cast(&self, place: Vec3, height: f32, way: f32) -> Option<f32> {
        let origin = self.to_world.place(Vec3::new(place.x, self.figure.floor + height, place.z));
        self.ground.cast(origin, self.to_world.rotation * Vec3::y() * way).map(|distance| height + distance * way)
    }

    fn height(&self, place: Vec3, frame: usize) -> f32 {
        self.cast(place, self.base.get(frame) + self.highest_step, -1.0).unwrap_or(self.base.get(frame))
    }

    pub fn heights(&self, places: Vec3<Wide>, block: usize) -> Wide {
        Wide::from_lanes(|lane| self.height(places.extract(lane), block * LANES + lane))
    }

    /// The level that a sole's lowest point has on the ground, once it is moved by `offset`. It counts as
    /// larger all round by a `margin`.
    pub fn rise(&self, track: &SoleTrack, offset: Vec3<Wide>, margin: Wide, block: usize) -> Wide {
        let points = outline(track, offset, margin, block);
        let gaps = points.iter().map(|&point| point.y - self.heights(point, block));
        track.lowest.blocks()[block] - gaps.fold(splat(f32::MAX), Lanes::at_most)
    }

    /// Finds the ground under a foot with these `offsets`, to which it adds what keeps each stance off an edge.
    pub fn footing(
        &self,
        track: &SoleTrack,
        support: &Support,
        timeline: &Timeline,
        offsets: &mut Frames<Vec3<Wide>>,
    ) -> Footing {
        let mut spans = Vec::from_iter(support.spans(timeline).map(|(_, span)| span));
        spans.sort_by_key(|span| span.start);
        let (frames, timeline) = (timeline.frames, Timeline { looped: false, ..*timeline });
        let treads = Vec::from_iter(spans.iter().map(|span| self.tread(track, span, offsets)));
        let around = Vec::from_iter((0..frames).map(|frame| around(&spans, frame)));
        let shifts = Frames::<Vec3<Wide>>::from_fn(frames, |frame| {
            around[frame].map_or(Vec3::zeros(), |(from, to, share)| treads[from].shift.lerp(&treads[to].shift, share))
        });
        offsets.update(|block, offset| *offset += shifts.blocks()[block]);
        let tilts = Frames::from_fn(frames, |frame| {
            around[frame].map_or(Quat::identity(), |(from, to, share)| blend(treads[from].tilt, treads[to].tilt, share))
        });

        let swinging = |block: usize| Wide::ONE - support.planted.blocks()[block];
        let margin = |block: usize| swinging(block) * splat(EDGE_MARGIN * self.figure.size);
        let needed =
            Frames::from_blocks(frames, |block| self.rise(track, offsets.blocks()[block], margin(block), block));
        // Between stances, the foot goes with the ground under the body.
        let mut base = self.base.clone();
        timeline.blur(&mut base, HIPS_SECONDS);
        let mut rises = Frames::<Wide>::from_fn(frames, |frame| {
            let Some((from, to, share)) = around[frame] else { return base.get(frame) };
            let [from, to] = [from, to].map(|span| frame.clamp(spans[span].start, spans[span].end - 1));
            let [from, to] = [from, to].map(|edge| needed.get(edge) - base.get(edge));
            base.get(frame) + from + (to - from) * share
        });
        let lifts =
            Frames::from_blocks(frames, |block| (needed.blocks()[block] - rises.blocks()[block]).at_least(Wide::ZERO));
        let mut eased = lifts.clone();
        timeline.envelope(&mut eased, EASE_SECONDS);
        rises.update(|block, rise| {
            *rise += (eased.blocks()[block] * smoothstep(0.0, 0.7, swinging(block))).at_least(lifts.blocks()[block]);
        });
        Footing { rises, tilts }
    }

    /// The patch of ground under a stance. Near an edge, it goes a little forward or back to stand on one side.
    fn tread(&self, track: &SoleTrack, span: &Range<usize>, offsets: &Frames<Vec3<Wide>>) -> Tread {
        let (size, turn) =
            (self.figure.size, |frame: usize| track.posed[frame / LANES].frame.rotation.extract(frame % LANES));
        let upright = |frame: &usize| up_within(turn(*frame)).y;
        let frame = span.clone().max_by(|a, b| upright(a).total_cmp(&upright(b))).unwrap_or(span.start);
        let points = outline(track, offsets.blocks()[frame / LANES], splat(2.0 * EDGE_MARGIN * size), frame / LANES);
        let footprint = Vec::from_iter(points.iter().map(|point| point.extract(frame % LANES)));
        let forward = unit_or((turn(frame) * Vec3::z()).component_mul(&Vec3::new(1.0, 0.0, 1.0)), Vec3::z());
        let centre = footprint.iter().sum::<Vec3>() / footprint.len() as f32;
        let length =
            2.0 * footprint.iter().map(|point| (point - centre).dot(&forward).abs()).fold(0.05 * size, f32::max);

        let fit = |shift: Vec3| {
            let samples = Vec::from_iter(
                footprint.iter().map(|point| ((point - centre).xz(), self.height(point + shift, frame))),
            );
            let mean = samples.iter().map(|sample| sample.1).sum::<f32>() / samples.len() as f32;
            let spread: Matrix2<f32> = samples.iter().map(|(at, _)| at * at.transpose()).sum();
            let pull: Vector2<f32> = samples.iter().map(|(at, height)| at * (height - mean)).sum();
            let slope = (spread + Matrix2::identity() * 1e-6 * size * size).try_inverse().unwrap_or_default() * pull;
            let roughness = |slope: Vector2<f32>| {
                let above = samples.iter().map(|(at, height)| height - slope.dot(at));
                above.clone().fold(f32::MIN, f32::max) - above.fold(f32::MAX, f32::min)
            };
            let slope = Some(slope.cap_magnitude(STEEPEST))
                .filter(|&slope| roughness(slope) <= EDGE * size)
                .unwrap_or_default();
            (roughness(slope), Tread { shift, tilt: arc(Vec3::y(), Vec3::new(-slope.x, 1.0, -slope.y)) })
        };
        let mut best = fit(Vec3::zeros());
        for step in (1..=8).flat_map(|step| [-step, step]) {
            if best.0 < EDGE * size {
                break;
            }
            let other = fit(forward * length * 0.075 * step as f32);
            if other.0 < best.0 - 0.1 * EDGE * size {
                best = other;
            }
        }
        best.1
    }
}

/// The spans before and after a frame, and its share of the way between them. Within one, or beyond all, they are the same.
fn around(spans: &[Range<usize>], frame: usize) -> Option<(usize, usize, f32)> {
    let next = spans.partition_point(|span| span.end <= frame);
    match spans.get(next) {
        Some(span) if next > 0 && frame < span.start => {
            Some((next - 1, next, smoothstep((spans[next - 1].end - 1) as f32, span.start as f32, frame as f32)))
        }
        Some(_) => Some((next, next, 0.0)),
        None => next.checked_sub(1).map(|last| (last, last, 0.0)),
    }
}

/// A sole's probes, and more points along its middle, where the edge of a step could come up between them.
/// They are moved level by `offset`, and outward by `margin`.
fn outline(track: &SoleTrack, offset: Vec3<Wide>, margin: Wide, block: usize) -> Vec<Vec3<Wide>> {
    let (posed, sole) = (&track.posed[block], &track.limb.sole);
    let mut points = Vec::from_iter(posed.part.probes.iter().chain(&sole.underside).map(|probe| posed.point(probe)));
    let middle = points.iter().sum::<Vec3<Wide>>() / splat::<Wide>(points.len() as f32);
    let [heel, ball] = [&sole.heel, &sole.ball].map(|probe| posed.point(probe));
    points.extend((0..=6).map(|step| heel + (ball - heel) * splat::<Wide>(step as f32 / 6.0)));
    for point in &mut points {
        let outward = Vec3::new(point.x - middle.x, Wide::ZERO, point.z - middle.z);
        *point += Vec3::new(offset.x, Wide::ZERO, offset.z) + unit_or(outward, Vec3::zeros()) * margin;
    }
    points
}
