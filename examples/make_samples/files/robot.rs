//! A robot of boxes as FBX, with the habits of real exporters: Z up, pre- and post-rotations, a pivot, mixed rotation
//! orders, a blend shape, an embedded texture, and an empty take before one called `mixamo.com`.
//!
//! In that take's one second it moves half a metre forward, lowers its left arm by 80 degrees and opens its jaw.

use ikbake_formats::fbx::{Fbx, Node, Property, TICKS_PER_SECOND};
use nalgebra::{Matrix3, Matrix4, Rotation3, Vector3};

type Point = [f64; 3];

/// Name, parent, place, the far end of its box, and the box's half width, in metres and glTF's axes. `*` is a side.
const BONES: [(&str, &str, Point, Point, f64); 13] = [
    ("Hips", "", [0.0, 0.95, 0.0], [0.0, 1.0, 0.0], 0.12),
    ("Spine", "Hips", [0.0, 1.1, 0.0], [0.0, 1.15, 0.0], 0.1),
    ("Spine1", "Spine", [0.0, 1.3, 0.0], [0.0, 1.35, 0.0], 0.13),
    ("Neck", "Spine1", [0.0, 1.5, 0.0], [0.0, 1.55, 0.0], 0.04),
    ("Head", "Neck", [0.0, 1.65, 0.0], [0.0, 1.7, 0.0], 0.1),
    ("*Shoulder", "Spine1", [0.08, 1.42, 0.0], [0.16, 1.42, 0.0], 0.04),
    ("*Arm", "*Shoulder", [0.2, 1.42, 0.0], [0.44, 1.42, 0.0], 0.04),
    ("*ForeArm", "*Arm", [0.5, 1.42, 0.0], [0.7, 1.42, 0.0], 0.035),
    ("*Hand", "*ForeArm", [0.75, 1.42, 0.0], [0.86, 1.42, 0.0], 0.03),
    ("*UpLeg", "Hips", [0.09, 0.9, 0.0], [0.09, 0.55, 0.0], 0.06),
    ("*Leg", "*UpLeg", [0.09, 0.5, 0.01], [0.09, 0.14, 0.01], 0.05),
    ("*Foot", "*Leg", [0.09, 0.08, 0.0], [0.09, 0.04, 0.08], 0.04),
    ("*ToeBase", "*Foot", [0.09, 0.03, 0.13], [0.09, 0.03, 0.17], 0.03),
];
/// The joints take these in turn, in degrees.
const PRE_ROTATIONS: [Point; 4] = [[0.0; 3], [0.0, 0.0, 90.0], [90.0, 0.0, 180.0], [-90.0, 90.0, 0.0]];
const POST_ROTATIONS: [Point; 3] = [[0.0; 3], [0.0; 3], [0.0, 90.0, 0.0]];
/// The corners of each face of a box, whose corner N has the bits of N for its X, Y and Z.
const FACES: [[i32; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

/// A file's conventions.
#[derive(Clone, Copy)]
pub struct Style {
    /// The file's axis and sign for each of glTF's X, Y and Z.
    pub axes: [(usize, i32); 3],
    pub centimetres_per_unit: f64,
    pub version: u32,
    /// Whether the jaw has a shape for half open. Blender refuses such files.
    pub in_between: bool,
}

impl Style {
    pub const SAMPLE: Self =
        Self { axes: [(0, 1), (2, 1), (1, -1)], centimetres_per_unit: 1.0, version: 7400, in_between: false };

    fn turn(self) -> Matrix3<f64> {
        Matrix3::from_columns(&self.axes.map(|(axis, sign)| Vector3::ith(axis, sign.into())))
    }

    fn point(self, point: Point) -> Vector3<f64> {
        self.turn() * Vector3::from(point) * 100.0 / self.centimetres_per_unit
    }
}

struct Joint {
    id: i64,
    name: String,
    /// In the file's space.
    place: Vector3<f64>,
    axes: Matrix3<f64>,
    /// Its `Lcl Translation`.
    translation: Vector3<f64>,
    post_rotation: Matrix3<f64>,
}

#[derive(Default)]
struct Scene {
    objects: Vec<Node>,
    links: Vec<Node>,
}

fn entry(name: &str, kind: &str, values: impl IntoIterator<Item = impl Into<Property>>) -> Node {
    let label = match kind {
        "int" => "Integer",
        "double" => "Number",
        "Vector3D" => "Vector",
        "KTime" => "Time",
        _ => "",
    };
    let flags = if kind.starts_with("Lcl") || ["Number", "Color"].contains(&kind) { "A" } else { "" };
    Node::new("P", [name, kind, label, flags].map(Property::from).into_iter().chain(values.into_iter().map(Into::into)))
}

fn entries(entries: impl IntoIterator<Item = Node>) -> Node {
    Node::new("Properties70", []).with(entries)
}

/// Exact, since the angles are whole quarter turns.
fn quarter_turns(degrees: Point) -> Matrix3<f64> {
    let [x, y, z] = degrees.map(f64::to_radians);
    Rotation3::from_euler_angles(x, y, z).matrix().map(|value| value.round() + 0.0)
}

impl Scene {
    /// `kind` is the name of the object's node, its class and its subclass.
    fn add(
        &mut self,
        kind: [&str; 3],
        name: &str,
        owner: Option<i64>,
        children: impl IntoIterator<Item = Node>,
    ) -> i64 {
        let (id, name) = (100 + self.objects.len() as i64, format!("{name}\0\x01{}", kind[1]));
        self.objects.push(Node::new(kind[0], [id.into(), name.as_str().into(), kind[2].into()]).with(children));
        owner.into_iter().for_each(|owner| self.link(id, owner, None));
        id
    }

    fn link(&mut self, child: i64, owner: i64, property: Option<&str>) {
        let ends = [if property.is_some() { "OP" } else { "OO" }.into(), child.into(), owner.into()];
        self.links.push(Node::new("C", ends.into_iter().chain(property.map(Property::from))));
    }

    /// Returns the joints, and the eight corners of each one's box.
    fn skeleton(&mut self, style: Style) -> (Vec<Joint>, Vec<Vector3<f64>>) {
        let (mut joints, mut corners) = (Vec::<Joint>::new(), Vec::new());
        for (name, parent, place, end, half) in BONES {
            for (side, sign) in [("Left", 1.0), ("Right", -1.0)].into_iter().take(1 + name.matches('*').count()) {
                let [place, end] = [place, end].map(|[x, y, z]| [sign * x, y, z]);
                for corner in 0..8 {
                    corners.push(style.point(std::array::from_fn(|axis| match corner >> axis & 1 {
                        0 => place[axis].min(end[axis]) - half,
                        _ => place[axis].max(end[axis]) + half,
                    })));
                }
                let parent = joints.iter().find(|joint| joint.name == parent.replace('*', side));
                joints.push(self.joint(name.replace('*', side), parent, style.point(place), joints.len()));
            }
        }
        (joints, corners)
    }

    fn joint(&mut self, name: String, parent: Option<&Joint>, place: Vector3<f64>, number: usize) -> Joint {
        let (owner, origin, above) =
            parent.map_or((0, Vector3::zeros(), Matrix3::identity()), |it| (it.id, it.place, it.axes));
        let (pre, post) = (PRE_ROTATIONS[number % 4], POST_ROTATIONS[number % 3]);
        let own = quarter_turns(pre) * quarter_turns(post).transpose();
        let offset = above.transpose() * (place - origin);
        let pivot = if name == "Head" { -offset / 4.0 } else { Vector3::zeros() };
        let translation = offset - pivot + own * pivot;
        let properties = entries([
            entry("RotationPivot", "Vector3D", Point::from(pivot)),
            entry("RotationOrder", "enum", [number as i32 % 6]),
            entry("PreRotation", "Vector3D", pre),
            entry("PostRotation", "Vector3D", post),
            entry("RotationActive", "bool", [1]),
            entry("DefaultAttributeIndex", "int", [0]),
            entry("Lcl Translation", "Lcl Translation", Point::from(translation)),
        ]);
        let model = [Node::value("Version", 232), properties];
        let id = self.add(["Model", "Model", "LimbNode"], &format!("robot:{name}"), Some(owner), model);
        self.add(["NodeAttribute", "NodeAttribute", "LimbNode"], "", Some(id), [Node::value("TypeFlags", "Skeleton")]);
        Joint { id, name, place, axes: above * own, translation, post_rotation: quarter_turns(post) }
    }

    /// Returns the id of the jaw's channel.
    fn body(&mut self, style: Style, joints: &[Joint], corners: &[Vector3<f64>]) -> i64 {
        let (mut polygons, mut uvs) = (Vec::new(), Vec::<f64>::new());
        for (first, [a, b, c, d]) in (0..corners.len() as i32).step_by(8).flat_map(|first| FACES.map(|it| (first, it)))
        {
            let [b, d] = if style.turn().determinant() < 0.0 { [d, b] } else { [b, d] };
            polygons.extend([first + a, first + b, first + c, !(first + d)]);
        }
        (0..corners.len()).for_each(|corner| uvs.extend([0.5, 0.1 + 0.8 * (corner >> 1 & 1) as f64]));
        let layer = |name: &str, mapping: &str, reference: &str, values: Node| {
            let modes = [("Name", ""), ("MappingInformationType", mapping), ("ReferenceInformationType", reference)];
            let modes = modes.map(|(name, mode)| Node::value(name, mode));
            Node::value(name, 0).with([Node::value("Version", 101)].into_iter().chain(modes).chain([values]))
        };
        let listed = ["LayerElementUV", "LayerElementMaterial"]
            .map(|name| Node::new("LayerElement", []).with([Node::value("Type", name), Node::value("TypedIndex", 0)]));
        let geometry = [
            Node::value("Vertices", &Vec::from_iter(corners.iter().flatten().copied())[..]),
            Node::value("PolygonVertexIndex", &polygons[..]),
            Node::value("GeometryVersion", 124),
            layer("LayerElementUV", "ByVertice", "Direct", Node::value("UV", &uvs[..])),
            layer("LayerElementMaterial", "AllSame", "IndexToDirect", Node::value("Materials", &[0][..])),
            Node::value("Layer", 0).with([Node::value("Version", 100)].into_iter().chain(listed)),
        ];
        let model = [Node::value("Version", 232), entries([entry("DefaultAttributeIndex", "int", [0])])];
        let model = self.add(["Model", "Model", "Mesh"], "Body", Some(0), model);
        let geometry = self.add(["Geometry", "Geometry", "Mesh"], "Body", Some(model), geometry);
        self.paint(model);

        let skin = self.add(["Deformer", "Deformer", "Skin"], "", Some(geometry), [Node::value("Version", 101)]);
        for (joint, first) in joints.iter().zip((0..).step_by(8)) {
            let bound = joint.axes.to_homogeneous().append_translation(&joint.place);
            let inverse = joint.axes.transpose().to_homogeneous() * Matrix4::new_translation(&-joint.place);
            let cluster = [
                Node::value("Version", 100),
                Node::value("Indexes", &Vec::<i32>::from_iter(first..first + 8)[..]),
                Node::value("Weights", &[1.0f64; 8][..]),
                Node::value("Transform", inverse.as_slice()),
                Node::value("TransformLink", bound.as_slice()),
            ];
            let cluster = self.add(["Deformer", "SubDeformer", "Cluster"], "", Some(skin), cluster);
            self.link(joint.id, cluster, None);
        }

        let face =
            self.add(["Deformer", "Deformer", "BlendShape"], "face", Some(geometry), [Node::value("Version", 100)]);
        let first = usize::from(!style.in_between);
        let channel = [
            Node::value("Version", 100),
            entries([entry("DeformPercent", "Number", [0.0])]),
            Node::value("FullWeights", &[50.0f64, 100.0][first..]),
        ];
        let jaw = self.add(["Deformer", "SubDeformer", "BlendShapeChannel"], "face.jaw", Some(face), channel);
        let head = 8 * joints.iter().position(|joint| joint.name == "Head").unwrap_or_default() as i32;
        for &(name, offset) in &[("half open", [0.0, -0.02, 0.03]), ("jaw", [0.0, -0.06, 0.03])][first..] {
            let shape = [
                Node::value("Version", 100),
                Node::value("Indexes", &[head + 4, head + 5][..]),
                Node::value("Vertices", &style.point(offset).as_slice().repeat(2)[..]),
            ];
            self.add(["Geometry", "Geometry", "Shape"], name, Some(jaw), shape);
        }
        jaw
    }

    /// Orange above and slate below, from an embedded TGA of two pixels.
    fn paint(&mut self, model: i64) {
        const IMAGE: [u8; 24] = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 2, 0, 24, 0, 110, 90, 70, 40, 140, 240];
        let path = |name| Node::value(name, "C:\\work\\robot\\Paint.tga");
        let colours = [entry("DiffuseColor", "Color", [0.0; 3]), entry("TransparencyFactor", "Number", [1.0])];
        let material = [Node::value("Version", 102), Node::value("ShadingModel", "lambert"), entries(colours)];
        let material = self.add(["Material", "Material", ""], "paint", Some(model), material);
        let texture = self.add(["Texture", "Texture", ""], "paint", None, [path("FileName"), path("RelativeFilename")]);
        self.link(texture, material, Some("DiffuseColor"));
        let video = [path("Filename"), path("RelativeFilename"), Node::value("Content", Property::Raw(IMAGE.into()))];
        self.add(["Video", "Video", "Clip"], "paint", Some(texture), video);
    }

    /// Returns the id of its layer.
    fn take(&mut self, name: &str) -> i64 {
        let span = [entry("LocalStart", "KTime", [0i64]), entry("LocalStop", "KTime", [TICKS_PER_SECOND])];
        let stack = self.add(["AnimationStack", "AnimStack", ""], name, None, [entries(span)]);
        self.add(["AnimationLayer", "AnimLayer", ""], "Layer0", Some(stack), [])
    }

    /// Has a property run straight from some values to others.
    fn animate(&mut self, layer: i64, (owner, property): (i64, &str), from: &[f64], to: &[f64]) {
        let parts = if from.len() == 3 { &["d|X", "d|Y", "d|Z"][..] } else { &["d|DeformPercent"] };
        let defaults = entries(parts.iter().zip(from).map(|(part, &value)| entry(part, "Number", [value])));
        let node = self.add(["AnimationCurveNode", "AnimCurveNode", ""], property, Some(layer), [defaults]);
        self.link(node, owner, Some(property));
        for ((part, &from), &to) in parts.iter().zip(from).zip(to) {
            let keys = [
                Node::value("Default", from),
                Node::value("KeyVer", 4008),
                Node::value("KeyTime", &[0, TICKS_PER_SECOND][..]),
                Node::value("KeyValueFloat", &[from as f32, to as f32][..]),
                Node::value("KeyAttrFlags", &[4][..]),
                Node::value("KeyAttrDataFloat", &[0.0f32; 4][..]),
                Node::value("KeyAttrRefCount", &[2][..]),
            ];
            let curve = self.add(["AnimationCurve", "AnimCurve", ""], "", None, keys);
            self.link(curve, node, Some(part));
        }
    }
}

pub fn file(style: Style) -> Fbx {
    let mut scene = Scene::default();
    let (joints, corners) = scene.skeleton(style);
    let jaw = scene.body(style, &joints, &corners);
    scene.take("Take 001");
    let layer = scene.take("mixamo.com");
    let (hips, arm) = (&joints[0], joints.iter().find(|joint| joint.name == "LeftArm").unwrap_or(&joints[0]));
    let ahead = hips.translation + style.point([0.0, 0.0, 0.5]);
    scene.animate(layer, (hips.id, "Lcl Translation"), hips.translation.as_slice(), ahead.as_slice());
    let forward = style.turn() * Vector3::z() * style.turn().determinant();
    let lowered = (arm.axes * arm.post_rotation).transpose() * forward * -80.0;
    scene.animate(layer, (arm.id, "Lcl Rotation"), &[0.0; 3], lowered.as_slice());
    scene.animate(layer, (jaw, "DeformPercent"), &[0.0], &[100.0]);

    let mut settings =
        vec![entry("UnitScaleFactor", "double", [style.centimetres_per_unit]), entry("TimeMode", "enum", [6])];
    for (name, (axis, sign)) in ["CoordAxis", "UpAxis", "FrontAxis"].into_iter().zip(style.axes) {
        settings.extend([entry(name, "int", [axis as i32]), entry(&format!("{name}Sign"), "int", [sign])]);
    }
    let kinds = std::collections::BTreeSet::from_iter(scene.objects.iter().map(|object| object.name.clone()));
    let kinds =
        kinds.into_iter().map(|kind| Node::value("ObjectType", Property::Text(kind)).with([Node::value("Count", 1)]));
    let mut file = Fbx { version: style.version, ..Fbx::new("ikbake's sample generator") };
    file.root.child_mut("FBXHeaderExtension").child_mut("FBXVersion").set_value(style.version as i32);
    file.root.children.extend([
        Node::new("GlobalSettings", []).with([Node::value("Version", 1000), entries(settings)]),
        Node::new("Definitions", []).with(kinds),
        Node::new("Objects", []).with(scene.objects),
        Node::new("Connections", []).with(scene.links),
    ]);
    file
}
