//! The base colour of a surface.
//!
//! Colours stay sRGB-encoded throughout. That curve is nearly a power, so products come out right,
//! and no pixel needs converting.

use std::collections::HashMap;
use std::sync::Arc;

use image::RgbaImage;
use nalgebra::{Matrix3, Vector2, Vector4};
use serde_json::Value;
use wide::f32x4;

use crate::document::{Document, as_index};
use crate::{Error, Result, Warning};

/// Red, green, blue and alpha, from 0 to 1.
pub(super) type Rgba = Vector4<f32>;
pub(super) type Uv = Vector2<f32>;

/// Larger images are shrunk to this many texels a side, which is more than a cell can show.
const LARGEST_SIDE: u32 = 1024;
/// The most texels decoded for one character: 60 images of 4096 a side.
const MOST_TEXELS: u64 = 1_000_000_000;

const NEAREST: u64 = 9728;
const CLAMP_TO_EDGE: u64 = 33071;
const MIRRORED_REPEAT: u64 = 33648;

/// Encodes a linear colour, as glTF gives its factors and vertex colours.
pub(super) fn encoded(linear: Rgba) -> Rgba {
    linear.xyz().map(|part| part.max(0.0).powf(1.0 / 2.2)).push(linear.w)
}

#[derive(Debug, Clone)]
pub(super) struct Texture {
    /// The image, then each half the size of the one before.
    levels: Arc<[RgbaImage]>,
    /// glTF's wrapping mode along each axis.
    wrap: [u64; 2],
    /// Whether its texels show as squares when they are larger than pixels.
    blocky: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Material {
    pub colour: Rgba,
    pub texture: Option<Texture>,
    /// Which of a mesh's texture coordinates it uses, and what is done to them first.
    pub uv_set: u32,
    pub uv_transform: Matrix3<f32>,
    /// Where alpha is below this, there is a hole.
    pub cutoff: Option<f32>,
    pub double_sided: bool,
    /// Whether its shading is painted in, as in unlit and toon materials.
    pub painted: bool,
}

impl Texture {
    /// The colour at a place, for a pixel that covers `footprint` of the image's area.
    #[inline]
    pub fn sample(&self, uv: Uv, footprint: f32) -> Rgba {
        let texels = footprint * self.levels[0].width() as f32 * self.levels[0].height() as f32;
        let level = ((texels as u32).max(1).ilog2() as usize / 2).min(self.levels.len() - 1);
        let image = &self.levels[level];
        let size = [image.width() as i32, image.height() as i32];
        let texel = |place: [i32; 2]| {
            let (x, y) = (wrapped(place[0], size[0], self.wrap[0]), wrapped(place[1], size[1], self.wrap[1]));
            let [red, green, blue, alpha] = image.get_pixel(x, y).0;
            f32x4::from_array([red.into(), green.into(), blue.into(), alpha.into()]) * (1.0 / 255.0)
        };
        let place = [(uv.x * size[0] as f32).clamp(-1e9, 1e9), (uv.y * size[1] as f32).clamp(-1e9, 1e9)];
        // Without SSE 4, `f32::floor` is a call.
        let floor = |at: f32| at as i32 - i32::from(at < at as i32 as f32);
        if self.blocky && level == 0 {
            return texel([floor(place[0]), floor(place[1])]).to_array().into();
        }
        let [x, y] = [floor(place[0] - 0.5), floor(place[1] - 0.5)];
        let lerp = |from: f32x4, to: f32x4, share: f32| from + (to - from) * share;
        let row = |y: i32| lerp(texel([x, y]), texel([x + 1, y]), place[0] - 0.5 - x as f32);
        lerp(row(y), row(y + 1), place[1] - 0.5 - y as f32).to_array().into()
    }
}

#[inline]
fn wrapped(at: i32, size: i32, mode: u64) -> u32 {
    (match mode {
        _ if (0..size).contains(&at) => at,
        CLAMP_TO_EDGE => at.clamp(0, size - 1),
        MIRRORED_REPEAT => at.rem_euclid(2 * size).min((-1 - at).rem_euclid(2 * size)),
        _ => at.rem_euclid(size),
    }) as u32
}

fn number(value: &Value, default: f32) -> f32 {
    value.as_f64().map_or(default, |number| number as f32)
}

/// The matrix of a `KHR_texture_transform`.
fn uv_transform(block: &Value) -> Matrix3<f32> {
    let pair = |name: &str, default| Uv::from_fn(|axis, _| number(&block[name][axis], default));
    Matrix3::new_rotation(-number(&block["rotation"], 0.0))
        .prepend_nonuniform_scaling(&pair("scale", 1.0))
        .append_translation(&pair("offset", 0.0))
}

/// Reads a document's materials, decoding each image once.
pub(super) struct Paints<'a> {
    document: &'a Document,
    images: HashMap<usize, Option<Arc<[RgbaImage]>>>,
    texels: u64,
    /// Images that could not be read.
    pub warnings: Vec<Warning>,
}

impl<'a> Paints<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, images: HashMap::new(), texels: 0, warnings: Vec::new() }
    }

    /// A material by its index, or the default one.
    pub fn material(&mut self, material: Option<usize>) -> Result<Material> {
        let record = material.map_or(Ok(Value::Null), |index| self.document.json.get("materials", index))?;
        let (modern, extensions) = (&record["pbrMetallicRoughness"], &record["extensions"]);
        let (factor, map) = match extensions.get("KHR_materials_pbrSpecularGlossiness") {
            Some(old) => (&old["diffuseFactor"], &old["diffuseTexture"]),
            None => (&modern["baseColorFactor"], &modern["baseColorTexture"]),
        };
        let transform = &map["extensions"]["KHR_texture_transform"];
        Ok(Material {
            colour: encoded(Rgba::from_fn(|part, _| number(&factor[part], 1.0))),
            texture: as_index(&map["index"]).map(|texture| self.texture(texture)).transpose()?.flatten(),
            uv_set: as_index(&transform["texCoord"]).or(as_index(&map["texCoord"])).unwrap_or(0) as u32,
            uv_transform: uv_transform(transform),
            cutoff: match record["alphaMode"].as_str() {
                Some("MASK") => Some(number(&record["alphaCutoff"], 0.5)),
                Some("BLEND") => Some(0.4),
                _ => None,
            },
            double_sided: record["doubleSided"] == true,
            painted: ["KHR_materials_unlit", "VRMC_materials_mtoon"].iter().any(|name| extensions.get(name).is_some()),
        })
    }

    fn texture(&mut self, texture: usize) -> Result<Option<Texture>> {
        let record: Value = self.document.json.get("textures", texture)?;
        let extended = |name: &str| as_index(&record["extensions"][name]["source"]);
        let image = as_index(&record["source"]).or(extended("EXT_texture_webp")).or(extended("KHR_texture_basisu"));
        let sampler =
            as_index(&record["sampler"]).map_or(Ok(Value::Null), |at| self.document.json.get("samplers", at))?;
        Ok(image.and_then(|image| self.levels(image)).map(|levels| Texture {
            levels,
            wrap: ["wrapS", "wrapT"].map(|name| sampler[name].as_u64().unwrap_or_default()),
            blocky: sampler["magFilter"] == NEAREST,
        }))
    }

    fn levels(&mut self, image: usize) -> Option<Arc<[RgbaImage]>> {
        if !self.images.contains_key(&image) {
            let decoded = self.decode(image).map_err(|cause| {
                self.warnings.push(cause.after(format!("images[{image}] is not drawn")));
            });
            self.images.insert(image, decoded.ok());
        }
        self.images[&image].clone()
    }

    fn decode(&mut self, image: usize) -> Result<Arc<[RgbaImage]>> {
        if self.texels > MOST_TEXELS {
            return Err(Error::new(format!("the images before it have over {MOST_TEXELS} pixels")));
        }
        let bytes = self.document.image(image)?;
        let whole = image::load_from_memory(&bytes).map_err(|cause| Error::new(cause.to_string()))?.into_rgba8();
        if whole.is_empty() {
            return Err(Error::new("it has no pixels"));
        }
        self.texels += u64::from(whole.width()) * u64::from(whole.height());
        let side = |image: &RgbaImage| image.width().max(image.height());
        let levels = std::iter::successors(Some(whole), |image| (side(image) > 1).then(|| halved(image)));
        Ok(levels.filter(|image| side(image) <= LARGEST_SIDE).collect())
    }
}

/// Several times as fast as the `image` crate's general resizing.
fn halved(image: &RgbaImage) -> RgbaImage {
    let (width, height) = image.dimensions();
    RgbaImage::from_fn(width.div_ceil(2), height.div_ceil(2), |x, y| {
        let block = [(0, 0), (1, 0), (0, 1), (1, 1)]
            .map(|(right, down)| image.get_pixel((2 * x + right).min(width - 1), (2 * y + down).min(height - 1)));
        std::array::from_fn(|part| (block.iter().map(|texel| u16::from(texel[part])).sum::<u16>() / 4) as u8).into()
    })
}
