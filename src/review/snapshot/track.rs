//! A value for each frame, and how a line of text packs a run of them.
//!
//! A line has its first frame's numbers in plain. A word for each number then gives how its speed changes on every later
//! frame. Each line stands alone, so a change on one frame rewrites one line.

const FRAMES_PER_LINE: usize = 30;
/// Five bits to a digit, lowest first. The second half of the digits says that more follow.
const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
const MORE: u8 = 32;
const NO_DIGIT: u8 = u8::MAX;
const DIGIT_VALUES: [u8; 256] = {
    let (mut values, mut digit) = ([NO_DIGIT; 256], 0);
    while digit < DIGITS.len() {
        values[DIGITS[digit] as usize] = digit as u8;
        digit += 1;
    }
    values
};

/// Whole steps: a row for each frame, or one if the value holds still.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(super) struct Track<const N: usize>(pub Vec<[i64; N]>);

impl<const N: usize> Track<N> {
    /// The row of a frame. An empty track is zero.
    pub fn on(&self, frame: usize) -> [i64; N] {
        self.0.get(frame).or(self.0.last()).copied().unwrap_or([0; N])
    }

    /// Keeps only one row if all are the same.
    pub fn collapse(&mut self) {
        if self.0.iter().all(|row| *row == self.0[0]) {
            self.0.truncate(1);
        }
    }

    /// Goes on from the last of its `frames` with `next`, which has so many `more`, that one included.
    pub fn append(&mut self, frames: usize, next: &Self, more: usize) {
        if self.0.len() > 1 || self != next {
            self.0.resize(frames - 1, self.on(frames));
            self.0.extend((0..more).map(|frame| next.on(frame)));
        }
    }

    /// The rows of each line, with its first frame.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &[[i64; N]])> {
        (0..).step_by(FRAMES_PER_LINE).zip(self.0.chunks(FRAMES_PER_LINE))
    }

    /// Takes over the lines of `old` that differ only by rounding.
    pub fn keep_lines_of(&mut self, old: &Self, frames: usize) {
        if self == old || self.0.is_empty() || old.0.is_empty() {
            return;
        }
        self.0.resize(frames, self.0[0]);
        let old: Vec<_> = (0..frames).map(|frame| old.on(frame)).collect();
        for (rows, old) in self.0.chunks_mut(FRAMES_PER_LINE).zip(old.chunks(FRAMES_PER_LINE)) {
            keep_if_close(rows, old);
        }
        self.collapse();
    }

    /// Adds the rows of a line to a track that is to have `frames`. Words may end early, where the rest is zero.
    pub fn unpack(&mut self, first: [i64; N], words: [&[u8]; N], frames: usize) -> Option<()> {
        let start = self.0.len();
        let end = frames.min(start + FRAMES_PER_LINE);
        (start < end).then(|| self.0.resize(end, first))?;
        for (column, mut word) in words.into_iter().enumerate() {
            let (mut value, mut speed) = (first[column], 0i64);
            for row in &mut self.0[start + 1..] {
                speed = speed.wrapping_add(if word.is_empty() { 0 } else { take_number(&mut word)? });
                value = value.wrapping_add(speed);
                row[column] = value;
            }
            if !word.is_empty() {
                return None;
            }
        }
        Some(())
    }
}

/// Replaces `rows` with `old` if no number differs by more than one step.
pub(super) fn keep_if_close<const N: usize>(rows: &mut [[i64; N]], old: &[[i64; N]]) {
    let mut pairs = rows.as_flattened().iter().zip(old.as_flattened());
    if rows.len() == old.len() && pairs.all(|(new, old)| new.abs_diff(*old) <= 1) {
        rows.copy_from_slice(old);
    }
}

/// Appends the words for a line's rows after its first, each after a space. There are none if the rows hold still.
pub(super) fn pack<const N: usize>(text: &mut String, rows: &[[i64; N]]) {
    if rows.iter().all(|row| *row == rows[0]) {
        return;
    }
    for column in 0..N {
        text.push(' ');
        let (mut speed, mut end) = (0i64, text.len() + 1);
        for pair in rows.windows(2) {
            let step = pair[1][column].wrapping_sub(pair[0][column]);
            push_number(text, step.wrapping_sub(speed));
            if step != speed {
                end = text.len();
            }
            speed = step;
        }
        text.truncate(end);
    }
}

/// The sign goes into the lowest bit, so that small numbers of either sign are short.
#[inline(always)]
fn push_number(text: &mut String, number: i64) {
    let mut bits = ((number << 1) ^ (number >> 63)) as u64;
    while bits >= u64::from(MORE) {
        text.push(char::from(DIGITS[usize::from(bits as u8 % MORE + MORE)]));
        bits >>= 5;
    }
    text.push(char::from(DIGITS[bits as usize]));
}

#[inline(always)]
fn take_number(word: &mut &[u8]) -> Option<i64> {
    let mut bits = 0u64;
    for place in (0..u64::BITS).step_by(5) {
        let digit = DIGIT_VALUES[usize::from(*word.split_off_first()?)];
        if digit == NO_DIGIT {
            break;
        }
        bits |= u64::from(digit % MORE) << place;
        if digit < MORE {
            return Some((bits >> 1) as i64 ^ -((bits & 1) as i64));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_rows_come_back_from_their_words() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (frames, size) = (random.usize(1..100), 1 << random.u32(0..50));
            let row = |frame: usize| [random.i64(-size..size), frame.min(40) as i64 * 7, 5];
            let track = Track((0..frames).map(row).collect());
            let mut read = Track::default();
            for (_, rows) in track.lines() {
                let mut text = String::new();
                pack(&mut text, rows);
                let mut words = text.split_whitespace().map(str::as_bytes);
                read.unpack(rows[0], std::array::from_fn(|_| words.next().unwrap_or_default()), frames).unwrap();
            }
            assert_eq!(read, track);
        }
    }
}
