//! Where a baked clip came from, and the list of clips in a file that ikbake wrote.

use std::collections::HashSet;
use std::ops::Range;

use ikbake_formats::glb;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// The name of the buffer views, which marks a file as one that ikbake wrote.
pub(super) const VIEW_NAME: &str = "ikbake keys";

/// The name of the last view, in which the file's checksum then takes the place of the zeros.
pub(super) const UNSIGNED: &str = "ikbake keys, CRC 00000000";
const DIGITS: usize = 8;

/// Where the digits of a checksum are in some JSON.
pub(super) fn checksum_place(text: &[u8]) -> Option<Range<usize>> {
    let end = memchr::memmem::rfind(text, &UNSIGNED.as_bytes()[..UNSIGNED.len() - DIGITS])? + UNSIGNED.len();
    (end <= text.len()).then_some(end - DIGITS..end)
}

/// The digits for a file that is made of these pieces.
pub(super) fn checksum<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut sum = crc32fast::Hasher::new();
    pieces.into_iter().for_each(|piece| sum.update(piece));
    format!("{:0DIGITS$x}", sum.finalize())
}

/// Marks an animation as ikbake's own, so that baking the same clip again can replace it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// The name of the source file, without its folder.
    pub source: String,
    /// The clip's name there.
    pub clip: String,
    /// A code that tells the source's folder from others. Release 0.1.0 wrote none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// What was done to make another clip of it, such as `mirror`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variant: Vec<String>,
}

impl From<&str> for Origin {
    /// The origin of the clips in a file of this name.
    fn from(source: &str) -> Self {
        Self { source: source.to_owned(), ..Self::default() }
    }
}

impl Origin {
    /// The origins of the earlier bakes that this one replaces, best first: its own, and the same with no folder.
    pub(super) fn replaces(&self) -> [Self; 2] {
        [self.clone(), Self { folder: None, ..self.clone() }]
    }

    /// What the `extras` of an animation say of it.
    pub(super) fn in_extras(extras: &RawValue) -> Option<Self> {
        #[derive(Deserialize)]
        struct Marked {
            ikbake: Origin,
        }
        Some(serde_json::from_str::<Marked>(extras.get()).ok()?.ikbake)
    }
}

/// An animation in a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Listed {
    pub name: String,
    /// Where it came from, if ikbake baked it.
    pub origin: Option<Origin>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outline<'a> {
    #[serde(borrow)]
    animations: Vec<Record<'a>>,
    accessors: Vec<&'a RawValue>,
    buffer_views: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Record<'a> {
    name: Option<String>,
    #[serde(borrow)]
    samplers: &'a RawValue,
    extras: Option<&'a RawValue>,
}

/// The animations of a glTF file, if ikbake was the last to write it.
///
/// Other tools keep `extras`, so those alone prove nothing, and its checksum must hold. Release 0.1.0 wrote none. But it
/// too ended a file with baked keys, and spelt their records in a way that a tool which saves the file does not keep.
pub(crate) fn list_own_file(file: &[u8]) -> Option<Vec<Listed>> {
    let json = if file.starts_with(b"glTF") { glb::chunks(file).ok()?.first()?.bytes.clone() } else { 0..file.len() };
    let text = &file[json.clone()];
    let Outline { animations, accessors, buffer_views } = serde_json::from_slice(text).ok()?;
    let (accessor, view) = (accessors.len().checked_sub(1)?, buffer_views.len().checked_sub(1)?);
    let ends_in_own_view = buffer_views[view].get().contains(VIEW_NAME);
    let ends_in_keys = accessors[accessor].get().starts_with(&format!("{{\"bufferView\":{view},\"byteOffset\":"));
    let is_intact = |digits: Range<usize>| {
        let (before, after) = (&file[..json.start + digits.start], &file[json.start + digits.end..]);
        checksum([before, &[b'0'; DIGITS], after]).as_bytes() == &text[digits]
    };
    if !if ends_in_own_view { checksum_place(text).is_some_and(is_intact) } else { ends_in_keys } {
        return None;
    }
    let (mut listed, mut ends_in_own_keys) = (Vec::new(), false);
    let last_uses = [format!("{{\"input\":{accessor},"), format!(",\"output\":{accessor}}}")];
    for Record { name, samplers, extras } in animations {
        let origin = extras.and_then(Origin::in_extras);
        ends_in_own_keys |= origin.is_some() && last_uses.iter().any(|used| samplers.get().contains(used));
        listed.push(Listed { name: name.unwrap_or_default(), origin });
    }
    ends_in_own_keys.then_some(listed)
}

/// The clips that replacing a file would lose.
pub(crate) struct Dropped {
    pub names: Vec<String>,
    /// Whether one of them was put into the file after ikbake wrote it.
    pub was_added_since: bool,
}

pub(crate) fn dropped_clips(old: &[Listed], new: &[Listed]) -> Dropped {
    let origins: HashSet<_> = new.iter().filter_map(|clip| clip.origin.as_ref()).flat_map(Origin::replaces).collect();
    let authored: HashSet<_> = new.iter().filter(|clip| clip.origin.is_none()).map(|clip| &clip.name).collect();
    let is_dropped = |clip: &&Listed| match &clip.origin {
        Some(origin) => !origins.contains(origin),
        None => !authored.contains(&clip.name),
    };
    Dropped {
        names: old.iter().filter(is_dropped).map(|clip| clip.name.clone()).collect(),
        was_added_since: old.last().filter(is_dropped).is_some_and(|clip| clip.origin.is_none()),
    }
}
