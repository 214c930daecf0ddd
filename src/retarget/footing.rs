//! Measuring how well solved feet keep to the ground.

use super::motion::{FootMotion, Motion, ground_steps, is_shallow};
use super::terrain::Terrain;
use super::timeline::Timeline;
use crate::body::sole::{FootTrack, Sole};
use crate::body::view::View;
use crate::math::{Frames, Lanes, Vec3, Wide, splat};
use crate::rig::Side;

/// How a clip's feet meet the ground, in metres on a standard leg.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub struct Footing {
    /// The mean speed, each second, of the stillest touching point of a planted sole. `None` if no foot is planted.
    pub slide: Option<f32>,
    /// The deepest that a sole goes below its ground.
    pub sink: f32,
}

impl Footing {
    pub(super) fn measure(motion: &Motion, view: &View, ground_steps: &Frames<Vec3<Wide>>) -> Self {
        Self::of(
            &motion.timeline,
            Side::BOTH.into_iter().map(|side| view.foot_track(side)).zip(&motion.feet),
            ground_steps,
        )
    }

    pub(super) fn on_terrain(
        motion: &Motion,
        view: &View,
        ground_steps: &Frames<Vec3<Wide>>,
        terrain: &Terrain,
    ) -> Self {
        let (tracks, soles) =
            (Side::BOTH.map(|side| view.foot_track(side)), view.body.shape.soles.each_ref().map(Sole::on_a_slope));
        let gaps = tracks.each_ref().map(|track| terrain.gaps(track.sole, 0.0, |block| track.poses[block], |_| true));
        let sink = gaps.iter().flat_map(Frames::iter).fold(0.0f32, |deepest, gap| deepest.max(-gap)) / view.body.size;
        let tracks = tracks.into_iter().zip(&soles).map(|(track, sole)| FootTrack { sole, ..track });
        Self { sink, ..Self::of(&motion.timeline, tracks.zip(&motion.feet), ground_steps) }
    }

    /// Measures any feet, each with the source's foot that it stands for.
    pub(super) fn of<'a>(
        timeline: &Timeline,
        feet: impl Iterator<Item = (FootTrack<'a>, &'a FootMotion)>,
        ground_steps: &Frames<Vec3<Wide>>,
    ) -> Self {
        let (mut slid, mut steps, mut deepest) = (0.0, 0, Wide::ZERO);
        for (FootTrack { sole, poses, floor, size, .. }, source) in feet {
            let slips = sole.slips(&poses, ground_steps, |block| source.planted.blocks()[block].0.reduce_add() > 0.0);
            for span in
                source.stances.iter().filter(|stance| stance.slide == 0.0).flat_map(|stance| stance.spans(timeline))
            {
                steps += span.len().saturating_sub(1);
                slid += span.skip(1).map(|frame| slips.get(frame - 1).norm()).sum::<f32>() / size;
            }
            let depths = Frames::<Wide>::from_blocks(timeline.frames, |block| {
                let ground = source.ground.blocks()[block];
                let meant = is_shallow(source.clearance.blocks()[block] - ground).toward_zero();
                (ground - (sole.lowest(&poses[block]) - splat(floor)) / splat(size)) * meant
            });
            deepest = depths.blocks().iter().copied().fold(deepest, Lanes::at_least);
        }
        let slide = (steps > 0).then(|| slid * timeline.rate / steps as f32);
        Self { slide, sink: deepest.0.to_array().into_iter().fold(0.0, f32::max) }
    }
}

impl Motion<'_> {
    /// How the source's own feet meet the ground.
    pub fn footing(&self) -> Footing {
        let view = self.view();
        Footing::measure(self, &view, &ground_steps(view.poses.timing(), self.ground_velocity, view.body.size))
    }
}
