//! What a bake may replace, what it keeps, and what it says of the rest.

use ikbake_formats::motn::Bank;
use serde_json::json;

use super::{LANKY, STOCKY};
use crate::support::{Glb, Studio};

const WALK: &str = "samples/moves.motn --clip walk";
const KICK: &str = "samples/moves.motn --clip kick";
const TINY: &str = "--frames 1 --size 64x64";

fn clips(studio: &Studio, file: &str) -> Vec<String> {
    let listed = studio.run(0, &format!("inspect {file} --json")).json();
    listed["clips"].as_array().unwrap().iter().map(|clip| clip["name"].as_str().unwrap().into()).collect()
}

#[test]
fn a_users_file_is_replaced_only_by_force_and_our_own_always() {
    let studio = Studio::new();
    let mut avatar = Glb::character("chibi");
    avatar.json["extensions"] = json!({ "VRMC_vrm": { "specVersion": "1.0" } });
    studio.file("avatar.vrm", avatar.to_bytes());
    let mut picture = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(2, 2).write_to(&mut picture, image::ImageFormat::Png).unwrap();
    let (model, bank) = (studio.read("samples/characters/stocky.glb"), studio.read("samples/moves.motn"));
    for (call, file, theirs) in [
        (format!("bake {WALK} -o a"), "a/moves_AKI.glb", &model),
        (format!("bake {WALK} --split -o a"), "a/moves_AKI@walk.glb", &model),
        (format!("bake {WALK} -o a.gltf"), "a.gltf", &studio.read("samples/scenery/ball.gltf")),
        (format!("bake {WALK} --onto avatar.vrm -o a"), "a/avatar.vrm", &avatar.to_bytes()),
        (format!("bake {WALK} -o a.vrma"), "a.vrma", &model),
        (format!("bake {WALK} -o game.motn"), "game.motn", &bank),
        (format!("preview {WALK} {TINY} -o a.png"), "a.png", picture.get_ref()),
        (format!("preview {WALK} --size 64x64 -o a.gif"), "a.gif", &b"GIF89a;".to_vec()),
    ] {
        studio.file(file, theirs);
        studio.run(2, &call).says(file).says("--force");
        assert!(studio.read(file) == *theirs, "{file}");
        studio.run(0, &format!("{call} --force"));
        let ours = studio.read(file);
        assert!(ours != *theirs && !studio.run(0, &call).messages.contains("Dropped"), "{file}");
        assert!(studio.read(file) == ours, "{file}");
    }
    image::load_from_memory(&studio.read("a.png")).unwrap();
    let mut film = gif::Decoder::new(std::io::Cursor::new(studio.read("a.gif"))).unwrap();
    while film.read_next_frame().unwrap().is_some() {}
    studio.run(2, "bake game.motn -o game.motn --force").says("never overwritten");
}

#[test]
fn one_refused_file_does_not_hide_the_others() {
    let studio = Studio::new();
    studio.file("out/moves_AKI@turn_left.glb", "mine");
    studio.run(2, "bake samples/moves.motn --clip turn* --split").says("--force").says("Baked 1 clip");
}

#[test]
fn a_profile_is_written_again_unless_it_was_edited() {
    let (studio, call) = (Studio::new(), "inspect samples/characters/chibi.glb --profile chibi.toml");
    studio.run(0, call);
    studio.run(0, call);
    let written = studio.text("chibi.toml");
    studio.file("chibi.toml", format!("{written}# mine\n"));
    studio.run(1, call).says("--force");
    studio.run(0, &format!("{call} --force"));
    assert_eq!(studio.text("chibi.toml"), written);
}

#[test]
fn an_output_that_another_tool_saved_is_its_users() {
    let studio = Studio::new();
    studio.take("walk", LANKY);
    let (mut with_clip, mut with_image) = (Glb::new(&studio.read("take.glb")), Glb::new(&studio.read("take.glb")));
    let mut authored = with_clip.json["animations"][0].clone();
    (authored["name"], authored["extras"]) = (json!("mine"), json!({}));
    with_clip.json["animations"].as_array_mut().unwrap().push(authored);
    with_image.json["bufferViews"].as_array_mut().unwrap().push(json!({ "buffer": 0, "byteLength": 4 }));
    for edited in [with_clip, with_image] {
        studio.file("take.glb", edited.to_bytes());
        studio.run(2, &format!("bake {WALK} {LANKY} -o take.glb")).says("--force");
    }
}

#[test]
fn one_edited_byte_makes_an_output_its_users() {
    let studio = Studio::new();
    for (file, options) in [("a.glb", ""), ("a.gltf", ""), ("b.glb", "--compress meshopt"), ("a.vrma", "")] {
        let call = format!("bake {WALK} {LANKY} {options} -o {file}");
        studio.run(0, &call);
        studio.run(0, &call);
        let ours = studio.read(file);
        let in_name = memchr::memmem::find(&ours, b"\"walk\"").unwrap() + 1;
        for place in [in_name, ours.len() - 5] {
            let mut edited = ours.clone();
            edited[place] ^= 1;
            studio.file(file, &edited);
            studio.run(2, &call).says("--force");
        }
    }
}

#[test]
fn a_clip_of_the_first_release_is_replaced_by_the_plain_bake_only() {
    let studio = Studio::new();
    studio.take("walk", LANKY);
    let mut old = Glb::new(&studio.read("take.glb"));
    old.json["animations"][0]["extras"]["ikbake"] = json!({ "source": "moves.motn", "clip": "walk" });
    old.json["bufferViews"].as_array_mut().unwrap().last_mut().unwrap().as_object_mut().unwrap().remove("name");
    for (options, names) in [("", &["walk"][..]), ("--add", &["walk"]), ("--add --mirror", &["walk", "walk_2"])] {
        studio.file("old.glb", old.to_bytes());
        assert!(!studio.run(0, &format!("bake {WALK} {LANKY} {options} -o old.glb")).messages.contains("Dropped"));
        assert_eq!(clips(&studio, "old.glb"), names);
    }
}

#[test]
fn an_output_among_the_inputs_is_not_read_back() {
    for options in [
        "-o takes",
        "-o takes --split --gltf",
        "-o takes --vrma",
        "-o takes/all.glb",
        "-o takes/all.vrma",
        "-o takes/all.motn",
        "--onto cast -o takes",
        "--onto cast -o cast/baked.glb",
        "--onto cast -o cast --split",
    ] {
        let studio = Studio::new();
        studio.file("takes/greet.pose", studio.read("samples/scripts/greet.pose"));
        studio.file("cast/hero.glb", studio.read("samples/characters/chibi.glb"));
        let [first, second] = [(); 2].map(|()| {
            studio.run(0, &format!("bake takes {options}"));
            Vec::from_iter(studio.list(".").iter().map(|file| studio.read(file)))
        });
        assert!(first.len() == 3 && first == second, "{options}");
    }
}

#[test]
fn add_keeps_earlier_clips_and_without_it_they_are_named() {
    let studio = Studio::new();
    for (file, onto) in [("a.glb", LANKY), ("a.gltf", ""), ("a.motn", "")] {
        let bake = |clip: &str, add: &str| studio.run(0, &format!("bake {clip} {onto} {add} -o {file}"));
        bake(WALK, "--add");
        bake(KICK, "--add");
        let both = studio.read(file);
        bake(WALK, "--add");
        assert_eq!(clips(&studio, file), ["walk", "kick"]);
        assert!(studio.read(file).len() <= both.len() + 64, "{file} grew");
        bake(KICK, "").says("Dropped 1 earlier clip").says(": walk.").says("--add");
        assert_eq!(clips(&studio, file), ["kick"]);
    }
    studio.run(0, &format!("bake {WALK} -o a.vrma"));
    assert_eq!(
        studio.run(0, &format!("bake {KICK} -o a.vrma --json")).json()["outputs"][0]["dropped"],
        json!(["walk"])
    );
    studio.run(2, &format!("bake {WALK} -o a.vrma --add")).says("one clip");
}

#[test]
fn a_kept_clip_plays_as_before_and_never_on_another_skeleton() {
    let studio = Studio::new();
    let before = studio.take("walk", LANKY);
    let mut after = studio.take("kick", &format!("{LANKY} --add"));
    after.clip = "walk".into();
    assert_eq!(after.farthest_from(&before), 0.0);
    let both = studio.read("take.glb");
    studio.run(1, &format!("bake {WALK} {STOCKY} --add -o take.glb")).says("another skeleton");
    assert!(studio.read("take.glb") == both);
}

#[test]
fn a_games_bank_that_was_added_to_is_still_the_games() {
    let studio = Studio::new();
    let theirs = Bank::read(&studio.read("samples/moves.motn")).unwrap();
    studio.file("game.motn", studio.read("samples/moves.motn"));
    studio.run(2, &format!("bake {WALK} --add -o game.motn")).says("--force");
    studio.run(0, &format!("bake {WALK} --add --force -o game.motn")).says("called `walk_2`");
    let added = Bank::read(&studio.read("game.motn")).unwrap();
    assert!(added.clips.starts_with(&theirs.clips) && added.sequences.starts_with(&theirs.sequences));
    studio.run(2, &format!("bake {WALK} -o game.motn")).says("--force");
}

#[test]
fn only_the_same_clip_is_replaced() {
    let studio = Studio::new();
    let script = studio.text("samples/scripts/greet.pose");
    for file in ["x/takes/take.pose", "y/takes/take.pose"] {
        studio.file(file, &script);
    }
    for (call, count) in [
        ("x/takes/take.pose", 1),
        ("y/takes/take.pose", 2),
        ("x/takes/take.pose --mirror", 3),
        ("x/takes/take.pose --speed 2", 4),
        ("./y/../x/takes --tolerance 1", 4),
        ("x/takes/take.pose --mirror", 4),
    ] {
        studio.run(0, &format!("bake {call} {LANKY} --add -o hero.glb"));
        assert_eq!(clips(&studio, "hero.glb"), ["take", "take_2", "take_3", "take_4"][..count]);
    }
    studio.file("y/takes/take.pose", studio.read("samples/scripts/shake.pose"));
    studio.run(0, "bake y --onto hero.glb -o out");
    assert_eq!(clips(&studio, "out/hero.glb").len(), 4);
}

#[test]
fn a_success_removes_a_stale_partial_file_if_it_is_ours() {
    let studio = Studio::new();
    for extension in ["glb", "gltf", "motn"] {
        let (call, partial) = (format!("bake {WALK} -o a.{extension}"), format!("a.partial.{extension}"));
        studio.run(1, &format!("{call} --clip gone"));
        assert!(studio.locate(&partial).exists());
        studio.run(0, &call);
        assert!(!studio.locate(&partial).exists());
        studio.file(&partial, "mine");
        studio.run(0, &call);
        studio.run(2, &format!("{call} --clip gone")).says("--force");
        assert_eq!(studio.text(&partial), "mine");
    }
}

#[test]
fn the_name_of_a_file_never_becomes_a_folder() {
    let studio = Studio::new();
    for name in ["motion.bin", "z.pmx", "z.PMD", "z.rig", "z.pose", "z.toml", "z.iksnap", "z.jpg"] {
        studio.run(2, &format!("bake {WALK} -o {name}")).says("does not write");
        assert!(!studio.locate(name).exists());
    }
}
