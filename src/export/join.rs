//! Joining the keys of a long clip's windows into one animation.

use std::collections::BTreeMap;

use super::animation::{Animation, Channel, Run};
use super::track::Property;
use crate::clip::Timing;
use crate::{Error, Result};

/// One channel, as far as it is joined.
#[derive(Default)]
struct Keys {
    /// How many numbers of its times and of its values are stored. The keys that follow those are here.
    stored: [usize; 2],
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

/// Moves the keys of some `channels`, apart from each one's last so many that are `held`, to the ends of their runs in
/// `data`. The runs are shifted in place, since a second copy of an hour's keys may be a gigabyte.
fn store<K>(channels: &mut BTreeMap<K, Keys>, data: &mut Vec<f32>, held: usize) {
    let ready = |keys: &Keys| {
        let count = keys.times.len() - held;
        [count, count * (keys.values.len() / keys.times.len())]
    };
    let mut from = data.len();
    let mut to = from + channels.values().flat_map(ready).sum::<usize>();
    data.resize(to, 0.0);
    for keys in channels.values_mut().rev() {
        let counts = ready(keys);
        for (run, numbers) in [(1, &mut keys.values), (0, &mut keys.times)] {
            let (old, new) = (keys.stored[run], counts[run]);
            data[to - new..to].copy_from_slice(numbers.drain(..new).as_slice());
            (from, to) = (from - old, to - new - old);
            data.copy_within(from..from + old, to);
            keys.stored[run] += new;
        }
    }
}

impl Animation {
    /// Joins `windows`, each of which starts on the last frame of the one before. The last gives the name and the extras.
    ///
    /// A window may lack a channel that is at rest in it: the keys on both sides are then at rest too.
    pub(crate) fn join(mut windows: impl Iterator<Item = Result<(Self, Timing)>>) -> Result<Self> {
        let (mut last, mut timing) = windows.next().ok_or_else(|| Error::new("the clip has no frames"))??;
        // Weights come last.
        let (mut channels, mut data, mut first) = (BTreeMap::<_, Keys>::new(), Vec::new(), 0);
        loop {
            let next = windows.next().transpose()?;
            if next.is_none() && first == 0 {
                return Ok(last);
            } else if first == 0 {
                // Room that is never written costs nothing, and growing would copy it all.
                _ = data.try_reserve(last.data.len().saturating_mul(windows.size_hint().0 * 3 / 2 + 3));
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
            store(&mut channels, &mut data, usize::from(next.is_some()));
            let Some(next) = next else { break };
            (last, timing) = next;
        }
        let (mut whole, mut start) = (Self { channels: Vec::new(), runs: Vec::new(), data, ..last }, 0);
        for ((_, node, property), Keys { stored, .. }) in channels {
            whole.channels.push(Channel { node, property, times: whole.runs.len(), values: whole.runs.len() + 1 });
            for (numbers, width, is_times) in [(stored[0], 1, true), (stored[1], property.width(), false)] {
                whole.runs.push(Run { start, count: numbers / width, width, is_times });
                start += numbers;
            }
        }
        Ok(whole)
    }
}
