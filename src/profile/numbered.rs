//! Joints as a profile gives them: by name or by number.

use crate::error::suggestion;
use crate::rig::{JointId, Rig};
use crate::{Error, Result};

/// A skeleton, with the number by which its file knows each joint.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Numbered<'a> {
    /// The skeleton.
    pub rig: &'a Rig,
    /// A glTF's node index for each joint. If empty, joints go by their own index.
    pub numbers: &'a [usize],
}

impl Numbered<'_> {
    pub(super) fn number(&self, joint: JointId) -> usize {
        self.numbers.get(joint).copied().unwrap_or(joint)
    }

    /// A joint as a profile gives it: by name if that is enough.
    pub(super) fn written(&self, joint: JointId) -> String {
        let name = &self.rig.joints()[joint].name;
        let is_unique = !name.is_empty() && self.rig.joints_called(name).len() == 1;
        if is_unique { super::quoted(name) } else { self.number(joint).to_string() }
    }

    /// The joint that a value stands for, or `None` if it leaves one out.
    pub(super) fn chosen(&self, value: &toml::Value) -> Result<Option<JointId>> {
        match value {
            toml::Value::Boolean(false) => Ok(None),
            toml::Value::String(name) if name.is_empty() => Ok(None),
            toml::Value::String(name) => match self.rig.joints_called(name)[..] {
                [joint] => Ok(Some(joint)),
                [] => Err(no_joint(self.rig, name)),
                ref several => {
                    let numbers: Vec<_> = several.iter().map(|&joint| self.number(joint)).collect();
                    let way_out = format!("give one of the numbers {numbers:?} instead");
                    Err(Error::new(format!("several joints are called `{name}`; {way_out}")))
                }
            },
            toml::Value::Integer(number) => {
                let joint =
                    (0..self.rig.joints().len()).find(|&joint| i64::try_from(self.number(joint)) == Ok(*number));
                joint.map(Some).ok_or_else(|| Error::new(format!("`{}` has no joint number {number}", self.rig.name())))
            }
            _ => Err(Error::new("give a joint's name in quotes, its number, or false to leave it out")),
        }
    }
}

pub(super) fn no_joint(rig: &Rig, name: &str) -> Error {
    let hint = suggestion(name, rig.joints().iter().map(|joint| joint.name.as_str()));
    Error::new(format!("`{}` has no joint `{name}`{hint}", rig.name()))
}
