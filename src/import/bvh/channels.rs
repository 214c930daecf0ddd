//! A BVH hierarchy as a rig, and its rows as a clip.

use std::f32::consts::PI;

use ikbake_formats::bvh::{Bvh, Channel, Header};

use crate::Result;
use crate::clip::{Clip, PointTrack, RotationTrack, Timing};
use crate::math::{Frames, LANES, Lanes, Placed, Quat, Transform, Vec3, Wide, about, splat, transform};
use crate::profile::Positions;
use crate::rig::{Joint, Rig, Shown};

/// How the numbers of a file become a clip.
#[derive(Debug, Clone, Copy)]
pub(super) struct ChannelMap {
    pub root_positions: Positions,
    pub other_positions: Positions,
    pub metres_per_unit: f32,
    /// Carries the roots, once in metres, into the clip's space.
    pub placement: Transform,
}

/// The skeleton with every channel at zero, in the file's own axes and units. Joints keep their
/// order, and End Sites follow them as hidden leaves.
pub(super) fn zero_pose(name: &str, take: &Bvh) -> Result<Rig> {
    let unturned = |offset: Vec3| transform(offset, Quat::identity());
    let (specs, first_frame) = (&take.header.joints, take.frames().next().unwrap_or_default());
    let joints = specs.iter().zip(first_columns(&take.header)).map(|(joint, column)| {
        let mut offset = Vec3::from(joint.offset);
        // Some exporters leave the length of a bone to its position channels.
        if offset == Vec3::zeros() && joint.parent.is_some() {
            positions(&joint.channels, column).for_each(|(axis, column)| offset[axis] = first_frame[column]);
        }
        Joint::new(joint.name.clone(), joint.parent, unturned(offset))
    });
    let ends = specs.iter().enumerate().flat_map(|(parent, joint)| {
        joint.end_sites.iter().filter(|&&offset| offset != [0.0; 3]).map(move |&offset| Joint {
            shown: Shown::Hidden,
            ..Joint::new(format!("{} End", joint.name), Some(parent), unturned(offset.into()))
        })
    });
    Rig::tree(name, joints.chain(ends).collect())
}

/// For each joint, where its values start in a row.
pub(super) fn first_columns(header: &Header) -> impl Iterator<Item = usize> {
    header.joints.iter().scan(0, |next, joint| Some(std::mem::replace(next, *next + joint.channels.len())))
}

/// The axis and the column of each position channel of a joint whose values start at `first`.
pub(super) fn positions(channels: &[Channel], first: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    channels.iter().zip(first..).filter_map(|(channel, column)| match channel {
        Channel::Position(axis) => Some((*axis as usize, column)),
        Channel::Rotation(_) => None,
    })
}

impl ChannelMap {
    /// In the file's own axes and units.
    pub fn raw(root_positions: Positions, other_positions: Positions) -> Self {
        Self { root_positions, other_positions, metres_per_unit: 1.0, placement: Transform::identity() }
    }

    /// The frames of a take after the first `skip`, for a `rig` that has its joints.
    pub fn clip(&self, name: &str, take: &Bvh, skip: usize, rate: f32, rig: &Rig) -> Result<Clip> {
        let (width, frames) = (take.header.channel_count(), take.frame_count().saturating_sub(skip));
        let mut clip = Clip::new(name, Timing::new(rate, frames)?);
        let values = |column: usize, block: usize| {
            Wide::from_lanes(|lane| take.values[(skip + (block * LANES + lane).min(frames - 1)) * width + column])
        };
        for (id, (joint, first)) in take.header.joints.iter().zip(first_columns(&take.header)).enumerate() {
            let (rest, is_root) = (rig.joints()[id].rest, joint.parent.is_none());
            let (above, channel_map) = match is_root {
                true => (self.placement, self.root_positions),
                false => (Transform::identity(), self.other_positions),
            };
            let turns = joint.channels.iter().zip(first..).filter_map(|(channel, column)| match channel {
                Channel::Rotation(axis) => Some((Vec3::ith(*axis as usize, Wide::ONE), column)),
                Channel::Position(_) => None,
            });
            if turns.clone().next().is_some() {
                let track = Frames::from_blocks(frames, |block| {
                    turns.clone().fold(splat::<Quat<Wide>>(above.rotation), |outer, (axis, column)| {
                        outer * about(axis, values(column, block) * splat(PI / 180.0))
                    })
                });
                clip.rotations.push((id, RotationTrack::Frames(track)));
            } else if rest.rotation != above.rotation {
                clip.rotations.push((id, RotationTrack::Constant(above.rotation)));
            }

            let (offset, moves) = (Vec3::from(joint.offset), positions(&joint.channels, first));
            if moves.clone().next().is_some() || is_root {
                let kept = splat::<Wide>(f32::from(channel_map == Positions::Add));
                let track = Frames::from_blocks(frames, |block| {
                    let mut position = splat::<Vec3<Wide>>(offset);
                    moves
                        .clone()
                        .for_each(|(axis, column)| position[axis] = position[axis] * kept + values(column, block));
                    splat::<Transform<Wide>>(above).place(position * splat::<Wide>(self.metres_per_unit))
                });
                // Files with six channels on every joint mostly just repeat the offsets.
                let at_rest = |position: &Vec3<Wide>| {
                    (position - splat::<Vec3<Wide>>(rest.position()))
                        .norm()
                        .0
                        .simd_lt(2e-5 * rest.position().norm())
                        .all()
                };
                if !track.blocks().iter().all(at_rest) {
                    clip.translations.push((id, PointTrack::Frames(track)));
                }
            }
        }
        Ok(clip)
    }
}
