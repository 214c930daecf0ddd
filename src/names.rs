//! Making names unique, and safe to use for files.

pub(crate) mod extensions;
mod select;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

pub(crate) use self::select::{Selection, is_id};

/// How many of some names a message lists.
const MOST_LISTED: usize = 24;

/// One form for letters that Japanese text has in two widths.
pub(crate) fn compatible(name: &str) -> String {
    name.nfkc().collect()
}

/// A list of names for a message, which stops short if they are many.
pub(crate) fn some_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    let listed = names[..names.len().min(MOST_LISTED)].join(", ");
    if names.len() > MOST_LISTED { format!("{listed} and {} more", names.len() - MOST_LISTED) } else { listed }
}

/// Gives `_2`, `_3` and so on to each of `names` that is `taken` or that an earlier one has.
///
/// Two names clash if `fold` makes them equal. A name that clashes with nothing is never changed.
pub(crate) fn make_unique<'a>(
    names: &mut [String],
    taken: impl IntoIterator<Item = &'a str>,
    fold: impl Fn(&str) -> String,
) {
    let mut taken: HashSet<_> = taken.into_iter().map(&fold).collect();
    let clashing: Vec<_> = names.iter_mut().filter(|name| !taken.insert(fold(name))).collect();
    let mut last_suffix = HashMap::<String, usize>::new();
    for name in clashing {
        let suffix = last_suffix.entry(fold(name)).or_insert(1);
        *name = loop {
            *suffix += 1;
            let candidate = format!("{name}_{suffix}");
            if taken.insert(fold(&candidate)) {
                break candidate;
            }
        };
    }
}

/// The names of a file's clips. One that has none, or only what exporters call any, takes the file's `stem`.
pub(crate) fn clip_names(given: Vec<Option<String>>, stem: &str) -> Vec<String> {
    let is_telling = |name: &String| !name.trim().is_empty() && !name.eq_ignore_ascii_case("animation");
    let given: Vec<_> = given.into_iter().map(|name| name.filter(is_telling)).collect();
    let several = given.iter().filter(|name| name.as_ref().is_none_or(|name| name == stem)).count() > 1;
    let stand_in = |index: usize| if several { format!("{stem}_{index}") } else { stem.to_owned() };
    given.into_iter().enumerate().map(|(index, name)| name.unwrap_or_else(|| stand_in(index))).collect()
}

/// The name of a file without its folder, as text.
pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// The same without its extension.
pub(crate) fn stem_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// The most bytes of a name that go into a file name, leaving room for a second name and a suffix.
const LONGEST_FILE_NAME: usize = 100;

/// A name as one part of a path, which means the same on every system and cannot leave its folder.
pub(crate) fn file_name(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " _-+.,()[]".contains(c);
    let mut safe: String = name.chars().map(|c| if is_plain(c) { c } else { '_' }).collect();
    safe.truncate((0..=LONGEST_FILE_NAME).rfind(|&end| safe.is_char_boundary(end)).unwrap_or(0));
    // Partial outputs own this ending.
    let safe = safe.trim_matches([' ', '.']).replace(".partial", "_partial");
    let stem = safe.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let numbered = stem.strip_suffix(char::is_numeric).is_some_and(|port| ["COM", "LPT"].contains(&port));
    let is_device = numbered || ["", "CON", "PRN", "AUX", "NUL"].contains(&stem.as_str());
    if is_device { format!("_{safe}") } else { safe }
}

/// Safe file names that differ even where letter case does not count.
pub(crate) fn file_names<'a>(names: impl IntoIterator<Item = &'a str>, taken: &[String]) -> Vec<String> {
    let mut names: Vec<_> = names.into_iter().map(file_name).collect();
    make_unique(&mut names, taken.iter().map(String::as_str), str::to_lowercase);
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_clashing_names_change() {
        let mut names = ["walk", "Walk", "walk_2", "run", "idle"].map(String::from);
        super::make_unique(&mut names, ["run"], str::to_lowercase);
        assert_eq!(names, ["walk", "Walk_3", "walk_2", "run_2", "idle"]);
    }

    #[test]
    fn file_names_stay_in_their_folder() {
        let names = super::file_names(["../x", "CON", "lpt1.a", "", "..", "a:b", "A|B", "歩く"], &[]);
        assert_eq!(names, ["_x", "_CON", "_lpt1.a", "_", "__2", "a_b", "A_B_2", "歩く"]);
    }
}
