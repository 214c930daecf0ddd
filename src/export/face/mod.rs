//! How a clip's named morphs drive the morph targets of a document.

mod table;

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde_json::Value;

use self::table::{MMD, OLD_PRESETS, ROWS, VISEMES, VRM};
use crate::clip::is_control;
use crate::document::{Document, Expression, GAZE_PRESETS, MorphTarget, as_index, items};
use crate::math::{Frames, Wide};
use crate::names::compatible;
use crate::profile::MorphMap;

/// A morph that never passes this weight is not missed.
const NOTICEABLE: f32 = 0.01;

type Morphs = [(String, Frames<Wide>)];

/// The rows of the table that each morph is a cell of by itself, by its [`key`].
static MEANINGS: LazyLock<HashMap<String, Vec<usize>>> = LazyLock::new(|| {
    let mut meanings = HashMap::<_, Vec<_>>::new();
    for (row, cells) in ROWS.iter().enumerate() {
        for cell in cells.iter().filter(|cell| !cell.is_empty() && !cell.contains([' ', '*'])) {
            meanings.entry(key(cell)).or_default().push(row);
        }
    }
    meanings
});

/// One spelling for a morph's name, without its letter case, its separators, or the mesh that an exporter put before it.
fn key(name: &str) -> String {
    let name = compatible(name).to_lowercase();
    let own = name.rsplit_once('.').map(|(_, own)| own).filter(|own| own.starts_with(char::is_alphabetic));
    let own = name
        .find("fcl_")
        .or(name.find("vrc."))
        .map(|start| &name[start..])
        .or(own)
        .unwrap_or(&name)
        .replace(['_', ' '], "");
    let sided = [("left", "l"), ("right", "r")].map(|(long, short)| Some(own.strip_suffix(long)?.to_owned() + short));
    sided.into_iter().flatten().next().unwrap_or(own)
}

/// The morph targets of a document, by the names that drive them.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Face {
    /// By node, the weight of each of its targets at rest.
    rest: BTreeMap<usize, Vec<f32>>,
    /// The nodes and targets that have each name or address.
    targets: HashMap<String, Vec<(usize, usize)>>,
    expressions: Vec<Expression>,
    /// What each name stands for. A morph target wins over an expression.
    by_name: HashMap<String, Driver>,
    /// The same by [`key`], where an expression wins. It is empty if only the very names count.
    by_key: HashMap<String, Driver>,
    overrides: MorphMap,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Driver {
    /// The morph targets of this name.
    Targets(String),
    Expression(usize),
}

/// What one of a clip's morphs does to a face.
#[derive(Default)]
struct Effect<'a> {
    drivers: Vec<(&'a Driver, f32)>,
    /// Whether its weights are written as they are, even beyond 0 and 1.
    is_literal: bool,
    /// Whether the table takes it for a shape of the lips in speech.
    is_viseme: bool,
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
                face.targets.entry(target.address).or_default().push((node, index));
                face.add_target(node, &target.name, target.rest);
            }
        }
        document.expressions(&nodes_of).into_iter().rev().for_each(|expression| face.add_expression(expression));
        face
    }

    /// A face whose node 0 has a target for each name, for formats that key morphs by name.
    pub(super) fn named(names: &[impl AsRef<str>]) -> Self {
        let mut face = Self::default();
        names.iter().for_each(|name| face.add_target(0, name.as_ref(), 0.0));
        face
    }

    /// The names of MMD's usual morphs.
    pub(super) fn mmd_names() -> Vec<String> {
        Self::names_in(MMD)
    }

    /// The names of VRM's presets, apart from those of the gaze.
    pub(super) fn vrm_names() -> Vec<String> {
        Self::names_in(VRM).into_iter().chain(["neutral".into()]).collect()
    }

    fn names_in(column: usize) -> Vec<String> {
        let names = ROWS.iter().flat_map(|row| table::morphs(row[column])).map(|(name, _)| name);
        names.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    pub(super) fn with_overrides(self, overrides: &MorphMap) -> Self {
        Self { overrides: overrides.clone(), ..self }
    }

    fn add_target(&mut self, node: usize, name: &str, rest: f32) {
        let own = self.rest.entry(node).or_default();
        own.push(rest);
        if !name.is_empty() {
            self.targets.entry(name.into()).or_default().push((node, own.len() - 1));
            self.by_name.insert(name.into(), Driver::Targets(name.into()));
            self.by_key.entry(key(name)).or_insert_with(|| Driver::Targets(name.into()));
        }
    }

    /// It takes its names from the expressions that were added before it.
    fn add_expression(&mut self, mut expression: Expression) {
        expression.binds.retain(|bind| self.rest.get(&bind.node).is_some_and(|rest| bind.target < rest.len()));
        let is_named = |preset: &str| expression.names.iter().any(|name| name.eq_ignore_ascii_case(preset));
        let renamed = OLD_PRESETS.iter().filter(|(_, old)| is_named(old)).map(|&(new, _)| new);
        for name in expression.names.iter().map(String::as_str).chain(renamed).filter(|name| !name.is_empty()) {
            let driver = Driver::Expression(self.expressions.len());
            // One that moves no morph target can still hold others back, but it must not take their names.
            if expression.binds.is_empty() {
                self.by_name.entry(name.into()).or_insert(driver);
            } else {
                self.by_key.insert(key(name), driver.clone());
                self.by_name.extend((!self.targets.contains_key(name)).then(|| (name.into(), driver)));
            }
        }
        self.expressions.push(expression);
    }

    fn moves(&self, driver: &Driver) -> bool {
        !matches!(driver, Driver::Expression(index) if self.expressions[*index].binds.is_empty())
    }

    /// What a name stands for, in any spelling.
    fn driver(&self, name: &str) -> Option<&Driver> {
        let exact = self.by_name.get(name);
        exact.filter(|driver| self.moves(driver)).or_else(|| self.by_key.get(&key(name))).or(exact)
    }

    /// A profile's word stands first, then the same name, then the first cell of the table whose first morph is here.
    fn effect(&self, morph: &str) -> Effect<'_> {
        let drivers = |morphs: &[(String, f32)], find: &dyn Fn(&str) -> Option<_>| {
            Vec::from_iter(morphs.iter().filter_map(|(name, weight)| Some((find(name)?, *weight))))
        };
        if let Some((_, morphs)) = self.overrides.iter().find(|(name, _)| compatible(name) == compatible(morph)) {
            return Effect { drivers: drivers(morphs, &|name| self.driver(name)), ..Effect::default() };
        }
        let own = self.driver(morph);
        if own.is_none_or(|driver| !self.moves(driver)) {
            for &row in MEANINGS.get(&key(morph)).into_iter().flatten() {
                let find = |name: &str| self.by_key.get(&key(name));
                let mut cells = ROWS[row].iter().map(|cell| table::morphs(cell));
                if let Some(cell) = cells.find(|cell| cell.first().is_some_and(|(name, _)| find(name).is_some())) {
                    return Effect { drivers: drivers(&cell, &find), is_literal: false, is_viseme: row < VISEMES };
                }
            }
        }
        let is_literal = matches!(own, Some(Driver::Targets(_)));
        Effect { drivers: Vec::from_iter(own.map(|driver| (driver, 1.0))), is_literal, is_viseme: false }
    }

    /// If `literal`, morphs that `map` does not list drive only what has their very names.
    pub fn set_overrides(&mut self, map: &MorphMap, literal: bool) {
        self.overrides = map.clone();
        self.by_key.retain(|_, _| !literal);
    }

    /// The morphs that a clip uses and that move nothing here. One that a profile leaves out is not lost.
    pub(super) fn lost<'a>(&self, morphs: &'a Morphs) -> Vec<&'a str> {
        let is_used = |(name, values): &&(String, Frames<Wide>)| {
            let is_own = !MorphTarget::is_address(name) && !is_control(name) && !GAZE_PRESETS.contains(&name.as_str());
            is_own && values.any_above(NOTICEABLE)
        };
        let is_left_out =
            |name: &str| self.overrides.iter().any(|(own, to)| to.is_empty() && compatible(own) == compatible(name));
        let is_lost = |name: &&str| !is_left_out(name) && !self.effect(name).drivers.iter().any(|it| self.moves(it.0));
        morphs.iter().filter(is_used).map(|(name, _)| name.as_str()).filter(is_lost).collect()
    }

    /// The weight that some morphs ask of each driver on each frame.
    fn asked(&self, morphs: &Morphs) -> BTreeMap<&Driver, Vec<f32>> {
        let named = morphs.iter().filter(|(name, _)| !MorphTarget::is_address(name) && !is_control(name));
        let effects: Vec<_> = named.map(|(name, values)| (self.effect(name), values)).collect();
        let frames = effects.first().map_or(0, |(_, values)| values.len());
        // Another face's visemes may be made to add up to more than these can take.
        let mut speech = vec![0.0f32; frames];
        for (_, values) in effects.iter().filter(|(effect, _)| effect.is_viseme) {
            speech.iter_mut().zip(values.iter()).for_each(|(sum, value)| *sum += value.max(0.0));
        }
        let mut asked = BTreeMap::<_, Vec<f32>>::new();
        // A source that keys a face's own morph needs no stand-in for it, and may go beyond 1.
        for literal in [false, true] {
            for (effect, values) in effects.iter().filter(|(effect, _)| effect.is_literal == literal) {
                for &(driver, weight) in &effect.drivers {
                    let sums = asked.entry(driver).or_insert_with(|| vec![0.0; frames]);
                    for (frame, (sum, value)) in sums.iter_mut().zip(values.iter()).enumerate() {
                        let share = if effect.is_viseme { weight / speech[frame].max(1.0) } else { weight };
                        *sum = match literal {
                            true if *sum > 0.0 => (*sum + value).min(value.max(1.0)),
                            true => *sum + value,
                            false => (*sum + share * value.max(0.0)).min(1.0),
                        };
                    }
                }
            }
        }
        asked
    }

    /// The nodes that these morphs move, in order. A target that they move loses its weight at rest.
    pub(super) fn weights(&self, morphs: &Morphs) -> Vec<Weights<'_>> {
        let (mut nodes, mut expressions) = (BTreeMap::<usize, BTreeMap<usize, Vec<f32>>>::new(), Vec::new());
        let mut set = |name: &str, values: Vec<f32>| {
            for &(node, target) in self.targets.get(name).into_iter().flatten() {
                nodes.entry(node).or_default().insert(target, values.clone());
            }
        };
        for (driver, values) in self.asked(morphs) {
            match driver {
                Driver::Targets(name) => set(name, values),
                Driver::Expression(index) => expressions.push((&self.expressions[*index], values)),
            }
        }
        for (address, values) in morphs.iter().filter(|(name, _)| MorphTarget::is_address(name)) {
            set(address, values.iter().collect());
        }
        Expression::settle(&mut expressions);
        for (expression, values) in expressions {
            for bind in &expression.binds {
                let moved = nodes.entry(bind.node).or_default();
                let sums = moved.entry(bind.target).or_insert_with(|| vec![0.0; values.len()]);
                sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum = (*sum + bind.weight * value).min(1.0));
            }
        }
        nodes.into_iter().map(|(node, moved)| Weights { node, rest: &self.rest[&node], moved }).collect()
    }

    /// The weights of a face that was [named](Self::named) by `names`, and then those of the morphs that it loses.
    pub(super) fn weights_by_name<'a>(&self, names: &'a [String], morphs: &'a Morphs) -> [Vec<(&'a str, Vec<f32>)>; 2] {
        let moved = self.weights(morphs).into_iter().flat_map(|weights| weights.moved);
        let used = moved.filter(|(_, values)| values.iter().any(|&value| value != 0.0));
        let lost = self.lost(morphs);
        let lost = morphs.iter().filter(|(name, _)| lost.contains(&name.as_str()));
        [
            used.map(|(target, values)| (names[target].as_str(), values)).collect(),
            lost.map(|(name, values)| (name.as_str(), values.iter().collect())).collect(),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What some morphs at some weights do to a face with these targets.
    fn drive(targets: &str, morphs: &[(&str, f32)]) -> String {
        let names: Vec<_> = targets.split(' ').map(str::to_owned).collect();
        let morphs = Vec::from_iter(morphs.iter().map(|&(name, weight)| (name.into(), Frames::from_fn(1, |_| weight))));
        let [moved, lost] = Face::named(&names).weights_by_name(&names, &morphs);
        let moved = moved.iter().map(|(name, values)| format!("{name} {:.2}", values[0]));
        moved.chain(lost.iter().map(|(name, _)| format!("lost {name}"))).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_morph_takes_one_convention_in_any_spelling() {
        assert_eq!(drive("jawOpen viseme_aa あ", &[("あ", 1.5)]), "あ 1.50");
        assert_eq!(drive("jawOpen viseme_aa", &[("あ", 1.5)]), "viseme_aa 1.00");
        assert_eq!(drive("blendShape1.JawOpen", &[("あ", 1.0), ("涙", 1.0)]), "blendShape1.JawOpen 0.70, lost 涙");
        assert_eq!(drive("Face.M_F00_Fcl_EYE_Close_R", &[("ｳｨﾝｸ２右", 1.0)]), "Face.M_F00_Fcl_EYE_Close_R 1.00");
        assert_eq!(drive("eyeBlink_L eyeBlink_R", &[("まばたき", 0.5)]), "eyeBlink_L 0.50, eyeBlink_R 0.50");
        assert_eq!(drive("Eye_Blink_L Eye_Blink_R", &[("ウィンク", 1.0)]), "Eye_Blink_L 1.00");
        assert_eq!(drive("vrc.v_aa vrc.v_oh", &[("あ", 0.9), ("お", 0.6)]), "vrc.v_aa 0.60, vrc.v_oh 0.40");
    }

    #[test]
    fn other_conventions_map_back_to_mmd() {
        let morphs = [("aa", 0.5), ("blinkLeft", 1.0), ("sad", 0.4), ("viseme_O", 0.2)];
        assert_eq!(drive("あ お ウィンク 困る", &morphs), "あ 0.50, お 0.20, ウィンク 1.00, 困る 0.40");
        assert_eq!(drive("blink blinkLeft blinkRight", &[("まばたき", 1.0)]), "blink 1.00");
    }

    #[test]
    fn every_cell_is_well_formed() {
        let morphs = ROWS.iter().flatten().flat_map(|cell| table::morphs(cell));
        morphs.for_each(|(name, weight)| assert!(!name.contains([',', '*']) && weight > 0.0 && weight <= 1.0));
    }
}
