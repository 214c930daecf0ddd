//! Whether bones hang from each other as a body's do.

use super::{Bones, REQUIRED, Unmapped};
use crate::printable;
use crate::rig::{Bone, JointId, Rig};

/// Checks bones that were chosen or declared.
pub(super) fn consistent(rig: &Rig, bones: &Bones) -> Result<(), Unmapped> {
    let shown = |joint: JointId| match rig.joints()[joint].name.as_str() {
        "" => format!("joint {joint}"),
        name => format!("`{}`", printable(name)),
    };
    for (&a, &at) in bones {
        for (&b, &below) in bones.iter().filter(|&(&b, _)| b != a) {
            let Some(clash) = clash(rig, (a, at), (b, below)) else { continue };
            let (first, second) = (shown(at), shown(below));
            return Err(Unmapped::Inconsistent(match clash {
                Clash::Shared => format!("{first} is both {a} and {b}"),
                Clash::NotBelow => format!("{b} ({second}) must hang below {a} ({first})"),
                Clash::Below => format!("{b} ({second}) cannot hang below {a} ({first})"),
                Clash::Apart => format!("{a} ({first}) and {b} ({second}) are in separate skeletons"),
            }));
        }
    }
    Ok(())
}

/// Whether a bone can join a consistent map.
pub(super) fn fits(rig: &Rig, bones: &Bones, bone: Bone, joint: JointId) -> bool {
    let new = (bone, joint);
    bones
        .iter()
        .all(|(&bone, &joint)| clash(rig, (bone, joint), new).or_else(|| clash(rig, new, (bone, joint))).is_none())
}

/// What is wrong with the second of two bones, seen from the first.
enum Clash {
    Shared,
    NotBelow,
    Below,
    Apart,
}

fn clash(rig: &Rig, (a, at): (Bone, JointId), (b, below): (Bone, JointId)) -> Option<Clash> {
    if at == below {
        return Some(Clash::Shared);
    }
    match (ancestry(a, b), at < below && rig.carries(at, below)) {
        (Ancestry::Must, false) => Some(Clash::NotBelow),
        (Ancestry::Never, true) => Some(Clash::Below),
        (_, false) if a == Bone::Hips && REQUIRED.contains(&b) => {
            (rig.lineage(at).last() != rig.lineage(below).last()).then_some(Clash::Apart)
        }
        _ => None,
    }
}

enum Ancestry {
    Must,
    May,
    Never,
}

/// Whether `a` carries `b`. Bones are ordered from the hips outward.
fn ancestry(a: Bone, b: Bone) -> Ancestry {
    use Bone::*;
    match (a, b) {
        _ if a >= b => Ancestry::Never,
        (Spine | Chest | UpperChest | Neck, Chest | UpperChest | Neck | Head) => Ancestry::Must,
        (Hips | Spine | Chest | UpperChest | Neck | Head, _) => Ancestry::May,
        _ if a.side() != b.side() => Ancestry::Never,
        (Shoulder(_) | UpperArm(_) | LowerArm(_), UpperArm(_) | LowerArm(_) | Hand(_) | Finger(..)) => Ancestry::Must,
        (UpperLeg(_), LowerLeg(_)) | (Foot(_), Toes(_)) => Ancestry::Must,
        (Finger(_, first, _), Finger(_, second, _)) if first == second => Ancestry::Must,
        // A palm bone beside the fingers can stand in for a hand.
        (Hand(_) | Finger(..), Finger(..)) | (UpperLeg(_) | LowerLeg(_), Foot(_) | Toes(_)) => Ancestry::May,
        _ => Ancestry::Never,
    }
}
