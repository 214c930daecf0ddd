//! The figures that rigs with no mesh are dressed in.

use std::path::Path;

use ikbake::export::{Container, Stage};
use ikbake::import::{Access, Character, shenmue_rig};
use ikbake::math::{Quat, Vec3, transform};
use ikbake::rig::{Bone, Joint, Rig, Shown};

/// Checks that a rig's mannequin is a sound file of closed shapes that face outward, and returns its vertices.
fn dressed(rig: &Rig) -> Vec<Vec3> {
    let bytes = Stage::mannequin(rig).finish(Vec::new(), Container::Binary, Path::new(".")).unwrap().to_bytes();
    let gltf = gltf::Gltf::from_slice(&bytes).unwrap();
    let primitive = gltf.meshes().next().unwrap().primitives().next().unwrap();
    let reader = primitive.reader(|_| gltf.blob.as_deref());
    let positions: Vec<_> = reader.read_positions().unwrap().map(Vec3::from).collect();
    assert!(reader.read_normals().unwrap().all(|normal| (Vec3::from(normal).norm() - 1.0).abs() < 1e-4));
    let indices: Vec<_> = reader.read_indices().unwrap().into_u32().collect();
    let corners = indices.as_chunks().0.iter().map(|triangle: &[u32; 3]| triangle.map(|at| positions[at as usize]));
    assert!(corners.map(|[a, b, c]| a.dot(&b.cross(&c))).sum::<f32>() > 0.0, "{} is inside out", rig.name());
    let skin = Character::from_bytes(bytes, "", Access::default()).unwrap().skin().unwrap();
    assert!(skin.iter().zip(&positions).all(|(bound, position)| (bound.position - position).norm() < 1e-4));
    positions
}

fn edited(rig: &Rig, mut edit: impl FnMut(&mut Joint)) -> Rig {
    let mut joints = rig.joints().to_vec();
    joints.iter_mut().for_each(&mut edit);
    Rig::new(rig.name(), joints, Vec::new(), &[]).unwrap()
}

#[test]
fn people_stand_on_flat_soles_and_have_heads() {
    for rig in (0..21).map(|family| shenmue_rig(family).unwrap()) {
        let vertices = dressed(&rig);
        assert!(vertices.len() < 2200, "{} has {} vertices", rig.name(), vertices.len());
        let Some(head) = rig.joint_for(Bone::Head) else { continue };
        assert!(vertices.iter().all(|vertex| vertex.y >= 0.0), "{}", rig.name());
        assert!(vertices.iter().filter(|vertex| vertex.y == 0.0).count() > 30, "{}", rig.name());
        assert!(vertices.iter().any(|vertex| vertex.y > 1.1 * rig.rest_position(head).y), "{}", rig.name());
    }
}

#[test]
fn any_subset_of_roles_makes_a_figure() {
    let (whole, mut random) = (shenmue_rig(0).unwrap(), fastrand::Rng::with_seed(2));
    for _ in 0..100 {
        let vertices = dressed(&edited(&whole, |joint| joint.role = joint.role.filter(|_| random.f32() < 0.8)));
        assert!(vertices.iter().all(|vertex| (-0.1..2.0).contains(&vertex.y) && vertex.xz().norm() < 1.2));
    }
}

#[test]
fn a_person_whose_up_is_z_is_the_same_person() {
    let (upright, turn) = (shenmue_rig(0).unwrap(), Quat::from_euler_angles(std::f32::consts::FRAC_PI_2, 0.0, 0.0));
    let lying =
        edited(&upright, |joint| joint.rest = if joint.parent.is_none() { turn * joint.rest } else { joint.rest });
    assert!(dressed(&upright).iter().zip(dressed(&lying)).all(|(a, b)| (turn * a - b).norm() < 1e-4));
}

#[test]
fn odd_rigs_get_limbs() {
    let joint = |parent, offset: [f32; 3]| Joint::new("joint", parent, transform(offset.into(), Quat::identity()));
    let rig = |joints| Rig::new("odd", joints, Vec::new(), &[]).unwrap();
    let chain = |count: usize, step| (0..count).map(|index| joint(index.checked_sub(1), step)).collect();
    for joints in [chain(1, [0.0; 3]), chain(5, [0.0; 3]), chain(480, [0.01, 0.0, 0.0]), vec![joint(None, [1.0; 3]); 2]]
    {
        assert!(!dressed(&rig(joints)).is_empty());
    }
    // A root on the floor is not joined to the body that it carries.
    let body = vec![
        joint(None, [0.0; 3]),
        joint(Some(0), [0.0, 1.0, 0.0]),
        joint(Some(1), [0.0, 0.0, 0.5]),
        joint(Some(1), [0.0, 0.0, -0.5]),
    ];
    assert!(dressed(&rig(body)).iter().all(|vertex| vertex.y > 0.5));
    let unseen = rig(vec![Joint { shown: Shown::Hidden, ..joint(None, [0.0; 3]) }]);
    assert!(Stage::mannequin(&unseen).finish(Vec::new(), Container::Binary, Path::new(".")).is_ok());
}

#[test]
fn a_file_of_bare_nodes_gets_the_dummy_if_it_is_a_humanoid() {
    let studio = crate::support::Studio::new();
    studio.run(0, "bake samples/moves.motn --clip walk --onto samples/characters/lanky.glb --no-mesh -o bare.glb");
    studio.run(0, "bake bare.glb -o dressed.glb");
    let found = studio.run(0, "inspect bare.glb --json").json();
    let joints = found["rigs"][0]["joints"].as_array().unwrap();
    let source = ikbake::Source::open(studio.locate("bare.glb")).unwrap();
    let with_roles = edited(&source.rigs()[0], |joint| {
        joint.role = joints.iter().find(|it| it["name"] == joint.name).and_then(|it| Bone::named(it["bone"].as_str()?));
    });
    let vertices = Character::open(studio.locate("dressed.glb"), Access::default()).unwrap().skin().unwrap().len();
    assert!(vertices == dressed(&with_roles).len() && vertices != dressed(&source.rigs()[0]).len());
}
