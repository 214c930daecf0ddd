//! A skeleton understood as a body: its limbs, torso, reference pose and shape.
//!
//! Everything here is in *figure space*: the rig's own units and origin, turned so that the figure
//! stands along +Y and faces +Z.

mod figure;
mod reference;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::figure::Figure;
use super::mapping::{BoneMap, Evidence, Unmapped, map_bones};
use crate::math::{Placed, Quat, Transform, Vec3, transform, unit_or};
use crate::rig::{Bone, Chain, JointId, Rig, STANDARD_LEG, Shown, Side, SkinVertex};

/// Thigh plus shin, as a share of the height of the hip joints.
const LEG_SHARE_OF_HIP_HEIGHT: f32 = 0.88;

/// An arm or a leg. A joint that it lacks is given as the one above.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limb {
    pub upper: JointId,
    pub lower: JointId,
    /// The hand or the foot.
    pub end: JointId,
    /// Where the wrist or ankle is at rest. With no joint there, it is judged from the mesh.
    pub tip: Vec3,
    /// From the top joint to the tip, when straight.
    pub length: f32,
    /// The way that it points in the reference pose.
    pub direction: Vec3,
    /// The axis about which a positive turn folds it, in the reference pose.
    pub hinge: Vec3,
}

impl Limb {
    pub fn is_hinged(&self) -> bool {
        self.lower != self.upper
    }

    pub fn has_end(&self) -> bool {
        self.end != self.lower
    }
}

/// A skeleton, mapped and measured once, as the source or the target of any number of clips.
#[derive(Debug, Clone)]
pub(crate) struct Humanoid {
    pub(crate) rig: Rig,
    pub(crate) map: BoneMap,
    /// Each joint's transform at rest.
    pub(crate) rest: Vec<Transform>,
    /// The turn that each bone adds to its parent's on the way from rest to the reference pose, a T-pose.
    pub(crate) bone_turns: BTreeMap<Bone, Quat>,
    /// Each joint's whole turn from rest to the reference pose.
    pub(crate) to_reference: Vec<Quat>,
    /// The lowest joint that carries the whole body.
    pub(crate) body_root: JointId,
    /// The hips, then each joint up to the chest.
    pub(crate) torso: Vec<JointId>,
    /// The joints between the chest and the head.
    pub(crate) neck: Vec<JointId>,
    pub(crate) arms: [Limb; 2],
    pub(crate) legs: [Limb; 2],
    /// The foot stands in for toes that it lacks.
    toes: [JointId; 2],
    /// Its leg's length over the standard leg's.
    pub(crate) size: f32,
    pub(crate) figure: Figure,
    /// Its mesh at rest, in figure space.
    pub(crate) skin: Arc<[SkinVertex]>,
}

impl Humanoid {
    /// Finds the body in a skeleton. `reference` replaces the turns that bring some bones to the T-pose.
    pub fn new(rig: &Rig, evidence: &Evidence, reference: &[(Bone, Quat)]) -> Result<Self, Unmapped> {
        let map = map_bones(rig, evidence)?;
        let to_figure = transform(Vec3::zeros(), map.axes.inverse());
        let rest: Vec<_> = rig.rest_world().iter().map(|world| to_figure * world).collect();
        let in_figure_space =
            |vertex: &SkinVertex| SkinVertex { position: to_figure.place(vertex.position), ..*vertex };
        let skin: Arc<[_]> = evidence.vertices.iter().map(in_figure_space).collect();
        let limb = |side, is_arm| measure_limb(rig, &map, &rest, &skin, side, is_arm);
        let (arms, legs) = (
            [limb(Side::Left, true)?, limb(Side::Right, true)?],
            [limb(Side::Left, false)?, limb(Side::Right, false)?],
        );
        let hips = *map.bones.get(&Bone::Hips).ok_or(Unmapped::Missing(vec![Bone::Hips]))?;

        let shared = |joints: &[JointId]| {
            let found = rig.lineage(joints[0]).find(|&above| joints.iter().all(|&joint| rig.carries(above, joint)));
            found.ok_or_else(|| Unmapped::Inconsistent("no one joint carries the hips, the arms and the legs".into()))
        };
        let body_root = shared(&[hips, arms[0].upper, arms[1].upper, legs[0].upper, legs[1].upper])?;
        let (torso, neck) = column(rig, &map, hips, body_root, shared(&[arms[0].upper, arms[1].upper])?);

        let whole_leg = if legs[0].has_end() { 1.0 } else { LEG_SHARE_OF_HIP_HEIGHT };
        let size = (legs[0].length + legs[1].length) / 2.0 * whole_leg / STANDARD_LEG;
        if size < 1e-6 {
            return Err(Unmapped::Inconsistent("its legs have no length".into()));
        }
        let bone_turns = reference::bone_turns(rig, &map, &rest, &arms, &legs, reference);
        let to_reference = reference::joint_turns(rig, &map, &bone_turns);
        let toes = Side::BOTH.map(|side| {
            let leg = &legs[side as usize];
            map.bones.get(&Bone::Toes(side)).copied().filter(|_| leg.has_end()).unwrap_or(leg.end)
        });
        let mut body = Self {
            rig: rig.clone(),
            figure: Figure::default(),
            skin,
            map,
            rest,
            bone_turns,
            to_reference,
            body_root,
            torso,
            neck,
            arms,
            legs,
            toes,
            size,
        };
        body.figure = Figure::of_humanoid(&body, evidence.in_skin);
        Ok(body)
    }

    /// The skeleton.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// Which joint is which.
    pub fn map(&self) -> &BoneMap {
        &self.map
    }

    /// Thigh plus shin, in the rig's units.
    pub fn leg_length(&self) -> f32 {
        self.size * STANDARD_LEG
    }

    /// The level of its soles at rest, along its up axis.
    pub fn floor(&self) -> f32 {
        self.figure.floor
    }

    /// For each bone, the turn in figure space that it adds to its parent's to reach the T-pose.
    pub fn reference(&self) -> &BTreeMap<Bone, Quat> {
        &self.bone_turns
    }

    /// The lowest joint that carries the whole body.
    pub(crate) fn body_root(&self) -> JointId {
        self.body_root
    }

    /// The axes that a joint has in a T-pose, as they lie in the rig's world at rest.
    pub(crate) fn axes_at_rest(&self, joint: JointId) -> Quat {
        self.map.axes * self.to_reference[joint].inverse()
    }

    /// The joint of a hand or a foot, with the chain that reaches with it if it hangs from its limb.
    pub(crate) fn limb_chain(&self, end: Bone) -> Option<(JointId, Option<Chain>)> {
        let limb = if let Bone::Foot(_) = end { &self.legs } else { &self.arms }[end.side()? as usize];
        let chain = self
            .rig
            .carries(limb.lower, limb.end)
            .then(|| self.chain(&limb, end, vec![limb.upper, limb.lower], limb.end));
        limb.has_end().then_some((limb.end, chain))
    }

    /// A chain that folds a limb about its hinge. Its `links` and `tip` are those of the rig that it is for.
    pub(crate) fn chain(&self, limb: &Limb, name: Bone, links: Vec<JointId>, tip: JointId) -> Chain {
        Chain {
            axis: Some(self.reference_rotation(limb.upper).inverse() * limb.hinge),
            ..Chain::new(name.to_string(), links, tip)
        }
    }

    pub(crate) fn bone(&self, bone: Bone) -> Option<JointId> {
        self.map.bones.get(&bone).copied()
    }

    pub(crate) fn chest(&self) -> JointId {
        self.torso[self.torso.len() - 1]
    }

    pub(crate) fn toes(&self, side: Side) -> JointId {
        self.toes[side as usize]
    }

    pub(crate) fn at_rest(&self, joint: JointId) -> Vec3 {
        self.rest[joint].position()
    }

    /// Halfway between the tops of a pair of limbs, at rest.
    pub(crate) fn between(&self, limbs: &[Limb; 2]) -> Vec3 {
        (self.at_rest(limbs[0].upper) + self.at_rest(limbs[1].upper)) / 2.0
    }

    /// A joint's rotation in the reference pose.
    pub(crate) fn reference_rotation(&self, joint: JointId) -> Quat {
        self.figure.reference[joint]
    }

    /// A point of the rest pose, as an offset from the joint that carries it in the reference pose.
    pub(crate) fn offset_from(&self, joint: JointId, point: Vec3) -> Vec3 {
        self.to_reference[joint] * (point - self.at_rest(joint))
    }
}

fn measure_limb(
    rig: &Rig,
    map: &BoneMap,
    rest: &[Transform],
    skin: &[SkinVertex],
    side: Side,
    is_arm: bool,
) -> Result<Limb, Unmapped> {
    let (bones, direction, hinge) = if is_arm {
        ([Bone::UpperArm, Bone::LowerArm, Bone::Hand], Vec3::x() * side.sign(), Vec3::y() * -side.sign())
    } else {
        ([Bone::UpperLeg, Bone::LowerLeg, Bone::Foot], -Vec3::y(), Vec3::x())
    };
    let [upper, lower, end] = bones.map(|bone| map.bones.get(&bone(side)).copied());
    let upper = upper.ok_or_else(|| Unmapped::Missing(vec![bones[0](side)]))?;
    let (lower, end) = (lower.unwrap_or(upper), lower.and(end));
    let at = |joint: JointId| rest[joint].position();
    let tip = end.map_or_else(|| guess_tip(rig, rest, skin, [upper, lower], direction), at);
    let length = (at(lower) - at(upper)).norm() + (tip - at(lower)).norm();
    Ok(Limb { upper, lower, end: end.unwrap_or(lower), tip, length, direction, hinge })
}

/// The end of a limb that has no joint there: at the joints that hang from it, at the end of its
/// mesh, or straight on.
fn guess_tip(rig: &Rig, rest: &[Transform], skin: &[SkinVertex], [upper, last]: [JointId; 2], direction: Vec3) -> Vec3 {
    let (start, upper_bone) = (rest[last].position(), rest[last].position() - rest[upper].position());
    let children = (last..rest.len()).filter(|&joint| rig.joints()[joint].parent == Some(last));
    let beyond: Vec<_> = children
        .map(|child| rest[child].position() - start)
        .filter(|offset| offset.dot(&upper_bone) > 0.3 * upper_bone.norm_squared())
        .filter(|offset| offset.norm() < 3.0 * upper_bone.norm())
        .collect();
    if !beyond.is_empty() {
        return start + beyond.iter().sum::<Vec3>() / beyond.len() as f32;
    }
    let is_leg = direction.y < 0.0;
    let carried = Vec::from_iter((0..rest.len()).map(|joint| rig.carries(last, joint)));
    let flesh = || skin.iter().filter(|vertex| carried[vertex.heaviest_joint()]).map(|vertex| vertex.position);
    if let Some(lowest) = flesh().map(|point| point.y).reduce(f32::min).filter(|_| is_leg) {
        return Vec3::new(start.x, lowest, start.z);
    }
    match flesh().reduce(|a, b| a.inf(&b)).zip(flesh().reduce(|a, b| a.sup(&b))) {
        Some((low, high)) if upper == last => (low + high - start * 2.0) * 0.9 + start,
        _ if is_leg && start.y > 0.0 => start - Vec3::y() * start.y,
        _ if upper == last => start + direction * start.y.abs() / 2.0,
        _ => start + unit_or(upper_bone, direction) * upper_bone.norm(),
    }
}

/// Splits the joints from the hips to the head into torso and neck. `girdle` carries both arms.
fn column(
    rig: &Rig,
    map: &BoneMap,
    hips: JointId,
    body_root: JointId,
    girdle: JointId,
) -> (Vec<JointId>, Vec<JointId>) {
    let head = map.bones.get(&Bone::Head).filter(|&&head| rig.carries(body_root, head));
    let top =
        head.and_then(|&head| rig.joints()[head].parent).filter(|&top| rig.carries(girdle, top)).unwrap_or(girdle);
    let is_above_hips = |&joint: &JointId| !rig.carries(joint, hips) && rig.joints()[joint].shown != Shown::Hidden;
    let mut joints: Vec<_> =
        rig.lineage(top).filter(is_above_hips).filter(|joint| Some(joint) != head).chain([hips]).collect();
    joints.reverse();
    let declared_neck = joints.iter().position(|joint| Some(joint) == map.bones.get(&Bone::Neck));
    let neck_start = declared_neck
        .unwrap_or_else(|| 1 + joints[1..].iter().take_while(|&&joint| rig.carries(joint, girdle)).count());
    let neck = joints.split_off(neck_start.max(1));
    (joints, neck)
}
