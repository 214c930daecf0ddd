//! The values of a node.

use std::io::{Read, Seek};

use binrw::{BinRead, BinResult, BinWrite, Endian, binrw};

/// One value.
#[binrw]
#[brw(little)]
#[br(return_unexpected_error)]
#[derive(Debug, Clone, PartialEq)]
#[expect(missing_docs, reason = "the variants are their types")]
pub enum Property {
    /// Often UTF-8. An object's name is followed by the bytes 0 and 1, and its class.
    #[brw(magic = b'S')]
    Text(
        #[br(parse_with = read_sized)]
        #[bw(write_with = write_sized)]
        Vec<u8>,
    ),
    #[brw(magic = b'I')]
    I32(i32),
    #[brw(magic = b'L')]
    I64(i64),
    #[brw(magic = b'D')]
    F64(f64),
    #[brw(magic = b'F')]
    F32(f32),
    #[brw(magic = b'Y')]
    I16(i16),
    #[brw(magic = b'Z')]
    I8(i8),
    #[brw(magic = b'C')]
    Char(u8),
    #[brw(magic = b'B')]
    Bool(u8),
    #[brw(magic = b'R')]
    Raw(
        #[br(parse_with = read_sized)]
        #[bw(write_with = write_sized)]
        Vec<u8>,
    ),
    Array(Array),
}

/// A list of numbers, as stored.
#[binrw]
#[brw(little)]
#[derive(Debug, Clone, PartialEq)]
pub struct Array {
    /// The type of its elements: `f`, `d`, `i`, `l`, `b` or `c`.
    #[br(assert(b"fdilbc".contains(&kind)))]
    pub kind: u8,
    /// How many there are.
    pub count: u32,
    /// 0 if they are plain, and 1 if they are compressed with zlib.
    pub encoding: u32,
    /// The elements.
    #[br(parse_with = read_sized)]
    #[bw(write_with = write_sized)]
    pub bytes: Vec<u8>,
}

/// Takes only as much memory as there are bytes, whatever the length claims.
fn read_sized<R: Read + Seek>(reader: &mut R, endian: Endian, (): ()) -> BinResult<Vec<u8>> {
    let (length, mut bytes) = (u32::read_options(reader, endian, ())?, Vec::new());
    if reader.take(length.into()).read_to_end(&mut bytes)? < length as usize {
        return Err(std::io::Error::from(std::io::ErrorKind::UnexpectedEof).into());
    }
    Ok(bytes)
}

#[binrw::writer(writer, endian)]
#[expect(clippy::ptr_arg, reason = "binrw passes the field itself")]
fn write_sized(bytes: &Vec<u8>) -> BinResult<()> {
    let length = u32::try_from(bytes.len()).map_err(std::io::Error::other)?;
    length.write_options(writer, endian, ())?;
    Ok(writer.write_all(bytes)?)
}

impl From<&str> for Property {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

macro_rules! numbers {
    ($($number:ty: $variant:ident, $kind:literal;)*) => {$(
        impl From<$number> for Property {
            fn from(number: $number) -> Self {
                Self::$variant(number)
            }
        }

        impl From<&[$number]> for Property {
            fn from(numbers: &[$number]) -> Self {
                let bytes = Vec::from_iter(numbers.iter().map(|number| number.to_le_bytes())).into_flattened();
                Self::Array(Array { kind: $kind, count: numbers.len() as u32, encoding: 0, bytes })
            }
        }
    )*};
}

numbers! {
    i32: I32, b'i';
    i64: I64, b'l';
    f32: F32, b'f';
    f64: F64, b'd';
}
