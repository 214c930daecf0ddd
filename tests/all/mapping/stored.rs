//! A sample character as plain data, to store it in other ways, and its skin as a player shows it.

use fastrand::Rng;
use nalgebra::{Isometry3, Matrix4, Point3, Translation3, UnitQuaternion, Vector3};
use serde_json::{Value, json};

use crate::support::{Glb, Player, Take};

pub type Frame = Isometry3<f64>;

#[derive(Clone)]
pub struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    /// Its world transform when the skin was bound, and as the nodes are saved.
    pub bind: Frame,
    pub saved: Frame,
}

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: [f32; 3],
    pub joints: [usize; 4],
    pub weights: [f32; 4],
}

/// Joints in any order. Each mesh gets a skin of all the joints under the roots that it uses.
#[derive(Clone)]
pub struct Stored {
    pub joints: Vec<Joint>,
    pub meshes: Vec<Vec<Vertex>>,
    /// The size of the unit below each root, which has that scale.
    pub unit: f64,
}

pub fn random_turn(rng: &mut Rng, most: f64) -> UnitQuaternion<f64> {
    UnitQuaternion::new(Vector3::from_fn(|_, _| (2.0 * rng.f64() - 1.0) * most))
}

impl Stored {
    pub fn sample(name: &str) -> Self {
        let player = Player::new(&Glb::character(name).to_bytes());
        let (gltf, rest) = (&player.gltf, player.play(None, 0.0));
        let nodes = Vec::from_iter(gltf.skins().next().unwrap().joints());
        let joints = nodes.iter().map(|node| {
            let parent = nodes.iter().position(|other| other.children().any(|child| child.index() == node.index()));
            let bind = Frame::from_parts(rest.position(node.index()).into(), rest.rotation(node.index()));
            Joint { name: node.name().unwrap().into(), parent, bind, saved: bind }
        });
        let mut vertices = Vec::new();
        for primitive in gltf.meshes().flat_map(|mesh| mesh.primitives()) {
            let reader = primitive.reader(|_| gltf.blob.as_deref());
            let shares = reader.read_joints(0).unwrap().into_u16().zip(reader.read_weights(0).unwrap().into_f32());
            for (position, (joints, weights)) in reader.read_positions().unwrap().zip(shares) {
                vertices.push(Vertex { position, joints: joints.map(usize::from), weights });
            }
        }
        Self { joints: joints.collect(), meshes: vec![vertices], unit: 1.0 }
    }

    pub fn named(&self, name: &str) -> usize {
        self.joints
            .iter()
            .position(|joint| joint.name.ends_with(&format!(":{name}")) || joint.name == name)
            .expect(name)
    }

    pub fn at(&self, name: &str) -> Vector3<f64> {
        self.joints[self.named(name)].bind.translation.vector
    }

    pub fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.joints[joint].parent)
    }

    pub fn add(&mut self, name: &str, parent: usize, at: Vector3<f64>) -> usize {
        let (above, bind) = (&self.joints[parent], Frame::from(at));
        let saved = above.saved * above.bind.inverse() * bind;
        self.joints.push(Joint { name: name.into(), parent: Some(parent), bind, saved });
        self.joints.len() - 1
    }

    /// Adds a joint that carries a rod of skin as far as `to`.
    pub fn add_rod(&mut self, name: &str, parent: usize, [from, to]: [Vector3<f64>; 2], radius: f64) -> usize {
        let joint = self.add(name, parent, from);
        let turn = UnitQuaternion::rotation_between(&Vector3::x(), &(to - from)).unwrap_or_default();
        for step in 0..18 {
            let (sin, cos) = f64::from(step).sin_cos();
            let point = from.lerp(&to, f64::from(step / 6) / 2.0) + turn * Vector3::new(0.0, sin, cos) * radius;
            self.meshes[0].push(Vertex {
                position: point.cast().into(),
                joints: [joint; 4],
                weights: [1.0, 0.0, 0.0, 0.0],
            });
        }
        joint
    }

    /// Removes a joint and all below it. Their skin goes to its parent.
    pub fn remove(&mut self, name: &str) {
        let top = self.named(name);
        let gone = Vec::from_iter((0..self.joints.len()).map(|joint| self.lineage(joint).any(|above| above == top)));
        self.retain(&gone.iter().map(|gone| !gone).collect::<Vec<_>>());
    }

    /// Removes the joints that are not `kept`. Their skin and their children go to the nearest one above that is.
    pub fn retain(&mut self, kept: &[bool]) {
        let heir = |joint: usize| self.lineage(joint).find(|&above| kept[above]).unwrap();
        let ids = Vec::from_iter((0..kept.len()).map(|joint| kept[..heir(joint)].iter().filter(|kept| **kept).count()));
        let mut kept = kept.iter();
        self.joints.retain(|_| *kept.next().unwrap());
        self.renumber(&ids);
    }

    fn renumber(&mut self, ids: &[usize]) {
        self.joints.iter_mut().for_each(|joint| joint.parent = joint.parent.map(|parent| ids[parent]));
        self.meshes.iter_mut().flatten().for_each(|vertex| vertex.joints = vertex.joints.map(|joint| ids[joint]));
    }

    pub fn shuffle(&mut self, rng: &mut Rng) {
        let mut ids = Vec::from_iter(0..self.joints.len());
        rng.shuffle(&mut ids);
        self.joints.clone().into_iter().zip(&ids).for_each(|(joint, &id)| self.joints[id] = joint);
        self.renumber(&ids);
    }

    /// Saves the nodes with a joint, and all below it, turned about the world's axes.
    pub fn turn(&mut self, joint: usize, turn: UnitQuaternion<f64>) {
        let pivot = self.joints[joint].saved.translation;
        let below = Vec::from_iter((0..self.joints.len()).filter(|&it| self.lineage(it).any(|above| above == joint)));
        below.into_iter().for_each(|it| self.joints[it].saved = pivot * turn * pivot.inverse() * self.joints[it].saved);
    }

    pub fn to_glb(&self) -> Glb {
        let (mut data, mut views, mut accessors) = (Vec::<u8>::new(), Vec::new(), Vec::new());
        let mut store = |bytes: Vec<u8>, count: usize, shape: &str, component: u32| {
            views.push(json!({ "buffer": 0, "byteOffset": data.len(), "byteLength": bytes.len() }));
            accessors.push(
                json!({ "bufferView": accessors.len(), "count": count, "type": shape, "componentType": component }),
            );
            data.extend(bytes);
            accessors.len() - 1
        };
        let mut nodes = Vec::from_iter((0..self.joints.len()).map(|joint| self.node(joint)));
        let mut roots = Vec::from_iter((0..nodes.len()).filter(|&joint| self.joints[joint].parent.is_none()));
        let (mut meshes, mut skins) = (Vec::new(), Vec::new());
        for (index, vertices) in self.meshes.iter().enumerate() {
            let root = |joint: usize| self.lineage(joint).last();
            let listed =
                Vec::from_iter((0..self.joints.len()).filter(|&joint| root(joint) == root(vertices[0].joints[0])));
            let slot = |joint: usize| listed.iter().position(|&other| other == joint).unwrap_or(0) as u16;
            let inverse = |&joint: &usize| {
                Matrix4::new_scaling(1.0 / self.unit) * self.joints[joint].bind.inverse().to_homogeneous()
            };
            let floats = |values: Vec<f32>| Vec::from_iter(values.into_iter().flat_map(f32::to_le_bytes));
            let matrices =
                floats(listed.iter().flat_map(|joint| inverse(joint).cast::<f32>().as_slice().to_vec()).collect());
            let count = vertices.len();
            let attributes = json!({
                "POSITION": store(floats(vertices.iter().flat_map(|it| it.position).collect()), count, "VEC3", 5126),
                "WEIGHTS_0": store(floats(vertices.iter().flat_map(|it| it.weights).collect()), count, "VEC4", 5126),
                "JOINTS_0": store(vertices.iter().flat_map(|it| it.joints.map(slot)).flat_map(u16::to_le_bytes).collect(), count, "VEC4", 5123),
            });
            meshes.push(json!({ "primitives": [{ "attributes": attributes, "mode": 0 }] }));
            skins.push(json!({ "joints": listed, "inverseBindMatrices": store(matrices, listed.len(), "MAT4", 5126) }));
            roots.push(nodes.len());
            nodes.push(json!({ "mesh": index, "skin": index }));
        }
        let json = json!({
            "asset": { "version": "2.0" }, "scene": 0, "scenes": [{ "nodes": roots }], "nodes": nodes, "meshes": meshes,
            "skins": skins, "accessors": accessors, "bufferViews": views, "buffers": [{ "byteLength": data.len() }],
        });
        Glb { json, chunks: vec![(*b"BIN\0", data)] }
    }

    fn node(&self, id: usize) -> Value {
        let joint = &self.joints[id];
        let (local, scale) = match joint.parent {
            Some(parent) => {
                let local = self.joints[parent].saved.inverse() * joint.saved;
                (Translation3::from(local.translation.vector / self.unit) * local.rotation, 1.0)
            }
            None => (joint.saved, self.unit),
        };
        let mut node = json!({
            "name": joint.name, "translation": local.translation.vector.as_slice(),
            "rotation": local.rotation.coords.as_slice(), "scale": [scale, scale, scale],
        });
        let children = Vec::from_iter((0..self.joints.len()).filter(|&child| self.joints[child].parent == Some(id)));
        if !children.is_empty() {
            node["children"] = children.into();
        }
        node
    }
}

/// The vertices of each mesh at a time.
pub fn skin(take: &Take, time: f64) -> Vec<Vec<Vector3<f64>>> {
    let (gltf, played) = (&take.player.gltf, take.player.play(Some(&take.clip), time));
    let data = |_: gltf::Buffer| gltf.blob.as_deref();
    let meshes = gltf.nodes().filter_map(|node| node.mesh().zip(node.skin())).map(|(mesh, skin)| {
        let binds = skin.joints().zip(skin.reader(data).read_inverse_bind_matrices().unwrap());
        let matrices = Vec::from_iter(binds.map(|(node, bind)| played.0[node.index()] * Matrix4::from(bind).cast()));
        let mut vertices = Vec::new();
        for primitive in mesh.primitives() {
            let reader = primitive.reader(data);
            let shares = reader.read_joints(0).unwrap().into_u16().zip(reader.read_weights(0).unwrap().into_f32());
            for (position, (joints, weights)) in reader.read_positions().unwrap().zip(shares) {
                let matrix: Matrix4<f64> =
                    (0..4).map(|at| matrices[usize::from(joints[at])] * f64::from(weights[at])).sum();
                vertices.push((matrix * Point3::from(position).cast().to_homogeneous()).xyz());
            }
        }
        vertices
    });
    meshes.collect()
}

/// The farthest that a vertex of any mesh is from that of the `plain` take's one mesh, at six times.
pub fn farthest(take: &Take, plain: &Take) -> f64 {
    let mut farthest = 0.0f64;
    for time in (0..6).map(|step| (plain.seconds() * 5.0 * f64::from(step)).floor() / 30.0) {
        let expected = skin(plain, time).remove(0);
        for mesh in skin(take, time) {
            farthest = mesh.iter().zip(&expected).map(|(a, b)| (a - b).norm()).fold(farthest, f64::max);
        }
    }
    farthest
}
