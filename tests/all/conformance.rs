//! Valid files that use the rarer parts of glTF, its extensions and VRM.

pub mod avatars;
mod channels;
pub mod constraints;
mod encoding;
mod merging;
mod meshes;
mod morphs;
mod terms;

use ikbake::import::{Access, Character};
use serde_json::{Value, json};

use crate::support::{Glb, Player, Studio};

fn push(file: &mut Glb, list: &str, record: Value) -> usize {
    let records = file.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
    records.push(record);
    records.len() - 1
}

fn view(file: &mut Glb, bytes: &[u8]) -> usize {
    let data = &mut file.chunks[0].1;
    let record = json!({ "buffer": 0, "byteOffset": data.len(), "byteLength": bytes.len() });
    data.extend(bytes);
    data.resize(data.len().next_multiple_of(4), 0);
    file.json["buffers"][0]["byteLength"] = data.len().into();
    push(file, "bufferViews", record)
}

fn accessor<const N: usize>(file: &mut Glb, elements: &[[f32; N]]) -> usize {
    let (view, shape) = (view(file, bytemuck::cast_slice(elements)), ["", "SCALAR", "VEC2", "VEC3", "VEC4"][N]);
    push(
        file,
        "accessors",
        json!({ "bufferView": view, "componentType": 5126, "count": elements.len(), "type": shape }),
    )
}

/// A scene with a level square at each height, whose node, mesh and positions all have its index.
fn floors(heights: &[f32]) -> Glb {
    let json = json!({ "asset": { "version": "2.0" }, "buffers": [{}], "scenes": [{ "nodes": [] }] });
    let mut file = Glb { json, chunks: vec![(*b"BIN\0", Vec::new())] };
    for &y in heights {
        let corners = accessor(&mut file, &[[-8.0, y, -8.0], [-8.0, y, 8.0], [8.0, y, -8.0], [8.0, y, 8.0]]);
        let mesh =
            push(&mut file, "meshes", json!({ "primitives": [{ "attributes": { "POSITION": corners }, "mode": 5 }] }));
        let node = push(&mut file, "nodes", json!({ "mesh": mesh }));
        file.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(node.into());
    }
    file
}

/// Adds the clip `take`, with keys at 0 s and 1 s. A channel is a node, a path and the accessor of its values.
fn animate(file: &mut Glb, channels: &[(usize, &str, usize)]) {
    let (times, mut record) = (accessor(file, &[[0.0], [1.0]]), json!({ "name": "take" }));
    record["samplers"] = channels.iter().map(|(.., values)| json!({ "input": times, "output": values })).collect();
    let channels = channels.iter().enumerate();
    record["channels"] = channels
        .map(|(sampler, (node, path, _))| json!({ "sampler": sampler, "target": { "node": node, "path": path } }))
        .collect();
    push(file, "animations", record);
}

/// Bakes a file's own animations.
fn replayed(file: &Glb) -> Player {
    let studio = Studio::new();
    studio.file("in.glb", file.to_bytes());
    studio.run(0, "bake in.glb -o out.glb");
    Player::new(&studio.read("out.glb"))
}

fn open(bytes: Vec<u8>) -> ikbake::Result<Character> {
    Character::from_bytes(bytes, "model.gltf", Access::OwnFolder)
}

/// Where ikbake finds a file's vertices at rest.
fn vertices(file: &Glb) -> Vec<[f32; 3]> {
    open(file.to_bytes()).unwrap().skin().unwrap().iter().map(|vertex| vertex.position.into()).collect()
}

/// The height of each square of some [`floors`].
fn heights(file: &Glb) -> Vec<f32> {
    vertices(file).iter().step_by(4).map(|vertex| vertex[1]).collect()
}
