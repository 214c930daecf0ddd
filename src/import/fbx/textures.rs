//! Finding a material's images, in the file or beside it, and packing them as glTF wants.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use image::{DynamicImage, GrayImage, Luma, RgbImage, RgbaImage, imageops};
use serde_json::json;
use ufbx::{Texture, WrapMode};

use crate::document::{Builder, Folder, Location};
use crate::import::texture::{Image, alpha_mode};
use crate::names::stem_of;
use crate::{Error, Result, Warning};

/// glTF's numbers for the ways that a texture goes on past its edges.
const REPEAT: u32 = 10497;
const CLAMP: u32 = 33071;

/// A base colour texture.
#[derive(Clone, Copy)]
pub(super) struct Base {
    pub index: usize,
    /// Whether it has more than opacity.
    pub has_colour: bool,
    pub alpha_mode: Option<&'static str>,
}

/// The files of two textures that were packed into one.
type Pair = [Option<u32>; 2];

pub(super) struct Textures<'a> {
    folder: &'a Folder,
    /// The folder that Autodesk's programs unpack the file's images to.
    media_folder: String,
    /// By [`file_of`]. `None` if it could not be read.
    files: HashMap<u32, Option<Rc<Image>>>,
    /// The glTF image of each file that is stored as it is.
    stored: HashMap<u32, usize>,
    bases: HashMap<Pair, Option<Base>>,
    surfaces: HashMap<Pair, Option<(usize, [bool; 2])>>,
    pub warnings: Vec<Warning>,
}

/// A number that textures share if they name the same file.
fn file_of(texture: &Texture) -> u32 {
    if texture.has_file { texture.file_index } else { !texture.element.typed_id }
}

fn base_name(texture: &Texture) -> &str {
    let paths = [&texture.relative_filename, &texture.absolute_filename];
    let path: &str = paths.into_iter().find(|path| !path.is_empty()).unwrap_or(&texture.element.name);
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

impl<'a> Textures<'a> {
    pub fn new(folder: &'a Folder, path: &Path) -> Self {
        let media_folder = format!("{}.fbm", stem_of(path));
        let (files, stored, bases, surfaces, warnings) = Default::default();
        Self { folder, media_folder, files, stored, bases, surfaces, warnings }
    }

    /// The index of a texture that is used as it is.
    pub fn plain(&mut self, builder: &mut Builder, texture: &Texture) -> Option<usize> {
        let image = self.image(texture)?;
        let source = *self.stored.entry(file_of(texture)).or_insert_with(|| image.store(builder, base_name(texture)));
        Some(add(builder, source, texture))
    }

    /// A texture of colour, with the opacity of another.
    pub fn base(&mut self, builder: &mut Builder, colour: Option<&Texture>, opacity: Option<&Texture>) -> Option<Base> {
        let key = [colour, opacity].map(|texture| texture.map(file_of));
        if !self.bases.contains_key(&key) {
            let base = self
                .with_opacity(builder, colour, opacity)
                .or_else(|| Some(Base { index: self.plain(builder, colour?)?, has_colour: true, alpha_mode: None }));
            self.bases.insert(key, base);
        }
        self.bases[&key]
    }

    fn with_opacity(
        &mut self,
        builder: &mut Builder,
        colour: Option<&Texture>,
        opacity: Option<&Texture>,
    ) -> Option<Base> {
        let (opacity, map) = (opacity?, self.pixels(opacity)?);
        let mut alpha = GrayImage::from_fn(map.width(), map.height(), |x, y| Luma([map[(x, y)][3]]));
        let is_solid = alpha.iter().all(|&alpha| alpha == u8::MAX);
        if colour.map(file_of) == Some(file_of(opacity)) {
            let alpha_mode = (!is_solid).then(|| alpha_mode(alpha.iter().copied()));
            return Some(Base { index: self.plain(builder, opacity)?, has_colour: true, alpha_mode });
        }
        if is_solid {
            alpha = imageops::grayscale(&map);
        }
        let colours = self.pixels(colour);
        let has_colour = colours.is_some();
        let mut packed = colours.unwrap_or_else(|| RgbaImage::from_pixel(map.width(), map.height(), [255; 4].into()));
        let alpha = resized(alpha, packed.dimensions());
        packed.pixels_mut().zip(alpha.iter()).for_each(|(pixel, &alpha)| pixel[3] = alpha);
        let index = self.store_packed(builder, packed.into(), colour.unwrap_or(opacity))?;
        Some(Base { index, has_colour, alpha_mode: Some(alpha_mode(alpha.iter().copied())) })
    }

    /// A texture with roughness in green and metalness in blue, and which of the two it has.
    pub fn rough_and_metal(
        &mut self,
        builder: &mut Builder,
        maps: [Option<&Texture>; 2],
    ) -> Option<(usize, [bool; 2])> {
        let key = maps.map(|texture| texture.map(file_of));
        if let Some(&known) = self.surfaces.get(&key) {
            return known;
        }
        let greys = maps.map(|texture| self.pixels(texture).map(|pixels| imageops::grayscale(&pixels)));
        let size = greys.iter().flatten().next()?.dimensions();
        let (mut packed, found) =
            (RgbImage::from_pixel(size.0, size.1, [255; 3].into()), greys.each_ref().map(Option::is_some));
        for (channel, grey) in (1..).zip(greys) {
            let Some(grey) = grey.map(|grey| resized(grey, size)) else { continue };
            packed.pixels_mut().zip(grey.iter()).for_each(|(pixel, &value)| pixel[channel] = value);
        }
        let index = self.store_packed(builder, packed.into(), maps[0].or(maps[1])?);
        *self.surfaces.entry(key).or_insert(index.map(|index| (index, found)))
    }

    fn store_packed(&mut self, builder: &mut Builder, pixels: DynamicImage, like: &Texture) -> Option<usize> {
        let source = self.or_warn(like, Image::encode(&pixels))?.store(builder, base_name(like));
        Some(add(builder, source, like))
    }

    fn pixels(&mut self, texture: Option<&Texture>) -> Option<RgbaImage> {
        let decoded = self.image(texture?)?.decode();
        self.or_warn(texture?, decoded).map(DynamicImage::into_rgba8)
    }

    fn image(&mut self, texture: &Texture) -> Option<Rc<Image>> {
        if !self.files.contains_key(&file_of(texture)) {
            let image = self.or_warn(texture, self.read(texture).and_then(Image::new));
            self.files.insert(file_of(texture), image.map(Rc::new));
        }
        self.files[&file_of(texture)].clone()
    }

    /// Paths are those of the author's machine, so the image is also looked for by its name alone.
    fn read(&self, texture: &Texture) -> Result<Vec<u8>> {
        if !texture.content.is_empty() {
            return Ok(texture.content.to_vec());
        }
        let name = base_name(texture);
        let places =
            [&*texture.relative_filename, name, &format!("{}/{name}", self.media_folder), &format!("textures/{name}")];
        let found =
            places.iter().filter(|place| !place.is_empty()).flat_map(|place| self.folder.locate_as_windows(place));
        match found.min_by_key(|location| matches!(location, Location::Outside(_))) {
            Some(location) => location.read(),
            None => Err(Error::new("it is not in the file; put it beside the file, or in a `textures` folder there")),
        }
    }

    fn or_warn<T>(&mut self, texture: &Texture, result: Result<T>) -> Option<T> {
        let warn = |cause: Error| {
            let warning = cause.after(format!("the texture `{}` is left out", base_name(texture)));
            self.warnings.push(warning);
        };
        result.map_err(warn).ok()
    }
}

/// Adds a texture of an image, which wraps `like` one of the file's.
fn add(builder: &mut Builder, source: usize, like: &Texture) -> usize {
    let mut record = json!({ "source": source });
    let [s, t] = [like.wrap_u, like.wrap_v].map(|mode| if mode == WrapMode::Clamp { CLAMP } else { REPEAT });
    if [s, t] != [REPEAT; 2] {
        record["sampler"] = builder.json.push("samplers", &json!({ "wrapS": s, "wrapT": t })).into();
    }
    builder.json.push("textures", &record)
}

fn resized(map: GrayImage, (width, height): (u32, u32)) -> GrayImage {
    if map.dimensions() == (width, height) { map } else { imageops::resize(&map, width, height, imageops::Triangle) }
}
