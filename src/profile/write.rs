//! Writing a profile of what was found, for the user to edit.

use super::{Numbered, TakeSettings, VERSION};
use crate::body::{Body, Humanoid};
use crate::printable;
use crate::rig::{Bone, Shown};

/// A profile for the file called `file_name`. Passed back unedited, it changes nothing.
///
/// With no humanoid `body`, it lists the skeleton's joints and leaves the bones to fill in.
pub(crate) fn describe(file_name: &str, skeleton: Numbered, body: Option<&Body>) -> String {
    let chains =
        body.and_then(Body::creature).map(|body| super::creature::describe(skeleton, body)).unwrap_or_default();
    let body = body.and_then(Body::humanoid);
    let mut text = format!(
        "# An ikbake profile. Edit it, and pass it back with --profile.\n\
         version = {VERSION}\n\
         file = {}\n\n\
         # Pose commands: a correction to the T-pose below, and an offset on every frame. For example:\n\
         # reference_pose = \"ulArm s 5, urArm s 5\"\n\
         # offset = \"head f -10\"\n\n\
         {chains}\
         # Which joint is which: a joint's name, its number, or false to leave the bone out.\n\
         # A bone that is not listed is looked for.\n\
         [bones]\n",
        super::quoted(file_name)
    );
    let is_shown = |joint: &&usize| skeleton.rig.joints()[**joint].shown != Shown::Hidden;
    for bone in Bone::all() {
        text += &match body.and_then(|body| body.map().bones.get(&bone)).filter(is_shown) {
            Some(&joint) => format!("{bone} = {}\n", skeleton.written(joint)),
            None if bone.is_detail() => continue,
            None => format!("# {bone} = \"\"\n"),
        };
    }
    if body.is_none() {
        text += &joint_list(skeleton);
    }
    text += &reference_table(body);

    text + "\n# Limits, in degrees from the rest pose. For example:\n\
            [limits]\n\
            # leftLowerLeg = { hinge = [1, 0, 0], range = [0, 140] }\n\
            # head = { cone = 40, twist = [-70, 70] }\n\
            # spine = { x = [-20, 45], y = [-30, 30], z = [-20, 20] }\n"
}

fn joint_list(skeleton: Numbered) -> String {
    let mut text = String::from("\n# The joints, by number:\n");
    for (joint, _) in skeleton.rig.shown_joints() {
        let (name, depth) = (printable(&skeleton.rig.joints()[joint].name), skeleton.rig.lineage(joint).count());
        text += &format!("# {:>4}{:depth$}{name}\n", skeleton.number(joint), "");
    }
    text
}

/// Its lines are comments, since they would be wrong for a bone that the user gives another joint.
fn reference_table(body: Option<&Humanoid>) -> String {
    let mut text = String::from(
        "\n# The turns that take the rest pose to a T-pose with the palms down: degrees about the figure's\n\
         # X (its left), Y (up) and Z (ahead). A bone carries those below it along, except the feet.\n\
         # These were found for the bones above. Remove the # from a line to set it.\n\
         [reference]\n",
    );
    for (bone, turn) in body.iter().flat_map(|body| body.reference()) {
        // Adding zero takes the sign off -0.
        let [x, y, z] =
            <[f32; 3]>::from(turn.euler_angles()).map(|angle| (angle.to_degrees() * 100.0).round() / 100.0 + 0.0);
        if [x, y, z] != [0.0; 3] || matches!(bone, Bone::UpperArm(_) | Bone::UpperLeg(_)) {
            text += &format!("# {bone} = [{x:?}, {y:?}, {z:?}]\n");
        }
    }
    text
}

/// The table that follows [`describe`] for a BVH take. Its lines are comments, so that the profile also suits other takes.
pub(crate) fn describe_take(found: &TakeSettings) -> String {
    let lines: String = found.lines().iter().map(|line| format!("# {line}\n")).collect();
    format!("\n# What was worked out from this take. Remove the # from a line to set it.\n[bvh]\n{lines}")
}
