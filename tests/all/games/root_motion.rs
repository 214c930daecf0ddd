//! Travel on a root joint, and in place.

use serde_json::json;

use super::{FEET, HIPS, LANKY, baked, circle_walk, heading};
use crate::support::{Glb, Studio};

#[test]
fn the_root_turns_with_the_body_and_stays_under_it() {
    let studio = Studio::new();
    circle_walk(&studio);
    let [plain, rooted, in_place] =
        ["hips", "root", "in-place"].map(|travel| baked(&studio, &format!("take.bvh {LANKY} --travel {travel}")).0);
    assert!(rooted.at("Armature", 0.0).norm() < 1e-5 && heading(&rooted, "Armature", 0.0).abs() < 1e-3);
    assert!((heading(&rooted, "Armature", rooted.seconds()) + 90.0).abs() < 10.0);

    let hips = |take: &crate::support::Take| take.player.play(Some("take"), 0.0).0[take.player.node(HIPS)];
    let to_plain = hips(&plain) * hips(&rooted).try_inverse().unwrap();
    for time in rooted.times(30.0) {
        let (root, turn) = (rooted.at("Armature", time), rooted.turn("Armature", time));
        assert!((rooted.at(HIPS, time) - root).xz().norm() < 0.15 && root.y.abs() < 1e-5, "at {time}");
        assert!(heading(&in_place, HIPS, time).abs() < 15.0 && in_place.at("Armature", time).norm() < 1e-6);
        for foot in FEET {
            assert!(((to_plain * rooted.at(foot, time).push(1.0)).xyz() - plain.at(foot, time)).norm() < 1e-3);
            assert!((turn * in_place.at(foot, time) + root - rooted.at(foot, time)).norm() < 1e-3);
        }
    }
}

#[test]
fn a_clip_that_its_animator_placed_stays_as_it_is() {
    let studio = Studio::new();
    for clip in ["walk", "kick", "wave", "turn_left"] {
        let [plain, rooted] = ["hips", "root"].map(|travel| studio.take(clip, &format!("{LANKY} --travel {travel}")));
        assert!(plain.times(30.0).all(|time| (plain.at(FEET[0], time) - rooted.at(FEET[0], time)).norm() < 1e-3));
        let turned = heading(&rooted, "Armature", rooted.seconds());
        assert!((turned - if clip == "turn_left" { 90.0 } else { 0.0 }).abs() < 0.5, "{clip}: {turned}");
    }
}

#[test]
fn a_sources_own_root_curve_is_kept_and_scaled() {
    let studio = Studio::new();
    circle_walk(&studio);
    let source = baked(&studio, &format!("take.bvh {LANKY} --travel root")).0;
    // A root that is made afresh from this part would start under the hips, and not where the curve has it.
    studio.file("source.glb", studio.read("out.glb"));
    for (trim, start) in [("", 0.0), ("--trim 45..150", 1.5)] {
        let again = baked(&studio, &format!("source.glb --onto samples/characters/stocky.glb --travel root {trim}")).0;
        let root = again.player.gltf.skins().next().unwrap().joints().next().unwrap().name().unwrap().to_owned();
        for time in again.times(30.0) {
            let moved = source.at("Armature", start + time) - source.at("Armature", start);
            let expected = source.turn("Armature", start).inverse() * moved * 0.60 / 1.07;
            assert!((again.at(&root, time) - expected).norm() < 0.002 + 0.01 * expected.norm(), "{trim} at {time}");
        }
    }
}

#[test]
fn a_scaled_and_turned_skeleton_gains_a_root_in_its_skin() {
    let (studio, mut hero) = (Studio::new(), Glb::character("lanky"));
    let half = std::f64::consts::FRAC_1_SQRT_2;
    let armature = hero.index("Armature");
    hero.add(
        None,
        json!({ "name": "Root", "children": [armature], "scale": [0.01, 0.01, 0.01], "rotation": [half, 0, 0, half] }),
    );
    hero.node("Armature")["scale"] = json!([100, 100, 100]);
    hero.node("Armature")["rotation"] = json!([-half, 0, 0, half]);
    studio.file("hero.glb", hero.to_bytes());

    let take = studio.take("walk_in_place", "--onto hero.glb --travel root-from-feet");
    let (file, root) = (Glb::new(&studio.read("take.glb")), hero.list("nodes").len());
    assert_eq!((file.names("nodes")[root], &file.json["scenes"][0]["nodes"][1]), ("root_motion", &json!(root)));
    let (skin, joints) = (&file.json["skins"][0], hero.json["skins"][0]["joints"].as_array().unwrap().len());
    assert_eq!(skin["joints"][joints], root);
    assert_eq!(file.list("accessors")[skin["inverseBindMatrices"].as_u64().unwrap() as usize]["count"], joints + 1);
    let travelling = studio.take("walk", &format!("{LANKY} --travel root"));
    assert!(
        take.times(30.0).all(|time| (take.at("root_motion", time) - travelling.at("Armature", time)).norm() < 2e-3)
    );
    assert!((take.at(FEET[0], 0.2) - take.at(FEET[0], 0.3)).norm() < 1e-3, "a planted foot stays put");

    // Clips that need no root can be added to a file that has one.
    studio.take("walk", "--onto hero.glb --travel root");
    assert!(studio.take("kick", "--onto hero.glb --add").player.duration("walk") > 1.0);
}

#[test]
fn a_characters_own_clip_keeps_its_cape_under_a_new_root() {
    let (studio, mut hero) = (Studio::new(), Glb::character("lanky"));
    let armature = hero.index("Armature");
    hero.add(None, json!({ "name": "scene", "children": [armature], "scale": [1.1, 1.1, 1.1] }));
    hero.add(Some("mixamorig:Spine2"), json!({ "name": "cape", "translation": [0, 0, -0.2] }));
    studio.file("hero.glb", hero.to_bytes());
    studio.run(0, "bake samples/moves.motn --clip walk --onto hero.glb -o walk.glb");
    let mut source = Glb::new(&studio.read("walk.glb"));
    // The cape swings as the left knee does.
    let (knee, cape) = (source.index("mixamorig:LeftLeg"), source.index("cape"));
    let channels = source.json["animations"][0]["channels"].as_array_mut().unwrap();
    let sampler = channels.iter().find(|channel| channel["target"]["node"] == knee).unwrap()["sampler"].clone();
    channels.push(json!({ "sampler": sampler, "target": { "node": cape, "path": "rotation" } }));
    studio.file("source.glb", source.to_bytes());

    let [own, rooted] = ["", "--onto hero.glb --travel root"].map(|it| baked(&studio, &format!("source.glb {it}")).0);
    assert!(rooted.at("root", 9.0).z > 1.0 && own.turn("cape", 0.75).angle() > 0.3);
    assert!(own.turn("cape", 0.75).angle_to(&rooted.turn("cape", 0.75)) < 0.02);
}
