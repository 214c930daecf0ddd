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
pub struct PreviewOptions {
    /// The kind of picture.
    pub format: PictureFormat,
    /// Where the camera stands.
    pub view: View,
    /// The width and height in pixels that each actor gets in each frame, within [`CELL_SIDES`].
    pub cell: [usize; 2],
    /// The frames of each clip on a sheet. A GIF has as many as its length needs.
    pub frames: usize,
    /// The numbers of the frames that a sheet shows, in place of evenly spaced ones.
    pub at: Vec<usize>,
    /// Shows only the clips that have faults, and on a sheet the worst frame of each fault.
    pub worst: bool,
    /// A VRM bone or a joint that fills each cell, in place of the whole character.
    pub close_up: Option<String>,
    /// Draws each clip that was just retargeted on its own rig too, as it was authored.
    pub source: bool,
    /// Draws the joints over the mesh.
    pub skeleton: bool,
    /// Draws a ring at each goal of an actor's [`Marks`](super::Marks).
    pub goals: bool,
    /// Draws a spot on each planted node of an actor's [`Marks`](super::Marks).
    pub contacts: bool,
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
