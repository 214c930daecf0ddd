//! The shapes that a caller may give to hands.

use std::fmt;
use std::str::FromStr;

/// What one hand does with its fingers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum HandShape {
    /// What the source's fingers do, or else its hand events, or else relaxed.
    #[default]
    Auto,
    /// Slightly curled.
    Relaxed,
    /// Closed.
    Fist,
    /// Closed round a handle.
    Grip,
    /// Straight.
    Open,
    /// A fist with the index finger straight.
    Point,
    /// No shape: fingers that the source does not move stay as the character has them.
    Rest,
}

const NAMES: [(HandShape, &str); 7] = [
    (HandShape::Auto, "auto"),
    (HandShape::Relaxed, "relaxed"),
    (HandShape::Fist, "fist"),
    (HandShape::Grip, "grip"),
    (HandShape::Open, "open"),
    (HandShape::Point, "point"),
    (HandShape::Rest, "rest"),
];

/// The shapes of the left hand and the right. It is written `fist` for both, or `open,grip`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Hands(pub [HandShape; 2]);

impl FromStr for Hands {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shape = |text: &str| NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(text.trim())).map(|it| it.0);
        let (left, right) = text.split_once(',').unwrap_or((text, text));
        shape(left).zip(shape(right)).map(|both| Self(both.into())).ok_or_else(|| {
            let names = NAMES.map(|(_, name)| name).join(", ");
            format!("`{text}` is not a hand shape; write one of {names}, or the left's and the right's as open,grip")
        })
    }
}

impl TryFrom<String> for Hands {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Hands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [left, right] = self.0.map(|shape| NAMES.iter().find(|it| it.0 == shape).map_or("", |it| it.1));
        if left == right { f.write_str(left) } else { write!(f, "{left},{right}") }
    }
}
