//! The two versions of VRM: which way they face, their materials, and their T-pose.

use nalgebra::Vector3;
use serde_json::{Map, Value, json};

use super::{accessor, animate, floors, merging::merged, push};
use crate::support::{Glb, Player, Studio};

/// The node of each VRM bone that ikbake finds in a file.
fn bones(file: &Glb) -> Map<String, Value> {
    let studio = Studio::new();
    studio.file("in.glb", file.to_bytes());
    studio.run(0, "inspect in.glb --json").json()["rigs"][0]["humanoid"]["bones"].as_object().unwrap().clone()
}

/// The sample `lanky` as a VRM 1.0 that anyone may change.
pub fn vrm1() -> Glb {
    let mut file = Glb::character("lanky");
    let bones: Map<_, _> = bones(&file).into_iter().map(|(bone, node)| (bone, json!({ "node": node }))).collect();
    let meta = json!({
        "name": "Lanky", "authors": ["ikbake"], "licenseUrl": "https://vrm.dev/licenses/1.0/",
        "avatarPermission": "everyone", "commercialUsage": "corporation", "creditNotation": "unnecessary",
        "allowRedistribution": true, "modification": "allowModificationRedistribution",
    });
    file.json["extensions"]["VRMC_vrm"] =
        json!({ "specVersion": "1.0", "meta": meta, "humanoid": { "humanBones": bones } });
    file.json["extensionsUsed"] = json!(["VRMC_vrm"]);
    file
}

/// The same as a VRM 0.x, which faces -Z.
pub fn vrm0() -> Glb {
    let mut file = Glb::character("lanky");
    let bones: Vec<_> = bones(&file).into_iter().map(|(bone, node)| json!({ "bone": bone, "node": node })).collect();
    let meta = json!({
        "title": "Lanky", "author": "ikbake", "licenseName": "CC0", "allowedUserName": "Everyone",
        "commercialUssageName": "Allow",
    });
    let toon = json!({ "name": "mannequin", "shader": "VRM/MToon", "textureProperties": { "_MainTex": 0 } });
    file.json["extensions"]["VRM"] =
        json!({ "meta": meta, "humanoid": { "humanBones": bones }, "materialProperties": [toon] });
    file.json["extensionsUsed"] = json!(["VRM"]);
    file.node("Armature")["rotation"] = json!([0, 1, 0, 0]);
    file
}

/// Bakes the sample walk onto `lead`, in a job with these further `lines`, which may name `guest.glb`.
pub fn scene(lead: &Glb, guest: &Glb, lines: &str) -> Glb {
    let studio = Studio::new();
    studio.file("lead.glb", lead.to_bytes());
    studio.file("guest.glb", guest.to_bytes());
    for name in ["moves.motn", "scenery/trail.gltf", "scenery/ball.gltf", "scenery/lantern.gltf"] {
        studio.file(name, studio.read(&format!("samples/{name}")));
    }
    studio.file(
        "job.toml",
        format!("version = 1\nsources = ['moves.motn']\nclips = ['walk']\nonto = ['lead.glb']\n{lines}"),
    );
    studio.run(0, "bake job.toml -o out.glb");
    Glb::new(&studio.read("out.glb"))
}

pub const PARTNER: &str = "[[partner]]\nname = 'guest'\nfile = 'guest.glb'\nat = [0.9, 0, 0.1]\nturn = [0, 10, 0]\n";

/// Where every node is through the walk, in a player that turns a VRM 0.x round.
fn as_seen(file: &Glb) -> Vec<Vector3<f64>> {
    let player = Player::new(&file.to_bytes());
    let turn = if file.json["extensions"]["VRM"].is_null() { 1.0 } else { -1.0 };
    let mut places = Vec::new();
    for step in 0..=8 {
        let played = player.play(Some("walk"), player.duration("walk") * f64::from(step) / 8.0);
        let nodes = 0..file.list("nodes").len();
        places.extend(nodes.map(|node| played.position(node).component_mul(&Vector3::new(turn, 1.0, turn))));
    }
    places
}

#[test]
fn a_scene_looks_the_same_with_avatars_of_either_version() {
    let props = "[[prop]]\nname = 'ball'\nfile = 'scenery/ball.gltf'\nat = [0, 0, 0.5]\n\
        [[prop]]\nname = 'lantern'\nfile = 'scenery/lantern.gltf'\nattach = 'leftHand'\nat = [0.1, 0, 0.05]\n\
        [[pin]]\nhold = 'gaze'\non = 'ball'\n";
    let pins = "[[pin]]\nhold = 'rightHand'\nat = [-0.3, 1.4, 0.7]\nframes = '0..20'\n\
        [[pin]]\nhold = 'leftHand'\njoint = 'chest'\nat = [0.1, 0, 0.3]\n";
    let cuffs = "[[pin]]\nhold = 'leftHand'\non = 'guest'\njoint = 'rightHand'\nat = [-0.08, 0, 0]\n\
        [[pin]]\nwho = 'guest'\nhold = 'rightHand'\non = 'lead'\njoint = 'leftHand'\n";
    let ground = "ground = 'scenery/trail.gltf'\nedit = { repeat = 3 }\n";
    let (new, old) = (vrm1(), vrm0());
    for lines in [props.into(), pins.into(), format!("{ground}{PARTNER}"), format!("{PARTNER}{cuffs}")] {
        let expected = as_seen(&scene(&new, &new, &lines));
        for (lead, guest) in [(&old, &old), (&old, &new), (&new, &old)] {
            let found = as_seen(&scene(lead, guest, &lines));
            let apart = found.iter().zip(&expected).map(|(a, b)| (a - b).norm()).fold(0.0, f64::max);
            assert!(apart < 3e-3, "{apart} m apart with\n{lines}");
        }
    }
}

#[test]
fn every_material_of_a_vrm0_has_its_properties() {
    let mut prop = floors(&[0.0]);
    push(&mut prop, "materials", json!({ "name": "glass", "alphaMode": "BLEND" }));
    let with_prop = merged(&vrm0(), &prop, "attach = 'leftHand'");
    let records = with_prop.json["extensions"]["VRM"]["materialProperties"].as_array().unwrap();
    assert_eq!(records.len(), with_prop.list("materials").len());
    assert_eq!(records[0], vrm0().json["extensions"]["VRM"]["materialProperties"][0]);
    assert_eq!([&records[1]["name"], &records[1]["shader"]], ["glass", "VRM_USE_GLTFSHADER"]);

    let pair = scene(&vrm0(), &vrm0(), PARTNER);
    let toon = json!({ "name": "mannequin", "shader": "VRM/MToon", "textureProperties": { "_MainTex": 1 } });
    assert_eq!(pair.json["extensions"]["VRM"]["materialProperties"][1], toon);
}

/// A VRM 1.0 with a left index finger that droops a little, and perhaps a node beyond its tip.
fn with_finger(end: Option<[f32; 3]>) -> Glb {
    let (mut file, mut parent) = (vrm1(), "mixamorig:LeftHand");
    for bone in ["leftIndexProximal", "leftIndexIntermediate", "leftIndexDistal"] {
        file.add(Some(parent), json!({ "name": bone, "translation": [0.04, -0.002, 0] }));
        file.json["extensions"]["VRMC_vrm"]["humanoid"]["humanBones"][bone] = json!({ "node": file.index(bone) });
        parent = bone;
    }
    end.into_iter().for_each(|end| file.add(Some(parent), json!({ "name": "ENDSITE", "translation": end })));
    file
}

#[test]
fn fingers_rest_in_the_t_pose_whatever_lies_beyond_their_tips() {
    let stray = Some([0.0, 0.001, 0.0]);
    for (source_end, avatar_end) in [(stray, None), (None, stray)] {
        let (studio, mut source) = (Studio::new(), with_finger(source_end));
        let block = json!({ "specVersion": "1.0", "humanoid": source.json["extensions"]["VRMC_vrm"]["humanoid"] });
        source.json["extensions"] = json!({ "VRMC_vrm_animation": block });
        let curl = accessor(&mut source, &[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, -0.28, 0.96]]);
        let tip = source.index("leftIndexDistal");
        animate(&mut source, &[(tip, "rotation", curl)]);
        studio.file("take.vrma", source.to_bytes());
        studio.file("avatar.vrm", with_finger(avatar_end).to_bytes());
        studio.run(0, "bake take.vrma --onto avatar.vrm -o out.glb");
        let player = Player::new(&studio.read("out.glb"));
        for (time, expected) in [(0.0, 0.0), (1.0, 2.0 * 0.28f64.asin())] {
            let played = player.play(Some("take"), time);
            let bend = played.rotation(player.node("leftIndexIntermediate")).angle_to(&played.rotation(tip));
            assert!((bend - expected).abs() < 2e-3, "{bend} at {time} s");
        }
    }
}
