//! `*` and `?` in paths that no shell has expanded: on Windows, in quotes and in job files.

use std::path::{Component, Path, PathBuf};

use glob::MatchOptions;
use ikbake::{Error, Result};

/// What a path matches, by name. One that exists, or that matches nothing, stands for itself.
fn expand(path: &Path) -> Vec<PathBuf> {
    // `require_literal_leading_dot` panics on a name that is not UTF-8, so hidden files are left out here.
    let options = MatchOptions { case_sensitive: !cfg!(windows), ..MatchOptions::new() };
    let hidden_parts = |path: &Path| {
        path.components()
            .filter(|part| matches!(part, Component::Normal(name) if name.as_encoded_bytes().starts_with(b".")))
            .count()
    };
    let pattern = path.to_str().filter(|text| text.contains(['*', '?']) && !path.exists());
    // Brackets are common in the names of downloaded models.
    let matches = pattern.and_then(|pattern| glob::glob_with(&pattern.replace('[', "[[]"), options).ok());
    let matches = matches.into_iter().flatten().map(|found| found.unwrap_or_else(|it| it.path().into()));
    let matches: Vec<PathBuf> = matches.filter(|found: &PathBuf| hidden_parts(found) <= hidden_parts(path)).collect();
    if matches.is_empty() { vec![path.to_owned()] } else { matches }
}

pub fn all(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().flat_map(|path| expand(path)).collect()
}

pub fn one(path: &Path) -> Result<PathBuf> {
    match &expand(path)[..] {
        [only] => Ok(only.clone()),
        several => Err(Error::usage(format!("`{}` matches {} files; name one", path.display(), several.len()))),
    }
}
