//! Rigid bodies and their joints, against mechanics and against Bullet 2.75.

use ikbake::import::MmdModel;
use ikbake::math::{Placed, Vec3};
use ikbake::{Access, ImportOptions, SolvedClip, Source, Target};
use ikbake_formats::mmd::Index;
use ikbake_formats::mmd::pmx::{Body, Joint, RigidBody, Spring};
use serde_json::Value;

use super::doll::{Doll, assert_near, bake_job, moved};
use crate::support::{read_json, sample, test_data};

const FREE: [[f32; 3]; 2] = [[1.0; 3], [-1.0; 3]];

/// A doll with a ball at `ball`, on a bone `髪` that is jointed to its head at (0, 18, 2).
fn pendulum(mut doll: Doll, ball: [f32; 3], damping: f32, limits: [[f32; 3]; 2]) -> Doll {
    doll.add("髪", "頭", [0.0, 18.0, 2.0]);
    doll.add("髪先", "髪", ball);
    for (name, mode, position) in [("頭", 0, [0.0, 18.0, 0.0]), ("髪", 1, ball)] {
        let body = Body { mode, position, size: [0.3; 3], mass: 1.0, linear_damping: damping, ..Body::default() };
        doll.model.rigid_bodies.push(RigidBody { names: name.into(), bone: doll.index(name), body });
    }
    let spring = Spring { position: [0.0, 18.0, 2.0], rotation_limits: limits, ..Spring::default() };
    doll.model.joints.push(Joint { bodies: [0, 1].map(Index::new), spring, ..Joint::default() });
    doll
}

fn standing() -> Doll {
    Doll::new([moved("センター", 20, [0.0; 3])])
}

#[test]
fn hair_hangs_by_default_with_the_models_own_clips_and_with_others() {
    let doll = pendulum(standing(), [0.0, 18.0, 6.0], 0.99, FREE);
    assert_near(doll.bake().place("髪先", 5.0), [0.0, 14.0, 2.0], 0.1);

    let mut job = doll.job();
    job.no_physics = true;
    assert_near(bake_job(&job).unwrap().0.place("髪先", 5.0), [0.0, 18.0, 6.0], 1e-4);

    (job.clips, job.onto, job.no_physics) = (vec![sample("moves.motn")], Vec::from_iter(job.model.take()), false);
    let (retargeted, _) = bake_job(&job.clip("wave")).unwrap();
    let height = |bone| retargeted.play(Some("wave"), 0.5).position(retargeted.node(bone)).y;
    assert!((height("髪") - height("髪先") - 0.32).abs() < 0.03);
}

#[test]
fn a_pendulum_has_the_period_that_gravity_gives_it() {
    let mut job = pendulum(Doll::new([moved("センター", 300, [0.0; 3])]), [0.4, 14.0, 2.0], 0.0, FREE);
    job.model.rigid_bodies[1].body.size = [2.0; 3];
    let mut call = job.job();
    call.no_loop = true;
    let player = bake_job(&call).unwrap().0;
    let sides: Vec<_> = (0..290).map(|frame| player.place("髪先", frame.into()).x > 0.0).collect();
    let crossings: Vec<_> = (1..sides.len()).filter(|&frame| sides[frame] != sides[frame - 1]).collect();
    let period = 2.0 * (crossings[crossings.len() - 1] - crossings[0]) as f64 / (crossings.len() - 1) as f64 / 30.0;
    // A ball swings like a point that is this far from the pivot.
    let length: f64 = 4.02 + 0.4 * 2.0 * 2.0 / 4.02;
    assert!((period / (std::f64::consts::TAU * (length / 98.0).sqrt()) - 1.0).abs() < 0.02, "{period} s");
}

#[test]
fn limits_have_bullets_signs() {
    // Falling from behind the head is a positive turn about X in MMD's axes, which Bullet counts as a negative one.
    let height = |least: f32, most: f32| {
        let mut doll = pendulum(standing(), [0.0, 18.0, 6.0], 0.99, [[least, 0.0, 0.0], [most, 0.0, 0.0]]);
        doll.model.rigid_bodies[1].body.size = [4.0; 3];
        doll.bake().place("髪先", 5.0).y
    };
    let heights = [height(-0.5, 0.0), height(0.0, 0.5)];
    assert!((heights[0] - (18.0 - 4.0 * 0.5f64.sin())).abs() < 0.3 && heights[1] > 17.7, "{heights:?}");
}

#[test]
fn a_body_rests_on_another_only_if_both_masks_allow_it() {
    let height = |shape: u8, mask: u16| {
        let mut doll = pendulum(standing(), [0.0, 18.0, 6.0], 0.99, FREE);
        doll.model.rigid_bodies[1].body.mask = 1;
        let body = Body {
            shape,
            mask,
            position: [0.0, 15.0, 5.5],
            size: [2.0, 2.0 * f32::from(shape == 1), 2.0],
            ..Body::default()
        };
        doll.model.rigid_bodies.push(RigidBody { names: "台".into(), bone: doll.index("頭"), body });
        doll.bake().place("髪先", 5.0).y
    };
    for shape in 0..3 {
        assert!((height(shape, 1) - 17.28).abs() < 0.1 && height(shape, 2) < 14.1, "shape {shape}");
    }
}

#[test]
fn a_loop_ends_as_it_starts_and_any_number_of_threads_gives_the_same() {
    let sway = [(0, 0.0), (10, 3.0), (20, 0.0)].map(|(frame, x)| moved("センター", frame, [x, 0.0, 0.0]));
    let doll = pendulum(Doll::new(sway), [0.0, 14.0, 2.0], 0.5, FREE);
    let (player, mut job) = (doll.bake(), doll.job());
    let offset = |frame| player.place("髪先", frame) - player.place("髪", frame);
    assert_near(offset(20.0), offset(0.0), 0.01);
    assert!((offset(10.0) - offset(0.0)).norm() > 1.0);
    job.threads = 1.try_into().ok();
    assert_eq!(bake_job(&job).unwrap().0.gltf.blob, player.gltf.blob);
}

#[test]
fn a_key_switches_a_bones_physics_off_and_on() {
    let mut keys = [0, 10, 20, 110].map(|frame| moved("髪", frame, [0.0; 3]));
    keys[1].curves.0[2..4].copy_from_slice(&[0x63, 0x0f]);
    let doll = pendulum(Doll::new(keys), [0.0, 18.0, 6.0], 0.99, FREE);
    let mut job = doll.job();
    job.no_loop = true;
    let player = bake_job(&job).unwrap().0;
    let heights = [0.0, 5.0, 10.0, 19.0, 110.0].map(|frame| player.place("髪先", frame).y);
    assert!(heights[0] < 14.1 && (14.5..17.5).contains(&heights[1]) && heights[4] < 14.1, "{heights:?}");
    assert!(heights[2] > 17.99 && heights[3] > 17.99, "{heights:?}");
}

#[test]
fn numbers_that_are_not_usable_leave_the_rest_sound() {
    for bad in [f32::NAN, f32::INFINITY, 1e8, -1e-30] {
        for field in 0..6 {
            let mut doll = pendulum(standing(), [0.0, 18.0, 6.0], 0.5, FREE);
            let (body, spring) = (&mut doll.model.rigid_bodies[1].body, &mut doll.model.joints[0].spring);
            let (size, turn, stiffness) = (&mut body.size[0], &mut body.rotation[1], &mut spring.rotation_stiffness[0]);
            let fields = [size, turn, stiffness, &mut body.mass, &mut body.linear_damping, &mut spring.position[0]];
            fields.into_iter().skip(field).take(1).for_each(|number| *number = bad);
            assert!(doll.bake().place("髪先", 5.0).norm().is_finite(), "{bad} in field {field}");
        }
    }
}

fn vector(list: &Value) -> Vec3 {
    Vec3::from_fn(|axis, _| list[axis].as_f64().unwrap() as f32)
}

/// Each probe on each frame, skinned to the bone of its place in the list `key`.
fn probes(solved: &SolvedClip, expected: &Value, key: &str) -> Vec<Vec<Vec3>> {
    let bones = expected[key].as_array().unwrap().iter().zip(expected["rest"].as_array().unwrap());
    let paths = bones.map(|(name, rest)| {
        let joint = solved.rig().joint_named(name.as_str().unwrap()).unwrap();
        let offset = vector(rest) - solved.rig().rest_position(joint);
        (0..solved.frames()).map(|frame| solved.transform(joint, frame).place(offset)).collect()
    });
    paths.collect()
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let values: Vec<_> = values.collect();
    values.iter().sum::<f32>() / values.len() as f32
}

/// The median and the 90th percentile, in millimetres.
fn percentiles(errors: impl Iterator<Item = f32>) -> [f32; 2] {
    let mut errors: Vec<_> = errors.map(|metres| metres.abs() * 1e3).collect();
    errors.sort_by(f32::total_cmp);
    [0.5, 0.9].map(|share| {
        let place = share * (errors.len() - 1) as f32;
        errors[place as usize] + (errors[place.ceil() as usize] - errors[place as usize]) * place.fract()
    })
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_models_move_as_in_bullet() {
    let mut misses = Vec::new();
    for name in ["appearance_miku", "gene", "miku_v1"] {
        let expected = read_json(test_data(&format!("expected/mmd-scene/{name}__physics.json")));
        let in_corpus = |key: &str| test_data(&format!("corpus/mmd/{}", expected[key].as_str().unwrap()));
        let mut options = ImportOptions::default();
        options.model = Some(MmdModel::open(in_corpus("model"), Access::OwnFolder).unwrap());
        let [bow, dance] = [test_data("expected/mmd-scene/bow.vmd"), in_corpus("motion")].map(|motion| {
            let clip = Source::open_with(motion, &options).unwrap().pick(0).unwrap();
            Target::own_rig(&clip, Default::default()).unwrap().play(&clip).unwrap()
        });
        let number = |value: &Value| value.as_f64().unwrap() as f32;
        let mut check = |figure: &str, found: [f32; 2], allowed: [f32; 2]| {
            println!("{name} {figure}: {:.1}, {:.1} mm", found[0], found[1]);
            misses.extend((found[0] > allowed[0] || found[1] > allowed[1]).then(|| format!("{name} {figure}")));
        };
        for (figure, frames, allowed) in [("stand", 1..31, [3.0, 12.0]), ("bow", 151..181, [6.0, 20.0])] {
            let settled = probes(&bow, &expected, "bones")
                .into_iter()
                .map(|path| path[frames.clone()].iter().sum::<Vec3>() / 30.0);
            let errors = settled.enumerate().map(|(bone, at)| (at - vector(&expected[figure][bone])).norm());
            check(figure, percentiles(errors), allowed);
        }
        let [paths, rigid] = ["bones", "anchors"].map(|key| probes(&dance, &expected, key));
        let offsets = |bone: usize| paths[bone].iter().zip(&rigid[bone]).map(|(own, rigid)| (own - rigid).norm());
        let means = Vec::from_iter((0..paths.len()).map(|bone| mean(offsets(bone))));
        let roots = Vec::from_iter((0..paths.len()).map(|bone| mean(offsets(bone).map(|it| it * it)).sqrt()));
        for (figure, found) in [("dance_mean", &means), ("dance_rms", &roots)] {
            let errors = found.iter().enumerate().map(|(bone, own)| own - number(&expected[figure][bone]));
            check(figure, percentiles(errors), [4.0, 13.0]);
        }
        let swing = mean(roots.into_iter()) / mean(expected["dance_rms"].as_array().unwrap().iter().map(number));
        let jolts =
            paths.iter().flat_map(|path| path.windows(3)).map(|run| (run[0] + run[2] - 2.0 * run[1]).norm_squared());
        let roughness = mean(jolts).sqrt() / number(&expected["roughness"]);
        println!("{name}: swing {swing:.3}, roughness {roughness:.3} of Bullet's");
        misses.extend(((swing - 1.0).abs() > 0.1 || (roughness - 1.0).abs() > 0.15).then(|| format!("{name} ratios")));
    }
    assert_eq!(misses, [""; 0]);
}
