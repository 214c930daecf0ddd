//! Models for the nodes that a file lacks: a whole skeleton, or a root, props and partners beside a character's own.

use std::collections::HashSet;

use ikbake_formats::fbx::{Node, Property};
use nalgebra::Vector3;

use super::objects::{Objects, ROOT, choice, clean, integer, properties, property};
use super::space::Space;
use super::{Base, Model};
use crate::document::{self, MorphTarget};
use crate::export::baked::{Baked, node_names};
use crate::export::euler::{Angles, Order, Rotation};

/// The `InheritType` under which matrices simply multiply, as in glTF.
const PLAIN_INHERITANCE: i32 = 1;
/// The size of the triangle that stands in for a mesh, and how far its shapes move it, in the file's units.
const STAND_IN_SIZE: f64 = 0.1;

/// Gives a model to every further node that is a joint, has animated morphs, or is above one that is or has.
pub(super) fn complete(base: &mut Base, baked: &Baked, objects: &mut Objects) {
    let (tree, own) = (&baked.tree, base.models.len());
    let (mut morphed, mut moves) = (vec![false; tree.nodes.len()], vec![false; tree.nodes.len()]);
    for channel in baked.takes.iter().flat_map(|take| &take.animation.channels) {
        morphed[channel.node] |= channel.property == document::Property::Weights;
        moves[channel.node] |= channel.node >= own && leaves_identity(channel);
    }
    let wanted =
        baked.with_ancestors(baked.is_joint.iter().zip(&morphed).map(|(joint, morphed)| joint | morphed).collect());
    let holds_own = baked.with_ancestors((0..tree.nodes.len()).map(|node| node < own).collect());
    let names = node_names(tree, clean);

    base.models.resize(tree.nodes.len(), None);
    let mut moved_down = HashSet::new();
    for &node in &tree.order {
        let parent = tree.nodes[node].parent;
        let parent_model = parent.and_then(|parent| base.models[parent].as_ref());
        let (parent_id, below_bone) = parent_model.map_or((ROOT, false), |model| (model.id, model.is_bone));
        if node < own {
            if let Some(model) = base.models[node].as_ref().filter(|_| parent >= Some(own) && parent_id != ROOT) {
                objects.connect(model.id, parent_id);
                moved_down.insert(model.id);
            }
            continue;
        }
        // A node that only holds the file's own ones in place is no reason to change its hierarchy.
        if !wanted[node] || (holds_own[node] && !moves[node] && tree.nodes[node].matrix().is_identity(0.0)) {
            continue;
        }
        // The file's own models expect its axes in whatever holds them.
        let axes_if = |in_file_axes: bool| if in_file_axes { base.world.axes } else { Rotation::identity() };
        let mut space = Space {
            axes: axes_if(parent.is_none_or(|parent| parent >= own && holds_own[parent])),
            post_rotation: axes_if(holds_own[node]),
            ..base.world
        };
        // With the rest pose in the pre-rotation, keys start from zero, and far from gimbal lock.
        space.pre_rotation = space.rotation(tree.nodes[node].rotation);

        let is_bone = !morphed[node] && (baked.is_joint[node] || below_bone);
        let id = add_model(
            objects,
            baked,
            node,
            &names[node],
            &space,
            if morphed[node] {
                "Mesh"
            } else if is_bone {
                "LimbNode"
            } else {
                "Null"
            },
        );
        objects.connect(id, parent_id);
        let mut targets = Vec::new();
        if morphed[node] {
            targets = add_stand_in(objects, id, &names[node], &baked.document.morph_targets(node));
        } else {
            let (subclass, flags) = if is_bone { ("LimbNode", "Skeleton") } else { ("Null", "Null") };
            let kind = ["NodeAttribute", "NodeAttribute", subclass];
            let attribute = objects.add(kind, &names[node], [Node::value("TypeFlags", flags)]);
            objects.connect(attribute, id);
        }
        let translation = space.translation(tree.nodes[node].translation, tree.nodes[node].rotation);
        base.models[node] = Some(Model { id, space, is_bone, translation, targets });
    }
    let was_at_top = |link: &Node| link.id(2) == Some(ROOT) && link.id(1).is_some_and(|id| moved_down.contains(&id));
    base.file.root.child_mut("Connections").children.retain(|link| !was_at_top(link));
}

fn leaves_identity(channel: &document::Channel) -> bool {
    channel.times().iter().any(|&time| match channel.property {
        document::Property::Translation => channel.vector_at(time).norm() > 1e-6,
        document::Property::Rotation => channel.rotation_at(time).imag().norm() > 1e-6,
        _ => false,
    })
}

fn add_model(
    objects: &mut Objects,
    baked: &Baked,
    node: usize,
    name: &str,
    space: &Space,
    subclass: &'static str,
) -> i64 {
    let rest = &baked.tree.nodes[node];
    let three = |vector: Vector3<f64>| <[f64; 3]>::from(vector).map(Property::from);
    let animated = |name: &str, vector| property(name, [name, "", "A"], three(vector));
    let pre_rotation = Order::XYZ.angles(space.pre_rotation, Angles::zeros()).map(f64::to_degrees);
    let entries = [
        property("PreRotation", ["Vector3D", "Vector", ""], three(pre_rotation)),
        property("RotationActive", ["bool", "", ""], [1.into()]),
        choice("InheritType", PLAIN_INHERITANCE),
        integer("DefaultAttributeIndex", 0),
        animated("Lcl Translation", space.translation(rest.translation, rest.rotation)),
        animated("Lcl Rotation", Vector3::zeros()),
        animated("Lcl Scaling", rest.scale.cast()),
    ];
    objects.add(["Model", "Model", subclass], name, [Node::value("Version", 232), properties(entries)])
}

/// Gives a model one small triangle with a shape for each target, since importers read such curves only from a mesh.
fn add_stand_in(objects: &mut Objects, model: i64, name: &str, targets: &[MorphTarget]) -> Vec<(i64, f64)> {
    let corners = [0.0, 0.0, 0.0, STAND_IN_SIZE, 0.0, 0.0, 0.0, STAND_IN_SIZE, 0.0];
    // A polygon's last index is stored inverted.
    let triangle = [
        Node::value("Vertices", &corners[..]),
        Node::value("PolygonVertexIndex", &[0, 1, !2][..]),
        Node::value("GeometryVersion", 124),
    ];
    let geometry = objects.add(["Geometry", "Geometry", "Mesh"], name, triangle);
    objects.connect(geometry, model);
    let deformer = objects.add(["Deformer", "Deformer", "BlendShape"], name, [Node::value("Version", 100)]);
    objects.connect(deformer, geometry);

    let mut names: Vec<_> = targets.iter().map(|target| target.name.clone()).collect();
    for (index, name) in names.iter_mut().enumerate().filter(|(_, name)| name.is_empty()) {
        *name = format!("target{index}");
    }
    crate::names::make_unique(&mut names, [], str::to_owned);
    let mut channels = Vec::new();
    for (target, name) in targets.iter().zip(&names) {
        let percent = 100.0 * f64::from(target.rest);
        let channel = [
            Node::value("Version", 100),
            properties([property("DeformPercent", ["Number", "", "A"], [percent.into()])]),
            Node::value("DeformPercent", percent),
            Node::value("FullWeights", &[100.0f64][..]),
        ];
        let channel = objects.add(["Deformer", "SubDeformer", "BlendShapeChannel"], name, channel);
        objects.connect(channel, deformer);
        let shape = [
            Node::value("Version", 100),
            Node::value("Indexes", &[0][..]),
            Node::value("Vertices", &[0.0, 0.0, STAND_IN_SIZE][..]),
            Node::value("Normals", &[0.0f64; 3][..]),
        ];
        let shape = objects.add(["Geometry", "Geometry", "Shape"], name, shape);
        objects.connect(shape, channel);
        channels.push((channel, 1.0));
    }
    channels
}
