//! A document ready to take animations.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::document::{Builder, Document, Location, Mount, as_index};
use crate::import::{Character, Source};
use crate::mannequin::{Look, dress};
use crate::rig::Rig;
use crate::{Error, Result, Warning};

/// A character or a mannequin that animations are appended to.
#[derive(Debug, Clone)]
pub struct Stage {
    pub(super) document: Document,
    /// Images that were separate files, by index, with their media type and content.
    pub(super) images: Vec<(usize, &'static str, Vec<u8>)>,
    /// Images that stay separate files, because they lie outside the character's folder.
    pub(super) outside_images: Vec<(usize, PathBuf)>,
    warnings: Vec<Warning>,
}

impl Stage {
    pub(crate) fn new(document: Document) -> Self {
        Self { document, images: Vec::new(), outside_images: Vec::new(), warnings: Vec::new() }
    }

    /// The rig's shown joints, dressed as a mannequin. It goes with [`Puppet::for_rig`](super::Puppet::for_rig).
    pub fn mannequin(rig: &Rig) -> Self {
        Self::mannequin_with(rig, &Look::default())
    }

    /// A [mannequin](Self::mannequin) in other colours, or of another build.
    pub fn mannequin_with(rig: &Rig, look: &Look) -> Self {
        let mut builder = Builder::with_skeleton(rig);
        dress(&mut builder, rig, look);
        Self::new(builder.finish())
    }

    /// One of a source's own rigs: its model if it has one, or else a mannequin. It goes with
    /// [`Puppet::for_source`](super::Puppet::for_source).
    pub fn for_source(source: &Source, rig: usize) -> Result<Self> {
        let Some(model) = source.model().filter(|model| model.has_mesh()) else {
            let mut own = source.rigs()[rig].clone();
            // A file of nodes does not say which of them are a humanoid's bones.
            if let Some(Ok(body)) = source.character().map(|_| source.body(rig)).transpose()?
                && let Some(body) = body.humanoid()
            {
                own = own.with_roles(body.map().bones.clone());
            }
            return Ok(Self::mannequin(&own));
        };
        let (document, warnings) = model.document()?.clone();
        Ok(Self { warnings, ..Self::new(document) })
    }

    pub(crate) fn into_document(self) -> Document {
        self.document
    }

    /// The character's file, whole. Images that it refers to are read in, so that the output stands alone.
    pub fn character(character: &Character) -> Result<Self> {
        let mut stage = Self { warnings: character.warnings().to_vec(), ..Self::new(character.document().clone()) };
        if let Some(terms) = character.terms().filter(|terms| terms.forbids_modification) {
            let message = format!("its terms forbid modifying it; ask {} before you use the result", terms.credit());
            stage.warnings.push(Error::new(message).in_file(character.path()));
        }
        if character.document().has_unreadable_draco() {
            let message = "its Draco meshes cannot be read, so clips are fitted without its skin; export it again";
            stage.warnings.push(Error::new(message).in_file(character.path()));
        }
        let images =
            stage.document.json.all::<gltf::json::Image>("images").map_err(|error| error.in_file(character.path()))?;
        for (index, image) in images.iter().enumerate() {
            if let Err(warning) = image.uri.as_deref().map_or(Ok(()), |uri| stage.gather_image(index, uri)) {
                stage.warnings.push(warning.in_file(character.path()));
            }
        }
        Ok(stage)
    }

    /// Adds another stage's scene to this one's. Its nodes come next in order, and then the one that holds them.
    pub(crate) fn merge(&mut self, other: Self, mount: &Mount) -> Result<()> {
        let moved = self.document.merge(&other.document, mount)?;
        self.images
            .extend(other.images.into_iter().map(|(index, media_type, bytes)| (index + moved, media_type, bytes)));
        self.outside_images.extend(other.outside_images.into_iter().map(|(index, path)| (index + moved, path)));
        self.warnings.extend(other.warnings);
        Ok(())
    }

    /// The same without its own animations, for when those are what is being baked.
    pub fn cleared(mut self) -> Self {
        self.document.json.list_mut("animations").clear();
        self
    }

    fn gather_image(&mut self, index: usize, uri: &str) -> Result<()> {
        let location = self.document.folder.locate(uri)?;
        match &location {
            Location::Inline(_) | Location::Remote => {}
            Location::Outside(path) => {
                self.outside_images.push((index, path.clone()));
                return Err(Error::new(format!(
                    "the image `{uri}` is outside its folder, so the output only points to it; \
                     allow outside files to copy it in"
                ))
                .see(&["allow-outside-files"]));
            }
            Location::File(path, _) => {
                let bytes = location.read()?;
                self.images.push((index, media_type(&bytes, path), bytes));
            }
        }
        Ok(())
    }

    /// The rig's shown joints alone. It goes with [`Puppet::for_rig`](super::Puppet::for_rig).
    pub fn bare(rig: &Rig) -> Self {
        let mut builder = Builder::with_skeleton(rig);
        let world = rig.shown_joints().map(|(joint, _)| rig.shown_rest(joint).to_homogeneous());
        // Importers make a skeleton only of nodes that a skin lists.
        builder.skin(world.enumerate());
        Self::new(builder.finish())
    }

    /// The character's nodes and skins, under the same indices and names, with no meshes or animations.
    pub fn skeleton(character: &Character) -> Result<Self> {
        const KEPT: [&str; 6] = ["name", "children", "translation", "rotation", "scale", "matrix"];
        let (original, mut builder) = (character.document(), Builder::new());
        let tree = original.node_tree()?;
        for mut node in original.json.all::<serde_json::Map<String, Value>>("nodes")? {
            node.retain(|key, _| KEPT.contains(&key.as_str()));
            builder.json.push("nodes", &node.into());
        }
        builder.roots = tree.roots().collect();
        // Importers take a skeleton's rest from the bind matrices, so clips fit the character only with its own.
        for mut skin in original.json.all::<serde_json::Map<String, Value>>("skins")? {
            let matrices = skin.get("inverseBindMatrices").and_then(as_index);
            skin.retain(|key, _| ["name", "joints", "skeleton"].contains(&key.as_str()));
            if let Some(matrices) = matrices {
                skin.insert("inverseBindMatrices".into(), builder.matrices(&original.elements(matrices)?).into());
            }
            builder.json.push("skins", &skin.into());
        }
        Ok(Self::new(builder.finish()))
    }

    /// Tells it from one with other nodes or meshes.
    pub(crate) fn checksum(&self) -> u32 {
        let mut checksum = crc32fast::Hasher::new();
        let records = ["nodes", "meshes", "accessors"].into_iter().flat_map(|list| self.document.json.list(list));
        records.for_each(|record| checksum.update(record.get().as_bytes()));
        checksum.finalize()
    }

    /// What could not be read in, such as a missing image.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

fn media_type(bytes: &[u8], path: &Path) -> &'static str {
    let format = image::guess_format(bytes).or_else(|_| image::ImageFormat::from_path(path));
    format.map_or(if bytes.starts_with(b"\xabKTX 20") { "image/ktx2" } else { "application/octet-stream" }, |format| {
        format.to_mime_type()
    })
}
