//! What an FBX file becomes.

use ikbake::import::{Access, Character, Source};
use ikbake::math::Vec3;
use ikbake_formats::fbx::{Fbx, Node, Property, TICKS_PER_SECOND};

use super::{STYLES, WITH_IN_BETWEEN, as_text, assert_near, clip_names, objects};
use crate::samples::files::robot::{self, Style};
use crate::support::{Player, Studio};

fn changed(change: impl FnOnce(&mut Fbx)) -> Vec<u8> {
    let mut file = robot::file(Style::SAMPLE);
    change(&mut file);
    file.to_bytes().unwrap()
}

/// The entry of an object's `Properties70` with this name.
fn entry<'a>(object: &'a mut Node, name: &str) -> &'a mut Node {
    object.child_mut("Properties70").children.iter_mut().find(|it| it.text(0) == Some(name.as_bytes())).unwrap()
}

/// The pixels of the first material's texture, from the top.
fn paint(player: &Player) -> Option<Vec<[u8; 4]>> {
    let texture = player.gltf.materials().next()?.pbr_metallic_roughness().base_color_texture()?.texture();
    let gltf::image::Source::View { view, .. } = texture.source()?.source() else { panic!() };
    let image = image::load_from_memory(&player.gltf.blob.as_ref()?[view.offset()..][..view.length()]).unwrap();
    Some(image.to_rgba8().pixels().map(|pixel| pixel.0).collect())
}

#[test]
fn units_axes_and_encoding_change_nothing() {
    let studio = Studio::new();
    for file in STYLES.map(robot::file) {
        let text = as_text(&file);
        let from_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let uncommented = text.split_once('\n').unwrap().1.to_owned();
        for bytes in [file.to_bytes().unwrap(), text.into(), from_windows.into(), uncommented.into()] {
            let path = studio.file("wave.FBX", bytes);
            let player = studio.converted("wave.FBX");
            assert_eq!(clip_names(&player), ["wave"]);
            assert_eq!(player.duration("wave"), 1.0);
            for time in [0.0, 0.4, 1.0] {
                let (played, (sine, cosine)) = (player.play(Some("wave"), time), (80.0 * time).to_radians().sin_cos());
                let at = |name: &str| played.position(player.node(&format!("robot:{name}")));
                assert_near(at("LeftHand"), [0.2 + 0.55 * cosine, 1.42 - 0.55 * sine, 0.5 * time]);
                assert_near(at("RightToeBase"), [-0.09, 0.03, 0.13 + 0.5 * time]);
                assert_near(at("Head"), [0.0, 1.65, 0.5 * time]);
            }
            let skin = Character::open(path, Access::default()).unwrap().skin().unwrap();
            let corners = skin.iter().map(|it| (it.position, it.position));
            let (low, high): (Vec3, Vec3) = corners.reduce(|a, b| (a.0.inf(&b.0), a.1.sup(&b.1))).unwrap();
            assert_near(low.cast(), [-0.89, 0.0, -0.13]);
            assert_near(high.cast(), [0.89, 1.8, 0.2]);
            assert_eq!(paint(&player).unwrap(), [[240, 140, 40, 255], [70, 90, 110, 255]]);
        }
    }
}

#[test]
fn a_textured_material_is_white_and_solid_whatever_maya_left_in_it() {
    let player = Studio::new().converted("samples/fbx/robot.fbx");
    let material = player.gltf.materials().next().unwrap();
    assert_eq!(material.pbr_metallic_roughness().base_color_factor(), [1.0; 4]);
    assert_eq!(material.alpha_mode(), gltf::material::AlphaMode::Opaque);
}

#[test]
fn an_in_between_shape_peaks_half_way() {
    let studio = Studio::new();
    studio.file("robot.fbx", robot::file(WITH_IN_BETWEEN).to_bytes().unwrap());
    let player = studio.converted("robot.fbx");
    assert!(player.gltf.meshes().next().unwrap().extras().as_ref().unwrap().get().contains(r#"["jaw@50","jaw"]"#));
    for (time, expected) in [(0.2, [0.4, 0.0]), (0.5, [1.0, 0.0]), (0.8, [0.4, 0.6]), (1.0, [0.0, 1.0])] {
        let weights = player.weights("robot", player.node("Body"), time).unwrap();
        assert!(weights.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-4), "{weights:?}");
    }
}

#[test]
fn a_texture_is_found_beside_the_file_but_not_outside_its_folder() {
    let (studio, mut image) = (Studio::new(), Vec::new());
    let mut unembedded = |path: &'static str| {
        changed(|file| {
            let Property::Raw(bytes) =
                objects(file, "Video").next().unwrap().children.pop().unwrap().properties.remove(0)
            else {
                panic!()
            };
            image = bytes;
            objects(file, "Texture").for_each(|texture| texture.child_mut("RelativeFilename").set_value(path));
        })
    };
    studio.file("own/robot.fbx", unembedded("C:\\work\\Paint.tga"));
    studio.file("other/robot.fbx", unembedded("..\\own\\Textures\\Paint.tga"));

    studio.run(0, "bake own/robot.fbx -o a.glb").says("the texture `Paint.tga` is left out");
    studio.file("own/Textures/paint.TGA", &image);
    assert!(paint(&studio.converted("own/robot.fbx")).is_some());
    studio.run(0, "bake other/robot.fbx -o b.glb").says("outside its own folder");
    assert!(paint(&Player::new(&studio.read("b.glb"))).is_none());
    assert!(paint(&studio.converted("other/robot.fbx --allow-outside-files")).is_some());
}

fn remove_mesh(file: &mut Fbx) {
    file.root.child_mut("Objects").children.retain(|object| !object.is("Geometry") && !object.is("Deformer"));
}

#[test]
fn a_folder_of_downloads_becomes_one_character_with_their_names() {
    let studio = Studio::new();
    studio.file("mixamo/Robot.fbx", changed(|_| {}));
    studio.file("mixamo/Jump Up.fbx", changed(remove_mesh));
    studio.file("mixamo/Robot@Wave.fbx", changed(remove_mesh));
    let player = studio.converted("mixamo");
    assert_eq!(clip_names(&player), ["Jump Up", "Robot", "Wave"]);
    assert!(paint(&player).is_some());
    assert_near(player.play(Some("Wave"), 1.0).position(player.node("robot:Hips")), [0.0, 0.95, 0.5]);

    studio.run(0, "bake mixamo --onto samples/characters/lanky.glb -o lanky.glb");
    assert_eq!(clip_names(&Player::new(&studio.read("lanky.glb"))), ["Jump Up", "Robot", "Wave"]);
}

#[test]
fn a_posed_file_without_a_skin_rests_in_its_bind_pose() {
    let posed = changed(|file| {
        let links =
            Vec::from_iter(objects(file, "Deformer").filter_map(|cluster| cluster.child("TransformLink").cloned()));
        let bones = objects(file, "Model").zip(links).map(|(model, link)| {
            let parts = [Node::value("Node", model.id(0).unwrap()), Node::new("Matrix", link.properties)];
            Node::new("PoseNode", []).with(parts)
        });
        let pose = Node::new("Pose", [9i64.into(), "\0\x01Pose".into(), "BindPose".into()]).with(bones);
        remove_mesh(file);
        file.root.child_mut("Objects").children.push(pose);
        let bent = ["Lcl Rotation", "Lcl Rotation", "", "A"].map(Property::from).into_iter();
        let bent = Node::new("P", bent.chain([30.0f64; 3].map(Property::from)));
        objects(file, "Model").nth(2).unwrap().child_mut("Properties70").children.push(bent);
    });
    let studio = Studio::new();
    let character = Character::open(studio.file("posed.fbx", posed), Access::default()).unwrap();
    let head = character.skeleton().joints().iter().position(|joint| joint.name == "robot:Head").unwrap();
    assert_near(character.skeleton().rest_position(head).cast(), [0.0, 1.65, 0.0]);
    // The take has no keys for that joint, so it plays bent, as the file's defaults have it.
    let player = studio.converted("posed.fbx");
    assert!(player.play(Some("posed"), 0.0).position(player.node("robot:Head")).y < 1.6);
}

#[test]
fn a_take_on_the_origins_level_is_on_the_floor_wherever_the_rest_pose_stands() {
    let studio = Studio::new();
    let foot_height = |hips_at_rest: f64| {
        let file = changed(|file| {
            remove_mesh(file);
            entry(objects(file, "Model").next().unwrap(), "Lcl Translation").properties[6] = hips_at_rest.into();
        });
        studio.file("take.fbx", file);
        let player = studio.converted("take.fbx --onto samples/characters/lanky.glb");
        player.play(Some("take"), 0.5).position(player.node("mixamorig:LeftFoot")).y
    };
    let [standing, sunk, raised] = [95.0, 0.0, 200.0].map(foot_height);
    assert!((sunk - standing).abs() < 0.01 && (raised - standing).abs() < 0.01, "{standing} {sunk} {raised}");
}

#[test]
fn a_take_keeps_its_span_and_rate() {
    let studio = Studio::new();
    let file = changed(|file| {
        entry(file.root.child_mut("GlobalSettings"), "TimeMode").properties[4] = 10.into();
        let stack = objects(file, "AnimationStack").last().unwrap();
        entry(stack, "LocalStart").properties[4] = (TICKS_PER_SECOND / 5).into();
        entry(stack, "LocalStop").properties[4] = (TICKS_PER_SECOND * 7 / 10).into();
    });
    let timing = Source::open(studio.file("part.fbx", file)).unwrap().clip(0).unwrap().0.timing;
    assert_eq!((timing.rate(), timing.frames(), timing.duration()), (25.0, 14, 0.5));
    let player = studio.converted("part.fbx");
    assert_near(player.play(Some("part"), 0.0).position(player.node("robot:Hips")), [0.0, 0.95, 0.1]);
}

#[test]
fn it_serves_as_a_ground_and_a_reference() {
    let studio = Studio::new();
    studio.run(0, "bake samples/moves.motn --clip walk --ground samples/fbx/robot.fbx -o ground.glb");
    studio.file("bare.fbx", changed(remove_mesh));
    studio.run(0, "bake bare.fbx --reference samples/fbx/robot.fbx --onto samples/characters/lanky.glb -o posed.glb");
}

#[test]
fn damage_and_excess_are_named() {
    let studio = Studio::new();
    let refusal = |bytes: &[u8]| Source::open(studio.file("bad.fbx", bytes)).unwrap_err().to_string();
    let (binary, text) = (changed(|_| {}), as_text(&robot::file(Style::SAMPLE)));
    assert!(refusal(&binary[..binary.len() / 2]).contains("cut short"));
    assert!(refusal(&text.as_bytes()[..text.len() - 300]).contains("cut short"));

    let lasting = |seconds: i64| {
        changed(|file| {
            let stack = objects(file, "AnimationStack").last().unwrap();
            entry(stack, "LocalStop").properties[4] = (seconds * TICKS_PER_SECOND).into();
            let copies = (0..8).map(|id| Node {
                properties: vec![Property::I64(9000 + id), "x\0\x01AnimStack".into(), "".into()],
                ..stack.clone()
            });
            let copies = Vec::from_iter(copies);
            let layer = objects(file, "AnimationLayer").last().unwrap().id(0).unwrap();
            let links = (0..8).map(|id| Node::new("C", ["OO".into(), layer.into(), Property::I64(9000 + id)]));
            file.root.child_mut("Objects").children.extend(copies);
            file.root.child_mut("Connections").children.extend(links);
        })
    };
    assert!(refusal(&lasting(100_000)).contains("over 1000000 frames"));
    assert!(refusal(&lasting(30_000)).contains("export fewer or shorter"));

    let swollen = changed(|file| {
        let vertices = objects(file, "Geometry").next().unwrap().child_mut("Vertices");
        let Property::Array(array) = &mut vertices.properties[0] else { panic!() };
        (array.count, array.encoding) = (300_000_000, 1);
    });
    assert!(refusal(&swollen).contains("unpacks to over"));
}

#[test]
fn a_cubic_curve_moves_between_equal_keys() {
    const CUBIC_WITH_OWN_SLOPES: i32 = 0x408;
    let out_and_back = changed(|file| {
        for curve in objects(file, "AnimationCurve") {
            let Property::Array(values) = &curve.child("KeyValueFloat").unwrap().properties[0] else { panic!() };
            let [from, to] = [0, 1].map(|key| f32::from_le_bytes(values.bytes.as_chunks().0[key]));
            // With these slopes, it is halfway to its old end after half a second.
            let slope = 2.0 * (to - from);
            *curve.child_mut("KeyValueFloat") = Node::value("KeyValueFloat", &[from; 2][..]);
            *curve.child_mut("KeyAttrFlags") = Node::value("KeyAttrFlags", &[CUBIC_WITH_OWN_SLOPES][..]);
            *curve.child_mut("KeyAttrDataFloat") = Node::value("KeyAttrDataFloat", &[slope, -slope, 0.0, 0.0][..]);
        }
    });
    let studio = Studio::new();
    studio.file("wave.fbx", out_and_back);
    let player = studio.converted("wave.fbx");
    assert_near(player.play(Some("wave"), 0.5).position(player.node("robot:Head")), [0.0, 1.65, 0.25]);
}
