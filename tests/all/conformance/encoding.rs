//! Other ways to write the same numbers, data and paths.

use base64::Engine;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::{accessor, animate, floors, open, push, replayed, view};
use crate::support::{Glb, Studio};

#[test]
fn integers_may_be_written_as_decimals() {
    fn spell_as_decimals(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(spell_as_decimals),
            Value::Object(fields) => fields.values_mut().for_each(spell_as_decimals),
            Value::Number(number) => *value = number.as_f64().into(),
            _ => {}
        }
    }
    let (studio, mut hero) = (Studio::new(), Glb::character("stocky"));
    let keys = |hero: &Glb| {
        studio.file("hero.glb", hero.to_bytes());
        studio.run(0, "bake samples/moves.motn --clip walk --onto hero.glb -o out.glb");
        Glb::new(&studio.read("out.glb")).chunks
    };
    let plain = keys(&hero);
    spell_as_decimals(&mut hero.json);
    assert!(keys(&hero) == plain);

    let text = r#"{"asset":{"version":"2.0"},"nodes":[{"children":[1e0]},{"name":"first","name":"last"}]}"#;
    let character = open(text.into()).unwrap();
    let child = &character.skeleton().joints()[1];
    assert_eq!((child.name.as_str(), child.parent), ("last", Some(0)));
}

#[test]
fn a_newer_version_is_read_unless_it_needs_a_newer_reader() {
    let with = |asset| open(json!({ "asset": asset, "nodes": [{}] }).to_string().into());
    assert!(with(json!({ "version": "2.1", "minVersion": "2.0" })).is_ok());
    assert!(with(json!({ "version": "2.1", "minVersion": "2.1" })).unwrap_err().message.contains("glTF 2.1"));
}

#[test]
fn data_uris_may_be_percent_encoded() {
    let mut file = floors(&[0.25]);
    let bytes = file.chunks.remove(0).1;
    let base64 = base64::engine::general_purpose::STANDARD.encode(&bytes);
    for uri in [
        format!("data:application/gltf-buffer,{}", percent_encode(&bytes, NON_ALPHANUMERIC)),
        format!("data:application/gltf-buffer;base64,{}", base64.replace('A', "%41")),
        format!(" DATA:application/octet-stream;BASE64,{base64}\n"),
    ] {
        file.json["buffers"][0]["uri"] = uri.into();
        assert_eq!(super::heights(&file), [0.25]);
    }
}

#[test]
#[cfg(unix)]
fn two_escaped_slashes_are_not_followed() {
    let (studio, mut file) = (Studio::new(), floors(&[0.0]));
    let data = studio.file("data.bin", file.chunks.remove(0).1);
    file.json["buffers"][0]["uri"] = format!("%2F{}", data.display()).into();
    studio.file("floor.glb", file.to_bytes());
    studio.run(1, "inspect floor.glb").says("on the network");
}

#[test]
fn an_accessor_with_no_data_is_zeros() {
    let mut file = floors(&[0.0]);
    file.json["nodes"][0]["translation"] = json!([1, 2, 3]);
    let zeros = push(&mut file, "accessors", json!({ "componentType": 5126, "count": 2, "type": "VEC3" }));
    animate(&mut file, &[(0, "translation", zeros)]);
    assert_eq!(replayed(&file).play(Some("take"), 1.0).position(0).norm(), 0.0);
}

#[test]
fn a_sparse_accessor_may_have_more_elements_than_its_file_has_bytes() {
    const TARGETS: usize = 200;
    let mut file = floors(&[0.0]);
    file.json["meshes"][0]["primitives"][0]["targets"] = vec![json!({ "POSITION": 0 }); TARGETS].into();
    let indices = json!({ "bufferView": view(&mut file, &[TARGETS as u8 + 7]), "componentType": 5121 });
    let sparse =
        json!({ "count": 1, "indices": indices, "values": { "bufferView": view(&mut file, &1f32.to_le_bytes()) } });
    let weights = json!({ "componentType": 5126, "count": 2 * TARGETS, "type": "SCALAR", "sparse": sparse });
    let weights = push(&mut file, "accessors", weights);
    animate(&mut file, &[(0, "weights", weights)]);
    let played = replayed(&file).weights("take", 0, 1.0).unwrap();
    assert!((played[7] - 1.0).abs() < 1e-4 && played.iter().sum::<f64>() == played[7]);
}

#[test]
fn bounds_on_an_earlier_bake_do_not_turn_its_values_into_times() {
    let studio = Studio::new();
    studio.run(0, "bake samples/moves.motn --clip walk --clip run --onto samples/characters/stocky.glb -o once.glb");
    let mut once = Glb::new(&studio.read("once.glb"));
    for record in once.json["accessors"].as_array_mut().unwrap().iter_mut().filter(|it| it["type"] == "VEC4") {
        record["min"] = json!([-1, -1, -1, -1]);
    }
    studio.file("once.glb", once.to_bytes());
    studio.run(0, "bake samples/moves.motn --clip walk --onto once.glb -o twice.glb");
    let twice = Glb::new(&studio.read("twice.glb"));
    let mut rotations = twice.list("accessors").iter().filter(|record| record["type"] == "VEC4");
    assert!(rotations.all(|record| record["min"].as_array().is_none_or(|bounds| bounds.len() == 4)));
}

#[test]
fn an_input_is_known_behind_a_folder_that_is_yet_to_be_made() {
    let (studio, mut file) = (Studio::new(), floors(&[0.0]));
    let keys = accessor(&mut file, &[[0.0; 3], [1.0; 3]]);
    animate(&mut file, &[(0, "translation", keys)]);
    studio.file("in.glb", file.to_bytes());
    for output in ["new/../in.glb", "new/er/../.."] {
        studio.run(2, &format!("bake in.glb -o {output}")).says("never overwritten");
    }
    assert!(studio.read("in.glb") == file.to_bytes());
}

#[test]
fn an_index_of_minus_one_is_no_index() {
    let (studio, mut clean) = (Studio::new(), Glb::character("stocky"));
    clean.json["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": 1 }]);
    clean.node("root")["extras"] = json!({ "mesh": -1 });
    let mut early = clean.clone();
    early.json["meshes"][0]["primitives"][0]["targets"][0]["TANGENT"] = json!(-1);
    early.json["meshes"][0]["primitives"][0]["attributes"]["COLOR_1"] = json!(-1);
    early.json["materials"][0]["normalTexture"] = json!({ "index": -1 });
    early.json["skins"][0]["skeleton"] = json!(-1);
    early.node("root")["skin"] = json!(-1);
    let [clean, early] = [clean, early].map(|hero| {
        studio.file("hero.glb", hero.to_bytes());
        studio.run(0, "bake samples/moves.motn --clip walk --onto hero.glb -o out.glb");
        studio.read("out.glb")
    });
    assert!(clean == early);
}

#[test]
fn a_buffer_that_only_repeats_packed_views_need_not_exist() {
    const MESHOPT: &str = "EXT_meshopt_compression";
    let (studio, mut file) = (Studio::new(), floors(&[0.25]));
    let mut packed = vec![0; optimesh::vertexcodec::encode_vertex_buffer_bound(4, 12)];
    let length = optimesh::vertexcodec::encode_vertex_buffer(&mut packed, file.view(&json!(0)), 4, 12);
    let stored = view(&mut file, &packed[..length]);
    let mut packing = file.json["bufferViews"][stored].clone();
    [packing["byteStride"], packing["count"], packing["mode"]] = [json!(12), json!(4), json!("ATTRIBUTES")];
    let fallback = push(&mut file, "buffers", json!({ "byteLength": 48, "uri": "absent.bin" }));
    file.json["bufferViews"][0] = json!({ "buffer": fallback, "byteLength": 48, "extensions": { MESHOPT: packing } });
    let keys = accessor(&mut file, &[[0.0; 3], [1.0; 3]]);
    animate(&mut file, &[(0, "translation", keys)]);
    assert_eq!(super::heights(&file), [0.25]);

    studio.file("in.glb", file.to_bytes());
    studio.run(0, "bake in.glb -o out.glb");
    let output = Glb::new(&studio.read("out.glb"));
    assert_eq!(output.json["buffers"][fallback], json!({ "byteLength": 48 }));
    assert_eq!(output.json["extensionsRequired"], json!([MESHOPT]));

    push(&mut file, "bufferViews", json!({ "buffer": fallback, "byteLength": 4 }));
    assert!(open(file.to_bytes()).unwrap_err().to_string().contains("absent.bin"));
}
