//! Shift-JIS names in fixed fields, and how a motion's names find a model's bones.

use std::collections::HashMap;
use std::fmt;
use std::io::{Read, Seek};

use binrw::{BinRead, BinResult, BinWrite, Endian};
use encoding_rs::SHIFT_JIS;

use super::section::raw;

/// The widths of the VMD fields that cut a name short: in keys, and in IK switches.
const CUTS: [usize; 2] = [15, 20];

/// A Shift-JIS name in a field of `N` bytes, without the junk that files leave after its end.
#[derive(BinWrite, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name<const N: usize>([u8; N]);

impl<const N: usize> Name<N> {
    /// Encodes `text` and cuts it to the field, through a character if need be, as MMD does.
    pub fn new(text: &str) -> Self {
        Self::from_bytes(&encode(text))
    }

    /// Takes the Shift-JIS before the first NUL or line feed, cut to the field.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let length = bytes.iter().take(N).take_while(|byte| !matches!(byte, 0 | b'\n')).count();
        let mut field = [0; N];
        field[..length].copy_from_slice(&bytes[..length]);
        Self(field)
    }

    /// The name in Shift-JIS.
    pub fn bytes(&self) -> &[u8] {
        before_nul(&self.0)
    }
}

impl<const N: usize> Default for Name<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

impl<const N: usize> BinRead for Name<N> {
    type Args<'a> = ();

    fn read_options<R: Read + Seek>(reader: &mut R, endian: Endian, (): ()) -> BinResult<Self> {
        raw::<N, R>(reader, endian, ()).map(|field| Self::from_bytes(&field))
    }
}

impl<const N: usize> fmt::Display for Name<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&decode(&self.0))
    }
}

impl<const N: usize> fmt::Debug for Name<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", decode(&self.0))
    }
}

/// The names of a model's bones or morphs, looked up on their Shift-JIS bytes as MMD does.
///
/// An exact match is preferred to a name that the field cut short, and the first match wins.
#[derive(Debug, Clone, Default)]
pub struct NameTable {
    whole: HashMap<Vec<u8>, usize>,
    cut: HashMap<Vec<u8>, usize>,
}

impl NameTable {
    /// Indexes the names of a PMX model.
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::from_encoded(names.into_iter().map(|name| encode(name.as_ref())))
    }

    /// Indexes names that are already Shift-JIS, as in a PMD model.
    pub fn from_encoded(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut table = Self::default();
        for (index, name) in names.into_iter().enumerate() {
            let name = name.as_ref();
            table.whole.entry(name.to_vec()).or_insert(index);
            for start in CUTS.into_iter().filter_map(|width| name.get(..width)) {
                table.cut.entry(start.to_vec()).or_insert(index);
            }
        }
        table
    }

    /// The position of the name that a VMD field means.
    pub fn find<const N: usize>(&self, name: &Name<N>) -> Option<usize> {
        self.whole.get(name.bytes()).or_else(|| self.cut.get(name.0.as_slice())).copied()
    }

    /// The position of the name that a VPD block means.
    pub fn find_text(&self, name: &str) -> Option<usize> {
        let name = encode(name);
        self.whole.get(&name).or_else(|| self.cut.get(&name)).copied()
    }
}

pub(super) fn before_nul(field: &[u8]) -> &[u8] {
    &field[..field.iter().position(|&byte| byte == 0).unwrap_or(field.len())]
}

/// The text of a field, less any half character at its end.
pub(super) fn decode(field: &[u8]) -> String {
    let (text, _) = SHIFT_JIS.decode_without_bom_handling(before_nul(field));
    text.trim_end_matches(char::REPLACEMENT_CHARACTER).to_owned()
}

/// Whether Shift-JIS has every character of a name.
pub fn is_encodable(name: &str) -> bool {
    !SHIFT_JIS.encode(name).2
}

/// A character that Shift-JIS lacks becomes `?`, as on Windows.
pub(super) fn encode(text: &str) -> Vec<u8> {
    let (mut bytes, mut buffer) = (Vec::with_capacity(text.len()), [0; 4]);
    for character in text.chars() {
        let (encoded, _, lacking) = SHIFT_JIS.encode(character.encode_utf8(&mut buffer));
        bytes.extend_from_slice(if lacking { b"?" } else { &encoded });
    }
    bytes
}
