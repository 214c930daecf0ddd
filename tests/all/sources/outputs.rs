//! VRM Animation files and Shenmue banks, read back.

use ikbake::ErrorKind;
use ikbake::batch::{BakeOptions, Job, bake};
use ikbake::export::Tolerance;
use ikbake::import::Source;

use super::{bake_to, baked, lanky, open, try_bake, worst_on_lanky};
use crate::support::bvh_style::Style;
use crate::support::sample;

#[test]
fn a_vrma_rests_in_a_t_pose_and_keys_only_what_vrm_allows() {
    let folder = tempfile::tempdir().unwrap();
    let take = Style { splayed: true, units_per_metre: Some(100.0), ..Style::default() }.save(folder.path());
    let with_arms_down = Job::new([&take]).onto(sample("characters/stocky.glb"));
    for job in [with_arms_down, Job::new([&take])] {
        let vrma = open(bake_to(&job, &folder.path().join("walk.vrma")));
        let block = vrma.gltf.as_json().extensions.as_ref().unwrap().others["VRMC_vrm_animation"].clone();
        let rest = |bone: &str| {
            vrma.play(None, 0.0).position(block["humanoid"]["humanBones"][bone]["node"].as_u64().unwrap() as usize)
        };
        assert!((rest("leftHand") - rest("leftUpperArm")).normalize().x > 0.9999);
        assert!(
            (rest("rightUpperLeg") - rest("rightFoot")).normalize().y > 0.9999
                && (0.03..0.15).contains(&rest("rightFoot").y)
        );
        for target in vrma.animation("walk").channels().map(|channel| channel.target()) {
            assert!(target.property() == gltf::animation::Property::Rotation || target.node().name() == Some("hips"));
        }
    }
    let [direct, through] = [take, folder.path().join("walk.vrma")].map(|clip| baked(&Job::new([clip]).onto(lanky())));
    let (metres, degrees) = worst_on_lanky([(&direct, "walk"), (&through, "walk")]);
    assert!(metres < 0.01 && degrees < 3.0, "{metres} m and {degrees}°");
}

#[test]
fn several_clips_need_a_folder_of_vrma_files() {
    let (folder, job) = (tempfile::tempdir().unwrap(), Job::new([sample("moves.motn")]).clip("turn*"));
    let refusal = &try_bake(&job, &folder.path().join("one.vrma")).notes.errors[0];
    assert!(refusal.kind == ErrorKind::Usage && refusal.message.contains("--vrma"));
    let mut options = BakeOptions::to(folder.path());
    options.vrma = true;
    let written = bake(&job, &options, &|_, _| {}).unwrap().outputs;
    let names: Vec<_> = written.iter().map(|file| file.path.file_name().unwrap().to_str().unwrap()).collect();
    assert_eq!(names, ["moves_AKI@turn_left.vrma", "moves_AKI@turn_right.vrma"]);
}

/// Bakes one clip to a bank and back. Returns how far each joint is on each frame from the clip
/// retargeted straight onto that family, and the bank's size over that of 30 Hz `f32` FK tracks.
pub fn through_a_bank(job: &Job, family: &str, tolerance: Option<f32>) -> (Vec<f64>, f64) {
    let folder = tempfile::tempdir().unwrap();
    let mut options = BakeOptions::to(folder.path().join("bank.motn"));
    options.family = Some(family.into());
    options.bank_tolerance = tolerance.map_or(options.bank_tolerance, Tolerance);
    let bank = bake(job, &options, &|_, _| {}).unwrap().outputs.remove(0);
    let (name, own) = (&bank.clips[0].name, bake_to(&Job::new([&bank.path]), &folder.path().join("own.glb")));
    let both = baked(&job.clone().onto(own));
    let joints: Vec<_> = both.gltf.skins().next().unwrap().joints().map(|joint| joint.index()).collect();
    let errors = super::differences([(&both, name), (&both, &format!("{name}_2"))], &joints, 30.0);
    let tracks = errors.len() / joints.len() * (16 * joints.len() + 12);
    (errors.into_iter().map(|(metres, _)| metres).collect(), bank.bytes as f64 / tracks as f64)
}

#[test]
fn a_bank_plays_back_within_its_tolerance_on_each_layout_of_family() {
    // These have the right arm first, no toes, and a child's build.
    for (family, clip) in
        [("YKI", "walk"), ("yki", "sit_down"), ("JIJ", "kick"), ("man-11", "turn_left"), ("8", "clap")]
    {
        let (errors, size) = through_a_bank(&Job::new([sample("moves.motn")]).clip(clip), family, None);
        let near = errors.iter().filter(|&&error| error < 0.0065).count();
        assert!(
            near * 100 >= errors.len() * 99 && size < 0.2,
            "{clip} on {family}: {near} of {}, size {size}",
            errors.len()
        );
    }
    let wave = Job::new([sample("moves.motn")]).clip("wave");
    let [(fine, large), (coarse, small)] = [0.002, 0.02].map(|metres| through_a_bank(&wave, "YKI", Some(metres)));
    let worst = |errors: Vec<f64>| errors.into_iter().fold(0.0, f64::max);
    assert!(large > 1.3 * small && worst(fine) < worst(coarse));
}

#[test]
fn a_bank_has_goals_loops_and_plain_names() {
    let folder = tempfile::tempdir().unwrap();
    let take = folder.path().join("歩 walk.bvh");
    std::fs::write(&take, Style::default().text()).unwrap();
    let job = Job::new([take, sample("moves.motn")]).clip("*walk");
    let bank = Source::open(bake_to(&job, &folder.path().join("bank.motn"))).unwrap();
    let clips = [0, 1].map(|index| bank.clip(index).unwrap().0).map(|clip| (clip.name, clip.goals.len(), clip.looping));
    assert_eq!(clips, [("__walk".into(), 6, false), ("walk".into(), 6, true)]);

    let mut options = BakeOptions::to(folder.path().join("bank.motn"));
    assert!(bake(&job.clone().onto(lanky()), &options, &|_, _| {}).unwrap_err().message.contains("--family"));
    options.family = Some("CAT".into());
    assert!(bake(&job, &options, &|_, _| {}).unwrap_err().message.contains("human rig families, AKI, TOG"));
}
