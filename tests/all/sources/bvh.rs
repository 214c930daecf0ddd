//! BVH takes, written in every way, against the motion that they were written from.

use std::f32::consts::{FRAC_PI_2, PI};

use ikbake::batch::{InspectOptions, Job, inspect};
use ikbake::import::Source;
use ikbake::math::Quat;
use ikbake::profile::{Direction, Positions, Rest};
use ikbake::solve::solve;

use super::{baked, lanky, try_bake, worst_on_lanky};
use crate::support::bvh_style::{Style, walk};

fn styles() -> Vec<Style> {
    let (plain, z_up) = (Style::default(), Quat::from_euler_angles(FRAC_PI_2, 0.0, 0.0));
    let centimetres = Style { units_per_metre: Some(100.0), ..plain };
    vec![
        plain,
        Style { axes: z_up, ..centimetres },
        Style { axes: z_up, turns_only_the_root: true, ..plain },
        Style { axes: Quat::from_euler_angles(0.0, PI, 0.0), units_per_metre: Some(1.0 / 0.0254), ..plain },
        Style { positions_add: true, calibration_frame: true, ..centimetres },
        Style { six_channels: true, floor: -0.9, ..plain },
        Style { six_channels: true, positions_add: true, ..plain },
        Style { splayed: true, floor: 0.2, ..centimetres },
        Style { bones_along_x: true, six_channels: true, ..centimetres },
        Style { bones_along_x: true, calibration_frame: true, axes: z_up, ..plain },
    ]
}

#[test]
fn every_way_of_writing_a_take_gives_the_same_motion() {
    let (folder, (true_rig, truth)) = (tempfile::tempdir().unwrap(), walk());
    let plainly = baked(&Job::new([Style::default().save(folder.path())]).onto(lanky()));
    for style in styles() {
        let path = style.save(folder.path());
        let source = Source::open(&path).unwrap();
        let (clip, rig) = source.clip(0).unwrap();
        assert_eq!((clip.name.as_str(), clip.timing), ("walk", truth.timing()), "{style:?}");
        let poses = solve(rig, &clip).unwrap();
        for (joint, frame) in true_rig.shown_joints().flat_map(|(joint, _)| (0..33).map(move |frame| (joint, frame))) {
            let own = rig.joint_named(&true_rig.joints()[joint].name).unwrap();
            let miss = poses.position(own, frame) - truth.position(joint, frame);
            // Where the floor is not at zero, the thickness of the soles is a guess.
            let doubt = if style.floor == 0.0 { 0.005 } else { 0.04 };
            assert!(miss.xz().norm() < 1e-3 && miss.y.abs() < doubt, "{miss:?} in {style:?}");
        }
        let (metres, degrees) = worst_on_lanky([(&plainly, "walk"), (&baked(&Job::new([path]).onto(lanky())), "walk")]);
        assert!(metres < 0.03 && degrees < 8.0, "{metres} m and {degrees}° in {style:?}");
    }
}

#[test]
fn inspect_shows_the_choices_and_a_profile_changes_them() {
    let folder = tempfile::tempdir().unwrap();
    let (take, profile) = (styles()[4].save(folder.path()), folder.path().join("walk.toml"));
    let mut options = InspectOptions::default();
    options.profile = Some(profile.clone());
    let found = inspect(&take, &options).unwrap().bvh.unwrap();
    assert_eq!(
        (found.metres_per_unit, found.up, found.facing),
        (Some(0.01), Some(Direction::PlusY), Some(Direction::PlusZ))
    );
    assert_eq!((found.positions, found.rest, found.skip_frames), (Some(Positions::Add), Some(Rest::ZeroPose), Some(1)));

    let mut job = Job::new([&take]);
    let automatic = baked(&job);
    job.profiles.push(profile.clone());
    let written = std::fs::read_to_string(&profile).unwrap();
    let (bones, settings) = written.split_once("[bvh]").unwrap();
    std::fs::write(&profile, format!("{bones}[bvh]{}", settings.replace("# ", ""))).unwrap();
    assert!(baked(&job).gltf.blob == automatic.gltf.blob, "the choices that were shown are not those that were made");

    std::fs::write(&profile, "version = 1\nfile = '*.bvh'\n[bvh]\nskip_frames = 0\nframe_rate = 10\nfloor = -50")
        .unwrap();
    let changed = baked(&job);
    assert!((changed.duration("walk") - 3.3).abs() < 1e-6);
    let height = |player: &super::Player, time| player.play(Some("walk"), time).position(player.node("hips")).y;
    assert!((height(&changed, 0.1) - height(&automatic, 0.0) - 0.5).abs() < 0.005);
}

#[test]
fn a_profile_corrects_the_bones_of_a_source() {
    let folder = tempfile::tempdir().unwrap();
    let mut job = Job::new([Style::default().save(folder.path())]).onto(lanky());
    let automatic = baked(&job);
    job.profiles.push(folder.path().join("profile.toml"));
    std::fs::write(&job.profiles[0], "version = 1\nfile = 'walk.bvh'\n[reference]\nhead = [0, 40, 0]").unwrap();
    assert!((worst_on_lanky([(&automatic, "walk"), (&baked(&job), "walk")]).1 - 40.0).abs() < 1.0);
    std::fs::write(&job.profiles[0], "version = 1\nfile = 'walk.bvh'\n[bones]\nhead = 'haed'").unwrap();
    let errors = try_bake(&job, &folder.path().join("out")).notes.errors;
    assert!(errors[0].message.starts_with("line 4: `walk` has no joint `haed`"), "{errors:?}");
}

#[test]
fn a_wrong_frame_count_is_a_warning_and_a_corrupt_take_stops_no_other() {
    let (folder, text) = (tempfile::tempdir().unwrap(), Style::default().text());
    let rows = text.split_once("0.0333\n").unwrap().1;
    // Long enough that most of its rows are not looked at until it is decoded.
    let mut lines: Vec<_> = text.lines().chain(std::iter::repeat_n(rows, 40).flat_map(str::lines)).collect();
    let line = lines.len() - 1;
    lines[line - 1] = "0.1 0.2 oops";
    let takes =
        [("bad", lines.join("\n")), ("good", text.clone()), ("miscounted", text.replace("Frames: 33", "Frames: 90"))];
    takes.iter().for_each(|(name, text)| std::fs::write(folder.path().join(format!("{name}.bvh")), text).unwrap());

    let report = try_bake(&Job::new([folder.path()]).onto(lanky()), &folder.path().join("out"));
    let clips: Vec<_> = report.outputs[0].clips.iter().map(|clip| (clip.name.as_str(), clip.quality.frames)).collect();
    assert_eq!((clips, report.outputs[0].partial), (vec![("good", 33), ("miscounted", 33)], true));
    let [error] = &report.notes.errors[..] else { panic!("{:?}", report.notes) };
    assert!(error.to_string().contains("bad.bvh") && error.message.starts_with(&format!("line {line}:")), "{error}");
    assert!(report.notes.warnings.iter().any(|warning| warning.message == "it declares 90 frames and has 33"));
}

#[test]
fn damaged_takes_give_an_error_or_a_result() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(6));
    let texts = [0, 8].map(|style| styles()[style].text());
    for round in 0..120 {
        let mut words: Vec<_> = texts[round % 2].split_inclusive([' ', '\n']).collect();
        for _ in 0..random.usize(1..30) {
            let place = random.usize(..words.len().min(if round % 4 < 2 { 400 } else { usize::MAX }));
            if words[place].trim_end_matches(' ').parse::<f32>().is_ok() {
                words[place] = ["0 ", "1e30 ", "-3e38 ", "1e-30 ", "500 "][random.usize(..5)];
            }
        }
        std::fs::write(folder.path().join("take.bvh"), words.concat()).unwrap();
        let output = folder.path().join(["out.glb", "out.vrma", "out.motn"][round % 3]);
        let report = try_bake(&Job::new([folder.path().join("take.bvh")]), &output);
        assert_ne!(report.outputs.is_empty(), report.notes.errors.is_empty());
    }
}
