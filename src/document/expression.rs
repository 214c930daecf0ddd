//! The expressions of a VRM, of version 0.x or 1.0, and how they hold each other back.

use std::collections::HashMap;

use serde_json::Value;

use super::{Document, GAZE_PRESETS, RangeMap, as_index, items};

/// The groups of presets that an expression can hold back, each with the key that says how it does.
const OVERRIDABLE: [(&str, &[&str]); 3] = [
    ("overrideMouth", &["aa", "ih", "ou", "ee", "oh"]),
    ("overrideBlink", &["blink", "blinkLeft", "blinkRight"]),
    ("overrideLookAt", &GAZE_PRESETS),
];

/// One morph target that an expression moves.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Bind {
    pub node: usize,
    pub target: usize,
    pub weight: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Override {
    None,
    Block,
    Blend,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Expression {
    /// VRM 0.x gives it a preset's name as well as its own.
    pub names: Vec<String>,
    pub binds: Vec<Bind>,
    /// Whether it is either on or off.
    is_binary: bool,
    /// How much of it a gaze shows.
    range: RangeMap,
    /// The group of [`OVERRIDABLE`] that it is in.
    group: Option<usize>,
    /// What it does to each group.
    overrides: [Override; OVERRIDABLE.len()],
}

impl Expression {
    /// `ranges` are those of the [`GAZE_PRESETS`].
    fn new(names: &[&str], record: &Value, binds: Vec<Bind>, ranges: [RangeMap; 4]) -> Self {
        let way = GAZE_PRESETS.iter().position(|preset| preset.eq_ignore_ascii_case(names[0]));
        Self {
            names: names.iter().map(|&name| name.to_owned()).collect(),
            binds,
            range: way.map_or(RangeMap::IDENTITY, |way| ranges[way]),
            is_binary: record["isBinary"] == true,
            group: OVERRIDABLE.iter().position(|(_, presets)| presets.contains(&names[0])),
            overrides: OVERRIDABLE.map(|(key, _)| match record[key].as_str() {
                Some("block") => Override::Block,
                Some("blend") => Override::Blend,
                _ => Override::None,
            }),
        }
    }

    /// Turns what is asked of some expressions on each frame into how much of each is shown, from 0 to 1.
    pub fn settle(tracks: &mut [(&Self, Vec<f32>)]) {
        let frames = tracks.iter().map(|(_, values)| values.len()).max().unwrap_or(0);
        let mut held_back = OVERRIDABLE.map(|_| vec![0.0f32; frames]);
        for (expression, values) in tracks.iter_mut() {
            for value in values.iter_mut() {
                let asked = expression.range.apply(*value).min(1.0);
                *value = if expression.is_binary { f32::from(asked > 0.5) } else { asked };
            }
            for (group, &how) in expression.overrides.iter().enumerate() {
                if how != Override::None && expression.group != Some(group) {
                    let amounts = values.iter().map(|&value| if how == Override::Block { value.ceil() } else { value });
                    held_back[group].iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += amount);
                }
            }
        }
        for (expression, values) in tracks {
            let Some(group) = expression.group else { continue };
            for (value, &amount) in values.iter_mut().zip(&held_back[group]) {
                *value *= 1.0 - if expression.is_binary { amount.ceil() } else { amount }.min(1.0);
            }
        }
    }
}

/// The preset and custom records in the `expressions` of a VRM 1.0 or VRM Animation block, with their names.
pub(crate) fn named_expressions(block: &Value) -> impl Iterator<Item = (&String, &Value)> {
    ["preset", "custom"].into_iter().filter_map(|group| block["expressions"][group].as_object()).flatten()
}

impl Document {
    /// `nodes_of` has the nodes that hold each mesh, because VRM 0.x binds meshes. Binds are not checked.
    pub fn expressions(&self, nodes_of: &HashMap<usize, Vec<usize>>) -> Vec<Expression> {
        let bind = |node: usize, record: &Value, full_weight: f64| {
            let weight = (record["weight"].as_f64()? / full_weight) as f32;
            Some(Bind { node, target: as_index(&record["index"])?, weight })
        };
        let ranges = self.look_at().map_or([RangeMap::IDENTITY; 4], |look_at| look_at.of_expressions());
        if let Some(vrm) = self.json.extension("VRMC_vrm") {
            let expressions = named_expressions(&vrm).map(|(name, record)| {
                let binds = items(&record["morphTargetBinds"]).iter();
                let binds = binds.filter_map(|record| bind(as_index(&record["node"])?, record, 1.0));
                Expression::new(&[name], record, binds.collect(), ranges)
            });
            return expressions.collect();
        }
        let vrm = self.json.extension("VRM").unwrap_or_default();
        let expressions = items(&vrm["blendShapeMaster"]["blendShapeGroups"]).iter().map(|group| {
            let binds = items(&group["binds"]).iter().flat_map(|record| {
                let nodes = as_index(&record["mesh"]).and_then(|mesh| nodes_of.get(&mesh));
                nodes.into_iter().flatten().filter_map(move |&node| bind(node, record, 100.0))
            });
            let names = ["presetName", "name"].map(|key| group[key].as_str().unwrap_or_default());
            Expression::new(&names, group, binds.collect(), ranges)
        });
        expressions.collect()
    }
}
