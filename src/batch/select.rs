//! Picking clips by name.

use wildmatch::WildMatch;

use crate::Error;
use crate::error::suggestion;

/// Patterns with `*` and `?`, in any letter case.
pub(super) struct Selection<'a> {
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
        self.is_all() || self.patterns.iter().any(|pattern| pattern.matches(name))
    }

    /// An error for each pattern that matches none of these names.
    pub fn unmatched<'b>(&self, names: impl Iterator<Item = &'b str> + Clone) -> Vec<Error> {
        let count = |pattern: &WildMatch| names.clone().filter(|name| pattern.matches(name)).count();
        let unmatched = self.texts.iter().zip(&self.patterns).filter(|(_, pattern)| count(pattern) == 0);
        let error = |text: &String| {
            let hint = match count(&WildMatch::new_case_insensitive(&format!("*{text}*"))) {
                0 => suggestion(text, names.clone()),
                found => format!("; `*{text}*` matches {found}"),
            };
            Error::new(format!("no clip matches `{text}`{hint}"))
        };
        unmatched.map(|(text, _)| error(text)).collect()
    }
}
