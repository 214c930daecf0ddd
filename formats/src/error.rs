//! What went wrong in a file, and where.

use std::fmt;

/// The result of reading or writing a format.
pub type Result<T> = std::result::Result<T, Error>;

/// A fault in a file, or in records that a format cannot hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    /// Where in the file the fault is.
    pub place: Place,
    /// What is wrong.
    pub message: String,
}

/// A position in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The file as a whole.
    File,
    /// A byte offset from the start.
    Byte(u64),
    /// A line of text, counted from 1.
    Line(usize),
    /// A character of a text.
    Column {
        /// Its line, counted from 1.
        line: usize,
        /// Its place in the line, counted in characters from 1.
        column: usize,
    },
}

impl Error {
    /// A fault with no particular place.
    pub fn new(message: impl Into<String>) -> Self {
        Self { place: Place::File, message: message.into() }
    }

    /// A fault at a byte offset.
    pub fn at_byte(offset: u64, message: impl Into<String>) -> Self {
        Self { place: Place::Byte(offset), message: message.into() }
    }

    /// A fault on a line, counted from 1.
    pub fn at_line(line: usize, message: impl Into<String>) -> Self {
        Self { place: Place::Line(line), message: message.into() }
    }

    /// Rewords the failure to read `what`, which starts at `offset`.
    pub(crate) fn reading(what: &str, offset: u64, cause: &binrw::Error) -> Self {
        match cause.root_cause() {
            binrw::Error::AssertFail { pos, message } => Self::at_byte(*pos, format!("{what}: {message}")),
            cause if cause.is_eof() => Self::at_byte(offset, format!("{what} runs past the end of the file")),
            _ => Self::at_byte(offset, format!("{what} is malformed")),
        }
    }
}

impl From<binrw::Error> for Error {
    fn from(cause: binrw::Error) -> Self {
        Self::new(cause.root_cause().to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Place::File => f.write_str(&self.message),
            Place::Byte(offset) => write!(f, "byte {offset}: {}", self.message),
            Place::Column { line, column } => write!(f, "line {line}, column {column}: {}", self.message),
            Place::Line(line) => write!(f, "line {line}: {}", self.message),
        }
    }
}

impl std::error::Error for Error {}

/// As much of a word as an error quotes.
pub(crate) fn excerpt(word: &str) -> String {
    const MOST_CHARACTERS: usize = 40;
    word.chars().take(MOST_CHARACTERS).collect()
}
