//! One part of a body, as the few vertices that can touch something, skinned as the mesh skins them.

use simba::simd::{SimdComplexField, SimdPartialOrd, SimdValue};

use super::Region;
use super::extents::Extents;
use crate::body::figure::view::BodyView;
use crate::math::{Lanes, Placed, Transform, Vec3, Wide, advanced_transform, splat, up_within};
use crate::rig::JointId;

/// One joint's hold on a probe.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Share {
    /// A place in [`Part::joints`].
    pub slot: usize,
    pub weight: f32,
    /// From that joint, times the weight.
    pub offset: Vec3,
}

/// A vertex of the skin.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Probe {
    /// Where it is at rest, from its part's own joint.
    pub place: Vec3,
    pub(super) shares: [Share; 4],
    pub(super) count: usize,
}

impl Probe {
    /// A point that one of a part's joints carries, at an `offset` from that.
    pub(super) fn rigid(place: Vec3, slot: usize, offset: Vec3) -> Self {
        Self { place, shares: [Share { slot, weight: 1.0, offset }; 4], count: 1 }
    }

    #[inline(always)]
    pub(super) fn shares(&self) -> &[Share] {
        &self.shares[..self.count]
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Part {
    pub region: Region,
    /// The joints that move it. The first is its own, and gives it its frame.
    pub joints: Vec<JointId>,
    /// It may have none.
    pub probes: Vec<Probe>,
    /// Whether all its other joints hang below its own, as fingers do.
    pub(super) is_self_contained: bool,
    /// The box around it at rest.
    pub centre: Vec3,
    pub half_size: Vec3,
    /// How far it reaches from the centre of that.
    pub radius: f32,
    /// How far bending may take it out of its box.
    pub(super) slack: f32,
    pub(super) extents: Extents<f32>,
    /// The height of its lowest point over the floor, at rest.
    pub clearance: f32,
}

impl Part {
    /// A height that it cannot be below, given its frame.
    pub fn bottom(&self, frame: &Transform<Wide>) -> Wide {
        let up = up_within(frame.rotation);
        let reach = up.map(|along| along.simd_abs()).dot(&splat::<Vec3<Wide>>(self.half_size));
        frame.position().y + up.dot(&splat::<Vec3<Wide>>(self.centre)) - reach - splat(self.slack)
    }

    pub fn pose(&self, view: &BodyView, block: usize) -> PosedPart<'_> {
        self.pose_at(view.joint(self.joints[0], block), view, block)
    }

    /// The same, when its `frame` is known.
    pub fn pose_at(&self, frame: Transform<Wide>, view: &BodyView, block: usize) -> PosedPart<'_> {
        let mut joints = Vec::new();
        if !self.is_rigid(view) {
            joints = Vec::with_capacity(self.joints.len());
            joints.push(frame);
            joints.extend(self.joints[1..].iter().map(|&joint| view.joint(joint, block)));
        }
        PosedPart { part: self, frame, joints }
    }

    /// Whether it has its shape at rest throughout a clip.
    pub(super) fn is_rigid(&self, view: &BodyView) -> bool {
        self.is_self_contained && !self.joints[1..].iter().any(|&joint| view.drives(joint))
    }
}

/// A part on the frames of one block.
#[derive(Debug, Clone)]
pub(crate) struct PosedPart<'a> {
    pub part: &'a Part,
    pub frame: Transform<Wide>,
    /// Empty if the part keeps its shape.
    joints: Vec<Transform<Wide>>,
}

impl PosedPart<'_> {
    /// The same part one frame later. `next` is the following block, if there is one.
    pub fn advanced(&self, next: Option<&Self>) -> Self {
        let joints = self.joints.iter().enumerate();
        let joints = joints.map(|(slot, now)| advanced_transform(now, next.map(|next| &next.joints[slot])));
        let frame = advanced_transform(&self.frame, next.map(|next| &next.frame));
        Self { part: self.part, frame, joints: joints.collect() }
    }

    pub fn point(&self, probe: &Probe) -> Vec3<Wide> {
        if self.joints.is_empty() {
            return self.frame.place(splat(probe.place));
        }
        let shares = probe.shares().iter().map(|share| {
            let joint = &self.joints[share.slot];
            joint.position() * splat::<Wide>(share.weight) + joint.rotation * splat::<Vec3<Wide>>(share.offset)
        });
        shares.sum()
    }

    /// On each frame, the probe with that frame's `index`.
    pub fn picked(&self, index: Wide) -> Vec3<Wide> {
        let lanes = index.0.to_array();
        let mut point = self.point(&self.part.probes[lanes[0] as usize]);
        for pair in lanes.windows(2).filter(|pair| pair[0] != pair[1]) {
            point = self.point(&self.part.probes[pair[1] as usize]).select(index.simd_eq(splat(pair[1])), point);
        }
        point
    }

    /// How far each probe is along `up`, which is +Y if it is not given.
    #[inline(always)]
    pub fn heights(&self, up: Option<Vec3<Wide>>) -> impl Iterator<Item = Wide> {
        let seen_from = |joint: &Transform<Wide>| match up {
            Some(up) => (joint.position().dot(&up), joint.rotation.inverse() * up),
            None => (joint.position().y, up_within(joint.rotation)),
        };
        let (own, joints) = (seen_from(&self.frame), Vec::from_iter(self.joints.iter().map(seen_from)));
        self.part.probes.iter().map(move |probe| {
            if joints.is_empty() {
                return own.0 + own.1.dot(&splat::<Vec3<Wide>>(probe.place));
            }
            probe.shares().iter().fold(Wide::ZERO, |sum, share| {
                let (height, up) = &joints[share.slot];
                sum + *height * splat(share.weight) + up.dot(&splat::<Vec3<Wide>>(share.offset))
            })
        })
    }

    /// The height of its lowest probe.
    pub fn lowest(&self) -> Wide {
        self.heights(None).fold(splat(f32::MAX), Lanes::at_most)
    }

    /// Replaces `places` with its probes, in its own frame.
    pub(super) fn skin(&self, places: &mut Vec<Vec3<Wide>>) {
        places.clear();
        if self.joints.is_empty() {
            return places.extend(self.part.probes.iter().map(|probe| splat::<Vec3<Wide>>(probe.place)));
        }
        let others = Vec::from_iter(self.joints[1..].iter().map(|joint| Axes::from(self.frame.inv_mul(joint))));
        places.extend(self.part.probes.iter().map(|probe| {
            let mut place = Vec3::zeros();
            for share in probe.shares() {
                place += match share.slot.checked_sub(1).map(|slot| &others[slot]) {
                    Some(joint) => joint.origin * splat::<Wide>(share.weight) + joint.turn(splat(share.offset)),
                    None => splat(share.offset),
                };
            }
            place
        }));
    }
}

/// A transform in the form that is fastest for many points.
pub(super) struct Axes {
    pub origin: Vec3<Wide>,
    axes: [Vec3<Wide>; 3],
}

impl From<Transform<Wide>> for Axes {
    #[inline(always)]
    fn from(transform: Transform<Wide>) -> Self {
        let [x, y, z] = transform.rotation.to_rotation_matrix().into_inner().data.0;
        Self { origin: transform.position(), axes: [x.into(), y.into(), z.into()] }
    }
}

impl Axes {
    #[inline(always)]
    pub fn turn(&self, vector: Vec3<Wide>) -> Vec3<Wide> {
        self.axes[0] * vector.x + self.axes[1] * vector.y + self.axes[2] * vector.z
    }
}

/// The least of some heights, and its index.
#[inline(always)]
pub(crate) fn lowest_of(heights: impl Iterator<Item = Wide>) -> (Wide, Wide) {
    let (mut lowest, mut which, mut index) = (Wide::splat(f32::MAX), Wide::ZERO, Wide::ZERO);
    for height in heights {
        which = index.select(height.simd_lt(lowest), which);
        (lowest, index) = (lowest.at_most(height), index + Wide::ONE);
    }
    (lowest, which)
}
