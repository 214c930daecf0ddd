//! The command itself, with hostile names and paths, and with things going wrong around it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::lanky;
use super::limits::bank;
use crate::support::{read_json, sample};

const IKBAKE: &str = env!("CARGO_BIN_EXE_ikbake");

/// A folder that holds `moves.motn` and `hero.glb`.
fn stocked() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(sample("moves.motn"), folder.path().join("moves.motn")).unwrap();
    std::fs::copy(lanky(), folder.path().join("hero.glb")).unwrap();
    folder
}

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(IKBAKE);
    command.current_dir(folder).args(arguments.split(' '));
    command
}

#[track_caller]
fn expect(command: &mut Command, status: i32, words: &str) {
    let Output { status: found, stdout, stderr } = command.output().unwrap();
    let text = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert!(found.code() == Some(status) && text.contains(words), "{found}: {text}");
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

#[test]
fn clip_names_neither_escape_nor_collide() {
    let long = "x".repeat(399);
    let names = ["../x", "../../x", "/x", "..\\x", "..", "CON", "nul.txt", "Walk", "walk", "walk.", "a\n\"\x1b", &long];
    for arguments in ["bake --split", "bake --vrma", "snapshot"] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("bank.motn"), bank(names.map(String::from), 3)).unwrap();
        expect(command(folder.path(), arguments).args(["bank.motn", "-o", "a/b/out"]), 0, "12");
        let written = files_in(&folder.path().join("a/b/out"));
        assert_eq!((written.len(), files_in(folder.path()).len()), (names.len(), names.len() + 1));
        let mut stems: Vec<_> = written.iter().map(|file| file.file_stem().unwrap().to_ascii_lowercase()).collect();
        stems.sort();
        assert!(stems.is_sorted_by(|a, b| a < b) && !stems.contains(&"con".into()), "{stems:?}");
    }
}

#[test]
fn a_uri_leaves_its_folder_only_with_consent() {
    let folder = stocked();
    let folder = folder.path();
    expect(&mut command(folder, "bake moves.motn --clip walk --onto hero.glb -o model/hero.gltf"), 0, "");
    let (secret, sound) = (folder.join("secret.png"), read_json(folder.join("model/hero.gltf")));
    std::fs::write(&secret, "a private file").unwrap();
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut uris = vec!["../secret.png", "%2e%2e%2fsecret.png", "..\\secret.png", secret.to_str().unwrap()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&secret, folder.join("model/link.png")).unwrap();
        std::os::unix::fs::symlink(folder, folder.join("model/up")).unwrap();
        uris.extend(["link.png", "up/secret.png"]);
    }
    let leaks = |arguments: &str| {
        let _ = std::fs::remove_file(folder.join("out.glb"));
        let output = command(folder, arguments).output().unwrap();
        let bytes = std::fs::read(folder.join("out.glb")).unwrap_or_default();
        (String::from_utf8_lossy(&bytes).contains("a private file"), String::from_utf8(output.stderr).unwrap())
    };
    for (uri, list) in uris.iter().flat_map(|uri| [(uri, "images"), (uri, "buffers")]) {
        let mut json = sound.clone();
        let mut records = json[list].as_array().cloned().unwrap_or_default();
        records.push(serde_json::json!({"uri": uri, "byteLength": 14, "mimeType": "image/png"}));
        json[list] = records.into();
        std::fs::write(folder.join("model/hero.gltf"), json.to_string()).unwrap();
        let bake = "bake moves.motn --clip run --onto model/hero.gltf -o out.glb";
        let (leaked, messages) = leaks(bake);
        assert!(!leaked && messages.contains("--allow-outside-files"), "{uri} in {list}: {messages}");
        assert!(list == "buffers" || leaks(&format!("{bake} --allow-outside-files")).0, "{uri}");
    }
}

#[test]
fn a_closed_pipe_loses_nothing() {
    let folder = stocked();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut bake = command(folder.path(), "bake moves.motn --json -o out.glb");
    assert!(bake.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
    expect(&mut command(folder.path(), "inspect out.glb"), 0, "turn_right");
}

#[test]
fn an_output_that_cannot_be_made_is_named() {
    let folder = stocked();
    expect(&mut command(folder.path(), "bake moves.motn -o hero.glb/out.glb"), 1, "hero.glb");
    assert_eq!(files_in(folder.path()).len(), 2);
}

#[test]
#[cfg(unix)]
fn a_write_that_runs_out_of_room_leaves_the_old_file() {
    let folder = stocked();
    for (arguments, name) in [("bake", "out.glb"), ("bake", "out.motn"), ("preview --clip walk", "out.png")] {
        let output = folder.path().join(name);
        std::fs::write(&output, "old").unwrap();
        let script = format!("ulimit -f 4; exec \"$0\" {arguments} moves.motn --force -o {name}");
        expect(Command::new("sh").current_dir(folder.path()).args(["-c", &script, IKBAKE]), 1, "cannot write");
        assert_eq!(std::fs::read(&output).unwrap(), b"old");
        std::fs::remove_file(output).unwrap();
        assert_eq!(files_in(folder.path()).len(), 2);
    }
}

#[test]
#[cfg(unix)]
fn a_signal_in_mid_write_leaves_whole_files_only() {
    use std::os::unix::process::ExitStatusExt;

    for (signal, number) in [("-INT", 2), ("-TERM", 15), ("-KILL", 9)] {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().join("out");
        std::fs::write(folder.path().join("bank.motn"), bank((0..20_000).map(|clip| clip.to_string()), 3)).unwrap();
        let mut bake = command(folder.path(), "bake bank.motn --split --no-mesh -o out");
        let mut child = bake.stderr(std::process::Stdio::null()).spawn().unwrap();
        while !out.exists() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap();
        let status = child.wait().unwrap();
        assert!(status.signal() == Some(number) || status.success(), "{status}");
        let is_temporary = |file: &PathBuf| file.file_name().unwrap().as_encoded_bytes().starts_with(b".ikbake-");
        for file in files_in(&out).into_iter().filter(|file| !(signal == "-KILL" && is_temporary(file))) {
            assert!(file.extension().is_some_and(|extension| extension == "glb"), "{file:?} is left");
            gltf::Glb::from_slice(&std::fs::read(file).unwrap()).unwrap();
        }
    }
}

#[test]
fn wildcards_need_no_shell() {
    let folder = stocked();
    let folder = folder.path();
    std::fs::create_dir(folder.join("cast[1]")).unwrap();
    for name in ["a.glb", "b.glb", ".hidden.glb"] {
        std::fs::copy(lanky(), folder.join("cast[1]").join(name)).unwrap();
    }
    expect(&mut command(folder, "bake m?ves.* --clip walk --onto cast[1]/*.glb -o out"), 0, "2 files");
    expect(&mut command(folder, "inspect *.motn"), 0, "turn_left");
    expect(&mut command(folder, "inspect out/*"), 2, "matches 2 files");
    expect(&mut command(folder, "bake *.bvh"), 1, "*.bvh");
}

#[test]
fn completions_and_man_pages_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        expect(command(Path::new("."), "completions").arg(shell), 0, "allow-outside-files");
    }
    expect(&mut command(Path::new("."), "man"), 0, ".TH ikbake 1");
    expect(&mut command(Path::new("."), "man"), 0, r"\-\-tolerance\-degrees");
}

#[cfg(target_os = "linux")]
#[test]
fn a_wildcard_passes_over_hidden_files_and_names_that_are_not_utf_8() {
    use std::os::unix::ffi::OsStrExt;

    let studio = crate::support::Studio::new();
    studio.file("cast/hero.glb", studio.read("samples/characters/chibi.glb"));
    studio.file(".old/zero.glb", studio.read("samples/characters/chibi.glb"));
    studio.file("cast/._hero.glb", "a resource fork");
    std::fs::write(studio.locate("cast").join(std::ffi::OsStr::from_bytes(b"\x83\x7e\x83\x4e.txt")), "").unwrap();
    studio.run(0, "bake samples/moves.motn --clip walk --onto */*.glb");
    assert_eq!(studio.list("out"), ["hero.glb"]);
}
