//! Real skeletons, against model-labelled maps.

use fastrand::Rng;
use ikbake::body::mapping::{BoneMap, Evidence, Unmapped, map_bones};
use ikbake::import::{Access, Character};
use ikbake::math::{Placed, Quat, Vec3, transform};
use ikbake::rig::{Bone, Joint, JointId, Rig, Shown, Side, SkinVertex};
use ikbake_formats::bvh::{Bvh, Channel};
use ikbake_formats::mmd::pmx::Pmx;
use serde_json::Value;

use super::figure::{between, rearranged, square_turn};
use super::{Names, edited};
use crate::stages::support::{read_json, test_data};

#[derive(Clone)]
struct Sample {
    file: String,
    rig: Rig,
    in_skin: Vec<bool>,
    has_mesh: Vec<bool>,
    vertices: Vec<SkinVertex>,
    /// Each joint's name and its index in the file, which edits to the rig leave alone.
    labels: Vec<(String, Option<usize>)>,
    expected: Value,
}

impl Sample {
    fn all() -> Vec<Self> {
        let maps = read_json(test_data("expected/bone-maps.json"));
        let files = maps["files"].as_object().unwrap().iter();
        files.map(|(file, expected)| Self::open(file, expected)).collect()
    }

    fn open(file: &str, expected: &Value) -> Self {
        let path = test_data(&format!("corpus/{file}"));
        let (rig, in_skin, has_mesh, vertices, indices): (_, _, _, _, Vec<_>) = if file.ends_with(".bvh") {
            let bvh = Bvh::read(&std::fs::read(path).unwrap()).unwrap();
            let rig = bvh_rig(&bvh, expected["pose"] == "none");
            let indices = (0..rig.joints().len()).map(|id| (id < bvh.header.joints.len()).then_some(id)).collect();
            (rig, Vec::new(), Vec::new(), Vec::new(), indices)
        } else {
            let character = Character::open(path, Access::default()).unwrap();
            let links = || character.links().iter();
            (
                character.skeleton().clone(),
                links().map(|link| link.in_skin).collect(),
                links().map(|link| link.has_mesh).collect(),
                character.skin().unwrap(),
                links().map(|link| Some(link.node)).collect(),
            )
        };
        let labels = rig.joints().iter().map(|joint| joint.name.clone()).zip(indices).collect();
        Self { file: file.into(), rig, in_skin, has_mesh, vertices, labels, expected: expected.clone() }
    }

    fn edited(&self, edit: impl FnMut(&mut Joint)) -> Self {
        Self { rig: edited(&self.rig, edit), ..self.clone() }
    }

    fn map(&self) -> Result<BoneMap, Unmapped> {
        let Self { in_skin, has_mesh, vertices, .. } = self;
        map_bones(&self.rig, &Evidence { in_skin, has_mesh, vertices, ..Evidence::default() })
    }

    /// Turned, scaled and reordered.
    fn rearranged(&self, rng: &mut Rng, turn: Quat, scale: f32) -> Self {
        let (rig, moved) = rearranged(&self.rig, rng, turn, scale);
        let mut sample = Self { rig, ..self.clone() };
        for (old, &new) in moved.iter().enumerate() {
            sample.labels[new] = self.labels[old].clone();
            if !self.in_skin.is_empty() {
                (sample.in_skin[new], sample.has_mesh[new]) = (self.in_skin[old], self.has_mesh[old]);
            }
        }
        for vertex in &mut sample.vertices {
            vertex.position = turn * vertex.position * scale;
            vertex.joints = vertex.joints.map(|joint| moved[joint as usize] as u32);
        }
        sample
    }

    /// How its map differs from the expected one. `turn` is how it was turned, if its axes are to be checked.
    fn faults(&self, turn: Option<Quat>) -> Vec<String> {
        let map = match (self.map(), self.expected["humanoid"] == true) {
            (Ok(map), true) => map,
            (Err(Unmapped::NotHumanoid(_)), false) => return Vec::new(),
            (other, _) => return vec![format!("{}: {other:?}", self.file)],
        };
        let mut faults = Vec::new();
        for bone in Bone::all().filter(|bone| !matches!(bone, Bone::Finger(..) | Bone::Eye(_) | Bone::Jaw)) {
            let found = map.bones.get(&bone).copied();
            if !self.accepts(bone, found) {
                faults.push(format!("{}: {bone} is {:?}", self.file, found.map(|joint| &self.labels[joint])));
            }
        }
        for (key, axis) in [("up", Vec3::y()), ("facing", Vec3::z())] {
            let [sign, letter] = self.expected[key].as_str().unwrap().as_bytes() else { panic!("an axis") };
            let expected = Vec3::ith(usize::from(letter - b'X'), if *sign == b'+' { 1.0 } else { -1.0 });
            if turn.is_some_and(|turn| (map.axes * axis - turn * expected).norm() > 1e-3) {
                faults.push(format!("{}: {key} is {:?}", self.file, map.axes * axis));
            }
        }
        faults
    }

    fn accepts(&self, bone: Bone, found: Option<JointId>) -> bool {
        let (key, label) = (bone.to_string(), found.map(|joint| &self.labels[joint]));
        let expected = self.expected["indices"][&key].as_u64().map(|index| index as usize);
        let Some((name, index)) = label else { return expected.is_none() };
        let lists = |list: &Value, item: Value| list.as_array().is_some_and(|list| list.contains(&item));
        let by_convention = matches!(bone, Bone::Spine | Bone::Chest | Bone::UpperChest | Bone::Neck);
        *index == expected
            || lists(&self.expected["also_ok"][&key], name.as_str().into())
            || by_convention && lists(&self.expected["torso_chain"], (*index).into())
    }
}

/// The zero pose or frame 0, with the End Sites after all the joints.
fn bvh_rig(bvh: &Bvh, posed: bool) -> Rig {
    let mut values = bvh.values.iter().filter(|_| posed);
    let (mut joints, mut tips) = (Vec::new(), Vec::new());
    for (id, joint) in bvh.header.joints.iter().enumerate() {
        let (mut position, mut rotation) = (Vec3::from(joint.offset), Quat::identity());
        for (channel, value) in joint.channels.iter().zip(&mut values) {
            match *channel {
                Channel::Position(axis) => position[axis as usize] = *value,
                Channel::Rotation(axis) => rotation *= Quat::new(Vec3::ith(axis as usize, value.to_radians())),
            }
        }
        joints.push(Joint::new(&joint.name, joint.parent, transform(position, rotation)));
        let tip = |&offset| Joint::new("", Some(id), transform(Vec3::from(offset), Quat::identity()));
        tips.extend(joint.end_sites.iter().map(|offset| Joint { shown: Shown::Hidden, ..tip(offset) }));
    }
    Rig::new("bvh", [joints, tips].concat(), Vec::new(), &[]).unwrap()
}

fn assert_agree(samples: impl IntoIterator<Item = Sample>) {
    let faults: Vec<_> = samples.into_iter().flat_map(|sample| sample.faults(Some(Quat::identity()))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn undeclared() -> impl Iterator<Item = Sample> {
    Sample::all().into_iter().map(|mut sample| {
        // One file declares the end of its head as the head.
        if sample.expected["bones"]["head"] == "ENDSITE" {
            sample.expected["also_ok"]["head"] = vec!["head"].into();
        }
        sample.edited(|joint| joint.role = None)
    })
}

#[test]
#[ignore = "needs the corpus"]
fn files_agree_as_they_are_and_without_declared_maps() {
    assert_agree(Sample::all().into_iter().chain(undeclared()));
}

#[test]
#[ignore = "needs the corpus"]
fn files_agree_without_names() {
    assert_agree(undeclared().map(|sample| sample.edited(|joint| joint.name.clear())));
}

#[test]
#[ignore = "needs the corpus"]
fn files_agree_when_turned_scaled_reordered_and_misnamed() {
    let (rng, mut faults) = (&mut Rng::with_seed(1), Vec::new());
    for sample in undeclared() {
        for names in [Names::Kept, Names::Erased, Names::Shuffled].repeat(4) {
            // Only +Y says which way is up for an animal, or for a figure with stubs for legs.
            let free = sample.expected["leg_length"].is_number();
            let (turn, scale) =
                (if free { square_turn(rng) } else { Quat::identity() }, 10f32.powf(between(rng, -2.0, 2.0)));
            let renamed = Sample { rig: names.apply(&sample.rig, rng), ..sample.clone() };
            let found = renamed.rearranged(rng, turn, scale).faults(Some(turn));
            faults.extend(found.first().map(|fault| format!("{names:?} {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[ignore = "needs the corpus"]
fn files_agree_when_posed() {
    let (rng, mut faults) = (&mut Rng::with_seed(2), Vec::new());
    for sample in undeclared().filter(|sample| sample.expected["leg_length"].is_number()) {
        let Ok(map) = sample.map() else { continue };
        for names in [Names::Kept, Names::Erased].repeat(5) {
            let mut joints = names.apply(&sample.rig, rng).joints().to_vec();
            for (bone, &joint) in &map.bones {
                let most = match bone {
                    Bone::UpperArm(_) | Bone::LowerArm(_) => 0.8,
                    Bone::UpperLeg(_) | Bone::LowerLeg(_) if sample.expected["detached"][0].is_null() => 0.25,
                    Bone::Hand(_) | Bone::Finger(..) => 0.3,
                    Bone::Shoulder(_) | Bone::Chest => 0.1,
                    _ => continue,
                };
                joints[joint].rest.rotation *= Quat::new(Vec3::from_fn(|_, _| between(rng, -most, most)));
            }
            let mut posed = Sample { rig: Rig::new("posed", joints, Vec::new(), &[]).unwrap(), ..sample.clone() };
            let (from, to) = (sample.rig.rest_world(), posed.rig.rest_world());
            for vertex in &mut posed.vertices {
                let moved = |joint: JointId| to[joint].place(from[joint].localize(vertex.position));
                vertex.position = vertex.shares().map(|(joint, weight)| moved(joint) * weight).sum();
            }
            faults.extend(posed.faults(None).first().map(|fault| format!("{names:?} {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// MMD's standard bone names are the truth here.
#[test]
#[ignore = "needs the corpus"]
fn mmd_models_map_to_their_standard_bones() {
    type Sided = fn(Side) -> Bone;
    let sided: [(Sided, _); 7] = [
        (Bone::Shoulder, "肩"),
        (Bone::UpperArm, "腕"),
        (Bone::LowerArm, "ひじ"),
        (Bone::Hand, "手首"),
        (Bone::UpperLeg, "足"),
        (Bone::LowerLeg, "ひざ"),
        (Bone::Foot, "足首"),
    ];
    let sided = sided
        .iter()
        .flat_map(|(bone, name)| [(bone(Side::Left), format!("左{name}")), (bone(Side::Right), format!("右{name}"))]);
    let middle = [(Bone::Hips, "下半身"), (Bone::Spine, "上半身"), (Bone::Neck, "首"), (Bone::Head, "頭")];
    let standard: Vec<_> = sided.chain(middle.map(|(bone, name)| (bone, name.to_owned()))).collect();
    let mut faults = Vec::new();
    for model in ["appearance_miku", "miku_v2_skeleton", "miku_v1", "semi_standard", "gene", "yw_test_model"] {
        let file = std::fs::read(test_data(&format!("corpus/mmd/models/{model}.pmx"))).unwrap();
        let rig = pmx_rig(&Pmx::read(&file).unwrap());
        for names in [Names::Kept, Names::Erased] {
            let map = map_bones(&names.apply(&rig, &mut Rng::with_seed(0)), &Evidence::default()).unwrap();
            for (bone, name) in &standard {
                let found = map.bones.get(bone).map(|&joint| rig.joints()[joint].name.as_str());
                // The legs that deform the mesh copy the standard ones, and serve as well.
                if found.map(|name| name.trim_end_matches('D')) != Some(name) {
                    faults.push(format!("{model}, names {names:?}: {bone} is {found:?}"));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The bones of a model, parents first and right-handed.
fn pmx_rig(model: &Pmx) -> Rig {
    let parent = |&bone: &usize| model.bones[bone].parent.get();
    let position = |bone: usize| Vec3::from(model.bones[bone].position).component_mul(&Vec3::new(1.0, 1.0, -1.0));
    let mut order: Vec<_> = (0..model.bones.len()).collect();
    order.sort_by_key(|&bone| std::iter::successors(Some(bone), parent).count());
    let joints = order.iter().map(|bone| {
        let offset = position(*bone) - parent(bone).map_or(Vec3::zeros(), position);
        let parent = order.iter().position(|&other| Some(other) == parent(bone));
        Joint::new(&model.bones[*bone].names.local, parent, transform(offset, Quat::identity()))
    });
    Rig::new("pmx", joints.collect(), Vec::new(), &[]).unwrap()
}
