//! A solved clip for a player that has the character loaded already.

use super::export::{BakedClip, ExportOptions, Format, Keys};
use super::secondary::Secondary;
use super::solved::SolvedClip;
use super::target::Target;
use crate::clip::Timing;
use crate::export::{NodeKeys, Tolerance};
use crate::math::Vec3;
use crate::rig::{Bone, StandingRig};
use crate::script::Posing;
use crate::solve::Contact;
use crate::{Error, Result};

/// The keys that a glTF file of a clip has, with what a viewer draws over them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Playback {
    /// Its name and quality.
    pub report: BakedClip,
    /// Its frames.
    pub timing: Timing,
    /// Its keys.
    pub tracks: Vec<NodeKeys>,
    /// The name of each chain that has a goal, and that goal on each frame in the file's world.
    pub goals: Vec<(String, Vec<Vec3>)>,
    /// When each foot is planted, with the file's nodes as joints.
    pub contacts: Vec<Contact>,
    /// How it stands.
    pub orientation: Orientation,
    /// Clips of one file that have the same checksum play on the same nodes and meshes.
    pub model_checksum: u32,
}

/// How a figure stands in the world of its file.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Orientation {
    /// The direction that is up.
    pub up: [f32; 3],
    /// The direction that it faces at rest.
    pub facing: [f32; 3],
    /// The level of the floor along that up.
    pub floor: f32,
    /// The likely size of a humanoid's unit.
    pub metres_per_unit: Option<f32>,
    /// The node that carries its body.
    pub hips: usize,
}

impl SolvedClip {
    /// The target that played it.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Reduces its poses to the keys of a glTF file, without making the file.
    pub fn playback(&self, tolerance: Tolerance) -> Result<Playback> {
        let encoded = self.encode(&ExportOptions { tolerance, ..Format::Glb.into() })?;
        let (mut tracks, Self { clip, lead, .. }) = (Vec::new(), self.joined(false));
        if let Keys::Nodes(animation) = &encoded.keys {
            tracks = animation.keys();
        }
        let stage = self.target.stage(false, false)?;
        let goals = clip.goals.iter().map(|goal| {
            let name = self.rig().chains().get(goal.chain).map(|chain| chain.name.clone()).unwrap_or_default();
            let point = |frame| lead.bound.to_file * lead.poses.reached(goal.chain, frame).goal;
            (name, (0..self.frames()).map(point).collect())
        });
        let (goals, contacts, model_checksum) = (goals.collect(), lead.node_contacts().collect(), stage.checksum());
        Ok(Playback {
            report: encoded.baked,
            timing: lead.poses.timing(),
            tracks,
            goals,
            contacts,
            orientation: self.orientation(),
            model_checksum,
        })
    }

    fn orientation(&self) -> Orientation {
        let (bound, is_rig_text) = (&self.lead.bound, self.target.character().is_some_and(|it| it.is_rig_text()));
        let body = bound.body.as_deref().filter(|_| !is_rig_text);
        let floor = match body {
            _ if self.target.source().is_some() => 0.0,
            Some(body) => body.floor(),
            None => StandingRig::new(self.rig().clone()).floor,
        };
        let carrier = body.and(bound.body_root());
        let hips = self.rig().joint_for(Bone::Hips).or(carrier).unwrap_or(0);
        let axes = body.map(|body| body.axes()).unwrap_or_default();
        Orientation {
            up: (axes * Vec3::y()).into(),
            facing: (axes * Vec3::z()).into(),
            floor,
            metres_per_unit: body.and_then(|body| Some(body.humanoid()?.map().metres_per_unit)),
            hips: bound.puppet.binding_for(hips).map_or(0, |binding| bound.puppet.bindings[binding].node),
        }
    }

    /// If it is a pose script that acts on its target's own joints, the pose that it ends in.
    pub fn posing(&self) -> Result<Posing> {
        let script = self.source.direct_script();
        let (Some(script), Some(secondary)) = (script, Secondary::new(&self.target, true)?) else {
            return Err(Error::usage("only a pose script that is not edited or retargeted can be added to"));
        };
        Posing::new(script, secondary.standing, &secondary.chains.joints())
    }
}
