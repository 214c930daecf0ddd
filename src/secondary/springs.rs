//! VRM's spring bones, stepped as `VRMC_springBone` specifies.

use super::{STEP, Simulation};
use crate::math::{Placed, Transform, Vec3, arc, unit_or};
use crate::rig::{Capsule, JointId, Rig};

/// A sphere or a capsule that spring bones keep out of.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Collider {
    pub joint: JointId,
    /// In its joint's frame.
    pub shape: Capsule,
}

/// One joint that swings, with its own settings.
#[derive(Debug, Clone)]
pub(crate) struct SpringBone {
    pub joint: JointId,
    /// The end of its bone, in its own frame.
    pub tail: Vec3,
    /// The speed at which the tail is drawn back toward the clip's pose.
    pub stiffness: f32,
    /// The share of its speed that the tail loses on each step.
    pub drag: f32,
    /// The speed that gravity adds, in the world.
    pub gravity: Vec3,
    /// How far the tail keeps from colliders.
    pub radius: f32,
    /// The joint whose movement it does not feel.
    pub center: Option<JointId>,
    /// Indices of the colliders that it keeps out of.
    pub colliders: Vec<usize>,
}

#[derive(Debug, Clone)]
pub(crate) struct SpringBones {
    /// In the order of their joints, each of which has one.
    bones: Vec<SpringBone>,
    colliders: Vec<Collider>,
}

impl SpringBones {
    /// `None` if nothing swings. Of two bones on one joint, the first stands.
    pub fn new(mut bones: Vec<SpringBone>, colliders: Vec<Collider>) -> Option<Self> {
        bones.retain(|bone| bone.tail.norm() > 1e-6);
        bones.sort_by_key(|bone| bone.joint);
        bones.dedup_by_key(|bone| bone.joint);
        (!bones.is_empty()).then_some(Self { bones, colliders })
    }

    pub(super) fn joints(&self) -> Vec<JointId> {
        self.bones.iter().map(|bone| bone.joint).collect()
    }

    /// A measure of the work in a step.
    pub(super) fn parts(&self) -> usize {
        self.bones.iter().map(|bone| 1 + bone.colliders.len() / 32).sum::<usize>() + self.colliders.len() / 4
    }

    /// The joints that it reads, with all that carry them, in order.
    pub(super) fn watched(&self, rig: &Rig) -> Vec<JointId> {
        let mut is_watched = vec![false; rig.joints().len()];
        let own = self.bones.iter().flat_map(|bone| [Some(bone.joint), bone.center]).flatten();
        for joint in own.chain(self.colliders.iter().map(|collider| collider.joint)) {
            rig.lineage(joint).for_each(|above| is_watched[above] = true);
        }
        (0..is_watched.len()).filter(|&joint| is_watched[joint]).collect()
    }

    pub(super) fn start<'a>(&'a self, rig: &'a Rig, pose: &[Transform]) -> impl Simulation + use<'a> {
        let tail = |bone: &SpringBone| {
            let in_world = pose[bone.joint].place(bone.tail);
            bone.center.map_or(in_world, |center| pose[center].localize(in_world))
        };
        let tails = self.bones.iter().map(|bone| [tail(bone); 2]).collect();
        let swings = |joint: JointId| self.bones.binary_search_by_key(&joint, |bone| bone.joint).ok();
        let is_carried = |joint: JointId| rig.lineage(joint).any(|above| swings(above).is_some());
        let carried = self.watched(rig).into_iter().filter(|&joint| is_carried(joint));
        let carried = carried.map(|joint| (joint, swings(joint))).collect();
        Swinging { springs: self, rig, carried, tails, world: pose.to_vec(), shapes: Vec::new() }
    }
}

struct Swinging<'a> {
    springs: &'a SpringBones,
    rig: &'a Rig,
    /// The joints that swing or hang from one that does, in order, each with its bone if it has one.
    carried: Vec<(JointId, Option<usize>)>,
    /// Each tail on the last step and on the one before, in its center's frame.
    tails: Vec<[Vec3; 2]>,
    world: Vec<Transform>,
    /// The colliders in the world.
    shapes: Vec<Capsule>,
}

impl Swinging<'_> {
    /// Moves a bone's tail, and turns its joint from the clip's pose to point there.
    fn swing(&mut self, index: usize) {
        let bone = &self.springs.bones[index];
        let (posed, center) =
            (self.world[bone.joint], bone.center.map(|center| self.world[center]).unwrap_or_default());
        let (head, length) = (posed.position(), bone.tail.norm());
        let axis = posed.rotation * bone.tail / length;
        let at_length = |tail: Vec3| head + unit_or(tail - head, axis) * length;

        let [now, before] = self.tails[index];
        let coasted = center.place(now + (now - before) * (1.0 - bone.drag));
        let mut tail = at_length(coasted + (axis * bone.stiffness + bone.gravity) * STEP);
        for shape in bone.colliders.iter().map(|&collider| &self.shapes[collider]) {
            let (gap, reach) = (shape.nearest_approach([tail; 2]).1, shape.radius + bone.radius);
            if gap.norm_squared() < reach * reach {
                tail = at_length(tail - gap + unit_or(gap, axis) * reach);
            }
        }
        self.tails[index] = [center.localize(tail), now];
        self.world[bone.joint].rotation = arc(axis, tail - head) * posed.rotation;
    }
}

impl Simulation for Swinging<'_> {
    fn step(&mut self, pose: &[Transform], _: f32) {
        // A collider on a joint that swings is where the last step left it.
        let swung: Vec<_> = self.carried.iter().map(|&(joint, _)| self.rig.to_local(joint, &self.world)).collect();
        self.world.copy_from_slice(pose);
        for (&(joint, _), local) in self.carried.iter().zip(&swung) {
            self.world[joint] = self.rig.to_world(joint, local, &self.world);
        }
        self.shapes.clear();
        self.shapes.extend(self.springs.colliders.iter().map(|it| it.shape.placed(&self.world[it.joint])));

        for place in 0..self.carried.len() {
            let (joint, bone) = self.carried[place];
            self.world[joint] = self.rig.to_world(joint, &self.rig.to_local(joint, pose), &self.world);
            if let Some(bone) = bone {
                self.swing(bone);
            }
        }
    }

    fn carry(&mut self, by: &Transform) {
        for (tails, _) in self.tails.iter_mut().zip(&self.springs.bones).filter(|(_, bone)| bone.center.is_none()) {
            *tails = tails.map(|tail| by.place(tail));
        }
    }

    fn read(&self, out: &mut Vec<Transform>) {
        out.extend(self.springs.bones.iter().map(|bone| self.world[bone.joint]));
    }
}
