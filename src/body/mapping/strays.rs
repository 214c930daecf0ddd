//! Nodes that look like joints and are none: strays far from the body, and holders that only place a rigid mesh.

use super::Evidence;
use crate::math::Aabb;
use crate::rig::{JointId, Rig};

/// By joint.
pub(super) struct Clutter {
    pub is_stray: Vec<bool>,
    pub is_holder: Vec<bool>,
}

/// What hangs from a joint.
#[derive(Clone, Copy, Default)]
struct Branch {
    /// Of the vertices that it moves.
    bounds: Option<Aabb>,
    joints: usize,
    children: usize,
}

impl Branch {
    fn cover(&mut self, more: Option<Aabb>) {
        self.bounds = self.bounds.into_iter().chain(more).reduce(Aabb::union);
    }
}

impl Clutter {
    pub fn new(rig: &Rig, evidence: &Evidence) -> Self {
        let mut branches = vec![Branch::default(); rig.joints().len()];
        for vertex in evidence.vertices {
            for (joint, _) in vertex.shares() {
                branches.get_mut(joint).into_iter().for_each(|it| it.cover(Aabb::around([vertex.position])));
            }
        }
        for (id, joint) in rig.joints().iter().enumerate().rev() {
            branches[id].joints += 1;
            let (own, Some(parent)) = (branches[id], joint.parent) else { continue };
            let above = &mut branches[parent];
            above.cover(own.bounds);
            (above.joints, above.children) = (above.joints + own.joints, above.children + 1);
        }
        let is_rigid = !evidence.in_skin.contains(&true) && !evidence.has_mesh.is_empty();
        let is_holder = if is_rigid { holders(rig, evidence, &branches) } else { vec![false; branches.len()] };
        Self { is_stray: strays(rig, &branches), is_holder }
    }
}

/// A small branch that moves no vertex is a stray if it lies well outside the skin of the joint that it hangs from,
/// or is many bones' lengths away.
fn strays(rig: &Rig, branches: &[Branch]) -> Vec<bool> {
    let length = |joint: JointId| rig.joints()[joint].rest.translation.vector.norm();
    let mut lengths = Vec::from_iter((0..branches.len()).map(length));
    lengths.sort_by(f32::total_cmp);
    let long_bone = lengths[lengths.len() * 17 / 20];
    let mut is_stray = vec![false; branches.len()];
    for (joint, parent) in rig.joints().iter().enumerate().filter_map(|(id, joint)| Some((id, joint.parent?))) {
        let (own, skin) = (branches[joint], branches[parent].bounds);
        let before: f32 = rig.lineage(parent).take(3).map(length).sum();
        let is_far = length(joint) > 4.0 * long_bone.max(skin.map_or(0.0, |skin| skin.diagonal()))
            && length(joint) > 2.0 * before;
        let is_outside = own.joints <= 2 && skin.is_some_and(|skin| skin.gap(rig.rest_position(joint)) > 0.5);
        let is_small = own.bounds.is_none() && 4 * own.joints < branches.len();
        // A control that has a few vertices by mistake is no part of the limb that they lie on.
        let is_control = own.joints <= 4
            && own.bounds.zip(skin).is_some_and(|(own, skin)| {
                skin.diagonal() > 1.05 * own.diagonal() && skin.gap(rig.rest_position(joint)) > 1.5
            });
        is_stray[joint] = is_stray[parent] || is_control || is_small && (is_far || is_outside);
    }
    is_stray
}

/// A node with nothing but meshes below it is a holder if it lies apart from them, or at the far end of meshes that
/// start at its parent, or where other holders lie.
fn holders(rig: &Rig, evidence: &Evidence, branches: &[Branch]) -> Vec<bool> {
    let has_mesh = |joint: JointId| evidence.has_mesh.get(joint) == Some(&true);
    let mut holds_only_meshes = Vec::from_iter((0..branches.len()).map(|joint| !has_mesh(joint)));
    for (joint, parent) in rig.joints().iter().enumerate().filter_map(|(id, joint)| Some((id, joint.parent?))) {
        holds_only_meshes[parent] &= branches[joint].children == 0;
    }
    let held = |joint: JointId| {
        Some((branches[joint].bounds?, rig.joints()[joint].parent?)).filter(|_| holds_only_meshes[joint])
    };
    let is_apart = |&joint: &JointId| held(joint).is_some_and(|(bounds, _)| bounds.gap(rig.rest_position(joint)) > 0.5);
    let apart = Vec::from_iter((0..branches.len()).filter(is_apart).take(16));
    let is_holder = |joint: JointId| {
        let Some((bounds, parent)) = held(joint) else { return false };
        let (at, pivot, middle) = (rig.rest_position(joint), rig.rest_position(parent), bounds.centre());
        let is_at_far_end = branches[parent].children == 1
            && !has_mesh(parent)
            && bounds.gap(pivot) < 0.1
            && (at - middle).dot(&(pivot - middle)) < 0.0;
        is_apart(&joint)
            || is_at_far_end
            || apart.iter().any(|&other| (rig.rest_position(other) - at).norm() < 1e-3 * bounds.diagonal())
    };
    (0..branches.len()).map(is_holder).collect()
}
