//! A character's own FBX file, ready to have takes added.

use std::collections::HashSet;

use ikbake_formats::fbx::{EXTRAS_PROPERTY, Fbx, Node, SIGNATURE};
use nalgebra::Vector3;
use ufbx::{Element, RotationOrder};

use super::objects::object_name;
use super::space::Space;
use super::{Base, Model, OwnTakes};
use crate::Result;
use crate::export::baked::Baked;
use crate::export::euler::Order;
use crate::import::fbx::{Nodes, Purpose, has_curves, load, morph_targets, rotation, vector};

/// Earlier versions keep takes in another way.
const FIRST_VERSION: u32 = 7000;

/// `None` if it is ASCII, or of a version that takes cannot be added to.
pub(super) fn open(bytes: &[u8], baked: &Baked, own_takes: OwnTakes) -> Result<Option<Base>> {
    if !bytes.starts_with(SIGNATURE) {
        return Ok(None);
    }
    let scene = load(bytes, Purpose::Writing)?;
    let about = &scene.metadata;
    if about.version < FIRST_VERSION || about.big_endian {
        return Ok(None);
    }
    let world = Space {
        is_mirrored: about.mirror_axis != ufbx::MirrorAxis::None,
        axes: rotation(about.root_rotation),
        ..Space::with_unit(about.geometry_scale)
    };
    let models = Nodes::of(&scene)?.all().iter().map(|node| model(node, &world)).collect();

    // Earlier bakes are written again from the document. If that has no others, the file's own are being baked.
    let are_rebaked = baked.document.json.list("animations").len() == baked.takes.len();
    let going = scene.anim_stacks.iter().filter(|stack| {
        let is_baked = ufbx::find_prop(&stack.element.props, EXTRAS_PROPERTY).is_some();
        own_takes == OwnTakes::Dropped || is_baked || (are_rebaked && has_curves(stack))
    });
    let mut file = Fbx::read(bytes)?;
    remove_takes(&mut file, going.filter_map(|stack| id(&stack.element)).collect());
    Ok(Some(Base { file, world, ticks_per_second: about.ktime_second, models }))
}

fn id(element: &Element) -> Option<i64> {
    Some(element.dom_node.as_ref()?.values.first()?.value_int)
}

fn model(node: &ufbx::Node, world: &Space) -> Option<Model> {
    if node.is_scale_helper || node.is_geometry_transform_helper {
        return None;
    }
    let stated = |name| {
        ufbx::find_prop(&node.element.props, name).map(|it| it.value_vec4).map(|it| Vector3::new(it.x, it.y, it.z))
    };
    let offset = |name| stated(name).unwrap_or_default();
    let scale = stated("Lcl Scaling").unwrap_or(Vector3::repeat(1.0));
    let (pivot, scaling_pivot) = (offset("RotationPivot"), offset("ScalingPivot"));
    let helper = node.parent.as_ref().and_then(|parent| parent.scale_helper.as_ref());
    let mut space = Space {
        axes: rotation(node.adjust_pre_rotation),
        fixed_offset: offset("RotationOffset") + pivot,
        turned_offset: offset("ScalingOffset") + scaling_pivot - scale.component_mul(&scaling_pivot) - pivot,
        parent_scale: helper.map_or(world.parent_scale, |helper| vector(helper.local_transform.scale)),
        ..*world
    };
    if node.use_rotation_space {
        let turn = |name| Order::XYZ.rotation(offset(name).map(f64::to_radians));
        (space.pre_rotation, space.post_rotation) = (turn("PreRotation"), turn("PostRotation"));
        space.order = Order(match node.rotation_order {
            RotationOrder::Xyz | RotationOrder::Spheric => [0, 1, 2],
            RotationOrder::Xzy => [0, 2, 1],
            RotationOrder::Yzx => [1, 2, 0],
            RotationOrder::Yxz => [1, 0, 2],
            RotationOrder::Zxy => [2, 0, 1],
            RotationOrder::Zyx => [2, 1, 0],
        });
    }
    let targets = node.mesh.as_ref().map(|mesh| morph_targets(mesh)).unwrap_or_default();
    let targets = targets.iter().map_while(|target| Some((id(&target.channel.element)?, target.full_at()))).collect();
    Some(Model {
        id: id(&node.element)?,
        space,
        is_bone: node.bone.is_some(),
        translation: offset("Lcl Translation"),
        targets,
    })
}

/// Removes the stacks with these ids, with their layers, curve nodes and curves.
fn remove_takes(file: &mut Fbx, mut going: HashSet<i64>) {
    if going.is_empty() {
        return;
    }
    let list = |name| file.root.child(name).map_or(&[][..], |list| &list.children);
    let (objects, links) = (list("Objects"), list("Connections"));
    let stacks = objects.iter().filter(|object| object.id(0).is_some_and(|id| going.contains(&id)));
    let names: HashSet<_> = stacks.map(|stack| object_name(stack).to_vec()).collect();

    let ids_of = |kind| HashSet::<_>::from_iter(objects.iter().filter(|it| it.is(kind)).filter_map(|it| it.id(0)));
    let levels = ["AnimationStack", "AnimationLayer", "AnimationCurveNode", "AnimationCurve"].map(ids_of);
    for (owners, owned) in levels.iter().zip(&levels[1..]) {
        let pairs = links.iter().filter_map(|link| link.id(1).zip(link.id(2)));
        let pairs = pairs.filter(|(child, owner)| owned.contains(child) && owners.contains(owner));
        let (orphaned, shared): (Vec<_>, Vec<_>) = pairs.partition(|(_, owner)| going.contains(owner));
        going.extend(orphaned.into_iter().map(|(child, _)| child));
        shared.iter().for_each(|(child, _)| _ = going.remove(child));
    }

    let goes = |node: &Node, index| node.id(index).is_some_and(|id| going.contains(&id));
    file.root.child_mut("Objects").children.retain(|object| !goes(object, 0));
    file.root.child_mut("Connections").children.retain(|link| !goes(link, 1) && !goes(link, 2));
    let takes = file.root.child_mut("Takes");
    takes.children.retain(|take| !take.text(0).is_some_and(|name| names.contains(name)));
}
