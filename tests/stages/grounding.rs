//! Takes with a bad floor, made by spoiling the root's path in our own clips.

use std::f32::consts::TAU;

use ikbake::batch::Job;
use ikbake::body::Humanoid;
use ikbake::import::Source;
use ikbake::math::{Quat, Transform, Vec3};
use ikbake::retarget::ground_take;
use ikbake::rig::{Bone, JointId, Rig, Side};
use ikbake::solve::solve;

use crate::stages::support::bvh_style::Style;
use crate::stages::support::{Studio, sample, test_data};

const RATE: f32 = 30.0;

/// Each joint's world transform on each frame.
#[derive(Clone)]
struct Capture {
    rig: Rig,
    frames: Vec<Vec<Transform>>,
}

impl Capture {
    /// Sample clips one after another, each from where the last ended.
    fn of(clips: &[&str]) -> Self {
        let source = Source::open(sample("moves.motn")).unwrap();
        let mut capture = Self { rig: source.clip_named(clips[0]).unwrap().1.clone(), frames: Vec::new() };
        let hips = capture.joint(Bone::Hips);
        for name in clips {
            let (clip, rig) = source.clip_named(name).unwrap();
            let poses = solve(rig, &clip).unwrap();
            let travel = |last: Vec<Transform>| (last[hips].translation.vector - poses.position(hips, 0)).z;
            let ahead = Transform::from(Vec3::z() * capture.frames.pop().map_or(0.0, travel));
            let frame = |frame| (0..rig.joints().len()).map(|joint| ahead * poses.world(joint, frame)).collect();
            capture.frames.extend((0..poses.timing().frames()).map(frame));
        }
        capture
    }

    fn joint(&self, bone: Bone) -> JointId {
        self.rig.joints().iter().position(|joint| joint.role == Some(bone)).unwrap()
    }

    /// The same with the whole body moved, by time and by where its hips are.
    fn moved(&self, by: impl Fn(f32, Vec3) -> Transform) -> Self {
        let (mut moved, hips) = (self.clone(), self.joint(Bone::Hips));
        for (frame, joints) in moved.frames.iter_mut().enumerate() {
            let by = by(frame as f32 / RATE, joints[hips].translation.vector);
            joints.iter_mut().for_each(|joint| *joint = by * *joint);
        }
        moved
    }

    fn raised(&self, by: impl Fn(f32) -> f32) -> Self {
        self.moved(|time, _| (Vec3::y() * by(time)).into())
    }

    fn with_fixed_root(&self) -> Self {
        self.moved(|_, hips| (-hips).into())
    }

    /// The same with each foot raised by a height for where it is. Hips and knees follow, and no bone stretches.
    fn over(&self, hips_rise: impl Fn(Vec3) -> f32, foot_rise: impl Fn(f32, Vec3) -> f32) -> Self {
        let mut moved = self.moved(|_, hips| (Vec3::y() * hips_rise(hips)).into());
        for (frame, (joints, level)) in moved.frames.iter_mut().zip(&self.frames).enumerate() {
            for side in Side::BOTH {
                let [thigh, shin, foot, toes] =
                    [Bone::UpperLeg, Bone::LowerLeg, Bone::Foot, Bone::Toes].map(|bone| self.joint(bone(side)));
                let [hip, knee, ankle] = [thigh, shin, foot].map(|joint| joints[joint].translation.vector);
                let was = level[foot].translation.vector;
                let goal = was + Vec3::y() * foot_rise(frame as f32 / RATE, was);
                let (upper, lower, reach) = ((knee - hip).norm(), (ankle - knee).norm(), (goal - hip).norm());
                assert!(reach < upper + lower, "frame {frame}: {reach}");
                let (along, way) =
                    ((upper * upper - lower * lower + reach * reach) / (2.0 * reach), (goal - hip) / reach);
                let bent =
                    hip + way * along + way.cross(&Vec3::x()).normalize() * (upper * upper - along * along).sqrt();
                for (joint, from, to) in [(thigh, knee - hip, bent - hip), (shin, ankle - knee, goal - bent)] {
                    joints[joint].rotation = Quat::rotation_between(&from, &to).unwrap() * joints[joint].rotation;
                }
                joints[shin].translation.vector = bent;
                for joint in [foot, toes] {
                    joints[joint].translation.vector += goal - ankle;
                }
            }
        }
        moved
    }

    fn save(&self, studio: &Studio) -> std::path::PathBuf {
        let text = Style::default().text_of(&self.rig, self.frames.len(), |joint, frame| self.frames[frame][joint]);
        studio.file("take.bvh", text)
    }

    /// Whether grounding changes it, and its hips' path afterwards, from where they start and from their height at rest.
    /// That height allows for the soles, whose thickness a take with no floor does not show.
    fn grounded(&self) -> (bool, Vec<Vec3>) {
        let source = Source::open(self.save(&Studio::new())).unwrap();
        let (clip, rig) = source.clip(0).unwrap();
        let mut poses = solve(rig, &clip).unwrap();
        let changed = ground_take(&Humanoid::new(rig, &Default::default(), &[]).unwrap(), &clip, &mut poses);
        let hips = rig.joints().iter().position(|joint| joint.role == Some(Bone::Hips)).unwrap();
        let start = Vec3::new(poses.position(hips, 0).x, rig.rest_position(hips).y, poses.position(hips, 0).z);
        (changed, (0..poses.timing().frames()).map(|frame| poses.position(hips, frame) - start).collect())
    }

    /// Checks that `spoilt` gets this sound take's path back, to within so many metres up and over the ground.
    #[track_caller]
    fn is_recovered_from(&self, spoilt: &Self, [up, over]: [f32; 2]) {
        let ((is_changed, truth), (is_mended, path)) = (self.grounded(), spoilt.grounded());
        assert!(!is_changed && is_mended, "{is_changed} {is_mended}");
        let errors = || truth.iter().zip(&path).map(|(truth, found)| found - truth);
        let worst =
            [errors().map(|it| it.y.abs()).fold(0.0, f32::max), errors().map(|it| it.xz().norm()).fold(0.0, f32::max)];
        assert!(worst[0] < up && worst[1] < over, "{worst:?}");
    }
}

/// From 0 to 1 as `value` goes from `from` to `to`.
fn ease(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// A leap from one time to another that peaks at this height.
fn leap(from: f32, to: f32, height: f32, time: f32) -> f32 {
    (4.0 * height * (time - from) * (to - time) / (to - from).powi(2)).max(0.0)
}

/// Eight strides, with stairs of this `rise` under the middle ones.
fn stairs(rise: f32) -> Capture {
    let walk = Capture::of(&["walk"; 8]);
    let (first, step) = (walk.frames[4][walk.joint(Bone::Foot(Side::Left))].translation.vector.z, 0.64);
    let level = |z: f32| {
        let steps = ((z - first) / step - 4.0).clamp(0.0, 6.0);
        rise * (steps.floor() + ease(0.3, 0.7, steps.fract()))
    };
    walk.over(|hips| rise * ((hips.z - first) / step - 4.0).clamp(0.0, 6.0) - 0.2, |_, foot| level(foot.z))
}

#[test]
fn a_tilted_take_is_levelled() {
    for (clip, degrees) in [("walk", 3.0f32), ("walk", -2.0), ("run", 3.5), ("walk", 7.0)] {
        let sound = Capture::of(&[clip; 4]);
        let tilt = Quat::from_euler_angles(-degrees.to_radians(), 0.0, 0.0);
        sound.is_recovered_from(&sound.moved(|_, _| Transform::from_parts(Default::default(), tilt)), [0.02, 0.01]);
    }
}

#[test]
fn drift_up_and_down_is_taken_out() {
    for clips in [&["walk"; 8][..], &["run"; 10], &["wave"; 4], &["kick"; 5]] {
        let sound = Capture::of(clips);
        for drift in [|time: f32| 0.04 * time, |time: f32| -0.03 * time, |time: f32| 0.12 * (time * TAU / 5.0).sin()] {
            sound.is_recovered_from(&sound.raised(drift), [0.025, 0.005]);
        }
    }
}

#[test]
fn a_fixed_root_gets_its_path_from_the_feet() {
    // Without its floor, the take's soles come out 33 mm thinner, which shows once it sits.
    for (clip, up) in [("sit_down", 0.04), ("kick", 0.005), ("turn_left", 0.005)] {
        let sound = Capture::of(&[clip]);
        sound.is_recovered_from(&sound.with_fixed_root(), [up, 0.02]);
    }
}

#[test]
fn a_cycle_in_place_does_not_start_to_travel() {
    let treadmill = Capture::of(&["walk_in_place"; 3]);
    assert!(!treadmill.grounded().0);
    let mut cut_short = Capture::of(&["walk"; 3]);
    cut_short.frames.truncate(85);
    for take in [treadmill, cut_short] {
        let (_, path) = take.with_fixed_root().grounded();
        assert!(path.iter().all(|hips| hips.xz().norm() < 0.08), "{path:?}");
    }
}

#[test]
fn real_jumps_keep_their_height() {
    let jumps = Capture::of(&["wave"; 4]).raised(|time| leap(2.0, 2.6, 0.44, time) + leap(5.0, 5.3, 0.11, time));
    jumps.is_recovered_from(&jumps.raised(|time| 0.03 * time), [0.025, 0.001]);

    // A leap onto a box stays on it.
    let onto_box = Capture::of(&["wave"; 4]).moved(|time, _| {
        let share = ((time - 4.0) / 0.5).clamp(0.0, 1.0);
        Vec3::new(0.0, 0.2 * share + leap(4.0, 4.5, 0.3, time), 0.6 * share).into()
    });
    onto_box.is_recovered_from(&onto_box.raised(|time| 0.02 * time), [0.04, 0.001]);
}

#[test]
fn stairs_are_kept() {
    for rise in [0.12, 0.18, -0.18] {
        let (is_changed, path) = stairs(rise).grounded();
        assert!(!is_changed && ((path[path.len() - 1] - path[0]).y - 6.0 * rise).abs() < 0.01, "{rise}");
    }
    // Nor is one step between two long stays taken for a tilt.
    let kerb = Capture::of(&["wave"; 4]).moved(|time, _| {
        let share = ((time - 4.0) / 0.5).clamp(0.0, 1.0);
        Vec3::new(0.0, 0.14 * share + leap(4.0, 4.5, 0.3, time), 1.5 * share).into()
    });
    assert!(!kerb.grounded().0);
    // Drift on the way to stairs is still taken out.
    let sound = stairs(0.18);
    sound.is_recovered_from(&sound.raised(|time| 0.1 * ease(2.0, 0.0, time)), [0.04, 0.001]);
}

#[test]
fn seats_are_kept() {
    assert!(!Capture::of(&["sit_down"]).grounded().0);
    // The hips come to rest on a stool, and then the feet leave the floor.
    for seconds in [0.4, 2.0] {
        let stool = Capture::of(&["wave"; 4]).over(|_| -0.1, |time, _| 0.18 * ease(3.0, 3.0 + seconds, time));
        assert!(!stool.grounded().0, "{seconds}");
    }
}

#[test]
fn only_a_bake_onto_a_character_is_grounded() {
    let studio = Studio::new();
    let own = Job::new([Capture::of(&["walk"; 6]).raised(|time| 0.05 * time).save(&studio)]);
    let onto = own.clone().onto(sample("characters/stocky.glb"));
    let climb = |job: &Job, hips: &str| {
        let take = studio.bake(job);
        (take.at(hips, take.seconds()) - take.at(hips, 0.0)).y
    };
    assert!(climb(&onto, "pelvis").abs() < 0.02);
    assert!((climb(&own, "hips") - 0.32).abs() < 0.001);
    assert!(climb(&Job { no_cleanup: true, ..onto.clone() }, "pelvis") > 0.15);
    assert!(climb(&studio.with_profile(onto, "file = 'take.bvh'\n[bvh]\nfloor = 0"), "pelvis") > 0.15);
}

#[test]
#[ignore = "needs the corpus"]
fn only_the_takes_of_the_corpus_that_have_a_bad_floor_change() {
    let mut changed = Vec::new();
    let libraries = ["rigify-ual/ual.gltf", "kaykit-knight.glb"].map(|file| format!("corpus/characters/{file}"));
    for folder in ["corpus/mocap", "corpus/rigs", &libraries[0], &libraries[1]] {
        for file in walkdir::WalkDir::new(test_data(folder)).sort_by_file_name().into_iter().flatten() {
            if folder == "corpus/rigs" && file.path().extension() != Some("bvh".as_ref()) {
                continue;
            }
            let Ok(source) = Source::open(file.path()) else { continue };
            let Some(rig) = source.rigs().first() else { continue };
            let Ok(body) = Humanoid::new(rig, &Default::default(), &[]) else { continue };
            for (clip, _) in (0..source.entries().len()).flat_map(|entry| source.clip(entry)) {
                if ground_take(&body, &clip, &mut solve(rig, &clip).unwrap()) {
                    changed.push(format!("{} {}", file.file_name().display(), clip.name));
                }
            }
        }
    }
    assert_eq!(changed, ["jackson.bvh jackson", "rokoko-dance.bvh rokoko-dance"]);
}
