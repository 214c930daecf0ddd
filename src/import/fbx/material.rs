//! Materials in glTF's terms.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Value, json};
use ufbx::{Material, MaterialMap, ShaderType, Texture};

use super::textures::Textures;
use crate::Warning;
use crate::document::{Builder, Folder};
use crate::math::Lanes;

/// A material is drawn as solid from this opacity up.
const NEARLY_OPAQUE: f32 = 0.99;

pub(super) struct Materials<'a> {
    textures: Textures<'a>,
    /// By element id, and whether the mesh has texture coordinates.
    made: HashMap<(Option<u32>, bool), usize>,
}

/// The image on a map. Of layers, that is the lowest.
fn texture(map: &MaterialMap) -> Option<&Texture> {
    map.texture.as_ref().filter(|_| !map.feature_disabled)?.file_textures.first().map(|texture| &**texture)
}

pub(super) fn base_texture(material: &Material) -> Option<&Texture> {
    texture(&material.pbr.base_color)
}

fn scalar(map: &MaterialMap) -> Option<f32> {
    map.has_value.then(|| (map.value_vec4.x as f32).within(0.0, 1.0))
}

fn colour(map: &MaterialMap) -> Option<[f32; 3]> {
    let value = map.value_vec4;
    map.has_value.then(|| [value.x, value.y, value.z].map(|channel| (channel as f32).within(0.0, 1.0)))
}

/// Exporters disagree on which of three properties says it. Maya gives solid materials a transparency factor of 1 and
/// a black transparency colour, and some files call all of theirs invisible.
fn opacity(material: &Material) -> f32 {
    let stated = ufbx::find_prop(&material.element.props, "Opacity").map(|property| property.value_vec4.x as f32);
    let clear = colour(&material.fbx.transparency_color).map_or(0.0, |colour| colour.iter().sum::<f32>() / 3.0);
    let classic = 1.0 - clear * scalar(&material.fbx.transparency_factor).unwrap_or(0.0);
    let opacity = scalar(&material.pbr.opacity).or(stated).unwrap_or(classic);
    if opacity > 0.0 && opacity < NEARLY_OPAQUE { opacity } else { 1.0 }
}

impl<'a> Materials<'a> {
    /// For the file at `path`, which lies in `folder`.
    pub fn new(folder: &'a Folder, path: &Path) -> Self {
        Self { textures: Textures::new(folder, path), made: HashMap::new() }
    }

    pub fn into_warnings(self) -> Vec<Warning> {
        self.textures.warnings
    }

    /// The index of a material. A mesh without one gets plain grey, since glTF's default is metal.
    pub fn add(&mut self, builder: &mut Builder, material: Option<&Material>, has_uvs: bool) -> usize {
        let key = (material.map(|material| material.element.element_id), has_uvs);
        if let Some(&index) = self.made.get(&key) {
            return index;
        }
        let record = match material {
            Some(material) => self.record(builder, material, has_uvs),
            None => json!({ "pbrMetallicRoughness": { "baseColorFactor": [0.8, 0.8, 0.8, 1], "metallicFactor": 0 } }),
        };
        *self.made.entry(key).or_insert(builder.json.push("materials", &record))
    }

    fn record(&mut self, builder: &mut Builder, material: &Material, has_uvs: bool) -> Value {
        let (pbr, fbx) = (&material.pbr, &material.fbx);
        let on = |map| texture(map).filter(|_| has_uvs);
        let mut record = json!({ "name": *material.element.name });

        let cutout = on(&pbr.opacity).or(on(&fbx.transparency_color)).or(on(&fbx.transparency_factor));
        let base = self.textures.base(builder, on(&pbr.base_color), cutout);
        // A texture takes the place of the colour, which is then often black.
        let strength = scalar(&pbr.base_factor).filter(|&factor| factor > 0.0).unwrap_or(1.0);
        let [red, green, blue] = match colour(&pbr.base_color) {
            _ if base.is_some_and(|base| base.has_colour) => [1.0; 3],
            Some(colour) if colour != [0.0; 3] || base_texture(material).is_none() => colour.map(|it| it * strength),
            _ => [0.8; 3],
        };
        let alpha = if cutout.is_some() { 1.0 } else { opacity(material) };
        let mut surface = json!({
            "baseColorFactor": [red, green, blue, alpha],
            "metallicFactor": scalar(&pbr.metalness).unwrap_or(0.0),
            "roughnessFactor": scalar(&pbr.roughness).unwrap_or(1.0),
        });
        if let Some(base) = base {
            surface["baseColorTexture"] = json!({ "index": base.index });
        }
        if let Some(mode) = if alpha < 1.0 { Some("BLEND") } else { base.and_then(|base| base.alpha_mode) } {
            (record["alphaMode"], record["doubleSided"]) = (mode.into(), true.into());
        }

        // What a Phong material has in these places is a map of shininess.
        if material.features.pbr.enabled || material.shader_type == ShaderType::BlenderPhong {
            let maps = [on(&pbr.roughness), on(&pbr.metalness)];
            if let Some((index, found)) = self.textures.rough_and_metal(builder, maps) {
                surface["metallicRoughnessTexture"] = json!({ "index": index });
                for (factor, _) in ["roughnessFactor", "metallicFactor"].into_iter().zip(found).filter(|it| it.1) {
                    surface[factor] = 1.into();
                }
            }
        }
        record["pbrMetallicRoughness"] = surface;

        let glow = scalar(&pbr.emission_factor).unwrap_or(1.0);
        let mut emission = colour(&pbr.emission_color).unwrap_or_default();
        for (slot, map) in [
            ("normalTexture", &pbr.normal_map),
            ("occlusionTexture", &pbr.ambient_occlusion),
            ("emissiveTexture", &pbr.emission_color),
        ] {
            let index = on(map).and_then(|texture| self.textures.plain(builder, texture));
            if let Some(index) = index {
                record[slot] = json!({ "index": index });
            }
            if slot == "emissiveTexture" && texture(map).is_some() {
                emission = [f32::from(index.is_some()); 3];
            }
        }
        record["emissiveFactor"] = emission.map(|channel| channel * glow).as_slice().into();
        record
    }
}
