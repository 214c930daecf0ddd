//! Measuring what is wrong with solved poses, on the skin and on every frame.

use simba::simd::{SimdComplexField, SimdPartialOrd, SimdValue};

use super::fit::{Plant, Problem};
use crate::body::figure::view::BodyView;
use crate::body::figure::{Colliders, Region};
use crate::math::{Frames, LANES, Lanes, Vec3, Wide, advanced, splat};
use crate::motion::{Motion, SoleTrack, Support, Timeline};
use crate::parallel;
use crate::rig::JointId;

/// A contact counts from this weight.
const FIRM: f32 = 0.9;
/// A bone may turn this many times as fast as the fastest in that limb of the source.
const FLIP_ALLOWANCE: f32 = 1.25;

/// The worst of one figure in a clip.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Peak {
    /// How bad it is. 0 is perfect.
    pub value: f32,
    /// Where it is worst.
    pub frame: usize,
}

impl Peak {
    #[inline(always)]
    fn note(&mut self, values: Wide, block: usize) {
        if values.0.simd_gt(self.value).any() {
            for (lane, value) in values.0.to_array().into_iter().enumerate() {
                *self = self.or(Self { value, frame: block * LANES + lane });
            }
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        if other.value > self.value { other } else { self }
    }
}

/// What is wrong with a clip. Figures of the feet are in metres on a standard leg.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Measures {
    /// The mean speed, each second, of the points that planted feet stand on. `None` if no foot is planted.
    pub slide: Option<Peak>,
    /// The deepest that a sole goes below its ground.
    pub sink: Peak,
    /// The rest, for a clip that was retargeted.
    pub body: Option<BodyMeasures>,
}

/// What is wrong with a retargeted body, beside its source. Lengths are metres on a body of the standard height.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct BodyMeasures {
    /// The deepest that a part other than a foot goes below the ground.
    pub floor: Peak,
    /// The deepest that a hand is in the body or the other hand, beyond the source's own depth.
    pub penetration: Peak,
    /// The widest gap where the source touches: under a planted foot or hand, under a body at rest, or at a hand.
    pub lost_contact: Peak,
    /// The most that a bone turns in one frame beyond what the source's limb accounts for, in radians.
    pub flip: Peak,
}

/// The slide of some feet, given how far each slips on each step, on a body of this `size`.
fn slide<'a>(
    timeline: &Timeline,
    size: f32,
    feet: impl Iterator<Item = (&'a Support, &'a Frames<Vec3<Wide>>)>,
) -> Option<Peak> {
    let (mut slid, mut steps, mut worst) = (0.0, 0, Peak::default());
    for (support, slips) in feet {
        for frame in support.spans(timeline).flat_map(|(_, span)| span.start..span.end - 1) {
            let value = slips.get(frame).norm();
            (slid, steps, worst) = (slid + value, steps + 1, worst.or(Peak { value, frame }));
        }
    }
    (steps > 0).then(|| Peak { value: slid / size * timeline.rate / steps as f32, ..worst })
}

impl Motion<'_> {
    /// How the source's own feet meet the ground.
    pub fn measures(&self) -> Measures {
        let mut sink = Peak::default();
        for (foot, block) in self.feet.iter().flat_map(|foot| (0..foot.height.blocks().len()).map(move |it| (foot, it)))
        {
            sink.note(foot.ground.blocks()[block] + foot.dip.blocks()[block] - foot.clearance.blocks()[block], block);
        }
        Measures {
            slide: slide(&self.timeline, 1.0, self.feet.iter().map(|foot| (foot, &foot.slip))),
            sink,
            body: None,
        }
    }
}

impl Problem<'_> {
    /// Measures the final poses, in which the feet have these `plants`.
    pub(super) fn measure(&self, view: &BodyView, plants: &[Plant]) -> Measures {
        let (mut measures, mut sink) = (BodyMeasures::default(), Peak::default());
        for span in parallel::spans(view.frames(), |blocks| {
            let (mut measures, mut colliders) = (BodyMeasures::default(), Colliders::new(view));
            for block in blocks {
                colliders.go_to(block);
                self.measure_floor(&mut colliders, block, &mut measures);
                self.measure_pairs(&mut colliders, block, &mut measures);
            }
            measures
        }) {
            (measures.floor, measures.penetration) =
                (measures.floor.or(span.floor), measures.penetration.or(span.penetration));
            measures.lost_contact = measures.lost_contact.or(span.lost_contact);
        }
        let free = || plants.iter().filter(|plant| !self.is_pinned(self.limbs[plant.limb].own));
        free().for_each(|plant| self.measure_foot(view, plant, &mut sink, &mut measures.lost_contact));
        let slips = free().map(|plant| (plant.support, &plant.slips));
        let body = Some(BodyMeasures { flip: self.flip(view), ..measures });
        Measures { slide: slide(&self.motion.timeline, self.figure.size, slips), sink, body }
    }

    fn measure_foot(&self, view: &BodyView, plant: &Plant, sink: &mut Peak, lost_contact: &mut Peak) {
        let (figure, support) = (self.figure, plant.support);
        let on_terrain =
            self.terrain.map(|terrain| (terrain, SoleTrack::new(view, &view.figure.limbs[self.limbs[plant.limb].own])));
        for (block, &lowest) in plant.lowest.blocks().iter().enumerate() {
            let rise = on_terrain
                .as_ref()
                .map_or(Wide::ZERO, |(terrain, track)| terrain.rise(track, Vec3::zeros(), Wide::ZERO, block));
            let height = (lowest - rise - splat(figure.floor)) / splat(figure.size);
            sink.note(self.foot_floor(support, block) - height, block);
            let gap = (height - support.height.blocks()[block]) * splat(figure.size / figure.stature);
            lost_contact.note(gap.select(support.planted.blocks()[block].simd_gt(splat(0.999)), Wide::ZERO), block);
        }
    }

    fn measure_floor(&self, colliders: &mut Colliders, block: usize, measures: &mut BodyMeasures) {
        let (figure, per_stature) = (self.figure, splat::<Wide>(self.figure.stature.recip()));
        // Bodies differ in what they lie on, so it is enough that one part is down.
        let mut under_body = splat::<Wide>(f32::MAX);
        for (index, part) in figure.parts.iter().enumerate().filter(|(_, part)| !figure.is_foot(part)) {
            let Some(region) = self.source_region(part.region) else { continue };
            let resting = self.motion.touches().resting.iter().find(|it| it.region == region);
            let resting = resting.filter(|it| it.weight.blocks()[block].0.simd_gt(FIRM).any());
            let below = if resting.is_some() { splat(f32::MAX) } else { self.floor(None, block) };
            let Some((lowest, point)) = colliders.lowest(index, below) else { continue };
            measures.floor.note((self.floor(Some(point), block) - lowest) * per_stature, block);
            let Some(resting) = resting else { continue };
            let gap = (lowest - self.resting_level(resting, point, block)) * per_stature;
            let is_firm = resting.weight.blocks()[block].simd_gt(splat(FIRM));
            match region {
                Region::End(limb) => {
                    let hand = self.motion.touches().hands.iter().find(|hand| hand.0 == limb && !self.is_pinned(limb));
                    let planted = hand.map_or(Wide::ZERO, |(_, hand)| hand.planted.blocks()[block]);
                    measures.lost_contact.note(gap.select(is_firm & planted.simd_gt(splat(0.999)), Wide::ZERO), block);
                }
                _ => under_body = under_body.at_most(gap).select(is_firm, under_body),
            }
        }
        measures.lost_contact.note(under_body.select(under_body.simd_lt(splat(f32::MAX)), Wide::ZERO), block);
    }

    fn measure_pairs(&self, colliders: &mut Colliders, block: usize, measures: &mut BodyMeasures) {
        let (figure, touches) = (self.figure, self.motion.touches());
        for (index, pair) in figure.pairs.iter().enumerate() {
            if pair.ball.is_some() || figure.is_foot(&figure.parts[pair.mover]) || !figure.has_pair(pair) {
                continue;
            }
            let is_firm =
                touches.holds[index].touch.as_ref().map_or(Wide::ZERO, |it| it.blocks()[block]).simd_gt(splat(FIRM));
            let [centre, local] = colliders.centre(pair);
            if is_firm.0.any() || colliders.is_near(pair, local, 0.0) {
                let gap = colliders.separation(pair, centre).gap(local);
                measures.penetration.note((self.least_gap(index, block) - gap) / splat(figure.stature), block);
                let lost = gap / splat(figure.stature) - touches.gap(index, block).at_least(Wide::ZERO);
                measures.lost_contact.note(lost.select(is_firm, Wide::ZERO), block);
            }
        }
    }

    fn flip(&self, view: &BodyView) -> Peak {
        let source = &self.motion.view;
        let bones = |view: &BodyView, limb: usize| {
            let limb = &view.figure.limbs[limb];
            Vec::from_iter(limb.links.iter().copied().chain(limb.end))
        };
        let head = |view: &BodyView| {
            Vec::from_iter(view.figure.part(Region::Head).map(|head| view.figure.parts[head].joints[0]))
        };
        let limbs = self.limbs.iter().map(|limb| (bones(view, limb.own), bones(source, limb.source)));
        let mut worst = Peak::default();
        for (own, theirs) in limbs.chain([(head(view), head(source))]) {
            let (own, theirs) = (fastest_turns(view, &own), fastest_turns(source, &theirs));
            for frame in (0..own.len()).filter(|&frame| own.get(frame) > 0.0) {
                let allowed = (frame.saturating_sub(1)..=frame + 1).map(|near| theirs.get(near)).fold(0.0, f32::max);
                worst = worst.or(Peak { value: own.get(frame) - FLIP_ALLOWANCE * allowed, frame });
            }
        }
        worst
    }
}

/// On each step, the most that any of some joints turns.
fn fastest_turns(view: &BodyView, joints: &[JointId]) -> Frames<Wide> {
    let blocks = view.poses.timing().blocks();
    view.each(|block| {
        let chords = joints.iter().map(|&joint| {
            let rotation = |block: usize| &view.poses.block(block)[view.resolve(joint).1].rotation.coords;
            let (now, next) =
                (rotation(block), advanced(rotation(block), (block + 1 < blocks).then(|| rotation(block + 1))));
            (now - next).norm_squared().at_most((now + next).norm_squared())
        });
        let half_chord = chords.fold(Wide::ZERO, Lanes::at_least).simd_sqrt() * splat(0.5);
        half_chord.arc_tangent((Wide::ONE - half_chord * half_chord).simd_sqrt()) * splat(4.0)
    })
}
