//! Arm IK goals on a model that has no such chains.

use ikbake_formats::mmd::Name;
use ikbake_formats::mmd::vmd::{DisplayKey, IkSwitch};
use nalgebra::Vector3;

use super::doll::{Doll, assert_near, bake_job, moved};

const INWARD: [f32; 3] = [-2.0, 1.0, -2.0];

#[test]
fn a_wrist_reaches_its_goal_whether_that_hung_from_the_body_or_not() {
    let step = Vector3::new(0.0, 0.0, -12.0);
    // A goal that does not hang from the body has the step in its own keys.
    for (name, goal) in [("左腕ＩＫ", Vector3::from(INWARD)), ("左腕IK", Vector3::from(INWARD) + step)] {
        let doll = Doll::new([moved("センター", 10, step.into()), moved(name, 10, goal.into())]);
        let (player, warnings) = bake_job(&doll.job()).unwrap();
        let rest = Doll::new([moved("センター", 10, step.into())]).bake();
        assert_near(player.place("左手首", 10.0), rest.place("左手首", 10.0) + Vector3::from(INWARD).cast(), 0.05);
        assert_near(player.place("右手首", 10.0), rest.place("右手首", 10.0), 1e-3);
        assert!(warnings[0].contains("arm IK"), "{warnings:?}");
    }
}

#[test]
fn a_goal_that_is_switched_off_or_never_moves_leaves_the_arm_as_keyed() {
    let rest = Doll::new([moved("センター", 10, [0.0; 3])]).bake().place("左手首", 10.0);
    let mut doll = Doll::new([moved("左腕ＩＫ", 10, INWARD), moved("右腕ＩＫ", 10, [0.0; 3])]);
    let ik = vec![IkSwitch { name: Name::new("左腕ＩＫ"), enabled: false }];
    doll.motion.displays.push(DisplayKey { frame: 8, visible: true, ik });
    let player = doll.bake();
    assert_near(player.place("左手首", 10.0), rest, 1e-3);
    assert!((player.place("左手首", 7.0) - rest).norm() > 1.0);
    assert_near(player.turn("右ひじ", 7.0), [0.0; 3], 1e-3);
}
