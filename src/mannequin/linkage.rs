//! The bones of rig text, which have lengths of their own and need not meet their children.

use super::Paint;
use super::lathe::{Lathe, Mesh, Outline, rings};
use crate::math::{Vec3, perpendicular};
use crate::rig::{JointId, Limit, Rig, Side};
use crate::wheel::free_axle;

/// A rod with rounded ends.
const ROD: &Outline = &[(0.0, 0.0), (0.01, 0.8), (0.08, 1.0), (0.92, 1.0), (0.99, 0.8), (1.0, 0.0)];
const DISC: &Outline = &[(0.0, 0.0), (0.0, 0.9), (0.15, 1.0), (0.85, 1.0), (1.0, 0.9), (1.0, 0.0)];

/// A rod from each joint to each of its children, in two colours by turns, with a ball at each joint.
pub(super) fn build(rig: &Rig) -> Mesh {
    let (mut mesh, joints) = (Mesh::default(), rig.joints());
    let lengths: Vec<_> =
        joints.iter().map(|joint| joint.rest.translation.vector.norm()).filter(|&length| length > 0.0).collect();
    let usual = if lengths.is_empty() { 1.0 } else { lengths.iter().sum::<f32>() / lengths.len() as f32 };
    let radius = (0.04 * rig.leg_length()).clamp(0.06 * usual, 0.25 * usual);
    let mut children = vec![0; joints.len()];
    joints.iter().filter_map(|joint| joint.parent).for_each(|parent| children[parent] += 1);
    let mut is_odd = vec![false; joints.len()];
    for (index, joint) in joints.iter().enumerate() {
        let at = rig.rest_position(index);
        if matches!(joint.limit, Limit::Hinge { .. }) {
            mesh.ball(Lathe::new(Paint::Joint, 8), at, Vec3::x(), 1.25 * radius, index);
        }
        let Some(parent) = joint.parent else { continue };
        let ends = [rig.rest_position(parent), at];
        is_odd[index] = is_odd[parent] != (ends[0] != at);
        let paint = if is_odd[parent] { Paint::Limb(Side::Left) } else { Paint::Trunk };
        mesh.turn(Lathe::new(paint, 10), &rings(ROD, ends, [radius; 2], parent));
        if children[parent] == 1 && children[index] == 0 {
            wheel(&mut mesh, rig, parent, at - ends[0], radius);
        }
    }
    mesh
}

/// A last bone that may make two whole turns is the spoke of a disc.
fn wheel(mesh: &mut Mesh, rig: &Rig, hub: JointId, spoke: Vec3, thickness: f32) {
    let Some(axis) = free_axle(rig.joints()[hub].limit) else { return };
    if axis.dot(&spoke).abs() < 0.01 * spoke.norm() {
        let faces = [-0.6, 0.6].map(|side| rig.rest_position(hub) + axis * (side * thickness));
        let lathe = Lathe::new(Paint::Limb(Side::Right), 24).across(perpendicular(axis));
        mesh.turn(lathe, &rings(DISC, faces, [spoke.norm(); 2], hub));
    }
}
