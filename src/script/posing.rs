//! Writing the next line of a script: for a hand or a foot that is dragged, or a figure that is led.

use std::collections::BTreeMap;

use ikbake_formats::pose::{Action, Axis, Move, Script};

use super::figure::figure;
use super::limb::{self, Angles, ScriptJoint, rotation_of};
use super::pose::{Refusal, STEP, ScriptJoints, ScriptPose, TURN};
use crate::clip::{Clip, Goal, PointTrack, Timing};
use crate::math::{Placed, Transform, Vec3, twist_angle};
use crate::rig::{Bone, Chain, Joint, JointId, Limit, Range, Rig, Side, StandingRig, Step};
use crate::solve::solve;
use crate::{Error, Result};

/// The most joints that turn for one that is dragged.
const MOST_LINKS: usize = 12;
/// The most turns that go with one step toward a point.
const MOST_TURNS: f64 = 3.0;

/// A rig at the end of a script. Points are in the world of its file.
#[derive(Debug, Clone)]
pub struct Posing {
    standing: StandingRig,
    angles: BTreeMap<JointId, Angles>,
    /// Of the limbs and of the whole figure.
    locals: BTreeMap<JointId, Transform>,
    travel: Transform,
    /// Each joint that can be dragged, with those that turn for it from the base outward.
    limbs: Vec<(JointId, Vec<JointId>)>,
    refusals: Vec<Refusal>,
}

impl Posing {
    /// Runs a script. The `followers` swing by themselves, so they cannot be dragged.
    pub(crate) fn new(script: &Script, standing: StandingRig, followers: &[JointId]) -> Result<Self> {
        let joints = ScriptJoints::of(script, &standing)?;
        let (mut pose, mut refusals) = (ScriptPose::start(&joints, true), Vec::new());
        for key in &script.keys {
            refusals = script.lines[key.line].iter().filter_map(|it| pose.run(&it.action, &joints, true)).collect();
        }
        let angles = joints.all.iter().map(|limb| limb.joint).zip(pose.angles.iter().copied()).collect();
        let (locals, travel) = (pose.locals(&joints, &standing.body_roots, &standing), pose.travel(&standing));
        let mut limbs = limbs(&standing);
        limbs.retain(|(_, links)| !links.iter().any(|link| followers.contains(link)));
        Ok(Self { standing, angles, locals, travel, limbs, refusals })
    }

    /// The commands of the last key that were not applied.
    pub fn refusals(&self) -> &[Refusal] {
        &self.refusals
    }

    /// The node and the name of each joint that can be dragged: a humanoid's hands and feet, or any other rig's tips.
    pub fn handles(&self) -> impl Iterator<Item = (usize, String)> {
        self.limbs.iter().map(|&(tip, _)| (self.standing.numbers[tip], self.name(tip)))
    }

    /// The line that brings a handle's `node` nearest to a point, and the distance that is left.
    ///
    /// CCD turns a hinge for each word of each joint, so that its result is commands that are within their limits.
    pub fn reach(&self, node: usize, point: Vec3) -> Result<(String, f32)> {
        let limb = self.limbs.iter().find(|(tip, _)| self.standing.numbers[*tip] == node);
        let (tip, links) = limb.ok_or_else(|| Error::usage(format!("node {node} cannot be dragged")))?;
        let links = Vec::from_iter(links.iter().map(|&link| ScriptJoint::new(&self.standing, link)));
        let mut angles =
            Vec::from_iter(links.iter().map(|it| self.angles.get(&it.joint).copied().unwrap_or(it.start())));
        let (rig, words) = self.hinges(&links, &angles, *tip)?;
        let mut clip = Clip::new("reach", Timing::new(30.0, 1)?);
        clip.goals.push(Goal::new(0, PointTrack::Constant(point)));
        let (poses, mut commands) = (solve(&rig, &clip)?, Vec::new());
        for (hinge, (link, word)) in words.into_iter().enumerate() {
            let Limit::Hinge { axis, range } = rig.joints()[hinge + 1].limit else { continue };
            let turn = poses.world(hinge, 0).rotation.inverse() * poses.world(hinge + 1, 0).rotation;
            let wanted = f64::from(range.offer_angle(twist_angle(turn, axis))).to_degrees();
            // Rounding toward no turn stays within the limit.
            let degrees = (links[link].allowed(angles[link], word, wanted) * 100.0).trunc() / 100.0;
            if degrees != 0.0 {
                angles[link] = links[link].turned(angles[link], word, degrees);
                commands.push(Action::Limb { limb: self.name(links[link].joint), axis: word, degrees }.to_string());
            }
        }
        Ok((commands.join(", "), (self.world(&links, &angles, *tip).1 - point).norm()))
    }

    /// The line that turns the figure toward a point, and takes a step if it then faces that. It is empty on arrival.
    pub fn steer(&self, point: Vec3) -> String {
        let (standing, rig) = (&self.standing, &self.standing.rig);
        let pivot = rig.joint_for(Bone::Hips).map_or(Vec3::zeros(), |hips| rig.rest_position(hips));
        let way =
            (standing.axes.inverse() * (self.travel.localize(point) - pivot) * standing.metres_per_unit).cast::<f64>();
        if way.x.hypot(way.z) < STEP {
            return String::new();
        }
        let turns = (way.x.atan2(way.z).to_degrees() / TURN).round();
        let turn = if turns > 0.0 { Move::Counterclockwise } else { Move::Clockwise };
        let steps = std::iter::repeat_n(turn, turns.abs().min(MOST_TURNS) as usize);
        let steps = steps.chain((turns.abs() * TURN <= 90.0).then_some(Move::Forward));
        Vec::from_iter(steps.map(|step| Action::Figure(step).to_string())).join(", ")
    }

    /// The world transforms of some `links` at these `angles`, and the place of their `tip`.
    fn world(&self, links: &[ScriptJoint], angles: &[Angles], tip: JointId) -> (Vec<Transform>, Vec3) {
        let rig = &self.standing.rig;
        let mut locals = Vec::from_iter(rig.joints().iter().map(|joint| joint.rest));
        self.locals.iter().for_each(|(&joint, &local)| locals[joint] = local);
        for (link, &angles) in links.iter().zip(angles) {
            locals[link.joint].rotation = rig.joints()[link.joint].rest.rotation * link.rotation(angles);
        }
        // A foot need not be the child of its shin.
        let (world, last) = (rig.fk(&locals), links[links.len() - 1].joint);
        let tip = world[last].place(rig.rest_world()[last].localize(rig.rest_position(tip)));
        (links.iter().map(|link| world[link.joint]).collect(), tip)
    }

    /// A rig that rests as a limb is posed. After its root comes a hinge for each of the returned links and words.
    fn hinges(&self, links: &[ScriptJoint], angles: &[Angles], tip: JointId) -> Result<(Rig, Vec<(usize, Axis)>)> {
        let ((world, tip), figure) = (self.world(links, angles, tip), figure()?);
        let (mut joints, mut words) = (vec![Joint::new("root", None, Transform::identity())], Vec::new());
        let mut last = Vec3::zeros();
        for (index, link) in links.iter().enumerate() {
            // An elbow or a knee with no limit of its own still bends only one way.
            let spec = &self.standing.rig.joints()[link.joint];
            let model = spec.role.filter(|_| spec.limit == Limit::Free).and_then(|bone| figure.rig.joint_for(bone));
            let ranges = link.ranges.or(model.and_then(|joint| ScriptJoint::new(&figure, joint).ranges));
            let (place, mut outer) = (world[index].position(), Angles::zeros());
            let unturned = world[index].rotation * link.frame * rotation_of(angles[index]).inverse();
            for about in [2, 1, 0] {
                let word =
                    [Axis::Forward, Axis::Turn, Axis::Side].into_iter().find(|&it| link.words[it as usize].0 == about);
                let Some(word) = word else { continue };
                let (sign, now) = (link.words[word as usize].1 as f32, angles[index][about].to_radians() as f32);
                let axis = unturned * rotation_of(outer) * Vec3::ith(about, sign);
                outer[about] = angles[index][about];
                let ends = ranges.map(|ranges| [ranges[about].min, ranges[about].max].map(|end| (end - now) * sign));
                let range = ends.map_or(Range::FULL_TURN, |[a, b]| Range::new(a.min(b).min(0.0), a.max(b).max(0.0)));
                let only_rolls = index + 1 == links.len() && axis.dot(&(tip - place).normalize()).abs() > 0.9;
                if range.min < range.max && !only_rolls {
                    let joint = Joint::new("hinge", Some(joints.len() - 1), (place - last).into());
                    joints.push(Joint { limit: Limit::Hinge { axis: axis.normalize(), range }, ..joint });
                    words.push((index, word));
                    last = place;
                }
            }
        }
        joints.push(Joint::new("tip", Some(words.len()), (tip - last).into()));
        let chain = Chain::new("limb", (1..=words.len()).collect(), words.len() + 1);
        Ok((Rig::new("limb", joints, vec![chain], &[Step::Reach(0)])?, words))
    }

    /// What a script may call a joint.
    fn name(&self, joint: JointId) -> String {
        let spec = &self.standing.rig.joints()[joint];
        let name = spec.role.map_or(spec.name.clone(), |bone| bone.to_string());
        let is_plain = !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "_-.:".contains(it));
        if is_plain && limb::find(&self.standing, &name) == Ok(joint) {
            name
        } else {
            self.standing.numbers[joint].to_string()
        }
    }
}

fn limbs(standing: &StandingRig) -> Vec<(JointId, Vec<JointId>)> {
    use Bone::*;
    let rig = &standing.rig;
    if rig.joint_for(Hips).is_some() {
        let bones = |side| [[Hand(side), UpperArm(side), LowerArm(side)], [Foot(side), UpperLeg(side), LowerLeg(side)]];
        let joints = Side::BOTH.into_iter().flat_map(bones).map(|bones| bones.map(|bone| rig.joint_for(bone)));
        return joints.filter_map(|[tip, upper, lower]| Some((tip?, vec![upper?, lower?]))).collect();
    }
    let mut children = vec![0; rig.joints().len()];
    rig.joints().iter().filter_map(|joint| joint.parent).for_each(|parent| children[parent] += 1);
    let is_link = |&joint: &JointId| children[joint] == 1 && !standing.body_roots.contains(&joint);
    let tips = rig.shown_joints().map(|(joint, _)| joint).filter(|&joint| children[joint] == 0);
    let limbs = tips.map(|tip| {
        let mut links = Vec::from_iter(rig.lineage(tip).skip(1).take_while(is_link).take(MOST_LINKS));
        links.reverse();
        (tip, links)
    });
    limbs.filter(|(_, links)| links.len() > 1).collect()
}
