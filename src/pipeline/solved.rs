//! One clip, solved on one target.

use std::borrow::Cow;
use std::sync::Arc;

use super::clip::SourceClip;
use super::rigged::BoundPoses;
use super::scene_solve::SolvedMember;
use super::target::Target;
use crate::clip::{Clip, Timing};
use crate::export::{Animation, Puppet, Tolerance};
use crate::math::{Frames, Transform, Vec3, Wide, transform};
use crate::names::some_of;
use crate::retarget::Measures;
use crate::review::{MissedPin, Quality};
use crate::rig::{JointId, Rig};
use crate::solve::{Contact, Poses};
use crate::{Error, Result, Warning};

/// The windows of a clip, each of which starts on the last frame of the one before. The last has all the events.
pub(super) type Windows<'a> = Box<dyn Iterator<Item = Result<SolvedClip>> + 'a>;

/// A clip that is too long to keep solved. See the methods of [`SolvedClip`].
pub(super) trait Long: std::fmt::Debug + Send + Sync {
    fn timing(&self) -> Timing;
    fn morphs(&self) -> &[(String, Frames<Wide>)];
    fn windows(&self) -> Windows<'_>;
    fn joined(&self, with_joints: bool) -> &SolvedClip;
}

/// A clip as a [`Target`] plays it: poses, contacts and quality.
///
/// A long clip is solved a window at a time, as it is encoded or drawn. Only [`Self::poses`] and [`Self::transform`]
/// bring all of its poses into memory.
///
/// ```
/// # use ikbake::{Access, Character, Source, Target};
/// # let source = Source::open("samples/moves.motn")?;
/// # let hero = Target::new(Character::open("samples/characters/chibi.glb", Access::OwnFolder)?, Default::default())?;
/// let walk = hero.play(&source.find("walk")?)?;
/// assert!(walk.quality().faults.is_empty());
/// for contact in walk.contacts() {
///     let (foot, frame) = (contact.joint, contact.frames.start);
///     println!("{} lands at {}", walk.rig().joints()[foot].name, walk.transform(foot, frame).translation);
/// }
/// # Ok::<(), ikbake::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SolvedClip {
    pub(super) source: SourceClip,
    pub(super) target: Target,
    /// The goals and keys that were solved.
    pub(super) clip: Arc<Clip>,
    pub(super) lead: BoundPoses,
    pub(super) others: Vec<SolvedMember>,
    pub(super) measures: Option<Measures>,
    pub(super) pins_missed: Vec<MissedPin>,
    pub(super) warnings: Vec<Warning>,
    /// If it is a window, where that starts in its clip.
    pub(super) first_frame: usize,
    /// If it is long, the fields above hold only its first few frames.
    pub(super) long: Option<Arc<dyn Long>>,
}

impl SolvedClip {
    pub(super) fn new(source: &SourceClip, target: &Target, clip: Arc<Clip>, lead: BoundPoses) -> Self {
        let (others, measures, pins_missed, warnings, first_frame, long) = Default::default();
        let (source, target) = (source.clone(), target.clone());
        Self { source, target, clip, lead, others, measures, pins_missed, warnings, first_frame, long }
    }

    /// Its windows, or else itself.
    pub(super) fn windows(&self) -> Windows<'_> {
        self.long.as_ref().map_or_else(|| Box::new([Ok(self.clone())].into_iter()) as _, |long| long.windows())
    }

    /// All of it in one. Without joints, which costs nothing once its windows are read, poses have only their chains.
    pub(super) fn joined(&self, with_joints: bool) -> &Self {
        self.long.as_ref().map_or(self, |long| long.joined(with_joints))
    }

    pub(super) fn timing(&self) -> Timing {
        self.long.as_ref().map_or(self.lead.poses.timing(), |long| long.timing())
    }

    pub(super) fn morphs(&self) -> &[(String, Frames<Wide>)] {
        self.long.as_ref().map_or(self.lead.poses.morphs(), |long| long.morphs())
    }

    /// The clip that was played.
    pub fn source(&self) -> &SourceClip {
        &self.source
    }

    /// The joints that are posed. The character's others rest, and go along with their parents.
    pub fn rig(&self) -> &Rig {
        &self.lead.bound.rig
    }

    /// The number of its frames.
    pub fn frames(&self) -> usize {
        self.timing().frames()
    }

    /// A joint of [`Self::rig`] on a frame, in the world of the target's file. Panics if there is no such joint or frame.
    pub fn transform(&self, joint: JointId, frame: usize) -> Transform {
        transform(Vec3::zeros(), self.lead.bound.to_file) * self.poses().world(joint, frame)
    }

    /// Its timing, morph weights and residuals. The transforms in it may be turned from the file's axes.
    pub fn poses(&self) -> &Poses {
        &self.joined(true).lead.poses
    }

    /// When each foot is planted.
    pub fn contacts(&self) -> &[Contact] {
        &self.joined(false).lead.contacts
    }

    /// How well it came out.
    pub fn quality(&self) -> Quality {
        let Self { lead, measures, pins_missed, .. } = self.joined(false);
        Quality { pins_missed: pins_missed.clone(), ..Quality::measure(self.rig(), &lead.poses, *measures) }
    }

    /// What was worked around.
    pub fn warnings(&self) -> &[Warning] {
        &self.joined(false).warnings
    }

    /// The puppet of the target itself, with its profile's word on morphs. On a source's own model, only their very
    /// names count.
    fn lead_puppet(&self) -> Result<Cow<'_, Puppet>> {
        let puppet = &*self.lead.bound.puppet;
        if self.morphs().is_empty() {
            return Ok(Cow::Borrowed(puppet));
        }
        let is_own_model = self.target.is_own && self.source.source.is_mmd();
        Ok(Cow::Owned(puppet.clone().with_morphs(&self.target.morph_map()?, is_own_model)))
    }

    /// A warning that names the morphs which drive nothing on a character, if any do not.
    pub(super) fn lost_morphs(&self) -> Result<Option<Warning>> {
        let lost = if self.target.is_own { Vec::new() } else { self.lead_puppet()?.lost_morphs(self.morphs()) };
        let message =
            || format!("the character has nothing for these morphs to drive: {}", some_of(lost.iter().copied()));
        Ok((!lost.is_empty()).then(|| Error::new(message())))
    }

    /// The keys of everyone in it.
    pub(super) fn animation(&self, tolerance: Tolerance) -> Result<Animation> {
        let puppet = self.lead_puppet()?;
        Animation::join(self.windows().map(|window| {
            let window = window?;
            let keys = |puppet: &Puppet, of: &BoundPoses| {
                puppet.animate(&window.clip, &of.poses, &of.contacts, self.source.origin.clone(), tolerance)
            };
            let mut animation = keys(&puppet, &window.lead)?;
            for other in &window.others {
                animation.absorb(keys(&other.poses.bound.puppet, &other.poses)?, other.first_node);
            }
            Ok((animation, window.timing()))
        }))
    }
}
