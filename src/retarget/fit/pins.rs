//! What pins ask of the fit, and how far they are missed.

use super::Problem;
use crate::body::figure::view::BodyView;
use crate::math::{Frames, Lanes, Placed, Vec3, Wide, splat};
use crate::retarget::pins::{LocalPin, head_of};

impl Problem<'_> {
    pub fn is_pinned(&self, limb: usize) -> bool {
        self.pins.iter().any(|pin| pin.limb == Some(limb))
    }

    /// Where a limb's pins take its `tip`, and how firmly.
    pub fn pinned(&self, limb: usize, tip: Vec3<Wide>, block: usize) -> (Vec3<Wide>, Wide) {
        self.pins.iter().filter(|pin| pin.limb == Some(limb)).fold((tip, Wide::ZERO), |(tip, firmly), pin| {
            let weight = pin.weight.blocks()[block];
            (tip + (pin.point.blocks()[block] - tip) * weight, firmly.at_least(weight))
        })
    }

    /// For each pin, how far it is missed on each frame on which it is fully held. It is 0 on the others.
    pub fn pin_misses(&self, view: &BodyView) -> Vec<Frames<Wide>> {
        let misses = |pin: &LocalPin, block: usize| {
            let point = pin.point.blocks()[block];
            let reached = match pin.limb {
                Some(limb) => view.tip(&self.figure.limbs[limb], block),
                None => {
                    let head = view.joint(head_of(self.figure), block);
                    head.place(splat::<Vec3<Wide>>(Vec3::z()) * (point - head.position()).norm())
                }
            };
            (reached - point).norm() * pin.weight.blocks()[block].toward_zero()
        };
        self.pins.iter().map(|pin| view.each(|block| misses(pin, block))).collect()
    }
}
