//! A glTF document in memory, which import reads and export extends.
//!
//! Records are read through the `gltf` crate's types. The document itself is not, because that
//! crate refuses compressed files and drops what it does not know.

mod accessor;
mod animation;
mod build;
mod camera;
mod draco;
mod expression;
mod humanoid;
mod instances;
mod json;
mod look_at;
mod merge;
mod mesh;
mod meshopt;
mod morph;
mod renumber;
mod scene;
mod skin;
mod terms;
mod tree;
mod unset;
mod uri;
mod vrm0;

use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub(crate) use accessor::attribute;
pub(crate) use animation::{Animation, Channel, Property};
pub(crate) use build::{Builder, bounded, component, plain};
pub(crate) use bytes::Bytes;
pub(crate) use camera::{POINTER, zoom_pointer};
pub(crate) use expression::{Expression, named_expressions};
use gltf::json::Asset;
use ikbake_formats::glb;
pub(crate) use json::{Field, Json, as_index, items};
pub(crate) use look_at::{GAZE_PRESETS, Gaze, RangeMap};
pub(crate) use merge::Mount;
pub(crate) use mesh::MeshPart;
pub(crate) use morph::MorphTarget;
pub(crate) use skin::SkinJoint;
pub use terms::Terms;
pub(crate) use tree::{Node, NodeTree};
pub(crate) use uri::{Folder, Location, data_uri};

use crate::{Error, Files, Result};

#[derive(Debug, Clone, Default)]
pub(crate) struct Document {
    pub json: Json,
    /// By index. A meshopt fallback buffer has no data.
    pub buffers: Vec<Option<Bytes>>,
    /// GLB chunks of unknown type.
    pub other_chunks: Vec<([u8; 4], Bytes)>,
    /// Where its URIs start from.
    pub folder: Folder,
    /// The FBX file that it was converted from, whose nodes are its first ones.
    pub fbx: Option<Bytes>,
    unpacked: Arc<Unpacked>,
}

/// Compressed data that has been asked for, which a document shares with its clones.
#[derive(Debug, Default)]
struct Unpacked {
    views: OnceLock<meshopt::Unpacked>,
    accessors: OnceLock<draco::Unpacked>,
}

impl Document {
    /// Parses the bytes of a `.gltf` or GLB file that lies at `path`, and loads its buffers.
    pub fn parse(file: Vec<u8>, path: &Path, files: Files) -> Result<Self> {
        let file = Bytes::from(file);
        let mut document = Self { folder: Folder::of(path, files), ..Self::default() };
        let (mut text, mut binary) = (file.clone(), None);
        if file.starts_with(b"glTF") {
            for (index, chunk) in glb::chunks(&file)?.into_iter().enumerate() {
                let bytes = file.slice(chunk.bytes);
                match (index, chunk.kind) {
                    (0, _) => text = bytes,
                    (1, glb::BIN) => binary = Some(bytes),
                    (_, kind) => document.other_chunks.push((kind, bytes)),
                }
            }
        }
        document.json = parse_json(&text).map_err(|error| crate::names::extensions::unreadable(error, path))?;
        document.json.remove_unset_indices()?;
        for (index, buffer) in document.json.all::<gltf::json::Buffer>("buffers")?.into_iter().enumerate() {
            let mut data = match &buffer.uri {
                None => binary.take().filter(|_| index == 0),
                Some(uri) => match document.folder.locate(uri).and_then(|location| location.read()) {
                    Ok(data) => Some(data.into()),
                    Err(_) if document.drop_meshopt_fallback(index)? => None,
                    Err(error) => return Err(error),
                },
            };
            if let Some(data) = &mut data {
                let declared = buffer.byte_length.0;
                if (data.len() as u64) < declared {
                    return Err(Error::new(format!(
                        "buffers[{index}] is cut short: {} of {declared} bytes",
                        data.len()
                    )));
                }
                data.truncate(declared as usize);
            }
            document.buffers.push(data);
        }
        Ok(document)
    }

    pub fn replace_buffer(&mut self, buffer: usize, data: Vec<u8>) -> Result<()> {
        self.json.edit("buffers", buffer, |record| drop(record.insert("byteLength".into(), data.len().into())))?;
        self.buffers[buffer] = Some(data.into());
        Ok(())
    }

    /// The encoded bytes of an image, wherever they are kept.
    pub fn image(&self, index: usize) -> Result<Cow<'_, [u8]>> {
        let record: serde_json::Value = self.json.get("images", index)?;
        match (as_index(&record["bufferView"]), record["uri"].as_str()) {
            (Some(view), _) => Ok(self.view(view)?.0),
            (None, Some(uri)) => Ok(self.folder.locate(uri)?.read()?.into()),
            (None, None) => Err(Error::new("it has no data")),
        }
    }
}

fn parse_json(text: &[u8]) -> Result<Json> {
    // Editors add the mark, and some exporters pad the chunk with zeros.
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    let text = &text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    let json = Json::parse(text).map_err(|cause| {
        let message = format!("its JSON is damaged: {cause}");
        let looks_like_gltf = [&b"\"asset\""[..], b"\"nodes\"", b"\"accessors\""]
            .map(|key| text.windows(key.len()).any(|part| part == key));
        if looks_like_gltf.contains(&true) { Error::new(message) } else { Error::unrelated(message) }
    })?;
    match json.field::<Asset>("asset") {
        Some(Asset { min_version: Some(needed), .. }) if needed != "2.0" => {
            Err(Error::new(format!("it needs a reader of glTF {needed}; export it again as glTF 2.0")))
        }
        Some(asset) if asset.version.starts_with('2') => Ok(json),
        Some(asset) => Err(Error::new(format!("this is glTF {}; export it again as glTF 2.0", asset.version))),
        None => Err(Error::unrelated("it is JSON, but not glTF: it has no `asset` with a version")),
    }
}
