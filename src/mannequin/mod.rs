//! A figure for a rig that has no mesh.
//!
//! A humanoid becomes an artist's dummy, and any other rig gets a limb for each bone. Both are
//! turned on one lathe, and written as a single skinned primitive with a small wood texture.

mod creature;
mod humanoid;
mod lathe;
mod linkage;
mod write;

use crate::document::Builder;
use crate::math::Vec3;
use crate::rig::{JointId, Rig, Side};

/// How a mannequin looks. Its proportions come from its rig. Colours are sRGB.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Look {
    /// The colour of the trunk and the head.
    pub trunk: [u8; 3],
    /// The colours of the left and the right limbs.
    pub limbs: [[u8; 3]; 2],
    /// The colour of the ball joints.
    pub joints: [u8; 3],
    /// How thick it is beside the usual build, from 0.25 to 4.
    pub girth: f32,
}

impl Default for Look {
    /// Pale wood, with the left limbs stained blue and the right ones red.
    fn default() -> Self {
        Self { trunk: [232, 200, 156], limbs: [[98, 156, 204], [222, 120, 92]], joints: [122, 90, 66], girth: 1.0 }
    }
}

/// Which colour a piece has.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Paint {
    Trunk,
    Limb(Side),
    Joint,
    Eye,
}

/// Adds a skinned mesh to a document that [`Builder::with_skeleton`] started from the same rig.
pub(crate) fn dress(builder: &mut Builder, rig: &Rig, look: &Look) {
    let girth = if look.girth.is_nan() { 1.0 } else { look.girth.clamp(0.25, 4.0) };
    let mesh = humanoid::build(rig, girth).unwrap_or_else(|| creature::build(rig, girth));
    if !mesh.triangles.is_empty() {
        write::add(builder, rig, &mesh, look);
    }
}

/// The vertices of the dummy for a rig with roles, each with the joint that carries it.
pub(crate) fn humanoid_vertices(rig: &Rig) -> impl Iterator<Item = (JointId, Vec3)> + use<> {
    let vertices = humanoid::build(rig, 1.0).unwrap_or_default().vertices;
    vertices.into_iter().map(|vertex| (vertex.joint, vertex.position))
}

/// Like [`dress`], for the rig of a `.rig` file, which is drawn bone for bone.
pub(crate) fn dress_linkage(builder: &mut Builder, rig: &Rig) {
    write::add(builder, rig, &linkage::build(rig), &Look::default());
}
