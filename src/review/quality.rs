//! How well a clip came out on a character, in a few figures.

use serde::Serialize;

use crate::math::{Frames, Wide};
use crate::retarget::{Measures, Peak};
use crate::rig::{Rig, STANDARD_LEG};
use crate::solve::Poses;

/// A goal is out of reach when it is missed by more than this, in metres on a standard leg.
const IN_REACH: f32 = 0.001;

/// The quality of one clip on one character. So that characters compare, figures of the feet and of goals are scaled
/// to a leg of 0.85 m, and other lengths to a height of 1.75 m.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Quality {
    /// The number of frames.
    pub frames: usize,
    /// The farthest that any hand or foot ends from its goal.
    pub residual_cm: f32,
    /// The frames on which some goal is missed by over 1 mm.
    pub frames_out_of_reach: usize,
    /// The mean speed of planted soles over the ground. `None` if no foot is ever planted.
    pub slide_cm_per_s: Option<f32>,
    /// The deepest that a sole goes below the ground. `None` on a rig in which no body is found.
    pub sink_cm: Option<f32>,
    /// The deepest that any other part does. This and the next three are `None` unless the clip was retargeted.
    pub floor_cm: Option<f32>,
    /// The deepest that a hand is in the body or the other hand, beyond the source's own depth.
    pub penetration_cm: Option<f32>,
    /// The widest gap where the source touches: under a planted foot or hand, under a body at rest, or at a hand.
    pub lost_contact_cm: Option<f32>,
    /// The most that a bone turns in one frame, beyond what the source's limb accounts for.
    pub flip_degrees: Option<f32>,
    /// The figures that are past their limits.
    pub faults: Vec<Fault>,
    /// The joints that their limits held back, each with the number of frames.
    pub limits_hit: Vec<(String, usize)>,
    /// The pins that could not be reached.
    pub pins_missed: Vec<MissedPin>,
}

/// A kind of thing that an animator would not ship.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FaultKind {
    /// Planted feet slide.
    Slide,
    /// A sole is in the ground.
    Sink,
    /// Another part is.
    Floor,
    /// A hand is in the body.
    Penetration,
    /// Something does not touch where the source's does.
    LostContact,
    /// A bone jumps.
    Flip,
    /// A hand or a foot misses its goal.
    Reach,
}

impl FaultKind {
    /// All of them.
    pub const ALL: [Self; 7] =
        [Self::Slide, Self::Sink, Self::Floor, Self::Penetration, Self::LostContact, Self::Flip, Self::Reach];

    /// The most that is not a fault, and its unit.
    pub fn limit(self) -> (f32, &'static str) {
        match self {
            Self::Slide => (0.3, "cm/s"),
            Self::Sink => (0.5, "cm"),
            Self::Floor => (2.0, "cm"),
            Self::Penetration | Self::LostContact => (4.0, "cm"),
            Self::Flip => (20.0, "degrees"),
            Self::Reach => (1.0, "cm"),
        }
    }
}

impl std::fmt::Display for FaultKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Slide => "slide",
            Self::Sink => "sink",
            Self::Floor => "floor",
            Self::Penetration => "penetration",
            Self::LostContact => "lost contact",
            Self::Flip => "flip",
            Self::Reach => "reach",
        })
    }
}

/// A figure that is past its limit.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// Which.
    pub kind: FaultKind,
    /// Its value, in the unit of its limit.
    pub value: f32,
    /// The frame on which it is worst.
    pub frame: usize,
}

/// A pin that is missed by over 1 mm while it is fully held.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MissedPin {
    /// Its place among the job's pins, counted from 1.
    pub pin: usize,
    /// The first and last frame of each stretch on which it is missed.
    pub frames: Vec<[usize; 2]>,
    /// The farthest that it is missed by. This is not scaled.
    pub distance_mm: f32,
}

impl MissedPin {
    pub(crate) fn find(pin: usize, misses: &Frames<Wide>) -> Option<Self> {
        let missed: Vec<_> = (0..misses.len()).filter(|&frame| misses.get(frame) > IN_REACH).collect();
        let frames: Vec<_> = missed.chunk_by(|a, b| a + 1 == *b).map(|run| [run[0], run[run.len() - 1]]).collect();
        (!frames.is_empty()).then(|| Self { pin, frames, distance_mm: misses.iter().fold(0.0, f32::max) * 1e3 })
    }
}

impl std::fmt::Display for MissedPin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let frames: Vec<_> = self.frames.iter().map(|[first, last]| format!("{first}..{last}")).collect();
        let (pin, frames, distance) = (self.pin, frames.join(", "), self.distance_mm);
        write!(f, "pin {pin} is out of reach on frames {frames}, by up to {distance:.0} mm")
    }
}

impl Quality {
    /// Measures poses of `rig`.
    pub(crate) fn measure(rig: &Rig, poses: &Poses, measures: Option<Measures>) -> Self {
        let (residuals, size) = (poses.worst_residuals(), rig.leg_length() / STANDARD_LEG);
        let limited = rig.joints().iter().zip(poses.limited_frames()).filter(|(_, frames)| **frames > 0);
        let in_cm = |peak: Peak| Peak { value: peak.value * 100.0, ..peak };
        let (feet, body) = (measures, measures.and_then(|measures| measures.body));
        let residual = residuals.iter().zip(0..).map(|(value, frame)| Peak { value: value / size, frame });
        let residual = in_cm(residual.fold(Peak::default(), Peak::or));
        let figures = [
            feet.and_then(|feet| feet.slide).map(in_cm),
            feet.map(|feet| in_cm(feet.sink)),
            body.map(|body| in_cm(body.floor)),
            body.map(|body| in_cm(body.penetration)),
            body.map(|body| in_cm(body.lost_contact)),
            body.map(|body| Peak { value: body.flip.value.to_degrees(), ..body.flip }),
            Some(residual),
        ];
        // A clip that is played as it was authored is described, and not judged.
        let faults = FaultKind::ALL.into_iter().zip(figures).filter(|_| body.is_some()).filter_map(|(kind, peak)| {
            peak.filter(|peak| peak.value > kind.limit().0).map(|Peak { value, frame }| Fault { kind, value, frame })
        });
        let [slide_cm_per_s, sink_cm, floor_cm, penetration_cm, lost_contact_cm, flip_degrees, _] =
            figures.map(|peak| peak.map(|peak| peak.value));
        Self {
            faults: faults.collect(),
            floor_cm,
            penetration_cm,
            lost_contact_cm,
            flip_degrees,
            pins_missed: Vec::new(),
            frames: poses.timing().frames(),
            residual_cm: residual.value,
            frames_out_of_reach: residuals.iter().filter(|&residual| residual > IN_REACH * size).count(),
            slide_cm_per_s,
            sink_cm,
            limits_hit: limited.map(|(joint, &frames)| (joint.name.clone(), frames)).collect(),
        }
    }
}
