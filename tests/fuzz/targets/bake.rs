#![no_main]

#[path = "../../all/hostile/verdict.rs"]
mod verdict;

use std::path::Path;

use ikbake::batch::{Job, JobFile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (folder, samples) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../samples"));
    let (file, out) = (folder.path().join("input"), folder.path().join("out"));
    std::fs::write(&file, bytes).unwrap();
    // A job file is only read, since it may name any path.
    drop(JobFile::read(&file));

    let (source, hero) = (Job::new([&file]), samples.join("characters/chibi.glb"));
    let walk = Job::new([samples.join("moves.motn")]).clip("run");
    let [mut as_ground, mut as_profile] = [(); 2].map(|()| walk.clone().onto(&hero));
    (as_ground.ground, as_profile.profiles) = (Some(file.clone()), vec![file.clone()]);
    let scripted = Job::new([samples.join("scripts/lift.pose")]).onto(&file);
    let mut as_model = Job::new([samples.join("mmd/march.vmd")]);
    as_model.model = Some(file.clone());
    for job in [source.clone(), source.onto(hero), walk.onto(&file), scripted, as_ground, as_profile, as_model] {
        verdict::judge(&job, &out);
    }
});
