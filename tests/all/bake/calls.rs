//! The rules that scripts depend on: exit statuses, names of outputs, and what is never overwritten.

use ikbake_formats::motn::Directory;
use serde_json::json;

use super::LANKY;
use crate::support::{Glb, Studio};

#[test]
fn a_wrong_call_exits_with_2_and_writes_nothing() {
    let studio = Studio::new();
    for (options, words) in [
        ("--frobnicate", "--frobnicate"),
        ("--jobs 0", "--jobs"),
        ("--fps 0", "frame rate must be from 0.01 to 1000 (see --fps)"),
        ("--fps NaN", "frame rate must be from 0.01 to 1000 (see --fps)"),
        ("--tolerance=-1", "--tolerance must be"),
        ("-o one.DAE", "does not write"),
        ("--split -o one.glb", "need -o to be a folder"),
        ("--onto samples/characters -o one.glb", "this job has 3 characters"),
        ("--onto samples/characters/lanky.glb -o one.vrm", "only a VRM avatar"),
    ] {
        studio.run(2, &format!("bake samples/moves.motn {options}")).says(words);
    }
    studio.run(2, "snapshot samples/moves.motn").says("-o");
    studio.run(2, "preview samples/moves.motn -o walk.jpg").says(".png or .gif");
    assert_eq!(studio.list("."), [""; 0]);
}

#[test]
fn a_bad_input_exits_with_1_and_is_named() {
    let studio = Studio::new();
    studio.file("notes.txt", "Buy milk.");
    studio.file("hero.dat", b"BLENDER-v405");
    studio.run(1, "bake gone.motn").says("gone.motn: cannot read");
    studio.run(1, "bake notes.txt").says("notes.txt: it is not a motion");
    studio.run(1, "bake samples/moves.motn --onto hero.dat").says("hero.dat").says("Blender").says("glTF");
    studio.run(1, "bake samples/moves.motn --clip wlak").says("did you mean `walk`?");
    studio.run(1, "bake samples/moves.motn --onto samples/scenery").says("nothing to do");
    assert_eq!(studio.list("."), ["hero.dat", "notes.txt"]);
}

#[test]
fn outputs_are_named_for_their_characters() {
    let studio = Studio::new();
    for (options, folder, files) in [
        ("", "out", &["moves_AKI.glb"][..]),
        ("--onto samples/characters -o a", "a", &["chibi.glb", "lanky.glb", "stocky.glb"]),
        ("--gltf -o b.v2", "b.v2", &["moves_AKI.gltf"]),
        ("-o c.glb/", "c.glb", &["moves_AKI.glb"]),
        ("-o d/deep/ONE.GLB", "d", &["deep/ONE.GLB"]),
        ("--split -o e", "e", &["moves_AKI@turn_left.glb", "moves_AKI@turn_right.glb"]),
    ] {
        studio.run(0, &format!("bake samples/moves.motn --clip TURN_* {options}"));
        assert_eq!(studio.list(folder), files);
    }
    assert_eq!(Glb::new(&studio.read("a/chibi.glb")).names("animations"), ["turn_left", "turn_right"]);
    assert_eq!(Glb::new(&studio.read("e/moves_AKI@turn_left.glb")).names("animations"), ["turn_left"]);
    assert!(gltf::Gltf::from_slice(&studio.read("b.v2/moves_AKI.gltf")).unwrap().blob.is_none());
}

#[test]
fn folders_are_searched_by_content_and_names_never_collide() {
    let studio = Studio::new();
    for name in ["clips/one.txt", "clips/more/two"] {
        studio.file(name, studio.read("samples/moves.motn"));
    }
    for name in ["cast/a/hero.glb", "cast/b/Hero.bin"] {
        studio.file(name, studio.read("samples/characters/chibi.glb"));
    }
    studio.file("clips/notes.txt", "Buy milk.");
    studio.file("cast/package.json", "{}");
    studio.file("cast/lantern.gltf", studio.read("samples/scenery/lantern.gltf"));
    studio.run(0, "bake clips --clip walk --onto cast").says("called `walk_2`").says("called `Hero_2`");
    assert_eq!(studio.list("out"), ["Hero_2.glb", "hero.glb"]);
    assert_eq!(Glb::new(&studio.read("out/hero.glb")).names("animations"), ["walk", "walk_2"]);
}

#[test]
fn a_clips_name_cannot_lead_out_of_the_folder() {
    let studio = Studio::new();
    let mut bank = ikbake_formats::motn::Bank::read(&studio.read("samples/moves.motn")).unwrap();
    bank.clips.truncate(1);
    bank.clips[0].name = b"../../up\x1b[2J".into();
    studio.file("bank.motn", bank.to_bytes().unwrap());
    for call in ["bake bank.motn --split --report -o deep/out", "snapshot bank.motn -o deep/out", "inspect bank.motn"] {
        let printed = studio.run(0, call);
        assert!(!(printed.data + &printed.messages).contains('\x1b'));
    }
    assert_eq!((studio.list("deep/out").len(), studio.list(".").len()), (2, 3));
}

#[test]
fn a_damaged_bank_gives_the_clip_the_byte_and_a_partial_file() {
    let studio = Studio::new();
    let sound = studio.read("samples/moves.motn");
    let entries = Directory::read(&sound).unwrap().entries;
    let (kick, turn) = (entries[3].sequence as usize, entries[7].sequence as usize);
    let mut corrupt = sound.clone();
    corrupt[kick + 2] = 99;
    studio.file("hero.glb", "an earlier output");
    for (bank, clip, bytes, left) in
        [(&corrupt[..], "kick", kick + 2..kick + 3, 8), (&sound[..turn + 200], "turn_left", turn..turn + 201, 7)]
    {
        studio.file("bank.motn", bank);
        for onto in ["", LANKY] {
            let report = studio.run(1, &format!("bake bank.motn {onto} -o hero.glb --json")).json();
            let error = report["errors"].as_array().unwrap().iter().find(|error| error["clip"] == clip).unwrap();
            let message = error["message"].as_str().unwrap();
            assert!(bytes.clone().any(|byte| message.contains(&format!("byte {byte}"))), "{message}");
            let partial = Glb::new(&studio.read("hero.partial.glb"));
            assert!(partial.names("animations").len() == left && !partial.names("animations").contains(&clip));
            assert_eq!(studio.text("hero.glb"), "an earlier output");
        }
        studio.run(0, "bake bank.motn --clip walk -o walk.glb");
    }
}

#[test]
fn a_character_that_cannot_be_mapped_does_not_stop_the_others() {
    let studio = Studio::new();
    let mut armless = Glb::character("stocky");
    armless.node("spine_03")["children"] = json!([armless.index("neck_01"), armless.index("clavicle_r")]);
    armless.strip();
    studio.file("armless.glb", armless.to_bytes());
    let printed = studio.run(1, &format!("bake samples/moves.motn --clip walk --onto armless.glb {LANKY}"));
    printed.says("armless.glb").says("leftUpperArm").says("--profile");
    assert_eq!(studio.list("out"), ["lanky.glb"]);
}

#[test]
fn an_input_is_never_overwritten() {
    let studio = Studio::new();
    let (hero, bank) = (studio.read("samples/characters/chibi.glb"), studio.read("samples/moves.motn"));
    studio.file("cast/hero.glb", &hero);
    studio.file("bank.motn", &bank);
    for options in ["--onto cast -o cast", "--onto cast/hero.glb -o cast/../cast/hero.glb", "-o bank.motn"] {
        studio.run(2, &format!("bake bank.motn --clip walk {options}")).says("never overwritten");
    }
    assert!(studio.read("cast/hero.glb") == hero && studio.read("bank.motn") == bank);
}

#[test]
fn an_output_folder_among_the_inputs_is_not_read_back() {
    let studio = Studio::new();
    studio.file("hero.glb", studio.read("samples/characters/chibi.glb"));
    for _ in 0..2 {
        studio.run(0, "bake samples/moves.motn --clip walk --onto .");
        assert_eq!(studio.list("."), ["hero.glb", "out/hero.glb"]);
    }
}

#[test]
fn bytes_depend_on_neither_the_threads_nor_the_batch() {
    let studio = Studio::new();
    for threads in [1, 5] {
        studio.run(0, &format!("bake samples/moves.motn --onto samples/characters --jobs {threads} -o {threads}"));
    }
    for file in studio.list("1") {
        assert!(studio.read(&format!("1/{file}")) == studio.read(&format!("5/{file}")), "{file}");
    }
    studio.run(0, "bake samples/moves.motn --onto samples/characters --split -o all");
    studio.take("clap", LANKY);
    assert!(studio.read("take.glb") == studio.read("all/lanky@clap.glb"));
}

#[test]
fn onto_takes_all_that_a_shell_makes_of_a_wildcard() {
    let (studio, [chibi, lanky]) = (Studio::new(), ["chibi", "lanky"].map(|it| format!("samples/characters/{it}.glb")));
    studio.run(0, &format!("bake samples/moves.motn --onto {chibi} {lanky} --clip walk -o after"));
    studio.run(0, &format!("bake --onto {chibi} --onto {lanky} samples/moves.motn --clip walk -o before"));
    for folder in ["after", "before"] {
        assert_eq!(studio.list(folder), ["chibi.glb", "lanky.glb"]);
    }
    studio.run(0, &format!("bake --onto {chibi} samples/mmd/march.vmd -o both.glb samples/scripts/greet.pose"));
    assert_eq!(Glb::new(&studio.read("both.glb")).names("animations"), ["march", "greet"]);
    studio.run(2, &format!("bake --onto {chibi}")).says("name some clips");
}

#[test]
fn a_character_among_the_clips_gets_a_hint() {
    Studio::new().run(0, "bake samples/moves.motn samples/creatures/hound.glb").says("name it after --onto");
}

#[test]
fn inspect_lists_the_clips_that_are_picked() {
    let studio = Studio::new();
    let clips = studio.run(0, "inspect samples/moves.motn --clip TURN_* --json").json()["clips"].take();
    assert_eq!(
        [&clips[0]["name"], &clips[1]["name"], &clips[2]],
        [&json!("turn_left"), &json!("turn_right"), &json!(null)]
    );
    studio.run(1, "inspect samples/moves.motn --clip turn").says("`*turn*` matches 2");
}

#[test]
fn a_long_clip_is_the_same_on_any_number_of_threads() {
    let studio = Studio::new();
    for threads in [1, 5] {
        let job = format!("samples/moves.motn --clip walk --repeat 60 --mirror {LANKY} --jobs {threads}");
        let report = studio.run(0, &format!("bake {job} -o {threads}.glb --json")).json();
        let clip = &report["outputs"][0]["clips"][0];
        assert!(clip["frames"].as_u64() > Some(1500) && clip["slide_cm_per_s"].as_f64() < Some(0.2), "{clip}");
    }
    assert!(studio.read("1.glb") == studio.read("5.glb"));
}

#[test]
fn vrm_animation_leaves_creatures_out() {
    let (studio, clips) = (Studio::new(), "samples/mmd/march.vmd samples/creatures/hound.glb");
    studio.file("zoo/marten.glb", studio.read("samples/creatures/marten.glb"));
    studio.run(0, &format!("bake {clips} {LANKY} zoo --vrma")).says("non-humanoid clip");
    assert_eq!(studio.list("out"), ["lanky@march.vrma"]);
}
