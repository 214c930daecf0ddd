//! What a model's morphs do to its vertices.

use std::collections::HashSet;

use ikbake_formats::mmd::pmx::{Morph, Offsets};

use super::{point, usable};
use crate::math::Vec3;
use crate::{Error, Result};

/// The most vertex offsets in all of a model's morphs, counting those of a group's members again.
const MOST_OFFSETS: usize = 20_000_000;

/// A morph that moves vertices.
pub(super) struct Shape<'a> {
    pub name: &'a str,
    /// Vertices and their offsets, which add up where a vertex comes again.
    pub offsets: Vec<(u32, Vec3)>,
}

/// A morph itself and, if it is a group, its members, each with its ratio. As in MMD, groups do not nest.
pub(super) fn members(morphs: &[Morph], index: usize) -> impl Iterator<Item = (usize, f32)> {
    let shares = if let Offsets::Group(shares) = &morphs[index].offsets { shares.as_slice() } else { &[] };
    let shares = shares.iter().filter(|share| usable([&share.ratio]));
    [(index, 1.0)].into_iter().chain(shares.filter_map(|share| Some((share.morph.get()?, share.ratio))))
}

/// The vertex morphs, and each group as the sum of its members. Only the first of a name can be keyed.
pub(super) fn shapes(morphs: &[Morph]) -> Result<Vec<Shape<'_>>> {
    let parts = |index| {
        members(morphs, index).filter_map(|(member, ratio)| match &morphs[member].offsets {
            Offsets::Vertex(offsets) => Some((offsets, ratio)),
            _ => None,
        })
    };
    if (0..morphs.len()).flat_map(parts).map(|(offsets, _)| offsets.len()).sum::<usize>() > MOST_OFFSETS {
        return Err(Error::new(format!("its morphs move vertices over {MOST_OFFSETS} times")));
    }
    let mut names = HashSet::new();
    let shapes =
        morphs.iter().enumerate().filter(|(_, morph)| names.insert(&morph.names.local)).map(|(index, morph)| {
            let offsets = parts(index).flat_map(|(offsets, ratio)| {
                let sound = offsets.iter().filter(|offset| usable(&offset.translation));
                sound.map(move |offset| (offset.vertex, point(offset.translation) * ratio))
            });
            Shape { name: &morph.names.local, offsets: offsets.collect() }
        });
    Ok(shapes.filter(|shape| !shape.offsets.is_empty()).collect())
}
