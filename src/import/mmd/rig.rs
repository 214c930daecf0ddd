//! A model's bones and IK chains as a [`Rig`].

use std::f32::consts::PI;

use ikbake_formats::mmd::pmx::{Bone, Ik, IkLink};

use super::records::Records;
use super::schedule::{Stage, schedule};
use super::{direction, point, roles, usable};
use crate::math::{Quat, Vec3, transform};
use crate::rig::{Bounds, Chain, Inherit, Joint, JointId, Pace, Range, Rig, Rules};
use crate::{Error, Result, Warning};

/// The most IK chains in a model. The busiest seen has 32.
const MOST_CHAINS: usize = 1000;
/// The most loops that a chain may ask for. The most seen is 200.
const MOST_LOOPS: i32 = 10_000;

/// A rig, and how a model's records map to it.
pub(super) struct ModelRig {
    pub rig: Rig,
    /// By bone.
    pub joints: Vec<JointId>,
}

pub(super) fn build(name: &str, records: &Records, warnings: &mut Vec<Warning>) -> Result<ModelRig> {
    let bones = &records.pmx.bones;
    if records.chains.len() > MOST_CHAINS {
        return Err(Error::new(format!("it has {} IK chains, and the limit is {MOST_CHAINS}", records.chains.len())));
    }
    // A model has several top bones, and a glTF skin needs one.
    let mut joints = vec![Joint::new("root", None, transform(Vec3::zeros(), Quat::identity()))];
    let (mut ids, mut stages) = (vec![0; bones.len()], vec![Stage::FIRST]);
    for index in sources_first(bones.len(), |index| bones[index].parent.get()) {
        let (bone, parent) = (&bones[index], bones[index].parent.get());
        if !usable(&bone.position) {
            return Err(Error::new(format!("bone {index} (`{}`) has no usable position", bone.names.local)));
        }
        let offset = point(bone.position) - parent.map_or(Vec3::zeros(), |parent| point(bones[parent].position));
        let parent = parent.map_or(0, |parent| ids[parent]);
        ids[index] = joints.len();
        stages.push(
            Stage { after_physics: bone.flags & Bone::AFTER_PHYSICS != 0, layer: bone.layer }.max(stages[parent]),
        );
        joints.push(Joint::new(&bone.names.local, Some(parent), transform(offset, Quat::identity())));
    }
    // The bare tree is checked first, which bounds every walk up it.
    let tree = Rig::tree(name, joints.clone())?;
    roles::find(&tree).into_iter().for_each(|(role, joint)| joints[joint].role = Some(role));

    let mut chains = Vec::new();
    for (goal, ik) in &records.chains {
        chains.extend(chain(*goal, ik, records, &tree, &ids, warnings)?);
    }
    let source_of = |index: usize| bones[index].append?.source.get();
    let inherits = sources_first(bones.len(), source_of).into_iter().filter_map(|index| {
        let append = bones[index].append.filter(|append| usable([&append.ratio]))?;
        let [rotation, translation] = [append.rotation, append.translation].map(|on| f32::from(on) * append.ratio);
        Some(Inherit { joint: ids[index], source: ids[append.source.get()?], rotation, translation })
    });
    let steps = schedule(&stages, &chains, &inherits.collect::<Vec<_>>())?;
    Ok(ModelRig { rig: Rig::new(name, joints, chains, &steps)?, joints: ids })
}

/// The numbers below `count` in order, except that each comes after its `source`. There are no cycles.
fn sources_first(count: usize, source: impl Fn(usize) -> Option<usize>) -> Vec<usize> {
    let (mut order, mut placed) = (Vec::with_capacity(count), vec![false; count]);
    for index in 0..count {
        let start = order.len();
        let line = std::iter::successors(Some(index), |&index| source(index));
        order.extend(line.take_while(|&index| !std::mem::replace(&mut placed[index], true)));
        order[start..].reverse();
    }
    order
}

/// The only axis that a bone turns about, if it has a usable one.
pub(super) fn fixed_axis(bone: &Bone) -> Option<Vec3> {
    direction(bone.fixed_axis.filter(|axis| usable(axis))?).try_normalize(1e-6)
}

/// `None` if it has nothing to solve.
fn chain(
    goal: usize,
    ik: &Ik,
    records: &Records,
    tree: &Rig,
    ids: &[JointId],
    warnings: &mut Vec<Warning>,
) -> Result<Option<Chain>> {
    let name = &records.pmx.bones[goal].names.local;
    if ik.loops > MOST_LOOPS {
        let message = format!("bone {goal} (`{name}`) asks for {} IK loops, and the limit is {MOST_LOOPS}", ik.loops);
        return Err(Error::new(message));
    }
    let Some(tip) = ik.effector.get().map(|bone| ids[bone]) else { return Ok(None) };
    let step = if usable([&ik.step_angle]) { ik.step_angle.abs() } else { 0.0 };
    let links = ik.links.iter().enumerate().filter_map(|(place, link)| {
        let bone = link.bone.get().filter(|&bone| ids[bone] != tip && tree.carries(ids[bone], tip))?;
        let spec = &records.pmx.bones[bone];
        let is_knee = records.is_pmd && ["左ひざ", "右ひざ"].iter().any(|knee| spec.names.local.starts_with(knee));
        let bounds = if is_knee { Bounds::Knee } else { bounds(link) };
        Some((ids[bone], Pace { step: step * (place + 1) as f32, axle: fixed_axis(spec), bounds }))
    });
    let mut links: Vec<_> = links.collect();
    links.reverse();
    if links.len() < ik.links.len() || !links.is_sorted_by(|a, b| a.0 < b.0) {
        warnings.push(Error::new(format!(
            "the IK links of `{name}` do not lead up from its effector, so only those above it turn, nearest first"
        )));
        links.sort_by_key(|link| link.0);
        links.dedup_by_key(|link| link.0);
    }
    // With small steps, MMD loops often enough for two whole turns.
    let least_loops = if records.is_pmd || step == 0.0 { 0 } else { (4.0 * PI / step).min(360.0) as i32 };
    let rules = Rules { seed: false, sweeps: ik.loops.max(least_loops) as u32, ..Rules::default() };
    let (links, paces): (Vec<_>, Vec<_>) = links.into_iter().unzip();
    Ok((!links.is_empty()).then(|| Chain { goal_joint: Some(ids[goal]), rules, paces, ..Chain::new(name, links, tip) }))
}

fn bounds(link: &IkLink) -> Bounds {
    let Some(ends) = link.limits.filter(|ends| usable(ends.as_flattened())) else { return Bounds::Free };
    // Mirroring Z reverses turns about X and Y.
    let [first, second] = ends.map(|angles| -direction(angles));
    Bounds::Euler(std::array::from_fn(|axis| Range::new(first[axis].min(second[axis]), first[axis].max(second[axis]))))
}
