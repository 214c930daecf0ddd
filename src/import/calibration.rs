//! The pose that a capture holds for a frame or a few, before it jumps to its real start.

use crate::Result;
use crate::body::Humanoid;
use crate::clip::{Clip, PointTrack, RotationTrack, ScalarTrack, Timing};
use crate::rig::Rig;
use crate::solve::{Poses, SolveOptions, Solver};

/// How many frames from the start are looked at.
pub(super) const LEADING_FRAMES: usize = 8;
/// In a T-pose or an A-pose, the wrists are farther apart than the shoulders by this many lengths of an arm.
const SPREAD_ARMS: f32 = 1.1;

/// The number of frames that a take holds one pose for before it jumps.
pub(super) fn calibration_frames(rig: &Rig, poses: &Poses) -> usize {
    let step = |frame: usize| {
        let moves =
            (0..rig.joints().len()).map(|joint| poses.position(joint, frame) - poses.position(joint, frame - 1));
        moves.map(|moved| moved.norm()).fold(0.0, f32::max) / rig.leg_length()
    };
    let steps: Vec<_> = (1..poses.timing().frames().min(LEADING_FRAMES)).map(step).collect();
    let Some(first) = steps.iter().position(|&step| step > 1e-3) else { return 0 };
    // A take that is only fast, or made of held poses, takes such steps later too.
    let later = steps[first + 1..].iter().copied().reduce(f32::max);
    if later.is_some_and(|later| steps[first] > 0.25 && steps[first] > 3.0 * later) { first + 1 } else { 0 }
}

/// Drops them from a glTF or FBX clip. Such a clip may be keyed to snap, so only a pose with spread arms counts.
pub(crate) fn drop_calibration(clip: &mut Clip, rig: &Rig, body: &Humanoid) -> Result<()> {
    let (timing, [left, right]) = (clip.timing, &body.arms);
    let leading = Timing::new(timing.rate(), timing.frames().min(LEADING_FRAMES))?;
    let poses = Solver::new(rig, clip, SolveOptions::default())?.poses(leading)?;
    let apart = |a, b| (poses.position(a, 0) - poses.position(b, 0)).norm();
    let skipped = calibration_frames(rig, &poses);
    if skipped == 0 || apart(left.end, right.end) < apart(left.upper, right.upper) + SPREAD_ARMS * left.length {
        return Ok(());
    }
    clip.timing = Timing::lasting(timing.rate(), timing.duration() - timing.time(skipped))?;
    let kept = skipped..skipped + clip.timing.frames();
    for (_, track) in &mut clip.rotations {
        if let RotationTrack::Frames(keys) = track {
            *keys = keys.part(kept.clone());
        }
    }
    for (_, track) in &mut clip.translations {
        if let PointTrack::Frames(keys) = track {
            *keys = keys.part(kept.clone());
        }
    }
    for (_, track) in &mut clip.morphs {
        if let ScalarTrack::Frames(keys) = track {
            *keys = keys.part(kept.clone());
        }
    }
    Ok(())
}
