//! What every job must do, whatever it is given: fail with a message, or write a sound file.
//!
//! The fuzzer uses this too.

use std::path::Path;

use ikbake::batch::{BakeOptions, Job, bake};
use ikbake::import::Source;
use ikbake_formats::bvh::Bvh;
use ikbake_formats::fbx::{Fbx, Property};
use serde_json::Value;

/// Bakes a job, and panics if an output is unsound. Returns whether there was one.
pub fn judge(job: &Job, output: &Path) -> bool {
    let Ok(report) = bake(job, &BakeOptions::to(output), &|_, _| {}) else { return false };
    assert!(!(report.outputs.is_empty() && report.notes.errors.is_empty()), "neither an output nor an error");
    for file in &report.outputs {
        assert!(file.path.starts_with(output));
        if file.path.extension().is_some_and(|extension| extension == "motn") {
            let bank = Source::open(&file.path).unwrap();
            (0..file.clips.len()).for_each(|clip| drop(bank.clip(clip).unwrap()));
            continue;
        }
        let bytes = std::fs::read(&file.path).unwrap();
        if file.path.extension().is_some_and(|extension| extension == "fbx") {
            check_curves(&Fbx::read(&bytes).unwrap());
            continue;
        }
        if file.path.extension().is_some_and(|extension| extension == "bvh") {
            let take = Bvh::read(&bytes).unwrap();
            assert_eq!(take.frame_count(), take.header.declared_frames);
            continue;
        }
        let glb = gltf::Glb::from_slice(&bytes).unwrap();
        let json: Value = serde_json::from_slice(&glb.json).unwrap();
        for clip in &file.clips {
            let animation = list(&json["animations"]).iter().rfind(|animation| animation["name"] == clip.name);
            check_animation(&json, glb.bin.as_deref().unwrap(), animation.unwrap());
            let figures = [Some(clip.quality.residual_cm), clip.quality.slide_cm_per_s, clip.quality.sink_cm];
            assert!(figures.iter().flatten().all(|figure| figure.is_finite()), "the report has {figures:?}");
        }
        for key in ["translation", "rotation", "scale", "matrix"] {
            let parts = list(&json["nodes"]).iter().flat_map(|node| list(&node[key]));
            assert!(parts.into_iter().all(Value::is_number), "a node's {key} is not a number");
        }
    }
    !report.outputs.is_empty()
}

/// Checks the last take's curves. Earlier ones may be the input's own.
fn check_curves(file: &Fbx) {
    let objects = file.root.child("Objects").unwrap().children.iter().rev();
    for curve in objects.take_while(|object| !object.is("AnimationStack")).filter(|object| object.is("AnimationCurve"))
    {
        let [times, values] =
            ["KeyTime", "KeyValueFloat"].map(|name| match &curve.child(name).unwrap().properties[0] {
                Property::Array(array) => &array.bytes,
                other => panic!("{other:?}"),
            });
        let times = times.as_chunks().0.iter().copied().map(i64::from_le_bytes);
        assert!(times.is_sorted_by(|a, b| a < b), "key times do not rise");
        assert!(
            values.as_chunks().0.iter().all(|&value| f32::from_le_bytes(value).is_finite()),
            "a key is not a number"
        );
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap_or(0) as usize
}

fn check_animation(json: &Value, binary: &[u8], animation: &Value) {
    let floats = |accessor: &Value, width: usize| -> Vec<f32> {
        let accessor = &json["accessors"][number(accessor)];
        let view = &json["bufferViews"][number(&accessor["bufferView"])];
        let bytes = &binary[number(&view["byteOffset"])..][..number(&view["byteLength"])];
        let bytes = &bytes[number(&accessor["byteOffset"])..][..4 * width * number(&accessor["count"])];
        bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
    };
    let channels = list(&animation["channels"]);
    assert!(!channels.is_empty(), "an animation has no channels");
    for (index, channel) in channels.iter().enumerate() {
        let (target, sampler) = (&channel["target"], &animation["samplers"][number(&channel["sampler"])]);
        assert!(channels[..index].iter().all(|other| other["target"] != *target), "two channels have one target");
        let node = &list(&json["nodes"])[number(&target["node"])];
        assert!(node["matrix"].is_null() || target["path"] == "weights", "an animated node has a matrix");
        let times = floats(&sampler["input"], 1);
        assert!(times[0] >= 0.0 && times.is_sorted_by(|a, b| a < b), "key times do not rise");
        let width = match target["path"].as_str().unwrap() {
            "rotation" => 4,
            "weights" => 1,
            _ => 3,
        };
        let values = floats(&sampler["output"], width);
        assert!(width == 1 || values.len() == width * times.len());
        assert!(values.iter().chain(&times).all(|value| value.is_finite()), "a key is not a number");
        let is_unit = |key: &[f32]| (key.iter().map(|part| part * part).sum::<f32>() - 1.0).abs() < 0.005;
        assert!(width != 4 || values.chunks(4).all(is_unit), "a rotation is not of unit length");
    }
}
