//! A rig as a user speaks of it: joints by name or number, and directions as the figure sees them.

use std::collections::BTreeMap;

use super::{Bone, JointId, Rig};
use crate::math::{Quat, Vec3};

/// A whole skeleton in its file's own space, with what scripts, follow chains and wheels need to know of it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub(crate) struct StandingRig {
    /// The skeleton, with its limits. It is a humanoid if its joints have roles.
    pub rig: Rig,
    /// The number by which its file knows each joint.
    pub numbers: Vec<usize>,
    /// Turns +Y to its up, and +Z to the way that it faces.
    pub axes: Quat,
    /// The size of its unit.
    pub metres_per_unit: f32,
    /// The level of the ground along its up.
    pub floor: f32,
    /// The joints that move when the whole figure does. None of them carries another.
    pub body_roots: Vec<JointId>,
    /// Joints that are not children of the joint that they belong on, such as a foot and its shin.
    pub detached: Vec<(JointId, JointId)>,
}

impl StandingRig {
    /// A rig in metres that stands along +Y on its lowest joint, and is carried by its roots.
    pub fn new(rig: Rig) -> Self {
        let joints = 0..rig.joints().len();
        Self {
            numbers: joints.clone().collect(),
            axes: Quat::identity(),
            metres_per_unit: 1.0,
            floor: joints.clone().map(|joint| rig.rest_position(joint).y).fold(f32::MAX, f32::min),
            body_roots: joints.filter(|&joint| rig.joints()[joint].parent.is_none()).collect(),
            detached: Vec::new(),
            rig,
        }
    }

    /// The direction that is up.
    pub fn up(&self) -> Vec3 {
        self.axes * Vec3::y()
    }

    /// The joint of each role.
    pub fn bones(&self) -> BTreeMap<Bone, JointId> {
        self.rig.joints().iter().enumerate().filter_map(|(joint, spec)| Some((spec.role?, joint))).collect()
    }

    /// The joint with this VRM bone name, own name or number. Letter case and spacing count only to break a tie.
    pub fn joint(&self, name: &str) -> Result<JointId, String> {
        let joints = self.rig.joints();
        let by_bone = Vec::from_iter(Bone::named(name).and_then(|bone| self.rig.joint_for(bone)));
        let by_number = Vec::from_iter(self.numbers.iter().position(|&number| name.parse() == Ok(number)));
        match [by_bone, self.rig.joints_called(name), by_number].into_iter().find(|found| !found.is_empty()).as_deref()
        {
            Some(&[joint]) => Ok(joint),
            Some(several) => {
                let numbers: Vec<_> = several.iter().map(|&joint| self.numbers[joint]).collect();
                Err(format!("several joints are called `{name}`; give one of the numbers {numbers:?} instead"))
            }
            None => {
                let roles: Vec<_> = self.bones().keys().map(Bone::to_string).collect();
                let names = joints.iter().map(|joint| &joint.name).chain(&roles).map(String::as_str);
                Err(format!("`{}` has no joint `{name}`{}", self.rig.name(), crate::error::suggestion(name, names)))
            }
        }
    }

    /// For each joint, whether a pattern with `*` and `?`, or else a name or a number, picks it.
    pub fn matching(&self, pattern: &str) -> Result<Vec<bool>, String> {
        let wild = wildmatch::WildMatch::new_case_insensitive(pattern);
        let mut picked: Vec<_> = self.rig.joints().iter().map(|joint| wild.matches(&joint.name)).collect();
        if !picked.contains(&true) {
            picked[self.joint(pattern)?] = true;
        }
        Ok(picked)
    }
}
