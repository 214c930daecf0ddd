//! One character, stored in many ways, must move alike.

use fastrand::Rng;
use ikbake::batch::{Job, inspect};
use ikbake::rig::Bone;
use nalgebra::{UnitQuaternion, Vector3};
use serde_json::json;

use super::stored::{Frame, Joint, Stored, Vertex, farthest, random_turn, skin};
use crate::support::{Glb, Studio, Take, sample, test_data};

const CHARACTERS: [&str; 3] = ["lanky", "stocky", "chibi"];
const SAME_SKIN: f64 = 0.02;

fn job(studio: &Studio, clip: &str, character: &Glb) -> Job {
    Job::new([sample("moves.motn")]).clip(clip).onto(studio.file("character.glb", character.to_bytes()))
}

fn bake(clip: &str, character: &Stored) -> Result<Take, String> {
    let studio = Studio::new();
    studio.try_bake(&job(&studio, clip, &character.to_glb()))
}

fn assert_moves_like(character: &Stored, plain: &Stored, clip: &str) {
    let apart = farthest(&bake(clip, character).unwrap(), &bake(clip, plain).unwrap());
    assert!(apart < SAME_SKIN, "{apart}");
}

/// Saves the nodes in an action.
fn pose(character: &mut Stored, rng: &mut Rng) {
    let most = [0.15, 0.5, 0.9][rng.usize(..3)];
    for joint in 1..character.joints.len() {
        let is_of_trunk = character.joints[joint].bind.translation.x.abs() < 0.05;
        character.turn(joint, random_turn(rng, if is_of_trunk { most / 3.0 } else { most }));
    }
    let shift = Vector3::new(rng.f64() - 0.5, -0.5 * rng.f64(), rng.f64() - 0.5);
    character.joints[1..].iter_mut().for_each(|joint| joint.saved.translation.vector += shift);
}

/// Adds a control for every joint, and hangs the limbs and some other joints from controls, as Rigify does.
fn add_controls(character: &mut Stored, rng: &mut Rng) {
    let count = character.joints.len();
    let control = |joint: usize| if joint == 0 { 0 } else { count + joint - 1 };
    for id in 1..count {
        let joint = character.joints[id].clone();
        let is_on_midline = |joint: &Joint| joint.bind.translation.x.abs() < 0.01;
        let is_top_of_limb =
            !is_on_midline(&joint) && joint.parent.is_some_and(|it| is_on_midline(&character.joints[it]));
        character.joints.push(Joint {
            name: format!("ORG-{}", joint.name),
            parent: joint.parent.map(control),
            ..joint.clone()
        });
        if is_top_of_limb || rng.f64() < 0.2 {
            character.joints[id].parent = if rng.bool() { Some(control(id)) } else { joint.parent.map(control) };
        }
    }
}

/// Hangs a `share` of the first `count` joints from the armature or from another joint above their parents.
fn loosen(character: &mut Stored, rng: &mut Rng, count: usize, share: f64) {
    for joint in 1..count {
        if rng.f64() < share {
            let above = Vec::from_iter(character.lineage(joint).skip(1));
            character.joints[joint].parent =
                Some(if share < 1.0 && rng.f64() < 0.3 { above[above.len().saturating_sub(2)] } else { 0 });
        }
    }
}

/// Adds the mesh again, on a copy of the skeleton.
fn add_outfit(character: &mut Stored) {
    let (count, mut outfit) = (character.joints.len(), character.clone());
    outfit.joints.iter_mut().for_each(|joint| joint.parent = joint.parent.map(|parent| parent + count));
    outfit.meshes[0].iter_mut().for_each(|vertex| vertex.joints = vertex.joints.map(|joint| joint + count));
    character.joints.extend(outfit.joints);
    character.meshes.extend(outfit.meshes);
}

/// Stores a character in a random mixture of ways, and says which.
fn mixed(character: &mut Stored, rng: &mut Rng) -> Vec<&'static str> {
    let (count, mut ways) = (character.joints.len(), Vec::new());
    let mut takes = |way, chance: f64, rng: &mut Rng| (rng.f64() < chance).then(|| ways.push(way)).is_some();
    if takes("turned axes", 0.5, rng) {
        for joint in &mut character.joints[1..] {
            joint.bind *= Frame::from_parts(Default::default(), random_turn(rng, 3.0));
            joint.saved = joint.bind;
        }
    }
    if takes("posed", 0.4, rng) {
        pose(character, rng);
    }
    if takes("controls", 0.3, rng) {
        add_controls(character, rng);
    }
    if takes("flat", 0.2, rng) {
        loosen(character, rng, count, 1.0);
    } else if takes("loose", 0.5, rng) {
        loosen(character, rng, count, 0.25);
    }
    if takes("stray", 0.3, rng) {
        let away = random_turn(rng, 3.0) * Vector3::x() * 10f64.powf(0.5 + 4.0 * rng.f64());
        character.add("group1", rng.usize(..count), away);
    }
    if takes("outfit", 0.25, rng) {
        add_outfit(character);
    }
    if takes("centimetres", 0.3, rng) {
        character.unit = 0.01;
    }
    if takes("random names", 0.8, rng) {
        // The number is the joint's own, for whoever has to find out why a case failed.
        character.joints.iter_mut().enumerate().for_each(|(id, joint)| joint.name = format!("n{id}_{}", rng.u16(..)));
    }
    character.shuffle(rng);
    ways
}

fn assert_mixtures_move_alike(cases: u64) {
    let plain = CHARACTERS
        .map(|name| (Stored::sample(name), ["walk", "kick"].map(|clip| bake(clip, &Stored::sample(name)).unwrap())));
    let (mut wrong, mut refused) = (Vec::new(), Vec::new());
    for seed in 0..cases {
        let (rng, (which, clip)) = (&mut Rng::with_seed(seed), (seed as usize % 3, seed as usize % 2));
        let mut character = plain[which].0.clone();
        let case = format!("{seed}: {} {:?}", CHARACTERS[which], mixed(&mut character, rng));
        match bake(["walk", "kick"][clip], &character).map(|take| farthest(&take, &plain[which].1[clip])) {
            Ok(apart) if apart < SAME_SKIN => {}
            Ok(apart) => wrong.push(format!("{case} is {apart:.3} off")),
            Err(error) => refused.push(format!("{case}: {error}")),
        }
    }
    println!("{} of {cases} were refused", refused.len());
    assert!(wrong.is_empty() && refused.len() as u64 <= cases / 100, "wrong: {wrong:#?}\nrefused: {refused:#?}");
}

#[test]
fn characters_stored_in_mixed_ways_move_alike() {
    assert_mixtures_move_alike(60);
}

#[test]
#[ignore = "slow"]
fn a_thousand_characters_stored_in_mixed_ways_move_alike() {
    assert_mixtures_move_alike(1000);
}

#[test]
fn a_source_stored_in_mixed_ways_gives_the_same_motion() {
    let (studio, lanky) = (Studio::new(), Stored::sample("lanky"));
    let passed_on = |source: &Stored| {
        studio.bake(&job(&studio, "kick", &source.to_glb()));
        let source = studio.file("source.glb", std::fs::read(studio.folder().join("out.glb")).unwrap());
        Studio::new().bake(&Job::new([source]).onto(sample("characters/stocky.glb")))
    };
    let plain = passed_on(&lanky);
    for seed in 0..12 {
        let mut source = lanky.clone();
        let ways = mixed(&mut source, &mut Rng::with_seed(seed));
        let apart = farthest(&passed_on(&source), &plain);
        assert!(apart < SAME_SKIN, "{seed}: {ways:?} is {apart} off");
    }
}

#[test]
fn a_bare_source_that_rests_in_its_first_frame_is_stood_up() {
    let (studio, lanky) = (Studio::new(), Stored::sample("lanky"));
    let run = studio.bake(&job(&studio, "run", &lanky.to_glb()));
    let mut source = Glb::new(&std::fs::read(studio.folder().join("out.glb")).unwrap());
    let onto = |source: &Glb| {
        Studio::new()
            .bake(&Job::new([studio.file("source.glb", source.to_bytes())]).onto(sample("characters/lanky.glb")))
    };
    source.json["nodes"][lanky.joints.len()] = json!({});
    ["meshes", "skins"].into_iter().for_each(|list| _ = source.json.as_object_mut().unwrap().remove(list));
    let plain = onto(&source);

    let (first, mut posed) = (run.player.play(Some("run"), 0.0), lanky.clone());
    for (node, joint) in posed.joints.iter_mut().enumerate() {
        joint.saved = Frame::from_parts(first.position(node).into(), first.rotation(node));
    }
    let nodes = posed.to_glb().list("nodes").to_vec();
    (0..lanky.joints.len()).for_each(|node| source.json["nodes"][node] = nodes[node].clone());
    // The pose is only worked out from a run, in which the feet are never quite flat.
    let apart = farthest(&onto(&source), &plain);
    assert!(apart < 0.03, "{apart}");
}

#[test]
fn a_bare_source_with_loose_limbs_is_linked_by_its_names() {
    let (studio, lanky) = (Studio::new(), Stored::sample("lanky"));
    let passed_on = |source: &Stored| {
        studio.bake(&job(&studio, "kick", &source.to_glb()));
        let mut bare = Glb::new(&std::fs::read(studio.folder().join("out.glb")).unwrap());
        bare.json["nodes"][source.joints.len()] = json!({});
        Studio::new()
            .bake(&Job::new([studio.file("source.glb", bare.to_bytes())]).onto(sample("characters/stocky.glb")))
    };
    let mut loose = lanky.clone();
    for name in ["LeftUpLeg", "RightUpLeg", "LeftArm", "RightArm", "LeftLeg", "RightLeg", "LeftHand", "RightHand"] {
        loose.joints[lanky.named(name)].parent = Some(0);
    }
    let apart = farthest(&passed_on(&loose), &passed_on(&lanky));
    assert!(apart < SAME_SKIN, "{apart}");
}

#[test]
fn wrong_bind_matrices_do_not_replace_a_good_pose() {
    // The mesh is bound in an action, and the nodes undo that.
    let (plain, mut bound) = (Stored::sample("lanky"), Stored::sample("lanky"));
    for name in ["LeftUpLeg", "RightLeg", "LeftArm"] {
        bound.turn(bound.named(name), UnitQuaternion::new(Vector3::new(-0.8, 0.0, 0.2)));
    }
    for vertex in &mut bound.meshes[0] {
        let joint = &bound.joints[vertex.joints[0]];
        vertex.position =
            (joint.saved * joint.bind.inverse() * nalgebra::Point3::from(vertex.position).cast()).cast().into();
    }
    bound.joints.iter_mut().for_each(|joint| std::mem::swap(&mut joint.bind, &mut joint.saved));
    assert_moves_like(&bound, &plain, "walk");
}

#[test]
fn legs_of_one_bone_that_are_saved_in_a_stride_close() {
    let mut plain = Stored::sample("lanky");
    ["LeftLeg", "RightLeg", "LeftForeArm", "RightForeArm"].into_iter().for_each(|name| plain.remove(name));
    let mut striding = plain.clone();
    for (name, angle) in [("LeftUpLeg", -0.6), ("RightUpLeg", 0.6)] {
        striding.turn(striding.named(name), UnitQuaternion::new(Vector3::x() * angle));
    }
    assert_moves_like(&striding, &plain, "walk");
}

#[test]
fn feet_stay_planted_under_hips_that_are_scaled_unevenly() {
    let (studio, mut character) = (Studio::new(), Glb::character("lanky"));
    let plain = studio.bake(&job(&studio, "walk", &character));
    character.node("mixamorig:Hips")["scale"] = json!([1.15, 1.0, 1.15]);
    let scaled = studio.bake(&job(&studio, "walk", &character));
    let step = |take: &Take, time: f64| {
        (take.at("mixamorig:LeftFoot", time + 1.0 / 30.0) - take.at("mixamorig:LeftFoot", time)).norm()
    };
    let planted =
        Vec::from_iter(plain.times(30.0).filter(|&time| time + 0.04 < plain.seconds() && step(&plain, time) < 1e-4));
    assert!(planted.len() > 3);
    for time in planted {
        assert!(step(&scaled, time) < 3e-4 && scaled.lowest("mixamorig:LeftFoot", time).abs() < 0.005, "at {time}");
    }
}

#[test]
fn an_upper_body_waves_as_the_whole_one_does() {
    let (plain, mut upper) = (Stored::sample("lanky"), Stored::sample("lanky"));
    ["LeftUpLeg", "RightUpLeg"].into_iter().for_each(|name| upper.remove(name));
    let [plain, upper] = [&plain, &upper].map(|character| bake("wave", character).unwrap());
    let parts = ["mixamorig:Head", "mixamorig:LeftHand", "mixamorig:RightHand"];
    for time in plain.times(10.0) {
        for (a, b) in plain.positions(&parts, time).into_iter().zip(upper.positions(&parts, time)) {
            assert!((a - b).norm() < SAME_SKIN, "{a} and {b} at {time}");
        }
    }
}

#[test]
fn a_profile_may_name_joints_that_hang_anywhere() {
    let (studio, plain) = (Studio::new(), Stored::sample("lanky"));
    let mut flat = plain.clone();
    loosen(&mut flat, &mut Rng::with_seed(0), plain.joints.len(), 1.0);
    let name = |joint: &str| &plain.joints[plain.named(joint)].name;
    let bones = |foot: &str| {
        format!(
            "[bones]\nleftUpperLeg = '{}'\nleftLowerLeg = '{}'\nleftFoot = '{}'\njaw = '{}'",
            name("LeftUpLeg"),
            name("LeftLeg"),
            name(foot),
            name("HeadTop_End")
        )
    };
    let take = studio.bake(&studio.with_profile(job(&studio, "kick", &flat.to_glb()), &bones("LeftFoot")));
    assert!(farthest(&take, &bake("kick", &plain).unwrap()) < SAME_SKIN);
}

#[test]
fn an_unedited_profile_changes_nothing() {
    for seed in 0..8 {
        let (studio, mut character) = (Studio::new(), Stored::sample(CHARACTERS[seed % 3]));
        let ways = mixed(&mut character, &mut Rng::with_seed(seed as u64));
        let mut job = job(&studio, "kick", &character.to_glb());
        let plain = studio.bake(&job);
        studio.run(0, "inspect character.glb --profile profile.toml");
        job.profiles = vec![studio.folder().join("profile.toml")];
        assert!(skin(&studio.bake(&job), 0.5) == skin(&plain, 0.5), "{ways:?}");
    }
}

/// The joint that `inspect` shows for each bone.
fn bones_of(character: &Stored) -> serde_json::Map<String, serde_json::Value> {
    let studio = Studio::new();
    let inspection = inspect(studio.file("character.glb", character.to_glb().to_bytes()), &Default::default()).unwrap();
    let bones = inspection.rigs[0]
        .humanoid
        .as_ref()
        .unwrap_or_else(|| panic!("{:?}", inspection.rigs[0].not_humanoid))
        .bones
        .iter();
    bones.map(|(bone, &node)| (bone.to_string(), character.joints[node].name.clone().into())).collect()
}

/// Adds fingers of three bones to both hands, or to the forearms in their place, under one palm bone or none.
fn with_fingers(fingers: &[&str], has_hand: bool, has_palm: bool) -> Stored {
    let mut character = Stored::sample("lanky");
    for (side, sign) in [("Left", 1.0), ("Right", -1.0)] {
        let wrist = character.at(&format!("{side}Hand"));
        if !has_hand {
            character.remove(&format!("{side}Hand"));
        }
        let hand = character.named(&format!("{side}{}", if has_hand { "Hand" } else { "ForeArm" }));
        let at = |x: f64, z: f64| wrist + Vector3::new(sign * x, 0.0, z);
        let palm =
            if has_palm { character.add_rod("palm", hand, [at(0.02, 0.02), at(0.08, 0.03)], 0.015) } else { hand };
        for (index, finger) in fingers.iter().enumerate() {
            let mut parent = if index < 2 { palm } else { hand };
            let place = |bone: f64| match index {
                0 => at(0.03 + 0.02 * bone, 0.04 + 0.025 * bone),
                _ => at(0.1 + 0.03 * bone, 0.05 - 0.022 * index as f64),
            };
            for bone in [0.0, 1.0, 2.0] {
                parent = character.add_rod(
                    &format!("{side} {finger} {bone}"),
                    parent,
                    [place(bone), place(bone + 1.0)],
                    0.008,
                );
            }
        }
    }
    character
}

#[test]
fn stylised_hands_keep_their_fingers() {
    for fingers in [&["a", "b"][..], &["a", "b", "c"], &["a", "b", "c", "d", "e"]] {
        for (has_hand, has_palm) in [(true, true), (true, false), (false, false), (false, true)] {
            let (bones, case) =
                (bones_of(&with_fingers(fingers, has_hand, has_palm)), (fingers.len(), has_hand, has_palm));
            for (bone, joint) in [
                ("leftLowerArm", "mixamorig:LeftForeArm"),
                ("leftThumbMetacarpal", "Left a 0"),
                ("rightIndexDistal", "Right b 2"),
            ] {
                assert_eq!(bones.get(bone), Some(&joint.into()), "{case:?}");
            }
            assert!(!has_hand || bones["leftHand"] == "mixamorig:LeftHand", "{case:?}: {bones:?}");
        }
    }
}

#[test]
fn fingers_with_no_hand_turn_with_the_wrist() {
    let [whole, bare] =
        [true, false].map(|has_hand| bake("wave", &with_fingers(&["a", "b", "c", "d"], has_hand, false)).unwrap());
    for (time, finger) in whole.times(5.0).flat_map(|time| [(time, "Left b 0"), (time, "Right b 0")]) {
        assert!(whole.turn(finger, time).angle_to(&bare.turn(finger, time)) < 0.1, "{finger} at {time}");
    }
}

#[test]
fn a_figure_with_its_arms_on_its_hips_keeps_its_body_and_head() {
    for (name, is_named) in CHARACTERS.into_iter().flat_map(|name| [(name, true), (name, false)]) {
        let mut character = Stored::sample(name);
        let parts = ["Hips", "Spine1", "Head", "LeftArm", "RightArm", "LeftUpLeg", "RightUpLeg"]
            .map(|part| Stored::sample("lanky").named(part));
        parts[3..5].iter().for_each(|&arm| character.joints[arm].parent = Some(parts[0]));
        for (joint, label) in parts.into_iter().zip(["Hips", "Body", "Head", "ArmL", "ArmR", "LegL", "LegR"]) {
            character.joints[joint].name = if is_named { label.into() } else { label.chars().rev().collect() };
        }
        let expected = [("spine", 1), ("head", 2), ("leftUpperArm", 3)]
            .map(|(bone, at)| (bone, character.joints[parts[at]].name.clone()));
        character
            .retain(&Vec::from_iter((0..character.joints.len()).map(|joint| joint == 0 || parts.contains(&joint))));
        let bones = bones_of(&character);
        expected
            .into_iter()
            .for_each(|(bone, joint)| assert_eq!(bones.get(bone), Some(&joint.into()), "{name}: {bones:?}"));
    }
}

#[test]
fn a_cart_and_ropes_have_no_body() {
    let studio = Studio::new();
    for (rig, script) in [("cart", "drive"), ("ropes", "shake")] {
        studio.run(0, &format!("bake samples/scripts/{script}.pose --onto samples/rigs/{rig}.rig -o {rig}.glb"));
        for file in [sample(&format!("rigs/{rig}.rig")), studio.folder().join(format!("{rig}.glb"))] {
            let found = inspect(&file, &Default::default()).unwrap().rigs.remove(0);
            assert!(found.humanoid.is_none() && found.creature.is_none(), "{file:?}");
        }
    }
}

#[test]
fn rigid_boxes_under_holders_at_the_origin_turn_about_their_joints() {
    // Every box is the same mesh, a unit cube, which its node places in the figure's space.
    let (studio, mut file) = (Studio::new(), Stored::sample("lanky"));
    let corner = |index: u8| [1, 2, 4].map(|bit| if index & bit == 0 { -0.5 } else { 0.5 });
    file.meshes = vec![(0..8).map(|it| Vertex { position: corner(it), joints: [0; 4], weights: [1.0; 4] }).collect()];
    let mut file = file.to_glb();
    file.json.as_object_mut().unwrap().remove("skins");
    let mut nodes = vec![json!({ "name": "waist", "children": [1, 4, 7, 10, 13, 16] })];
    let parts = [
        ("body", 0.0, 1.2, 0.6),
        ("head", 0.0, 2.4, 0.4),
        ("leftArm", 0.6, 2.2, -0.5),
        ("rightArm", -0.6, 2.2, -0.5),
        ("leftLeg", 0.2, 1.2, -0.6),
        ("rightLeg", -0.2, 1.2, -0.6),
    ];
    for (name, x, y, reach) in parts {
        let next = nodes.len() + 1;
        nodes.push(json!({ "name": name, "translation": [x, y, 0], "children": [next] }));
        nodes.push(json!({ "name": "holder", "translation": [-x, -y, 0], "children": [next + 1] }));
        nodes.push(json!({ "mesh": 0, "translation": [x, y + reach, 0], "scale": [0.4, 2.0 * f64::abs(reach), 0.4] }));
    }
    (file.json["nodes"], file.json["scenes"]) = (nodes.into(), json!([{ "nodes": [0] }]));
    let take = studio.bake(&job(&studio, "walk", &file));
    let keyed =
        Vec::from_iter(take.player.animation("walk").channels().map(|it| it.target().node().name().map(str::to_owned)));
    assert!(
        keyed.contains(&Some("leftLeg".into()))
            && keyed.iter().all(|name| name.as_deref().is_some_and(|it| it != "holder")),
        "{keyed:?}"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn awkward_real_rigs_are_read() {
    let read =
        |file: &str| inspect(test_data(&format!("corpus/rigs/{file}")), &Default::default()).unwrap().rigs.remove(0);
    let expected = [
        (
            "arp-mecha.glb",
            "root.x head.x c_arm_twist_offset.l forearm_stretch.l hand.l thigh_twist.l leg_stretch.l foot.l",
        ),
        (
            "rigify-full.glb",
            "DEF-spine ORG-spine.005 DEF-upper_arm.L DEF-forearm.L DEF-hand.L DEF-thigh.L DEF-shin.L DEF-foot.L",
        ),
        ("sketchfab-steve.glb", "Main_00 Bone.003_03 Bone.001.L_02 Bone.002.L_05"),
        ("blockbench-zombie.glb", "body_15 head_4 leftArm_10 leftLeg_14"),
    ];
    for (file, joints) in expected {
        let rig = read(file);
        let bones =
            ["hips", "head", "leftUpperArm", "leftLowerArm", "leftHand", "leftUpperLeg", "leftLowerLeg", "leftFoot"];
        let nodes = bones.iter().filter_map(|bone| rig.humanoid.as_ref()?.bones.get(&Bone::named(bone)?));
        let names = nodes.map(|node| rig.joints.iter().find(|joint| joint.index == *node).unwrap().name.as_str());
        assert_eq!(Vec::from_iter(names).join(" "), joints);
    }
    assert_eq!(read("truebones-flamingo.bvh").creature.map(|bird| bird.legs), Some(2));
}

#[test]
fn a_reading_that_the_skin_belies_is_refused() {
    // The joints of the legs are crowded under the hips, far from the skin that they move.
    let mut character = Stored::sample("lanky");
    let hips = character.at("Hips").y;
    for joint in character.joints[1..].iter_mut().filter(|joint| joint.bind.translation.y < hips - 0.1) {
        joint.bind.translation.y = hips - 0.06 - 0.35 * (hips - joint.bind.translation.y);
        joint.saved = joint.bind;
    }
    let error = bake("walk", &character).err().unwrap();
    assert!(error.contains("soles") && error.contains("leftFoot") && error.contains("[bones]"), "{error}");
}
