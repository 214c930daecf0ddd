//! Solving one clip for everyone in a scene.

use std::sync::Arc;

use super::clip::ClipOptions;
use super::decoded::{DecodedClip, Window};
use super::pins::{Performer, PinSolver};
use super::rigged::{BoundPoses, BoundRig, Rigged};
use super::scene::{Member, Scene};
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
        window: &mut Window,
    ) -> Result<(Retargeted, Vec<SolvedMember>, Vec<MissedPin>)> {
        let timing = window.timing;
        for partner in &self.partners[window.partners.len()..] {
            let clip = partner.clip.as_ref().map(|clip| DecodedClip::new(clip, Some(timing), is_for_characters));
            window.partners.push(clip.transpose()?);
        }
        let own_clips =
            window.partners.iter().map(|clip| clip.as_ref().map(|it| it.solve(window.frames.clone())).transpose());
        let (own_clips, mut partners) = (own_clips.collect::<Result<Vec<_>>>()?, Vec::new());
        for (partner, solved) in self.partners.iter().zip(&own_clips) {
            let (mut motion, mut options) = (None, options);
            if let Some(own) = solved {
                let no_body = || Error::new("no body was found in a partner's clip").in_clip(&own.clip.name);
                (motion, options) = (Some(own.motion().ok_or_else(no_body)?), &own.decoded.source.options);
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
            let solver = Solver::new(&prop.bound.rig, &prop.clip, SolveOptions::default())?;
            let mut poses = solver.poses_in(timing, window.frames.clone())?;
            prop.constraints.apply(&prop.bound.rig, &mut poses);
            props.push(poses);
        }
        let mut solver = PinSolver { scene: self, window, performers: &performers, characters: Vec::new(), props };
        let missed = solver.solve()?;
        let PinSolver { mut characters, props, .. } = solver;
        let under = |made: &Retargeted| Some(made.ground_heights.as_ref()?.get(window.next - window.frames.start));
        window.ground_heights = characters.iter().map(under).collect();

        let mut members = Vec::new();
        for (index, made) in characters.split_off(1).into_iter().enumerate() {
            let (partner, character) = (&self.partners[index], &self.partners[index].rigged.character);
            let mut poses =
                BoundPoses { bound: partners[index].2.clone(), poses: made.poses.into(), contacts: made.contacts };
            poses.add_helper_bones()?;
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
        for (index, poses) in props.into_iter().enumerate() {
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
        Ok((characters.swap_remove(0), members, missed))
    }
}
