//! Solving one clip for everyone in a scene.

use std::sync::Arc;

use super::clip::ClipOptions;
use super::pins::{Performer, PinSolver};
use super::rigged::{BoundPoses, BoundRig, Rigged};
use super::scene::{Member, Scene};
use crate::motion::Motion;
use crate::retarget::Retargeted;
use crate::review::MissedPin;
use crate::solve::{Driven, SolveOptions, Solver};
use crate::{Error, Result};

/// A partner or a prop that moves, solved alongside the lead.
#[derive(Debug, Clone)]
pub(super) struct SolvedMember {
    /// For a partner, its name and its character.
    pub partner: Option<(String, Arc<Rigged>)>,
    pub first_node: usize,
    pub poses: BoundPoses,
}

impl Scene {
    /// The lead's result, the others', and the pins that are missed. The lead's clip has these `options`.
    pub(super) fn solve(
        &self,
        lead: Performer,
        options: &ClipOptions,
        is_for_characters: bool,
    ) -> Result<(Retargeted, Vec<SolvedMember>, Vec<MissedPin>)> {
        let timing = lead.motion.timing();
        let mut own_clips = Vec::new();
        for clip in self.partners.iter().map(|partner| partner.clip.as_ref()) {
            own_clips.push(clip.map(|clip| clip.solve(Some(timing), is_for_characters)).transpose()?);
        }
        let mut partners = Vec::new();
        for (partner, solved) in self.partners.iter().zip(&own_clips) {
            let (mut motion, mut options) = (None, options);
            if let Some((own, (clip, poses))) = partner.clip.as_ref().zip(solved.as_ref()) {
                let body = own
                    .body()
                    .ok_or_else(|| Error::new("no body was found in a partner's clip").in_clip(&clip.name))?;
                (motion, options) = (Some(Motion::new(&**body, clip, poses, own.options.mirror)), &own.options);
            }
            let (retargeter, bound) =
                partner.rigged.retargeter(motion.as_ref().unwrap_or(lead.motion).body(), options)?;
            partners.push((retargeter, motion, bound));
        }
        let mut performers = vec![lead];
        for (partner, (retargeter, motion, _)) in self.partners.iter().zip(&partners) {
            performers.push(Performer {
                rigged: &partner.rigged,
                retargeter,
                motion: motion.as_ref().unwrap_or(lead.motion),
            });
        }
        let mut props = Vec::new();
        for prop in &self.props {
            let mut poses = Solver::new(&prop.bound.rig, &prop.clip, SolveOptions::default())?.poses(timing)?;
            prop.constraints.apply(&prop.bound.rig, &mut poses);
            props.push(poses);
        }
        let mut solver = PinSolver { scene: self, timing, performers: &performers, characters: Vec::new(), props };
        let missed = solver.solve()?;

        let mut members = Vec::new();
        for (index, made) in solver.characters.split_off(1).into_iter().enumerate() {
            let (partner, character) = (&self.partners[index], &self.partners[index].rigged.character);
            let mut poses =
                BoundPoses { bound: partners[index].2.clone(), poses: made.poses.into(), contacts: made.contacts };
            // A partner's node constraints stay behind when it joins a file, so only keys can move those joints.
            if !partner.constraints.is_empty() {
                let whole = BoundRig::whole(character, character.skeleton(), None);
                poses = poses.on_whole_skeleton(&whole, &character.joints_by_node())?;
                partner.constraints.apply(&whole.rig, Arc::make_mut(&mut poses.poses));
            }
            let first_node = self.first_node(lead.rigged, Member::Character(index + 1));
            members.push(SolvedMember {
                partner: Some((partner.name.clone(), partner.rigged.clone())),
                first_node,
                poses,
            });
        }
        for (index, poses) in solver.props.into_iter().enumerate() {
            if poses.driven().iter().any(|driven| *driven != Driven::default()) {
                let poses =
                    BoundPoses { bound: self.props[index].bound.clone(), poses: poses.into(), contacts: Vec::new() };
                members.push(SolvedMember {
                    partner: None,
                    first_node: self.first_node(lead.rigged, Member::Prop(index)),
                    poses,
                });
            }
        }
        Ok((solver.characters.swap_remove(0), members, missed))
    }
}
