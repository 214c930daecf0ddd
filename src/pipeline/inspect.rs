//! What is in a file, and what ikbake makes of it.

use std::collections::BTreeMap;
use std::path::Path;

use ikbake_formats::Kind;
use ikbake_formats::rig::{Checked, RigText};
use indexmap::IndexMap;
use serde::Serialize;

use crate::clip::{Clip, Event};
use crate::files::known;
use crate::import::{Character, ClipKind, ImportOptions, Mapped, Source, Terms, node_numbers, not_humanoid};
use crate::math::Vec3;
use crate::names::{Selection, name_of};
use crate::profile::{Numbered, Profile, TakeSettings, describe, describe_take};
use crate::rig::{Bone, Rig};
use crate::{Error, ErrorKind, Files, Result, Warning, parallel, script};

const RIG_TEXT: &str = "Rig text";

/// The contents of a file of clips or of a character.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// The name of its format.
    pub format: &'static str,
    /// Whether it can take clips.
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
    /// If it has one skeleton, what was found as the text of a profile, for the user to edit.
    #[serde(skip)]
    pub profile: Option<String>,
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

/// What only rig text has.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RigTextSummary {
    /// The name in its header.
    pub name: String,
    /// The number of its bones.
    pub bones: usize,
    /// Whether it can be posed.
    pub admissible: bool,
    /// Whether every bone lies in the XY plane and turns about +Z.
    pub planar: bool,
    /// Whether the file is canonical text.
    pub canonical: bool,
    /// The first place where it is not admissible, and why.
    pub not_admissible: Option<String>,
    /// The first place where it is not canonical, and why.
    pub not_canonical: Option<String>,
}

impl RigTextSummary {
    fn of(checked: Checked) -> Self {
        Self {
            bones: checked.rig.bones.len(),
            admissible: checked.inadmissible.is_none(),
            planar: checked.rig.is_planar(),
            canonical: checked.not_canonical.is_none(),
            not_admissible: checked.inadmissible.map(|fault| fault.to_string()),
            not_canonical: checked.not_canonical.map(|fault| fault.to_string()),
            name: checked.rig.name,
        }
    }
}

impl Inspection {
    /// Lists the rigs of a file in memory, and those of its clips that the `patterns` pick. With none, all are.
    ///
    /// ```
    /// let bytes = std::fs::read("samples/moves.motn").unwrap();
    /// let bank = ikbake::Inspection::from_bytes(bytes, "moves.motn", ikbake::Files::default(), &[])?;
    /// assert_eq!((bank.clips[0].name.as_str(), bank.clips[0].frames), ("walk", Some(33)));
    /// # Ok::<(), ikbake::Error>(())
    /// ```
    pub fn from_bytes(
        bytes: Vec<u8>,
        name: impl AsRef<Path>,
        files: impl Into<Files>,
        patterns: &[String],
    ) -> Result<Self> {
        let (path, files) = (name.as_ref(), files.into());
        let mut inspection = Self::default();
        if known::recognise(&bytes, path, "a motion")? == Kind::Rig {
            inspection.rig_text = RigText::check(&bytes).ok().map(RigTextSummary::of);
        }
        if inspection.rig_text.as_ref().is_some_and(|summary| !summary.admissible) {
            return Ok(Self { format: RIG_TEXT, ..inspection });
        }
        let character = Character::from_bytes(bytes.clone(), path, files.clone());
        let source = || Source::from_bytes(bytes, path, &ImportOptions { files: Some(files), ..Default::default() });
        inspection.with(character, source, None, patterns)
    }

    /// Of one file that is open already: as a `character` with a `profile`, and as a `source`.
    pub fn of(
        character: Result<Character>,
        source: impl FnOnce() -> Result<Source>,
        profile: Option<&Profile>,
    ) -> Result<Self> {
        Self::default().with(character, source, profile, &[])
    }

    fn with(
        mut self,
        character: Result<Character>,
        source: impl FnOnce() -> Result<Source>,
        profile: Option<&Profile>,
        patterns: &[String],
    ) -> Result<Self> {
        let selection = Selection::new(patterns);
        match character {
            Ok(character) => self.add_character(&character.with_profile(profile)?, profile)?,
            Err(error) if error.kind != ErrorKind::Unrelated => return Err(error),
            Err(_) => {}
        }
        match source() {
            Ok(source) => self.add_source(&source, &selection)?,
            Err(error) if !self.is_character => return Err(error),
            Err(_) => self.errors.extend(selection.unmatched(std::iter::empty())),
        }
        Ok(self)
    }

    /// A source's clips, without its rigs.
    pub fn of_clips(source: &Source) -> Result<Self> {
        let mut inspection = Self { is_character: true, ..Self::default() };
        inspection.add_source(source, &Selection::new(&[])).map(|()| inspection)
    }

    fn add_character(&mut self, character: &Character, profile: Option<&Profile>) -> Result<()> {
        let numbers: Vec<_> = character.links().iter().map(|link| link.node).collect();
        let (skeleton, body) =
            (Numbered { rig: character.skeleton(), numbers: &numbers }, character.find_body(profile, &[])?);
        let scene = if character.is_fbx() { "FBX character" } else { "glTF character" };
        let plain = if character.is_rig_text() { RIG_TEXT } else { scene };
        let gltf = if character.is_vrm() { "VRM avatar" } else { plain };
        (self.format, self.is_character) = (character.model().map_or(gltf, |model| model.format()), true);
        self.terms = character.terms();
        self.warnings.extend_from_slice(character.warnings());
        self.rigs.push(summarise_rig(skeleton.rig, &numbers, &body));
        self.profile = Some(describe(&name_of(character.path()), skeleton, body.as_deref().ok()));
        Ok(())
    }

    fn add_source(&mut self, source: &Source, selection: &Selection) -> Result<()> {
        self.warnings.extend_from_slice(source.warnings());
        if !self.is_character {
            (self.format, self.bvh) = (source.format(), source.take_settings());
            for (index, rig) in source.rigs().iter().enumerate() {
                let (numbers, body) = (node_numbers(rig), source.body(index)?);
                self.rigs.push(summarise_rig(rig, &numbers, body));
                self.profile = (source.rigs().len() == 1).then(|| {
                    describe(&name_of(source.path()), Numbered { rig, numbers: &numbers }, body.as_deref().ok())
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
        source.check_length(&picked, None)?;
        let summaries = parallel::map(picked, |(index, _)| (&entries[index], summarise_clip(source, index)));
        for (entry, summary) in summaries {
            let summary = summary.unwrap_or_else(|error| {
                self.errors.push(error);
                ClipSummary { kind: "damaged", ..ClipSummary::default() }
            });
            self.clips.push(ClipSummary { name: entry.name.clone(), id: entry.id, ..summary });
        }
        Ok(())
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
