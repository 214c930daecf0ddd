//! The rig that plays a motion with no model: MMD's standard bones and the semi-standard ones.
//!
//! The dimensions are those of Animasa's Miku (version 2), on which most dances were made, rounded.
//! The semi-standard bones are placed as is usual.

use ikbake_formats::mmd::Index;
use ikbake_formats::mmd::pmx::{Append, Bone, Ik, IkLink};

/// A name, its parent's and its position, in MMD's space. `*` stands for the side, and rows give the left.
type Row = (&'static str, &'static str, [f32; 3]);

const TRUNK: &[Row] = &[
    ("全ての親", "", [0.0, 0.0, 0.0]),
    ("センター", "全ての親", [0.0, 8.0, 0.0]),
    ("グルーブ", "センター", [0.0, 8.2, 0.0]),
    ("腰", "グルーブ", [0.0, 12.0, 0.25]),
    ("下半身", "腰", [0.0, 13.24, -0.26]),
    ("上半身", "腰", [0.0, 13.3, -0.26]),
    ("上半身2", "上半身", [0.0, 14.3, -0.2]),
    ("上半身3", "上半身2", [0.0, 15.2, -0.1]),
    ("首", "上半身3", [0.0, 16.42, 0.0]),
    ("頭", "首", [0.0, 16.8, 0.0]),
    ("頭先", "頭", [0.0, 19.0, 0.0]),
    ("両目", "頭", [0.0, 17.86, -0.35]),
];

const SIDE: &[Row] = &[
    ("*目", "頭", [0.35, 17.86, -0.35]),
    ("*肩P", "上半身3", [0.14, 16.13, 0.26]),
    ("*肩", "*肩P", [0.14, 16.13, 0.26]),
    ("*肩C", "*肩", [0.89, 15.69, 0.32]),
    ("*腕", "*肩C", [0.89, 15.69, 0.32]),
    ("*腕捩", "*腕", [2.24, 14.92, 0.3]),
    ("*ひじ", "*腕捩", [3.59, 14.15, 0.28]),
    ("*手捩", "*ひじ", [4.43, 13.44, 0.275]),
    ("*手首", "*手捩", [5.27, 12.73, 0.27]),
    ("*親指０", "*手首", [5.38, 12.5, 0.1]),
    ("*親指１", "*親指０", [5.6, 12.18, -0.19]),
    ("*親指２", "*親指１", [5.83, 11.89, -0.35]),
    ("*親指先", "*親指２", [6.08, 11.66, -0.49]),
    ("*人指１", "*手首", [6.13, 11.97, 0.05]),
    ("*人指２", "*人指１", [6.41, 11.78, 0.05]),
    ("*人指３", "*人指２", [6.62, 11.6, 0.04]),
    ("*人指先", "*人指３", [6.91, 11.43, 0.05]),
    ("*中指１", "*手首", [6.15, 11.96, 0.23]),
    ("*中指２", "*中指１", [6.49, 11.77, 0.23]),
    ("*中指３", "*中指２", [6.74, 11.57, 0.22]),
    ("*中指先", "*中指３", [7.02, 11.39, 0.22]),
    ("*薬指１", "*手首", [6.15, 11.94, 0.4]),
    ("*薬指２", "*薬指１", [6.38, 11.75, 0.4]),
    ("*薬指３", "*薬指２", [6.62, 11.59, 0.4]),
    ("*薬指先", "*薬指３", [6.89, 11.44, 0.4]),
    ("*小指１", "*手首", [6.01, 11.92, 0.58]),
    ("*小指２", "*小指１", [6.24, 11.77, 0.57]),
    ("*小指３", "*小指２", [6.38, 11.65, 0.56]),
    ("*小指先", "*小指３", [6.63, 11.51, 0.55]),
    ("腰キャンセル*", "下半身", [0.8, 10.75, -0.07]),
    ("*足", "腰キャンセル*", [0.8, 10.75, -0.07]),
    ("*ひざ", "*足", [0.67, 5.93, -0.05]),
    ("*足首", "*ひざ", [0.88, 1.34, 0.0]),
    ("*つま先", "*足首", [0.93, 0.0, -2.46]),
    ("*足D", "腰キャンセル*", [0.8, 10.75, -0.07]),
    ("*ひざD", "*足D", [0.67, 5.93, -0.05]),
    ("*足首D", "*ひざD", [0.88, 1.34, 0.0]),
    ("*足先EX", "*足首D", [0.91, 0.35, -1.55]),
    ("*足IK親", "全ての親", [0.88, 0.0, 0.0]),
    ("*足ＩＫ", "*足IK親", [0.88, 1.34, 0.0]),
    ("*つま先ＩＫ", "*足ＩＫ", [0.93, 0.0, -2.46]),
];

/// A bone, the one whose rotation it takes, and the ratio.
const APPENDS: [(&str, &str, f32); 6] = [
    ("*目", "両目", 1.0),
    ("*肩C", "*肩P", -1.0),
    ("腰キャンセル*", "腰", -1.0),
    ("*足D", "*足", 1.0),
    ("*ひざD", "*ひざ", 1.0),
    ("*足首D", "*足首", 1.0),
];

/// A twist bone, and the one that its axis points at.
const TWISTS: [(&str, &str); 2] = [("*腕捩", "*ひじ"), ("*手捩", "*手首")];

pub(super) fn bones() -> Vec<Bone> {
    const SIDES: [(&str, f32); 2] = [("左", 1.0), ("右", -1.0)];
    let parts = [(TRUNK, ("", 1.0)), (SIDE, SIDES[0]), (SIDE, SIDES[1])];
    let rows = || parts.iter().flat_map(|&(rows, side)| rows.iter().map(move |row| (row, side)));
    let names: Vec<_> = rows().map(|(row, (side, _))| row.0.replace('*', side)).collect();
    let find = |name: &str, side: &str| names.iter().position(|other| *other == name.replace('*', side));
    let index = |name: &str, side: &str| find(name, side).map_or(Index::NONE, |at| Index::new(at as u32));

    let bones = rows().zip(&names).map(|((&(_, parent, [x, y, z]), (side, sign)), name)| Bone {
        names: name.as_str().into(),
        parent: index(parent, side),
        position: [x * sign, y, z],
        ..Bone::default()
    });
    let mut bones: Vec<_> = bones.collect();
    for (side, _) in SIDES {
        let at = |name| find(name, side).expect("the tables name only their own bones");
        for (name, source, ratio) in APPENDS {
            bones[at(name)].append =
                Some(Append { source: index(source, side), ratio, rotation: true, ..Append::default() });
        }
        for (name, next) in TWISTS {
            let (from, to) = (bones[at(name)].position, bones[at(next)].position);
            bones[at(name)].fixed_axis = Some(std::array::from_fn(|axis| to[axis] - from[axis]));
        }
        let link = |name, limits| IkLink { bone: index(name, side), limits };
        let knee = Some([-180.0f32, -0.5].map(|degrees| [degrees.to_radians(), 0.0, 0.0]));
        let links = vec![link("*ひざ", knee), link("*足", None)];
        bones[at("*足ＩＫ")].ik = Some(Ik { effector: index("*足首", side), loops: 40, step_angle: 2.0, links });
        let links = vec![link("*足首", None)];
        bones[at("*つま先ＩＫ")].ik =
            Some(Ik { effector: index("*つま先", side), loops: 3, step_angle: 4.0, links });
    }
    bones
}
