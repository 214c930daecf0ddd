//! Faults and notes that stages return as data.

use std::fmt;
use std::path::{Path, PathBuf};

/// The result of a stage.
pub type Result<T> = std::result::Result<T, Error>;

/// Something that went wrong, with the file and clip that it concerns.
///
/// It displays on one line, with control characters from file contents escaped.
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize)]
#[non_exhaustive]
pub struct Error {
    /// Whether the call or its input is at fault.
    pub kind: ErrorKind,
    /// The file at fault.
    #[serde(serialize_with = "optional_path_as_text")]
    pub file: Option<PathBuf>,
    /// The clip at fault.
    pub clip: Option<String>,
    /// The place in the file, the cause and, where there is one, the way out.
    pub message: String,
    /// The options that the message is about, or that are its way out, by their names on the command line without the
    /// dashes. The message itself names none, so that each front end can point to its own controls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<&'static str>,
}

/// Who has to change something.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options contradict each other or the job.
    Usage,
    /// A file could not be read, used or written.
    Failed,
    /// A sound file that has no use here, such as a model among clips. Folders pass over these.
    Unrelated,
    /// The caller [cancelled](crate::Cancel) the work.
    Cancelled,
}

/// Something that was worked around and that the user may want to know. It has an error's fields.
pub type Warning = Error;

impl Error {
    /// A failure that concerns no file or clip yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Failed, file: None, clip: None, message: message.into(), options: Vec::new() }
    }

    /// A wrong call.
    pub fn usage(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Usage, ..Self::new(message) }
    }

    pub(crate) fn unrelated(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Unrelated, ..Self::new(message) }
    }

    /// Names the file, unless a more particular one is named already.
    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }

    pub(crate) fn in_clip(mut self, clip: &str) -> Self {
        self.clip = Some(clip.to_owned());
        self
    }

    /// Adds to its [options](Self::options).
    pub(crate) fn see(mut self, options: &[&'static str]) -> Self {
        self.options.extend(options);
        self
    }

    /// Puts some words before its message.
    pub(crate) fn after(self, words: impl fmt::Display) -> Self {
        Self { message: format!("{words}: {}", self.message), ..self }
    }

    /// A failure to `action` (such as "read") a file.
    pub(crate) fn io(action: &str, file: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format!("cannot {action} it: {cause}")).in_file(file)
    }
}

impl From<ikbake_formats::Error> for Error {
    fn from(cause: ikbake_formats::Error) -> Self {
        Self::new(cause.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}: ", printable(&file.to_string_lossy()))?;
        }
        if let Some(clip) = &self.clip {
            write!(f, "clip {}: ", printable(clip))?;
        }
        f.write_str(&printable(&self.message))
    }
}

impl std::error::Error for Error {}

/// Escapes control characters and direction overrides, so that a name from a file cannot drive a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_control(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Escapes the controls that JSON and TOML let stand in strings, in the way that both read back.
pub(crate) fn escape_unicode_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character > ' ' && is_control(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// A name as a JSON string, which is also a TOML one. It fits on a line, and cannot drive a terminal.
pub(crate) fn quoted(name: &str) -> String {
    escape_unicode_controls(&serde_json::Value::from(name).to_string())
}

/// Whether it is a C0 or C1 control, a line separator, or sets the direction of text.
fn is_control(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The end of a message that offers the candidate most like a misspelt `word`, or nothing.
pub(crate) fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let word = word.to_lowercase();
    let scored = candidates.into_iter().map(|name| (strsim::jaro_winkler(&word, &name.to_lowercase()), name));
    let best = scored.filter(|(likeness, _)| *likeness > 0.75).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// Paths need not be UTF-8, and JSON must be.
pub(crate) fn path_as_text<S: serde::Serializer>(path: &Path, to: S) -> std::result::Result<S::Ok, S::Error> {
    to.collect_str(&path.display())
}

fn optional_path_as_text<S: serde::Serializer>(path: &Option<PathBuf>, to: S) -> std::result::Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&path.as_deref().map(Path::to_string_lossy), to)
}
