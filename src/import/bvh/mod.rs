//! BVH takes as a source of clips.
//!
//! Opening a take parses only a sample of its frames. With [`ImportOptions::reread`] the file is not kept
//! until its clip is decoded, so a folder of any size costs the memory of the takes being worked on.

mod channels;
mod creature;
pub(super) mod figure;
pub(super) mod ground;
pub(super) mod rest;
mod survey;
mod timing;

use std::path::{Path, PathBuf};

use ikbake_formats::bvh::{Bvh, Header, Sample};

use self::channels::Reading;
use self::survey::Survey;
use super::entry::{ClipKind, Entry};
use super::file;
use super::source::{Contents, Decode, ImportOptions};
use crate::clip::Clip;
use crate::profile::TakeSettings;
use crate::rig::Rig;
use crate::{Error, Result};

/// How many frames from all over a take its floor and rest pose are judged from.
const SAMPLED_FRAMES: usize = 96;

struct Take {
    path: PathBuf,
    files: crate::Files,
    /// Its bytes, if they are kept.
    file: Option<Vec<u8>>,
    header: Header,
    reading: Reading,
    skip_frames: usize,
    frame_rate: f32,
    settings: TakeSettings,
}

pub(super) fn read(bytes: Vec<u8>, path: &Path, files: crate::Files, options: &ImportOptions) -> Result<Contents> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let sample = Sample::read(&bytes, super::calibration::LEADING_FRAMES, SAMPLED_FRAMES)?;
    if sample.frame_count == 0 {
        return Err(Error::new("it has a skeleton but no frames"));
    }
    let Survey { rig, reading, skip_frames, frame_rate, settings } =
        Survey::new(&name, &sample, options.profile.as_ref())?;

    let (declared, present) = (sample.take.header.declared_frames, sample.frame_count);
    let mut warnings = Vec::new();
    if sample.take.dropped_last_row || declared != present {
        let cut = if sample.take.dropped_last_row { "; its last row is cut short, and was dropped" } else { "" };
        warnings.push(Error::new(format!("it declares {declared} frames and has {present}{cut}")));
    }
    let entries = vec![Entry { name: name.into(), id: None, kind: ClipKind::Motion { rig: 0 } }];
    let (path, file) = (path.to_owned(), (!options.reread).then_some(bytes));
    let take = Take { path, files, file, header: sample.take.header, reading, skip_frames, frame_rate, settings };
    Ok(Contents { format: "BVH take", rigs: vec![rig], names_rigs: false, entries, warnings, decoder: Box::new(take) })
}

impl Decode for Take {
    fn decode(&self, _: usize, name: &str, _: usize, rig: &Rig) -> Result<Clip> {
        let take = match &self.file {
            Some(file) => Bvh::read(file)?,
            None => Bvh::read(&file::read_known(&self.files, &self.path, "a motion")?.1)?,
        };
        if take.header != self.header {
            return Err(Error::new("it changed while it was being read"));
        }
        self.reading.clip(name, &take, self.skip_frames, self.frame_rate, rig)
    }

    fn take_settings(&self) -> Option<TakeSettings> {
        Some(self.settings)
    }
}
