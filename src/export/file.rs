//! Appending animations to a stage, and laying the result out as a `.glb` or `.gltf` file.
//!
//! Records are only ever added to the ends of lists, because extensions hold indices into them.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::Path;

use ikbake_formats::glb;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::animation::Animation;
use super::earlier::{Slot, lift_own, take_slots};
use super::layout::{Compression, Layout};
use super::origin::{Listed, UNSIGNED, checksum, checksum_place};
use super::stage::Stage;
use crate::document::{Bytes, Document, Field, data_uri};
use crate::names::make_unique;
use crate::{Error, Result};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The two forms of a glTF file. Both stand alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    /// Binary, as `.glb` and `.vrm`.
    Binary,
    /// JSON with its data embedded, as `.gltf`.
    Text,
}

/// A finished file, held in pieces so that keys are never copied.
#[derive(Debug)]
pub struct GltfFile {
    pieces: Vec<Piece>,
    names: Vec<String>,
    clips: Vec<Listed>,
}

#[derive(Debug)]
enum Piece {
    Bytes(Bytes),
    Keys(Vec<f32>),
}

impl Piece {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Keys(numbers) => {
                const { assert!(cfg!(target_endian = "little"), "glTF data is little-endian") };
                bytemuck::cast_slice(numbers)
            }
        }
    }
}

impl From<Vec<u8>> for Piece {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes.into())
    }
}

/// The buffer that new data goes into.
#[derive(Default)]
struct Home {
    index: usize,
    pieces: Vec<Piece>,
    length: usize,
}

impl Home {
    /// Appends a piece and pads it. Returns the record of a view of it.
    fn add(&mut self, piece: Piece) -> Value {
        let length = piece.bytes().len();
        let view = json!({ "buffer": self.index, "byteOffset": self.length, "byteLength": length });
        self.pieces.push(piece);
        if !length.is_multiple_of(4) {
            self.pieces.push(vec![0; 4 - length % 4].into());
        }
        self.length += length.next_multiple_of(4);
        view
    }

    /// Appends some keys. Returns the record of a view of so many of their `bytes`.
    fn add_keys(&mut self, pieces: Vec<Vec<f32>>, bytes: usize) -> Value {
        let view = json!({ "buffer": self.index, "byteOffset": self.length, "byteLength": bytes });
        pieces.into_iter().for_each(|piece| drop(self.add(Piece::Keys(piece))));
        view
    }
}

impl Stage {
    /// Appends animations. One that ikbake baked earlier from the same clip is replaced.
    ///
    /// All of the file's baked animations then key the same joints and morphs, at rest where they do not move them.
    ///
    /// `folder` is where the file will lie, for pointing at images that are not copied in.
    pub fn finish(&self, animations: Vec<Animation>, container: Container, folder: &Path) -> Result<GltfFile> {
        self.finish_compressed(animations, container, Compression::None, folder)
    }

    /// Like [`Self::finish`], with the keys of all baked animations stored in this way.
    pub fn finish_compressed(
        &self,
        mut animations: Vec<Animation>,
        container: Container,
        compression: Compression,
        folder: &Path,
    ) -> Result<GltfFile> {
        let mut document = self.document.clone();
        if document.json.list("meshes").is_empty() {
            animations.iter_mut().for_each(Animation::drop_weights);
        }
        let keyed = animations.iter().flat_map(|animation| &animation.channels).map(|channel| channel.node);
        let animated: BTreeSet<_> = keyed.chain(document.animated_matrices()).collect();
        animated.into_iter().try_for_each(|node| document.split_matrix(node))?;
        animations.iter_mut().try_for_each(|animation| animation.place_camera(&mut document))?;
        let (slots, names) = merge(&mut document, animations)?;
        let listed =
            |slot: &Slot| Listed { name: slot.name().unwrap_or_default().into(), origin: slot.origin().cloned() };
        let clips = slots.iter().map(listed).collect();

        let mut home = Home::default();
        match document.buffers.first() {
            Some(Some(data)) => drop(home.add(Piece::Bytes(data.clone()))),
            _ => home.index = document.json.push("buffers", &json!({})),
        }
        self.place_images(&mut document, &mut home, folder)?;

        let pending = Vec::from_iter(slots.iter().filter_map(Slot::pending));
        let (mut layout, mut records) = (Layout::new(&document, &pending, compression)?, String::new());
        for slot in slots {
            match slot {
                Slot::Kept { record, .. } => records.extend([record.get(), ","]),
                Slot::Pending(animation) => layout.add(animation, &mut records),
            }
        }
        let accessors = layout.finish(&mut document, |pieces, bytes| home.add_keys(pieces, bytes));

        if let Some(last) = document.json.list("bufferViews").len().checked_sub(1).filter(|_| !accessors.is_empty()) {
            document.json.edit("bufferViews", last, |view| drop(view.insert("name".into(), UNSIGNED.into())))?;
        }

        let binary = container == Container::Binary && home.index == 0;
        for index in 0..document.json.list("buffers").len() {
            let uri = match document.buffers.get(index) {
                _ if index == home.index => (!binary).then(|| data_uri(&concatenate(&home.pieces))),
                Some(Some(data)) => Some(data_uri(data)),
                _ => continue,
            };
            document.json.edit("buffers", index, |buffer| {
                buffer.shift_remove("uri");
                buffer.extend((index == home.index).then(|| ("byteLength".into(), home.length.into())));
                buffer.extend(uri.map(|uri| ("uri".into(), uri.into())));
            })?;
        }
        let text = json_text(&mut document, [("accessors", accessors), ("animations", records)]);
        let mut pieces = match container {
            Container::Text => text,
            Container::Binary => wrap_in_glb(text, binary.then_some(home.pieces), &document)?,
        };
        sign(&mut pieces);
        Ok(GltfFile { pieces, names, clips })
    }

    fn place_images(&self, document: &mut Document, home: &mut Home, folder: &Path) -> Result<()> {
        for (index, media_type, bytes) in &self.images {
            let view = document.json.push("bufferViews", &home.add(bytes.clone().into()));
            document.json.edit("images", *index, |image| {
                image.shift_remove("uri");
                image.extend([("bufferView".into(), view.into()), ("mimeType".into(), (*media_type).into())]);
            })?;
        }
        for (index, file) in &self.outside_images {
            let from = folder.canonicalize().map_err(|cause| Error::io("find", folder, cause))?;
            let path = pathdiff::diff_paths(file, from).unwrap_or_else(|| file.clone());
            let uri = utf8_percent_encode(&path.to_string_lossy().replace('\\', "/"), ESCAPED_IN_URI).to_string();
            document.json.edit("images", *index, |image| drop(image.insert("uri".into(), uri.into())))?;
        }
        Ok(())
    }
}

/// The document's whole list of animations with the new ones in it, and the names that those got.
fn merge(document: &mut Document, animations: Vec<Animation>) -> Result<(Vec<Slot>, Vec<String>)> {
    let mut slots = take_slots(document)?;
    let mut earlier = HashMap::<_, Vec<usize>>::new();
    for (index, slot) in slots.iter().enumerate().rev() {
        slot.origin().into_iter().for_each(|origin| earlier.entry(origin.clone()).or_default().push(index));
    }
    let take_place = |new: &Animation| new.origin.replaces().iter().find_map(|origin| earlier.get_mut(origin)?.pop());
    let replaced: Vec<_> = animations.iter().map(take_place).collect();
    let going: BTreeSet<_> = replaced.iter().flatten().copied().collect();
    lift_own(document, &mut slots);

    let mut names: Vec<_> = animations.iter().map(|animation| animation.name.clone()).collect();
    let staying = slots.iter().enumerate().filter(|(index, _)| !going.contains(index));
    make_unique(&mut names, staying.filter_map(|(_, slot)| slot.name()), str::to_owned);
    for ((animation, name), place) in animations.into_iter().zip(&names).zip(replaced) {
        let slot = Slot::Pending(Animation { name: name.clone(), ..animation });
        match place {
            Some(index) => slots[index] = slot,
            None => slots.push(slot),
        }
    }
    Ok((slots, names))
}

/// The JSON, with more records after those of some lists. Each added record ends in a comma.
fn json_text<const N: usize>(document: &mut Document, mut additions: [(&str, String); N]) -> Vec<Piece> {
    for (list, _) in &additions {
        if document.json.list(list).is_empty() {
            document.json.list_mut(list);
        }
    }
    let (mut pieces, mut text) = (Vec::<Piece>::new(), String::new());
    let mut opening = "{";
    for (name, field) in document.json.fields() {
        let mut added = additions
            .iter_mut()
            .find(|(list, _)| *list == name)
            .map_or(String::new(), |(_, added)| std::mem::take(added));
        if added.is_empty() && matches!(field, Field::List(records) if records.is_empty()) {
            continue;
        }
        text.extend([std::mem::replace(&mut opening, ","), &Value::from(name).to_string(), ":"]);
        match field {
            Field::Other(value) => text.push_str(value.get()),
            Field::List(records) => {
                text.push('[');
                text.extend(records.iter().flat_map(|record| [record.get(), ","]));
                if added.pop().is_none() {
                    text.pop();
                }
                pieces
                    .extend([std::mem::replace(&mut text, "]".into()).into_bytes().into(), added.into_bytes().into()]);
            }
        }
    }
    text.push('}');
    pieces.push(text.into_bytes().into());
    pieces
}

fn wrap_in_glb(mut text: Vec<Piece>, binary: Option<Vec<Piece>>, document: &Document) -> Result<Vec<Piece>> {
    let length = |pieces: &[Piece]| pieces.iter().map(|piece| piece.bytes().len()).sum::<usize>();
    text.push(vec![b' '; length(&text).next_multiple_of(4) - length(&text)].into());
    let mut chunks = vec![(glb::JSON, text)];
    chunks.extend(binary.map(|pieces| (glb::BIN, pieces)));
    chunks.extend(document.other_chunks.iter().map(|(kind, bytes)| (*kind, vec![Piece::Bytes(bytes.clone())])));
    let header = glb::file_header(chunks.iter().map(|(_, pieces)| length(pieces))).map_err(|cause| {
        Error::new(format!("{cause}; write one file a clip, or pick fewer")).see(&["split", "clip"])
    })?;
    let mut file = vec![header.into()];
    for (kind, pieces) in chunks {
        file.push(glb::chunk_header(kind, length(&pieces))?.into());
        file.extend(pieces);
    }
    Ok(file)
}

/// Fills in the checksum by which a later bake knows that nobody has edited the file.
fn sign(pieces: &mut [Piece]) {
    let sum = checksum(pieces.iter().map(Piece::bytes));
    if let Some((digits, piece)) = pieces.iter_mut().find_map(|piece| Some((checksum_place(piece.bytes())?, piece))) {
        let mut text = piece.bytes().to_vec();
        text[digits].copy_from_slice(sum.as_bytes());
        *piece = text.into();
    }
}

fn concatenate(pieces: &[Piece]) -> Vec<u8> {
    pieces.iter().map(Piece::bytes).collect::<Vec<_>>().concat()
}

impl GltfFile {
    /// The names that the new animations got, in the order given. A name that was taken has a suffix.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// All its animations, old and new.
    pub(crate) fn clips(&self) -> &[Listed] {
        &self.clips
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.pieces.iter().map(|piece| piece.bytes().len()).sum()
    }

    /// The whole file.
    pub fn to_bytes(&self) -> Vec<u8> {
        concatenate(&self.pieces)
    }

    /// Writes it in many small pieces, so `out` should be buffered.
    pub fn write_to(&self, out: &mut dyn Write) -> std::io::Result<()> {
        self.pieces.iter().try_for_each(|piece| out.write_all(piece.bytes()))
    }
}
