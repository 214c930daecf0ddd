//! The animations that a document already has, and taking ikbake's own back out of it.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::animation::{Animation, Channel, Property, Run};
use super::origin::Origin;
use crate::Result;
use crate::document::Document;

/// A place in a document's list of animations.
pub(super) enum Slot {
    /// A record that stays as it is, with its data.
    Kept { record: Box<RawValue>, name: Option<String>, origin: Option<Origin> },
    /// An animation whose data is yet to be appended.
    Pending(Animation),
}

#[derive(Deserialize)]
struct Label {
    name: Option<String>,
    extras: Option<Box<RawValue>>,
}

impl Label {
    fn origin(&self) -> Option<Origin> {
        Origin::in_extras(self.extras.as_ref()?)
    }
}

impl Slot {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Kept { name, .. } => name.as_deref(),
            Self::Pending(animation) => Some(&animation.name),
        }
    }

    /// Where it came from, if ikbake baked it.
    pub fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Kept { origin, .. } => origin.as_ref(),
            Self::Pending(animation) => Some(&animation.origin),
        }
    }
}

/// For each of a document's animations, whether ikbake baked it.
pub(crate) fn baked_by_ikbake(document: &Document) -> Result<Vec<bool>> {
    Ok(document.json.all::<Label>("animations")?.iter().map(|label| label.origin().is_some()).collect())
}

/// Takes the list of animations out of a document.
pub(super) fn take_slots(document: &mut Document) -> Result<Vec<Slot>> {
    let labels = document.json.all::<Label>("animations")?;
    let records = std::mem::take(document.json.list_mut("animations"));
    let slots = records.into_iter().zip(labels).map(|(record, label)| Slot::Kept {
        record,
        origin: label.origin(),
        name: label.name,
    });
    Ok(slots.collect())
}

/// Lifts out the data of ikbake's earlier bakes for as long as it ends the document, as it does
/// until another tool rewrites the file. Replacing those leaves nothing behind, and moves no index.
pub(super) fn lift_own(document: &mut Document, slots: &mut [Slot]) {
    for slot in slots.iter_mut().rev() {
        let Slot::Kept { record, origin: Some(origin), .. } = slot else { return };
        let Some(animation) = lift(document, record, origin) else { return };
        *slot = Slot::Pending(animation);
    }
}

fn lift(document: &mut Document, record: &RawValue, origin: &Origin) -> Option<Animation> {
    use gltf::json::animation::{Interpolation, Property as Path};
    use gltf::json::validation::Checked::Valid;

    let record: gltf::json::Animation = serde_json::from_str(record.get()).ok()?;
    let json = &document.json;
    let last_view = json.list("bufferViews").len().checked_sub(1)?;
    let view: gltf::json::buffer::View = json.get("bufferViews", last_view).ok()?;
    let start = view.byte_offset.map_or(0, |offset| offset.0 as usize);
    let bytes = document.buffers.first()?.as_ref()?.get(start..)?;
    if view.buffer.value() != 0 || bytes.len() as u64 != view.byte_length.0 || record.extensions.is_some() {
        return None;
    }
    let data: Vec<f32> = bytes.as_chunks().0.iter().map(|&raw| f32::from_le_bytes(raw)).collect();

    let inputs: BTreeSet<_> = record.samplers.iter().map(|sampler| sampler.input.value()).collect();
    let first = *inputs.first()?;
    let (mut runs, mut covered) = (Vec::new(), 0);
    for index in first..json.list("accessors").len() {
        let accessor: gltf::json::Accessor = json.get("accessors", index).ok()?;
        let Valid(shape) = accessor.type_ else { return None };
        let run = Run {
            start: covered,
            count: accessor.count.0 as usize,
            width: shape.multiplicity(),
            is_times: inputs.contains(&index),
        };
        let in_place = accessor.buffer_view?.value() == last_view && accessor.byte_offset?.0 == 4 * covered as u64;
        covered = covered
            .checked_add(run.count.checked_mul(run.width)?)
            .filter(|&end| in_place && run.count > 0 && end <= data.len())?;
        runs.push(run);
    }
    let channels = record.channels.iter().map(|channel| {
        let sampler = record
            .samplers
            .get(channel.sampler.value())
            .filter(|sampler| sampler.interpolation == Valid(Interpolation::Linear))?;
        let property = match channel.target.path {
            Valid(Path::Translation) => Property::Translation,
            Valid(Path::Rotation) => Property::Rotation,
            Valid(Path::MorphTargetWeights) => Property::Weights,
            _ => return None,
        };
        let (times, values) = (sampler.input.value() - first, sampler.output.value().checked_sub(first)?);
        (times.max(values) < runs.len()).then_some(Channel {
            node: channel.target.node.value(),
            property,
            times,
            values,
        })
    });
    let channels = channels.collect::<Option<_>>().filter(|_| covered == data.len())?;
    let animation =
        Animation { name: record.name?, origin: origin.clone(), extras: record.extras?, channels, runs, data };

    document.json.list_mut("accessors").truncate(first);
    document.json.list_mut("bufferViews").pop();
    document.buffers[0].as_mut()?.truncate(start);
    Some(animation)
}
