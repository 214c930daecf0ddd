//! A take's objects: a stack, one layer, and a curve node for each property.

use ikbake_formats::fbx::{EXTRAS_PROPERTY, Node, Property};

use super::Base;
use super::curves::{Curves, KeyedNode};
use super::objects::{Objects, clean, properties, property};
use crate::export::baked::{Baked, Take};

/// How far one joint's Euler angles may move any other between frames, as a share of the skeleton's size.
const STRAY: f64 = 1e-4;
/// The most that they may turn it, in radians: a quarter of a degree.
const MOST_STRAY_ANGLE: f64 = 0.0044;
/// The flag of a key that runs straight to the next.
const LINEAR: i32 = 4;

/// Every joint and all that is above one, since readers disagree on what a joint without keys does.
pub(super) fn keyed_nodes(base: &Base, baked: &Baked) -> Vec<KeyedNode> {
    let (tree, world) = (&baked.tree, baked.tree.world_matrices());
    let joints = base.models.iter().zip(&baked.is_joint);
    let keyed =
        baked.with_ancestors(joints.map(|(model, &is)| is || model.as_ref().is_some_and(|it| it.is_bone)).collect());
    // By node: the length of the longest chain below it.
    let mut reach = vec![0.0f64; tree.nodes.len()];
    for &node in tree.order.iter().rev().filter(|&&node| keyed[node]) {
        if let Some(parent) = tree.nodes[node].parent {
            let length = (world[node].column(3) - world[parent].column(3)).norm();
            reach[parent] = reach[parent].max(reach[node] + f64::from(length));
        }
    }
    let size = reach.iter().copied().fold(0.0, f64::max);
    let nodes = tree.order.iter().copied().filter(|&node| keyed[node]);
    nodes.map(|node| KeyedNode { node, tolerance: MOST_STRAY_ANGLE.min(STRAY * size / reach[node]) }).collect()
}

pub(super) fn add(base: &mut Base, objects: &mut Objects, take: &Take, curves: Vec<Curves>) {
    let ticks = |seconds: f64| (seconds * base.ticks_per_second as f64).round() as i64;
    let end = ticks(take.timing.duration());
    let spans = [("LocalStart", 0), ("LocalStop", end), ("ReferenceStart", 0), ("ReferenceStop", end)];
    let spans = spans.map(|(name, time)| property(name, ["KTime", "Time", ""], [time.into()]));
    let extras = property(EXTRAS_PROPERTY, ["KString", "", "U"], [take.extras.to_string().as_str().into()]);
    let stack =
        objects.add(["AnimationStack", "AnimStack", ""], &take.name, [properties(spans.into_iter().chain([extras]))]);
    let layer = objects.add(["AnimationLayer", "AnimLayer", ""], "BaseLayer", []);
    objects.connect(layer, stack);

    for Curves { owner, property: driven, times, components } in curves {
        let (name, parts): (_, &[_]) = match driven {
            "Lcl Translation" => ("T", &["d|X", "d|Y", "d|Z"]),
            "Lcl Rotation" => ("R", &["d|X", "d|Y", "d|Z"]),
            _ => (driven, &["d|DeformPercent"]),
        };
        let defaults = parts.iter().zip(&components);
        let defaults =
            defaults.map(|(part, values)| property(part, ["Number", "", "A"], [f64::from(values[0]).into()]));
        let node = objects.add(["AnimationCurveNode", "AnimCurveNode", ""], name, [properties(defaults)]);
        objects.connect(node, layer);
        objects.drive(node, owner, driven);
        let times: Vec<_> = times.into_iter().map(ticks).collect();
        for (part, values) in parts.iter().zip(components) {
            let keys = match values[..] {
                [first, _, _, ..] if values.iter().all(|&value| value == first) => curve(&[0, end], &[first; 2]),
                _ => curve(&times, &values),
            };
            let curve = objects.add(["AnimationCurve", "AnimCurve", ""], "", keys);
            objects.drive(curve, node, part);
        }
    }

    let (name, span) = (clean(&take.name), |name| Node::new(name, [Property::I64(0), end.into()]));
    let listing = [Node::value("FileName", format!("{name}.tak").as_str()), span("LocalTime"), span("ReferenceTime")];
    base.file.root.child_mut("Takes").children.push(Node::value("Take", name.as_str()).with(listing));
}

fn curve(times: &[i64], values: &[f32]) -> [Node; 7] {
    [
        Node::value("Default", f64::from(values[0])),
        Node::value("KeyVer", 4008),
        Node::value("KeyTime", times),
        Node::value("KeyValueFloat", values),
        Node::value("KeyAttrFlags", &[LINEAR][..]),
        Node::value("KeyAttrDataFloat", &[0.0f32; 4][..]),
        Node::value("KeyAttrRefCount", &[times.len() as i32][..]),
    ]
}
