//! Motion in plain arrays, as motion models and video capture deliver it, written as a BVH take.
//!
//! Arrays say as little about their units, axes and floor as BVH does, so they are read in the same way.

use ikbake_formats::bvh::{Axis, Bvh, Channel, Header, Joint, MAX_JOINTS};
use nalgebra::{Matrix3, Quaternion, Rotation3, Vector3};

use super::bvh::{ORDER, ROTATIONS, plain_name};
use super::euler::{Angles, Rotation};
use crate::clip::Timing;
use crate::{Error, Result};

/// How far a matrix's columns may be from square and of unit length. Half-precision numbers are well within it.
const MOST_SKEW: f64 = 0.05;

/// How the numbers of one rotation are laid out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RotationForm {
    /// The axis times the angle in radians, as in SMPL.
    AxisAngle,
    /// A quaternion with W last, as in glTF and SciPy.
    Xyzw,
    /// A quaternion with W first, as in PyTorch3D.
    Wxyz,
    /// A 3 by 3 matrix, row by row, that turns column vectors.
    Matrix,
}

impl RotationForm {
    /// The shape of one rotation in an array.
    pub fn shape(self) -> &'static [usize] {
        match self {
            Self::AxisAngle => &[3],
            Self::Xyzw | Self::Wxyz => &[4],
            Self::Matrix => &[3, 3],
        }
    }

    fn read(self, numbers: &[f32]) -> Option<Rotation> {
        let at = |index: usize| f64::from(numbers[index]);
        let quaternion = match self {
            Self::AxisAngle => Rotation::from_scaled_axis(Vector3::from_fn(|row, _| at(row))).into_inner(),
            Self::Xyzw => Quaternion::new(at(3), at(0), at(1), at(2)),
            Self::Wxyz => Quaternion::new(at(0), at(1), at(2), at(3)),
            Self::Matrix => Some(Matrix3::from_fn(|row, column| at(3 * row + column)))
                .filter(|matrix| matrix.is_special_orthogonal(MOST_SKEW))
                .map(|matrix| *Rotation::from_rotation_matrix(&Rotation3::from_matrix_unchecked(matrix)))?,
        };
        Rotation::try_new(quaternion, 1e-6)
    }
}

/// The numbers of an array, with its last index running fastest, and its shape.
pub type Array<'a> = (&'a [f32], &'a [usize]);

/// A skeleton and its motion, in any unit and with any axis up.
///
/// ```
/// use ikbake::{ImportOptions, MotionArrays, RotationForm, Source};
///
/// let arrays = MotionArrays {
///     names: &["base".into(), "tip".into()],
///     parents: &[-1, 0],
///     offsets: (&[0.0, 0.0, 0.0, 0.0, 1.0, 0.0], &[2, 3]),
///     rotations: (&[0.1; 180], &[30, 2, 3]),
///     form: RotationForm::AxisAngle,
///     root_path: (&[0.0; 90], &[30, 3]),
///     frame_rate: 30.0,
/// };
/// let source = Source::from_bytes(arrays.to_bvh()?, "lean.bvh", &ImportOptions::default())?;
/// assert_eq!(source.clip(0)?.0.timing.frames(), 30);
/// # Ok::<(), ikbake::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct MotionArrays<'a> {
    /// The name of each joint.
    pub names: &'a [String],
    /// The index of each joint's parent, in any order, and -1 for the one root.
    pub parents: &'a [i64],
    /// Joints by 3: from each joint's parent to itself while nothing is turned. The root's is not used.
    pub offsets: Array<'a>,
    /// Frames by joints by the shape of the `form`: each joint's rotation in its parent, and the root's in the world.
    pub rotations: Array<'a>,
    /// How each rotation is given.
    pub form: RotationForm,
    /// Frames by 3: where the root is in the world.
    pub root_path: Array<'a>,
    /// Frames a second.
    pub frame_rate: f32,
}

impl MotionArrays<'_> {
    /// The motion as a BVH file, which [`Source::from_bytes`](crate::Source::from_bytes) opens.
    pub fn to_bvh(&self) -> Result<Vec<u8>> {
        let (order, count) = (self.depth_first()?, self.parents.len());
        let frames = self.rotations.1.first().copied().unwrap_or(0);
        check("offsets", self.offsets, &[count, 3])?;
        check("rotations", self.rotations, &[&[frames, count], self.form.shape()].concat())?;
        check("root_path", self.root_path, &[frames, 3])?;
        Timing::new(self.frame_rate, frames).map_err(|error| Error::usage(error.message))?;

        let (width, mut values) = (self.form.shape().iter().product(), Vec::new());
        for frame in 0..frames {
            values.extend(&self.root_path.0[3 * frame..][..3]);
            for &(joint, _) in &order {
                let rotation = self.form.read(&self.rotations.0[(frame * count + joint) * width..][..width]);
                let wrong = || Error::usage(format!("`rotations[{frame}, {joint}]` is not a rotation"));
                let angles = ORDER.angles(rotation.ok_or_else(wrong)?, Angles::zeros());
                values.extend(ROTATIONS.map(|axis| angles[axis as usize].to_degrees() as f32));
            }
        }
        let joint = |&(joint, parent): &(usize, Option<usize>)| {
            let positions = [Axis::X, Axis::Y, Axis::Z].map(Channel::Position).into_iter().filter(|_| parent.is_none());
            let offset = parent.map_or([0.0; 3], |_| std::array::from_fn(|axis| self.offsets.0[3 * joint + axis]));
            let channels = positions.chain(ROTATIONS.map(Channel::Rotation)).collect();
            Joint { name: plain_name(&self.names[joint]), parent, offset, channels, end_sites: Vec::new() }
        };
        let (joints, frame_time) = (order.iter().map(joint).collect(), f64::from(self.frame_rate).recip());
        let header = Header { joints, declared_frames: frames, frame_time };
        Ok(Bvh { header, values, dropped_last_row: false }.to_string().into_bytes())
    }

    /// The joints in the order of a BVH file, each with its parent's place in that.
    fn depth_first(&self) -> Result<Vec<(usize, Option<usize>)>> {
        let (parents, count, names) = (self.parents, self.parents.len(), self.names.len());
        let children = |parent: i64| (0..count).rev().filter(move |&joint| parents[joint] == parent);
        let (mut order, mut open) = (Vec::new(), Vec::from_iter(children(-1).map(|root| (root, None))));
        let fault = if count != names || count > MAX_JOINTS {
            format!("there are {count} parents and {names} names; give one of each for up to {MAX_JOINTS} joints")
        } else if let Some(joint) = parents.iter().position(|parent| !(-1..count as i64).contains(parent)) {
            format!("`parents[{joint}]` is {}, and must be a joint's index, or -1 for the root", parents[joint])
        } else if open.len() != 1 {
            format!("`parents` has -1 for {} joints, and must have it for just one, the root", open.len())
        } else {
            while let Some(next) = open.pop() {
                open.extend(children(next.0 as i64).map(|child| (child, Some(order.len()))));
                order.push(next);
            }
            let Some(lost) = (0..count).find(|&joint| order.iter().all(|it| it.0 != joint)) else { return Ok(order) };
            format!("`parents` leads from joint {lost} into a ring, and never to the root")
        };
        Err(Error::usage(fault))
    }
}

fn check(name: &str, (numbers, shape): Array, wanted: &[usize]) -> Result<()> {
    let fault = if shape != wanted {
        format!("`{name}` has the shape {shape:?}, and must have {wanted:?}")
    } else if shape.iter().fold(1, |size, &length| length.saturating_mul(size)) != numbers.len() {
        format!("`{name}` has {} numbers, which do not fit its shape {shape:?}", numbers.len())
    } else if let Some(at) = numbers.iter().position(|number| !number.is_finite()) {
        let index = (0..shape.len()).map(|axis| at / shape[axis + 1..].iter().product::<usize>() % shape[axis]);
        format!("`{name}{:?}` is {}, and must be a finite number", Vec::from_iter(index), numbers[at])
    } else {
        return Ok(());
    };
    Err(Error::usage(fault))
}
