//! Scanning the words and numbers of text formats.

use std::borrow::Cow;
use std::str::FromStr;

use encoding_rs::Encoding;

use crate::error::excerpt;
use crate::{Error, Result};

/// The text of a file, in the `usual` encoding unless it has a byte-order mark. No-break spaces, which come with text
/// that is copied from a web page, become plain ones.
pub(crate) fn decode<'a>(file: &'a [u8], usual: &'static Encoding) -> Cow<'a, str> {
    let (text, ..) = usual.decode(file);
    if text.contains('\u{a0}') { text.replace('\u{a0}', " ").into() } else { text }
}

/// Whether a byte separates words. Control bytes count, since old tools end files with NUL or Ctrl-Z.
pub(crate) fn is_blank(byte: u8) -> bool {
    byte <= b' '
}

/// Whether a byte is part of an LF, CRLF or CR line end.
pub(crate) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn ends_word(byte: u8) -> bool {
    is_blank(byte) || matches!(byte, b'{' | b'}' | b';' | b':')
}

/// A position in a text. Lines are counted only when an error needs one.
#[derive(Clone, Copy)]
pub(crate) struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// The text still to be read.
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The scanner `length` bytes further on.
    pub fn ahead(self, length: usize) -> Self {
        Self { at: self.at + length, ..self }
    }

    /// Takes the text before the first ASCII byte that `stop` accepts.
    pub fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(stop).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    pub fn skip_blanks(&mut self) {
        self.take_until(|byte| !is_blank(byte));
    }

    /// Takes `words` if they come next, in any letter case and spacing.
    pub fn accept(&mut self, words: &str) -> bool {
        let mut next = *self;
        for word in words.split(' ') {
            next.skip_blanks();
            if !next.rest().get(..word.len()).is_some_and(|found| found.eq_ignore_ascii_case(word)) {
                return false;
            }
            next.at += word.len();
        }
        *self = next;
        true
    }

    pub fn expect(&mut self, words: &str) -> Result<()> {
        if self.accept(words) { Ok(()) } else { Err(self.expected(&format!("`{words}`"))) }
    }

    /// Takes a whole number that is not negative.
    pub fn count(&mut self, what: &str) -> Result<usize> {
        self.parse(what, ends_word, |_| true)
    }

    /// Takes a finite number, which ends at a blank, at punctuation or at `separator`.
    pub fn number<T: FromStr + Copy + Into<f64>>(&mut self, separator: u8) -> Result<T> {
        self.parse("a number", |byte| byte == separator || ends_word(byte), |&value: &T| value.into().is_finite())
    }

    fn parse<T: FromStr>(&mut self, what: &str, stop: impl Fn(u8) -> bool, valid: impl Fn(&T) -> bool) -> Result<T> {
        self.skip_blanks();
        let start = *self;
        self.take_until(stop).parse().ok().filter(valid).ok_or_else(|| start.expected(what))
    }

    /// The error for finding the next word in place of `what`.
    pub fn expected(mut self, what: &str) -> Error {
        let before = self;
        self.skip_blanks();
        let start = self;
        match excerpt(self.take_until(is_blank)) {
            word if word.is_empty() => before.error(format!("expected {what}, but the file ends")),
            word => start.error(format!("expected {what}, found {word:?}")),
        }
    }

    /// An error on the current line.
    pub fn error(&self, message: impl Into<String>) -> Error {
        let read = &self.text[..self.at];
        let ends = read.bytes().filter(|&byte| is_line_end(byte)).count() - read.matches("\r\n").count();
        Error::at_line(ends + 1, message)
    }
}
