//! A small glTF player in double precision that shares no code with ikbake, to measure what it writes.

use gltf::animation::util::ReadOutputs;
use nalgebra::{Matrix4, Quaternion, UnitQuaternion, Vector3};

pub struct Player {
    pub gltf: gltf::Gltf,
    parents: Vec<Option<usize>>,
}

/// Every node's world matrix at one time.
pub struct Played(pub Vec<Matrix4<f64>>);

impl Played {
    pub fn position(&self, node: usize) -> Vector3<f64> {
        self.0[node].column(3).xyz()
    }

    pub fn rotation(&self, node: usize) -> UnitQuaternion<f64> {
        let axes = [0, 1, 2].map(|axis| self.0[node].column(axis).xyz().normalize());
        UnitQuaternion::new_normalize(UnitQuaternion::from_basis_unchecked(&axes).into_inner())
    }
}

fn rotation(parts: [f32; 4]) -> UnitQuaternion<f64> {
    UnitQuaternion::new_normalize(Quaternion::from(parts.map(f64::from)))
}

/// The keys on either side of a time, and how far it is from the first to the second.
fn straddle(times: &[f64], time: f64) -> (usize, usize, f64) {
    let after = times.partition_point(|&key| key < time).min(times.len() - 1);
    let before = after.saturating_sub(1);
    (
        before,
        after,
        if after == before { 0.0 } else { ((time - times[before]) / (times[after] - times[before])).min(1.0) },
    )
}

impl Player {
    /// Takes the bytes of a GLB.
    pub fn new(bytes: &[u8]) -> Self {
        let gltf = gltf::Gltf::from_slice_without_validation(bytes).unwrap();
        let mut parents = vec![None; gltf.nodes().len()];
        gltf.nodes().for_each(|node| node.children().for_each(|child| parents[child.index()] = Some(node.index())));
        Self { gltf, parents }
    }

    pub fn node(&self, name: &str) -> usize {
        self.gltf.nodes().find(|node| node.name() == Some(name)).unwrap_or_else(|| panic!("no node {name}")).index()
    }

    pub fn animation(&self, name: &str) -> gltf::Animation<'_> {
        self.gltf.animations().find(|clip| clip.name() == Some(name)).unwrap_or_else(|| panic!("no clip {name}"))
    }

    pub fn duration(&self, clip: &str) -> f64 {
        let ends = self.animation(clip).channels().map(|channel| self.times(&channel).pop().unwrap());
        ends.fold(0.0, f64::max)
    }

    fn times(&self, channel: &gltf::animation::Channel) -> Vec<f64> {
        channel.reader(|_| self.gltf.blob.as_deref()).read_inputs().unwrap().map(f64::from).collect()
    }

    /// The weights of a node's morph targets, if the clip animates them.
    pub fn weights(&self, clip: &str, node: usize, time: f64) -> Option<Vec<f64>> {
        self.animation(clip).channels().filter(|channel| channel.target().node().index() == node).find_map(|channel| {
            let ReadOutputs::MorphTargetWeights(keys) = channel.reader(|_| self.gltf.blob.as_deref()).read_outputs()?
            else {
                return None;
            };
            let (keys, times): (Vec<_>, _) = (keys.into_f32().map(f64::from).collect(), self.times(&channel));
            let ((before, after, share), count) = (straddle(&times, time), keys.len() / times.len());
            let at = |key: usize, target: usize| keys[key * count + target];
            Some((0..count).map(|target| at(before, target) * (1.0 - share) + at(after, target) * share).collect())
        })
    }

    /// Plays a clip with linear interpolation. With none, it gives the rest pose.
    pub fn play(&self, clip: Option<&str>, time: f64) -> Played {
        let at_rest = self.gltf.nodes().map(|node| node.transform().decomposed());
        let mut nodes: Vec<_> = at_rest
            .map(|(place, turn, scale)| {
                (Vector3::from(place).cast::<f64>(), rotation(turn), Vector3::from(scale).cast::<f64>())
            })
            .collect();
        for channel in clip.iter().flat_map(|clip| self.animation(clip).channels()) {
            let (before, after, share) = straddle(&self.times(&channel), time);
            let node = &mut nodes[channel.target().node().index()];
            match channel.reader(|_| self.gltf.blob.as_deref()).read_outputs().unwrap() {
                ReadOutputs::Translations(keys) => {
                    let keys: Vec<_> = keys.map(|key| Vector3::from(key).cast()).collect();
                    node.0 = keys[before].lerp(&keys[after], share);
                }
                ReadOutputs::Rotations(keys) => {
                    let keys: Vec<_> = keys.into_f32().map(rotation).collect();
                    node.1 = keys[before].slerp(&keys[after], share);
                }
                ReadOutputs::Scales(keys) => {
                    let keys: Vec<_> = keys.map(|key| Vector3::from(key).cast()).collect();
                    node.2 = keys[before].lerp(&keys[after], share);
                }
                ReadOutputs::MorphTargetWeights(_) => {}
            }
        }
        let local: Vec<_> = nodes
            .iter()
            .map(|(place, turn, scale)| {
                turn.to_homogeneous().prepend_nonuniform_scaling(scale).append_translation(place)
            })
            .collect();
        let world = |node| {
            std::iter::successors(Some(node), |&node| self.parents[node])
                .fold(Matrix4::identity(), |below, node| local[node] * below)
        };
        Played((0..nodes.len()).map(world).collect())
    }
}
