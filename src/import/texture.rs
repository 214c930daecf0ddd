//! Images for the materials of formats that are converted to glTF.

use std::io::Cursor;

use image::codecs::jpeg::JpegDecoder;
use image::codecs::png::PngDecoder;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, Limits};
use serde_json::json;

use crate::document::Builder;
use crate::{Error, Result};

/// A PNG or JPEG file, which are what glTF holds.
pub(super) struct Image {
    format: ImageFormat,
    bytes: Vec<u8>,
    pub has_alpha: bool,
}

fn unreadable(cause: ImageError) -> Error {
    Error::new(format!("it is not a readable PNG, JPEG, BMP, TGA or TIFF image: {cause}"))
}

impl Image {
    /// Takes a file as it is, or converts it. Its content says what it is: models often misname theirs.
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        // TGA alone has no signature.
        let format = image::guess_format(&bytes).ok().filter(|format| format.reading_enabled());
        let mut image = Self { format: format.unwrap_or(ImageFormat::Tga), bytes, has_alpha: false };
        if !matches!(image.format, ImageFormat::Png | ImageFormat::Jpeg) {
            let pixels = image.decode()?;
            let with_alpha =
                if image.format == ImageFormat::Bmp { with_bmp_alpha(&pixels, &image.bytes) } else { None };
            return Self::encode(&with_alpha.unwrap_or(pixels));
        }
        // An `ImageReader` would compile every decoder again in this crate, which is too much for WebAssembly.
        let colours = match (image.format, Cursor::new(&image.bytes[..])) {
            (ImageFormat::Png, file) => PngDecoder::with_limits(file, Limits::default()).map(|it| it.color_type()),
            (_, file) => JpegDecoder::new(file).map(|it| it.color_type()),
        };
        image.has_alpha = colours.map_err(unreadable)?.has_alpha();
        Ok(image)
    }

    pub fn encode(pixels: &DynamicImage) -> Result<Self> {
        let mut bytes = Vec::new();
        pixels.write_to(Cursor::new(&mut bytes), ImageFormat::Png).map_err(unreadable)?;
        Ok(Self { format: ImageFormat::Png, bytes, has_alpha: pixels.color().has_alpha() })
    }

    pub fn decode(&self) -> Result<DynamicImage> {
        image::load_from_memory_with_format(&self.bytes, self.format).map_err(unreadable)
    }

    /// Adds it to a document's images, and returns its index.
    pub fn store(&self, builder: &mut Builder, name: &str) -> usize {
        let view = builder.view(&self.bytes, None);
        builder
            .json
            .push("images", &json!({ "name": name, "bufferView": view, "mimeType": self.format.to_mime_type() }))
    }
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

/// glTF's alpha mode for samples of what is drawn: it blends if over a quarter is neither clear nor solid.
///
/// Blending breaks depth sorting in most players, so it is kept for what is really see-through.
pub(super) fn alpha_mode(samples: impl Iterator<Item = u8>) -> &'static str {
    let (mut partial, mut solid) = (0u64, 0);
    for opacity in samples {
        match opacity {
            0..8 => {}
            8..240 => partial += 1,
            240.. => solid += 1,
        }
    }
    if 3 * partial > solid { "BLEND" } else { "MASK" }
}

/// An sRGB channel as one of glTF's colours, which are linear.
pub(super) fn to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4).min(1.0) }
}
