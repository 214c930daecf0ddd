//! One clip of a source, with its settings: picking it, editing it, and solving it on its own rig.

use std::sync::Arc;

use crate::body::Body;
use crate::clip::{Clip, FRAME_RATES, MOST_FRAMES, Timing};
use crate::edit::{Edit, Editor, Piece, RiggedClip};
use crate::export::Origin;
use crate::import::{Source, drop_calibration};
use crate::names::name_of;
use crate::retarget::{Hands, Travel};
use crate::rig::Rig;
use crate::script::Script;
use crate::solve::SolveOptions;
use crate::{Error, ErrorKind, Result, parallel};

/// A clip with fewer frames a second than film gets more between its own when its feet are planted.
const SLOWEST_TO_PLANT: f32 = 23.0;
const PLANTING_RATE: f32 = 60.0;
const MOST_SUBDIVISIONS: f32 = 6.0;
/// How long a cross-fade lasts by default, in seconds.
const FADE: f32 = 0.25;
/// The most frames taken from one file: 46 hours at the usual rate.
const MOST_FRAMES_IN_ALL: usize = 5_000_000;
/// The rate that those frames are counted at, unless one is given.
const USUAL_RATE: f32 = 30.0;

/// How one clip is played.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub struct ClipOptions {
    /// How it is solved on its own rig.
    pub solver: SolveOptions,
    /// Frames a second, in place of its own.
    pub frame_rate: Option<f32>,
    /// Where its travel goes.
    pub travel: Travel,
    /// Whether left and right are swapped.
    pub mirror: bool,
    /// What its fingers do.
    pub hands: Hands,
    /// Whether only rotations and travel are carried across, with no planted feet or touching hands.
    pub no_cleanup: bool,
    /// Whether follow chains start at rest even if it loops.
    pub no_loop: bool,
    /// Whether it is retargeted even where it could play as it is: on its own rig, or as a pose script.
    pub always_retarget: bool,
    /// About how many frames are solved at a time, if it has twice as many. By default, as many as take 400 MB.
    pub window: Option<usize>,
}

impl ClipOptions {
    /// Whether they ask for what only retargeting does.
    pub fn moves_body(&self) -> bool {
        self.mirror || self.travel != Travel::default() || self.hands != Hands::default()
    }

    /// Refuses a frame rate that no clip may have.
    pub fn check(&self) -> Result<()> {
        if self.frame_rate.is_some_and(|rate| !FRAME_RATES.contains(&rate)) {
            let message = format!("the frame rate must be from {} to {}", FRAME_RATES.start(), FRAME_RATES.end());
            return Err(Error::usage(message).see(&["fps"]));
        }
        Ok(())
    }
}

/// A clip of a [`Source`], or one made from such clips. It is cheap to clone, and is decoded only when it is played.
#[derive(Debug, Clone)]
pub struct SourceClip {
    /// How it is played.
    pub options: ClipOptions,
    /// What marks it in an output, so that baking it again replaces it.
    pub origin: Origin,
    pub(super) source: Source,
    entry: usize,
    /// Its rig, as an index into the source's.
    pub(super) rig: usize,
    /// What an edit made of the entry, with the rig to solve that on.
    pub(super) edited: Option<(Arc<Clip>, Arc<Rig>)>,
}

/// One part of a [joined](SourceClip::join) clip.
#[derive(Debug, Clone)]
pub struct ClipPart {
    /// What it is made from.
    pub clip: SourceClip,
    /// What is done to that.
    pub edit: Edit,
    /// The clip whose arms or upper body are laid over it.
    pub overlay: Option<SourceClip>,
}

impl Source {
    /// The clip at an index of [`Self::entries`].
    pub fn pick(&self, entry: usize) -> Result<SourceClip> {
        let (rig, origin) = (self.rig_of(entry)?, Origin::from(name_of(self.path()).as_str()));
        Ok(SourceClip { options: ClipOptions::default(), origin, source: self.clone(), entry, rig, edited: None })
    }

    /// The first clip with this name.
    pub fn find(&self, name: &str) -> Result<SourceClip> {
        self.pick(self.entry_named(name)?)
    }

    /// Refuses clips that are too long together. Each of `uses` is one of its entries, and what is done to it.
    pub fn check_length(&self, uses: &[(usize, &Edit)], rate: Option<f32>) -> Result<()> {
        // A clip that is too long by itself gets its own message.
        if uses.len() <= MOST_FRAMES_IN_ALL / MOST_FRAMES {
            return Ok(());
        }
        let frames = parallel::all(uses.len(), |index| {
            let (entry, edit) = uses[index];
            let stretch = edit.repeat.unwrap_or(1) as f64 / f64::from(edit.speed.unwrap_or(1.0));
            let frames = self.seconds(entry).unwrap_or(0.0) * stretch * f64::from(rate.unwrap_or(USUAL_RATE));
            (frames.round() as u64).min(MOST_FRAMES as u64)
        });
        if frames.iter().sum::<u64>() > MOST_FRAMES_IN_ALL as u64 {
            let message = format!("its clips come to over {MOST_FRAMES_IN_ALL} frames; bake fewer at a time");
            return Err(Error::new(message).see(&["clip"]).in_file(self.path()));
        }
        Ok(())
    }
}

impl SourceClip {
    /// Its name.
    pub fn name(&self) -> &str {
        self.edited.as_ref().map_or(&self.source.entries()[self.entry].name, |(clip, _)| &clip.name)
    }

    /// The file that it, or its first part, comes from.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The index of the entry that it, or its first part, comes from.
    pub fn entry(&self) -> usize {
        self.entry
    }

    /// The index of its rig among its source's.
    pub fn rig_index(&self) -> usize {
        self.rig
    }

    /// The same clip after an edit. An overlay is looked for in its own source.
    ///
    /// ```
    /// # let source = ikbake::Source::open("samples/moves.motn")?;
    /// let mut edit = ikbake::edit::Edit::default();
    /// edit.repeat = Some(3);
    /// let long_walk = source.find("walk")?.edit(edit)?;
    /// # Ok::<(), ikbake::Error>(())
    /// ```
    pub fn edit(&self, edit: Edit) -> Result<Self> {
        let overlay = edit.overlay.as_ref().map(|name| self.source.find(name)).transpose()?;
        Self::join(self.name(), &[ClipPart { clip: self.clone(), edit, overlay }], None)
    }

    /// Edits some clips and joins them, with cross-fades of `fade` seconds or else of 0.25. The first part gives the
    /// rig and the options.
    pub fn join(name: &str, parts: &[ClipPart], fade: Option<f32>) -> Result<Self> {
        let first = &parts.first().ok_or_else(|| Error::new("it has no parts").in_clip(name))?.clip;
        let mut decoded = Vec::new();
        for part in parts {
            let overlay = part.overlay.as_ref().map(Self::decode).transpose()?;
            decoded.push((part.clip.decode()?, overlay));
        }
        let mut pieces = Vec::new();
        for (part, (own, overlay)) in parts.iter().zip(&decoded) {
            pieces.push(Piece { input: own.input(), edit: &part.edit, overlay: overlay.as_ref().map(Decoded::input) });
        }
        let editor =
            Editor::new(first.solved_on(), first.body().and_then(|body| body.humanoid()), first.options.solver)?;
        let rate = first.options.frame_rate.unwrap_or(pieces[0].input.clip.timing.rate());
        let take = editor.make(&pieces, fade.unwrap_or(FADE), rate);
        // A long clip's memory is needed for the new one.
        drop(decoded);
        let clip = take.and_then(|take| editor.to_clip(name, take, rate)).map_err(|error| match error.kind {
            ErrorKind::Usage => error,
            _ => Error { clip: error.clip.or(Some(name.into())), ..error }.in_file(first.source.path()),
        })?;
        let mut joined = Self { edited: Some((clip.into(), editor.into_rig().into())), ..first.clone() };
        // Feet are planted again across a join, and across the seam of a new loop.
        joined.options.always_retarget |= parts.len() > 1 || parts[0].edit.make_loop;
        Ok(joined)
    }

    /// The body that it plays on, if one is found in its rig.
    pub(super) fn body(&self) -> Option<&Arc<Body>> {
        self.source.body(self.rig).ok()?.as_ref().ok()
    }

    pub(super) fn needs_retargeting(&self) -> bool {
        self.options.always_retarget || self.options.moves_body()
    }

    /// Its commands, if it is a pose script that acts on a target's own joints, whatever they are.
    pub(super) fn direct_script(&self) -> Option<&Script> {
        self.source.script().filter(|_| self.edited.is_none() && !self.needs_retargeting())
    }

    /// Whether it has morphs and no body to move, so that it suits any character.
    pub fn is_bodiless_face(&self) -> bool {
        let has_limbs = self.body().is_some_and(|body| body.creature().is_none_or(|it| it.leg_count() > 0));
        !has_limbs && self.source.character().is_some() && self.decode().is_ok_and(|it| it.clip.is_face_alone())
    }

    pub(super) fn decode(&self) -> Result<Decoded<'_>> {
        self.decode_as(false)
    }

    /// A glTF or FBX clip that `is_authored` keeps its calibration pose, since it is only being converted.
    pub(super) fn decode_as(&self, is_authored: bool) -> Result<Decoded<'_>> {
        let body = self.source.body(self.rig)?.as_deref().ok();
        if let Some((clip, rig)) = &self.edited {
            return Ok(Decoded { clip: clip.clone(), rig, body });
        }
        let (mut clip, rig) = self.source.clip(self.entry)?;
        if let Some(body) = body.and_then(Body::humanoid).filter(|_| !is_authored && self.source.character().is_some())
        {
            drop_calibration(&mut clip, rig, body)?;
        }
        Ok(Decoded { clip: clip.into(), rig, body })
    }

    /// The frames that its keys are solved on.
    pub(super) fn timing(&self, clip: &Clip, is_for_characters: bool) -> Result<Timing> {
        self.options.check()?;
        let own = clip.timing;
        // Players turn joints evenly from key to key, which cannot hold a foot still if keys are far apart.
        let is_sparse = own.rate() < SLOWEST_TO_PLANT && is_for_characters && !self.options.no_cleanup;
        let denser = is_sparse.then(|| own.rate() * (PLANTING_RATE / own.rate()).ceil().min(MOST_SUBDIVISIONS));
        self.options.frame_rate.or(denser).map_or(Ok(own), |rate| Timing::lasting(rate, own.duration()))
    }

    /// The rig that it is solved on.
    pub(super) fn solved_on(&self) -> &Rig {
        self.edited.as_ref().map_or(&self.source.rigs()[self.rig], |(_, rig)| rig)
    }
}

pub(super) struct Decoded<'a> {
    pub clip: Arc<Clip>,
    pub rig: &'a Rig,
    body: Option<&'a Body>,
}

impl Decoded<'_> {
    fn input(&self) -> RiggedClip<'_> {
        RiggedClip { clip: &self.clip, rig: self.rig, body: self.body.and_then(Body::humanoid) }
    }
}
