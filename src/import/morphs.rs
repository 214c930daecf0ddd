//! Sparse morph targets, for formats that are converted to glTF.

use serde_json::{Value, json};

use crate::document::component::U32;
use crate::document::{Builder, bounded};
use crate::math::Vec3;
use crate::{Error, Result};

/// The most morph targets and moved vertices, over all primitives.
const MOST_TARGETS: usize = 500_000;
const MOST_MOVES: usize = 20_000_000;

/// A mesh's shapes, arranged for cutting into primitives.
pub(super) struct Morphs {
    shapes: usize,
    /// By vertex, each shape that moves it and how far.
    moves: Vec<Vec<(usize, Vec3)>>,
    targets_made: usize,
    moves_made: usize,
}

impl Morphs {
    /// Each shape lists some of so many `vertices`, and their offsets, which add up where a vertex comes again.
    pub fn new(shapes: impl ExactSizeIterator<Item = Vec<(u32, Vec3)>>, vertices: usize) -> Result<Self> {
        let (count, mut listed) = (shapes.len(), 0);
        let mut moves = vec![Vec::<(usize, Vec3)>::new(); vertices];
        for (index, offsets) in shapes.enumerate() {
            listed += offsets.len();
            if listed > MOST_MOVES {
                return Err(Error::new(format!("its morphs move vertices over {MOST_MOVES} times")));
            }
            for (vertex, offset) in offsets {
                match moves[vertex as usize].last_mut() {
                    Some((last, sum)) if *last == index => *sum += offset,
                    _ => moves[vertex as usize].push((index, offset)),
                }
            }
        }
        Ok(Self { shapes: count, moves, targets_made: 0, moves_made: 0 })
    }

    /// Whether any shape moves any of these vertices.
    pub fn move_any(&self, used: &[u32]) -> bool {
        used.iter().any(|&vertex| !self.moves[vertex as usize].is_empty())
    }

    /// A sparse target for every shape, for a primitive of these vertices.
    pub fn targets(&mut self, builder: &mut Builder, used: &[u32]) -> Result<Vec<Value>> {
        let count: usize = used.iter().map(|&vertex| self.moves[vertex as usize].len()).sum();
        (self.targets_made, self.moves_made) = (self.targets_made + self.shapes, self.moves_made + count);
        if self.targets_made > MOST_TARGETS || self.moves_made > MOST_MOVES {
            return Err(Error::new(format!(
                "its materials need over {MOST_TARGETS} morph targets or {MOST_MOVES} moved vertices; merge some"
            )));
        }
        let mut by_shape = vec![(Vec::<u32>::new(), Vec::<[f32; 3]>::new()); self.shapes];
        for (place, &vertex) in used.iter().enumerate() {
            for &(shape, offset) in &self.moves[vertex as usize] {
                by_shape[shape].0.push(place as u32);
                by_shape[shape].1.push(offset.into());
            }
        }
        let mut unmoved = None;
        let targets = by_shape.iter().map(|(places, offsets)| match places.is_empty() {
            // glTF allows an accessor with no data at all, but Bevy refuses one.
            true => *unmoved.get_or_insert_with(|| sparse_target(builder, &[0], &[[0.0; 3]], used.len())),
            false => sparse_target(builder, places, offsets, used.len()),
        });
        Ok(targets.map(|accessor| json!({ "POSITION": accessor })).collect())
    }
}

/// An accessor of `count` offsets, which are zero except at some `places`.
fn sparse_target(builder: &mut Builder, places: &[u32], offsets: &[[f32; 3]], count: usize) -> usize {
    let at_rest = (places.len() < count).then(Vec3::zeros);
    let mut record = bounded(offsets.iter().map(|&offset| offset.into()).chain(at_rest));
    record["count"] = count.into();
    record["sparse"] = json!({
        "count": places.len(),
        "indices": { "bufferView": builder.view(bytemuck::cast_slice(places), None), "componentType": U32 },
        "values": { "bufferView": builder.view(bytemuck::cast_slice(offsets), None) },
    });
    builder.json.push("accessors", &record)
}
