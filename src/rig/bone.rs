//! The roles that joints play in a humanoid: the bones of VRM 1.0.

use std::fmt;

/// A side of the body, as the figure itself would call it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    /// At +X, for a figure that faces +Z.
    Left,
    /// At -X.
    Right,
}

impl Side {
    /// Left, then right: the order of every array of two sides.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The other side.
    pub fn opposite(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    /// The sign of X on this side, for a figure that faces +Z.
    pub fn sign(self) -> f32 {
        [1.0, -1.0][self as usize]
    }

    /// `left` or `right`.
    pub fn name(self) -> &'static str {
        ["left", "right"][self as usize]
    }
}

/// A finger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Finger {
    Thumb,
    Index,
    Middle,
    Ring,
    Little,
}

impl Finger {
    /// From the thumb outward.
    pub const ALL: [Self; 5] = [Self::Thumb, Self::Index, Self::Middle, Self::Ring, Self::Little];
}

/// One of a finger's three bones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Segment {
    /// A finger's proximal bone, or the thumb's metacarpal.
    Base,
    /// A finger's intermediate bone, or the thumb's proximal.
    Middle,
    /// The distal bone.
    Tip,
}

impl Segment {
    /// From the hand outward.
    pub const ALL: [Self; 3] = [Self::Base, Self::Middle, Self::Tip];
}

/// A humanoid bone. It displays as its VRM 1.0 name, such as `leftUpperArm`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names are VRM's")]
pub enum Bone {
    Hips,
    Spine,
    Chest,
    UpperChest,
    Neck,
    Head,
    Jaw,
    Eye(Side),
    Shoulder(Side),
    UpperArm(Side),
    LowerArm(Side),
    Hand(Side),
    UpperLeg(Side),
    LowerLeg(Side),
    Foot(Side),
    Toes(Side),
    Finger(Side, Finger, Segment),
}

impl Bone {
    /// All 55, each after the bones that carry it.
    pub fn all() -> impl Iterator<Item = Self> {
        use Bone::*;
        let limbs = Side::BOTH.into_iter().flat_map(|side| {
            [Shoulder, UpperArm, LowerArm, Hand, UpperLeg, LowerLeg, Foot, Toes, Eye].map(|bone| bone(side))
        });
        let fingers = Side::BOTH.into_iter().flat_map(|side| {
            self::Finger::ALL.into_iter().flat_map(move |finger| Segment::ALL.map(|part| Finger(side, finger, part)))
        });
        [Hips, Spine, Chest, UpperChest, Neck, Head, Jaw].into_iter().chain(limbs).chain(fingers)
    }

    /// The bone with this VRM 1.0 name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|bone| bone.to_string().eq_ignore_ascii_case(name))
    }

    /// The side that it is on.
    pub fn side(self) -> Option<Side> {
        use Bone::*;
        match self {
            Hips | Spine | Chest | UpperChest | Neck | Head | Jaw => None,
            Eye(side)
            | Shoulder(side)
            | UpperArm(side)
            | LowerArm(side)
            | Hand(side)
            | UpperLeg(side)
            | LowerLeg(side)
            | Foot(side)
            | Toes(side)
            | Finger(side, ..) => Some(side),
        }
    }

    /// The bone that it hangs from in a body that has them all.
    pub fn parent(self) -> Option<Self> {
        use Bone::*;
        Some(match self {
            Hips => return None,
            Spine | UpperLeg(_) => Hips,
            Chest => Spine,
            UpperChest => Chest,
            Neck | Shoulder(_) => UpperChest,
            Head => Neck,
            Jaw | Eye(_) => Head,
            UpperArm(side) => Shoulder(side),
            LowerArm(side) => UpperArm(side),
            Hand(side) => LowerArm(side),
            LowerLeg(side) => UpperLeg(side),
            Foot(side) => LowerLeg(side),
            Toes(side) => Foot(side),
            Finger(side, _, Segment::Base) => Hand(side),
            Finger(side, finger, Segment::Middle) => Finger(side, finger, Segment::Base),
            Finger(side, finger, Segment::Tip) => Finger(side, finger, Segment::Middle),
        })
    }

    /// Whether it is a finger, an eye or the jaw, which most clips leave alone.
    pub fn is_detail(self) -> bool {
        matches!(self, Self::Finger(..) | Self::Eye(_) | Self::Jaw)
    }

    /// The same bone on the other side.
    pub fn mirrored(self) -> Self {
        use Bone::*;
        match self {
            Hips | Spine | Chest | UpperChest | Neck | Head | Jaw => self,
            Eye(side) => Eye(side.opposite()),
            Shoulder(side) => Shoulder(side.opposite()),
            UpperArm(side) => UpperArm(side.opposite()),
            LowerArm(side) => LowerArm(side.opposite()),
            Hand(side) => Hand(side.opposite()),
            UpperLeg(side) => UpperLeg(side.opposite()),
            LowerLeg(side) => LowerLeg(side.opposite()),
            Foot(side) => Foot(side.opposite()),
            Toes(side) => Toes(side.opposite()),
            Finger(side, finger, segment) => Finger(side.opposite(), finger, segment),
        }
    }
}

impl fmt::Display for Bone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.side().map_or("", Side::name))?;
        let name = match *self {
            Self::Hips => "hips",
            Self::Spine => "spine",
            Self::Chest => "chest",
            Self::UpperChest => "upperChest",
            Self::Neck => "neck",
            Self::Head => "head",
            Self::Jaw => "jaw",
            Self::Eye(_) => "Eye",
            Self::Shoulder(_) => "Shoulder",
            Self::UpperArm(_) => "UpperArm",
            Self::LowerArm(_) => "LowerArm",
            Self::Hand(_) => "Hand",
            Self::UpperLeg(_) => "UpperLeg",
            Self::LowerLeg(_) => "LowerLeg",
            Self::Foot(_) => "Foot",
            Self::Toes(_) => "Toes",
            Self::Finger(_, finger, segment) => {
                write!(f, "{finger:?}")?;
                let names = ["Metacarpal", "Proximal", "Distal", "Proximal", "Intermediate", "Distal"];
                names[segment as usize + if finger == Finger::Thumb { 0 } else { 3 }]
            }
        };
        f.write_str(name)
    }
}

impl serde::Serialize for Bone {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}
