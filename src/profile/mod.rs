//! Profiles: a user's corrections to the bone map, reference pose, chains and joint limits of one file.

mod creature;
mod extras;
mod take;
mod write;

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
pub use take::{Direction, Positions, Rest, TakeSettings};
use toml::Spanned;
use wildmatch::WildMatch;
pub use write::{describe, describe_take};

use crate::Result;
use crate::error::suggestion;
use crate::math::{Placed, Quat, Vec3, unit_or};
use crate::retarget::Body;
use crate::rig::{Bone, JointId, Limit, Range, Rig};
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
    limits: Table<LimitEntry>,
    reference_pose: Option<Spanned<String>>,
    offset: Option<Spanned<String>>,
    #[serde(default)]
    follow: Vec<Spanned<crate::follow::ChainSpec>>,
    #[serde(default)]
    wheel: Vec<Spanned<crate::wheel::WheelSpec>>,
    #[serde(default)]
    capsules: Table<f32>,
}

/// Degrees. Which keys are present decides the kind of limit.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct LimitEntry {
    hinge: Option<[f32; 3]>,
    range: Option<[f32; 2]>,
    cone: Option<f32>,
    twist: Option<[f32; 2]>,
    x: Option<[f32; 2]>,
    y: Option<[f32; 2]>,
    z: Option<[f32; 2]>,
}

/// A profile as it was read. Its joints are looked up when it is applied to a skeleton.
#[derive(Debug, Clone)]
pub struct Profile {
    text: TomlFile,
    contents: Contents,
}

/// A skeleton, with the number by which its file knows each joint.
#[derive(Debug, Clone, Copy)]
pub struct Numbered<'a> {
    /// The skeleton.
    pub rig: &'a Rig,
    /// A glTF's node index for each joint. If empty, joints go by their own index.
    pub numbers: &'a [usize],
}

impl Numbered<'_> {
    fn number(&self, joint: JointId) -> usize {
        self.numbers.get(joint).copied().unwrap_or(joint)
    }

    /// A joint as a profile gives it: by name if that is enough.
    fn written(&self, joint: JointId) -> String {
        let name = &self.rig.joints()[joint].name;
        let is_unique = !name.is_empty() && self.named(name).count() == 1;
        if is_unique { toml::Value::from(name.as_str()).to_string() } else { self.number(joint).to_string() }
    }

    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = JointId> + 'a {
        (0..self.rig.joints().len()).filter(move |&joint| self.rig.joints()[joint].name == name)
    }
}

impl Profile {
    /// Reads a profile, and checks all that can be checked without a skeleton.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let text = TomlFile::read(path.as_ref())?;
        let profile = Self { contents: text.parse(VERSION)?, text };
        profile.contents.bones.keys().try_for_each(|key| profile.bone(key).map(drop))?;
        profile.reference()?;
        profile.check_extras()?;
        if let Some((table, fault)) = profile.contents.bvh.as_ref().zip(profile.take().fault()) {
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

    /// Whether it has a `[bvh]` table, so that it cannot be a character's.
    pub fn is_for_takes(&self) -> bool {
        self.contents.bvh.is_some()
    }

    /// What it says of how a BVH take is read.
    pub fn take(&self) -> TakeSettings {
        self.contents.bvh.as_ref().map(|table| *table.get_ref()).unwrap_or_default()
    }

    fn bone(&self, key: &Spanned<String>) -> Result<Bone> {
        Bone::named(key.get_ref()).ok_or_else(|| {
            let names: Vec<_> = Bone::all().map(|bone| bone.to_string()).collect();
            let hint = suggestion(key.get_ref(), names.iter().map(String::as_str));
            self.text.error(key.span(), format!("`{key}` is not a VRM bone{hint}"))
        })
    }

    fn joint(&self, skeleton: Numbered, name: &str, span: std::ops::Range<usize>) -> Result<JointId> {
        let names = || skeleton.rig.joints().iter().map(|joint| joint.name.as_str());
        let mut found: Vec<_> = skeleton.named(name).collect();
        if found.is_empty() {
            found = names()
                .enumerate()
                .filter(|(_, other)| other.trim().eq_ignore_ascii_case(name.trim()))
                .map(|(joint, _)| joint)
                .collect();
        }
        match found[..] {
            [joint] => Ok(joint),
            [] => Err(self
                .text
                .error(span, format!("`{}` has no joint `{name}`{}", skeleton.rig.name(), suggestion(name, names())))),
            _ => {
                let numbers: Vec<_> = found.iter().map(|&joint| skeleton.number(joint)).collect();
                Err(self.text.error(
                    span,
                    format!("several joints are called `{name}`; give one of the numbers {numbers:?} instead"),
                ))
            }
        }
    }

    fn chosen_joint(
        &self,
        skeleton: Numbered,
        value: &toml::Value,
        span: std::ops::Range<usize>,
    ) -> Result<Option<JointId>> {
        Ok(match value {
            toml::Value::Boolean(false) => None,
            toml::Value::String(name) if name.is_empty() => None,
            toml::Value::String(name) => Some(self.joint(skeleton, name, span)?),
            toml::Value::Integer(number) => {
                let joint = (0..skeleton.rig.joints().len()).find(|&joint| skeleton.number(joint) as i64 == *number);
                Some(joint.ok_or_else(|| {
                    self.text.error(span, format!("`{}` has no joint number {number}", skeleton.rig.name()))
                })?)
            }
            _ => {
                return Err(self
                    .text
                    .error(span, "give a joint's name in quotes, its number, or false to leave it out"));
            }
        })
    }

    /// The joints that it chooses for bones. `None` leaves a bone out.
    pub fn bones(&self, skeleton: Numbered) -> Result<Vec<(Bone, Option<JointId>)>> {
        let entries = self.contents.bones.iter().map(|(key, value)| {
            let joint = self.chosen_joint(skeleton, value.get_ref(), value.span())?;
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

    /// Its limits, by joint of the body's skeleton.
    pub fn limits(&self, body: &Body) -> Result<Vec<(JointId, Limit)>> {
        let entries = self.contents.limits.iter().map(|(key, entry)| {
            let joint = match Bone::named(key.get_ref()).and_then(|bone| body.humanoid()?.map().bones.get(&bone)) {
                Some(&joint) => joint,
                None => self.joint(Numbered { rig: body.rig(), numbers: &[] }, key.get_ref(), key.span()).or_else(
                    |error| {
                        if suggests_a_bone(key.get_ref(), body.rig()) {
                            self.bone(key).and(Err(error))
                        } else {
                            Err(error)
                        }
                    },
                )?,
            };
            let limit =
                entry.get_ref().to_limit(body, joint).map_err(|message| self.text.error(entry.span(), message))?;
            Ok((joint, limit))
        });
        entries.collect()
    }
}

/// Whether a word that names no joint is more like a VRM bone than like any joint.
fn suggests_a_bone(word: &str, rig: &Rig) -> bool {
    let bones: Vec<_> = Bone::all().map(|bone| bone.to_string()).collect();
    let (bones, joints) = (|| bones.iter().map(String::as_str), rig.joints().iter().map(|joint| joint.name.as_str()));
    let hint = suggestion(word, bones());
    !hint.is_empty() && hint == suggestion(word, bones().chain(joints))
}

impl LimitEntry {
    fn to_limit(&self, body: &Body, joint: JointId) -> std::result::Result<Limit, &'static str> {
        let range = |degrees: Option<[f32; 2]>| match degrees {
            None => Ok(Range::FULL_TURN),
            Some([min, max]) if -360.0 <= min && min <= max && max <= 360.0 => {
                Ok(Range::new(min.to_radians(), max.to_radians()))
            }
            Some(_) => Err("a range is [least, most], in degrees from -360 to 360"),
        };
        let (rig, per_axis) = (body.rig(), self.x.or(self.y).or(self.z).is_some());
        match (self.hinge, self.range, self.cone, self.twist, per_axis) {
            (Some(axis), _, None, None, false) => {
                let axis = rig.rest_world()[joint].rotation.inverse() * body.axes() * Vec3::from(axis);
                let axis = axis
                    .try_normalize(1e-6)
                    .filter(|axis| axis.sum().is_finite())
                    .ok_or("a hinge's axis needs a direction")?;
                Ok(Limit::Hinge { axis, range: range(self.range)? })
            }
            (None, None, cone, twist, false) if cone.is_some() || twist.is_some() => {
                // A bone runs toward the next one, and the last goes on from the one before.
                let bones = body.humanoid().into_iter().flat_map(|body| body.map().bones.values());
                let in_chains =
                    body.creature().into_iter().flat_map(|body| body.chains()).flat_map(|chain| &chain.joints);
                let next = bones.chain(in_chains).copied().find(|&other| other != joint && rig.carries(joint, other));
                let own = rig.joints()[joint].rest;
                let along = next.map_or(own.rotation.inverse() * own.position(), |next| {
                    rig.rest_world()[joint].localize(rig.rest_position(next))
                });
                let swing = cone
                    .map_or(Some(180.0), |cone| (cone >= 0.0).then_some(cone))
                    .ok_or("a cone's angle cannot be negative")?;
                Ok(Limit::ConeTwist {
                    axis: unit_or(along, Vec3::y()),
                    swing: swing.min(180.0).to_radians(),
                    twist: range(twist)?,
                })
            }
            (None, None, None, None, true) => Ok(Limit::PerAxis([range(self.x)?, range(self.y)?, range(self.z)?])),
            _ => Err("a limit has `hinge` and `range`, or `cone` and `twist`, or any of `x`, `y` and `z`"),
        }
    }
}

/// One spelling for a path, whatever its letter case and slashes, and without a leading `./`.
fn folded(path: &str) -> PathBuf {
    let path = path.replace('\\', "/").to_lowercase();
    Path::new(&path).components().filter(|part| *part != Component::CurDir).collect()
}
