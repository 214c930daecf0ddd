//! glTF animations as sources.

use std::path::Path;

use ikbake::batch::Job;
use ikbake::import::Source;
use ikbake::solve::solve;
use ikbake_formats::glb;
use serde_json::{Value, json};

use super::{bake_to, baked, lanky, open, times, try_bake, worst_on_lanky};
use crate::support::sample;

/// A GLB, taken apart to be edited.
struct Parts {
    json: Value,
    data: Vec<u8>,
}

impl Parts {
    fn read(path: impl AsRef<Path>) -> Self {
        let file = std::fs::read(path).unwrap();
        let chunks = glb::chunks(&file).unwrap();
        Self {
            json: serde_json::from_slice(&file[chunks[0].bytes.clone()]).unwrap(),
            data: file[chunks[1].bytes.clone()].to_vec(),
        }
    }

    fn node(&self, ending: &str) -> usize {
        self.json["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .position(|node| node["name"].as_str().unwrap().ends_with(ending))
            .unwrap()
    }

    fn push(&mut self, list: &str, record: Value) -> usize {
        let records = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        records.push(record);
        records.len() - 1
    }

    /// Appends bytes, and returns the record of a view of them.
    fn store(&mut self, bytes: &[u8]) -> Value {
        let view = json!({ "buffer": 0, "byteOffset": self.data.len(), "byteLength": bytes.len() });
        self.data.extend(bytes);
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        view
    }

    fn floats(&mut self, values: &[f32], width: usize) -> usize {
        let view = self.store(bytemuck::cast_slice(values));
        let (view, shape) = (self.push("bufferViews", view), ["", "SCALAR", "", "VEC3", "VEC4"][width]);
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": 5126, "count": values.len() / width, "type": shape }),
        )
    }

    fn animate(&mut self, name: &str, (node, path): (usize, &str), interpolation: &str, times: &[f32], output: usize) {
        let sampler = json!({ "input": self.floats(times, 1), "output": output, "interpolation": interpolation });
        let channel = json!({ "sampler": 0, "target": { "node": node, "path": path } });
        self.push("animations", json!({ "name": name, "samplers": [sampler], "channels": [channel] }));
    }

    fn save(mut self, path: &Path) -> &Path {
        self.json["buffers"][0]["byteLength"] = self.data.len().into();
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let header = glb::file_header([text.len(), self.data.len()]).unwrap();
        let [first, second] = [(glb::JSON, &text), (glb::BIN, &self.data)]
            .map(|(kind, bytes)| glb::chunk_header(kind, bytes.len()).unwrap());
        std::fs::write(path, [header, first, text, second, self.data].concat()).unwrap();
        path
    }
}

fn walk_on_lanky(folder: &Path) -> std::path::PathBuf {
    bake_to(&Job::new([sample("moves.motn")]).clip("walk").onto(lanky()), &folder.join("walking.glb"))
}

#[test]
fn each_interpolation_is_played_and_a_single_key_is_a_pose() {
    let (folder, mut parts) = (tempfile::tempdir().unwrap(), Parts::read(lanky()));
    let (hips, ends) = (parts.node("Hips"), parts.floats(&[0.0, 1.0, 0.0, 0.0, 1.0, 2.0], 3));
    let eased = parts.floats(&[[0.0; 3], [0.0, 1.0, 0.0], [0.0; 3], [0.0; 3], [0.0, 1.0, 2.0], [0.0; 3]].concat(), 3);
    for (mode, output) in [("STEP", ends), ("LINEAR", ends), ("CUBICSPLINE", eased)] {
        parts.animate(mode, (hips, "translation"), mode, &[0.0, 2.0], output);
    }
    parts.animate("", (hips, "translation"), "LINEAR", &[0.0], ends);
    let path = folder.path().join("moves.glb");
    let own = baked(&Job::new([parts.save(&path)]));
    for (mode, expected) in [("STEP", [0.0, 2.0]), ("LINEAR", [0.5, 2.0]), ("CUBICSPLINE", [0.3125, 2.0])] {
        let found = [0.5, 2.0].map(|time| own.play(Some(mode), time).position(hips).z);
        assert!((found[0] - expected[0]).abs() + (found[1] - expected[1]).abs() < 1e-3, "{mode}: {found:?}");
    }
    assert_eq!((own.gltf.animations().len(), own.gltf.meshes().len()), (4, 1));
    assert_eq!(baked(&Job::new([&path]).onto(sample("characters/chibi.glb"))).duration("moves"), 0.0);
}

#[test]
fn quantised_and_meshopt_keys_are_read_and_damage_is_reported() {
    let (folder, half_turn) = (tempfile::tempdir().unwrap(), [0i16, 0, 0, 32767, 0, 23170, 0, 23170]);
    for cut in [0, 9] {
        let mut packed = vec![0; optimesh::vertexcodec::encode_vertex_buffer_bound(2, 8)];
        let length = optimesh::vertexcodec::encode_vertex_buffer(&mut packed, bytemuck::cast_slice(&half_turn), 2, 8);
        let mut parts = Parts::read(lanky());
        let (head, mut packing) = (parts.node("Head"), parts.store(&packed[..length - cut]));
        [packing["byteStride"], packing["count"], packing["mode"]] = [json!(8), json!(2), json!("ATTRIBUTES")];
        let buffer = parts.push("buffers", json!({ "byteLength": 16 }));
        let view = json!({ "buffer": buffer, "byteLength": 16, "extensions": { "EXT_meshopt_compression": packing } });
        let view = parts.push("bufferViews", view);
        let output =
            json!({ "bufferView": view, "componentType": 5122, "normalized": true, "count": 2, "type": "VEC4" });
        let output = parts.push("accessors", output);
        parts.animate("look", (head, "rotation"), "LINEAR", &[0.0, 1.0], output);

        let source = Source::open(parts.save(&folder.path().join("packed.glb"))).unwrap();
        match source.clip(0) {
            Ok((clip, rig)) if cut == 0 => {
                let joint = rig.joints().iter().position(|joint| joint.name.ends_with("Head")).unwrap();
                assert!(
                    (solve(rig, &clip).unwrap().world(joint, 10).rotation.angle().to_degrees() - 30.0).abs() < 0.05
                );
            }
            other => assert!(cut > 0 && other.unwrap_err().message.ends_with("has damaged meshopt data")),
        }
    }
}

#[test]
fn position_tracks_do_not_change_the_bones_of_the_target() {
    let (folder, mut parts) = (tempfile::tempdir().unwrap(), Parts::read(lanky()));
    let (knee, stretched) = (parts.node("LeftLeg"), parts.floats(&[0.0, -0.3, 0.0, 0.0, -0.8, 0.1], 3));
    parts.animate("stretch", (knee, "translation"), "LINEAR", &[0.0, 1.0], stretched);
    let target =
        baked(&Job::new([parts.save(&folder.path().join("rubber.glb"))]).onto(sample("characters/stocky.glb")));
    let thigh = |clip, time| {
        let pose = target.play(clip, time);
        (pose.position(target.node("thigh_l")) - pose.position(target.node("calf_l"))).norm()
    };
    assert!(times(&target, "stretch", 30.0).all(|time| (thigh(Some("stretch"), time) - thigh(None, 0.0)).abs() < 1e-5));
}

#[test]
fn a_clip_comes_back_from_its_own_character_with_cleanup_off() {
    let folder = tempfile::tempdir().unwrap();
    let walking = walk_on_lanky(folder.path());
    // A skeleton that differs in the least way goes through retargeting, where the same one is only copied.
    let mut twin = Parts::read(lanky());
    twin.push("nodes", json!({ "name": "prop" }));
    for character in [lanky().as_path(), twin.save(&folder.path().join("twin.glb"))] {
        let mut job = Job::new([&walking]).onto(character);
        job.no_cleanup = true;
        let (metres, degrees) = worst_on_lanky([(&open(&walking), "walk"), (&baked(&job), "walk")]);
        assert!(metres < 5e-4 && degrees < 0.1, "{metres} m and {degrees}°");
    }
}

#[test]
fn a_reference_file_lends_its_rest_pose() {
    let folder = tempfile::tempdir().unwrap();
    let walking = walk_on_lanky(folder.path());
    // Nodes that were saved in mid clip: here bowed, and with a foot on tiptoe.
    let mut parts = Parts::read(&walking);
    for node in ["Spine", "LeftFoot", "Head"].map(|name| parts.node(name)) {
        parts.json["nodes"][node]["rotation"] = json!([0.174, 0.0, 0.0, 0.985]);
    }
    let mut job = Job::new([parts.save(&folder.path().join("posed.glb"))]).onto(lanky());
    let (expected, unaided) = (baked(&Job::new([&walking]).onto(lanky())), baked(&job));
    job.reference = Some(lanky());
    assert!(worst_on_lanky([(&expected, "walk"), (&unaided, "walk")]).1 < 1.0, "the bind pose serves too");
    assert!(worst_on_lanky([(&expected, "walk"), (&baked(&job), "walk")]).0 < 1e-3);
    job.reference = Some(sample("characters/chibi.glb"));
    assert!(try_bake(&job, &folder.path().join("out")).notes.errors[0].message.contains("cannot be its reference"));
}

#[test]
fn files_with_no_animation_are_passed_over_only_in_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    walk_on_lanky(folder.path());
    std::fs::copy(lanky(), folder.path().join("still.glb")).unwrap();
    assert_eq!(baked(&Job::new([folder.path()]).onto(sample("characters/chibi.glb"))).gltf.animations().len(), 1);
    assert!(
        try_bake(&Job::new([lanky()]), &folder.path().join("out")).notes.errors[0].message.contains("no animations")
    );
}
