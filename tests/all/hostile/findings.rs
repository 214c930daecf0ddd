//! What mutation and the specifications have shown, each in its smallest form.

use ikbake::batch::{Job, JobFile};
use ikbake::import::Character;
use serde_json::{Value, json};

use super::{judge, walk};
use crate::support::{Studio, read_json, sample};

/// The sample ball, with these fields in its first node.
fn ball(studio: &Studio, fields: Value) -> std::path::PathBuf {
    let mut json = read_json(sample("scenery/ball.gltf"));
    json["nodes"][0].as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    studio.file("ball.gltf", json.to_string())
}

#[test]
fn a_rotation_too_long_to_measure_counts_as_none() {
    let (studio, folder) = (Studio::new(), tempfile::tempdir().unwrap());
    let file = folder.path().join("walk.vrma");
    assert!(judge(&walk(), &file));
    let bytes = std::fs::read(&file).unwrap();
    let mut glb = gltf::Glb::from_slice(&bytes).unwrap();
    let mut json: Value = serde_json::from_slice(&glb.json).unwrap();
    json["nodes"][2]["rotation"] = json!(vec![3e38; 4]);
    glb.json = json.to_string().into_bytes().into();
    let job = Job::new([studio.file("huge.vrma", glb.to_vec().unwrap())]);
    assert!(judge(&job, &folder.path().join("out")));
}

#[test]
fn a_transform_that_overflows_is_refused() {
    for fields in [json!({"matrix": vec![3e38; 16]}), json!({"scale": vec![1e300; 3]})] {
        let studio = Studio::new();
        let message = studio.try_bake(&Job::new([ball(&studio, fields)])).err().unwrap();
        assert!(message.contains("nodes[0]"), "{message}");
    }
}

#[test]
fn a_prop_whose_place_is_not_a_number_is_refused() {
    let mut job = JobFile::read(sample("jobs/ball.toml")).unwrap().job;
    job.props[0].turn = [f32::NAN; 3];
    assert!(Studio::new().try_bake(&job).err().unwrap().contains("`lantern` has no usable place"));
}

#[test]
fn a_vrma_has_no_gaze_expression_and_no_eyes() {
    let mut doll = super::Doll::new([]);
    doll.motion.morphs.extend(["lookUp", "あ"].map(|name| super::weighted(name, 4, 1.0)));
    doll.add("左目", "頭", [0.5, 18.0, -0.5]);
    doll.add("右目", "頭", [-0.5, 18.0, -0.5]);
    doll.add_morph("lookUp", doll.model.morphs[0].offsets.clone());
    let output = doll.write("face.vrma", b"");
    assert!(judge(&doll.job(), &output));
    let text = String::from_utf8_lossy(&std::fs::read(output).unwrap()).into_owned();
    assert!(text.contains("\"aa\"") && !text.contains("lookUp") && !text.contains("\"leftEye\":"));
}

#[test]
fn vertices_at_absurd_places_are_passed_over() {
    let studio = Studio::new();
    let vertices = |scale: f32| {
        let file = ball(&studio, json!({"scale": vec![scale; 3]}));
        Character::open(file, Default::default()).unwrap().skin().unwrap().len()
    };
    assert!(vertices(1e3) > 0 && vertices(1e20) == 0);
}

#[test]
fn a_channel_with_a_misspelt_path_is_refused() {
    let (studio, mut json) = (Studio::new(), read_json(sample("scenery/ball.gltf")));
    json["animations"][0]["channels"][0]["target"]["path"] = "Translation".into();
    studio.file("ball.gltf", json.to_string());
    studio.run(1, "bake ball.gltf -o out.glb").says("animations[0] has a channel whose path is not");
}

#[test]
fn no_break_spaces_are_read_or_named() {
    let (studio, pasted) = (Studio::new(), |text: &str| text.replace([' ', '\t'], "\u{a0}"));
    for (name, text) in [("walk.bvh", super::Style::default().text()), ("pose.vpd", format!("\u{feff}{}", super::VPD))]
    {
        let [plain, copied] = [text.clone(), pasted(&text)].map(|text| {
            studio.file(name, text);
            studio.run(0, &format!("bake {name} -o out.glb"));
            studio.read("out.glb")
        });
        assert!(plain == copied, "{name}");
    }
    for line in ["fps = 30", "fps= 30", "fps=30 ", " fps=30"] {
        studio.file("job.toml", format!("version = 1\n{}\n", pasted(line)));
        studio.run(1, "bake job.toml").says("line 2").says("U+00A0");
    }
}
