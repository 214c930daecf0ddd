//! The dimensions of Shenmue's 21 rig families, which live in the game's executable, not in its banks.
//!
//! The figures were recovered by the authors of brynnb/new-yokosuka (families 0 and 13), and of
//! LemonHaze420/shenmue and TheMrIron2/shenmue-psp (all families). Lengths are metres, in each
//! control's parent frame, and angles are 1/65536 turn. Default angles of under 3° on humans are left out.

use super::control::ControlKind::*;
use super::control::{Animal, Arm, Control, Dimensions, Human, Leg};
use crate::rig::Side::{Left, Right};

/// By family number. Those that no known clip uses are named for their number.
#[rustfmt::skip]
pub(super) const FAMILIES: [(&str, Dimensions); 21] = [
    ("AKI", Dimensions::Human(RYO)),
    ("TOG", Dimensions::Human(Human {
        root_height: 1.319535, pelvis: 0.220002, spine: 0.682291, look: 0.209385,
        head: [0.0, 0.0, 0.0], first_arm: Left,
        legs: [
            Leg([-0.06123, 0.0, -0.08341], [0.03123, 0.0, -0.1012], [0.480113, 0.480408], Some([0.0, -0.094374, -0.086896])),
            Leg([-0.06123, 0.0, 0.08341], [0.03123, 0.0, 0.1012], [0.480113, 0.480408], Some([0.0, -0.093937, -0.086896])),
        ],
        arms: Arm([-0.26507, -0.01, -0.11604], [0.06271, 0.0, -0.21396], [0.300005, 0.31]).pair(),
    })),
    ("CHA", Dimensions::Human(Human {
        root_height: 1.120971, pelvis: 0.22, spine: 0.38, look: 0.21,
        head: [-0.051221, -0.050381, 0.000114], first_arm: Left,
        legs: Leg([-0.078475, 0.0, -0.05585], [0.048479, 0.0, -0.034145], [0.39, 0.44], Some([0.0, 0.0, 0.0])).pair(),
        arms: Arm([-0.124774, 0.0, -0.055811], [0.024754, 0.0, -0.184192], [0.25, 0.25]).pair(),
    })),
    ("DEB", Dimensions::Human(Human {
        root_height: 1.181201, pelvis: 0.251262, spine: 0.396483, look: 0.209385,
        head: [0.024, 0.0, 0.0], first_arm: Left,
        legs: Leg([-0.109731, 0.0, -0.069166], [0.049936, 0.0, -0.040723], [0.43154, 0.433194], Some([0.0, -0.08656, -0.10825])).pair(),
        arms: Arm([-0.125632, 0.0, -0.065848], [0.009002, 0.0, -0.171868], [0.260476, 0.242725]).pair(),
    })),
    ("GAK", Dimensions::Human(Human {
        root_height: 0.908311, pelvis: 0.176, spine: 0.304, look: 0.168,
        head: [-0.016, 0.0, 0.0001], first_arm: Right,
        legs: Leg([-0.059945, 0.0, -0.045785], [0.035945, 0.0, -0.026215], [0.312, 0.352], Some([0.0, 0.0, 0.0])).pair(),
        arms: Arm([-0.094719, 0.0, -0.045787], [0.014719, 0.0, -0.138213], [0.2, 0.2]).pair(),
    })),
    ("GEN", Dimensions::Human(Human {
        root_height: 1.289173, pelvis: 0.22, spine: 0.526336, look: 0.21,
        head: [0.075672, 0.007344, 0.000142], first_arm: Right,
        legs: [
            Leg([-0.066844, 0.0, -0.06746], [0.036844, 0.0, -0.061103], [0.447232, 0.456048], Some([0.013556, -0.128637, -0.103592])),
            Leg([-0.066844, 0.0, 0.06746], [0.036844, 0.0, 0.061103], [0.447232, 0.456048], Some([-0.013563, -0.128601, -0.103636])),
        ],
        arms: Arm([-0.163553, 0.000225, -0.101355], [0.052529, -0.000138, -0.186214], [0.313157, 0.295028]).pair(),
    })),
    ("man-6", Dimensions::Human(Human {
        root_height: 1.18, pelvis: 0.251262, spine: 0.396483, look: 0.209385,
        head: [0.024, 0.0, 0.0], first_arm: Left,
        legs: Leg([-0.109731, 0.0, -0.055835], [0.049936, 0.0, -0.035865], [0.43154, 0.433194], Some([0.0, -0.100254, -0.113757])).pair(),
        arms: Arm([-0.125632, 0.0, -0.055838], [0.016945, 0.0, -0.17], [0.260476, 0.242725]).pair(),
    })),
    ("JIJ", Dimensions::Human(Human {
        root_height: 1.024343, pelvis: 0.219219, spine: 0.418314, look: 0.209385,
        head: [0.0, 0.000031, 0.000142], first_arm: Right,
        legs: Leg([-0.02499, 0.0, -0.055835], [0.00064, 0.0, -0.03416], [0.370072, 0.370157], Some([0.0, -0.057268, -0.089339])).pair(),
        arms: Arm([-0.13418, 0.0, -0.055838], [-0.000807, -0.000138, -0.149162], [0.257917, 0.243285]).pair(),
    })),
    ("KOD", Dimensions::Human(Human {
        root_height: 0.722532, pelvis: 0.161813, spine: 0.245269, look: 0.134844,
        head: [0.0, 0.0, 0.0], first_arm: Left,
        legs: Leg([-0.047655, 0.0, -0.035958], [0.032159, 0.0, -0.023079], [0.250439, 0.267257], Some([0.0, -0.040397, -0.053021])).pair(),
        arms: Arm([-0.080907, 0.0, -0.03596], [0.010918, 0.0, -0.090162], [0.162932, 0.154682]).pair(),
    })),
    ("man-9", Dimensions::Human(Human {
        root_height: 1.199471, pelvis: 0.251262, spine: 0.396483, look: 0.209385,
        head: [0.024, 0.0, 0.0], first_arm: Left,
        legs: Leg([-0.109731, 0.0, -0.055835], [0.049936, 0.0, -0.035865], [0.43154, 0.433194], None).pair(),
        arms: Arm([-0.125632, 0.0, -0.055838], [0.016945, 0.0, -0.17], [0.260476, 0.242725]).pair(),
    })),
    ("OTH", Dimensions::Human(Human {
        root_height: 1.18, pelvis: 0.251262, spine: 0.396483, look: 0.209385,
        head: [0.024, 0.0, 0.0], first_arm: Left,
        legs: Leg([-0.109731, 0.0, -0.055835], [0.049936, 0.0, -0.035865], [0.43154, 0.433194], Some([0.0, -0.100254, -0.113757])).pair(),
        arms: Arm([-0.125632, 0.0, -0.055838], [0.016945, 0.0, -0.17], [0.260476, 0.242725]).pair(),
    })),
    ("man-11", Dimensions::Human(Human {
        root_height: 1.1454, pelvis: 0.251262, spine: 0.380852, look: 0.209385,
        head: [0.0, 0.000001, 0.000001], first_arm: Left,
        legs: [
            Leg([-0.109732, 0.0, -0.055837], [0.049937, 0.0, -0.035835], [0.392729, 0.444624], None),
            Leg([-0.109731, 0.0, 0.055835], [0.049936, 0.0, 0.035837], [0.392729, 0.444608], None),
        ],
        arms: [
            Arm([-0.125631, 0.0, -0.055834], [0.016951, 0.0, -0.16859], [0.24253, 0.250658]),
            Arm([-0.125632, 0.0, 0.055838], [0.016945, 0.0, 0.168566], [0.242525, 0.250665]),
        ],
    })),
    ("SYP", Dimensions::Human(Human {
        root_height: 1.107851, pelvis: 0.22, spine: 0.33, look: 0.21,
        head: [-0.01, 0.0, 0.0], first_arm: Left,
        legs: Leg([-0.07, 0.0, -0.045], [0.03, 0.0, -0.041], [0.39, 0.44], Some([0.0, 0.0, 0.0])).pair(),
        arms: [
            Arm([-0.092514, 0.000127, -0.065], [0.03645, -0.000103, -0.082004], [0.248, 0.247003]),
            Arm([-0.092514, 0.000127, 0.065], [0.03645, -0.000103, 0.082004], [0.245798, 0.249412]),
        ],
    })),
    ("YKI", Dimensions::Human(RYO)),
    ("woman-14", Dimensions::Human(Human {
        root_height: 1.155605, pelvis: 0.22, spine: 0.33, look: 0.21,
        head: [-0.01, 0.0, 0.0], first_arm: Left,
        legs: Leg([-0.07, 0.0, -0.045], [0.03, 0.0, -0.041], [0.39, 0.44], None).pair(),
        arms: [
            Arm([-0.092514, 0.000127, -0.065], [0.03645, -0.000103, -0.082004], [0.248, 0.247003]),
            Arm([-0.092514, 0.000127, 0.065], [0.03645, -0.000103, 0.082004], [0.245798, 0.249412]),
        ],
    })),
    ("SIN", Dimensions::Human(Human {
        root_height: 1.052724, pelvis: 0.210507, spine: 0.33, look: 0.210137,
        head: [-0.01807, 0.0, 0.0], first_arm: Left,
        legs: Leg([-0.07, 0.0, -0.045], [0.03, 0.0, -0.036428], [0.370992, 0.418188], None).pair(),
        arms: Arm([-0.092514, 0.000127, -0.065], [0.022574, -0.000103, -0.08], [0.235407, 0.234619]).pair(),
    })),
    ("CAT", Dimensions::Animal(Animal { controls: CAT, knee: -1.0, elbow: -1.0 })),
    ("YAG", Dimensions::Animal(Animal { controls: GOAT, knee: -1.0, elbow: 1.0 })),
    ("DOG", Dimensions::Animal(Animal { controls: DOG, knee: -1.0, elbow: -1.0 })),
    ("PNW", Dimensions::Human(Human {
        root_height: 1.048932, pelvis: 0.210507, spine: 0.350495, look: 0.210085,
        head: [0.0, 0.0, 0.0], first_arm: Right,
        legs: Leg([-0.063235, 0.0, -0.045], [0.036766, 0.0, -0.056428], [0.391389, 0.380132], None).pair(),
        arms: Arm([-0.082514, 0.0, -0.065], [0.02257, -0.000103, -0.11], [0.274265, 0.210981]).pair(),
    })),
    ("KCT", Dimensions::Animal(Animal { controls: KITTEN, knee: -1.0, elbow: -1.0 })),
];

#[rustfmt::skip]
const RYO: Human = Human {
    root_height: 1.1504, pelvis: 0.251262, spine: 0.380852, look: 0.209385,
    head: [0.0, 0.000001, 0.000001], first_arm: Left,
    legs: [
        Leg([-0.109732, 0.0, -0.055837], [0.049937, 0.0, -0.035835], [0.392729, 0.444624], Some([0.0, -0.08824, -0.115665])),
        Leg([-0.109731, 0.0, 0.055835], [0.049936, 0.0, 0.035837], [0.392729, 0.444608], Some([-0.000001, -0.08824, -0.115665])),
    ],
    arms: [
        Arm([-0.125631, 0.0, -0.055834], [0.016951, 0.0, -0.16859], [0.24253, 0.250658]),
        Arm([-0.125632, 0.0, 0.055838], [0.016945, 0.0, 0.168566], [0.242525, 0.250665]),
    ],
};

#[rustfmt::skip]
const CAT: &[Control] = &[
    Control::new(Root, 0).at([0.0, 0.288388, 0.0]),
    Control::new(PelvisBase, 0).turned([0, 16384, 0]),
    Control::new(Pelvis, 1).turned([0, 0, -32655]),
    Control::new(PelvisEnd, 2).at([0.161813, 0.0, 0.0]),
    Control::new(HipMount(Left), 3).at([-0.006694, 0.059265, -0.065249]).turned([0, 0, -112]),
    Control::new(LegBase(Left), 4).at([0.005259, 0.07557, 0.002031]).turned([0, 0, 32767]),
    Control::new(Thigh(Left), 5).turned([0, 0, -23773]),
    Control::new(Shin(Left), 6).at([0.08168, 0.0, 0.0]).turned([0, 0, 14387]),
    Control::new(AnkleEnd(Left), 7).at([0.076931, 0.0, 0.0]),
    Control::new(Foot(Left), 8),
    Control::new(Tail1, 3).at([0.093352, -0.006989, 0.0]).turned([16327, -16383, 16327]),
    Control::new(Tail2, 16).at([0.0, 0.0, 0.068277]),
    Control::new(TailTip, 17).at([0.0, 0.0, 0.084533]),
    Control::new(SpineBase, 0).turned([0, 16384, 0]),
    Control::new(Spine, 19).turned([0, 0, 210]),
    Control::new(ChestEnd, 20).at([0.164453, 0.0, 0.0]),
    Control::new(NeckBase, 21).at([0.000124, -0.009239, 0.0]).turned([0, 0, 3]),
    Control::new(Neck, 22).turned([0, 0, 5118]),
    Control::new(NeckEnd, 23).at([0.100537, 0.0, 0.0]),
    Control::new(HeadBase, 24).at([-0.015596, 0.010261, 0.0]).turned([14962, -16383, 30207]),
    Control::new(Head, 25).turned([0, 4485, 16384]),
    Control::new(LookEnd, 26).at([0.128778, 0.0, 0.0]),
    Control::new(HeadMarker, 26).at([0.018925, 0.0, 0.003676]),
    Control::new(Clavicle(Left), 21).at([-0.014286, -0.032439, -0.03969]).turned([0, 0, 13768]),
    Control::new(ArmBase(Left), 29).at([-0.032869, -0.01402, -0.026024]).turned([0, 0, -13768]),
    Control::new(UpperArm(Left), 30).turned([0, 0, -21466]),
    Control::new(Forearm(Left), 31).at([0.11812, 0.0, 0.0]).turned([0, 0, 10118]),
    Control::new(WristEnd(Left), 32).at([0.116421, 0.0, 0.0]),
    Control::new(Hand(Left), 33),
];

#[rustfmt::skip]
const GOAT: &[Control] = &[
    Control::new(Root, 0).at([0.0, 0.444074, 0.0]),
    Control::new(PelvisBase, 0).turned([0, 16384, 0]),
    Control::new(Pelvis, 1).turned([0, 0, 32705]),
    Control::new(PelvisEnd, 2).at([0.186699, 0.0, 0.0]),
    Control::new(HipMount(Right), 3).at([-0.007013, 0.062594, 0.064843]).turned([0, 0, 20096]),
    Control::new(LegBase(Right), 4).at([-0.030542, -0.042891, 0.014194]).turned([0, 0, 16384]),
    Control::new(Thigh(Right), 5).turned([0, 0, -23515]),
    Control::new(Shin(Right), 6).at([0.214488, 0.0, 0.0]).turned([0, 0, 6249]),
    Control::new(AnkleEnd(Right), 7).at([0.162051, 0.0, 0.0]),
    Control::new(Foot(Right), 8),
    Control::new(TailTip, 3).at([0.132162, 0.02496, 0.0]),
    Control::new(SpineBase, 0).turned([0, 16384, 0]),
    Control::new(Spine, 17).turned([0, 0, 1161]),
    Control::new(ChestEnd, 18).at([0.219885, 0.0, 0.0]),
    Control::new(NeckBase, 19).turned([0, 0, 1571]),
    Control::new(Neck, 20).turned([0, 0, 3554]),
    Control::new(NeckEnd, 21).at([0.187014, 0.0, 0.0]),
    Control::new(HeadBase, 22).turned([12989, -16383, 28539]),
    Control::new(Head, 23).turned([0, 5843, 16384]),
    Control::new(LookEnd, 24).at([0.13485, 0.0, 0.0]),
    Control::new(HeadMarker, 24),
    Control::new(Ear(Left), 26).at([-0.025411, 0.040001, 0.030897]),
    Control::new(Ear(Right), 26).at([-0.025411, -0.039999, 0.030897]),
    Control::new(Muzzle, 26).at([0.102355, 0.0, 0.040659]).turned([0, -169, 0]),
    Control::new(Clavicle(Left), 19).at([-0.046691, -0.086763, -0.035959]).turned([0, 0, 15034]),
    Control::new(ArmBase(Left), 30).at([-0.055709, -0.004986, -0.015162]).turned([0, 0, -15403]),
    Control::new(UpperArm(Left), 31).turned([0, 0, -16453]),
    Control::new(Forearm(Left), 32).at([0.172373, 0.0, 0.0]).turned([0, 0, -1370]),
    Control::new(WristEnd(Left), 33).at([0.102754, 0.0, 0.0]),
    Control::new(Hand(Left), 34),
];

#[rustfmt::skip]
const DOG: &[Control] = &[
    Control::new(Root, 0).at([0.0, 0.4, 0.0]),
    Control::new(PelvisBase, 0).turned([0, 16384, 0]),
    Control::new(Pelvis, 1).turned([0, 0, -32655]),
    Control::new(PelvisEnd, 2).at([0.161813, 0.0, 0.0]),
    Control::new(HipMount(Right), 3).at([-0.018098, 0.0249, 0.058999]).turned([0, 0, 13588]),
    Control::new(LegBase(Right), 4).at([0.15458, -0.000339, 0.000039]).turned([0, 0, 22717]),
    Control::new(Thigh(Right), 5).turned([0, 0, -24950]),
    Control::new(Shin(Right), 6).at([0.113611, 0.0, 0.0]).turned([0, 0, 7815]),
    Control::new(AnkleEnd(Right), 7).at([0.095434, 0.0, 0.0]),
    Control::new(Foot(Right), 8),
    Control::new(Tail1, 3).at([0.066502, -0.017601, 0.0]).turned([-32768, -32768, 32632]),
    Control::new(Tail2, 16).at([0.021, -0.032, 0.0]),
    Control::new(TailTip, 17).at([-0.0616, -0.049, 0.0]),
    Control::new(SpineBase, 0).turned([0, 16384, 0]),
    Control::new(Spine, 19).turned([0, 0, -304]),
    Control::new(ChestEnd, 20).at([0.164453, 0.0, 0.0]),
    Control::new(NeckBase, 21).turned([0, 0, 304]),
    Control::new(Neck, 22).turned([0, 0, 8456]),
    Control::new(NeckEnd, 23).at([0.154789, 0.0, 0.0]),
    Control::new(HeadBase, 24).turned([12989, -16383, 28539]),
    Control::new(Head, 25).turned([0, 4485, 16384]),
    Control::new(LookEnd, 26).at([0.134844, 0.0, 0.0]),
    Control::new(HeadMarker, 26),
    Control::new(Ear(Right), 28).at([0.041429, -0.026899, 0.11011]),
    Control::new(Ear(Left), 28).at([0.041429, 0.026901, 0.11011]),
    Control::new(Clavicle(Left), 21).at([-0.006928, -0.054584, -0.064315]).turned([0, 0, 13768]),
    Control::new(ArmBase(Left), 31).at([0.014429, -0.002293, 0.002794]).turned([0, 0, -16384]),
    Control::new(UpperArm(Left), 32).turned([0, 0, -12754]),
    Control::new(Forearm(Left), 33).at([0.181762, 0.0, 0.0]).turned([0, 0, 1448]),
    Control::new(WristEnd(Left), 34).at([0.139954, 0.0, 0.0]),
    Control::new(Hand(Left), 35),
];

#[rustfmt::skip]
const KITTEN: &[Control] = &[
    Control::new(Root, 0).at([0.0, 0.11971, 0.0]),
    Control::new(PelvisBase, 0).turned([0, 16384, 0]),
    Control::new(Pelvis, 1).turned([0, 0, -32767]),
    Control::new(PelvisEnd, 2).at([0.078888, 0.0, 0.0]),
    Control::new(HipMount(Left), 3).at([-0.0171, 0.01872, -0.0261]),
    Control::new(LegBase(Left), 4).at([-0.004759, 0.039024, -0.000063]).turned([0, 0, -29230]),
    Control::new(Thigh(Left), 5).turned([0, 0, -27086]),
    Control::new(Shin(Left), 6).at([0.035788, 0.0, 0.0]).turned([0, 0, 12366]),
    Control::new(AnkleEnd(Left), 7).at([0.030062, 0.0, 0.0]),
    Control::new(Foot(Left), 8),
    Control::new(Tail1, 3).at([0.023202, 0.002661, 0.0]).turned([16383, -16383, 16384]),
    Control::new(Tail2, 16).at([0.0, 0.0, 0.027311]),
    Control::new(TailTip, 17).at([0.0, 0.0, 0.033813]),
    Control::new(SpineBase, 0).turned([0, 16384, 0]),
    Control::new(Spine, 19),
    Control::new(ChestEnd, 20).at([0.083222, 0.0, 0.0]),
    Control::new(NeckBase, 21).turned([0, 0, 304]),
    Control::new(Neck, 22).turned([0, 0, 8456]),
    Control::new(NeckEnd, 23).at([0.018782, 0.0, 0.0]),
    Control::new(HeadBase, 24).turned([12989, -16383, 28539]),
    Control::new(Head, 25).turned([0, 4485, 16384]),
    Control::new(LookEnd, 26).at([0.052563, 0.0, 0.0]),
    Control::new(HeadMarker, 26),
    Control::new(Ear(Left), 28).at([0.009677, 0.0297, 0.035006]).turned([20205, -5156, -18262]),
    Control::new(Ear(Right), 28).at([0.009677, -0.0297, 0.035006]).turned([20205, 5156, -14505]),
    Control::new(Clavicle(Left), 21).at([-0.021943, -0.013566, -0.0162]).turned([0, 0, 13768]),
    Control::new(ArmBase(Left), 31).at([-0.022738, 0.000679, -0.010859]).turned([0, 0, -16384]),
    Control::new(UpperArm(Left), 32).turned([0, 0, -18102]),
    Control::new(Forearm(Left), 33).at([0.038196, 0.0, 0.0]).turned([0, 0, 8964]),
    Control::new(WristEnd(Left), 34).at([0.051508, 0.0, 0.0]),
    Control::new(Hand(Left), 35),
];
