//! A tree of joints whose links can be changed, and the rig that it makes.

use crate::body::mapping::{Bones, Unmapped};
use crate::math::{Placed, Transform, Vec3};
use crate::rig::{Bone, Joint, JointId, Rig, Shown, Side, SkinVertex};

/// Joints keep their numbers and their places in the world while their links change. There is never a cycle.
#[derive(Debug, Clone)]
pub(super) struct Hierarchy {
    parents: Vec<Option<JointId>>,
    pub world: Vec<Transform>,
    /// The bones that the helpers, which are the last joints, stand for.
    helpers: Vec<Bone>,
}

/// A rig that was made from a hierarchy.
pub(super) struct Built {
    pub rig: Rig,
    /// For each of its joints, the one of the hierarchy, unless that is a helper.
    pub origins: Vec<Option<JointId>>,
    /// For each joint of the hierarchy, the one of the rig, unless it was left out.
    pub ids: Vec<Option<JointId>>,
}

impl Hierarchy {
    pub fn of(rig: &Rig) -> Self {
        let parents = rig.joints().iter().map(|joint| joint.parent).collect();
        Self { parents, world: rig.rest_world().to_vec(), helpers: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    pub fn parent(&self, joint: JointId) -> Option<JointId> {
        self.parents[joint]
    }

    pub fn position(&self, joint: JointId) -> Vec3 {
        self.world[joint].position()
    }

    pub fn distance(&self, a: JointId, b: JointId) -> f32 {
        (self.position(a) - self.position(b)).norm()
    }

    /// A joint, its parent, and so on up to a root.
    pub fn lineage(&self, joint: JointId) -> impl Iterator<Item = JointId> + Clone {
        std::iter::successors(Some(joint), |&joint| self.parents[joint])
    }

    pub fn carries(&self, ancestor: JointId, joint: JointId) -> bool {
        self.lineage(joint).any(|above| above == ancestor)
    }

    /// Hangs a joint from another, unless it carries that one. Returns whether it did.
    pub fn hang(&mut self, joint: JointId, parent: JointId) -> bool {
        let can = !self.carries(joint, parent);
        if can {
            self.parents[joint] = Some(parent);
        }
        can
    }

    /// Hangs a joint from another, which first takes its place if it hangs below it.
    pub fn force(&mut self, joint: JointId, parent: JointId) {
        if joint != parent && !self.hang(joint, parent) {
            self.parents[parent] = self.parents[joint].replace(parent);
        }
    }

    /// Hangs each bone from the one that carries it in a body, unless it does already. Returns those that it moved.
    pub fn link_bones(&mut self, bones: &Bones) -> Vec<Bone> {
        let mut moved = Vec::new();
        for (bone, &joint) in Bone::all().filter_map(|bone| Some((bone, bones.get(&bone)?))) {
            let mut above = std::iter::successors(bone.parent(), |bone| bone.parent());
            let Some((above, &parent)) = above.find_map(|above| Some((above, bones.get(&above)?))) else { continue };
            if self.carries(parent, joint) || above == Bone::Hips && self.is_beside_hips(bones, joint) {
                continue;
            }
            // A finger takes its palm bone along.
            let forearm = bone.side().and_then(|side| bones.get(&Bone::LowerArm(side)));
            let palm = self.parent(joint).filter(|&palm| {
                bone.is_detail() && self.parent(palm).as_ref() == forearm && !self.carries(palm, parent)
            });
            self.force(palm.filter(|_| matches!(above, Bone::Hand(_))).unwrap_or(joint), parent);
            moved.push(bone);
        }
        moved
    }

    /// Whether a joint hangs beside the hips from one that is near them, as the upper body of an MMD model does.
    fn is_beside_hips(&self, bones: &Bones, joint: JointId) -> bool {
        let hips = bones[&Bone::Hips];
        let arm = bones.get(&Bone::UpperArm(Side::Left)).map_or(0.0, |&arm| self.distance(hips, arm));
        let fork = self.lineage(hips).find(|&above| self.carries(above, joint));
        fork.is_some_and(|fork| fork != joint && self.distance(fork, hips) < 0.8 * arm && self.parent(fork).is_some())
    }

    pub fn detach(&mut self, joint: JointId) {
        self.parents[joint] = None;
    }

    /// Adds a hidden joint for a bone that the skeleton lacks.
    pub fn add_helper(&mut self, bone: Bone, parent: JointId, world: Transform) -> JointId {
        self.parents.push(Some(parent));
        self.world.push(world);
        self.helpers.push(bone);
        self.parents.len() - 1
    }

    /// The rig with these links. `file` is the rig that this was made of.
    pub fn build(&self, file: &Rig) -> Result<Built, Unmapped> {
        self.build_part(file, &vec![true; self.len()])
    }

    /// The same with only the joints that are `kept`, each under its nearest ancestor that is.
    pub fn build_part(&self, file: &Rig, kept: &[bool]) -> Result<Built, Unmapped> {
        let (mut ids, mut joints, mut origins) = (vec![None; self.len()], Vec::new(), Vec::new());
        let mut kept_above = vec![None; self.len()];
        for joint in self.depth_first() {
            let above = self.parents[joint].and_then(|it| if kept[it] { Some(it) } else { kept_above[it] });
            kept_above[joint] = above;
            if !kept[joint] {
                continue;
            }
            let parent = above.and_then(|above| ids[above]);
            let rest = above.map_or(self.world[joint], |above| self.world[above].inv_mul(&self.world[joint]));
            ids[joint] = Some(joints.len());
            origins.push((joint < file.joints().len()).then_some(joint));
            joints.push(match file.joints().get(joint) {
                Some(own) if own.parent == above => Joint { parent, ..own.clone() },
                Some(own) => Joint { parent, rest, ..own.clone() },
                None => {
                    let name = format!("{} (helper)", self.helpers[joint - file.joints().len()]);
                    Joint { shown: Shown::Hidden, ..Joint::new(name, parent, rest) }
                }
            });
        }
        let rig = Rig::tree(file.name(), joints).map_err(|error| Unmapped::Inconsistent(error.message))?;
        Ok(Built { rig, origins, ids })
    }

    /// Parents first, and siblings in their order.
    pub fn depth_first(&self) -> Vec<JointId> {
        let (mut children, mut waiting) = (vec![Vec::new(); self.len()], Vec::new());
        for (joint, parent) in self.parents.iter().enumerate().rev() {
            parent.map_or(&mut waiting, |parent| &mut children[parent]).push(joint);
        }
        let mut order = Vec::with_capacity(self.len());
        while let Some(joint) = waiting.pop() {
            order.push(joint);
            waiting.extend(&children[joint]);
        }
        order
    }
}

impl Built {
    /// Vertices of the hierarchy, on this rig. Each joint's share goes to the joint that `stands_for` it.
    pub fn vertices(&self, vertices: &[SkinVertex], stands_for: impl Fn(JointId) -> JointId) -> Vec<SkinVertex> {
        let moved = vertices.iter().filter_map(|vertex| {
            let owner = self.ids[stands_for(vertex.heaviest_joint())]?;
            let joints = vertex.joints.map(|joint| self.ids[stands_for(joint as usize)].unwrap_or(owner) as u32);
            Some(SkinVertex { joints, ..*vertex })
        });
        moved.collect()
    }
}
