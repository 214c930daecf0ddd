//! Any humanoid's poses in the form that VRM shares between avatars: its 55 bones alone, in metres,
//! unturned in a T-pose that faces +Z.

use std::collections::BTreeMap;

use crate::body::figure::view::BodyView;
use crate::body::humanoid::Humanoid;
use crate::clip::Timing;
use crate::document::{Gaze, RangeMap};
use crate::math::{Frames, Placed, Quat, Vec3, Wide, blend, splat, transform};
use crate::rig::{Bone, Joint, JointId, Rig, Side};
use crate::solve::{Contact, Driven, Poses};

/// A skeleton of VRM bones with a humanoid's proportions, and its motion.
pub(crate) struct Normalized {
    /// Parents first, each with its role. The bones that VRM requires are made up if need be.
    pub joints: Vec<Joint>,
    /// By joint, its rotation in its parent's frame if it moves.
    pub rotations: Vec<Option<Frames<Quat<Wide>>>>,
    /// The same for its position. Only the hips have one.
    pub positions: Vec<Option<Frames<Vec3<Wide>>>>,
    pub timing: Timing,
    pub contacts: Vec<Contact>,
    /// How its eyes turn in its head, if they do.
    pub gaze: Option<Frames<Quat<Wide>>>,
}

impl Normalized {
    /// The poses in a `view` of a `body`. One that `rests_in_t_pose`, as a VRM must, is taken just as it rests, so
    /// that a player gives it back these very poses.
    pub fn new(body: &Humanoid, view: &BodyView, contacts: &[Contact], rests_in_t_pose: bool) -> Self {
        let mut bones = bones_of(body);
        let (unit, middle) = (if rests_in_t_pose { 1.0 } else { body.map.metres_per_unit }, body.between(&body.legs));
        if !rests_in_t_pose {
            // Players scale travel by the height of the hips, which some rigs have on the floor.
            bones.insert(Bone::Hips, (body.torso[0], middle));
        }
        let to_t_pose = |joint: JointId| if rests_in_t_pose { Quat::identity() } else { body.to_reference[joint] };
        let turn = |joint: JointId, block| {
            view.turn(joint, block) * splat::<Quat<Wide>>(body.to_reference[joint] * to_t_pose(joint).inverse())
        };

        let mut rotations = Vec::new();
        let (mut joints, mut ids, mut ankle_height) = (Vec::<Joint>::new(), BTreeMap::new(), 0.0);
        for (bone, &(joint, point)) in Bone::all().filter_map(|bone| Some((bone, bones.get(&bone)?))) {
            let above = std::iter::successors(bone.parent(), |bone| bone.parent()).find(|bone| ids.contains_key(bone));
            let parent = above.map(|above| bones[&above]);
            let offset = parent.map_or(Vec3::zeros(), |(parent, origin)| to_t_pose(parent) * (point - origin) * unit);
            if matches!(bone, Bone::UpperLeg(_) | Bone::LowerLeg(_) | Bone::Foot(_)) {
                ankle_height += offset.y / 2.0;
            }
            // Eyes follow a gaze in VRM, and may not be keyed.
            let moves = !bone.is_detail() || (view.drives(joint) && !matches!(bone, Bone::Eye(_)));
            let local = |block| {
                parent.map_or(Quat::identity(), |(parent, _)| turn(parent, block)).inverse() * turn(joint, block)
            };
            rotations.push(moves.then(|| view.each(local)));
            ids.insert(bone, joints.len());
            let rest = transform(offset, Quat::identity());
            joints
                .push(Joint { role: Some(bone), ..Joint::new(bone.to_string(), above.map(|above| ids[&above]), rest) });
        }

        let (hips, point) = bones[&Bone::Hips];
        let origin = if rests_in_t_pose { Vec3::zeros() } else { Vec3::new(middle.x, body.floor(), middle.z) };
        let ankles = (body.legs[0].tip.y + body.legs[1].tip.y) / 2.0;
        // Legs that rest apart or bent stand taller once they are straight.
        let height = (ankles - origin.y) * unit - ankle_height;
        joints[0].rest.translation.vector = Vec3::new((point - origin).x * unit, height, (point - origin).z * unit);
        let path = view.each(|block| {
            let position = view.joint(hips, block).place(splat(body.offset_from(hips, point)));
            (position - splat::<Vec3<Wide>>(origin)) * splat::<Wide>(unit)
        });
        let mut positions = vec![None; joints.len()];
        positions[0] = Some(path);

        let contacts = contacts.iter().filter_map(|contact| {
            let side =
                Side::BOTH.into_iter().find(|&side| view.resolve(body.legs[side as usize].end).1 == contact.joint)?;
            Some(Contact { joint: ids[&Bone::Foot(side)], frames: contact.frames.clone() })
        });
        let eyes = Side::BOTH.map(|side| body.bone(Bone::Eye(side)).filter(|&eye| view.drives(eye)));
        let gaze = eyes[0].or(eyes[1]).map(|first| {
            let (head, second) = (bones[&Bone::Head].0, eyes[1].unwrap_or(first));
            view.each(|block| turn(head, block).inverse() * blend(turn(first, block), turn(second, block), splat(0.5)))
        });
        // Eyes show only a part of the gaze that they follow.
        let whole = Gaze::of(view.poses.morphs())
            .map(|gaze| Frames::from_fn(view.frames(), |frame| gaze.turn(frame, [RangeMap::IDENTITY; 4])));
        Self {
            contacts: contacts.collect(),
            joints,
            rotations,
            positions,
            timing: view.poses.timing(),
            gaze: whole.or(gaze),
        }
    }

    /// Its motion in the world, on the `rig` of its joints.
    pub fn poses(&self, rig: &Rig) -> Poses {
        let tracks = || self.rotations.iter().zip(&self.positions);
        let driven = tracks().map(|(turns, moves)| Driven { rotation: turns.is_some(), translation: moves.is_some() });
        Poses::placed(self.timing, driven.collect(), |block, world| {
            for (joint, (rotations, positions)) in tracks().enumerate() {
                let rotation = rotations.as_ref().map_or(Quat::identity(), |track| track.blocks()[block]);
                let rest = splat(self.joints[joint].rest.position());
                let position = positions.as_ref().map_or(rest, |track| track.blocks()[block]);
                world[joint] = rig.to_world(joint, &transform(position, rotation), world);
            }
        })
    }
}

/// For each bone, the joint that it turns with and where it is at rest.
fn bones_of(body: &Humanoid) -> BTreeMap<Bone, (JointId, Vec3)> {
    let mut bones: BTreeMap<_, _> =
        body.map.bones.iter().map(|(&bone, &joint)| (bone, (joint, body.at_rest(joint)))).collect();
    let (hips, shoulders) = (body.between(&body.legs), body.between(&body.arms));
    let mut made_up = vec![
        (Bone::Spine, body.torso[0], hips.lerp(&shoulders, 0.2)),
        (Bone::Head, body.chest(), hips.lerp(&shoulders, 1.2)),
    ];
    for side in Side::BOTH {
        let (arm, leg) = (&body.arms[side as usize], &body.legs[side as usize]);
        for (limb, middle, end) in
            [(arm, Bone::LowerArm(side), Bone::Hand(side)), (leg, Bone::LowerLeg(side), Bone::Foot(side))]
        {
            made_up.extend([
                (middle, limb.upper, body.at_rest(limb.upper).lerp(&limb.tip, 0.5)),
                (end, limb.lower, limb.tip),
            ]);
        }
    }
    made_up.into_iter().for_each(|(bone, joint, point)| _ = bones.entry(bone).or_insert((joint, point)));
    bones
}
