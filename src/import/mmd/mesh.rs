//! A model's triangles as skinned glTF meshes.
//!
//! Each material gets a primitive with only its own vertices. Those that a morph moves go into a
//! mesh of their own, because players unpack every morph target for every vertex of a mesh.

use ikbake_formats::mmd::pmx::{Pmx, Vertex, Weights};
use nalgebra::Matrix4;
use serde_json::{Value, json};

use super::material::Materials;
use super::morph::shapes;
use super::rig::ModelRig;
use super::{direction, point, usable};
use crate::document::component::{F32, U16};
use crate::document::{Builder, Folder, bounded, plain};
use crate::import::morphs::Morphs;
use crate::math::Vec3;
use crate::rig::JointId;
use crate::{Result, Warning};

/// Adds the meshes and their skin to a document that [`Builder::with_skeleton`] started from the model's rig.
pub(super) fn add(builder: &mut Builder, pmx: &Pmx, skeleton: &ModelRig, folder: &Folder) -> Result<Vec<Warning>> {
    let rig = &skeleton.rig;
    let skin =
        builder.skin((0..rig.joints().len()).map(|joint| (joint, Matrix4::new_translation(&rig.rest_position(joint)))));
    let shapes = shapes(&pmx.morphs)?;
    let mut morphs = Morphs::new(shapes.iter().map(|shape| shape.offsets.clone()), pmx.vertices.len())?;
    let mut materials = Materials::new(&pmx.textures, folder);
    let (mut still, mut morphed, mut left) = (Vec::new(), Vec::new(), pmx.indices.as_slice());
    let mut places = vec![None; pmx.vertices.len()];
    for material in pmx.materials.iter().filter(|material| material.index_count > 0) {
        let drawn = left.split_off(..material.index_count as usize).unwrap_or_default();
        let (used, corners) = renumbered(drawn, &mut places);
        let vertices: Vec<_> = used.iter().map(|&vertex| &pmx.vertices[vertex as usize]).collect();
        let triangles = drawn.as_chunks::<3>().0;
        let centres = triangles.iter().map(|corners| {
            [0, 1].map(|axis| corners.iter().map(|&vertex| pmx.vertices[vertex as usize].uv[axis]).sum::<f32>() / 3.0)
        });
        let mut primitive = json!({
            "attributes": attributes(builder, &vertices, &skeleton.joints),
            "indices": builder.indices(&corners, used.len()),
            "material": materials.add(builder, material, centres),
        });
        if morphs.move_any(&used) {
            primitive["targets"] = morphs.targets(builder, &used)?.into();
            morphed.push(primitive);
        } else {
            still.push(primitive);
        }
    }

    let names: Vec<_> = shapes.iter().map(|shape| shape.name).collect();
    let meshes = [
        json!({ "name": rig.name(), "primitives": still }),
        json!({ "name": format!("{} morphs", rig.name()), "primitives": morphed, "extras": { "targetNames": names } }),
    ];
    for mesh in meshes.iter().filter(|mesh| mesh["primitives"] != json!([])) {
        let node = json!({ "name": mesh["name"], "mesh": builder.json.push("meshes", mesh), "skin": skin });
        builder.roots.push(builder.json.push("nodes", &node));
    }
    Ok(materials.warnings)
}

fn attributes(builder: &mut Builder, vertices: &[&Vertex], joints: &[JointId]) -> Value {
    let or_zero = |number: f32| if usable([&number]) { number } else { 0.0 };
    let positions: Vec<[f32; 3]> = vertices.iter().map(|vertex| point(vertex.position.map(or_zero)).into()).collect();
    let normal =
        |vertex: &&Vertex| direction(vertex.normal.map(or_zero)).try_normalize(1e-9).unwrap_or(Vec3::y()).into();
    let normals: Vec<[f32; 3]> = vertices.iter().map(normal).collect();
    let uvs: Vec<_> = vertices.iter().map(|vertex| vertex.uv.map(or_zero)).collect();
    let (slots, weights): (Vec<_>, Vec<_>) = vertices.iter().map(|vertex| influences(&vertex.weights, joints)).unzip();
    json!({
        "POSITION": builder.attribute(&positions, bounded(positions.iter().map(|&position| position.into()))),
        "NORMAL": builder.attribute(&normals, plain("VEC3", F32)),
        "TEXCOORD_0": builder.attribute(&uvs, plain("VEC2", F32)),
        "JOINTS_0": builder.attribute(&slots, plain("VEC4", U16)),
        "WEIGHTS_0": builder.attribute(&weights, plain("VEC4", F32)),
    })
}

/// Distinct joints, with weights that add up to 1. A vertex with none goes to the root.
fn influences(stored: &Weights, joints: &[JointId]) -> ([u16; 4], [f32; 4]) {
    let (bones, shares) = stored.linear();
    let (mut slots, mut weights, mut filled) = ([0; 4], [0.0f32; 4], 0);
    for (bone, share) in bones.into_iter().zip(shares).filter(|(_, share)| (1e-6..1e9).contains(share)) {
        let Some(joint) = bone.get().map(|bone| joints[bone] as u16) else { continue };
        let slot = slots[..filled].iter().position(|&other| other == joint).unwrap_or(filled);
        (slots[slot], weights[slot], filled) = (joint, weights[slot] + share, filled.max(slot + 1));
    }
    let total: f32 = weights.iter().sum();
    (slots, if filled == 0 { [1.0, 0.0, 0.0, 0.0] } else { weights.map(|weight| weight / total) })
}

/// The vertices that some triangles use, and their corners as places among those. `places` is room to work in, with
/// nothing for each of the model's vertices.
fn renumbered(drawn: &[u32], places: &mut [Option<u32>]) -> (Vec<u32>, Vec<u32>) {
    let mut used: Vec<_> =
        drawn.iter().copied().filter(|&vertex| places[vertex as usize].replace(0).is_none()).collect();
    used.sort_unstable();
    used.iter().zip(0..).for_each(|(&vertex, place)| places[vertex as usize] = Some(place));
    // Mirroring turns triangles inside out, so they are wound back.
    let corners = drawn.as_chunks().0.iter().flat_map(|&[a, b, c]| [a, c, b]);
    let corners = corners.filter_map(|vertex| places[vertex as usize]).collect();
    used.iter().for_each(|&vertex| places[vertex as usize] = None);
    (used, corners)
}
