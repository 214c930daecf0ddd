//! VPD, one pose as text. Values mean what they do in a VMD key.

use crate::text::{Scanner, decode, is_line_end};
use crate::{Error, Result};

pub(crate) const OPENING: &str = "Vocaloid Pose Data file";

/// A pose. Its numbers are finite.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Vpd {
    /// The file name of the model that the pose was made on.
    pub model: String,
    /// The number of bones that the header promises. More than there are suggests a cut file.
    pub declared_bones: usize,
    /// The posed bones.
    pub bones: Vec<BonePose>,
    /// The morphs that are set.
    pub morphs: Vec<MorphPose>,
}

/// One bone of a pose.
#[derive(Debug, Clone, PartialEq)]
pub struct BonePose {
    /// The bone.
    pub name: String,
    /// The offset from the rest position, in the parent's frame.
    pub translation: [f32; 3],
    /// The local rotation.
    pub rotation: [f32; 4],
}

/// One morph of a pose.
#[derive(Debug, Clone, PartialEq)]
pub struct MorphPose {
    /// The morph.
    pub name: String,
    /// Its weight.
    pub weight: f32,
}

impl Vpd {
    /// Reads a file, which is Shift-JIS unless it has a byte-order mark.
    pub fn read(file: &[u8]) -> Result<Self> {
        let plain = without_comments(&decode(file, encoding_rs::SHIFT_JIS));
        let text = &mut Scanner::new(&plain);
        text.expect(OPENING)?;
        text.skip_blanks();
        let model = text.take_until(|byte| byte == b';' || is_line_end(byte)).trim().to_owned();
        text.expect(";")?;
        let mut pose = Self { model, declared_bones: text.count("the number of bones")?, ..Self::default() };
        text.expect(";")?;
        loop {
            text.skip_blanks();
            if text.rest().is_empty() {
                return Ok(pose);
            } else if text.accept("Bone") {
                pose.bones.push(BonePose { name: name(text)?, translation: values(text)?, rotation: values(text)? });
            } else if text.accept("Morph") {
                pose.morphs.push(MorphPose { name: name(text)?, weight: values::<1>(text)?[0] });
            } else {
                return Err(text.expected("a `Bone` or `Morph` block"));
            }
            text.expect("}")?;
        }
    }

    /// Writes a file as MMD does: in Shift-JIS, with CRLF, and with a count of the bones alone.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut numbers = self.bones.iter().flat_map(|bone| bone.translation.iter().chain(&bone.rotation));
        if !(numbers.all(|number| number.is_finite()) && self.morphs.iter().all(|morph| morph.weight.is_finite())) {
            return Err(Error::new("a pose's numbers must be finite"));
        }
        let plain = |name: &str| {
            name.replace(|letter: char| letter.is_control() || ";{}".contains(letter), "_").replace("//", "__")
        };
        let list = |values: &[f32]| Vec::from_iter(values.iter().map(|value| format!("{value:.6}"))).join(",");
        let mut text = format!("{OPENING}\n\n{};\n{};\n\n", plain(&self.model), self.bones.len());
        for (index, BonePose { name, translation, rotation }) in self.bones.iter().enumerate() {
            text += &format!("Bone{index}{{{}\n  {};\n  {};\n}}\n\n", plain(name), list(translation), list(rotation));
        }
        for (index, MorphPose { name, weight }) in self.morphs.iter().enumerate() {
            text += &format!("Morph{index}{{{}\n  {weight:.6};\n}}\n\n", plain(name));
        }
        Ok(super::name::encode(&text.replace('\n', "\r\n")))
    }
}

/// Keeps the line ends, so that errors name the file's own lines.
fn without_comments(text: &str) -> String {
    let lines = text.split_inclusive(['\r', '\n']);
    lines.flat_map(|line| line.split_once("//").map_or([line, ""], |(code, _)| [code, line_end(line)])).collect()
}

fn line_end(line: &str) -> &str {
    &line[line.trim_end_matches(['\r', '\n']).len()..]
}

/// Reads a block's number, brace and name.
fn name(text: &mut Scanner) -> Result<String> {
    text.count("the block's number")?;
    text.expect("{")?;
    // MMD can cut a long name through its last character.
    let name = text.take_until(is_line_end).trim_ascii().trim_end_matches(char::REPLACEMENT_CHARACTER);
    if name.contains(char::REPLACEMENT_CHARACTER) {
        return Err(text.error("this name is not Shift-JIS; save the pose as that, or as UTF-8 with a byte-order mark"));
    }
    Ok(name.to_owned())
}

fn values<const N: usize>(text: &mut Scanner) -> Result<[f32; N]> {
    let mut values = [0.0; N];
    for (position, value) in values.iter_mut().enumerate() {
        *value = text.number(b',')?;
        text.expect(if position + 1 < N { "," } else { ";" })?;
    }
    Ok(values)
}
