//! Small inputs that ask for too much.

use ikbake::PinRule;
use ikbake::batch::{InspectOptions, Job, inspect};
use ikbake_formats::motn::{Bank, BankClip, CurveSequence, Event, Extra, Sequence};

use super::{lanky, walk, with};
use crate::support::bvh_style::Style;
use crate::support::{Studio, sample};

/// A bank in which every name plays one sequence with no keys.
pub fn bank(names: impl IntoIterator<Item = String>, frames: u16) -> Vec<u8> {
    let clips = names.into_iter().map(|name| BankClip { name: name.into(), sequence: 0, extra: None }).collect();
    let sequence = Sequence::Curves(CurveSequence::new(0, frames, Vec::new(), &[]).unwrap());
    Bank { clips, sequences: vec![sequence.into()], ..Bank::default() }.to_bytes().unwrap()
}

#[track_caller]
fn assert_refused(job: &Job, words: &str) {
    let message = Studio::new().try_bake(job).err().unwrap();
    assert!(message.contains(words), "{message}");
}

#[test]
fn thousands_of_long_clips_are_refused_and_one_of_them_is_not() {
    let studio = Studio::new();
    let file = studio.file("many.motn", bank((0..5000).map(|index| format!("c{index}")), 0x7fff));
    assert_refused(&Job::new([&file]), "over 5000000 frames");
    assert!(inspect(&file, &InspectOptions::default()).unwrap_err().message.contains("over 5000000 frames"));
    assert_eq!(studio.bake(&Job::new([&file]).clip("c7")).clip, "c7");
}

#[test]
fn so_are_gltf_animations_that_share_their_keys() {
    // The keys are at 0 and 8192 seconds.
    let animation = serde_json::json!({
        "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
        "samplers": [{"input": 0, "output": 1}],
    });
    let json = serde_json::json!({
        "asset": {"version": "2.0"},
        "nodes": [{}],
        "buffers": [{"byteLength": 24, "uri": format!("data:;base64,AAAAAAAAAEYA{}", "A".repeat(20))}],
        "bufferViews": [{"buffer": 0, "byteLength": 24}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 2, "type": "SCALAR", "min": [0], "max": [1]},
            {"bufferView": 0, "componentType": 5126, "count": 2, "type": "VEC3"},
        ],
        "animations": vec![animation; 100],
    });
    let studio = Studio::new();
    assert_refused(&Job::new([studio.file("many.gltf", json.to_string())]), "over 5000000 frames");
}

#[test]
fn clips_cannot_share_events_without_end() {
    let mut bank = Bank::read(&bank((0..5000).map(|index| format!("c{index}")), 2)).unwrap();
    bank.extras = vec![Extra::new(&[], vec![Event { frame: 1, kind: Event::MARKER, data: vec![0] }; 5000]).into()];
    bank.clips.iter_mut().for_each(|clip| clip.extra = Some(0));
    let studio = Studio::new();
    assert_refused(&Job::new([studio.file("loud.motn", bank.to_bytes().unwrap())]), "events come to over 16 MiB");
}

#[test]
fn options_cannot_stretch_clips_without_end() {
    assert_refused(&with(walk(), |job| job.edit.repeat = Some(usize::MAX)), "frames");
    assert_refused(&with(walk(), |job| job.edit.speed = Some(1e-30)), "the speed must be");
    assert_refused(&with(walk(), |job| job.frame_rate = Some(1e9)), "the frame rate must be");
    let all = Job::new([sample("moves.motn")]);
    assert_refused(&with(all, |job| job.edit.repeat = Some(20_000)), "over 5000000 frames");
    assert_refused(&with(walk().onto(lanky()), |job| job.pins = vec![PinRule::default(); 1001]), "1001 pins");
}

#[test]
fn a_claim_of_four_billion_frames_costs_nothing() {
    let (studio, mut doll) = (Studio::new(), super::Doll::new([]));
    doll.motion.bones.push(super::moved("センター", 4_000_000_000, [1.0; 3]));
    assert_refused(&doll.job(), "the limit is 108000");

    let text = Style::default().text().replace("Frames: 33", "Frames: 4000000000");
    assert!(text.contains("4000000000"));
    assert!(studio.try_bake(&Job::new([studio.file("walk.bvh", text)])).map_or(true, |take| take.seconds() < 2.0));
}
