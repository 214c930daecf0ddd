//! An artist's dummy.
//!
//! It is built upright and facing +Z. Lengths are those of a grown person in metres, times the
//! dummy's own measure.

use super::Paint;
use super::lathe::{BALL, BEAD, LIMB, Lathe, Mesh, Outline, Ring, rings};
use crate::math::{Quat, Vec3, unit_or};
use crate::rig::{Bone, Finger, JointId, Rig, Segment, Shown, Side};

/// A grown person's leg and trunk together, from the ankles to the shoulder joints.
const STANDARD_STATURE: f32 = 1.3;

const PELVIS: &Outline = &[(0.0, 0.0), (0.06, 0.3), (0.28, 0.8), (0.52, 1.0), (0.76, 0.94), (0.95, 0.77), (1.0, 0.0)];
const CHEST: &Outline = &[
    (0.0, 0.0),
    (0.04, 0.68),
    (0.2, 0.8),
    (0.42, 0.93),
    (0.64, 1.0),
    (0.82, 0.98),
    (0.93, 0.76),
    (0.99, 0.36),
    (1.0, 0.0),
];
const NECK: &Outline = &[(0.0, 0.0), (0.05, 1.1), (0.5, 0.92), (0.95, 1.0), (1.0, 0.0)];
const HEAD: &Outline = &[
    (0.0, 0.0),
    (0.025, 0.3),
    (0.1, 0.58),
    (0.22, 0.79),
    (0.38, 0.94),
    (0.55, 1.0),
    (0.7, 0.97),
    (0.82, 0.85),
    (0.92, 0.63),
    (0.98, 0.33),
    (1.0, 0.0),
];
const HAND: &Outline = &[(0.03, 0.0), (0.1, 0.62), (0.35, 0.97), (0.62, 1.0), (0.9, 0.7), (1.0, 0.0)];

/// A joint of the dummy. Where the rig lacks it, the place is a guess and the joint is the one above.
#[derive(Debug, Clone, Copy)]
struct Spot {
    at: Vec3,
    joint: JointId,
}

struct Dummy<'a> {
    rig: &'a Rig,
    /// From the dummy's axes to the rig's.
    axes: Quat,
    /// The measure of its lengths, and that of its thicknesses.
    length: f32,
    thickness: f32,
    mesh: Mesh,
}

/// `None` unless the rig has hips, and the start of each limb.
pub(super) fn build(rig: &Rig, girth: f32) -> Option<Mesh> {
    let mut dummy = Dummy { rig, axes: Quat::identity(), length: 1.0, thickness: 1.0, mesh: Mesh::default() };
    let (hips, shoulders) = (dummy.pair(Bone::UpperLeg)?, dummy.pair(Bone::UpperArm)?);
    let rise = middle(shoulders) - middle(hips);
    let up = Vec3::ith(rise.iamax(), rise[rise.iamax()].signum());
    let front = (hips[0].at - hips[1].at + shoulders[0].at - shoulders[1].at).cross(&up).try_normalize(1e-9)?;
    dummy.axes = Quat::face_towards(&front, &up);

    let (hips, shoulders) = (dummy.pair(Bone::UpperLeg)?, dummy.pair(Bone::UpperArm)?);
    let legs = Side::BOTH.map(|side| dummy.leg_spots(side, hips[side as usize], rise.norm()));
    let [hip, knee, ankle] = legs[0].map(|spot| spot.at);
    let leg = (knee - hip).norm() + (ankle - knee).norm();
    dummy.length = Some((leg + rise.norm()) / STANDARD_STATURE).filter(|&length| length > 1e-6)?;
    dummy.thickness = dummy.length * girth;
    // A rig that does not stand on y = 0 gets soles where its ankles suggest.
    let lowest = legs[0][2].at.y.min(legs[1][2].at.y);
    let floor = if (-0.01 * leg..0.6 * leg).contains(&lowest) { 0.0 } else { lowest - 0.09 * leg };

    let collar = dummy.trunk(dummy.spot(Bone::Hips)?.joint, hips, shoulders);
    dummy.head(collar);
    for side in Side::BOTH {
        dummy.arm(side, shoulders[side as usize]);
        dummy.limb(side, legs[side as usize], [0.062, 0.082, 0.05, 0.06, 0.036]);
        dummy.foot(side, legs[side as usize][2], floor);
    }
    for vertex in &mut dummy.mesh.vertices {
        (vertex.position, vertex.normal) = (dummy.axes * vertex.position, dummy.axes * vertex.normal);
    }
    Some(dummy.mesh)
}

fn middle([left, right]: [Spot; 2]) -> Vec3 {
    (left.at + right.at) / 2.0
}

impl Dummy<'_> {
    fn place(&self, joint: JointId) -> Vec3 {
        self.axes.inverse() * self.rig.rest_position(joint)
    }

    fn spot(&self, bone: Bone) -> Option<Spot> {
        let joint = self.rig.joint_for(bone).filter(|&joint| self.rig.joints()[joint].shown != Shown::Hidden)?;
        Some(Spot { at: self.place(joint), joint })
    }

    fn pair(&self, bone: fn(Side) -> Bone) -> Option<[Spot; 2]> {
        Some([self.spot(bone(Side::Left))?, self.spot(bone(Side::Right))?])
    }

    /// The way to a joint's child that marks its end: one that lies along `direction`, and has no role or children.
    fn tip(&self, spot: Spot, direction: Vec3) -> Option<Vec3> {
        let joints = self.rig.joints();
        let children = (spot.joint..joints.len()).filter(|&child| joints[child].parent == Some(spot.joint));
        let along = |&child: &JointId| unit_or(self.place(child) - spot.at, Vec3::zeros()).dot(&direction) > 0.8;
        let is_end =
            |&child: &JointId| joints[child].role.is_none() && joints.iter().all(|joint| joint.parent != Some(child));
        children.filter(along).take(8).find(is_end).map(|child| self.place(child) - spot.at)
    }

    fn leg_spots(&self, side: Side, hip: Spot, trunk: f32) -> [Spot; 3] {
        let drop = Vec3::y() * if hip.at.y > 0.1 * trunk { 0.85 * hip.at.y } else { 1.8 * trunk };
        let ankle = self.spot(Bone::Foot(side));
        let end = ankle.map_or(hip.at - drop, |ankle| ankle.at);
        let knee = self.spot(Bone::LowerLeg(side)).unwrap_or(Spot { at: (hip.at + end) / 2.0, ..hip });
        [hip, knee, ankle.unwrap_or(Spot { at: end, ..knee })]
    }

    /// The pelvis, the waist and the chest. Returns the top of the chest.
    fn trunk(&mut self, root: JointId, hips: [Spot; 2], shoulders: [Spot; 2]) -> Spot {
        let (base, yoke, thickness) = (middle(hips), middle(shoulders), self.thickness);
        let level = |share: f32| base.lerp(&yoke, share);
        let spine = [Bone::Spine, Bone::Chest, Bone::UpperChest].map(|bone| self.spot(bone));
        let joint_at =
            |at: Vec3| spine.iter().flatten().rfind(|spot| spot.at.y <= at.y).map_or(root, |spot| spot.joint);
        let bending = |mut rings: Vec<Ring>, lowest: JointId| {
            rings.iter_mut().for_each(|ring| ring.joint = joint_at(ring.centre).max(lowest));
            rings
        };

        let hip_width = (hips[0].at - hips[1].at).norm() / 2.0 + 0.074 * thickness;
        let crotch = base - Vec3::y() * 0.075 * thickness;
        let wood = Lathe::new(Paint::Trunk, 14);
        self.mesh.turn(wood, &rings(PELVIS, [crotch, level(0.33)], [hip_width, 0.108 * thickness], root));

        let span = (shoulders[0].at - shoulders[1].at).norm() / 2.0;
        let chest_width = (span - 0.036 * thickness).max(0.6 * span);
        let waist = [0.76 * hip_width.min(chest_width), 0.088 * thickness];
        let waist = bending(rings(BALL, [level(0.12), level(0.68)], waist, root), root);
        self.mesh.turn(Lathe::new(Paint::Joint, 12), &waist);

        let neck = self.spot(Bone::Neck).or(self.spot(Bone::Head));
        let slope = neck.map_or(f32::MAX, |neck| neck.at.y - yoke.y).min(0.088 * thickness).max(0.055 * thickness);
        let top = yoke + Vec3::y() * slope;
        // The chest is never the hips' to carry, wherever the spine starts.
        let lowest = spine.iter().flatten().next().map_or(root, |spot| spot.joint);
        let chest = bending(rings(CHEST, [level(0.42), top], [chest_width, 0.115 * thickness], root), lowest);
        self.mesh.turn(wood, &chest);
        Spot { at: top, joint: chest[chest.len() - 1].joint }
    }

    /// The neck, and a head with eyes and a nose.
    fn head(&mut self, collar: Spot) {
        let neck = self.spot(Bone::Neck).unwrap_or(collar);
        let head = self.spot(Bone::Head).unwrap_or(neck);
        let crown = self.spot(Bone::Head).and_then(|head| self.tip(head, Vec3::y())).map(|way| head.at.y + way.y);
        let chin = (head.at.y - 0.03 * self.length).max(collar.at.y + 0.03 * self.length);
        let usual = 0.255 * self.length;
        let height = crown.map_or(usual, |crown| (crown - chin).clamp(0.8 * usual, 5.0 * usual));
        // The larger a head is for its body, the rounder.
        let roundness = (height / usual - 1.0).clamp(0.0, 1.0);
        let (width, depth) = (height * (0.35 + 0.15 * roundness), height * (0.41 + 0.07 * roundness));
        let bottom = Vec3::new(head.at.x, chin, head.at.z + 0.05 * height);

        let ends =
            [collar.at - Vec3::y() * 0.04 * self.thickness, Vec3::new(head.at.x, chin + 0.3 * height, head.at.z)];
        let mut throat = rings(NECK, ends, [0.046 * self.thickness; 2], head.joint);
        throat[..2].iter_mut().for_each(|ring| ring.joint = collar.joint);
        throat[2].joint = neck.joint;
        self.mesh.turn(Lathe::new(Paint::Joint, 10), &throat);

        let mut skull = rings(HEAD, [bottom, bottom + Vec3::y() * height], [width, depth], head.joint);
        for (ring, (along, _)) in skull.iter_mut().zip(HEAD).skip(1).take(3) {
            ring.centre.z += (0.38 - along) * 0.5 * depth * (1.0 - roundness);
        }
        self.mesh.turn(Lathe::new(Paint::Trunk, 20), &skull);
        let mut feature = |paint, [x, y, z]: [f32; 3], [wide, tall, deep]: [f32; 3]| {
            let (centre, reach) = (bottom + Vec3::new(x * width, y * height, z * depth), Vec3::y() * tall * height);
            let shape = rings(BEAD, [centre - reach, centre + reach], [wide * height, deep * height], head.joint);
            self.mesh.turn(Lathe::new(paint, 8), &shape);
        };
        feature(Paint::Trunk, [0.0, 0.39, 0.92], [0.055, 0.09 - 0.04 * roundness, 0.085 - 0.03 * roundness]);
        for side in Side::BOTH {
            feature(Paint::Eye, [0.4 * side.sign(), 0.53, 0.87], [0.045, 0.062, 0.035]);
        }
    }

    /// Two bones and three ball joints. `radii` runs down the limb, from the first ball to the last.
    fn limb(&mut self, side: Side, spots: [Spot; 3], radii: [f32; 5]) {
        let radii = radii.map(|radius| radius * self.thickness);
        for (index, spot) in spots.iter().enumerate() {
            let axis = spots[index.max(1)].at - spots[index.max(1) - 1].at;
            let lathe = Lathe::new(Paint::Joint, if index < 2 { 10 } else { 8 });
            self.mesh.ball(lathe, spot.at, axis, radii[2 * index], spot.joint);
            if let Some(next) = spots.get(index + 1) {
                let bone = rings(LIMB, [spot.at, next.at], [radii[2 * index + 1]; 2], spot.joint);
                self.mesh.turn(Lathe::new(Paint::Limb(side), 12), &bone);
            }
        }
    }

    fn arm(&mut self, side: Side, shoulder: Spot) {
        let (hand, outward) = (self.spot(Bone::Hand(side)), Vec3::x() * side.sign() * 0.27 * self.length);
        let guess = hand.map_or(shoulder.at + outward, |hand| (shoulder.at + hand.at) / 2.0);
        let elbow = self.spot(Bone::LowerArm(side)).unwrap_or(Spot { at: guess, ..shoulder });
        let knuckle = Finger::ALL[1..].iter().find_map(|&finger| self.spot(Bone::Finger(side, finger, Segment::Base)));
        let forearm = knuckle.map_or((elbow.at - shoulder.at) * 0.9, |knuckle| (knuckle.at - elbow.at) * 0.75);
        let wrist = hand.unwrap_or(Spot { at: elbow.at + forearm, ..elbow });
        self.limb(side, [shoulder, elbow, wrist], [0.056, 0.05, 0.036, 0.043, 0.026]);
        self.hand(side, wrist, unit_or(wrist.at - elbow.at, outward.normalize()));
    }

    /// A palm with the rig's fingers, or a mitten with its thumb to the front.
    fn hand(&mut self, side: Side, wrist: Spot, onward: Vec3) {
        let digits = Finger::ALL.map(|finger| {
            Vec::from_iter(Segment::ALL.into_iter().filter_map(|part| self.spot(Bone::Finger(side, finger, part))))
        });
        let knuckles: Vec<_> = digits[1..].iter().filter_map(|digit| Some(digit.first()?.at)).collect();
        let (size, paint) = ((self.length + self.thickness) / 2.0, Paint::Limb(side));
        let (reach, across) = match knuckles[..] {
            [index, .., little] => (((index + little) / 2.0 - wrist.at) * 1.2, unit_or(index - little, Vec3::z())),
            _ => (onward * 0.175 * size, Vec3::z()),
        };
        let palm = rings(HAND, [wrist.at, wrist.at + reach], [0.045 * size, 0.02 * size], wrist.joint);
        self.mesh.turn(Lathe::new(paint, 10).across(across), &palm);
        if digits[0].is_empty() {
            let thumb =
                [(0.02, 0.01), (0.105, 0.075)].map(|(out, aside)| wrist.at + (onward * out + across * aside) * size);
            self.mesh.turn(Lathe::new(paint, 6), &rings(HAND, thumb, [0.015 * size; 2], wrist.joint));
        }
        for digit in digits.iter().filter(|digit| !digit.is_empty()) {
            let (first, last) = (digit[0], digit[digit.len() - 1]);
            let before = if digit.len() > 1 { digit[digit.len() - 2] } else { wrist };
            let step = unit_or(last.at - before.at, onward) * 0.024 * size;
            let ring = |centre: Vec3, radius: f32, joint| Ring { centre, radii: [radius * size; 2], joint };
            let mut finger = vec![ring(first.at.lerp(&wrist.at, 0.3), 0.0, wrist.joint)];
            finger.extend(digit.iter().map(|spot| ring(spot.at, 0.011, spot.joint)));
            finger.extend([ring(last.at + step * 0.8, 0.009, last.joint), ring(last.at + step, 0.0, last.joint)]);
            self.mesh.turn(Lathe::new(paint, 5), &finger);
        }
    }

    /// A shoe with a flat sole, which bends at the toes.
    fn foot(&mut self, side: Side, ankle: Spot, floor: f32) {
        let (toes, level) = (self.spot(Bone::Toes(side)), Vec3::new(1.0, 0.0, 1.0));
        let to_ball = toes.map(|toes| (toes.at - ankle.at).component_mul(&level));
        let to_ball = to_ball.filter(|way| way.norm() > 0.03 * self.length).unwrap_or(Vec3::z() * 0.12 * self.length);
        let (forward, ball) = (to_ball.normalize(), to_ball.norm());
        let toe = toes.and_then(|toes| self.tip(toes, forward)).map_or(0.6 * ball, |way| way.dot(&forward));
        let (heel, width) = (0.036 * self.thickness + 0.25 * ball, 0.034 * self.thickness + 0.12 * ball);
        let low = 0.032 * self.thickness + 0.15 * ball;
        let instep = (ankle.at.y - floor - 0.01 * self.thickness).max(1.2 * low);
        let toe_joint = toes.map_or(ankle.joint, |toes| toes.joint);
        // How far forward each section is, its share of the width, and its height.
        let sections = [
            (-heel, 0.0, low),
            (-0.85 * heel, 0.58, 0.65 * instep),
            (-0.35 * heel, 0.8, instep),
            (0.25 * ball, 0.88, 0.95 * instep),
            (0.62 * ball, 0.96, 0.35 * instep + 0.65 * low),
            (ball, 1.0, low),
            (ball + 0.55 * toe, 0.88, 0.85 * low),
            (ball + 0.9 * toe, 0.52, 0.62 * low),
            (ball + toe, 0.0, low),
        ];
        let shoe = sections.map(|(ahead, share, height)| {
            // The lower part of each ellipse lies under the floor, and is pressed flat.
            let (centre, radius) = if share > 0.0 { (0.36 * height, 0.64 * height) } else { (0.25 * height, 0.0) };
            let centre = ankle.at.component_mul(&level) + forward * ahead + Vec3::y() * (floor + centre);
            Ring { centre, radii: [share * width, radius], joint: if ahead > ball { toe_joint } else { ankle.joint } }
        });
        self.mesh.turn(Lathe::new(Paint::Limb(side), 12).across(Vec3::y().cross(&forward)).standing_on(floor), &shoe);
    }
}
