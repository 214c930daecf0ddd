//! The skin of one part from block to block. Skinning is much of the fit's work, so it is kept while it holds.

use super::Region;
use super::extents::Extents;
use super::part::{Axes, Part};
use super::view::BodyView;
use crate::math::{Quat, Transform, Vec3, Wide};

/// The square of the difference between two quaternions that is only rounding.
const ROUNDING: f32 = 1e-10;

#[derive(Clone, Default)]
pub(super) struct PartSkin {
    /// The last block on which it was known to hold.
    block: Option<usize>,
    /// For a hand, the bends of its fingers when it was skinned.
    bends: Vec<Quat<Wide>>,
    /// The probes, in the part's own frame.
    places: Vec<Vec3<Wide>>,
    extents: Option<Extents<Wide>>,
}

impl PartSkin {
    /// Brings it to a block, on which the part has this `frame`.
    pub fn update(&mut self, part: &Part, frame: Transform<Wide>, view: &BodyView, block: usize) {
        let last = self.block.replace(block);
        if last == Some(block) || last.is_some() && part.is_rigid(view) {
            return;
        }
        // The fit moves a hand as one, and most hands keep a shape for long.
        let slides = |&joint: &usize| view.poses.driven()[view.resolve(joint).1].translation;
        if part.is_self_contained && matches!(part.region, Region::End(_)) && !part.joints[1..].iter().any(slides) {
            let bends = part.joints[1..].iter().map(|&joint| view.bend(joint, part.joints[0], block));
            let is_kept = |(now, then): (Quat<Wide>, &Quat<Wide>)| {
                (now.coords - then.coords).norm_squared().0.simd_lt(ROUNDING).all()
            };
            if last.is_some() && bends.clone().zip(&self.bends).all(is_kept) {
                return;
            }
            self.bends = bends.collect();
        }
        part.pose_at(frame, view, block).skin(&mut self.places);
        self.extents = None;
    }

    /// Its extents in its own frame.
    pub fn extents(&mut self) -> &Extents<Wide> {
        self.extents.get_or_insert_with(|| Extents::of(self.places.iter().copied()))
    }

    /// Its extents in another frame, in which its own is `placed` so.
    pub fn extents_at(&self, placed: Transform<Wide>) -> Extents<Wide> {
        let placed = Axes::from(placed);
        Extents::of(self.places.iter().map(|&place| placed.turn(place))).shifted(placed.origin)
    }
}
