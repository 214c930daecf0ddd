//! Previews, judged by their pixels.

use std::io::Cursor;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use ikbake::export::{Container, Puppet, Stage, Tolerance};
use ikbake::import::{Access, Character, Source};
use ikbake::math::{Quat, Vec3};
use ikbake::review::preview::{
    Actor, Drawable, Lineup, Marks, PictureFormat, Preview, PreviewOptions, StickFigure, Upright, View, compare_poses,
};
use ikbake::solve::{Contact, solve};
use image::RgbImage;
use serde_json::{Value, json};

use crate::stages::support::picture::{decoded, mean_x, mostly};
use crate::stages::support::{sample, test_data};

fn small(view: View, frames: usize) -> PreviewOptions {
    PreviewOptions { view, frames, cell: [96, 128], ..PreviewOptions::default() }
}

impl Preview<'_> {
    fn to_bytes(&self) -> ikbake::Result<Vec<u8>> {
        self.encode(&Vec::from_iter((0..self.frame_count()).map(|frame| self.render(frame))))
    }
}

fn sheet(actors: Vec<Actor>, options: PreviewOptions) -> RgbImage {
    decoded(&Preview::new(vec![Lineup::new("", actors)], options).unwrap().to_bytes().unwrap())
}

/// The sample walk on its own mannequin, whose right limbs are red.
fn walker() -> Character {
    let source = Source::open(sample("moves.motn")).unwrap();
    let (clip, rig) = source.clip_named("walk").unwrap();
    let walk = Puppet::for_rig(rig).animate(&clip, &solve(rig, &clip).unwrap(), &[], "", Tolerance::default()).unwrap();
    let file = Stage::mannequin(rig).finish(vec![walk], Container::Binary, Path::new(".")).unwrap();
    Character::from_bytes(file.to_bytes(), "walker.glb", Access::default()).unwrap()
}

/// An upright square that faces +Z. Its texture is red on the left and blue on the right, and its morph halves it.
fn card(edit: impl FnOnce(&mut Value)) -> ikbake::Result<Character> {
    let uri = |bytes: &[u8]| format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes));
    let corners = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0f32];
    let numbers =
        [&corners[..], &corners.map(|value| value * -0.5), &[0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0]].concat();
    let mut png = Cursor::new(Vec::new());
    let texture =
        image::RgbaImage::from_fn(16, 16, |x, _| if x < 8 { [255, 0, 0, 255] } else { [0, 0, 255, 0] }.into());
    texture.write_to(&mut png, image::ImageFormat::Png).unwrap();
    let accessor = |offset: usize, shape: &str| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 4, "type": shape });
    let attributes = json!({ "POSITION": 0, "TEXCOORD_0": 2 });
    let mut file = json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": attributes, "mode": 5, "material": 0, "targets": [{ "POSITION": 1 }] }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": uri(png.get_ref()) }],
        "accessors": [accessor(0, "VEC3"), accessor(48, "VEC3"), accessor(96, "VEC2")],
        "bufferViews": [{ "buffer": 0, "byteLength": 128 }],
        "buffers": [{ "byteLength": 128, "uri": uri(bytemuck::cast_slice(&numbers)) }],
    });
    edit(&mut file);
    Character::from_bytes(file.to_string().into(), "card.gltf", Access::default())
}

fn card_picture(view: View, edit: impl FnOnce(&mut Value)) -> RgbImage {
    sheet(vec![Drawable::new(&card(edit).unwrap(), Upright::default()).unwrap().at_rest()], small(view, 1))
}

#[test]
fn textures_are_mapped_transformed_and_cut_out() {
    let plain = card_picture(View::Front, |_| {});
    let (red, blue) = (mostly(&plain, 0), mostly(&plain, 2));
    assert!(red.len() > 3000 && red.len().abs_diff(blue.len()) < 200 && mean_x(&red) < mean_x(&blue));

    let shifted = card_picture(View::Front, |file| {
        let map = &mut file["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"];
        map["extensions"] = json!({ "KHR_texture_transform": { "offset": [0.5, 0] } });
    });
    assert!(mean_x(&mostly(&shifted, 0)) > mean_x(&mostly(&shifted, 2)));
    for mode in ["MASK", "BLEND"] {
        let cut = card_picture(View::Front, |file| file["materials"][0]["alphaMode"] = mode.into());
        assert!(mostly(&cut, 0).len() > 3000 && mostly(&cut, 2).len() < 100, "{mode}");
    }
}

#[test]
fn back_faces_show_only_if_double_sided_and_mirroring_keeps_the_front() {
    assert!(mostly(&card_picture(View::Back, |_| {}), 0).is_empty());
    let both = card_picture(View::Back, |file| file["materials"][0]["doubleSided"] = true.into());
    let mirrored = card_picture(View::Front, |file| file["nodes"][0]["scale"] = json!([-1, 1, 1]));
    for picture in [both, mirrored] {
        assert!(mean_x(&mostly(&picture, 0)) > mean_x(&mostly(&picture, 2)));
    }
}

#[test]
fn morph_weights_move_vertices() {
    let area = |picture| mostly(&picture, 0).len() as f32;
    let whole = area(card_picture(View::Front, |_| {}));
    let by_mesh = area(card_picture(View::Front, |file| file["meshes"][0]["weights"] = json!([1])));
    let by_node = area(card_picture(View::Front, |file| file["nodes"][0]["weights"] = json!([1])));
    assert!((by_mesh / whole - 0.25).abs() < 0.04 && by_node == by_mesh);
}

#[test]
fn units_and_axes_do_not_change_the_picture() {
    let plain = card(|_| {}).unwrap();
    let axes = Quat::from_euler_angles(std::f32::consts::FRAC_PI_2, 0.0, 1.0);
    let odd = card(|file| {
        file["nodes"][0] = json!({ "mesh": 0, "scale": [100, 100, 100], "rotation": axes.coords.as_slice(), "translation": [7, 8, 9] });
    });
    let odd = odd.unwrap();
    let figures =
        [Drawable::new(&plain, Upright::default()), Drawable::new(&odd, Upright { axes, ..Upright::default() })];
    let picture =
        sheet(figures.iter().map(|figure| figure.as_ref().unwrap().at_rest()).collect(), small(View::Front, 1));
    let (left, right): (Vec<_>, Vec<_>) = mostly(&picture, 0).into_iter().partition(|&(x, _)| x < picture.width() / 2);
    assert!(left.len() > 3000 && left.len().abs_diff(right.len()) < 100);
}

#[test]
fn damage_gives_a_picture_a_warning_or_an_error() {
    let broken = card(|file| file["images"][0]["uri"] = "missing.png".into()).unwrap();
    assert!(Drawable::new(&broken, Upright::default()).unwrap().warnings()[0].message.contains("missing.png"));
    let places = [
        "/nodes/0/mesh",
        "/accessors/0/count",
        "/accessors/1/count",
        "/accessors/2/count",
        "/accessors/2/byteOffset",
        "/meshes/0/primitives/0/mode",
        "/meshes/0/primitives/0/material",
        "/meshes/0/primitives/0/attributes/TEXCOORD_0",
        "/textures/0/source",
    ];
    let mut drawn = 0;
    for (place, value) in places.iter().flat_map(|place| [0, 1, 2, 6, 1u64 << 31].map(|value| (place, value))) {
        for scale in [0.0, 1e-30, 1.0, 1e30] {
            let character = card(|file| {
                *file.pointer_mut(place).unwrap() = value.into();
                file["nodes"][0]["scale"] = json!([scale, 1, scale]);
            });
            if let Ok(Ok(figure)) = character.as_ref().map(|character| Drawable::new(character, Upright::default())) {
                let options = PreviewOptions { cell: [32, 32], skeleton: true, ..PreviewOptions::default() };
                drawn += usize::from(sheet(vec![figure.at_rest()], options).width() == 40);
            }
        }
    }
    assert!(drawn > 50);
}

#[test]
fn the_camera_keeps_a_travelling_figure_in_every_cell_from_every_side() {
    let walker = walker();
    let figure = Drawable::new(&walker, Upright::default()).unwrap();
    assert_eq!(figure.clips(), ["walk"]);
    for view in [View::ThreeQuarter, View::Front, View::Back, View::Left, View::Right, View::Top] {
        let picture = sheet(vec![figure.playing(0).unwrap()], small(view, 8));
        assert_eq!(picture.width(), 804);
        let red = mostly(&picture, 0);
        assert!(red.iter().all(|(x, _)| (6..98).contains(&(x % 100))), "{view:?}");
        assert!((0..8).all(|cell| red.iter().filter(|(x, _)| x / 100 == cell).count() > 15), "{view:?}");
    }
}

#[test]
fn a_gif_plays_at_real_speed_in_any_order_of_rendering() {
    let walker = walker();
    let figure = Drawable::new(&walker, Upright::default()).unwrap();
    let lineups = vec![Lineup::new("歩く\u{1b}[0m😀".repeat(500), vec![figure.playing(0).unwrap()]); 2];
    let preview = Preview::new(lineups, PreviewOptions { format: PictureFormat::Gif, ..small(View::Left, 1) }).unwrap();
    let mut frames: Vec<_> = (0..preview.frame_count()).rev().map(|frame| preview.render(frame)).collect();
    frames.reverse();
    let bytes = preview.encode(&frames).unwrap();
    assert!(bytes == preview.to_bytes().unwrap() && preview.encode(&frames[1..]).is_err());
    let delays: Vec<_> = gif::Decoder::new(&bytes[..]).unwrap().into_iter().map(|frame| frame.unwrap().delay).collect();
    assert_eq!((delays.len(), delays.iter().sum::<u16>()), (54, 214));
}

#[test]
fn overlays_show_on_their_frames_when_asked_for() {
    let walker = walker();
    let figure = Drawable::new(&walker, Upright::default()).unwrap();
    let foot = walker.links()[walker.skeleton().joint_named("leftFoot").unwrap()].node;
    let mut actor = figure.playing(0).unwrap();
    let contacts = vec![Contact { joint: foot, frames: 0..20 }, Contact { joint: 999, frames: 0..33 }];
    actor.marks =
        Marks { rate: 30.0, goals: vec![vec![Vec3::y(), Vec3::repeat(f32::NAN)]], contacts, ..Marks::default() };
    let plain = small(View::Left, 2);
    let draw = |options| sheet(vec![actor.clone()], options);
    for options in [PreviewOptions { contacts: true, ..plain.clone() }, PreviewOptions { goals: true, ..plain.clone() }]
    {
        let (marked, unmarked) = (draw(options), draw(plain.clone()));
        let changed = marked.enumerate_pixels().filter(|&(x, y, pixel)| pixel != unmarked.get_pixel(x, y));
        let columns: Vec<_> = changed.map(|(x, ..)| x).collect();
        assert!(columns.len() > 20 && columns.iter().all(|&x| x < 100));
    }
    assert!(draw(PreviewOptions { skeleton: true, ..plain.clone() }) != draw(plain.clone()));
}

#[test]
fn a_bare_skeleton_is_drawn_as_a_mannequin() {
    let walker = walker();
    let file = Stage::skeleton(&walker).unwrap().finish(Vec::new(), Container::Binary, Path::new(".")).unwrap();
    let bare = Character::from_bytes(file.to_bytes(), "walker.glb", Access::default()).unwrap();
    let joints = bare.skeleton().joints().iter().enumerate();
    let bones = joints.filter_map(|(index, joint)| Some((ikbake::rig::Bone::named(&joint.name)?, index))).collect();
    let figures =
        [Drawable::new(&walker, Upright::default()), Drawable::new(&bare, Upright { bones, ..Upright::default() })];
    let [own, stand_in] =
        figures.map(|figure| mostly(&sheet(vec![figure.unwrap().at_rest()], small(View::Front, 1)), 0).len());
    assert!(own > 100 && own.abs_diff(stand_in) < 5);
}

#[test]
fn pictures_past_the_limits_are_refused() {
    let walker = walker();
    let figure = Drawable::new(&walker, Upright::default()).unwrap();
    let (lineup, usual) = (Lineup::new("walk", vec![figure.playing(0).unwrap()]), PreviewOptions::default());
    let refusal = |count, options| Preview::new(vec![lineup.clone(); count], options).unwrap_err().message;
    assert!(refusal(0, usual.clone()).contains("nothing to draw"));
    assert!(refusal(1, PreviewOptions { cell: [0, 5000], ..usual.clone() }).contains("from 32 to 1600"));
    assert!(refusal(1, PreviewOptions { frames: 0, ..usual.clone() }).contains("frames"));
    assert!(refusal(100, usual.clone()).contains("pick fewer clips"));
    assert!(refusal(1000, PreviewOptions { format: PictureFormat::Gif, ..usual.clone() }).contains("10 minutes"));
    assert!(figure.playing(1).is_err());
}

#[test]
fn a_changed_pose_shows_in_both_colours() {
    let parents = &[None, Some(0), Some(77)];
    let [old, new] = [-0.3, 0.3].map(|x| [Vec3::zeros(), Vec3::new(x, 1.0, 0.0), Vec3::repeat(f32::NAN)]);
    let [old, new] = [&old, &new].map(|positions| StickFigure { positions, parents });
    let picture = decoded(&compare_poses(old, new, None, "walk, frame 3").unwrap());
    let front = image::imageops::crop_imm(&picture, 0, 50, 320, 400).to_image();
    assert!(mean_x(&mostly(&front, 0)) + 50.0 < mean_x(&mostly(&front, 2)));
}

#[test]
#[ignore = "needs the corpus"]
fn every_corpus_character_fills_its_cell() {
    let files =
        walkdir::WalkDir::new(test_data("corpus/characters")).into_iter().map(|entry| entry.unwrap().into_path());
    let characters: Vec<_> = files.filter_map(|path| Character::open(path, Access::default()).ok()).collect();
    assert_eq!(characters.len(), 23);
    for character in &characters {
        let figure = Drawable::new(character, Upright::default()).unwrap();
        assert!(figure.warnings().iter().all(|warning| warning.message.contains("mannequin")), "{}", figure.label);
        (0..figure.clips().len()).for_each(|clip| assert!(figure.playing(clip).unwrap().duration() < 60.0));
        let picture = sheet(vec![figure.playing(0).unwrap_or(figure.at_rest())], small(View::ThreeQuarter, 1));
        let upper_half = image::imageops::crop_imm(&picture, 4, 44, 96, 64).to_image();
        let drawn = upper_half.pixels().filter(|pixel| pixel.0.iter().any(|&part| part < 185)).count();
        assert!(drawn > 60, "{}: {drawn}", figure.label);
    }
}
