//! Taking the snapshot of a solved clip.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use crate::Result;
use crate::batch::cast::{Bodiless, Target};
use crate::batch::files;
use crate::batch::sink::{Actor, Form, Solved};
use crate::export::{Binding, Puppet};
use crate::import::Character;
use crate::math::{Quat, transform};
use crate::review::snapshot::{Recorded, SkinShape, Snapshot, Subject, skin_shapes};
use crate::rig::Rig;
use crate::solve::{Driven, Poses};

/// A character's file, and the recorded joint that each joint of its skeleton counts as.
type SkinKey = (PathBuf, Vec<Option<usize>>);

/// Takes snapshots, and keeps what it measured of each skin for the character's other clips.
#[derive(Default)]
pub(super) struct Recorder {
    skins: Mutex<HashMap<SkinKey, Arc<[Option<SkinShape>]>>>,
}

impl Recorder {
    pub fn record(&self, actor: &Actor, solved: &Solved) -> Result<Snapshot> {
        let subject = Subject {
            source: files::name_of(solved.source.path()),
            clip: solved.clip.name.clone(),
            onto: (!matches!(actor.form, Form::Own { .. })).then(|| files::name_of(actor.form.path())),
            ..Subject::default()
        };
        let joints = self.joints(&actor.form, solved.rig, solved.puppet, solved.poses)?;
        let mut snapshot = Snapshot::take(subject, joints, solved.rig, solved.poses, solved.to_file);
        for guest in solved.guests {
            let Some(target) = guest.target else { continue };
            let joints = self.joints(&Form::Character(target), &guest.rig, &guest.puppet, &guest.poses)?;
            let own = Snapshot::take(Subject::default(), joints, &guest.rig, &guest.poses, target.body.axes());
            snapshot.absorb(guest.name, own);
        }
        Ok(snapshot)
    }

    fn joints(&self, form: &Form, rig: &Rig, puppet: &Puppet, poses: &Poses) -> Result<Vec<Recorded>> {
        let (mut joints, owners) = match form {
            Form::Own { .. } => own_joints(form.character(), rig, puppet),
            Form::Character(Target { character, .. }) | Form::Bodiless(Bodiless { character, .. }) => {
                character_joints(character, puppet, poses)
            }
        };
        if let Some(character) = form.character() {
            let shapes = self.skin(character, owners, joints.len())?;
            joints.iter_mut().zip(shapes.iter()).for_each(|(joint, &shape)| joint.skin = shape);
        }
        Ok(joints)
    }

    fn skin(
        &self,
        character: &Character,
        owners: Vec<Option<usize>>,
        count: usize,
    ) -> Result<Arc<[Option<SkinShape>]>> {
        let skins = || self.skins.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (character.path().to_owned(), owners);
        if let Some(shapes) = skins().get(&key) {
            return Ok(shapes.clone());
        }
        // No lock is held while the mesh is skinned, so two threads may both measure it.
        let shapes: Arc<[_]> = skin_shapes(&character.skin()?, &key.1, count).into();
        skins().insert(key, shapes.clone());
        Ok(shapes)
    }
}

/// The joints of a source's own rig, and the one that each joint of its `character` goes along with.
fn own_joints(character: Option<&Character>, rig: &Rig, puppet: &Puppet) -> (Vec<Recorded>, Vec<Option<usize>>) {
    let joints = puppet.bindings.iter().map(|binding| Recorded {
        name: rig.joints()[binding.joint].name.clone(),
        parent: binding.above,
        rest: transform(rig.rest_position(binding.joint), Quat::identity()),
        posed: Some(binding.joint),
        skin: None,
    });
    let mut owners = Vec::<Option<usize>>::new();
    if let Some(character) = character {
        let by_node: HashMap<_, _> = puppet.bindings.iter().map(|binding| binding.node).zip(0..).collect();
        for (joint, link) in character.skeleton().joints().iter().zip(character.links()) {
            owners.push(by_node.get(&link.node).copied().or(joint.parent.and_then(|parent| owners[parent])));
        }
    }
    (joints.collect(), owners)
}

/// The joints of a character that are recorded, and the one that each joint of its skeleton goes along with.
///
/// Every joint of the skin is listed, so that an edit to one that no clip moves shows too.
fn character_joints(character: &Character, puppet: &Puppet, poses: &Poses) -> (Vec<Recorded>, Vec<Option<usize>>) {
    let (skeleton, links) = (character.skeleton(), character.links());
    let mut posed = vec![None; links.len()];
    let moves = |binding: &&Binding| binding.indirect || poses.driven()[binding.joint] != Driven::default();
    puppet.bindings.iter().filter(moves).for_each(|binding| posed[binding.node] = Some(binding.joint));
    let has_skin = links.iter().any(|link| link.in_skin);
    let mut listed = Vec::from_iter(links.iter().map(|link| link.in_skin || !has_skin));
    for joint in (0..links.len()).filter(|&joint| posed[links[joint].node].is_some()) {
        skeleton.lineage(joint).for_each(|above| listed[above] = true);
    }

    let (mut joints, mut owners) = (Vec::new(), Vec::<Option<usize>>::new());
    for (index, (joint, link)) in skeleton.joints().iter().zip(links).enumerate() {
        let parent = joint.parent.and_then(|parent| owners[parent]);
        if !listed[index] {
            owners.push(parent);
            continue;
        }
        owners.push(Some(joints.len()));
        let name = if joint.name.is_empty() { format!("node{}", link.node) } else { joint.name.clone() };
        joints.push(Recorded { name, parent, rest: skeleton.rest_world()[index], posed: posed[link.node], skin: None });
    }
    (joints, owners)
}
