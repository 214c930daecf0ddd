//! Bone mapping, on made-up figures whose bones are known and on real skeletons.

mod corpus;
mod figure;

use std::collections::BTreeMap;

use fastrand::Rng;
use figure::{Figure, between, rearranged, roles, square_turn};
use ikbake::body::mapping::{BoneMap, Evidence, REQUIRED, Unmapped, map_bones};
use ikbake::import::shenmue_rig;
use ikbake::math::{Quat, Vec3, angle_between, transform};
use ikbake::rig::Side::{Left, Right};
use ikbake::rig::{Bone, Joint, JointId, MOST_JOINTS, Rig, Shown};

const FIGURES: u64 = 1000;

/// A rig with each joint edited.
fn edited(rig: &Rig, edit: impl FnMut(&mut Joint)) -> Rig {
    let mut joints = rig.joints().to_vec();
    joints.iter_mut().for_each(edit);
    Rig::new(rig.name(), joints, Vec::new(), &[]).unwrap()
}

fn without_roles(rig: &Rig) -> Rig {
    edited(rig, |joint| joint.role = None)
}

fn map(rig: &Rig, chosen: &[(Bone, Option<JointId>)]) -> Result<BoneMap, Unmapped> {
    map_bones(rig, &Evidence { chosen, ..Evidence::default() })
}

#[derive(Debug, Clone, Copy)]
enum Names {
    Kept,
    Erased,
    Shuffled,
    SidesSwapped,
}

impl Names {
    fn apply(self, rig: &Rig, rng: &mut Rng) -> Rig {
        let mut names: Vec<_> = rig.joints().iter().map(|joint| joint.name.clone()).collect();
        rng.shuffle(&mut names);
        edited(rig, |joint| match self {
            Self::Kept => {}
            Self::Erased => joint.name.clear(),
            Self::Shuffled => joint.name = names.pop().unwrap(),
            Self::SidesSwapped => {
                joint.name = joint.role.map_or(joint.name.clone(), |bone| bone.mirrored().to_string())
            }
        })
    }
}

/// Each random figure that is not mapped exactly, with its first wrong bones.
fn wrong_figures(names: Names) -> Vec<String> {
    let fault = |seed: u64| {
        let rng = &mut Rng::with_seed(!seed);
        let (turn, scale) = (square_turn(rng), 10f32.powf(between(rng, -2.0, 3.0)));
        let truth = rearranged(&Figure::humanoid(seed), rng, turn, scale).0;
        let (expected, found) = match map(&without_roles(&names.apply(&truth, rng)), &[]) {
            Ok(found) => (roles(&truth), found),
            Err(error) => return Some(format!("{seed}: {error:?}")),
        };
        let wrong = Bone::all().filter(|bone| found.bones.get(bone) != expected.get(bone)).take(3);
        let wrong: Vec<_> =
            wrong.map(|bone| (bone, found.bones.get(&bone).map(|&id| &truth.joints()[id].name))).collect();
        let turned = angle_between(found.axes, turn);
        (!wrong.is_empty() || turned > 0.01).then(|| format!("{seed}: {wrong:?}, axes off by {turned:.2}"))
    };
    (0..FIGURES).filter_map(fault).collect()
}

#[test]
fn named_figures_map_exactly_even_with_left_and_right_swapped() {
    for names in [Names::Kept, Names::SidesSwapped] {
        let wrong = wrong_figures(names);
        assert!(wrong.is_empty(), "{names:?}: {wrong:#?}");
    }
}

/// Shape alone cannot always tell: a wing may be built just like an arm without fingers.
#[test]
fn figures_without_usable_names_nearly_all_map_exactly() {
    for names in [Names::Erased, Names::Shuffled] {
        let wrong = wrong_figures(names);
        assert!(wrong.len() as u64 <= FIGURES / 100, "{names:?}: {wrong:#?}");
    }
}

#[test]
fn animals_are_declined_whatever_their_names() {
    for (seed, names) in (0..FIGURES).zip([Names::Kept, Names::Erased].into_iter().cycle()) {
        let verdict = map(&names.apply(&Figure::animal(seed), &mut Rng::with_seed(seed)), &[]);
        assert!(matches!(verdict, Err(Unmapped::NotHumanoid(_))), "{seed}: {verdict:?}");
    }
}

/// Joints hung at random, each from one of the `window` joints before it.
fn random_tree(seed: u64, count: usize, window: usize, size: f32) -> Rig {
    let mut rng = Rng::with_seed(seed);
    let joints = (0..count).map(|id| {
        let offset = Vec3::from_fn(|_, _| between(&mut rng, -size, size));
        Joint::new("", (id > 0).then(|| rng.usize(id.saturating_sub(window)..id)), transform(offset, Quat::identity()))
    });
    Rig::new("tree", joints.collect(), Vec::new(), &[]).unwrap()
}

#[test]
fn random_trees_are_not_figures() {
    let mapped = (0..FIGURES).filter(|&seed| map(&random_tree(seed, 1 + seed as usize % 80, 6, 1.0), &[]).is_ok());
    assert_eq!(mapped.collect::<Vec<_>>(), [0; 0]);
    assert!(map(&random_tree(0, 1000, 6, 0.0), &[]).is_err());
}

#[test]
fn a_figure_is_found_in_the_largest_skeleton() {
    let truth = Figure::humanoid(0);
    let (bones, first) = (roles(&truth), truth.joints().len());
    for window in [100, MOST_JOINTS] {
        let fuzz = random_tree(0, MOST_JOINTS - first, window, 0.005);
        let parent = |joint: &Joint| Some(joint.parent.map_or(bones[&Bone::Head], |id| first + id));
        let fuzz = fuzz.joints().iter().map(|joint| Joint { parent: parent(joint), ..joint.clone() });
        let joints = without_roles(&truth).joints().iter().cloned().chain(fuzz).collect();
        let rig = Rig::new("fuzzy", joints, Vec::new(), &[]).unwrap();
        assert_eq!(map(&rig, &[]).unwrap().bones, bones);
    }
}

#[test]
fn shenmue_people_keep_their_roles_and_its_animals_are_declined() {
    for family in 0..21 {
        let rig = shenmue_rig(family).unwrap();
        match map(&rig, &[]) {
            Err(Unmapped::NotHumanoid(_)) if [16, 17, 18, 20].contains(&family) => {}
            Ok(found) => {
                assert_eq!(found.bones, roles(&rig), "{family}");
                assert!(found.axes.angle() < 1e-3 && found.metres_per_unit == 1.0, "{family}: {found:?}");
            }
            Err(error) => panic!("{family}: {error}"),
        }
    }
}

fn choices(bones: &BTreeMap<Bone, JointId>, wanted: &[Bone]) -> Vec<(Bone, Option<JointId>)> {
    wanted.iter().map(|bone| (*bone, bones.get(bone).copied())).collect()
}

#[test]
fn a_few_choices_lead_to_the_rest() {
    // Of four arms, the user picks the lower two by their forearms.
    for seed in 0..50 {
        let single = Figure::humanoid(seed);
        let (bones, mut joints) = (roles(&single), without_roles(&single).joints().to_vec());
        let mut copies = BTreeMap::new();
        for (id, joint) in joints.clone().into_iter().enumerate() {
            let mut copy = joint.clone();
            match joint.parent.and_then(|parent| copies.get(&parent)) {
                Some(&parent) => copy.parent = Some(parent),
                None if matches!(single.joints()[id].role, Some(Bone::UpperArm(_))) => copy.rest.translation.y -= 0.3,
                None => continue,
            }
            copies.insert(id, joints.len());
            joints.push(copy);
        }
        let expected: BTreeMap<_, _> = bones.iter().map(|(&bone, id)| (bone, *copies.get(id).unwrap_or(id))).collect();
        let rig = Rig::new("four arms", joints, Vec::new(), &[]).unwrap();
        let found = map(&rig, &choices(&expected, &[Bone::LowerArm(Left), Bone::LowerArm(Right)]));
        assert_eq!(found.unwrap().bones, expected, "{seed}");
    }
}

#[test]
fn choices_override_declared_roles_and_leave_bones_out() {
    let rig = shenmue_rig(0).unwrap();
    let mut expected = roles(&rig);
    let spine = expected.remove(&Bone::Spine).unwrap();
    expected.remove(&Bone::Head);
    expected.insert(Bone::Chest, spine);
    assert_eq!(map(&rig, &[(Bone::Chest, Some(spine)), (Bone::Head, None)]).unwrap().bones, expected);

    let figure = without_roles(&Figure::humanoid(0));
    assert!(!map(&figure, &[(Bone::Head, None)]).unwrap().bones.contains_key(&Bone::Head));
    assert_eq!(map(&figure, &[(Bone::Hips, None)]), Err(Unmapped::Missing(vec![Bone::Hips])));
}

#[test]
fn naming_the_required_bones_maps_even_an_animal() {
    let rig = Figure::animal(1);
    let named = |bone: Bone| (bone, rig.joint_named(&bone.to_string()));
    let found = map(&rig, &REQUIRED.map(named)).unwrap();
    for bone in REQUIRED.into_iter().chain([Bone::LowerArm(Left), Bone::LowerLeg(Right)]) {
        assert_eq!(found.bones.get(&bone).copied(), named(bone).1, "{bone}");
    }
    assert_eq!(map(&rig, &[named(Bone::Hips)]), Err(Unmapped::Missing(REQUIRED[1..].to_vec())));
}

#[test]
fn choices_that_form_no_body_are_explained() {
    let truth = Figure::humanoid(0);
    let (bones, rig) = (roles(&truth), without_roles(&truth));
    let reason = |chosen: [(Bone, Bone); 2]| match map(&rig, &chosen.map(|(bone, actual)| (bone, Some(bones[&actual]))))
    {
        Err(Unmapped::Inconsistent(reason)) => reason,
        other => panic!("{other:?}"),
    };
    let (upper, lower) = (Bone::UpperArm(Left), Bone::LowerArm(Left));
    assert_eq!(reason([(Bone::Hips, upper), (upper, upper)]), "`leftUpperArm` is both hips and leftUpperArm");
    assert_eq!(
        reason([(upper, upper), (lower, lower.mirrored())]),
        "leftLowerArm (`rightLowerArm`) must hang below leftUpperArm (`leftUpperArm`)"
    );
    assert_eq!(
        reason([(upper, upper), (Bone::Head, lower)]),
        "head (`leftLowerArm`) cannot hang below leftUpperArm (`leftUpperArm`)"
    );
    assert!(matches!(map(&rig, &[(Bone::Head, Some(usize::MAX))]), Err(Unmapped::Inconsistent(_))));
}

#[test]
fn a_figure_without_arms_is_told_what_it_lacks() {
    let truth = Figure::humanoid(0);
    let arms = [Left, Right].map(|side| truth.joint_for(Bone::Shoulder(side)).unwrap());
    let mut joints = without_roles(&truth).joints().to_vec();
    for (_, joint) in joints.iter_mut().enumerate().filter(|(id, _)| arms.iter().any(|&arm| truth.carries(arm, *id))) {
        joint.shown = Shown::Hidden;
    }
    let error = map(&Rig::new("armless", joints, Vec::new(), &[]).unwrap(), &[]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "no joint was found for leftUpperArm, rightUpperArm. Name the missing bones in the `[bones]` table of a \
         profile, which `inspect` can write"
    );
}

/// A rig from names, parents and places in the world.
fn placed(joints: &[(&str, Option<JointId>, [f32; 3])]) -> Rig {
    let at = |joint: JointId| Vec3::from(joints[joint].2);
    let joints = joints.iter().enumerate().map(|(id, &(name, parent, _))| {
        Joint::new(name, parent, transform(at(id) - parent.map_or(Vec3::zeros(), at), Quat::identity()))
    });
    Rig::new("placed", joints.collect(), Vec::new(), &[]).unwrap()
}

#[test]
fn loose_blocks_are_a_figure_only_if_named_as_one() {
    let rig = placed(&[
        ("figure", None, [0.0, 0.0, 0.0]),
        ("leg_a", Some(0), [0.1, 0.7, 0.0]),
        ("leg_b", Some(0), [-0.1, 0.7, 0.0]),
        ("arm_a", Some(0), [0.3, 1.3, 0.0]),
        ("arm_b", Some(0), [-0.3, 1.3, 0.0]),
        ("head", Some(0), [0.0, 1.4, 0.0]),
    ]);
    let evidence = Evidence { has_mesh: &[false, true, true, true, true, true], ..Evidence::default() };
    let found = map_bones(&rig, &evidence).unwrap().bones;
    assert_eq!(REQUIRED.map(|bone| found[&bone]), [0, 3, 4, 1, 2]);
    assert!(matches!(map_bones(&edited(&rig, |joint| joint.name.clear()), &evidence), Err(Unmapped::NotHumanoid(_))));
}

#[test]
fn units_follow_from_size_and_a_clear_turn_is_not_snapped() {
    for (scale, unit, yaw, facing) in [(0.5, 1.0, 0.05, 0.0), (50.0, 0.01, 0.7, 0.7), (500.0, 0.001, -2.2, -2.2)] {
        let rig = rearranged(&Figure::humanoid(0), &mut Rng::with_seed(0), Quat::new(Vec3::y() * yaw), scale).0;
        let found = map(&without_roles(&rig), &[]).unwrap();
        assert_eq!(found.metres_per_unit, unit);
        assert!(angle_between(found.axes, Quat::new(Vec3::y() * facing)) < 0.01, "{yaw}: {found:?}");
    }
}

#[test]
fn twist_joints_are_found_without_names() {
    for seed in 0..100 {
        let truth = Figure::humanoid(seed);
        let bones = roles(&truth);
        let expected = truth.joints().iter().enumerate().filter(|(_, joint)| joint.name == "twist");
        let expected = expected.filter_map(|(id, joint)| Some((id, truth.joints()[joint.parent?].role?)));
        let expected: Vec<_> =
            expected.filter(|(_, bone)| matches!(bone, Bone::UpperArm(_) | Bone::LowerArm(_))).collect();
        let found = map(&edited(&truth, |joint| joint.name.clear()), &[]).unwrap();
        assert_eq!(found.bones, bones);
        assert_eq!(found.twists.iter().map(|twist| (twist.joint, twist.bone)).collect::<Vec<_>>(), expected, "{seed}");
    }
}
