//! A GLB taken apart, to edit it or to look inside.

use nalgebra::Vector3;
use serde_json::{Value, json};

use super::sample;

#[derive(Clone)]
pub struct Glb {
    pub json: Value,
    /// The type and content of each chunk after the JSON.
    pub chunks: Vec<([u8; 4], Vec<u8>)>,
}

impl Glb {
    pub fn new(file: &[u8]) -> Self {
        let found = ikbake_formats::glb::chunks(file).unwrap().into_iter();
        let mut chunks: Vec<_> = found.map(|chunk| (chunk.kind, file[chunk.bytes].to_vec())).collect();
        Self { json: serde_json::from_slice(&chunks.remove(0).1).unwrap(), chunks }
    }

    /// One of the sample characters.
    pub fn character(name: &str) -> Self {
        Self::new(&std::fs::read(sample(&format!("characters/{name}.glb"))).unwrap())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let mut body = Vec::new();
        for (kind, content) in [(*b"JSON", text)].iter().chain(&self.chunks) {
            body.extend([&(content.len() as u32).to_le_bytes(), kind, &content[..]].concat());
        }
        [b"glTF", &2u32.to_le_bytes(), &(12 + body.len() as u32).to_le_bytes(), &body[..]].concat()
    }

    pub fn list(&self, name: &str) -> &[Value] {
        self.json[name].as_array().map_or(&[], Vec::as_slice)
    }

    /// The names of the records of a list.
    pub fn names(&self, list: &str) -> Vec<&str> {
        self.list(list).iter().map(|record| record["name"].as_str().unwrap_or_default()).collect()
    }

    /// The bytes of a buffer view in the file's own buffer.
    pub fn view(&self, index: &Value) -> &[u8] {
        let view = &self.json["bufferViews"][index.as_u64().unwrap() as usize];
        let [start, length] = ["byteOffset", "byteLength"].map(|key| view[key].as_u64().unwrap_or(0) as usize);
        &self.chunks[0].1[start..][..length]
    }

    pub fn index(&self, node: &str) -> usize {
        self.names("nodes").iter().position(|name| *name == node).unwrap()
    }

    pub fn node(&mut self, name: &str) -> &mut Value {
        let index = self.index(name);
        &mut self.json["nodes"][index]
    }

    pub fn offset(&mut self, node: &str) -> Vector3<f64> {
        serde_json::from_value::<[f64; 3]>(self.node(node)["translation"].clone()).unwrap().into()
    }

    pub fn set_offset(&mut self, node: &str, offset: Vector3<f64>) {
        self.node(node)["translation"] = json!(offset.as_slice());
    }

    /// Adds a node, under a parent or as a root of the scene. It takes its children from wherever they were.
    pub fn add(&mut self, parent: Option<&str>, node: Value) {
        let (index, children) = (self.list("nodes").len(), node["children"].as_array().cloned().unwrap_or_default());
        let let_go = |list: Option<&mut Value>| {
            list.and_then(Value::as_array_mut).into_iter().for_each(|list| list.retain(|node| !children.contains(node)))
        };
        self.json["nodes"].as_array_mut().unwrap().iter_mut().for_each(|node| let_go(node.get_mut("children")));
        let_go(self.json["scenes"][0].get_mut("nodes"));
        self.json["nodes"].as_array_mut().unwrap().push(node);
        let siblings = match parent {
            Some(parent) => &mut self.node(parent)["children"],
            None => &mut self.json["scenes"][0]["nodes"],
        };
        *siblings = siblings.as_array().into_iter().flatten().cloned().chain([index.into()]).collect();
    }

    /// Leaves only nodes and a skin, which lists all but the mesh's old node.
    pub fn strip(&mut self) {
        let holder = self.index("mannequin");
        *self.node("mannequin") = json!({});
        let joints: Vec<_> = (0..self.list("nodes").len()).filter(|&node| node != holder).collect();
        self.json["skins"] = json!([{ "joints": joints }]);
        self.json.as_object_mut().unwrap().remove("meshes");
    }
}
