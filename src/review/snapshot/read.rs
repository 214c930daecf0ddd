//! Reading a snapshot's text, with any line ends, spacing and blank lines.

use std::collections::HashMap;

use super::{DECIMALS, JointTrack, Snapshot, Subject, VERSION, WEIGHT_DECIMALS};
use crate::{Error, Result};

/// The part of a line that is yet to be read.
struct Line<'a>(&'a [u8]);

type Fault = &'static str;

impl<'a> Line<'a> {
    fn word(&mut self) -> &'a [u8] {
        let text = self.0.trim_ascii_start();
        let word;
        (word, self.0) = text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
        word
    }

    fn value<T: std::str::FromStr>(&mut self) -> std::result::Result<T, Fault> {
        str::from_utf8(self.0).ok().and_then(|text| text.trim().parse().ok()).ok_or("a number is expected")
    }

    fn name(&mut self) -> std::result::Result<String, Fault> {
        serde_json::from_slice(self.0).map_err(|_| "a name in double quotes is expected")
    }

    /// A decimal, as a count of its last place. Parsing these is most of the time that a check takes.
    #[inline(always)]
    fn fixed(&mut self, decimals: u32) -> Option<i32> {
        let text = self.0.trim_ascii_start();
        let (sign, mut text) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
        let mut size = 0i64;
        let mut digits = |text: &mut &[u8], most: u32| {
            let mut count = 0;
            while let (&[digit @ b'0'..=b'9', ref rest @ ..], true) = (*text, count < most) {
                (size, *text, count) = (size * 10 + i64::from(digit - b'0'), rest, count + 1);
            }
            count
        };
        let whole = digits(&mut text, 10);
        let fraction = text.split_off_first().filter(|&&point| point == b'.').map(|_| digits(&mut text, decimals))?;
        self.0 = text;
        let complete = whole > 0 && fraction == decimals && text.first().is_none_or(u8::is_ascii_whitespace);
        i32::try_from(sign * size).ok().filter(|_| complete)
    }

    #[inline(always)]
    fn row<const N: usize>(&mut self, decimals: [u32; N]) -> std::result::Result<[i32; N], Fault> {
        let mut row = [0; N];
        for (number, decimals) in row.iter_mut().zip(decimals) {
            *number = self.fixed(decimals).ok_or("a number is missing, or is not written as ikbake writes it")?;
        }
        if self.0.trim_ascii_start().is_empty() { Ok(row) } else { Err("the row has too many numbers") }
    }

    /// Adds the row to a track, if `frame` is the track's next.
    #[inline(always)]
    fn push_row<const N: usize>(
        &mut self,
        frame: &[u8],
        decimals: [u32; N],
        rows: &mut Vec<[i32; N]>,
    ) -> std::result::Result<(), Fault> {
        let is_next =
            frame == itoa::Buffer::new().format(rows.len()).as_bytes() || (frame == b"all" && rows.is_empty());
        if !is_next {
            return Err("a frame is missing or out of order");
        }
        rows.push(self.row(decimals)?);
        Ok(())
    }
}

struct Reader {
    snapshot: Snapshot,
    joint_indices: HashMap<String, usize>,
    checksum: Option<u32>,
}

impl Reader {
    fn take(&mut self, keyword: &[u8], line: &mut Line) -> std::result::Result<(), Fault> {
        let Snapshot { subject, frames, rate, joints, morphs } = &mut self.snapshot;

        match (keyword, joints.last_mut(), morphs.last_mut()) {
            _ if self.checksum.is_some() => return Err("there is more after the checksum"),
            ([b'0'..=b'9', ..] | b"all", _, Some((_, weights))) => {
                line.push_row(keyword, [WEIGHT_DECIMALS], weights)?
            }
            ([b'0'..=b'9', ..] | b"all", Some(joint), _) => line.push_row(keyword, DECIMALS, &mut joint.rows)?,
            (b"source", None, _) => subject.source = line.name()?,
            (b"clip", None, _) => subject.clip = line.name()?,
            (b"onto", None, _) => subject.onto = Some(line.name()?),
            (b"frames", None, _) => *frames = line.value()?,
            (b"rate", None, _) => *rate = line.value()?,
            (b"joint", last, None) => {
                let finished = last.map(|joint| joint.name.clone());
                self.joint_indices.extend(finished.map(|name| (name, joints.len() - 1)));
                joints.push(JointTrack {
                    name: line.name()?,
                    parent: None,
                    rest: [0; 6],
                    rows: Vec::with_capacity((*frames).min(64)),
                });
            }
            (b"under", Some(joint), None) => {
                joint.parent = Some(*self.joint_indices.get(&line.name()?).ok_or("the parent is not an earlier joint")?)
            }
            (b"rest", Some(joint), None) => joint.rest = line.row(DECIMALS)?,
            (b"morph", ..) => morphs.push((line.name()?, Vec::new())),
            (b"checksum", ..) => {
                let sum = str::from_utf8(line.word()).ok().and_then(|digits| u32::from_str_radix(digits, 16).ok());
                self.checksum = Some(sum.ok_or("the checksum is not hexadecimal")?);
            }
            (b"<<<<<<<" | b"=======" | b">>>>>>>", ..) => return Err("there is a merge conflict"),
            _ => return Err("this line does not belong here"),
        }
        Ok(())
    }
}

impl Snapshot {
    /// Reads a snapshot's text. Values that do not match its checksum are an error.
    pub fn parse(text: &[u8]) -> Result<Self> {
        let (snapshot, edited) = Self::parse_edited(text)?;
        edited.map_or(Ok(snapshot), Err)
    }

    /// Like [`Self::parse`], but a snapshot that was edited comes back too, beside that error.
    pub(crate) fn parse_edited(text: &[u8]) -> Result<(Self, Option<Error>)> {
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
        let ends = memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]);
        let lines = ends.scan(0, |start, end| Some((*start, Line(&text[std::mem::replace(start, end + 1)..end]))));
        let mut lines = lines.filter_map(|(start, mut line)| {
            Some((start, Some(line.word()).filter(|word| !matches!(word, [] | [b'#', ..]))?, line))
        });

        check_version(lines.next().and_then(|(_, first, mut line)| {
            (first == b"ikbake" && line.word() == b"snapshot").then(|| line.value().ok())?
        }))?;
        let snapshot =
            Self { subject: Subject::default(), frames: 0, rate: 0.0, joints: Vec::new(), morphs: Vec::new() };
        let mut reader = Reader { snapshot, joint_indices: HashMap::new(), checksum: None };
        for (start, keyword, mut line) in lines {
            let placed = |fault| damaged(format!("line {}: {fault}", line_at(text, start)));
            reader.take(keyword, &mut line).map_err(placed)?;
        }

        let Reader { snapshot, checksum, .. } = reader;
        let checksum = checksum.ok_or_else(|| damaged("it is cut short"))?;
        let lengths = snapshot.joints.iter().map(|joint| (&joint.name, joint.rows.len()));
        let mut lengths = lengths.chain(snapshot.morphs.iter().map(|(name, weights)| (name, weights.len())));
        if let Some((name, rows)) = lengths.find(|&(_, rows)| rows > 1 && rows != snapshot.frames) {
            return Err(damaged(format!("`{name}` has {rows} of {} frames", snapshot.frames)));
        }
        let edited = (checksum != snapshot.checksum())
            .then(|| damaged("it was edited by hand or damaged: its values do not match its checksum"));
        Ok((snapshot, edited))
    }
}

fn check_version(version: Option<u32>) -> Result<()> {
    match version {
        Some(1..=VERSION) => Ok(()),
        Some(newer @ 1..) => Err(Error::new(format!(
            "it is a snapshot of version {newer}, and this ikbake reads up to {VERSION}; upgrade ikbake"
        ))),
        _ => Err(damaged("it does not start with `ikbake snapshot` and a version, in UTF-8")),
    }
}

/// The number of the line that starts at `offset`, with LF, CRLF or CR line ends.
fn line_at(text: &[u8], offset: usize) -> usize {
    let ends = memchr::memchr2_iter(b'\n', b'\r', &text[..offset]);
    1 + ends.filter(|&end| !text[end..].starts_with(b"\r\n")).count()
}

fn damaged(fault: impl std::fmt::Display) -> Error {
    Error::new(format!("{fault}; restore it from version control, or take the snapshot again"))
}
