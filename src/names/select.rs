//! Picking clips by name or id.

use wildmatch::WildMatch;

use crate::Error;
use crate::error::suggestion;

/// Patterns with `*` and `?`, in any letter case. One that is a number also picks the clip with that id.
pub(crate) struct Selection<'a> {
    texts: &'a [String],
    patterns: Vec<WildMatch>,
}

impl<'a> Selection<'a> {
    pub fn new(texts: &'a [String]) -> Self {
        Self { texts, patterns: texts.iter().map(|text| WildMatch::new_case_insensitive(text)).collect() }
    }

    /// Whether there are no patterns, so that every clip is picked.
    pub fn is_all(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn picks(&self, name: &str) -> bool {
        self.picks_clip(name, None)
    }

    pub fn picks_clip(&self, name: &str, id: Option<usize>) -> bool {
        self.is_all() || (0..self.texts.len()).any(|pattern| self.matches(pattern, name, id))
    }

    fn matches(&self, pattern: usize, name: &str, id: Option<usize>) -> bool {
        self.patterns[pattern].matches(name) || is_id(&self.texts[pattern], id)
    }

    /// An error for each pattern that matches none of these names and ids.
    pub fn unmatched<'b>(&self, clips: impl Iterator<Item = (&'b str, Option<usize>)> + Clone) -> Vec<Error> {
        let names = clips.clone().map(|(name, _)| name);
        let count = |pattern: &WildMatch| names.clone().filter(|name| pattern.matches(name)).count();
        let is_unmatched = |&pattern: &usize| !clips.clone().any(|(name, id)| self.matches(pattern, name, id));
        let error = |text: &String| {
            let hint = match count(&WildMatch::new_case_insensitive(&format!("*{text}*"))) {
                0 => suggestion(text, names.clone()),
                found => format!("; `*{text}*` matches {found}"),
            };
            Error::new(format!("no clip matches `{text}`{hint}"))
        };
        (0..self.texts.len()).filter(is_unmatched).map(|pattern| error(&self.texts[pattern])).collect()
    }
}

/// Whether a word is an id as `inspect` prints it. `01` is not, and may be the name of a take.
pub(crate) fn is_id(word: &str, id: Option<usize>) -> bool {
    id.is_some_and(|id| itoa::Buffer::new().format(id) == word)
}
