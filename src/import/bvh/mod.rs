//! BVH takes as a source of clips.
//!
//! Opening a take parses only a sample of its frames. With [`ImportOptions::reread`] the file is not kept
//! until its clip is decoded, so a folder of any size costs the memory of the takes being worked on.

mod channels;
mod creature;
mod survey;
mod timing;

use std::path::{Path, PathBuf};

use ikbake_formats::bvh::{Bvh, Header, Sample};

use self::channels::ChannelMap;
use self::survey::TakeSetup;
use super::contents::{Contents, Decode, ImportOptions};
use crate::clip::Clip;
use crate::files::known;
use crate::names::stem_of;
use crate::profile::TakeSettings;
use crate::rig::Rig;
use crate::{Error, Result};

/// How many frames from all over a take its floor and rest pose are judged from.
const SAMPLED_FRAMES: usize = 96;

pub(super) struct BvhTake {
    path: PathBuf,
    files: crate::Files,
    /// Its bytes, if they are kept.
    file: Option<Vec<u8>>,
    header: Header,
    channel_map: ChannelMap,
    skip_frames: usize,
    frame_rate: f32,
    pub settings: TakeSettings,
}

pub(super) fn read(bytes: Vec<u8>, path: &Path, files: crate::Files, options: &ImportOptions) -> Result<Contents> {
    let name = stem_of(path);
    let sample = Sample::read(&bytes, super::calibration::LEADING_FRAMES, SAMPLED_FRAMES)?;
    if sample.frame_count == 0 {
        return Err(Error::new("it has a skeleton but no frames"));
    }
    let TakeSetup { rig, channel_map, skip_frames, frame_rate, settings } =
        TakeSetup::new(&name, &sample, options.profile.as_ref())?;

    let (declared, present) = (sample.take.header.declared_frames, sample.frame_count);
    let mut warnings = Vec::new();
    if sample.take.dropped_last_row || declared != present {
        let cut = if sample.take.dropped_last_row { "; its last row is cut short, and was dropped" } else { "" };
        warnings.push(Error::new(format!("it declares {declared} frames and has {present}{cut}")));
    }
    let (file, header) = ((!options.reread).then_some(bytes), sample.take.header);
    let take = BvhTake { path: path.into(), files, file, header, channel_map, skip_frames, frame_rate, settings };
    Ok(Contents { warnings, ..Contents::of_one_clip("BVH take", path, rig, take) })
}

impl Decode for BvhTake {
    fn decode(&self, _: usize, name: &str, _: usize, rig: &Rig) -> Result<Clip> {
        let take = match &self.file {
            Some(file) => Bvh::read(file)?,
            None => Bvh::read(&known::read_known(&self.files, &self.path, "a motion")?.1)?,
        };
        if take.header != self.header {
            return Err(Error::new("it changed while it was being read"));
        }
        self.channel_map.clip(name, &take, self.skip_frames, self.frame_rate, rig)
    }
}
