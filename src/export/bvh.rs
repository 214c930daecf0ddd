//! One baked animation as a BVH take, in centimetres with Y up.
//!
//! BVH joints have no axes of their own, so each rotation is the turn from the rest pose, in the world's axes at rest.

use ikbake_formats::bvh::{Axis, Bvh, Channel, Header, Joint};
use nalgebra::{Matrix3, Matrix4, Rotation3, Vector3};

use super::baked::{Baked, ConvertedFile, Take, check_finite, node_names};
use super::euler::{Angles, Order, Rotation};
use super::{Animation, Stage};
use crate::solve::check_size;
use crate::{Error, Result};

const UNITS_PER_METRE: f64 = 100.0;
/// The commonest order of channels, and the same as the order that points are turned in.
pub(super) const ROTATIONS: [Axis; 3] = [Axis::Z, Axis::X, Axis::Y];
pub(super) const ORDER: Order = Order([1, 0, 2]);
/// A joint gets position channels if it leaves its offset by over this share of the skeleton's size.
const UNMOVED: f64 = 1e-4;
/// The length of a last bone, which glTF does not record, as a share of the one before.
const END_LENGTH: f64 = 0.5;
/// Values are rounded to this many steps in a centimetre or degree, which keeps their text short.
const STEPS: f64 = 1e4;

/// BVH has no comments, so ikbake signs a file with a checksum of it, in far decimals of its frame time.
const FRAME_TIME: &str = "\nFrame Time: ";
const TIME_DECIMALS: usize = 10;
const CHECKSUM_DIGITS: usize = 10;

/// A joint of the file.
struct OutputJoint {
    /// `None` for a root that is added to hold several.
    node: Option<usize>,
    parent: Option<usize>,
    rest_position: Vector3<f64>,
    rest_inverse: Matrix3<f64>,
}

/// A bone on one frame, in its parent's axes.
#[derive(Clone, Copy)]
struct LocalKey {
    position: Vector3<f32>,
    degrees: Vector3<f32>,
}

impl Stage {
    /// Writes its skeleton with one animation as BVH. Morph weights are lost.
    pub(crate) fn finish_bvh(&self, animation: Animation) -> Result<ConvertedFile> {
        let baked = Baked::new(&self.clone().cleared(), vec![animation])?;
        let (bones, take) = (bones(&baked), &baked.takes[0]);
        if bones.is_empty() {
            return Err(Error::new("it moves no joint, and BVH holds nothing else"));
        }
        check_size(take.timing, baked.tree.nodes.len())?;
        let keys = keys(&baked, take, &bones);
        let mut joints = joints(&baked, &bones);

        let size = bones.iter().map(|bone| (bone.rest_position - bones[0].rest_position).norm()).fold(0.0, f64::max);
        for (index, joint) in joints.iter_mut().enumerate() {
            let leaves_offset =
                |key: &LocalKey| f64::from((key.position - Vector3::from(joint.offset)).norm()) > UNMOVED * size;
            if joint.parent.is_none() || keys[index..].iter().step_by(bones.len()).any(leaves_offset) {
                joint.channels.extend([Axis::X, Axis::Y, Axis::Z].map(Channel::Position));
            }
            joint.channels.extend(ROTATIONS.map(Channel::Rotation));
        }
        let channels: usize = joints.iter().map(|joint| joint.channels.len()).sum();
        let mut values = Vec::with_capacity(channels * take.timing.frames());
        for (key, joint) in keys.into_iter().zip(joints.iter().cycle()) {
            values.extend(joint.channels.iter().map(|&channel| match channel {
                Channel::Position(axis) => key.position[axis as usize],
                Channel::Rotation(axis) => key.degrees[axis as usize],
            }));
        }
        check_finite(values.iter().chain(joints.iter().flat_map(|joint| &joint.offset)), take)?;
        let (declared_frames, frame_time) = (take.timing.frames(), 1.0 / f64::from(take.timing.rate()));
        let bvh = Bvh { header: Header { joints, declared_frames, frame_time }, values, dropped_last_row: false };
        Ok(ConvertedFile { names: baked.into_names(), bytes: signed(&bvh) })
    }
}

/// The text before the frame time, the frame time, and the text after its line.
fn around_frame_time(text: &str) -> Option<[&str; 3]> {
    let (before, rest) = text.split_once(FRAME_TIME)?;
    let (time, after) = rest.split_once('\n')?;
    Some([before, time.trim_end(), after])
}

/// Line ends do not count, as Git may change them.
fn checksum(parts: [&str; 3]) -> String {
    let mut checksum = crc32fast::Hasher::new();
    parts.iter().flat_map(|part| part.split('\r')).for_each(|part| checksum.update(part.as_bytes()));
    format!("{:0CHECKSUM_DIGITS$}", checksum.finalize())
}

fn signed(bvh: &Bvh) -> Vec<u8> {
    let (mut text, time) = (bvh.to_string(), format!("{:.TIME_DECIMALS$}", bvh.header.frame_time));
    let [before, _, after] = around_frame_time(&text).unwrap_or_default();
    let line = before.len() + FRAME_TIME.len()..text.len() - after.len();
    let signed = [&time, &checksum([before, &time, after]), "\n"].concat();
    text.replace_range(line, &signed);
    text.into_bytes()
}

/// Whether a BVH file is just as ikbake wrote it.
pub(crate) fn is_own_bvh(file: &[u8]) -> bool {
    let Some([before, time, after]) = str::from_utf8(file).ok().and_then(around_frame_time) else { return false };
    let split = time.split_at_checked(time.len().saturating_sub(CHECKSUM_DIGITS));
    split.is_some_and(|(time, digits)| digits == checksum([before, time, after]))
}

fn rounded(vector: Vector3<f64>) -> Vector3<f32> {
    // Adding zero turns -0 into 0.
    vector.map(|value| ((value * STEPS).round() / STEPS + 0.0) as f32)
}

fn parts(world: &Matrix4<f32>) -> (Vector3<f64>, Matrix3<f64>) {
    (world.column(3).xyz().cast() * UNITS_PER_METRE, world.fixed_view::<3, 3>(0, 0).into_owned().cast())
}

/// The joints, depth first, under one root.
fn bones(baked: &Baked) -> Vec<OutputJoint> {
    let (tree, mut bones) = (&baked.tree, Vec::new());
    let world = tree.world_matrices();
    // By node: the nearest bone at or above it.
    let mut nearest = vec![None; tree.nodes.len()];
    for &node in &tree.order {
        nearest[node] = tree.nodes[node].parent.and_then(|parent| nearest[parent]);
        if baked.is_joint[node] {
            let (rest_position, axes) = parts(&world[node]);
            let (parent, rest_inverse) = (nearest[node].replace(bones.len()), axes.try_inverse().unwrap_or_default());
            bones.push(OutputJoint { node: Some(node), parent, rest_position, rest_inverse });
        }
    }
    if bones.iter().filter(|bone| bone.parent.is_none()).count() > 1 {
        bones.iter_mut().for_each(|bone| bone.parent = Some(bone.parent.map_or(0, |parent| parent + 1)));
        bones.insert(
            0,
            OutputJoint {
                node: None,
                parent: None,
                rest_position: Vector3::zeros(),
                rest_inverse: Matrix3::identity(),
            },
        );
    }
    bones
}

/// A joint's name as one word, which every reader takes.
pub(super) fn plain_name(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || c.is_control() || "{}".contains(c), "_")
}

/// The joints, without their channels.
fn joints(baked: &Baked, bones: &[OutputJoint]) -> Vec<Joint> {
    let names = node_names(&baked.tree, plain_name);
    let mut added_root = ["root".to_owned()];
    crate::names::make_unique(&mut added_root, names.iter().map(String::as_str), str::to_owned);
    let mut joints = Vec::<Joint>::new();
    for bone in bones {
        // Readers differ on whether positions add to a root's offset, so it has none.
        let offset = bone.parent.map_or(Vector3::zeros(), |parent| bone.rest_position - bones[parent].rest_position);
        bone.parent.into_iter().for_each(|parent| joints[parent].end_sites.clear());
        joints.push(Joint {
            name: bone.node.map_or(&added_root[0], |node| &names[node]).clone(),
            parent: bone.parent,
            offset: rounded(offset).into(),
            channels: Vec::new(),
            end_sites: vec![rounded(offset * END_LENGTH).into()],
        });
    }
    joints
}

/// Every bone's key, frame by frame.
fn keys(baked: &Baked, take: &Take, bones: &[OutputJoint]) -> Vec<LocalKey> {
    let (mut tree, mut keys) = (baked.tree.clone(), Vec::with_capacity(take.timing.frames() * bones.len()));
    let mut angles = vec![Angles::zeros(); bones.len()];
    for frame in 0..take.timing.frames() {
        take.animation.apply(take.timing.time(frame) as f32, &mut tree);
        let (world, mut placed) = (tree.world_matrices(), Vec::<(Vector3<f64>, Rotation)>::new());
        for (bone, angles) in bones.iter().zip(&mut angles) {
            let (position, axes) = parts(&bone.node.map_or(Matrix4::identity(), |node| world[node]));
            let turn = Rotation::from_rotation_matrix(&Rotation3::from_matrix_unchecked(axes * bone.rest_inverse));
            let turn = Rotation::try_new(turn.into_inner(), 1e-9).unwrap_or_default();
            let (origin, parent_turn) = bone.parent.map(|parent| placed[parent]).unwrap_or_default();
            *angles = ORDER.angles(parent_turn.inverse() * turn, *angles);
            let offset = parent_turn.inverse() * (position - origin);
            keys.push(LocalKey { position: rounded(offset), degrees: rounded(angles.map(f64::to_degrees)) });
            placed.push((position, turn));
        }
    }
    keys
}
