//! Checking a reading against the skin before it is trusted.

use super::hierarchy::Hierarchy;
use super::sites::Sites;
use crate::body::mapping::{Bones, Unmapped};
use crate::math::{Placed, Quat, Transform, Vec3, about, transform};
use crate::rig::{Bone, JointId, Rig, Side, SkinVertex};

/// How far each joint of a limb is bent in the trial pose.
const TRIAL_BEND: f32 = 25f32.to_radians();
/// A vertex is torn if joints with this much weight pull it this share of the figure's height apart.
const TEARING_WEIGHT: f32 = 0.2;
const TEARING_DISTANCE: f32 = 0.3;
/// The share of torn vertices that careless weights account for.
const MOST_TORN: f32 = 0.03;

type LimbBones = [fn(Side) -> Bone; 3];
const ARM: LimbBones = [Bone::UpperArm, Bone::LowerArm, Bone::Hand];
const LEG: LimbBones = [Bone::UpperLeg, Bone::LowerLeg, Bone::Foot];

/// Adds the bones that one side lacks, where it has a joint like the other side's.
pub(super) fn with_mirrored_bones(
    tree: &Hierarchy,
    mut bones: Bones,
    sites: &Sites,
    chosen: &[(Bone, Option<JointId>)],
) -> Bones {
    for bone in Bone::all().filter(|bone| {
        matches!(bone, Bone::LowerArm(_) | Bone::Hand(_) | Bone::LowerLeg(_) | Bone::Foot(_) | Bone::Toes(_))
    }) {
        let of = |bone: Option<Bone>| bones.get(&bone?).copied();
        let (None, Some(parent)) = (of(Some(bone)), of(bone.parent())) else { continue };
        let (Some(other), Some(other_parent)) = (of(Some(bone.mirrored())), of(bone.mirrored().parent())) else {
            continue;
        };
        let length = tree.distance(other_parent, other);
        let (across, middle) = (
            tree.position(parent) - tree.position(other_parent),
            tree.position(parent).lerp(&tree.position(other_parent), 0.5),
        );
        let image = tree.position(other)
            - across * (2.0 * (tree.position(other) - middle).dot(&across) / across.norm_squared());
        let is_like_it = |&joint: &JointId| {
            let is_in_place = (tree.position(joint) - image).norm() < 0.05 * length;
            (is_in_place
                || (tree.distance(parent, joint) - length).abs() < 0.03 * length && tree.carries(parent, joint))
                && bones.values().all(|&taken| taken != joint)
                && bones.iter().all(|(own, &at)| *own > bone || !tree.carries(joint, at))
        };
        if let Some(joint) = sites.solid.iter().copied().find(is_like_it).filter(|_| !chosen.contains(&(bone, None))) {
            bones.insert(bone, joint);
        }
    }
    bones
}

/// Why the bones of a clean rig are not to be trusted, with those that are in doubt.
pub(super) fn doubt(rig: &Rig, bones: &Bones, axes: Quat, vertices: &[SkinVertex]) -> Option<Unmapped> {
    let mut parts = vec![None; rig.joints().len()];
    bones.iter().filter(|(bone, _)| !bone.is_detail()).for_each(|(&bone, &joint)| parts[joint] = Some(bone));
    for (joint, spec) in rig.joints().iter().enumerate() {
        parts[joint] = parts[joint].or(spec.parent.and_then(|parent| parts[parent]));
    }
    let trial = Trial { rig, bones, axes, vertices, parts };
    let (doubted, why) = trial.soles().or_else(|| trial.sides()).or_else(|| trial.tearing())?;
    let named = doubted
        .iter()
        .filter_map(|bone| Some(format!("{bone} (`{}`)", crate::printable(&rig.joints()[*bones.get(bone)?].name))));
    Some(Unmapped::Inconsistent(format!("{why}, so {} may be wrong", Vec::from_iter(named).join(", "))))
}

/// The bones that are in doubt, and why.
type Doubt = (Vec<Bone>, &'static str);

struct Trial<'a> {
    rig: &'a Rig,
    bones: &'a Bones,
    axes: Quat,
    vertices: &'a [SkinVertex],
    /// For each joint, the bone that it moves with.
    parts: Vec<Option<Bone>>,
}

impl Trial<'_> {
    fn at(&self, bone: Bone) -> Option<Vec3> {
        self.bones.get(&bone).map(|&joint| self.rig.rest_position(joint))
    }

    fn height(&self, point: Vec3) -> f32 {
        point.dot(&(self.axes * Vec3::y()))
    }

    /// The places of a limb's three joints, if it has them all.
    fn joints(&self, limb: LimbBones, side: Side) -> Option<[Vec3; 3]> {
        Some([self.at(limb[0](side))?, self.at(limb[1](side))?, self.at(limb[2](side))?])
    }

    /// The vertices that move with the body, each with its bone.
    fn skin(&self) -> impl Iterator<Item = (Bone, Vec3)> + Clone {
        self.vertices.iter().filter_map(|vertex| Some((self.parts[vertex.heaviest_joint()]?, vertex.position)))
    }

    fn soles(&self) -> Option<Doubt> {
        let legs = [self.joints(LEG, Side::Left)?, self.joints(LEG, Side::Right)?];
        let ankles = self.height(legs[0][2]).min(self.height(legs[1][2]));
        let leg = length(legs[0]).max(length(legs[1]));
        let is_far_below = |&(_, point): &(Bone, Vec3)| self.height(point) < ankles - leg;
        let is_of_trunk_or_leg = |(bone, _): &(Bone, Vec3)| !ARM.iter().any(|arm| bone.side().map(arm) == Some(*bone));
        let below = self.skin().filter(is_far_below).filter(is_of_trunk_or_leg).count();
        let doubted = Side::BOTH.into_iter().flat_map(|side| [Bone::LowerLeg(side), Bone::Foot(side)]);
        (20 * below > self.skin().count()).then(|| (doubted.collect(), "its soles are not at the bottom of its mesh"))
    }

    fn sides(&self) -> Option<Doubt> {
        for (limb, side) in [ARM, LEG].into_iter().flat_map(|limb| Side::BOTH.map(|side| (limb, side))) {
            let (Some(own), Some(other)) = (self.joints(limb, side), self.joints(limb, side.opposite())) else {
                continue;
            };
            let bones = limb.map(|bone| bone(side));
            if length(own) < 0.5 * length(other) {
                return Some((bones.to_vec(), "a limb is far shorter than the other side's"));
            }
            // The skin around a knee or an elbow must move with its limb. A robe hides both knees alike.
            let [(here, held), (there, held_there)] = [(own, side), (other, side.opposite())].map(|(joints, side)| {
                let near =
                    self.vertices.iter().filter(move |it| (it.position - joints[1]).norm() < 0.2 * length(joints));
                let is_held =
                    |it: &&SkinVertex| limb.iter().any(|bone| self.parts[it.heaviest_joint()] == Some(bone(side)));
                (near.clone().count(), near.filter(is_held).count())
            });
            if held == 0 && 2 * here > there && 2 * held_there > there && there >= 8 {
                return Some((bones.to_vec(), "a limb does not move its skin as the other side's does"));
            }
        }
        None
    }

    /// Moves the body and bends its limbs, and looks for vertices that their joints pull apart.
    fn tearing(&self) -> Option<Doubt> {
        let heights = self.skin().map(|(_, point)| self.height(point));
        let size = heights.clone().reduce(f32::max)? - heights.reduce(f32::min)?;
        let moves = self.trial_pose(size);
        let (mut torn, mut doubted) = (0, Vec::new());
        for vertex in self.vertices {
            let owner = vertex.heaviest_joint();
            let pulls_away = |&(joint, weight): &(JointId, f32)| {
                let apart = moves[joint].place(vertex.position) - moves[owner].place(vertex.position);
                weight >= TEARING_WEIGHT && apart.norm() > TEARING_DISTANCE * size
            };
            if let Some((joint, _)) = vertex.shares().find(pulls_away) {
                torn += 1;
                doubted.extend(self.parts[owner].into_iter().chain(self.parts[joint]));
            }
        }
        doubted.sort_unstable();
        doubted.dedup();
        (torn as f32 > MOST_TORN * self.vertices.len() as f32).then_some((doubted, "its skin tears when it is posed"))
    }

    /// What each joint does to the skin in the trial pose.
    fn trial_pose(&self, size: f32) -> Vec<Transform> {
        let mut bends = vec![None; self.parts.len()];
        for side in Side::BOTH {
            for (limb, axis) in [(ARM, Vec3::y() * -side.sign()), (LEG, Vec3::x())] {
                let joints = limb.iter().filter_map(|bone| self.bones.get(&bone(side)));
                joints.for_each(|&joint| bends[joint] = Some(about(self.axes * axis, TRIAL_BEND)));
            }
        }
        let hips = self.bones[&Bone::Hips];
        let body_root = self.rig.lineage(hips).find(|&it| self.bones.values().all(|&bone| self.rig.carries(it, bone)));
        let mut moves = Vec::<Transform>::new();
        for (joint, spec) in self.rig.joints().iter().enumerate() {
            let pivot = self.rig.rest_position(joint);
            let own = match bends[joint] {
                Some(bend) => transform(pivot - bend * pivot, bend),
                None if Some(joint) == body_root => (self.axes * Vec3::z() * size).into(),
                None => Transform::identity(),
            };
            moves.push(spec.parent.map_or(own, |parent| moves[parent] * own));
        }
        moves
    }
}

fn length([top, middle, end]: [Vec3; 3]) -> f32 {
    (middle - top).norm() + (end - middle).norm()
}
