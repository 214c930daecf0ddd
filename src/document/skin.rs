//! Which nodes carry the vertices of a primitive.

use gltf::json::Skin;
use gltf::json::mesh::{Primitive, Semantic};
use nalgebra::{Matrix4, Vector4};

use super::{Document, attribute};
use crate::Result;

/// The most sets of four weights that are looked at.
const MOST_SETS: u32 = 8;

/// A node that carries vertices.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SkinJoint {
    pub node: usize,
    /// From the mesh's space into the node's.
    pub inverse_bind: Matrix4<f32>,
}

/// The joints of one vertex, as slots of its part's palette, with weights that add up to 1.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Influence {
    pub slots: [u16; 4],
    pub weights: [f32; 4],
}

impl Influence {
    /// All of the weight on the first slot.
    pub(super) const RIGID: Self = Self { slots: [0; 4], weights: [1.0, 0.0, 0.0, 0.0] };

    /// The slots that have a share in it, with their weights.
    pub fn shares(&self) -> impl Iterator<Item = (usize, f32)> + use<> {
        self.slots.into_iter().map(usize::from).zip(self.weights).filter(|(_, weight)| *weight > 0.0)
    }

    /// Exporters leave junk in the slots that have no weight.
    fn new(slots: [f32; 4], weights: [f32; 4]) -> Self {
        Self { slots: std::array::from_fn(|index| if weights[index] > 0.0 { slots[index] as u16 } else { 0 }), weights }
    }

    fn keep_heaviest(&mut self, more: Self) {
        for (slot, weight) in more.slots.into_iter().zip(more.weights) {
            let (lightest, least) = Vector4::from(self.weights).argmin();
            if weight > least {
                (self.slots[lightest], self.weights[lightest]) = (slot, weight);
            }
        }
    }

    fn normalized(self) -> Self {
        let total: f32 = self.weights.iter().sum();
        if total > 0.0 { Self { weights: self.weights.map(|weight| weight / total), ..self } } else { Self::RIGID }
    }
}

/// The accessors of each of a primitive's sets of joints and weights.
pub(super) fn weight_sets(primitive: &Primitive) -> Vec<[usize; 2]> {
    let set = |set| Some([attribute(primitive, Semantic::Joints(set))?, attribute(primitive, Semantic::Weights(set))?]);
    (0..MOST_SETS).map_while(set).collect()
}

impl Document {
    /// The joints of each skin that can be read, whether a mesh uses it or not.
    pub fn palettes(&self) -> Vec<Vec<SkinJoint>> {
        let skins = self.json.all::<Skin>("skins").unwrap_or_default();
        skins.iter().filter_map(|skin| self.palette(skin).ok()).collect()
    }

    pub(super) fn palette(&self, skin: &Skin) -> Result<Vec<SkinJoint>> {
        let matrices = skin.inverse_bind_matrices.map(|accessor| self.elements::<16>(accessor.value()));
        let matrices = matrices.transpose()?.unwrap_or_default();
        let joints = skin.joints.iter().enumerate().map(|(slot, joint)| SkinJoint {
            node: joint.value(),
            inverse_bind: matrices.get(slot).map_or(Matrix4::identity(), |columns| Matrix4::from_column_slice(columns)),
        });
        Ok(joints.collect())
    }

    /// The four heaviest joints of each vertex, from any of the [`weight_sets`].
    pub(super) fn influences(&self, sets: &[[usize; 2]]) -> Result<Vec<Influence>> {
        let mut influences = Vec::<Influence>::new();
        for &[slots, weights] in sets {
            let set = self.elements(slots)?.into_iter().zip(self.elements(weights)?);
            let set = set.map(|(slots, weights)| Influence::new(slots, weights));
            if influences.is_empty() {
                influences.extend(set);
            } else {
                influences.iter_mut().zip(set).for_each(|(influence, more)| influence.keep_heaviest(more));
            }
        }
        Ok(influences.into_iter().map(Influence::normalized).collect())
    }
}
