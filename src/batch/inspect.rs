//! The `inspect` job: what is in a file, and what ikbake makes of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use super::bodies::{Mapped, find_body, node_numbers, not_humanoid, source_body};
use super::files::{self, Inputs};
use super::overwrite::write_editable;
use super::rig_text::RigTextSummary;
use super::select::Selection;
use crate::clip::{Clip, Event};
use crate::import::{Access, Character, ClipKind, ImportOptions, Source, Terms};
use crate::math::Vec3;
use crate::profile::{Numbered, TakeSettings, describe, describe_take};
use crate::rig::{Bone, Rig};
use crate::{Error, ErrorKind, Result, Warning, script};

const RIG_TEXT: &str = "Rig text";

/// How a file is inspected.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct InspectOptions {
    /// Patterns with `*` and `?`, in any letter case, that pick the clips to list. With none, all are.
    pub select: Vec<String>,
    /// Where to write a profile of a character or a take, for the user to edit.
    pub profile: Option<PathBuf>,
    /// Whether the profile may replace a file that has other content.
    pub force: bool,
    /// Which files a model may refer to.
    pub access: Access,
}

/// The contents of a file of clips or of a character.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// The name of its format.
    pub format: &'static str,
    /// Whether it can be given to `--onto`.
    pub is_character: bool,
    /// The rigs that its clips play on, or its skeleton.
    pub rigs: Vec<RigSummary>,
    /// For a BVH take, how it is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bvh: Option<TakeSettings>,
    /// For rig text, whether it is admissible, planar and canonical.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rig_text: Option<RigTextSummary>,
    /// For a VRM avatar, its authors and terms of use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terms: Option<Terms>,
    /// Its clips.
    pub clips: Vec<ClipSummary>,
    /// The clips that are damaged.
    pub errors: Vec<Error>,
    /// What was odd about it.
    pub warnings: Vec<Warning>,
}

/// A rig or a skeleton.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RigSummary {
    /// Its name.
    pub name: String,
    /// The humanoid found in it.
    pub humanoid: Option<BodySummary>,
    /// The creature found in it.
    pub creature: Option<CreatureSummary>,
    /// Why no humanoid was found.
    pub not_humanoid: Option<String>,
    /// Its joints, parents first.
    pub joints: Vec<JointSummary>,
}

/// How a humanoid stands, in its file's own axes and units.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BodySummary {
    /// The direction from its feet to its head, such as `+Y`.
    pub up: String,
    /// The direction that it faces.
    pub facing: String,
    /// The likely size of its unit.
    pub metres_per_unit: f32,
    /// Thigh plus shin.
    pub leg_length: f32,
    /// The level of its soles.
    pub floor: f32,
    /// The number of the joint for each VRM bone.
    pub bones: BTreeMap<Bone, usize>,
}

/// How a creature stands, in its file's own axes and units.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CreatureSummary {
    /// The direction that is up, such as `+Y`.
    pub up: String,
    /// The direction that it faces.
    pub facing: String,
    /// How many legs it has.
    pub legs: usize,
    /// Their mean length.
    pub leg_length: f32,
    /// The level of its soles.
    pub floor: f32,
    /// The numbers of the joints of each chain.
    pub chains: IndexMap<String, Vec<usize>>,
}

/// One joint.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct JointSummary {
    /// Its number: in a glTF, the index of its node.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// The number of its parent.
    pub parent: Option<usize>,
    /// Its VRM bone.
    pub bone: Option<Bone>,
    /// Where it is at rest.
    pub position: [f32; 3],
}

/// One clip.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub struct ClipSummary {
    /// Its name.
    pub name: String,
    /// The number that its game knows it by.
    pub id: Option<usize>,
    /// `motion`, `overlay`, `placeholder`, `object` or `damaged`.
    pub kind: &'static str,
    /// The name of its rig.
    pub rig: Option<String>,
    /// Its frames.
    pub frames: Option<usize>,
    /// Its frames a second.
    pub frame_rate: Option<f32>,
    /// Its length.
    pub seconds: Option<f64>,
    /// Whether it is meant to repeat.
    #[serde(rename = "loop")]
    pub looping: bool,
    /// The chains that it gives goals to.
    pub goals: Vec<String>,
    /// Its events.
    pub events: Vec<Event>,
}

/// Lists a file's clips and rigs, or a character's joints and bone map.
pub fn inspect(path: impl AsRef<Path>, options: &InspectOptions) -> Result<Inspection> {
    let path = path.as_ref();
    if path.is_dir() {
        return Err(Error::usage("it is a folder, and `inspect` takes one file").in_file(path));
    }
    let mut inspection = Inspection {
        format: "",
        is_character: false,
        rigs: Vec::new(),
        bvh: None,
        terms: None,
        rig_text: RigTextSummary::read(path).ok(),
        clips: Vec::new(),
        errors: Vec::new(),
        warnings: Vec::new(),
    };
    if inspection.rig_text.as_ref().is_some_and(|summary| !summary.admissible) {
        return Ok(Inspection { format: RIG_TEXT, ..inspection });
    }
    let as_source = Source::open_with(path, &ImportOptions { access: options.access, ..ImportOptions::default() });
    let mut profile = match Character::open(path, options.access) {
        Ok(character) => Some(inspection.add_character(&character)?),
        Err(error) if error.kind != ErrorKind::Unrelated => return Err(error),
        Err(_) => None,
    };
    match as_source {
        Ok(source) => profile = profile.or(inspection.add_source(&source, &Selection::new(&options.select))?),
        Err(error) if !inspection.is_character => return Err(error),
        Err(_) => inspection.errors.extend(Selection::new(&options.select).unmatched(std::iter::empty())),
    }
    if let Some(destination) = &options.profile {
        let text = profile.ok_or_else(|| Error::usage("only a file with one skeleton has a profile").in_file(path))?;
        write_editable(destination, &text, options.force, &Inputs::of([path]))?;
    }
    Ok(inspection)
}

impl Inspection {
    /// Returns the character's profile.
    fn add_character(&mut self, character: &Character) -> Result<String> {
        let numbers: Vec<_> = character.links().iter().map(|link| link.node).collect();
        let (skeleton, body) = (Numbered { rig: character.skeleton(), numbers: &numbers }, find_body(character, None)?);
        let scene = if character.is_fbx() { "FBX character" } else { "glTF character" };
        let plain = if character.is_rig_text() { RIG_TEXT } else { scene };
        let gltf = if character.is_vrm() { "VRM avatar" } else { plain };
        (self.format, self.is_character) = (character.model().map_or(gltf, |model| model.format()), true);
        self.terms = character.terms();
        self.warnings.extend_from_slice(character.warnings());
        self.rigs.push(summarise_rig(skeleton.rig, &numbers, &body));
        Ok(describe(&files::name_of(character.path()), skeleton, body.as_ref().ok()))
    }

    /// Returns the source's profile, if it has one rig.
    fn add_source(&mut self, source: &Source, selection: &Selection) -> Result<Option<String>> {
        let mut profile = None;
        self.warnings.extend_from_slice(source.warnings());
        if !self.is_character {
            (self.format, self.bvh) = (source.format(), source.take_settings());
            for (index, rig) in source.rigs().iter().enumerate() {
                let (numbers, body) = (node_numbers(rig), source_body(source, index, None)?);
                self.rigs.push(summarise_rig(rig, &numbers, &body));
                profile = (source.rigs().len() == 1).then(|| {
                    describe(&files::name_of(source.path()), Numbered { rig, numbers: &numbers }, body.as_ref().ok())
                        + &self.bvh.as_ref().map(describe_take).unwrap_or_default()
                });
            }
        }
        // A script may be for another rig than the built-in figure, so what that cannot do is no fault of the file.
        if let Some(script) = source.script() {
            let on_figure =
                script::clip(script, "", &script::figure()?).map_or_else(|error| vec![error], |(_, refused)| refused);
            self.warnings.extend(on_figure.into_iter().map(|warning| warning.in_file(source.path())));
        }
        let (entries, unedited) = (source.entries(), Default::default());
        self.errors.extend(selection.unmatched(entries.iter().map(|entry| (entry.name.as_str(), entry.id))));
        let picked = (0..entries.len()).filter(|&index| selection.picks_clip(&entries[index].name, entries[index].id));
        let picked: Vec<_> = picked.map(|index| (index, &unedited)).collect();
        super::limits::check_length(source, &picked, None)?;
        let summaries = picked.par_iter().map(|&(index, _)| (&entries[index], summarise_clip(source, index)));
        for (entry, summary) in summaries.collect::<Vec<_>>() {
            let summary = summary.unwrap_or_else(|error| {
                self.errors.push(error);
                ClipSummary { kind: "damaged", ..ClipSummary::default() }
            });
            self.clips.push(ClipSummary { name: entry.name.clone(), id: entry.id, ..summary });
        }
        Ok(profile)
    }
}

fn summarise_clip(source: &Source, index: usize) -> Result<ClipSummary> {
    let entry = &source.entries()[index];
    let kind = match entry.kind {
        ClipKind::Object { frames } => {
            return Ok(ClipSummary { kind: "object", frames: Some(frames), ..ClipSummary::default() });
        }
        ClipKind::Overlay { .. } => "overlay",
        ClipKind::Placeholder { .. } => "placeholder",
        ClipKind::Motion { .. } | ClipKind::Damaged(_) => "motion",
    };
    let (clip, rig) = match source.script() {
        Some(script) => (Clip::new(&entry.name, script::timing(script)?), &source.rigs()[0]),
        None => source.clip(index)?,
    };
    Ok(ClipSummary {
        kind,
        rig: Some(rig.name().to_owned()),
        frames: Some(clip.timing.frames()),
        frame_rate: Some(clip.timing.rate()),
        seconds: Some(clip.timing.duration()),
        looping: clip.looping,
        goals: clip.goals.iter().map(|goal| rig.chains()[goal.chain].name.clone()).collect(),
        events: clip.events,
        ..ClipSummary::default()
    })
}

fn summarise_rig(rig: &Rig, numbers: &[usize], body: &Mapped) -> RigSummary {
    let (humanoid, creature) = body.as_ref().map_or((None, None), |body| (body.humanoid(), body.creature()));
    let bone_of: BTreeMap<_, _> =
        humanoid.iter().flat_map(|body| &body.map().bones).map(|(&bone, &joint)| (joint, bone)).collect();
    let joints = rig.shown_joints().map(|(joint, parent)| JointSummary {
        index: numbers[joint],
        name: rig.joints()[joint].name.clone(),
        parent: parent.map(|parent| numbers[parent]),
        bone: bone_of.get(&joint).copied(),
        position: rig.rest_position(joint).into(),
    });
    let humanoid = humanoid.map(|body| BodySummary {
        up: direction_name(body.map().axes * Vec3::y()),
        facing: direction_name(body.map().axes * Vec3::z()),
        metres_per_unit: body.map().metres_per_unit,
        leg_length: body.leg_length(),
        floor: body.floor(),
        bones: body
            .map()
            .bones
            .iter()
            .filter(|(_, joint)| rig.joints()[**joint].shown != crate::rig::Shown::Hidden)
            .map(|(&bone, &joint)| (bone, numbers[joint]))
            .collect(),
    });
    let numbered =
        |joints: &[usize]| joints.iter().map(|&joint| numbers[joint]).filter(|&it| it != usize::MAX).collect();
    let creature = creature.map(|body| CreatureSummary {
        up: direction_name(body.axes() * Vec3::y()),
        facing: direction_name(body.axes() * Vec3::z()),
        legs: body.leg_count(),
        leg_length: body.leg_length(),
        floor: body.floor(),
        chains: body.chains().iter().map(|chain| (chain.name.clone(), numbered(&chain.joints))).collect(),
    });
    let not_humanoid =
        body.as_ref().map_or_else(|reason| Some(reason.clone()), |body| body.creature().map(not_humanoid));
    RigSummary {
        name: rig.name().to_owned(),
        humanoid,
        creature,
        not_humanoid: not_humanoid.map(|reason| reason.to_string()),
        joints: joints.collect(),
    }
}

fn direction_name(direction: Vec3) -> String {
    match direction.iamax() {
        axis if direction[axis].abs() > 0.9999 => {
            format!("{}{}", if direction[axis] > 0.0 { '+' } else { '-' }, ["X", "Y", "Z"][axis])
        }
        _ => format!("({:.2}, {:.2}, {:.2})", direction.x, direction.y, direction.z),
    }
}
