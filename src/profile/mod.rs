//! Profiles: a user's corrections to the bone map, reference pose, chains and joint limits of one file.

mod creature;
mod extras;
mod limits;
mod morphs;
mod numbered;
mod take;
mod write;

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

pub(crate) use morphs::MorphMap;
pub(crate) use numbered::Numbered;
use serde::Deserialize;
pub use take::{Direction, Positions, Rest, TakeSettings};
use toml::Spanned;
use wildmatch::WildMatch;
pub(crate) use write::{describe, describe_take};

use crate::Result;
use crate::error::{quoted, suggestion};
use crate::math::Quat;
use crate::retarget::FitOptions;
use crate::rig::{Bone, JointId};
use crate::toml_file::TomlFile;

/// The version of the format that is written. Every earlier one must stay readable.
const VERSION: u32 = 1;

type Table<T> = BTreeMap<Spanned<String>, Spanned<T>>;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    file: Option<String>,
    bvh: Option<Spanned<TakeSettings>>,
    #[serde(default)]
    bones: Table<toml::Value>,
    creature: Option<Spanned<creature::Axes>>,
    #[serde(default)]
    chains: Table<toml::Value>,
    #[serde(default)]
    pairs: Table<toml::Value>,
    #[serde(default)]
    reference: Table<[f32; 3]>,
    #[serde(default)]
    limits: Table<limits::LimitEntry>,
    fit: Option<Spanned<FitOptions>>,
    reference_pose: Option<Spanned<String>>,
    offset: Option<Spanned<String>>,
    #[serde(default)]
    follow: Vec<Spanned<crate::follow::ChainSpec>>,
    #[serde(default)]
    wheel: Vec<Spanned<crate::wheel::WheelSpec>>,
    #[serde(default)]
    capsules: Table<f32>,
    #[serde(default)]
    morphs: Table<toml::Value>,
}

/// A profile as it was read. Its joints are looked up when it is applied to a skeleton.
#[derive(Debug, Clone)]
pub struct Profile {
    text: TomlFile,
    contents: Contents,
}

impl Profile {
    /// Reads a profile, and checks all that can be checked without a skeleton.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(TomlFile::read(path.as_ref())?)
    }

    /// The same for a file in memory, which messages call `name`.
    ///
    /// ```
    /// let text = "version = 1\n[fit]\nstance-width = 4";
    /// assert_eq!(ikbake::Profile::from_bytes(text.into(), "hero.toml")?.fit().stance_width, 4.0);
    /// # Ok::<(), ikbake::Error>(())
    /// ```
    pub fn from_bytes(bytes: Vec<u8>, name: impl AsRef<Path>) -> Result<Self> {
        Self::parse(TomlFile::new(bytes, name.as_ref())?)
    }

    pub(crate) fn parse(text: TomlFile) -> Result<Self> {
        let profile = Self { contents: text.parse(VERSION)?, text };
        profile.contents.bones.keys().try_for_each(|key| profile.bone(key).map(drop))?;
        profile.reference()?;
        profile.check_extras()?;
        profile.morphs()?;
        if let Some((table, fault)) = profile.contents.bvh.as_ref().zip(profile.take().fault()) {
            return Err(profile.text.error(table.span(), fault));
        }
        if let Some((table, fault)) = profile.contents.fit.as_ref().zip(profile.fit().fault()) {
            return Err(profile.text.error(table.span(), fault));
        }
        Ok(profile)
    }

    /// Where it was read from.
    pub fn path(&self) -> &Path {
        self.text.path()
    }

    /// Whether it says that it is for this file. The last part of its `file` may have the wildcards `*` and `?`.
    pub fn is_for(&self, file: &Path) -> bool {
        let Some(own) = self.contents.file.as_deref().map(folded) else { return false };
        let file = folded(&file.to_string_lossy());
        let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        WildMatch::new(&name(&own)).matches(&name(&file))
            && file.parent().zip(own.parent()).is_some_and(|(folder, own)| folder.ends_with(own))
    }

    /// Whether it says which file it is for.
    pub fn names_a_file(&self) -> bool {
        self.contents.file.is_some()
    }

    /// Whether it has a `[bvh]` table, so that it cannot be a character's.
    pub fn is_for_takes(&self) -> bool {
        self.contents.bvh.is_some()
    }

    /// What it says of how a BVH take is read.
    pub fn take(&self) -> TakeSettings {
        self.contents.bvh.as_ref().map(|table| *table.get_ref()).unwrap_or_default()
    }

    /// What it says of a character's stance and constraints.
    pub fn fit(&self) -> FitOptions {
        self.contents.fit.as_ref().map(|table| *table.get_ref()).unwrap_or_default()
    }

    /// Gives an error about one of its entries that entry's line.
    fn about<T, U>(&self, entry: &Spanned<T>, result: Result<U>) -> Result<U> {
        result.map_err(|error| self.text.error(entry.span(), error.message))
    }

    fn bone(&self, key: &Spanned<String>) -> Result<Bone> {
        Bone::named(key.get_ref()).ok_or_else(|| {
            let hint = suggestion(key.get_ref(), bone_names().iter().map(String::as_str));
            self.text.error(key.span(), format!("`{key}` is not a VRM bone{hint}"))
        })
    }

    /// The joints that it chooses for bones. `None` leaves a bone out.
    pub(crate) fn bones(&self, skeleton: Numbered) -> Result<Vec<(Bone, Option<JointId>)>> {
        let entries = self.contents.bones.iter().map(|(key, value)| {
            let joint = self.about(value, skeleton.chosen(value.get_ref()))?;
            Ok((self.bone(key)?, joint))
        });
        entries.collect()
    }

    /// The turns that it gives bones on the way from the rest pose to the T-pose.
    pub fn reference(&self) -> Result<Vec<(Bone, Quat)>> {
        let entries = self.contents.reference.iter().map(|(key, angles)| match angles.get_ref().map(f32::to_radians) {
            [x, y, z] if (x + y + z).is_finite() => Ok((self.bone(key)?, Quat::from_euler_angles(x, y, z))),
            _ => Err(self.text.error(angles.span(), "the angles must be numbers")),
        });
        entries.collect()
    }
}

/// One spelling for a path, whatever its letter case and slashes, and without a leading `./`.
fn folded(path: &str) -> PathBuf {
    let path = path.replace('\\', "/").to_lowercase();
    Path::new(&path).components().filter(|part| *part != Component::CurDir).collect()
}

fn bone_names() -> Vec<String> {
    Bone::all().map(|bone| bone.to_string()).collect()
}
