//! The manual's commands, run as a reader would type them.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::Studio;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The commands of a page that need no files but our samples.
fn commands(page: &str) -> impl Iterator<Item = &str> {
    let typed = page.lines().filter_map(|line| {
        ["    ikbake ", "    cargo run --release -- "].iter().find_map(|start| line.strip_prefix(start))
    });
    typed.filter(|line| line.contains(" samples/"))
}

/// The names that links give to the headings of a page.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    let headings = page.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    headings.map(|(_, title)| {
        title.to_lowercase().replace(' ', "-").replace(|it: char| !it.is_alphanumeric() && it != '-', "")
    })
}

#[test]
fn its_commands_run_and_its_links_lead_somewhere() {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs
        .filter(|path| path.is_file())
        .chain(["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(|name| Path::new(ROOT).join(name)));
    let mut run = 0;
    for path in pages {
        let (page, studio) = (fs::read_to_string(&path).unwrap(), Studio::new());
        for command in commands(&page) {
            studio.run(0, &command.replace('\'', ""));
            run += 1;
        }
        let links = page.split("](").skip(1).filter_map(|link| link.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_section = || anchors(&fs::read_to_string(&file).unwrap()).any(|anchor| anchor == section);
            assert!(file.exists() && (section.is_empty() || has_section()), "{} links to {link}", path.display());
        }
    }
    assert!(run > 20, "only {run} commands were found");
}

#[test]
fn the_short_help_of_bake_fits_one_screen_and_the_long_has_the_rest() {
    let help = |option| {
        let output = Command::new(env!("CARGO_BIN_EXE_ikbake")).args(["bake", option]).env("COLUMNS", "80").output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let (short, long) = (help("-h"), help("--help"));
    // A terminal's width wins over `COLUMNS`, so rows are counted as they would wrap.
    assert!(short.lines().map(|line| line.len().div_ceil(80).max(1)).sum::<usize>() <= 28, "{short}");
    assert!(short.contains("--onto") && !short.contains("--sweeps") && long.contains("--sweeps"));
}
