//! A model as a skinned glTF, and as a character for other clips.

use std::io::Cursor;

use ikbake::batch::{BakeOptions, Job, bake};
use ikbake::import::Access;
use ikbake_formats::glb;
use ikbake_formats::mmd::Index;
use ikbake_formats::mmd::pmx::*;
use image::{ImageFormat, RgbaImage};
use nalgebra::Vector3;
use serde_json::{Value, json};

use super::doll::*;
use crate::support::Player;

fn picture(pixel: [u8; 4], format: ImageFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    RgbaImage::from_pixel(2, 2, pixel.into()).write_to(&mut Cursor::new(&mut bytes), format).unwrap();
    bytes
}

/// The first pixel of each material's texture.
fn colours(player: &Player) -> Vec<Option<[u8; 4]>> {
    let colour = |material: gltf::Material| {
        let image = material.pbr_metallic_roughness().base_color_texture()?.texture().source()?;
        let gltf::image::Source::View { view, mime_type: "image/png" } = image.source() else { panic!("not a PNG") };
        let bytes = &player.gltf.blob.as_ref()?[view.offset()..][..view.length()];
        Some(image::load_from_memory_with_format(bytes, ImageFormat::Png).unwrap().to_rgba8()[(0, 0)].0)
    };
    player.gltf.materials().map(colour).collect()
}

#[test]
fn the_mesh_faces_outward_and_has_sound_weights() {
    let mut doll = Doll::new([turned("頭", 0, [0.0, 1.0, 0.0], 10.0)]);
    doll.model.vertices[1].normal = [f32::NAN; 3];
    let player = doll.bake();
    let primitive = player.gltf.meshes().next().unwrap().primitives().next().unwrap();
    let reader = primitive.reader(|_| player.gltf.blob.as_deref());
    let points: Vec<_> = reader.read_positions().unwrap().map(Vector3::from).collect();
    let corners: Vec<_> = reader.read_indices().unwrap().into_u32().map(|corner| points[corner as usize]).collect();
    assert_eq!(points[0], Vector3::new(0.0, 17.0, 1.0) * 0.08);
    assert!((corners[1] - corners[0]).cross(&(corners[2] - corners[0])).z > 0.0);
    assert_eq!(reader.read_normals().unwrap().take(2).collect::<Vec<_>>(), [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0]]);
    assert_eq!(reader.read_joints(0).unwrap().into_u16().next(), Some([player.node("頭") as u16, 0, 0, 0]));
    assert_eq!(reader.read_weights(0).unwrap().into_f32().next(), Some([1.0, 0.0, 0.0, 0.0]));
}

#[test]
fn textures_are_found_in_any_spelling_and_only_inside_the_folder() {
    let mut doll = Doll::new([turned("頭", 0, [0.0, 1.0, 0.0], 10.0)]);
    let (red, glass, blue) = ([255, 0, 0, 255], [0, 255, 0, 128], [0, 0, 255, 255]);
    doll.write("model/Tex/肌.bmp", &picture(red, ImageFormat::Bmp));
    doll.write("model/glass.TGA", &picture(glass, ImageFormat::Tga));
    doll.write("model/broken.png", b"not an image");
    doll.write("private.png", &picture(blue, ImageFormat::Png));
    doll.model.textures =
        ["tex\\肌.BMP", ".\\Glass.tga", "gone.png", "broken.png", "tex\\..\\..\\private.png"].map(String::from).into();
    let plain = doll.model.materials[0].clone();
    doll.model.materials = (0..5).map(|texture| Material { texture: Index::new(texture), ..plain.clone() }).collect();
    doll.model.indices = doll.model.indices.repeat(5);

    let mut job = doll.job();
    let (player, warnings) = bake_job(&job).unwrap();
    assert_eq!(colours(&player), [Some(red), Some(glass), None, None, None]);
    let modes: Vec<_> = player.gltf.materials().map(|material| material.alpha_mode()).collect();
    assert_eq!(modes[..2], [gltf::material::AlphaMode::Opaque, gltf::material::AlphaMode::Blend]);
    assert_eq!(warnings.len(), 3);
    for (warning, words) in warnings.iter().zip(["gone.png", "broken.png", "allow outside files"]) {
        assert!(warning.contains(words), "{warning}");
    }
    job.access = Access::Anywhere;
    assert_eq!(colours(&bake_job(&job).unwrap().0)[4], Some(blue));
}

#[test]
fn a_bmp_of_32_bits_keeps_its_alpha_unless_that_is_all_zero() {
    // One column of two blue pixels, with the oldest header that has room for 32 bits.
    let bmp = |height: i32, alphas: [u8; 2]| {
        let header = [62, 0, 54, 40, 1, height, 32 << 16 | 1, 0, 8, 0, 0, 0, 0];
        [b"BM", bytemuck::bytes_of(&header), alphas.map(|alpha| [255, 0, 0, alpha]).as_flattened()].concat()
    };
    let mut doll = Doll::new([turned("頭", 0, [0.0, 1.0, 0.0], 10.0)]);
    (doll.model.textures, doll.model.materials[0].texture) = (vec!["hair.bmp".into()], Index::new(0));
    for (file, top_alpha) in [(bmp(2, [0, 90]), 90), (bmp(-2, [0, 90]), 0), (bmp(2, [0, 0]), 255)] {
        doll.write("model/hair.bmp", &file);
        assert_eq!(colours(&doll.bake()), [Some([0, 0, 255, top_alpha])]);
    }
}

#[test]
fn a_bone_morph_turns_its_bone_after_the_keys_do() {
    let mut doll = Doll::new([turned("頭", 0, [0.0, 1.0, 0.0], 90.0)]);
    let offset = BoneOffset { bone: doll.index("頭"), translation: [0.0; 3], rotation: turn([1.0, 0.0, 0.0], 90.0) };
    doll.add_morph("nod", Offsets::Bone(vec![offset]));
    doll.motion.morphs = vec![weighted("nod", 0, 1.0)];
    // A quarter turn about Y and then one about X make a third of a turn about the diagonal.
    assert_near(doll.bake().turn("頭", 0.0), Vector3::repeat(120.0 / 3f64.sqrt()), 0.05);
}

#[test]
fn vertex_and_group_morphs_are_targets_with_few_keys() {
    let mut doll = Doll::new([]);
    doll.add_morph("半目", Offsets::Group(vec![MorphShare { morph: Index::new(1), ratio: 0.5 }]));
    doll.motion.morphs = vec![weighted("あ", 100, 1.0), weighted("あ", 200, 0.5), weighted("半目", 0, 0.25)];
    let player = doll.bake();
    let node = player.gltf.nodes().find(|node| node.mesh().is_some()).unwrap();
    let mesh = node.mesh().unwrap();
    assert_eq!(mesh.extras().as_ref().unwrap().get(), r#"{"targetNames":["あ","まばたき","半目"]}"#);
    let primitive = mesh.primitives().next().unwrap();
    let reader = primitive.reader(|_| player.gltf.blob.as_deref());
    let group: Vec<_> = reader.read_morph_targets().nth(2).unwrap().0.unwrap().collect();
    assert_eq!(group, [[0.0; 3], [0.0, -0.02, -0.01], [0.0; 3]]);
    for (frame, mouth) in [(50.0, 0.5), (150.0, 0.75)] {
        assert_near(
            Vector3::from_vec(player.weights("dance", node.index(), frame / 30.0).unwrap()),
            [mouth, 0.0, 0.25],
            0.002,
        );
    }
    assert_eq!(player.animation("dance").channels().last().unwrap().sampler().input().count(), 3);
}

#[test]
fn motions_on_one_model_share_a_file_which_may_leave_the_mesh_out() {
    let mut doll = Doll::new([]);
    doll.motion.morphs = vec![weighted("あ", 10, 1.0)];
    let mut job = doll.job();
    job.clips.push(doll.write("encore.vmd", &doll.motion.to_bytes().unwrap()));
    let folder = tempfile::tempdir().unwrap();
    let mut options = BakeOptions::to(folder.path());
    options.no_mesh = true;
    bake(&job, &options, &|_, _| {}).unwrap();
    let player = Player::new(&std::fs::read(folder.path().join("doll.glb")).unwrap());
    for clip in ["dance", "encore"] {
        assert!((player.duration(clip) - 10.0 / 30.0).abs() < 1e-6);
        assert!(
            player
                .animation(clip)
                .channels()
                .all(|channel| channel.target().node().index() < player.gltf.nodes().len())
        );
    }
}

/// Plays the doll's motion on the standard rig, and puts that on a character.
fn onto(doll: &Doll, character: impl Into<std::path::PathBuf>) -> Player {
    bake_job(&Job::new(doll.job().clips).onto(character)).unwrap().0
}

#[test]
fn as_a_character_its_helper_bones_follow() {
    let doll = Doll::new([moved("センター", 0, [0.0, -2.0, 0.0]), turned("左手捩", 0, [1.68, -1.42, 0.0], 80.0)]);
    let player = onto(&doll, doll.job().model.unwrap());
    assert!(player.place("左ひざD", 0.0).z < -2.0);
    assert_near(player.place("左足首", 0.0), player.place("左足首D", 0.0), 0.01);
    let pose = player.play(Some("dance"), 0.0);
    let between = |a, b| pose.rotation(player.node(a)).angle_to(&pose.rotation(player.node(b))).to_degrees();
    assert!((2.0 * between("左足D", "左ひざ補助") - between("左足D", "左ひざD")).abs() < 0.1);
    assert!((between("左ひじ", "左手捩") - 80.0).abs() < 10.0);
    assert!((2.0 * between("左ひじ", "左手捩1") - between("左ひじ", "左手捩")).abs() < 0.1);
}

#[test]
fn morphs_drive_same_named_targets_and_vrm_expressions() {
    let mut doll = Doll::new([]);
    doll.motion.morphs = vec![weighted("あ", 0, 0.5), weighted("い", 0, 0.8), weighted("ウィンク", 0, 0.6)];
    let job = doll.job();
    let plain = bake_job(&job).unwrap().0;
    let node = plain.node("doll morphs");
    let weights = |player: Player| {
        player.weights("dance", node, 0.0).unwrap().iter().map(|weight| (weight * 100.0).round()).collect::<Vec<_>>()
    };
    assert_eq!(weights(onto(&doll, job.model.unwrap())), [50.0, 0.0]);

    let old = json!({ "VRM": { "blendShapeMaster": { "blendShapeGroups": [
        { "name": "I", "presetName": "i", "binds": [{ "mesh": 0, "index": 1, "weight": 50 }] },
    ] } } });
    let new = json!({ "VRMC_vrm": { "expressions": { "preset": {
        "blinkLeft": { "isBinary": true, "morphTargetBinds": [{ "node": node, "index": 1, "weight": 0.9 }] },
        "ih": { "morphTargetBinds": [{ "node": node, "index": 7, "weight": 1 }] },
    } } } });
    for (extensions, expected) in [(old, 40.0), (new, 90.0)] {
        let mut document: Value = serde_json::to_value(plain.gltf.document.as_json()).unwrap();
        document["extensions"] = extensions;
        document.as_object_mut().unwrap().remove("animations");
        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let binary = plain.gltf.blob.clone().unwrap();
        let header = glb::file_header([text.len(), binary.len()]).unwrap();
        let [first, second] = [(glb::JSON, &text), (glb::BIN, &binary)]
            .map(|(kind, bytes)| glb::chunk_header(kind, bytes.len()).unwrap());
        let avatar = doll.write("avatar.vrm", &[header, first, text, second, binary].concat());
        assert_eq!(weights(onto(&doll, avatar)), [50.0, expected]);
    }
}
