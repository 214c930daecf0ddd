//! What a job must say, and what it must not bother anyone with.

use ikbake_formats::mmd::Name;
use ikbake_formats::mmd::vmd::Vmd;
use serde_json::{Value, json};

use super::LANKY;
use crate::support::{Glb, Studio};

const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:abc\nsize 123\n";
const TAKE: &str = "HIERARCHY\nROOT a\n{\nOFFSET 0 0 0\nCHANNELS 3 Zrotation Xrotation Yrotation\n\
                    End Site\n{\nOFFSET 0 1 0\n}\n}\nMOTION\nFrames: 2\nFrame Time: 0.04\n0 0 0\n10 0 0\n";

#[test]
fn an_unreadable_motion_or_model_in_a_folder_is_named_and_fails() {
    let studio = Studio::new();
    let bad = [("empty.bvh", ""), ("lfs.VMD", POINTER), ("motion.bin", POINTER), ("cut.gltf", "{\"as"), ("x.pmx", "?")];
    for (name, content) in bad.into_iter().chain([("notes.txt", ""), ("skin.png", POINTER), ("mesh.bin", "?")]) {
        studio.file(&format!("in/{name}"), content);
    }
    studio.file("in/a.bvh", TAKE);
    studio.file("in/comment.bvh", format!("# exported\r\n\n// by hand\n{TAKE}"));
    studio.file("in/hero.glb", studio.read("samples/characters/chibi.glb"));
    for call in ["bake in", "bake samples/moves.motn --clip walk --onto in -o b", "preview in --size 64x64 -o c.png"] {
        let printed = studio.run(1, call);
        assert_eq!(printed.messages.matches("error: ").count(), bad.len(), "{}", printed.messages);
        bad.iter().for_each(|(name, _)| _ = printed.says(name));
        printed.says("lfs.VMD: it is a Git LFS pointer");
    }
    assert_eq!(studio.list("out"), ["a.glb", "comment.glb"]);
}

#[test]
fn a_buffer_that_is_a_pointer_is_called_that() {
    let (studio, mut hero) = (Studio::new(), Glb::character("chibi"));
    hero.json["buffers"][0]["uri"] = json!("hero.bin");
    studio.file("hero.gltf", hero.json.to_string());
    studio.file("hero.bin", POINTER);
    studio.run(1, "inspect hero.gltf").says("Git LFS pointer");
}

#[test]
fn a_named_character_that_cannot_be_used_is_an_error() {
    let studio = Studio::new();
    for unusable in ["samples/scenery/lantern.gltf", "samples/creatures/hound.glb"] {
        let printed = studio.run(1, &format!("bake samples/moves.motn --clip walk {LANKY} {unusable}"));
        assert!(printed.messages.lines().any(|line| line.starts_with("error") && line.contains(unusable)));
        assert_eq!(studio.list("out"), ["lanky.glb"]);
    }
    studio.run(0, &format!("bake samples/moves.motn --clip walk {LANKY} samples/creatures")).says("Left out: 2");
}

#[test]
fn an_option_with_no_effect_is_reported() {
    let studio = Studio::new();
    studio.file("a.bvh", TAKE);
    for options in
        ["--fade 1", "--join", "--ik off", "--no-cleanup", "--no-loop", "--no-seed", "--sweeps 2", "--ignore-preferred"]
    {
        let option = options.split(' ').next().unwrap();
        studio.run(0, &format!("bake a.bvh {options}")).says(&format!("{option} has no effect"));
    }
    studio.run(0, "bake samples/moves.motn --clip walk --no-mesh -o a.vrma").says("--no-mesh has no effect");
    studio.run(0, "preview a.bvh --goals --frames 2 --size 64x64 -o a.gif").says("--goals has").says("--frames has");
    for call in [
        "samples/moves.motn --clip turn* --join --fade 0.5 -o a",
        "samples/moves.motn --clip walk --no-seed --sweeps 9 -o b",
        "samples/mmd/march.vmd --ik off -o c",
    ] {
        assert!(!studio.run(0, &format!("bake {call}")).messages.contains("no effect"), "{call}");
    }
}

#[test]
fn a_profile_for_another_character_is_refused() {
    let (studio, call) = (Studio::new(), format!("bake samples/moves.motn --clip walk {LANKY} --profile p.toml"));
    studio.file("p.toml", "version = 1\nfile = \"chibi.glb\"");
    studio.run(2, &call).says("p.toml").says("`file`");
    studio.file("p.toml", "version = 1");
    studio.run(0, &call);
}

#[test]
fn an_ordinary_motion_gives_no_warning() {
    let studio = Studio::new();
    let mut march = Vmd::read(&studio.read("samples/mmd/march.vmd")).unwrap();
    for (bone, translation) in [("左袖", [1.0; 3]), ("左足ＩＫ", [0.0, -30.0, 0.0]), ("左親指０", [1.0; 3])] {
        let mut key = march.bones[0];
        (key.name, key.frame, key.translation) = (Name::new(bone), 7, translation);
        march.bones.push(key);
    }
    studio.file("march.vmd", march.to_bytes().unwrap());
    let printed = studio.run(0, "bake march.vmd");
    assert_eq!(printed.messages.lines().count(), 1, "{}", printed.messages);
    studio.run(0, "bake march.vmd --model samples/mmd/doll.pmx").says("lacks (左親指０)");
}

#[test]
fn a_clip_with_no_telling_name_takes_its_files_stem() {
    let studio = Studio::new();
    studio.take("walk", LANKY);
    let mut take = Glb::new(&studio.read("take.glb"));
    for name in [Value::Null, json!("animation"), json!("Animation")] {
        take.json["animations"][0]["name"] = name;
        studio.file("stroll.glb", take.to_bytes());
        studio.run(0, "bake stroll.glb --onto samples/characters/chibi.glb");
        assert_eq!(Glb::new(&studio.read("out/chibi.glb")).names("animations"), ["stroll"]);
        studio.run(0, "preview stroll.glb --clip stroll --frames 1 --size 64x64 -o a.png");
    }
}

#[test]
fn a_clip_is_picked_by_its_id() {
    let studio = Studio::new();
    let clips = studio.run(0, "inspect samples/moves.motn --json").json()["clips"].take();
    let picks = format!("--clip {} --clip {}", clips[3]["id"], clips[0]["id"]);
    assert_eq!(studio.run(0, &format!("inspect samples/moves.motn {picks} --json")).json()["clips"][1], clips[3]);
    studio.run(0, &format!("bake samples/moves.motn {picks} --join -o a.glb"));
    assert_eq!(Glb::new(&studio.read("a.glb")).names("animations"), ["kick+walk"]);
}

#[test]
fn controls_in_names_are_escaped_in_tables_json_and_profiles() {
    const NAME: &str = "a\"\u{9b}2J\u{202e}\u{200f}\u{7f}";
    let (studio, mut hero) = (Studio::new(), Glb::character("chibi"));
    hero.node("seat")["name"] = json!(NAME);
    studio.file("hero.glb", hero.to_bytes());
    let [table, json] =
        ["--profile p.toml", "--json"].map(|option| studio.run(0, &format!("inspect hero.glb {option}")));
    for text in [&table.data, &json.data, &studio.text("p.toml")] {
        assert!(text.contains("2J") && !text.contains(['\u{9b}', '\u{202e}', '\u{200f}', '\u{7f}']));
    }
    assert!(json.json()["rigs"][0]["joints"].as_array().unwrap().iter().any(|joint| joint["name"] == NAME));
    studio.take("walk", "--onto hero.glb --profile p.toml");
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupt_that_the_parent_ignores_is_ignored() {
    // The program cannot open the pipe before it has set up its signals, nor finish before the pipe is closed.
    const SCRIPT: &str = "trap '' INT; mkfifo pipe; \"$0\" bake pipe & exec 3>pipe; kill -INT $!; sleep 0.2; \
                          cat a.bvh >&3; exec 3>&-; wait $!";
    let studio = Studio::new();
    studio.file("a.bvh", TAKE);
    let mut shell = std::process::Command::new("sh");
    let output =
        shell.args(["-c", SCRIPT, env!("CARGO_BIN_EXE_ikbake")]).current_dir(studio.folder()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
