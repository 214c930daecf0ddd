//! Results as JSON, with their large arrays beside it.

use std::collections::VecDeque;

use ikbake::{Error, Playback};
use serde::Serialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

/// An [`Error`] as JSON, which is thrown as a string.
pub struct Thrown(Error);

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<serde_json::Error> for Thrown {
    fn from(cause: serde_json::Error) -> Self {
        Self(Error::usage(cause.to_string()))
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        json!(thrown.0).to_string().into()
    }
}

/// JSON, and the arrays that belong in it, in the order of their places.
#[wasm_bindgen]
#[derive(Default)]
pub struct Reply {
    json: String,
    pub(crate) files: VecDeque<Vec<u8>>,
    numbers: Vec<f32>,
}

#[wasm_bindgen]
impl Reply {
    /// Takes the JSON.
    pub fn json(&mut self) -> String {
        std::mem::take(&mut self.json)
    }

    /// Takes the content of the next file.
    pub fn file(&mut self) -> Vec<u8> {
        self.files.pop_front().unwrap_or_default()
    }

    /// Takes all the keys and points, which the JSON has ranges of.
    pub fn numbers(&mut self) -> Vec<f32> {
        std::mem::take(&mut self.numbers)
    }
}

impl Reply {
    pub(crate) fn with(self, value: &impl Serialize) -> Result<Self, Thrown> {
        Ok(Self { json: serde_json::to_string(value)?, ..self })
    }

    /// The JSON of a playback, whose arrays it keeps.
    pub(crate) fn playback(&mut self, (mut about, playback): (Value, Playback)) -> Value {
        let tracks = playback.tracks.into_iter().map(|it| {
            json!({ "node": it.node, "path": it.path, "times": self.keep(it.times), "values": self.keep(it.values) })
        });
        about["tracks"] = tracks.collect();
        let goals = playback.goals.into_iter().map(|(name, points)| {
            json!({ "name": name, "points": self.keep(points.into_iter().flat_map(<[f32; 3]>::from)) })
        });
        about["goals"] = goals.collect();
        let contacts = playback.contacts.into_iter();
        about["contacts"] =
            contacts.map(|it| json!({ "node": it.joint, "start": it.frames.start, "end": it.frames.end })).collect();
        about
    }

    fn keep(&mut self, numbers: impl IntoIterator<Item = f32>) -> [usize; 2] {
        let start = self.numbers.len();
        self.numbers.extend(numbers);
        [start, self.numbers.len()]
    }
}
