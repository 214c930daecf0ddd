//! The `preview` command.

use image::RgbImage;

use crate::support::Studio;
use crate::support::picture::{decoded, mean_x, mostly};

const WALK: &str = "samples/moves.motn --clip walk";
const CHIBI: &str = "--onto samples/characters/chibi.glb";

fn drawn(studio: &Studio, words: &str) -> RgbImage {
    studio.run(0, &format!("preview {words} --size 160x128 -o sheet.png"));
    decoded(&studio.read("sheet.png"))
}

#[test]
fn chosen_frames_have_the_same_numbers_in_a_job_and_in_its_baked_file() {
    let studio = Studio::new();
    studio.run(0, &format!("bake {WALK} {CHIBI} -o chibi.glb"));
    let chosen = drawn(&studio, &format!("{WALK} {CHIBI} --at 32,0,16,99"));
    assert!(chosen == drawn(&studio, &format!("{WALK} {CHIBI} --frames 3")));
    assert!(chosen == drawn(&studio, "chibi.glb --at 0,16,32") && chosen != drawn(&studio, "chibi.glb --at 0,17,32"));
    studio.run(2, "preview chibi.glb --at 33 -o sheet.png").says("its frames are 0 to 32");
}

#[test]
fn the_worst_frames_are_those_of_the_report() {
    let (studio, raw) = (Studio::new(), format!("{WALK} {CHIBI} --no-cleanup"));
    let report = studio.run(0, &format!("bake {raw} --json -o chibi.glb")).json();
    let faults = report["outputs"][0]["clips"][0]["faults"].as_array().unwrap();
    let frames = Vec::from_iter(faults.iter().map(|fault| fault["frame"].to_string())).join(",");
    let [worst, chosen] = ["--worst".into(), format!("--at {frames}")].map(|it| drawn(&studio, &format!("{raw} {it}")));
    assert_eq!(worst.dimensions(), chosen.dimensions());
    // They differ only by the captions at the top.
    let changed = Vec::from_iter(worst.enumerate_pixels().filter(|&(x, y, pixel)| pixel != chosen.get_pixel(x, y)));
    assert!(changed.len() > 100 && changed.iter().all(|&(_, y, _)| y < worst.height() * 2 / 3));
    studio.run(0, &format!("preview {WALK} {CHIBI} --worst --frames 1 -o sheet.png")).says("no clip has a fault");
}

#[test]
fn the_source_stands_left_of_the_characters() {
    let studio = Studio::new();
    let [alone, both] = ["", "--source"].map(|it| drawn(&studio, &format!("{WALK} {CHIBI} --at 8 --view front {it}")));
    assert_eq!(both.width(), alone.width() + 160);
    // Its mannequin's right limbs are red.
    let red = Vec::from_iter(mostly(&both, 0).into_iter().filter(|place| place.0 < 160));
    assert!(red.len() > 50 && (60.0..84.0).contains(&mean_x(&red)));
    studio.run(0, &format!("preview {WALK} --source --at 0 -o sheet.png")).says("--source has no effect");
}

#[test]
fn a_close_up_keeps_its_joint_in_the_middle() {
    let studio = Studio::new();
    for frame in [0, 12, 24] {
        let sheet = drawn(&studio, &format!("{WALK} --at {frame} --view right --close-up rightFoot"));
        let near = |&(x, y): &(u32, u32)| x.abs_diff(84) < 25 && y.abs_diff(sheet.height() / 2 + 8) < 25;
        assert!(mostly(&sheet, 0).into_iter().filter(near).count() > 300, "{frame}");
    }
    let hand = |view: &str| drawn(&studio, &format!("{WALK} --at 0 --close-up leftHand {view}"));
    assert!(hand("") == hand("--view three-quarter-left"));
    studio.run(2, &format!("preview {WALK} {CHIBI} --close-up leftHnad -o sheet.png")).says("did you mean `leftHand`");
}
