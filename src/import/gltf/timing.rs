//! The frame rate of a glTF animation, which the format does not record.

use serde_json::Value;

use crate::Result;
use crate::clip::{Camera, FRAME_RATES, Timing};
use crate::document::Animation;

/// Rates to try for keys that are sparse, likeliest first.
const USUAL_RATES: [f32; 8] = [30.0, 24.0, 25.0, 60.0, 50.0, 48.0, 120.0, 100.0];
/// The rate for keys that fall on no grid.
const FINE_RATE: f32 = 60.0;
/// Keys may be this dense and still set the rate themselves. Sparser ones are too coarse to find contacts in.
const OWN_RATES: std::ops::RangeInclusive<f32> = 20.0..=240.0;
/// How far from a frame a key may lie and still be on it, in frames.
const ON_FRAME: f32 = 0.02;

/// The frames of an animation. Its `extras` may state their rate, which holds unless some tool has moved the keys since.
pub(crate) fn timing_of(animation: &Animation, extras: &Value) -> Result<Timing> {
    let times = || animation.channels.iter().flat_map(|channel| channel.times());
    // The last step may be shorter than the others.
    let is_on = |time: f32, rate: f32| is_on_frame(time, rate) || is_on_frame(time + Camera::CUT, rate);
    let fits = |rate: &f32| times().all(|&time| time == animation.duration || is_on(time, *rate));
    let stated = extras["frameRate"].as_f64().map(|rate| rate as f32).filter(|rate| FRAME_RATES.contains(rate));
    Timing::lasting(stated.filter(fits).unwrap_or_else(|| frame_rate(animation)), animation.duration.into())
}

fn is_on_frame(time: f32, rate: f32) -> bool {
    (time * rate - (time * rate).round()).abs() < ON_FRAME
}

/// A rate that has a frame on every key: that of the keys themselves, or a usual one.
fn frame_rate(animation: &Animation) -> f32 {
    let tracks = || animation.channels.iter().map(|channel| channel.times());
    // The span of a long track gives its spacing more exactly than any one step does.
    let own = tracks().filter(|times| times.len() > 2).max_by_key(|times| times.len());
    let own = own.map(|times| (times.len() - 1) as f32 / (times[times.len() - 1] - times[0]));
    let own: Vec<_> =
        own.into_iter().flat_map(|rate| [rate.round(), rate]).filter(|rate| OWN_RATES.contains(rate)).collect();
    let fits = |rate: &f32| tracks().flatten().all(|&time| is_on_frame(time, *rate));
    let off_grid = own.first().map_or(FINE_RATE, |rate| rate.max(FINE_RATE));
    own.into_iter().chain(USUAL_RATES).find(fits).unwrap_or(off_grid)
}
