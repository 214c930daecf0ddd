//! A clip's events and settings, as a bank stores them.

use ikbake_formats::motn::{self, Extra, FRAME_RATE, Setup};

use crate::clip::Clip;
use crate::import::event_type;

/// The record of a clip's loop and of those of its events that a bank has a type for. `None` if it has neither.
pub(super) fn extra_of(clip: &Clip) -> Option<Extra> {
    let stored = clip.events.iter().filter_map(|event| {
        let frame = (event.time * FRAME_RATE).round() as u16;
        motn::Event::new(frame, event_type(&event.kind)?, event.data.clone())
    });
    let events: Vec<_> = stored.collect();
    let setup: &[u8] = if clip.looping { &[Setup::CYCLE] } else { &[] };
    (clip.looping || !events.is_empty()).then(|| Extra::new(setup, events))
}

/// What a replaced clip is left with: its `old` record, retimed from the first number of `frames` to the second.
///
/// The `new` clip says whether it plays mirrored, and gives the events if the old one has none.
pub(super) fn inherited(old: Option<&Extra>, new: Option<&Extra>, frames: [u16; 2]) -> Option<Extra> {
    let Some(mut extra) = old.cloned() else { return new.cloned() };
    let [old_span, new_span] = frames.map(|count| f32::from(count.saturating_sub(1)));
    extra.retime(|frame| (f32::from(frame) * new_span / old_span.max(1.0)).round() as u16);
    let has = |opcode| new.is_some_and(|new| new.has(opcode));
    extra.set(Setup::MIRROR, has(Setup::MIRROR));
    extra.set(Setup::CYCLE, has(Setup::CYCLE) || extra.has(Setup::CYCLE));
    if let Some(new) = new.filter(|new| extra.events.is_empty() && !new.events.is_empty())
        && let Some(last) = extra.setup.last_mut().filter(|last| last.opcode == Setup::END)
    {
        last.opcode = Setup::EVENTS;
        extra.events = new.events.clone();
    }
    Some(extra)
}
