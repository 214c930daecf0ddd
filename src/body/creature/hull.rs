//! The outermost vertices of one part of a mesh, skinned as the mesh skins them.

use std::collections::BTreeMap;

use super::BodyChain;
use super::survey::Survey;
use crate::math::{Lanes, Placed, Transform, Vec3, Wide, splat};
use crate::rig::{JointId, SkinVertex};

/// The directions in which each joint's outermost vertex is kept, for a paw and for the rest.
const FINE: usize = 200;
const COARSE: usize = 32;

#[derive(Debug, Clone, Default)]
pub(crate) struct Hull {
    /// The joints that move it.
    pub joints: Vec<JointId>,
    /// For each vertex, places in `joints`, each with its weight and the vertex in that joint's frame.
    points: Vec<Vec<(usize, f32, Vec3)>>,
}

impl Hull {
    /// Of the vertices that `belong`, going by their joint and their position.
    pub fn of_paw(survey: &Survey, rest: &[Transform], belong: impl Fn(JointId, Vec3) -> bool) -> Self {
        Self::new(survey.vertices.iter().filter(|vertex| belong(vertex.heaviest_joint(), vertex.position)), rest, FINE)
    }

    /// Of the chain called `name`, with all that hangs from it and is not another chain. A head keeps its ears.
    pub fn of_part(survey: &Survey, rest: &[Transform], chains: &[BodyChain], name: &str) -> Self {
        let mut own = vec![None; rest.len()];
        for chain in chains.iter().filter(|chain| name != super::NECK || chain.name == name) {
            chain.joints.iter().for_each(|&joint| own[joint] = Some(chain.name == name));
        }
        for (joint, node) in survey.skeleton.nodes.iter().enumerate() {
            own[joint] = own[joint].or(node.parent.and_then(|parent| own[parent]));
        }
        Self::new(survey.vertices.iter().filter(|vertex| own[vertex.heaviest_joint()] == Some(true)), rest, COARSE)
    }

    fn new<'a>(vertices: impl Iterator<Item = &'a SkinVertex>, rest: &[Transform], directions: usize) -> Self {
        let mut by_owner = BTreeMap::<_, Vec<_>>::new();
        vertices.for_each(|vertex| by_owner.entry(vertex.heaviest_joint()).or_default().push(vertex));
        let mut hull = Self::default();
        for vertices in by_owner.values() {
            let farthest = spiral(directions).filter_map(|way| {
                (0..vertices.len())
                    .max_by(|&a, &b| vertices[a].position.dot(&way).total_cmp(&vertices[b].position.dot(&way)))
            });
            for index in farthest.collect::<std::collections::BTreeSet<_>>() {
                hull.add(vertices[index], rest);
            }
        }
        hull
    }

    fn add(&mut self, vertex: &SkinVertex, rest: &[Transform]) {
        let shares =
            vertex.joints.into_iter().zip(vertex.weights).filter(|(_, weight)| *weight > 0.0).map(|(joint, weight)| {
                let joint = joint as JointId;
                let place = self.joints.iter().position(|&other| other == joint).unwrap_or_else(|| {
                    self.joints.push(joint);
                    self.joints.len() - 1
                });
                (place, weight, rest[joint].localize(vertex.position))
            });
        let shares = shares.collect();
        self.points.push(shares);
    }

    /// The height of its lowest point, given each joint's transform in figure space. An empty hull is far up.
    pub fn lowest(&self, world: impl Fn(JointId) -> Transform<Wide>) -> Wide {
        let frames = self.joints.iter().map(|&joint| world(joint));
        let ups: Vec<_> =
            frames.map(|it| (it.position().y, it.rotation.inverse() * splat::<Vec3<Wide>>(Vec3::y()))).collect();
        let heights = self.points.iter().map(|shares| {
            shares.iter().fold(Wide::ZERO, |sum, &(place, weight, offset)| {
                sum + (ups[place].0 + ups[place].1.dot(&splat::<Vec3<Wide>>(offset))) * splat(weight)
            })
        });
        heights.fold(splat(1e18), Lanes::at_most)
    }
}

/// Directions spread evenly over the sphere, from straight down.
fn spiral(count: usize) -> impl Iterator<Item = Vec3> {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    (0..count).map(move |index| {
        let y = 2.0 * index as f32 / (count - 1) as f32 - 1.0;
        let ((sin, cos), radius) = ((GOLDEN_ANGLE * index as f32).sin_cos(), (1.0 - y * y).sqrt());
        Vec3::new(radius * cos, y, radius * sin)
    })
}
