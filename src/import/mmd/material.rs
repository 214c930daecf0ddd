//! A model's materials and textures in glTF's terms: colour, opacity and sidedness.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use ikbake_formats::mmd::pmx::Material;
use image::{DynamicImage, GenericImageView, GrayImage};
use serde_json::json;

use crate::document::{Builder, Folder, Location};
use crate::import::texture::{Image, alpha_mode, to_linear};
use crate::math::Lanes;
use crate::{Error, Result, Warning};

/// The strength of MMD's default light. A surface shows its ambient colour and this much of its diffuse.
const LIGHT: f32 = 0.6;
/// A material is drawn as solid from this opacity up. Modellers set 0.99 only to have both sides drawn.
const NEARLY_OPAQUE: f32 = 0.98;
/// MMD's shading is mostly painted into its textures, and physical lighting makes a model look like clay.
const UNLIT: &str = "KHR_materials_unlit";
/// The side of the copy of a texture's opacity that is kept for choosing alpha modes.
const OPACITY_SIDE: u32 = 256;

struct Texture {
    index: usize,
    /// `None` if it is opaque throughout.
    opacity: Option<GrayImage>,
}

pub(super) struct Materials<'a> {
    paths: &'a [String],
    folder: &'a Folder,
    /// By the model's index. `None` if it could not be read.
    tried: HashMap<usize, Option<Rc<Texture>>>,
    /// A file is stored once, however it is spelt.
    files: HashMap<PathBuf, Rc<Texture>>,
    pub warnings: Vec<Warning>,
}

impl<'a> Materials<'a> {
    pub fn new(paths: &'a [String], folder: &'a Folder) -> Self {
        Self { paths, folder, tried: HashMap::new(), files: HashMap::new(), warnings: Vec::new() }
    }

    /// Adds a material and returns its index. `centres` are the texture coordinates of its triangles.
    pub fn add(
        &mut self,
        builder: &mut Builder,
        material: &Material,
        centres: impl Iterator<Item = [f32; 2]>,
    ) -> usize {
        let lit = |channel: usize| {
            to_linear((material.ambient[channel] + LIGHT * material.diffuse[channel]).within(0.0, 1.0))
        };
        let opacity = material.diffuse[3].within(0.0, 1.0);
        let mut surface = json!({ "baseColorFactor": [lit(0), lit(1), lit(2), opacity], "metallicFactor": 0 });
        let texture = material.texture.get().and_then(|index| self.texture(builder, index));
        if let Some(texture) = &texture {
            surface["baseColorTexture"] = json!({ "index": texture.index });
        }
        let alpha_mode = match texture.as_ref().and_then(|texture| texture.opacity.as_ref()) {
            _ if opacity < NEARLY_OPAQUE => "BLEND",
            Some(map) => alpha_mode(centres.map(|centre| opacity_at(map, centre))),
            None => "OPAQUE",
        };
        let record = json!({
            "name": material.names.local,
            "pbrMetallicRoughness": surface,
            "alphaMode": alpha_mode,
            "doubleSided": material.flags & Material::DOUBLE_SIDED != 0,
            "extensions": { UNLIT: {} },
        });
        builder.json.declare("extensionsUsed", UNLIT);
        builder.json.push("materials", &record)
    }

    fn texture(&mut self, builder: &mut Builder, index: usize) -> Option<Rc<Texture>> {
        if !self.tried.contains_key(&index) {
            let path = self.paths[index].trim();
            let loaded = if path.is_empty() { Ok(None) } else { self.load(builder, path).map(Some) };
            let texture = loaded.unwrap_or_else(|cause| {
                self.warnings.push(cause.after("a texture is left out"));
                None
            });
            self.tried.insert(index, texture);
        }
        self.tried[&index].clone()
    }

    fn load(&mut self, builder: &mut Builder, path: &str) -> Result<Rc<Texture>> {
        let location = self.folder.locate_as_windows(path)?;
        let file = if let Location::File(file, _) = &location { file.clone() } else { PathBuf::new() };
        if let Some(texture) = self.files.get(&file) {
            return Ok(texture.clone());
        }
        let named = |cause: Error| cause.after(format!("`{path}`"));
        let image = Image::new(location.read()?).map_err(named)?;
        let opacity = if image.has_alpha { opacity(&image.decode().map_err(named)?) } else { None };
        let source = image.store(builder, path);
        let texture = Rc::new(Texture { index: builder.json.push("textures", &json!({ "source": source })), opacity });
        self.files.insert(file, texture.clone());
        Ok(texture)
    }
}

fn opacity(image: &DynamicImage) -> Option<GrayImage> {
    let (width, height) = image.dimensions();
    if width == 0 || height == 0 {
        return None;
    }
    let scaled = |place: u32, side: u32| (u64::from(place) * u64::from(side) / u64::from(OPACITY_SIDE)) as u32;
    let map = GrayImage::from_fn(OPACITY_SIDE, OPACITY_SIDE, |x, y| {
        [image.get_pixel(scaled(x, width), scaled(y, height))[3]].into()
    });
    map.iter().any(|&alpha| alpha < u8::MAX).then_some(map)
}

/// The opacity at some texture coordinates.
fn opacity_at(map: &GrayImage, uv: [f32; 2]) -> u8 {
    let [x, y] = uv.map(|place| ((place.rem_euclid(1.0) * OPACITY_SIDE as f32) as u32).min(OPACITY_SIDE - 1));
    map[(x, y)][0]
}
