//! Follow chains as a job or a profile describes them.

use serde::{Deserialize, Serialize};

use crate::rig::FARTHEST;

/// Some joints, and how they follow the body.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ChainSpec {
    /// The first joint: a name, a number, or a pattern with `*` and `?`. All that hangs from it follows too.
    pub from: String,
    /// The last joint that turns, if the chain stops short of its tips.
    pub to: Option<String>,
    /// Whether it swings or keeps to a path. Of the settings below, a path heeds only `cone`.
    pub mode: Mode,
    /// Which ends are held.
    pub fixed: Fixed,
    /// Where the far end is held. With none, it is where the clip has it.
    #[serde(alias = "end-at")]
    pub end_at: Option<Anchor>,
    /// How often in a second it would spring about its pose, with no gravity. 0 is a rope.
    pub stiffness: f32,
    /// The degrees that a bone may stray from its pose before stiffness pulls it back.
    pub slack: f32,
    /// The rate, each second, at which it loses speed relative to the body.
    pub damping: f32,
    /// The rate at which it loses speed in the air, which makes it trail.
    pub drag: f32,
    /// In multiples of the Earth's.
    pub gravity: f32,
    /// The seconds that it gets to come to rest before a clip starts.
    pub settle: f32,
    /// How far its bones keep from the body and the ground, in the rig's units. With none, 1.5% of a leg's length.
    pub radius: Option<f32>,
    /// The level of the ground, in place of the rig's own floor. It may be `-inf`.
    pub ground: Option<f32>,
    /// The most degrees that a bone may bend from its pose, beside its joint's own limit.
    pub cone: f32,
}

/// How a chain moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// With weight and inertia, as hair, tails and ropes do.
    #[default]
    Swing,
    /// Along the path that its first joint has taken, as a snake does.
    Path,
}

/// Which ends of a chain are held.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fixed {
    /// Its first joint stays on its parent.
    #[default]
    Start,
    /// Its tip is held, and its first joint leaves its parent.
    End,
    /// Both.
    Both,
}

/// What holds the far end of a chain.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "give a joint's name in quotes, or a point such as [0, 1, 0]")]
pub enum Anchor {
    /// A joint, by name or number.
    Joint(String),
    /// A point that stays still, in the file's own space.
    Point([f32; 3]),
}

impl Default for ChainSpec {
    fn default() -> Self {
        Self {
            from: String::new(),
            to: None,
            mode: Mode::Swing,
            fixed: Fixed::Start,
            end_at: None,
            stiffness: 1.5,
            slack: 0.0,
            damping: 5.0,
            drag: 1.0,
            gravity: 1.0,
            settle: 1.0,
            radius: None,
            ground: None,
            cone: 180.0,
        }
    }
}

impl ChainSpec {
    /// The defaults, which suit a tail or a ponytail, from the joints that a pattern picks.
    pub fn new(from: impl Into<String>) -> Self {
        Self { from: from.into(), ..Self::default() }
    }

    /// Why it cannot be used.
    pub(crate) fn fault(&self) -> Option<String> {
        let numbers = [
            ("stiffness", self.stiffness, 0.0, 20.0),
            ("slack", self.slack, 0.0, 180.0),
            ("damping", self.damping, 0.0, 1000.0),
            ("drag", self.drag, 0.0, 1000.0),
            ("gravity", self.gravity, -1000.0, 1000.0),
            ("settle", self.settle, 0.0, 60.0),
            ("radius", self.radius.unwrap_or(0.0), 0.0, 1e6),
            ("ground", self.ground.unwrap_or(0.0), f32::NEG_INFINITY, FARTHEST),
            ("cone", self.cone, 0.0, 180.0),
        ];
        if let Some((key, _, least, most)) =
            numbers.iter().find(|(_, value, least, most)| !(least..=most).contains(&value))
        {
            return Some(format!("`{key}` must be from {least} to {most}"));
        }
        let fault = match &self.end_at {
            _ if self.from.is_empty() => "a follow chain needs `from`, its first joint",
            _ if self.mode == Mode::Path && self.fixed != Fixed::Start => {
                "a chain on a path is only fixed at its start"
            }
            Some(_) if self.fixed == Fixed::Start => "`end_at` needs `fixed = \"both\"` or `fixed = \"end\"`",
            Some(Anchor::Point(point)) if !point.iter().all(|value| value.abs() < FARTHEST) => {
                "`end_at` must be numbers"
            }
            _ => return None,
        };
        Some(fault.into())
    }
}
