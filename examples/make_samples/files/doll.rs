//! An MMD model of blocks, and a march for it whose legs are moved only by IK. All is in MMD's own space.

use ikbake_formats::mmd::pmx::{Append, Bone, Ik, IkLink, Material, Pmx, Vertex, Weights};
use ikbake_formats::mmd::vmd::{BoneKey, Curves, Vmd};
use ikbake_formats::mmd::{Index, Name};
use nalgebra::{UnitQuaternion, Vector3};

/// The letter that `*` stands for in a name, and the sign of X on that side.
const SIDES: [(&str, f32); 2] = [("左", 1.0), ("右", -1.0)];

/// A bone, and the centre and half size of the block that it carries. Those with a `*` are given for the left.
const BLOCKS: [(&str, [f32; 3], [f32; 3]); 9] = [
    ("下半身", [0.0, 11.3, 0.0], [1.7, 0.8, 0.9]),
    ("上半身", [0.0, 13.9, 0.0], [1.3, 1.7, 0.8]),
    ("頭", [0.0, 17.3, 0.0], [1.2, 1.3, 1.2]),
    ("*腕", [2.6, 15.0, 0.0], [1.3, 0.45, 0.45]),
    ("*ひじ", [5.5, 15.0, 0.0], [1.4, 0.4, 0.4]),
    ("*手首", [7.7, 15.0, 0.0], [0.6, 0.2, 0.5]),
    ("*足D", [1.0, 8.4, 0.0], [0.65, 2.3, 0.65]),
    ("*ひざD", [1.0, 3.5, 0.0], [0.5, 2.4, 0.5]),
    ("*足首D", [1.0, 0.5, -0.7], [0.55, 0.5, 1.3]),
];

/// A humanoid with level arms, twist bones, D bones and leg IK, and no mesh.
pub fn skeleton() -> Pmx {
    let mut model = Pmx::default();
    for (name, parent, height) in [
        ("センター", "", 8.0),
        ("下半身", "センター", 12.0),
        ("上半身", "センター", 12.0),
        ("首", "上半身", 16.0),
        ("頭", "首", 17.0),
    ] {
        add_bone(&mut model, name, parent, [0.0, height, 0.0]);
    }
    SIDES.into_iter().for_each(|(side, sign)| add_side(&mut model, side, sign));
    model
}

fn add_side(model: &mut Pmx, side: &str, sign: f32) {
    let rows = [
        ("*腕", "上半身", [1.0, 15.0, 0.0]),
        ("*腕捩", "*腕", [2.5, 15.0, 0.0]),
        ("*ひじ", "*腕捩", [4.0, 15.0, 0.0]),
        ("*手捩", "*ひじ", [5.5, 15.0, 0.0]),
        ("*手捩1", "*ひじ", [5.0, 15.0, 0.0]),
        ("*手首", "*手捩", [7.0, 15.0, 0.0]),
        ("*足", "下半身", [1.0, 11.0, 0.0]),
        ("*ひざ", "*足", [1.0, 6.0, -0.1]),
        ("*足首", "*ひざ", [1.0, 1.0, 0.0]),
        ("*つま先", "*足首", [1.0, 0.0, -2.0]),
        ("*足D", "下半身", [1.0, 11.0, 0.0]),
        ("*ひざD", "*足D", [1.0, 6.0, -0.1]),
        ("*足首D", "*ひざD", [1.0, 1.0, 0.0]),
        ("*ひざ補助", "*足D", [1.0, 6.0, -0.5]),
        ("*足ＩＫ", "", [1.0, 1.0, 0.0]),
        ("*つま先ＩＫ", "*足ＩＫ", [1.0, 0.0, -2.0]),
    ];
    let sided = |name: &str| name.replace('*', side);
    for (name, parent, [x, y, z]) in rows {
        add_bone(model, &sided(name), &sided(parent), [x * sign, y, z]);
    }
    let appends = [
        ("*足D", "*足", 1.0),
        ("*ひざD", "*ひざ", 1.0),
        ("*足首D", "*足首", 1.0),
        ("*ひざ補助", "*ひざ", 0.5),
        ("*手捩1", "*手捩", 0.5),
    ];
    for (name, source, ratio) in appends {
        let source = index(model, &sided(source));
        bone(model, &sided(name)).append = Some(Append { source, ratio, rotation: true, ..Append::default() });
    }
    bone(model, &sided("*手捩")).fixed_axis = Some([sign, 0.0, 0.0]);
    let [hip, knee, ankle, toe] = ["*足", "*ひざ", "*足首", "*つま先"].map(|name| index(model, &sided(name)));
    let limits = Some([[-3.1, 0.0, 0.0], [-0.01, 0.0, 0.0]]);
    let links = vec![IkLink { bone: knee, limits }, IkLink { bone: hip, limits: None }];
    bone(model, &sided("*足ＩＫ")).ik = Some(Ik { effector: ankle, loops: 40, step_angle: 2.0, links });
    let links = vec![IkLink { bone: ankle, limits: None }];
    bone(model, &sided("*つま先ＩＫ")).ik = Some(Ik { effector: toe, loops: 3, step_angle: 4.0, links });
}

pub fn add_bone(model: &mut Pmx, name: &str, parent: &str, position: [f32; 3]) {
    model.bones.push(Bone { names: name.into(), parent: index(model, parent), position, ..Bone::default() });
}

pub fn index(model: &Pmx, name: &str) -> Index {
    model.bones.iter().position(|bone| bone.names.local == name).map_or(Index::NONE, |at| Index::new(at as u32))
}

pub fn bone<'a>(model: &'a mut Pmx, name: &str) -> &'a mut Bone {
    model.bones.iter_mut().find(|bone| bone.names.local == name).expect("the model has this bone")
}

/// The skeleton, with a block on each main bone.
pub fn model() -> Pmx {
    let mut model = Pmx { names: "doll".into(), ..skeleton() };
    for (name, [x, y, z], half_size) in BLOCKS {
        for (side, sign) in SIDES.into_iter().take(if name.contains('*') { 2 } else { 1 }) {
            let bone = index(&model, &name.replace('*', side));
            add_block(&mut model, bone, Vector3::new(x * sign, y, z), half_size.into());
        }
    }
    let (diffuse, ambient, index_count) = ([0.4, 0.75, 0.7, 1.0], [0.2, 0.35, 0.35], model.indices.len() as u32);
    model.materials.push(Material { names: "paint".into(), diffuse, ambient, index_count, ..Material::default() });
    model
}

fn add_block(model: &mut Pmx, bone: Index, centre: Vector3<f32>, half_size: Vector3<f32>) {
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
        let (normal, first) = (Vector3::ith(axis, sign), model.vertices.len() as u32);
        for (across, up) in [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)] {
            let corner = normal + Vector3::ith((axis + 1) % 3, across * sign) + Vector3::ith((axis + 2) % 3, up);
            model.vertices.push(Vertex {
                position: (centre + corner.component_mul(&half_size)).into(),
                normal: normal.into(),
                uv: [0.0; 2],
                extra_uvs: Vec::new(),
                weights: Weights::One(bone),
                edge_scale: 1.0,
            });
        }
        model.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    }
}

/// Two steps on the spot. Each forearm comes up with the opposite knee.
pub fn march() -> Vmd {
    let mut bones = Vec::new();
    // Each frame, with the sign of the side whose foot is up.
    for (frame, raised) in [(0, 0.0), (10, 1.0), (20, 0.0), (30, -1.0), (40, 0.0)] {
        // The knees stay well bent, since MMD's sweeps leave a nearly straight leg a centimetre off its goal.
        bones.push(moved("センター", frame, [-0.7 * raised, if raised == 0.0 { -1.5 } else { -1.0 }, 0.0]));
        for (side, sign) in SIDES {
            let goal = if raised == sign { [0.0, 3.5, -1.5] } else { [0.0; 3] };
            bones.push(moved(&format!("{side}足ＩＫ"), frame, goal));
            bones.push(turned(&format!("{side}腕"), frame, [0.0, 0.0, -sign], 70.0));
            bones.push(turned(&format!("{side}ひじ"), frame, [0.0, sign, 0.0], 50.0 - 40.0 * raised * sign));
        }
    }
    Vmd { model: Name::new("doll"), bones, ..Vmd::default() }
}

pub fn turn(axis: [f32; 3], degrees: f32) -> [f32; 4] {
    UnitQuaternion::from_scaled_axis(Vector3::from(axis).normalize() * degrees.to_radians()).coords.into()
}

pub fn turned(name: &str, frame: u32, axis: [f32; 3], degrees: f32) -> BoneKey {
    BoneKey { rotation: turn(axis, degrees), ..moved(name, frame, [0.0; 3]) }
}

pub fn moved(name: &str, frame: u32, translation: [f32; 3]) -> BoneKey {
    BoneKey { name: Name::new(name), frame, translation, rotation: [0.0, 0.0, 0.0, 1.0], curves: Curves::default() }
}
