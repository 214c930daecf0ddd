//! FBX and BVH outputs, read back and compared with the glTF of the same bake.

use ikbake_formats::bvh::Bvh;
use ikbake_formats::fbx::{Fbx, Property};

use super::{STYLES, WITH_IN_BETWEEN, as_text, clip_names, names_of, objects};
use crate::samples::files::robot;
use crate::support::{Player, Studio};

const MOVES: &str = "samples/moves.motn --clip kick --clip run";

impl Studio {
    fn fbx(&self, name: &str) -> Fbx {
        Fbx::read(&self.read(name)).unwrap()
    }

    /// Bakes a job to `out.fbx` and to glTF, and checks that they put every joint in the same place on every frame.
    #[track_caller]
    pub(super) fn assert_fbx_plays_as_gltf(&self, job: &str) {
        let report = self.run(0, &format!("bake {job} -o out.glb --json")).json();
        self.run(0, &format!("bake {job} -o out.fbx"));
        let (expected, found) = (Player::new(&self.read("out.glb")), self.converted("out.fbx"));
        let [our_rest, their_rest] = [&expected, &found].map(|player| player.play(None, 0.0));
        for clip in report["outputs"][0]["clips"].as_array().unwrap().iter().map(|clip| clip["name"].as_str().unwrap())
        {
            assert!((expected.duration(clip) - found.duration(clip)).abs() < 1e-5, "{job}: {clip}");
            let moved = Vec::from_iter(expected.animation(clip).channels().map(|channel| channel.target().node()));
            let pairs = Vec::from_iter(
                moved
                    .iter()
                    .filter_map(|node| Some((node.index(), found.node(node.name().filter(|&it| it != "RootNode")?)))),
            );
            let rate =
                serde_json::from_str::<serde_json::Value>(expected.animation(clip).extras().as_ref().unwrap().get());
            let rate = rate.unwrap()["frameRate"].as_f64().unwrap();
            for time in (0..=(expected.duration(clip) * rate) as usize).map(|frame| frame as f64 / rate) {
                let [ours, theirs] = [&expected, &found].map(|player| player.play(Some(clip), time));
                for &(own, other) in &pairs {
                    let gap = (ours.position(own) - theirs.position(other)).norm();
                    let turn = ours.rotation(own) * our_rest.rotation(own).inverse();
                    let angle = turn.angle_to(&(theirs.rotation(other) * their_rest.rotation(other).inverse()));
                    assert!(gap < 1e-4 && angle < 1e-3, "{job}: {clip} at {time}, node {own}: {gap} m, {angle} rad");
                }
            }
        }
    }
}

#[test]
fn the_tree_of_nodes_survives_a_round_trip() {
    for file in STYLES.map(robot::file) {
        let bytes = file.to_bytes().unwrap();
        assert_eq!(Fbx::read(&bytes).unwrap(), file);
        assert!((0..bytes.len() - 200).step_by(37).filter(|&end| Fbx::read(&bytes[..end]).is_ok()).count() < 3);
    }
}

#[test]
fn takes_are_added_to_the_characters_own_file() {
    let studio = Studio::new();
    for mut original in STYLES.map(robot::file) {
        studio.file("robot.fbx", original.to_bytes().unwrap());
        studio.assert_fbx_plays_as_gltf(&format!("{MOVES} --onto robot.fbx"));
        let mut written = studio.fbx("out.fbx");
        assert_eq!((written.version, written.footer_code), (original.version, original.footer_code));
        for section in ["FileId", "GlobalSettings", "Objects", "Connections"] {
            let [before, after] = [&mut original, &mut written].map(|file| file.root.child_mut(section).clone());
            assert!(after.children.starts_with(&before.children) && after.properties == before.properties, "{section}");
        }
        assert_eq!(names_of(&mut written, "AnimationStack"), ["Take 001", "mixamo.com", "run", "kick"]);
        assert_eq!(names_of(&mut written, "Model"), names_of(&mut original, "Model"));

        studio.assert_fbx_plays_as_gltf(&format!("{MOVES} --onto robot.fbx --travel root"));
    }
}

#[test]
fn a_second_bake_replaces_its_own_takes_only() {
    let studio = Studio::new();
    studio.run(0, &format!("bake {MOVES} --onto samples/fbx/robot.fbx -o one.fbx"));
    studio.run(0, "bake samples/moves.motn --clip run --clip walk --onto one.fbx -o two.fbx");
    assert_eq!(
        names_of(&mut studio.fbx("two.fbx"), "AnimationStack"),
        ["Take 001", "mixamo.com", "run", "kick", "walk"]
    );
    studio.run(0, "bake samples/moves.motn --clip run --onto one.fbx -o three.fbx");
    let curves = |name| objects(&mut studio.fbx(name), "AnimationCurve").count();
    assert_eq!(curves("three.fbx"), curves("one.fbx"));
}

#[test]
fn add_keeps_the_takes_of_an_earlier_output() {
    let studio = Studio::new();
    for (onto, own) in
        [("samples/fbx/robot.fbx", &["Take 001", "mixamo.com"][..]), ("samples/characters/lanky.glb", &[])]
    {
        let bake =
            |options: &str| studio.run(0, &format!("bake samples/moves.motn --onto {onto} -o out.fbx {options}"));
        let kicking = || {
            let player = studio.converted("out.fbx");
            player.play(Some("kick"), 0.7).0
        };
        bake("--clip kick --clip run");
        let before = kicking();
        bake("--clip run --clip walk --add");
        assert_eq!(names_of(&mut studio.fbx("out.fbx"), "AnimationStack"), [own, &["run", "kick", "walk"]].concat());
        assert!(before.iter().zip(kicking()).all(|(before, after)| (before - after).norm() < 1e-4));
        bake("--clip run --clip walk").says("Dropped 1 earlier clip").says("kick");
    }
}

#[test]
fn any_other_character_gives_a_skeleton() {
    let studio = Studio::new();
    studio.file("text.fbx", as_text(&robot::file(STYLES[0])));
    for onto in ["", "--onto samples/characters/lanky.glb", "--onto text.fbx", "--onto samples/fbx/robot.fbx --no-mesh"]
    {
        studio.assert_fbx_plays_as_gltf(&format!("{MOVES} {onto}"));
        assert_eq!(objects(&mut studio.fbx("out.fbx"), "Geometry").count(), 0, "{onto}");
    }
    studio.assert_fbx_plays_as_gltf(&format!("{MOVES} --onto samples/characters/chibi.glb --fps 29.97"));
}

#[test]
fn blend_shapes_get_their_curves() {
    let studio = Studio::new();
    studio.file("text.fbx", as_text(&robot::file(WITH_IN_BETWEEN)));
    studio.file("robot.fbx", robot::file(WITH_IN_BETWEEN).to_bytes().unwrap());
    for (source, clip) in [("robot.fbx", "robot"), ("text.fbx", "text")] {
        studio.assert_fbx_plays_as_gltf(source);
        let player = studio.converted("out.fbx");
        assert_eq!(clip_names(&player), [clip]);
        let weights = player.weights(clip, player.node("Body"), 0.8).unwrap();
        assert!((weights[0] - 0.4).abs() < 5e-3 && (weights[1] - 0.6).abs() < 5e-3, "{weights:?}");
    }
}

#[test]
fn split_gives_unitys_files_of_one_take() {
    let studio = Studio::new();
    studio.run(0, &format!("bake {MOVES} --onto samples/fbx/robot.fbx --fbx --split -o out"));
    assert_eq!(studio.list("out"), ["robot@kick.fbx", "robot@run.fbx"]);
    let mut file = studio.fbx("out/robot@kick.fbx");
    assert_eq!(names_of(&mut file, "AnimationStack"), ["kick"]);
    assert_eq!(names_of(&mut file, "AnimationLayer").len(), 1);
}

#[test]
fn euler_angles_do_not_jump_in_any_sample_clip() {
    let studio = Studio::new();
    studio.run(0, "bake samples/moves.motn --onto samples/fbx/robot.fbx -o out.fbx");
    for curve in objects(&mut studio.fbx("out.fbx"), "AnimationCurve").skip(7) {
        let Property::Array(array) = &curve.child("KeyValueFloat").unwrap().properties[0] else { panic!() };
        let values = Vec::from_iter(array.bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)));
        assert!(values.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 100.0), "{values:?}");
    }
}

#[test]
fn a_bvh_take_has_the_joints_where_the_gltf_does() {
    let studio = Studio::new();
    for onto in ["", "--onto samples/characters/lanky.glb", "--onto samples/fbx/robot.fbx"] {
        let job = format!("bake samples/moves.motn --clip kick {onto}");
        studio.run(0, &format!("{job} -o kick.glb"));
        studio.run(0, &format!("{job} -o kick.bvh"));
        let (player, take) = (Player::new(&studio.read("kick.glb")), Bvh::read(&studio.read("kick.bvh")).unwrap());
        assert!((take.header.frame_time * (take.frame_count() - 1) as f64 - player.duration("kick")).abs() < 1e-5);
        for (frame, mut values) in take.frames().map(|values| values.iter().map(|&it| f64::from(it))).enumerate() {
            let (played, mut world) = (player.play(Some("kick"), frame as f64 * take.header.frame_time), Vec::new());
            for joint in &take.header.joints {
                let mut local = nalgebra::Isometry3::<f64>::from(joint.offset.map(f64::from));
                for (channel, value) in joint.channels.iter().zip(&mut values) {
                    match *channel {
                        ikbake_formats::bvh::Channel::Position(axis) => local.translation.vector[axis as usize] = value,
                        ikbake_formats::bvh::Channel::Rotation(axis) => {
                            local.rotation *= nalgebra::UnitQuaternion::new(nalgebra::Vector3::ith(
                                axis as usize,
                                value.to_radians(),
                            ));
                        }
                    }
                }
                world.push(joint.parent.map_or(local, |parent| world[parent] * local));
                let gap = world[world.len() - 1].translation.vector / 100.0 - played.position(player.node(&joint.name));
                assert!(gap.norm() < 3e-4, "{onto}: {} on frame {frame}: {gap}", joint.name);
            }
        }
    }
    studio.run(0, &format!("bake {MOVES} --onto samples/characters/lanky.glb --bvh -o out"));
    assert_eq!(studio.list("out"), ["lanky@kick.bvh", "lanky@run.bvh"]);
    studio.run(2, &format!("bake {MOVES} -o both.bvh")).says("--bvh");
}

#[test]
fn only_ikbakes_own_files_are_replaced() {
    let studio = Studio::new();
    studio.file("mine.fbx", studio.read("samples/fbx/robot.fbx"));
    studio.file("mine.bvh", crate::support::bvh_style::Style::default().text());
    for name in ["mine.fbx", "mine.bvh"] {
        let (before, line) = (studio.read(name), format!("bake samples/moves.motn --clip run -o {name}"));
        studio.run(2, &line).says("--force");
        assert_eq!(studio.read(name), before);
        studio.run(0, &format!("{line} --force"));
        studio.run(0, &line);
    }
    studio.file("mine.bvh", studio.text("mine.bvh").replace("JOINT head", "JOINT skull"));
    studio.run(2, "bake samples/moves.motn --clip run -o mine.bvh").says("--force");
}
