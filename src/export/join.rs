//! Joining the keys of a long clip's windows into one animation.

use std::collections::BTreeMap;

use super::animation::{Animation, Channel};
use super::track::Property;
use crate::clip::Timing;
use crate::{Error, Result};

/// One channel, as far as it is joined.
#[derive(Default)]
struct Keys {
    times: Vec<f32>,
    values: Vec<f32>,
}

impl Keys {
    /// Adds the keys of a window that begins one frame after the time `before`.
    fn extend(&mut self, times: &[f32], mut values: Vec<f32>, property: Property, before: f32) {
        let width = values.len() / times.len();
        if let Some(&end) = self.times.last() {
            let last = self.values[self.values.len() - width..].to_vec();
            if property == Property::Rotation && last.iter().zip(&values).map(|(a, b)| a * b).sum::<f32>() < 0.0 {
                values.iter_mut().for_each(|part| *part = -*part);
            }
            if last == values {
                return;
            } else if end >= times[0] {
                self.times.pop();
                self.values.truncate(self.values.len() - width);
            } else if end < before {
                self.times.push(before);
                self.values.extend(last);
            }
        }
        self.times.extend(times);
        self.values.extend(values);
    }
}

impl Animation {
    /// Joins `windows`, each of which starts on the last frame of the one before. The last gives the name and the extras.
    ///
    /// A window may lack a channel that is at rest in it: the keys on both sides are then at rest too.
    pub(crate) fn join(mut windows: impl Iterator<Item = Result<(Self, Timing)>>) -> Result<Self> {
        let (mut last, mut timing) = windows.next().ok_or_else(|| Error::new("the clip has no frames"))??;
        // Weights come last.
        let (mut channels, mut first) = (BTreeMap::<_, Keys>::new(), 0);
        loop {
            let next = windows.next().transpose()?;
            if next.is_none() && first == 0 {
                return Ok(last);
            }
            // Times are made afresh from frames, so that they are rounded only once.
            let (rate, end) = (f64::from(timing.rate()), timing.duration());
            let in_whole = |&time: &f32| {
                let frame = if time < end as f32 { (f64::from(time) * rate).round() } else { end * rate };
                ((first as f64 + frame) / rate) as f32
            };
            for &Channel { node, property, times, values } in &last.channels {
                let [times, values] = [times, values].map(|run| &last.data[last.runs[run].numbers()]);
                let (times, before) = (Vec::from_iter(times.iter().map(in_whole)), (first as f64 - 1.0) / rate);
                let keys = channels.entry((property == Property::Weights, node, property)).or_default();
                keys.extend(&times, values.to_vec(), property, before as f32);
            }
            first += timing.frames() - 1;
            let Some(next) = next else { break };
            (last, timing) = next;
        }
        let data = Vec::with_capacity(channels.values().map(|keys| keys.times.len() + keys.values.len()).sum());
        let mut whole = Self { channels: Vec::new(), runs: Vec::new(), data, ..last };
        for ((_, node, property), Keys { times, values }) in channels {
            let (times, values) = (whole.add_run(&times, 1, true), whole.add_run(&values, property.width(), false));
            whole.channels.push(Channel { node, property, times, values });
        }
        Ok(whole)
    }
}
