//! A model's materials and textures in glTF's terms: colour, opacity and sidedness.

use std::collections::HashMap;
use std::io::Cursor;
use std::path::PathBuf;
use std::rc::Rc;

use ikbake_formats::mmd::pmx::Material;
use image::{DynamicImage, GenericImageView, GrayImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};
use serde_json::json;

use crate::document::{Builder, Folder, Location};
use crate::math::Lanes;
use crate::{Error, Result, Warning};

/// The strength of MMD's default light. A surface shows its ambient colour and this much of its diffuse.
const LIGHT: f32 = 0.6;
/// A material is drawn as solid from this opacity up. Modellers set 0.99 only to have both sides drawn.
const NEARLY_OPAQUE: f32 = 0.98;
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
        // Blending breaks depth sorting in most players, so it is kept for what is really see-through.
        let alpha_mode = match texture.as_ref().and_then(|texture| texture.opacity.as_ref()) {
            _ if opacity < NEARLY_OPAQUE => "BLEND",
            Some(map) if is_translucent(map, centres) => "BLEND",
            Some(_) => "MASK",
            None => "OPAQUE",
        };
        let record = json!({
            "name": material.names.local,
            "pbrMetallicRoughness": surface,
            "alphaMode": alpha_mode,
            "doubleSided": material.flags & Material::DOUBLE_SIDED != 0,
        });
        builder.json.push("materials", &record)
    }

    fn texture(&mut self, builder: &mut Builder, index: usize) -> Option<Rc<Texture>> {
        if !self.tried.contains_key(&index) {
            let path = self.paths[index].trim();
            let loaded = if path.is_empty() { Ok(None) } else { self.load(builder, path).map(Some) };
            let texture = loaded.unwrap_or_else(|cause| {
                self.warnings.push(Error::new(format!("a texture is left out: {}", cause.message)));
                None
            });
            self.tried.insert(index, texture);
        }
        self.tried[&index].clone()
    }

    fn load(&mut self, builder: &mut Builder, path: &str) -> Result<Rc<Texture>> {
        let location = self.folder.locate_as_windows(path)?;
        let file = if let Location::File(file) = &location { file.clone() } else { PathBuf::new() };
        if let Some(texture) = self.files.get(&file) {
            return Ok(texture.clone());
        }
        let (format, bytes, opacity) = convert(location.read()?)
            .map_err(|cause| Error::new(format!("`{path}` is not a readable PNG, JPEG, BMP or TGA image: {cause}")))?;
        let image =
            json!({ "name": path, "bufferView": builder.view(&bytes, None), "mimeType": format.to_mime_type() });
        let source = builder.json.push("images", &image);
        let texture = Rc::new(Texture { index: builder.json.push("textures", &json!({ "source": source })), opacity });
        self.files.insert(file, texture.clone());
        Ok(texture)
    }
}

/// An image as PNG or JPEG, with its opacity. Its content says what it is: models often misname theirs.
fn convert(mut bytes: Vec<u8>) -> ImageResult<(ImageFormat, Vec<u8>, Option<GrayImage>)> {
    // TGA alone has no signature.
    let format = image::guess_format(&bytes).ok().filter(|format| format.reading_enabled()).unwrap_or(ImageFormat::Tga);
    let reader = || ImageReader::with_format(Cursor::new(&bytes), format);
    let is_native = matches!(format, ImageFormat::Png | ImageFormat::Jpeg);
    if is_native && !reader().into_decoder()?.color_type().has_alpha() {
        return Ok((format, bytes, None));
    }
    let mut image = reader().decode()?;
    if format == ImageFormat::Bmp {
        image = with_bmp_alpha(&image, &bytes).unwrap_or(image);
    }
    if !is_native {
        bytes.clear();
        image.write_to(Cursor::new(&mut bytes), ImageFormat::Png)?;
    }
    Ok((ImageFormat::Png, bytes, opacity(&image)))
}

/// MMD takes the fourth byte of a plain 32-bit BMP as alpha, where the format calls it padding. `None` for other kinds of
/// BMP, and where that byte is 0 throughout, as it is when it really is padding.
fn with_bmp_alpha(image: &DynamicImage, file: &[u8]) -> Option<DynamicImage> {
    const ONE_PLANE_OF_32_BITS: u32 = 32 << 16 | 1;
    const UNCOMPRESSED: u32 = 0;
    let field = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?));
    let (pixels_at, height, depth, compression) = (field(10)?, field(22)?, field(26)?, field(30)?);
    if depth != ONE_PLANE_OF_32_BITS || compression != UNCOMPRESSED {
        return None;
    }
    let (mut image, stored) = (image.to_rgba8(), file.get(pixels_at as usize..)?.as_chunks::<4>().0);
    let (width, last_row) = (image.width() as usize, image.height().checked_sub(1)?);
    let is_top_down = height.cast_signed() < 0;
    for (x, y, pixel) in image.enumerate_pixels_mut() {
        let row = if is_top_down { y } else { last_row - y };
        pixel[3] = stored.get(row as usize * width + x as usize)?[3];
    }
    image.pixels().any(|pixel| pixel[3] > 0).then(|| image.into())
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

/// Whether over a quarter of what is drawn is neither clear nor solid.
fn is_translucent(opacity: &GrayImage, centres: impl Iterator<Item = [f32; 2]>) -> bool {
    let (mut partial, mut solid) = (0, 0);
    for centre in centres {
        let [x, y] = centre.map(|place| ((place.rem_euclid(1.0) * OPACITY_SIDE as f32) as u32).min(OPACITY_SIDE - 1));
        match opacity[(x, y)][0] {
            0..8 => {}
            8..240 => partial += 1,
            240.. => solid += 1,
        }
    }
    3 * partial > solid
}

/// MMD's colours are sRGB, and glTF's factors are linear.
fn to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4).min(1.0) }
}
