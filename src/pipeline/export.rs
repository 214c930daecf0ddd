//! Solved clips as a file of any format.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::bank::{BankKeys, bank};
use super::solved::SolvedClip;
use super::target::Target;
use crate::clip::Event;
use crate::document::Document;
use crate::export::{
    Animation, Compression, Container, Family, GltfFile, MmdMotion, OwnTakes, SignedBank, Stage, Tolerance,
    vrm_animation,
};
use crate::import::Character;
use crate::review::Quality;
use crate::solve::check_size;
use crate::{Error, Files, Result, Warning};

/// A format that clips are written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary glTF.
    Glb,
    /// glTF as JSON, with its data embedded.
    Gltf,
    /// A VRM avatar, with the clips in it.
    Vrm,
    /// VRM Animation: one clip of a humanoid.
    Vrma,
    /// Binary FBX.
    Fbx,
    /// BVH: one clip.
    Bvh,
    /// A Shenmue bank, of a [`Target::shenmue`], or of a bank's own clips on their own rigs.
    Motn,
    /// A MikuMikuDance motion: one clip, of an MMD model or a [`Target::mmd`].
    Vmd,
    /// A MikuMikuDance pose: the first frame of such a clip.
    Vpd,
}

impl Format {
    /// All of them.
    pub const ALL: [Self; 9] =
        [Self::Glb, Self::Gltf, Self::Vrm, Self::Vrma, Self::Fbx, Self::Bvh, Self::Motn, Self::Vmd, Self::Vpd];

    /// The extension of its files.
    pub fn extension(self) -> &'static str {
        ["glb", "gltf", "vrm", "vrma", "fbx", "bvh", "motn", "vmd", "vpd"][self as usize]
    }

    /// Whether a file holds only one clip.
    pub fn holds_one_clip(self) -> bool {
        matches!(self, Self::Vrma | Self::Bvh | Self::Vmd | Self::Vpd)
    }

    /// Whether a file holds a body's motion and nothing of its character's file.
    pub fn is_motion_alone(self) -> bool {
        matches!(self, Self::Vrma | Self::Motn | Self::Vmd | Self::Vpd)
    }
}

/// How clips are written. A [`Format`] converts into its defaults.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ExportOptions {
    /// The format.
    pub format: Format,
    /// How far dropping or fitting keys may move a joint.
    pub tolerance: Tolerance,
    /// How the keys of a glTF file are stored.
    pub compression: Compression,
    /// Whether the file holds only the skeleton and the new animations.
    pub no_mesh: bool,
    /// Whether an FBX character's own takes are left out.
    pub no_own_takes: bool,
    /// The name or id of the clip whose place the one new clip takes, in a bank that is [kept](Exporter::keeping).
    pub replace: Option<String>,
    /// The folder on the disk where the file will lie, for pointing at images that may not be copied in.
    pub folder: PathBuf,
}

impl From<Format> for ExportOptions {
    fn from(format: Format) -> Self {
        let tolerance = match format {
            Format::Motn => Family::USUAL_TOLERANCE,
            Format::Vmd => MmdMotion::USUAL_TOLERANCE,
            _ => Tolerance::default(),
        };
        Self {
            format,
            tolerance,
            compression: Compression::None,
            no_mesh: false,
            no_own_takes: false,
            replace: None,
            folder: ".".into(),
        }
    }
}

/// The keys of a solved clip in one format, which take far less memory than its poses.
#[derive(Debug)]
pub struct EncodedClip {
    target: Target,
    pub(super) keys: Keys,
    pub(super) baked: BakedClip,
    warnings: Vec<Warning>,
}

#[derive(Debug)]
pub(super) enum Keys {
    Nodes(Animation),
    Vrma(GltfFile),
    Bank(BankKeys),
    /// A whole VMD or VPD.
    File(Vec<u8>),
}

/// One animation of a file.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BakedClip {
    /// Its name in the file.
    pub name: String,
    /// Whether it is meant to repeat.
    #[serde(rename = "loop")]
    pub looping: bool,
    /// The mean speed of its body over the ground, in metres a second.
    pub ground_speed: Option<f32>,
    /// Its footsteps, and its source's own events.
    pub events: Vec<Event>,
    /// How well it came out.
    #[serde(flatten)]
    pub quality: Quality,
}

/// A finished file, in memory.
#[derive(Debug)]
pub struct ExportedFile {
    /// The clips that were put into it.
    pub clips: Vec<BakedClip>,
    /// What was worked around, and names that had to change.
    pub warnings: Vec<Warning>,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Gltf(GltfFile),
    Bytes(Vec<u8>),
}

impl ExportedFile {
    /// Its size in bytes.
    pub fn size(&self) -> usize {
        match &self.content {
            Content::Gltf(file) => file.size(),
            Content::Bytes(bytes) => bytes.len(),
        }
    }

    /// The whole file.
    pub fn to_bytes(&self) -> Vec<u8> {
        match &self.content {
            Content::Gltf(file) => file.to_bytes(),
            Content::Bytes(bytes) => bytes.clone(),
        }
    }

    /// Writes it without a copy, in many small pieces, so `out` should be buffered.
    pub fn write_to(&self, out: &mut dyn Write) -> std::io::Result<()> {
        match &self.content {
            Content::Gltf(file) => file.write_to(out),
            Content::Bytes(bytes) => out.write_all(bytes),
        }
    }

    pub(super) fn gltf(&self) -> Option<&GltfFile> {
        if let Content::Gltf(file) = &self.content { Some(file) } else { None }
    }
}

impl SolvedClip {
    /// Reduces its poses to keys, for an [`Exporter`] with the same options.
    pub fn encode(&self, options: &ExportOptions) -> Result<EncodedClip> {
        let (origin, tolerance, mut warnings) = (&self.source.origin, options.tolerance, Vec::new());
        // These are converted from all of a clip's keys at once, and a BVH has every joint on every frame.
        let converted = match options.format {
            Format::Bvh => self.target.character().map_or(self.rig(), Character::skeleton).joints().len(),
            Format::Fbx => self.lead.poses.driven().iter().filter(|driven| driven.rotation).count(),
            _ => 0,
        };
        check_size(self.timing(), converted)?;
        let keys = match options.format {
            Format::Vrma => {
                let character = self.target.source().map_or(self.target.character(), |source| source.character());
                let motions = self.windows().map(|window| {
                    let Self { lead, clip, .. } = window?;
                    let motion = lead.normalized(character.is_some_and(Character::rests_in_t_pose));
                    Ok((motion.ok_or_else(|| Error::new("it is not for a humanoid"))?, clip))
                });
                Keys::Vrma(vrm_animation(motions, self.morphs(), origin, tolerance)?)
            }
            Format::Motn => Keys::Bank(self.bank_keys(tolerance)?),
            Format::Vmd | Format::Vpd => {
                let (bytes, left_out) = self.mmd_file(options.format == Format::Vpd, tolerance)?;
                warnings = left_out;
                Keys::File(bytes)
            }
            Format::Bvh => Keys::Nodes(self.animation(tolerance)?),
            format => {
                warnings.extend(self.lost_morphs()?);
                let animation = self.animation(tolerance)?;
                Keys::Nodes(if format == Format::Fbx { animation } else { self.with_camera(animation)? })
            }
        };
        let Self { clip, warnings: of_windows, .. } = self.joined(false);
        warnings.extend(of_windows.iter().filter(|_| self.long.is_some()).cloned());
        let (name, looping, ground_speed) = (clip.name.clone(), clip.looping, clip.ground_speed);
        let baked = BakedClip { name, looping, ground_speed, events: clip.events.clone(), quality: self.quality() };
        Ok(EncodedClip { target: self.target.clone(), keys, baked, warnings })
    }
}

impl Target {
    /// Its file, with clips that it played.
    pub fn export<'a>(
        &self,
        clips: impl IntoIterator<Item = &'a SolvedClip>,
        options: impl Into<ExportOptions>,
    ) -> Result<ExportedFile> {
        let exporter = Exporter::new(self, options.into())?;
        let clips = clips.into_iter().map(|clip| clip.encode(&exporter.options));
        exporter.export(clips.collect::<Result<_>>()?)
    }

    /// The format that keeps all of it: VRM for an avatar with its mesh, and otherwise GLB.
    pub fn usual_format(&self, no_mesh: bool) -> Format {
        if !no_mesh && self.character().is_some_and(Character::is_vrm) { Format::Vrm } else { Format::Glb }
    }
}

/// Makes files of one target from [encoded](SolvedClip::encode) clips. [`play_all`](crate::play_all) has an example.
#[derive(Debug, Clone)]
pub struct Exporter {
    target: Target,
    options: ExportOptions,
    /// `None` for formats that hold nothing of the target's file.
    stage: Option<Stage>,
    earlier_bank: Option<Vec<u8>>,
}

impl Exporter {
    /// Gathers what every file of the target holds.
    pub fn new(target: &Target, options: ExportOptions) -> Result<Self> {
        let stage = match options.format {
            format if format.is_motion_alone() => None,
            _ => Some(target.stage(options.no_mesh, false).map_err(|error| error.in_file(target.path()))?),
        };
        if options.format == Format::Vrm && target.usual_format(options.no_mesh) != Format::Vrm {
            return Err(Error::usage("only a VRM avatar with its mesh can be written as .vrm; use .glb"));
        }
        Ok(Self { target: target.clone(), options, stage, earlier_bank: None })
    }

    /// The same, but its files also keep the clips of an earlier one. A clip that is baked again is replaced.
    pub fn keeping(&self, earlier: Vec<u8>, name: impl AsRef<Path>, files: impl Into<Files>) -> Result<Self> {
        let (mut exporter, name) = (self.clone(), name.as_ref());
        let kept = match (self.options.format, &mut exporter.stage) {
            (Format::Motn, _) => SignedBank::read(&earlier).map(|_| exporter.earlier_bank = Some(earlier)),
            (Format::Bvh, _) | (_, None) => Err(Error::usage("it holds one clip, so no other can be kept in it")),
            (Format::Fbx, Some(stage)) => stage.keep_takes_of(earlier, name),
            (_, Some(stage)) => Document::parse(earlier, name, files.into()).and_then(|it| stage.keep_clips_of(it)),
        };
        kept.map(|()| exporter).map_err(|error| error.in_file(name))
    }

    /// Makes one file of these clips.
    pub fn export(&self, clips: Vec<EncodedClip>) -> Result<ExportedFile> {
        let (format, count) = (self.options.format, clips.len());
        if count == 0 || (count > 1 && format.holds_one_clip()) {
            return Err(Error::usage(format!("a .{} cannot be made of {count} clips", format.extension())));
        }
        let (mut animations, mut whole, mut records, mut baked) = (Vec::new(), None, Vec::new(), Vec::new());
        let mut warnings = Vec::new();
        for EncodedClip { target, keys, baked: clip, warnings: own } in clips {
            warnings.extend(own.into_iter().map(|warning| warning.in_clip(&clip.name)));
            baked.push(clip);
            match keys {
                // A bank holds clips for any of its rigs.
                Keys::Bank(keys) if format == Format::Motn => records.push(keys),
                _ if !Arc::ptr_eq(&target.form, &self.target.form) => {
                    return Err(Error::usage("a clip is another target's"));
                }
                Keys::Nodes(animation) if self.stage.is_some() => animations.push(animation),
                Keys::Vrma(file) if format == Format::Vrma => {
                    whole = Some((file.names().to_vec(), Content::Gltf(file)))
                }
                Keys::File(bytes) if matches!(format, Format::Vmd | Format::Vpd) => {
                    whole = Some((Vec::new(), Content::Bytes(bytes)))
                }
                _ => return Err(Error::usage("a clip was encoded for another format")),
            }
        }
        let (names, content) = match (&self.stage, whole) {
            (Some(stage), _) => self.with_stage(stage, animations, &mut warnings)?,
            (None, Some(whole)) => whole,
            (None, None) => {
                let (earlier, replace) = (self.earlier_bank.as_deref(), self.options.replace.as_deref());
                let (names, bytes) = bank(records, earlier, replace, self.options.tolerance, &mut warnings)?;
                (names, Content::Bytes(bytes))
            }
        };
        for (clip, name) in baked.iter_mut().zip(names) {
            clip.name = name;
        }
        Ok(ExportedFile { clips: baked, warnings, content })
    }

    /// The names that the animations get, and the file.
    fn with_stage(
        &self,
        stage: &Stage,
        mut animations: Vec<Animation>,
        warnings: &mut Vec<Warning>,
    ) -> Result<(Vec<String>, Content)> {
        let wanted: Vec<_> = animations.iter().map(|animation| animation.name().to_owned()).collect();
        let (names, content) = match self.options.format {
            Format::Fbx => {
                let own_takes = if self.options.no_own_takes { OwnTakes::Dropped } else { OwnTakes::Kept };
                stage.finish_fbx(animations, own_takes).map(|file| (file.names, Content::Bytes(file.bytes)))?
            }
            Format::Bvh => {
                stage.finish_bvh(animations.remove(0)).map(|file| (file.names, Content::Bytes(file.bytes)))?
            }
            format => {
                // What a stage warns of is its images, which FBX and BVH do not take from it.
                warnings.extend_from_slice(stage.warnings());
                let container = if format == Format::Gltf { Container::Text } else { Container::Binary };
                let file =
                    stage.finish_compressed(animations, container, self.options.compression, &self.options.folder)?;
                (file.names().to_vec(), Content::Gltf(file))
            }
        };
        for (wanted, name) in wanted.iter().zip(&names).filter(|(wanted, name)| wanted != name) {
            warnings.push(Error::new(format!("the name is taken, so it is called `{name}`")).in_clip(wanted));
        }
        Ok((names, content))
    }
}
