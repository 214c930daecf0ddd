//! A model's rigid bodies and joints, on glTF's axes and in its own unit.

use ikbake_formats::mmd::pmx::{self, Body, Spring};

use super::{METRES_PER_UNIT, MmdModel, direction, usable};
use crate::math::{Placed, Quat, Transform, Vec3, about, transform};
use crate::rig::{JointId, Rig};
use crate::secondary::{Drive, RigidBodies, RigidBody, Shape, SpringJoint};
use crate::{Error, Result};

/// The most rigid bodies in a model that is simulated. The most seen is under 200.
const MOST_BODIES: usize = 5000;

impl MmdModel {
    pub(crate) fn has_simulated_bodies(&self) -> bool {
        self.0.records.pmx.rigid_bodies.iter().any(|record| record.body.mode != Body::FOLLOWS_BONE)
    }

    /// Its bodies on `rig`, a skeleton that has `joints[n]` for joint n of the model's own. `None` if none is simulated.
    pub(crate) fn rigid_bodies(&self, rig: &Rig, joints: &[JointId]) -> Result<Option<RigidBodies>> {
        let pmx = &self.0.records.pmx;
        if pmx.rigid_bodies.len() > MOST_BODIES {
            let count = pmx.rigid_bodies.len();
            return Err(Error::new(format!(
                "it has {count} rigid bodies, and physics takes {MOST_BODIES}; turn it off"
            )));
        }
        // By record, the index and the rest of its body. One that is not placed touches nothing in Bullet either.
        let (mut bodies, mut kept) = (Vec::new(), Vec::new());
        for (index, record) in pmx.rigid_bodies.iter().enumerate() {
            let Some(rest) = self.rest_of(record) else {
                kept.push(None);
                continue;
            };
            let own = self.carrying_bone(index).map_or(0, |bone| self.0.skeleton.joints[bone]);
            let drive = match record.body.mode {
                Body::FOLLOWS_BONE => Drive::Kinematic,
                _ if !(usable([&record.body.mass]) && record.body.mass > 0.0) => Drive::Kinematic,
                _ if record.bone.get().is_none() => Drive::Nothing,
                // A limb that a model lets go limp is the motion's to move.
                _ if self.rig().joints()[own].role.is_some() => Drive::Kinematic,
                Body::TURNS_BONE => Drive::Rotation,
                _ => Drive::Whole,
            };
            let frame = rig.rest_world()[joints[own]];
            let offset = transform(frame.position() / METRES_PER_UNIT, frame.rotation).inv_mul(&rest);
            kept.push(Some((bodies.len(), rest)));
            bodies.push(body(&record.body, joints[own], drive, offset));
        }
        let springs = pmx.joints.iter().filter_map(|joint| {
            let [first, second] = joint.bodies.map(|body| kept[body.get()?]);
            spring_joint(&joint.spring, [first?, second?])
        });
        Ok(RigidBodies::new(bodies, springs.collect(), METRES_PER_UNIT))
    }

    /// Where a body is at rest, if its numbers are usable. In PMD it is placed from its bone, or else from the first.
    fn rest_of(&self, record: &pmx::RigidBody) -> Option<Transform> {
        let records = &self.0.records;
        let bone = records.pmx.bones.get(record.bone.get().unwrap_or(0)).filter(|_| records.is_pmd);
        let origin = Transform::from(bone.map_or(Vec3::zeros(), |bone| direction(bone.position)));
        Some(origin * placement(record.body.position, record.body.rotation).filter(|_| usable(&record.body.size))?)
    }

    /// A body's own bone. One that has none and is simulated starts out with a body that it is jointed to.
    fn carrying_bone(&self, body: usize) -> Option<usize> {
        let (records, pmx) = (&self.0.records, &self.0.records.pmx);
        let bone_of = |body: usize| pmx.rigid_bodies[body].bone.get();
        let is_simulated = pmx.rigid_bodies[body].body.mode != Body::FOLLOWS_BONE;
        let holding = pmx.joints.iter().filter(|joint| joint.bodies.iter().any(|held| held.get() == Some(body)));
        let neighbour = || holding.flat_map(|joint| joint.bodies).find_map(|other| bone_of(other.get()?));
        let first = (records.is_pmd && !pmx.bones.is_empty()).then_some(0);
        bone_of(body).or_else(|| is_simulated.then(neighbour).flatten()).or(first)
    }
}

/// MMD turns bodies and joints by `Ry · Rx · Rz`. Mirroring Z reverses turns about X and Y.
fn placement(position: [f32; 3], [x, y, z]: [f32; 3]) -> Option<Transform> {
    let rotation: Quat = about(Vec3::y(), -y) * about(Vec3::x(), -x) * about(Vec3::z(), z);
    usable(position.iter().chain(&[x, y, z])).then(|| transform(direction(position), rotation))
}

fn or_zero(number: f32) -> f32 {
    if usable([&number]) { number } else { 0.0 }
}

fn body(record: &Body, joint: JointId, drive: Drive, offset: Transform) -> RigidBody {
    let size = Vec3::from(record.size).abs();
    let shape = match record.shape {
        Body::SPHERE => Shape::Sphere { radius: size.x },
        Body::BOX => Shape::Box { half_size: size },
        _ => Shape::Capsule { radius: size.x, half_length: size.y / 2.0 },
    };
    RigidBody {
        joint,
        drive,
        offset,
        shape,
        mass: record.mass,
        damping: [record.linear_damping, record.angular_damping].map(|damping| or_zero(damping).clamp(0.0, 1.0)),
        friction: or_zero(record.friction).max(0.0),
        restitution: or_zero(record.restitution).max(0.0),
        group: 1 << (record.group & 15),
        mask: record.mask,
    }
}

/// `bodies` has the index and the rest of each.
fn spring_joint(record: &Spring, bodies: [(usize, Transform); 2]) -> Option<SpringJoint> {
    let frame = placement(record.position, record.rotation).filter(|_| bodies[0].0 != bodies[1].0)?;
    // Bullet negates all three angles, and mirroring negates those about X and Y again, and Z itself.
    let limits = std::array::from_fn(|coordinate| {
        let ends = if coordinate < 3 { record.translation_limits } else { record.rotation_limits };
        let [least, most] = ends.map(|end| or_zero(end[coordinate % 3]));
        if coordinate % 3 == 2 { [-most, -least] } else { [least, most] }
    });
    let stiffness = [record.translation_stiffness, record.rotation_stiffness];
    Some(SpringJoint {
        bodies: bodies.map(|(index, _)| index),
        frames: bodies.map(|(_, rest)| rest.inv_mul(&frame)),
        limits,
        stiffness: std::array::from_fn(|coordinate| or_zero(stiffness[coordinate / 3][coordinate % 3])),
    })
}
