//! Keys, append bones, morphs and IK, on poses that can be worked out by hand.

use ikbake::ErrorKind;
use ikbake::import::{IkMode, Source};
use ikbake::math::Placed;
use ikbake::solve::{SolveOptions, Solver};
use ikbake_formats::mmd::pmx::*;
use ikbake_formats::mmd::vmd::{Bezier, BoneKey, CameraKey, Curves, DisplayKey, IkSwitch, Lens};
use ikbake_formats::mmd::{Index, Name};
use nalgebra::UnitQuaternion;

use super::doll::*;

const X: [f32; 3] = [1.0, 0.0, 0.0];
const Y: [f32; 3] = [0.0, 1.0, 0.0];
/// Lowers the hips until each leg is two sides of a 3-4-5 triangle and its mirror image.
const CROUCH: [f32; 3] = [0.0, -2.0, 0.0];

#[test]
fn each_channel_follows_the_curve_of_the_later_key() {
    // With these handles time is t³ and progress is 1 - (1 - t)³, so an eighth of the time gives seven eighths.
    let (fast, slow) = (Bezier { x1: 0, y1: 127, x2: 0, y2: 127 }, Bezier { x1: 127, y1: 0, x2: 127, y2: 0 });
    let last = BoneKey {
        translation: [8.0; 3],
        curves: Curves::new([fast, Bezier::LINEAR, slow, fast]),
        ..turned("センター", 16, Y, 80.0)
    };
    let mut job = Doll::new([last, moved("センター", 0, [0.0; 3])]);
    let player = job.bake();
    assert_near(player.turn("センター", 2.0), [0.0, 70.0, 0.0], 0.05);
    assert_near(player.place("センター", 2.0), [7.0, 9.0, 8.0 * (1.0 - 0.875f64.cbrt()).powi(3)], 0.005);
    assert!((player.place("センター", 14.0).z - 1.0).abs() < 0.005);

    // With no key on frame 0, the bone starts at rest all the same.
    job.motion.bones.pop();
    assert_near(job.bake().place("センター", 2.0), player.place("センター", 2.0), 1e-6);
}

#[test]
fn knees_bend_forward_and_d_bones_follow_the_solved_leg() {
    let player = Doll::new([moved("センター", 0, CROUCH)]).bake();
    for bone in ["左ひざ", "左ひざD"] {
        assert_near(player.place(bone, 0.0), [1.0, 5.0, -3.0], 0.02);
    }
    assert_near(player.place("右足首D", 0.0), [-1.0, 1.0, 0.0], 0.02);
    assert_near(player.turn("右足首D", 0.0), [0.0; 3], 0.5);
    // Half the knee's bend undoes the thigh's.
    assert_near(player.turn("左ひざ補助", 0.0), [0.0; 3], 0.5);
}

#[test]
fn a_pmd_knee_never_bends_backward() {
    // With the goal ahead, a free knee would swing the shin forward.
    let doll = Doll::new([moved("センター", 0, CROUCH), moved("左足ＩＫ", 0, [0.0, 1.6, -4.8])]);
    let mut job = doll.job();
    job.model = Some(doll.write("leg.pmd", &super::doll::leg_pmd()));
    assert_near(bake_job(&job).unwrap().0.place("左ひざ", 0.0), [1.0, 7.6, -4.8], 0.02);
}

#[test]
fn a_step_is_capped_and_small_steps_get_more_loops() {
    let mut doll = Doll::new([moved("左つま先ＩＫ", 0, [0.0, 3.0, 3.0])]);
    let ik = doll.bone("左つま先ＩＫ").ik.as_mut().unwrap();
    (ik.loops, ik.step_angle) = (1, 0.001);
    assert!((doll.bake().turn("左足首", 0.0).norm() - 0.36f64.to_degrees()).abs() < 0.6);
}

#[test]
fn a_link_keeps_to_its_fixed_axis_or_to_limits_on_several_axes() {
    let mut doll = Doll::new([moved("左つま先ＩＫ", 0, [2.0, 1.0, 0.0])]);
    doll.bone("左足首").fixed_axis = Some(Y);
    doll.bone("左つま先ＩＫ").ik.as_mut().unwrap().loops = 20;
    assert_near(doll.bake().turn("左足首", 0.0), [0.0, -45.0, 0.0], 2.0);

    // The goal is up and to the side, past both limits.
    doll.bone("左足首").fixed_axis = None;
    doll.bone("左つま先ＩＫ").ik.as_mut().unwrap().links[0].limits = Some([[-0.3, -0.2, 0.0], [0.1, 0.4, 0.0]]);
    let limit = UnitQuaternion::from_euler_angles(0.0, -0.2, 0.0) * UnitQuaternion::from_euler_angles(0.1, 0.0, 0.0);
    assert_near(doll.bake().turn("左足首", 0.0), limit.scaled_axis().map(f64::to_degrees), 0.5);
}

#[test]
fn ik_follows_its_switches_unless_overridden() {
    let mut doll = Doll::new([moved("センター", 0, CROUCH)]);
    let off = vec![IkSwitch { name: Name::new("左足ＩＫ"), enabled: false }];
    doll.motion.displays =
        [(3, off), (6, Vec::new())].map(|(frame, ik)| DisplayKey { frame, visible: true, ik }).into();
    for (mode, bent) in
        [(IkMode::Keyed, [true, false, false, true]), (IkMode::On, [true; 4]), (IkMode::Off, [false; 4])]
    {
        let mut job = doll.job();
        job.ik = mode;
        let (player, _) = bake_job(&job).unwrap();
        assert_eq!([2.0, 3.0, 5.0, 6.0].map(|frame| player.place("左ひざ", frame).z < -2.9), bent, "{mode:?}");
    }
}

#[test]
fn appends_chain_in_any_file_order_and_fixed_axes_keep_the_angle() {
    let mut doll = Doll::new([turned("左手捩", 0, [1.0, 1.0, 0.0], 60.0), moved("左手捩1", 0, Y)]);
    doll.add("early", "", [0.0; 3]);
    doll.add("late", "", [0.0; 3]);
    for (name, source, ratio) in [("early", "late", 3.0), ("late", "左手捩1", -0.5)] {
        let source = doll.index(source);
        doll.bone(name).append = Some(Append { source, ratio, rotation: true, translation: true, local: false });
    }
    let player = doll.bake();
    assert_near(player.turn("左手捩", 0.0), [60.0, 0.0, 0.0], 0.05);
    assert_near(player.turn("early", 0.0), [-45.0, 0.0, 0.0], 0.05);
    assert_near(player.place("early", 0.0), [0.0, -1.5, 0.0], 0.002);
}

#[test]
fn bone_morphs_add_up_directly_and_through_groups() {
    let mut doll = Doll::new([turned("頭", 0, Y, 10.0)]);
    let offset = BoneOffset { bone: doll.index("頭"), translation: [0.0, 0.0, 2.0], rotation: turn(Y, 40.0) };
    let nod = doll.add_morph("nod", Offsets::Bone(vec![offset]));
    let itself = Index::new(doll.model.morphs.len() as u32);
    doll.add_morph("group", Offsets::Group([nod, itself].map(|morph| MorphShare { morph, ratio: 0.5 }).into()));
    doll.motion.morphs = vec![weighted("nod", 0, 0.25), weighted("group", 10, 1.0)];
    let player = doll.bake();
    assert_near(player.turn("頭", 5.0), [0.0, 30.0, 0.0], 0.05);
    assert_near(player.place("頭", 10.0), [0.0, 17.0, 1.5], 0.002);
}

#[test]
fn one_frame_and_eight_solve_alike_on_the_standard_rig() {
    let keys = [
        moved("グルーブ", 0, CROUCH),
        turned("腰", 20, Y, 50.0),
        turned("左肩P", 9, X, 30.0),
        moved("右足IK親", 13, [0.0, 2.0, -3.0]),
    ];
    let doll = Doll::new(keys);
    let source = Source::open(&doll.job().clips[0]).unwrap();
    assert_eq!(source.warnings(), []);
    let (clip, rig) = source.clip(0).unwrap();
    assert_eq!(rig.joints().iter().filter(|joint| joint.role.is_some()).count(), 54, "all but the jaw");
    let solver = Solver::new(rig, &clip, SolveOptions::default()).unwrap();
    let poses = solver.poses(clip.timing).unwrap();
    for frame in 0..=20 {
        for (joint, scalar) in solver.pose(frame as f32).world.iter().enumerate() {
            assert!((poses.position(joint, frame) - scalar.position()).norm() < 1e-3, "joint {joint}, frame {frame}");
        }
        assert!((0..4).all(|chain| poses.reached(chain, frame).residual < 0.005), "frame {frame}");
    }
}

#[test]
fn a_pose_is_a_clip_of_one_frame() {
    let doll = Doll::new([]);
    let text = "\u{feff}Vocaloid Pose Data file\r\ndoll.osm;\r\n1;\r\nBone0{センター\r\n0,-2,0;\r\n0,0,0,1;\r\n}\r\n";
    let mut job = doll.job();
    job.clips = vec![doll.write("dance.vpd", text.as_bytes())];
    assert_near(bake_job(&job).unwrap().0.place("左ひざ", 0.0), [1.0, 5.0, -3.0], 0.02);
}

#[test]
fn a_camera_motion_says_what_it_is() {
    let mut doll = Doll::new([]);
    let lens = Some(Lens { curves: [[0; 4]; 5], field_of_view: 30, projection: 0 });
    doll.motion.cameras.push(CameraKey { frame: 0, distance: 1.0, target: X, rotation: X, curve: [0; 4], lens });
    let error = Source::open(&doll.job().clips[0]).unwrap_err();
    assert!(error.kind == ErrorKind::Unrelated && error.message.contains("camera motion"), "{error}");
}

#[test]
fn what_cannot_be_played_is_named_in_a_warning() {
    let mut doll = Doll::new([
        turned("尻尾", 0, X, 5.0),
        turned("左親指０", 0, X, 5.0),
        turned("センター", 0, X, 5.0),
        moved("頭", 4, [f32::NAN; 3]),
    ]);
    let stray = IkLink { bone: doll.index("頭"), limits: None };
    doll.bone("左足ＩＫ").ik.as_mut().unwrap().links.push(stray);
    let (_, warnings) = bake_job(&doll.job()).unwrap();
    assert_eq!(warnings.len(), 3, "{warnings:?}");
    for (warning, words) in warnings.iter().zip(["links of `左足ＩＫ`", "lacks (左親指０)", "no usable numbers"])
    {
        assert!(warning.contains(words), "{warning}");
    }
}

#[test]
fn tiny_files_that_ask_for_endless_work_are_refused() {
    for (frame, loops, words) in
        [(u32::MAX, 40, "an hour"), (1, i32::MAX, "IK loops, and the limit"), (100_000, 10_000, "steps each")]
    {
        let mut doll = Doll::new([moved("センター", frame, CROUCH)]);
        doll.bone("左足ＩＫ").ik.as_mut().unwrap().loops = loops;
        let error = bake_job(&doll.job()).err().unwrap();
        assert!(error.message.contains(words), "{error}");
    }
}

#[test]
fn damaged_files_give_an_error_or_a_file_and_never_a_panic() {
    let mut doll = Doll::new([moved("センター", 3, CROUCH), turned("左手捩", 2, X, 40.0)]);
    doll.motion.morphs.push(weighted("あ", 2, 1.0));
    let (mut random, mut baked) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..300 {
        let job = doll.job();
        let path = if random.u8(..4) == 0 { &job.clips[0] } else { job.model.as_ref().unwrap() };
        let mut bytes = std::fs::read(path).unwrap();
        for _ in 0..3 {
            let at = random.usize(..bytes.len());
            bytes[at] = [0, 1, 7, 0x7f, 0xff][random.usize(..5)];
        }
        std::fs::write(path, bytes).unwrap();
        baked += usize::from(bake_job(&job).is_ok());
    }
    assert!((30..270).contains(&baked), "{baked} baked");
}
