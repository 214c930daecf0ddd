//! The frames of a BVH file.

use std::ops::Range;

use rayon::prelude::*;

use super::{Bvh, Header};
use crate::Result;
use crate::text::{Scanner, is_blank, is_line_end};

/// About how many bytes of rows one thread parses at a time.
const PIECE: usize = 1 << 18;

/// A line that holds values.
pub(super) struct Row {
    /// Bytes from the start of the frames to the start of the line.
    start: usize,
    length: usize,
}

/// The numbers of some lines.
pub(super) struct Numbers {
    pub values: Vec<f32>,
    pub rows: Vec<Row>,
    /// Whether the text stops inside a number.
    pub cut_in_number: bool,
}

pub(super) fn read(text: Scanner, header: Header) -> Result<Bvh> {
    let width = header.channel_count();
    let declared = header.declared_frames.saturating_mul(width);
    let pieces: Vec<_> = pieces(text.rest().as_bytes()).into_par_iter().map(|piece| numbers(text, piece)).collect();
    let Numbers { mut values, rows, cut_in_number } = join(pieces.into_iter().collect::<Result<_>>()?);

    let mut dropped_last_row = cut_in_number;
    if let Some(odd) = rows.iter().position(|row| row.length != width)
        && !(values.len() == declared && is_rewrapped(&rows, width, header.declared_frames))
    {
        let Row { start, length } = rows[odd];
        // With no whole row before it, a short row may as well belong to another skeleton.
        if odd == 0 || odd + 1 < rows.len() || length > width {
            let message = format!("this row has {length} values, but the hierarchy has {width} channels");
            return Err(text.ahead(start).error(message));
        }
        values.truncate(values.len() - length);
        dropped_last_row = true;
    }
    Ok(Bvh { header, values, dropped_last_row })
}

/// Splits text after line ends.
fn pieces(bytes: &[u8]) -> Vec<Range<usize>> {
    let end_after = |start: usize| {
        let rest = bytes.get(start + PIECE..).unwrap_or_default();
        rest.iter().position(|&byte| is_line_end(byte)).map_or(bytes.len(), |line_end| start + PIECE + line_end + 1)
    };
    let next = |piece: &Range<usize>| (piece.end < bytes.len()).then(|| piece.end..end_after(piece.end));
    std::iter::successors(Some(0..end_after(0)), next).collect()
}

fn join(pieces: Vec<Numbers>) -> Numbers {
    let mut values = vec![0.0; pieces.iter().map(|piece| piece.values.len()).sum()];
    let mut rest = values.as_mut_slice();
    let places: Vec<_> = pieces.iter().filter_map(|piece| rest.split_off_mut(..piece.values.len())).collect();
    places.into_par_iter().zip(&pieces).for_each(|(place, piece)| place.copy_from_slice(&piece.values));
    let cut_in_number = pieces.last().is_some_and(|last| last.cut_in_number);
    Numbers { values, rows: pieces.into_iter().flat_map(|piece| piece.rows).collect(), cut_in_number }
}

/// Parses a `piece` of what is left of the text, which must be whole lines.
pub(super) fn numbers(text: Scanner, piece: Range<usize>) -> Result<Numbers> {
    let bytes = text.rest().as_bytes();
    // Most values take seven bytes or more.
    let (mut values, mut rows) = (Vec::with_capacity(piece.len() / 6), Vec::new());
    let (mut at, mut cut_in_number) = (piece.start, false);
    while at < piece.end {
        let (start, first) = (at, values.len());
        while let Some(&byte) = bytes.get(at).filter(|&&byte| !is_line_end(byte)) {
            if is_blank(byte) {
                at += 1;
                continue;
            }
            let rest = &bytes[at..];
            match fast_float2::parse_partial::<f32, _>(rest) {
                Ok((value, length)) if value.is_finite() && rest.get(length).is_none_or(|&next| ends_number(next)) => {
                    values.push(value);
                    at += length;
                }
                _ if is_unfinished_number(rest) => (at, cut_in_number) = (bytes.len(), true),
                _ => return Err(text.ahead(at).expected("a number")),
            }
        }
        if values.len() > first {
            rows.push(Row { start, length: values.len() - first });
        }
        at += 1;
    }
    Ok(Numbers { values, rows, cut_in_number })
}

/// Columns of a fixed width leave no blank before a number that fills its own, as in `1.491-106.001`.
fn ends_number(next: u8) -> bool {
    is_blank(next) || next == b'-'
}

/// Whether one more digit would make `rest` a number, as with `-` and `1.5e`.
#[cold]
fn is_unfinished_number(rest: &[u8]) -> bool {
    !rest.last().is_some_and(u8::is_ascii_digit) && fast_float2::parse::<f32, _>([rest, b"0"].concat()).is_ok()
}

/// Whether rows with the right total are frames broken over other lines, rather than frames of
/// which one lost a value and another gained one.
fn is_rewrapped(rows: &[Row], width: usize, frames: usize) -> bool {
    let mut filled = 0;
    let keeps_frames_apart = rows.iter().all(|row| {
        let fits = filled + row.length <= width || (filled == 0 && row.length.is_multiple_of(width));
        filled = (filled + row.length) % width;
        fits
    });
    let evenly_filled = rows.split_last().is_some_and(|(last, others)| {
        others.iter().all(|row| row.length == rows[0].length) && last.length <= rows[0].length
    });
    keeps_frames_apart || (evenly_filled && rows.len() != frames)
}
