//! A character with the body that was found in it, and poses that are bound to a file's nodes.

use std::sync::Arc;

use super::clip::ClipOptions;
use crate::body::figure::view::{BodyView, Seen};
use crate::body::{Body, BodyRef, Creature};
use crate::export::Puppet;
use crate::import::{Character, Mapped};
use crate::math::Quat;
use crate::profile::Profile;
use crate::retarget::{Normalized, RetargetOptions, Retargeter};
use crate::rig::{JointId, Limit, Rig};
use crate::secondary::HelperBones;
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
        let bound = BoundRig::new(retargeter.rig(), puppet, Some(body)).with_helpers_of(&self.character);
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
    /// If it is of an MMD model, what poses the bones that follow its own.
    pub helpers: Option<Arc<Helpers>>,
}

#[derive(Debug)]
pub(super) struct Helpers {
    bones: HelperBones,
    /// The character's skeleton, and its joint for each node. The model's bones are the first nodes.
    whole: BoundRig,
    by_node: Vec<JointId>,
}

impl BoundRig {
    /// A rig in its file's own space.
    pub fn new(rig: &Rig, puppet: Puppet, body: Option<&Arc<Body>>) -> Self {
        let (rig, puppet) = (Arc::new(rig.clone()), Arc::new(puppet));
        Self { rig, puppet, body: body.cloned(), body_joints: None, to_file: Quat::identity(), helpers: None }
    }

    /// A rig that has all the joints of a character's skeleton.
    pub fn whole(character: &Character, rig: &Rig, body: Option<&Arc<Body>>) -> Self {
        let origins: Vec<_> = (0..rig.joints().len()).map(Some).collect();
        Self::new(rig, Puppet::for_character(character, rig, &origins), body)
    }

    /// The same, with the helper bones of its `character` if that has any.
    pub fn with_helpers_of(self, character: &Character) -> Self {
        let Some(own) = character.model().map(|model| model.rig()) else { return self };
        let mut origins = vec![None; self.rig.joints().len()];
        for binding in self.puppet.bindings.iter().filter(|binding| binding.node < own.joints().len()) {
            origins[binding.joint] = Some(binding.node);
        }
        let bones = HelperBones::new(own, &self.rig, &origins);
        let whole = Self::whole(character, character.skeleton(), self.body.as_ref());
        Self { helpers: Some(Helpers { bones, whole, by_node: character.joints_by_node() }.into()), ..self }
    }

    /// The lowest joint that carries its whole body, if it has one.
    pub fn body_root(&self) -> Option<JointId> {
        let root = self.body.as_ref()?.body_root();
        Some(self.body_joints.as_ref().map_or(root, |joints| joints[root]))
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
    /// The same motion on VRM's bones, if it is a humanoid's.
    pub fn normalized(&self, rests_in_t_pose: bool) -> Option<Normalized> {
        let body = self.bound.body.as_ref()?.humanoid()?;
        let view = BodyView::new(
            &body.figure,
            &self.poses,
            self.bound.body_joints.as_deref().map_or(Seen::Directly, Seen::Through),
        );
        Some(Normalized::new(body, &view, &self.contacts, rests_in_t_pose))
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
        let mut posed = vec![None; by_node.len()];
        for binding in &self.bound.puppet.bindings {
            posed[by_node[binding.node]] = Some(binding.joint);
        }
        let poses = match self.bound.rig.joints() == whole.rig.joints() {
            true => self.poses.clone(),
            false => self.poses.lifted(&whole.rig, &posed, self.bound.to_file)?.into(),
        };
        let contacts = self.node_contacts().map(|contact| Contact { joint: by_node[contact.joint], ..contact });
        Ok(Self { bound: whole.clone(), poses, contacts: contacts.collect() })
    }

    /// Poses the helper bones, if its character has any. It is then of the whole skeleton.
    pub fn add_helper_bones(&mut self) -> Result<()> {
        let Some(helpers) = self.bound.helpers.clone() else { return Ok(()) };
        let Helpers { bones, whole, by_node } = &*helpers;
        let (own, mut posed) = (bones.follow(&self.poses)?, vec![None; by_node.len()]);
        (0..own.driven().len()).for_each(|bone| posed[by_node[bone]] = Some(bone));
        let own = own.lifted(&whole.rig, &posed, self.bound.to_file)?;
        *self = self.on_whole_skeleton(whole, by_node)?;
        Arc::make_mut(&mut self.poses).take_joints(&whole.rig, own);
        Ok(())
    }
}
