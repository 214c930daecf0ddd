//! Pictures of animated characters, drawn with no GPU: PNG contact sheets and animated GIFs.
//!
//! [`draw`](crate::draw) is the way in.

// A `Drawable` is a character that is ready to draw, an `Actor` is one playing a clip, and a `Lineup` stands actors side
// by side. A `Preview` lays lineups out as frames that can be rendered in any order and on any thread.

mod actor;
mod body;
mod camera;
mod canvas;
mod figure;
mod film;
mod floor;
mod material;
mod options;
mod raster;
mod shade;
mod sheet;
mod shot;
mod sticks;

pub(crate) use actor::{Actor, Marks};
pub(crate) use figure::{Drawable, Upright};
pub use options::{CELL_SIDES, MOST_FRAMES, MOST_GIF_PIXELS, MOST_SHEET_PIXELS, PictureFormat, PreviewOptions, View};
pub(crate) use sticks::{StickFigure, compare_poses};

use self::canvas::{BACKDROP, Canvas, FAINT_INK, INK, LINE};
use self::film::Palette;
use self::sheet::Sheet;
use self::shot::Shot;
use crate::{Error, Result};

const FAULT_INK: canvas::Colour = [200, 24, 32];

/// Actors that play side by side, usually the same clip.
#[derive(Debug, Clone)]
pub(crate) struct Lineup<'a> {
    /// Its heading, usually the clip's name.
    pub title: String,
    /// From left to right.
    pub actors: Vec<Actor<'a>>,
    /// The clip's frames a second. If it is known, a sheet shows whole frames and numbers them.
    pub rate: Option<f32>,
}

impl<'a> Lineup<'a> {
    /// A lineup whose frame rate is not known.
    pub fn new(title: impl Into<String>, actors: Vec<Actor<'a>>) -> Self {
        Self { title: title.into(), actors, rate: None }
    }

    fn duration(&self) -> f32 {
        self.actors.iter().map(Actor::duration).fold(0.0, f32::max)
    }
}

/// Lineups, laid out as the frames of one picture.
#[derive(Debug)]
pub(crate) struct Preview<'a> {
    shots: Vec<Shot<'a>>,
    /// The shot of each frame, and its place in that shot.
    frames: Vec<(usize, usize)>,
    /// The width and height of every frame, labels included.
    frame_size: [usize; 2],
    options: PreviewOptions,
    layout: Layout,
}

#[derive(Debug)]
enum Layout {
    Sheet(Sheet),
    Film(Palette),
}

/// A rendered frame, for [`Preview::encode`].
#[derive(Debug, Clone)]
pub(crate) struct Frame(Pixels);

#[derive(Debug, Clone)]
enum Pixels {
    Plain(Canvas),
    /// Compressed as soon as it is drawn, so that a long film takes little memory.
    Packed(gif::Frame<'static>),
}

impl<'a> Preview<'a> {
    /// Picks the frames and places the cameras. A picture that would pass a limit is refused at once.
    pub fn new(lineups: Vec<Lineup<'a>>, options: PreviewOptions) -> Result<Self> {
        options.check()?;
        let abreast = lineups.iter().map(|lineup| lineup.actors.len()).max().filter(|&most| most > 0);
        let abreast = abreast.ok_or_else(|| Error::new("there is nothing to draw"))?;
        let mut actors = lineups.iter().flat_map(|lineup| &lineup.actors);
        if let Some(actor) = actors.find(|actor| options.view == View::Camera && actor.camera.is_none()) {
            let label = &actor.figure.label;
            return Err(Error::usage(format!("`{label}` has no camera to look through; merge one with its clip")));
        }
        let frame_size = [abreast * options.cell[0], options.cell[1] + 2 * LINE];
        let (times, sheet) = match options.format {
            PictureFormat::Png => {
                let times = lineups.iter().map(|lineup| sheet::times(lineup, &options)).collect::<Result<Vec<_>>>()?;
                let sheet = Sheet::new(&times, frame_size)?;
                (times, Some(sheet))
            }
            PictureFormat::Gif => (film::times(&lineups, frame_size)?, None),
        };
        let frames = times.iter().enumerate().flat_map(|(shot, times)| (0..times.len()).map(move |at| (shot, at)));
        let frames = frames.collect();
        let shots = lineups.into_iter().zip(times).map(|(lineup, times)| Shot::new(lineup, times, &options));
        let shots = shots.collect::<Result<_>>()?;
        let layout = sheet.map_or(Layout::Film(Palette::default()), Layout::Sheet);
        let mut preview = Self { shots, frames, frame_size, options, layout };
        if preview.options.format == PictureFormat::Gif {
            preview.layout = Layout::Film(Palette::fit(preview.frame_count(), |frame| preview.draw(frame)));
        }
        Ok(preview)
    }

    /// How many frames there are to render.
    pub fn frame_count(&self) -> usize {
        self.frames.len()
    }

    /// Renders one frame, apart from all others. Panics if there is no such frame.
    pub fn render(&self, frame: usize) -> Frame {
        let (canvas, (shot, at)) = (self.draw(frame), self.frames[frame]);
        let shot = &self.shots[shot];
        Frame(match &self.layout {
            Layout::Sheet(_) => Pixels::Plain(canvas),
            Layout::Film(palette) => {
                Pixels::Packed(palette.pack(&canvas, film::delay(&shot.times, at, shot.lineup.duration())))
            }
        })
    }

    /// Makes the file from all of this preview's frames, in order.
    pub fn encode(&self, frames: &[Frame]) -> Result<Vec<u8>> {
        let (mut plain, mut packed) = (Vec::new(), Vec::new());
        for Frame(pixels) in frames {
            match pixels {
                Pixels::Plain(canvas) => plain.push(canvas),
                Pixels::Packed(frame) => packed.push(frame),
            }
        }
        match &self.layout {
            Layout::Sheet(sheet) if plain.len() == self.frame_count() => {
                sheet.compose(self.shots.iter().map(|shot| shot.lineup.title.as_str()), &plain).to_png()
            }
            Layout::Film(palette) if packed.len() == self.frame_count() => palette.encode(self.frame_size, &packed),
            _ => Err(Error::new("the frames to encode are not those of this preview")),
        }
    }

    /// The actors, with the time above them and their names below.
    fn draw(&self, frame: usize) -> Canvas {
        let (shot, at) = self.frames[frame];
        let (shot, [width, height], cell) = (&self.shots[shot], self.frame_size, self.options.cell[0]);
        let mut canvas = Canvas::new(self.frame_size, BACKDROP);
        for (place, actor) in shot.lineup.actors.iter().enumerate() {
            let left = (width - shot.lineup.actors.len() * cell) / 2 + place * cell;
            canvas.paste(&shot.draw(place, at, &self.options), [left, LINE]);
            canvas.write(&actor.figure.label, left..left + cell, height - LINE, 0.5, FAINT_INK);
            for (line, fault) in actor.faults_at(shot.times[at]).iter().enumerate().filter(|_| self.options.worst) {
                let strip = (canvas::text_width(fault) + LINE / 2).min(cell);
                if (2 + line) * LINE < height {
                    canvas.paste(&Canvas::new([strip, LINE], BACKDROP), [left + (cell - strip) / 2, (1 + line) * LINE]);
                    canvas.write(fault, left..left + cell, (1 + line) * LINE, 0.5, FAULT_INK);
                }
            }
        }
        let time = shot.times[at];
        let clock = format!("{time:.2} s");
        let before_clock = 0..width.saturating_sub(canvas::text_width(&clock) + LINE / 2);
        canvas.write(&clock, 0..width, 0, 1.0, FAINT_INK);
        match (self.options.format, shot.lineup.rate) {
            (PictureFormat::Gif, _) => canvas.write(&shot.lineup.title, before_clock, 0, 0.0, INK),
            (_, Some(rate)) => canvas.write(&format!("frame {:.0}", time * rate), before_clock, 0, 0.0, FAINT_INK),
            (_, None) => {}
        }
        canvas
    }
}
