//! What a game engine needs of a clip: root motion, loops, events, hands, settings of its own and a small file.

mod corpus;
mod files;
mod hands;
mod loops;
mod root_motion;

use ikbake::math::{Quat, Transform, Vec3};
use nalgebra::Vector3;
use serde_json::Value;

use crate::support::bvh_style::{Style, walk};
use crate::support::{Player, Studio, Take};

const LANKY: &str = "--onto samples/characters/lanky.glb";
const HIPS: &str = "mixamorig:Hips";
const FEET: [&str; 2] = ["mixamorig:LeftFoot", "mixamorig:RightFoot"];

/// Bakes one clip to `out.glb`, and gives its entry in the report too.
#[track_caller]
fn baked(studio: &Studio, arguments: &str) -> (Take, Value) {
    let report = studio.run(0, &format!("bake {arguments} -o out.glb --json")).json();
    let entry = report["outputs"][0]["clips"][0].clone();
    let (player, clip) = (Player::new(&studio.read("out.glb")), entry["name"].as_str().unwrap().into());
    (Take { player, clip, warnings: Vec::new() }, entry)
}

fn extras(player: &Player, clip: &str) -> Value {
    serde_json::from_str(player.animation(clip).extras().as_ref().unwrap().get()).unwrap()
}

/// Writes `take.bvh`: so many `frames` of the sample walk, each with its place changed by `moved`.
fn long_walk(studio: &Studio, frames: usize, moved: impl Fn(usize, Transform) -> Transform) {
    let (rig, poses) = walk();
    let world = |joint, frame: usize| {
        let stride = Transform::translation(0.0, 0.0, 1.28 * (frame / 32) as f32);
        moved(frame, stride * poses.world(joint, frame % 32))
    };
    studio.file("take.bvh", Style::default().text_of(&rig, frames, world));
}

/// Writes `take.bvh`: a walk that starts 4 m out and facing +X, and goes three quarters round a circle to its left.
pub fn circle_walk(studio: &Studio) {
    let (radius, start) = (2.0, Transform::new(Vec3::new(4.0, 0.0, -1.0), Vec3::y() * std::f32::consts::FRAC_PI_2));
    long_walk(studio, 237, |frame, place| {
        let along = 0.04 * frame as f32;
        let turn = Transform::rotation_wrt_point(
            Quat::from_scaled_axis(Vec3::y() * along / radius),
            [radius, 0.0, 0.0].into(),
        );
        start * turn * Transform::translation(0.0, 0.0, -along) * place
    });
}

/// Degrees to the left of +Z.
fn heading(take: &Take, node: &str, time: f64) -> f64 {
    let ahead = take.turn(node, time) * Vector3::z();
    ahead.x.atan2(ahead.z).to_degrees()
}

fn footsteps(events: &Value, kind: &str, foot: &str) -> Vec<u64> {
    let own = events.as_array().unwrap().iter().filter(|event| event["type"] == kind && event["foot"] == foot);
    own.map(|event| event["frame"].as_u64().unwrap()).collect()
}

#[test]
fn footsteps_and_ground_speed_are_in_the_file_and_the_report() {
    let studio = Studio::new();
    for (options, speed) in [("", 1.2), ("--travel in-place", 1.2), ("--mirror", 1.2), (LANKY, 1.5)] {
        for clip in ["walk", "walk_in_place"] {
            let (take, entry) = baked(&studio, &format!("samples/moves.motn --clip {clip} {options}"));
            let extras = extras(&take.player, clip);
            assert_eq!((&extras["events"], &extras["groundSpeed"]), (&entry["events"], &entry["ground_speed"]));
            assert!((extras["groundSpeed"].as_f64().unwrap() / speed - 1.0).abs() < 0.05, "{options}: {extras}");

            let sounds = extras["events"].as_array().unwrap().iter().filter(|event| event["type"] == "footstep");
            assert_eq!(sounds.clone().count(), 2);
            for sound in sounds {
                let foot = if (sound["data"][1] == 0) != (options == "--mirror") { "rightFoot" } else { "leftFoot" };
                let ([down], [up]) = (
                    footsteps(&extras["events"], "footDown", foot).try_into().unwrap(),
                    footsteps(&extras["events"], "footUp", foot).try_into().unwrap(),
                );
                let late = (down + 33 - sound["frame"].as_u64().unwrap()) % 32;
                assert!(late <= 2 && (17..=22).contains(&((up + 32 - down) % 32)), "{options}: {extras}");
            }
        }
    }
    let (_, standing) = baked(&studio, &format!("samples/moves.motn --clip wave {LANKY}"));
    assert_eq!((&standing["events"], &standing["ground_speed"]), (&Value::Array(Vec::new()), &0.0.into()));
}

#[test]
fn each_clip_of_a_job_has_its_own_settings() {
    let studio = Studio::new();
    studio.run(0, "bake samples/jobs/hero.toml -o hero.glb");
    let player = Player::new(&studio.read("hero.glb"));
    let mut names = Vec::from_iter(player.gltf.animations().filter_map(|clip| clip.name()));
    names.sort_unstable();
    assert_eq!(names, ["idle", "kick", "kick_left", "run", "turn_left", "turn_right", "walk"]);
    let at = |clip, node, time| player.play(Some(clip), time).position(player.node(node));
    assert!(at("walk", "Armature", 9.0).z > 1.5 && at("idle", "Armature", 9.0).norm() < 1e-6);
    assert!(extras(&player, "idle")["loop"] == true && (player.duration("idle") - 8.0 / 30.0).abs() < 1e-6);
    let (right, left) = (at("kick", FEET[1], 0.7), at("kick_left", FEET[0], 0.7));
    assert!(right.y > 0.5 && (Vector3::new(-right.x, right.y, right.z) - left).norm() < 2e-3);
}

#[test]
fn a_take_is_cut_into_named_clips_and_a_wrong_name_is_an_error() {
    let studio = Studio::new();
    circle_walk(&studio);
    let job = |status: i32, tables: &str| {
        studio.file("job.toml", format!("version = 1\nsources = ['take.bvh']\n{tables}"));
        studio.run(status, "bake job.toml -o cut.glb --json")
    };
    let names = |tables: &str| {
        let clips = job(0, tables).json()["outputs"][0]["clips"].clone();
        Vec::from_iter(clips.as_array().unwrap().iter().map(|clip| clip["name"].as_str().unwrap().to_owned()))
    };
    let cuts =
        "[[clip]]\nname = 'a'\nfrom = 'take'\ntrim = '0..30'\n[[clip]]\nname = '*_b'\nfrom = 't*'\nmirror = true\n";
    assert_eq!(names(cuts), ["a", "take_b"]);
    assert_eq!(names(&format!("{cuts}[[clip]]\nname = 'take'")), ["take", "a", "take_b"]);
    assert_eq!(names(&format!("clips = ['a']\n{cuts}")), ["a"]);
    assert!(job(1, "[[clip]]\nname = 'a'\nfrom = 'tale'").data.contains("did you mean `take`"));
    assert!(job(1, "[[clip]]\nname = 'tale'\nmirror = true").data.contains("no clip matches `tale`"));
}
