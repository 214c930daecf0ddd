//! Merging a body, a face and a camera, and that camera as glTF.

use ikbake_formats::mmd::vmd::{CameraKey, Lens, Vmd};
use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use serde_json::Value;

use super::doll::weighted;
use crate::support::{Glb, Studio, read_json, test_data};

const DOLL: &str = "samples/mmd/march.vmd --model samples/mmd/doll.pmx";

/// A dolly toward the face until frame 10, and then a cut to the side, with this field of view.
pub fn camera_file(field_of_view: u32) -> Vec<u8> {
    let straight = [20, 107, 20, 107];
    let key = |frame, distance, yaw: f32, field_of_view| CameraKey {
        frame,
        distance,
        target: [0.0, 17.0, 0.0],
        rotation: [0.0, yaw.to_radians(), 0.0],
        curve: straight,
        lens: Some(Lens { curves: [straight; 5], field_of_view, projection: 0 }),
    };
    let cameras = vec![key(11, -25.0, 90.0, field_of_view), key(0, -50.0, 0.0, 30), key(10, -25.0, 0.0, 30)];
    Vmd { cameras, ..Vmd::default() }.to_bytes().unwrap()
}

/// The value at a frame of the last animation's channel with this path, for the camera. It is blended linearly.
fn sample(file: &Glb, path: &str, frame: f64) -> Option<Vec<f64>> {
    let (animation, node) = (file.list("animations").last()?, file.index("ikbake camera"));
    let fits = |target: &Value| target["path"] == path && (path == "pointer" || target["node"] == node);
    let channel = animation["channels"].as_array()?.iter().find(|channel| fits(&channel["target"]))?;
    let [times, values] = ["input", "output"].map(|end| {
        let accessor = &file.list("accessors")
            [animation["samplers"][channel["sampler"].as_u64().unwrap() as usize][end].as_u64().unwrap() as usize];
        let width = accessor["type"].as_str().unwrap().strip_prefix("VEC").map_or(1, |width| width.parse().unwrap());
        let bytes = &file.view(&accessor["bufferView"])[accessor["byteOffset"].as_u64().unwrap_or(0) as usize..];
        let numbers = bytes.as_chunks().0.iter().map(|&raw| f64::from(f32::from_le_bytes(raw)));
        let numbers: Vec<_> = numbers.take(width * accessor["count"].as_u64().unwrap() as usize).collect();
        Vec::from_iter(numbers.chunks(width).map(<[f64]>::to_vec))
    });
    let before = times.partition_point(|time| time[0] <= frame / 30.0 + 1e-5) - 1;
    let after = (before + 1).min(times.len() - 1);
    let share = ((frame / 30.0 - times[before][0]) / (times[after][0] - times[before][0]).max(1e-9)).clamp(0.0, 1.0);
    Some(values[before].iter().zip(&values[after]).map(|(from, to)| from + (to - from) * share).collect())
}

fn position(file: &Glb, frame: f64) -> Vector3<f64> {
    Vector3::from_vec(sample(file, "translation", frame).unwrap())
}

#[test]
fn a_body_a_face_and_a_camera_become_one_clip() {
    let studio = Studio::new();
    let lips = Vmd { morphs: vec![weighted("あ", 0, 1.0), weighted("あ", 600, 0.0)], ..Vmd::default() };
    studio.file("lips.vmd", lips.to_bytes().unwrap());
    studio.file("camera.vmd", camera_file(60));
    studio.run(1, &format!("bake camera.vmd {DOLL} -o apart.glb")).says("--merge");
    let report = studio.run(0, &format!("bake camera.vmd lips.vmd {DOLL} --merge -o all.glb --json")).json();
    assert_eq!(report["outputs"][0]["clips"][0]["frames"], 601);
    let file = Glb::new(&studio.read("all.glb"));
    assert_eq!(file.names("animations"), ["march"]);
    studio.run(0, &format!("bake camera.vmd lips.vmd {DOLL} --merge -o all.vrma"));
    assert!(Glb::new(&studio.read("all.vrma")).names("nodes").contains(&"expression aa"));

    for (frame, expected) in
        [(0.0, [0.0, 4.0]), (5.0, [0.0, 3.0]), (10.9, [0.0, 2.0]), (11.0, [2.0, 0.0]), (500.0, [2.0, 0.0])]
    {
        let found = position(&file, frame);
        assert!((found - Vector3::new(expected[0], 1.36, expected[1])).norm() < 1e-4, "frame {frame}: {found}");
    }
    let degrees = [10.9, 11.0].map(|frame| sample(&file, "pointer", frame).unwrap()[0].to_degrees().round());
    assert_eq!(degrees, [30.0, 60.0]);
    assert!(file.json["extensionsUsed"].to_string().contains("KHR_animation_pointer"));

    assert_eq!(studio.run(0, "inspect all.glb --json").json()["clips"][0]["frames"], 601);

    // The file is still ikbake's own, to be replaced or added to.
    studio.run(0, &format!("bake camera.vmd {DOLL} --merge -o all.glb"));
    studio.run(0, "bake lips.vmd --model samples/mmd/doll.pmx --add -o all.glb");
    let added = Glb::new(&studio.read("all.glb"));
    assert_eq!((added.names("animations"), added.list("cameras").len()), (vec!["march", "lips"], 1));
}

#[test]
fn a_camera_is_trimmed_with_its_clip_and_zooms_only_if_it_must() {
    let studio = Studio::new();
    studio.file("camera.vmd", camera_file(30));
    studio.run(0, &format!("bake camera.vmd {DOLL} --merge --trim 5..15 -o part.glb"));
    let file = Glb::new(&studio.read("part.glb"));
    assert!((position(&file, 0.0).z - 3.0).abs() < 1e-4 && (position(&file, 6.0).x - 2.0).abs() < 1e-4);
    assert!(sample(&file, "pointer", 0.0).is_none() && !file.json.to_string().contains("KHR_animation_pointer"));
    studio.run(1, &format!("bake samples/moves.motn {DOLL} --merge -o two.glb")).says("another skeleton");
}

#[test]
fn a_camera_keeps_to_the_face_of_any_character() {
    let studio = Studio::new();
    studio.file("camera.vmd", camera_file(30));
    let ratios = ["chibi", "lanky"].map(|name| {
        let job = format!(
            "camera.vmd samples/moves.motn --clip walk --clip camera --merge --onto samples/characters/{name}.glb"
        );
        let bones = studio.run(0, &format!("inspect samples/characters/{name}.glb --json")).json();
        studio.run(0, &format!("bake {job} -o take.glb"));
        let (file, player) =
            (Glb::new(&studio.read("take.glb")), crate::support::Player::new(&studio.read("take.glb")));
        let head =
            player.play(None, 0.0).position(bones["rigs"][0]["humanoid"]["bones"]["head"].as_u64().unwrap() as usize);
        [position(&file, 0.0).y / head.y, position(&file, 0.0).xz().norm() / head.y]
    });
    assert!(ratios.iter().all(|[up, away]| (up - 1.0).abs() < 0.1 && (away - 3.0).abs() < 0.3), "{ratios:?}");
}

#[test]
fn a_preview_looks_through_the_camera() {
    let studio = Studio::new();
    let pictures = [30, 90].map(|degrees| {
        studio.file("camera.vmd", camera_file(degrees));
        studio.run(
            0,
            &format!("preview camera.vmd {DOLL} --merge --trim 11..12 --view camera --frames 1 --size 96x96 -o a.png"),
        );
        let picture = image::load_from_memory(&studio.read("a.png")).unwrap().into_rgb8();
        picture.pixels().filter(|pixel| pixel.0.iter().max().unwrap() - pixel.0.iter().min().unwrap() > 30).count()
    });
    assert!(pictures[1] > 0 && pictures[0] > 2 * pictures[1], "{pictures:?}");
    studio.run(2, &format!("preview {DOLL} --view camera -o b.png")).says("no camera");
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_cameras_match_their_reference_poses() {
    let studio = Studio::new();
    for (motion, expected) in [
        ("expected/mmd-scene/camera_cuts.vmd", "camera_cuts"),
        ("corpus/mmd/motions/tokino_kakera_camera.vmd", "tokino_kakera_camera"),
    ] {
        studio.file("camera.vmd", std::fs::read(test_data(motion)).unwrap());
        studio.run(0, &format!("bake camera.vmd {DOLL} --merge -o take.glb"));
        let (file, mut worst) = (Glb::new(&studio.read("take.glb")), [0.0f64; 3]);
        let expected = read_json(test_data(&format!("expected/mmd-scene/{expected}.json")));
        for (frame, pose) in expected["frames"].as_array().unwrap().iter().zip(expected["poses"].as_array().unwrap()) {
            let (frame, pose) = (frame.as_f64().unwrap(), serde_json::from_value::<Vec<f64>>(pose.clone()).unwrap());
            let unit =
                |parts: &[f64]| UnitQuaternion::new_normalize(Quaternion::new(parts[3], parts[0], parts[1], parts[2]));
            let at_rest = file.list("cameras")[0]["perspective"]["yfov"].as_f64().unwrap();
            let errors = [
                (position(&file, frame) - Vector3::from_row_slice(&pose[..3])).norm() * 1e3,
                unit(&sample(&file, "rotation", frame).unwrap()).angle_to(&unit(&pose[3..7])).to_degrees(),
                (sample(&file, "pointer", frame).map_or(at_rest, |zoom| zoom[0]) - pose[7]).abs().to_degrees(),
            ];
            worst = std::array::from_fn(|kind| worst[kind].max(errors[kind]));
        }
        println!("{motion}: {:.3} mm, {:.4}°, {:.4}° of view", worst[0], worst[1], worst[2]);
        assert!(worst[0] < 3.0 && worst[1] < 0.1 && worst[2] < 0.01);
    }
}
