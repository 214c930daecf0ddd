//! The character's file stays whole.

use serde_json::{Value, json};

use super::LANKY;
use crate::support::{Glb, Studio};

#[test]
fn everything_that_the_file_held_is_still_there() {
    let studio = Studio::new();
    let mut hero = Glb::character("stocky");
    hero.json["extensionsUsed"] = json!(["ACME_cloth"]);
    hero.json["extensionsRequired"] = json!(["ACME_cloth"]);
    hero.json["extensions"] = json!({ "ACME_cloth": { "view": 2, "seed": u64::MAX, "名前": [0.1, null] } });
    hero.json["extras"] = json!("a note");
    hero.node("hand_l")["extensions"] = json!({ "ACME_cloth": { "pinned": true } });
    hero.chunks.push((*b"ACME", b"12345678".into()));
    studio.file("hero.glb", hero.to_bytes());
    studio.take("walk", "--onto hero.glb");

    let baked = Glb::new(&studio.read("take.glb"));
    for (key, before) in hero.json.as_object().unwrap() {
        match key.as_str() {
            "accessors" | "bufferViews" => assert!(baked.list(key).starts_with(hero.list(key)), "{key}"),
            "buffers" => assert!(baked.chunks[0].1.starts_with(&hero.chunks[0].1)),
            _ => assert_eq!(&baked.json[key], before),
        }
    }
    assert_eq!(baked.chunks[1..], hero.chunks[1..]);
}

/// Writes a character as a `.gltf` with a buffer and an image in other files. Returns the image.
fn write_in_parts(studio: &Studio, image_uri: &str, image_path: &str) -> Vec<u8> {
    let mut hero = Glb::character("chibi");
    let image = hero.view(&hero.json["images"][0]["bufferView"]).to_vec();
    hero.json["images"][0] = json!({ "uri": image_uri });
    hero.json["buffers"][0]["uri"] = json!("the%20mesh.bin");
    studio.file("cast/hero.gltf", hero.json.to_string());
    studio.file("cast/the mesh.bin", &hero.chunks[0].1);
    studio.file(image_path, &image);
    image
}

#[test]
fn buffers_and_images_in_other_files_come_along() {
    let studio = Studio::new();
    let image = write_in_parts(&studio, "maps/skin%231.png", "cast/maps/skin#1.png");
    studio.take("walk", "--onto cast");
    studio.run(0, "bake samples/moves.motn --clip walk --onto cast -o far/away.gltf");
    std::fs::remove_dir_all(studio.locate("cast")).unwrap();

    let baked = Glb::new(&studio.read("take.glb"));
    assert!(baked.chunks[0].1.starts_with(&Glb::character("chibi").chunks[0].1));
    assert!(baked.view(&baked.json["images"][0]["bufferView"]) == image);
    studio.take("walk", "--onto far/away.gltf");
    assert!(Glb::new(&studio.read("take.glb")).chunks == baked.chunks);
}

#[test]
fn an_image_outside_the_folder_is_pointed_to_unless_it_is_allowed_in() {
    let studio = Studio::new();
    let image = write_in_parts(&studio, "../skin.png", "skin.png");
    studio.run(0, "bake samples/moves.motn --clip walk --onto cast -o a/b").says("--allow-outside-files");
    assert_eq!(Glb::new(&studio.read("a/b/hero.glb")).json["images"][0]["uri"], "../../skin.png");
    studio.take("walk", "--onto cast --allow-outside-files");
    let baked = Glb::new(&studio.read("take.glb"));
    assert!(baked.view(&baked.json["images"][0]["bufferView"]) == image);
}

#[test]
fn a_preview_never_overwrites_a_texture() {
    let studio = Studio::new();
    let image = write_in_parts(&studio, "hero.png", "cast/hero.png");
    for job in ["cast/hero.gltf", "samples/moves.motn --clip walk --onto cast"] {
        let call = format!("preview {job} --frames 1 --size 64x64 -o");
        studio.run(2, &format!("{call} cast/hero.png")).says("never overwritten");
        studio.run(0, &format!("{call} cast/sheet.png"));
    }
    assert!(studio.read("cast/hero.png") == image);
}

#[test]
fn baking_again_replaces_the_earlier_bake_and_does_not_grow() {
    let studio = Studio::new();
    studio.run(0, &format!("bake samples/moves.motn {LANKY} -o first.glb"));
    studio.take("kick", "--onto first.glb --no-cleanup");
    assert!(studio.read("take.glb") != studio.read("first.glb"));
    studio.run(0, "bake samples/moves.motn --clip kick --onto take.glb -o again.glb");
    assert!(studio.read("again.glb") == studio.read("first.glb"));
}

#[test]
fn an_authored_clip_or_another_sources_is_never_replaced() {
    let studio = Studio::new();
    studio.take("walk", LANKY);
    let mut authored = Glb::new(&studio.read("take.glb"));
    authored.json["animations"][0]["extras"] = json!({ "by": "an animator" });
    studio.file("0.glb", authored.to_bytes());
    studio.file("other.motn", studio.read("samples/moves.motn"));
    let bakes = [("samples/moves.motn", 2), ("samples/moves.motn", 2), ("other.motn", 3)];
    for (step, (source, clips)) in bakes.into_iter().enumerate() {
        let call = format!("bake {source} --clip walk --onto {step}.glb -o {}.glb", step + 1);
        studio.run(0, &call).says(&format!("called `walk_{clips}`"));
        let baked = Glb::new(&studio.read(&format!("{}.glb", step + 1)));
        assert_eq!(baked.names("animations"), ["walk", "walk_2", "walk_3"][..clips]);
        assert_eq!(baked.list("animations")[0], authored.list("animations")[0]);
        assert!(baked.chunks[0].1.starts_with(&authored.chunks[0].1));
    }
}

#[test]
fn without_the_mesh_the_nodes_and_the_motion_are_the_same() {
    let studio = Studio::new();
    let [whole, bare] = ["", "--no-mesh"].map(|option| studio.take("walk", &format!("{LANKY} {option}")));
    let file = Glb::new(&studio.read("take.glb"));
    assert_eq!([&file.json["meshes"], &file.json["images"]], [&Value::Null; 2]);
    assert_eq!(file.names("nodes"), Glb::character("lanky").names("nodes"));
    assert_eq!(bare.farthest_from(&whole), 0.0);
}
