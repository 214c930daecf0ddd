//! MOTN, the motion banks of Shenmue.
//!
//! There are two ways in. [`Directory`] lists the clips, whose [`Sequence`] and [`Extra`] are then
//! read one at a time, so a damaged clip costs only itself. [`Bank`] holds a whole file, and
//! writes back the bytes that it read.

mod baked;
mod bank;
mod curves;
mod directory;
mod extra;

pub use baked::BakedSequence;
pub use bank::{Bank, BankClip, Stored};
pub use curves::{Channel, CurveSequence, Key, Property};
pub(crate) use directory::has_header;
pub use directory::{Directory, Entry, Header};
pub use extra::{Event, Extra, Setup};

use crate::record::{append, read_at};
use crate::{Error, Result};

/// Frames a second, in every bank.
pub const FRAME_RATE: f32 = 30.0;
/// Rig families are numbered from 0 to one below this.
pub const FAMILIES: u16 = 21;

/// The top bit of a sequence's first two words is a flag.
const FLAG: u16 = 0x8000;
const OBJECT: u16 = 0xffff;

/// The motion of one clip.
#[derive(Debug, Clone, PartialEq)]
pub enum Sequence {
    /// Curves for a root, goals and the frames that steer each chain.
    Curves(CurveSequence),
    /// Joint angles for every frame.
    Baked(BakedSequence),
    /// An object's animation, whose layout is unknown past its length.
    Object {
        /// The number of frames.
        frame_count: u16,
    },
}

/// What a sequence is, read without its keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Outline {
    /// The number of frames.
    pub frame_count: u16,
    /// The rig family, or `None` for an object.
    pub family: Option<u16>,
    /// Whether it holds joint angles for every frame, not curves.
    pub baked: bool,
    /// Bit `i` is set if it keys control `i`.
    pub keyed: u64,
}

impl Outline {
    /// Reads the start of the sequence at `offset`.
    pub fn read(file: &[u8], offset: u64) -> Result<Self> {
        let ([length, kind], _) = read_at::<[u16; 2]>(file, offset, "the sequence", ())?;
        let (frame_count, family) = (length & !FLAG, kind & !FLAG);
        let mut outline = Self { frame_count, family: None, baked: false, keyed: 0 };
        if kind == OBJECT {
            return Ok(outline);
        }
        if family >= FAMILIES {
            return Err(Error::at_byte(offset + 2, format!("there is no rig family {family}")));
        }
        if frame_count == 0 {
            return Err(Error::at_byte(offset, "the sequence has no frames"));
        }
        outline.family = Some(family);
        outline.baked = kind & FLAG != 0;
        if outline.baked {
            outline.keyed = read_at::<u64>(file, offset + 6, "the sequence", ())?.0 | 1;
        } else {
            let (_, channels) = curves::read_layout(file, offset)?;
            outline.keyed = channels.iter().fold(0, |keyed, channel| keyed | 1 << channel.control());
        }
        Ok(outline)
    }
}

impl Sequence {
    /// Reads the sequence at `offset`, and returns it with the offset of its end.
    pub fn read(file: &[u8], offset: u64) -> Result<(Self, u64)> {
        let outline = Outline::read(file, offset)?;
        match outline.family {
            None => Ok((Self::Object { frame_count: outline.frame_count }, offset + 4)),
            Some(_) if outline.baked => BakedSequence::read(file, offset).map(|(baked, end)| (Self::Baked(baked), end)),
            Some(_) => CurveSequence::read(file, offset).map(|(curves, end)| (Self::Curves(curves), end)),
        }
    }

    /// The number of frames.
    pub fn frame_count(&self) -> u16 {
        match self {
            Self::Curves(curves) => curves.frame_count(),
            Self::Baked(baked) => baked.frame_count,
            Self::Object { frame_count } => *frame_count,
        }
    }

    /// The rig family, or `None` for an object.
    pub fn family(&self) -> Option<u16> {
        match self {
            Self::Curves(curves) => Some(curves.family()),
            Self::Baked(baked) => Some(baked.family),
            Self::Object { .. } => None,
        }
    }

    fn write(&self, bytes: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Curves(curves) => curves.write(bytes),
            Self::Baked(baked) => append(bytes, baked),
            Self::Object { frame_count } => append(bytes, &[*frame_count, OBJECT]),
        }
    }
}
