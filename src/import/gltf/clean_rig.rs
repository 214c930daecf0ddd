//! Clips of a file's nodes, carried over to its clean rig.

use crate::Result;
use crate::clip::{Clip, PointTrack, RotationTrack};
use crate::import::Character;
use crate::import::contents::{Contents, Decode, ImportOptions};
use crate::math::{Frames, Placed, Transform, Wide, splat};
use crate::rig::{JointId, Rig};
use crate::solve::solve;

/// Decodes for a character's clean rig what `stored` decodes for the skeleton as the file has it.
struct OnCleanRig {
    stored: Box<dyn Decode>,
    character: Character,
}

impl Character {
    /// Its animations, as clips for its clean rig.
    pub(in crate::import) fn into_clips(self, options: &ImportOptions) -> Result<Contents> {
        let contents = super::read(self.as_stored(), options)?;
        let character = self.into_source(contents.decoder.character(), options.profile.as_ref())?;
        let rigs = vec![character.skeleton().clone().showing_own_axes()];
        Ok(Contents { rigs, decoder: Box::new(OnCleanRig { stored: contents.decoder, character }), ..contents })
    }
}

impl Decode for OnCleanRig {
    fn decode(&self, index: usize, name: &str, rig_index: usize, rig: &Rig) -> Result<Clip> {
        let Some((stored, links)) = self.character.stored_skeleton() else {
            return self.stored.decode(index, name, rig_index, rig);
        };
        let mut clip = self.stored.decode(index, name, rig_index, stored)?;
        let (poses, by_node) = (solve(stored, &clip)?, self.character.joints_by_node());
        let mut origins = vec![None; rig.joints().len()];
        links.iter().enumerate().for_each(|(origin, link)| origins[by_node[link.node]] = Some(origin));
        // A helper stays as it rests on the joint that it hangs from.
        let world = |joint: JointId, block: usize| -> Transform<Wide> {
            let Some((above, origin)) = rig.lineage(joint).find_map(|above| Some((above, origins[above]?))) else {
                return splat(rig.rest_world()[joint]);
            };
            let (posed, rest) = (poses.block(block)[origin], rig.rest_world());
            if above == joint { posed } else { posed * splat::<Transform<Wide>>(rest[above].inv_mul(&rest[joint])) }
        };

        let is_in_place = |origin: JointId| {
            let joint = by_node[links[origin].node];
            rig.joints()[joint].parent == stored.joints()[origin].parent.map(|parent| by_node[links[parent].node])
        };
        let frames = poses.timing().frames();
        clip.rotations.retain(|(origin, _)| is_in_place(*origin));
        clip.translations.retain(|(origin, _)| is_in_place(*origin));
        clip.rotations.iter_mut().for_each(|(joint, _)| *joint = by_node[links[*joint].node]);
        clip.translations.iter_mut().for_each(|(joint, _)| *joint = by_node[links[*joint].node]);
        for (joint, origin) in origins.iter().enumerate().filter_map(|(joint, origin)| Some((joint, (*origin)?))) {
            let (spec, own) = (&rig.joints()[joint], stored.joints()[origin].rest);
            if !is_in_place(origin) {
                let local = |block| {
                    spec.parent.map_or(world(joint, block), |it| world(it, block).inv_mul(&world(joint, block)))
                };
                let turns = Frames::from_blocks(frames, |block| local(block).rotation);
                let places = Frames::from_blocks(frames, |block| local(block).position());
                clip.rotations.push((joint, RotationTrack::Frames(turns)));
                clip.translations.push((joint, PointTrack::Frames(places)));
                continue;
            }
            // What the clip leaves alone stays as the nodes have it, and not as the clean rig rests.
            let driven = poses.driven()[origin];
            if !driven.rotation && crate::math::angle_between(own.rotation, spec.rest.rotation) > 1e-4 {
                clip.rotations.push((joint, RotationTrack::Constant(own.rotation)));
            }
            if !driven.translation && (own.position() - spec.rest.position()).norm() > 1e-4 * own.position().norm() {
                clip.translations.push((joint, PointTrack::Constant(own.position())));
            }
        }
        Ok(clip)
    }

    fn seconds(&self, index: usize) -> Option<f64> {
        self.stored.seconds(index)
    }

    fn character(&self) -> Option<&Character> {
        Some(&self.character)
    }

    fn on_host(&self, host: &Character) -> Option<Box<dyn Decode>> {
        let stored = self.stored.on_host(&host.as_stored())?;
        Some(Box::new(Self { stored, character: host.clone() }))
    }
}
