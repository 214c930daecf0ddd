//! A clip's extra data: flags, setup records and timed events.

use binrw::binrw;

use crate::Result;
use crate::record::{append, read_at};

/// Record sizes by opcode, with 0 where the size is unknown.
const SETUP_SIZES: [u8; 0x20] = [
    4, 4, 8, 16, 20, 12, 8, 4, 4, 16, 8, 12, 4, 4, 16, 8, //
    2, 8, 4, 4, 4, 4, 4, 4, 4, 4, 8, 8, 4, 0, 4, 4,
];
const EVENT_SIZES: [u8; 0x32] = [
    4, 4, 4, 16, 8, 8, 8, 8, 4, 4, 16, 8, 8, 4, 8, 4, //
    4, 4, 8, 8, 8, 4, 8, 8, 8, 16, 12, 28, 4, 8, 8, 4, //
    8, 8, 8, 8, 8, 12, 8, 12, 8, 8, 4, 8, 8, 4, 4, 4, //
    4, 16,
];

/// A record that sets up how a clip plays.
#[binrw]
#[br(import(size: usize))]
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setup {
    /// What the record means.
    pub opcode: u8,
    /// The rest of it.
    #[br(count = size - 1)]
    pub data: Vec<u8>,
}

impl Setup {
    /// Ends the extra data.
    pub const END: u8 = 0x00;
    /// Three frames that divide a fight move into phases.
    pub const PHASES: u8 = 0x02;
    /// Ends the setup records and starts the events.
    pub const EVENTS: u8 = 0x08;
    /// The clip plays mirrored.
    pub const MIRROR: u8 = 0x13;
    /// The clip is a cycle whose last frame repeats its first.
    pub const CYCLE: u8 = 0x18;

    fn blank(opcode: u8) -> Self {
        Self { opcode, data: vec![0; size_of_record(&SETUP_SIZES, opcode).unwrap_or(1) - 1] }
    }
}

/// Something that happens on a frame.
#[binrw]
#[br(import(size: usize))]
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    /// Its frame, which may lie past the clip's end.
    pub frame: u16,
    /// What it means.
    pub kind: u8,
    /// The rest of it.
    #[br(count = size - 3)]
    pub data: Vec<u8>,
}

impl Event {
    /// Ends the events.
    pub const END: u8 = 0x00;
    /// Marks a frame.
    pub const MARKER: u8 = 0x01;
    /// Plays a sound or a footstep.
    pub const SOUND: u8 = 0x04;
    /// Changes a hand's shape.
    pub const HAND_SHAPE: u8 = 0x12;
    /// Changes the mode of a fight.
    pub const FIGHT_CONTROL: u8 = 0x18;
    /// Plays one of three sounds.
    pub const RANDOM_SOUND: u8 = 0x31;

    /// `None` unless `data` is as long as events of this `kind` have it.
    pub fn new(frame: u16, kind: u8, data: Vec<u8>) -> Option<Self> {
        (kind != Self::END && size_of_record(&EVENT_SIZES, kind)? == data.len() + 3).then_some(Self {
            frame,
            kind,
            data,
        })
    }
}

/// A block of extra data, up to its end or its first record of unknown size.
///
/// The records that end each list are kept in it, because their spare bytes are not understood.
#[binrw::binwrite]
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Extra {
    /// Flags whose meaning is unknown.
    pub flags: [u8; 12],
    /// The setup records.
    pub setup: Vec<Setup>,
    /// The events, in stored order.
    pub events: Vec<Event>,
}

impl Extra {
    /// A block with setup records that carry no data, such as [`Setup::MIRROR`], and events.
    pub fn new(opcodes: &[u8], mut events: Vec<Event>) -> Self {
        let closing = if events.is_empty() { Setup::END } else { Setup::EVENTS };
        let setup = opcodes.iter().chain([&closing]).map(|&opcode| Setup::blank(opcode));
        if !events.is_empty() {
            events.push(Event { frame: 0, kind: Event::END, data: vec![0] });
        }
        Self { flags: [0; 12], setup: setup.collect(), events }
    }

    /// Reads the block at `offset`, and returns it with the offset of its end.
    pub fn read(file: &[u8], offset: u64) -> Result<(Self, u64)> {
        const WHAT: &str = "the clip's extra data";
        let (flags, mut place) = read_at(file, offset, WHAT, ())?;
        let mut extra = Self { flags, setup: Vec::new(), events: Vec::new() };
        while let Some(size) = size_of_record(&SETUP_SIZES, read_at(file, place, WHAT, ())?.0) {
            let (record, next) = read_at::<Setup>(file, place, WHAT, (size,))?;
            let last = matches!(record.opcode, Setup::END | Setup::EVENTS);
            extra.setup.push(record);
            place = next;
            if last {
                break;
            }
        }
        while extra.has(Setup::EVENTS)
            && extra.events.last().is_none_or(|event| event.kind != Event::END)
            && let Some(size) = size_of_record(&EVENT_SIZES, read_at(file, place + 2, WHAT, ())?.0)
        {
            let (event, next) = read_at::<Event>(file, place, WHAT, (size,))?;
            extra.events.push(event);
            place = next;
        }
        Ok((extra, place))
    }

    pub(super) fn write(&self, bytes: &mut Vec<u8>) -> Result<()> {
        append(bytes, self)
    }

    /// Adds or removes a setup record that carries no data.
    pub fn set(&mut self, opcode: u8, present: bool) {
        if !present {
            self.setup.retain(|record| record.opcode != opcode);
        } else if !self.has(opcode) {
            self.setup.insert(0, Setup::blank(opcode));
        }
    }

    /// Gives each event, and each phase of a fight move, the frame that `new_frame` makes of its own.
    pub fn retime(&mut self, new_frame: impl Fn(u16) -> u16) {
        for event in self.events.iter_mut().filter(|event| event.kind != Event::END) {
            event.frame = new_frame(event.frame);
        }
        for record in self.setup.iter_mut().filter(|record| record.opcode == Setup::PHASES) {
            for frame in record.data.get_mut(1..).unwrap_or_default().as_chunks_mut().0 {
                // A negative number is no frame.
                if i16::from_le_bytes(*frame) > 0 {
                    *frame = new_frame(u16::from_le_bytes(*frame)).to_le_bytes();
                }
            }
        }
    }

    /// Whether there is a setup record with this opcode.
    pub fn has(&self, opcode: u8) -> bool {
        self.setup.iter().rev().any(|record| record.opcode == opcode)
    }
}

fn size_of_record(sizes: &[u8], code: u8) -> Option<usize> {
    sizes.get(usize::from(code)).copied().map(usize::from).filter(|&size| size > 0)
}
