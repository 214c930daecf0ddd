//! Up, facing and the unit of a mapped figure.

use super::{Bones, best};
use crate::math::{Quat, Vec3, perpendicular, unit_or};
use crate::rig::{Bone, Rig, Side};

/// How far a posed figure may lean from the world axis that is its up.
const MOST_LEAN: f32 = 30f32.to_radians();
/// How far a square figure may be turned from the axis that it faces. A twisted one may be turned further.
const MOST_TURN: f32 = 8f32.to_radians();

/// Metres in a unit, each for figures below a height in units. Between metres and centimetres
/// come decimetres, MMD's unit, that of CMU's motion capture and inches.
const UNITS: [(f32, f32); 7] =
    [(0.04, 100.0), (7.0, 1.0), (16.0, 0.1), (22.0, 0.08), (36.0, 0.0564), (75.0, 0.0254), (500.0, 0.01)];
const MILLIMETRE: f32 = 0.001;

/// The axes and the metres per unit of [`super::BoneMap`], from a map with all its required bones.
pub(super) fn axes_and_unit(rig: &Rig, bones: &Bones) -> (Quat, f32) {
    let at = |bone: Bone| bones.get(&bone).map(|&joint| rig.rest_position(joint));
    let both = |bone: fn(Side) -> Bone| Some([at(bone(Side::Left))?, at(bone(Side::Right))?]);
    let middle = |[left, right]: [Vec3; 2]| (left + right) / 2.0;
    let [arms, thighs] = [Bone::UpperArm, Bone::UpperLeg].map(|bone| both(bone).unwrap_or_default());
    let feet = both(Bone::Foot).or(both(Bone::LowerLeg)).unwrap_or(thighs);

    // Either the whole figure or its torso alone may be the part that is upright.
    let [whole, torso] = [feet, thighs].map(|base| unit_or(middle(arms) - middle(base), Vec3::y()));
    let upright = [whole, torso].into_iter().filter_map(|up| axis_near(up, MOST_LEAN));
    let up = best(upright, |axis| axis.y).unwrap_or(whole);

    let level = |vector: Vec3| vector - up * vector.dot(&up);
    let fallback = unit_or(level(Vec3::x()), perpendicular(up));
    let [shoulders, hips, stance] = [arms, thighs, feet].map(|[left, right]| unit_or(level(left - right), fallback));
    let left = unit_or(shoulders + hips, hips);
    let twist = (shoulders.angle(&hips) + stance.angle(&hips)).min(MOST_LEAN);
    let left = axis_near(left, MOST_TURN + twist).map_or(left, |axis| unit_or(level(axis), left));

    let knee = at(Bone::LowerLeg(Side::Left)).unwrap_or(thighs[0]);
    let to_shoulders = (feet[0] - knee).norm() + (knee - thighs[0]).norm() + (middle(arms) - middle(thighs)).norm();
    let height = 1.3 * to_shoulders;
    let unit = UNITS.iter().find(|(below, _)| height < *below).map_or(MILLIMETRE, |&(_, unit)| unit);
    (Quat::from_basis_unchecked(&[left, up, left.cross(&up)]), unit)
}

/// The world axis within `angle` of a unit vector.
fn axis_near(direction: Vec3, angle: f32) -> Option<Vec3> {
    let index = direction.iamax();
    (direction[index].abs() > angle.cos()).then(|| Vec3::ith(index, direction[index].signum()))
}
