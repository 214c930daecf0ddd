//! Long clips, which are solved in windows. Here windows are short, and are compared with the clip solved whole.

use ikbake::edit::Edit;
use ikbake::follow::{ChainSpec, Mode};
use ikbake::retarget::Travel;
use ikbake::review::preview::PreviewOptions;
use ikbake::review::snapshot::Margin;
use ikbake::wheel::WheelSpec;
use ikbake::{
    Access, Cancel, Character, ClipPart, ExportOptions, Format, Hold, Partner, PinRule, Scene, SolvedClip, Source,
    SourceClip, Target, TargetOptions,
};

use crate::support::bvh_style::{Style, walk};
use crate::support::sample;

fn character(path: &str) -> Character {
    Character::open(sample(path), Access::OwnFolder).unwrap()
}

fn target(path: &str, change: impl FnOnce(&mut TargetOptions)) -> Target {
    let mut options = TargetOptions::default();
    change(&mut options);
    Target::new(character(path), options).unwrap()
}

fn repeated(clip: &SourceClip, times: usize) -> SourceClip {
    let mut edit = Edit::default();
    edit.repeat = Some(times);
    clip.edit(edit).unwrap()
}

fn moves(name: &str) -> SourceClip {
    Source::open(sample("moves.motn")).unwrap().find(name).unwrap()
}

/// It is cut short of a loop, whose ends are closed in another way when they are in different windows.
fn many_strides(name: &str) -> SourceClip {
    let mut edit = Edit::default();
    edit.trim = Some("0..1270".parse().unwrap());
    repeated(&moves(name), 40).edit(edit).unwrap()
}

/// Some 40 seconds of walking round, with stops.
fn routine() -> SourceClip {
    let names = ["walk", "walk", "kick", "turn_left", "run", "clap", "walk", "wave"].into_iter().cycle().take(32);
    let parts = Vec::from_iter(names.map(|name| ClipPart { clip: moves(name), edit: Edit::default(), overlay: None }));
    SourceClip::join("routine", &parts, None).unwrap()
}

/// A clip solved whole, and in the shortest windows that there are.
fn both(target: &Target, clip: &SourceClip) -> [SolvedClip; 2] {
    let solved = [None, Some(1)].map(|window| {
        let mut clip = clip.clone();
        clip.options.window = window;
        target.play(&clip).unwrap()
    });
    assert!(solved[0].frames() > 1024 && solved[0].frames() == solved[1].frames());
    solved
}

/// The farthest apart that they have any joint, and the most that such a gap changes on one frame, in millimetres.
fn gaps([whole, windowed]: &[SolvedClip; 2]) -> (f32, f32) {
    let mut worst = (0.0f32, 0.0f32);
    for joint in 0..whole.rig().joints().len() {
        let gap = |frame| [whole, windowed].map(|it| it.transform(joint, frame).translation.vector);
        let gaps = Vec::from_iter((0..whole.frames()).map(gap).map(|[a, b]| (a - b) * 1e3));
        worst = gaps
            .windows(2)
            .fold(worst, |(gap, jump), two| (gap.max(two[1].norm()), jump.max((two[1] - two[0]).norm())));
    }
    worst
}

#[track_caller]
fn assert_alike(solved: &[SolvedClip; 2], gap: f32, jump: f32) {
    let found = gaps(solved);
    println!("{}: {found:?}", std::panic::Location::caller());
    assert!(found.0 < gap && found.1 < jump, "{found:?}");
}

/// A file's first clip, as it was written.
fn reopened(bytes: Vec<u8>, format: Format) -> SolvedClip {
    let name = format!("out.{}", format.extension());
    let clip = Source::from_bytes(bytes, name, &Default::default()).unwrap().pick(0).unwrap();
    Target::own_rig(&clip, Default::default()).unwrap().play(&clip).unwrap()
}

#[test]
fn travel_contacts_and_figures_are_those_of_the_whole_clip() {
    let (hero, mut clip) = (target("characters/stocky.glb", |it| it.root_motion = true), routine());
    for (travel, mirror) in [(Travel::Hips, false), (Travel::Root, true), (Travel::InPlace, false)] {
        (clip.options.travel, clip.options.mirror) = (travel, mirror);
        let solved = both(&hero, &clip);
        assert_alike(&solved, 1.0, 0.5);
        let [whole, windowed] = solved.each_ref().map(|it| hero.export([it], Format::Glb).unwrap().clips.remove(0));
        assert_eq!((&whole.events, whole.looping), (&windowed.events, windowed.looping));
        assert!((whole.ground_speed.unwrap() / windowed.ground_speed.unwrap() - 1.0).abs() < 0.05);
        assert!((whole.quality.penetration_cm.unwrap() - windowed.quality.penetration_cm.unwrap()).abs() < 0.1);
        let [whole, windowed] = solved.each_ref().map(|it| {
            let mut contacts = it.contacts().to_vec();
            contacts.sort_by_key(|contact| (contact.joint, contact.frames.start));
            contacts
        });
        assert_eq!(whole, windowed);
    }
}

#[test]
fn a_cycle_in_place_travels_at_one_speed() {
    let mut clip = many_strides("walk_in_place");
    clip.options.travel = Travel::FromFeet;
    assert_alike(&both(&target("characters/lanky.glb", |_| {}), &clip), 3.0, 1.0);
}

#[test]
fn a_drifting_floor_is_corrected_once_for_all_windows() {
    let (rig, poses) = walk();
    let steps = poses.timing().frames() - 1;
    let stride = poses.position(0, steps) - poses.position(0, 0);
    let text = Style::default().text_of(&rig, 40 * steps, |joint, frame| {
        let mut world = poses.world(joint, frame % steps);
        world.translation.vector += stride * (frame / steps) as f32;
        world.translation.vector.y += 0.25 * (frame as f32 / 300.0).sin().powi(2);
        world
    });
    let clip = Source::from_bytes(text.into(), "drift.bvh", &Default::default()).unwrap().pick(0).unwrap();
    assert_alike(&both(&target("characters/lanky.glb", |_| {}), &clip), 1.0, 0.5);
}

#[test]
fn every_format_joins_its_windows() {
    let (hero, mmd) = (target("characters/chibi.glb", |_| {}), Target::mmd(Default::default()).unwrap());
    for (target, format, gap) in [
        (&hero, Format::Glb, 1.0),
        (&hero, Format::Vrma, 1.0),
        (&hero, Format::Bvh, 1.0),
        #[cfg(feature = "fbx")]
        (&hero, Format::Fbx, 1.0),
        (&mmd, Format::Vmd, 1.0),
    ] {
        let mut options = ExportOptions::from(format);
        options.tolerance.0 = 1e-5;
        let files = both(target, &routine()).map(|it| target.export([&it], options.clone()).unwrap().to_bytes());
        assert!(files[1].len() < files[0].len() * 11 / 10, "{format:?}");
        assert_alike(&files.map(|bytes| reopened(bytes, format)), gap, gap);
    }
}

#[test]
fn so_do_snapshots_and_previews() {
    let solved = both(&target("characters/chibi.glb", |_| {}), &routine());
    let [whole, windowed] = solved.each_ref().map(|it| it.snapshot().unwrap());
    assert_eq!(windowed.changes_since(&whole, Margin { millimetres: 1.0, degrees: 1.0 }), []);
    let [whole, windowed] = solved.each_ref().map(|it| {
        let options = PreviewOptions { at: vec![0, 700, 1100], goals: true, contacts: true, ..Default::default() };
        image::load_from_memory(&ikbake::draw(&[it], options, &|_, _| {}, &Cancel::default()).unwrap()).unwrap()
    });
    let differing = whole.as_bytes().iter().zip(windowed.as_bytes()).filter(|(a, b)| a.abs_diff(**b) > 32);
    assert!(differing.count() < 200);
}

#[test]
fn pins_and_uneven_ground_go_on_from_window_to_window() {
    let (mut scene, mut partner, mut pin) = (Scene::default(), Partner::default(), PinRule::default());
    // Two floors, of which a ramp leads to the upper.
    let corners = [[-9.0, 0.0, -9.0], [-9.0, 0.0, 99.0], [9.0, 0.0, 99.0], [9.0, 0.0, -9.0f32]];
    let ramp = [[-9.0, 0.0, 1.0], [-9.0, 9.8, 99.0], [9.0, 9.8, 99.0], [9.0, 0.0, 1.0f32]];
    let points =
        Vec::from_iter([corners, ramp].iter().flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|at| quad[at])).flatten());
    let json = serde_json::json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "buffers": [{"byteLength": 144}], "bufferViews": [{"buffer": 0, "byteLength": 144}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3",
            "min": [-9, 0, -9], "max": [9, 9.8, 99]}],
    });
    let bin = Some(Vec::from_iter(points.iter().flat_map(|part| part.to_le_bytes())).into());
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    let ground = gltf::Glb { header, json: json.to_string().into_bytes().into(), bin }.to_vec().unwrap();
    scene.set_ground(Character::from_bytes(ground, "ramp.glb", Access::OwnFolder).unwrap()).unwrap();
    (partner.name, partner.at) = ("guard".into(), [0.7, 0.0, 0.0]);
    scene.add_partner(&partner, character("characters/lanky.glb"), Some(many_strides("walk")), false).unwrap();
    (pin.hold, pin.on, pin.joint) = (Hold::LeftHand, Some("guard".into()), Some("rightHand".into()));
    pin.frames = "300..900".parse().unwrap();
    scene.add_pin(&pin).unwrap();

    let solved = both(&target("characters/lanky.glb", |it| it.scene = scene.into()), &many_strides("walk"));
    assert!(solved[1].transform(solved[1].contacts()[0].joint, 1200).translation.y > 3.0);
    // On a slope, a millimetre at the hips is a centimetre at a straight knee.
    assert_alike(&solved, 15.0, 15.0);
}

#[test]
fn a_pin_is_missed_on_one_stretch_across_windows() {
    let (mut scene, mut pin) = (Scene::default(), PinRule::default());
    (pin.hold, pin.at, pin.frames) = (Hold::LeftHand, [0.0, 9.0, 0.0], "300..900".parse().unwrap());
    scene.add_pin(&pin).unwrap();
    let solved = both(&target("characters/lanky.glb", |it| it.scene = scene.into()), &many_strides("walk_in_place"));
    let [whole, windowed] = solved.map(|it| it.quality().pins_missed.remove(0).frames);
    assert!(whole.len() == 1 && whole == windowed, "{whole:?} {windowed:?}");
}

#[test]
fn physics_has_settled_by_the_time_a_window_shows() {
    assert_alike(&both(&target("mmd/doll.pmx", |_| {}), &routine()), 10.0, 3.0);
}

#[test]
fn a_loop_ends_as_it_began() {
    let [_, solved] = both(&target("mmd/doll.pmx", |_| {}), &repeated(&moves("walk"), 40));
    let (last, foot) = (solved.frames() - 1, solved.contacts()[0].joint);
    let hips = solved.rig().joint_for(ikbake::rig::Bone::Hips).unwrap();
    for joint in (0..solved.rig().joints().len()).filter(|&joint| joint == foot || solved.rig().carries(hips, joint)) {
        let [start, end] = [0, last].map(|at| solved.transform(hips, at).inv_mul(&solved.transform(joint, at)));
        assert!((start.translation.vector - end.translation.vector).norm() < 1e-3, "{joint}");
    }
}

#[test]
fn wheels_keep_their_turn_and_a_snake_its_shape() {
    let mut snake = ChainSpec::new("bone0");
    snake.mode = Mode::Path;
    let (mut wheels, mut follow) = (TargetOptions::default(), TargetOptions::default());
    (wheels.wheels, follow.follow) = (vec![WheelSpec::new("bone2")], vec![snake]);
    for (rig, options) in [("rigs/cart.rig", wheels), ("rigs/snake.rig", follow)] {
        // It stands still for longer than a window.
        let script = "step 0.2\ncc, cc, f\nrepeat 2\nc, c, f\nrepeat 3\nstep 40\nf, b\nstep 0.2\nf\nrepeat 9";
        let script = Source::from_bytes(script.into(), "go.pose", &Default::default()).unwrap().pick(0).unwrap();
        let plain = target(rig, |_| {});
        let bytes = plain.export([&plain.play(&script).unwrap()], Format::Glb).unwrap().to_bytes();
        let clip = Source::from_bytes(bytes, "go.glb", &Default::default()).unwrap().pick(0).unwrap();
        assert_alike(&both(&Target::own_rig(&clip, options).unwrap(), &clip), 4.0, 3.0);
    }
}

#[test]
fn a_long_clip_is_trimmed_and_overlaid_in_stretches() {
    let long = repeated(&moves("walk"), 400);
    let edited = |trim: &str| {
        let mut edit = Edit::default();
        (edit.trim, edit.overlay) = (Some(trim.parse().unwrap()), Some("walk_in_place".into()));
        let clip = long.edit(edit).unwrap();
        Target::own_rig(&clip, Default::default()).unwrap().play(&clip).unwrap()
    };
    // The overlay comes round every 32 frames, and the first stretch ends after 12,288.
    let (all, end) = (edited("10..12700"), edited("12170..12700"));
    assert_eq!((all.frames(), end.frames()), (12_691, 531));
    for (joint, frame) in (0..all.rig().joints().len()).flat_map(|joint| (0..531).map(move |frame| (joint, frame))) {
        let [a, b] =
            [all.transform(joint, 12_160 + frame), end.transform(joint, frame)].map(|it| it.translation.vector);
        assert!((a - b).norm() < 2e-3, "joint {joint} on frame {frame}");
    }
}

#[test]
fn what_is_too_long_for_a_format_is_refused() {
    let hero = Target::shenmue(ikbake::export::Family::named("AKI").unwrap(), Default::default()).unwrap();
    let mut clip = repeated(&moves("walk"), 1100);
    clip.options.window = Some(1);
    let error = hero.play(&clip).unwrap().encode(&Format::Motn.into()).unwrap_err();
    assert!(error.message.contains("35201 frames at 30 a second"), "{error}");
}

#[test]
fn a_clip_for_a_bank_is_solved_on_all_its_frames() {
    let hero = Target::shenmue(ikbake::export::Family::named("AKI").unwrap(), Default::default()).unwrap();
    let mut film = moves("walk");
    film.options.frame_rate = Some(24.0);
    assert_eq!(hero.play(&film).unwrap().poses().timing().rate(), 30.0);
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let (hero, mut clip) = (target("mmd/doll.pmx", |_| {}), routine());
    (clip.options.window, clip.options.frame_rate) = (Some(1), Some(60.0));
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| hero.export([&hero.play(&clip).unwrap()], Format::Glb).unwrap().to_bytes())
    });
    assert!(one == three);
}
