//! Whole jobs through the command line and the library, beside their floor: reading the inputs, and
//! writing as many bytes as the outputs have.
//!
//!     cargo bench --bench jobs -- [FILTER]
//!
//! It times the samples and random takes, and the corpus too if `IKBAKE_TEST_DATA` is set. Bakes are also timed in the npm
//! package if `web/build` has made it, and in the Python that `IKBAKE_BENCH_PYTHON` names.

mod cases;
mod takes;

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use cases::Case;
use ikbake::batch::{InspectOptions, JobFile, SnapshotOptions, bake, canonical_rig, inspect, preview, snapshot};
use ikbake::review::preview::PreviewOptions;
use walkdir::WalkDir;

const RUNS: usize = 3;

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with("--")).unwrap_or_default();
    let (scratch, data) = (tempfile::tempdir().unwrap(), std::env::var_os("IKBAKE_TEST_DATA").map(PathBuf::from));
    let made = scratch.path().join("made");
    fs::create_dir_all(made.join("takes")).unwrap();
    fs::write(made.join("long.bvh"), takes::random(0, 600)).unwrap();
    (1..=100).for_each(|seed| fs::write(made.join(format!("takes/{seed}.bvh")), takes::random(seed, 10)).unwrap());
    let locate = |name: &str| {
        let folder = match (name.split('/').next(), &data) {
            (Some("corpus"), Some(data)) => data,
            (Some("made"), _) => scratch.path(),
            _ => Path::new(env!("CARGO_MANIFEST_DIR")),
        };
        folder.join(name).canonicalize().unwrap_or_else(|cause| panic!("{name}: {cause}"))
    };
    println!(
        "| Job | Command | Library | Python | Node.js | Command / floor | 1 thread / 2 |\n|{}",
        " --- |".repeat(7)
    );
    let all = cases::own().into_iter().chain(data.iter().flat_map(|_| cases::on_corpus()));
    all.filter(|case| case.name.contains(&filter)).for_each(|case| measure(&case, &locate));
}

/// Writes a job file and copies of its sources into `folder`.
fn set_up(case: &Case, locate: &dyn Fn(&str) -> PathBuf, folder: &Path) -> PathBuf {
    fs::create_dir(folder.join("in")).unwrap();
    for (source, copy) in files([&locate(case.source)]).iter().flat_map(|file| (0..case.copies).map(move |n| (file, n)))
    {
        fs::copy(source, folder.join(format!("in/{copy}-{}", source.file_name().unwrap().display()))).unwrap();
    }
    let clips = Vec::from_iter(Some(case.clips).filter(|pattern| !pattern.is_empty()));
    let mut lines = vec![format!("version = 1\nsources = ['in']\nclips = {clips:?}\n{}", case.settings)];
    lines.extend(case.onto.map(|character| format!("onto = [{:?}]", locate(character))));
    lines.extend(case.model.map(|model| format!("model = {:?}", locate(model))));
    lines.extend(["bake", "preview", "snapshot"].map(|table| format!("{table}.output = 'out/{}'", case.output)));
    fs::write(folder.join("job.toml"), lines.join("\n")).unwrap();
    folder.join("job.toml")
}

fn measure(case: &Case, locate: &dyn Fn(&str) -> PathBuf) {
    let (scratch, Case { name, subcommand, .. }) = (tempfile::tempdir().unwrap(), *case);
    let (job, source, out) = (set_up(case, locate, scratch.path()), locate(case.source), scratch.path().join("out"));
    let command = |subcommand: &str, threads: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ikbake"));
        let input = if matches!(subcommand, "inspect" | "rig") { &source } else { &job };
        let output = command.args(subcommand.split(' ')).arg(input).env("RAYON_NUM_THREADS", threads).output().unwrap();
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    };
    command(subcommand.trim_end_matches(" --check"), "2");
    let file = JobFile::read(&job).unwrap();
    let (mut read, mut written) =
        (files(file.job.clips.iter().chain(&file.job.onto).chain(&file.job.model)), files([&out]));
    if subcommand.ends_with("--check") {
        read.append(&mut written);
    }
    let contents: Vec<_> = written.iter().map(|path| fs::read(path).unwrap()).collect();

    let library = || match subcommand {
        "inspect" => inspect(&source, &InspectOptions::default()).map(drop),
        "rig" => canonical_rig(&source).map(drop),
        "bake" => bake(&file.job, &file.bake, &|_, _| ()).map(drop),
        "preview" => preview(&file.job, PreviewOptions::default(), &out.join(case.output), &|_, _| ()).map(drop),
        "snapshot" => snapshot(&file.job, &SnapshotOptions::write(&out), &|_, _| ()).map(drop),
        _ => snapshot(&file.job, &SnapshotOptions::check(&out), &|_, _| ()).map(drop),
    };
    let floor = || {
        read.iter().for_each(|path| drop(black_box(fs::read(path).unwrap())));
        written.iter().zip(&contents).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    };
    let [two, one, library, floor] =
        fastest([&|| command(subcommand, "2"), &|| command(subcommand, "1"), &|| library().unwrap(), &floor]);
    let [python, node] = if subcommand == "bake" { in_packages(&job) } else { Default::default() };
    println!("| {name} | {two:.0} | {library:.0} | {python} | {node} | {:.0} | {:.1} |", two / floor, one / two);
}

/// The milliseconds that a job file's bake takes in Python and in Node.js, where their packages are at hand.
fn in_packages(job: &Path) -> [String; 2] {
    let mut keys: toml::Table = fs::read_to_string(job).unwrap().parse().unwrap();
    keys.retain(|key, _| !["version", "preview", "snapshot"].contains(&key));
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let node = root.join("web/dist/node.js").exists().then(|| "node".into());
    let scripts = [(std::env::var_os("IKBAKE_BENCH_PYTHON"), "python/benches/job.py"), (node, "benches/jobs/job.mjs")];
    scripts.map(|(program, script)| {
        let Some(program) = program else { return String::new() };
        let mut command = Command::new(program);
        command.arg(root.join(script)).args([RUNS.to_string(), serde_json::to_string(&keys).unwrap()]);
        let output = command.current_dir(job.parent().unwrap()).env("RAYON_NUM_THREADS", "2").output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        format!("{:.0}", String::from_utf8_lossy(&output.stdout).trim().parse::<f64>().unwrap())
    })
}

fn files<'a>(roots: impl IntoIterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    let entries = roots.into_iter().flat_map(WalkDir::new).flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

/// The least milliseconds that each task takes. They take turns, so that noise falls on all alike.
fn fastest<const N: usize>(tasks: [&dyn Fn(); N]) -> [f64; N] {
    let mut least = [f64::MAX; N];
    for _ in 0..RUNS {
        for (task, least) in tasks.iter().zip(&mut least) {
            let start = Instant::now();
            task();
            *least = least.min(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    least
}
