//! The words of line-based text formats, each with the line and column that an error about it gives.

use crate::error::excerpt;
use crate::{Error, Place, Result};

/// A word, or with no text, the place where one is missing.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Word<'a> {
    pub text: &'a str,
    pub place: Place,
}

impl Word<'_> {
    pub fn is(&self, keyword: &str) -> bool {
        self.text.eq_ignore_ascii_case(keyword)
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error { place: self.place, message: message.into() }
    }

    /// The error for finding this in place of `what`.
    pub fn instead_of(&self, what: &str) -> Error {
        match excerpt(self.text) {
            word if word.is_empty() => self.error(format!("expected {what}, but the line ends")),
            word => self.error(format!("expected {what}, found `{word}`")),
        }
    }

    /// Its value as a finite number. Word processors turn a hyphen into a minus sign or a dash.
    pub fn number(&self, what: &str) -> Result<f64> {
        let value = self.text.replacen(['−', '–'], "-", 1).parse().ok();
        value.filter(|value: &f64| value.is_finite()).ok_or_else(|| self.instead_of(what))
    }

    /// Its value as a whole number in a range. `2.0` is one.
    pub fn whole(&self, what: &str, range: std::ops::RangeInclusive<i64>) -> Result<i64> {
        match self.number(what)? {
            value if value.fract() == 0.0 && range.contains(&(value as i64)) => Ok(value as i64),
            _ => Err(self.instead_of(&format!("{what}, a whole number from {} to {}", range.start(), range.end()))),
        }
    }
}

/// The words of one line.
#[derive(Debug, Clone)]
pub(crate) struct Line<'a> {
    rest: &'a str,
    line: usize,
    column: usize,
    /// Characters that are words of their own.
    marks: &'static [char],
}

/// Each line of a text, whatever its line ends.
pub(crate) fn lines<'a>(text: &'a str, marks: &'static [char]) -> impl Iterator<Item = Line<'a>> {
    let texts = text.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'));
    texts.zip(1..).map(move |(rest, line)| Line { rest, line, column: 1, marks })
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || character.is_control() || matches!(character, '\u{feff}' | '\u{200b}')
}

impl<'a> Line<'a> {
    fn take(&mut self, length: usize) -> Word<'a> {
        let (text, rest) = self.rest.split_at(length);
        let place = Place::Column { line: self.line, column: self.column };
        (self.rest, self.column) = (rest, self.column + text.chars().count());
        Word { text, place }
    }

    /// The next word, which has no text at the end of the line.
    pub fn word(&mut self) -> Word<'a> {
        // A word that is missing belongs right after the last one.
        self.take(self.rest.find(|character| !is_blank(character)).unwrap_or(0));
        let end = self.rest.find(|character| is_blank(character) || self.marks.contains(&character));
        let is_mark = self.rest.starts_with(self.marks);
        self.take(if is_mark {
            self.rest.chars().next().map_or(0, char::len_utf8)
        } else {
            end.unwrap_or(self.rest.len())
        })
    }

    pub fn is_blank(&self) -> bool {
        self.rest.chars().all(is_blank)
    }

    /// Takes a keyword, in any letter case.
    pub fn expect(&mut self, keyword: &str) -> Result<Word<'a>> {
        let word = self.word();
        if word.is(keyword) { Ok(word) } else { Err(word.instead_of(&format!("`{keyword}`"))) }
    }

    pub fn expect_end(&mut self) -> Result<()> {
        let word = self.word();
        if word.text.is_empty() { Ok(()) } else { Err(word.instead_of("the end of the line")) }
    }
}
