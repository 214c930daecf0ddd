//! What a profile says of the morphs that drive a character's face.

use super::Profile;
use crate::Result;

/// For some of a clip's morphs, the character's morph targets or expressions that each drives, with their weights.
pub(crate) type MorphMap = Vec<(String, Vec<(String, f32)>)>;

impl Profile {
    /// Its `[morphs]` table.
    pub(crate) fn morphs(&self) -> Result<MorphMap> {
        let entries = self.contents.morphs.iter().map(|(name, entry)| {
            let driven = driven(entry.get_ref()).ok_or_else(|| {
                let message =
                    "a morph takes a name, a table of names with weights such as `{ jawOpen = 0.7 }`, or `false`";
                self.text.error(entry.span(), message)
            })?;
            Ok((name.get_ref().clone(), driven))
        });
        entries.collect()
    }
}

fn driven(entry: &toml::Value) -> Option<Vec<(String, f32)>> {
    let weight = |value: &toml::Value| {
        let weight = value.as_float().or(value.as_integer().map(|whole| whole as f64))?;
        (weight.abs() < 1e3).then_some(weight as f32)
    };
    match entry {
        toml::Value::Boolean(false) => Some(Vec::new()),
        toml::Value::String(name) => Some(vec![(name.clone(), 1.0)]),
        toml::Value::Table(table) => table.iter().map(|(name, value)| Some((name.clone(), weight(value)?))).collect(),
        _ => None,
    }
}
