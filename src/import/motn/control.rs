//! The controls of a Shenmue rig, in the game's own terms.

use crate::rig::{Bone, Side};

/// What a control is. Its index differs from family to family, and its part does not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ControlKind {
    Root,
    PelvisBase,
    Pelvis,
    PelvisEnd,
    SpineBase,
    Spine,
    ChestEnd,
    NeckBase,
    Neck,
    NeckEnd,
    HeadBase,
    Head,
    LookEnd,
    HeadMarker,
    Muzzle,
    Tail1,
    Tail2,
    TailTip,
    Ear(Side),
    Clavicle(Side),
    ArmBase(Side),
    UpperArm(Side),
    Forearm(Side),
    WristEnd(Side),
    Hand(Side),
    HipMount(Side),
    LegBase(Side),
    Thigh(Side),
    Shin(Side),
    AnkleEnd(Side),
    Foot(Side),
    Toes(Side),
}

use ControlKind::*;

impl ControlKind {
    /// A chain's controls are consecutive: a base, one or two bones, and an end.
    pub fn is_base(self) -> bool {
        matches!(self, PelvisBase | SpineBase | NeckBase | HeadBase | ArmBase(_) | LegBase(_))
    }

    /// For the end of a chain, the name of its goal.
    pub fn goal_name(self) -> Option<String> {
        Some(match self {
            PelvisEnd => "pelvis".into(),
            ChestEnd => "chest".into(),
            NeckEnd => "neck".into(),
            LookEnd => "look".into(),
            WristEnd(side) => Bone::Hand(side).to_string(),
            AnkleEnd(side) => Bone::Foot(side).to_string(),
            _ => return None,
        })
    }

    /// The humanoid bone that it is, or is named after in an animal.
    pub fn bone(self, human: bool) -> Option<Bone> {
        Some(match self {
            Pelvis => Bone::Hips,
            Spine => Bone::Spine,
            ChestEnd if !human => Bone::Chest,
            ChestEnd | Neck => Bone::Neck,
            Head => Bone::Head,
            Clavicle(side) => Bone::Shoulder(side),
            UpperArm(side) => Bone::UpperArm(side),
            Forearm(side) => Bone::LowerArm(side),
            Hand(side) => Bone::Hand(side),
            Thigh(side) => Bone::UpperLeg(side),
            Shin(side) => Bone::LowerLeg(side),
            Foot(side) => Bone::Foot(side),
            Toes(side) => Bone::Toes(side),
            _ => return None,
        })
    }

    /// Its name in outputs, if it appears there.
    pub fn shown_name(self, human: bool) -> Option<String> {
        match self {
            Muzzle => Some("muzzle".into()),
            Tail1 => Some("tail1".into()),
            Tail2 => Some("tail2".into()),
            TailTip => Some("tailTip".into()),
            Ear(side) => Some(format!("{}Ear", side.name())),
            _ => self.bone(human).map(|bone| bone.to_string()),
        }
    }

    /// The part that takes this one's curves in a mirrored clip.
    pub fn mirrored(self) -> Self {
        let sided = [
            Ear, Clavicle, ArmBase, UpperArm, Forearm, WristEnd, Hand, HipMount, LegBase, Thigh, Shin, AnkleEnd, Foot,
            Toes,
        ];
        let mut pairs = sided.into_iter().flat_map(|part| Side::BOTH.map(|side| (part(side), part(side.opposite()))));
        pairs.find(|&(part, _)| part == self).map_or(self, |(_, opposite)| opposite)
    }

    /// What mirroring multiplies each angle by, and then adds to it, in turns.
    pub fn mirrored_angles(self, baked: bool) -> [(f32, f32); 3] {
        const SAME: (f32, f32) = (1.0, 0.0);
        const NEGATED: (f32, f32) = (-1.0, 0.0);
        match self {
            Root | Foot(_) => [SAME, NEGATED, NEGATED],
            PelvisBase | SpineBase => [NEGATED, (-1.0, -0.5), NEGATED],
            HeadBase if baked => [(-1.0, -0.5), NEGATED, SAME],
            HeadBase => [SAME, (-1.0, 0.5), SAME],
            LegBase(_) | Clavicle(_) | ArmBase(_) | Hand(_) => [NEGATED, NEGATED, SAME],
            _ => [SAME; 3],
        }
    }
}

/// One control, in clip space: the figure faces -Z, and bones point along their own +X.
#[derive(Debug, Clone, Copy)]
pub(super) struct Control {
    pub part: ControlKind,
    /// The index of its parent. The root gives its own.
    pub parent: usize,
    pub offset: [f32; 3],
    /// The angles that it has when not keyed, in 1/65536 turn.
    pub angles: [i16; 3],
}

impl Control {
    pub const fn new(part: ControlKind, parent: usize) -> Self {
        Self { part, parent, offset: [0.0; 3], angles: [0; 3] }
    }

    pub const fn at(self, offset: [f32; 3]) -> Self {
        Self { offset, ..self }
    }

    pub const fn turned(self, angles: [i16; 3]) -> Self {
        Self { angles, ..self }
    }
}

/// The offsets of the hip mount and the leg's base, the lengths of thigh and shin, and the offset of the toes.
#[derive(Clone, Copy)]
pub(super) struct Leg(pub [f32; 3], pub [f32; 3], pub [f32; 2], pub Option<[f32; 3]>);

/// The offsets of the clavicle and the arm's base, and the lengths of upper arm and forearm.
#[derive(Clone, Copy)]
pub(super) struct Arm(pub [f32; 3], pub [f32; 3], pub [f32; 2]);

/// The torso's own Z is the figure's right.
const fn across([x, y, z]: [f32; 3]) -> [f32; 3] {
    // Not `-z`, which would give a negative zero.
    [x, y, 0.0 - z]
}

impl Leg {
    /// This left leg, whose toes point straight ahead, and its mirror image.
    pub const fn pair(self) -> [Self; 2] {
        [self, Self(across(self.0), across(self.1), self.2, self.3)]
    }
}

impl Arm {
    /// This left arm and its mirror image.
    pub const fn pair(self) -> [Self; 2] {
        [self, Self(across(self.0), across(self.1), self.2)]
    }
}

/// Humans share a layout, and differ in these.
pub(super) struct Human {
    pub root_height: f32,
    pub pelvis: f32,
    pub spine: f32,
    pub look: f32,
    /// The offset of the head's pivot from the top of the spine.
    pub head: [f32; 3],
    /// The arm whose controls come first.
    pub first_arm: Side,
    pub legs: [Leg; 2],
    pub arms: [Arm; 2],
}

pub(super) struct Animal {
    /// Of each pair of limbs, only the first is listed. Its mirror image follows it, and counts in parents' indices.
    pub controls: &'static [Control],
    /// The side of the hind leg's own Y that its knee bulges toward: 1 or -1.
    pub knee: f32,
    /// The same for the foreleg.
    pub elbow: f32,
}

impl Animal {
    fn with_both_sides(&self) -> Vec<Control> {
        const LIMB: usize = 6;
        let mut controls = Vec::new();
        for &control in self.controls {
            controls.push(control);
            if let Foot(_) | Hand(_) = control.part {
                let first = controls.len() - LIMB;
                for index in first..first + LIMB {
                    let Control { part, parent, offset, angles } = controls[index];
                    let parent = if parent < first { parent } else { parent + LIMB };
                    controls.push(Control { part: part.mirrored(), parent, offset: across(offset), angles });
                }
            }
        }
        controls
    }
}

pub(super) enum Dimensions {
    Human(Human),
    Animal(Animal),
}

impl Dimensions {
    /// The side of its own Y that a limb's middle joint bulges toward.
    pub fn bulge(&self, part: ControlKind) -> f32 {
        match (self, part) {
            (Self::Human(_), Shin(_)) => 1.0,
            (Self::Human(_), _) => -1.0,
            (Self::Animal(animal), Shin(_)) => animal.knee,
            (Self::Animal(animal), _) => animal.elbow,
        }
    }

    /// The controls, in the order in which sequences index them.
    pub fn controls(&self) -> Vec<Control> {
        const QUARTER: i16 = 16384;
        let human = match self {
            Self::Human(human) => human,
            Self::Animal(animal) => return animal.with_both_sides(),
        };
        let mut controls = vec![Control::new(Root, 0).at([0.0, human.root_height, 0.0])];
        // Adds controls that each hang from the one before, and returns the index of the last.
        let mut add = |mut parent: usize, run: &[(ControlKind, [f32; 3], [i16; 3])]| {
            for &(part, offset, angles) in run {
                controls.push(Control { part, parent, offset, angles });
                parent = controls.len() - 1;
            }
            parent
        };
        let plain = |part, offset| (part, offset, [0; 3]);
        let along = |part, length| plain(part, [length, 0.0, 0.0]);
        let about_z = |part, angle| (part, [0.0; 3], [0, 0, angle]);
        let torso_base = |part| (part, [0.0; 3], [0, QUARTER, 0]);

        let pelvis = add(0, &[torso_base(PelvisBase), about_z(Pelvis, -QUARTER), along(PelvisEnd, human.pelvis)]);
        for side in [Side::Right, Side::Left] {
            let Leg(mount, base, [thigh, shin], toes) = human.legs[side as usize];
            let mount = add(pelvis, &[plain(HipMount(side), mount), (LegBase(side), base, [0, 0, QUARTER])]);
            let ankle =
                add(mount, &[about_z(Thigh(side), -QUARTER), along(Shin(side), thigh), along(AnkleEnd(side), shin)]);
            let foot = add(ankle, &[along(Foot(side), 0.0)]);
            add(foot, toes.map(|toes| plain(Toes(side), toes)).as_slice());
        }
        let chest = add(0, &[torso_base(SpineBase), about_z(Spine, QUARTER), along(ChestEnd, human.spine)]);
        let head = add(chest, &[(HeadBase, human.head, [i16::MIN, -QUARTER, 0]), about_z(Head, QUARTER)]);
        add(head, &[along(LookEnd, human.look)]);
        add(head, &[along(HeadMarker, 0.0)]);
        for side in [human.first_arm, human.first_arm.opposite()] {
            let Arm(clavicle, base, [upper, lower]) = human.arms[side as usize];
            let base = add(chest, &[plain(Clavicle(side), clavicle), (ArmBase(side), base, [0, 0, -QUARTER])]);
            let wrist = add(
                base,
                &[about_z(UpperArm(side), -QUARTER), along(Forearm(side), upper), along(WristEnd(side), lower)],
            );
            add(wrist, &[along(Hand(side), 0.0)]);
        }
        controls
    }
}
