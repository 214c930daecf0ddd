//! One clip, solved on one target.

use std::borrow::Cow;
use std::sync::Arc;

use super::clip::SourceClip;
use super::rigged::BoundPoses;
use super::scene_solve::SolvedMember;
use super::target::Target;
use crate::clip::Clip;
use crate::export::{Animation, Puppet, Tolerance};
use crate::math::{Transform, Vec3, transform};
use crate::names::some_of;
use crate::retarget::Measures;
use crate::review::{MissedPin, Quality};
use crate::rig::{JointId, Rig};
use crate::solve::{Contact, Poses};
use crate::{Error, Result, Warning};

/// A clip as a [`Target`] plays it: poses, contacts and quality.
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
}

impl SolvedClip {
    pub(super) fn new(source: &SourceClip, target: &Target, clip: Arc<Clip>, lead: BoundPoses) -> Self {
        let (others, measures, pins_missed, warnings) = Default::default();
        Self { source: source.clone(), target: target.clone(), clip, lead, others, measures, pins_missed, warnings }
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
        self.poses().timing().frames()
    }

    /// A joint of [`Self::rig`] on a frame, in the world of the target's file. Panics if there is no such joint or frame.
    pub fn transform(&self, joint: JointId, frame: usize) -> Transform {
        transform(Vec3::zeros(), self.lead.bound.to_file) * self.poses().world(joint, frame)
    }

    /// Its timing, morph weights and residuals. The transforms in it may be turned from the file's axes.
    pub fn poses(&self) -> &Poses {
        &self.lead.poses
    }

    /// When each foot is planted.
    pub fn contacts(&self) -> &[Contact] {
        &self.lead.contacts
    }

    /// How well it came out.
    pub fn quality(&self) -> Quality {
        Quality { pins_missed: self.pins_missed.clone(), ..Quality::measure(self.rig(), self.poses(), self.measures) }
    }

    /// What was worked around.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The puppet of the target itself, with its profile's word on morphs. On a source's own model, only their very
    /// names count.
    fn lead_puppet(&self) -> Result<Cow<'_, Puppet>> {
        let puppet = &*self.lead.bound.puppet;
        if self.poses().morphs().is_empty() {
            return Ok(Cow::Borrowed(puppet));
        }
        let is_own_model = self.target.is_own && self.source.source.is_mmd();
        Ok(Cow::Owned(puppet.clone().with_morphs(&self.target.morph_map()?, is_own_model)))
    }

    /// A warning that names the morphs which drive nothing on a character, if any do not.
    pub(super) fn lost_morphs(&self) -> Result<Option<Warning>> {
        let lost = if self.target.is_own { Vec::new() } else { self.lead_puppet()?.lost_morphs(self.poses().morphs()) };
        let message =
            || format!("the character has nothing for these morphs to drive: {}", some_of(lost.iter().copied()));
        Ok((!lost.is_empty()).then(|| Error::new(message())))
    }

    /// The keys of everyone in it.
    pub(super) fn animation(&self, tolerance: Tolerance) -> Result<Animation> {
        let keys = |puppet: &Puppet, of: &BoundPoses| {
            puppet.animate(&self.clip, &of.poses, &of.contacts, self.source.origin.clone(), tolerance)
        };
        let mut animation = keys(&*self.lead_puppet()?, &self.lead)?;
        for other in &self.others {
            animation.absorb(keys(&other.poses.bound.puppet, &other.poses)?, other.first_node);
        }
        Ok(animation)
    }
}
