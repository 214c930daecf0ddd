//! Where a bake's files go, and in which format.

use std::path::PathBuf;

use crate::export::{Compression, Family, Tolerance};
use crate::names::extensions::names_a_file;
use crate::{Error, ExportOptions, Format, Result};

/// Where and how baked clips are written.
#[derive(Debug, Clone, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct BakeOptions {
    /// A `.glb`, `.gltf`, `.vrm` or `.fbx` file for one character, or a folder for any number.
    /// A `.vrma`, `.bvh`, `.vmd` or `.vpd` file takes one clip, and a `.motn` file takes all as a Shenmue bank.
    pub output: PathBuf,
    /// How far dropping needless keys may move a joint.
    pub tolerance: Tolerance,
    /// How the keys of glTF files are stored.
    pub compress: Compression,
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
    /// Whether a folder gets a `.vmd` file for each clip.
    pub vmd: bool,
    /// How far thinning a VMD's keys may move a joint.
    pub vmd_tolerance: Tolerance,
    /// The name or id of the clip of a bank that the job's one clip replaces. That bank is the first input, or else the output.
    pub replace: Option<String>,
    /// The name or number of the rig family that a bank is made for, if not Ryo's.
    pub family: Option<String>,
    /// How far fitting a bank's keys may move a joint.
    pub bank_tolerance: Tolerance,
    /// Whether a clip with [faults](crate::review::Quality::faults) counts as a failure. It is still written.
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
            compress: Compression::None,
            text: false,
            split: false,
            no_mesh: false,
            add: false,
            vrma: false,
            fbx: false,
            bvh: false,
            vmd: false,
            vmd_tolerance: ExportOptions::from(Format::Vmd).tolerance,
            replace: None,
            family: None,
            bank_tolerance: Family::USUAL_TOLERANCE,
            strict: false,
        }
    }

    /// The format of the output, if it names one file.
    pub(super) fn named_file(&self) -> Option<Format> {
        let is_folder = self.output.to_string_lossy().ends_with(std::path::is_separator);
        let extension = self.output.extension().filter(|_| !is_folder)?;
        Format::ALL.into_iter().find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }

    /// The format that is asked for, by the output's name or by an option.
    pub(super) fn format(&self) -> Option<Format> {
        self.named_file().or(self.formats_chosen().next())
    }

    fn formats_chosen(&self) -> impl Iterator<Item = Format> {
        let options = [
            (self.text, Format::Gltf),
            (self.vrma, Format::Vrma),
            (self.fbx, Format::Fbx),
            (self.bvh, Format::Bvh),
            (self.vmd, Format::Vmd),
        ];
        options.into_iter().filter_map(|(chosen, format)| chosen.then_some(format))
    }

    /// The options for a file in the format that is asked for, or else in the `usual` one.
    pub(super) fn export(&self, usual: Format) -> ExportOptions {
        let format = self.format().unwrap_or(usual);
        let tolerance = match format {
            Format::Motn => self.bank_tolerance,
            Format::Vmd => self.vmd_tolerance,
            _ => self.tolerance,
        };
        ExportOptions {
            format,
            tolerance,
            compression: self.compress,
            no_mesh: self.no_mesh,
            no_own_takes: self.split,
            replace: self.replace.clone(),
            folder: self.folder(),
        }
    }

    /// The folder that files are written into.
    pub(super) fn folder(&self) -> PathBuf {
        let output = self.output.as_path();
        super::files::identity(output.parent().filter(|_| self.named_file().is_some()).unwrap_or(output))
    }

    pub(super) fn check(&self) -> Result<()> {
        let (named, is_tolerable) = (self.named_file(), |tolerance: Tolerance| (0.0..=1.0).contains(&tolerance.0));
        let fault = if ![self.tolerance, self.bank_tolerance, self.vmd_tolerance].into_iter().all(is_tolerable) {
            "--tolerance must be from 0 to 1000 mm"
        } else if named.is_none() && names_a_file(&self.output) {
            "-o names a format that `bake` does not write; use .glb, .gltf, .vrm, .vrma, .fbx, .bvh, .vmd, .vpd or .motn, \
             or end a folder with /"
        } else if named.is_some_and(|format| self.split || (self.text && format != Format::Gltf)) {
            "--split and --gltf need -o to be a folder"
        } else if self.vrma && (self.text || named.is_some_and(|format| format != Format::Vrma)) {
            "--vrma needs -o to be a folder, and cannot go with --gltf"
        } else if self.formats_chosen().any(|chosen| Some(chosen) != self.format()) {
            "--fbx, --bvh and --vmd need -o to be a folder, and cannot go with another format"
        } else if self.replace.is_some() && (named != Some(Format::Motn) || self.family.is_some()) {
            "--replace needs -o to be a .motn file, and takes its rig family from the clip that is replaced"
        } else if self.family.is_some() && named != Some(Format::Motn) {
            "--family needs -o to be a .motn file"
        } else if self.compress != Compression::None
            && !matches!(self.format(), None | Some(Format::Glb | Format::Gltf | Format::Vrm))
        {
            "--compress is only for .glb, .gltf and .vrm files"
        } else if self.add && self.format().is_some_and(Format::holds_one_clip) {
            "a file of this format holds one clip, so --add cannot keep others in it"
        } else {
            return Ok(());
        };
        Err(Error::usage(fault))
    }
}
