//! Three mannequins that differ in build, in rest pose and in how their joints are named.

use std::path::Path;

use ikbake::export::{Container, Look, Stage};
use ikbake::math::{Quat, Vec3, transform};
use ikbake::rig::{Bone, Joint, JointId, Rig, Side};

use super::pose::turned;

/// In a name, `*` stands for the side.
struct Names {
    prefix: &'static str,
    sides: [&'static str; 2],
    root: &'static str,
    /// The hips, three spine joints, the neck, the head and its top.
    trunk: [&'static str; 7],
    /// From the clavicle to the hand.
    arm: [&'static str; 4],
    /// From the thigh to the tip of the toes.
    leg: [&'static str; 5],
}

const MIXAMO: Names = Names {
    prefix: "mixamorig:",
    sides: ["Left", "Right"],
    root: "Armature",
    trunk: ["Hips", "Spine", "Spine1", "Spine2", "Neck", "Head", "HeadTop_End"],
    arm: ["*Shoulder", "*Arm", "*ForeArm", "*Hand"],
    leg: ["*UpLeg", "*Leg", "*Foot", "*ToeBase", "*Toe_End"],
};

const UNREAL: Names = Names {
    prefix: "",
    sides: ["l", "r"],
    root: "root",
    trunk: ["pelvis", "spine_01", "spine_02", "spine_03", "neck_01", "head", "head_leaf"],
    arm: ["clavicle_*", "upperarm_*", "lowerarm_*", "hand_*"],
    leg: ["thigh_*", "calf_*", "foot_*", "ball_*", "ball_leaf_*"],
};

const HOMESPUN: Names = Names {
    prefix: "",
    sides: ["L", "R"],
    root: "base",
    trunk: ["seat", "belly", "ribs", "yoke", "nape", "skull", "crown"],
    arm: ["collar.*", "sleeve.*", "cuff.*", "mitten.*"],
    leg: ["trouser.*", "sock.*", "shoe.*", "toecap.*", "tiptoe.*"],
};

/// Lengths are metres.
pub struct Build {
    pub name: &'static str,
    names: Names,
    /// The thigh, the shin, and the ankle's height.
    leg: [f32; 3],
    /// From the ankle forward to the toes' joint, and on to their tip.
    pub foot: [f32; 2],
    /// From the hip joints up to the shoulders, on to the neck, to the head, and to its top.
    pub trunk: [f32; 4],
    /// From the middle out to a hip joint, and to a shoulder.
    pub widths: [f32; 2],
    pub arm: [f32; 2],
    /// How many degrees below level the arms rest.
    droop: f32,
    pub look: Look,
}

pub const BUILDS: [Build; 3] = [
    Build {
        name: "lanky",
        names: MIXAMO,
        leg: [0.54, 0.53, 0.085],
        foot: [0.14, 0.08],
        trunk: [0.47, 0.07, 0.11, 0.22],
        widths: [0.075, 0.165],
        arm: [0.34, 0.31],
        droop: 0.0,
        look: Look {
            trunk: [236, 226, 200],
            limbs: [[52, 150, 146], [132, 196, 150]],
            joints: [50, 78, 88],
            girth: 0.7,
        },
    },
    Build {
        name: "chibi",
        names: HOMESPUN,
        leg: [0.16, 0.15, 0.065],
        foot: [0.115, 0.07],
        trunk: [0.27, 0.045, 0.035, 0.43],
        widths: [0.1, 0.15],
        arm: [0.14, 0.13],
        droop: 0.0,
        look: Look {
            trunk: [252, 220, 190],
            limbs: [[232, 96, 136], [248, 168, 150]],
            joints: [128, 62, 104],
            girth: 1.95,
        },
    },
    Build {
        name: "stocky",
        names: UNREAL,
        leg: [0.31, 0.29, 0.09],
        foot: [0.13, 0.08],
        trunk: [0.53, 0.08, 0.05, 0.22],
        widths: [0.125, 0.3],
        arm: [0.37, 0.36],
        droop: 45.0,
        look: Look {
            trunk: [226, 176, 100],
            limbs: [[84, 104, 182], [140, 164, 222]],
            joints: [62, 58, 86],
            girth: 1.6,
        },
    },
];

impl Build {
    pub fn to_glb(&self) -> ikbake::Result<Vec<u8>> {
        let stage = Stage::mannequin_with(&Rig::new(self.name, self.joints(), Vec::new(), &[])?, &self.look);
        Ok(stage.finish(Vec::new(), Container::Binary, Path::new("."))?.to_bytes())
    }

    fn joints(&self) -> Vec<Joint> {
        let ([thigh, shin, ankle], [back, collar, neck, head], names) = (self.leg, self.trunk, &self.names);
        let mut joints = vec![Joint::new(names.root, None, transform(Vec3::zeros(), Quat::identity()))];
        // Adds joints that each hang from the one before, and returns the first. Those past the roles mark ends.
        let mut add = |parent: JointId, row: &[&str], side: Side, roles: &[Bone], offsets: &[Vec3]| {
            let first = joints.len();
            for (index, (name, offset)) in row.iter().zip(offsets).enumerate() {
                let name = format!("{}{}", names.prefix, name.replace('*', names.sides[side as usize]));
                let rest = transform(Vec3::new(offset.x * side.sign(), offset.y, offset.z), Quat::identity());
                let parent = if index == 0 { parent } else { first + index - 1 };
                joints.push(Joint { role: roles.get(index).copied(), ..Joint::new(name, Some(parent), rest) });
            }
            first
        };

        let roles = [Bone::Hips, Bone::Spine, Bone::Chest, Bone::UpperChest, Bone::Neck, Bone::Head];
        let rises =
            [ankle + shin + thigh + 0.12 * back, 0.18 * back, 0.2 * back, 0.2 * back, 0.3 * back + collar, neck, head];
        let hips = add(0, &names.trunk, Side::Left, &roles, &rises.map(|rise| Vec3::y() * rise));
        let ([hip, shoulder], outward) = (self.widths, turned([0.0, 0.0, -self.droop]) * Vec3::x());
        let arm = [
            Vec3::new(0.25 * shoulder, 0.3 * back, 0.0),
            Vec3::x() * 0.75 * shoulder,
            outward * self.arm[0],
            outward * self.arm[1],
        ];
        let leg = [
            Vec3::new(hip, -0.12 * back, 0.0),
            -Vec3::y() * thigh,
            -Vec3::y() * shin,
            Vec3::new(0.0, 0.02 - ankle, self.foot[0]),
            Vec3::z() * self.foot[1],
        ];
        for side in Side::BOTH {
            let roles = [Bone::Shoulder, Bone::UpperArm, Bone::LowerArm, Bone::Hand].map(|bone| bone(side));
            add(hips + 3, &names.arm, side, &roles, &arm);
            let roles = [Bone::UpperLeg, Bone::LowerLeg, Bone::Foot, Bone::Toes].map(|bone| bone(side));
            add(hips, &names.leg, side, &roles, &leg);
        }
        joints
    }
}
