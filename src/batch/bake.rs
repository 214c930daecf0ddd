//! The `bake` job: its options, its report, and the choice of format.

use std::path::PathBuf;

use indexmap::IndexSet;
use serde::Serialize;

use super::bank::Bank;
use super::destination::Destination;
use super::gltf::GltfFiles;
use super::job::{Job, Progress};
use super::report::Notes;
use super::run::run;
use super::unused::no_effect;
use super::vrma::VrmAnimations;
use crate::export::{Family, Tolerance};
use crate::names::extensions::names_a_file;
use crate::review::Quality;
use crate::{Error, Result, Warning};

/// Where and how baked clips are written.
#[derive(Debug, Clone, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct BakeOptions {
    /// A `.glb`, `.gltf`, `.vrm` or `.fbx` file for one character, or a folder for any number.
    /// A `.vrma` or `.bvh` file takes one clip, and a `.motn` file takes all as a Shenmue bank.
    pub output: PathBuf,
    /// How far dropping needless keys may move a joint.
    pub tolerance: Tolerance,
    /// Whether the files in a folder are `.gltf`, not `.glb`.
    #[serde(rename = "gltf")]
    pub text: bool,
    /// Whether each clip gets a file of its own, `CHARACTER@CLIP.glb`.
    pub split: bool,
    /// Whether files hold only the skeleton and the new animations.
    pub no_mesh: bool,
    /// Whether the clips that an existing output has are kept in it.
    pub add: bool,
    /// Whether a folder gets a `.vrma` file for each clip.
    pub vrma: bool,
    /// Whether the files in a folder are `.fbx`.
    pub fbx: bool,
    /// Whether a folder gets a `.bvh` file for each clip.
    pub bvh: bool,
    /// The name or number of the rig family that a bank is made for, if not Ryo's.
    pub family: Option<String>,
    /// How far fitting a bank's keys may move a joint.
    pub bank_tolerance: Tolerance,
    /// Whether a clip with [faults](Quality::faults) counts as a failure. It is still written.
    pub strict: bool,
}

impl Default for BakeOptions {
    fn default() -> Self {
        Self::to("out")
    }
}

impl BakeOptions {
    /// The defaults, with this output.
    pub fn to(output: impl Into<PathBuf>) -> Self {
        Self {
            output: output.into(),
            tolerance: Tolerance::default(),
            text: false,
            split: false,
            no_mesh: false,
            add: false,
            vrma: false,
            fbx: false,
            bvh: false,
            family: None,
            bank_tolerance: Family::USUAL_TOLERANCE,
            strict: false,
        }
    }

    /// The extension of the output, if it names one file.
    pub(super) fn named_file(&self) -> Option<&'static str> {
        let is_folder = self.output.to_string_lossy().ends_with(std::path::is_separator);
        let extension = self.output.extension().filter(|_| !is_folder)?;
        ["glb", "gltf", "vrm", "vrma", "motn", "fbx", "bvh"]
            .into_iter()
            .find(|known| extension.eq_ignore_ascii_case(known))
    }

    /// The extension of the format that is asked for, by the output's name or by an option.
    pub(super) fn format(&self) -> Option<&'static str> {
        self.named_file().or(self.formats_chosen().next())
    }

    fn formats_chosen(&self) -> impl Iterator<Item = &'static str> {
        let options = [(self.text, "gltf"), (self.vrma, "vrma"), (self.fbx, "fbx"), (self.bvh, "bvh")];
        options.into_iter().filter_map(|(chosen, extension)| chosen.then_some(extension))
    }

    fn check(&self) -> Result<()> {
        let (named, is_tolerable) = (self.named_file(), |tolerance: Tolerance| (0.0..=1.0).contains(&tolerance.0));
        let fault = if !is_tolerable(self.tolerance) || !is_tolerable(self.bank_tolerance) {
            "--tolerance must be from 0 to 1000 mm"
        } else if named.is_none() && names_a_file(&self.output) {
            "-o names a format that `bake` does not write; use .glb, .gltf, .vrm, .vrma, .fbx, .bvh or .motn, \
             or end a folder with /"
        } else if named.is_some_and(|extension| self.split || (self.text && extension != "gltf")) {
            "--split and --gltf need -o to be a folder"
        } else if self.vrma && (self.text || named.is_some_and(|extension| extension != "vrma")) {
            "--vrma needs -o to be a folder, and cannot go with --gltf"
        } else if self.formats_chosen().any(|chosen| Some(chosen) != self.format()) {
            "--fbx and --bvh need -o to be a folder, and cannot go with another format"
        } else if self.family.is_some() && named != Some("motn") {
            "--family needs -o to be a .motn file"
        } else if self.add && matches!(self.format(), Some("vrma" | "bvh")) {
            "a .bvh or a .vrma holds one clip, so --add cannot keep others in it"
        } else {
            return Ok(());
        };
        Err(Error::usage(fault))
    }
}

/// What a bake did.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BakeReport {
    /// The files written.
    pub outputs: Vec<BakedFile>,
    /// Failures, warnings and what was left out.
    #[serde(flatten)]
    pub notes: Notes,
}

/// One file that was written.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BakedFile {
    /// Where it is.
    #[serde(serialize_with = "crate::error::path_as_text")]
    pub path: PathBuf,
    /// The character in it.
    pub character: String,
    /// Its size.
    pub bytes: usize,
    /// Whether some clips failed, so that this is `NAME.partial.glb` and `NAME.glb` was left alone.
    pub partial: bool,
    /// Whether it is a `.vrm` avatar, whose own animations VRM players pass over.
    pub avatar: bool,
    /// The clips baked into it.
    pub clips: Vec<BakedClip>,
    /// The clips that the file had before, and no longer has.
    pub dropped: Vec<String>,
}

/// One animation of a file.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BakedClip {
    /// Its name in the file.
    pub name: String,
    /// How well it came out.
    #[serde(flatten)]
    pub quality: Quality,
}

/// Solves a job's clips on its characters, and writes them in the format that the output asks for.
///
/// An `Err` means that the call itself is wrong, or that a profile is. Anything else that fails is
/// listed in the report's notes, and the rest is still written.
pub fn bake(job: &Job, options: &BakeOptions, progress: Progress) -> Result<BakeReport> {
    options.check()?;
    let destination = Destination::new(job, options);
    let is_vrma = options.format() == Some("vrma");
    let is_bank = options.named_file() == Some("motn");
    let (written, mut notes, _) = if is_bank {
        Bank::new(job, destination).and_then(|(bank, job)| run(&job, &bank, progress))
    } else if is_vrma {
        run(job, &VrmAnimations(destination), progress)
    } else {
        run(job, &GltfFiles(destination), progress)
    }?;
    if options.no_mesh && (is_vrma || is_bank) {
        notes.warnings.push(no_effect("--no-mesh", "this format never has a mesh"));
    }
    if options.split && is_vrma {
        notes.warnings.push(no_effect("--split", "each clip has a .vrma of its own anyway"));
    }
    let mut outputs = Vec::new();
    for (files, warnings) in written {
        notes.warnings.extend(warnings);
        for file in files {
            match file {
                Ok(file) => outputs.push(file),
                Err(error) => notes.errors.push(error),
            }
        }
    }
    for (file, clip) in outputs.iter().flat_map(|file| file.clips.iter().map(move |clip| (file, clip))) {
        let missed = clip.quality.pins_missed.iter().map(|pin| Error::new(pin.to_string()));
        notes.warnings.extend(missed.map(|warning| warning.in_clip(&clip.name).in_file(&file.path)));
        if options.strict && !clip.quality.faults.is_empty() {
            let faults = clip.quality.faults.iter().map(|fault| format!("{} on frame {}", fault.kind, fault.frame));
            let message = format!("it has faults: {}", Vec::from_iter(faults).join(", "));
            notes.errors.push(Error::new(message).in_clip(&clip.name).in_file(&file.path));
        }
    }
    let is_judged = outputs.iter().flat_map(|file| &file.clips).any(|clip| clip.quality.floor_cm.is_some());
    if options.strict && !outputs.is_empty() && !is_judged {
        notes.warnings.push(no_effect("--strict", "only clips that are retargeted are judged"));
    }
    // A character that is finished a few clips at a time repeats what is odd about it.
    notes.warnings = IndexSet::<_>::from_iter(notes.warnings).into_iter().collect();
    Ok(BakeReport { outputs, notes })
}

/// What became of one actor's clips.
pub(super) type Written = (Vec<Result<BakedFile>>, Vec<Warning>);
