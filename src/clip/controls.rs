//! Curves that travel with a clip's morphs and are none: its camera, its physics switches and its nodes' scales.
//!
//! As named curves, they are trimmed, joined, resampled and retargeted with no code of their own.

use nalgebra::Quaternion;

use super::{Curve, ScalarTrack};
use crate::math::{Frames, Placed, Transform, Vec3, Wide, normalized, transform};

const CAMERA: &str = "/camera/";
const PHYSICS: &str = "/physics/";
const SCALE: &str = "/scale/";
const CAMERA_PARTS: [&str; 10] = ["x", "y", "z", "qx", "qy", "qz", "qw", "distance", "yfov", "shot"];

/// Whether a curve of this name is one of these.
pub(crate) fn is_control(name: &str) -> bool {
    [CAMERA, PHYSICS, SCALE].iter().any(|kind| name.starts_with(kind))
}

/// The name of the curve that is 1 where a joint keeps its keyed pose, and 0 where it is simulated.
pub(crate) fn physics_switch(joint: &str) -> String {
    format!("{PHYSICS}{joint}")
}

/// A curve of how far the scale of one of the source's own nodes is from that at `rest`, along one axis. So it is 0 in
/// a joined clip that lacks it. The solver knows no scale, and only the glTF's keys get it.
pub(crate) struct ScaleCurve {
    pub node: usize,
    pub axis: usize,
    pub rest: f32,
}

impl ScaleCurve {
    pub fn name(&self) -> String {
        format!("{SCALE}{}/{}/{}", self.node, self.axis, self.rest)
    }

    pub fn named(name: &str) -> Option<Self> {
        let mut parts = name.strip_prefix(SCALE)?.split('/');
        let (node, axis) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok().filter(|&axis| axis < 3)?);
        Some(Self { node, axis, rest: parts.next()?.parse().ok()? })
    }
}

/// A camera at one moment.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Camera {
    /// It looks along its -Z, with its +Y up.
    pub place: Transform,
    /// How far ahead the point that it turns about is.
    pub distance: f32,
    /// Its vertical field of view.
    pub yfov: f32,
    /// A number that changes at each cut.
    pub shot: u32,
}

impl Camera {
    /// How long before a cut a file repeats the earlier shot's last pose, in seconds.
    pub const CUT: f32 = 1e-3;

    /// The curves through some poses, each at a time in frames. Two at one time make a jump.
    pub fn curves(poses: &[(f32, Self)]) -> Vec<(String, ScalarTrack)> {
        let (mut numbers, mut before) = (Vec::with_capacity(poses.len()), Quaternion::identity());
        for (_, Self { place, distance, yfov, shot }) in poses {
            let (at, turn) = (place.position(), place.rotation.into_inner());
            before = turn * turn.dot(&before).signum();
            numbers.push([at.x, at.y, at.z, before.i, before.j, before.k, before.w, *distance, *yfov, *shot as f32]);
        }
        let curve =
            |part: usize| Curve::linear(poses.iter().zip(&numbers).map(|((frame, _), all)| (*frame, all[part])));
        let named = CAMERA_PARTS.iter().enumerate();
        named.map(|(part, name)| (format!("{CAMERA}{name}"), ScalarTrack::Curve(curve(part)))).collect()
    }

    /// The camera on each frame, if some solved `curves` hold one.
    pub fn on_frames(curves: &[(String, Frames<Wide>)]) -> Option<Vec<Self>> {
        let find = |part: &&str| curves.iter().find(|(name, _)| name.strip_prefix(CAMERA) == Some(part));
        let parts = CAMERA_PARTS.iter().map(|part| Some(&find(part)?.1)).collect::<Option<Vec<_>>>()?;
        let poses = (0..parts[0].len()).map(|frame| {
            let [x, y, z, i, j, k, w, distance, yfov, shot] = std::array::from_fn(|part| parts[part].get(frame));
            let place = transform(Vec3::new(x, y, z), normalized(Quaternion::new(w, i, j, k)));
            Self { place, distance, yfov, shot: shot.round() as u32 }
        });
        Some(poses.collect())
    }
}
