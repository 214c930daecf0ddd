//! How far a pose is from standing square. It decides which of a file's poses is the one to rest in.

use super::sites::Sites;
use crate::body::mapping::Bones;
use crate::math::{Vec3, unit_or};
use crate::rig::{Bone, Rig, Side, SkinVertex};

/// Bends up to these, in radians, are a figure's build.
const USUAL_KNEE: f32 = 0.35;
const USUAL_ELBOW: f32 = 0.8;
const USUAL_LEAN: f32 = 0.2;

/// How lopsided a humanoid is, in lengths of its trunk and leg, plus how much it leans and bends, in radians.
/// The second figure is how lopsided its legs alone are.
pub(super) fn of_humanoid(rig: &Rig, bones: &Bones, vertices: &[SkinVertex]) -> (f32, f32) {
    let at = |bone: Bone| bones.get(&bone).map(|&joint| rig.rest_position(joint));
    let limb = |parts: [fn(Side) -> Bone; 3]| {
        Side::BOTH.map(|side| {
            let (joint, top) = (bones[&parts[0](side)], rig.rest_position(bones[&parts[0](side)]));
            let end = at(parts[2](side)).or_else(|| super::limb_end(rig, joint, vertices)).unwrap_or(top);
            [top, at(parts[1](side)).unwrap_or(top.lerp(&end, 0.5)), end]
        })
    };
    let (arms, legs) =
        (limb([Bone::UpperArm, Bone::LowerArm, Bone::Hand]), limb([Bone::UpperLeg, Bone::LowerLeg, Bone::Foot]));
    let middle = |[left, right]: [[Vec3; 3]; 2], at: usize| (left[at] + right[at]) / 2.0;
    let (hips, across) = (middle(legs, 0), unit_or(legs[0][0] - legs[1][0], Vec3::x()));
    let (trunk, stance) = (middle(arms, 0) - hips, hips - middle(legs, 2));
    let size = (trunk.norm() + (legs[0][1] - legs[0][0]).norm() + (legs[0][2] - legs[0][1]).norm()).max(1e-12);

    let mut pairs = Vec::from_iter((0..3).flat_map(|at| [[arms[0][at], arms[1][at]], [legs[0][at], legs[1][at]]]));
    pairs.extend(at(Bone::Toes(Side::Left)).zip(at(Bone::Toes(Side::Right))).map(<[Vec3; 2]>::from));
    pairs.extend(at(Bone::Head).map(|head| [head; 2]));
    let mirrored = |point: Vec3| point - across * 2.0 * (point - hips).dot(&across);
    let lopsided = pairs.iter().map(|&[left, right]| (mirrored(left) - right).norm()).fold(0.0, f32::max) / size;

    let bend = |[top, joint, end]: [Vec3; 3], usual: f32| ((joint - top).angle(&(end - joint)) - usual).max(0.0) / 2.0;
    let bends = bend(legs[0], USUAL_KNEE)
        + bend(legs[1], USUAL_KNEE)
        + (bend(arms[0], USUAL_ELBOW) + bend(arms[1], USUAL_ELBOW)) / 2.0;
    let tilt = unit_or(trunk + stance, Vec3::y()).amax().min(1.0).acos();
    let lean = (trunk.angle(&stance) - USUAL_LEAN).max(0.0) + (tilt - USUAL_LEAN).max(0.0);
    (lopsided + bends / 2.0 + lean, (mirrored(legs[0][2]) - legs[1][2]).norm() / size)
}

/// How lopsided any skeleton is about the upright plane that suits it better, in tenths of its size.
pub(super) fn of_any(sites: &Sites) -> f32 {
    let points = Vec::from_iter(sites.solid.iter().map(|&site| sites.skeleton[site].position));
    let (count, middle) = (points.len() as f32, points.iter().sum::<Vec3>() / points.len() as f32);
    let lopsided = |across: Vec3| {
        let images = points.iter().map(|point| point - across * 2.0 * (point - middle).dot(&across));
        images.map(|image| points.iter().map(|point| (point - image).norm()).fold(f32::MAX, f32::min)).sum::<f32>()
    };
    if points.is_empty() { 0.0 } else { 10.0 * lopsided(Vec3::x()).min(lopsided(Vec3::z())) / count / sites.size }
}
