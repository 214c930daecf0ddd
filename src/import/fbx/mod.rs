//! An FBX file as a glTF document, so that it serves wherever a glTF does.
//!
//! `ufbx` parses the file, and converts it to metres and glTF's axes.

mod geometry;
mod load;
mod material;
mod mesh;
mod names;
mod nodes;
mod rest;
mod shapes;
mod takes;
mod textures;

use std::path::Path;

use nalgebra::{Matrix4, Quaternion, UnitQuaternion, Vector3};

pub(crate) use self::load::{Purpose, load};
pub(crate) use self::nodes::Nodes;
pub(crate) use self::shapes::morph_targets;
pub(crate) use self::takes::has_curves;
use crate::document::{Builder, Document, Folder};
use crate::names::stem_of;
use crate::{Files, Result, Warning};

/// Converts the bytes of an FBX file that lies at `path`.
pub(super) fn read(file: Vec<u8>, path: &Path, files: Files) -> Result<(Document, Vec<Warning>)> {
    let scene = load(&file, Purpose::Reading)?;
    let nodes = Nodes::of(&scene)?;
    let takes = takes::list(&scene, &stem_of(path))?;
    let rest = rest::pose(&scene, &nodes, &takes);

    let (mut builder, folder) = (Builder::new(), Folder::of(path, files));
    let mut meshes = mesh::Meshes::new(&nodes, material::Materials::new(&folder, path));
    let mut records = nodes.records(&rest);
    for (index, record) in records.iter_mut().enumerate() {
        meshes.add(&mut builder, index, record)?;
    }
    let morphed: Vec<_> = (0..records.len()).filter(|&node| records[node].get("mesh").is_some()).collect();
    nodes.add(&mut builder, records, meshes.need_common_root());
    takes::add(&mut builder, &scene, &takes, &rest, &morphed)?;

    let warnings = meshes.into_warnings().into_iter().map(|warning| warning.in_file(path)).collect();
    let mut document = builder.finish();
    document.fbx = Some(file.into());
    Ok((document, warnings))
}

pub(crate) fn vector(vector: ufbx::Vec3) -> Vector3<f64> {
    Vector3::new(vector.x, vector.y, vector.z)
}

pub(crate) fn rotation(rotation: ufbx::Quat) -> UnitQuaternion<f64> {
    UnitQuaternion::new_normalize(Quaternion::new(rotation.w, rotation.x, rotation.y, rotation.z))
}

fn matrix(m: &ufbx::Matrix) -> Matrix4<f64> {
    let rows = [[m.m00, m.m01, m.m02, m.m03], [m.m10, m.m11, m.m12, m.m13], [m.m20, m.m21, m.m22, m.m23]];
    Matrix4::from_fn(|row, column| rows.get(row).map_or(f64::from(column == 3), |row| row[column]))
}
