//! Bodies of other plans, built as bare skeletons with names that say nothing.

use ikbake::body::mapping::Evidence;
use ikbake::body::{Anatomy, Creature};
use ikbake::clip::{Clip, RotationTrack, Timing};
use ikbake::import::Source;
use ikbake::math::{Placed, Quat, Vec3, transform};
use ikbake::retarget::{Motion, RetargetOptions, Retargeted, Retargeter};
use ikbake::rig::{Joint, JointId, Rig};
use ikbake::solve::solve;

use crate::stages::support::sample;

#[derive(Default)]
struct Sketch {
    places: Vec<(Option<JointId>, Vec3)>,
}

impl Sketch {
    /// Adds joints that each hang from the one before.
    fn run(&mut self, mut parent: Option<JointId>, places: &[[f32; 3]]) -> Vec<JointId> {
        let ids = places.iter().map(|&place| {
            self.places.push((parent, place.into()));
            *parent.insert(self.places.len() - 1)
        });
        ids.collect()
    }

    /// Adds a run on the left, and its mirror image.
    fn pair(&mut self, parent: JointId, places: &[[f32; 3]]) -> [Vec<JointId>; 2] {
        [1.0, -1.0]
            .map(|sign| self.run(Some(parent), &Vec::from_iter(places.iter().map(|&[x, y, z]| [sign * x, y, z]))))
    }

    /// The body found once the sketch is turned about the vertical.
    fn creature(&self, heading: f32) -> ikbake::Result<Creature> {
        let joints = self.places.iter().enumerate().map(|(index, &(parent, place))| {
            let offset =
                Quat::from_euler_angles(0.0, heading, 0.0) * parent.map_or(place, |it| place - self.places[it].1);
            Joint::new(format!("j{index}"), parent, transform(offset, Quat::identity()))
        });
        Creature::new(
            &Rig::new("sketch", joints.collect(), Vec::new(), &[])?,
            &Evidence::default(),
            &Anatomy::default(),
        )
    }
}

fn chain<'a>(body: &'a Creature, name: &str) -> &'a [JointId] {
    &body
        .chains()
        .iter()
        .find(|chain| chain.name == name)
        .unwrap_or_else(|| panic!("{name}: {:?}", body.chains()))
        .joints
}

/// The hound's walk on a body, with the place of one of its joints on each frame.
fn walk(body: &Creature) -> (Retargeted, impl Fn(&Retargeted, JointId, usize) -> Vec3) {
    let source = Source::open(sample("creatures/hound.glb")).unwrap();
    let (clip, rig) = source.clip(0).unwrap();
    let (hound, poses) =
        (Creature::new(rig, &Evidence::default(), &Anatomy::default()).unwrap(), solve(rig, &clip).unwrap());
    let retargeter = Retargeter::new(&hound, body, RetargetOptions::default()).unwrap();
    let result = retargeter.retarget(&Motion::new(&hound, &clip, &poses, false)).unwrap();
    assert!(
        result.measures.sink.value < 0.005 && result.measures.slide.map(|slide| slide.value).unwrap() < 0.02,
        "{:?}",
        result.measures
    );
    assert!(result.poses.worst_residuals().iter().all(|residual| residual < 1e-3 * body.leg_length()));
    let origins = retargeter.origins().to_vec();
    (result, move |result: &Retargeted, joint: JointId, frame: usize| {
        result.poses.world(origins.iter().position(|&origin| origin == Some(joint)).unwrap(), frame).position()
    })
}

/// A body with three rows of legs, and their joints by row from the rear, then by side.
fn insect() -> (Creature, [[Vec<JointId>; 2]; 3]) {
    let mut sketch = Sketch::default();
    let body = sketch.run(None, &[[0.0, 0.3, 0.0], [0.0, 0.3, 0.3]]);
    let legs = [-1.0, 0.0, 1.0].map(|row: f32| {
        let points = [(0.1, 0.3), (0.3, 0.45), (0.5, 0.45), (0.65, 0.25), (0.7, 0.0)];
        sketch.pair(body[0], &points.map(|(x, y)| [x, y, row * (0.1 + 0.6 * x)]))
    });
    (sketch.creature(0.0).unwrap(), legs)
}

#[test]
fn six_sprawling_legs_of_four_links_step_in_turn() {
    let (creature, legs) = insect();
    assert_eq!((creature.leg_count(), chain(&creature, "rightLeg3")), (6, &legs[2][1][..]));
    let (result, at) = walk(&creature);
    for frame in 0..=30 {
        let [rear, middle, front] = [0, 1, 2].map(|row: usize| at(&result, legs[row][0][4], frame).y);
        assert!((rear - front).abs() < 2e-3 && rear.min(middle) < 0.07, "{rear} {middle} {front}");
    }
}

#[test]
fn one_of_two_legs_lifts_three_of_six() {
    let mut sketch = Sketch::default();
    let trunk = sketch.run(None, &[[0.0, 0.6, 0.0], [0.0, 0.7, 0.2]]);
    let [left, _] = sketch.pair(trunk[0], &[[0.1, 0.55, 0.0], [0.1, 0.3, 0.1], [0.1, 0.0, 0.0]]);
    let (bird, (insect, legs)) = (sketch.creature(0.0).unwrap(), insect());
    let mut clip = Clip::new("kick", Timing::new(30.0, 4).unwrap());
    clip.rotations.push((left[0], RotationTrack::Constant(Quat::from_euler_angles(-1.0, 0.0, 0.0))));
    let poses = solve(bird.rig(), &clip).unwrap();

    let retargeter = Retargeter::new(&bird, &insect, RetargetOptions::default()).unwrap();
    let result = retargeter.retarget(&Motion::new(&bird, &clip, &poses, false)).unwrap();
    let is_lifted = |leg: Vec<JointId>| {
        let paw = retargeter.origins().iter().position(|&origin| origin == Some(leg[4])).unwrap();
        result.poses.position(paw, 0).y > 0.02
    };
    assert_eq!(legs.map(|row| row.map(is_lifted)), [[true, false], [false, true], [true, false]]);
}

#[test]
fn a_bird_is_found_whichever_way_it_faces() {
    let mut sketch = Sketch::default();
    let trunk = sketch.run(None, &[[0.0, 0.6, 0.0], [0.0, 0.7, 0.2], [0.0, 0.9, 0.3], [0.0, 1.1, 0.33]]);
    let tail = sketch.run(Some(trunk[0]), &[[0.0, 0.6, -0.2], [0.0, 0.5, -0.4]]);
    let wings = sketch.pair(trunk[1], &[[0.1, 0.7, 0.2], [0.4, 0.7, 0.1], [0.7, 0.7, 0.0]]);
    sketch.pair(trunk[3], &[[0.04, 1.14, 0.38]]);
    let legs = sketch
        .pair(trunk[0], &[[0.1, 0.55, 0.0], [0.1, 0.42, 0.13], [0.1, 0.25, -0.08], [0.1, 0.02, 0.0], [0.1, 0.0, 0.12]]);
    for heading in [0.0, 90.0, 180.0, -90.0, 35.0].map(f32::to_radians) {
        let bird = sketch.creature(heading).unwrap();
        assert!((bird.axes() * Vec3::z() - Vec3::new(heading.sin(), 0.0, heading.cos())).norm() < 1e-3, "{heading}");
        let expected = [&trunk[..2], &trunk[2..], &tail, &legs[0][..4], &wings[1]];
        assert_eq!(["spine", "neck", "tail", "leftLeg", "rightLimb"].map(|name| chain(&bird, name)), expected);
        _ = walk(&bird);
    }
}

#[test]
fn paws_that_hang_from_the_root_stay_on_their_legs() {
    let mut sketch = Sketch::default();
    let root = sketch.run(None, &[[0.0; 3]])[0];
    let spine = sketch.run(Some(root), &[[0.0, 1.0, -0.5], [0.0, 1.0, 0.5], [0.0, 1.3, 0.9]]);
    let ends = [(spine[0], -0.5f32), (spine[1], 0.5)].map(|(girdle, z)| {
        let legs = sketch.pair(girdle, &[[0.2, 0.9, z], [0.2, 0.5, z * 0.7], [0.2, 0.1, z]]);
        (legs, sketch.pair(root, &[[0.2, 0.1, z], [0.2, 0.0, z + 0.12]]))
    });
    let creature = sketch.creature(0.0).unwrap();
    let (legs, paws) = &ends[1];
    assert_eq!(chain(&creature, "leftFrontLeg"), [legs[0][0], legs[0][1], paws[0][0]]);
    let (result, at) = walk(&creature);
    let shin = 0.4f32.hypot(0.15);
    assert!(
        (0..=30).all(|it| ((at(&result, legs[0][1], it) - at(&result, paws[0][0], it)).norm() - shin).abs() < 1e-4)
    );
    assert!((at(&result, paws[0][0], 30) - at(&result, paws[0][0], 0)).z > 0.7);
}

#[test]
fn a_snake_is_all_spine_and_a_prop_is_nothing() {
    let mut snake = Sketch::default();
    let spine = snake.run(None, &[0, 1, 2, 3, 4, 5, 6, 7].map(|at| [0.0, 0.05, 0.2 * at as f32]));
    assert_eq!(chain(&snake.creature(0.0).unwrap(), "spine"), spine);
    let mut lamp = Sketch::default();
    lamp.run(None, &[[0.0; 3], [0.0, 1.0, 0.0], [0.0, 1.2, 0.4]]);
    assert!(lamp.creature(0.0).is_err());
}

#[test]
fn any_tree_of_joints_gives_a_body_or_an_error_and_a_body_can_be_posed() {
    let (mut rng, source) = (fastrand::Rng::with_seed(5), Source::open(sample("creatures/hound.glb")).unwrap());
    let (clip, rig) = source.clip(0).unwrap();
    let (hound, poses) =
        (Creature::new(rig, &Evidence::default(), &Anatomy::default()).unwrap(), solve(rig, &clip).unwrap());
    let (motion, mut found) = (Motion::new(&hound, &clip, &poses, false), 0);
    for _ in 0..400 {
        let mut sketch = Sketch::default();
        sketch.run(None, &[[0.0, rng.u8(..3) as f32, 0.0]]);
        for _ in 0..rng.usize(..7) {
            let (parent, paired) = (rng.usize(..sketch.places.len()), rng.bool());
            let run = Vec::from_iter(
                (0..rng.usize(1..5)).map(|_| [u8::from(paired), rng.u8(..3), rng.u8(..3)].map(f32::from)),
            );
            if paired { drop(sketch.pair(parent, &run)) } else { drop(sketch.run(Some(parent), &run)) }
        }
        let Ok(body) = sketch.creature(0.0) else { continue };
        let result = Retargeter::new(&hound, &body, RetargetOptions::default()).unwrap().retarget(&motion).unwrap();
        assert!((0..result.poses.driven().len()).all(|joint| result.poses.position(joint, 9).norm().is_finite()));
        found += 1;
    }
    assert!(found > 40, "{found}");
}
