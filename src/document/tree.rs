//! The nodes of a document, and their transforms.

mod root;

use nalgebra::{Matrix3, Matrix4, Quaternion, Rotation3};

use super::Document;
use crate::math::{Quat, Vec3, normalized};
use crate::rig::MOST_JOINTS;
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub name: Option<String>,
    pub parent: Option<usize>,
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    /// Morph weights. Where there are none, the mesh's own hold.
    pub weights: Vec<f32>,
    /// Whether `KHR_node_visibility` hides its mesh, on this node or on one above it.
    pub is_hidden: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct NodeTree {
    /// By index in the file.
    pub nodes: Vec<Node>,
    /// Node indices, depth first.
    pub order: Vec<usize>,
}

impl Node {
    /// Reads a node's record, splitting a matrix into translation, rotation and scale.
    pub fn from_record(record: &gltf::json::Node) -> Self {
        let (translation, rotation, scale) = match record.matrix {
            Some(columns) => decompose(&Matrix4::from_column_slice(&columns)),
            None => (
                record.translation.unwrap_or_default().into(),
                normalized(Quaternion::from(record.rotation.unwrap_or_default().0)),
                record.scale.unwrap_or([1.0; 3]).into(),
            ),
        };
        let (mesh, skin) = (record.mesh.map(|mesh| mesh.value()), record.skin.map(|skin| skin.value()));
        let weights = record.weights.clone().unwrap_or_default();
        let visibility = record.extensions.as_ref().and_then(|blocks| blocks.others.get("KHR_node_visibility"));
        let is_hidden = visibility.is_some_and(|block| block["visible"] == false);
        Self { name: record.name.clone(), parent: None, translation, rotation, scale, mesh, skin, weights, is_hidden }
    }

    pub fn matrix(&self) -> Matrix4<f32> {
        compose(self.translation, self.rotation, self.scale)
    }
}

pub(super) fn compose(translation: Vec3, rotation: Quat, scale: Vec3) -> Matrix4<f32> {
    rotation.to_homogeneous().prepend_nonuniform_scaling(&scale).append_translation(&translation)
}

fn decompose(matrix: &Matrix4<f32>) -> (Vec3, Quat, Vec3) {
    let linear = crate::math::linear(matrix);
    let mut scale = Vec3::from_fn(|axis, _| linear.column(axis).norm());
    scale.x = scale.x.copysign(linear.determinant());
    let unscaled = |row: usize, axis: usize| {
        if scale[axis] == 0.0 { f32::from(row == axis) } else { linear[(row, axis)] / scale[axis] }
    };
    let axes = Matrix3::from_fn(unscaled);
    let rotation = normalized(Quat::from_rotation_matrix(&Rotation3::from_matrix_unchecked(axes)).into_inner());
    (matrix.column(3).xyz(), rotation, scale)
}

impl NodeTree {
    /// The nodes that have no parent.
    pub fn roots(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&node| self.nodes[node].parent.is_none())
    }

    /// Each node's world matrix, by index in the file.
    pub fn world_matrices(&self) -> Vec<Matrix4<f32>> {
        let mut world = vec![Matrix4::identity(); self.nodes.len()];
        for &index in &self.order {
            let node = &self.nodes[index];
            world[index] = node.parent.map_or(node.matrix(), |parent| world[parent] * node.matrix());
        }
        world
    }
}

impl Document {
    pub fn node_tree(&self) -> Result<NodeTree> {
        if self.json.list("nodes").len() > MOST_JOINTS {
            return Err(Error::new(format!("it has over {MOST_JOINTS} nodes; export the character without its scene")));
        }
        let records = self.json.all::<gltf::json::Node>("nodes")?;
        let children = |index: usize| records[index].children.iter().flatten().map(|child| child.value());
        let mut nodes: Vec<_> = records.iter().map(Node::from_record).collect();
        for index in 0..nodes.len() {
            if !nodes[index].matrix().iter().all(|value| value.is_finite()) {
                return Err(Error::new(format!("nodes[{index}] has a transform that is not a usable number")));
            }
            for child in children(index) {
                let node = nodes
                    .get_mut(child)
                    .ok_or_else(|| Error::new(format!("nodes[{index}] has a child, {child}, that does not exist")))?;
                if node.parent.replace(index).is_some() {
                    return Err(Error::new(format!("nodes[{child}] is listed as a child twice")));
                }
            }
        }
        let mut waiting: Vec<_> = (0..nodes.len()).rev().filter(|&index| nodes[index].parent.is_none()).collect();
        let mut order = Vec::with_capacity(nodes.len());
        while let Some(index) = waiting.pop() {
            order.push(index);
            nodes[index].is_hidden |= nodes[index].parent.is_some_and(|parent| nodes[parent].is_hidden);
            waiting.extend(children(index).rev());
        }
        if order.len() < nodes.len() {
            return Err(Error::new("some of its nodes are their own ancestors"));
        }
        Ok(NodeTree { nodes, order })
    }

    /// Gives a node its transform in parts, as one that is animated must have it.
    pub fn split_matrix(&mut self, node: usize) -> Result<()> {
        let record: gltf::json::Node = self.json.get("nodes", node)?;
        if record.matrix.is_none() {
            return Ok(());
        }
        let Node { translation, rotation, scale, .. } = Node::from_record(&record);
        self.json.edit("nodes", node, |record| {
            record.shift_remove("matrix");
            record.insert("translation".into(), translation.as_slice().into());
            record.insert("rotation".into(), rotation.coords.as_slice().into());
            record.insert("scale".into(), scale.as_slice().into());
        })
    }

    /// The nodes that have a matrix although its own animations target them, which glTF forbids.
    pub fn animated_matrices(&self) -> Vec<usize> {
        let has_matrix =
            |node: &usize| self.json.list("nodes").get(*node).is_some_and(|it| it.get().contains("\"matrix\""));
        if !(0..self.json.list("nodes").len()).any(|node| has_matrix(&node)) {
            return Vec::new();
        }
        let animations = self.json.all::<serde_json::Value>("animations").unwrap_or_default();
        let channels = animations.iter().filter_map(|animation| animation["channels"].as_array()).flatten();
        channels.filter_map(|channel| super::as_index(&channel["target"]["node"])).filter(has_matrix).collect()
    }

    /// The joints of each skin, as indices below `node_count`.
    pub fn skin_joints(&self, node_count: usize) -> Result<Vec<Vec<usize>>> {
        let skins = self.json.all::<gltf::json::Skin>("skins")?.into_iter().enumerate().map(|(index, skin)| {
            let joints: Vec<_> = skin.joints.iter().map(|joint| joint.value()).collect();
            match joints.iter().find(|&&joint| joint >= node_count) {
                Some(joint) => Err(Error::new(format!("skins[{index}] has a joint, {joint}, that is not a node"))),
                None => Ok(joints),
            }
        });
        skins.collect()
    }
}
