//! Arm IK goals that a motion keys, on a model that has no such chains.
//!
//! The chains are solved on a copy of the rig, and become plain rotations of the arms. A motion does not say what its
//! goals hung from, so each gets the parent from which it is most within reach.

use ikbake_formats::mmd::vmd::BoneKey;

use crate::Result;
use crate::clip::{Clip, Curve, Goal, PointTrack, RotationTrack, ScalarTrack};
use crate::math::{Frames, Vec3};
use crate::names::compatible;
use crate::rig::{Bone, Bounds, Chain, Joint, JointId, Pace, Rig, Rules, Side, Step};
use crate::solve::{Poses, solve};

/// The loops of a chain, and the most that its elbow turns in one. They are those of the standard rig's legs.
const LOOPS: u32 = 40;
const STEP: f32 = 2.0;
/// A parent must bring the goal this much nearer on average, as a share of the arm, to be taken for one listed before it.
const CLEARLY_NEARER: f32 = 0.01;

/// The keys of an arm's goal, which rests at the wrist.
pub(super) struct ArmGoal {
    pub side: Side,
    pub keys: Vec<BoneKey>,
    /// Whether its IK is on from each frame. It may be empty.
    pub switches: Vec<(f32, f32)>,
}

/// The arm that a bone of this name is the goal of, if it is one.
pub(super) fn side_of(bone: &str) -> Option<Side> {
    let name = compatible(bone);
    let (side, part) =
        Side::BOTH.into_iter().zip(['左', '右']).find_map(|(side, it)| Some((side, name.strip_prefix(it)?)))?;
    ["腕IK", "手首IK", "手IK"].contains(&part).then_some(side)
}

/// Turns an arm in a clip so that it reaches a goal, whose `track` from a rest position is given.
pub(super) fn reach(
    side: Side,
    track: impl Fn(Vec3) -> Option<PointTrack>,
    switches: &[(f32, f32)],
    rig: &Rig,
    clip: &mut Clip,
) -> Result<()> {
    let arm = [Bone::UpperArm, Bone::LowerArm, Bone::Hand].map(|bone| rig.joint_for(bone(side)));
    let [Some(shoulder), Some(elbow), Some(wrist)] = arm else { return Ok(()) };
    let (mut joints, mut posed) = (rig.joints().to_vec(), clip.clone());
    for parent in [rig.joint_for(Bone::Spine), rig.joint_named("センター"), Some(0)].into_iter().flatten() {
        let rest = rig.rest_position(wrist) - rig.rest_position(parent);
        posed.translations.extend(track(rest).map(|track| (joints.len(), track)));
        joints.push(Joint::new("goal", Some(parent), rest.into()));
    }
    let (mut chains, mut steps) = (rig.chains().to_vec(), Vec::from_iter(rig.steps()));
    let poses = solve(&Rig::new("", joints.clone(), chains.clone(), &steps)?, &posed)?;
    let length = |from: JointId, to: JointId| (rig.rest_position(to) - rig.rest_position(from)).norm();
    let candidates = rig.joints().len()..joints.len();
    let goal_joint = most_within_reach(&poses, candidates, shoulder, length(shoulder, elbow) + length(elbow, wrist));

    let weight = match switches {
        [] => ScalarTrack::Constant(1.0),
        switches => ScalarTrack::Curve(Curve::stepped(switches.iter().copied())),
    };
    posed.goals.push(Goal { chain: chains.len(), point: None, weight, leeway: f32::INFINITY });
    steps.push(Step::Reach(chains.len()));
    let paces = [2.0 * STEP, STEP].map(|step| Pace { step, axle: None, bounds: Bounds::Free }).into();
    let rules = Rules { seed: false, sweeps: LOOPS, ..Rules::default() };
    chains.push(Chain { goal_joint, rules, paces, ..Chain::new("arm", vec![shoulder, elbow], wrist) });
    let poses = solve(&Rig::new("", joints, chains, &steps)?, &posed)?;
    for link in [shoulder, elbow] {
        let turns = Frames::from_blocks(clip.timing.frames(), |block| rig.to_local(link, poses.block(block)).rotation);
        clip.rotations.retain(|(joint, _)| *joint != link);
        clip.rotations.push((link, RotationTrack::Frames(turns)));
    }
    Ok(())
}

/// The first of some goals that is not clearly farther out of an arm's reach than another.
fn most_within_reach(
    poses: &Poses,
    goals: std::ops::Range<JointId>,
    shoulder: JointId,
    length: f32,
) -> Option<JointId> {
    let frames = poses.timing().frames();
    let excess = |goal: JointId| {
        let distances = (0..frames).map(|frame| (poses.position(goal, frame) - poses.position(shoulder, frame)).norm());
        distances.map(|distance| (distance - length).max(0.0)).sum::<f32>() / frames as f32
    };
    let least = goals.clone().map(excess).fold(f32::MAX, f32::min);
    goals.into_iter().find(|&goal| excess(goal) <= least + CLEARLY_NEARER * length)
}
