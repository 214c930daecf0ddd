//! Playing a clip that is solved on its own rig on one target.

use std::sync::Arc;

use super::clip::SourceClip;
use super::decoded::{SourcePoses, Window};
use super::gaze::map_gaze;
use super::pins::Performer;
use super::rigged::{BoundPoses, BoundRig, Rigged};
use super::solved::SolvedClip;
use super::target::Target;
use crate::clip::{Clip, ScalarTrack};
use crate::export::Puppet;
use crate::motion::Motion;
use crate::retarget::Retargeter;
use crate::solve::{Poses, solve};
use crate::{Error, Result};

/// Plays some `source` poses on a `target`. Its `player` may have failed, which a face alone does not mind.
pub(super) fn play(
    target: &Target,
    player: &Result<Player>,
    source: &SourcePoses,
    motion: Option<&Motion>,
    window: &mut Window,
) -> Result<SolvedClip> {
    match target.rigged().filter(|_| !target.is_own && source.decoded.clip.is_face_alone()) {
        Some(rigged) => play_face(&source.decoded.source, target, rigged, &source.poses),
        None => player.as_ref().map_err(Clone::clone)?.play(source, motion, window),
    }
}

/// Plays the morphs of some solved `poses` on a character that stays as it rests.
fn play_face(source: &SourceClip, target: &Target, rigged: &Rigged, poses: &Poses) -> Result<SolvedClip> {
    let (rig, mut clip) = (rigged.character.skeleton(), Clip::new(source.name(), poses.timing()));
    clip.morphs
        .extend(poses.morphs().iter().map(|(name, weights)| (name.clone(), ScalarTrack::Frames(weights.clone()))));
    let whole = BoundRig::whole(&rigged.character, rig, rigged.body.as_ref().ok());
    let bound = BoundRig { puppet: whole.puppet.face_alone().into(), ..whole };
    let lead = BoundPoses { bound, poses: solve(rig, &clip)?.into(), contacts: Vec::new() };
    Ok(SolvedClip::new(source, target, clip.into(), lead))
}

/// Plays the clips of one source rig on one target.
pub(super) struct Player<'a> {
    target: &'a Target,
    /// `None` if they play as they were authored.
    retargeter: Option<Retargeter<'a>>,
    bound: BoundRig,
}

impl<'a> Player<'a> {
    /// For the clips that have the rig and the options of this one.
    pub fn new(target: &'a Target, clip: &SourceClip) -> Result<Self> {
        let (own, body) = (&clip.source.rigs()[clip.rig], clip.source.body(clip.rig)?);
        let as_authored = |bound| Ok(Self { target, retargeter: None, bound });
        let is_unchanged = match target.rigged() {
            Some(rigged) => {
                let is_plain = !clip.needs_retargeting() && target.options.scene.is_empty();
                rigged.body.is_err() || (is_plain && clip.options.no_cleanup && rigged.options.limits.is_empty())
            }
            None if clip.options.moves_body()
                || target
                    .source()
                    .is_some_and(|source| source.rigs().get(clip.rig).map(|it| it.joints()) != Some(own.joints())) =>
            {
                return Err(Error::usage("its target was made for a clip with another rig or other options"));
            }
            None => true,
        };
        // A clip that is on the target's own skeleton already, with nothing to change, keeps all its tracks.
        if let Some(character) = target.character().filter(|it| is_unchanged && it.skeleton().joints() == own.joints())
        {
            return as_authored(BoundRig::whole(character, own, clip.body()).with_helpers_of(character));
        }
        match (target.rigged(), body) {
            (Some(rigged), Ok(body)) => {
                let (retargeter, bound) = rigged.retargeter((&**body).into(), &clip.options)?;
                Ok(Self { target, retargeter: Some(retargeter), bound })
            }
            (_, Err(reason)) if !target.is_own => Err(reason.in_file(clip.source.path())),
            _ => as_authored(BoundRig::new(own, Puppet::for_source(&clip.source, clip.rig)?, clip.body())),
        }
    }

    /// `motion` is the analysis of the poses.
    fn play(&self, solved: &SourcePoses, motion: Option<&Motion>, window: &mut Window) -> Result<SolvedClip> {
        let (source, SourcePoses { clip, poses, .. }) = (&solved.decoded.source, solved);
        let (target, mut bound) = (self.target, self.bound.clone());
        let (Some(retargeter), Some(motion), Some(rigged)) = (&self.retargeter, motion, target.rigged()) else {
            if let Some((_, rig)) = &source.edited {
                bound.rig = rig.clone();
            }
            let contacts = motion.map_or_else(|| poses.still_tips(&bound.rig), Motion::contacts);
            let mut clip = clip.clone();
            if let Some(motion) = motion {
                motion.describe_gait(motion.view.figure.size, Arc::make_mut(&mut clip));
            }
            let mut lead = BoundPoses { bound, poses: poses.clone(), contacts };
            lead.add_helper_bones()?;
            return Ok(SolvedClip {
                measures: motion.map(Motion::measures),
                ..SolvedClip::new(source, target, clip, lead)
            });
        };
        let performer = Performer { rigged, retargeter, motion };
        let (mut made, others, pins_missed) =
            target.options.scene.solve(performer, &source.options, !target.is_own, window)?;
        map_gaze(&rigged.character, &bound.rig, &mut made.poses);
        let mut lead = BoundPoses { bound, poses: made.poses.into(), contacts: made.contacts };
        lead.add_helper_bones()?;
        let solved = SolvedClip::new(source, target, made.clip.into(), lead);
        Ok(SolvedClip { others, pins_missed, measures: Some(made.measures), ..solved })
    }
}
