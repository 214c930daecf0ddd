//! What a prop brings into a character's file.

use serde_json::json;

use super::{floors, push};
use crate::support::{Glb, Player, Studio};

/// The character's file with the prop in it. `lines` go into the prop's table.
pub fn merged(hero: &Glb, prop: &Glb, lines: &str) -> Glb {
    let studio = Studio::new();
    studio.file("hero.glb", hero.to_bytes());
    studio.file("prop.glb", prop.to_bytes());
    studio.file("moves.motn", studio.read("samples/moves.motn"));
    let job = "version = 1\nsources = ['moves.motn']\nclips = ['walk']\nonto = ['hero.glb']";
    studio.file("job.toml", format!("{job}\n[[prop]]\nname = 'prop'\nfile = 'prop.glb'\n{lines}"));
    studio.run(0, "bake job.toml -o out.glb");
    Glb::new(&studio.read("out.glb"))
}

#[test]
fn indices_in_extensions_follow_their_records() {
    let (mut hero, mut prop) = (Glb::character("stocky"), floors(&[0.0, 1.0]));
    hero.json["extensions"] =
        json!({ "KHR_lights_punctual": { "lights": [{ "type": "directional" }] }, "ACME_own": {} });
    hero.json["extensionsUsed"] = json!(["KHR_lights_punctual", "ACME_own"]);
    prop.json["extensions"] =
        json!({ "KHR_lights_punctual": { "lights": [{ "type": "point" }] }, "ACME_sound": { "sounds": [{}] } });
    prop.json["extensionsUsed"] = json!(["KHR_lights_punctual", "ACME_sound", "MSFT_lod", "VRMC_materials_mtoon"]);
    prop.json["scenes"][0]["nodes"] = json!([0]);
    prop.json["nodes"][0]["extensions"] =
        json!({ "KHR_lights_punctual": { "light": 0 }, "ACME_sound": { "sound": 0 }, "MSFT_lod": { "ids": [1] } });
    let toon = |texture| json!({ "extensions": { "VRMC_materials_mtoon": { "matcapTexture": { "index": texture } } } });
    push(&mut prop, "textures", json!({}));
    push(&mut prop, "materials", toon(0));

    let (mut both, first) = (merged(&hero, &prop, ""), hero.list("nodes").len());
    let expected = json!({ "KHR_lights_punctual": { "light": 1 }, "MSFT_lod": { "ids": [first + 1] } });
    assert_eq!(both.json["nodes"][first]["extensions"], expected);
    assert_eq!(both.node("prop")["children"], json!([first]));
    let lights = json!({ "lights": [{ "type": "directional" }, { "type": "point" }] });
    assert_eq!(both.json["extensions"], json!({ "KHR_lights_punctual": lights, "ACME_own": {} }));
    assert_eq!(both.json["materials"][1], toon(1));
    assert_eq!(
        both.json["extensionsUsed"],
        json!(["KHR_lights_punctual", "ACME_own", "MSFT_lod", "VRMC_materials_mtoon"])
    );
}

#[test]
fn copyright_notices_are_joined() {
    let (mut hero, mut prop) = (Glb::character("stocky"), floors(&[0.0]));
    prop.json["asset"]["copyright"] = "Bo".into();
    assert_eq!(merged(&hero, &prop, "").json["asset"]["copyright"], "Bo");
    hero.json["asset"]["copyright"] = "Al".into();
    assert_eq!(merged(&hero, &prop, "").json["asset"]["copyright"], "Al; Bo");
}

#[test]
fn a_character_with_no_scene_gets_one() {
    let mut hero = Glb::character("stocky");
    hero.json.as_object_mut().unwrap().retain(|key, _| !key.starts_with("scene"));
    let both = merged(&hero, &floors(&[0.0]), "");
    assert_eq!(both.json["scenes"], json!([{ "nodes": (["root", "mannequin", "prop"].map(|node| both.index(node))) }]));
}

#[test]
fn a_prop_on_an_unevenly_scaled_joint_has_no_sheared_matrix() {
    let mut hero = Glb::character("stocky");
    hero.node("hand_l")["scale"] = json!([1, 2, 1]);
    let mut both = merged(&hero, &floors(&[0.0]), "attach = 'leftHand'\nat = [0, 0.1, 0]\nturn = [0, 0, 40]");
    assert!(both.node("prop")["matrix"].is_null());
    let rest = Player::new(&both.to_bytes()).play(None, 0.0);
    assert!(((rest.position(both.index("prop")) - rest.position(both.index("hand_l"))).norm() - 0.1).abs() < 1e-3);
}
