//! The volume of a body, as far as contacts need it: soles, and capsules for the rest.
//!
//! Each is fitted to the mesh where there is one, and takes an adult's proportions where there is not.

use super::blob::Blob;
use super::humanoid::Humanoid;
use super::mapping::{BoneMap, Evidence};
use super::sole::Sole;
use crate::math::{Lanes, Placed, Quat, Transform, Vec3};
use crate::rig::{Bone, JointId, Rig, Side, SkinVertex};

/// Fewer vertices than a box has say nothing of a shape.
const FEWEST_VERTICES: usize = 8;

/// A mesh's vertices in figure space, sorted by the joint of the body that they belong to.
pub(crate) struct Flesh<'a> {
    pub vertices: &'a [SkinVertex],
    pub to_figure: Quat,
    pub is_approximate: bool,
    owned: Vec<Vec<Vec3>>,
}

impl<'a> Flesh<'a> {
    pub fn new(rig: &Rig, map: &BoneMap, rest: &[Transform], evidence: &Evidence<'a>) -> Self {
        // Rigid meshes and twist joints are part of the bone above them. Hair, skirts and tails are not.
        let mut owners: Vec<Option<JointId>> = vec![None; rest.len()];
        let mut next_in_line = vec![None; rest.len()];
        for &mapped in map.bones.values().rev() {
            for joint in rig.lineage(mapped) {
                owners[joint] = Some(joint);
                rig.joints()[joint].parent.into_iter().for_each(|parent| _ = next_in_line[parent].get_or_insert(joint));
            }
        }
        for (index, joint) in rig.joints().iter().enumerate() {
            let Some(owner) = joint.parent.and_then(|parent| owners[parent]).filter(|_| owners[index].is_none()) else {
                continue;
            };
            let bone = next_in_line[owner].map_or(Vec3::zeros(), |next| rest[next].position() - rest[owner].position());
            let on_bone =
                (rest[index].position() - rest[owner].position()).cross(&bone).norm() < 0.1 * bone.norm_squared();
            owners[index] = (on_bone || evidence.in_skin.get(index) == Some(&false)).then_some(owner);
        }
        let (to_figure, mut owned) = (map.axes.inverse(), vec![Vec::new(); rest.len()]);
        for vertex in evidence.vertices {
            if let Some(&Some(owner)) = owners.get(vertex.heaviest_joint()) {
                owned[owner].push(to_figure * vertex.position);
            }
        }
        Self { vertices: evidence.vertices, to_figure, is_approximate: evidence.is_approximate, owned }
    }

    /// The height of the lowest vertex that a joint carries, itself or through any below it.
    pub fn lowest_under(&self, rig: &Rig, joint: JointId) -> Option<f32> {
        let carried = Vec::from_iter((0..rig.joints().len()).map(|other| rig.carries(joint, other)));
        let vertices = self.vertices.iter().filter(|vertex| carried.get(vertex.heaviest_joint()) == Some(&true));
        vertices.map(|vertex| (self.to_figure * vertex.position).y).reduce(f32::min)
    }

    /// The box around the flesh of some joints, measured from `origin` and after a `turn`. The
    /// outermost fiftieth on each side is left out, so that a buckle or a horn does not count.
    pub fn bounds(&self, joints: &[JointId], turn: Quat, origin: Vec3) -> Option<(Vec3, Vec3)> {
        let points: Vec<_> =
            joints.iter().flat_map(|&joint| &self.owned[joint]).map(|point| turn * (point - origin)).collect();
        if points.len() < FEWEST_VERTICES {
            return None;
        }
        let spans = [0, 1, 2].map(|axis| {
            let (mut values, trim): (Vec<_>, _) = (points.iter().map(|point| point[axis]).collect(), points.len() / 50);
            [trim, points.len() - 1 - trim].map(|rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1)
        });
        Some((spans.map(|[low, _]| low).into(), spans.map(|[_, high]| high).into()))
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Shape {
    /// The level of the soles at rest.
    pub floor: f32,
    pub soles: [Sole; 2],
    pub pelvis: Blob,
    pub chest: Blob,
    pub head: Blob,
    pub thighs: [Blob; 2],
    pub knees: [Blob; 2],
    /// The middle of each palm, and how thick the hand is.
    pub hands: [Blob; 2],
    pub forearm_radii: [f32; 2],
}

impl Shape {
    pub fn fit(body: &Humanoid, flesh: &Flesh) -> Self {
        let (floor, soles) = Sole::fit_both(body, flesh);
        let (hips, shoulders, size) = (body.between(&body.legs), body.between(&body.arms), body.size);
        let half_width = |joint, middle: Vec3| (body.at_rest(joint) - middle).norm();
        let trunk = (shoulders - hips).norm();
        // Without a mesh, a torso is as deep as its length and width suggest.
        let depth = (0.13 * trunk + 0.3 * half_width(body.arms[0].upper, shoulders)).max(0.05 * size);

        let fitted = |joint: JointId, owners: &[JointId], centre: Vec3, radii: Vec3| match flesh.bounds(
            owners,
            body.to_reference[joint],
            body.at_rest(joint),
        ) {
            Some((low, high)) => {
                Blob { joint, centre: (low + high) / 2.0, radii: ((high - low) / 2.0).sup(&(radii * 0.2)) }
            }
            None => Blob { joint, centre: body.offset_from(joint, centre), radii },
        };
        // The two halves of the torso overlap, or it would have a waist where there is none.
        let taller = |mut blob: Blob| {
            blob.radii.y = (blob.radii.y * 1.1).max(0.35 * trunk);
            blob
        };
        let waist = body.torso.iter().filter(|&&joint| body.at_rest(joint).y < hips.y + 0.3 * trunk).count();
        let (lower, upper) = body.torso.split_at(waist.min(body.torso.len() - 1).max(1));
        let pelvis_radii = Vec3::new(half_width(body.legs[0].upper, hips) + 0.07 * size, 0.14 * size, depth);
        let mut pelvis = fitted(body.torso[0], lower, hips + Vec3::y() * 0.04 * size, pelvis_radii);
        // The seat is mostly skinned to the thighs, so the pelvis always reaches below the hip joints.
        let seat = body.offset_from(pelvis.joint, hips).y - 0.8 * pelvis.radii.z.min(0.14 * size);
        let top = (pelvis.centre.y + pelvis.radii.y).max(body.offset_from(pelvis.joint, hips).y + 0.45 * trunk);
        (pelvis.centre.y, pelvis.radii.y) = ((top + seat) / 2.0, (top - seat) / 2.0);
        let chest_radii =
            Vec3::new((0.75 * half_width(body.arms[0].upper, shoulders)).max(depth), 0.45 * trunk + depth * 0.1, depth);
        let mut chest = taller(fitted(body.chest(), upper, hips.lerp(&shoulders, 0.7), chest_radii));
        // A cape hangs from the chest too, and would make a figure that stands seem to sit on the ground.
        let overhang =
            (body.offset_from(chest.joint, hips).y - chest.centre.y + chest.radii.y).within(0.0, chest.radii.y);
        (chest.centre.y, chest.radii.y) = (chest.centre.y + overhang / 2.0, chest.radii.y - overhang / 2.0);

        let skull = body.bone(Bone::Head).unwrap_or(body.chest());
        let mut centre = body.at_rest(skull) + Vec3::new(0.0, 0.07, 0.02) * size;
        centre.y = centre.y.max(shoulders.y + 0.24 * size);
        let head = fitted(skull, body.bone(Bone::Head).as_slice(), centre, Vec3::new(0.08, 0.115, 0.1) * size);

        let thighs = body.legs.map(|leg| {
            let (hip, knee) =
                (body.at_rest(leg.upper), if leg.is_hinged() { body.at_rest(leg.lower) } else { leg.tip });
            let mut thigh = fitted(leg.upper, &[leg.upper], (hip + knee) / 2.0, Vec3::repeat(0.08 * size));
            (thigh.centre.y, thigh.radii.y) =
                (-0.45 * (knee - hip).norm(), (0.6 * (knee - hip).norm()).max(0.08 * size));
            thigh
        });
        let knees = [0, 1].map(|side| {
            let radius = (0.7 * thighs[side].radii.z).min(0.12 * size);
            Blob { joint: body.legs[side].lower, centre: Vec3::zeros(), radii: Vec3::repeat(radius) }
        });
        let hands = Side::BOTH.map(|side| {
            let arm = &body.arms[side as usize];
            let knuckle = body.bone(Bone::Finger(side, crate::rig::Finger::Middle, crate::rig::Segment::Base));
            let palm = knuckle.map_or(0.15 * arm.length, |knuckle| 0.8 * (body.at_rest(knuckle) - arm.tip).norm());
            let own = flesh.bounds(&[arm.end], body.to_reference[arm.end], arm.tip).filter(|_| arm.has_end());
            let thickness = own.map_or(0.025 * size, |(low, high)| {
                ((high - low).min() / 2.0).within(0.01 * size, 0.3 * arm.length + 0.01 * size)
            });
            let centre = body.offset_from(arm.end, arm.tip) + arm.direction * palm;
            Blob { joint: arm.end, centre, radii: Vec3::repeat(thickness) }
        });
        let forearm_radii = body.arms.map(|arm| {
            let own = flesh.bounds(&[arm.lower], body.to_reference[arm.lower], arm.tip);
            own.map_or(0.035 * size, |(low, high)| (0.4 * (high - low).yz().min()).min(0.25 * arm.length))
        });
        Self { floor, soles, pelvis, chest, head, thighs, knees, hands, forearm_radii }
    }

    /// What a hand may rest on. The head comes first.
    pub fn touchable(&self) -> [Blob; 5] {
        [self.head, self.chest, self.pelvis, self.thighs[0], self.thighs[1]]
    }
}
