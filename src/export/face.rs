//! How a clip's named morphs drive the morph targets of a document.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use crate::document::{Document, Expression, MorphTarget, as_index, items};
use crate::math::{Frames, Wide};

/// Each VRM 1.0 expression, its name in VRM 0.x, and the MMD morphs that stand for it.
const PRESETS: [(&str, &str, &[&str]); 18] = [
    ("aa", "a", &["あ", "あ２"]),
    ("ih", "i", &["い"]),
    ("ou", "u", &["う"]),
    ("ee", "e", &["え"]),
    ("oh", "o", &["お"]),
    ("blink", "blink", &["まばたき"]),
    ("blinkLeft", "blink_l", &["ウィンク", "ウィンク２"]),
    ("blinkRight", "blink_r", &["ウィンク右", "ｳｨﾝｸ２右", "ウィンク２右"]),
    ("happy", "joy", &["笑い"]),
    ("angry", "angry", &["怒り"]),
    ("sad", "sorrow", &["困る"]),
    ("relaxed", "fun", &["にこり"]),
    ("surprised", "surprised", &["びっくり"]),
    ("neutral", "neutral", &[]),
    ("lookUp", "lookup", &[]),
    ("lookDown", "lookdown", &[]),
    ("lookLeft", "lookleft", &[]),
    ("lookRight", "lookright", &[]),
];

/// The VRM 1.0 expression that a morph stands for.
pub(super) fn preset_for(morph: &str) -> Option<&'static str> {
    PRESETS.iter().find(|(new, _, mmd)| new.eq_ignore_ascii_case(morph) || mmd.contains(&morph)).map(|preset| preset.0)
}

/// The morph targets of a document, by the names that drive them.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Face {
    /// By node, the weight of each of its targets at rest.
    rest: BTreeMap<usize, Vec<f32>>,
    /// The nodes and targets that have each name or address.
    targets: HashMap<String, Vec<(usize, usize)>>,
    expressions: Vec<Expression>,
    /// The expression that each name or alias stands for.
    expression_named: HashMap<String, usize>,
}

/// The weights of one node over a clip.
pub(super) struct Weights<'a> {
    pub node: usize,
    /// For every target.
    pub rest: &'a [f32],
    /// For the targets that the clip moves, a weight on each frame.
    pub moved: BTreeMap<usize, Vec<f32>>,
}

impl Face {
    /// Records that are not valid drive nothing.
    pub fn of(document: &Document) -> Self {
        let records = |list| document.json.all::<Value>(list).unwrap_or_default();
        let (meshes, mut face, mut nodes_of) = (records("meshes"), Self::default(), HashMap::<_, Vec<_>>::new());
        let mut primitives = meshes.iter().flat_map(|mesh| items(&mesh["primitives"]));
        if primitives.all(|primitive| items(&primitive["targets"]).is_empty()) {
            return face;
        }
        for (node, record) in records("nodes").iter().enumerate() {
            let Some(mesh) = as_index(&record["mesh"]).filter(|&mesh| mesh < meshes.len()) else { continue };
            nodes_of.entry(mesh).or_default().push(node);
            for (index, target) in MorphTarget::all(node, record, &meshes[mesh]).into_iter().enumerate() {
                face.rest.entry(node).or_default().push(target.rest);
                for name in [target.name, target.address].into_iter().filter(|name| !name.is_empty()) {
                    face.targets.entry(name).or_default().push((node, index));
                }
            }
        }
        let mut expressions = document.expressions(&nodes_of);
        for expression in &mut expressions {
            expression.binds.retain(|bind| face.rest.get(&bind.node).is_some_and(|rest| bind.target < rest.len()));
        }
        // One that moves no morph target can still hold others back, but it must not take their names.
        expressions.sort_by_key(|expression| expression.binds.is_empty());
        expressions.into_iter().for_each(|expression| face.add_expression(expression));
        face
    }

    fn add_expression(&mut self, expression: Expression) {
        let is_named = |preset: &str| expression.names.iter().any(|name| name.eq_ignore_ascii_case(preset));
        let presets = PRESETS.iter().filter(|(new, old, _)| is_named(new) || is_named(old));
        let aliases = presets.flat_map(|(new, _, mmd)| mmd.iter().chain([new])).map(|&alias| alias.to_owned());
        for name in expression.names.iter().cloned().chain(aliases) {
            self.expression_named.entry(name).or_insert(self.expressions.len());
        }
        self.expressions.push(expression);
    }

    /// The nodes that these morphs move, in order. A target that they move loses its weight at rest.
    pub(super) fn weights(&self, morphs: &[(String, Frames<Wide>)]) -> Vec<Weights<'_>> {
        let mut nodes = BTreeMap::<usize, BTreeMap<usize, Vec<f32>>>::new();
        let (addressed, named): (Vec<_>, Vec<_>) = morphs.iter().partition(|(name, _)| MorphTarget::is_address(name));
        for (name, values) in named {
            for &(node, target) in self.targets.get(name).into_iter().flatten() {
                let sums = nodes.entry(node).or_default().entry(target).or_insert_with(|| vec![0.0; values.len()]);
                sums.iter_mut().zip(values.iter()).for_each(|(sum, value)| *sum += value);
            }
        }
        for (address, values) in addressed {
            for &(node, target) in self.targets.get(address).into_iter().flatten() {
                nodes.entry(node).or_default().insert(target, values.iter().collect());
            }
        }
        for (expression, values) in self.expression_tracks(morphs) {
            for bind in &expression.binds {
                let moved = nodes.entry(bind.node).or_default();
                let sums = moved.entry(bind.target).or_insert_with(|| vec![0.0; values.len()]);
                sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum = (*sum + bind.weight * value).min(1.0));
            }
        }
        nodes.into_iter().map(|(node, moved)| Weights { node, rest: &self.rest[&node], moved }).collect()
    }

    /// The expressions that these morphs drive, each with its value on every frame. A morph target wins over an
    /// expression of the same name.
    fn expression_tracks(&self, morphs: &[(String, Frames<Wide>)]) -> Vec<(&Expression, Vec<f32>)> {
        let mut asked = BTreeMap::new();
        for (name, values) in morphs.iter().filter(|(name, _)| !self.targets.contains_key(name)) {
            let Some(&expression) = self.expression_named.get(name) else { continue };
            let sums = asked.entry(expression).or_insert_with(|| vec![0.0f32; values.len()]);
            sums.iter_mut().zip(values.iter()).for_each(|(sum, value)| *sum += value.max(0.0));
        }
        let mut tracks: Vec<_> = asked.into_iter().map(|(index, sums)| (&self.expressions[index], sums)).collect();
        Expression::settle(&mut tracks);
        tracks
    }
}
