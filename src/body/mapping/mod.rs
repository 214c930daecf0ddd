//! Finding the humanoid in a skeleton.
//!
//! Every run of joints that could be a limb is scored, limbs are paired by their lengths, which no
//! pose changes, and the two pairs that make the best body win. Scores are rough log odds. Names
//! and skin weights only add to them, except that skin decides between two limbs in one place.

mod body;
mod candidate;
mod check;
mod feet;
mod frame;
mod hands;
mod limbs;
mod names;
mod skeleton;
mod strays;
mod torso;
mod upper;

use std::collections::BTreeMap;
use std::fmt;

use crate::math::Quat;
use crate::rig::{Bone, JointId, Rig, Side, SkinVertex};
use candidate::BodyCandidate;
pub(super) use names::NamedPart;
pub(super) use skeleton::Skeleton;
pub(super) use upper::map_upper_body;

pub(crate) type Bones = BTreeMap<Bone, JointId>;

/// A bone with its joint, or with `None` to leave it out.
pub(crate) type Choice = (Bone, Option<JointId>);

/// The bones that every map has.
pub(crate) const REQUIRED: [Bone; 5] = [
    Bone::Hips,
    Bone::UpperArm(Side::Left),
    Bone::UpperArm(Side::Right),
    Bone::UpperLeg(Side::Left),
    Bone::UpperLeg(Side::Right),
];

/// What is known of a skeleton beside its joints. Every part may be empty.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Evidence<'a> {
    /// For each joint, whether a skin lists it.
    pub in_skin: &'a [bool],
    /// For each joint, whether it holds a mesh.
    pub has_mesh: &'a [bool],
    /// The mesh at rest.
    pub vertices: &'a [SkinVertex],
    /// The user's own choices, which win over everything else. `None` leaves a bone out.
    pub chosen: &'a [Choice],
}

/// A joint that spreads the roll of an arm bone along the skin.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Twist {
    /// The joint, which hangs below the bone's own: on a branch, or on the way to the next bone.
    pub joint: JointId,
    /// An upper or a lower arm.
    pub bone: Bone,
}

/// Which joint is which, and how the figure stands.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct BoneMap {
    /// Always has the hips, and an upper arm and an upper leg on each side.
    pub bones: BTreeMap<Bone, JointId>,
    /// Twist joints of the arms, parents first.
    pub twists: Vec<Twist>,
    /// Turns +Y onto the figure's up and +Z onto the way that it faces, in the rig's world.
    pub axes: Quat,
    /// The likely size of the rig's unit.
    pub metres_per_unit: f32,
}

/// Why a skeleton has no map. It displays as a message that says what to do.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Unmapped {
    /// It is an animal, a prop or a scene.
    NotHumanoid(String),
    /// It may be a humanoid, and these bones were not found.
    Missing(Vec<Bone>),
    /// The chosen or declared bones do not form a body, for this reason.
    Inconsistent(String),
}

impl fmt::Display for Unmapped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotHumanoid(reason) => write!(f, "it is not a humanoid: {reason}. If it is one, name its bones")?,
            Self::Missing(bones) => {
                let names: Vec<_> = bones.iter().map(Bone::to_string).collect();
                write!(f, "no joint was found for {}. Name the missing bones", names.join(", "))?;
            }
            Self::Inconsistent(reason) => write!(f, "its bones do not form a body: {reason}. Correct them")?,
        }
        f.write_str(" in the `[bones]` table of a profile, which `inspect` can write")
    }
}

impl Unmapped {
    /// As a failure of the file that has the skeleton.
    pub(crate) fn in_file(&self, file: &std::path::Path) -> crate::Error {
        crate::Error::new(self.to_string()).see(&["profile"]).in_file(file)
    }
}

impl std::error::Error for Unmapped {}

/// Maps a skeleton at rest. Roles that its joints already have are trusted.
pub(crate) fn map_bones(rig: &Rig, evidence: &Evidence) -> Result<BoneMap, Unmapped> {
    let mut bones = given_bones(rig, evidence)?;
    let is_declared = REQUIRED.into_iter().all(|bone| rig.joint_for(bone).is_some());
    let is_settled = is_declared || Bone::all().all(|bone| evidence.chosen.iter().any(|choice| choice.0 == bone));
    check::consistent(rig, &bones)?;

    let mut skeleton = Skeleton::new(rig, evidence, &bones);
    if !is_settled {
        let mut found = BodyCandidate::find(&skeleton);
        // A figure of rigid parts may have a skin for its cape alone, or no joints but its meshes.
        let has_mesh = if evidence.in_skin.contains(&true) { evidence.has_mesh } else { &[] };
        if found.is_err() && evidence.has_mesh.contains(&true) {
            let whole = Skeleton::new(rig, &Evidence { has_mesh, ..Evidence::default() }, &bones);
            if let Ok(body) = BodyCandidate::find(&whole) {
                (found, skeleton) = (Ok(body), whole);
            }
        }
        match found {
            Ok(body) => add_found(rig, evidence, &mut bones, body.bones(&skeleton)),
            Err(verdict) if bones.is_empty() => return Err(verdict),
            Err(Unmapped::Missing(mut lacking)) if lacking.iter().any(|bone| !bones.contains_key(bone)) => {
                lacking.retain(|bone| !bones.contains_key(bone));
                return Err(Unmapped::Missing(lacking));
            }
            Err(_) => {}
        }
    }
    let lacking = missing(&bones);
    if !lacking.is_empty() {
        return Err(Unmapped::Missing(lacking));
    }
    let (axes, metres_per_unit) = frame::axes_and_unit(rig, &bones);
    Ok(BoneMap { twists: hands::twists(&skeleton, &bones), bones, axes, metres_per_unit })
}

/// The bones that the rig declares, with the user's choices in their place.
pub(super) fn given_bones(rig: &Rig, evidence: &Evidence) -> Result<Bones, Unmapped> {
    let mut bones: Bones = rig.joints().iter().enumerate().filter_map(|(id, joint)| Some((joint.role?, id))).collect();
    bones.retain(|_, joint| evidence.chosen.iter().all(|choice| choice.1 != Some(*joint)));
    for &(bone, joint) in evidence.chosen {
        match joint {
            Some(joint) if joint >= rig.joints().len() => {
                return Err(Unmapped::Inconsistent(format!(
                    "{bone} is joint {joint}, which the skeleton does not have"
                )));
            }
            Some(joint) => bones.insert(bone, joint),
            None => bones.remove(&bone),
        };
    }
    Ok(bones)
}

/// Adds the bones that were `found`, where they agree with the user's choices and with the bones so far.
fn add_found(rig: &Rig, evidence: &Evidence, bones: &mut Bones, found: Vec<(Bone, JointId)>) {
    for (bone, joint) in found {
        let is_open = !evidence.chosen.contains(&(bone, None)) && !bones.contains_key(&bone);
        if is_open && check::fits(rig, bones, bone, joint) {
            bones.insert(bone, joint);
        }
    }
}

fn missing(bones: &Bones) -> Vec<Bone> {
    REQUIRED.into_iter().filter(|bone| !bones.contains_key(bone)).collect()
}

/// The item with the highest score, and the first of equals.
pub(crate) fn best<T>(items: impl IntoIterator<Item = T>, mut score: impl FnMut(&T) -> f32) -> Option<T> {
    items.into_iter().map(|item| (-score(&item), item)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, item)| item)
}

/// `score` if `condition` holds.
fn when(condition: bool, score: f32) -> f32 {
    if condition { score } else { 0.0 }
}

/// The cost of being `off` the mark, where `spread` is usual. It levels out, as odd rigs exist.
fn misfit(off: f32, spread: f32) -> f32 {
    2.0 * (0.25 * (off / spread).powi(2)).min(1e6).ln_1p()
}

/// The cost of `value` being over `most`.
fn excess(value: f32, most: f32, spread: f32) -> f32 {
    if value > most { misfit(value - most, spread) } else { 0.0 }
}
