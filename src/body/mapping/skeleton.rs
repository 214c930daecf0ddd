//! A rig with its meshes and props set aside, and the facts about each joint that scores use.

use super::names::{Hint, NamedPart, hints};
use super::strays::Clutter;
use super::{Bones, Evidence, when};
use crate::math::Vec3;
use crate::rig::{Bone, JointId, Rig, Shown, Side};

/// Enough vertices to tell which joints carry the body.
const SAMPLES: usize = 16_384;
/// The worth of the user's word, which outweighs all other evidence.
const GIVEN: f32 = 30.0;

#[derive(Debug, Clone, Default)]
pub(crate) struct Node {
    pub position: Vec3,
    pub parent: Option<JointId>,
    /// Those that are bones or tips.
    pub children: Vec<JointId>,
    pub depth: usize,
    /// Whether it can take a role.
    pub is_bone: bool,
    /// Whether it is a bone, leads to one or marks where one ends.
    pub counts: bool,
    pub hint: Hint,
    /// The role that was chosen or declared for it.
    pub given: Option<Bone>,
    /// Its share of the skin's weights.
    pub mass: f32,
    /// Whether it shares a vertex with another joint.
    pub is_blended: bool,
    /// The middle of the skin that it carries, if it has mass.
    pub centroid: Vec3,
    /// Whether a rigid mesh hangs from it.
    pub holds_mesh: bool,
    /// The number of bones below it.
    pub bones_below: usize,
    /// The number of bones in its longest chain, itself included.
    pub levels: usize,
    /// The length of its longest chain.
    pub reach: f32,
    /// Where that chain ends.
    pub far_end: Vec3,
}

pub(crate) struct Skeleton<'a> {
    pub rig: &'a Rig,
    pub nodes: Vec<Node>,
    /// Whether skin weights are known, so that a joint without any is telling.
    pub weighted: bool,
}

impl std::ops::Index<JointId> for Skeleton<'_> {
    type Output = Node;

    fn index(&self, joint: JointId) -> &Node {
        &self.nodes[joint]
    }
}

impl<'a> Skeleton<'a> {
    pub fn new(rig: &'a Rig, evidence: &Evidence, given: &Bones) -> Self {
        let mut nodes: Vec<Node> = Vec::with_capacity(rig.joints().len());
        for (id, (joint, hint)) in rig.joints().iter().zip(hints(rig)).enumerate() {
            let (position, parent) = (rig.rest_position(id), joint.parent);
            let depth = parent.map_or(0, |parent| nodes[parent].depth + 1);
            nodes.push(Node { position, far_end: position, parent, depth, hint, ..Node::default() });
        }
        given.iter().for_each(|(&bone, &joint)| nodes[joint].given = Some(bone));
        let mut skeleton = Self { rig, nodes, weighted: !evidence.vertices.is_empty() };
        skeleton.weigh(evidence);
        skeleton.sort_out(evidence, &Clutter::new(rig, evidence));
        skeleton
    }

    fn weigh(&mut self, evidence: &Evidence) {
        let samples = evidence.vertices.iter().step_by(evidence.vertices.len() / SAMPLES + 1);
        let count = samples.len() as f32;
        for vertex in samples {
            for (joint, weight) in vertex.shares() {
                if let Some(node) = self.nodes.get_mut(joint) {
                    node.mass += weight / count;
                    node.is_blended |= (0.1..0.9).contains(&weight);
                    node.centroid += vertex.position * (weight / count);
                }
            }
        }
        self.nodes.iter_mut().filter(|node| node.mass > 0.0).for_each(|node| node.centroid /= node.mass);
    }

    /// Tells bones from tips and meshes, children first.
    fn sort_out(&mut self, evidence: &Evidence, clutter: &Clutter) {
        let flag = |flags: &[bool], joint: JointId| flags.get(joint) == Some(&true);
        let skinned = evidence.in_skin.contains(&true);
        // Without a skin, meshes are the bones themselves, unless they hang from a skeleton of empty nodes.
        let inner = || self.nodes.iter().filter_map(|node| node.parent);
        let meshes_are_bones =
            !skinned && 3 * inner().filter(|&id| flag(evidence.has_mesh, id)).count() > inner().count();
        for id in (0..self.nodes.len()).rev() {
            let (in_skin, has_mesh) = (flag(evidence.in_skin, id), flag(evidence.has_mesh, id));
            let under_skin = self[id].parent.is_some_and(|parent| flag(evidence.in_skin, parent));
            let node = &mut self.nodes[id];
            node.holds_mesh |= has_mesh;
            let listed = if skinned { in_skin } else { !has_mesh || meshes_are_bones };
            let marks_end = node.hint.tip && node.bones_below == 0 && !node.holds_mesh;
            let shown = self.rig.joints()[id].shown != Shown::Hidden;
            node.is_bone = node.given.is_some() || shown && !marks_end && (listed || node.bones_below > 0);
            node.counts = listed || node.is_bone || node.bones_below > 0 || under_skin && !node.holds_mesh;
            if (clutter.is_stray[id] || clutter.is_holder[id]) && node.given.is_none() && node.bones_below == 0 {
                (node.is_bone, node.counts) = (false, false);
            }
            node.levels += usize::from(node.is_bone);
            node.children.reverse();

            let Some(parent) = node.parent else { continue };
            let (above, below) = self.nodes.split_at_mut(id);
            let (parent, node) = (&mut above[parent], &below[0]);
            if !node.counts {
                parent.holds_mesh |= node.holds_mesh;
                continue;
            }
            parent.children.push(id);
            parent.bones_below += node.bones_below + usize::from(node.is_bone);
            parent.levels = parent.levels.max(node.levels);
            let reach = node.reach + (node.position - parent.position).norm();
            if reach > parent.reach {
                (parent.reach, parent.far_end) = (reach, node.far_end);
            }
        }
    }

    /// The joints that can take a role.
    pub fn bones(&self) -> impl Iterator<Item = JointId> {
        (0..self.nodes.len()).filter(|&joint| self[joint].is_bone)
    }

    /// A joint's parent, and so on up to a root.
    pub fn above(&self, joint: JointId) -> impl Iterator<Item = JointId> + Clone {
        std::iter::successors(self[joint].parent, |&joint| self[joint].parent)
    }

    /// The joints from the parent of `joint` up to just below `ancestor`.
    pub fn between(&self, ancestor: JointId, joint: JointId) -> impl Iterator<Item = JointId> + Clone {
        self.above(joint).take_while(move |&above| above > ancestor)
    }

    /// The bones and tips below a joint, parents first, to so many levels.
    pub fn below(&self, joint: JointId, levels: usize) -> Vec<JointId> {
        let (mut found, mut next) = (self[joint].children.clone(), 0);
        while let Some(&child) = found.get(next).filter(|&&child| self[child].depth < self[joint].depth + levels) {
            found.extend(&self[child].children);
            next += 1;
        }
        found
    }

    /// The lowest joint that carries both.
    pub fn fork(&self, mut a: JointId, mut b: JointId) -> Option<JointId> {
        while a != b {
            (a, b) = (a.min(b), self[a.max(b)].parent?);
        }
        Some(a)
    }

    pub fn offset(&self, from: JointId, to: JointId) -> Vec3 {
        self[to].position - self[from].position
    }

    pub fn distance(&self, a: JointId, b: JointId) -> f32 {
        self.offset(a, b).norm()
    }

    /// How far along the line from `start` to `end` a point is, and how far off it, in lengths of that line.
    pub fn along(&self, start: JointId, end: JointId, point: Vec3) -> (f32, f32) {
        let (line, offset) = (self.offset(start, end), point - self[start].position);
        let square = line.norm_squared().max(f32::MIN_POSITIVE);
        (offset.dot(&line) / square, offset.cross(&line).norm() / square)
    }

    /// Whether any of the mesh moves with this very joint.
    pub fn has_flesh(&self, joint: JointId) -> bool {
        self[joint].mass > 0.0 || self[joint].holds_mesh
    }

    /// Whether a joint carries something that is held, such as a sword: it ends a smooth limb, and its own skin is
    /// rigid and sticks out across that limb.
    pub fn is_held(&self, joint: JointId) -> bool {
        let node = &self[joint];
        let Some(parent) = node.parent.filter(|&parent| self[parent].is_blended) else { return false };
        let (along, off) = self.along(parent, joint, node.centroid);
        node.levels == 1 && node.mass > 0.0 && !node.is_blended && off > 0.3f32.max(2.0 * (along - 1.0))
    }

    /// What all but geometry says for a joint being `bone`, on either side.
    pub fn support(&self, joint: JointId, bone: Bone) -> f32 {
        let Node { given, hint, .. } = self[joint];
        if let Some(given) = given {
            return if given == bone || given == bone.mirrored() { GIVEN } else { -GIVEN };
        }
        let named = hint.part.map_or(0.0, |part| match (bone, part) {
            (Bone::Hips, NamedPart::Hip)
            | (Bone::Neck, NamedPart::Neck)
            | (Bone::Head, NamedPart::Head)
            | (Bone::Shoulder(_), NamedPart::Clavicle | NamedPart::Shoulder)
            | (Bone::UpperArm(_), NamedPart::UpperArm)
            | (Bone::LowerArm(_), NamedPart::Forearm)
            | (Bone::Hand(_), NamedPart::Hand)
            | (Bone::UpperLeg(_), NamedPart::Thigh)
            | (Bone::LowerLeg(_), NamedPart::Shin)
            | (Bone::Foot(_), NamedPart::Foot)
            | (Bone::Toes(_), NamedPart::Toes) => 0.8,
            (Bone::UpperArm(_), NamedPart::Arm) | (Bone::UpperLeg(_) | Bone::LowerLeg(_), NamedPart::Leg) => 0.6,
            (Bone::UpperArm(_), NamedPart::Shoulder) | (Bone::UpperLeg(_), NamedPart::Hip) => 0.3,
            (Bone::LowerArm(_) | Bone::Hand(_), NamedPart::Arm) | (Bone::Foot(_), NamedPart::Leg) => 0.2,
            (Bone::Toes(_), NamedPart::Foot | NamedPart::Leg) | (Bone::Head, NamedPart::Spine) => 0.0,
            _ => -0.4,
        });
        let is_aside = hint.extra || hint.twist && bone.side().is_some();
        (if is_aside { -1.0 } else { named }) + when(self.weighted && self.has_flesh(joint), 0.3)
    }

    /// The side of the role that was given to a joint.
    pub fn given_side(&self, joint: JointId) -> Option<Side> {
        self[joint].given?.side()
    }
}
