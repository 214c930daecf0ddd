//! A character with the body that was found in it, and poses that are bound to a file's nodes.

use std::sync::Arc;

use super::clip::ClipOptions;
use crate::body::{Body, BodyRef, Creature};
use crate::export::Puppet;
use crate::import::{Character, Mapped};
use crate::math::Quat;
use crate::profile::Profile;
use crate::retarget::{Posed, RetargetOptions, Retargeter};
use crate::rig::{JointId, Limit, Rig};
use crate::solve::{Contact, Poses};
use crate::{Error, Result};

/// A character that is ready for clips. If it has no body, only pose scripts play on it.
#[derive(Debug)]
pub(super) struct Rigged {
    pub character: Character,
    pub body: Mapped,
    /// Its root, its limits and its stance. Each clip brings the rest.
    pub options: RetargetOptions,
}

impl Rigged {
    /// The character may be a copy of the skeleton of one of the `creatures`. For `root_motion` it may gain a root.
    pub fn new(
        character: Character,
        profile: Option<&Profile>,
        creatures: &[&Creature],
        root_motion: bool,
    ) -> Result<Self> {
        let body = match character.find_body(profile, creatures)? {
            Ok(body) => body,
            body => return Ok(Self { character, body, options: RetargetOptions::default() }),
        };
        let root = character.root_above(body.body_root());
        if root.is_none() && root_motion {
            return Self::new(character.with_root_above(body.body_root())?, profile, creatures, false);
        }
        let own = character.skeleton().joints().iter().map(|joint| joint.limit).enumerate();
        let mut limits: Vec<_> = own.filter(|(_, limit)| *limit != Limit::Free).collect();
        if let Some(profile) = profile {
            limits.extend(profile.limits(body.rig(), Some(&body))?);
        }
        let fit = profile.map(Profile::fit).unwrap_or_default();
        Ok(Self { character, body: Ok(body), options: RetargetOptions { root, limits, fit, ..Default::default() } })
    }

    /// Its body, or an error that says why it has none.
    pub fn body(&self) -> Result<&Arc<Body>> {
        self.body.as_ref().map_err(|reason| reason.in_file(self.character.path()))
    }

    /// From the space that clips are retargeted in to its file's.
    pub fn axes(&self) -> Quat {
        self.body.as_ref().map_or(Quat::identity(), |body| body.axes())
    }

    /// What retargets the motions of a `source` onto it, and the rig that gives.
    pub fn retargeter(&self, source: BodyRef, clip: &ClipOptions) -> Result<(Retargeter<'_>, BoundRig)> {
        let body = self.body()?;
        if clip.travel.is_on_root() && self.options.root.is_none() {
            return Err(Error::usage("it has no root to take the travel; make the target with `root_motion`"));
        }
        let options = RetargetOptions {
            no_cleanup: clip.no_cleanup,
            travel: clip.travel,
            hands: clip.hands,
            ..self.options.clone()
        };
        let retargeter = Retargeter::new(source, &**body, options)?;
        let puppet = Puppet::for_character(&self.character, retargeter.rig(), retargeter.origins());
        let bound = BoundRig::new(retargeter.rig(), puppet, Some(body));
        let bound = BoundRig { body_joints: Some(retargeter.joints().into()), to_file: body.axes(), ..bound };
        Ok((retargeter, bound))
    }
}

/// A rig, and how its joints drive the nodes of a file. All the clips that are solved on it share one.
#[derive(Debug, Clone)]
pub(super) struct BoundRig {
    pub rig: Arc<Rig>,
    pub puppet: Arc<Puppet>,
    pub body: Option<Arc<Body>>,
    /// If the rig is not the body's own skeleton, its joint for each of the skeleton's.
    pub body_joints: Option<Arc<[JointId]>>,
    /// From the rig's space to the file's.
    pub to_file: Quat,
}

impl BoundRig {
    /// A rig in its file's own space.
    pub fn new(rig: &Rig, puppet: Puppet, body: Option<&Arc<Body>>) -> Self {
        let (rig, puppet) = (Arc::new(rig.clone()), Arc::new(puppet));
        Self { rig, puppet, body: body.cloned(), body_joints: None, to_file: Quat::identity() }
    }

    /// A rig that has all the joints of a character's skeleton.
    pub fn whole(character: &Character, rig: &Rig, body: Option<&Arc<Body>>) -> Self {
        let origins: Vec<_> = (0..rig.joints().len()).map(Some).collect();
        Self::new(rig, Puppet::for_character(character, rig, &origins), body)
    }
}

/// The poses of one character or prop.
#[derive(Debug, Clone)]
pub(super) struct BoundPoses {
    pub bound: BoundRig,
    pub poses: Arc<Poses>,
    pub contacts: Vec<Contact>,
}

impl BoundPoses {
    /// The same poses as a humanoid's, if it is one.
    pub fn humanoid(&self) -> Option<Posed<'_>> {
        Some(self.bound.body.as_ref()?.humanoid()?.posed(&self.poses, self.bound.body_joints.as_deref()))
    }

    /// Its contacts, with the file's nodes in place of joints.
    pub fn node_contacts(&self) -> impl Iterator<Item = Contact> {
        let puppet = &self.bound.puppet;
        self.contacts.iter().filter_map(|contact| {
            Some(Contact { joint: puppet.bindings[puppet.binding_for(contact.joint)?].node, ..contact.clone() })
        })
    }

    /// The same motion on the `whole` skeleton of its character, which has the joint `by_node` for each node.
    pub fn on_whole_skeleton(&self, whole: &BoundRig, by_node: &[JointId]) -> Result<Self> {
        let lifted = |puppet: &Puppet, poses: &Poses| {
            let mut posed = vec![None; by_node.len()];
            for binding in &puppet.bindings {
                posed[by_node[binding.node]] = Some(binding.joint);
            }
            poses.lifted(&whole.rig, &posed, self.bound.to_file)
        };
        let mut poses = lifted(&self.bound.puppet, &self.poses)?;
        if let Some((puppet, own)) = self.bound.puppet.followed(whole.rig.name(), &self.poses)? {
            poses.take_joints(&whole.rig, lifted(puppet, &own)?);
        }
        let contacts = self.node_contacts().map(|contact| Contact { joint: by_node[contact.joint], ..contact });
        Ok(Self { bound: whole.clone(), poses: poses.into(), contacts: contacts.collect() })
    }
}
