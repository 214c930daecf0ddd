//! What a caller may choose about a preview, and the limits on its size.

use std::ops::RangeInclusive;

use crate::{Error, Result};

/// The width and the height that a cell may have, in pixels.
pub const CELL_SIDES: RangeInclusive<usize> = 32..=1600;
/// The most frames of a clip on a sheet, and of all clips in a GIF, where it is ten minutes.
pub const MOST_FRAMES: usize = 15_000;
/// The most pixels in a sheet. It holds 60 clips with the default options.
pub const MOST_SHEET_PIXELS: usize = 70_000_000;
/// The most pixels in all the frames of a GIF together.
pub const MOST_GIF_PIXELS: u64 = 4_000_000_000;

/// The kind of picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum PictureFormat {
    /// A contact sheet of frames, on which each lineup has its own rows.
    #[default]
    Png,
    /// A looping animation at real speed, in which the lineups play in turn.
    Gif,
}

/// Where the camera stands. Sides are the figure's own, as it faces at rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum View {
    /// In front and to its right, a little above
    #[default]
    ThreeQuarter,
    /// The same at its left. A close-up of a joint on the left takes this in place of the first
    ThreeQuarterLeft,
    /// In front of it
    Front,
    /// Behind it
    Back,
    /// At its left
    Left,
    /// At its right
    Right,
    /// Above it
    Top,
    /// Through the camera of its clip or its file
    Camera,
}

/// How a preview is drawn.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct PreviewOptions {
    /// The kind of picture.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub format: PictureFormat,
    /// Where the camera stands.
    #[cfg_attr(feature = "cli", arg(long, value_enum, default_value_t))]
    pub view: View,
    /// Pixels for each character in each frame, from 32 to 1600 each way.
    #[cfg_attr(feature = "cli", arg(long = "size", value_name = "WIDTHxHEIGHT"))]
    #[cfg_attr(feature = "cli", arg(default_value = "240x320", value_parser = parse_size))]
    pub cell: [usize; 2],
    /// Frames of each clip on a sheet.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().frames))]
    pub frames: usize,
    /// Show these frames on a sheet, such as 0,12,40, numbered as in the report.
    #[cfg_attr(feature = "cli", arg(long, value_name = "FRAMES", value_delimiter = ',', conflicts_with = "frames"))]
    pub at: Vec<usize>,
    /// Show only the clips that have faults, and the worst frame of each fault.
    #[cfg_attr(feature = "cli", arg(long))]
    pub worst: bool,
    /// Fill each cell with one joint, by its VRM bone or its name, such as leftHand.
    #[cfg_attr(feature = "cli", arg(long, value_name = "JOINT"))]
    pub close_up: Option<String>,
    /// Draw each clip on its own rig too, left of the characters.
    #[cfg_attr(feature = "cli", arg(long))]
    pub source: bool,
    /// Draw the joints over the mesh.
    #[cfg_attr(feature = "cli", arg(long))]
    pub skeleton: bool,
    /// Draw the IK goals.
    #[cfg_attr(feature = "cli", arg(long))]
    pub goals: bool,
    /// Mark the feet while they are planted.
    #[cfg_attr(feature = "cli", arg(long))]
    pub contacts: bool,
}

#[cfg(feature = "cli")]
fn parse_size(text: &str) -> std::result::Result<[usize; 2], &'static str> {
    let sides =
        text.split_once(['x', 'X']).and_then(|(width, height)| Some([width.parse().ok()?, height.parse().ok()?]));
    sides.ok_or("give a width and a height, such as 240x320")
}

impl Default for PreviewOptions {
    fn default() -> Self {
        let (format, view, at, worst, close_up, source, skeleton, goals, contacts) = Default::default();
        Self { format, view, cell: [240, 320], frames: 12, at, worst, close_up, source, skeleton, goals, contacts }
    }
}

impl PreviewOptions {
    pub(super) fn check(&self) -> Result<()> {
        if !self.cell.iter().all(|side| CELL_SIDES.contains(side)) {
            let ([width, height], (least, most)) = (self.cell, CELL_SIDES.into_inner());
            return Err(Error::usage(format!(
                "the cell is {width}x{height} pixels, and each side must be from {least} to {most}"
            )));
        }
        if self.close_up.is_some() && self.view == View::Camera {
            return Err(Error::usage("a close-up has a camera of its own; choose another view"));
        }
        if !(1..=MOST_FRAMES).contains(&self.frames) || self.at.len() > MOST_FRAMES {
            return Err(Error::usage(format!("a sheet shows from 1 to {MOST_FRAMES} frames of a clip")));
        }
        Ok(())
    }
}
