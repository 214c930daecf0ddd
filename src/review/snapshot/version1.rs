//! Version 1 of the format, which has a row for each joint and frame: its place in the world, and its turn from rest.

use super::{Snapshot, Track, bases, position, rotation, steps_against};
use crate::math::{Transform, Vec3, transform};

/// The decimals of a row. Each number has one fewer than in version 2.
pub(super) const DECIMALS: [u32; 6] = [1, 1, 1, 2, 2, 2];

fn in_finer_steps(row: [i64; 6]) -> [i64; 6] {
    row.map(|steps| steps * 10)
}

/// The checksum of a snapshot as it was read, with these rows for its joints.
pub(super) fn checksum(snapshot: &Snapshot, rows: &[Track<6>]) -> u32 {
    let narrow = |values: &[i64]| Vec::from_iter(values.iter().flat_map(|&value| (value as i32).to_le_bytes()));
    let mut sum = crc32fast::Hasher::new();
    sum.update(format!("{} {}", snapshot.frames, snapshot.rate).as_bytes());
    for (joint, rows) in snapshot.joints.iter().zip(rows) {
        sum.update(joint.name.as_bytes());
        sum.update(&narrow(&joint.rest));
        sum.update(&narrow(rows.0.as_flattened()));
    }
    for (name, weights) in &snapshot.morphs {
        sum.update(name.as_bytes());
        sum.update(&narrow(weights.0.as_flattened()));
    }
    sum.finalize()
}

/// Turns those rows into today's tracks.
pub(super) fn upgrade(snapshot: &mut Snapshot, rows: &[Track<6>]) {
    let joints = &mut snapshot.joints;
    joints.iter_mut().for_each(|joint| joint.rest = in_finer_steps(joint.rest));
    let bases = bases(joints.iter().zip(rows).map(|(joint, rows)| (joint.parent, !rows.0.is_empty())));
    let world = |joint: usize, frame: usize| {
        let row = in_finer_steps(rows[joint].on(frame));
        transform(position(&row), rotation(&row[3..]))
    };
    for (index, base) in bases.into_iter().enumerate().filter(|&(index, _)| !rows[index].0.is_empty()) {
        let origin = base.map_or(Vec3::zeros(), |base| position(&joints[base].rest));
        let offset = position(&joints[index].rest) - origin;
        for frame in 0..rows[index].0.len().max(base.map_or(0, |base| rows[base].0.len())) {
            let above = base.map_or(Transform::identity(), |base| world(base, frame));
            joints[index].push(steps_against(above, world(index, frame), offset).map(|steps| steps.round() as i64));
        }
        joints[index].collapse();
    }
}
