//! The layout of a contact sheet.

use std::collections::BTreeSet;

use super::canvas::{Canvas, INK, LINE, PAPER};
use super::{Lineup, MOST_SHEET_PIXELS, PreviewOptions};
use crate::{Error, Result};

/// Rows wrap before they are wider than this many pixels, so that a sheet fits a screen.
const WIDEST_ROW: usize = 1600;
const GUTTER: usize = 4;

#[derive(Debug)]
pub(super) struct Sheet {
    size: [usize; 2],
    /// The top of each lineup's title.
    titles: Vec<usize>,
    /// The top left corner of each frame.
    corners: Vec<[usize; 2]>,
}

/// The times of the frames that the options choose, in order. A clip shows those that it has.
pub(super) fn times(lineup: &Lineup, options: &PreviewOptions) -> Result<Vec<f32>> {
    let faults = lineup.actors.iter().flat_map(|actor| &actor.marks.faults).filter(|_| options.worst);
    let chosen = BTreeSet::from_iter(options.at.iter().copied().chain(faults.map(|fault| fault.frame)));
    if chosen.is_empty() {
        return Ok(evenly_spaced(lineup, options.frames));
    }
    let (duration, rate) = (lineup.duration(), lineup.rate.unwrap_or(f32::MIN_POSITIVE));
    // The last frame may come early, at the clip's end.
    let last = (duration * rate - 0.01).ceil() as usize;
    let times: Vec<_> = chosen.range(..=last).map(|&frame| frame as f32 / rate).collect();
    if times.is_empty() {
        return Err(
            Error::usage(format!("its frames are 0 to {last}, and none of them was chosen")).in_clip(&lineup.title)
        );
    }
    Ok(times)
}

/// Up to `count` evenly spaced times, from a lineup's first frame to its last.
fn evenly_spaced(lineup: &Lineup, count: usize) -> Vec<f32> {
    let (duration, steps) = (lineup.duration(), (count - 1).max(1) as f32);
    let snapped = |time: f32| lineup.rate.map_or(time, |rate| ((time * rate).round() / rate).min(duration));
    let mut times: Vec<_> = (0..count).map(|step| snapped(duration * step as f32 / steps)).collect();
    times.dedup();
    times
}

impl Sheet {
    /// Gives each lineup a title, and rows for a frame at each of its times.
    pub fn new(times: &[Vec<f32>], frame: [usize; 2]) -> Result<Self> {
        let [across, down] = frame.map(|side| side + GUTTER);
        let longest = times.iter().map(Vec::len).fold(1, usize::max);
        let columns = longest.div_ceil(longest.div_ceil((WIDEST_ROW / across).max(1)));
        let mut sheet = Self { size: [GUTTER + columns * across, 0], titles: Vec::new(), corners: Vec::new() };
        for count in times.iter().map(Vec::len) {
            let top = sheet.size[1] + LINE;
            sheet.titles.push(sheet.size[1]);
            sheet.corners.extend((0..count).map(|at| [GUTTER + at % columns * across, top + at / columns * down]));
            sheet.size[1] = top + count.div_ceil(columns) * down;
            if sheet.size[0].saturating_mul(sheet.size[1]) > MOST_SHEET_PIXELS {
                return Err(Error::usage(format!(
                    "the sheet would have over {} million pixels; pick fewer clips, \
                     or ask for fewer or smaller frames",
                    MOST_SHEET_PIXELS / 1_000_000
                ))
                .see(&["clip", "frames", "size"]));
            }
        }
        Ok(sheet)
    }

    pub fn compose<'a>(&self, titles: impl Iterator<Item = &'a str>, frames: &[&Canvas]) -> Canvas {
        let mut canvas = Canvas::new(self.size, PAPER);
        for (title, &top) in titles.zip(&self.titles) {
            canvas.write(title, GUTTER..self.size[0], top, 0.0, INK);
        }
        frames.iter().zip(&self.corners).for_each(|(frame, &corner)| canvas.paste(frame, corner));
        canvas
    }
}
