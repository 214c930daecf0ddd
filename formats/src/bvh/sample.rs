//! A few frames of a take, read without parsing the rest.

use super::{Bvh, Header, header, rows};
use crate::Result;
use crate::text::{Scanner, decode, is_blank};

/// The first frames of a take, and some from all over the rest. It depends only on the values in the
/// file, not on how they are laid out.
#[derive(Debug, Clone, PartialEq)]
pub struct Sample {
    /// The take, with those frames alone.
    pub take: Bvh,
    /// The number in the whole take of each of those frames, rising.
    pub numbers: Vec<usize>,
    /// The number of frames in the whole take.
    pub frame_count: usize,
}

impl Sample {
    /// Reads the `leading` frames and at most `spread` others. A fault in another row may go unnoticed.
    pub fn read(file: &[u8], leading: usize, spread: usize) -> Result<Self> {
        let text = decode(file, encoding_rs::UTF_8);
        let mut scanner = Scanner::new(&text);
        let header = header::read(&mut scanner)?;
        let lines: Vec<_> = scanner.rest().lines().filter(|line| !line.bytes().all(is_blank)).collect();
        let numbers = pick(lines.len(), leading, spread);
        if let Some(values) = whole_rows(&header, numbers.iter().map(|&number| lines[number])) {
            let take = Bvh { header, values, dropped_last_row: false };
            return Ok(Self { take, numbers, frame_count: lines.len() });
        }
        let whole = rows::read(scanner, header)?;
        let (frame_count, numbers) = (whole.frame_count(), pick(whole.frame_count(), leading, spread));
        let values = numbers.iter().filter_map(|&number| whole.frames().nth(number)).flatten().copied().collect();
        Ok(Self { take: Bvh { values, ..whole }, numbers, frame_count })
    }
}

/// The values of some lines, if each is one frame.
fn whole_rows<'a>(header: &Header, lines: impl Iterator<Item = &'a str>) -> Option<Vec<f32>> {
    let (width, mut values) = (header.channel_count(), Vec::new());
    for line in lines {
        let row = rows::numbers(Scanner::new(line), 0..line.len()).ok()?;
        if row.cut_in_number || row.rows.len() != 1 || row.values.len() != width {
            return None;
        }
        values.extend(row.values);
    }
    Some(values)
}

/// One frame from each of `spread` equal stretches, ending on the last frame. The place within a
/// stretch varies, so that the picks cannot fall in step with a gait.
fn pick(count: usize, leading: usize, spread: usize) -> Vec<usize> {
    if count <= leading + spread {
        return (0..count).collect();
    }
    let start = |stretch: usize| leading + (count - leading) * stretch / spread;
    let others = (0..spread).map(|stretch| {
        let share = ((spread - 1 - stretch) as f32 * 0.618_034).fract();
        start(stretch + 1) - 1 - ((start(stretch + 1) - start(stretch)) as f32 * share) as usize
    });
    (0..leading).chain(others).collect()
}
