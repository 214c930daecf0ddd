//! The humanoid among a model's bones, by their conventional names.

use std::collections::HashMap;

use crate::names::compatible;
use crate::rig::{Bone, Finger, JointId, Rig, Segment, Side};

const SIDES: [&str; 2] = ["左", "右"];
const LEG: [&str; 3] = ["足", "ひざ", "足首"];

/// Only bones that hang together as a body's do are given roles.
pub(super) fn find(rig: &Rig) -> Vec<(Bone, JointId)> {
    let by_name: HashMap<_, _> =
        rig.joints().iter().enumerate().rev().map(|(id, joint)| (fold(&joint.name), id)).collect();
    let named = |name: &str| by_name.get(name).copied();
    let mut roles = Vec::new();
    // Adds a run of bones, each of which must hang below the last that was found.
    let mut add = |mut above: Option<JointId>, run: &[(Bone, Option<JointId>)]| {
        for &(role, joint) in run {
            if let Some(joint) = joint.filter(|&joint| above.is_none_or(|above| rig.carries(above, joint))) {
                roles.push((role, joint));
                above = Some(joint);
            }
        }
        above
    };

    add(None, &[(Bone::Hips, named("下半身"))]);
    // Some models have their third spine bone below the second.
    let mut spine: Vec<_> = ["上半身", "上半身2", "上半身3"].into_iter().filter_map(named).collect();
    spine.sort_unstable();
    let spine = [Bone::Spine, Bone::Chest, Bone::UpperChest].into_iter().zip(spine.into_iter().map(Some));
    let head = add(None, &spine.chain([(Bone::Neck, named("首")), (Bone::Head, named("頭"))]).collect::<Vec<_>>());

    for (side, prefix) in Side::BOTH.into_iter().zip(SIDES) {
        let sided = |name: &str| named(&format!("{prefix}{name}"));
        add(head, &[(Bone::Eye(side), sided("目"))]);
        let arm = [(Bone::Shoulder(side), "肩"), (Bone::UpperArm(side), "腕"), (Bone::LowerArm(side), "ひじ")];
        let elbow = add(None, &arm.map(|(role, name)| (role, sided(name))));
        let hand = add(elbow, &[(Bone::Hand(side), sided("手首"))]);
        for (finger, name) in Finger::ALL.into_iter().zip(["親指", "人指", "中指", "薬指", "小指"]) {
            let number = |segment| segment as usize + usize::from(finger != Finger::Thumb);
            let bone = |segment| (Bone::Finger(side, finger, segment), sided(&format!("{name}{}", number(segment))));
            add(hand, &Segment::ALL.map(bone));
        }

        // The skin follows the D bones, where there are any.
        let [plain, copies] = ["", "D"].map(|ending| LEG.map(|name| sided(&format!("{name}{ending}"))));
        let is_leg = matches!(copies, [Some(hip), Some(knee), Some(ankle)] if rig.carries(hip, knee) && rig.carries(knee, ankle));
        let [hip, knee, ankle] = if is_leg { copies } else { plain };
        let foot = add(None, &[(Bone::UpperLeg(side), hip), (Bone::LowerLeg(side), knee), (Bone::Foot(side), ankle)]);
        add(foot, &[(Bone::Toes(side), sided("足先EX").or_else(|| sided("つま先EX")))]);
    }
    roles
}

fn bone_named(rig: &Rig, name: &str) -> Option<JointId> {
    rig.joints().iter().position(|joint| fold(&joint.name) == name)
}

pub(super) fn centre(rig: &Rig) -> Option<JointId> {
    bone_named(rig, "センター")
}

pub(super) fn plain_leg(rig: &Rig, side: Side) -> Option<[JointId; 3]> {
    let [hip, knee, ankle] = LEG.map(|name| bone_named(rig, &format!("{}{name}", SIDES[side as usize])));
    Some([hip?, knee?, ankle?])
}

/// One spelling for names that modellers write in several.
fn fold(name: &str) -> String {
    let name = compatible(name.trim());
    name.replace("人差指", "人指").replace('膝', "ひざ").replace('肘', "ひじ")
}
