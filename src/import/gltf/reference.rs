//! Giving a clip file the rest pose of another file with the same skeleton.
//!
//! Exporters that write animation alone often leave the nodes in the clip's first pose.

use std::collections::HashMap;

use crate::import::Character;
use crate::math::{Placed, Transform, reflected, transform};
use crate::rig::{Joint, Shown};
use crate::{Error, Result};

/// Fewer joints in common than this are a coincidence.
const FEWEST_SHARED: usize = 5;

/// A joint's name without the prefix that an exporter gave it, as in `mixamorig7:Hips`.
fn bare_name(joint: &Joint) -> String {
    joint.name.rsplit([':', '|']).next().unwrap_or_default().to_lowercase()
}

/// `own`, with each joint resting where the joint of the same name does in `reference`. Its unit stays.
pub(super) fn posed_like(own: &Character, reference: &Character) -> Result<Character> {
    let (rig, other) = (own.skeleton(), reference.skeleton());
    let bones = other.joints().iter().enumerate().rev().filter(|(id, joint)| {
        !joint.name.is_empty() && joint.shown != Shown::Hidden && !reference.links()[*id].has_mesh
    });
    let by_name: HashMap<_, _> = bones.map(|(id, joint)| (bare_name(joint), id)).collect();
    let matches: Vec<_> = rig.joints().iter().map(|joint| by_name.get(&bare_name(joint)).copied()).collect();
    let ratios = rig.joints().iter().zip(&matches).filter_map(|(joint, &found)| {
        Some(joint.rest.position().norm() / other.joints()[found?].rest.position().norm())
            .filter(|ratio| ratio.is_normal())
    });
    let mut ratios: Vec<_> = ratios.collect();
    if ratios.len() < FEWEST_SHARED {
        let name = reference.path().display();
        return Err(Error::new(format!(
            "its joints are not named as those of `{name}` are, so that cannot be its reference"
        )));
    }
    ratios.sort_by(f32::total_cmp);
    let ratio = ratios[ratios.len() / 2];

    let (mut document, mut world) = (own.document().clone(), Vec::<Transform>::new());
    for ((joint, link), found) in rig.joints().iter().zip(own.links()).zip(matches) {
        let parent = joint.parent.map_or(Transform::identity(), |parent| world[parent]);
        let Some(found) = found.filter(|_| !link.has_mesh) else {
            world.push(parent * joint.rest);
            continue;
        };
        world.push(transform(other.rest_position(found) * ratio, other.rest_world()[found].rotation));
        let local = parent.inv_mul(&world[world.len() - 1]);
        let (translation, rotation) =
            (local.position().component_div(&link.parent_scale), reflected(local.rotation, link.parent_scale));
        document.split_matrix(link.node)?;
        document.json.edit("nodes", link.node, |node| {
            node.insert("translation".into(), translation.as_slice().into());
            node.insert("rotation".into(), rotation.coords.as_slice().into());
        })?;
    }
    Character::in_given_pose(own.path(), document)
}
