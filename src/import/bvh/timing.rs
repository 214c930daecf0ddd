//! A take's true frame rate.

/// The rates that a rounded frame time is most likely to stand for, likeliest first.
const USUAL_RATES: [f64; 11] = [30.0, 60.0, 120.0, 24.0, 25.0, 50.0, 15.0, 48.0, 72.0, 90.0, 240.0];

/// The rate that a frame time was rounded or cut from: 120 for 0.0083, and not 120.48.
pub(super) fn frame_rate(frame_time: f64) -> f32 {
    if frame_time == 0.0 {
        return USUAL_RATES[0] as f32;
    }
    let decimals = frame_time.to_string().split_once('.').map_or(0, |(_, digits)| digits.len());
    let doubt = 0.1f64.powi(decimals as i32).clamp(1e-6 * frame_time, 0.12 * frame_time);
    let (stated, whole) = (frame_time.recip(), frame_time.recip().round());
    let exact = ((stated - whole).abs() < 1e-9).then_some(whole);
    let mut candidates = exact.into_iter().chain(USUAL_RATES).chain([whole]);
    candidates.find(|rate| (rate.recip() - frame_time).abs() < doubt).unwrap_or(stated) as f32
}

#[cfg(test)]
mod tests {
    #[test]
    fn rounded_frame_times_give_their_rates() {
        let times = [0.0083333, 0.008333, 0.0083, 0.016667, 0.017, 0.0333333, 0.033, 0.03, 0.041667, 0.04, 0.05, 0.01];
        let rates = [120.0, 120.0, 120.0, 60.0, 60.0, 30.0, 30.0, 30.0, 24.0, 25.0, 20.0, 100.0];
        assert_eq!(times.map(super::frame_rate), rates);
        assert!((super::frame_rate(0.0333667) - 29.97).abs() < 1e-3);
    }
}
