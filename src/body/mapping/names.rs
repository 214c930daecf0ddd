//! What a joint's name suggests.

use crate::rig::{Finger, Rig, Side};

/// A part of the body, as vaguely as names mean it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NamedPart {
    /// The pelvis or a thigh.
    Hip,
    Spine,
    Neck,
    Head,
    Eye,
    Jaw,
    Clavicle,
    /// A clavicle or an upper arm.
    Shoulder,
    UpperArm,
    /// Any bone of an arm.
    Arm,
    Forearm,
    Hand,
    Digit(Option<Finger>),
    Thigh,
    /// Any bone of a leg.
    Leg,
    Shin,
    /// The ankle or, at times, the toes.
    Foot,
    Toes,
}

impl NamedPart {
    /// Its chain (torso, arm or leg), and the first and last place that it can have there.
    fn place(self) -> (u8, u8, u8) {
        use NamedPart::*;
        match self {
            Hip => (0, 0, 0),
            Spine => (0, 0, 3),
            Neck => (0, 2, 2),
            Head => (0, 3, 3),
            Eye | Jaw => (0, 4, 4),
            Clavicle | Shoulder | UpperArm => (1, 0, 1),
            Arm => (1, 1, 3),
            Forearm => (1, 2, 2),
            Hand => (1, 3, 3),
            Digit(_) => (1, 4, 4),
            Thigh => (2, 0, 0),
            Leg => (2, 0, 3),
            Shin => (2, 1, 1),
            Foot => (2, 2, 3),
            Toes => (2, 3, 3),
        }
    }

    fn can_carry(self, below: Self) -> bool {
        let ((chain, first, _), (other_chain, other_first, other_last)) = (self.place(), below.place());
        if chain == other_chain { first <= other_last } else { chain == 0 && first <= 2 && other_first <= 1 }
    }
}

/// All that one name says.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Hint {
    pub part: Option<NamedPart>,
    pub side: Option<Side>,
    pub twist: bool,
    /// It only marks where its parent ends.
    pub tip: bool,
    /// It is a control, clothing, hair or a prop.
    pub extra: bool,
}

/// The hint in each joint's name. Names that contradict the hierarchy all count for nothing.
pub(super) fn hints(rig: &Rig) -> Vec<Hint> {
    let mut hints: Vec<_> = rig.joints().iter().map(|joint| Hint::of(&joint.name)).collect();
    // A word in nearly every name belongs to the character, not to a joint.
    if 10 * hints.iter().filter(|hint| hint.extra).count() > 9 * hints.len() {
        hints.iter_mut().for_each(|hint| hint.extra = false);
    }
    promote_leading_twists(rig, &mut hints);
    let (mut sound, mut unsound) = (0, 0);
    for (joint, hint) in rig.joints().iter().zip(&hints) {
        let Some(parent) = joint.parent.map(|parent| hints[parent]) else { continue };
        match (parent.part, hint.part) {
            (_, Some(_)) if (parent.extra || parent.tip) && !(hint.extra || hint.tip) => unsound += 1,
            (Some(above), Some(below)) if !hint.extra => {
                let crosses = parent.side.is_some() && parent.side.map(Side::opposite) == hint.side;
                *(if above.can_carry(below) && !crosses { &mut sound } else { &mut unsound }) += 1;
            }
            _ => {}
        }
    }
    if 2 * unsound > sound {
        hints.fill(Hint::default());
    }
    hints
}

/// Auto-Rig Pro starts an upper arm or a thigh with a twist joint, and has the joint of that name farther along.
fn promote_leading_twists(rig: &Rig, hints: &mut [Hint]) {
    let parent = |joint: usize| rig.joints()[joint].parent;
    for joint in 0..hints.len() {
        let own = hints[joint];
        if own.twist || !matches!(own.part, Some(NamedPart::UpperArm | NamedPart::Arm | NamedPart::Thigh)) {
            continue;
        }
        let twists =
            rig.lineage(joint).skip(1).take_while(|&above| hints[above].twist && hints[above].part == own.part);
        let is_first = |&top: &usize| {
            let is_apart = (rig.rest_position(top) - rig.rest_position(joint)).norm() > 0.0;
            is_apart && parent(top).is_some_and(|above| hints[above].part != own.part)
        };
        if let Some(top) = twists.last().filter(is_first) {
            (hints[top].twist, hints[joint].twist) = (false, true);
        }
    }
}

/// MMD's words, each before those that it contains.
const JAPANESE: [(&str, &str); 31] = [
    ("下半身", "hips"),
    ("上半身", "spine"),
    ("手首", "hand"),
    ("足首", "foot"),
    ("足先", "toe"),
    ("つま先", "toe"),
    ("親指", "thumb"),
    ("人指", "index"),
    ("人差指", "index"),
    ("中指", "middle"),
    ("薬指", "ring"),
    ("小指", "little"),
    ("ひじ", "elbow"),
    ("ひざ", "knee"),
    ("首", "neck"),
    ("頭", "head"),
    ("目", "eye"),
    ("肩", "clavicle"),
    ("腕", "upperarm"),
    ("足", "thigh"),
    ("左", "left"),
    ("右", "right"),
    ("捩", "twist"),
    ("先", "end"),
    ("ＩＫ", "ik"),
    ("キャンセル", "helper"),
    ("ダミー", "helper"),
    ("髪", "hair"),
    ("スカート", "skirt"),
    ("ｽｶｰﾄ", "skirt"),
    ("袖", "sleeve"),
];

impl Hint {
    /// Whether the names say that a joint hangs directly from this one, or that it cannot. `None` if they say neither.
    pub fn carries(self, child: Self) -> Option<bool> {
        use NamedPart::*;
        let (above, below) = (self.part?, child.part?);
        let crosses = self.side.is_some() && self.side.map(Side::opposite) == child.side;
        match (above, below) {
            _ if crosses || self.extra || child.extra => crosses.then_some(false),
            (Digit(Some(own)), Digit(Some(other))) => Some(own == other),
            (Hip, Hip | Spine | Thigh) | (Spine, Spine | Neck | Clavicle) | (Neck, Neck | Head) => Some(true),
            (Clavicle | Shoulder, UpperArm) | (UpperArm, Forearm) | (Forearm, Hand) | (Hand, Digit(_)) => Some(true),
            (Thigh, Shin) | (Shin, Foot) | (Foot, Toes) => Some(true),
            (Hip, Leg | Shin) | (Spine | Neck, Arm) | (Shoulder, _) => None,
            _ => (!above.can_carry(below)).then_some(false),
        }
    }

    fn of(name: &str) -> Self {
        let mut name = name.rsplit([':', '|']).next().unwrap_or_default().to_owned();
        if !name.is_ascii() {
            for (japanese, english) in JAPANESE {
                if name.contains(japanese) {
                    name = name.replace(japanese, &format!(" {english} "));
                }
            }
        }
        let (mut hint, mut upper, lowered) = (Self::default(), None, name.to_ascii_lowercase());
        for word in words(&name).map(|range| &lowered[range]) {
            if hint.read(word, &mut upper) {
                continue;
            }
            // Sides are also run together with the next word: `lefthand`, `lfemur`.
            for side in ["left", "right", "l", "r"] {
                if word.strip_prefix(side).is_some_and(|rest| rest.len() > 2 && hint.read(rest, &mut upper)) {
                    hint.read(side, &mut upper);
                    break;
                }
            }
        }
        hint.part = match (hint.part, upper) {
            (Some(NamedPart::Arm), Some(upper)) => Some(if upper { NamedPart::UpperArm } else { NamedPart::Forearm }),
            (Some(NamedPart::Leg), Some(upper)) => Some(if upper { NamedPart::Thigh } else { NamedPart::Shin }),
            (part, _) => part,
        };
        hint
    }

    /// Takes in a lower-case word, and says whether it is a known one.
    fn read(&mut self, word: &str, upper: &mut Option<bool>) -> bool {
        match word {
            "l" | "left" | "lf" => self.side = Some(Side::Left),
            "r" | "right" | "rt" => self.side = Some(Side::Right),
            "up" | "upper" => *upper = Some(true),
            "low" | "lower" | "fore" => *upper = Some(false),
            "twist" | "roll" => self.twist = true,
            "end" | "tip" | "nub" | "leaf" | "top" | "site" => self.tip = true,
            "ik" | "pole" | "target" | "ctrl" | "control" | "mch" | "helper" | "share" | "socket" | "slot" | "prop"
            | "weapon" | "sword" | "shield" | "hair" | "skirt" | "dress" | "coat" | "cape" | "cloth" | "sleeve"
            | "ribbon" | "tail" | "wing" | "ear" | "breast" | "bust" | "heel" | "hat" => self.extra = true,
            _ => match (part_called(word), self.part) {
                (None, _) => return false,
                (Some(NamedPart::Digit(None)), Some(NamedPart::Digit(_))) => {}
                // `spine_mid` is no finger.
                (Some(NamedPart::Digit(_)), Some(part)) if !matches!(part, NamedPart::Hand | NamedPart::Digit(_)) => {}
                (part, _) => self.part = part,
            },
        }
        true
    }
}

fn part_called(word: &str) -> Option<NamedPart> {
    Some(match word {
        "hip" | "hips" | "pelvis" => NamedPart::Hip,
        "spine" | "chest" | "torso" | "abdomen" | "waist" | "thorax" | "upperchest" => NamedPart::Spine,
        "neck" => NamedPart::Neck,
        "head" => NamedPart::Head,
        "eye" => NamedPart::Eye,
        "jaw" => NamedPart::Jaw,
        "clavicle" | "collar" | "clav" | "scapula" => NamedPart::Clavicle,
        "shoulder" | "shldr" => NamedPart::Shoulder,
        "upperarm" | "uparm" | "humerus" | "bicep" => NamedPart::UpperArm,
        "arm" => NamedPart::Arm,
        "forearm" | "lowerarm" | "elbow" | "radius" => NamedPart::Forearm,
        "hand" | "wrist" => NamedPart::Hand,
        "finger" => NamedPart::Digit(None),
        "thumb" => NamedPart::Digit(Some(Finger::Thumb)),
        "index" => NamedPart::Digit(Some(Finger::Index)),
        "middle" | "mid" => NamedPart::Digit(Some(Finger::Middle)),
        "ring" => NamedPart::Digit(Some(Finger::Ring)),
        "little" | "pinky" | "pinkie" => NamedPart::Digit(Some(Finger::Little)),
        "thigh" | "upperleg" | "upleg" | "femur" => NamedPart::Thigh,
        "leg" => NamedPart::Leg,
        "shin" | "calf" | "knee" | "lowerleg" | "tibia" => NamedPart::Shin,
        "foot" | "ankle" => NamedPart::Foot,
        "toe" | "toes" | "toebase" | "ball" => NamedPart::Toes,
        _ => return None,
    })
}

/// The runs of ASCII letters in a name, split where a capital starts a word: `LHipJoint` has three.
fn words(name: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let (bytes, mut end) = (name.as_bytes(), 0);
    let is_lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    std::iter::from_fn(move || {
        let start = (end..bytes.len()).find(|&at| bytes[at].is_ascii_alphabetic())?;
        let goes_on =
            |at: usize| is_lower(at) || bytes[at].is_ascii_uppercase() && !is_lower(at - 1) && !is_lower(at + 1);
        end = (start + 1..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len());
        Some(start..end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_many_conventions_are_read() {
        let left = [
            ("mixamorig7:LeftForeArm", NamedPart::Forearm),
            ("LHipJoint", NamedPart::Hip),
            ("lfemur", NamedPart::Thigh),
            ("DEF-upper_arm.L.001", NamedPart::UpperArm),
            ("BIP01 L CALF", NamedPart::Shin),
            ("LeftHandMiddle2", NamedPart::Digit(Some(Finger::Middle))),
            ("CC_Base_L_IndexToe1", NamedPart::Toes),
            ("左足首", NamedPart::Foot),
        ];
        for (name, part) in left {
            assert_eq!(Hint::of(name), Hint { part: Some(part), side: Some(Side::Left), ..Hint::default() }, "{name}");
        }
        assert!(Hint::of("kneeIK.r").extra && Hint::of("HeadTop_End").tip && Hint::of("右腕捩").twist);
        assert_eq!(Hint::of("Armature"), Hint::default());
    }
}
