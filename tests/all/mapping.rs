//! Reading characters' skeletons, through whole jobs.

mod stored;
mod ways;

use ikbake::batch::Job;

use crate::support::{Studio, sample};

#[test]
fn a_held_sword_is_no_forearm() {
    let mut figure = stored::Stored::sample("lanky");
    for side in ["Left", "Right"] {
        let [hand, forearm] = ["Hand", "ForeArm"].map(|bone| format!("{side}{bone}"));
        let (elbow, wrist) = (figure.at(&forearm), figure.at(&hand));
        figure.remove(&hand);
        let (grip, blade) = (elbow.lerp(&wrist, 1.6), nalgebra::Vector3::z() * 0.45);
        let sword = figure.add_rod("", figure.named(&forearm), [grip, grip + blade], 0.02);
        figure.add("end", sword, grip + blade);
    }
    let (studio, forearm) = (Studio::new(), figure.named("LeftForeArm"));
    figure.joints.iter_mut().filter(|it| it.name != "end").for_each(|it| it.name.clear());
    figure.joints[forearm].name = "this".into();
    let file = figure.to_glb();
    studio.file("in.glb", file.to_bytes());
    let found = studio.run(0, "inspect in.glb --json").json();
    assert_eq!(found["rigs"][0]["humanoid"]["bones"]["leftLowerArm"], file.index("this"));
}

#[test]
fn of_two_limbs_in_one_place_the_one_with_the_skin_moves() {
    let (studio, clip) = (Studio::new(), sample("mmd/march.vmd"));
    studio.run(0, "bake samples/mmd/march.vmd --onto samples/mmd/doll.pmx -o doll.glb");
    let take = studio.bake(&Job::new([clip]).onto(studio.locate("doll.glb")));
    let [lifted, standing] = ["左足首D", "右足首D"].map(|ankle| take.lowest(ankle, 1.0 / 3.0));
    assert!(lifted > 0.2 && standing.abs() < 0.005, "soles at {lifted} and {standing}");
}
