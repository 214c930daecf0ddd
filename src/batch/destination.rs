//! Where a bake's files go, and what becomes of the files that are there.

use std::path::{Component, Path, PathBuf};

use super::bake_options::BakeOptions;
use super::bank::BankOutput;
use super::files::{self, Found, Inputs};
use super::job::Job;
use super::overwrite;
use crate::names::{file_name, name_of, stem_of};
use crate::{Error, ExportedFile, Files, Format, Result, SourceClip};

/// The output of one bake.
pub(super) struct Destination<'a> {
    pub options: &'a BakeOptions,
    pub force: bool,
    pub bank: Option<BankOutput>,
    /// If files are returned and not written, those that count as being there already.
    pub memory: Option<Files>,
    folder: PathBuf,
}

/// The place of one file.
pub(super) struct Place {
    /// Where it goes when all its clips are baked.
    pub whole: PathBuf,
    /// Where it goes when some failed.
    partial: PathBuf,
    pub is_partial: bool,
    pub format: Format,
}

impl<'a> Destination<'a> {
    /// It also suits the `job` to the output.
    pub fn new(job: &mut Job, options: &'a BakeOptions, in_memory: bool) -> Result<Self> {
        let bank = (options.format() == Some(Format::Motn)).then(|| BankOutput::new(job, options)).transpose()?;
        // A bank's rig family stands in for a character's file.
        job.onto.extend(bank.iter().map(|bank| format!("rig family {}", bank.family.rig().name()).into()));
        job.no_physics |= options.format().is_some_and(Format::is_motion_alone);
        let memory = in_memory.then(|| Files(job.workspace.memory.clone()));
        Ok(Self { options, force: job.force, bank, memory, folder: options.folder() })
    }

    /// Whether a clip goes into a bank just as its own bank stores it.
    pub fn copies(&self, clip: &SourceClip) -> bool {
        self.bank.as_ref().is_some_and(|bank| bank.copies(clip))
    }

    pub fn is_one_file(&self) -> bool {
        self.options.named_file().is_some()
    }

    /// Whether each clip goes to a file of its own, so that an output may be finished a few clips at a time.
    pub fn writes_each_clip(&self) -> bool {
        !self.is_one_file() && (self.options.split || self.options.format().is_some_and(Format::holds_one_clip))
    }

    /// Refuses several characters for one file.
    pub fn expect_characters(&self, count: usize) -> Result<()> {
        let message = match self.options.named_file().filter(|_| count > 1) {
            None | Some(Format::Motn) => return Ok(()),
            Some(format @ (Format::Vrma | Format::Vmd)) => {
                return self.refuse_several(format, &format!("{count} rigs or characters"));
            }
            Some(_) => format!(
                "it names one file, and this job has {count} characters; give -o a folder, put all the clips on one character with --onto, or pick some with --clip"
            ),
        };
        Err(Error::usage(message).in_file(&self.options.output))
    }

    /// Refuses several clips for a file that holds one.
    pub fn expect_clips(&self, count: usize) -> Result<()> {
        let format = self.options.named_file().filter(|format| count > 1 && format.holds_one_clip());
        format.map_or(Ok(()), |format| self.refuse_several(format, &format!("{count} clips")))
    }

    fn refuse_several(&self, format: Format, several: &str) -> Result<()> {
        let extension = format.extension();
        let mut message = format!("a .{extension} holds one clip, and this job has {several}; pick one with --clip");
        if format != Format::Vpd {
            message += &format!(", or pass --{extension} and give -o a folder");
        }
        Err(Error::usage(message).in_file(&self.options.output))
    }

    /// The output itself if it names a file, or else the file called `stem` in it. That is never an input.
    pub fn place(&self, stem: &str, format: Format, is_partial: bool, inputs: &Inputs) -> Result<Place> {
        let output = &self.options.output;
        let whole = match self.options.named_file() {
            Some(_) => output.clone(),
            None => output.join(format!("{stem}.{}", format.extension())),
        };
        let place = Place { partial: partial_of(&whole, format), whole, is_partial, format };
        inputs.refuse(&place.whole)?;
        if is_partial {
            inputs.refuse(&place.partial)?;
        }
        Ok(place)
    }

    /// A checksum of the way down to a source from the folder that it shares with the output. So it is the same
    /// wherever a project lies and is run from, and gives no folder's name away.
    pub fn folder_code(&self, source: &Path) -> String {
        let source_folder = files::identity(source.parent().unwrap_or(source));
        let way = pathdiff::diff_paths(&source_folder, &self.folder).unwrap_or(source_folder);
        let mut checksum = crc32fast::Hasher::new();
        for step in way.components() {
            if let Component::Normal(name) = step {
                checksum.update(name.as_encoded_bytes());
                checksum.update(b"/");
            }
        }
        format!("{:08x}", checksum.finalize())
    }

    /// Whether a file in a folder of inputs is what an earlier run of this job left there.
    ///
    /// Outputs in a folder are named for the `characters` if there are any.
    pub fn holds_earlier(&self, file: &Path, characters: &[Found]) -> bool {
        let name = name_of(file);
        let fits = match self.options.named_file() {
            Some(format) => {
                let output = &self.options.output;
                name == name_of(output) || name == name_of(&partial_of(output, format))
            }
            None => {
                let is_named_for = |character: &Found| {
                    let stem = file_name(&stem_of(&character.path));
                    name.strip_prefix(&stem).is_some_and(|rest| rest.starts_with(['.', '@', '_']))
                };
                let extensions: &[_] = match self.options.format() {
                    None | Some(Format::Gltf) => &["glb", "gltf", "vrm"],
                    Some(format) => &[format.extension()],
                };
                crate::names::extensions::has_any(file, extensions)
                    && (characters.is_empty() || characters.iter().any(is_named_for))
            }
        };
        fits && files::identity(file.parent().unwrap_or(file)) == self.folder && overwrite::is_own(file)
    }

    /// Writes a file. Returns the names of the clips that the file there had, and this one lacks.
    pub fn write(&self, place: &Place, file: &ExportedFile) -> Result<Vec<String>> {
        let path = place.path();
        let existing = overwrite::read_existing(path)?.filter(|existing| !existing.is_empty());
        let replaced = existing.map(|existing| file.replacing(&existing));
        if !self.force && replaced.as_ref().is_some_and(|replaced| replaced.is_foreign) {
            return Err(overwrite::foreign(path));
        }
        files::replace(path, |out| file.write_to(out))?;
        // The clip that a bank's new one replaces is meant to go.
        let is_told = !(place.is_partial || (place.format == Format::Motn && self.options.add));
        Ok(replaced.filter(|_| is_told).map(|replaced| replaced.clips).unwrap_or_default())
    }
}

impl Place {
    /// Where the file is written.
    pub fn path(&self) -> &Path {
        if self.is_partial { &self.partial } else { &self.whole }
    }

    /// Once the whole file is written, deletes the partial one that a failed run left.
    pub fn remove_stale(&self, inputs: &Inputs) -> Result<()> {
        let can_be_stale = !self.is_partial && self.format != Format::Vrma;
        if can_be_stale && overwrite::is_own(&self.partial) && inputs.refuse(&self.partial).is_ok() {
            std::fs::remove_file(&self.partial).map_err(|cause| Error::io("delete", &self.partial, cause))?;
        }
        Ok(())
    }
}

fn partial_of(whole: &Path, format: Format) -> PathBuf {
    whole.with_extension(format!("partial.{}", format.extension()))
}
