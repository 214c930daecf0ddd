//! Closing a loop that turns. The fit's filters only wrap round one that goes straight, so its ends may differ a little.

use simba::simd::SimdValue;

use super::Retargeter;
use crate::body::figure::view::BodyView;
use crate::clip::{Clip, PointTrack, RotationTrack};
use crate::math::{Frames, LANES, Quat, Transform, Vec3, Wide, transform};
use crate::motion::{Motion, Seam, close_track, round_between, swing_progress};

/// The time on each side of the seam over which speeds are matched.
const EASE_SECONDS: f32 = 0.2;

/// What one round of a `motion` does to the `carried` body with its `shift`, if it is a closed loop that the fit will
/// not keep closed.
pub(super) fn round_of(motion: &Motion, carried: &BodyView, shift: &Frames<Vec3<Wide>>) -> Option<Transform> {
    if !motion.clip.looping || motion.timeline.looped || motion.timeline.frames <= 2 {
        return None;
    }
    let ends = |joint| {
        [0, motion.timeline.steps()]
            .map(|frame| Transform::from(shift.get(frame)) * carried.joint(joint, frame / LANES).extract(frame % LANES))
    };
    let (figure, [first, last]) = (carried.figure, ends(carried.figure.body_root));
    let round = round_between(&first, &last, Vec3::y());
    let points = figure.limbs.iter().map(|limb| ends(limb.last_joint()).map(|end| end.translation.vector));
    Seam::new(&round, points, figure.size).is_closed(true).then_some(round)
}

impl Retargeter<'_> {
    /// Makes a fitted `clip`, whose body root is in this `place`, end where a `round` puts its start.
    pub(super) fn close_loop(
        &self,
        motion: &Motion,
        round: &Transform,
        place: &mut Frames<Vec3<Wide>>,
        clip: &mut Clip,
    ) {
        let timeline = &motion.timeline;
        let (ease, evenly) =
            (timeline.span(EASE_SECONDS).min(timeline.steps() / 2), swing_progress(&vec![0.0; timeline.frames]));
        let close_points = |points: &mut Frames<Vec3<Wide>>, progress: &[f32]| {
            let mut track = Vec::from_iter(points.iter().map(Transform::from));
            close_track(&mut track, round, progress, ease);
            *points = Frames::from_fn(track.len(), |frame| track[frame].translation.vector);
        };
        close_points(place, &evenly);
        clip.translations = vec![self.body_root_keys(place)];
        for goal in &mut clip.goals {
            let foot = motion.feet.get(self.pairing.limbs[goal.chain].source);
            if let Some((PointTrack::Frames(points), foot)) = goal.point.as_mut().zip(foot) {
                close_points(points, &swing_progress(&Vec::from_iter(foot.planted.iter())));
            }
        }
        let is_in_world = self.keyed_in_world();
        for (joint, track) in &mut clip.rotations {
            let RotationTrack::Frames(rotations) = track else { continue };
            let turn = if is_in_world[*joint] { round.rotation } else { Quat::identity() };
            let mut track = Vec::from_iter(rotations.iter().map(|rotation| transform(Vec3::zeros(), rotation)));
            close_track(&mut track, &transform(Vec3::zeros(), turn), &evenly, ease);
            *rotations = Frames::from_fn(track.len(), |frame| track[frame].rotation);
        }
    }
}
