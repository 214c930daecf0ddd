//! Motion from arrays.

use ikbake::{ErrorKind, ImportOptions, MotionArrays, RotationForm, Source, Target};
use nalgebra::{UnitQuaternion, Vector3};

/// An arm whose root comes last, and whose tip comes before its parent.
const PARENTS: [i64; 3] = [1, 2, -1];
const OFFSETS: [f32; 9] = [0.0, 0.5, 0.0, 0.3, 0.0, 0.0, 9.0, 9.0, 9.0];
const FRAMES: usize = 40;

fn names() -> Vec<String> {
    ["tip", "the {middle}", "base"].map(String::from).into()
}

fn arm<'a>(names: &'a [String], rotations: (&'a [f32], &'a [usize]), form: RotationForm) -> MotionArrays<'a> {
    let (offsets, root_path) = ((&OFFSETS[..], &[3, 3][..]), (&[0.25; 3 * FRAMES][..], &[FRAMES, 3][..]));
    MotionArrays { names, parents: &PARENTS, offsets, rotations, form, root_path, frame_rate: 20.0 }
}

#[test]
fn every_form_gives_the_pose_of_forward_kinematics() {
    // The middle joint passes through the gimbal lock of BVH's angles.
    let turn = |frame: usize, joint: usize| {
        let axis = [Vector3::new(0.3, -1.0, 0.2), Vector3::x(), Vector3::new(0.5, 0.7, -0.4)][joint];
        UnitQuaternion::from_scaled_axis(axis * frame as f32 * 9f32.to_radians())
    };
    for form in [RotationForm::AxisAngle, RotationForm::Xyzw, RotationForm::Wxyz, RotationForm::Matrix] {
        let numbers = |it: UnitQuaternion<f32>| match form {
            RotationForm::AxisAngle => it.scaled_axis().as_slice().to_vec(),
            RotationForm::Xyzw => vec![it.i, it.j, it.k, it.w],
            RotationForm::Wxyz => vec![-2.0 * it.w, -2.0 * it.i, -2.0 * it.j, -2.0 * it.k],
            _ => it.to_rotation_matrix().matrix().transpose().as_slice().to_vec(),
        };
        let rotations = Vec::from_iter((0..3 * FRAMES).flat_map(|index| numbers(turn(index / 3, index % 3))));
        let file = arm(&names(), (&rotations, &[&[FRAMES, 3], form.shape()].concat()), form).to_bvh().unwrap();
        let clip = Source::from_bytes(file, "arm.bvh", &ImportOptions::default()).unwrap().pick(0).unwrap();
        let solved = Target::own_rig(&clip, Default::default()).unwrap().play(&clip).unwrap();
        assert_eq!((solved.frames(), solved.poses().timing().rate()), (FRAMES, 20.0));
        for frame in 0..FRAMES {
            let reach = turn(frame, 2) * (Vector3::x() * 0.3 + turn(frame, 1) * Vector3::y() * 0.5);
            let tip = solved.transform(solved.rig().joint_named("tip").unwrap(), frame);
            assert!((tip.translation.vector - reach.add_scalar(0.25)).norm() < 1e-4, "{form:?} {frame}");
            assert!(tip.rotation.angle_to(&(turn(frame, 2) * turn(frame, 1) * turn(frame, 0))) < 2e-3);
        }
    }
}

#[test]
fn wrong_arrays_are_named_with_the_place() {
    let (names, zeros, mut spoilt) = (names(), [0.0; 27 * FRAMES], [0.0; 9 * FRAMES]);
    spoilt[9 * 7 + 5] = f32::NAN;
    let sound = arm(&names, (&zeros[..9 * FRAMES], &[FRAMES, 3, 3]), RotationForm::AxisAngle);
    let cases = [
        (MotionArrays { names: &names[..2], ..sound }, "3 parents and 2 names"),
        (MotionArrays { parents: &[1, 3, -1], ..sound }, "`parents[1]` is 3"),
        (MotionArrays { parents: &[-1, 2, -1], ..sound }, "-1 for 2 joints"),
        (MotionArrays { parents: &[0, 0, 1], ..sound }, "-1 for 0 joints"),
        (MotionArrays { parents: &[1, 0, -1], ..sound }, "from joint 0 into a ring"),
        (MotionArrays { form: RotationForm::Xyzw, ..sound }, "has the shape [40, 3, 3], and must have [40, 3, 4]"),
        (MotionArrays { rotations: (&spoilt, &[FRAMES, 3, 3]), ..sound }, "`rotations[7, 1, 2]` is NaN"),
        (MotionArrays { rotations: (&[], &[usize::MAX, 3, 3]), ..sound }, "do not fit its shape"),
        (MotionArrays { root_path: (&[0.0; 3], &[3]), ..sound }, "`root_path` has the shape [3]"),
        (MotionArrays { rotations: (&[], &[0, 3, 3]), root_path: (&[], &[0, 3]), ..sound }, "no frames"),
        (MotionArrays { frame_rate: f32::NAN, ..sound }, "the frame rate is NaN"),
        (arm(&names, (&zeros, &[FRAMES, 3, 3, 3]), RotationForm::Matrix), "`rotations[0, 2]` is not a rotation"),
        (arm(&names, (&zeros[..12 * FRAMES], &[FRAMES, 3, 4]), RotationForm::Wxyz), "is not a rotation"),
    ];
    for (arrays, words) in cases {
        let error = arrays.to_bvh().unwrap_err();
        assert!(error.kind == ErrorKind::Usage && error.message.contains(words), "{error}");
    }
}
