//! Skinned vertices of what the player plays.

use nalgebra::{Matrix4, Point3, Vector3};

use super::Take;

impl Take {
    /// Where the vertices are that a joint, or one below it, has the greatest share of.
    pub fn vertices(&self, joint: &str, time: f64) -> Vec<Vector3<f64>> {
        self.skinned(joint, time, true)
    }

    /// The same for that joint alone.
    pub fn own_vertices(&self, joint: &str, time: f64) -> Vec<Vector3<f64>> {
        self.skinned(joint, time, false)
    }

    fn skinned(&self, joint: &str, time: f64, with_those_below: bool) -> Vec<Vector3<f64>> {
        let (gltf, played) = (&self.player.gltf, self.player.play(Some(&self.clip), time));
        let (skin, data) = (gltf.skins().next().unwrap(), |_: gltf::Buffer| gltf.blob.as_deref());
        let mut below = vec![self.player.node(joint)];
        for next in 0.. {
            let Some(&node) = below.get(next).filter(|_| with_those_below) else { break };
            below.extend(gltf.nodes().nth(node).unwrap().children().map(|child| child.index()));
        }
        let joints = skin.joints().zip(skin.reader(data).read_inverse_bind_matrices().unwrap());
        let (wanted, matrices): (Vec<_>, Vec<_>) = joints
            .map(|(node, bind)| (below.contains(&node.index()), played.0[node.index()] * Matrix4::from(bind).cast()))
            .unzip();
        let mut vertices = Vec::new();
        for primitive in gltf.meshes().flat_map(|mesh| mesh.primitives()) {
            let reader = primitive.reader(data);
            let shares = reader.read_joints(0).unwrap().into_u16().zip(reader.read_weights(0).unwrap().into_f32());
            for (position, (joints, weights)) in reader.read_positions().unwrap().zip(shares) {
                let shares = || joints.into_iter().map(usize::from).zip(weights.map(f64::from));
                if shares().any(|(joint, weight)| wanted[joint] && weight >= 0.5) {
                    let matrix: Matrix4<f64> = shares().map(|(joint, weight)| matrices[joint] * weight).sum();
                    vertices.push((matrix * Point3::from(position).cast().to_homogeneous()).xyz());
                }
            }
        }
        assert!(!vertices.is_empty(), "{joint} moves no vertex");
        vertices
    }

    /// The height of the lowest of those [vertices](Self::vertices).
    pub fn lowest(&self, joint: &str, time: f64) -> f64 {
        self.vertices(joint, time).iter().map(|vertex| vertex.y).fold(f64::MAX, f64::min)
    }

    /// The farthest that any named node is from its namesake in another take, on any frame at 30 a second.
    pub fn farthest_from(&self, other: &Self) -> f64 {
        let names: Vec<_> = self.player.gltf.nodes().filter_map(|node| node.name()).collect();
        let gaps = |time| self.positions(&names, time).into_iter().zip(other.positions(&names, time));
        self.times(30.0).flat_map(gaps).map(|(a, b)| (a - b).norm()).fold(0.0, f64::max)
    }
}
