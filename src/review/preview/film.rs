//! The timing, colours and encoding of an animated GIF.

use std::sync::atomic::{AtomicU8, Ordering};

use color_quant::NeuQuant;

use super::canvas::{BACKDROP, Canvas};
use super::{Lineup, MOST_FRAMES, MOST_GIF_PIXELS};
use crate::{Error, Result, parallel};

/// GIF counts time in hundredths of a second, which this rate divides.
const FRAME_RATE: f32 = 25.0;
/// How long a pose with no length is shown, in hundredths of a second.
const STILL_DELAY: u16 = 100;
/// Viewers slow a shorter delay right down.
const SHORTEST_DELAY: u16 = 2;
/// How many frames the colours are chosen from.
const PALETTE_FRAMES: usize = 6;
/// About how many of their pixels are learnt from.
const PALETTE_SAMPLES: usize = 20_000;

/// The times of each lineup's frames. The end is left out, since in a cycle it repeats the start.
pub(super) fn times(lineups: &[Lineup], [width, height]: [usize; 2]) -> Result<Vec<Vec<f32>>> {
    let count = |lineup: &Lineup| ((lineup.duration() * FRAME_RATE).round() as usize).max(1);
    let total = lineups.iter().map(count).fold(0, usize::saturating_add);
    if total > MOST_FRAMES {
        let minutes = MOST_FRAMES as f32 / FRAME_RATE / 60.0;
        return Err(Error::usage(format!(
            "the GIF would last over {minutes} minutes; pick fewer clips, or draw a PNG sheet"
        ))
        .see(&["clip"]));
    }
    if width > u16::MAX.into() || total as u64 * (width * height) as u64 > MOST_GIF_PIXELS {
        return Err(Error::usage(format!(
            "a GIF of {total} frames of {width}x{height} pixels is too large; ask for smaller frames, \
             or for fewer clips or characters"
        )));
    }
    let spread = |lineup| (0..count(lineup)).map(|at| lineup.duration() * at as f32 / count(lineup) as f32).collect();
    Ok(lineups.iter().map(spread).collect())
}

/// How long a frame is shown, in hundredths of a second. Rounding does not add up.
pub(super) fn delay(times: &[f32], at: usize, duration: f32) -> u16 {
    let clock = |at: usize| (times.get(at).unwrap_or(&duration) * 100.0).round() as u16;
    if duration > 0.0 { (clock(at + 1) - clock(at)).max(SHORTEST_DELAY) } else { STILL_DELAY }
}

/// One set of colours for all frames, so that nothing flickers.
#[derive(Debug, Default)]
pub(super) struct Palette {
    colours: Vec<[u8; 3]>,
    /// For every colour, one more than the index of the nearest, or 0 until that is needed.
    nearest: Vec<AtomicU8>,
}

impl Palette {
    /// Chooses colours from a few of `count` frames.
    pub fn fit(count: usize, draw: impl Fn(usize) -> Canvas + Sync) -> Self {
        let step = count.div_ceil(PALETTE_FRAMES);
        let frames = parallel::all(count.div_ceil(step), |index| draw(index * step));
        let pixels = frames.iter().flat_map(|frame| &frame.pixels);
        let mut samples: Vec<_> = pixels.map(|&[red, green, blue]| [red, green, blue, 255]).collect();
        // A flat area counts once a row, which leaves more colours for the figures.
        samples.dedup();
        let skip = (samples.len() / PALETTE_SAMPLES).clamp(1, 30) as i32;
        let learnt = NeuQuant::new(skip, 254, samples.as_flattened()).color_map_rgb();
        Self {
            colours: [&[BACKDROP], learnt.as_chunks().0].concat(),
            nearest: (0..1 << 24).map(|_| AtomicU8::new(0)).collect(),
        }
    }

    #[cold]
    fn search(&self, colour: [u8; 3]) -> u8 {
        let distance = |entry: &[u8; 3]| (0..3).map(|at| u32::from(entry[at].abs_diff(colour[at])).pow(2)).sum::<u32>();
        self.colours.iter().enumerate().min_by_key(|(_, entry)| distance(entry)).map_or(0, |(index, _)| index as u8)
    }

    /// A frame in these colours, compressed.
    pub fn pack(&self, canvas: &Canvas, delay: u16) -> gif::Frame<'static> {
        let indices = Vec::from_iter(canvas.pixels.iter().map(|&[red, green, blue]| {
            let known = &self.nearest[u32::from_le_bytes([blue, green, red, 0]) as usize];
            known.load(Ordering::Relaxed).checked_sub(1).unwrap_or_else(|| {
                let index = self.search([red, green, blue]);
                known.store(index + 1, Ordering::Relaxed);
                index
            })
        }));
        let [width, height] = canvas.size.map(|side| side as u16);
        let mut frame = gif::Frame { delay, ..gif::Frame::from_indexed_pixels(width, height, indices, None) };
        frame.make_lzw_pre_encoded();
        frame
    }

    pub fn encode(&self, [width, height]: [usize; 2], frames: &[&gif::Frame]) -> Result<Vec<u8>> {
        let write = || {
            let mut encoder = gif::Encoder::new(Vec::new(), width as u16, height as u16, self.colours.as_flattened())?;
            encoder.set_repeat(gif::Repeat::Infinite)?;
            frames.iter().try_for_each(|frame| encoder.write_lzw_pre_encoded_frame(frame))?;
            encoder.into_inner()
        };
        write().map_err(|cause| Error::new(format!("cannot encode the GIF: {cause}")))
    }
}
