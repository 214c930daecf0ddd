//! Every kind of input, cut short and mutated, in every place that it can take in a job.
//!
//! An input that fails is kept in `target/tmp`. `IKBAKE_SEED` gives other mutations.

mod cuts;
mod damage;
mod findings;
mod limits;
mod safety;
mod verdict;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use ikbake::batch::{InspectOptions, Job, JobFile, SnapshotOptions, inspect, preview, snapshot};
use ikbake::review::preview::PreviewOptions;

use self::verdict::judge;
use crate::mmd::doll::{Doll, leg_pmd, moved, turned, weighted};
use crate::support::bvh_style::Style;
use crate::support::{Studio, sample};

const VPD: &str = "Vocaloid Pose Data file\n\ndoll.osm;\n1;\n\nBone0{root\n0,-1,0;\n0,0.6,0,0.8;\n}\n";

/// Takes a file and a folder for outputs, and returns whether it worked.
type Use = Box<dyn Fn(&Path, &Path) -> bool>;

/// A sound file, and what to do with its damaged copies.
struct Trial {
    file: PathBuf,
    using: Use,
}

fn baking(file: &Path, job: impl Fn(&Path) -> Job + 'static) -> Trial {
    Trial { file: file.into(), using: Box::new(move |file, out| judge(&job(file), out)) }
}

fn looking(file: &Path) -> Trial {
    let using = |file: &Path, out: &Path| {
        let options = PreviewOptions { cell: [48, 64], frames: 2, skeleton: true, ..PreviewOptions::default() };
        drop(preview(&Job::new([file]), options, &out.join("sheet.png"), &|_, _| {}));
        inspect(file, &InspectOptions::default()).is_ok()
    };
    Trial { file: file.into(), using: Box::new(using) }
}

fn walk() -> Job {
    Job::new([sample("moves.motn")]).clip("walk")
}

fn lanky() -> PathBuf {
    sample("characters/lanky.glb")
}

fn with(mut job: Job, change: impl FnOnce(&mut Job)) -> Job {
    change(&mut job);
    job
}

/// The files of a folder of samples, without the TOML beside them.
fn samples(folder: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> = sample(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| JobFile::is_named(file) == (folder == "jobs"));
    files.sort();
    files
}

fn sources(studio: &Studio) -> Vec<Trial> {
    let [glb, vrma] = ["walk.glb", "walk.vrma"].map(|name| studio.file(name, ""));
    assert!(judge(&walk().onto(lanky()), &glb) && judge(&walk(), &vrma));
    let (bvh, vpd) = (studio.file("walk.bvh", Style::default().text()), studio.file("pose.vpd", VPD));
    let mut trials = Vec::new();
    for file in [sample("moves.motn"), sample("scripts/greet.pose"), glb, vrma, bvh] {
        let converting = |name| Trial {
            file: file.clone(),
            using: Box::new(move |file, out| judge(&Job::new([file]).clip(first_clip(file)), &out.join(name))),
        };
        trials.extend([converting("out.motn"), converting("out.vrma"), looking(&file)]);
        trials.push(baking(&file, |file| Job::new([file])));
        trials.push(baking(&file, |file| Job::new([file]).onto(lanky())));
    }
    studio.run(0, "bake samples/moves.motn --clip walk --compress meshopt -o packed.glb");
    trials.push(baking(&studio.locate("packed.glb"), |file| Job::new([file]).onto(lanky())));
    trials.push(baking(&vpd, |file| Job::new([file])));
    trials
}

fn first_clip(file: &Path) -> &'static str {
    if file.ends_with("moves.motn") { "walk" } else { "*" }
}

fn characters(_: &Studio) -> Vec<Trial> {
    let (hound, mut trials) = (sample("creatures/hound.glb"), Vec::new());
    for file in samples("characters") {
        trials.extend([baking(&file, |file| walk().onto(file)), looking(&file)]);
    }
    trials
        .push(baking(&lanky(), |file| with(walk().onto(file), |job| job.ground = Some(sample("scenery/trail.gltf")))));
    trials.push(baking(&lanky(), |file| Job::new([sample("scripts/greet.pose")]).onto(file)));
    trials.push(baking(&hound, |file| Job::new([file]).onto(sample("creatures/marten.glb"))));
    for file in samples("creatures") {
        trials.extend([baking(&file, |file| Job::new([sample("creatures/hound.glb")]).onto(file)), looking(&file)]);
    }
    trials
}

fn scenery(_: &Studio) -> Vec<Trial> {
    let ball = JobFile::read(sample("jobs/ball.toml")).unwrap().job;
    let prop = |index: usize| {
        let (file, ball) = (ball.props[index].file.clone(), ball.clone());
        baking(&file, move |file| with(ball.clone(), |job| job.props[index].file = file.into()))
    };
    let ground = |file: &Path| with(walk().onto(lanky()), |job| job.ground = Some(file.into()));
    vec![prop(0), prop(1), baking(&sample("scenery/trail.gltf"), ground), looking(&sample("scenery/ball.gltf"))]
}

fn rigs_and_scripts(_: &Studio) -> Vec<Trial> {
    let mut trials = Vec::new();
    for (rig, script) in [("cart", "drive"), ("crane", "lift"), ("ropes", "shake"), ("snake", "slither")] {
        let mut files = vec![sample(&format!("scripts/{script}.pose")), sample(&format!("rigs/{rig}.rig"))];
        files.extend(Some(sample(&format!("rigs/{rig}.toml"))).filter(|profile| profile.exists()));
        for index in 0..files.len() {
            let sound = files.clone();
            trials.push(baking(&files[index], move |file| {
                let mut files = sound.clone();
                files[index] = file.into();
                with(Job::new([&files[0]]).onto(&files[1]), |job| job.profiles = files[2..].to_vec())
            }));
        }
        trials.push(looking(&files[1]));
    }
    trials
}

fn mmd(studio: &Studio) -> Vec<Trial> {
    let keys = [
        moved("左足ＩＫ", 0, [0.0; 3]),
        moved("左足ＩＫ", 9, [0.0, 3.0, -2.0]),
        turned("首", 5, [0.0, 1.0, 0.0], 30.0),
    ];
    let mut doll = Doll::new(keys);
    doll.motion.morphs.push(weighted("あ", 4, 1.0));
    let pmx = studio.file("doll.pmx", doll.model.to_bytes().unwrap());
    let vmd = studio.file("dance.vmd", doll.motion.to_bytes().unwrap());
    let job = with(Job::new([&vmd]), |job| job.model = Some(pmx.clone()));
    let [own, on_pmd, onto, as_motion] = [job.clone(), job.clone(), job.clone().onto(lanky()), job];
    let [model, motion] = [&pmx, &vmd].map(|file| std::fs::read(file).unwrap());
    let zip = crate::mmd::archives::zip(&[("a/doll.pmx", &model, model.len()), ("dance.vmd", &motion, motion.len())]);
    vec![
        baking(&studio.file("all.zip", zip), |file| with(Job::new([file]), |job| job.model = Some(file.into()))),
        baking(&pmx, move |file| with(own.clone(), |job| job.model = Some(file.into()))),
        baking(&pmx, move |file| with(onto.clone(), |job| job.model = Some(file.into()))),
        baking(&studio.file("leg.pmd", leg_pmd()), move |file| {
            with(on_pmd.clone(), |job| job.model = Some(file.into()))
        }),
        baking(&pmx, |file| walk().onto(file)),
        baking(&vmd, move |file| with(as_motion.clone(), |job| job.clips = vec![file.into()])),
        baking(&vmd, |file| Job::new([file]).onto(lanky())),
        baking(&sample("mmd/doll.pmx"), |file| {
            with(Job::new([sample("mmd/march.vmd")]), |job| job.model = Some(file.into()))
        }),
        looking(&pmx),
        looking(&vmd),
    ]
}

fn fbx(studio: &Studio) -> Vec<Trial> {
    let binary = sample("fbx/robot.fbx");
    let tree = ikbake_formats::fbx::Fbx::read(&std::fs::read(&binary).unwrap()).unwrap();
    let mut trials = Vec::new();
    for file in [binary, studio.file("text.fbx", crate::fbx::as_text(&tree))] {
        let writing = |name, job: fn(&Path) -> Job| Trial {
            file: file.clone(),
            using: Box::new(move |file, out| judge(&job(file), &out.join(name))),
        };
        let [own, onto]: [fn(&Path) -> Job; 2] = [|file| Job::new([file]), |file| walk().onto(file)];
        trials.extend([baking(&file, own), baking(&file, onto), looking(&file)]);
        trials.extend([writing("out.fbx", own), writing("out.fbx", onto), writing("out.bvh", onto)]);
        trials.push(baking(&file, |file| Job::new([file]).onto(lanky())));
    }
    trials
}

fn settings(studio: &Studio) -> Vec<Trial> {
    let mut trials = Vec::new();
    for file in samples("jobs") {
        let using = |file: &Path, out: &Path| JobFile::read(file).is_ok_and(|file| judge(&file.job, out));
        let text = std::fs::read_to_string(&file).unwrap().replace("../", "");
        trials.push(Trial {
            file: studio.file(&file.file_name().unwrap().to_string_lossy(), text),
            using: Box::new(using),
        });
    }
    let mut options = InspectOptions::default();
    let profile = options.profile.insert(trials[0].file.with_file_name("lanky.toml")).clone();
    inspect(lanky(), &options).unwrap();
    trials.push(baking(&profile, |file| with(walk().onto(lanky()), |job| job.profiles.push(file.into()))));

    let folder = profile.with_file_name("snapshots");
    snapshot(&walk(), &SnapshotOptions::write(&folder), &|_, _| {}).unwrap();
    let only_entry = |folder: &Path| folder.read_dir().unwrap().next().unwrap().unwrap().path();
    let written = only_entry(&only_entry(&folder));
    let file = studio.file("walk.snap", std::fs::read(&written).unwrap());
    let using = move |file: &Path, _: &Path| {
        std::fs::copy(file, &written).unwrap();
        let mut options = SnapshotOptions::write(&folder);
        options.check = true;
        snapshot(&walk(), &options, &|_, _| {}).is_ok_and(|report| report.notes.errors.is_empty())
    };
    trials.push(Trial { file, using: Box::new(using) });
    trials
}

/// Cuts each file at `cuts` lengths, or at every length if it is `small`, and mutates it `mutations` times.
fn run(trials: fn(&Studio) -> Vec<Trial>, small: usize, cuts: usize, mutations: usize) {
    let seed = std::env::var("IKBAKE_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (studio, mut random, mut failures) = (Studio::new(), fastrand::Rng::with_seed(seed), Vec::new());
    // Job files find the samples beside them.
    let scratch = tempfile::tempdir().unwrap();
    for file in ["characters", "scenery"].into_iter().flat_map(samples).chain([sample("moves.motn")]) {
        let copy = scratch.path().join(file.strip_prefix(sample("")).unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(file, copy).unwrap();
    }
    for (number, Trial { file, using }) in trials(&studio).into_iter().enumerate() {
        let (sound, name) = (std::fs::read(&file).unwrap(), file.file_name().unwrap().to_string_lossy());
        let (copy, out) = (scratch.path().join(&*name), scratch.path().join("out"));
        let attempt = |bytes: &[u8]| {
            std::fs::write(&copy, bytes).unwrap();
            catch_unwind(AssertUnwindSafe(|| using(&copy, &out)))
        };
        assert!(attempt(&sound).unwrap(), "trial {number} fails with {name} as it is");
        let stride = if sound.len() <= small { 1 } else { sound.len().div_ceil(cuts) };
        let shortened = (random.usize(..stride)..sound.len()).step_by(stride).map(|length| sound[..length].to_vec());
        for (case, bytes) in shortened.chain((0..mutations).map(|_| damage::mutate(&sound, &mut random))).enumerate() {
            if let Err(cause) = attempt(&bytes) {
                let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{number}-{case}-{name}"));
                std::fs::write(&kept, bytes).unwrap();
                let message = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref().copied());
                failures.push(format!("{}: {}", kept.display(), message.unwrap_or_default()));
            }
        }
        attempt(&sound).unwrap();
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

macro_rules! tests {
    ($($trials:ident)*) => {
        mod briefly {
            $(#[test] fn $trials() { super::run(super::$trials, 0, 4, 8) })*
        }
        mod at_length {
            $(#[test] #[ignore = "takes a minute"] fn $trials() { super::run(super::$trials, 1000, 40, 150) })*
        }
    };
}

tests!(sources characters scenery rigs_and_scripts mmd fbx settings);
