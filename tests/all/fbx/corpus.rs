//! Other people's FBX files, against the positions that Blender or Autodesk's SDK gives.

use nalgebra::Vector3;

use super::clip_names;
use crate::support::{Player, Studio, read_json, test_data};

/// The corpus's files, as a command line names them.
pub fn files() -> Vec<String> {
    let names = Studio::new().list("corpus/fbx").into_iter().filter(|name| name.ends_with(".fbx"));
    names.map(|name| format!("corpus/fbx/{name}")).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn every_take_is_within_a_millimetre() {
    let (studio, files) = (Studio::new(), files());
    assert_eq!(files.len(), 17);
    let misses = files.iter().map(|file| {
        studio.run(0, &format!("bake {file} -o own.glb"));
        let player = Player::new(&studio.read("own.glb"));
        let expected = read_json(test_data(&file.replace("corpus", "expected")).with_extension("json"));
        let (names, mut worst) = (clip_names(&player), 0.0f64);
        for (take, truth) in expected["clips"].as_object().unwrap() {
            let clip = if let [only] = names[..] { only } else { take.rsplit('|').next().unwrap() };
            assert!((player.duration(clip) - truth["duration"].as_f64().unwrap()).abs() < 1e-4, "{file}: {take}");
            for (index, time) in truth["times"].as_array().unwrap().iter().enumerate() {
                let played = player.play(Some(clip), time.as_f64().unwrap());
                for (joint, places) in truth["joints"].as_object().unwrap() {
                    let place: [f64; 3] = serde_json::from_value(places[index].clone()).unwrap();
                    worst = worst.max((played.position(player.node(joint)) - Vector3::from(place)).norm() * 1e3);
                }
            }
        }
        println!("{file}: {worst:.3} mm");
        worst
    });
    assert!(misses.collect::<Vec<_>>().iter().all(|&millimetres| millimetres < 1.0));
}

#[test]
#[ignore = "needs the corpus"]
fn a_file_read_and_written_keeps_every_node() {
    let studio = Studio::new();
    for file in files().iter().map(|file| studio.read(file)) {
        let tree = ikbake_formats::fbx::Fbx::read(&file).ok();
        let Some(tree) = tree.filter(|tree| tree.version >= 7000) else { continue };
        // Exporters pad the footer differently.
        let body = file.len() - 160;
        assert!(tree.to_bytes().unwrap()[..body] == file[..body]);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn mixamo_downloads_join_their_character() {
    let studio = Studio::new();
    studio.run(0, "bake corpus/fbx/mixamo_jump.fbx corpus/fbx/mixamo_spy.fbx -o spy.glb");
    studio.run(0, "bake corpus/fbx/mixamo_jump.fbx -o jump.glb");
    let [spy, jump] = ["spy.glb", "jump.glb"].map(|name| Player::new(&studio.read(name)));
    assert_eq!((clip_names(&spy), spy.gltf.images().len()), (vec!["mixamo_jump", "mixamo_spy"], 1));
    let [on_spy, alone] =
        [spy, jump].map(|it| it.play(Some("mixamo_jump"), 1.2).position(it.node("mixamorig:LeftHand")));
    assert!((on_spy - alone).norm() < 2e-3);
    studio.run(2, "bake corpus/fbx/mixamo_walk.fbx corpus/fbx/mixamo_spy.fbx -o two.glb").says("2 characters");
}

#[test]
#[ignore = "needs the corpus"]
fn a_figure_with_axes_and_unweighted_hair_keeps_its_elbows_and_its_hair() {
    let (studio, file) = (Studio::new(), "corpus/fbx/blender_barbarian.fbx");
    let take = studio.take("run", &format!("--onto {file}"));
    let bones = &studio.run(0, &format!("inspect {file} --json")).json()["rigs"][0]["humanoid"]["bones"];
    for (bone, joint) in [("leftUpperArm", "bras gauche"), ("rightLowerArm", "main droite")] {
        assert_eq!(bones[bone], take.player.node(joint));
    }
    let joints = take.player.gltf.skins().flat_map(|skin| skin.joints());
    assert!(joints.into_iter().all(|joint| joint.name() != Some("RootNode")), "some skin stays behind");
}
