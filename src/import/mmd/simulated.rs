//! A model's simulated rigid bodies, as follow chains.

use std::collections::BTreeMap;

use ikbake_formats::mmd::pmx::{Body, Pmx};

use super::{METRES_PER_UNIT, MmdModel, usable};
use crate::follow::{ChainSpec, Group};

/// A joint that allows less than this many degrees still gives this much, as MMD's own do under load.
const NARROWEST_CONE: f32 = 8.0;
/// A chain of more bones than this bends freely enough whatever its limits.
const SHORT: usize = 2;

impl MmdModel {
    /// One group for each simulated bone that hangs from one that is not, with all the simulated ones below it.
    pub(in crate::import) fn simulated(&self) -> Vec<Group> {
        let (pmx, rig) = (&self.0.records.pmx, self.rig());
        let mut bodies = vec![None; rig.joints().len()];
        for (index, body) in
            pmx.rigid_bodies.iter().enumerate().filter(|(_, body)| body.body.mode != Body::FOLLOWS_BONE)
        {
            // A limb that a model lets go limp is the motion's to move.
            let joint = body
                .bone
                .get()
                .map(|bone| self.0.skeleton.joints[bone])
                .filter(|&joint| rig.joints()[joint].role.is_none());
            joint.into_iter().for_each(|joint| bodies[joint] = Some(index));
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for joint in (0..bodies.len()).filter(|&joint| bodies[joint].is_some()) {
            let top = rig.lineage(joint).map_while(|above| bodies[above]).last();
            top.into_iter().for_each(|top| groups.entry(top).or_default().push(joint));
        }
        let groups = groups.into_iter().map(|(top, joints)| {
            let cone = if joints.len() > SHORT { 180.0 } else { widest_turn(pmx, top) };
            let radius = Some(thickness(&pmx.rigid_bodies[top].body));
            Group { joints, spec: ChainSpec { radius, cone, stiffness: 0.8, ..ChainSpec::default() } }
        });
        groups.collect()
    }
}

/// The radius of a sphere or a capsule, or half the least side of a box.
fn thickness(body: &Body) -> f32 {
    let size = if body.shape == Body::BOX { body.size.into_iter().fold(f32::MAX, f32::min) } else { body.size[0] };
    if usable([&size]) { size.abs() * METRES_PER_UNIT } else { 0.0 }
}

/// The most degrees that any joint lets a body turn.
fn widest_turn(pmx: &Pmx, body: usize) -> f32 {
    let holding = pmx.joints.iter().filter(|joint| joint.bodies.iter().any(|held| held.get() == Some(body)));
    let angles = holding.flat_map(|joint| joint.spring.rotation_limits).flatten().filter(|angle| usable([angle]));
    angles.map(|angle| angle.abs().to_degrees()).reduce(f32::max).unwrap_or(180.0).clamp(NARROWEST_CONE, 180.0)
}
