//! Which sites are each other's mirror images. Whatever hangs on the left hangs alike on the right.

use super::sites::Sites;
use crate::body::mapping::best;
use crate::rig::JointId;

/// How far from its image a site may be, and from the plane one on the midline, as a share of the skin's size.
const TOLERANCE: f32 = 0.01;

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) enum Mirroring {
    /// It has no image.
    #[default]
    Odd,
    Midline,
    /// Its image, and whether it is the one on the positive side.
    Paired(JointId, bool),
}

/// By joint, for the plane across a world axis that pairs the most sites.
pub(super) fn places(sites: &Sites) -> Vec<Mirroring> {
    let pairs =
        |places: &Vec<Mirroring>| places.iter().filter(|place| matches!(place, Mirroring::Paired(..))).count() as f32;
    let found = best([0, 2, 1].map(|axis| places_across(sites, axis)), pairs);
    found.filter(|places| pairs(places) >= 4.0).unwrap_or_else(|| vec![Mirroring::Odd; sites.site.len()])
}

fn places_across(sites: &Sites, axis: usize) -> Vec<Mirroring> {
    let (at, tolerance) = (|site: JointId| sites.skeleton[site].position, TOLERANCE * sites.size);
    let mut offsets = Vec::from_iter(sites.solid.iter().map(|&site| at(site)[axis]));
    offsets.sort_by(f32::total_cmp);
    let mut places = vec![Mirroring::Odd; sites.site.len()];
    let Some(&plane) = offsets.get(offsets.len() / 2) else { return places };
    let image = |mut point: crate::math::Vec3| {
        point[axis] = 2.0 * plane - point[axis];
        point
    };
    for &site in &sites.solid {
        // Clavicles may start at one point, so their skins count too.
        let miss = |&other: &JointId| {
            (image(at(site)) - at(other)).norm()
                + 0.2 * (image(sites.volume(site).centroid) - sites.volume(other).centroid).norm()
        };
        let near = sites.solid.iter().copied().filter(|&other| (image(at(site)) - at(other)).norm() < 2.0 * tolerance);
        places[site] = match best(near, |other| -miss(other)) {
            Some(other) if other == site => Mirroring::Midline,
            Some(other) => Mirroring::Paired(other, sites.volume(site).centroid[axis] > plane),
            None => Mirroring::Odd,
        };
    }
    places
}
