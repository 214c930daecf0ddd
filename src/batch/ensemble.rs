//! Solving one clip for everyone in a scene.

use super::cast::Target;
use super::job::Job;
use super::pinning::Scene;
use super::reels::Reel;
use super::rigging::lift;
use super::set::{Member, OpenPartner, Set, whole_puppet};
use crate::body::BodyRef;
use crate::clip::Clip;
use crate::export::Puppet;
use crate::retarget::{Motion, Retargeted, Retargeter};
use crate::review::MissedPin;
use crate::rig::Rig;
use crate::solve::{Contact, Poses, SolveOptions, Solver};
use crate::{Error, Result};

/// A partner or a prop, solved alongside the job's own character.
pub(super) struct Guest<'a> {
    pub name: &'a str,
    /// For a partner.
    pub target: Option<&'a Target>,
    pub first_node: usize,
    pub rig: Rig,
    pub puppet: Puppet,
    pub poses: Poses,
    pub contacts: Vec<Contact>,
}

pub(super) struct Ensemble<'a> {
    pub lead: Retargeted,
    pub guests: Vec<Guest<'a>>,
    pub missed: Vec<MissedPin>,
}

/// The job's own character, playing one clip.
#[derive(Clone, Copy)]
pub(super) struct Role<'a> {
    pub target: &'a Target,
    pub retargeter: &'a Retargeter<'a>,
    pub puppet: &'a Puppet,
    pub motion: &'a Motion<'a>,
}

impl Set {
    pub fn perform<'a>(&'a self, job: &Job, reels: &[Reel], lead: Role) -> Result<Ensemble<'a>> {
        let timing = lead.motion.timing();
        let own_clips = self.partners.iter().map(|partner| {
            let solved = partner.clip.map(|(reel, entry)| {
                let (clip, rig) = reels[reel].source.clip(entry)?;
                let body = reels[reel].source.entries()[entry].rig().and_then(|rig| reels[reel].bodies[rig].as_ref());
                let body =
                    body.ok_or_else(|| Error::new("no body was found in a partner's clip").in_clip(&clip.name))?;
                let mut poses = Solver::new(rig, &clip, job.solve)?.poses(timing)?;
                reels[reel].ground(job, body, &clip, &mut poses);
                Ok((BodyRef::from(body), clip, poses))
            });
            solved.transpose()
        });
        let own_clips: Vec<Option<(_, Clip, Poses)>> = own_clips.collect::<Result<_>>()?;
        let casts = self.partners.iter().zip(&own_clips).map(|(partner, own)| {
            let (target, body) = (&partner.target, own.as_ref().map_or(lead.motion.body(), |own| own.0));
            let retargeter = Retargeter::new(body, &target.body, target.options.clone())?;
            let puppet = Puppet::for_character(&target.character, retargeter.rig(), retargeter.origins());
            Ok((
                target,
                retargeter,
                puppet,
                own.as_ref().map(|(body, clip, poses)| Motion::new(*body, clip, poses, job.mirror)),
            ))
        });
        let casts: Vec<_> = casts.collect::<Result<_>>()?;
        let partners = casts.iter().map(|(target, retargeter, puppet, own)| Role {
            target,
            retargeter,
            puppet,
            motion: own.as_ref().unwrap_or(lead.motion),
        });
        let roles: Vec<_> = [lead].into_iter().chain(partners).collect();

        let props = self.props.iter().map(|prop| {
            let mut poses =
                Solver::new(prop.character.skeleton(), &prop.clip, SolveOptions::default())?.poses(timing)?;
            prop.constraints.apply(prop.character.skeleton(), &mut poses);
            Ok(poses)
        });
        let mut scene =
            Scene { set: self, timing, roles: &roles, actors: Vec::new(), props: props.collect::<Result<_>>()? };
        let missed = scene.solve()?;

        let (Scene { mut actors, props, .. }, first_node) = (scene, |member| self.first_node(lead.target, member));
        let mut guests = Vec::new();
        for (index, made) in actors.split_off(1).into_iter().enumerate() {
            guests.push(self.partners[index].guest(&roles[index + 1], made, first_node(Member::Actor(index + 1)))?);
        }
        let moving = self
            .props
            .iter()
            .zip(props)
            .enumerate()
            .filter(|(_, (_, poses))| poses.driven().iter().any(|driven| *driven != Default::default()));
        let props = moving.map(|(index, (prop, poses))| Guest {
            name: &prop.spec.name,
            target: None,
            first_node: first_node(Member::Prop(index)),
            rig: prop.character.skeleton().clone(),
            puppet: prop.puppet.clone(),
            poses,
            contacts: Vec::new(),
        });
        guests.extend(props);
        Ok(Ensemble { guests, lead: actors.swap_remove(0), missed })
    }
}

impl OpenPartner {
    /// A partner's node constraints stay behind when it joins a file, so only keys can move those joints.
    fn guest(&self, role: &Role, made: Retargeted, first_node: usize) -> Result<Guest<'_>> {
        let (name, target, character) = (self.name.as_str(), Some(&self.target), &self.target.character);
        if self.constraints.is_empty() {
            let (rig, puppet) = (role.retargeter.rig().clone(), role.puppet.clone());
            return Ok(Guest { name, target, first_node, rig, puppet, poses: made.poses, contacts: made.contacts });
        }
        let (rig, by_node) = (character.skeleton().clone(), character.joints_by_node());
        let (mut poses, contacts) =
            lift(&rig, &by_node, role.puppet, &made.poses, &made.contacts, self.target.body.axes())?;
        self.constraints.apply(&rig, &mut poses);
        Ok(Guest { name, target, first_node, rig, puppet: whole_puppet(character), poses, contacts })
    }
}
