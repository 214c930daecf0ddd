//! Clips: curves over time for the joints and chains of one rig.

mod controls;
mod curve;
mod eased;
mod span;
mod timing;
mod track;

use std::ops::Range;

pub(crate) use controls::{Camera, ScaleCurve, is_control, physics_switch};
pub use curve::{Curve, Key};
pub use eased::{Ease, Eased, EasedKey};
pub use span::{Mark, Span};
pub(crate) use timing::Moment;
pub use timing::{FRAME_RATES, MOST_FRAMES, Timing};
pub use track::{PointTrack, RotationTrack, ScalarTrack};

use crate::math::{Frames, LANES, Wide};
use crate::parallel;
use crate::rig::{ChainId, JointId};

/// Motion for one rig. An FK clip is one with no goals.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Clip {
    /// Its name.
    pub name: String,
    /// Its frames. Tracks count time in them.
    pub timing: Timing,
    /// Joint rotations in the parent's frame, which replace the rest rotation.
    ///
    /// On the links of a chain with a goal, these are the preferred rotations: where the solver starts.
    pub rotations: Vec<(JointId, RotationTrack)>,
    /// Joint positions in the parent's frame, which replace the rest position.
    pub translations: Vec<(JointId, PointTrack)>,
    /// What the chains reach for. A chain with no goal keeps its keyed rotations.
    pub goals: Vec<Goal>,
    /// Weights of morph targets or expressions, by name. Names that start with `/camera/` or `/physics/` are the
    /// curves of a camera and of physics switches.
    pub morphs: Vec<(String, ScalarTrack)>,
    /// Things that happen along the way, in order of time.
    pub events: Vec<Event>,
    /// Whether the source says that it is meant to repeat.
    pub looping: bool,
    /// The mean speed of the body over the ground, in its rig's units a second, if that has been measured.
    pub ground_speed: Option<f32>,
}

impl Clip {
    /// Whether it leaves every joint at rest.
    pub(crate) fn moves_no_joint(&self) -> bool {
        self.rotations.is_empty() && self.translations.is_empty() && self.goals.iter().all(|goal| goal.point.is_none())
    }

    /// Whether it has morphs, and no motion of a body.
    pub(crate) fn is_face_alone(&self) -> bool {
        self.moves_no_joint() && self.morphs.iter().any(|(name, _)| !is_control(name))
    }

    /// A clip of these frames with its name, its chains that have goals, and what it says of itself, but no keys or events.
    pub(crate) fn outline(&self, timing: Timing) -> Self {
        let goals = self.goals.iter().map(|goal| Goal { point: None, weight: ScalarTrack::Constant(1.0), ..*goal });
        let (looping, ground_speed) = (self.looping, self.ground_speed);
        Self { goals: goals.collect(), looping, ground_speed, ..Self::new(&self.name, timing) }
    }

    /// The weights of its morphs on some `frames` of a `timing`, of which the first starts a block.
    pub(crate) fn weights(&self, timing: Timing, frames: Range<usize>) -> Vec<(String, Frames<Wide>)> {
        parallel::each(frames.len(), self.morphs.len(), |morph| {
            let (name, track) = &self.morphs[morph];
            let weight = |block: usize| track.sample(&timing.moment(frames.start + block * LANES, &self.timing));
            (name.clone(), Frames::from_blocks(frames.len(), weight))
        })
    }

    /// A clip that keys nothing.
    pub fn new(name: impl Into<String>, timing: Timing) -> Self {
        Self {
            name: name.into(),
            timing,
            rotations: Vec::new(),
            translations: Vec::new(),
            goals: Vec::new(),
            morphs: Vec::new(),
            events: Vec::new(),
            looping: false,
            ground_speed: None,
        }
    }
}

/// What one chain reaches for.
#[derive(Debug, Clone, PartialEq)]
pub struct Goal {
    /// The chain.
    pub chain: ChainId,
    /// A point in the world. Without one, the goal is the chain's goal joint.
    pub point: Option<PointTrack>,
    /// From 0, which keeps the preferred rotations, to 1, which reaches all the way.
    pub weight: ScalarTrack,
    /// The angle by which the chain's plane may turn, about the line to the goal, from where the
    /// preferred rotation puts it on that frame. 0 holds it there, and π or more leaves it free.
    pub leeway: f32,
}

impl Goal {
    /// A point to reach fully, in the preferred plane.
    pub fn new(chain: ChainId, point: PointTrack) -> Self {
        Self { chain, point: Some(point), weight: ScalarTrack::Constant(1.0), leeway: 0.0 }
    }
}

/// Something that happens at a time in a clip, such as a footstep.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Event {
    /// Seconds from the start. It may lie past the end.
    pub time: f32,
    /// The same time in the source's frames.
    pub frame: u32,
    /// What kind of thing happens.
    #[serde(rename = "type")]
    pub kind: std::borrow::Cow<'static, str>,
    /// The source's own record of it.
    pub data: Vec<u8>,
    /// The foot that comes down or goes up, such as `leftFoot`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub foot: Option<String>,
}

impl Event {
    /// The kind of event on which a foot lands.
    pub const FOOT_DOWN: &str = "footDown";
    /// The kind on which it leaves the ground.
    pub const FOOT_UP: &str = "footUp";
    /// The kind that changes the shape of a hand. Its data are the side, the shape, 0, and two bytes of frames to blend over.
    pub const HAND_SHAPE: &str = "handShape";
}
