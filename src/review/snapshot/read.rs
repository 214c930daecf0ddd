//! Reading a snapshot's text, with any line ends, spacing and blank lines.

use std::collections::HashMap;

use super::{
    ANGLE_DECIMALS, Header, JointTrack, LENGTH_DECIMALS, Location, REST_DECIMALS, Snapshot, Track, VERSION,
    WEIGHT_DECIMALS, skin, version1,
};
use crate::{Error, Result};

/// The part of a line that is yet to be read.
struct Line<'a>(&'a [u8]);

type Damage = &'static str;

impl<'a> Line<'a> {
    fn word(&mut self) -> &'a [u8] {
        let text = self.0.trim_ascii_start();
        let word;
        (word, self.0) = text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
        word
    }

    fn value<T: std::str::FromStr>(&mut self) -> std::result::Result<T, Damage> {
        str::from_utf8(self.0).ok().and_then(|text| text.trim().parse().ok()).ok_or("a number is expected")
    }

    fn name(&mut self) -> std::result::Result<String, Damage> {
        serde_json::from_slice(self.0).map_err(|_| "a name in double quotes is expected")
    }

    fn location(&mut self) -> std::result::Result<Option<Location>, Damage> {
        let (file, root) = serde_json::from_slice(self.0).map_err(|_| "two paths in brackets are expected")?;
        Ok(Some(Location { file, root }))
    }

    /// A decimal, as a count of its last place.
    #[inline(always)]
    fn fixed(&mut self, decimals: u32) -> Option<i64> {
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
        let whole = digits(&mut text, 13);
        let fraction = text.split_off_first().filter(|&&point| point == b'.').map(|_| digits(&mut text, decimals))?;
        self.0 = text;
        let complete = whole > 0 && fraction == decimals && text.first().is_none_or(u8::is_ascii_whitespace);
        complete.then_some(sign * size)
    }

    #[inline(always)]
    fn numbers<const N: usize>(&mut self, decimals: [u32; N]) -> std::result::Result<[i64; N], Damage> {
        let mut row = [0; N];
        for (number, decimals) in row.iter_mut().zip(decimals) {
            *number = self.fixed(decimals).ok_or("a number is missing, or is not written as ikbake writes it")?;
        }
        Ok(row)
    }

    fn end(&self) -> std::result::Result<(), Damage> {
        if self.0.trim_ascii_start().is_empty() { Ok(()) } else { Err("the row has too many values") }
    }

    fn row<const N: usize>(&mut self, decimals: [u32; N]) -> std::result::Result<[i64; N], Damage> {
        let row = self.numbers(decimals)?;
        self.end().map(|()| row)
    }

    /// Adds the line's frames to a track, if `frame` is the track's next. Without `frames`, a line has only one.
    fn extend<const N: usize>(
        &mut self,
        track: &mut Track<N>,
        frame: &[u8],
        frames: Option<usize>,
        decimals: [u32; N],
    ) -> std::result::Result<(), Damage> {
        let holds_still = frame == b"all" && track.0.is_empty();
        if !holds_still && frame != itoa::Buffer::new().format(track.0.len()).as_bytes() {
            return Err("a frame is missing or out of order");
        }
        let first = self.numbers(decimals)?;
        match frames.filter(|_| !holds_still) {
            Some(frames) => {
                let words = std::array::from_fn(|_| self.word());
                track.unpack(first, words, frames).ok_or("the packed frames are not as ikbake writes them")?;
            }
            None => track.0.push(first),
        }
        self.end()
    }
}

/// The lines that are neither blank nor comments: where each starts, its first word, and the rest.
fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8], Line<'_>)> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]);
    let lines = ends.scan(0, |start, end| Some((*start, Line(&text[std::mem::replace(start, end + 1)..end]))));
    lines.filter_map(|(start, mut line)| {
        let word = line.word();
        (!matches!(word, [] | [b'#', ..])).then_some((start, word, line))
    })
}

struct Reader {
    version: u32,
    snapshot: Snapshot,
    /// The rows of each joint, in version 1.
    world_rows: Vec<Track<6>>,
    joint_indices: HashMap<String, usize>,
    checksum: Option<u32>,
}

impl Reader {
    /// Reads the text to its end, or up to the first line that starts with `last`.
    fn read(text: &[u8], last: Option<&[u8]>) -> Result<Self> {
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
        let mut lines = lines(text);
        let version = check_version(lines.next().and_then(|(_, first, mut line)| {
            (first == b"ikbake" && line.word() == b"snapshot").then(|| line.value().ok())?
        }))?;
        let (header, release, frames, rate, joints, morphs) = Default::default();
        let snapshot = Snapshot { header, release, frames, rate, joints, morphs };
        let mut reader =
            Self { version, snapshot, world_rows: Vec::new(), joint_indices: HashMap::new(), checksum: None };
        for (start, keyword, mut line) in lines {
            if Some(keyword) == last {
                return Ok(reader);
            }
            let placed = |fault| damaged(format!("line {}: {fault}", line_at(text, start)));
            reader.take(keyword, &mut line).map_err(placed)?;
        }
        if reader.checksum.is_some() { Ok(reader) } else { Err(damaged("it is cut short")) }
    }

    fn take(&mut self, keyword: &[u8], line: &mut Line) -> std::result::Result<(), Damage> {
        let Snapshot { header, release, frames, rate, joints, morphs } = &mut self.snapshot;
        let is_packed = self.version > 1;
        let packed = is_packed.then_some(*frames);

        match (keyword, joints.last_mut(), morphs.last_mut()) {
            _ if self.checksum.is_some() => return Err("there is more after the checksum"),
            ([b'0'..=b'9', ..] | b"all", _, Some((_, weights))) => {
                line.extend(weights, keyword, packed, [WEIGHT_DECIMALS])?
            }
            ([b'0'..=b'9', ..] | b"all", Some(_), _) if !is_packed => {
                line.extend(&mut self.world_rows[joints.len() - 1], keyword, None, version1::DECIMALS)?
            }
            (b"turn", Some(joint), None) if is_packed => {
                let frame = line.word();
                line.extend(&mut joint.turns, frame, packed, [ANGLE_DECIMALS; 3])?
            }
            (b"shift", Some(joint), None) if is_packed => {
                let frame = line.word();
                line.extend(&mut joint.shifts, frame, packed, [LENGTH_DECIMALS; 3])?
            }
            (b"source", None, _) => header.source = line.name()?,
            (b"clip", None, _) => header.clip = line.name()?,
            (b"onto", None, _) => header.onto = Some(line.name()?),
            (b"source-at", None, _) if is_packed => header.source_location = line.location()?,
            (b"onto-at", None, _) if is_packed => header.onto_location = line.location()?,
            (b"joined", None, _) if is_packed => header.joined = true,
            (b"release", None, _) if is_packed => *release = Some(line.name()?),
            (b"frames", None, _) => *frames = line.value()?,
            (b"rate", None, _) => *rate = line.value()?,
            (b"joint", last, None) => {
                let finished = last.map(|joint| joint.name.clone());
                self.joint_indices.extend(finished.map(|name| (name, joints.len() - 1)));
                joints.push(JointTrack { name: line.name()?, ..Default::default() });
                self.world_rows.push(Track::default());
            }
            (b"under", Some(joint), None) => {
                joint.parent = Some(*self.joint_indices.get(&line.name()?).ok_or("the parent is not an earlier joint")?)
            }
            (b"rest", Some(joint), None) => {
                joint.rest = line.row(if is_packed { REST_DECIMALS } else { version1::DECIMALS })?
            }
            (b"skin", Some(joint), None) if is_packed => joint.skin = Some(line.row(skin::DECIMALS)?),
            (b"morph", ..) => morphs.push((line.name()?, Track::default())),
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

impl Header {
    /// Reads what a snapshot is of, from the start of its text.
    pub fn parse(text: &[u8]) -> Result<Self> {
        Ok(Reader::read(text, Some(b"frames"))?.snapshot.header)
    }
}

impl Snapshot {
    /// Reads a snapshot's text. Values that do not match its checksum are an error.
    pub fn parse(text: &[u8]) -> Result<Self> {
        let (snapshot, edited) = Self::parse_edited(text)?;
        edited.map_or(Ok(snapshot), Err)
    }

    /// Whether text is what remains of a snapshot that this release could have read, however damaged.
    pub fn is_remains(text: &[u8]) -> bool {
        let has = |version| memchr::memmem::find(text, format!("ikbake snapshot {version}").as_bytes()).is_some();
        text.trim_ascii().is_empty() || (1..=VERSION).any(has)
    }

    /// Like [`Self::parse`], but a snapshot that was edited comes back too, beside that error.
    pub fn parse_edited(text: &[u8]) -> Result<(Self, Option<Error>)> {
        let Reader { version, mut snapshot, world_rows, checksum, .. } = Reader::read(text, None)?;
        let of_joints = snapshot.joints.iter().zip(&world_rows).flat_map(|(joint, rows)| {
            [joint.turns.0.len(), joint.shifts.0.len(), rows.0.len()].map(|length| (&joint.name, length))
        });
        let of_morphs = snapshot.morphs.iter().map(|(name, weights)| (name, weights.0.len()));
        if let Some((name, rows)) = of_joints.chain(of_morphs).find(|&(_, rows)| rows > 1 && rows != snapshot.frames) {
            return Err(damaged(format!("`{name}` has {rows} of {} frames", snapshot.frames)));
        }
        let expected = if version == 1 { version1::checksum(&snapshot, &world_rows) } else { snapshot.checksum() };
        if version == 1 {
            version1::upgrade(&mut snapshot, &world_rows);
        }
        let edited = (checksum != Some(expected))
            .then(|| damaged("it was edited by hand or damaged: its values do not match its checksum"));
        Ok((snapshot, edited))
    }
}

fn check_version(version: Option<u32>) -> Result<u32> {
    match version {
        Some(version @ 1..=VERSION) => Ok(version),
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
