//! A baked animation as linear curves of translations, Euler angles and percentages.

use std::collections::HashMap;

use indexmap::IndexMap;
use nalgebra::Vector3;

use super::Base;
use crate::document::{Channel, Property};
use crate::export::baked::{Baked, Take};
use crate::export::euler::{Angles, Order, Rotation};

/// How often the step between two frames may be halved.
const MOST_HALVINGS: u32 = 6;
/// Translations that differ by less than this share are the same.
const ROUNDING: f64 = 1e-6;

/// A node that has curves in every take.
pub(super) struct KeyedNode {
    pub node: usize,
    /// How far its rotation may stray between frames, in radians.
    pub tolerance: f64,
}

/// The curves of one property of one object, which share their times.
pub(super) struct Curves {
    pub owner: i64,
    pub property: &'static str,
    /// In seconds.
    pub times: Vec<f64>,
    /// The values of X, Y and Z, or of the one number.
    pub components: Vec<Vec<f32>>,
}

impl Curves {
    fn of_vectors(owner: i64, property: &'static str, keys: &[(f64, Vector3<f64>)]) -> Self {
        let components = (0..3).map(|axis| keys.iter().map(|(_, key)| key[axis] as f32).collect()).collect();
        Self { owner, property, times: keys.iter().map(|&(time, _)| time).collect(), components }
    }
}

pub(super) fn sample(base: &Base, baked: &Baked, keyed: &[KeyedNode], take: &Take) -> Vec<Curves> {
    let frames: Vec<_> = (0..take.timing.frames()).map(|frame| take.timing.time(frame)).collect();
    let ends = [0.0, take.timing.duration()];
    let ends = &ends[..frames.len().min(2)];
    let times_for = |moves: bool| if moves { &frames[..] } else { ends };
    let mut channels = HashMap::<usize, Vec<&Channel>>::new();
    take.animation.channels.iter().for_each(|channel| channels.entry(channel.node).or_default().push(channel));
    let channel = |node: usize, property| channels.get(&node)?.iter().find(|channel| channel.property == property);
    let changes = |channel: Option<&&Channel>| channel.is_some_and(|channel| channel.times().len() > 1);

    let mut curves = Vec::new();
    for &KeyedNode { node, tolerance } in keyed {
        let (Some(model), rest) = (&base.models[node], &baked.tree.nodes[node]) else { continue };
        let (moving, turning) = (channel(node, Property::Translation), channel(node, Property::Rotation));
        let rotation = |time: f64| turning.map_or(rest.rotation, |channel| channel.rotation_at(time as f32));
        let translation = |time: f64| moving.map_or(rest.translation, |channel| channel.vector_at(time as f32));

        let swings = changes(turning) && model.space.turned_offset != Vector3::zeros();
        let mut turns = EulerKeys { order: model.space.order, tolerance, keys: Vec::new() };
        for &time in times_for(changes(turning)) {
            turns.push(time, &|time| model.space.rotation(rotation(time)), MOST_HALVINGS);
        }
        let times =
            if swings { turns.keys.iter().map(|key| key.0).collect() } else { times_for(changes(moving)).to_vec() };
        let places = times.iter().map(|&time| (time, model.space.translation(translation(time), rotation(time))));
        let places = Vec::from_iter(places);
        let is_default =
            |(_, place): &(f64, Vector3<f64>)| (place - model.translation).norm() <= ROUNDING * place.norm();
        if moving.is_some() || !places.iter().all(is_default) {
            curves.push(Curves::of_vectors(model.id, "Lcl Translation", &places));
        }
        turns.keys.iter_mut().for_each(|(_, angles)| *angles = angles.map(f64::to_degrees));
        curves.push(Curves::of_vectors(model.id, "Lcl Rotation", &turns.keys));
    }

    // By channel. Nodes that show the same mesh share theirs.
    let mut percentages = IndexMap::new();
    for channel in take.animation.channels.iter().filter(|channel| channel.property == Property::Weights) {
        let Some(model) = &base.models[channel.node] else { continue };
        // Weights are blended as in glTF, so its keys will do.
        let times: Vec<_> = channel.times().iter().map(|&time| frames[nearest_frame(take, time)]).collect();
        let mut own = IndexMap::<i64, Vec<f32>>::new();
        for (key, &time) in channel.times().iter().enumerate() {
            for (weight, &(id, full_at)) in channel.weights_at(time).zip(&model.targets) {
                own.entry(id).or_insert_with(|| vec![0.0; times.len()])[key] += 100.0 * weight * full_at as f32;
            }
        }
        for (owner, values) in own {
            percentages.insert(
                owner,
                Curves { owner, property: "DeformPercent", times: times.clone(), components: vec![values] },
            );
        }
    }
    curves.extend(percentages.into_values());
    curves
}

fn nearest_frame(take: &Take, time: f32) -> usize {
    let last = take.timing.frames() - 1;
    if time >= take.animation.duration { last } else { last.min((time * take.timing.rate()).round() as usize) }
}

/// Keys of Euler angles, with more between frames wherever blending the angles would stray from the rotation.
struct EulerKeys {
    order: Order,
    /// In radians.
    tolerance: f64,
    keys: Vec<(f64, Angles)>,
}

impl EulerKeys {
    fn push(&mut self, time: f64, rotation_at: &dyn Fn(f64) -> Rotation, halvings: u32) {
        let last = self.keys.last().copied();
        let angles = self.order.angles(rotation_at(time), last.map_or(Angles::zeros(), |(_, angles)| angles));
        if let Some((before, previous)) = last.filter(|_| halvings > 0) {
            let middle = (before + time) / 2.0;
            // The error is under an eighth of the square of the step, so a short one needs no look.
            let may_stray = (angles - previous).norm_squared() / 8.0 > self.tolerance;
            if may_stray
                && self.order.rotation((angles + previous) / 2.0).angle_to(&rotation_at(middle)) > self.tolerance
            {
                self.push(middle, rotation_at, halvings - 1);
                return self.push(time, rotation_at, halvings - 1);
            }
        }
        self.keys.push((time, angles));
    }
}
