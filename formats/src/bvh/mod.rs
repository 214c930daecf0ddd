//! BVH, the Biovision motion capture format.
//!
//! The file does not state its units or axes, nor whether position channels replace a joint's
//! offset or add to it, so those are left to the caller. Text is UTF-8, or what its byte-order
//! mark says.

mod header;
mod rows;
mod sample;
mod write;

pub use sample::Sample;

use crate::Result;
use crate::text::{Scanner, decode};

pub(crate) const OPENING: &str = "HIERARCHY";

/// The most joints that a file may have. They may nest to any depth.
pub const MAX_JOINTS: usize = 10_000;
/// The most channels that a joint may have.
pub const MAX_CHANNELS: usize = 6;

/// A whole take. Its `Display` is the text of a BVH file.
#[derive(Debug, Clone, PartialEq)]
pub struct Bvh {
    /// The skeleton and timing.
    pub header: Header,
    /// Whole frames end to end, each of [`Header::channel_count`] finite values.
    pub values: Vec<f32>,
    /// Whether the file ended inside a row, which was dropped.
    pub dropped_last_row: bool,
}

/// Everything before the first frame.
#[derive(Debug, Clone, PartialEq)]
pub struct Header {
    /// The joints in file order, which is depth first. A frame lists their channels in this order.
    pub joints: Vec<Joint>,
    /// What `Frames:` says, which need not be [`Bvh::frame_count`].
    pub declared_frames: usize,
    /// Seconds between frames, often rounded. Zero only if at most one frame is declared.
    pub frame_time: f64,
}

/// A `ROOT` or `JOINT`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Joint {
    /// The name, which can be empty or shared with another joint.
    pub name: String,
    /// An earlier joint, or `None` for a root.
    pub parent: Option<usize>,
    /// The rest position in the parent's frame.
    pub offset: [f32; 3],
    /// What each of the joint's values means. Rotations multiply in this order, on column vectors.
    pub channels: Vec<Channel>,
    /// The offset of each `End Site` in this joint.
    pub end_sites: Vec<[f32; 3]>,
}

/// The meaning of one value in a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// A position along an axis.
    Position(Axis),
    /// Degrees about an axis.
    Rotation(Axis),
}

/// A coordinate axis. `axis as usize` is its component.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    /// The first axis.
    X,
    /// The second axis.
    Y,
    /// The third axis.
    Z,
}

impl Channel {
    const ALL: [Self; 6] = [
        Self::Position(Axis::X),
        Self::Position(Axis::Y),
        Self::Position(Axis::Z),
        Self::Rotation(Axis::X),
        Self::Rotation(Axis::Y),
        Self::Rotation(Axis::Z),
    ];

    /// The channel's name in a file.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Position(axis) => ["Xposition", "Yposition", "Zposition"][axis as usize],
            Self::Rotation(axis) => ["Xrotation", "Yrotation", "Zrotation"][axis as usize],
        }
    }
}

impl Header {
    /// Reads a file up to its frame time. The frames are not parsed, and `file` need not hold them.
    pub fn read(file: &[u8]) -> Result<Self> {
        header::read(&mut Scanner::new(&decode(file, encoding_rs::UTF_8)))
    }

    /// The number of values in a frame.
    pub fn channel_count(&self) -> usize {
        self.joints.iter().map(|joint| joint.channels.len()).sum()
    }
}

impl Bvh {
    /// Reads a whole file. A long one is shared among the threads of the current rayon pool.
    pub fn read(file: &[u8]) -> Result<Self> {
        let text = decode(file, encoding_rs::UTF_8);
        let mut scanner = Scanner::new(&text);
        let header = header::read(&mut scanner)?;
        rows::read(scanner, header)
    }

    /// The values of each frame.
    pub fn frames(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.header.channel_count().max(1))
    }

    /// The number of frames present.
    pub fn frame_count(&self) -> usize {
        self.frames().len()
    }
}
