//! Which vertices a file shows, and where.

use base64::Engine;
use serde_json::json;

use super::{accessor, floors, heights, open, push, vertices, view};
use crate::support::{Glb, Studio};

/// The square of `floors(&[0.25])`, as Google's Draco 1.5 encodes it.
const DRACO_FLOOR: &str =
    "RFJBQ08CAgEBAAAABAIAAgAAAR//AREB/wAAAQAJAwAAAgEBAQADAwEwARADACSCkQIAAAAA/z8AAAAAAMEAAIA+AAAAwQAAgEEO";

/// How high a ground puts the hips at the start of a walk.
fn hips_on(ground: &Glb) -> f64 {
    let studio = Studio::new();
    studio.file("ground.glb", ground.to_bytes());
    studio.take("walk", "--onto samples/characters/stocky.glb --ground ground.glb").at("pelvis", 0.0).y
}

fn draco_floor(length: usize) -> Glb {
    let mut file = floors(&[0.0]);
    let packed = view(&mut file, &base64::engine::general_purpose::STANDARD.decode(DRACO_FLOOR).unwrap()[..length]);
    file.json["accessors"] = json!([
        { "componentType": 5126, "count": 4, "type": "VEC3", "min": [-8, 0.25, -8], "max": [8, 0.25, 8] },
        { "componentType": 5123, "count": 6, "type": "SCALAR" },
    ]);
    let extensions = json!({ "KHR_draco_mesh_compression": { "bufferView": packed, "attributes": { "POSITION": 0 } } });
    file.json["meshes"][0]["primitives"] =
        json!([{ "attributes": { "POSITION": 0 }, "indices": 1, "extensions": extensions }]);
    file
}

#[test]
fn a_draco_mesh_is_walked_on_and_a_damaged_one_is_left_out() {
    assert!((hips_on(&draco_floor(75)) - hips_on(&floors(&[0.0])) - 0.25).abs() < 1e-3);
    assert!((1..75).all(|length| vertices(&draco_floor(length)).is_empty()));
    for (length, is_damaged) in [(75, false), (40, true)] {
        let (studio, mut file) = (Studio::new(), draco_floor(length));
        let rise = accessor(&mut file, &[[0.0; 3], [1.0; 3]]);
        super::animate(&mut file, &[(0, "translation", rise)]);
        studio.file("in.glb", file.to_bytes());
        assert_eq!(studio.run(0, "bake in.glb -o out.glb").messages.contains("Draco meshes cannot"), is_damaged);
    }
}

#[test]
fn only_the_default_scene_counts() {
    let mut file = floors(&[0.0, 0.125, 0.25]);
    file.json["scenes"] = json!([{ "nodes": [0] }, { "nodes": [1] }]);
    assert_eq!(heights(&file), [0.0]);
    file.json["scene"] = 1.into();
    assert_eq!(hips_on(&file), hips_on(&floors(&[0.125])));
    file.json.as_object_mut().unwrap().retain(|key, _| !key.starts_with("scene"));
    assert_eq!(heights(&file), [0.0, 0.125, 0.25]);
}

#[test]
fn of_two_figures_the_one_in_the_default_scene_is_animated() {
    let (studio, mut file) = (Studio::new(), Glb::character("stocky"));
    let (nodes, hips) = (file.list("nodes").to_vec(), file.index("pelvis"));
    let moved = |list: &mut serde_json::Value| {
        list.as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|node| *node = (node.as_u64().unwrap() + nodes.len() as u64).into())
    };
    for mut node in nodes.clone() {
        node.get_mut("children").map(moved);
        node.get_mut("skin").into_iter().for_each(|skin| *skin = 1.into());
        push(&mut file, "nodes", node);
    }
    for (list, key) in [("skins", "joints"), ("scenes", "nodes")] {
        let mut twin = file.json[list][0].clone();
        moved(&mut twin[key]);
        push(&mut file, list, twin);
    }
    for scene in [0, 1] {
        file.json["scene"] = scene.into();
        studio.file("twins.glb", file.to_bytes());
        let end = studio.take("walk", "--onto twins.glb").player.play(Some("walk"), 1.0);
        let has_walked = [0, 1].map(|twin| end.position(hips + twin * nodes.len()).z > 0.3);
        assert_eq!(has_walked, [scene == 0, scene == 1]);
    }
}

#[test]
fn a_figure_outside_the_default_scene_is_found_if_it_is_the_only_one() {
    let mut file = Glb::character("stocky");
    let (whole, lamp) = (vertices(&file), push(&mut file, "nodes", json!({})));
    file.json["scene"] = push(&mut file, "scenes", json!({ "nodes": [lamp] })).into();
    assert!(vertices(&file) == whole);
}

#[test]
fn each_instance_is_scaled_turned_and_moved_before_its_node() {
    let mut file = floors(&[1.0]);
    let attributes = json!({
        "TRANSLATION": accessor(&mut file, &[[0.0, 0.5, 0.0], [0.0, 5.0, 0.0]]),
        "ROTATION": accessor(&mut file, &[[0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.0]]),
        "SCALE": accessor(&mut file, &[[1.0; 3], [2.0; 3]]),
    });
    file.json["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    file.json["nodes"][0]["scale"] = json!([1, 10, 1]);
    assert_eq!(heights(&file), [15.0, 30.0]);
}

#[test]
fn a_mesh_rests_with_its_own_morph_weights_or_its_nodes() {
    let mut file = floors(&[1.0]);
    let raised = accessor(&mut file, &[[0.0, 2.0, 0.0]; 4]);
    file.json["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": raised }]);
    file.json["meshes"][0]["weights"] = json!([0.5]);
    assert_eq!(heights(&file), [2.0]);
    file.json["nodes"][0]["weights"] = json!([1]);
    assert_eq!(heights(&file), [3.0]);
}

#[test]
fn the_heaviest_joints_may_be_in_any_set() {
    let mut file = floors(&[0.0]);
    (0..5).for_each(|_| file.add(None, json!({})));
    file.json["skins"] = json!([{ "joints": [1, 2, 3, 4, 5] }]);
    file.json["nodes"][0]["skin"] = 0.into();
    for (set, (slots, weights)) in
        [([0, 1, 2, 3], [0.1, 0.1, 0.0, 0.1]), ([4, 0, 0, 0], [0.7, 0.0, 0.0, 0.0])].into_iter().enumerate()
    {
        let slots = view(&mut file, [slots; 4].as_flattened());
        let slots = push(
            &mut file,
            "accessors",
            json!({ "bufferView": slots, "componentType": 5121, "count": 4, "type": "VEC4" }),
        );
        let weights = accessor(&mut file, &[weights; 4]);
        let attributes = &mut file.json["meshes"][0]["primitives"][0]["attributes"];
        attributes[format!("JOINTS_{set}")] = slots.into();
        attributes[format!("WEIGHTS_{set}")] = weights.into();
    }
    let vertex = open(file.to_bytes()).unwrap().skin().unwrap()[0];
    assert_eq!(vertex.joints, [1, 2, 5, 4]);
    assert!((vertex.weights[2] - 0.7).abs() < 1e-6);
}

#[test]
fn a_hidden_node_hides_its_mesh_and_those_below_it() {
    let mut ground = floors(&[0.0, 0.2, 0.3]);
    let visible = |visible: bool| json!({ "KHR_node_visibility": { "visible": visible } });
    ground.json["nodes"][1]["children"] = json!([2]);
    ground.json["scenes"][0]["nodes"] = json!([0, 1]);
    for (node, shown) in [true, false, true].into_iter().enumerate() {
        ground.json["nodes"][node]["extensions"] = visible(shown);
    }
    assert_eq!(heights(&ground), [0.0]);
    assert_eq!(hips_on(&ground), hips_on(&floors(&[0.0])));
}
