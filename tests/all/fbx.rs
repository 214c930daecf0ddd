//! FBX in and out, on our own robot stored in several ways.

mod corpus;
mod reading;
mod writing;

use base64::Engine;
use ikbake_formats::fbx::{Fbx, Node, Property};
use nalgebra::Vector3;

use crate::samples::files::robot::Style;
use crate::support::{Player, Studio};

/// Z up in centimetres, Y up in inches with 64-bit offsets, and left-handed in metres.
pub const STYLES: [Style; 3] = [
    Style::SAMPLE,
    Style { axes: [(0, 1), (1, 1), (2, 1)], centimetres_per_unit: 2.54, version: 7700, in_between: false },
    Style { axes: [(0, -1), (1, 1), (2, 1)], centimetres_per_unit: 100.0, version: 7500, in_between: false },
];

const WITH_IN_BETWEEN: Style = Style { in_between: true, ..Style::SAMPLE };

/// The same file as ASCII FBX.
pub fn as_text(file: &Fbx) -> String {
    fn value(node: &Node, property: &Property) -> String {
        fn list<const N: usize>(bytes: &[u8], text: impl Fn([u8; N]) -> String) -> String {
            Vec::from_iter(bytes.as_chunks().0.iter().map(|&number| text(number))).join(",")
        }
        match property {
            Property::Text(text) => {
                let parts: Vec<_> = str::from_utf8(text).unwrap().rsplit("\0\x01").collect();
                format!("\"{}\"", parts.join("::"))
            }
            Property::Raw(bytes) => {
                let comma = if node.is("Content") { ", " } else { "" };
                format!("{comma}\"{}\"", base64::engine::general_purpose::STANDARD.encode(bytes))
            }
            Property::I32(number) => number.to_string(),
            Property::I64(number) => number.to_string(),
            Property::F64(number) => number.to_string(),
            Property::Array(array) => {
                let numbers = match array.kind {
                    b'i' => list(&array.bytes, |it| i32::from_le_bytes(it).to_string()),
                    b'l' => list(&array.bytes, |it| i64::from_le_bytes(it).to_string()),
                    b'f' => list(&array.bytes, |it| f32::from_le_bytes(it).to_string()),
                    _ => list(&array.bytes, |it| f64::from_le_bytes(it).to_string()),
                };
                format!("*{} {{\na: {numbers}\n}}", array.count)
            }
            other => panic!("{other:?}"),
        }
    }
    fn lines(node: &Node) -> String {
        let values = Vec::from_iter(node.properties.iter().map(|property| value(node, property))).join(", ");
        let children = String::from_iter(node.children.iter().map(lines));
        let body = if node.closed { format!(" {{\n{children}}}") } else { String::new() };
        format!("{}: {values}{body}\n", str::from_utf8(&node.name).unwrap())
    }
    let [major, minor] = [file.version / 1000, file.version / 100 % 10];
    format!("; FBX {major}.{minor}.0 project file\n{}", String::from_iter(file.root.children.iter().map(lines)))
}

/// The objects of a kind, such as `Model`.
fn objects<'a>(file: &'a mut Fbx, kind: &str) -> impl Iterator<Item = &'a mut Node> {
    file.root.child_mut("Objects").children.iter_mut().filter(move |object| object.is(kind))
}

fn names_of(file: &mut Fbx, kind: &str) -> Vec<String> {
    let name = |object: &mut Node| str::from_utf8(object.text(1).unwrap()).unwrap().split('\0').next().unwrap().into();
    objects(file, kind).map(name).collect()
}

impl Studio {
    /// Bakes a file's clips on its own rig, keeping every key.
    fn converted(&self, file: &str) -> Player {
        self.run(0, &format!("bake {file} --tolerance 0 -o converted.glb"));
        Player::new(&self.read("converted.glb"))
    }
}

fn clip_names(player: &Player) -> Vec<&str> {
    player.gltf.animations().map(|clip| clip.name().unwrap()).collect()
}

#[track_caller]
fn assert_near(found: Vector3<f64>, expected: [f64; 3]) {
    assert!((found - Vector3::from(expected)).norm() < 1e-4, "{found:?} is not {expected:?}");
}
