//! The `[creature]`, `[chains]` and `[pairs]` tables of a profile.

use serde::Deserialize;

use super::{Direction, Numbered, Profile};
use crate::Result;
use crate::body::{Anatomy, BodyChain, Creature};

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Axes {
    up: Option<Direction>,
    facing: Option<Direction>,
}

impl Profile {
    /// Whether it says that its skeleton is a creature. A profile that names bones says otherwise.
    pub(crate) fn is_for_creature(&self) -> bool {
        let contents = &self.contents;
        contents.bones.is_empty()
            && (contents.creature.is_some() || !contents.chains.is_empty() || !contents.pairs.is_empty())
    }

    /// What it says of a creature's axes, chains and pairs.
    pub(crate) fn anatomy(&self, skeleton: Numbered) -> Result<Anatomy> {
        let mut anatomy = Anatomy::default();
        if let Some(table) = &self.contents.creature {
            let Axes { up, facing } = *table.get_ref();
            if let Some(fault) = facing.and_then(|facing| up.unwrap_or(Direction::PlusY).clash(facing)) {
                return Err(self.text.error(table.span(), fault));
            }
            [anatomy.up, anatomy.facing] = [up, facing].map(|way| way.map(Direction::vector));
        }
        for (name, value) in &self.contents.chains {
            let listed = match value.get_ref() {
                toml::Value::Array(joints) => joints.as_slice(),
                one => std::slice::from_ref(one),
            };
            let joints = listed.iter().filter_map(|joint| self.about(value, skeleton.chosen(joint)).transpose());
            anatomy.chains.push(BodyChain { name: name.get_ref().clone(), joints: joints.collect::<Result<_>>()? });
        }
        for (name, value) in &self.contents.pairs {
            let partner = match value.get_ref() {
                toml::Value::Boolean(false) => None,
                toml::Value::String(partner) => Some(partner.clone()),
                _ => {
                    return Err(self
                        .text
                        .error(value.span(), "give a source's chain in quotes, or false to leave this one at rest"));
                }
            };
            anatomy.pairs.push((name.get_ref().clone(), partner));
        }
        Ok(anatomy)
    }
}

/// The tables for what was found.
pub(super) fn describe(skeleton: Numbered, body: &Creature) -> String {
    let mut text = String::from(
        "# Remove the # to set which way it stands, as in \"+Z\" or \"-X\".\n\
         [creature]\n\
         # up = \"+Y\"\n\
         # facing = \"+Z\"\n\n\
         # Its parts: joints by name or number, or false to leave a part out. The spine runs from the rear to\n\
         # the front and the rest run outward. The neck ends with the head. Any name with \"leg\" in it is a\n\
         # leg, and ends with its paw. A part that is not listed is looked for.\n\
         [chains]\n",
    );
    for BodyChain { name, joints } in body.chains() {
        let joints: Vec<_> = joints.iter().map(|&joint| skeleton.written(joint)).collect();
        text += &format!("{name} = [{}]\n", joints.join(", "));
    }
    text + "\n# Which of a source's chains drives each of these, where the usual choice is wrong. For example:\n\
            [pairs]\n\
            # leftFrontLeg = \"leftHindLeg\"\n\
            # tail = false\n\n\
            # If it is a humanoid after all, name its bones below.\n"
}
