//! A PMD model in the terms of its successor.

use std::collections::HashMap;

use ikbake_formats::mmd::pmd::{self, Pmd};
use ikbake_formats::mmd::pmx::{
    Append, Bone, Ik, IkLink, Joint, Material, Morph, Names, Offsets, Pmx, RigidBody, Vertex, Weights,
};
use ikbake_formats::mmd::{Index, Name, NameTable};

use super::records::Records;

pub(super) fn upgrade(old: Pmd) -> Records {
    let vertices = old.vertices.iter().map(|&pmd::Vertex { position, normal, uv, bones, weight, .. }| {
        let weights = Weights::Two(bones, f32::from(weight) / 100.0);
        Vertex { position, normal, uv, extra_uvs: Vec::new(), weights, edge_scale: 1.0 }
    });
    let (materials, textures) = upgrade_materials(&old.materials);
    let chains = old.chains.iter().map(|chain| {
        let links = chain.links.iter().map(|&link| IkLink { bone: Index::new(link.into()), limits: None }).collect();
        let effector = Index::new(chain.effector.into());
        (chain.goal.into(), Ik { effector, loops: chain.loops.into(), step_angle: 4.0 * chain.step, links })
    });
    let (bone_names, morph_names) = (
        NameTable::from_encoded(old.bones.iter().map(|bone| bone.name.bytes())),
        NameTable::from_encoded(old.morphs.iter().map(|morph| morph.name.bytes())),
    );
    let morphs = old.morphs.into_iter().map(|pmd::Morph { name, panel, offsets }| Morph {
        names: names(name),
        panel,
        offsets: Offsets::Vertex(offsets),
    });
    // Their places stay relative to their bones, and are not used.
    let bodies = old.rigid_bodies.iter().map(|&pmd::RigidBody { name, bone, body }| RigidBody {
        names: names(name),
        bone,
        body,
    });
    let joints = old.joints.iter().map(|&pmd::Joint { name, bodies, spring }| Joint {
        names: names(name),
        kind: 0,
        bodies,
        spring,
    });
    let pmx = Pmx {
        names: names(old.name),
        vertices: vertices.collect(),
        indices: old.indices,
        textures,
        materials,
        bones: old.bones.iter().map(|bone| upgrade_bone(bone, &old.bones)).collect(),
        morphs: morphs.collect(),
        rigid_bodies: bodies.collect(),
        joints: joints.collect(),
        repairs: old.repairs,
        ..Pmx::default()
    };
    Records { pmx, chains: chains.collect(), is_pmd: true, bone_names, morph_names }
}

fn names(name: Name<20>) -> Names {
    name.to_string().as_str().into()
}

/// Returns them with the paths of their textures, each listed once.
fn upgrade_materials(old: &[pmd::Material]) -> (Vec<Material>, Vec<String>) {
    let (mut textures, mut texture_of) = (Vec::new(), HashMap::new());
    let materials = old.iter().map(|&pmd::Material { diffuse, ambient, index_count, texture, .. }| {
        let texture = colour_texture(&texture.to_string()).map_or(Index::NONE, |path| {
            *texture_of.entry(path.to_owned()).or_insert_with(|| {
                textures.push(path.to_owned());
                Index::new(textures.len() as u32 - 1)
            })
        });
        // PMD has no such flag. MMD draws both sides of whatever is not quite opaque.
        let flags = if diffuse[3] < 1.0 { Material::DOUBLE_SIDED } else { 0 };
        Material { diffuse, ambient, index_count, texture, flags, ..Material::default() }
    });
    (materials.collect(), textures)
}

fn upgrade_bone(bone: &pmd::Bone, all: &[pmd::Bone]) -> Bone {
    let (source, percent) = bone.append();
    let append = Append { source, ratio: f32::from(percent) / 100.0, rotation: true, ..Append::default() };
    let tail = bone.tail.get().filter(|_| bone.kind == pmd::Bone::TWIST);
    Bone {
        names: names(bone.name),
        position: bone.position,
        parent: bone.parent,
        append: source.get().map(|_| append),
        fixed_axis: tail.map(|tail| std::array::from_fn(|axis| all[tail].position[axis] - bone.position[axis])),
        ..Bone::default()
    }
}

/// The part of a material's field that is not a sphere map.
fn colour_texture(field: &str) -> Option<&str> {
    let is_sphere = |path: &str| [".sph", ".spa"].iter().any(|ending| path.to_ascii_lowercase().ends_with(ending));
    field.split('*').map(str::trim).find(|path| !path.is_empty() && !is_sphere(path))
}
