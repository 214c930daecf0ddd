//! Reading the TOML files that users edit, with errors that give the line and a suggestion.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, Deserializer, ValueDeserializer};

use crate::error::suggestion;
use crate::{Error, Result};

/// Far more than anyone types.
const MOST_BYTES: u64 = 16 << 20;

/// The text of a file, for turning places in it into lines.
#[derive(Debug, Clone)]
pub(crate) struct TomlFile {
    path: PathBuf,
    text: String,
}

/// A file's top level, from which parts can be taken one by one.
pub(crate) struct Tables<'a> {
    file: &'a TomlFile,
    top: Spanned<DeTable<'a>>,
}

impl Tables<'_> {
    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let value = self.top.get_mut().remove(key).map(|value| T::deserialize(ValueDeserializer::from(value)));
        value.transpose().map_err(|cause| self.file.explain(&cause))
    }

    pub fn rest<T: DeserializeOwned>(self) -> Result<T> {
        T::deserialize(Deserializer::from(self.top)).map_err(|cause| self.file.explain(&cause))
    }
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Self> {
        // A pipe or a device has no length to ask for.
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|cause| Error::io("read", path, cause))?;
        Self::new(bytes, path)
    }

    pub fn new(bytes: Vec<u8>, path: &Path) -> Result<Self> {
        if bytes.len() as u64 > MOST_BYTES {
            return Err(Error::new(format!("it is over the limit of {} MiB", MOST_BYTES >> 20)).in_file(path));
        }
        let text =
            String::from_utf8(bytes).map_err(|_| Error::new("it is not UTF-8 text; save it as UTF-8").in_file(path))?;
        Ok(Self { path: path.to_owned(), text })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Parses it, if its `version` is one up to `newest`.
    pub fn parse<T: DeserializeOwned>(&self, newest: u32) -> Result<T> {
        self.tables(newest)?.rest()
    }

    /// Its top level without the `version`, which must be one up to `newest`.
    pub fn tables(&self, newest: u32) -> Result<Tables<'_>> {
        let mut tables =
            Tables { file: self, top: DeTable::parse(&self.text).map_err(|cause| self.explain_syntax(&cause))? };
        match tables.take::<Spanned<u32>>("version")? {
            Some(version) if (1..=newest).contains(version.get_ref()) => Ok(tables),
            Some(version) => Err(self.error(
                version.span(),
                format!("this ikbake reads versions up to {newest}; upgrade it to read version {version}"),
            )),
            None => Err(self.error(0..0, format!("the file must start with `version = {newest}`"))),
        }
    }

    fn explain(&self, cause: &toml::de::Error) -> Error {
        // serde quotes an unknown key first, and then the ones that it knows.
        let mut quoted = cause.message().split('`').skip(1).step_by(2);
        let unknown = quoted.next().filter(|_| cause.message().starts_with("unknown"));
        let message = match unknown.map(|word| (word, suggestion(word, quoted))) {
            Some((word, hint)) if !hint.is_empty() => format!("`{word}` is not known here{hint}"),
            _ => cause.message().to_owned(),
        };
        self.error(cause.span().unwrap_or_default(), message)
    }

    /// It names any kind of space that TOML does not allow and that nobody can see.
    fn explain_syntax(&self, cause: &toml::de::Error) -> Error {
        let before = self.text.get(..cause.span().unwrap_or_default().start).unwrap_or_default();
        let mut line = self.text[before.rfind('\n').map_or(0, |end| end + 1)..].chars().take_while(|&it| it != '\n');
        let odd = line.find(|letter| letter.is_whitespace() && !letter.is_ascii()).map(u32::from);
        let hint = odd.map(|space| format!("; it has the unusual space U+{space:04X}, so type a plain one there"));
        self.error(cause.span().unwrap_or_default(), cause.message().to_owned() + &hint.unwrap_or_default())
    }

    /// An error about the text at these bytes.
    pub fn error(&self, span: Range<usize>, message: impl std::fmt::Display) -> Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        match self.text.lines().nth(line - 1).filter(|_| self.path == Path::new("")) {
            // Options that came as a value are in no file, so the line stands for its number.
            Some(option) => Error::usage(format!("{option}: {message}")),
            None => Error::new(format!("line {line}: {message}")).in_file(&self.path),
        }
    }
}
