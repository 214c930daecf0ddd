//! The animations that a document already has, and taking ikbake's own back out of it.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::animation::{Animation, Channel};
use super::layout::{MESHOPT, REST_NAME};
use super::origin::{Origin, VIEW_NAME};
use super::track::Property;
use crate::Result;
use crate::document::{Document, as_index};

/// The most numbers that are read back for one animation: a gibibyte.
const MOST_NUMBERS: usize = 1 << 28;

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

    pub fn pending(&self) -> Option<&Animation> {
        if let Self::Pending(animation) = self { Some(animation) } else { None }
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

/// Reads the keys of ikbake's earlier bakes back in, to be laid out with the new ones. Where they end the document, as
/// they do until another tool rewrites the file, they are removed from it. That leaves nothing behind, and moves no index.
pub(super) fn lift_own(document: &mut Document, slots: &mut [Slot]) {
    if slots.iter().all(|slot| slot.origin().is_none()) {
        return;
    }
    let (mut freed, mut still_used) = (BTreeSet::new(), BTreeSet::new());
    for slot in slots {
        let Slot::Kept { record, origin, .. } = slot else { continue };
        let Samplers { samplers } = serde_json::from_str(record.get()).unwrap_or_default();
        let lifted = origin.as_ref().and_then(|origin| lift(document, record, origin));
        let used = if lifted.is_some() { &mut freed } else { &mut still_used };
        used.extend(samplers.iter().flat_map(|sampler| [sampler.input, sampler.output]));
        if let Some(animation) = lifted {
            *slot = Slot::Pending(animation);
        }
    }
    let accessors = (0..document.json.list("accessors").len()).rev();
    if let Some(first) = accessors.take_while(|index| freed.contains(index) && !still_used.contains(index)).last() {
        remove_from(document, first);
    }
}

#[derive(Deserialize, Default)]
struct Samplers {
    samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
struct Sampler {
    input: usize,
    output: usize,
}

/// An animation without its keys at rest. `None` if another tool has made it something that ikbake does not write.
fn lift(document: &Document, record: &RawValue, origin: &Origin) -> Option<Animation> {
    use gltf::json::animation::{Interpolation, Property as Path};
    use gltf::json::validation::Checked::Valid;

    let record: gltf::json::Animation = serde_json::from_str(record.get()).ok()?;
    let mut animation =
        Animation::new(origin.clone(), record.extras.filter(|_| record.extensions.is_none())?, &[], Vec::new());
    animation.name = record.name?;
    let mut runs = HashMap::new();
    for channel in &record.channels {
        let sampler = record.samplers.get(channel.sampler.value())?;
        let property = match (channel.target.path, sampler.interpolation) {
            (Valid(Path::Translation), Valid(Interpolation::Linear)) => Property::Translation,
            (Valid(Path::Rotation), Valid(Interpolation::Linear)) => Property::Rotation,
            (Valid(Path::Scale), Valid(Interpolation::Linear)) => Property::Scale,
            (Valid(Path::MorphTargetWeights), Valid(Interpolation::Linear)) => Property::Weights,
            _ => return None,
        };
        if document.json.list("accessors").get(sampler.input.value())?.get().contains(REST_NAME) {
            continue;
        }
        let mut run_of = |accessor: usize, width: usize, is_times: bool| {
            if let Some(&run) = runs.get(&accessor).filter(|_| is_times) {
                return Some(run);
            }
            let (numbers, own_width) = document.floats(accessor).ok()?;
            let is_sound = own_width == width && !numbers.is_empty() && numbers.iter().all(|it| it.is_finite());
            let run = (is_sound && animation.data.len() < MOST_NUMBERS)
                .then(|| animation.add_run(&numbers, width, is_times))?;
            runs.extend(is_times.then_some((accessor, run)));
            Some(run)
        };
        let times = run_of(sampler.input.value(), 1, true)?;
        let values = run_of(sampler.output.value(), property.width(), false)?;
        animation.channels.push(Channel { node: channel.target.node.value(), property, times, values });
    }
    (!animation.channels.is_empty()).then_some(animation)
}

/// Removes the accessors from `first` on, with their views and bytes, if all of those end their lists.
fn remove_from(document: &mut Document, first: usize) -> Option<()> {
    let (accessors, views) =
        (document.json.all::<Value>("accessors").ok()?, document.json.all::<Value>("bufferViews").ok()?);
    let own: BTreeSet<_> = accessors[first..].iter().map(|it| as_index(&it["bufferView"])).collect::<Option<_>>()?;
    let first_view = *own.first()?;
    let is_shared = accessors[..first].iter().any(|it| as_index(&it["bufferView"]) >= Some(first_view));
    if is_shared || !own.into_iter().eq(first_view..views.len()) {
        return None;
    }
    // The bytes of the first buffer that a view has, if it has any.
    let stretch = |view: &Value| {
        let packing = view["extensions"].as_object().and_then(|extensions| extensions.values().next());
        let stored = packing.filter(|packing| packing["buffer"] == 0).unwrap_or(view);
        let start = as_index(&stored["byteOffset"]).unwrap_or(0);
        (stored["buffer"] == 0).then_some(start..start.saturating_add(as_index(&stored["byteLength"])?))
    };
    let start = views[first_view..].iter().map(|view| stretch(view).map(|it| it.start)).min()??;
    if views[..first_view].iter().filter_map(stretch).any(|other| other.end > start) {
        return None;
    }

    document.json.list_mut("accessors").truncate(first);
    document.json.list_mut("bufferViews").truncate(first_view);
    document.buffers.first_mut()?.as_mut()?.truncate(start);
    let last = document.buffers.len() - 1;
    let is_fallback = last > 0 && document.json.list("buffers").get(last)?.get().contains(VIEW_NAME);
    if is_fallback && views[..first_view].iter().all(|view| view["buffer"] != last) {
        document.json.list_mut("buffers").pop();
        document.buffers.pop();
        if views[..first_view].iter().all(|view| view["extensions"][MESHOPT].is_null()) {
            for list in ["extensionsUsed", "extensionsRequired"] {
                document.json.list_mut(list).retain(|name| !name.get().contains(MESHOPT));
            }
        }
    }
    Some(())
}
