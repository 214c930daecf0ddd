//! A Shenmue rig family as a [`Rig`], with one joint for each control.
//!
//! Clip space is glTF's turned half way round Y. Turning every control's own frame the same way
//! leaves the game's formulas intact, with the X and Z of each offset and angle negated.

use std::f32::consts::{FRAC_PI_2, PI};

use super::control::{Control, ControlKind, Dimensions};
use super::families::FAMILIES;
use crate::Result;
use crate::math::{Quat, Vec3, about, from_half_angles, transform, twist_angle};
use crate::rig::{Chain, Joint, Limit, Range, Rig, Shown, Step};

/// What each coordinate or angle of clip space is multiplied by.
pub(crate) const FROM_CLIP_SPACE: [f32; 3] = [-1.0, 1.0, -1.0];

/// A rig, with the controls that sequences address.
pub(super) struct FamilyRig {
    pub controls: Vec<Control>,
    /// For each control, the one that takes its curves in a mirrored clip.
    pub mirrors: Vec<usize>,
}

pub(super) fn point(in_clip_space: [f32; 3]) -> Vec3 {
    Vec3::from(in_clip_space).component_mul(&Vec3::from(FROM_CLIP_SPACE))
}

pub(super) fn rotation(angles: [i16; 3]) -> Quat {
    from_half_angles(point(angles.map(|angle| f32::from(angle) * PI / 65536.0)))
}

/// Builds the rig of a family, which must be one of the 21.
pub(super) fn build(number: u16) -> Result<(Rig, FamilyRig)> {
    let (name, family) = &FAMILIES[usize::from(number)];
    let (controls, human) = (family.controls(), matches!(family, Dimensions::Human(_)));
    let index_of = |part| controls.iter().position(|control| control.part == part);

    let mut joints = Vec::with_capacity(controls.len());
    let rest = rest_rotations(&controls, human);
    for (index, control) in controls.iter().enumerate() {
        let parent = (index > 0).then_some(control.parent);
        let local = parent.map_or(rest[index], |parent| rest[parent].inverse() * rest[index]);
        let shown_name = control.part.shown_name(human);
        let shown = match control.part {
            _ if shown_name.is_none() => Shown::Hidden,
            ControlKind::Spine => index_of(ControlKind::Pelvis).map_or(Shown::InPlace, Shown::Under),
            ControlKind::Clavicle(_) if human => index_of(ControlKind::Spine).map_or(Shown::InPlace, Shown::Under),
            _ => Shown::InPlace,
        };
        let name = shown_name.unwrap_or_else(|| format!("{:?}", control.part));
        let role = control.part.bone(human).filter(|_| human);
        joints.push(Joint { shown, role, ..Joint::new(name, parent, transform(point(control.offset), local)) });
    }

    let (mut chains, mut steps, mut base) = (Vec::new(), Vec::new(), 0);
    for (index, control) in controls.iter().enumerate() {
        if control.part.is_base() {
            base = index;
        } else if let Some(name) = control.part.goal_name() {
            let mut chain = Chain { axis: Some(Vec3::z()), ..Chain::new(name, (base + 1..index).collect(), index) };
            if let [_, hinge] = chain.links[..] {
                let axis = Vec3::z() * family.bulge(controls[hinge].part);
                let bend_at_rest = twist_angle(joints[hinge].rest.rotation, axis);
                joints[hinge].limit = Limit::Hinge { axis, range: Range::new(-bend_at_rest, PI - bend_at_rest) };
                chain.axis = Some(axis);
            }
            steps.push(Step::Reach(chains.len()));
            chains.push(chain);
        } else if let ControlKind::Foot(_) = control.part {
            steps.push(Step::Orient(index));
        }
    }
    let mirrors = (0..controls.len()).map(|index| index_of(controls[index].part.mirrored()).unwrap_or(index)).collect();
    Ok((Rig::new(*name, joints, chains, &steps)?, FamilyRig { controls, mirrors }))
}

/// World rotations at rest: the game's default pose, with a human's arms raised to a T.
///
/// A chain's base rests unturned, so that its keys can serve as its first bone's preferred rotation.
fn rest_rotations(controls: &[Control], human: bool) -> Vec<Quat> {
    let mut world = vec![Quat::identity(); controls.len()];
    for (index, control) in controls.iter().enumerate() {
        let default = world[control.parent] * rotation(control.angles);
        world[index] = match control.part {
            ControlKind::Foot(_) => rotation(control.angles),
            ControlKind::UpperArm(side) if human => about(Vec3::z(), side.sign() * FRAC_PI_2) * default,
            _ => default,
        };
    }
    for (index, control) in controls.iter().enumerate().filter(|(_, control)| control.part.is_base()) {
        world[index] = world[control.parent];
    }
    world
}
