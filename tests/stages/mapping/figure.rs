//! Random figures whose bones are known.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, TAU};

use fastrand::Rng;
use ikbake::math::{Quat, Vec3, transform};
use ikbake::rig::{Bone, Finger, Joint, JointId, Rig, Segment, Shown, Side};

/// A figure with a torso one unit long, built in a T-pose and then posed.
pub struct Figure {
    rng: Rng,
    /// Each has its true role, and a name that fits it.
    joints: Vec<Joint>,
    positions: Vec<Vec3>,
}

pub fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + rng.f32() * (high - low)
}

/// A quarter turn about each axis, some number of times.
pub fn square_turn(rng: &mut Rng) -> Quat {
    (0..3).map(|axis| Quat::new(Vec3::ith(axis, FRAC_PI_2 * rng.u8(..4) as f32))).fold(Quat::identity(), |a, b| a * b)
}

/// The same skeleton turned and scaled, with its joints in another order, and where each went.
pub fn rearranged(rig: &Rig, rng: &mut Rng, turn: Quat, scale: f32) -> (Rig, Vec<JointId>) {
    let mut keys: Vec<f32> = Vec::new();
    rig.joints().iter().for_each(|joint| keys.push(joint.parent.map_or(0.0, |parent| keys[parent]) + 0.01 + rng.f32()));
    let mut order: Vec<_> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    let mut moved = vec![0; order.len()];
    order.iter().enumerate().for_each(|(new, &old)| moved[old] = new);
    let joints = order.iter().map(|&old| {
        let mut joint = rig.joints()[old].clone();
        joint.rest.translation.vector *= scale;
        joint.rest = if joint.parent.is_none() { turn * joint.rest } else { joint.rest };
        Joint { parent: joint.parent.map(|parent| moved[parent]), ..joint }
    });
    (Rig::new(rig.name(), joints.collect(), Vec::new(), &[]).unwrap(), moved)
}

/// The role of each joint that has one.
pub fn roles(rig: &Rig) -> BTreeMap<Bone, JointId> {
    rig.joints().iter().enumerate().filter_map(|(id, joint)| Some((joint.role?, id))).collect()
}

impl Figure {
    fn new(seed: u64) -> Self {
        let root = Joint::new("root", None, transform(Vec3::zeros(), Quat::identity()));
        Self { rng: Rng::with_seed(seed), joints: vec![root], positions: vec![Vec3::zeros()] }
    }

    pub fn humanoid(seed: u64) -> Rig {
        let mut figure = Self::new(seed);
        let chibi = figure.chance(0.3);
        let leg = if chibi { figure.any(0.65, 1.2) } else { figure.any(1.4, 2.1) };
        let arm = (1.0 + leg) * figure.any(0.36, 0.52);
        let hip_width = figure.any(0.14, if chibi { 0.3 } else { 0.22 });
        let shoulder_width = hip_width + figure.any(0.06, 0.22);

        let rise = figure.any(-0.05, 0.15);
        let hips = figure.bone(0, Bone::Hips, Vec3::y() * (1.1 * leg + rise));
        let mut chest = hips;
        let spine = &[Bone::Spine, Bone::Chest, Bone::UpperChest][..figure.rng.usize(1..=3)];
        for &bone in spine {
            let step = Vec3::new(0.0, (0.75 - rise) / spine.len() as f32, figure.any(-0.03, 0.03));
            chest = figure.bone(chest, bone, step);
        }
        let head = match figure.chance(0.8) {
            true => figure.bone(chest, Bone::Neck, Vec3::y() * 0.33),
            false => chest,
        };
        let head = figure.bone(head, Bone::Head, Vec3::new(0.0, if head == chest { 0.42 } else { 0.16 }, 0.02));
        let tips = figure.chance(0.4).then(|| if figure.chance(0.5) { Shown::Hidden } else { Shown::InPlace });
        figure.tip(head, tips, Vec3::y() * if chibi { 0.9 } else { 0.42 });

        figure.mirrored(|figure, side| figure.leg(side, hips, Vec3::new(hip_width, -rise, 0.0), leg, tips));
        figure.mirrored(|figure, side| figure.arm(side, chest, shoulder_width, arm, tips));
        figure.mirrored(|figure, side| figure.dress(side, [hips, chest, head], leg));
        if figure.chance(0.2) {
            figure.chain(hips, "tail", Vec3::z() * -0.15, Vec3::new(0.0, -0.1, -0.2), 6);
        }
        figure.pose();
        figure.rig()
    }

    /// Four legs under a level spine, with a raised neck, ears and a tail.
    pub fn animal(seed: u64) -> Rig {
        let mut figure = Self::new(seed);
        let (leg, width, slope) = (figure.any(0.4, 1.3), figure.any(0.1, 0.25), figure.any(-0.05, 0.1));
        let hips = figure.bone(0, Bone::Hips, Vec3::y() * leg);
        let chest = figure.chain(hips, "spine", Vec3::new(0.0, slope, 0.33), Vec3::new(0.0, slope, 0.33), 3);
        let neck = Vec3::new(0.0, figure.any(0.0, 0.3), figure.any(0.05, 0.2));
        let head = figure.chain(chest, "neck", neck, neck, 3);
        figure.chain(hips, "tail", Vec3::z() * -0.1, Vec3::new(0.0, -0.05, -0.15), 5);
        figure.mirrored(|figure, side| {
            let x = side.sign();
            figure.chain(head, "ear", Vec3::new(0.08 * x, 0.08, 0.0), Vec3::new(0.08 * x, 0.05, 0.0), 3);
            let girdles = [
                (hips, Bone::UpperLeg(side), Bone::LowerLeg(side)),
                (chest, Bone::UpperArm(side), Bone::LowerArm(side)),
            ];
            for (parent, upper, lower) in girdles {
                let (drop, bend) = (figure.positions[parent].y, figure.any(-0.15, 0.15) * leg);
                let upper = figure.bone(parent, upper, Vec3::x() * width * x);
                let lower = figure.bone(upper, lower, Vec3::new(0.0, -0.45 * drop, bend));
                let count = figure.rng.usize(1..=3);
                figure.chain(
                    lower,
                    "paw",
                    Vec3::new(0.0, -0.45 * drop, -bend),
                    Vec3::new(0.0, -0.05, 0.05) * drop,
                    count,
                );
            }
        });
        figure.joints.iter_mut().for_each(|joint| joint.role = None);
        figure.rig()
    }

    fn leg(&mut self, side: Side, hips: JointId, socket: Vec3, length: f32, tips: Option<Shown>) {
        let socket = Vec3::new(socket.x * side.sign(), socket.y, 0.0);
        let thigh = if self.chance(0.15) {
            let share = if self.chance(0.5) { 0.0 } else { 0.7 };
            let mount = self.add(hips, "buttock", socket * share + Vec3::z() * 0.03 * share);
            self.bone(mount, Bone::UpperLeg(side), socket * (1.0 - share) - Vec3::z() * 0.03 * share)
        } else {
            self.bone(hips, Bone::UpperLeg(side), socket)
        };
        let (share, bend) = (self.any(0.45, 0.56), self.any(0.0, 0.03) * length);
        let shin = self.segment(thigh, Bone::LowerLeg(side), Vec3::new(0.0, -share * length, bend));
        let to_ankle = Vec3::new(0.0, (share - 1.0) * length, -bend);
        let ankle = self.positions[shin] + to_ankle;
        let foot = if self.chance(0.1) {
            self.tip(shin, Some(Shown::Hidden), to_ankle);
            self.bone(0, Bone::Foot(side), ankle)
        } else {
            if self.chance(0.25) {
                self.add(0, "foot_ik", ankle);
                self.add(0, "knee_pole", self.positions[shin] + Vec3::z() * length);
            }
            self.segment(shin, Bone::Foot(side), to_ankle)
        };
        let to_ball = Vec3::new(0.0, -0.08 * length, self.any(0.1, 0.25) * length);
        if self.chance(0.8) {
            let toes = self.bone(foot, Bone::Toes(side), to_ball);
            self.tip(toes, tips, Vec3::z() * 0.08 * length);
        } else {
            self.tip(foot, Some(Shown::Hidden), to_ball);
        }
    }

    fn arm(&mut self, side: Side, chest: JointId, width: f32, length: f32, tips: Option<Shown>) {
        let out = Vec3::x() * side.sign();
        let upper = if self.chance(0.75) {
            let (inset, front) = (self.any(0.1, 0.5) * width, self.any(0.0, 0.1));
            let shoulder = self.bone(chest, Bone::Shoulder(side), out * inset + Vec3::new(0.0, 0.27, front));
            self.bone(shoulder, Bone::UpperArm(side), out * (width - inset) - Vec3::new(0.0, 0.02, front))
        } else {
            self.bone(chest, Bone::UpperArm(side), out * width + Vec3::y() * 0.25)
        };
        let share = self.any(0.45, 0.57);
        let lower = self.segment(upper, Bone::LowerArm(side), out * share * length);
        if self.chance(0.1) {
            return self.tip(lower, Some(Shown::Hidden), out * (1.0 - share) * length);
        }
        let hand = self.segment(lower, Bone::Hand(side), out * (1.0 - share) * length);
        let palm = self.any(0.14, 0.22) * length;
        if self.chance(0.3) {
            return self.tip(hand, tips.and(Some(Shown::Hidden)), out * palm);
        }
        let (metacarpals, count) = (self.chance(0.3), if self.chance(0.8) { 5 } else { 4 });
        for (index, finger) in Finger::ALL.into_iter().enumerate().take(count) {
            let (mut start, mut step) = match finger {
                Finger::Thumb => (out * 0.25 + Vec3::new(0.0, -0.1, 0.25), out * 0.28 + Vec3::new(0.0, -0.08, 0.2)),
                _ => (out * self.any(0.9, 1.05) + Vec3::z() * 0.22 * (2.3 - index as f32), out * self.any(0.3, 0.42)),
            };
            let mut joint = hand;
            if metacarpals && finger != Finger::Thumb {
                joint = self.add(hand, "palm", start * 0.3 * palm);
                start *= 0.7;
            }
            for segment in Segment::ALL {
                joint = self.bone(joint, Bone::Finger(side, finger, segment), start * palm);
                (start, step) = (step, step * 0.85);
            }
            self.tip(joint, tips, start * palm);
        }
        if self.chance(0.2) && side == Side::Right {
            self.chain(hand, "sword", out * 0.6 * palm, Vec3::z() * 0.6, 3);
        }
    }

    /// Hair, a skirt, wings and breasts, which also come in mirrored pairs.
    fn dress(&mut self, side: Side, [hips, chest, head]: [JointId; 3], leg: f32) {
        let x = side.sign();
        for _ in 0..if self.chance(0.4) { self.rng.usize(1..=6) } else { 0 } {
            let (start, count) = (Vec3::new(self.any(0.05, 0.25) * x, 0.3, self.any(-0.2, 0.2)), self.rng.usize(2..=8));
            let step = Vec3::new(self.any(0.0, 0.08) * x, -self.any(0.08, 0.3), -0.02);
            self.chain(head, "hair", start, step, count);
        }
        if self.chance(0.3) {
            let (strands, count) = (self.rng.usize(1..=6), self.rng.usize(2..=6));
            let drop = self.any(0.3, 0.95) * leg / count as f32;
            for strand in 0..strands {
                let (sin, cos) = ((strand as f32 + 0.5) / strands as f32 * TAU / 2.0).sin_cos();
                let out = Vec3::new(sin * x, 0.0, cos);
                self.chain(hips, "skirt", out * 0.33, (out * 0.3 - Vec3::y()) * drop, count);
            }
        }
        if self.chance(0.15) {
            let (step, count) = (Vec3::new(x, 0.4, -0.5) * self.any(0.2, 0.6), self.rng.usize(2..=5));
            self.chain(chest, "wing", Vec3::new(0.1 * x, 0.1, -0.25), step, count);
        }
        if self.chance(0.3) {
            self.chain(chest, "breast", Vec3::new(0.14 * x, 0.0, 0.12), Vec3::z() * 0.1, 3);
        }
    }

    /// Lowers both arms and, at times, bends each limb its own way.
    fn pose(&mut self) {
        let (drop, bent) = ([0.0, 0.8, 1.45][self.rng.usize(..3)], self.chance(0.3));
        for joint in 0..self.joints.len() {
            let amount = if bent { self.rng.f32() } else { 0.0 };
            self.joints[joint].rest.rotation = Quat::new(match self.joints[joint].role {
                Some(Bone::UpperArm(side)) => Vec3::new(0.0, -0.6 * amount, -drop * (1.0 - 0.5 * amount)) * side.sign(),
                Some(Bone::LowerArm(side)) => Vec3::y() * -1.5 * amount * side.sign(),
                Some(Bone::UpperLeg(_)) if self.feet_follow() => Vec3::x() * -0.6 * amount,
                Some(Bone::LowerLeg(_)) if self.feet_follow() => Vec3::x() * 0.8 * amount,
                Some(Bone::Spine) => Vec3::new(0.25, 0.15, 0.05) * amount,
                Some(Bone::Finger(side, ..)) => Vec3::z() * -0.5 * amount * side.sign(),
                _ => Vec3::zeros(),
            });
        }
    }

    fn feet_follow(&self) -> bool {
        !self.joints.iter().any(|joint| matches!(joint.role, Some(Bone::Foot(_))) && joint.parent == Some(0))
    }

    /// Builds both sides from the same random numbers.
    fn mirrored(&mut self, build: impl Fn(&mut Self, Side)) {
        let seed = self.rng.u64(..);
        for side in Side::BOTH {
            self.rng.seed(seed);
            build(self, side);
        }
    }

    /// The next bone of a limb, at times with a twist joint on the way to it or beside that way.
    fn segment(&mut self, parent: JointId, bone: Bone, offset: Vec3) -> JointId {
        let (share, style) = (self.any(0.4, 0.65), self.rng.u8(..6));
        let twist = (style < 2).then(|| self.add(parent, "twist", offset * share));
        match twist {
            Some(twist) if style == 0 => self.bone(twist, bone, offset * (1.0 - share)),
            _ => self.bone(parent, bone, offset),
        }
    }

    fn chain(&mut self, parent: JointId, name: &str, start: Vec3, step: Vec3, count: usize) -> JointId {
        (0..count).fold(parent, |parent, index| self.add(parent, name, if index == 0 { start } else { step }))
    }

    fn tip(&mut self, parent: JointId, shown: Option<Shown>, offset: Vec3) {
        if let Some(shown) = shown {
            let tip = self.add(parent, "end", offset);
            self.joints[tip].shown = shown;
        }
    }

    fn bone(&mut self, parent: JointId, bone: Bone, offset: Vec3) -> JointId {
        let joint = self.add(parent, &bone.to_string(), offset);
        self.joints[joint].role = Some(bone);
        joint
    }

    fn add(&mut self, parent: JointId, name: &str, offset: Vec3) -> JointId {
        self.joints.push(Joint::new(name, Some(parent), transform(offset, Quat::identity())));
        self.positions.push(self.positions[parent] + offset);
        self.joints.len() - 1
    }

    fn any(&mut self, low: f32, high: f32) -> f32 {
        between(&mut self.rng, low, high)
    }

    fn chance(&mut self, odds: f32) -> bool {
        self.rng.f32() < odds
    }

    fn rig(self) -> Rig {
        Rig::new("figure", self.joints, Vec::new(), &[]).unwrap()
    }
}
